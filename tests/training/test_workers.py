"""Copies of a dataset, as a loader's workers have."""

import pickle

import pytest

import minitf as tf
from minitf._src.training import workers


@pytest.fixture(autouse=True)
def only_the_tests_own_generators(monkeypatch):
    states = set()
    for module in ("variable_cells", "random.generator"):
        monkeypatch.setattr(f"minitf._src.ops.{module}.RANDOM_STATES", states)


def test_copies_of_a_generator_draw_alike_only_within_an_epoch(tmp_path):
    generator = tf.random.Generator.from_seed(1)
    noise = tf.data.Dataset.range(4).map(lambda _: generator.normal([]))
    tf.save(noise, tmp_path / "noise")

    def epoch(seed):
        copy = tf.load(tmp_path / "noise")
        workers.start_epoch(copy._stage, seed)
        return [float(x) for x in copy]

    assert epoch(1) == epoch(1)
    assert len({*epoch(1), *epoch(2)}) == 8


def test_a_pickled_generator_moves_on_and_other_variables_stay():
    generator = pickle.loads(pickle.dumps(tf.random.Generator.from_seed(1)))
    lookalike = tf.Variable(generator.state.numpy())
    workers.start_epoch(tf.data.Dataset.range(1)._stage, 5)
    assert lookalike.numpy().tolist() == [1, 0, 0] != generator.state.numpy().tolist()


def test_updates_that_would_be_lost_are_warned_of():
    count = tf.Variable(0)
    counted = tf.data.Dataset.range(2).flat_map(
        lambda n: tf.data.Dataset.range(n).map(lambda _: count.assign_add(1) + 0)
    )
    with pytest.warns(UserWarning, match=r"test_workers\.py.*num_workers=0"):
        workers.warn_of_lost_updates(counted._stage)
