"""Image pipelines as people write them."""

import io
import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from sklearn import datasets

import minitf


def encoded(pixels, format):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format)
    return file.getvalue()


def digit_pictures(count):
    digits = datasets.load_digits()
    return (digits.images[:count] * 15).astype(np.uint8), digits.target[:count]


def bilinear(image, height, width):
    image = image.astype(np.float64)
    for axis, size in enumerate((height, width)):
        old = image.shape[axis]
        at = np.clip((np.arange(size) + 0.5) * old / size - 0.5, 0, old - 1)
        low = np.floor(at).astype(int)
        weight = np.expand_dims(at - low, [a for a in range(3) if a != axis])
        high = np.minimum(low + 1, old - 1)
        image = image.take(low, axis) * (1 - weight) + image.take(high, axis) * weight
    return image


def test_folder_becomes_disjoint_labelled_training_and_validation_batches(tf, tmp_path):
    pictures, labels = digit_pictures(60)
    names = np.array(
        ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    )
    for index, (picture, label) in enumerate(zip(pictures, labels, strict=True)):
        (tmp_path / names[label]).mkdir(exist_ok=True)
        Image.fromarray(picture).save(tmp_path / names[label] / f"{index:03}.png")
    (tmp_path / "one" / "notes.txt").write_text("not a picture")

    def load(path):
        folder = tf.strings.split(path, os.sep)[-2]
        image = tf.io.decode_png(tf.io.read_file(path), channels=3)
        image = tf.image.resize(image, [16, 16], method="nearest")
        return tf.image.convert_image_dtype(image, tf.float32), tf.argmax(folder == names)

    def finish(paths):
        loaded = paths.map(load, num_parallel_calls=tf.data.AUTOTUNE)
        return loaded.cache().shuffle(100).batch(16).prefetch(tf.data.AUTOTUNE)

    def contents(batches):
        return sorted(
            (int(label), np.rint(image * 255).astype(np.uint8).tobytes())
            for images, targets in batches.as_numpy_iterator()
            for image, label in zip(images, targets, strict=True)
        )

    paths = tf.data.Dataset.list_files(str(tmp_path / "*" / "*.png"), shuffle=False)
    paths = paths.shuffle(len(paths), reshuffle_each_iteration=False)
    train, validation = finish(paths.skip(12)), finish(paths.take(12))

    assert (len(train), len(validation)) == (3, 1)
    assert train.element_spec == (
        tf.TensorSpec([None, 16, 16, 3], tf.float32),
        tf.TensorSpec([None], tf.int64),
    )
    enlarged = pictures.repeat(2, 1).repeat(2, 2)[..., None].repeat(3, 3)
    expected = sorted(
        (int(label), image.tobytes()) for image, label in zip(enlarged, labels, strict=True)
    )
    for _ in range(2):
        assert sorted(contents(train) + contents(validation)) == expected


def test_photos_of_any_size_are_resized_cropped_and_normalised(tf, tmp_path):
    photo = datasets.load_sample_image("flower.jpg")
    sizes = [(60, 90), (100, 50), (40, 40), (20, 30)]
    cuts = [photo[150 : 150 + height, 250 : 250 + width] for height, width in sizes]
    paths = [str(tmp_path / f"{index}.png") for index in range(len(cuts))]
    for cut, path in zip(cuts, paths, strict=True):
        Image.fromarray(cut).save(path)
    mean, spread = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]

    def prepare(path):
        image = tf.io.decode_image(tf.io.read_file(path), channels=3, expand_animations=False)
        height, width = tf.shape(image)[0], tf.shape(image)[1]
        size = (40, width * 40 // height) if height < width else (height * 40 // width, 40)
        image = tf.image.resize_with_crop_or_pad(tf.image.resize(image, size), 32, 32)
        return tf.transpose((image - mean) / tf.constant(spread), [2, 0, 1])

    batches = tf.data.Dataset.from_tensor_slices(paths).map(prepare).batch(4, drop_remainder=True)

    assert batches.element_spec.shape == (4, 3, 32, 32)
    for got, cut, (height, width) in zip(next(iter(batches)), cuts, sizes, strict=True):
        height, width = height * 40 // min(height, width), width * 40 // min(height, width)
        top, left = (height - 32) // 2, (width - 32) // 2
        crop = bilinear(cut, height, width)[top : top + 32, left : left + 32]
        assert_allclose(got, ((crop - mean) / spread).transpose(2, 0, 1), atol=1e-3)


def test_augmentation_draws_afresh_for_every_example_and_epoch(tf):
    picture = datasets.load_sample_image("china.jpg")[200:208, 200:208].astype(np.float32) / 255

    def augment(image):
        image = tf.pad(image, [[1, 1], [1, 1], [0, 0]], mode="REFLECT")
        image = tf.image.random_flip_left_right(tf.image.random_crop(image, [8, 8, 3]))
        if tf.random.uniform([]) < 0.5:
            image = tf.image.rot90(image)
        return tf.image.random_brightness(image, 0.2)

    framed = np.pad(picture, [(1, 1), (1, 1), (0, 0)], mode="reflect")
    views = {
        (top, left, step, turns): np.rot90(framed[top : top + 8, left : left + 8][:, ::step], turns)
        for top in range(3)
        for left in range(3)
        for step in (1, -1)
        for turns in (0, 1)
    }

    def explain(image):
        (choice,) = [key for key, view in views.items() if np.ptp(image - view) < 1e-5]
        return (*choice, float((image - views[choice]).mean()))

    batches = tf.data.Dataset.from_tensor_slices(np.stack([picture] * 64)).map(augment).batch(64)
    first, second = ([explain(image) for image in next(iter(batches)).numpy()] for _ in range(2))

    tops, lefts, steps, turns, shifts = zip(*first, strict=True)
    assert set(tops) == set(lefts) == {0, 1, 2}
    assert (set(steps), set(turns)) == ({1, -1}, {0, 1})
    assert len(set(shifts)) > 55 and np.abs(shifts).max() <= 0.2001
    assert first != second


def test_mixup_blends_pictures_and_labels_with_the_same_weights(tf):
    pictures, labels = digit_pictures(10)
    assert list(labels) == list(range(10))
    source = tf.data.Dataset.from_tensor_slices((pictures, labels)).map(
        lambda image, label: (tf.cast(image, tf.float32)[..., tf.newaxis], tf.one_hot(label, 10))
    )

    def mix(left, right):
        count = tf.shape(left[0])[0]
        a, b = tf.random.gamma([count], 2.0), tf.random.gamma([count], 2.0)
        share = a / (a + b)
        per_image, per_label = tf.reshape(share, [count, 1, 1, 1]), share[:, None]
        return (
            per_image * left[0] + (1 - per_image) * right[0],
            per_label * left[1] + (1 - per_label) * right[1],
        )

    streams = tuple(source.shuffle(10).repeat(3).batch(8) for _ in range(2))
    mixed = list(tf.data.Dataset.zip(streams).map(mix).as_numpy_iterator())

    assert [len(images) for images, _ in mixed] == [8, 8, 8, 6]
    images, weights = (np.concatenate(part) for part in zip(*mixed, strict=True))
    assert_allclose(weights.sum(1), 1, atol=1e-5)
    assert_allclose(images[..., 0], np.einsum("nk,khw->nhw", weights, pictures), atol=1e-2)
    assert ((weights > 0).sum(1) == 2).sum() >= 10


@pytest.mark.beyond
def test_what_decode_image_gives_can_be_resized_in_a_map(tf):
    file = encoded(np.full((4, 6, 3), [10, 20, 30], np.uint8), "PNG")
    dataset = tf.data.Dataset.from_tensors(file)
    dataset = dataset.map(lambda raw: tf.image.resize(tf.io.decode_image(raw, channels=3), [1, 2]))
    assert_array_equal(next(iter(dataset)), [[[10, 20, 30]] * 2])


@pytest.mark.parametrize("side", [16, 100], ids=["small files", "large files"])
def test_bytes_that_are_no_whole_image_fail_alone(tf, side):
    pixels = np.random.default_rng(2).integers(0, 256, (side, side, 3), np.uint8)
    png = encoded(pixels, "PNG")
    files = [png, b"<html>not found</html>", b"", png[: len(png) // 2], png]
    images = iter(tf.data.Dataset.from_tensor_slices(files).map(tf.io.decode_png))
    assert_array_equal(next(images), pixels)
    for _ in range(3):
        with pytest.raises(tf.errors.InvalidArgumentError):
            next(images)
    assert_array_equal(next(images), pixels)


CHANGES = {
    "crop": lambda x, seed: minitf.image.stateless_random_crop(x, [20, 20, 3], seed),
    "flip": minitf.image.stateless_random_flip_left_right,
    "contrast": lambda x, seed: minitf.image.stateless_random_contrast(x, 0.5, 2, seed),
    "saturation": lambda x, seed: minitf.image.stateless_random_saturation(x, 0.5, 2, seed),
    "hue": lambda x, seed: minitf.image.stateless_random_hue(x, 0.3, seed),
    "standardize": lambda x, seed: minitf.image.per_image_standardization(x),
    "resize": lambda x, seed: minitf.image.resize(x, [150, 170]),
    "shrink": lambda x, seed: minitf.image.resize(x, [40, 30], antialias=True),
    "letterbox": lambda x, seed: minitf.image.resize_with_pad(x, 150, 150),
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("heights", [[300] * 6, [300, 90, 200, 300, 31]], ids=["even", "uneven"])
def test_photos_in_a_chunk_equal_photos_alone(change, heights):
    """These are large enough to be cut into pieces and shared among threads."""
    photo = datasets.load_sample_image("china.jpg")
    files = [encoded(photo[n : n + height, :260], "JPEG") for n, height in enumerate(heights)]

    def prepare(index, file):
        image = CHANGES[change](minitf.io.decode_jpeg(file, channels=3), [index, index])
        return minitf.image.resize_with_crop_or_pad(image, 300, 260)

    together = minitf.data.Dataset.from_tensor_slices(files).enumerate().map(prepare).batch(6)
    alone = [prepare(index, file) for index, file in enumerate(files)]
    assert_array_equal(next(iter(together)), alone)


def test_ignore_errors_does_not_hide_a_missing_library(monkeypatch):
    files = [encoded(np.zeros((8, 8, 3), np.uint8), "JPEG")] * 3
    monkeypatch.setitem(sys.modules, "simplejpeg", None)
    ds = minitf.data.Dataset.from_tensor_slices(files).map(minitf.io.decode_image)
    with pytest.raises(ImportError, match="`image` extra"):
        list(ds.ignore_errors().prefetch(1))
