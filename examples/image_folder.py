"""Classify the images in a folder that has a subfolder for each class.

    python examples/image_folder.py [FOLDER]

With no folder, it makes a small one out of scikit-learn's two sample photos. The model is as
plain as can be, the nearest mean histogram of colours: the point is the pipeline.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import minitf as tf

SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".png"}
SIDE, MARGIN, LEVELS = 48, 8, 4


def write_sample_folder(folder):
    from sklearn.datasets import load_sample_image

    random = np.random.default_rng(0)
    for name in ("china", "flower"):
        photo = load_sample_image(f"{name}.jpg")
        (folder / name).mkdir()
        for index in range(60):
            crop = tf.image.random_crop(photo, [*random.integers(120, 240, 2), 3])
            tf.io.write_file(str(folder / name / f"{index}.jpg"), tf.image.encode_jpeg(crop))


def augment(image, label):
    image = tf.image.random_flip_left_right(tf.image.random_crop(image, [SIDE, SIDE, 3]))
    return tf.image.random_brightness(image, 0.05), label


def centre(image, label):
    return tf.image.resize_with_crop_or_pad(image, SIDE, SIDE), label


def histogram(image, label):
    levels = tf.cast(tf.clip_by_value(image * LEVELS, 0, LEVELS - 1), tf.int32)
    colours = tf.reduce_sum(levels * [LEVELS**2, LEVELS, 1], -1)
    return tf.reduce_mean(tf.one_hot(colours, LEVELS**3), [0, 1]), label


def classify(folder):
    paths = sorted(path for path in folder.glob("*/*") if path.suffix.lower() in SUFFIXES)
    if len(paths) < 5:
        sys.exit(f"Expected at least 5 images, in subfolders of {folder}, but found {len(paths)}.")
    classes = sorted({path.parent.name for path in paths})
    print(f"{len(paths)} images in {len(classes)} classes: {', '.join(classes)}")

    def load(path):
        image = tf.io.decode_image(tf.io.read_file(path), channels=3, expand_animations=False)
        label = tf.argmax(tf.strings.split(path, os.sep)[-2] == classes)
        return tf.image.resize(image, [SIDE + MARGIN] * 2) / 255, label

    def loaded(files):
        # Real folders hold a damaged file or two. Each is reported and left out.
        return files.map(load).ignore_errors(log_warning=True).cache()

    files = tf.data.Dataset.from_tensor_slices([str(path.absolute()) for path in paths])
    files = files.shuffle(len(files), reshuffle_each_iteration=False)
    held_out = len(files) // 5
    training = loaded(files.skip(held_out)).map(augment).map(histogram).batch(32)
    validation = loaded(files.take(held_out)).map(centre).map(histogram).batch(32)

    totals = np.zeros((len(classes), LEVELS**3))
    for features, labels in training.repeat(3).as_numpy_iterator():
        np.add.at(totals, labels, features)
    means = totals / totals.sum(1, keepdims=True).clip(min=1)

    is_right = []
    for features, labels in validation.as_numpy_iterator():
        is_right.extend((np.sqrt(features) @ np.sqrt(means).T).argmax(1) == labels)
    print(f"{sum(is_right)} of {len(is_right)} held-out images classified correctly")


if __name__ == "__main__":
    tf.random.set_seed(0)
    if len(sys.argv) > 1:
        classify(Path(sys.argv[1]))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            write_sample_folder(Path(scratch))
            classify(Path(scratch))
