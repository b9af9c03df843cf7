"""The files and arrays that the production workloads read."""

import functools
import io
import wave

import numpy as np
import workloads
from PIL import Image, ImageFilter
from sklearn import datasets

PRODUCTION, FURTHER = {}, {}
workload = functools.partial(workloads.workload, group=PRODUCTION)
MEAN_RGB, STDDEV_RGB = [123.7, 116.3, 103.5], [58.4, 57.1, 57.4]
SAMPLE_RATE = 16_000


def photos(count, size=None, light=128):
    """Yields views of the sample photos, `size` square or else about 500x375 and some upright.

    They are evenly lit, so that the sum of a random crop depends little on where it falls.
    """
    sources = []
    for photo in datasets.load_sample_images().images:
        shade = np.float32(Image.fromarray(photo).filter(ImageFilter.GaussianBlur(12)))
        even = photo - 0.8 * shade - 0.2 * shade.mean(axis=2, keepdims=True) + light
        sources.append(Image.fromarray(np.uint8(even.clip(0, 255))))
    rng = np.random.default_rng(0)
    for i in range(count):
        left, top = rng.integers(0, [140, 52]).tolist()
        shape = (size, size) if size else rng.integers([420, 315], [580, 435]).tolist()
        view = sources[i % 2].resize(shape, box=(left, top, left + 500, top + 375))
        yield view.transpose(Image.ROTATE_90) if i % 5 == 0 else view


def jpeg_bytes(picture):
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=92)
    return buffer.getvalue()


def to_feature(tf, value):
    if isinstance(value, bytes):
        return tf.train.Feature(bytes_list=tf.train.BytesList(value=[value]))
    value = np.ravel(value)
    if value.dtype.kind == "f":
        return tf.train.Feature(float_list=tf.train.FloatList(value=value.tolist()))
    return tf.train.Feature(int64_list=tf.train.Int64List(value=value.tolist()))


def records(tf, folder, how, rows, shards=4):
    """Writes dicts as Examples to TFRecord shards, and returns the dataset that reads them."""
    rows = list(rows)
    for shard in range(shards):
        with tf.io.TFRecordWriter(str(folder / f"train-{shard}.tfrecord")) as writer:
            for row in rows[shard::shards]:
                features = tf.train.Features(feature={k: to_feature(tf, row[k]) for k in row})
                writer.write(tf.train.Example(features=features).SerializeToString())
    files = tf.data.Dataset.list_files(str(folder / "train-*.tfrecord"), shuffle=False)
    return files.interleave(tf.data.TFRecordDataset, cycle_length=shards, **how)


def labelled_jpegs(tf, folder, how, count):
    pictures = enumerate(photos(count, light=180))
    rows = ({"image/encoded": jpeg_bytes(p), "image/label": 1 + i % 1000} for i, p in pictures)
    schema = {
        "image/encoded": tf.io.FixedLenFeature([], tf.string),
        "image/label": tf.io.FixedLenFeature([], tf.int64, default_value=0),
    }

    def parse(record):
        row = tf.io.parse_single_example(record, schema)
        return row["image/encoded"], tf.cast(row["image/label"], tf.int32) - 1

    return records(tf, folder, how, rows).map(parse, **how)


def wav_files(folder, lengths):
    """Writes a hummed note in noise for each length, and returns the paths."""
    rng = np.random.default_rng(0)
    paths = [str(folder / f"{i}.wav") for i in range(len(lengths))]
    for path, length in zip(paths, lengths, strict=True):
        note = np.sin(np.arange(length, dtype=np.float32) * rng.uniform(0.05, 0.3))
        with wave.open(path, "wb") as file:
            file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
            file.writeframes((2000 * note + rng.integers(-60, 60, length)).astype("<i2").tobytes())
    return paths


def token_rows(count, shortest, longest, names):
    rng = np.random.default_rng(0)
    for _ in range(count):
        yield {name: rng.integers(2, 31_000, rng.integers(shortest, longest)) for name in names}
