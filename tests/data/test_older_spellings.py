"""The functions of `tf.data.experimental` and `tf.raw_ops` that methods have replaced."""

import numpy as np
import pytest
from expressions import table

PIPELINES = {
    "tf.data.experimental.Counter(5, 2).take(2)": [5, 7],
    "tf.data.experimental.RandomDataset(1).take(2).map(lambda x: x >= 0)": [True, True],
    "tf.data.experimental.from_list([[1], [2, 3]])": [[1], [2, 3]],
    "tf.data.experimental.choose_from_datasets([ds.take(1), ds], ds.map(parity))": [0, 0, 1],
    "tf.data.experimental.sample_from_datasets([ds.take(1), ds], [0.0, 1.0])": [0, 1, 2, 3],
    "ds.map(parity, tf.data.experimental.AUTOTUNE).apply(tf.data.experimental.unique())": [0, 1],
    "ds.apply(tf.data.experimental.enumerate_dataset(5)).map(lambda i, x: i)": [5, 6, 7, 8],
    "ds.apply(tf.data.experimental.take_while(lambda x: x < 2))": [0, 1],
    "ds.apply(tf.data.experimental.scan(np.int64(0), lambda s, x: (s + x, s)))": [0, 0, 1, 3],
    "ds.batch(3).apply(tf.data.experimental.unbatch())": [0, 1, 2, 3],
    "ds.map(lambda x: 6 // x).apply(tf.data.experimental.ignore_errors())": [6, 3, 2],
    "ds.apply(tf.data.experimental.group_by_window(parity, lambda _, w: w.batch(2), 2))": [
        [0, 2],
        [1, 3],
    ],
    "rows.apply(tf.data.experimental.bucket_by_sequence_length(tf.size, [2], [2, 2]))": [
        [[0], [0]],
        [[0, 1, 0], [0, 1, 2]],
    ],
    "rows.apply(tf.data.experimental.dense_to_ragged_batch(4)).map(lambda x: x.row_lengths())": [
        [0, 1, 2, 3]
    ],
    "rows.apply(tf.data.experimental.dense_to_sparse_batch(4, [3])).map(lambda x: x.values)": [
        [0, 0, 1, 0, 1, 2]
    ],
    "ds.apply(tf.data.experimental.rejection_resample(parity, [0.5] * 2, [0.5] * 2))"
    ".map(lambda label, x: x)": [0, 1, 2, 3],
    "ds.apply(tf.data.experimental.snapshot(folder)).batch(4).map(tf.sort)": [[0, 1, 2, 3]],
    "ds.save(folder) or tf.data.experimental.load(folder)": [0, 1, 2, 3],
}
RAW = {
    "tf.raw_ops.TensorDataset(components=[np.int64(7)], output_shapes=[[]])": 7,
    "tf.raw_ops.TensorSliceDataset(components=[np.int64([7, 8])], output_shapes=[[]])": 15,
    "tf.raw_ops.BatchDatasetV2("
    "input_dataset=three, batch_size=2, drop_remainder=True, **vectors)": 3,
    "tf.raw_ops.ShuffleDataset(input_dataset=three, buffer_size=3, seed=1, seed2=2, **scalars)": 6,
    "tf.raw_ops.ZipDataset(input_datasets=[three], **scalars)": 6,
    "tf.raw_ops.FilterDataset("
    "input_dataset=three, other_arguments=[], predicate=big, **scalars)": 5,
}


@table(PIPELINES)
def test_pipelines(tf, expression, expected, tmp_path):
    ds = tf.data.Dataset.range(4)
    names = {"tf": tf, "np": np, "ds": ds, "rows": ds.map(tf.range), "folder": str(tmp_path)}
    found = eval(expression, {**names, "parity": lambda x: x % 2})
    assert [x.numpy().tolist() for x in found] == expected


@table(RAW)
def test_the_sum_of_a_raw_dataset(tf, expression, expected):
    names = {"three": tf.data.experimental.to_variant(tf.data.Dataset.range(1, 4))}
    names["big"] = tf.function(lambda x: x > 1).get_concrete_function(tf.TensorSpec([], tf.int64))
    for name, shape in ("scalars", []), ("vectors", [None]):
        names[name] = {"output_types": [tf.int64], "output_shapes": [shape]}
    spec = tf.TensorSpec([None] * ("vectors" in expression), tf.int64)
    ds = tf.data.experimental.from_variant(eval(expression, {"tf": tf, "np": np, **names}), spec)
    assert sum(x.numpy().sum() for x in ds) == expected


@pytest.mark.beyond
def test_the_first_raw_batch_op_keeps_the_remainder(tf):
    three = tf.data.experimental.to_variant(tf.data.Dataset.range(3))
    vectors = {"output_types": [tf.int64], "output_shapes": [[None]]}
    batches = tf.raw_ops.BatchDataset(input_dataset=three, batch_size=2, **vectors)
    ds = tf.data.experimental.from_variant(batches, tf.TensorSpec([None], tf.int64))
    assert [x.numpy().tolist() for x in ds] == [[0, 1], [2]]


def test_datasets_and_iterators_describe_themselves(tf):
    ds, element = tf.data.Dataset.range(3), tf.TensorSpec([], tf.int64)
    assert tf.data.experimental.get_structure(ds) == element
    assert tf.data.DatasetSpec(element).is_compatible_with(ds)
    assert tf.type_spec_from_value(iter(ds)) == tf.data.IteratorSpec(element)
    assert isinstance(element, tf.TypeSpec)
    assert isinstance(iter(ds), tf.data.Iterator)
    assert isinstance(ds.as_numpy_iterator(), tf.data.NumpyIterator)
    assert ds.repeat().cardinality() == tf.data.experimental.INFINITE_CARDINALITY
    assert ds.filter(lambda x: x > 0).cardinality() == tf.data.experimental.UNKNOWN_CARDINALITY


def test_groups_of_options_change_no_element(tf):
    options = tf.data.Options()
    options.autotune = tf.data.experimental.AutotuneOptions()
    options.experimental_distribute = tf.data.experimental.DistributeOptions()
    options.experimental_optimization = tf.data.experimental.OptimizationOptions()
    options.experimental_service = tf.data.experimental.ServiceOptions()
    options.experimental_external_state_policy = tf.data.experimental.ExternalStatePolicy.IGNORE
    options.autotune.enabled = False
    ds = tf.data.Dataset.range(2).with_options(options)
    assert list(ds.as_numpy_iterator()) == [0, 1]
    assert ds.options().autotune.enabled is False


def test_tables_are_filled_from_datasets(tf):
    words = tf.data.Dataset.from_tensor_slices(["a", "b"])
    pairs = tf.data.Dataset.zip(words, tf.data.Dataset.range(2))
    for found in (
        tf.lookup.StaticHashTable(tf.data.experimental.DatasetInitializer(pairs), -1),
        tf.data.experimental.table_from_dataset(pairs, default_value=-1),
        tf.data.experimental.index_table_from_dataset(words),
    ):
        assert found.lookup(tf.constant(["b", "z"])).numpy().tolist() == [1, -1]
