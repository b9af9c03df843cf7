"""The plainest functions, once each. The expected values are TensorFlow's."""

import numpy as np
from expressions import check_value, f32, i32, table

VALUES = {
    "tf.asin(positive / 4)": f32([0.125328, 0.25268, 0.523599, 0.848062, 0.0625408]),
    "tf.asinh(positive / 4)": f32([0.124677, 0.247466, 0.481212, 0.693147, 0.0624594]),
    "tf.atan(positive / 4)": f32([0.124355, 0.244979, 0.463648, 0.643501, 0.0624188]),
    "tf.cosh(positive / 4)": f32([1.00782, 1.03141, 1.12763, 1.29468, 1.00195]),
    "tf.sinh(positive / 4)": f32([0.125326, 0.252612, 0.521095, 0.822317, 0.0625407]),
    "tf.tan(positive / 4)": f32([0.125655, 0.255342, 0.546302, 0.931596, 0.0625815]),
    "tf.negative(positive / 4)": f32([-0.125, -0.25, -0.5, -0.75, -0.0625]),
    "tf.math.expm1(positive / 4)": f32([0.133148, 0.284025, 0.648721, 1.117, 0.0644945]),
    "tf.math.log_sigmoid(positive / 4)": f32(
        [-0.632599, -0.575939, -0.474077, -0.386871, -0.662385]
    ),
    "tf.math.ceil(vector / 4)": f32([1, 0, 0, 1, 1]),
    "tf.math.rint(vector / 4)": f32([1, 0, 0, 0, 0]),
    "tf.math.softsign(vector / 4)": f32([0.428571, -0.2, 0, 0.333333, 0.333333]),
    "tf.math.reciprocal_no_nan(vector / 4)": f32([1.33333, -4, 0, 2, 2]),
    "tf.math.is_inf(odd)": np.array([False, True, True, False]),
    "tf.math.is_nan(odd)": np.array([True, False, False, False]),
    "tf.nn.selu(vector)": f32([3.1521, -1.11133, 0, 2.1014, 2.1014]),
    "tf.nn.silu(vector)": f32([2.85772, -0.268941, 0, 1.76159, 1.76159]),
    "tf.add(ints, 3)": i32([10, -4, 3, 6, 6]),
    "tf.subtract(ints, 3)": i32([4, -10, -3, 0, 0]),
    "tf.multiply(ints, 3)": i32([21, -21, 0, 9, 9]),
    "tf.divide(ints, 3)": np.float64([2.33333, -2.33333, 0, 1, 1]),
    "tf.greater(ints, 3)": np.array([True, False, False, False, False]),
    "tf.greater_equal(ints, 3)": np.array([True, False, False, True, True]),
    "tf.less(ints, 3)": np.array([False, True, True, False, False]),
    "tf.less_equal(ints, 3)": np.array([False, True, True, True, True]),
    "tf.not_equal(ints, 3)": np.array([True, True, True, False, False]),
    "tf.minimum(ints, 3)": i32([3, -7, 0, 3, 3]),
    "tf.math.floordiv(ints, 3)": i32([2, -3, 0, 1, 1]),
    "tf.math.floormod(ints, 3)": i32([1, 2, 0, 0, 0]),
    "tf.math.squared_difference(ints, 3)": i32([16, 100, 9, 0, 0]),
    "tf.logical_and(mask, ints > 0)": np.array([True, False, False, True, False]),
    "tf.logical_or(mask, ints > 0)": np.array([True, False, True, True, True]),
    "tf.math.logical_xor(mask, ints > 0)": np.array([False, False, True, False, True]),
    "tf.bitwise.bitwise_and(ints, 2)": i32([2, 0, 0, 2, 2]),
    "tf.bitwise.bitwise_or(ints, 2)": i32([7, -5, 2, 3, 3]),
    "tf.bitwise.bitwise_xor(ints, 2)": i32([5, -5, 2, 1, 1]),
    "tf.bitwise.left_shift(ints, 2)": i32([28, -28, 0, 12, 12]),
    "tf.math.segment_min(vector, segments)": f32([-1, 0, 0, 2]),
    "tf.math.segment_prod(vector, segments)": f32([-3, 1, 0, 2]),
    "tf.math.unsorted_segment_min(vector, segments, 4)": f32([-1, 3.40282e38, 0, 2]),
    "tf.math.unsorted_segment_prod(vector, segments, 4)": f32([-3, 1, 0, 2]),
    "tf.math.unsorted_segment_sqrt_n(vector, segments, 4)": f32([1.41421, 0, 1.41421, 2]),
    "tf.bitwise.invert(pixels)": np.uint8([255, 55, 0]),
    "tf.realdiv(vector, positive)": f32([6, -1, 0, 0.666667, 8]),
    "tf.scalar_mul(scalar, vector)": f32([4.5, -1.5, 0, 3, 3]),
    "tf.histogram_fixed_width_bins(vector, [0.0, 3.0], 3)": i32([2, 0, 0, 2, 2]),
    "tf.identity_n([order, scalar])": [i32([2, 0, 1]), f32(1.5)],
    "tf.shape_n([cube, scalar])": [i32([2, 3, 4]), i32([])],
    "tf.tensor_scatter_nd_min(vector, [[0], [1]], [0.0, 0.0])": f32([0, -1, 0, 2, 2]),
    "tf.math.reduce_euclidean_norm(matrix, 1)": f32([2.23607, 8.24621]),
    "tf.linalg.adjoint(matrix)": f32([[1, 4], [-2, 4], [0, -6]]),
    "tf.linalg.trace(cube)": f32([15, 51]),
    "tf.linalg.normalize(matrix, 1, 1)": [
        f32([[0.333333, -0.666667, 0], [0.285714, 0.285714, -0.428571]]),
        f32([[3], [14]]),
    ],
    "tf.abs(tf.linalg.eigh(definite)[1])": f32(
        [
            [0.33471, 0.408248, 0.849295],
            [0.282184, 0.816497, 0.503692],
            [0.899078, 0.408249, 0.158088],
        ]
    ),
    "tf.nn.weighted_cross_entropy_with_logits(positive / 3, vector, 2.0)": f32(
        [2.55669, 1.08435, 1.15525, 0.253856, 1.97084]
    ),
    "tf.cast(ints * 30, tf.int8)": np.int8([-46, 46, 0, 90, 90]),
    "tf.cast(order, tf.uint32)": np.uint32([2, 0, 1]),
    "tf.image.central_crop(cube[0, :, :, None], 0.5)": f32([[[1], [2]], [[5], [6]], [[9], [10]]]),
    "tf.image.crop_to_bounding_box(cube, 1, 1, 1, 2)": f32([[[16, 17, 18, 19], [20, 21, 22, 23]]]),
    "tf.image.pad_to_bounding_box(cube[:1, :1, :1] + 1, 1, 0, 2, 2)": f32([[[0], [0]], [[1], [0]]]),
    "tf.image.flip_left_right(matrix[..., None])": f32([[[0], [-2], [1]], [[-6], [4], [4]]]),
    "tf.image.flip_up_down(matrix[..., None])": f32([[[4], [4], [-6]], [[1], [-2], [0]]]),
    "tf.image.transpose(matrix[..., None])": f32([[[1], [4]], [[-2], [4]], [[0], [-6]]]),
    "tf.image.resize(matrix[..., None], [1, 2], tf.image.ResizeMethod.AREA)": f32(
        [[[2], [-1.66667]]]
    ),
}


@table(VALUES)
def test_values(tf, expression, expected):
    check_value(tf, expression, expected)
