"""Whole programs that read tables and records."""

import csv
import gzip
import runpy
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
from file_samples import example
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets


def padded(rows, fill=0):
    width = max(map(len, rows))
    return [list(row) + [fill] * (width - len(row)) for row in rows]


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def test_csv_shards_are_interleaved_parsed_and_standardised(tf, tmp_path):
    x, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    table = np.column_stack([x, y])[:440]
    for index, part in enumerate(np.split(table, 4)):
        np.savetxt(tmp_path / f"part-{index}.csv", part, "%.4f", ",", header="a header line")
    mean, spread = x.mean(0), x.std(0)

    def parse(line):
        *features, target = tf.io.decode_csv(line, [0.0] * 10 + [tf.constant([], tf.float32)])
        return (tf.stack(features) - mean) / spread, tf.stack([target])

    batches = (
        tf.data.Dataset.list_files(str(tmp_path / "part-*.csv"), shuffle=False)
        .interleave(
            lambda path: tf.data.TextLineDataset(path).skip(1),
            cycle_length=4,
            block_length=2,
            num_parallel_calls=tf.data.AUTOTUNE,
        )
        .map(parse, num_parallel_calls=tf.data.AUTOTUNE)
        .batch(32)
        .prefetch(1)
    )

    features, targets = (np.concatenate(part) for part in zip(*batches, strict=True))
    expected = table.reshape(4, 55, 2, 11).transpose(1, 0, 2, 3).reshape(440, 11)
    assert features.dtype == np.float32
    assert_allclose(features, (expected[:, :10] - mean) / spread, atol=1e-4)
    assert_array_equal(targets, expected[:, 10:])


def test_make_csv_dataset_infers_columns_and_feeds_feature_engineering(tf, tmp_path):
    iris = datasets.load_iris()
    sites = ["Gaspé, Québec", 'the "north" field', "", "greenhouse"]
    rows = [
        [index, "" if index % 7 == 3 else petal, sites[index % 4], iris.target_names[kind]]
        for index, (petal, kind) in enumerate(zip(iris.data[:, 2], iris.target, strict=True))
    ]
    with open(tmp_path / "iris.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["row", "petal", "site", "species"], *rows])
    site_ids = tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(sites[:2], [0, 1]), default_value=2
    )

    def engineer(columns, species):
        missing = tf.equal(columns["petal"], 0.0)
        petal = tf.where(missing, 3.5, columns["petal"])
        numeric = tf.stack([petal, tf.cast(missing, tf.float32)], axis=1)
        site = tf.one_hot(site_ids.lookup(columns["site"]), 3)
        return columns["row"], tf.concat([numeric, site], axis=-1), species == "setosa"

    raw = tf.data.experimental.make_csv_dataset(
        str(tmp_path / "iris.csv"), batch_size=40, label_name="species", num_epochs=1
    )

    assert [(name, spec.dtype) for name, spec in raw.element_spec[0].items()] == [
        ("row", tf.int32),
        ("petal", tf.float32),
        ("site", tf.string),
    ]
    order, features, labels = (
        np.concatenate(part) for part in zip(*raw.map(engineer), strict=True)
    )
    assert sorted(order) == list(range(150)) != list(order)
    expected = [[row[1] or 3.5, row[1] == "", *np.eye(3)[min(row[0] % 4, 2)]] for row in rows]
    assert_allclose(features, np.array(expected)[order], rtol=1e-6)
    assert_array_equal(labels, order < 50)


def test_gzipped_record_shards_round_trip_and_split_between_workers(tf, tmp_path):
    x, y = datasets.load_wine(return_X_y=True)
    options = tf.io.TFRecordOptions(compression_type="GZIP")
    tf.io.gfile.makedirs(str(tmp_path / "wine"))
    for shard in range(4):
        with tf.io.TFRecordWriter(str(tmp_path / "wine" / f"{shard}.gz"), options) as writer:
            for row in range(shard, len(x), 4):
                weight = {"weight": [0.5]} if y[row] == 1 else {}
                fields = {"row": [row], "x": x[row].tolist(), **weight}
                writer.write(example(tf, kind=[b"class_%d" % y[row]], **fields))
    schema = {
        "row": tf.io.FixedLenFeature([], tf.int64),
        "x": tf.io.FixedLenFeature([13], tf.float32),
        "kind": tf.io.FixedLenFeature([], tf.string),
        "weight": tf.io.FixedLenFeature([], tf.float32, default_value=1.0),
    }
    paths = sorted(tf.io.gfile.glob(str(tmp_path / "wine" / "*.gz")))

    assert b"class_0" in gzip.decompress((tmp_path / "wine" / "0.gz").read_bytes())
    for worker in range(2):
        mine = tf.data.Dataset.from_tensor_slices(paths).shard(2, worker)
        records = tf.data.TFRecordDataset(mine, compression_type="GZIP", num_parallel_reads=2)
        examples = records.map(lambda record: tf.io.parse_single_example(record, schema))
        (got,) = examples.batch(200).as_numpy_iterator()
        assert got["row"].tolist() == list(range(worker, len(x), 2))
        assert_array_equal(got["x"], x[worker::2].astype(np.float32))
        assert got["kind"].tolist() == [b"class_%d" % kind for kind in y[worker::2]]
        assert_array_equal(got["weight"], np.where(y[worker::2] == 1, 0.5, 1.0))


def test_variable_length_records_parse_as_sparse_ragged_or_padded_batches(tf, tmp_path):
    sentences = [line.encode().split() for line in topics["import"].splitlines()[:30]]
    sentences[4] = []
    path = str(tmp_path / "sentences.tfrecord")
    with tf.io.TFRecordWriter(path) as writer:
        for words in sentences:
            sizes = [len(word) for word in words]
            fields = {"sizes": sizes, "halves": [size / 2 for size in sizes]}
            writer.write(example(tf, words=words, **fields))
    schema = {
        "words": tf.io.VarLenFeature(tf.string),
        "sizes": tf.io.RaggedFeature(tf.int64),
        "halves": tf.io.FixedLenSequenceFeature([], tf.float32, allow_missing=True),
    }

    batches = list(
        tf.data.TFRecordDataset(path).batch(8).map(lambda b: tf.io.parse_example(b, schema))
    )

    assert len(batches) == 4
    for got, rows in zip(batches, chunks(sentences, 8), strict=True):
        sizes = [[len(word) for word in words] for words in rows]
        assert isinstance(got["words"], tf.SparseTensor)
        assert got["words"].values.numpy().tolist() == [word for words in rows for word in words]
        dense = tf.sparse.to_dense(got["words"], default_value=b"<pad>")
        assert dense.numpy().tolist() == padded(rows, b"<pad>")
        assert got["sizes"].to_list() == sizes
        assert_array_equal(got["halves"], np.array(padded(sizes)) / 2)
    first = tf.train.Example.FromString(next(iter(tf.data.TFRecordDataset(path))).numpy())
    assert sorted(first.features.feature) == ["halves", "sizes", "words"]
    assert list(first.features.feature["words"].bytes_list.value) == sentences[0]


def test_sequence_examples_become_padded_batches_with_masks(tf, tmp_path):
    digits = datasets.load_digits()
    pictures, labels = digits.images[:12], digits.target[:12]
    strokes = [np.argwhere(picture > 13) for picture in pictures]
    path = str(tmp_path / "strokes.tfrecord")
    with tf.io.TFRecordWriter(path) as writer:
        for points, label in zip(strokes, labels, strict=True):
            message = tf.train.SequenceExample()
            message.context.feature["label"].int64_list.value.append(label)
            steps = message.feature_lists.feature_list["points"]
            for point in points:
                steps.feature.add().float_list.value.extend(point / 8)
            writer.write(message.SerializeToString())

    def parse(record):
        context, lists = tf.io.parse_single_sequence_example(
            record,
            context_features={"label": tf.io.FixedLenFeature([], tf.int64)},
            sequence_features={"points": tf.io.FixedLenSequenceFeature([2], tf.float32)},
        )
        return lists["points"], tf.shape(lists["points"])[0], context["label"]

    batches = (
        tf.data.TFRecordDataset([path])
        .map(parse)
        .padded_batch(5, padding_values=(-1.0, 0, np.int64(0)))
        .map(lambda points, length, label: (points, tf.sequence_mask(length), label))
    )

    assert batches.element_spec[0].shape.as_list() == [None, None, 2]
    got = list(batches.as_numpy_iterator())
    assert np.concatenate([label for _, _, label in got]).tolist() == labels.tolist()
    for (points, mask, _), group in zip(got, chunks(strokes, 5), strict=True):
        assert points.tolist() == padded([(row / 8).tolist() for row in group], [-1, -1])
        assert mask.tolist() == padded([[True] * len(row) for row in group], False)


def test_the_csv_example_learns_from_its_sample_table(tmp_path):
    program = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "csv_table.py"))
    program["write_sample_table"](tmp_path / "table.csv")
    assert program["main"](tmp_path / "table.csv", "progression") > 0.4
