"""URLs, on fsspec's file system in memory."""

import gzip
import os

import fsspec
import pyarrow as pa
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from pyarrow import parquet

import minitf as tf

D, gfile = tf.data.Dataset, tf.io.gfile
LINES = [b"%d" % n for n in range(3000)]


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setattr("minitf._src.formats.files.remote._LEAST_AHEAD", 1)
    monkeypatch.setattr("minitf._src.formats.files.remote._MOST_AHEAD", 1)
    monkeypatch.setattr("minitf._src.formats.files.streams._COMPRESSED_READ", 2**9)
    yield (url := f"memory://{tmp_path.name}")
    if gfile.exists(url):
        gfile.rmtree(url)


def text(url):
    tf.io.write_file(url, b"\n".join(line.ljust(50) for line in LINES))
    return tf.data.TextLineDataset(url).map(tf.strings.strip)


def packed(url):
    tf.io.write_file(url, gzip.compress(b"\n".join(line.ljust(50) for line in LINES)))
    return tf.data.TextLineDataset(url, "GZIP").map(tf.strings.strip)


def table(url):
    tf.io.write_file(url, b"n,pad\n" + b"".join(line + b"," + b"x" * 50 + b"\n" for line in LINES))
    return tf.data.experimental.CsvDataset(url, [tf.string] * 2, header=True).map(lambda n, _: n)


def fixed(url):
    tf.io.write_file(url, b"".join(line.ljust(50) for line in LINES))
    return tf.data.FixedLengthRecordDataset(url, 50).map(tf.strings.strip)


def records(url, **options):
    with tf.io.TFRecordWriter(url) as writer:
        for line in LINES:
            writer.write(line)
    return tf.data.TFRecordDataset(url, **options)


def indexed_records(url):
    return records(url, random_access=True)


def columns(url):
    with fsspec.open(url, "wb") as file:
        rows = pa.table({"n": LINES, "pad": [os.urandom(50) for _ in LINES]})
        parquet.write_table(rows, file, row_group_size=1000)
    return D.from_parquet(url).map(lambda row: row["n"])


READERS = [text, packed, table, fixed, records, indexed_records, columns]


def cut_short(*_, **__):
    return b"12"


def reset(*_, **__):
    raise ConnectionResetError


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("failing", [cut_short, reset])
def test_a_connection_that_breaks_loses_nothing_and_is_not_ignored(
    root, reader, failing, monkeypatch
):
    iterator = reader(f"{root}/data").ignore_errors().as_numpy_iterator()
    seen = [next(iterator)]
    with monkeypatch.context() as patch:
        patch.setattr(MemoryFileSystem, "cat_file", failing)
        for _ in range(2):
            with pytest.raises(tf.errors.UnavailableError, match=f"{root}/data"):
                seen.extend(iterator)
    assert [*seen, *iterator] == LINES


def test_a_file_that_is_rewritten_during_a_read_is_named(root):
    next(iterator := iter(text(f"{root}/data")))
    fixed(f"{root}/data")
    with pytest.raises(tf.errors.FailedPreconditionError, match="data"):
        list(iterator)


def test_patterns_whole_files_tables_and_saved_elements(root, tmp_path):
    for name in ("a/1.txt", "b/1.txt", "b/2.txt", "b/c/1.txt"):
        tf.io.write_file(f"{root}/{name}", f"word\n{name}\n")
    files = D.list_files(f"{root}/*/[^2].txt", shuffle=False)
    assert list(files.map(tf.io.read_file)) == [b"word\na/1.txt\n", b"word\nb/1.txt\n"]
    rows = tf.data.experimental.make_csv_dataset(f"{root}/?/2.txt", 1, num_epochs=1)
    assert [row["word"][0] for row in rows] == [b"b/2.txt"]
    words = tf.lookup.TextFileInitializer(f"{root}/a/1.txt", tf.string, -2, tf.int64, -1)
    assert tf.lookup.StaticHashTable(words, -1).lookup(tf.constant("a/1.txt")) == 1
    D.range(3).save(tmp_path)
    gfile.copy(tmp_path / "elements.mtf", f"{root}/saved/elements.mtf")
    assert list(D.load(f"{root}/saved")) == [0, 1, 2]
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        list(tf.data.TextLineDataset(f"{root}/absent"))


def test_gfile(root, tmp_path):
    gfile.makedirs(f"{root}/a")
    with gfile.GFile(name := gfile.join(root, "a", "x"), "w") as file:
        file.write("one\ntwo\n")
    assert gfile.GFile(name).readlines() == ["one\n", "two\n"] and gfile.stat(name).length == 8
    assert gfile.isdir(f"{root}/a") and not gfile.isdir(name) and not gfile.exists(f"{root}/b")
    with pytest.raises(tf.errors.AlreadyExistsError):
        gfile.copy(name, name)
    gfile.rename(f"{root}/a", f"{root}/b")
    assert list(gfile.walk(root)) == [(root, ["b"], []), (f"{root}/b", [], ["x"])]
    gfile.copy(f"{root}/b/x", tmp_path / "x")
    assert (tmp_path / "x").read_text() == "one\ntwo\n"
    gfile.remove(f"{root}/b/x")
    assert gfile.glob(f"{root}/b/*") == []
    for missing in (gfile.remove, gfile.stat, gfile.listdir, gfile.rmtree):
        with pytest.raises(tf.errors.NotFoundError):
            missing(f"{root}/absent")


@pytest.mark.parametrize(
    "write",
    [
        lambda url: D.range(1).cache(url),
        lambda url: D.range(1).snapshot(url),
        lambda url: D.range(1).save(url),
        lambda url: tf.save(D.range(1), url),
        lambda url: tf.train.Checkpoint().save(url),
        lambda url: tf.train.CheckpointManager(tf.train.Checkpoint(), url, 1),
        lambda url: tf.train.latest_checkpoint(url),
    ],
)
def test_caches_and_checkpoints_stay_local_and_say_so(root, write):
    with pytest.raises(tf.errors.UnimplementedError, match="local folders"):
        write(f"{root}/x")
