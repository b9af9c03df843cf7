"""Windows at each image's own offset."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

IMAGES = np.arange(1, 33, dtype=np.float32).reshape(2, 4, 4, 1)


@pytest.mark.parametrize(
    ("offsets", "centered", "normalized"),
    [
        ([[1, 2], [3, -1]], False, False),
        ([[-1, 0], [1, -3]], True, False),
        ([[0.25, 0.5], [0.75, -0.25]], False, True),
        ([[0, 0.5], [1, -1]], True, True),
    ],
)
def test_every_way_to_place_a_glimpse(tf, offsets, centered, normalized):
    seen = tf.image.extract_glimpse(IMAGES, [2, 2], offsets, centered, normalized, "zero")
    assert_array_equal(seen[..., 0], [[[7, 8], [11, 12]], [[0, 29], [0, 0]]])


@pytest.mark.parametrize("noise", ["uniform", "gaussian"])
def test_noise_keeps_to_each_images_range(tf, noise):
    seen = tf.image.extract_glimpse(IMAGES, [8, 8], tf.zeros([2, 2]), noise=noise).numpy()
    assert_array_equal(seen[:, 2:6, 2:6], IMAGES)
    assert seen[0].min() >= 1 and seen[0].max() <= 16 < 17 <= seen[1].min() and seen.max() <= 32
    assert len(np.unique(seen[:, :2])) > 9
