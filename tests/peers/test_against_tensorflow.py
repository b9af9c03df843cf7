"""Generated functions and pipelines give the same on TensorFlow and on minitf."""

import functools
import os
import runpy

import numpy as np
import pytest
import tensorflow
from hypothesis import assume, given, strategies as st
from op_expressions import ALONG_ROWS, OF_ARRAYS, OF_ONE_ITEM, OF_TWO_ITEMS, value_and_gradients
from public import tensorflow_names

import minitf
from minitf import testing

SCALE = int(os.environ.get("MINITF_EXAMPLES", "25"))
SPECS = [
    minitf.TensorSpec([], minitf.int64),
    minitf.TensorSpec([3], minitf.int32),
    minitf.TensorSpec([2], minitf.float64),
    minitf.TensorSpec([0], minitf.float64),
]
EMPTY_SHAPES = [(0,), (0, 4), (2, 0), (0, 0), (2, 0, 4), (0, 2, 2)]


def on_tensorflow(source, name, folder):
    """TensorFlow's AutoGraph needs a real file, and a line for each lambda."""
    path = folder.mktemp("generated") / "program.py"
    path.write_text("import tensorflow as tf\n" + source)
    return runpy.run_path(str(path))[name]


def outcome(tf, function, x):
    try:
        return function(tf.constant(x)).numpy()
    except tf.errors.InvalidArgumentError:
        return "raised"


def test_functions(tmp_path_factory):
    @testing.seeded(4 * SCALE)
    @given(st.sampled_from(SPECS).flatmap(testing.functions), st.integers(0, 99))
    def agree(function, seed):
        theirs, ours = (
            on_tensorflow(function.source, "f", tmp_path_factory),
            minitf.function(function),
        )
        for x in np.random.default_rng(seed).uniform(-4, 5, [4, *function.spec.shape]):
            x = x.astype(function.spec.dtype.as_numpy_dtype)
            expected, got = outcome(tensorflow, theirs, x), outcome(minitf, ours, x)
            if isinstance(expected, str) or isinstance(got, str):
                assert str(expected) == str(got)
            else:
                assert expected.dtype == got.dtype
                np.testing.assert_allclose(got, expected, rtol=1e-6, atol=1e-9)

    agree()


@pytest.mark.parametrize("expression", OF_ONE_ITEM + OF_TWO_ITEMS + ALONG_ROWS + OF_ARRAYS)
def test_empty_tensors(expression):
    """Whatever TensorFlow can compute from an empty tensor, gradients included, minitf can."""
    compared = 0
    for shape in EMPTY_SHAPES:
        arrays = [np.zeros(shape, np.float32)] * 2
        try:
            theirs = value_and_gradients(tensorflow, expression, arrays, np.ones)
        except (tensorflow.errors.OpError, ValueError, IndexError):
            continue
        ours, compared = value_and_gradients(minitf, expression, arrays, np.ones), compared + 1
        for got, expected in zip(ours, theirs, strict=True):
            np.testing.assert_allclose(got, expected, 1e-6, err_msg=str(shape), strict=True)
    assert compared


def test_pipelines(tmp_path_factory):
    @testing.seeded(8 * SCALE)
    @given(testing.datasets())
    def agree(ours):
        assume(ours.expected is not None)  # Random values and failures differ on purpose.
        assume(".pack(" not in ours.source)  # TensorFlow has none.
        source = "ds = (" + ours.source.replace("lambda", "\nlambda") + ")"
        theirs = on_tensorflow(source, "ds", tmp_path_factory)
        assert [np.asarray(x).tolist() for x in theirs.as_numpy_iterator()] == ours.expected
        assert theirs.element_spec.dtype.name == ours.element_spec.dtype.name
        assert theirs.element_spec.shape.is_compatible_with(ours.element_spec.shape.dims)
        if theirs.cardinality() == len(ours.expected):
            assert len(ours) == len(ours.expected)

    agree()


def test_every_name_that_is_listed_as_tensorflows_is():
    missing = [
        f"{space}.{name}"
        for space, names in tensorflow_names().items()
        for name in names
        if not hasattr(functools.reduce(getattr, space.split(".")[1:], tensorflow), name)
    ]
    assert missing == []
