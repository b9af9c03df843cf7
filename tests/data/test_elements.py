"""What elements and iterators are like, in cases that users have run into."""

import dataclasses
import gc

import numpy as np
import pytest
from helpers import values


def test_map_keeps_the_length_of_its_input(tf):
    dataset = tf.data.Dataset.range(3, 17).map(lambda x: x * x).map(lambda x: x - 1)
    assert int(dataset.cardinality()) == 14
    assert len(dataset) == 14


@pytest.mark.beyond
def test_unbatch_recovers_the_length_despite_a_short_last_batch(tf):
    dataset = tf.data.Dataset.range(11).batch(4).unbatch()
    assert values(dataset) == list(range(11))
    assert int(dataset.cardinality()) == 11


@pytest.mark.beyond
def test_finite_choice_among_endless_sources_is_not_called_infinite(tf):
    sources = [tf.data.Dataset.from_tensors(n).repeat() for n in (10, 20)]
    choices = tf.data.Dataset.from_tensor_slices(np.array([1, 1, 0, 1, 0], np.int64))
    dataset = tf.data.Dataset.choose_from_datasets(sources, choices)
    assert values(dataset) == [20, 20, 10, 20, 10]
    assert int(dataset.cardinality()) in (5, tf.data.UNKNOWN_CARDINALITY)


def test_skipping_everything_leaves_an_empty_dataset_of_length_zero(tf):
    empty = tf.data.Dataset.range(6).skip(-1)
    for dataset in (empty, empty.batch(2), empty.shuffle(4), empty.repeat()):
        assert values(dataset) == []
        assert int(dataset.cardinality()) == 0


def test_windows_of_dicts_are_dicts_of_windows(tf):
    source = tf.data.Dataset.from_tensor_slices({"t": [0, 1, 2, 3, 4], "v": [5, 6, 7, 8, 9]})
    dataset = source.window(3, shift=2).flat_map(lambda w: tf.data.Dataset.zip(w).batch(3))
    got = [(w["t"].tolist(), w["v"].tolist()) for w in dataset.as_numpy_iterator()]
    assert got == [([0, 1, 2], [5, 6, 7]), ([2, 3, 4], [7, 8, 9]), ([4], [9])]


def test_seeded_shuffle_gives_a_new_order_on_each_pass(tf):
    dataset = tf.data.Dataset.range(40).shuffle(40, seed=5)
    passes = [tuple(values(dataset)) for _ in range(3)]
    assert all(sorted(order) == list(range(40)) for order in passes)
    assert len(set(passes)) == 3


def test_seeded_random_map_draws_afresh_for_every_element_and_repeat(tf):
    tf.random.set_seed(11)
    try:
        dataset = tf.data.Dataset.range(20).map(lambda _: tf.random.uniform([], dtype=tf.float64))
        drawn = values(dataset.repeat(3))
    finally:
        tf.random.set_seed(None)
    assert len(set(drawn)) == 60


def test_repeating_a_spent_generator_ends_instead_of_spinning(tf):
    once = iter([4, 5, 6])
    dataset = tf.data.Dataset.from_generator(
        lambda: once, output_signature=tf.TensorSpec([], tf.int32)
    )
    assert values(dataset.repeat().take(10)) == [4, 5, 6]


@pytest.mark.beyond
def test_a_generator_may_refill_one_buffer(tf):
    # The buffer starts on a 64-byte boundary, where skipping the copy is most tempting.
    raw = np.zeros(128, np.uint8)
    start = -raw.ctypes.data % 64
    buffer = raw[start : start + 8].view(np.int32)

    def refill():
        for n in range(3):
            buffer[:] = n
            yield buffer

    dataset = tf.data.Dataset.from_generator(refill, output_signature=tf.TensorSpec([2], tf.int32))
    assert values(dataset.batch(3)) == [[[0, 0], [1, 1], [2, 2]]]


def test_an_iterator_keeps_its_functions_alive_after_the_dataset_is_dropped(tf):
    def start():
        source = tf.data.Dataset.from_generator(
            lambda: range(3), output_signature=tf.TensorSpec([], tf.int64)
        )
        return iter(source.map(lambda x: x + 50))

    iterator = start()
    got = []
    for _ in range(3):
        gc.collect()
        got.append(int(next(iterator)))
    assert got == [50, 51, 52]


def test_an_exhausted_iterator_stays_exhausted_and_the_dataset_does_not(tf):
    dataset = tf.data.Dataset.range(2)
    iterator = dataset.as_numpy_iterator()
    assert list(iterator) == [0, 1]
    assert list(iterator) == []
    with pytest.raises(StopIteration):
        next(iterator)
    assert values(dataset) == [0, 1]


def test_dict_keys_keep_their_written_order(tf):
    dataset = tf.data.Dataset.from_tensor_slices({"width": [1, 2], "area": [3, 4], "name": [5, 6]})
    assert list(dataset.element_spec) == ["width", "area", "name"]
    assert list(next(iter(dataset.batch(2)))) == ["width", "area", "name"]
    assert values(dataset.map(lambda row: tf.stack(list(row.values())))) == [[1, 3, 5], [2, 4, 6]]


@pytest.mark.beyond
def test_a_dataclass_element_survives_map_and_batch(tf):
    @dataclasses.dataclass
    class Sample:
        size: object
        double: object

    dataset = tf.data.Dataset.range(3).map(lambda n: Sample(n, 2 * n)).batch(3)
    (batch,) = list(dataset)
    assert isinstance(batch, Sample)
    assert (batch.size.numpy().tolist(), batch.double.numpy().tolist()) == ([0, 1, 2], [0, 2, 4])


def test_a_list_is_one_tensor_and_a_tuple_is_a_structure(tf):
    slices = tf.data.Dataset.from_tensor_slices
    assert values(slices([[1, 2, 3], [4, 5, 6]])) == [[1, 2, 3], [4, 5, 6]]
    assert list(slices(([1, 2, 3], [4, 5, 6])).as_numpy_iterator()) == [(1, 4), (2, 5), (3, 6)]
    with pytest.raises(ValueError):
        slices(("north", "south"))


@pytest.mark.beyond
def test_casting_a_python_float_to_float64_keeps_every_digit(tf):
    assert float(tf.cast(0.7, tf.float64)) == 0.7


def test_one_padding_value_serves_every_component(tf):
    dataset = tf.data.Dataset.range(1, 3).map(lambda n: (tf.range(n), {"back": tf.range(3 - n)}))
    ((front, rest),) = dataset.padded_batch(2, padding_values=np.int64(-9)).as_numpy_iterator()
    assert front.tolist() == [[0, -9], [0, 1]]
    assert rest["back"].tolist() == [[0, 1], [0, -9]]


def test_a_generator_may_yield_whatever_numpy_can_cast(tf):
    rows = [[1.0, 2.0], ["1", "2"], tf.constant([1, 2], tf.uint8), np.array([1, 2], object)]
    ds = tf.data.Dataset.from_generator(lambda: rows, output_signature=tf.TensorSpec([2], tf.int32))
    assert [row.tolist() for row in ds.as_numpy_iterator()] == [[1, 2]] * 4
