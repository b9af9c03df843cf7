"""Measured speed picks how a function's rows are spread over threads. Results never show which."""

import math

import numpy as np
import pytest

import minitf as tf
from minitf._src.runtime import tuning

PIXELS = np.random.default_rng(0).integers(0, 256, (40, 12, 12, 3), np.uint8)
FILES = [tf.io.encode_png(image[: 6 + n % 5]).numpy() for n, image in enumerate(PIXELS)]
FILES[17] = b"not a picture"


def decode(data):
    image = tf.image.random_flip_left_right(tf.io.decode_png(data, channels=3))
    return image, tf.image.resize(image, [5, 5])


def jitter(image):
    scale = tf.random.uniform([]) / tf.cast(7 // (tf.cast(image[0, 0, 0], tf.int32) % 9), "float32")
    return image, tf.cast(image, tf.float32) * scale


def outcomes(source, function, optimize=True):
    """Each element as bytes, or the type of its error."""
    tf.random.set_seed(0)
    options = tf.data.Options()
    options.experimental_optimization.apply_default_optimizations = optimize
    dataset = tf.data.Dataset.from_tensor_slices(source).repeat(9)
    dataset = dataset.map(function, num_parallel_calls=2 if optimize else None)
    elements, found = dataset.with_options(options).as_numpy_iterator(), []
    for _ in range(len(dataset)):
        try:
            found.append([(part.shape, part.tobytes()) for part in next(elements)])
        except tf.errors.OpError as error:
            found.append(type(error))
    return found


@pytest.mark.parametrize(
    ("source", "function", "settings"),
    [
        (FILES, decode, {"QUICK_STEP": 0, "SLOW_STEP": 0}),
        (FILES, decode, {"QUICK_STEP": math.inf}),
        (FILES, decode, {"QUICK_STEP": 0, "SLOW_STEP": math.inf}),
        (PIXELS, jitter, {"SLICE_BYTES": 1024}),
        (PIXELS, jitter, {"WORTH_THREADS": 0}),
    ],
    ids=["row by row", "at once", "in a race", "by slices", "in pieces"],
)
def test_each_way_gives_the_plain_results(source, function, settings, monkeypatch):
    expected = outcomes(source, function, optimize=False)
    assert tf.errors.InvalidArgumentError in expected
    for name, value in settings.items():
        monkeypatch.setattr(tuning, name, value)
    assert outcomes(source, function) == expected


@pytest.mark.parametrize("quicker", [False, True])
def test_a_race_settles_on_the_quicker_way_though_it_began_badly(quicker):
    race, picks = tuning.Race(), []
    for _ in range(100):
        picks.append(way := race.pick())
        race.record(way, 2 if way != quicker else 9 if picks.count(way) == 1 else 1)
    assert picks[10:].count(not quicker) == 3  # At the 16th, 32nd and 64th.
