"""Keras's preprocessing layers run inside `map`."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers

AUGMENTATIONS = {
    "CutMix": {},
    "MixUp": {},
    "RandomBrightness": {"factor": 0.5},
    "RandomColorDegeneration": {"factor": 0.5},
    "RandomColorJitter": {"brightness_factor": 0.5, "hue_factor": 0.5},
    "RandomContrast": {"factor": 0.5},
    "RandomElasticTransform": {},
    "RandomErasing": {"factor": (1, 1), "scale": (0.3, 0.5)},
    "RandomGaussianBlur": {"factor": (1, 1)},
    "RandomGrayscale": {"factor": 1},
    "RandomHue": {"factor": 0.5},
    "RandomInvert": {},
    "RandomPerspective": {},
    "RandomPosterization": {"factor": 2},
    "RandomRotation": {"factor": 0.1},
    "RandomSaturation": {"factor": 0.5},
    "RandomSharpness": {"factor": 0.5},
    "RandomShear": {"x_factor": 0.3},
    "RandomTranslation": {"height_factor": 0.3, "width_factor": 0.3},
    "RandomZoom": {"height_factor": 0.3},
    "Solarization": {"threshold_factor": 0.5},
}


def through(layer, values):
    (batch,) = tf.data.Dataset.from_tensor_slices(values).batch(100).map(layer)
    return batch.numpy()


@pytest.mark.parametrize(
    "layer",
    [
        layers.AutoContrast(),
        layers.CenterCrop(4, 6),
        layers.Rescaling(0.5, offset=1),
        layers.Resizing(4, 6),
        layers.Resizing(4, 6, crop_to_aspect_ratio=True),
    ],
    ids=lambda layer: layer.name,
)
def test_an_image_layer_gives_what_it_does_on_the_backend(layer, pixels):
    images = pixels.astype(np.float32)
    np.testing.assert_allclose(through(layer, images), layer(images), atol=1e-2)


@pytest.mark.parametrize("name", AUGMENTATIONS)
def test_an_augmentation_changes_the_images(name, pixels):
    images = through(getattr(layers, name)(**AUGMENTATIONS[name], seed=1), pixels)
    assert images.shape == pixels.shape and np.isfinite(images).all()
    assert 0 < np.abs(images - pixels).mean() < 128


def test_flips_and_crops_are_drawn_afresh(pixels):
    flip = layers.RandomFlip("horizontal", seed=1)
    first, second = through(flip, pixels), through(flip, pixels)
    assert (first.sum(2) == pixels.sum(2)).all() and (first != second).any()
    assert through(layers.RandomCrop(4, 6), pixels).shape == (12, 4, 6, 3)


def test_a_mel_spectrogram():
    sound = np.sin(np.arange(512, dtype=np.float32))[None]
    layer = layers.MelSpectrogram(128, 64, num_mel_bins=8, power_to_db=False)
    np.testing.assert_allclose(through(layer, sound), layer(sound), rtol=1e-3, atol=1e-2)


def test_lookups():
    words = ["elm", "yew", "ash"]
    assert through(layers.StringLookup(vocabulary=["ash", "elm"]), words).tolist() == [2, 0, 1]
    invert = layers.StringLookup(vocabulary=["ash", "elm"], invert=True)
    assert through(invert, [2, 0]).tolist() == [b"elm", b"[UNK]"]
    numbers = layers.IntegerLookup(output_mode="multi_hot")
    numbers.adapt(tf.data.Dataset.from_tensor_slices([7, 7, 9]).batch(2))
    assert through(numbers, [[9, 9], [7, 1]]).tolist() == [[0, 0, 1], [1, 1, 0]]


def test_bins_hashes_and_counts():
    assert through(layers.Discretization([0.0, 1.0]), [-1.0, 0.5, 2.0]).tolist() == [0, 1, 2]
    assert through(layers.Hashing(3), list("ABCDE")).tolist() == [1, 0, 1, 1, 2]
    assert through(layers.Hashing(3, salt=[133, 137]), list("ABCDE")).tolist() == [1, 2, 1, 0, 2]
    assert through(layers.CategoryEncoding(3, "count"), [[0, 2, 2]]).tolist() == [[1, 0, 2]]
    cross = layers.HashedCrossing(5)
    pairs = list("ABABA"), [101, 101, 101, 102, 102]
    assert through(lambda *pair: cross(pair), pairs).tolist() == [1, 4, 1, 1, 3]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"output_sequence_length": 4}, [[2, 2, 3, 0], [2, 1, 3, 0]]),
        ({"output_mode": "count"}, [[0, 2, 1, 0], [0, 1, 1, 1]]),
        ({"output_mode": "tf_idf"}, [[0, 1.02, 0.51, 0], [0, 0.51, 0.51, 0.69]]),
        ({"output_mode": "multi_hot", "ngrams": (2,)}, [[0, 1, 0, 1], [1, 0, 1, 0]]),
    ],
    ids=["int", "count", "tf_idf", "bigrams"],
)
def test_text_is_vectorised(options, expected):
    lines = ["Red, red fox!", "red hen fox"]
    encode = layers.TextVectorization(max_tokens=4, **options)
    encode.adapt(tf.data.Dataset.from_tensor_slices(lines).batch(2))
    np.testing.assert_allclose(through(encode, lines), expected, atol=0.01)


def test_boxes_move_with_their_image(pixels):
    boxes = {"boxes": np.tile(np.float32([1, 2, 3, 4]), (12, 1, 1)), "labels": np.ones((12, 1))}
    ds = tf.data.Dataset.from_tensors({"images": pixels, "bounding_boxes": boxes})
    (batch,) = ds.map(layers.Resizing(16, 16, bounding_box_format="xyxy"))
    assert batch["bounding_boxes"]["boxes"].numpy()[0].tolist() == [[2, 4, 6, 8]]


def test_a_feature_space():
    table = {"age": [20.0, 40.0], "town": ["Ayr", "Ely"], "rooms": [1, 3]}
    kinds = {
        "age": "float_normalized",
        "town": "string_categorical",
        "rooms": "integer_categorical",
    }
    space = keras.utils.FeatureSpace(kinds, crosses=[("town", "rooms")], crossing_dim=4)
    space.adapt(tf.data.Dataset.from_tensor_slices(table))
    rows = through(space, table)
    assert rows[:, :7].tolist() == [[-1, 0, 0, 1, 0, 0, 1], [1, 0, 1, 0, 0, 1, 0]]
    assert rows[:, 7:].sum(1).tolist() == [1, 1]
