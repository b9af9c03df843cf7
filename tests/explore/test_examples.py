"""The stepper, pictures and strategies, by example."""

import xml.etree.ElementTree as ET

import pytest

pytestmark = pytest.mark.own_api


def test_steps_show_every_value(tf):
    fn = tf.ConcreteFunction(lambda x: (x + 10) * x, tf.TensorSpec([], tf.int64))
    shown = {step.op.type: step.outputs[0].numpy() for step in tf.explore.steps(fn, 2)}
    assert (shown["AddV2"], shown["Mul"]) == (12, 24)


def test_a_picture_keeps_names_as_text(tf):
    ds = tf.data.Dataset.from_tensors({"<b>&": 1}).map(lambda row: row["<b>&"] + 1)
    picture = ET.fromstring(tf.explore.draw(ds).svg)
    assert "MapDataset" in "".join(picture.itertext())
    assert not any(node.tag.rpartition("}")[2] == "b" for node in picture.iter())


def test_strategies_find_a_wrong_belief_and_check_a_right_one(tf):
    from hypothesis import find, given, settings

    from minitf import testing

    unknown = find(testing.datasets(), lambda ds: ds.cardinality() == tf.data.UNKNOWN_CARDINALITY)
    with pytest.raises(TypeError):
        len(unknown)

    @settings(max_examples=30, deadline=None)
    @given(testing.datasets())
    def every_pipeline_passes(ds):
        testing.check_dataset(ds)

    every_pipeline_passes()
    with pytest.raises(AssertionError):
        lie = tf.data.experimental.assert_cardinality(4)
        testing.check_dataset(tf.data.Dataset.range(9).filter(lambda x: x > 1).apply(lie))
