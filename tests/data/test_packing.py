"""`Dataset.pack`, against a model that packs one example at a time."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

import minitf as tf
from minitf import testing

Dataset = tf.data.Dataset
LENGTHS = {"a": 5, "a_b": 3}  # In the order of the keys, the second falls among the first's.


def modelled(sizes, bins, truncate):
    """Each row as its examples' (number, sizes), and None for each failure."""
    done, rows = [], []

    def spare(row):
        return np.array([*LENGTHS.values()]) - sum(pair for _, pair in row)

    for number, pair in enumerate(sizes, 1):
        kept = np.minimum(pair, [*LENGTHS.values()])
        if min(pair) < 0 or (not truncate and (kept < pair).any()):
            done.append(None)
        elif kept.any():
            if (row := next((row for row in rows if (spare(row) >= kept).all()), None)) is None:
                rows.append(row := [])
            row.append((number, kept))
            while rows and (len(rows) > bins or not spare(rows[0]).any()):
                done.append(rows.pop(0))
    return [row and spelled_out(row) for row in done + rows]


def spelled_out(row):
    element = {}
    for i, (key, length) in enumerate(LENGTHS.items()):
        items = [(10 * n + p, s, p) for s, (n, size) in enumerate(row, 1) for p in range(size[i])]
        parts = zip(*items, *[(0, 0, 0)] * (length - len(items)), strict=True)
        for suffix, part in zip(["", "_segment_ids", "_positions"], parts, strict=True):
            element[key + suffix] = list(part)
    return element


def examples(sizes):
    def example(number, pair):  # A negative size fails.
        return {key: 10 * number + tf.range(pair[i]) for i, key in enumerate(LENGTHS)}

    return (
        Dataset.from_tensor_slices(np.reshape(sizes, (-1, 2)).astype(int)).enumerate(1).map(example)
    )


def outcomes(dataset):
    found, iterator = [], dataset.as_numpy_iterator()
    while True:
        try:
            found.append({key: x.tolist() for key, x in next(iterator).items()})
        except tf.errors.InvalidArgumentError:
            found.append(None)
        except StopIteration:
            return found


@settings(max_examples=80, deadline=None)
@given(
    st.lists(st.tuples(st.integers(-1, 6), st.integers(0, 4)), max_size=25),
    st.integers(1, 4),
    st.booleans(),
    st.sampled_from([1, 3, 100]),
)
def test_rows_and_failures_are_the_model_s_at_any_chunk_size(sizes, bins, truncate, chunk_size):
    options = tf.data.Options()
    options.experimental_optimization.chunk_size = chunk_size
    packed = examples(sizes).pack(LENGTHS, bins, truncate).with_options(options)
    assert outcomes(packed) == modelled(sizes, bins, truncate)


@pytest.mark.parametrize("bins", [1, 3])
def test_it_resumes_and_saves_like_any_stage(bins):
    sizes = np.random.default_rng(0).integers(0, [7, 3], (20, 2))
    testing.check_dataset(examples(sizes).pack(LENGTHS, bins))


def test_each_row_is_filled_and_its_segments_are_marked():
    rows = Dataset.from_tensor_slices([2, 3, 4]).map(lambda n: {"ids": tf.fill([n], n)})
    (batch,) = rows.pack({"ids": 6}).batch(2).as_numpy_iterator()
    assert batch["ids"].tolist() == [[2, 2, 3, 3, 3, 0], [4, 4, 4, 4, 0, 0]]
    assert batch["ids_segment_ids"].tolist() == [[1, 1, 2, 2, 2, 0], [1, 1, 1, 1, 0, 0]]
    assert batch["ids_positions"].tolist() == [[0, 1, 0, 1, 2, 0], [0, 1, 2, 3, 0, 0]]


def test_ragged_rows_of_strings_are_padded_with_the_empty_one():
    words = Dataset.from_tensor_slices({"words": tf.ragged.constant([["a"], ["b", "c"]])})
    assert outcomes(words.pack({"words": 4}))[0]["words"] == [b"a", b"b", b"c", b""]


def test_a_generator_is_read_no_further_than_the_row_needs():
    made = []

    def generate():
        while True:
            made.append(None)
            yield {"ids": [1, 2]}

    source = Dataset.from_generator(generate, {"ids": tf.int32})
    rows = iter(source.pack({"ids": 6}))
    assert (next(rows)["ids_segment_ids"].numpy().tolist(), len(made)) == ([1, 1, 2, 2, 3, 3], 3)


def test_the_length_is_known_if_every_example_s_is():
    pairs = Dataset.from_tensor_slices({"ids": np.ones((7, 2))})
    assert len(pairs.pack({"ids": 7})) == len(outcomes(pairs.pack({"ids": 7}))) == 3
    assert pairs.repeat().pack({"ids": 7}).cardinality() == tf.data.INFINITE_CARDINALITY
    assert examples([(1, 1)]).pack(LENGTHS).cardinality() == tf.data.UNKNOWN_CARDINALITY


def test_an_example_that_is_too_long_is_named():
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"4 items of 'a_b' .* truncate=True"):
        next(iter(examples([(1, 4)]).pack(LENGTHS)))


@pytest.mark.parametrize(
    "element, arguments, message",
    [
        ([1], [{"ids": 4}], "dicts"),
        ({"ids": [1]}, [4], "row length"),
        ({"ids": [1]}, [{"ids": 0}], "length of 'ids'"),
        ({"ids": [1]}, [{"ids": 4}, 0], "bins"),
        ({"ids": [[1]]}, [{"ids": 4}], "vector"),
        ({"ids": [1], "label": 1}, [{"ids": 4}], "label"),
        ({"x": [1], "x_positions": [1]}, [{"x": 4, "x_positions": 4}], "replace"),
    ],
)
def test_what_cannot_be_packed_is_refused_at_once(element, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Dataset.from_tensors(element).pack(*arguments)
