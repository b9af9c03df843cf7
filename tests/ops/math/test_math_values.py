"""What the math, nn, linalg and debugging ops compute, and what they refuse."""

import math

import numpy as np
import pytest
from expressions import INPUTS, check_error, check_value, f32, i32, i64, inf, nan, table

vector, positive, matrix = INPUTS["vector"], INPUTS["positive"], INPUTS["matrix"]
definite, cube = INPUTS["definite"], INPUTS["cube"]
softmax = np.exp(matrix) / np.exp(matrix).sum(1, keepdims=True)


def bools(*items):
    return np.array(items, bool)


def each(function, values):
    return f32([function(value) for value in values.tolist()])


OPERATORS = {
    "np.ones(5) - vector": 1 - vector,
    "ints / 2": np.float64([3.5, -3.5, 0, 1.5, 1.5]),
    "pixels / 2": f32([0, 100, 127.5]),
    "pixels + pixels": np.uint8([0, 144, 254]),
    "[ints // 2, ints % -2]": [i32([3, -4, 0, 1, 1]), i32([-1, -1, 0, -1, -1])],
    "tf.truncatediv(ints, 2)": i32([3, -3, 0, 1, 1]),
    "tf.truncatemod(ints, 2)": i32([1, -1, 0, 1, 1]),
    "vector / 0": f32([inf, -inf, nan, inf, inf]),
    "2**vector": 2**vector,
    "ints**2": i32([49, 49, 0, 9, 9]),
    "words + '!'": np.array([b"a!", b"!", b"cd!"], object),
    "words == 'a'": bools(1, 0, 0),
    "mask & (vector > 0) | ~mask": bools(1, 1, 0, 1, 1),
    "mask * mask": INPUTS["mask"],
    "ints & 6 ^ 1": i32([7, 1, 1, 3, 3]),
    "tf.bitwise.right_shift(ints, two)": i32([1, -2, 0, 0, 0]),
}

ELEMENTWISE = {
    **{
        f"tf.math.{name}(positive / 4)": each(getattr(math, name), positive / 4)
        for name in (
            *("exp", "expm1", "log", "log1p", "sqrt", "erf", "erfc", "lgamma", "floor", "ceil"),
            *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "asinh"),
        )
    },
    "tf.math.erfinv(tf.math.erf(vector / 2))": vector / 2,
    "tf.math.erfcinv(tf.math.erfc(positive))": positive,
    "tf.math.ndtri([0, 0.975, 1, scalar])": f32([-inf, 1.959964, inf, nan]),
    "tf.math.digamma(vector[:3] / 2)": f32([0.03648997, 0.03648997, -inf]),
    "tf.math.lbeta(positive[2:4])": f32(math.log(1 / 12)),
    "tf.atan2(vector, -positive)": np.arctan2(vector, -positive),
    "tf.round(vector / 2)": f32([2, 0, 0, 1, 1]),
    "tf.sign(odd)": f32([nan, 1, -1, 1]),
    "tf.math.is_finite(odd)": bools(0, 0, 0, 1),
    "tf.maximum(odd, 0.0)": f32([nan, inf, 0, 1]),
    "tf.clip_by_value(vector, 0, 2)": f32([2, 0, 0, 2, 2]),
    "tf.where(mask, vector, -5)": f32([3, -5, 0, 2, -5]),
    "tf.saturate_cast(vector * 100, tf.uint8)": np.uint8([255, 0, 0, 200, 200]),
    "tf.math.divide_no_nan(6.0, vector)": f32([2, -6, 0, 3, 3]),
    "tf.math.multiply_no_nan(odd, 0.0)": f32([0, 0, 0, 0]),
    "tf.math.xlogy(vector[2:4], vector[2:4])": f32([0, 2 * math.log(2)]),
    "tf.math.xdivy(vector, vector)": f32([1, 1, 0, 1, 1]),
    "tf.math.polyval([1.0, 0.0, scalar], vector)": vector**2 + 1.5,
    "tf.add_n([vector, positive, vector])": 2 * vector + positive,
}

REDUCTIONS = {
    "tf.reduce_sum(cube, [0, -1], keepdims=True)": cube.sum((0, 2), keepdims=True),
    "tf.reduce_sum(matrix, [])": matrix,
    "tf.reduce_sum(pixels)": np.uint8(199),
    "tf.reduce_prod(matrix, 1)": f32([0, -96]),
    "tf.reduce_mean(-ints)": i32(-1),
    "tf.reduce_mean(pixels)": np.uint8(151),
    "[tf.reduce_mean(empty), tf.reduce_max(empty)]": [f32(nan), f32(-inf)],
    "tf.reduce_min(matrix, 0)": f32([1, -2, -6]),
    "[tf.reduce_any(mask), tf.reduce_all(mask), tf.reduce_all([])]": list(bools(1, 0, 1)),
    "tf.math.reduce_std(matrix, 1)": matrix.std(1),
    "tf.nn.moments(cube, [0, 1])": [cube.mean((0, 1)), cube.var((0, 1))],
    "tf.nn.weighted_moments(vector[:3], [0], [1.0, 3.0, 0.0])": [f32(0), f32(3)],
    "tf.reduce_logsumexp(matrix * 1000, 1)": f32([1000, 4000 + math.log(2)]),
    "tf.math.count_nonzero(words)": i64(2),
    "tf.argmax(matrix)": i64([1, 1, 0]),
    "tf.argmax(matrix, 1, tf.int32)": i32([0, 0]),
    "[tf.argmax(odd), tf.argmin(odd)]": [i64(1), i64(2)],
    "tf.cumsum(vector, exclusive=True, reverse=True)": f32([3, 4, 4, 2, 0]),
    "tf.math.cumprod(matrix, 1)": matrix.cumprod(1),
    "tf.math.top_k(vector, two + 1)": [f32([3, 2, 2]), i32([0, 3, 4])],
    "tf.math.in_top_k(order[:2], matrix, 1)": bools(0, 1),
    "tf.math.is_non_decreasing(segments)": np.True_,
    "tf.math.is_strictly_increasing(segments)": np.False_,
    "tf.math.invert_permutation(order)": i32([1, 2, 0]),
    "tf.math.segment_max(vector, segments)": f32([3, 0, 2, 2]),
    "tf.math.segment_mean(vector, segments)": f32([1, 0, 1, 2]),
    "tf.math.unsorted_segment_sum(vector, segments - 1, 4)": f32([0, 2, 2, 0]),
    "tf.math.unsorted_segment_mean(matrix, [1, 1], two)": f32([[0, 0, 0], [2.5, 1, -3]]),
    "tf.math.bincount(segments, vector)": f32([2, 0, 2, 2]),
    "tf.math.bincount(pairs, minlength=4, axis=-1)": i32([[1, 1, 0, 0], [0, 1, 1, 0]]),
    "tf.math.confusion_matrix(pairs[0], [1, 1])": i32([[0, 1], [0, 1]]),
    "tf.histogram_fixed_width(vector, [0.0, 3.0], 3)": i32([2, 0, 3]),
}

LINEAR_ALGEBRA = {
    "matrix @ cube": matrix @ cube,
    "tf.matmul(matrix, matrix, transpose_a=True)": matrix.T @ matrix,
    "tf.linalg.matvec(matrix, vector[:3])": matrix @ vector[:3],
    "tf.tensordot(matrix, cube, 2)": np.tensordot(matrix, cube, 2),
    "tf.einsum('ab,abc,ab->c', matrix, cube, matrix)": np.einsum("ab,abc->c", matrix**2, cube),
    "tf.einsum('...j,...j->...', cube, cube)": (cube**2).sum(-1),
    "tf.einsum('ii', definite)": f32(9),
    "tf.linalg.cross(matrix[0], matrix[1])": np.cross(*matrix),
    "tf.norm(matrix, axis=1)": np.linalg.norm(matrix, axis=1),
    "tf.norm(matrix, np.inf, [0, 1])": f32(14),
    "tf.norm(cube, 2, [2, 0])": np.linalg.norm(cube, 2, (2, 0)),
    "tf.math.l2_normalize(vector * 0)": vector * 0,
    "tf.clip_by_norm(vector, scalar)": vector * 1.5 / math.sqrt(18),
    "tf.clip_by_global_norm([vector, -vector], 3.0)": [[vector / 2, -vector / 2], f32(6)],
    "tf.linalg.diag([two, 0, 1], k=1)": np.diag(INPUTS["order"], 1),
    "tf.linalg.set_diag(matrix, [8, 9])": f32([[8, -2, 0], [4, 9, -6]]),
    "tf.linalg.band_part(definite, -1, 0)": np.tril(definite),
    "tf.linalg.matrix_transpose(cube)": cube.swapaxes(1, 2),
    "tf.linalg.inv(definite)": np.linalg.inv(definite),
    "tf.linalg.slogdet(-definite)": [f32(-1), f32(math.log(21.25))],
    "[tf.linalg.det(definite), tf.linalg.logdet(-definite)]": [f32(21.25), f32(math.log(21.25))],
    "tf.linalg.solve(definite, definite @ cube[0])": cube[0],
    "tf.linalg.cholesky_solve(tf.linalg.cholesky(definite), definite)": f32(np.eye(3)),
    "tf.linalg.eigvalsh(definite)": np.linalg.eigvalsh(definite),
    "tf.linalg.svd(matrix, compute_uv=False)": np.linalg.svdvals(matrix),
    "tf.linalg.pinv(matrix)": np.linalg.pinv(matrix),
    "tf.linalg.matrix_rank(cube)": i32([2, 2]),
    "tf.linalg.lstsq(tf.transpose(matrix), definite)": np.linalg.pinv(matrix.T) @ definite,
}

NETWORKS = {
    "tf.nn.relu6(vector * 3)": f32([6, 0, 0, 6, 6]),
    "tf.nn.crelu(vector[:2])": f32([3, 0, 0, 1]),
    "tf.nn.leaky_relu(vector)": f32([3, -0.2, 0, 2, 2]),
    "tf.nn.elu(vector)": f32([3, math.expm1(-1), 0, 2, 2]),
    "tf.nn.gelu(vector)": each(lambda x: x * (1 + math.erf(x / math.sqrt(2))) / 2, vector),
    "tf.sigmoid(vector * 1000)": f32([1, 0, 0.5, 1, 1]),
    "tf.nn.softplus(vector * 1000)": f32([3000, 0, math.log(2), 2000, 2000]),
    "tf.nn.softmax(matrix + 1000)": softmax,
    "tf.nn.log_softmax(tf.transpose(matrix), 0)": np.log(softmax).T,
    "tf.nn.sparse_softmax_cross_entropy_with_logits(order[:2], matrix)": -np.log(
        softmax[[0, 1], [2, 0]]
    ),
    "tf.nn.softmax_cross_entropy_with_logits([[0, 1, 0]] * 2, matrix)": -np.log(softmax[:, 1]),
    "tf.nn.sigmoid_cross_entropy_with_logits(tf.ones(5), vector)": np.log1p(np.exp(-vector)),
    "tf.nn.log_poisson_loss(positive, vector)": np.exp(vector) - vector * positive,
    "tf.nn.compute_average_loss(matrix, positive[:2], 4)": f32(0.375),
    "tf.nn.l2_loss(vector)": f32(9),
    "tf.nn.bias_add(cube, vector[:3], 'NCW')": cube + vector[:3, None],
    "tf.nn.batch_normalization(vector, 1.0, 3.0, 5.0, None, 1.0)": (vector - 1) / 2 + 5,
    "tf.nn.embedding_lookup(definite, pairs)": definite[INPUTS["pairs"]],
    "tf.debugging.check_numerics(vector, 'loss')": vector,
}

INVALID = "InvalidArgumentError"
REFUSED = {
    "vector + ints": INVALID,
    "vector + matrix": INVALID,
    "ints + 1.5": INVALID,
    "ints * 1.5": TypeError,
    "vector / ints": TypeError,
    "ints // 0": INVALID,
    "ints**-1": INVALID,
    "mask + mask": INVALID,
    "tf.sqrt(ints)": INVALID,
    "tf.where(mask, vector)": ValueError,
    "tf.add_n([vector, scalar])": INVALID,
    "tf.reduce_sum(matrix, 2)": INVALID,
    "tf.reduce_any(ints)": INVALID,
    "tf.math.reduce_std(ints)": TypeError,
    "tf.argmax(empty)": INVALID,
    "tf.math.top_k(vector, 6)": INVALID,
    "tf.math.invert_permutation(order + 1)": INVALID,
    "tf.math.segment_sum(vector, segments[::-1])": INVALID,
    "tf.math.unsorted_segment_sum(vector, segments, two)": INVALID,
    "tf.math.bincount(ints)": INVALID,
    "matrix @ matrix": INVALID,
    "matrix @ vector": ValueError,
    "tf.einsum('ij,jk->ik', matrix, matrix)": INVALID,
    "tf.einsum('ij->k', matrix)": ValueError,
    "tf.linalg.inv(definite * 0)": INVALID,
    "tf.linalg.cholesky(matrix)": INVALID,
    "tf.nn.sparse_softmax_cross_entropy_with_logits(order[:2] + 1, matrix)": INVALID,
    "tf.nn.sparse_softmax_cross_entropy_with_logits(order, matrix)": ValueError,
    "tf.nn.sigmoid_cross_entropy_with_logits(scalar, vector)": ValueError,
    "tf.nn.dropout(vector, 1.0)": ValueError,
    "tf.Assert(two > 3, [two])": INVALID,
    "tf.debugging.assert_equal(vector, positive)": INVALID,
    "tf.debugging.assert_near(vector, vector + 1e-3)": INVALID,
    "tf.debugging.assert_non_negative(vector)": INVALID,
    "tf.debugging.check_numerics(odd, 'loss')": INVALID,
    "tf.debugging.assert_rank(matrix, 1)": ValueError,
    "tf.debugging.assert_shapes([(matrix, 'ab'), (vector, 'b')])": ValueError,
    "tf.debugging.assert_type(vector, tf.int32)": TypeError,
}


@table(OPERATORS | ELEMENTWISE | REDUCTIONS | LINEAR_ALGEBRA | NETWORKS)
def test_value(tf, expression, expected):
    check_value(tf, expression, expected)


@table(REFUSED)
def test_error(tf, expression, expected):
    check_error(tf, expression, expected)


def test_equality_has_an_answer_for_unlike_operands(tf):
    x = tf.constant(vector)
    assert not x == None  # noqa: E711, SIM201
    assert x != tf.constant(matrix)


def test_assertions_that_hold_pass_quietly(tf):
    tf.debugging.assert_less_equal(vector, 3.0)
    tf.debugging.assert_near(vector, vector + 1e-7)
    tf.debugging.assert_rank_in(matrix, [1, 2])
    tf.debugging.assert_shapes([(matrix, ("rows", 3)), (cube, ("rows", None, "depth"))])


def test_a_failed_assertion_shows_the_message_and_the_value(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)Too low.*-1"):
        tf.debugging.assert_non_negative(vector, "Too low")


def test_dropout_drops_its_share_and_scales_the_rest(tf):
    tf.random.set_seed(0)
    kept = tf.nn.dropout(tf.ones([2000, 3]), 0.75, noise_shape=[2000, 1]).numpy()
    assert {tuple(row) for row in kept.tolist()} == {(0, 0, 0), (4, 4, 4)}
    assert kept.mean() == pytest.approx(1, abs=0.15)


def test_svd_factors_multiply_back(tf):
    s, u, v = tf.linalg.svd(matrix)
    np.testing.assert_allclose(tf.matmul(u * s, v, transpose_b=True), matrix, atol=1e-5)
    assert tf.linalg.svd(matrix, full_matrices=True)[2].shape == (3, 3)


def test_a_long_sum_keeps_its_digits(tf):
    tenths = np.full((200_000, 16), 0.1, np.float32)
    np.testing.assert_allclose(tf.reduce_mean(tenths[:, 0]), 0.1, rtol=1e-4)
    np.testing.assert_allclose(tf.reduce_mean(tenths, 0), 0.1, rtol=1e-2)


@pytest.mark.parametrize("rows", [63, 64, 65, 200])
@pytest.mark.parametrize("flip", [False, True])
def test_a_tall_product_is_the_same_alone_and_in_a_map(tf, rows, flip):
    random = np.random.default_rng(0)
    tall, square = random.random((3, rows, 64), "f4"), random.random((64, 64), "f4")
    alone = np.stack([tf.matmul(each, square, transpose_b=flip) for each in tall])
    np.testing.assert_allclose(alone, tall @ (square.T if flip else square), rtol=1e-5)
    ds = tf.data.Dataset.from_tensor_slices(tall).map(lambda x: tf.matmul(x, square, False, flip))
    np.testing.assert_array_equal(next(iter(ds.batch(3))), alone)
