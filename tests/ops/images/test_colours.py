"""Pixel scales, colour spaces and adjustments, against `colorsys` and plain NumPy."""

import colorsys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

IMAGES = np.random.default_rng(0).random((2, 6, 7, 3), np.float32)
IMAGES[0, 0, :5] = [[0, 0, 0], [1, 1, 1], [0.5, 0.5, 0.5], [1, 1, 0], [0, 0.5, 0.5]]


def per_pixel(function, images):
    return np.apply_along_axis(lambda pixel: function(*pixel.tolist()), -1, images)


HSV = per_pixel(colorsys.rgb_to_hsv, IMAGES)


def test_convert_image_dtype_rescales(tf):
    convert, levels = tf.image.convert_image_dtype, np.arange(256, dtype=np.uint8)
    assert_allclose(convert(levels, tf.float32), levels / 255, rtol=1e-6)
    assert_array_equal(convert(convert(levels, tf.float32), tf.uint8), levels)
    assert_array_equal(convert(levels, tf.uint16), levels * np.uint16(256))
    assert_array_equal(convert([-0.5, 0.5, 1.5], tf.uint8, saturate=True), [0, 127, 255])


def test_colour_spaces(tf):
    assert_allclose(tf.image.rgb_to_hsv(IMAGES), HSV, atol=1e-6)
    assert_allclose(tf.image.hsv_to_rgb(HSV.astype(np.float32)), IMAGES, atol=1e-6)
    assert_allclose(tf.image.yuv_to_rgb(tf.image.rgb_to_yuv(IMAGES)), IMAGES, atol=1e-6)
    grey = tf.image.rgb_to_grayscale(IMAGES)
    assert_allclose(grey, IMAGES @ [[0.2989], [0.587], [0.114]], atol=1e-6)
    assert_array_equal(tf.image.grayscale_to_rgb(grey), grey.numpy().repeat(3, -1))


@pytest.mark.parametrize("delta", [-1, -0.3, 0, 0.08, 0.5, 0.9])
def test_adjust_hue(tf, delta):
    expected = per_pixel(lambda h, s, v: colorsys.hsv_to_rgb((h + delta) % 1, s, v), HSV)
    assert_allclose(tf.image.adjust_hue(IMAGES, delta), expected, atol=2e-6)


@pytest.mark.parametrize("factor", [0, 0.4, 1, 3])
def test_adjust_saturation(tf, factor):
    expected = per_pixel(lambda h, s, v: colorsys.hsv_to_rgb(h, min(s * factor, 1), v), HSV)
    assert_allclose(tf.image.adjust_saturation(IMAGES, factor), expected, atol=2e-6)


def test_tone_adjustments(tf):
    mean = IMAGES.mean((1, 2), keepdims=True)
    assert_allclose(tf.image.adjust_contrast(IMAGES, 2), (IMAGES - mean) * 2 + mean, atol=1e-6)
    assert_allclose(tf.image.adjust_gamma(IMAGES, 0.5, 2), 2 * np.sqrt(IMAGES), atol=1e-6)
    assert_allclose(tf.image.adjust_brightness(IMAGES, 0.5), IMAGES + 0.5)
    assert_array_equal(tf.image.adjust_brightness(np.uint8([0, 100, 250]), 0.2), [51, 151, 255])


def test_statistics_are_per_image(tf):
    axes = (1, 2, 3)
    expected = (IMAGES - IMAGES.mean(axes, keepdims=True)) / IMAGES.std(axes, keepdims=True)
    assert_allclose(tf.image.per_image_standardization(IMAGES), expected, atol=1e-5)
    assert_array_equal(tf.image.per_image_standardization(np.full((2, 2, 3), 7, np.uint8)), 0)
    assert_allclose(tf.image.psnr(IMAGES, IMAGES + 0.1, 1), [20, 20], rtol=1e-5)
    variation = sum(np.abs(np.diff(IMAGES, axis=axis)).sum(axes) for axis in (1, 2))
    assert_allclose(tf.image.total_variation(tf.constant(IMAGES)), variation, rtol=1e-5)
