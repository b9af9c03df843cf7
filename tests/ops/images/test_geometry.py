"""Resizing, cropping, padding and turning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

IMAGE = np.random.default_rng(0).integers(0, 256, (5, 8, 3), np.uint8)
LINE = np.array([0, 90, 30, 255, 10, 200, 70], np.float32)

# What TensorFlow 2.22 makes of LINE: at 3 pixels with antialiasing, and the first 4 of 10 without.
RESIZED = {
    "nearest": [90.0, 255.0, 200.0, 0.0, 90.0, 90.0, 30.0],
    "bilinear": [45.0, 131.471, 112.857, 0.0, 49.5, 75.0, 33.0],
    "bicubic": [44.839, 128.797, 115.524, -5.463, 51.789, 78.867, 26.757],
    "area": [42.857, 120.714, 117.143, 0.0, 51.429, 81.429, 30.0],
    "lanczos3": [43.802, 130.763, 114.64, -9.118, 57.587, 73.425, 24.147],
    "lanczos5": [43.131, 132.143, 113.257, -16.175, 70.626, 62.937, 21.974],
    "gaussian": [55.073, 120.602, 117.516, 6.222, 49.248, 71.27, 57.309],
    "mitchellcubic": [49.68, 124.162, 115.909, -0.214, 50.418, 74.31, 42.406],
}


@pytest.mark.parametrize("method", RESIZED)
@pytest.mark.parametrize("axis", [0, 1])
def test_every_method_equals_tensorflow(tf, method, axis):
    def resized(length, antialias):
        image, size = (
            (LINE[None, :, None], [1, length]) if axis else (LINE[:, None, None], [length, 1])
        )
        return tf.image.resize(image, size, method, antialias=antialias).numpy().ravel()

    assert_allclose([*resized(3, True), *resized(10, False)[:4]], RESIZED[method], atol=1e-3)


def interpolated(image, axis, new):
    old = image.shape[axis]
    centres = (np.arange(new, dtype=np.float32) + 0.5) * (np.float32(old) / new) - 0.5
    low, high = (
        image.take(end(centres).clip(0, old - 1).astype(int), axis) for end in (np.floor, np.ceil)
    )
    return low + (high - low) * (centres - np.floor(centres)).reshape(-1, *[1] * (-axis - 1))


@pytest.mark.parametrize(
    ("shape", "size"),
    [
        ((320, 300, 3), (224, 224)),
        ((900, 700, 3), (150, 210)),
        ((200, 9, 7, 1), (31, 40)),
        ((3, 100, 90, 4), (260, 170)),
        ((1, 1, 2), (3, 2)),
    ],
)
def test_bilinear_is_exact_however_the_work_is_divided(tf, shape, size):
    images = np.random.default_rng(1).integers(0, 256, shape, np.uint8)
    expected = interpolated(interpolated(images.astype(np.float32), -2, size[1]), -3, size[0])
    assert_array_equal(tf.image.resize(images, size), expected)


def test_only_nearest_keeps_the_dtype(tf):
    assert tf.image.resize(IMAGE, [5, 8], "nearest").dtype == tf.uint8
    assert tf.image.resize(IMAGE, [5, 8]).dtype == tf.float32


def test_resizing_without_distortion(tf):
    assert tf.image.resize(IMAGE, [20, 16], preserve_aspect_ratio=True).shape == (10, 16, 3)
    fitted = np.pad(tf.image.resize(IMAGE, [10, 16]), [(2, 3), (0, 0), (0, 0)])
    assert_array_equal(tf.image.resize_with_pad(IMAGE, 15, 16), fitted)


@pytest.mark.parametrize("images", [IMAGE, np.stack([IMAGE, 255 - IMAGE])], ids=["one", "batch"])
def test_crops_pads_and_turns(tf, images):
    def padded(x, down, across):
        return np.pad(x, [(0, 0)] * (x.ndim - 3) + [down, across, (0, 0)])

    image = tf.image
    assert_array_equal(image.crop_to_bounding_box(images, 1, 2, 3, 4), images[..., 1:4, 2:6, :])
    assert_array_equal(image.central_crop(images, 0.5), images[..., 1:4, 2:6, :])
    assert_array_equal(
        image.pad_to_bounding_box(images, 1, 0, 7, 9), padded(images, (1, 1), (0, 1))
    )
    assert_array_equal(
        image.resize_with_crop_or_pad(images, 8, 5), padded(images[..., 1:6, :], (1, 2), (0, 0))
    )
    assert_array_equal(image.flip_left_right(images), np.flip(images, -2))
    assert_array_equal(image.flip_up_down(images), np.flip(images, -3))
    assert_array_equal(image.transpose(images), images.swapaxes(-3, -2))
    for turns in range(-1, 5):
        assert_array_equal(image.rot90(images, turns), np.rot90(images, turns, (-3, -2)))


@pytest.mark.parametrize(
    ("function", "arguments"),
    [
        ("resize", (IMAGE[..., 0], [4, 4])),
        ("resize", (IMAGE, [4, 4, 3])),
        ("resize", (IMAGE, [4, 4], "smooth")),
        ("crop_to_bounding_box", (IMAGE, 3, 0, 3, 3)),
        ("pad_to_bounding_box", (IMAGE, 1, 0, 5, 8)),
        ("resize_with_crop_or_pad", (IMAGE, 0, 4)),
        ("central_crop", (IMAGE, 1.5)),
        ("flip_left_right", (IMAGE[..., 0],)),
    ],
)
def test_impossible_requests_are_refused(tf, function, arguments):
    with pytest.raises(ValueError):
        getattr(tf.image, function)(*arguments)


@pytest.mark.parametrize(
    ("function", "arguments", "shape"),
    [
        ("random_crop", ([2, 3, 3],), [2, 3, 3]),
        ("resize_with_crop_or_pad", (2, 9), [2, 9, None]),
        ("resize_with_pad", (9, 9), [9, 9, None]),
    ],
)
def test_the_target_size_is_static_even_where_the_rank_is_not(tf, function, arguments, shape):
    spec = tf.TensorSpec(None, tf.uint8)
    dataset = tf.data.Dataset.from_generator(lambda: [IMAGE], output_signature=spec)
    dataset = dataset.map(lambda image: getattr(tf.image, function)(image, *arguments))
    assert dataset.element_spec.shape.as_list() == shape
    assert next(iter(dataset)).shape == (*shape[:2], 3)
