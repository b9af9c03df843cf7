"""Pipelines that a release and today's code both run, so they use the first release's public names.

They read the files of `write_inputs` from the current folder.
"""

import collections
import functools
import gzip
from pathlib import Path

import numpy as np

import minitf as tf

D, experimental = tf.data.Dataset, tf.data.experimental
Pair = collections.namedtuple("Pair", "left right")
PIXELS = (np.arange(8 * 10 * 3).reshape(8, 10, 3) * 37 % 256).astype(np.uint8)


def _feature(*numbers):
    return tf.train.Feature(int64_list=tf.train.Int64List(value=numbers))


def _record(n):
    """An Example is also a SequenceExample's context."""
    features = {"n": _feature(n), "ids": _feature(*range(n % 3))}
    steps = {"steps": tf.train.FeatureList(feature=[_feature(n, k) for k in range(n % 3)])}
    return tf.train.SequenceExample(
        context=tf.train.Features(feature=features),
        feature_lists=tf.train.FeatureLists(feature_list=steps),
    ).SerializeToString()


def write_inputs():
    Path("inputs").mkdir()
    for part in range(2):
        numbers = range(20 * part, 20 * part + 20)
        text = "".join(f"line {n}\r\n" for n in numbers).encode()
        Path(f"inputs/{part}.txt").write_bytes(text)
        Path(f"inputs/{part}.gz").write_bytes(gzip.compress(text))
        rows = "".join(f'{n},{n / 4},"a,\n{n}"\n' for n in numbers)
        Path(f"inputs/{part}.csv").write_text(f"id,price,note\n{rows}")
        with tf.io.TFRecordWriter(f"inputs/{part}.tfrecord") as writer:
            for n in numbers:
                writer.write(_record(n))
    tf.io.write_file("inputs/image.png", tf.io.encode_png(PIXELS))
    tf.io.write_file("inputs/image.jpg", tf.io.encode_jpeg(PIXELS))
    D.range(30).map(lambda n: {"n": n, "ids": tf.range(n % 3)}).save("inputs/saved")


def both(suffix):
    return [f"inputs/{part}.{suffix}" for part in range(2)]


def in_order(count=30):
    """Without random access, an iterator's state is more than its position."""
    return D.range(count).filter(lambda x: x != 7)


def uneven():
    return in_order().map(lambda n: tf.range(n % 4))


def records():
    return tf.data.TFRecordDataset(both("tfrecord"))


FEATURES = {
    "n": tf.io.FixedLenFeature([], tf.int64),
    "absent": tf.io.FixedLenFeature([2], tf.float32, [1, 2]),
    "ids": tf.io.VarLenFeature(tf.int64),
    "ragged": tf.io.RaggedFeature(tf.int64, "ids"),
}
PADDED = {"ids": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True)}
STEPS = [
    tf.io.FixedLenSequenceFeature([2], tf.int64),
    tf.io.VarLenFeature(tf.int64),
    tf.io.RaggedFeature(tf.int64),
]


def parse_steps(record):
    return [tf.io.parse_single_sequence_example(record, PADDED, {"steps": x}) for x in STEPS]


def with_a_global_seed():
    tf.random.set_seed(5)
    return in_order().shuffle(6).map(lambda x: (x, tf.random.normal([2]))).repeat(2)


def looked_up():
    pairs = tf.lookup.KeyValueTensorInitializer(["line 1", "line 22"], np.int64([0, 1]))
    tables = tf.lookup.StaticHashTable(pairs, -1), tf.lookup.StaticVocabularyTable(pairs, 3)
    return tf.data.TextLineDataset(both("txt")).map(lambda x: [each[x] for each in tables])


def with_a_variable():
    scale = tf.Variable(np.int64(3), trainable=False)
    return in_order().map(lambda x: x * scale)


def cached_after_a_pass():
    list(cached := uneven().cache())
    return cached.repeat(2)


@functools.cache
def client():
    from distributed import Client

    any_port = {"dashboard_address": "127.0.0.1:0"}  # It serves HTTP even with no dashboard.
    address = {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    return Client(processes=False, scheduler_kwargs=any_port, **address)


PIPELINES = {
    "lines": lambda: tf.data.TextLineDataset(both("txt")),
    "zipped lines": lambda: tf.data.TextLineDataset(both("gz"), "GZIP"),
    "lines in parallel": lambda: tf.data.TextLineDataset(both("txt"), num_parallel_reads=2),
    "a missing file": lambda: tf.data.TextLineDataset(["inputs/0.txt", "absent", "inputs/1.txt"]),
    "fixed records": lambda: tf.data.FixedLengthRecordDataset(both("txt"), 10, 7, 3),
    "records": records,
    "csv": lambda: experimental.CsvDataset(both("csv"), [tf.int32, 0.0, ""], header=True),
    "csv columns": lambda: experimental.CsvDataset(
        both("csv"), [0.0], header=True, na_value="1.0", select_cols=[1]
    ),
    "csv batches": lambda: experimental.make_csv_dataset(
        "inputs/*.csv", 3, label_name="id", shuffle_buffer_size=5, shuffle_seed=1
    ),
    "csv lines": lambda: in_order().map(
        lambda x: tf.io.decode_csv(tf.as_string(x) + ",a", [0, ""])
    ),
    "listed files": lambda: D.list_files("inputs/*.txt", seed=1).interleave(
        tf.data.TextLineDataset, 2, 3
    ),
    "examples": lambda: records().map(lambda x: tf.io.parse_single_example(x, FEATURES)),
    "example batches": lambda: records().batch(3).map(lambda x: tf.io.parse_example(x, FEATURES)),
    "sequences": lambda: records().map(parse_steps),
    "sequence batches": lambda: (
        records()
        .batch(3)
        .map(lambda x: tf.io.parse_sequence_example(x, PADDED, {"steps": STEPS[0]}))
    ),
    "loaded": lambda: D.load("inputs/saved"),
    "tables": looked_up,
    "a variable": with_a_variable,
    "a global seed": with_a_global_seed,
    "a full cache": cached_after_a_pass,
    "nests": lambda: (
        in_order()
        .map(lambda x: (Pair(x, None), collections.OrderedDict(b=x > 3, a=tf.as_string(x))))
        .shuffle(4, seed=1)
    ),
    "shuffled rows": lambda: uneven().shuffle(5, seed=1).prefetch(2),
    "shuffled failures": lambda: in_order().map(lambda x: 9 // (x % 4)).shuffle(5, seed=1),
    "ragged batches": lambda: uneven().ragged_batch(3).shuffle(3, seed=1),
    "ragged elements": lambda: uneven().ragged_batch(2).unbatch().shuffle(3, seed=1),
    "sparse batches": lambda: uneven().sparse_batch(3, [4]).shuffle(3, seed=1).unbatch(),
    "sparse elements": lambda: uneven().map(tf.sparse.from_dense).shuffle(3, seed=1).batch(2),
    "buckets": lambda: uneven().bucket_by_sequence_length(tf.size, [2], [3, 2]),
    "shuffled windows": lambda: in_order().window(3, 2).shuffle(3, seed=1),
    "windows of indices": lambda: D.range(30).window(3, 2).shuffle(3, seed=1),
    "held datasets": lambda: D.from_tensor_slices([in_order(), in_order(9)]).interleave(
        lambda inner: inner, 2
    ),
    "epochs": lambda: D.range(7).shuffle(4, seed=1).repeat(5).batch(2),
    "one shuffle twice": lambda: (
        in_order(9)
        .shuffle(4, seed=1)
        .apply(lambda ds: ds.concatenate(ds).concatenate(D.zip(ds, ds).map(tf.subtract)))
    ),
    "a chain": lambda: functools.reduce(D.concatenate, map(in_order, [3, 0, 9, 12])),
    "inner shuffles": lambda: D.range(9).flat_map(lambda n: in_order(n).shuffle(3, seed=1)),
    "resampled": lambda: in_order().rejection_resample(lambda x: x % 2, [0.3, 0.7], seed=1),
    "stacked windows": lambda: in_order().window(3, 2).flat_map(lambda w: w.batch(3)),
    "a padded length": lambda: (
        D.load("inputs/saved")
        .take(7)
        .map(lambda row: {"n": row["n"]})
        .apply(experimental.pad_to_cardinality(9))
    ),
    "filling a file cache": lambda: in_order().cache("inputs/never finished").take(20),
    "a promised length": lambda: in_order().apply(experimental.assert_cardinality(29)),
    "a permutation": lambda: D.load("inputs/saved").global_shuffle(seed=1),
    "a cluster": lambda: in_order().distribute(client()),
}
CLUSTERED = {"a cluster"}  # A loaded copy is not read, since it would start a cluster of its own.


class Model(tf.Module):
    def __init__(self, start):
        self.layers = [{"w": tf.Variable(tf.fill([2, 2], start))}, tf.Variable(str(start))]
        self.noise = tf.random.Generator.from_seed(int(start))

    def __call__(self):
        return self.layers[0]["w"] + self.noise.normal([2]), self.layers[1].read_value()
