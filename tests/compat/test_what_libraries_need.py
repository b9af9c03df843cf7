"""Loose corners of TensorFlow's API, on which Keras and published pipelines lean."""

import pytest


def test_a_map_may_create_variables_only_once(tf):
    made = []

    def scale(x):
        if not made:
            made.append(tf.Variable(3, dtype=tf.int64))
        return x * made[0]

    assert [int(x) for x in tf.data.Dataset.range(3).map(scale)] == [0, 3, 6]
    with pytest.raises(ValueError):
        tf.data.Dataset.range(3).map(lambda x: tf.Variable(1.0) + 1)


def test_bucketize(tf):
    buckets = tf.raw_ops.Bucketize(input=[[-5, 0], [10, 11]], boundaries=[0, 10, 10.5])
    assert buckets.numpy().tolist() == [[0, 1], [2, 3]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="sorted"):
        tf.raw_ops.Bucketize(input=[1.0], boundaries=[2, 1])


def test_bincount_truncates_floats(tf):
    assert tf.math.bincount([0.0, 2.9, 2.0]).numpy().tolist() == [1, 0, 2]


def test_an_old_dataset_tells_its_shapes_and_types(tf):
    ds = tf.compat.v1.data.Dataset.from_tensors({"x": [1.0, 2.0]}).batch(3)
    assert (ds.output_shapes["x"].as_list(), ds.output_types) == ([None, 2], {"x": tf.float32})


def test_a_gradient_flows_through_the_inputs_of_an_operation(tf):
    @tf.function
    def slope(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            (logits,) = tf.nn.softmax(x * 3).op.inputs
            total = tf.reduce_sum(logits)
        return tape.gradient(total, x)

    assert slope(tf.ones([1, 2])).numpy().tolist() == [[3, 3]]


def test_a_list_of_traced_tensors_is_cast_to_the_dtype_that_is_needed(tf):
    @tf.function
    def mixed(count, width):
        window = tf.ones([2]) - [count / 4, count / 8]  # These quotients are float64.
        sparse = tf.SparseTensor([[0, 0]], [1], (count, 3))
        return window, sparse.dense_shape, tf.reshape(tf.range(6), (width, -1))

    results = mixed(tf.constant(2), tf.constant(3.0))
    assert [x.numpy().tolist() for x in results] == [[0.5, 0.75], [2, 3], [[0, 1], [2, 3], [4, 5]]]


def test_outer_rows_take_the_dtype_of_the_inner_splits(tf):
    inner = tf.ragged.constant([[1], [2, 3]], row_splits_dtype=tf.int32)
    assert tf.RaggedTensor.from_uniform_row_length(inner, 2).row_splits.dtype == tf.int32
    assert tf.RaggedTensor.from_row_lengths(inner, [2]).row_splits.dtype == tf.int32


def test_a_manager_counts_its_interval_from_the_step_it_is_given(tf, tmp_path):
    step = tf.Variable(12)
    timing = {"step_counter": step, "checkpoint_interval": 5, "last_checkpoint_step": 10}
    manager = tf.train.CheckpointManager(tf.train.Checkpoint(step=step), tmp_path, 1, **timing)
    assert manager.save() is None
    step.assign(15)
    assert manager.save() == tf.train.latest_checkpoint(str(tmp_path), latest_filename=None)
    assert manager.latest_checkpoint is not None
