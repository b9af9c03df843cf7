"""What either library writes, the other reads."""

import random

import numpy as np
import pytest
from file_samples import example, outcomes, plain, sequence_example

import minitf
from minitf._src.core.dtypes import VALUES

tensorflow = pytest.importorskip("tensorflow")
both_ways = pytest.mark.parametrize(
    ("writer", "reader"), [(minitf, tensorflow), (tensorflow, minitf)], ids=["out", "in"]
)


def parsed(tf, path, compression, batch_size):
    context = {
        "id": tf.io.FixedLenFeature([], tf.int64),
        "xs": tf.io.VarLenFeature(tf.float32),
        "ids": tf.io.RaggedFeature(tf.int64),
        "words": tf.io.VarLenFeature(tf.string),
    }
    steps = {"steps": tf.io.FixedLenSequenceFeature([2], tf.int64, True)}
    records = tf.data.TFRecordDataset(path, compression)
    records = records.batch(batch_size) if batch_size else records
    return outcomes(tf, records.map(lambda r: tf.io.parse_sequence_example(r, context, steps)))


@both_ways
@pytest.mark.parametrize("compression", ["", "GZIP", "ZLIB"])
def test_records_and_examples(tmp_path, writer, reader, compression):
    draw, path = random.Random(0), str(tmp_path / "records")
    with writer.io.TFRecordWriter(path, compression) as file:
        for n in range(200):
            ids = [draw.getrandbits(64) - 2**63 for _ in range(n % 5)]
            words = [draw.randbytes(draw.randrange(300)) for _ in range(n % 3)]
            context = {"id": [n], "ids": ids, "xs": [i / 7 for i in ids], "words": words}
            if n % 2:
                file.write(sequence_example(writer, context, steps=[[i, n] for i in ids]))
            else:
                file.write(example(writer, **context))
    for batch_size in (None, 64):
        found = parsed(reader, path, compression, batch_size)
        assert len(found) == (4 if batch_size else 200)
        assert found == parsed(writer, path, compression, batch_size)


@pytest.mark.parametrize("dtype", VALUES, ids=lambda dtype: dtype.name)
def test_serialized_tensors(dtype):
    for shape in [(), (0,), (2, 3)]:
        value = np.full(shape, b"a" if dtype is minitf.string else 3).astype(dtype.storage)
        theirs = tensorflow.io.serialize_tensor(value).numpy()
        assert minitf.io.serialize_tensor(value).numpy() == theirs
        for serialized in (theirs, tensorflow.make_tensor_proto(value).SerializeToString()):
            assert plain(minitf.io.parse_tensor(serialized, dtype)) == value.tolist()


def test_random_lines_decode_alike():
    draw = random.Random(0)
    fields = ["", "1", "-2.5", " 3 ", "1e-03", "+.5", "0x1", "x", '"4"', '"a,""b"', '"', 'a"', "NA"]
    lines = [",".join(draw.choices(fields, k=draw.choice([3, 3, 3, 2]))) for _ in range(2000)]

    def decoded(tf):
        def decode(line):
            return tuple(tf.io.decode_csv(line, [0.5, "none", 7], na_value="NA"))

        dataset = tf.data.Dataset.from_tensor_slices(lines).map(decode)
        return outcomes(tf, dataset, lambda error: type(error).__name__)

    assert decoded(minitf) == decoded(tensorflow)
