"""What the first lines of a program ask for."""

import importlib
import logging
from pathlib import PurePosixPath

import numpy as np
import pytest


def test_compat_v2_is_importable_and_is_the_same_api(tf):
    v2 = importlib.import_module(f"{tf.__name__}.compat.v2")
    v2.enable_v2_behavior()
    doubled = v2.data.Dataset.range(3).map(lambda x: v2.multiply(x, 2))
    assert isinstance(doubled, tf.data.Dataset) and list(doubled.as_numpy_iterator()) == [0, 2, 4]
    assert importlib.import_module(f"{v2.__name__}.io.gfile").GFile is tf.io.gfile.GFile
    assert v2.__version__ == tf.version.VERSION and v2.compat.v1.to_float(1).dtype == tf.float32
    assert tuple(map(int, tf.version.VERSION.split(".")[:2])) >= (2, 16)


def test_compat_converts_between_text_and_bytes(tf):
    assert tf.compat.as_bytes("café") == tf.compat.as_bytes(bytearray(b"caf\xc3\xa9"))
    assert tf.compat.as_bytes("é", "latin-1") == b"\xe9"
    assert tf.compat.as_text(b"caf\xc3\xa9") == tf.compat.as_str("café") == "café"
    assert [tf.compat.as_str_any(x) for x in (b"a", 1)] == ["a", "1"]
    assert [tf.compat.path_to_str(x) for x in (PurePosixPath("a/b"), 1)] == ["a/b", 1]
    for convert in (tf.compat.as_bytes, tf.compat.as_text):
        with pytest.raises(TypeError):
            convert(1)


def test_compat_knows_kinds_of_values_and_sizes(tf):
    assert isinstance(np.int8(1), tf.compat.integral_types)
    assert isinstance(1.5, tf.compat.real_types) and not isinstance(1j, tf.compat.real_types)
    assert isinstance(1j, tf.compat.complex_types)
    assert isinstance(b"", tf.compat.bytes_or_text_types)
    assert tf.compat.dimension_value(tf.compat.dimension_at_index(tf.TensorShape([4, 5]), 1)) == 5
    assert tf.compat.dimension_value(tf.compat.dimension_at_index(tf.TensorShape(None), 1)) is None
    assert tf.compat.forward_compatible(2020, 1, 1)


def test_gpus_can_be_hidden_from_a_data_loader(tf):
    for config in (tf.config, tf.config.experimental):
        config.set_visible_devices([], "GPU")
        assert config.get_visible_devices("GPU") == config.list_logical_devices("GPU") == []
        (cpu,) = config.list_physical_devices("CPU")
        assert config.list_logical_devices() == [tf.config.LogicalDevice("/device:CPU:0", "CPU")]
    with pytest.raises(ValueError):
        tf.config.set_visible_devices(tf.config.PhysicalDevice("/physical_device:GPU:0", "GPU"))
    with pytest.raises((ValueError, RuntimeError)):
        tf.config.experimental.set_memory_growth(cpu, True)


@pytest.mark.own_api  # TensorFlow takes these only before its first op.
def test_settings_are_kept_for_their_getters(tf):
    config, threading = tf.config, tf.config.threading
    config.experimental.enable_op_determinism()
    for write, read in [
        (threading.set_inter_op_parallelism_threads, threading.get_inter_op_parallelism_threads),
        (threading.set_intra_op_parallelism_threads, threading.get_intra_op_parallelism_threads),
        (config.set_soft_device_placement, config.get_soft_device_placement),
        (config.experimental_run_functions_eagerly, config.experimental_functions_run_eagerly),
        (
            config.experimental.enable_tensor_float_32_execution,
            config.experimental.tensor_float_32_execution_enabled,
        ),
    ]:
        before = read()
        write(1 - before)
        assert read() == 1 - before
        write(before)


def test_the_logger_is_the_one_that_v1_logging_sets(tf):
    before = tf.get_logger().level
    tf.compat.v1.logging.set_verbosity(tf.compat.v1.logging.ERROR)
    assert tf.get_logger() is logging.getLogger("tensorflow")
    assert tf.get_logger().level == logging.ERROR
    tf.get_logger().setLevel(before)


def test_a_branch_may_do_nothing(tf):
    count = tf.Variable(0)

    @tf.function
    def step(flag):
        assert tf.inside_function() and tf.is_symbolic_tensor(flag)
        tf.cond(flag, lambda: tf.group(count.assign_add(1)), tf.no_op)

    for flag in (True, False, True):
        step(tf.constant(flag))
    assert int(count) == 2 and not tf.inside_function() and not tf.is_symbolic_tensor(count + 1)
    assert isinstance(step, tf.types.experimental.GenericFunction)
    assert isinstance(
        step.get_concrete_function(tf.constant(True)), tf.types.experimental.ConcreteFunction
    )


def test_type_spec_from_value(tf):
    numbers = tf.data.Dataset.range(2)
    assert tf.type_spec_from_value(numbers).element_spec == numbers.element_spec
    assert tf.type_spec_from_value([1, 2]) == tf.TensorSpec([2], tf.int32)
    assert tf.type_spec_from_value(np.zeros(3)) == tf.TensorSpec([3], tf.float64)
    (zero,) = numbers.take(1).map(lambda x: tf.zeros([], tf.type_spec_from_value(x).dtype))
    assert zero.dtype == tf.int64
    with pytest.raises(TypeError):
        tf.type_spec_from_value(object())


@pytest.mark.parametrize("dtype", ["float16", "float64", "int8", "uint64", "bool", "string"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_values_pass_through_a_tensor_proto(tf, dtype, shape):
    values = np.full(shape, b"a", object) if dtype == "string" else np.ones(shape, dtype)
    back = tf.make_ndarray(tf.make_tensor_proto(values))
    assert (back.dtype, back.shape, back.tolist()) == (values.dtype, shape, values.tolist())


def test_the_fields_of_a_tensor_proto(tf):
    assert list(tf.make_tensor_proto(1.5).float_val) == [1.5]
    assert tf.make_tensor_proto([1, 2], tf.uint8).tensor_content == b"\1\2"
    assert tf.make_ndarray(tf.make_tensor_proto([1, 2], shape=[2, 2])).tolist() == [[1, 2], [2, 2]]
    with pytest.raises(ValueError):
        tf.make_tensor_proto([1, 2], shape=[1])
    with pytest.raises(TypeError):
        tf.make_tensor_proto([1, 2], shape=[2, 1], verify_shape=True)
    proto = tf.make_tensor_proto([])
    proto.ParseFromString(tf.io.serialize_tensor(np.zeros((4, 2), np.int16)).numpy())
    assert tf.as_dtype(proto.dtype) == tf.int16
    assert [dim.size for dim in proto.tensor_shape.dim] == [4, 2]
