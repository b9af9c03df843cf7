"""Turns samples into pipelines, and what they give into text. Every version of minitf runs this."""

import itertools
import runpy

import calls
import numpy as np
import samples

import minitf as tf

MOST_ELEMENTS = 60
SETTINGS = {
    "optimized": {},
    "in threes": {"chunk_size": 3},
    "as written": {"apply_default_optimizations": False},
}


def described(value):
    """JSON that is equal only for the same structure, dtypes, shapes and bits, NaNs aside."""
    if isinstance(value, tf.data.Dataset):
        return ["dataset", elements(value)]
    if isinstance(value, tf.RaggedTensor):
        return ["ragged", described(value.values), described(value.row_splits)]
    if isinstance(value, tf.SparseTensor):
        return ["sparse", *map(described, (value.indices, value.values, value.dense_shape))]
    if isinstance(value, dict):
        return [[key, described(item)] for key, item in value.items()]
    if isinstance(value, tuple | list):
        return [type(value).__name__, *map(described, value)]
    if value is None or value.dtype in (tf.variant, tf.resource):
        return value if value is None else value.dtype.name
    return f"{value.dtype.name}{value.shape.as_list()} {np.array(value.numpy(), object).tolist()}"


def outcome(function, *arguments):
    try:
        return described(function(*arguments))
    except tf.errors.OpError as error:
        return type(error).__name__


def elements(source, count=MOST_ELEMENTS):
    """The outcomes of `next`."""
    iterator = iter(source)
    return list(itertools.islice(iter(lambda: outcome(next, iterator), ...), count))


def built(pipeline, settings="optimized"):
    tf.random.set_seed(None)
    dataset, options = pipeline(), tf.data.Options()
    for name, value in SETTINGS[settings].items():
        setattr(options.experimental_optimization, name, value)
    return dataset.with_options(options) if SETTINGS[settings] else dataset


def calling(expression, inputs):
    """A pipeline that traces the expression twice: with its inputs' sizes known, and unknown."""
    used = compile(expression, "", "eval")
    names = [name for name in inputs if name in _names_in(used)]
    function = eval(f"lambda {', '.join(names)}: ({expression})", vars(calls))

    def pipeline():
        row = tuple(tf.constant(inputs[name]) for name in names)
        vague = tf.ConcreteFunction(
            function, *(tf.TensorSpec([None] * x.ndim, x.dtype) for x in row)
        )
        rows = tf.data.Dataset.from_tensors(row).repeat(2)
        return rows.map(lambda *row: tuple(tf.nest.flatten([function(*row), vague(*row)])))

    return pipeline


def _names_in(code):
    inner = (_names_in(each) for each in code.co_consts if hasattr(each, "co_names"))
    return set(code.co_names).union(*inner)


def corpus():
    """The pipelines, and the calls, by name. The current folder has those that the release adds."""
    own = runpy.run_path("own_samples.py")
    inputs = runpy.run_path("../tests/expressions.py")["INPUTS"]
    traced = {each: calling(each, calls.INPUTS) for each in calls.CALLS}
    traced |= {each: calling(each, inputs) for each in own["CALLS"]}
    return samples.PIPELINES | own["PIPELINES"], traced
