"""More pipelines as people write them, to find those that fall off the fast path."""

import functools
from pydoc_data.topics import topics

import numpy as np
from PIL import Image
from workloads import digits_28x28, photo_crops, workload

MORE = {}
extra = functools.partial(workload, group=MORE)


def lines(count):
    prose = [
        line for name in sorted(topics) for line in topics[name].splitlines() if line.isascii()
    ]
    return (prose * 9)[:count]


def standardised(tf, images, how):
    def standardise(image):
        image = tf.cast(image, tf.float32)
        return tf.abs(image - tf.reduce_mean(image, [0, 1])) / (tf.math.reduce_std(image) + 1)

    return tf.data.Dataset.from_tensor_slices(images).map(standardise, **how).batch(32)


@extra()
def statistics_32px(tf, folder, how):
    return standardised(tf, photo_crops(8000, 32), how)


@extra()
def statistics_224px(tf, folder, how):
    return standardised(tf, photo_crops(320, 224), how)


def jittered(tf, images, how):
    def jitter(image):
        image = tf.image.convert_image_dtype(image, tf.float32)
        if tf.random.uniform([]) < 0.8:
            image = tf.image.random_brightness(image, 0.05)
            image = tf.image.random_contrast(image, 0.8, 1.2)
            image = tf.image.random_saturation(image, 0.9, 1.1)
        return tf.clip_by_value(image, 0.0, 1.0)

    return tf.data.Dataset.from_tensor_slices(images).map(jitter, **how).batch(32)


@extra(random=True)
def jitter_32px(tf, folder, how):
    return jittered(tf, photo_crops(6000, 32), how)


@extra(random=True)
def jitter_224px(tf, folder, how):
    return jittered(tf, photo_crops(320, 224), how)


@extra(random=True)
def mixed_size_jpegs(tf, folder, how):
    paths = [str(folder / f"{i}.jpg") for i in range(256)]
    for i, (path, crop) in enumerate(zip(paths, photo_crops(len(paths), 400), strict=True)):
        Image.fromarray(crop[: 250 + i % 150, : 400 - i % 90]).save(path, quality=90)

    def load(path):
        image = tf.io.decode_jpeg(tf.io.read_file(path), channels=3)
        return tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [224, 224])

    return tf.data.Dataset.from_tensor_slices(paths).map(load, **how).batch(32)


@extra()
def embeddings(tf, folder, how):
    random = np.random.default_rng(0)
    table = tf.constant(random.random((5000, 32), np.float32))
    ds = tf.data.Dataset.from_tensor_slices(random.integers(0, 5000, (20_000, 12)))
    return ds.map(lambda ids: tf.reduce_mean(tf.gather(table, ids), 0), **how).batch(128)


@extra()
def csv_shards(tf, folder, how):
    paths = [str(folder / f"{i}.csv") for i in range(8)]
    for seed, path in enumerate(paths):
        np.savetxt(path, np.random.default_rng(seed).random((2000, 6)), "%.4f", ",", header="x")
    ds = tf.data.Dataset.from_tensor_slices(paths)
    ds = ds.interleave(lambda path: tf.data.TextLineDataset(path).skip(1), cycle_length=4, **how)
    return ds.map(lambda line: tf.stack(tf.io.decode_csv(line, [0.0] * 6)), **how).batch(128)


@extra()
def regular_expressions(tf, folder, how):
    def clean(line):
        line = tf.strings.regex_replace(tf.strings.lower(line), "[[:punct:]]", "")
        return tf.strings.length(tf.strings.regex_replace(line, r"\s+", " "))

    return tf.data.Dataset.from_tensor_slices(lines(15_000)).map(clean, **how).batch(128)


@extra()
def zip_and_enumerate(tf, folder, how):
    images, labels = map(tf.data.Dataset.from_tensor_slices, digits_28x28(20_000))
    ds = tf.data.Dataset.zip((images, labels)).enumerate()
    return ds.map(lambda i, pair: (pair[0] // 2, pair[1] + i % 2), **how).batch(128)


@extra()
def cache_then_shuffle(tf, folder, how):
    ds = tf.data.Dataset.from_tensor_slices(digits_28x28(30_000))
    ds = ds.map(lambda image, label: (tf.cast(image, tf.float32) / 255, label), **how)
    return ds.cache().shuffle(5000, seed=0).batch(128)


@extra()
def batch_before_map(tf, folder, how):
    ds = tf.data.Dataset.from_tensor_slices(digits_28x28(60_000)).batch(128)
    return ds.map(lambda x, y: (tf.cast(x, tf.float32) / 255, tf.one_hot(y, 10)), **how)


@extra()
def buckets(tf, folder, how):
    ds = tf.data.Dataset.from_tensor_slices(lines(10_000))
    ds = ds.map(lambda line: tf.strings.length(tf.strings.split(line)), **how)
    return ds.bucket_by_sequence_length(tf.size, [4, 9], [64, 48, 32])


@extra()
def uneven_rows(tf, folder, how):
    def summarise(n):
        steps = tf.concat([[1], tf.range(n % 20), [2]], 0)
        return steps[:12], tf.reduce_sum(steps)

    return (
        tf.data.Dataset.range(15_000, output_type=tf.int32).map(summarise, **how).padded_batch(64)
    )


@extra()
def small_flat_maps(tf, folder, how):
    ds = tf.data.Dataset.from_tensor_slices(np.arange(24_000).reshape(-1, 4))
    return ds.flat_map(lambda row: tf.data.Dataset.from_tensor_slices(row * 2)).batch(128)


@extra()
def oversampling(tf, folder, how):
    ds = tf.data.Dataset.range(4000)
    return ds.flat_map(lambda x: tf.data.Dataset.from_tensors(x).repeat(x % 5)).batch(128)


@extra()
def running_total(tf, folder, how):
    ds = tf.data.Dataset.range(20_000).scan(np.int64(0), lambda total, x: (total + x, total))
    return ds.batch(128)


@extra()
def python_callback(tf, folder, how):
    ds = tf.data.Dataset.from_tensor_slices(digits_28x28(4000)[0])
    return ds.map(lambda x: tf.numpy_function(np.flipud, [x], tf.uint8), **how).batch(64)


@extra(random=True)
def sampled_sources(tf, folder, how):
    sources = [tf.data.Dataset.range(start, start + 9).repeat() for start in (100, 110)]
    return tf.data.Dataset.sample_from_datasets(sources, [0.7, 0.3]).take(30_000).batch(128)
