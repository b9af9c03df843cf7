"""Cutting boxes out of images, drawing them, and choosing among those that overlap."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

RAMP = np.arange(25, dtype=np.float32).reshape(1, 5, 5, 1)
# The first three overlap, by 9/11 or 2/3, and so do the next two. The second's corners are swapped.
BOXES = np.float32(
    [
        [0, 0, 1, 1],
        [1, 1.1, 0, 0.1],
        [0, -0.1, 1, 0.9],
        [0, 10, 1, 11],
        [0, 10.1, 1, 11.1],
        [0, 100, 1, 101],
    ]
)
SCORES = np.float32([0.9, 0.75, 0.6, 0.95, 0.5, 0.3])


@pytest.mark.parametrize(
    ("box", "size", "method", "expected"),
    [
        ([0, 0.25, 0.5, 0.5], [2, 3], "bilinear", [[1, 1.5, 2], [11, 11.5, 12]]),
        ([0, 0.25, 0.5, 0.5], [2, 3], "nearest", [[1, 2, 2], [11, 12, 12]]),
        ([1, 1, 0, 0], [2, 2], "bilinear", [[24, 20], [4, 0]]),
        ([0, 0, 0.25, 1], [1, 1], "bilinear", [[4.5]]),
        ([0, -0.5, 1.5, 0.5], [2, 3], "bilinear", [[-1, 0, 2], [-1, -1, -1]]),
    ],
    ids=["between", "nearest", "flipped", "centre", "outside"],
)
def test_crop_and_resize(tf, box, size, method, expected):
    crops = tf.image.crop_and_resize(np.uint8(RAMP), np.float32([box]), [0], size, method, -1)
    assert crops.dtype == tf.float32
    assert_array_equal(crops[0, ..., 0], expected)


def test_a_crops_gradients_reach_the_pixels_and_the_box(tf):
    images, boxes = tf.constant(RAMP), tf.constant([[0.1, 0.1, 0.6, 0.6]])
    with tf.GradientTape() as tape:
        tape.watch([images, boxes])
        crops = tf.image.crop_and_resize(images, boxes, [0], [2, 2])
    to_images, to_boxes = tape.gradient(crops, [images, boxes])
    assert_allclose(to_images[0, ..., 0], np.outer(*[[0.6, 0.4, 0.6, 0.4, 0]] * 2), atol=1e-6)
    assert_allclose(to_boxes, [[40, 8, 40, 8]], rtol=1e-5)


def test_each_element_may_have_any_number_of_boxes(tf):
    def crop(count):
        boxes = tf.tile([[0.0, 0.0, 1.0, 1.0]], [count, 1])
        return tf.image.crop_and_resize(RAMP, boxes, tf.zeros([count], tf.int32), [2, 2])

    crops = tf.data.Dataset.from_tensor_slices([2, 0, 1]).map(crop)
    assert crops.element_spec.shape.as_list() == [None, 2, 2, 1]
    assert [x.numpy().ravel().tolist() for x in crops] == [[0, 4, 20, 24] * n for n in (2, 0, 1)]


@pytest.mark.parametrize(
    ("boxes", "owners", "size"),
    [
        ([[0, 0, 1, 1]], [1], [2, 2]),
        ([[0, 0, 1, 1]], [-1], [2, 2]),
        ([[0, 0, 1, 1]], [0, 0], [2, 2]),
        ([[0, 0, 1, np.nan]], [0], [2, 2]),
        ([[0, 0, 1]], [0], [2, 2]),
        ([[0, 0, 1, 1]], [0], [0, 2]),
    ],
)
def test_impossible_crops_are_refused(tf, boxes, owners, size):
    with pytest.raises(tf.errors.OpError):
        tf.image.crop_and_resize(RAMP, np.float32(boxes), owners, size)


@pytest.mark.parametrize("channels", [1, 3])
def test_only_the_edges_inside_the_image_are_drawn(tf, channels):
    boxes = [[[0.0, 0.0, 0.5, 0.5], [0.75, 0.5, 2.0, 1.0]]]
    colours = [[1.0] * 4, [2.0] * 4]
    drawn = tf.image.draw_bounding_boxes(tf.zeros([1, 5, 5, channels]), boxes, colours)
    expected = ["11100", "10100", "11100", "00222", "00202"]
    assert_array_equal(drawn[0, ..., -1], [[int(x) for x in row] for row in expected])


@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        ((9,), [3, 0, 5]),
        ((2,), [3, 0]),
        ((0,), []),
        ((9, 0.9), [3, 0, 1, 2, 4, 5]),
        ((9, 0.5, 0.3), [3, 0]),
    ],
)
def test_non_max_suppression(tf, limits, expected):
    chosen = tf.image.non_max_suppression(BOXES, SCORES, *limits)
    assert chosen.dtype == tf.int32 and chosen.numpy().tolist() == expected


def test_of_equal_scores_the_first_is_kept(tf):
    assert_array_equal(tf.image.non_max_suppression(BOXES, tf.ones([6]), 9), [0, 3, 5])


def test_soft_suppression_lowers_scores(tf):
    chosen, scores = tf.image.non_max_suppression_with_scores(BOXES, SCORES, 6, 0.5, 0.0, 0.5)
    near, far = np.exp(-np.square([9 / 11, 2 / 3]))
    assert_array_equal(chosen, [3, 0, 1, 5, 4, 2])
    assert_allclose(scores, [0.95, 0.9, 0.75 * near, 0.3, 0.5 * near, 0.6 * near * far], 1e-5)


def test_overlaps_may_be_given(tf):
    overlaps = [[1.0, 0.7, 0.2], [0.7, 1.0, 0.9], [0.2, 0.9, 1.0]]
    assert_array_equal(tf.image.non_max_suppression_overlaps(overlaps, [0.9, 0.8, 0.7], 3), [0, 2])


def test_padded_suppression_takes_a_batch(tf):
    boxes = np.stack([BOXES[[0, 2, 3, 4, 5]]] * 2)
    scores = np.float32([[5, 4, 3, 2, 1], [1, 2, 3, 4, 5]])
    chosen, counts = tf.image.non_max_suppression_padded(boxes, scores, 4, 0.5, 1.5, True)
    assert_array_equal(chosen, [[0, 2, 0, 0], [4, 3, 1, 0]])
    assert_array_equal(counts, [2, 3])


def test_classes_are_suppressed_apart(tf):
    scores = np.stack([SCORES, [0, 0.8, 0, 0, 0, 0]], -1, dtype=np.float32)
    best = tf.image.combined_non_max_suppression(
        BOXES[None, :, None], scores[None], 2, 4, score_threshold=0.1, clip_boxes=False
    )
    assert_array_equal(best.nmsed_boxes[0], [*BOXES[[3, 0, 1]], [0, 0, 0, 0]])
    assert_allclose(best.nmsed_scores, [[0.95, 0.9, 0.8, 0]])
    assert_array_equal(best.nmsed_classes, [[0, 0, 1, 0]])
    assert_array_equal(best.valid_detections, [3])


def test_each_element_keeps_its_own_number_of_boxes(tf):
    def choose(scores):
        return tf.image.non_max_suppression(BOXES, scores, 9, score_threshold=0.4)

    chosen = tf.data.Dataset.from_tensor_slices(np.stack([SCORES, 1 - SCORES, 0 * SCORES]))
    assert [x.numpy().tolist() for x in chosen.map(choose)] == [[3, 0], [5, 4], []]


@pytest.mark.parametrize(
    ("boxes", "threshold"), [(BOXES[:5], 0.5), (BOXES[:, :3], 0.5), (BOXES, 1.5)]
)
def test_impossible_suppression_is_refused(tf, boxes, threshold):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.image.non_max_suppression(boxes, SCORES, 3, threshold)
