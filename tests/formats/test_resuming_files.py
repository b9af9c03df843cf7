import gzip

import pytest
from file_samples import example, outcomes, plain, record_file

import minitf as tf

COUNT = 6000
SCHEMA = {"n": tf.io.FixedLenFeature([], tf.int64), "v": tf.io.RaggedFeature(tf.int64)}


def text_lines(write, compression):
    path = write(b"".join(b"%d,%040d\r" % (n, n) for n in range(COUNT)))
    lines = tf.data.TextLineDataset(path, compression)
    return lines.map(lambda line: tf.io.decode_csv(line, [0, ""])[0])


def table(write, compression):
    path = write(b"n,s\n" + b"".join(b'%d,"\n%040d"\n' % (n, n) for n in range(COUNT)))
    rows = tf.data.experimental.CsvDataset(path, [0, ""], compression, header=True)
    return rows.map(lambda n, _: n)


def records(write, compression):
    path = write(record_file(example(tf, n=[n], v=[n] * 9) for n in range(COUNT)))
    dataset = tf.data.TFRecordDataset(path, compression)
    return dataset.map(lambda record: tf.io.parse_single_example(record, SCHEMA)["n"])


def fixed_lengths(write, compression):
    path = write(b"head" + b"".join(n.to_bytes(40, "little") for n in range(COUNT)) + b"foot")
    dataset = tf.data.FixedLengthRecordDataset(path, 40, 4, 4, compression_type=compression)
    return dataset.map(lambda record: tf.io.decode_raw(record, tf.int32)[0])


@pytest.fixture(params=[text_lines, table, records, fixed_lengths])
def build(request):
    return request.param


@pytest.mark.parametrize("compression", ["", "GZIP"])
def test_an_iterator_resumes_in_the_middle_of_a_file(write, build, compression):
    dataset = build(lambda data: write(gzip.compress(data) if compression else data), compression)
    for position in (1, 700):
        first, second = iter(dataset), iter(dataset)
        for _ in range(position):
            next(first)
        second.set_state(first.get_state())
        assert plain(list(second)) == list(range(position, COUNT))


def test_a_pipeline_over_files_can_be_saved(write, build, tmp_path):
    tf.save(build(write, ""), tmp_path / "pipeline")
    assert outcomes(tf, tf.load(tmp_path / "pipeline")) == list(range(COUNT))
