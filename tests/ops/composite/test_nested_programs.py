"""Programs whose data has several ragged axes."""

import numpy as np
import pytest


def test_ragged_batch_takes_images_that_differ_in_height_and_width(tf):
    images = tf.data.Dataset.range(1, 3).map(lambda n: tf.ones([n, n + 1, 1], tf.int32))
    (batch,) = images.ragged_batch(2)
    assert batch.to_list() == [np.ones((1, 2, 1)).tolist(), np.ones((2, 3, 1)).tolist()]
    assert batch.to_tensor().numpy()[0, ..., 0].tolist() == [[1, 1, 0], [0, 0, 0]]
    assert batch.ragged_rank == 2


def test_ragged_rows_can_be_batched(tf):
    documents = tf.data.Dataset.from_tensor_slices(["a b. c", "d"])
    words = documents.map(lambda text: tf.strings.split(tf.strings.split(text, ". ")))
    (batch,) = words.batch(2)
    assert batch.to_list() == [[[b"a", b"b"], [b"c"]], [[b"d"]]]
    assert [x.numpy().tolist() for x in batch.nested_row_lengths()] == [[2, 1], [2, 1, 1]]


@pytest.mark.beyond
def test_padded_batch_pads_the_rows_of_a_ragged_tensor(tf):
    rows = tf.data.Dataset.from_tensor_slices(tf.ragged.constant([[1, 2, 3], [4], [], [5, 6]]))
    batches = [batch.numpy().tolist() for batch in rows.padded_batch(2)]
    assert batches == [[[1, 2, 3], [4, 0, 0]], [[0, 0], [5, 6]]]


def test_the_words_of_a_batch_split_into_characters(tf):
    lines = tf.data.Dataset.from_tensor_slices(["to be", "I"]).batch(2)
    (letters,) = lines.map(lambda x: tf.strings.unicode_split(tf.strings.split(x), "UTF-8"))
    assert letters.to_list() == [[[b"t", b"o"], [b"b", b"e"]], [[b"I"]]]


def test_a_batch_of_sequence_examples_parses_to_ragged_steps(tf):
    def record(steps):
        example = tf.train.SequenceExample()
        for step in steps:
            example.feature_lists.feature_list["atoms"].feature.add().int64_list.value.extend(step)
        return example.SerializeToString()

    runs = [[[1, 2], [3]], [[4, 5, 6]]]
    schema = {"atoms": tf.io.RaggedFeature(tf.int64)}
    _, lists, _ = tf.io.parse_sequence_example([record(r) for r in runs], sequence_features=schema)
    assert lists["atoms"].to_list() == runs


def example(tf, **lists):
    made = tf.train.Example()
    for key, values in lists.items():
        made.features.feature[key].int64_list.value.extend(values)
    return made.SerializeToString()


@pytest.mark.parametrize(
    ("kind", "first", "second"),
    [
        ("RowSplits", [0, 2, 2, 3], [0, 1]),
        ("RowLengths", [2, 0, 1], [1]),
        ("RowStarts", [0, 2, 2], [0]),
        ("RowLimits", [2, 2, 3], [1]),
        ("ValueRowIds", [0, 0, 2], [0]),
    ],
)
def test_a_feature_is_cut_into_rows_by_another(tf, kind, first, second):
    partitions = [getattr(tf.io.RaggedFeature, kind)("cuts")]
    schema = {"x": tf.io.RaggedFeature(tf.int64, partitions=partitions)}
    records = [example(tf, x=[1, 2, 3], cuts=first), example(tf, x=[4], cuts=second)]
    assert tf.io.parse_single_example(records[0], schema)["x"].to_list() == [[1, 2], [], [3]]
    assert tf.io.parse_example(records, schema)["x"].to_list() == [[[1, 2], [], [3]], [[4]]]
    parsed = tf.data.Dataset.from_tensor_slices(records * 9).map(
        lambda record: tf.io.parse_single_example(record, schema)["x"]
    )
    assert [x.to_list() for x in parsed] == [[[1, 2], [], [3]], [[4]]] * 9


@pytest.mark.own_api
@pytest.mark.parametrize(
    ("kind", "cuts"),
    [
        *(("RowSplits", cuts) for cuts in ([], [1, 3], [0, 2], [0, 2, 1, 3], [0, 4])),
        *(("RowLengths", cuts) for cuts in ([2], [4, -1], [2**63 - 1, 2**63 - 1, 5])),
        *(("RowStarts", cuts) for cuts in ([], [1], [0, 4])),
        *(("RowLimits", cuts) for cuts in ([2], [2, 1, 3])),
        *(("ValueRowIds", cuts) for cuts in ([0, 0], [1, 0, 1], [-1, 0, 0], [0, 0, 2**63 - 1])),
    ],
)
def test_a_partition_that_does_not_fit_is_named(tf, kind, cuts):
    partitions = [getattr(tf.io.RaggedFeature, kind)("cuts")]
    schema = {"x": tf.io.RaggedFeature(tf.int64, partitions=partitions)}
    with pytest.raises(tf.errors.InvalidArgumentError, match=rf"{kind}\('cuts'\)"):
        tf.io.parse_example([example(tf), example(tf, x=[1, 2, 3], cuts=cuts)], schema)


@pytest.mark.own_api
def test_row_lengths_that_do_not_add_up_fail_their_own_record(tf):
    partitions = [tf.io.RaggedFeature.RowLengths("cuts"), tf.io.RaggedFeature.UniformRowLength(2)]
    schema = {"x": tf.io.RaggedFeature(tf.int64, partitions=partitions)}
    records = [example(tf, x=[1, 2, 3, 4], cuts=cuts) for cuts in ([2], [2, 1], [0, 2])]
    parsed = tf.data.Dataset.from_tensor_slices(records).map(
        lambda record: tf.io.parse_single_example(record, schema)["x"]
    )
    rows = iter(parsed)
    assert next(rows).to_list() == [[[1, 2], [3, 4]]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="'cuts'.* do not cover"):
        next(rows)
    assert next(rows).to_list() == [[], [[1, 2], [3, 4]]]


def test_softmax_normalises_each_row(tf):
    weights = tf.nn.softmax(tf.ragged.constant([[0.0, 0.0], [7.0], [1.0, 1.0, 1.0, 1.0]]))
    assert weights.row_lengths().numpy().tolist() == [2, 1, 4]
    np.testing.assert_allclose(weights.flat_values, [0.5, 0.5, 1] + [0.25] * 4, rtol=1e-5)


@pytest.mark.parametrize("rows", [[[1.0, 2.0], [], [4.0]], [[[1.0], [2.0, 4.0]], [], [[]]]])
def test_gradients_flow_through_map_fn_over_ragged_rows(tf, rows):
    gain = tf.Variable(3.0)
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(tf.map_fn(lambda row: row * gain, tf.ragged.constant(rows)))
    assert float(tape.gradient(total, gain)) == 7


def test_row_splits_and_segment_ids_convert_both_ways(tf):
    ids = tf.ragged.row_splits_to_segment_ids([0, 2, 2, 3])
    assert ids.numpy().tolist() == [0, 0, 2]
    assert tf.ragged.segment_ids_to_row_splits(ids, 4).numpy().tolist() == [0, 2, 2, 3, 3]


def test_items_are_stacked_by_partition(tf):
    stacked = tf.ragged.stack_dynamic_partitions([5, 6, 7], [2, 0, 2], 4)
    assert stacked.to_list() == [[6], [], [5, 7], []]


def test_a_tape_watches_a_tensor_with_two_ragged_axes(tf):
    x = tf.ragged.constant([[[1.0], [2.0, 4.0]], []])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = x * x
    assert tape.gradient(y, x).to_list() == [[[2], [4, 8]], []]


def test_a_ragged_shape_can_be_given_to_other_values(tf):
    shape = tf.shape(rows := tf.ragged.constant([[[1], [2, 3]], [[4]]]))
    assert tf.zeros(shape).to_list() == [[[0], [0, 0]], [[0]]]
    assert tf.reshape(tf.reshape(rows, [-1]) * 2, shape).to_list() == (rows * 2).to_list()
    assert tf.broadcast_to([[[5]], [[6]]], shape).to_list() == [[[5], [5, 5]], [[6]]]
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.broadcast_to([5, 6], shape)


def test_tensors_with_other_rows_are_not_equal(tf):
    is_equal = tf.ragged.constant([[1], [2, 3]]) == tf.ragged.constant([[1], [2], [3]])
    assert not is_equal


def test_a_ragged_batch_of_images_is_resized_to_a_dense_one(tf):
    images = tf.data.Dataset.range(1, 4).map(lambda n: tf.fill([n, n + 1, 3], n))
    (batch,) = images.ragged_batch(3).map(lambda x: tf.image.resize(x, [2, 2]))
    assert batch.numpy().tolist() == [np.full((2, 2, 3), n).tolist() for n in (1, 2, 3)]


def test_assertions_look_at_every_value(tf):
    rows = tf.ragged.constant([[[1.0], [2.0, 3.0]], [[4.0]]])
    tf.debugging.assert_near(rows, rows)
    tf.debugging.assert_less(rows, [[[4.0]], [[5.0]]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="x < y"):
        tf.debugging.assert_less(rows, [[[5.0]], [[4.0]]])


def test_a_ragged_tensor_is_formatted_as_nested_lists(tf):
    numbers = tf.ragged.constant([[[1, 2, 3, 4], [5, 6]], []])
    assert tf.strings.format("{}", numbers, summarize=1).numpy() == b"[[[1, ..., 4], [5, 6]], []]"
    words = tf.ragged.constant([["it's"], []])
    assert tf.strings.format("x={}", [words]).numpy() == rb"x=[['it\'s'], []]"
