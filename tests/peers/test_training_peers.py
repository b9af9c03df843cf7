"""Keras and PyTorch see every example once an epoch, and know the length."""

import keras
import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import minitf as tf

COUNT, BATCHES = 23, 6


def shuffled(is_known=True):
    rows = tf.data.Dataset.range(COUNT).shuffle(COUNT)
    rows = rows if is_known else rows.filter(lambda x: x >= 0)
    return rows.map(lambda x: (tf.one_hot(x, COUNT), tf.cast(x, tf.float32))).batch(4)


class Tally(keras.layers.Layer):
    def build(self, shape):
        self.seen = self.add_weight(shape=[COUNT], initializer="zeros", trainable=False)

    def call(self, x, training=False):
        if training:
            self.seen.assign_add(keras.ops.sum(x, 0))
        return x


@pytest.mark.parametrize(
    "feed", [tf.training.to_keras, lambda ds: ds], ids=["to_keras", "as it is"]
)
@pytest.mark.parametrize(("is_known", "steps_per_execution"), [(True, 1), (True, 4), (False, 1)])
def test_keras_fit(is_known, steps_per_execution, feed):
    model = keras.Sequential([keras.Input([COUNT]), tally := Tally(), keras.layers.Dense(1)])
    model.compile("sgd", "mse", steps_per_execution=steps_per_execution)
    tallies = []
    after = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: tallies.append(set(tally.seen.numpy()))
    )
    data, held_out = (feed(shuffled(is_known)) for _ in range(2))
    history = model.fit(data, epochs=3, validation_data=held_out, callbacks=[after], verbose=0)
    assert tallies == [{1}, {2}, {3}]
    is_counted = is_known or feed is tf.training.to_keras
    assert history.params["steps"] == (BATCHES if is_counted else None)
    assert len(history.history["val_loss"]) == 3


def test_a_look_does_not_rotate_the_batches():
    batches = tf.training.to_keras(tf.data.Dataset.range(6).map(lambda x: (x, x)).batch(2))
    assert [batches[index][1].tolist() for index in (0, 0, 2, 1)] == [
        [0, 1],
        [0, 1],
        [4, 5],
        [2, 3],
    ]
    assert [labels.tolist() for _, labels in batches] == [[0, 1], [2, 3], [4, 5]]


def test_keras_takes_a_pass_that_is_shorter_than_counted():
    limit = tf.Variable(COUNT, dtype=tf.int64)
    rows = tf.data.Dataset.range(COUNT).filter(lambda x: x < limit)
    batches = tf.training.to_keras(rows.map(lambda x: (tf.one_hot(x, COUNT), 0.0)).batch(4))
    limit.assign(8)
    model = keras.Sequential([keras.Input([COUNT]), tally := Tally(), keras.layers.Dense(1)])
    model.compile("sgd", "mse")
    model.fit(batches, epochs=2, verbose=0)
    assert tally.seen.numpy().tolist() == [2] * 8 + [0] * (COUNT - 8)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"num_workers": 2},
        {"num_workers": 2, "multiprocessing_context": "spawn", "persistent_workers": True},
    ],
    ids=["here", "two workers", "two spawned workers"],
)
def test_torch_data_loader(options):
    loader = DataLoader(tf.training.to_torch(shuffled()), batch_size=None, **options)
    first, second = (torch.cat([y for _, y in loader]).tolist() for _ in range(2))
    assert len(loader) == BATCHES
    assert sorted(first) == sorted(second) == list(range(COUNT))
    assert first != second


def test_an_unknown_length_is_left_out_for_torch():
    assert not hasattr(tf.training.to_torch(shuffled(is_known=False)), "__len__")


def test_tensors_cross_by_dlpack_and_as_arrays():
    tensor = tf.constant([1.0, 2.0])
    torch.from_dlpack(tensor).add_(1)
    assert torch.from_dlpack(tensor).tolist() == np.asarray(tensor).tolist() == [1, 2]
    assert tf.constant(torch.ones(2)).numpy().tolist() == [1, 1]
