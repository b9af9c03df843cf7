"""IndexedSlices, and the Variables that take them."""

import copy

import pytest

SCATTERS = {"add": 11, "sub": 1, "mul": 36, "div": 1, "max": 6, "min": 2}


@pytest.mark.parametrize(("kind", "expected"), SCATTERS.items())
@pytest.mark.parametrize("is_traced", [False, True])
def test_a_row_takes_each_of_its_updates(tf, kind, expected, is_traced):
    rows = tf.Variable([[1.0], [6.0]])

    def update(slices):
        getattr(rows, f"scatter_{kind}")(slices)

    slices = tf.IndexedSlices(tf.constant([[2.0], [3.0]]), tf.constant([1, 1]))
    (tf.function(update) if is_traced else update)(slices)
    assert rows.numpy().tolist() == [[1], [expected]]


def test_updates_by_a_scalar_and_within_each_row(tf):
    rows = tf.Variable([[1, 2], [3, 4]])
    assert rows.scatter_update(tf.IndexedSlices(7, [0])).numpy().tolist() == [[7, 7], [3, 4]]
    rows.batch_scatter_update(tf.IndexedSlices([[9], [8]], [[1], [0]]))
    assert rows.numpy().tolist() == [[7, 9], [8, 4]]
    with pytest.raises(tf.errors.InvalidArgumentError):
        rows.scatter_add(tf.IndexedSlices([[1, 1]], [2]))
    with pytest.raises(TypeError):
        rows.scatter_add(tf.constant([[1, 1]]))


def test_slices_stand_for_a_dense_tensor(tf):
    slices = tf.IndexedSlices(tf.ones([2, 1]), tf.constant([1, 1]), tf.constant([3, 1]))
    spec = tf.IndexedSlicesSpec([3, 1], tf.float32, tf.int32, tf.int32, [2])
    assert tf.type_spec_from_value(slices) == spec
    negated = tf.function(lambda x: -x, input_signature=[spec])(slices)
    assert tf.convert_to_tensor(negated).numpy().tolist() == [[0], [-2], [0]]
    assert tf.square(slices).numpy().tolist() == [[0], [4], [0]]
    with pytest.raises(ValueError, match="dense_shape"):
        tf.convert_to_tensor(tf.IndexedSlices(tf.ones([1]), tf.constant([0])))


def test_a_variable_remembers_how_replicas_would_share_it(tf):
    on_read, total = tf.VariableSynchronization.ON_READ, tf.VariableAggregation.SUM
    count = copy.deepcopy(tf.Variable(0.0, synchronization=on_read, aggregation=total))
    assert (count.trainable, count.synchronization, count.aggregation) == (False, on_read, total)
    assert tf.Variable(1, None, True, None, "v", None, tf.int64).dtype == tf.int64


def test_a_mask_drops_the_slices_that_it_names(tf):
    slices = tf.IndexedSlices(tf.constant([[1], [2], [3]]), tf.constant([7, 0, 4]), [9, 1])
    kept = tf.sparse.mask(slices, [5, 0])
    assert (kept.indices.numpy().tolist(), kept.values.numpy().tolist()) == ([7, 4], [[1], [3]])
