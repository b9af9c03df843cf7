import gzip
import struct
import tracemalloc
import zlib

import numpy as np
import pytest
from file_samples import outcomes, plain, record_file, record_header

import minitf
from minitf._src.formats.records.messages import message_class

RECORDS = [b"record %d" % n * (n % 40) for n in range(600)]


@pytest.mark.parametrize(
    ("compression", "decompress"),
    [("", bytes), ("GZIP", gzip.decompress), ("ZLIB", zlib.decompress)],
)
def test_records_are_written_in_the_format_and_read_back(tf, tmp_path, compression, decompress):
    path, records = tmp_path / "records", [*RECORDS, b"large" * 2**19, b""]
    options = tf.io.TFRecordOptions(compression, compression_level=1)
    with tf.io.TFRecordWriter(str(path), options) as writer:
        for record in records:
            writer.write(record)
    assert decompress(path.read_bytes()) == record_file(records)
    assert outcomes(tf, tf.data.TFRecordDataset(str(path), compression)) == records


def test_a_writer_flushes_and_is_closed_when_dropped(tf, tmp_path):
    path = str(tmp_path / "records")
    writer = tf.io.TFRecordWriter(path, "GZIP")
    writer.write("é")
    writer.flush()
    assert zlib.decompressobj(31).decompress(plain(tf.io.read_file(path)))
    del writer
    assert outcomes(tf, tf.data.TFRecordDataset(path, "GZIP")) == ["é".encode()]


def test_a_writer_refuses_misuse(tf, tmp_path):
    with tf.io.TFRecordWriter(str(tmp_path / "records")) as writer, pytest.raises(TypeError):
        writer.write(tf.train.Example())
    with pytest.raises(tf.errors.FailedPreconditionError):
        writer.write(b"late")
    with pytest.raises(tf.errors.NotFoundError):
        tf.io.TFRecordWriter(str(tmp_path / "absent" / "records"))
    with pytest.raises(ValueError, match="compression_type"):
        tf.io.TFRecordOptions("ZIP")


@pytest.mark.parametrize("missing", [1, 4, 6, 12, pytest.param(20, marks=pytest.mark.beyond)])
def test_a_truncated_record_raises_after_the_good_records(tf, write, missing):
    path = write(record_file([*RECORDS, b"the last"])[:-missing])
    dataset = tf.data.TFRecordDataset(path).map(lambda record: record + b"!")
    assert outcomes(tf, dataset) == [r + b"!" for r in RECORDS] + [tf.errors.DataLossError]


def test_a_corrupt_record_names_its_file_and_offset_and_the_next_file_is_read(write):
    sound = record_file([b"one", b"payload", b"three"])
    paths = [write(sound.replace(b"payload", b"paylord"), "damaged"), write(sound)]
    first, error, *rest = outcomes(minitf, minitf.data.TFRecordDataset(paths), repr)
    assert (first, rest) == (b"one", [b"one", b"payload", b"three"])
    assert "DataLossError" in error and "damaged, offset 19" in error


@pytest.mark.parametrize("compression", ["", "GZIP"])
@pytest.mark.parametrize(
    "claim", [struct.pack("<Q", 2**60) + b"oops", record_header(2**64 - 1), record_header(2**29)]
)
def test_a_length_that_the_file_cannot_back_allocates_nothing(write, compression, claim):
    data = record_file([b"fine"]) + claim + b"tiny"
    path = write(gzip.compress(data) if compression else data)
    dataset = minitf.data.TFRecordDataset(path, compression)
    tracemalloc.start()
    try:
        assert outcomes(minitf, dataset) == [b"fine", minitf.errors.DataLossError]
        assert tracemalloc.get_traced_memory()[1] < 2**21
    finally:
        tracemalloc.stop()


def test_a_record_over_the_limit_is_refused_unread(write):
    path = write(gzip.compress(record_header(2**30 + 1) + bytes(2**20)))
    with pytest.raises(minitf.errors.DataLossError, match="limit of 1 GiB"):
        list(minitf.data.TFRecordDataset(path, "GZIP"))


def test_a_bad_gzip_trailer_costs_no_record(write):
    path = write(gzip.compress(record_file(RECORDS))[:-8] + b"12345678")
    found = outcomes(minitf, minitf.data.TFRecordDataset(path, "GZIP"))
    assert found == [*RECORDS, minitf.errors.DataLossError]


def test_the_wrong_kind_of_file_is_named(write):
    with pytest.raises(minitf.errors.DataLossError, match='compression_type="GZIP"'):
        list(minitf.data.TFRecordDataset(write(gzip.compress(record_file(RECORDS)))))
    with pytest.raises(minitf.errors.DataLossError, match="Is this a TFRecord file"):
        list(minitf.data.TFRecordDataset(write(b"some,other,file\n")))


def test_records_are_counted_without_being_parsed(write):
    schema = {"absent": minitf.io.FixedLenFeature([], minitf.int64)}
    dataset = minitf.data.TFRecordDataset(write(record_file(RECORDS)))
    parsed = dataset.map(lambda record: minitf.io.parse_single_example(record, schema))
    assert parsed.batch(7).cardinality(exact=True) == 86


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_fixed_length_records_lie_between_header_and_footer(tf, write, compression):
    records = [b"%05d\0\0" % n for n in range(3000)]
    data = b"head" + b"".join(records) + b"a long footer"
    path = write(gzip.compress(data) if compression else data)
    dataset = tf.data.FixedLengthRecordDataset([path] * 2, 7, 4, 13, compression_type=compression)
    assert outcomes(tf, dataset) == records * 2


def test_fixed_length_records_must_fill_the_file(tf, write):
    with pytest.raises(tf.errors.InvalidArgumentError, match="exact multiple"):
        next(iter(tf.data.FixedLengthRecordDataset(write(b"abcde"), 2)))
    packed = write(gzip.compress(b"abcde"))
    iterator = iter(tf.data.FixedLengthRecordDataset(packed, 2, compression_type="GZIP"))
    assert plain([next(iterator), next(iterator)]) == [b"ab", b"cd"]
    with pytest.raises(tf.errors.DataLossError):
        next(iterator)


def test_decode_raw(tf):
    decode = tf.io.decode_raw
    assert plain(decode([b"\1\0\0\1"], tf.int16)) == [[1, 256]]
    assert plain(decode(b"\1\0\0\1", tf.int16, little_endian=False)) == [256, 1]
    assert plain(decode([b"\1", b"\1\2\3"], tf.uint8, fixed_length=2)) == [[1, 0], [1, 2]]
    assert plain(decode(struct.pack("<f", 1.5), tf.float32)) == [1.5]
    assert plain(decode(b"", tf.int64)) == []
    for strings in [b"odd", [b"ab", b"abcd"]]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            decode(strings, tf.int16)


def test_decode_raw_in_a_map_allows_any_sizes(tf):
    strings = tf.data.Dataset.from_tensor_slices([b"\1\0", b"odd", b"", b"\2\0\3\0"] * 3)
    found = outcomes(tf, strings.map(lambda s: tf.io.decode_raw(s, tf.int16)))
    assert found == [[1], tf.errors.InvalidArgumentError, [], [2, 3]] * 3


def test_tensors_are_serialized_as_tensorflow_does(tf):
    assert plain(tf.io.serialize_tensor(1)) == b'\x08\x03\x12\x00"\x04\x01\x00\x00\x00'
    assert (
        plain(tf.io.serialize_tensor([b"a", b""])) == b"\x08\x07\x12\x04\x12\x02\x08\x02B\x01aB\x00"
    )
    for value in [np.eye(2, dtype=np.float16), np.zeros((2, 0), np.uint8), [[True]], b"\0"]:
        tensor = tf.constant(value)
        parsed = tf.io.parse_tensor(tf.io.serialize_tensor(tensor), tensor.dtype)
        assert (parsed.shape, plain(parsed)) == (tensor.shape, plain(tensor))
    for serialized in [tf.io.serialize_tensor(1), b"not a tensor"]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            tf.io.parse_tensor(serialized, tf.float32)


def test_listed_values_fill_a_tensor_up_to_the_limit():
    def parse(size):
        shape = {"dim": [{"size": size}]}
        proto = message_class("TensorProto")(dtype=3, tensor_shape=shape, int_val=[1, 2])
        return minitf.io.parse_tensor(proto.SerializeToString(), minitf.int32)

    assert plain(parse(4)) == [1, 2, 2, 2]
    with pytest.raises(minitf.errors.InvalidArgumentError, match="limit"):
        parse(2**40)
