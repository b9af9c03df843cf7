import numpy as np
import pytest

ROWS = [[3, 1, 4, 1], [], [5, 9, 2], [6], []]
VALUES = [3, 1, 4, 1, 5, 9, 2, 6]


def listed(tensor):
    return tensor.to_list() if hasattr(tensor, "to_list") else tensor.numpy().tolist()


@pytest.fixture(params=["eager", "traced"])
def on_rows(tf, request):
    """Calls a function on ROWS: directly, or traced without knowing how many rows there are."""

    def call(function):
        if request.param == "traced":
            spec = tf.RaggedTensorSpec([None, None], tf.int32)
            function = tf.function(function, input_signature=[spec], autograph=False)
        return listed(function(tf.ragged.constant(ROWS)))

    return call


def test_every_way_to_give_the_rows_agrees(tf):
    ragged = tf.RaggedTensor
    padded = [row + [0] * (4 - len(row)) for row in ROWS]
    for made in (
        ragged.from_row_splits(VALUES, [0, 4, 4, 7, 8, 8]),
        ragged.from_row_lengths(VALUES, [4, 0, 3, 1, 0]),
        ragged.from_row_starts(VALUES, [0, 4, 4, 7, 8]),
        ragged.from_row_limits(VALUES, [4, 4, 7, 8, 8]),
        ragged.from_value_rowids(VALUES, [0, 0, 0, 0, 2, 2, 2, 3], nrows=5),
        ragged.from_tensor(padded, padding=0),
        ragged.from_tensor(padded, lengths=[4, 0, 3, 1, 0]),
        ragged.from_sparse(tf.sparse.from_dense(padded)),
    ):
        assert made.to_list() == ROWS
        assert (made.shape.as_list(), made.row_splits.dtype) == ([5, None], tf.int64)
    assert tf.ragged.stack([tf.constant(row, tf.int32) for row in ROWS]).to_list() == ROWS


@pytest.mark.parametrize("splits", [[1, 8], [0, 5, 4, 8], [0, 7]])
def test_rows_must_cover_the_values(tf, splits):
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError)):
        tf.RaggedTensor.from_row_splits(VALUES, splits)


def test_the_partition_can_be_read_back(on_rows):
    assert on_rows(lambda x: x.row_lengths()) == [4, 0, 3, 1, 0]
    assert on_rows(lambda x: x.value_rowids()) == [0, 0, 0, 0, 2, 2, 2, 3]
    assert on_rows(lambda x: x.bounding_shape()) == [5, 4]
    assert on_rows(lambda x: x.nrows()) == 5


def test_to_tensor_pads_and_cuts(on_rows):
    assert on_rows(lambda x: x.to_tensor(-1)) == [(row + [-1] * 4)[:4] for row in ROWS]
    assert on_rows(lambda x: x.to_tensor(shape=[6, 2])) == [[*r, 0, 0][:2] for r in [*ROWS, []]]


@pytest.mark.parametrize("key", [slice(2), slice(-2, None), slice(1, -1), slice(None, None, -2)])
def test_slices_are_pythons(on_rows, key):
    assert on_rows(lambda x: x[key]) == ROWS[key]
    assert on_rows(lambda x: x[:, key]) == [row[key] for row in ROWS]
    assert on_rows(lambda x: x[-3, key]) == ROWS[-3][key]


def test_one_place_cannot_be_taken_from_every_row(tf):
    with pytest.raises(ValueError, match=r"(?i)ragged|rows differ"):
        tf.ragged.constant(ROWS)[:, 0]


def test_elementwise_ops_keep_the_rows(tf, on_rows):
    assert on_rows(lambda x: x * x - 1) == [[v * v - 1 for v in row] for row in ROWS]
    assert on_rows(lambda x: tf.cast(x, tf.float32) / 2) == [[v / 2 for v in row] for row in ROWS]
    assert on_rows(lambda x: tf.where(x > 3, x, 0)) == [[v * (v > 3) for v in row] for row in ROWS]
    shifted = [[v + index for v in row] for index, row in enumerate(ROWS)]
    assert on_rows(lambda x: x + tf.range(5)[:, None]) == shifted


def test_operands_must_have_the_same_rows(tf):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.ragged.constant([[1, 2], [3, 4, 5]]) + tf.ragged.constant([[1, 2, 3], [4, 5]])


def test_reductions(tf, on_rows):
    assert on_rows(lambda x: tf.reduce_sum(x, 1)) == list(map(sum, ROWS))
    assert on_rows(lambda x: tf.reduce_sum(x, 0)) == [14, 10, 6, 1]
    assert on_rows(lambda x: tf.reduce_max(x, 1)) == [4, -(2**31), 9, 6, -(2**31)]
    assert on_rows(tf.reduce_sum) == 31
    means = on_rows(lambda x: tf.reduce_mean(x, 1))
    np.testing.assert_allclose(means, [2.25, np.nan, 16 / 3, 6, np.nan])


def test_joining_gathering_and_masking(tf, on_rows):
    assert on_rows(lambda x: tf.concat([x, x], 0)) == ROWS * 2
    marked = on_rows(lambda x: tf.concat([tf.fill([x.nrows(), 1], -1), x], 1))
    assert marked == [[-1, *row] for row in ROWS]
    assert on_rows(lambda x: tf.gather(x, [2, 1, 2])) == [ROWS[2], [], ROWS[2]]
    assert on_rows(lambda x: tf.gather(tf.range(10) * 2, x)) == [[2 * v for v in r] for r in ROWS]
    assert on_rows(lambda x: tf.ragged.boolean_mask(x, x > 3)) == [[4], [], [5, 9], [6], []]
    assert on_rows(lambda x: tf.ragged.range(x.row_lengths())) == [[*range(len(r))] for r in ROWS]


def test_one_trace_serves_rows_of_any_lengths(tf):
    total = tf.function(lambda x: tf.reduce_sum(x, 1), autograph=False)
    assert listed(total(tf.ragged.constant([[1], [2, 3]]))) == [1, 5]
    assert listed(total(tf.ragged.constant([[1, 2, 3], []]))) == [6, 0]
    assert total.experimental_get_tracing_count() == 1


def test_a_loop_can_carry_ragged_rows(tf):
    @tf.function
    def doubled(rows, times):
        for _ in tf.range(times):
            rows = tf.concat([rows, rows], 1) if tf.size(rows) < 6 else rows + 1
        return rows

    rows = tf.ragged.constant([[1], [2, 3]])
    traced = doubled.get_concrete_function(tf.RaggedTensorSpec([None, None], tf.int32), 2)
    assert traced(rows, 2).to_list() == [[2, 2], [3, 4, 3, 4]]


def test_gradients_reach_the_embeddings_of_a_bag_of_words(tf):
    embeddings = tf.Variable(np.ones((3, 2), np.float32))
    with tf.GradientTape() as tape:
        bags = tf.reduce_mean(tf.gather(embeddings, tf.ragged.constant([[0, 2], [2]])), 1)
    slopes = tf.convert_to_tensor(tape.gradient(bags, embeddings))
    assert listed(slopes) == [[0.5, 0.5], [0, 0], [1.5, 1.5]]


def test_a_computed_shape_must_fit_the_dense_axes(tf):
    rows = tf.ragged.constant([[[1, 2, 3]], []], ragged_rank=1)
    padded = tf.function(lambda shape: rows.to_tensor(shape=shape))
    assert padded(tf.constant([2, 2, 3])).shape == padded(tf.constant([2, 2, -1])).shape
    with pytest.raises(tf.errors.InvalidArgumentError, match="shape"):
        padded(tf.constant([2, 2, 1]))


def test_a_sparse_entry_beyond_the_last_row_is_refused(tf):
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError), match="3"):
        tf.RaggedTensor.from_sparse(tf.SparseTensor([[0, 0], [3, 0]], [1, 2], [2, 1]))


def test_a_range_may_span_more_than_its_dtype_holds(tf):
    ranges = tf.ragged.range([1 - 2**31], [2**31 - 1], [2**30])
    assert ranges.to_list() == [list(range(1 - 2**31, 2**31 - 1, 2**30))]
