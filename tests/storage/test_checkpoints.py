"""Checkpoints as TensorFlow's guide uses them."""

import collections
import os

import pytest


def test_what_is_added_to_a_list_or_a_dict_after_restoring_gets_its_value(tf, tmp_path):
    saved = tf.train.Checkpoint(listed=[tf.Variable(1.0), {"deep": [tf.Variable(2.0)]}])
    saved.mapped = {"three": tf.Variable(3.0)}
    restored = tf.train.Checkpoint()
    restored.mapped = {}
    status = restored.restore(saved.save(tmp_path / "ckpt"))
    one, two, three = (tf.Variable(0.0) for _ in range(3))
    restored.listed = []
    restored.listed.extend([one, {"deep": []}])
    restored.listed[1]["deep"].append(two)
    restored.mapped["three"] = three
    assert [float(each) for each in (one, two, three)] == [1, 2, 3]
    status.assert_consumed()
    tf.nest.assert_same_structure(restored.listed, saved.listed)


def test_one_route_to_a_shared_variable_consumes_it(tf, tmp_path):
    zero = tf.constant(0.0)
    shared, other = tf.Variable(zero), tf.Variable(zero)
    path = tf.train.Checkpoint(a=shared, b=shared, c=other).save(tmp_path / "ckpt")
    tf.train.Checkpoint(a=tf.Variable(1.0), c=tf.Variable(1.0)).restore(path).assert_consumed()
    with pytest.raises(AssertionError):
        tf.train.Checkpoint(a=tf.Variable(1.0)).restore(path).expect_partial().assert_consumed()


def test_a_nested_checkpoint_stands_in_for_a_module(tf, tmp_path):
    model, bias = tf.Module(), tf.Variable(0.0)
    model.bias = tf.Variable(1.0)
    path = tf.train.Checkpoint(model=model).save(tmp_path / "ckpt")
    tf.train.Checkpoint(model=tf.train.Checkpoint(bias=bias)).restore(path).assert_consumed()
    assert float(bias) == 1


def test_any_name_and_objects_without_state_are_accepted(tf, tmp_path):
    stateless = {"data": tf.data.Dataset.range(3), "step": tf.function(lambda: 1)}
    checkpoint = tf.train.Checkpoint(variables=[tf.Variable(1)], name=tf.Variable(2), **stateless)
    path = checkpoint.save(tmp_path / "ckpt")
    checkpoint.variables[0].assign(5)
    checkpoint.restore(path)
    assert int(checkpoint.variables[0]) == 1
    with pytest.raises(ValueError, match="root"):
        tf.train.Checkpoint(3)


def test_write_works_in_a_function_and_leaves_the_save_counter_out(tf, tmp_path):
    prefix, checkpoint = str(tmp_path / "written"), tf.train.Checkpoint(step=tf.Variable(1))
    tf.function(lambda: checkpoint.write(prefix))()
    checkpoint.step.assign(2)
    checkpoint.save(tmp_path / "ckpt")
    checkpoint.read(prefix)
    assert (int(checkpoint.step), int(checkpoint.save_counter)) == (1, 1)


def test_a_manager_saves_once_in_an_interval_of_steps(tf, tmp_path):
    step = tf.Variable(0)
    checkpoint = tf.train.Checkpoint(step=step)
    manager = tf.train.CheckpointManager(
        checkpoint, tmp_path, None, step_counter=step, checkpoint_interval=2
    )
    for number in range(1, 7):
        manager.save(step.assign(number))
    manager.save(step, check_interval=False)
    assert [os.path.basename(path)[-1] for path in manager.checkpoints] == ["1", "3", "5", "6"]


def test_a_manager_deletes_only_its_own_checkpoints(tf, tmp_path):
    state = tf.train.Checkpoint(step=tf.Variable(0))
    usual = tf.train.CheckpointManager(state, str(tmp_path), 2)
    best = tf.train.CheckpointManager(state, str(tmp_path), 1, checkpoint_name="best")
    kept = [best.save(), state.save(tmp_path / "by-hand")]
    kept += [usual.save() for _ in range(4)][-2:]
    assert usual.checkpoints == kept[2:] and best.latest_checkpoint == kept[0]
    for prefix in kept:
        state.restore(prefix).assert_existing_objects_matched()


def test_a_path_may_be_a_tensor(tf, tmp_path):
    state = tf.train.Checkpoint(step=tf.Variable(4))
    tf.function(state.write)(tf.constant(str(tmp_path / "state")))
    state.step.assign(0)
    state.read(str(tmp_path / "state"), options=None)
    assert int(state.step) == 4


def test_variables_under_keys_with_no_name_are_found_but_not_saved(tf, tmp_path):
    module = tf.Module()
    module.weights = [tf.Variable(1.0), tf.Variable(2.0)]
    module.slots = {weight.ref(): tf.Variable(0.0) for weight in module.weights}
    assert len(module.variables) == 4
    with pytest.raises(ValueError, match="key"):
        tf.train.Checkpoint(module=module).save(tmp_path / "state")


def test_other_ways_to_add_a_variable_after_restoring_give_it_its_value(tf, tmp_path):
    def empty():
        model = tf.Module()
        model.listed, model.ordered = [], collections.OrderedDict()
        return model

    saved, restored = empty(), empty()
    saved.listed.append(tf.Variable(1.0))
    saved.ordered["a"] = tf.Variable(2.0)
    tf.train.Checkpoint(restored).restore(tf.train.Checkpoint(saved).save(tmp_path / "ckpt"))
    listed = restored.listed
    listed += [tf.Variable(0.0)]
    restored.ordered["a"] = tf.Variable(0.0)
    assert (float(listed[0]), float(restored.ordered["a"])) == (1, 2)


@pytest.mark.beyond
def test_what_a_defaultdict_makes_after_restoring_gets_its_value(tf, tmp_path):
    path = tf.train.Checkpoint(lazy={"a": tf.Variable(3.0)}).save(tmp_path / "ckpt")
    restored = tf.train.Checkpoint(lazy=collections.defaultdict(lambda: tf.Variable(0.0)))
    restored.restore(path)
    assert (float(restored.lazy["a"]), float(restored.lazy["b"])) == (3, 0)


def test_a_mutable_table_is_saved(tf, tmp_path):
    def model(key):
        made = tf.Module()
        made.kept = tf.lookup.experimental.MutableHashTable(tf.string, tf.int32, -1)
        made.kept.insert(tf.constant([key]), tf.constant([7]))
        return made

    path, restored = tf.train.Checkpoint(model("saved")).save(tmp_path / "ckpt"), model("own")
    tf.train.Checkpoint(restored).restore(path).assert_consumed()
    keys = tf.constant(["saved", "own"])
    assert restored.kept.lookup(keys).numpy().tolist() == [7, -1]
    restored.kept = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int32, -1)
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        tf.train.Checkpoint(restored).restore(path)
