"""From placeholders to a named function, and from that name to a pipeline."""

import gc

import networkx as nx
import pytest
from helpers import values

pytestmark = pytest.mark.own_api


def op_types(graph):
    return [op.type for op in graph.get_operations()]


def add_ten(x):
    return x + 10


def test_placeholders_build_a_graph_that_becomes_a_named_function(tf):
    graph = tf.FuncGraph("add_ten")
    with graph.as_default():
        assert not tf.executing_eagerly()
        x = tf.placeholder(tf.int64, shape=[], name="x")
        y = x + 10
    assert tf.executing_eagerly()
    assert op_types(graph) == ["Placeholder", "Const", "AddV2"]
    assert nx.is_directed_acyclic_graph(graph.to_networkx())
    assert nx.has_path(graph.to_networkx(), "x", y.op.name)
    fn = tf.ConcreteFunction.from_graph(graph, inputs=[x], outputs=y)
    assert "add_ten" in fn.name
    assert tf.context().has_function(fn.name)
    assert fn(5).numpy() == 15


def test_each_trace_gets_its_own_name(tf):
    first, second = (tf.ConcreteFunction(add_ten, tf.TensorSpec([], tf.int64)) for _ in range(2))
    assert first.name != second.name
    assert {first.name, second.name} <= set(tf.context().list_functions())
    assert first.name in str(first)
    assert "AddV2" in str(first)
    assert first.output_structure == tf.TensorSpec([], tf.int64)


def test_map_dataset_takes_a_function_by_name(tf):
    fn = tf.ConcreteFunction(add_ten, tf.TensorSpec([], tf.int64))
    element = {"output_types": [tf.int64], "output_shapes": [[]]}
    numbers = tf.raw_ops.RangeDataset(start=0, stop=2, step=1, **element)
    mapped = tf.raw_ops.MapDataset(
        input_dataset=numbers, other_arguments=[], f=fn.name, preserve_cardinality=True, **element
    )
    assert mapped.dtype == tf.variant
    assert tf.raw_ops.DatasetCardinality(input_dataset=mapped).numpy() == 2
    assert values(tf.data.experimental.from_variant(mapped, fn.output_structure)) == [10, 11]


def test_an_unregistered_name_is_refused(tf):
    numbers = tf.data.Dataset.range(2).variant_tensor
    with pytest.raises(tf.errors.FailedPreconditionError, match="no_such_function"):
        tf.raw_ops.MapDataset(
            input_dataset=numbers,
            other_arguments=[],
            f="no_such_function",
            output_types=[tf.int64],
            output_shapes=[[]],
        )


def test_a_dataset_keeps_its_disposed_function_until_it_goes(tf):
    with tf.ConcreteFunction(add_ten, tf.TensorSpec([], tf.int64)) as fn:
        name = fn.name
        ds = tf.data.Dataset.range(2).map(fn)
    assert values(ds) == [10, 11]
    assert tf.context().has_function(name)
    del ds
    gc.collect()
    assert not tf.context().has_function(name)


def test_the_dataset_graph_names_its_function(tf):
    ds = tf.data.Dataset.range(5).map(add_ten).batch(2)
    (map_op,) = (op for op in ds.graph.get_operations() if op.type == "MapDataset")
    assert "add_ten" in map_op.get_attr("f")
    assert tf.context().get_function(map_op.get_attr("f"))(1).numpy() == 11
    assert "RangeDataset" in ds.explain()


def test_cardinality_is_an_op_in_graph_mode_too(tf):
    fn = tf.ConcreteFunction(
        lambda n: tf.data.Dataset.range(n).map(add_ten).batch(4).cardinality(),
        tf.TensorSpec([], tf.int64),
    )
    assert {"MapDataset", "DatasetCardinality"} <= set(op_types(fn.graph))
    assert [fn(n).numpy() for n in (0, 4, 9)] == [0, 1, 3]


def test_the_optimizer_can_be_switched_off_and_changes_nothing(tf):
    ds = tf.data.Dataset.range(1000).map(lambda x: x * x).filter(lambda x: x % 7 == 1).batch(9)
    plain = tf.data.Options()
    plain.experimental_optimization.apply_default_optimizations = False
    squares = [x * x for x in range(1000) if x * x % 7 == 1]
    expected = [squares[i : i + 9] for i in range(0, len(squares), 9)]
    assert values(ds) == values(ds.optimize()) == values(ds.with_options(plain)) == expected
