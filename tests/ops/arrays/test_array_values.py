"""What the array ops compute, and what they refuse."""

import numpy as np
import pytest
from expressions import INPUTS, check_error, check_value, f32, i32, i64, table

vector, matrix, cube = INPUTS["vector"], INPUTS["matrix"], INPUTS["cube"]


def strings(*items):
    return np.array(items, object)


MAKING = {
    "tf.zeros([two, 1], tf.int64)": i64([[0], [0]]),
    "tf.zeros([two], tf.string)": strings(b"", b""),
    "tf.ones_like(matrix, tf.bool)": np.ones((2, 3), bool),
    "tf.fill(order[::2], scalar)": f32([[1.5], [1.5]]),
    "tf.broadcast_to(order, [two, 3])": i32([[2, 0, 1]] * 2),
    "tf.eye(two, 3, batch_shape=[1])": f32([np.eye(2, 3)]),
    "tf.range(5, 0, -two)": i32([5, 3, 1]),
    "tf.range(0, scalar, 0.5)": f32([0, 0.5, 1]),
    "tf.linspace(0.0, scalar, 4)": f32([0, 0.5, 1, 1.5]),
    "tf.linspace(0, 1, two)": np.float64([0, 1]),
    "tf.one_hot(order - 1, 2)": f32([[0, 1], [0, 0], [1, 0]]),
    "tf.one_hot(order, two, 5, -5, axis=0)": i32([[-5, 5, -5], [-5, -5, 5]]),
    "tf.sequence_mask(order)": np.array([[1, 1], [0, 0], [1, 0]], bool),
    "tf.sequence_mask(two, 3, tf.float32)": f32([1, 1, 0]),
    "tf.meshgrid(order, pairs[0])": list(np.meshgrid(i32([2, 0, 1]), i32([1, 0]))),
    "tf.bitcast(two, tf.uint8)": np.uint8([2, 0, 0, 0]),
}

RESHAPING = {
    "[tf.shape(cube), tf.size(cube), tf.rank(cube)]": [i32([2, 3, 4]), i32(24), i32(3)],
    "tf.reshape(cube, [two, -1])": cube.reshape(2, 12),
    "tf.reshape(empty, [-1, 3])": np.zeros((0, 3), np.float32),
    "tf.squeeze(tf.expand_dims(matrix[:1], -1))": matrix[0],
    "tf.transpose(cube, [1, 2, 0])": cube.transpose(1, 2, 0),
    "tf.concat([order, [9]], 0)": i32([2, 0, 1, 9]),
    "tf.concat([matrix, matrix[:, :1]], -1)": matrix[:, [0, 1, 2, 0]],
    "tf.stack([matrix, -matrix], 1)": np.stack([matrix, -matrix], 1),
    "tf.unstack(matrix, 3, axis=1)": list(matrix.T),
    "tf.split(vector, [two, -1])": [vector[:2], vector[2:]],
    "tf.tile(words, [two])": strings(b"a", b"", b"cd", b"a", b"", b"cd"),
    "tf.repeat(matrix, order, axis=1)": matrix[:, [0, 0, 2]],
    "tf.reverse(cube, [0, -1])": cube[::-1, :, ::-1],
    "tf.roll(vector, two, 0)": np.roll(vector, 2),
    "tf.roll(cube, [1, -5], [0, 2])": np.roll(cube, [1, -5], [0, 2]),
    "tf.reverse_sequence(matrix, [3, two], 1)": f32([[0, -2, 1], [4, 4, -6]]),
    "tf.pad(matrix, pairs, constant_values=9)": np.pad(matrix, [[1, 0], [1, 2]], constant_values=9),
    "tf.pad(vector, [[two, 1]], 'REFLECT')": np.pad(vector, (2, 1), "reflect"),
    "tf.pad(vector, [[two, 1]], 'SYMMETRIC')": np.pad(vector, (2, 1), "symmetric"),
    "tf.pad(words, [[1, 0]])": strings(b"", b"a", b"", b"cd"),
    "tf.nn.space_to_depth(cube[None, :, :2, :1], 2)": f32([[[[0, 4, 12, 16]]]]),
    "tf.nn.depth_to_space(cube[None, :1, :2], 2)[0, ..., 0]": f32([[0, 1, 4, 5], [2, 3, 6, 7]]),
}

PICKING = {
    "cube[-1, None, ::-1, 1:two]": cube[-1, None, ::-1, 1:2],
    "cube[..., two]": cube[..., 2],
    "vector[two:100]": vector[2:],
    "matrix[matrix > 0]": f32([1, 4, 4]),
    "tf.slice(matrix, [0, two - 1], [1, -1])": matrix[:1, 1:],
    "tf.strided_slice(cube, [0, 1], [2, 0], [1, 1], end_mask=2)": cube[:, 1:],
    "tf.gather(matrix, order, axis=1)": matrix[:, [2, 0, 1]],
    "tf.gather(words, pairs)": strings([b"", b"a"], [b"", b"cd"]),
    "tf.gather(matrix, pairs, batch_dims=1)": f32([[-2, 1], [4, -6]]),
    "tf.gather(matrix, pairs, batch_dims=-1)": f32([[-2, 1], [4, -6]]),
    "tf.gather_nd(matrix, pairs)": f32([4, -6]),
    "tf.gather_nd(cube, pairs, batch_dims=1)": f32([4, 18]),
    "tf.boolean_mask(matrix, mask[:3], axis=1)": matrix[:, [0, 2]],
    "tf.where(matrix > 0)": i64([[0, 0], [1, 0], [1, 1]]),
    "tf.dynamic_partition(vector, tf.cast(mask, tf.int32), 2)": [f32([-1, 2]), f32([3, 0, 2])],
    "tf.dynamic_stitch([order, [3, 0]], [vector[:3], [8.0, 9.0]])": f32([9, 0, 3, 8]),
    "tf.unravel_index(order, [2, 2])": i32([[1, 0, 0], [0, 0, 1]]),
    "tf.scatter_nd([[1], [1], [0]], order, [3])": i32([1, 2, 0]),
    "tf.tensor_scatter_nd_update(matrix, pairs, [8, 9])": f32([[1, -2, 0], [8, 4, 9]]),
    "tf.tensor_scatter_nd_sub(matrix, pairs, [8, 9])": f32([[1, -2, 0], [-4, 4, -15]]),
    "tf.tensor_scatter_nd_max(matrix, pairs, [0, 0])": f32([[1, -2, 0], [4, 4, 0]]),
}

ORDERING = {
    "tf.sort(matrix, 0, 'DESCENDING')": f32([[4, 4, 0], [1, -2, -6]]),
    "tf.argsort(ints, direction='DESCENDING')": i32([0, 3, 4, 2, 1]),
    "tf.searchsorted([0.0, 2.0], vector)": i32([2, 0, 0, 1, 1]),
    "tf.searchsorted([0.0, 2.0], vector, 'right')": i32([2, 0, 1, 2, 2]),
    "tf.unique(ints)": [i32([7, -7, 0, 3]), i32([0, 1, 2, 3, 3])],
    "tf.unique_with_counts(segments).count": i32([2, 2, 1]),
}

INVALID = "InvalidArgumentError"
REFUSED = {
    "tf.zeros([-1])": INVALID,
    "tf.fill([2], vector)": INVALID,
    "tf.range(3, two)": INVALID,
    "tf.one_hot(vector, 3)": INVALID,
    "tf.one_hot(order, 3, 1.0, 0)": TypeError,
    "tf.reshape(matrix, [4, -1])": INVALID,
    "tf.reshape(matrix, [-2, 3])": INVALID,
    "tf.squeeze(matrix, 0)": INVALID,
    "tf.transpose(cube, [0, 1])": INVALID,
    "tf.ensure_shape(matrix, [3, None])": INVALID,
    "tf.concat([vector, ints], 0)": INVALID,
    "tf.stack([matrix, vector])": INVALID,
    "tf.split(vector, 2)": INVALID,
    "tf.repeat(matrix, order, axis=0)": ValueError,
    "tf.pad(vector, [[0, -1]])": INVALID,
    "tf.pad(vector, [[5, 0]], 'REFLECT')": INVALID,
    "tf.nn.space_to_depth(cube[None], 2)": INVALID,
    "matrix[5]": INVALID,
    "vector[1.5]": TypeError,
    "tf.slice(matrix, [0, 2], [2, 2])": INVALID,
    "tf.gather(vector, -1)": INVALID,
    "tf.gather_nd(matrix, [[2, 0]])": INVALID,
    "tf.boolean_mask(matrix, mask)": ValueError,
    "tf.tensor_scatter_nd_add(vector, [[1]], [1, 2])": INVALID,
    "tf.sort(vector, direction='UP')": ValueError,
    "tf.unique(matrix)": INVALID,
}


@table(MAKING | RESHAPING | PICKING | ORDERING)
def test_value(tf, expression, expected):
    check_value(tf, expression, expected)


@table(REFUSED)
def test_error(tf, expression, expected):
    check_error(tf, expression, expected)


@pytest.mark.parametrize("direction", ["ASCENDING", "DESCENDING"])
def test_argsort_keeps_ties_in_order_in_a_large_tensor(tf, direction):
    rows = np.random.default_rng(0).random((40, 100), np.float32)
    rows[::2] = rows[::2].round(1)
    expected = np.argsort(rows if direction == "ASCENDING" else -rows, kind="stable")
    assert np.array_equal(tf.argsort(rows, direction=direction, stable=True), expected)


def test_one_hot_keeps_ragged_rows(tf):
    encoded = tf.one_hot(tf.ragged.constant([[1], [0, 1]]), 2)
    assert encoded.to_list() == [[[0, 1]], [[1, 0], [0, 1]]]
