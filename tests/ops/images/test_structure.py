"""Edges and structural similarity, against their definitions."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

RNG = np.random.default_rng(0)
CLEAN = RNG.random((2, 13, 14, 3), np.float32)
NOISY = CLEAN * 0.6 + 0.3 * RNG.random(CLEAN.shape, np.float32)


def likeness(a, b, size):
    """For each window and channel, how alike the brightness is, and how alike the rest."""
    bell = np.exp(-np.square(np.arange(size) - (size - 1) / 2) / (2 * 1.5**2))
    weights = np.outer(bell, bell) / bell.sum() ** 2

    def mean(x):
        return (sliding_window_view(x, (size, size), (1, 2)) * weights).sum((-2, -1))

    u, v = mean(a), mean(b)
    spread = mean(a * a) - u * u + mean(b * b) - v * v
    return (
        (2 * u * v + 1e-4) / (u * u + v * v + 1e-4),
        (2 * (mean(a * b) - u * v) + 9e-4) / (spread + 9e-4),
    )


def test_ssim(tf):
    each = np.multiply(*likeness(CLEAN, NOISY, 11))
    assert_allclose(tf.image.ssim(CLEAN, NOISY, 1.0), each.mean((1, 2, 3)), 1e-5)
    assert_allclose(tf.image.ssim(CLEAN, NOISY, 1.0, return_index_map=True), each.mean(-1), 1e-4)
    assert_allclose(tf.image.ssim(CLEAN[0], CLEAN[0], 1.0), 1, 1e-6)


def test_ssim_scales_bytes_and_their_peak_alike(tf):
    a, b = np.uint8(CLEAN * 255), np.uint8(NOISY * 255)
    expected = np.multiply(*likeness(a / 255, b / 255, 11)).mean((1, 2, 3))
    pairs = tf.data.Dataset.from_tensor_slices((a, b))
    assert_allclose(list(pairs.map(lambda a, b: tf.image.ssim(a, b, 255))), expected, 1e-5)


def test_multiscale_ssim_repeats_an_odd_edge(tf):
    def halved(x):
        return np.concatenate([x, x[:, -1:]], 1).reshape(2, 7, 2, 7, 2, 3).mean((2, 4))

    fine = likeness(CLEAN, NOISY, 4)[1].mean((1, 2))
    coarse = np.multiply(*likeness(halved(CLEAN), halved(NOISY), 4)).mean((1, 2))
    found = tf.image.ssim_multiscale(CLEAN, NOISY, 1.0, (0.3, 0.7), filter_size=4)
    assert_allclose(found, (fine**0.3 * coarse**0.7).mean(-1), 1e-5)


@pytest.mark.parametrize("pair", [(CLEAN[:, :9], NOISY[:, :9]), (CLEAN, NOISY[..., :1])])
def test_ssim_refuses_small_or_unlike_images(tf, pair):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        tf.image.ssim(*pair, 1.0)


def test_image_gradients(tf):
    down, across = tf.image.image_gradients(tf.constant(CLEAN))
    assert_array_equal(down, np.diff(CLEAN, axis=1, append=CLEAN[:, -1:]))
    assert_array_equal(across, np.diff(CLEAN, axis=2, append=CLEAN[:, :, -1:]))


def test_sobel_edges_reflect_at_the_border(tf):
    edges = tf.image.sobel_edges(tf.reshape(tf.range(12.0), [1, 3, 4, 1]))[0, :, :, 0]
    assert_array_equal(edges[..., 0], [[0] * 4, [32] * 4, [0] * 4])
    assert_array_equal(edges[..., 1], [[0, 8, 8, 0]] * 3)


def test_yiq(tf):
    yiq = tf.image.rgb_to_yiq(CLEAN)
    assert_allclose(yiq[..., 1], CLEAN @ [0.5959, -0.2746, -0.3213], atol=1e-4)
    assert_allclose(tf.image.yiq_to_rgb(yiq), CLEAN, atol=1e-4)
