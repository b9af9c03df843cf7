"""Projective warps, and random crops of a given area."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

IMAGE = np.arange(1, 13, dtype=np.uint8).reshape(1, 3, 4, 1)


def warp(tf, images, transforms, size=(3, 4), interpolation="NEAREST", **more):
    return tf.raw_ops.ImageProjectiveTransformV3(
        images=images,
        transforms=transforms,
        output_shape=size,
        fill_value=99.0,
        interpolation=interpolation,
        **more,
    )


def test_each_element_is_shifted_by_its_own_offset(tf):
    def shift(offset):
        return warp(tf, IMAGE, [tf.stack([1.0, 0.0, offset, 0.0, 1.0, 0.0, 0.0, 0.0])])[0, 0, :, 0]

    rows = tf.data.Dataset.from_tensor_slices([1.0, -2.0, -0.5]).map(shift)
    assert_array_equal(list(rows), [[2, 3, 4, 99], [99, 99, 1, 2], [99, 2, 3, 4]])


@pytest.mark.parametrize(
    ("fill_mode", "expected"),
    [
        ("CONSTANT", [99, 99, 99, 1, 2, 3, 4, 99, 99]),
        ("REFLECT", [3, 2, 1, 1, 2, 3, 4, 4, 3]),
        ("WRAP", [4, 3, 4, 1, 2, 3, 4, 1, 2]),
        ("NEAREST", [1, 1, 1, 1, 2, 3, 4, 4, 4]),
    ],
)
@pytest.mark.parametrize("interpolation", ["NEAREST", "BILINEAR"])
def test_fill_modes(tf, fill_mode, expected, interpolation):
    row = warp(tf, IMAGE, [[1, 0, -3, 0, 1, 0, 0, 0]], (1, 9), interpolation, fill_mode=fill_mode)
    assert row.numpy().ravel().tolist() == expected


def test_bilinear_mixes_four_pixels_and_the_fill(tf):
    y = tf.raw_ops.ImageProjectiveTransformV2(
        images=np.float32(IMAGE),
        transforms=[[1, 0, 0.25, 0, 1, 0.5, 0, 0]],
        output_shape=[1, 4],
        interpolation="BILINEAR",
    )
    assert y.numpy().ravel().tolist() == [3.25, 4.25, 5.25, 4.5]


def test_a_pixel_at_infinity_is_filled(tf):
    y = warp(tf, IMAGE, [[1, 0, 0, 0, 1, 0, -0.5, 0]], (1, 4), fill_mode="NEAREST")
    assert y.numpy().ravel().tolist() == [1, 3, 99, 1]


def test_the_gradient_is_warped_back(tf):
    x = tf.constant(np.float32(IMAGE))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = warp(tf, x, [[1, 0, 1, 0, 1, 0, 0, 0]]) * [[1.0], [2.0], [3.0], [4.0]]
    assert tape.gradient(y, x).numpy()[0, 0, :, 0].tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("shape", [(2, 8), (1, 9), (8,)])
def test_transforms_of_the_wrong_shape_are_refused(tf, shape):
    with pytest.raises(tf.errors.InvalidArgumentError):
        warp(tf, IMAGE, np.ones(shape, np.float32))


def sampled(tf, boxes, **limits):
    def window(index):
        seed = tf.stack([index, 7])
        return tf.image.stateless_sample_distorted_bounding_box(
            [120, 160, 3], boxes, seed, **limits
        )

    return next(tf.data.Dataset.range(300).map(window).batch(300).as_numpy_iterator())


def test_a_distorted_box_keeps_to_its_ranges(tf):
    begin, size, box = sampled(
        tf, tf.zeros([0, 0, 4]), area_range=(0.2, 0.6), use_image_if_no_bounding_boxes=True
    )
    assert (begin[:, 2] == 0).all() and (size[:, 2] == -1).all()
    corners = np.hstack([begin[:, :2], begin[:, :2] + size[:, :2]]) / [120, 160, 120, 160]
    assert_allclose(box[:, 0, 0], corners, atol=1e-6)
    assert corners.min() == 0 and 0.95 < corners.max() <= 1
    share, ratio = size[:, 0] * size[:, 1] / (120 * 160), size[:, 1] / size[:, 0]
    assert 0.2 <= share.min() < 0.22 and 0.57 < share.max() <= 0.6
    assert 0.74 < ratio.min() < 0.8 and 1.28 < ratio.max() < 1.34


def test_a_distorted_box_covers_some_object(tf):
    objects = [[[0.1, 0.1, 0.2, 0.2], [0.75, 0.75, 0.875, 0.875]]]
    box = sampled(tf, objects, min_object_covered=1.0, area_range=(0.1, 0.3), max_attempts=999)[2]
    first, second = (
        (box[:, 0, 0] * [1, 1, -1, -1] <= np.multiply(each, [1, 1, -1, -1]) + 1e-6).all(1)
        for each in objects[0]
    )
    assert (first ^ second).all() and first.any() and second.any()


def test_without_a_fitting_box_the_whole_image_is_taken(tf):
    begin, size, box = tf.image.sample_distorted_bounding_box(
        [10, 200, 3], [[[0.0, 0.0, 1.0, 1.0]]], area_range=(0.9, 1.0)
    )
    assert_array_equal([begin, size], [[0, 0, 0], [10, 200, -1]])
    assert_array_equal(box, [[[0, 0, 1, 1]]])


@pytest.mark.parametrize("boxes", [np.zeros((1, 0, 4)), [[[0, 0, 1, 1.5]]], [[0, 0, 1, 1]]])
def test_bad_boxes_are_refused(tf, boxes):
    with pytest.raises(tf.errors.InvalidArgumentError, match="box"):
        tf.image.sample_distorted_bounding_box([9, 9, 3], np.float32(boxes))
