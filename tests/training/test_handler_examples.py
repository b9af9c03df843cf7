"""Even shards and DataHandler, by example."""

import numpy as np
import pytest
from helpers import values

pytestmark = pytest.mark.own_api


def run_epochs(handler):
    seen = {}
    for epoch, iterator in handler.enumerate_epochs():
        with handler.catch_stop_iteration():
            for _ in handler.steps():
                batch = next(iterator)
                seen.setdefault(epoch, []).append(batch)
    return seen


def test_even_shards_have_equal_steps_and_lose_nothing(tf):
    shards = [tf.data.Dataset.range(10).shard_evenly(4, i, remainder="pad") for i in range(4)]
    assert [len(shard.batch(2)) for shard in shards] == [2, 2, 2, 2]
    real = [x for shard in shards for x, is_real in shard.as_numpy_iterator() if is_real]
    assert sorted(real) == list(range(10))
    dropped = [tf.data.Dataset.range(10).shard_evenly(4, i, remainder="drop") for i in range(4)]
    assert [values(shard) for shard in dropped] == [[0, 4], [1, 5], [2, 6], [3, 7]]


def test_data_handler_batches_arrays(tf):
    x, y = np.arange(20.0).reshape(10, 2), np.arange(10)
    handler = tf.training.DataHandler(x, y, batch_size=4, initial_epoch=1, epochs=3)
    assert handler.inferred_steps == 3
    seen = run_epochs(handler)
    assert list(seen) == [1, 2]
    assert [labels.numpy().tolist() for _, labels in seen[2]] == [
        [0, 1, 2, 3],
        [4, 5, 6, 7],
        [8, 9],
    ]


def test_data_handler_learns_an_unknown_length_in_the_first_epoch(tf):
    ds = tf.data.Dataset.range(20).filter(lambda x: x % 2 == 0).batch(4)
    handler = tf.training.DataHandler(ds, epochs=2)
    assert handler.inferred_steps is None
    assert [len(batches) for batches in run_epochs(handler).values()] == [3, 3]
    assert handler.inferred_steps == 3


def test_data_handler_needs_steps_for_an_infinite_dataset(tf):
    with pytest.raises(ValueError, match="steps_per_epoch"):
        tf.training.DataHandler(tf.data.Dataset.range(4).repeat().batch(2))


def test_data_handler_shortens_the_last_execution(tf):
    handler = tf.training.DataHandler(tf.data.Dataset.range(10), steps_per_execution=4)
    spans = [
        (step, step + handler.step_increment)
        for _ in handler.enumerate_epochs()
        for step in handler.steps()
    ]
    assert spans == [(0, 3), (4, 7), (8, 9)]
