"""Ragged shapes that are made without a tensor."""

import pytest


@pytest.mark.parametrize(
    "lengths", [[2, (1, 2)], [4, (2, 1, 0, 8), 12], [2, 2, (1, 0, 2, 1)], [2, (1, 1), (0, 3), 2]]
)
def test_a_shape_is_made_from_lengths(tf, lengths):
    shape = tf.experimental.DynamicRaggedShape.from_lengths(lengths)
    assert shape.static_lengths() == tf.shape(tf.ones(shape)).static_lengths() == lengths
    assert repr(shape).startswith(f"<DynamicRaggedShape lengths={lengths} ")


def test_a_shape_is_made_from_partitions(tf):
    rows = tf.experimental.RowPartition
    for partition in [
        rows.from_row_lengths([2, 0, 1]),
        rows.from_row_splits([0, 2, 2, 3]),
        rows.from_value_rowids([0, 0, 2]),
    ]:
        shape = tf.experimental.DynamicRaggedShape([partition], inner_shape=[3])
        assert tf.reshape([7, 8, 9], shape).to_list() == [[7, 8], [], [9]]
        (held,) = shape.row_partitions
        assert (int(held.nrows()), int(held.nvals())) == (3, 3)
        assert held.row_lengths().numpy().tolist() == [2, 0, 1]
        assert held.value_rowids().numpy().tolist() == [0, 0, 2]


@pytest.mark.beyond
def test_sizes_that_do_not_add_up_are_refused(tf):
    with pytest.raises(ValueError, match="3 rows"):
        tf.experimental.DynamicRaggedShape.from_lengths([3, (1, 2)])
    one_row = tf.experimental.RowPartition.from_row_lengths([2])
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.experimental.DynamicRaggedShape([one_row], [3])
