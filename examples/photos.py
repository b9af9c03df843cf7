"""An ImageNet-style pipeline on photographs: its native regions, and what they save."""

import time

import numpy as np
from sklearn.datasets import load_sample_images

import minitf as tf

COUNT = 128


def prepare(encoded):
    image = tf.io.decode_jpeg(encoded, channels=3)
    whole = tf.constant([[[0.0, 0.0, 1.0, 1.0]]])
    begin, size, _ = tf.image.sample_distorted_bounding_box(tf.shape(image), whole)
    image = tf.image.resize(tf.slice(image, begin, size), [224, 224], "bicubic") / 255
    image = tf.image.random_flip_left_right(image)
    image = tf.image.random_saturation(tf.image.random_contrast(image, 0.6, 1.4), 0.6, 1.4)
    return (tf.image.random_hue(image, 0.1) - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]


def pipeline(files, native):
    tf.random.set_seed(0)
    options = tf.data.Options()
    options.experimental_optimization.native = native
    photos = tf.data.Dataset.from_tensor_slices(files).repeat().take(COUNT)
    return photos.map(prepare).batch(32).with_options(options)


def timed_epoch(dataset):
    began = time.perf_counter()
    for batch in dataset.as_numpy_iterator():
        last = batch
    return time.perf_counter() - began, last


def main():
    files = [tf.io.encode_jpeg(photo[::2, ::2]) for photo in load_sample_images().images]
    print(*(line[:110] for line in pipeline(files, True).explain().splitlines()), sep="\n")
    batches = []
    for name, native in (("interpreted", False), ("native", True)):
        dataset = pipeline(files, native)
        (first, _), (second, batch) = timed_epoch(dataset), timed_epoch(dataset)
        print(f"{name:>11}: {COUNT} photos in {first:.2f} s, and again in {second:.2f} s")
        batches.append(batch)
    print("The same bits:", np.array_equal(*batches))


if __name__ == "__main__":
    main()
