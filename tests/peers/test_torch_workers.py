"""A worker has a copy of the dataset's state, and still draws afresh each epoch."""

import pytest
import torch
from torch.utils.data import DataLoader

import minitf as tf


def epochs(dataset, **options):
    torch.manual_seed(0)
    loader = DataLoader(tf.training.to_torch(dataset), batch_size=None, **options)
    return [float(x) for _ in range(2) for x in loader]


@pytest.mark.parametrize(
    "options",
    [
        {"num_workers": 2},
        {"num_workers": 2, "persistent_workers": True},
        {"num_workers": 1, "multiprocessing_context": "spawn"},
    ],
    ids=["forked", "persistent", "spawned"],
)
def test_no_draw_of_a_generator_is_repeated(options):
    generator = tf.random.Generator.from_seed(1)
    dataset = tf.data.Dataset.range(8).map(lambda _: generator.normal([]))
    assert len(set(epochs(dataset, **options))) == 16


def test_draws_in_python_are_fresh_and_follow_torchs_seed():
    generator = tf.random.Generator.from_seed(1)
    dataset = tf.data.Dataset.range(8).map(
        lambda _: tf.py_function(lambda: generator.normal([]), [], tf.float32)
    )
    draws = epochs(dataset, num_workers=2)
    assert len(set(draws)) == 16
    assert epochs(dataset, num_workers=2) == draws
