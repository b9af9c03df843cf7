"""Real Keras and tensorflow-datasets on minitf. Run these with `python -m minitf -m pytest`.

With TensorFlow installed, plain `pytest` passes too, which shows that the values are its own.
"""

import os

import numpy as np
import pytest

os.environ.setdefault("KERAS_BACKEND", "jax")


@pytest.fixture
def pixels():
    return np.random.default_rng(0).integers(0, 256, (12, 8, 8, 3), np.uint8)
