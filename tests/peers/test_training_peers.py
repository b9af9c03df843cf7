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


@pytest.mark.parametrize(("is_known", "steps_per_execution"), [(True, 1), (True, 4), (False, 1)])
def test_keras_fit(is_known, steps_per_execution):
    model = keras.Sequential([keras.Input([COUNT]), tally := Tally(), keras.layers.Dense(1)])
    model.compile("sgd", "mse", steps_per_execution=steps_per_execution)
    tallies = []
    after = keras.callbacks.LambdaCallback(
        on_epoch_end=lambda *_: tallies.append(set(tally.seen.numpy()))
    )
    data, held_out = (tf.training.to_keras(shuffled(is_known)) for _ in range(2))
    history = model.fit(data, epochs=3, validation_data=held_out, callbacks=[after], verbose=0)
    assert tallies == [{1}, {2}, {3}]
    assert (history.params["steps"], len(history.history["val_loss"])) == (BATCHES, 3)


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
