"""Records made without minitf, and ways to look at what a reader yields."""

import struct

import google_crc32c
import numpy as np


def checksum(data):
    crc = google_crc32c.value(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32)


def record_header(length):
    return struct.pack("<Q", length) + checksum(struct.pack("<Q", length))


def record_file(records):
    return b"".join(record_header(len(record)) + record + checksum(record) for record in records)


def fill(feature, values):
    """None leaves the Feature without a kind, and the name of a kind makes an empty list of it."""
    if isinstance(values, str):
        getattr(feature, values).SetInParent()
    elif values:
        kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
        getattr(feature, kind).value.extend(values)


def example(tf, **features):
    message = tf.train.Example()
    for key, values in features.items():
        fill(message.features.feature[key], values)
    return message.SerializeToString(deterministic=True)


def sequence_example(tf, context, **lists):
    message = tf.train.SequenceExample.FromString(example(tf, **context))
    for key, steps in lists.items():
        listed = message.feature_lists.feature_list[key]
        for values in steps:
            fill(listed.feature.add(), values)
    return message.SerializeToString(deterministic=True)


def plain(value):
    """Tensors of any kind, in any structure, as Python values."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return type(value)(map(plain, value))
    if hasattr(value, "dense_shape"):
        return plain((value.indices, value.values, value.dense_shape))
    if hasattr(value, "to_list"):
        return value.to_list()
    value = value.numpy()
    return value if isinstance(value, bytes) else np.asarray(value).tolist()


def outcomes(tf, dataset, describe=type):
    """What each next() gives: the element, or a description of the error that it raised."""
    iterator, seen = iter(dataset), []
    while len(seen) < 10**6:
        try:
            seen.append(plain(next(iterator)))
        except StopIteration:
            return seen
        except tf.errors.OpError as error:
            seen.append(describe(error))
    raise AssertionError("The dataset does not end.")


def in_chunks_of(tf, size, dataset):
    options = tf.data.Options()
    options.experimental_optimization.chunk_size = size
    return dataset.with_options(options)
