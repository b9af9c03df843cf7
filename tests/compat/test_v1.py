"""TensorFlow 1's spellings, orders of arguments and meanings."""

import importlib

import numpy as np
import pytest

GRID = [[1, 5], [4, 2]]


@pytest.fixture
def v1(tf):
    return importlib.import_module(f"{tf.__name__}.compat.v1")


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("where([True, False], GRID, [[0, 0], [9, 9]])", [[1, 5], [9, 9]]),
        ("where(True, [1, 2], [3, 4])", [1, 2]),
        ("where([False, True])", [[1]]),
        ("where_v2([True, False], GRID, 0)", [[1, 0], [4, 0]]),
        ("div(-7, 2)", -4),
        ("div(7.0, 2)", 3.5),
        ("to_int32(v1.to_float(3) + v1.random_uniform([], 0.0, 0.5))", 3),
        ("log(1.0)", 0),
        ("reduce_sum(GRID, reduction_indices=[1], keep_dims=True)", [[6], [6]]),
        ("math.reduce_max(GRID, 0)", [4, 5]),
        ("argmax(GRID, dimension=1)", [1, 0]),
        ("argmin(GRID, 1, 'named')", [0, 1]),
        ("expand_dims([1], dim=0)", [[1]]),
        ("squeeze([[1]], squeeze_dims=[0])", [1]),
        ("shape(GRID, 'named')", [2, 2]),
        ("transpose(GRID, None, 'named')", [[1, 4], [5, 2]]),
        ("pad([1], [[1, 0]], 'CONSTANT', 'named', 7)", [7, 1]),
        ("boolean_mask(GRID, [False, True], 'named', 1)", [[5], [2]]),
        ("gather(GRID, [1], None, 'named', 1)", [[5], [2]]),
        ("batch_gather(GRID, [[1], [0]])", [[5], [4]]),
        ("count_nonzero([0, 3, 4])", 2),
        ("sparse_to_dense([0, 2], [4], 5, -1)", [5, -1, 5, -1]),
        ("sparse_to_dense([[0, 1]], [1, 2], [3])", [[0, 3]]),
        ("cond(v1.constant(True), lambda: [v1.constant(1)], lambda: [v1.constant(2)])", 1),
        ("while_loop(lambda i: i < 3, lambda i: i + 1, [v1.constant(0)])", 3),
        ("assign_add(v1.Variable(1), 2)", 3),
        ("py_func(np.negative, [2], v1.int32)", -2),
        ("nn.dropout([2.0], 1.0)", [2]),
        ("nn.softmax([[0.0], [0.0]], dim=0)", [[0.5], [0.5]]),
        ("math.in_top_k([[0.1, 0.9]], [1], 1)", [True]),
        ("string_to_number('3', v1.int32)", 3),
        ("reduce_join(['a', 'b'], 0, False, '-')", b"a-b"),
        ("strings.length('é', 'named', 'UTF8_CHAR')", 1),
        ("substr('abc', 1, 1)", b"b"),
        ("decode_raw(bytes='a', out_type=v1.uint8)", [97]),
        ("string_split(['a  b', '', 'c']).indices", [[0, 0], [0, 1], [2, 0]]),
        ("string_split(['a,b;;c', ''], ',;', False).values", [b"a", b"b", b"", b"c"]),
        ("string_split(['ab'], delimiter='').values", [b"a", b"b"]),
        ("strings.split('a b').dense_shape", [1, 2]),
    ],
)
def test_old_call(v1, call, expected):
    assert np.asarray(eval(f"v1.{call}", {"v1": v1, "np": np, "GRID": GRID})).tolist() == expected


def test_augmentation_code_runs_in_a_map(tf, v1):
    def shift(row):
        check = v1.assert_positive(row, [row], 2, "Not positive.")
        with v1.name_scope(None, "shift", values=[row]), v1.control_dependencies([check]):
            return v1.where(row > 2, v1.stack([row, row]), v1.zeros_like(GRID))

    rows = v1.data.Dataset.from_tensor_slices(GRID).map(shift)
    assert v1.data.get_output_types(rows) == tf.int32
    assert v1.data.get_output_shapes(rows) == [2, 2]
    assert v1.data.make_one_shot_iterator(rows).get_next().numpy().tolist() == [[0, 0], [1, 5]]


def test_one_argument_under_two_names_is_refused(v1):
    with pytest.raises(ValueError):
        v1.reduce_sum(GRID, axis=0, reduction_indices=1)


def test_old_spellings_of_windows(tf, v1):
    x = np.float32([[[[1], [2]]]])
    spread = v1.nn.conv2d_transpose(
        value=x, filter=tf.ones([1, 2, 1, 1]), output_shape=[1, 1, 4, 1], strides=[1, 1, 2, 1]
    )
    assert spread.numpy().ravel().tolist() == [1, 1, 2, 2]
    _, places = v1.nn.max_pool_with_argmax(x, [1, 1, 2, 1], [1] * 4, "VALID", "NHWC", tf.int64, "a")
    assert places.numpy().ravel().tolist() == [1]


def test_where_does_not_broadcast(tf, v1):
    with pytest.raises(tf.errors.InvalidArgumentError):
        v1.where([True, False], GRID, [0, 0])


@pytest.mark.parametrize(
    ("method", "align_corners", "expected"),
    [
        ("BILINEAR", False, [0, 6, 18, 42, 50]),
        ("BILINEAR", True, [0, 5, 10, 30, 50]),
        ("NEAREST_NEIGHBOR", False, [0, 0, 10, 10, 50]),
        ("NEAREST_NEIGHBOR", True, [0, 10, 10, 50, 50]),
        ("BICUBIC", False, [0, 1.8, 18.01, 43.19, 54.32]),
        ("BICUBIC", True, [0, 1.25, 10, 30.94, 50]),
        ("AREA", False, [0, 3.33, 10, 36.67, 50]),
    ],
)
def test_resizing_puts_pixels_at_whole_coordinates(tf, v1, method, align_corners, expected):
    method = getattr(v1.image.ResizeMethod, method)
    row = np.array([0, 10, 50], np.uint8)
    for shape, size in [((1, 3, 1), [1, 5]), ((3, 1, 1), [5, 1])]:
        resized = tf.data.Dataset.from_tensors(row.reshape(shape)).map(
            lambda image, size=size: v1.image.resize_images(image, size, method, align_corners)
        )
        assert resized.element_spec.shape == [*size, 1]
        np.testing.assert_allclose(np.ravel(resized.get_single_element()), expected, atol=0.05)


def test_old_file_functions(tf, v1, tmp_path):
    v1.gfile.MakeDirs(folder := str(tmp_path / "a"))
    options = v1.python_io.TFRecordOptions(v1.python_io.TFRecordCompressionType.GZIP)
    with v1.python_io.TFRecordWriter(f"{folder}/records", options) as writer:
        writer.write(b"one")
    (path,) = importlib.import_module(f"{v1.__name__}.gfile").Glob(f"{folder}/*")
    assert list(v1.python_io.tf_record_iterator(path, options)) == [b"one"]


@pytest.mark.own_api
def test_what_needs_sessions_says_so(tf, v1):
    for call in (v1.Session, v1.disable_eager_execution):
        with pytest.raises(NotImplementedError, match="no sessions"):
            call()
    with pytest.raises(AttributeError, match=r"no tf.compat.v1.get_variable\. .* no sessions"):
        v1.get_variable("w")
    with pytest.raises(ModuleNotFoundError):
        importlib.import_module(f"{v1.__name__}.layers")


def test_none_reaches_a_parameter_that_has_no_default(tf, v1):
    assert [float(x) for x in v1.nn.moments(tf.constant([1.0, 2.0]), None)] == [1.5, 0.25]
    assert v1.nn.conv2d(tf.ones([1, 2, 2, 1]), tf.ones([1, 1, 1, 1]), None, "SAME").shape[1] == 2
