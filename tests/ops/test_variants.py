"""Functions that are variants of others, each against its relative or against NumPy."""

import numpy as np
import pytest
from expressions import table

X = np.sin(np.arange(48, dtype=np.float32)).reshape(2, 4, 6)
IMAGE = np.uint8(abs(X) * 255).reshape(4, 4, 3)
GAPS = np.float32([[0, 2, 0], [-1, 0, 3]])
SAME = {
    "tf.signal.fft2d(z)": "np.fft.fft2(z)",
    "tf.signal.fft3d(z)": "np.fft.fftn(z)",
    "tf.signal.ifft2d(z)": "np.fft.ifft2(z)",
    "tf.signal.ifft3d(z)": "np.fft.ifftn(z)",
    "tf.signal.rfft2d(x)": "np.fft.rfft2(x)",
    "tf.signal.rfft3d(x)": "np.fft.rfftn(x)",
    "tf.signal.irfft2d(tf.signal.rfft2d(x))": "x",
    "tf.signal.irfft3d(tf.signal.rfft3d(x))": "x",
    "tf.math.angle(z)": "np.angle(z)",
    "tf.math.conj(z)": "np.conj(z)",
    "tf.function(tf.math.approx_min_k, jit_compile=True)(x, 2)[0]": "np.sort(x)[..., :2]",
    "tf.approx_top_k(x, 2)[0]": "np.sort(x)[..., :-3:-1]",
    "tf.broadcast_dynamic_shape([2, 1], [3])": "[2, 3]",
    "tf.nn.max_pool(x, 2, 2, 'VALID')": "np.maximum(x[:, ::2], x[:, 1::2])",
    "tf.nn.max_pool1d(x, 2, 2, 'VALID')": "np.maximum(x[:, ::2], x[:, 1::2])",
    "tf.nn.max_pool3d(x[None, ..., None], x.shape, 1, 'VALID')[0, 0, 0, 0, 0]": "x.max()",
    "tf.nn.avg_pool(x, 2, 2, 'VALID')": "(x[:, ::2] + x[:, 1::2]) / 2",
    "tf.nn.avg_pool1d(x, 2, 2, 'VALID')": "(x[:, ::2] + x[:, 1::2]) / 2",
    "tf.nn.avg_pool3d(x[None, ..., None], x.shape, 1, 'VALID')[0, 0, 0, 0, 0]": "x.mean()",
    "dense(tf.sparse.expand_dims(s, 1))": "gaps[:, None]",
    "dense(tf.sparse.eye(2, 3))": "np.eye(2, 3)",
    "dense(tf.sparse.map_values(tf.multiply, s, 2.0))": "gaps * 2",
    "dense(tf.sparse.maximum(s, tf.sparse.eye(2, 3)))": "np.maximum(gaps, np.eye(2, 3))",
    "dense(tf.sparse.minimum(s, tf.sparse.eye(2, 3)))": "np.minimum(gaps, np.eye(2, 3))",
    "tf.sparse.reduce_max(s, 0)": "[-1, 2, 3]",
    "dense(tf.sparse.reset_shape(s, [3, 3]))": "[*gaps, [0, 0, 0]]",
    "dense(tf.sparse.retain(s, s.values > 0))": "gaps.clip(0)",
    "dense(tf.sparse.slice(s, [0, 1], [2, 5]))": "gaps[:, 1:]",
    "dense(tf.sparse.split(s, 2, 1)[0])": "gaps[:, :2]",
    "dense(tf.sparse.transpose(s))": "gaps.T",
    # Each range is so narrow that the draw is as good as known.
    "tf.image.random_contrast(rgb, 2, 2 + 1e-6)": "tf.image.adjust_contrast(rgb, 2)",
    "tf.image.random_saturation(rgb, 2, 2 + 1e-6)": "tf.image.adjust_saturation(rgb, 2)",
    "tf.image.random_hue(rgb, 1e-7)": "rgb",
    "tf.image.random_jpeg_quality(image, 9, 10)": "tf.image.adjust_jpeg_quality(image, 9)",
    "tf.image.stateless_random_jpeg_quality(image, 9, 10, [1, 2])": (
        "tf.image.adjust_jpeg_quality(image, 9)"
    ),
    "tf.random.create_rng_state([1, 2, 3], 'philox')": "[1, 2, 3]",
}
# Each with the mean and the standard deviation of its draws.
DRAWS = {
    "tf.random.stateless_binomial([4000], [1, 2], 10.0, 0.2)": (2, 1.265),
    "tf.random.stateless_poisson([4000], [1, 2], 4.0)": (4, 2),
    "tf.random.stateless_truncated_normal([4000], [1, 2], 3.0)": (3, 0.88),
    "tf.random.uniform_candidate_sampler([[0]], 1, 4000, False, 5, seed=1)[0]": (2, 1.414),
}
# Each holds for the first value of x, and not for the second.
CHECKS = {
    "tf.debugging.assert_all_finite(x, 'x')": (1.0, np.inf),
    "tf.debugging.assert_greater(x, 1)": (2, 1),
    "tf.debugging.assert_greater_equal(x, 1)": (1, 0),
    "tf.debugging.assert_less(x, 1)": (0, 1),
    "tf.debugging.assert_negative(x)": (-1, 0),
    "tf.debugging.assert_non_positive(x)": (0, 1),
    "tf.debugging.assert_none_equal(x, 1)": ([0, 2], [0, 1]),
    "tf.debugging.assert_integer(x)": (1, 1.0),
    "tf.debugging.assert_rank_at_least(x, 1)": ([[1]], 1),
    "tf.debugging.assert_scalar(x)": (1, [1]),
}


@table(SAME)
def test_values(tf, expression, expected):
    names = {"tf": tf, "np": np, "x": X, "z": X + 1j * X[::-1], "gaps": GAPS, "image": IMAGE}
    names |= {"s": tf.sparse.from_dense(GAPS), "dense": tf.sparse.to_dense}
    names["rgb"] = np.float32(IMAGE / 255)
    got, wanted = np.array(eval(expression, names)), np.array(eval(expected, names))
    assert got.shape == wanted.shape
    np.testing.assert_allclose(got, wanted, atol=1e-4)


@table(DRAWS)
def test_draws(tf, expression, expected):
    draws = eval(expression, {"tf": tf}).numpy()
    np.testing.assert_allclose([draws.mean(), draws.std()], expected, atol=0.1)


@table(CHECKS)
def test_checks(tf, expression, expected):
    check, (good, bad) = eval(f"lambda x: {expression}", {"tf": tf}), map(tf.constant, expected)
    check(good)
    with pytest.raises((tf.errors.InvalidArgumentError, TypeError, ValueError)):
        check(bad)


def test_flips_go_both_ways_and_brightness_moves_all_pixels_alike(tf):
    both = {IMAGE.tobytes(), IMAGE[::-1].tobytes()}
    tf.random.set_seed(1)
    assert {tf.image.random_flip_up_down(IMAGE).numpy().tobytes() for _ in range(20)} == both
    tf.random.set_seed(None)
    settled = (tf.image.stateless_random_flip_up_down(IMAGE, [1, n]) for n in range(20))
    assert {image.numpy().tobytes() for image in settled} == both
    moved = tf.image.stateless_random_brightness(X, 0.5, [1, 2]).numpy() - X
    assert 0 < abs(moved.mean()) <= 0.5 and np.ptp(moved) < 1e-6
