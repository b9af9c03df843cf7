"""Settings, scopes and small questions that programs ask before they compute."""

import typing

import pytest

DTYPES = """bfloat16 bool complex64 complex128 double float16 float32 float64 half int8 int16 int32
    int64 resource string uint8 uint16 uint32 uint64 variant"""


@pytest.mark.own_api  # TensorFlow refuses these once it has run an op.
def test_settings_are_remembered(tf):
    for count in (2, 0):
        tf.config.threading.set_inter_op_parallelism_threads(count)
        tf.config.threading.set_intra_op_parallelism_threads(count * 2)
        assert tf.config.threading.get_inter_op_parallelism_threads() == count
        assert tf.config.threading.get_intra_op_parallelism_threads() == count * 2
    tf.config.experimental.enable_op_determinism()
    for is_on in (False, True):
        tf.config.set_soft_device_placement(is_on)
        tf.config.experimental.enable_tensor_float_32_execution(is_on)
        assert tf.config.get_soft_device_placement() is is_on
        assert tf.config.experimental.tensor_float_32_execution_enabled() is is_on


def test_there_is_one_cpu_and_functions_are_traced(tf):
    for listed in (
        tf.config.list_physical_devices,
        tf.config.list_logical_devices,
        tf.config.get_visible_devices,
    ):
        assert [device.device_type for device in listed("CPU")] == ["CPU"]
    assert not tf.config.functions_run_eagerly()
    assert not tf.config.experimental_functions_run_eagerly()


def test_scopes_within_a_function(tf):
    count, modes = tf.Variable(0), []

    @tf.function
    def step():
        with tf.init_scope():
            modes.append(tf.executing_eagerly())
        with tf.device("/CPU:0"), tf.control_dependencies([count.assign_add(1)]):
            return count + 0

    assert (step().numpy(), modes) == (1, [True])


def test_a_function_may_opt_out_of_autograph(tf):
    @tf.autograph.experimental.do_not_convert
    def choose(x):
        return 1 if x > 0 else 0

    with pytest.raises(tf.errors.OperatorNotAllowedInGraphError):
        tf.function(lambda x: choose(x) + 1)(tf.constant(1))


def test_questions_about_a_value(tf):
    x = tf.constant([1, 2])
    assert tf.is_tensor(x) and not tf.is_tensor([1, 2])
    assert tf.debugging.is_numeric_tensor(x) and not tf.debugging.is_numeric_tensor(x > 0)
    assert tf.get_static_value(x).tolist() == [1, 2]
    assert str in typing.get_args(tf.types.experimental.TensorLike)
    shapes = tf.TensorShape([2, 1]), tf.TensorShape([3])
    assert tf.broadcast_static_shape(*shapes) == [2, 3]


@pytest.mark.parametrize("name", DTYPES.split())
def test_a_dtype_has_both_its_names(tf, name):
    dtype = getattr(tf.dtypes, name)
    assert isinstance(dtype, tf.DType)
    assert dtype == getattr(tf, name) == tf.as_dtype(name)


def test_other_names_of_dtypes(tf):
    named = [each.name for each in (tf.half, tf.double, tf.bfloat16, tf.resource)]
    assert named == ["float16", "float64", "bfloat16", "resource"]


def test_errors_that_only_other_code_raises_have_their_codes(tf):
    kinds = {
        tf.errors.CancelledError: 1,
        tf.errors.DeadlineExceededError: 4,
        tf.errors.AbortedError: 10,
        tf.errors.InternalError: 13,
        tf.errors.UnauthenticatedError: 16,
    }
    assert {kind: kind(None, None, "Why.").error_code for kind in kinds} == kinds


def test_files_and_folders_are_made_moved_and_removed(tf, tmp_path):
    folder = tf.io.gfile.join(str(tmp_path), "made")
    tf.io.gfile.mkdir(folder)
    for name in "ab":
        tf.io.write_file(f"{folder}/{name}", "four")
    tf.io.gfile.rename(f"{folder}/a", f"{folder}/c")
    tf.io.gfile.remove(f"{folder}/b")
    assert tf.io.gfile.isdir(folder) and tf.io.gfile.listdir(folder) == ["c"]
    assert list(tf.io.gfile.walk(folder)) == [(folder, [], ["c"])]
    assert tf.io.gfile.stat(f"{folder}/c").length == 4
    tf.io.gfile.rmtree(folder)
    assert not tf.io.gfile.exists(folder)


def test_the_messages_of_a_sequence_example_parse(tf):
    steps = [tf.train.Feature(float_list=tf.train.FloatList(value=[x])) for x in (0.5, 2)]
    context = {
        "id": tf.train.Feature(int64_list=tf.train.Int64List(value=[7])),
        "name": tf.train.Feature(bytes_list=tf.train.BytesList(value=[b"n"])),
    }
    example = tf.train.SequenceExample(
        context=tf.train.Features(feature=context),
        feature_lists=tf.train.FeatureLists(
            feature_list={"x": tf.train.FeatureList(feature=steps)}
        ),
    )
    fixed, listed = tf.io.parse_single_sequence_example(
        example.SerializeToString(),
        {"id": tf.io.FixedLenFeature([], tf.int64), "name": tf.io.FixedLenFeature([], tf.string)},
        {"x": tf.io.FixedLenSequenceFeature([], tf.float32)},
    )
    assert (fixed["id"].numpy(), fixed["name"].numpy()) == (7, b"n")
    assert listed["x"].numpy().tolist() == [0.5, 2]
