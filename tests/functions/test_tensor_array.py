"""TensorArrays with slots that were never written, items of many shapes, and many items."""

import numpy as np
import pytest
from hypothesis import given, strategies

import minitf
from minitf._src.core.trees import Tree


@pytest.fixture(params=["eager", "traced"])
def run(request, tf):
    return lambda f, *args: (f if request.param == "eager" else tf.function(f))(*args)


@pytest.mark.parametrize("written", [[], [2], [0, 2]])
def test_concat_holds_zeros_for_unwritten_slots(tf, run, written):
    def joined():
        slots = tf.TensorArray(tf.int32, size=3, element_shape=[2])
        for index in written:
            slots = slots.write(index, [7, 8])
        return slots.concat()

    assert run(joined).numpy().tolist() == [x * (i in written) for i in range(3) for x in (7, 8)]


def test_the_gradient_of_concat_steps_over_unwritten_slots():
    x = minitf.constant([1.0, 1.0])
    with minitf.GradientTape() as tape:
        tape.watch(x)
        y = minitf.TensorArray(x.dtype, 3).write(1, x).concat() * minitf.range(6.0)
    assert tape.gradient(y, x).numpy().tolist() == [2, 3]


def test_concat_refuses_an_unwritten_slot_whose_length_is_unknown():
    slots = minitf.TensorArray(minitf.int32, 3, infer_shape=False).write(0, [1]).write(2, [2, 3])
    with pytest.raises(minitf.errors.InvalidArgumentError, match=r"Index 1 .* never written"):
        slots.concat()


def test_gather_chooses_among_items_of_other_shapes(tf):
    array = tf.TensorArray(tf.int32, 2, infer_shape=False).write(0, [1]).write(1, [2, 3])
    assert array.gather([1]).numpy().tolist() == [[2, 3]]


def test_split_is_the_opposite_of_concat(tf, run):
    def parts(lengths):
        array = tf.TensorArray(tf.int32, 3, clear_after_read=False).split(tf.range(6), lengths)
        return array.read(2), array.concat()

    last, whole = run(parts, tf.constant([1, 2, 3]))
    assert (last.numpy().tolist(), whole.numpy().tolist()) == ([3, 4, 5], [0, 1, 2, 3, 4, 5])
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError)):
        run(parts, tf.constant([1, 2, 2]))


def test_scatter_takes_any_number_of_indices(tf):
    @tf.function
    def scattered(count):
        return tf.TensorArray(tf.int32, 4).scatter(tf.range(count)[::-1], tf.range(count)).stack()

    assert scattered(tf.constant(3)).numpy().tolist() == [2, 1, 0, 0]


def test_a_long_array_that_was_saved_can_be_written_to(tmp_path):
    array = minitf.TensorArray(minitf.int64, 3000).unstack(np.arange(3000))
    sums = minitf.data.Dataset.range(2).map(lambda i: minitf.reduce_sum(array.write(i, 9).stack()))
    minitf.save(sums, tmp_path / "sums.mtf")
    total = sum(range(3000))
    assert list(minitf.load(tmp_path / "sums.mtf").as_numpy_iterator()) == [total + 9, total + 8]


@given(strategies.lists(strategies.integers(0, 70) | strategies.integers(0, 2**40), max_size=12))
def test_a_tree_is_a_dict_whose_earlier_versions_never_change(indices):
    versions = [(Tree(), {})]
    for value, index in enumerate(indices):
        tree, plain = versions[-1]
        versions.append((tree.with_item(index, value), plain | {index: value}))
    for tree, plain in versions:
        assert (dict(tree), len(tree)) == (plain, len(plain))
        assert [tree.get(index) for index in indices] == [plain.get(index) for index in indices]


def test_scatter_needs_an_index_for_each_row(tf):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.function(lambda: tf.TensorArray(tf.int32, 2).scatter([0, 1], [1, 2, 3]).stack())()
