"""Gradients are TensorFlow's at 0, at the edges of domains and under masks.

Where TensorFlow's is NaN, minitf's may be a number.
"""

import itertools
import re

import numpy as np
import pytest
import tensorflow
from op_expressions import (
    ALONG_ROWS,
    OF_ARRAYS,
    OF_IMAGES,
    OF_ONE_ITEM,
    OF_TWO_ITEMS,
    each,
    value_and_gradients,
)

import minitf

EDGES = np.float32([0, 1, -1, 2, -2, 0.5, 6, 100, -100])
PAIRS = np.float32(list(itertools.product(EDGES, repeat=2)))
TIES = np.float32([[0, 2, 2, -1], [0, 0, 0, 0], [1, -1, 0, 3], [1, -1, 0.5, 3]])
MASKS = {
    "all": np.ones,
    "none": np.zeros,
    "some": lambda shape: np.arange(np.prod(shape)).reshape(shape) % 3,
}
# Where minitf's gradient is 0 on purpose, so that an entropy has a finite gradient.
FLAT = {"tf.math.xlogy(x, y)": (0, 0), "tf.math.xlog1py(x, y)": (0, -1)}

FILLED = [e for e in OF_ARRAYS if not re.match(r"tf.reshape\(x, \[(-1,)?0", e)]
MIRRORED = each("tf.pad(x, [[1, 2], [3, 0]], '{}')", "REFLECT SYMMETRIC")


def compare(expression, *arrays):
    for name, weigh in MASKS.items():
        theirs = value_and_gradients(tensorflow, expression, arrays, weigh)
        ours = value_and_gradients(minitf, expression, arrays, weigh)
        for got, expected in zip(ours[1:], theirs[1:], strict=True):
            got = np.where(np.isnan(expected), np.nan, got)
            np.testing.assert_allclose(got, expected, 1e-3, 1e-4, err_msg=name, strict=True)


@pytest.mark.parametrize("expression", OF_ONE_ITEM)
def test_functions_of_one_item(expression):
    compare(expression, EDGES)


@pytest.mark.parametrize("expression", OF_TWO_ITEMS)
def test_functions_of_two_items(expression):
    compare(expression, *PAIRS[(FLAT.get(expression, np.nan) != PAIRS).any(1)].T)


@pytest.mark.parametrize("expression", ALONG_ROWS)
def test_functions_of_rows(expression):
    compare(expression, PAIRS)


@pytest.mark.parametrize("expression", [*FILLED, *MIRRORED])
def test_functions_of_arrays(expression):
    compare(expression, TIES)


@pytest.mark.parametrize("expression", OF_IMAGES)
def test_functions_of_a_batch_of_images_and_of_an_empty_one(expression):
    images = np.float32([0, 0, 0, 1, 1, 1, 0, 0.5, 1, 1, 0.5, 0.5, 0.25, 0, 0, 0.5] * 3)
    compare(expression, images := images.reshape(1, 4, 4, 3))
    try:
        theirs = value_and_gradients(tensorflow, expression, [images[:0]], np.ones)
    except (tensorflow.errors.OpError, ValueError):
        return
    ours = value_and_gradients(minitf, expression, [images[:0]], np.ones)
    assert [x.shape for x in ours] == [x.shape for x in theirs]
