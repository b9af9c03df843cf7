"""`from_parquet` and `from_arrow`."""

import datetime
import decimal

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

import minitf as tf
from minitf.testing import check_dataset

D = tf.data.Dataset


@pytest.fixture(params=["arrow", "parquet"])
def read(request, tmp_path):
    def through_a_file(table, **options):
        parquet.write_table(pa.table(table), tmp_path / "t.parquet", row_group_size=2)
        return D.from_parquet(tmp_path / "t.parquet", **options)

    return D.from_arrow if request.param == "arrow" else through_a_file


def plain(value):
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return (
        value.to_list() if hasattr(value, "to_list") else np.asarray(value.numpy(), object).tolist()
    )


def column(ds):
    return [plain(row["c"]) for row in ds]


LISTS = [[[1], [], [2, 3]], [], [[4, 5]], [[]]]
PAIRS = [[1.5, 2], [3, 4], [5, 6]]
KINDS = {
    "bool": ([True, False, True], pa.bool_(), tf.TensorSpec([], tf.bool)),
    "uint64": ([2**64 - 1, 0, 1], pa.uint64(), tf.TensorSpec([], tf.uint64)),
    "half": (np.float16([1.5, 2, 3]), pa.float16(), tf.TensorSpec([], tf.float16)),
    "bytes": ([b"a\0", b"", b"\xff"], pa.large_binary(), tf.TensorSpec([], tf.string)),
    "category": (
        [b"a", b"b", b"a"],
        pa.dictionary(pa.int32(), pa.string()),
        tf.TensorSpec([], tf.string),
    ),
    "list": ([[1], [], [2, 3]], pa.list_(pa.int8()), tf.TensorSpec([None], tf.int8)),
    "words": ([[b"a"], [], []], pa.large_list(pa.string()), tf.TensorSpec([None], tf.string)),
    "fixed": (PAIRS, pa.list_(pa.float32(), 2), tf.TensorSpec([2], tf.float32)),
    "list of fixed": (
        [PAIRS, [], PAIRS[:1]],
        pa.list_(pa.list_(pa.float64(), 2)),
        tf.TensorSpec([None, 2], tf.float64),
    ),
    "lists": (LISTS, None, tf.RaggedTensorSpec([None, None], tf.int64)),
    "deeper": ([LISTS, [], LISTS[1:]], None, tf.RaggedTensorSpec([None] * 3, tf.int64)),
    "struct": (
        [{"y": n, "x": {"z": [n]}} for n in range(3)],
        None,
        {"y": tf.TensorSpec([], tf.int64), "x": {"z": tf.TensorSpec([None], tf.int64)}},
    ),
}


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_column(read, name):
    values, kind, spec = KINDS[name]
    ds = read({"c": pa.array(values, kind)})
    assert ds.element_spec == {"c": spec}
    assert column(ds) == list(values)
    assert column(ds.skip(1)) == list(values[1:])
    assert sorted(map(str, column(ds.global_shuffle(seed=1)))) == sorted(map(str, column(ds)))


def test_tensors_and_lists_of_structs(read):
    cube = np.arange(12).reshape(3, 2, 2)
    assert column(read({"c": pa.FixedShapeTensorArray.from_numpy_ndarray(cube)})) == cube.tolist()
    boxes = [[{"x": 1, "y": 2}, {"x": 3, "y": 4}], []]
    assert column(read({"c": boxes})) == [{"x": [1, 3], "y": [2, 4]}, {"x": [], "y": []}]


def test_rows_batch_and_pass_the_general_checks(read):
    ds = read({"text": ["oak", "élm", "", None], "tokens": [[1], [], [2, 3], []], "c": LISTS})
    assert len(ds) == 4 and ds[1]["text"].numpy() == "élm".encode()
    check_dataset(ds)
    (batch,) = ds.take(3).ragged_batch(3)
    assert plain(batch["tokens"]) == [[1], [], [2, 3]] and plain(batch["c"]) == LISTS[:3]


NULLS = [
    ([1.5, 2, None], None, -1, -1),
    (["a", "b", None], None, "", b""),
    ([True, True, None], None, False, False),
    ([[1], [], [2, None]], None, 0, [2, 0]),
    ([[1], [], None], None, 0, []),
    ([[1], [], None], None, [], []),
    ([[1], [], None], None, np.array([7, 8]), [7, 8]),
    ([[[1]], [], [[2], None]], None, 0, [[2], []]),
    ([{"x": 1}, {"x": 2}, None], None, {"x": 9}, {"x": 9}),
    ([[1, 2], [3, 4], [5, None]], pa.list_(pa.int64(), 2), 0, [5, 0]),
]


@pytest.mark.parametrize(("values", "kind", "default", "filled"), NULLS)
def test_a_null_fails_its_row_unless_it_has_a_default(read, values, kind, default, filled):
    table = {"c": pa.array([*values, values[0]], kind)}
    with pytest.raises(tf.errors.InvalidArgumentError, match="Row 2 of .* column 'c"):
        list(read(table))
    sound = column(read(table).ignore_errors())
    assert column(read(table, defaults={"c": default})) == [*sound[:2], filled, sound[2]]
    shuffled = read(table).global_shuffle(seed=1).repeat(4).ignore_errors()
    assert sorted(map(str, column(shuffled))) == sorted(map(str, sound * 4))


def test_a_null_list_of_fixed_size_keeps_its_neighbours_in_place():
    table = {"c": pa.array([[1, 2], None, [5, 6]], pa.list_(pa.int64(), 2))}
    assert column(D.from_arrow(table).ignore_errors()) == [[1, 2], [5, 6]]
    assert column(D.from_arrow(table, defaults={"c": 0}))[1:] == [[0, 0], [5, 6]]
    assert column(D.from_arrow(table, defaults={"c": [3, 4]}))[1:] == [[3, 4], [5, 6]]


@pytest.mark.parametrize("value", [datetime.datetime(2020, 1, 1), decimal.Decimal("1.5"), None])
def test_a_type_with_no_tensor_form_is_named_and_can_be_left_out(read, value):
    with pytest.raises(tf.errors.InvalidArgumentError, match="'odd' of .* no tensor form"):
        read({"c": [1], "odd": [value]})
    assert column(read({"c": [1], "odd": [value]}, columns=["c"])) == [1]


@pytest.mark.parametrize(
    "options",
    [
        {"columns": ["d"]},
        {"defaults": {"d": 1}},
        {"defaults": {"c": 1.5}},
        {"defaults": {"c": "x"}},
    ],
)
def test_wrong_arguments_are_refused_by_column(read, options):
    with pytest.raises(tf.errors.InvalidArgumentError, match="'[cd]'"):
        read({"c": [1]}, **options)


def test_schemas_must_agree_on_the_columns_that_are_read(tmp_path):
    parquet.write_table(pa.table({"c": ["a"], "size": [1]}), tmp_path / "1.parquet")
    other = {"size": [1.5], "c": pa.array(["b"], pa.large_string())}
    parquet.write_table(pa.table(other), tmp_path / "2.parquet")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"2\.parquet has column 'size'"):
        D.from_parquet(tmp_path / "*.parquet")
    assert column(D.from_parquet(tmp_path / "*.parquet", ["c"])) == [b"a", b"b"]


@pytest.mark.parametrize("spoil", [lambda data: data[:-9], lambda _: b"", lambda _: b"a,b\n" * 9])
def test_a_cut_or_foreign_file_is_named(tmp_path, spoil):
    parquet.write_table(pa.table({"c": [1]}), path := tmp_path / "t.parquet")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(tf.errors.DataLossError, match=r"t\.parquet"):
        D.from_parquet(path)


def test_damage_costs_only_its_row_group_and_only_if_its_column_is_read(tmp_path):
    table, path = pa.table({"c": range(6), "d": range(6)}), tmp_path / "t.parquet"
    parquet.write_table(table, path, row_group_size=2, write_page_checksum=True)
    chunk, data = parquet.read_metadata(path).row_group(1).column(1), bytearray(path.read_bytes())
    data[chunk.data_page_offset - 1] ^= 1
    path.write_bytes(data)
    assert column(D.from_parquet(path, ["c"])) == list(range(6))
    with pytest.raises(tf.errors.DataLossError, match=r"t\.parquet, row group 1"):
        list(ds := D.from_parquet(path))
    assert sorted(column(ds.global_shuffle(seed=1).repeat(4).ignore_errors())[:4]) == [0, 1, 4, 5]
