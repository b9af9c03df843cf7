import pytest

DENSE = [[0, 7, 0], [0, 0, 0], [8, 0, 9]]


def test_dense_and_sparse_forms_convert_both_ways(tf):
    sparse = tf.sparse.from_dense(DENSE)
    assert sparse.indices.numpy().tolist() == [[0, 1], [2, 0], [2, 2]]
    assert (sparse.shape.as_list(), sparse.dtype) == ([3, 3], tf.int32)
    assert tf.sparse.to_dense(sparse).numpy().tolist() == DENSE
    assert tf.sparse.to_dense(sparse, -1).numpy()[0].tolist() == [-1, 7, -1]


def test_gaps_among_strings_are_empty(tf):
    assert tf.sparse.to_dense(tf.SparseTensor([[1]], ["a"], [2])).numpy().tolist() == [b"", b"a"]


def test_indices_must_be_in_order_and_in_bounds(tf):
    unsorted = tf.SparseTensor([[2], [0]], [1, 2], [3])
    with pytest.raises(tf.errors.InvalidArgumentError, match="out of order"):
        tf.sparse.to_dense(unsorted)
    assert tf.sparse.to_dense(tf.sparse.reorder(unsorted)).numpy().tolist() == [2, 0, 1]
    with pytest.raises(tf.errors.InvalidArgumentError, match="out of bounds"):
        tf.sparse.to_dense(tf.SparseTensor([[3]], [1], [3]))


def test_a_row_with_a_gap_is_not_ragged(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match="ragged"):
        tf.RaggedTensor.from_sparse(tf.sparse.from_dense(DENSE))


def test_a_traced_function_takes_and_returns_sparse_tensors(tf):
    @tf.function(input_signature=[tf.SparseTensorSpec([None, None], tf.int32)])
    def halved(sparse):
        return sparse.with_values(tf.cast(sparse, tf.float32).values / 2), tf.shape(sparse)

    sparse, shape = halved(tf.sparse.from_dense(DENSE))
    assert tf.sparse.to_dense(sparse).numpy().tolist() == [[v / 2 for v in row] for row in DENSE]
    assert shape.numpy().tolist() == [3, 3]
