"""`TFRecordDataset(..., random_access=True)`."""

import pytest

import minitf as tf

RECORDS = [b"first", b"", b"x" * 5000, b"y" * 2**20, b"last"]


def written(path, options=None):
    with tf.io.TFRecordWriter(path, options) as writer:
        for record in RECORDS:
            writer.write(record)
    return path


def indexed(names, **options):
    return tf.data.TFRecordDataset(names, random_access=True, **options)


def test_records_of_any_size_are_those_of_a_plain_read(tmp_path):
    ds = indexed([written(tmp_path / "r")] * 2)
    assert list(ds.as_numpy_iterator()) == RECORDS * 2
    assert sorted(ds.global_shuffle(seed=1).as_numpy_iterator()) == sorted(RECORDS * 2)
    assert len(indexed([])) == 0


def test_a_damaged_record_fails_alone(tmp_path):
    path = written(tmp_path / "r")
    path.write_bytes(path.read_bytes().replace(b"xxx", b"xzx", 1))
    with pytest.raises(tf.errors.DataLossError, match="/r, record 2 .*checksum"):
        indexed(path)[2]
    assert list(indexed(path).ignore_errors().as_numpy_iterator()) == RECORDS[:2] + RECORDS[3:]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-1], "record 4 .*truncated"),
        (lambda data: data[:25], "record 1 .*truncated"),
        (lambda data: data[:21] + b"\1" + data[22:], "record 1 .*length"),
        (lambda _: b"some,other,kind of file\n", "Is this a TFRecord file"),
    ],
)
def test_a_cut_or_foreign_file_is_refused_at_once(tmp_path, spoil, message):
    path = written(tmp_path / "r")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(tf.errors.DataLossError, match=f"/r, .*{message}"):
        indexed(path)


@pytest.mark.parametrize("kind", ["GZIP", "ZLIB"])
@pytest.mark.parametrize("is_told", [False, True])
def test_a_compressed_file_is_refused(tmp_path, kind, is_told):
    with pytest.raises(tf.errors.InvalidArgumentError, match="packed.*no random access"):
        indexed(written(tmp_path / "packed", kind), compression_type=kind * is_told)


def test_the_names_must_be_known_and_there(tmp_path):
    with pytest.raises(TypeError, match="in a list"):
        indexed(tf.data.Dataset.list_files(written(tmp_path / "r")))
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        indexed(tmp_path / "absent")
