"""Tables of one-line expressions over a few small tensors, for the array and math tests."""

import numpy as np
import pytest


def f32(values):
    return np.array(values, np.float32)


def i32(values):
    return np.array(values, np.int32)


i64, inf, nan = np.int64, np.inf, np.nan

INPUTS = {
    "scalar": f32(1.5),
    "vector": f32([3, -1, 0, 2, 2]),
    "positive": f32([0.5, 1, 2, 3, 0.25]),
    "odd": f32([nan, inf, -inf, 1]),
    "matrix": f32([[1, -2, 0], [4, 4, -6]]),
    "definite": f32([[4, 1, 0.5], [1, 3, 0], [0.5, 0, 2]]),
    "cube": np.arange(24, dtype=np.float32).reshape(2, 3, 4),
    "empty": np.zeros((0, 3), np.float32),
    "two": i32(2),
    "order": i32([2, 0, 1]),
    "pairs": i32([[1, 0], [1, 2]]),
    "ints": i32([7, -7, 0, 3, 3]),
    "segments": i64([0, 0, 2, 2, 3]),
    "pixels": np.uint8([0, 200, 255]),
    "mask": np.array([True, False, True, True, False]),
    "words": np.array([b"a", b"", b"cd"], object),
}


def table(cases):
    """Run a test for each `expression: expected` pair."""
    return pytest.mark.parametrize(("expression", "expected"), cases.items(), ids=list(cases))


def compiled(tf, expression):
    """The expression as a function of the inputs that it names, and those inputs."""
    names = [name for name in INPUTS if name in compile(expression, "", "eval").co_names]
    function = eval(f"lambda {', '.join(names)}: {expression}", {"tf": tf, "np": np})
    return function, [tf.constant(INPUTS[name]) for name in names]


def assert_close(got, expected):
    """A list of expected arrays stands for several tensors. The dtypes must be the same."""
    if isinstance(expected, list):
        assert len(got) == len(expected)
        for pair in zip(got, expected, strict=True):
            assert_close(*pair)
    elif expected is None:
        assert got is None
    elif expected.dtype.kind == "f":
        np.testing.assert_allclose(got.numpy(), expected, rtol=1e-4, atol=1e-5, strict=True)
    else:
        assert np.dtype(got.dtype.as_numpy_dtype) == expected.dtype
        assert np.array(got.numpy(), object).tolist() == expected.tolist()
        assert got.shape == expected.shape


def check_value(tf, expression, expected):
    """The expression must give the value eagerly, traced with unknown sizes, and in a map."""
    function, inputs = compiled(tf, expression)
    assert_close(function(*inputs), expected)

    def flat(*arguments):
        return tuple(tf.nest.flatten(function(*arguments)))

    expected = tf.nest.flatten(expected)
    specs = tuple(tf.TensorSpec([None] * len(x.shape), x.dtype) for x in inputs)
    vague = tf.data.Dataset.from_generator(lambda: [tuple(inputs)], output_signature=specs)
    assert_close(next(iter(vague.map(flat))), expected)
    rows = tf.data.Dataset.from_tensor_slices(tuple(tf.stack([x, x, x]) for x in inputs))
    for got in rows.map(flat):
        assert_close(got, expected)


def check_error(tf, expression, expected):
    """`expected` is a Python exception, or the name of one in `tf.errors`."""
    function, inputs = compiled(tf, expression)
    with pytest.raises(getattr(tf.errors, expected) if isinstance(expected, str) else expected):
        function(*inputs)
