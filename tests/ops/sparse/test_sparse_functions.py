"""`tf.sparse` on seeded random tensors, against NumPy on their dense forms."""

import numpy as np
import pytest


def drawn(seed, shape):
    random = np.random.default_rng(seed)
    return (random.integers(-4, 5, shape) * (random.random(shape) < 0.5)).astype(np.float32)


A, B = drawn(1, [3, 4, 2]), drawn(2, [3, 4, 2])
CASES = {
    "add": (lambda s, a, b: s.add(a, b), A + B),
    "add dense": (lambda s, a, b: s.add(B, a), A + B),
    "maximum": (lambda s, a, b: s.maximum(a, b), np.maximum(A, B)),
    "minimum": (lambda s, a, b: s.minimum(a, b), np.minimum(A, B)),
    "times": (lambda s, a, b: a * B[0, :, :1], A * B[0, :, :1]),
    "over": (lambda s, a, b: a / 2.0, A / 2),
    "map_values": (lambda s, a, b: s.map_values(lambda x, y: x * y, a, y=a), A * A),
    "concat": (lambda s, a, b: s.concat(-2, [a, b]), np.concatenate([A, B], 1)),
    "expand_dims": (lambda s, a, b: s.expand_dims(a, 1), A[:, None]),
    "transpose": (lambda s, a, b: s.transpose(a, [1, 2, 0]), A.transpose(1, 2, 0)),
    "computed perm": (lambda s, a, b: s.transpose(a, a.dense_shape * 0 + [2, 1, 0]), A.T),
    "reshape": (lambda s, a, b: s.reshape(a, [-1, 3]), A.reshape(-1, 3)),
    "slice": (lambda s, a, b: s.slice(a, [1, 1, 0], [9, 2, 1]), A[1:, 1:3, :1]),
    "split": (lambda s, a, b: s.split(sp_input=a, num_split=3, axis=1)[1], A[:, 2:3]),
    "retain": (lambda s, a, b: s.retain(a, a.values > 0), np.maximum(A, 0)),
    "reset_shape": (lambda s, a, b: s.reset_shape(a, [4, 5, 3]), np.pad(A, (0, 1))),
    "sum": (lambda s, a, b: s.reduce_sum(a), A.sum()),
    "sum of axes": (lambda s, a, b: s.reduce_sum(a, [0, -1]), A.sum((0, 2))),
    "sparse sum": (lambda s, a, b: s.reduce_sum(a, 1, True, True), A.sum(1, keepdims=True)),
    "max": (
        lambda s, a, b: s.reduce_max(a, 2),
        np.ma.masked_equal(A, 0).max(2).filled(0),
    ),
    "matmul": (
        lambda s, a, b: s.sparse_dense_matmul(s.reshape(a, [3, 8]), B[..., 0], adjoint_a=True),
        A.reshape(3, 8).T @ B[..., 0],
    ),
    "matmul on the right": (
        lambda s, a, b: s.sparse_dense_matmul(B[0], s.reshape(a, [12, 2]), adjoint_b=True),
        B[0] @ A.reshape(12, 2).T,
    ),
    "eye": (lambda s, a, b: s.eye(a.dense_shape[0], 2), np.eye(3, 2)),
}


def dense(tf, x):
    return (tf.sparse.to_dense(x) if isinstance(x, tf.SparseTensor) else x).numpy()


@pytest.mark.parametrize("is_traced", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_a_function_agrees_with_its_dense_form(tf, case, is_traced):
    def function(a, b):
        return CASES[case][0](tf.sparse, a, b)

    if is_traced:
        specs = [tf.SparseTensorSpec([None, None, 2])] * 2
        function = tf.function(function, input_signature=specs, autograph=False)
    found = dense(tf, function(tf.sparse.from_dense(A), tf.sparse.from_dense(B)))
    assert found.tolist() == CASES[case][1].tolist()


def test_small_sums_are_dropped_only_where_entries_meet(tf):
    a, b = tf.sparse.from_dense([0.1, 2, 0, 1]), tf.sparse.from_dense([0, -1.9, 0, 1])
    assert tf.sparse.add(a, b, threshold=0.5).indices.numpy().tolist() == [[0], [3]]


def test_softmax_leaves_the_gaps_out(tf):
    weights = tf.sparse.softmax(tf.sparse.from_dense([[900.0, 0, 900], [0, 0, 0], [0, -5, 0]]))
    assert dense(tf, weights).tolist() == [[0.5, 0, 0.5], [0, 0, 0], [0, 1, 0]]


def test_empty_rows_are_filled(tf):
    words = tf.sparse.from_dense([["", ""], ["", "a"], ["", ""]])
    filled, was_empty = tf.sparse.fill_empty_rows(words, "?")
    assert dense(tf, filled).tolist() == [[b"?", b""], [b"", b"a"], [b"?", b""]]
    assert was_empty.numpy().tolist() == [True, False, True]


def test_labels_become_indicators(tf):
    labels = tf.ragged.constant([[2, 0, 2], []]).to_sparse()
    assert tf.sparse.to_indicator(labels, 3).numpy().tolist() == [[1, 0, 1], [0, 0, 0]]


def test_other_axes_can_grow_to_be_joined(tf):
    parts = [tf.sparse.from_dense([[1]]), tf.sparse.from_dense([[0], [7]])]
    assert dense(tf, tf.sparse.concat(1, parts, True)).tolist() == [[1, 0], [0, 7]]
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError), match="(?i)shapes"):
        tf.sparse.concat(1, parts)


def test_a_batch_of_sparse_rows_can_be_reshaped(tf):
    labels = tf.data.Dataset.range(1, 3).map(lambda n: tf.sparse.from_dense(tf.fill([1, n], n)))
    (batch,) = labels.batch(2).map(lambda s: tf.sparse.reshape(s, [s.dense_shape[0], -1]))
    assert dense(tf, batch).tolist() == [[1, 0], [2, 2]]


@pytest.mark.own_api
@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda s, x: s.reshape(x, [5, -1]), "Cannot reshape"),
        (lambda s, x: s.reshape(x, [-1, -1]), "Cannot reshape"),
        (lambda s, x: s.add(x, s.transpose(x)), "same shapes"),
        (lambda s, x: s.reset_shape(x, [3, 3, 3]), "smaller than"),
        (lambda s, x: s.split(x, 4, 0), "Cannot split"),
        (lambda s, x: x * np.ones(3, np.float32), "does not broadcast"),
        (lambda s, x: s.reduce_sum(s.SparseTensor(x.indices, x.values, [3, 4, 1])), "do not fit"),
    ],
)
def test_shapes_that_do_not_fit_fail_with_the_cause(tf, function, cause):
    traced = tf.function(
        lambda x: function(tf.sparse, x), input_signature=[tf.SparseTensorSpec([None] * 3)]
    )
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        traced(tf.sparse.from_dense(A))


@pytest.mark.parametrize(
    ("function", "wanted"),
    [
        (lambda tf, x: tf.sparse.to_dense(x) * [2.0, 3.0, 5.0], [2, 5]),
        (lambda tf, x: tf.sparse.reduce_sum(x * [2.0, 3.0, 5.0], 1), [2, 5]),
        (lambda tf, x: tf.sparse.sparse_dense_matmul(x, [[2.0], [3.0], [5.0]]), [2, 5]),
        (lambda tf, x: tf.sparse.add(x, x).values, [2, 2]),
    ],
)
def test_gradients_reach_the_values(tf, function, wanted):
    values = tf.ones(2)
    with tf.GradientTape() as tape:
        tape.watch(values)
        y = function(tf, tf.SparseTensor([[0, 0], [1, 2]], values, [2, 3]))
    assert tape.gradient(y, values).numpy().tolist() == wanted


@pytest.mark.own_api
def test_gradients_flow_through_map_fn_over_sparse_rows(tf):
    values = tf.constant([3.0, 4.0, 5.0])
    with tf.GradientTape() as tape:
        tape.watch(values)
        x = tf.SparseTensor([[1, 2], [0, 1], [1, 0]], values, [2, 3])
        y = tf.sparse.to_dense(tf.map_fn(lambda row: row * [1.0, 2.0, 3.0], x))
    assert tape.gradient(y, values).numpy().tolist() == [3, 2, 1]


def test_ids_are_counted_into_a_sparse_tensor(tf):
    ids = tf.ragged.constant([[3, 0, 3], [], [9]], tf.int64)
    counts = tf.sparse.bincount(ids, axis=-1, maxlength=5)
    assert dense(tf, counts).tolist() == [[1, 0, 0, 2, 0], [0] * 5, [0] * 5]
    weighted = tf.sparse.bincount([[1, 2], [1, 1]], [[0.5, 1], [2, 4]], minlength=4)
    assert dense(tf, weighted).tolist() == [0, 6.5, 1, 0]
    present = tf.sparse.bincount(ids.to_sparse(), binary_output=True)
    assert (present.indices.numpy().tolist(), present.dtype) == ([[0], [3], [9]], tf.int64)
    assert dense(tf, tf.math.bincount(ids.to_sparse(), maxlength=4)).tolist() == [1, 0, 0, 2]


def test_a_product_is_sampled_at_some_indices(tf):
    left, right = A[0], B[0].T
    _, values, _ = tf.sparse.sampled_addmm([[0, 1], [3, 2]], [1.0, 2.0], [4, 4], left, right, 10.0)
    assert values.numpy().tolist() == ((left @ right)[[0, 3], [1, 2]] + [10, 20]).tolist()


TABLE = np.array([[1, 2], [3, 4], [5, 8]], np.float32)


def test_rows_are_gathered_and_combined_by_segment(tf):
    arguments = TABLE, [0, 2, 1], [0, 0, 2]
    assert dense(tf, tf.sparse.segment_sum(*arguments)).tolist() == [[6, 10], [0, 0], [3, 4]]
    assert dense(tf, tf.sparse.segment_mean(*arguments, 4))[[0, 3]].tolist() == [[3, 5], [0, 0]]
    np.testing.assert_allclose(tf.sparse.segment_sqrt_n(*arguments)[0] * 2**0.5, [6, 10], 1e-6)


@pytest.mark.parametrize(("combiner", "divisor"), [("sum", 1), ("mean", 7), ("sqrtn", 5)])
def test_bags_of_embeddings_are_weighted(tf, combiner, divisor):
    ids = tf.ragged.constant([[0, 2], [], [1], []], tf.int64).to_sparse()
    bags = tf.nn.embedding_lookup_sparse(TABLE, ids, ids.with_values([3.0, 4, 1]), combiner)
    np.testing.assert_allclose(bags, [[23 / divisor, 38 / divisor], [0, 0], [3, 4]], 1e-6)


def test_safe_bags_leave_out_unknown_ids(tf):
    ids = tf.ragged.constant([[[0, -1, 2], [-1]], [[1], []]], tf.int64).to_sparse()
    table = tf.constant(TABLE)
    bags = tf.nn.safe_embedding_lookup_sparse(table, ids)
    assert bags.numpy().tolist() == [[[3, 5], [0, 0]], [[3, 4], [0, 0]]]
    bags = tf.nn.safe_embedding_lookup_sparse(table, ids, combiner="sum", default_id=0)
    assert bags.numpy().tolist() == [[[6, 10], [1, 2]], [[3, 4], [1, 2]]]
