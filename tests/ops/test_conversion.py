"""Which dtype and values Python and NumPy arguments get."""

import numpy as np
import pytest
from expressions import assert_close, check_error, compiled, f32, i32, i64, table

VALUES = {
    "tf.constant([np.float32(2), 1.5])": f32([2, 1.5]),
    "tf.constant([np.float16(2), 1])": np.float16([2, 1]),
    "tf.constant([np.float64(2), 1.5])": np.float64([2, 1.5]),
    "tf.constant([np.int32(2), 1])": i32([2, 1]),
    "tf.constant([np.int64(2), 1])": i32([2, 1]),
    "tf.constant([np.int64([1]), [2]])": i32([[1], [2]]),
    "tf.constant([np.float32(2), np.float64(1)])": f32([2, 1]),
    "tf.reshape(order, np.ceil([2.5]))": i32([2, 0, 1]),
    "tf.tensor_scatter_nd_update(order, [[0]], [5], 'a_name')": i32([5, 0, 1]),
    "tf.constant([np.int32(2), 2**40])": i64([2, 2**40]),
    "tf.constant([np.uint8(2), 300])": i32([2, 300]),
    "tf.constant([np.uint64(2), -1])": i32([2, -1]),
    "tf.constant([np.int64(2), 1.5])": f32([2, 1.5]),
    "tf.constant([np.int32(2), np.float32(1)])": f32([2, 1]),
    "tf.constant([np.float32([1, 2]), [3, 4.5]])": f32([[1, 2], [3, 4.5]]),
    "tf.constant([5, 2**63 + 1], tf.uint64)": np.uint64([5, 2**63 + 1]),
    "tf.constant([[np.uint64(2**64 - 1)], [1]], tf.uint64)": np.uint64([[2**64 - 1], [1]]),
    "tf.constant([1, 2**64], tf.float32)": f32([1, 2**64]),
    "tf.convert_to_tensor(np.array([[0.5, True]], object), tf.float32)": f32([[0.5, 1]]),
    "tf.convert_to_tensor(np.array([2**60 + 1, True], object), tf.int64)": i64([2**60 + 1, 1]),
    "tf.convert_to_tensor(np.float64([-2.7, 1]), tf.int32)": i32([-2, 1]),
    "tf.convert_to_tensor(np.int64([0, 2]), tf.bool)": np.array([False, True]),
    "tf.convert_to_tensor([scalar, two], tf.int32)": i32([1, 2]),
    "tf.convert_to_tensor([two, 0.5], tf.float32)": f32([2, 0.5]),
    "tf.concat([order, [tf.constant(3, tf.int64)]], 0)": i32([2, 0, 1, 3]),
    "scalar + [two]": f32([3.5]),
    "tf.zeros([1, scalar * 2, two])": np.zeros([1, 3, 2], np.float32),
    "tf.ones(np.float64([2]))": f32([1, 1]),
    "tf.shape(tf.reshape(tf.zeros([0, 4, 5]), [0, -1]))": i32([0, 20]),
    "tf.shape(tf.reshape(tf.zeros([0, 4, 5]), [-1, 3]))": i32([0, 3]),
    "tf.shape(tf.reshape(tf.zeros([6, 0]), [-1, 0, 2]))": i32([3, 0, 2]),
}
ERRORS = {
    "tf.constant([-1, 2**63])": ValueError,
    "tf.constant([1.5], tf.int32)": TypeError,
    "tf.convert_to_tensor(two, tf.int64)": ValueError,
    "tf.convert_to_tensor(np.array([1, 'a'], object), tf.float32)": (TypeError, ValueError),
    "tf.reshape(vector, [0, -1])": "InvalidArgumentError",
}


@table(VALUES)
def test_values(tf, expression, expected):
    function, inputs = compiled(tf, expression)
    assert_close(function(*inputs), expected)


@table(ERRORS)
def test_errors(tf, expression, expected):
    check_error(tf, expression, expected)


@pytest.mark.beyond
def test_large_integers_in_a_list_are_never_rounded_to_floats(tf):
    assert tf.constant([5, 2**63 + 1]).numpy().tolist() == [5, 2**63 + 1]


@pytest.mark.beyond
@pytest.mark.parametrize("expression", ["order * np.float32(0.5)", "order * [scalar]"])
def test_an_operator_never_cuts_off_fractions(tf, expression):
    check_error(tf, expression, (TypeError, tf.errors.InvalidArgumentError))


@pytest.mark.beyond
def test_a_table_column_of_equal_lists_is_sliced_as_rows(tf):
    column = np.empty(2, object)
    column[:] = [[1, 2, 3], [4, 5, 6]]
    rows = tf.data.Dataset.from_tensor_slices({"ids": column})
    assert [row["ids"].numpy().tolist() for row in rows] == [[1, 2, 3], [4, 5, 6]]
    column[1] = [4]
    with pytest.raises(ValueError, match=r"ragged\.constant"):
        tf.constant(column)


def test_an_object_may_say_how_it_becomes_a_tensor(tf):
    class Registered:
        pass

    class Own:
        def __tf_tensor__(self, dtype=None, name=None):
            return tf.constant(2, dtype)

    register = tf.register_tensor_conversion_function
    register(Registered, lambda value, dtype, name, as_ref: tf.constant(3, dtype))
    register(Registered, lambda value, dtype, name, as_ref: NotImplemented, priority=1)
    assert tf.multiply(Own(), Registered()).numpy() == 6
    assert tf.convert_to_tensor(Registered(), tf.float64).dtype == tf.float64
    with pytest.raises(TypeError):
        register(int, print)


def test_flattening_an_empty_batch_in_a_map_keeps_the_row_width(tf):
    batches = tf.data.Dataset.from_tensor_slices(tf.zeros([3, 0, 4, 5]))
    flat = batches.map(lambda x: tf.reshape(x, [tf.shape(x)[0], -1]))
    assert [x.shape for x in flat.as_numpy_iterator()] == [(0, 20)] * 3


def test_numpy_views_a_tensor_without_a_copy_and_cannot_write_to_it(tf):
    view = np.asarray(tf.constant([1, 2]), copy=False)
    assert view.tolist() == [1, 2]
    with pytest.raises(ValueError):
        view.flags.writeable = True


def test_a_shape_checks_its_own_rank_and_completeness(tf):
    shape = tf.TensorShape([2, None])
    assert shape.with_rank_at_most(3).as_list() == [2, None]
    assert shape.most_specific_common_supertype([tf.TensorShape([2, 3])]) == shape
    shape.assert_same_rank([5, 5])
    shape[:1].assert_is_fully_defined()
    for wrong in (
        shape.assert_is_fully_defined,
        lambda: shape.with_rank_at_most(1),
        lambda: shape.assert_same_rank([2]),
    ):
        with pytest.raises(ValueError):
            wrong()
