"""A mask along one axis of a large tensor takes a shorter way to the same values."""

import numpy as np
import pytest

X = np.random.default_rng(0).normal(size=(20, 20, 256)).astype(np.float32)


@pytest.mark.parametrize(
    "shape", [(256,), (20, 1), (20, 1, 1), (1, 20, 1), (20, 256), (3, 1, 1, 1)]
)
@pytest.mark.parametrize("x", [X, X[:, :1]], ids=["whole", "broadcast"])
def test_where_fills_rows_and_columns(tf, shape, x):
    mask = np.arange(np.prod(shape)).reshape(shape) % 3 == 1
    assert np.array_equal(tf.where(mask, 7.0, x), np.where(mask, 7.0, x))
    assert np.array_equal(tf.where(mask, x, 7.0), np.where(mask, x, 7.0))
