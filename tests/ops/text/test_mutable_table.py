"""A table that changes."""

import pytest


def test_words_are_counted_in_a_traced_loop(tf):
    counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.int64, 0)

    @tf.function
    def count(batches):
        for batch in batches:
            words, _, times = tf.unique_with_counts(batch, tf.int64)
            counts.insert(words, counts.lookup(words) + times)
        return counts.size()

    assert int(count(tf.data.Dataset.from_tensor_slices(["a", "b\0", "a", "c", "a"]).batch(3))) == 3
    counts.remove(tf.constant(["c", "absent"]))
    keys, values = (each.numpy().tolist() for each in counts.export())
    assert sorted(zip(keys, values)) == [(b"a", 3), (b"b\0", 1)]
    assert counts[tf.constant([["a"], ["z"]])].numpy().tolist() == [[3], [0]]


def test_values_have_the_shape_of_the_default(tf):
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.float32, [0.0, -1.0])
    assert [each.shape for each in table.export()] == [[0], [0, 2]]
    keys = tf.constant([7, 8], tf.int64)
    table.insert(keys[:1], tf.constant([[1.0, 2.0]]))
    assert table.lookup(keys).numpy().tolist() == [[1, 2], [0, -1]]
    assert table.lookup(keys, tf.fill([2, 2], 9.0)).numpy().tolist() == [[1, 2], [9, 9]]
    with pytest.raises(tf.errors.InvalidArgumentError):
        table.insert(keys, tf.constant([1.0, 2.0]))


def test_an_initializer_may_leave_a_static_table_empty(tf):
    class Nothing(tf.lookup.KeyValueTensorInitializer):
        def initialize(self, table):
            pass

    table = tf.lookup.StaticHashTable(Nothing(["a"], [1]), -1)
    assert int(table.size()) == 0
    with pytest.raises(tf.errors.FailedPreconditionError):
        table.lookup(tf.constant("a"))


def test_a_dense_table_refuses_its_two_marks_as_keys(tf):
    table = tf.lookup.experimental.DenseHashTable(tf.string, tf.int64, -1, "", "$")
    table.insert_or_assign(tf.constant(["a", "b"]), tf.constant([7, 8], tf.int64))
    table.erase(tf.constant(["b"]))
    assert table.lookup(tf.constant(["a", "b"])).numpy().tolist() == [7, -1]
    for mark in ("", "$"):
        with pytest.raises(tf.errors.InvalidArgumentError, match="_key"):
            table.lookup(tf.constant([mark]))


def test_a_key_may_be_a_scalar(tf):
    table = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
    table.insert(tf.constant("a"), tf.constant(1))
    words = tf.data.Dataset.from_tensor_slices(["a", "b"])
    assert list(words.map(table.lookup).as_numpy_iterator()) == [1, -1]
