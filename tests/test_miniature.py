"""The manual's miniature agrees with minitf on generated pipelines."""

import ast
import gc
import sys
from pathlib import Path

import miniature as mini
import numpy as np
import pytest
from hypothesis import Phase, assume, find, given, settings, strategies as st

import minitf as tf

# How each library spells what is not an operator.
SPELLINGS = {
    mini.Dataset: (mini.constant, lambda x, axis: mini.Sum(axis)(x), mini.Sort()),
    tf.data.Dataset: (tf.constant, tf.reduce_sum, lambda x: tf.sort(x, axis=0)),
}
numbers = st.integers(-9, 9)
shapes = st.sampled_from([(), (1,), (3,), (2, 1), (2, 3)])
arrays = shapes.flatmap(
    lambda shape: st.lists(numbers, min_size=6, max_size=6).map(lambda x: np.resize(x, shape))
)
expressions = st.recursive(
    st.just("x") | arrays,
    lambda inner: (
        st.tuples(st.sampled_from(["add", "multiply"]), inner, inner)
        | st.tuples(st.sampled_from(["sort", "sum first", "sum last"]), inner)
    ),
    max_leaves=6,
)
stages = st.tuples(st.just("map"), expressions) | st.tuples(st.just("filter"), numbers)
pipelines = st.tuples(st.integers(-1, 12), st.lists(stages, max_size=4), st.integers(1, 5))


def evaluate(expression, x, spelling):
    constant, total, sort = spelling
    if not isinstance(expression, tuple):
        return x if isinstance(expression, str) else constant(expression)
    first, *others = (evaluate(each, x, spelling) for each in expression[1:])
    if others:
        return first + others[0] if expression[0] == "add" else first * others[0]
    if not (rank := len(first.spec.shape)):
        return first
    axes = {"sum first": 0, "sum last": rank - 1}
    return total(first, axes[expression[0]]) if expression[0] in axes else sort(first)


def with_stage(ds, kind, argument, spelling):
    if kind == "map":
        return ds.map(lambda x: evaluate(argument, x, spelling))
    return ds.filter(lambda x: evaluate(("sum last", ("sum last", "x")), x, spelling) < argument)


def build(library, stop, stages):
    ds = library.range(stop)
    for kind, argument in stages:
        try:
            ds = with_stage(ds, kind, argument, SPELLINGS[library])
        except ValueError:  # Only minitf checks that shapes broadcast.
            return None
    return ds


def agrees(pipeline):
    stop, stages, chunk_size = pipeline
    real = build(tf.data.Dataset, stop, stages)
    assume(real is not None)
    small = build(mini.Dataset, stop, stages)
    spec = tuple(real.element_spec.shape), real.element_spec.dtype.as_numpy_dtype
    return (
        small.stage.spec == spec
        and small.cardinality() == real.cardinality()
        and [x.tolist() for x in small.as_numpy_iterator(chunk_size)]
        == [x.tolist() for x in real.as_numpy_iterator()]
    )


SETTINGS = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@SETTINGS
@given(pipelines)
def test_specs_lengths_and_elements_are_those_of_minitf(pipeline):
    assert agrees(pipeline)


def test_the_comparison_finds_a_wrong_batching_rule(monkeypatch):
    def is_wrong(pipeline):
        try:
            return not agrees(pipeline)
        except ValueError:
            return True

    monkeypatch.setattr(mini.Elementwise, "batch", lambda self, batched, *inputs: self(*inputs))
    unshrunk = settings(SETTINGS, max_examples=2000, phases=[Phase.generate])
    _, stages, _ = find(pipelines, is_wrong, settings=unshrunk)
    assert "map" in dict(stages)


def test_a_name_lasts_as_long_as_its_stage():
    ds = mini.Dataset.range(2).map(lambda x: x + 10)
    name = ds.stage.f.name
    assert name in mini.registry
    del ds
    gc.collect()
    assert name not in mini.registry


def test_a_symbolic_tensor_cannot_decide_an_if():
    with pytest.raises(TypeError, match="no value"):
        mini.Dataset.range(2).map(lambda x: x if x < 1 else x + 1)
    assert not mini.tracing


def test_it_needs_only_numpy():
    tree = ast.parse(Path(mini.__file__).read_text("utf-8"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    names = {getattr(node, "module", None) or node.names[0].name for node in imports}
    assert names - sys.stdlib_module_names == {"numpy"}
