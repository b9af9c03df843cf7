"""tf.data's older transformations, and the rest of `tf.data.experimental`."""

import contextlib
import sqlite3

import numpy as np
import pytest
from helpers import values

import minitf


def test_map_and_batch_maps_and_then_batches(tf):
    both = tf.data.experimental.map_and_batch(lambda x: x * 3, 2, drop_remainder=True)
    assert values(tf.data.Dataset.range(5).apply(both)) == [[0, 3], [6, 9]]
    with pytest.raises(ValueError, match="num_parallel_batches"):
        tf.data.experimental.map_and_batch(abs, 2, num_parallel_batches=1, num_parallel_calls=1)


def test_shuffle_and_repeat_keeps_its_passes_apart(tf):
    found = values(
        tf.data.Dataset.range(20).apply(tf.data.experimental.shuffle_and_repeat(9, 2, 1))
    )
    assert sorted(found[:20]) == sorted(found[20:]) == list(range(20)) and found[:20] != found[20:]


def test_parallel_interleave_takes_turns(tf):
    def copies(n):
        return tf.data.Dataset.from_tensors(n).repeat(n)

    mix = tf.data.experimental.parallel_interleave(copies, 2, 2)
    counts = tf.data.Dataset.from_tensor_slices(np.int64([3, 0, 4, 1, 2]))
    assert values(counts.apply(mix)) == values(counts.interleave(copies, 2, 2))


def test_group_by_reducer_folds_each_key(tf):
    mean = tf.data.experimental.Reducer(
        lambda key: (100 * key, 0),
        lambda state, pair: (state[0] + pair[1], state[1] + 1),
        lambda total, count: total // tf.cast(count, tf.int64),
    )
    pairs = tf.data.Dataset.range(7).map(lambda x: (-x % 3, x))
    grouped = pairs.apply(tf.data.experimental.group_by_reducer(lambda key, _: key, mean))
    assert values(grouped) == [3, 53, 102]


def test_moving_to_the_cpu_keeps_the_elements(tf):
    moved = tf.data.Dataset.range(3).apply(tf.data.experimental.copy_to_device("/cpu:0"))
    assert values(moved.apply(tf.data.experimental.prefetch_to_device("/cpu:0"))) == [0, 1, 2]


@pytest.mark.parametrize("wrap", ["eager", "traced"])
def test_batched_features_are_read_from_what_a_dataset_wrote(tf, tmp_path, wrap):
    def record(n):
        lists = {"x": [n], "y": [-n]}
        features = {k: tf.train.Feature(int64_list={"value": v}) for k, v in lists.items()}
        return tf.train.Example(features={"feature": features}).SerializeToString()

    def write(records):
        tf.data.experimental.TFRecordWriter(path, "GZIP").write(records)

    path, records = (
        str(tmp_path / "a"),
        tf.data.Dataset.from_tensor_slices([*map(record, range(3))]),
    )
    (write if wrap == "eager" else tf.function(write))(records)
    features = dict.fromkeys("xy", tf.io.FixedLenFeature([], tf.int64))
    batches = tf.data.experimental.make_batched_features_dataset(
        path, 4, features, label_key="y", reader_args=["GZIP"], num_epochs=2, shuffle=False
    )
    assert list(batches.element_spec[0]) == ["x"]
    assert values(batches.map(lambda rest, y: rest["x"] - y)) == [[0, 2, 4, 0], [2, 4]]
    with pytest.raises(TypeError):
        records.apply(tf.data.experimental.parse_example_dataset(features))


def test_tables_are_filled_from_datasets(tf):
    words, experimental = tf.data.Dataset.from_tensor_slices(["a", "b", "c"]), tf.data.experimental
    asked = tf.constant(["c", "a", "z"])

    def found(table):
        return table.lookup(asked).numpy().tolist()

    assert found(experimental.index_table_from_dataset(words, vocab_size=2)) == [-1, 0, -1]
    assert found(experimental.index_table_from_dataset(words, num_oov_buckets=1)) == [2, 0, 3]
    pairs = words.map(lambda word: (word, word + "!"))
    assert found(experimental.table_from_dataset(pairs, default_value="?")) == [b"c!", b"a!", b"?"]
    table = tf.lookup.StaticHashTable(experimental.DatasetInitializer(pairs), "")
    assert found(table) == [b"c!", b"a!", b""]
    with pytest.raises(ValueError, match="default_value"):
        experimental.table_from_dataset(pairs)


@pytest.fixture
def database(tmp_path):
    path = str(tmp_path / "people #1.db")
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE people (name TEXT, age INTEGER, height REAL)")
        connection.execute("INSERT INTO people VALUES ('Ann', 30, 1.5), (NULL, NULL, 2)")
    return path


def test_an_sql_query_gives_its_rows(tf, database):
    def rows(query):
        types = tf.string, tf.int32, tf.float64
        return tf.data.experimental.SqlDataset("sqlite", database, query, types).as_numpy_iterator()

    assert list(rows("SELECT * FROM people")) == [(b"Ann", 30, 1.5), (b"", 0, 2.0)]
    with pytest.raises(tf.errors.InvalidArgumentError):
        list(rows("SELECT name FROM people"))


def test_an_sql_query_cannot_write(database):
    query = "DELETE FROM people RETURNING age"
    with pytest.raises(minitf.errors.InvalidArgumentError, match="readonly"):
        list(minitf.data.experimental.SqlDataset("sqlite", database, query, (minitf.int32,)))


def test_groups_of_options_can_be_assigned(tf):
    options, experimental = tf.data.Options(), tf.data.experimental
    for group, make, name, value in [
        ("autotune", experimental.AutotuneOptions, "enabled", False),
        ("experimental_distribute", experimental.DistributeOptions, "num_devices", 2),
        ("experimental_optimization", experimental.OptimizationOptions, "map_fusion", True),
        ("experimental_service", experimental.ServiceOptions, "pinned", True),
        ("threading", experimental.ThreadingOptions, "private_threadpool_size", 2),
    ]:
        setattr(settings := make(), name, value)
        setattr(options, group, settings)
        assert getattr(getattr(options, group), name) == value


def test_functions_take_their_dataset_by_name(tf, tmp_path):
    ds = tf.data.Dataset.range(7, 8)
    assert int(tf.data.experimental.get_single_element(dataset=ds)) == 7
    assert int(tf.data.experimental.get_next_as_optional(iterator=iter(ds)).get_value()) == 7
    tf.data.experimental.save(dataset=ds, path=str(tmp_path))
    assert values(tf.data.Dataset.load(str(tmp_path))) == [7]


def test_random_access_counts_through_a_cached_filter(tf):
    odd = tf.data.Dataset.range(9).filter(lambda x: x % 2 == 1).cache()
    assert [int(tf.data.experimental.at(odd, index)) for index in (2, 0)] == [5, 1]
    with pytest.raises(tf.errors.OutOfRangeError):
        tf.data.experimental.at(odd, 4)


def test_every_index_into_a_cache_sees_the_same_pass():
    mixed = minitf.data.Dataset.range(20).filter(lambda x: x > 0).shuffle(20).cache()
    assert [int(minitf.data.experimental.at(mixed, i)) for i in range(19)] == values(mixed)


def test_each_inner_dataset_may_name_its_own_cache_file(tf, tmp_path):
    reads = tf.Variable(0)

    def cached(name):
        counted = tf.data.Dataset.range(2).map(lambda _: reads.assign_add(1))
        return counted.cache(tf.strings.join([str(tmp_path), name], "/"))

    ds = tf.data.Dataset.from_tensor_slices(["left", "right"]).flat_map(cached)
    assert values(ds) == values(ds) == [1, 2, 3, 4]


def test_an_optional_is_made_from_a_value_or_empty(tf):
    Optional = tf.experimental.Optional

    @tf.function
    def positive(x):
        return Optional.from_value({"x": x}) if x > 0 else Optional.empty({"x": tf.TensorSpec([])})

    some, none = positive(tf.constant(4.0)), positive(tf.constant(-4.0))
    assert some.has_value() and float(some.get_value()["x"]) == 4 and not none.has_value()
    assert tf.OptionalSpec.from_value(none) == tf.OptionalSpec({"x": tf.TensorSpec([])})
    with pytest.raises(tf.errors.InvalidArgumentError):
        none.get_value()


@pytest.mark.parametrize("count", [1, 2])
def test_a_gradient_passes_through_an_optional(tf, count):
    x = tf.constant(3.0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = tf.experimental.Optional.from_value((x * x,) * count).get_value()[0]
    assert float(tape.gradient(y, x)) == 6
