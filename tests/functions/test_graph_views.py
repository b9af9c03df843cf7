"""Graphs as people study them: operations, their tensors, and `as_graph_def`."""

import pytest


@pytest.fixture
def traced(tf):
    @tf.function
    def chosen(a, flag):
        x, y = tf.unstack(tf.exp(a), 2)
        return tf.cond(flag, lambda: tf.sin(x), lambda: x) - y

    return chosen.get_concrete_function(tf.TensorSpec([2]), tf.TensorSpec([], tf.bool))


def test_a_graph_def_lists_each_node_with_its_op_and_inputs(traced):
    graph_def = traced.graph.as_graph_def()
    nodes = {node.op: node for node in graph_def.node}
    assert list(nodes["Exp"].input) == ["a"]
    assert nodes["Sub"].input[1] == nodes["Unpack"].name + ":1" and "num" in nodes["Unpack"].attr
    assert 'node {\n  name: "Exp"\n  op: "Exp"\n  input: "a"\n' in str(graph_def)
    functions = {f.signature.name: f.node_def for f in graph_def.library.function}
    (if_true,) = (body for name, body in functions.items() if "cond_true" in name)
    assert "Sin" in [node.op for node in if_true]


def test_an_operation_has_named_inputs_and_outputs(tf, traced):
    graph = traced.graph
    exp = graph.get_operation_by_name("Exp")
    assert isinstance(exp, tf.Operation) and exp.node_def.op == "Exp"
    assert [(x.name, x.shape, x.op.type) for x in exp.inputs] == [("a:0", (2,), "Placeholder")]
    assert [y.name for y in exp.outputs] == [graph.get_tensor_by_name("Exp:0").name] == ["Exp:0"]
    assert [x.name for x in traced.inputs] == [x.name for x in graph.inputs] == ["a:0", "flag:0"]
    assert [(y.shape, y.dtype) for y in traced.outputs] == [((), tf.float32)]


@pytest.mark.parametrize(
    "name, error", [("Exp", ValueError), ("Exp:1", KeyError), ("x:0", KeyError)]
)
def test_a_name_that_is_no_tensor_s_is_refused(traced, name, error):
    with pytest.raises(error):
        traced.graph.get_tensor_by_name(name)
