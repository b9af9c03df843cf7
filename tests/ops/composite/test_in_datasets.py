import pytest

ROWS = [[3, 1, 4], [], [5, 9], [6], [2, 2]]


def test_slices_of_a_ragged_tensor_are_dense_and_batch_back_to_ragged(tf):
    rows = tf.data.Dataset.from_tensor_slices(tf.ragged.constant(ROWS))
    assert rows.element_spec == tf.RaggedTensorSpec([None], tf.int32, 0)
    assert [row.numpy().tolist() for row in rows] == ROWS
    assert [batch.to_list() for batch in rows.batch(2)] == [ROWS[:2], ROWS[2:4], ROWS[4:]]
    assert [row.numpy().tolist() for row in rows.batch(2).unbatch()] == ROWS
    assert [int(total) for total in rows.map(tf.reduce_sum)] == list(map(sum, ROWS))


def test_ragged_batch_leaves_components_of_fixed_shape_dense(tf):
    examples = tf.data.Dataset.range(5).map(lambda n: {"n": n, "upto": tf.range(n)})
    batches = examples.ragged_batch(3)
    assert batches.element_spec == {
        "n": tf.TensorSpec([None], tf.int64),
        "upto": tf.RaggedTensorSpec([None, None], tf.int64),
    }
    assert [batch["upto"].to_list() for batch in batches] == [
        [[], [0], [0, 1]],
        [[0, 1, 2], [0, 1, 2, 3]],
    ]


def test_ragged_batches_pass_through_other_stages(tf):
    batches = tf.data.Dataset.range(12).map(tf.range).ragged_batch(3)
    kept = batches.filter(lambda rows: tf.size(rows) > 3).map(lambda rows: rows[:, -2:] * 10)
    got = sorted(batch.to_list() for batch in kept.cache().shuffle(4, seed=0).prefetch(1))
    assert got == [[[10 * n - 20, 10 * n - 10] for n in range(s, s + 3)] for s in (3, 6, 9)]


def test_a_generator_may_yield_ragged_tensors(tf):
    spec = tf.RaggedTensorSpec([None, None], tf.int32)
    made = tf.data.Dataset.from_generator(
        lambda: (tf.ragged.constant(ROWS[:n]) for n in (1, 3)), output_signature=spec
    )
    assert [rows.to_list() for rows in made] == [ROWS[:1], ROWS[:3]]


def test_a_sparse_tensor_is_sliced_batched_and_unbatched(tf):
    dense = [[0, 7, 0], [0, 0, 0], [8, 0, 9]]
    rows = tf.data.Dataset.from_tensor_slices(tf.sparse.from_dense(dense))
    assert rows.element_spec == tf.SparseTensorSpec([3], tf.int32)
    assert [tf.sparse.to_dense(b).numpy().tolist() for b in rows.batch(2)] == [dense[:2], dense[2:]]
    again = rows.batch(2).unbatch().map(tf.sparse.to_dense)
    assert [row.tolist() for row in again.as_numpy_iterator()] == dense


def test_sparse_batch_widens_every_row_to_one_shape(tf):
    rows = tf.data.Dataset.range(1, 4).map(lambda n: tf.fill([n], n))
    (batch,) = rows.sparse_batch(3, [4])
    assert tf.sparse.to_dense(batch).numpy().tolist() == [[1, 0, 0, 0], [2, 2, 0, 0], [3, 3, 3, 0]]
    with pytest.raises(tf.errors.DataLossError):
        list(rows.sparse_batch(3, [2]))
