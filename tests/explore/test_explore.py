"""Pictures, steps and profiles."""

import itertools
import re
import xml.etree.ElementTree as ET

import pytest
from hypothesis import given

import minitf as tf
from minitf import testing

SVG = "{http://www.w3.org/2000/svg}"


def collatz(n):
    count = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        count += 1
    return count


@testing.seeded(15)
@given(testing.functions(tf.TensorSpec([2], tf.int32)))
def test_boxes_lie_inside_the_picture_and_never_overlap(function):
    picture = ET.fromstring(tf.explore.draw(tf.ConcreteFunction(function, function.spec)).svg)
    boxes = [
        [float(group[0].get(name)) for name in ("x", "y", "width", "height")]
        for group in picture.iter(f"{SVG}g")
    ]
    for x, y, width, height in boxes:
        assert 0 < x < x + width < float(picture.get("width"))
        assert 0 < y < y + height < float(picture.get("height"))
    for (x, y, w, h), (x2, y2, w2, h2) in itertools.combinations(boxes, 2):
        assert x + w < x2 or x2 + w2 < x or y + h < y2 or y2 + h2 < y


def test_a_pipelines_picture_has_specs_cardinalities_and_functions(tmp_path):
    picture = tf.explore.draw(tf.data.Dataset.range(1, 8).map(collatz).batch(2))
    text = " ".join(ET.fromstring(picture._repr_svg_()).itertext())
    for part in ("int32[?]", "cardinality 7", "cardinality 4", "collatz", "while_body", "FloorDiv"):
        assert part in text
    picture.save(tmp_path / "p.dot")
    assert "BatchDataset" in (tmp_path / "p.dot").read_text()
    with pytest.raises(ValueError, match=r"\.svg or \.dot"):
        picture.save(tmp_path / "p.png")


def test_a_graph_that_is_being_built_can_be_drawn_whatever_its_names():
    with (graph := tf.FuncGraph("<&\x01")).as_default():
        tf.placeholder(tf.string, [], '"</text>') + "]]>\0"
    assert '"</text>' in "".join(ET.fromstring(tf.explore.draw(graph).svg).itertext())


def test_too_large_a_picture_is_refused():
    with pytest.raises(ValueError, match="at most 2000 ops"):
        tf.explore.draw(tf.ConcreteFunction(lambda x: sum([x] * 2001), tf.int32))


def test_steps_go_into_loops_and_take_only_the_branches_that_run():
    steps = list(tf.explore.steps(collatz, 3))
    assert [int(step.outputs[0]) for step in steps if step.op.type == "If"] == [
        10,
        5,
        16,
        8,
        4,
        2,
        1,
    ]
    assert sum(step.op.type == "FloorDiv" and step.depth == 2 for step in steps) == 5
    assert (steps[-1].op.type, steps[-1].depth) == ("While", 0)


def test_steps_come_up_to_an_error_and_then_raise_it():
    steps = tf.explore.steps(lambda x: 1 // (x - 1), 1)
    assert "Sub(1, 1) -> 0" in str(list(itertools.islice(steps, 4)))
    with pytest.raises(tf.errors.InvalidArgumentError):
        next(steps)


def test_a_profile_counts_each_stage_and_says_what_did_not_vectorise():
    ds = tf.data.Dataset.range(100).map(lambda x: tf.numpy_function(abs, [x], tf.int64))
    profile = tf.explore.profile(
        ds.filter(lambda x: 9 // x > 0).ignore_errors().batch(4).prefetch(1)
    )
    assert [(stage.elements, stage.failures) for stage in profile.stages] == [
        (100, 0),
        (100, 0),
        (10, 1),
        (9, 0),
        (3, 0),
        (3, 0),
    ]
    assert all(stage.seconds > 0 for stage in profile.stages)
    assert "EagerPyFunc has effects" in str(profile)
    assert tf.explore.profile(tf.data.Dataset.counter()).stages[0].elements == 100_000


def test_stepping_leaves_nothing_behind_on_the_functions():
    double = tf.ConcreteFunction(lambda x: tf.map_fn(lambda row: row * 2, x), tf.TensorSpec([2]))
    assert list(tf.explore.steps(double, [1.0, 2.0]))[-1].outputs[0].numpy().tolist() == [2, 4]
    assert double([3.0, 4.0]).numpy().tolist() == [6, 8]


def test_a_long_value_is_cut_between_its_numbers():
    *_, step = tf.explore.steps(lambda x: x + 1, [123456788] * 8)
    assert set(re.findall(r"\d+", repr(step).partition("->")[2])) == {"123456789"}
