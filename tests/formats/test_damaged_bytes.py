"""Whatever is done to the bytes, the answer is right or one of `tf.errors`."""

import gzip
import random
import zlib

import pytest
from file_samples import example, outcomes, plain, record_file, sequence_example

import minitf as tf


def damaged(data, draw):
    data = bytearray(data)
    for _ in range(draw.choice([1, 1, 1, 3])):
        at = draw.randrange(len(data) + 1)
        match draw.randrange(5):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + draw.randint(1, 4)]
            case 2:
                data[at:at] = draw.choice([b"\0", b"\xff" * 11, b"\n", draw.randbytes(3)])
            case _:
                data[at : at + 1] = bytes(byte ^ 1 << draw.randrange(8) for byte in data[at:][:1])
    return bytes(data)


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except tf.errors.InvalidArgumentError:
        return None


@pytest.mark.parametrize(
    ("compression", "compress"), [("", bytes), ("GZIP", gzip.compress), ("ZLIB", zlib.compress)]
)
def test_a_damaged_file_yields_true_records_and_at_most_one_error(write, compression, compress):
    draw = random.Random(compression)
    records = [draw.randbytes(draw.randrange(30)) * 2 for _ in range(20)]
    sound = compress(record_file(records))
    for _ in range(200):
        data = damaged(sound, draw)
        found = outcomes(tf, tf.data.TFRecordDataset(write(data), compression))
        if found[-1:] == [tf.errors.DataLossError]:
            found.pop()
        elif found != records:  # Only a cut between two records leaves no trace.
            assert data == record_file(found)
        assert found == records[: len(found)]


def test_a_damaged_example_parses_the_same_alone_and_among_others():
    draw = random.Random(0)
    context = {"n": [300, -1], "x": [0.5, 2.0], "s": [b"ab", b""], "other": [1]}
    sound = [example(tf, **context), sequence_example(tf, context, steps=[[1], [200, 3]])]
    types = {"n": tf.int64, "x": tf.float32, "s": tf.string}
    schema = {key: tf.io.RaggedFeature(dtype) for key, dtype in types.items()}

    def parse_first(records):
        found = tf.io.parse_sequence_example(
            records, schema, {"steps": tf.io.VarLenFeature(tf.int64)}
        )
        places, values, _ = plain(found[1]["steps"])
        steps = [pair for pair in zip(places, values, strict=True) if pair[0][0] == 0]
        return repr([steps, *(rows.to_list()[0] for rows in found[0].values())])

    parsed = 0
    for _ in range(1000):
        record = damaged(draw.choice(sound), draw)
        alone = attempt(parse_first, [record])
        assert attempt(parse_first, [record, *sound * 20]) == alone, record
        parsed += alone is not None
    assert 100 < parsed < 900


def test_a_damaged_tensor_parses_or_is_refused():
    draw = random.Random(0)
    for value in [[[1.5, 2.5]], [b"a", b"bc"], [True]]:
        tensor = tf.constant(value)
        sound = tf.io.serialize_tensor(tensor).numpy()
        for _ in range(200):
            parsed = attempt(tf.io.parse_tensor, damaged(sound, draw), tensor.dtype)
            assert parsed is None or parsed.dtype == tensor.dtype


def test_a_damaged_table_keeps_the_rows_before_the_damage(write):
    draw = random.Random(0)
    sound = b"".join(b'%d,"a ""b"",\nc",%d.5\r\n' % (n, n) for n in range(9))
    for _ in range(300):
        path = write(sound + damaged(sound, draw))
        found = outcomes(tf, tf.data.experimental.CsvDataset(path, [0, "", 0.0]))
        assert found[:9] == [(n, b'a "b",\nc', n + 0.5) for n in range(9)]
