import pickle
import random
import subprocess
import sys

import pytest
from file_samples import example, in_chunks_of, outcomes, plain, sequence_example

import minitf
from minitf._src.formats.records import lists
from minitf._src.formats.records.wire import Wire
from minitf._src.transforms.row_loop import row_loops


def test_messages_are_mutable_and_can_be_pickled(tf):
    message = tf.train.Example()
    message.features.feature["n"].int64_list.value.append(7)
    assert message.SerializeToString() == b"\n\x0c\n\n\n\x01n\x12\x05\x1a\x03\n\x01\x07"
    assert message.features.feature["n"].WhichOneof("kind") == "int64_list"
    assert pickle.loads(pickle.dumps(message)) == message
    assert "value: 7" in str(message)


def test_protobuf_loads_only_when_it_is_needed():
    program = (
        f"import sys; sys.path = {sys.path}; import minitf as tf; tf.io, tf.train, tf.data;"
        "assert not {'google.protobuf', 'google_crc32c'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_kind_of_feature_of_one_record(tf):
    schema = {
        "matrix": tf.io.FixedLenFeature([2, 1], tf.float32),
        "absent": tf.io.FixedLenFeature([2], tf.string, ["a", "b"]),
        "kindless": tf.io.FixedLenFeature([], tf.int64, 9),
        "pairs": tf.io.FixedLenSequenceFeature([2], tf.int64, allow_missing=True),
        "words": tf.io.VarLenFeature(tf.string),
        "renamed": tf.io.RaggedFeature(tf.int64, value_key="others"),
    }
    fields = {"matrix": [1.5, 2.0], "pairs": [-1, 2**62, 3, 4], "words": [b"x", b""]}
    record = example(tf, **fields, kindless=None, others=[5], ignored=[1.0])
    assert plain(tf.io.parse_single_example(record, schema)) == {
        "matrix": [[1.5], [2.0]],
        "absent": [b"a", b"b"],
        "kindless": 9,
        "pairs": [[-1, 2**62], [3, 4]],
        "words": ([[0], [1]], [b"x", b""], [2]),
        "renamed": [5],
    }


def test_each_kind_of_feature_of_a_batch(tf):
    schema = {
        "fixed": tf.io.FixedLenFeature([2], tf.int64, [8, 9]),
        "padded": tf.io.FixedLenSequenceFeature([], tf.int64, True, -1),
        "sparse": tf.io.VarLenFeature(tf.int64),
        "ragged": tf.io.RaggedFeature(tf.int64),
    }
    records = [example(tf, **dict.fromkeys(schema, [1, 2])), b""]  # noqa: RUF024
    parsed = tf.io.parse_example(records, schema)
    assert parsed["ragged"].row_splits.dtype == tf.int32
    assert plain(parsed) == {
        "fixed": [[1, 2], [8, 9]],
        "padded": [[1, 2], [-1, -1]],
        "sparse": ([[0, 0], [0, 1]], [1, 2], [2, 2]),
        "ragged": [[1, 2], []],
    }
    assert tf.io.parse_example(tf.constant([], tf.string), schema)["fixed"].shape == [0, 2]


def test_a_sparse_feature_is_sorted_by_its_indices(tf):
    schema = {"grid": tf.io.SparseFeature(["y", "x"], "v", tf.float32, [5, 4])}
    record = example(tf, y=[3, 0], x=[1, 2], v=[0.5, 1.5])
    one, batch = (
        tf.io.parse_single_example(record, schema),
        tf.io.parse_example([b"", record], schema),
    )
    assert plain(one["grid"]) == ([[0, 2], [3, 1]], [1.5, 0.5], [5, 4])
    assert plain(batch["grid"]) == ([[1, 0, 2], [1, 3, 1]], [1.5, 0.5], [2, 5, 4])


def test_static_shapes(tf):
    schema = {
        "fixed": tf.io.FixedLenFeature([2], tf.int64),
        "padded": tf.io.FixedLenSequenceFeature([3], tf.int64, True),
        "sparse": tf.io.VarLenFeature(tf.int64),
        "ragged": tf.io.RaggedFeature(tf.int64),
    }
    records = tf.data.Dataset.from_tensors(b"")
    for dataset, leading in [(records, []), (records.batch(2), [None])]:
        specs = dataset.map(lambda record: tf.io.parse_example(record, schema)).element_spec
        shapes = [specs[key].shape.as_list() for key in schema]
        assert shapes == [leading + shape for shape in ([2], [None, 3], [None], [None])]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (None, "required but could not be found"),
        ([1, 2], "Can't parse serialized Example"),
        ("int64_list", "Can't parse serialized Example"),
        ([1.0], "Data types don't match"),
    ],
)
def test_a_record_that_does_not_fit_fails_alone(tf, values, message):
    schema = {"n": tf.io.FixedLenFeature([], tf.int64)}
    records = [example(tf, n=values if n == 70 else [n]) for n in range(100)]
    dataset = tf.data.Dataset.from_tensor_slices(records)
    found = outcomes(tf, dataset.map(lambda r: tf.io.parse_single_example(r, schema)["n"]), str)
    assert message in found.pop(70)
    assert found == [n for n in range(100) if n != 70]


def test_bad_schemas_are_refused(tf):
    for schema in [
        {},
        {"a": tf.int64},
        {"a": tf.io.FixedLenFeature([None], tf.int64)},
        {"a": tf.io.FixedLenSequenceFeature([], tf.int64)},
    ]:
        with pytest.raises(ValueError):
            tf.io.parse_single_example(b"", schema)
    for feature in [
        tf.io.FixedLenFeature([], tf.int32, 0),
        tf.io.FixedLenFeature([2], tf.int64, 0),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            tf.io.parse_single_example(b"", {"a": feature})
    with pytest.raises(ValueError, match="scalar"):
        tf.io.parse_single_example([b""], {"a": tf.io.VarLenFeature(tf.int64)})


def test_feature_lists(tf):
    schema = {
        "fixed": tf.io.FixedLenSequenceFeature([], tf.int64, allow_missing=True),
        "sparse": tf.io.VarLenFeature(tf.string),
    }
    first = sequence_example(tf, {"n": [1]}, fixed=[[5], [6]], sparse=[[b"a", b"b"], None, [b"c"]])
    context, found, lengths = tf.io.parse_sequence_example(
        [sequence_example(tf, {"n": [0]}), first],
        {"n": tf.io.FixedLenFeature([], tf.int64)},
        schema,
    )
    assert plain((context, lengths)) == ({"n": [0, 1]}, {"fixed": [0, 2]})
    assert plain(found) == {
        "fixed": [[0, 0], [5, 6]],
        "sparse": ([[1, 0, 0], [1, 0, 1], [1, 2, 0]], [b"a", b"b", b"c"], [2, 3, 2]),
    }
    ragged = {"sparse": tf.io.RaggedFeature(tf.string)}
    found = tf.io.parse_single_sequence_example(first, None, ragged)[1]
    assert plain(found) == {"sparse": [[b"a", b"b"], [], [b"c"]]}
    for key, shape in [("absent", []), ("fixed", [2])]:
        wrong = {key: tf.io.FixedLenSequenceFeature(shape, tf.int64)}
        with pytest.raises(tf.errors.InvalidArgumentError, match=key):
            tf.io.parse_single_sequence_example(first, None, wrong)


def varied_records(count):
    draw = random.Random(0)

    def some(make):
        return [make() for _ in range(draw.choice([0, 1, 1, 2, 9, 50]))]

    def number():
        return draw.choice([1, -1]) * draw.getrandbits(draw.choice([3, 7, 8, 30, 63]))

    def word():
        return draw.randbytes(draw.choice([0, 1, 5, 200]))

    return [
        sequence_example(
            minitf,
            {"id": [n], "ids": some(number), "xs": some(draw.random), "é": some(word), "": [1]},
            **{"steps": some(lambda: [number(), number()]), "runs": some(lambda: some(word)[:3])}
            if n % 7
            else {},
        )
        for n in range(count)
    ]


def test_numpy_finds_what_protobuf_finds():
    records = [*varied_records(200), b"", example(minitf, ids="int64_list", xs="float_list")]
    integer, string = minitf.int64, minitf.string
    wanted = [
        ("ids", integer),
        ("xs", minitf.float32),
        ("é", string),
        ("", integer),
        ("no", string),
    ]
    steps = [("steps", integer), ("runs", string), ("no", minitf.float32)]
    ours, theirs = Wire(records).feature_lists(wanted), lists.feature_lists(records, wanted)
    ours += [part for pair in Wire(records).step_lists(steps) for part in pair]
    theirs += [part for pair in lists.step_lists(records, steps) for part in pair]
    for found, expected in zip(ours, theirs, strict=True):
        assert [(a.dtype, a.tolist()) for a in found] == [(a.dtype, a.tolist()) for a in expected]


def test_unusual_encodings_read_as_the_usual_one(tf):
    unpacked = b"\n\x0d\n\x0b\n\x01n\x12\x06\x1a\x04\x08\x01\x08\x02"
    concatenated = example(tf, n=[9]) + example(tf, n=[1, 2])
    records = [example(tf, n=[1, 2])] * 50 + [unpacked, concatenated]
    parsed = tf.io.parse_example(records, {"n": tf.io.FixedLenFeature([2], tf.int64)})
    assert plain(parsed["n"]) == [[1, 2]] * 52


@pytest.mark.parametrize("batch_size", [None, 16])
def test_parsing_is_vectorised_and_the_same_at_any_chunk_size(batch_size):
    io, dataset = minitf.io, minitf.data.Dataset.from_tensor_slices(varied_records(150))
    context = {
        "id": io.FixedLenFeature([], minitf.int64),
        "ids": io.RaggedFeature(minitf.int64),
        "xs": io.FixedLenSequenceFeature([], minitf.float32, True),
        "é": io.VarLenFeature(minitf.string),
    }
    steps = {
        "steps": io.FixedLenSequenceFeature([2], minitf.int64, True),
        "runs": io.VarLenFeature(minitf.string),
    }
    dataset = dataset.batch(batch_size) if batch_size else dataset
    parsed = dataset.map(lambda records: io.parse_sequence_example(records, context, steps))
    expected = [plain(io.parse_sequence_example(records, context, steps)) for records in dataset]
    assert not row_loops(parsed.optimize()._stage.vectorised.function)
    for size in (1, 5, 1000):
        assert outcomes(minitf, in_chunks_of(minitf, size, parsed)) == expected
