"""What `fit` makes of its data and of its step's parameters."""

import collections

import numpy as np
import pytest

import minitf as tf

D = tf.data.Dataset
X, Y = np.ones((4, 2), np.float32), np.array([0, 1, 0, 1])
PAIRS = D.from_tensor_slices((X, Y)).batch(4)


def fit(*args, **options):
    return tf.training.fit(*args, verbose=False, **options)


def test_every_epoch_of_unknown_length_is_read_to_its_end():
    lengths, seen = iter([2, 5, 1]), []
    ds = D.from_generator(lambda: range(next(lengths)), tf.int32)
    fit(lambda x: seen.append(int(x)), ds, epochs=3)
    assert seen == [0, 1, 0, 1, 2, 3, 4, 0]


class Loader:
    def __iter__(self):
        yield from [[X, Y]] * 2


@pytest.mark.parametrize("data", [Loader(), Loader().__iter__], ids=["iterable", "function"])
def test_what_can_be_read_again_is_read_in_every_epoch(data):
    history = fit(lambda x, y: 1, data, epochs=3, validation_data=data, validation_step=len)
    assert history == {"loss": [1] * 3, "val_loss": [2] * 3}


@pytest.mark.parametrize(
    "step",
    [
        lambda x, y: len(y),
        lambda x, y=None, weight=None: len(y),
        lambda x, y, rate=0.1: len(y),
        lambda *parts: len(parts[1]),
        lambda batch: len(batch[1]),
        lambda batch, rate=0.1: len(batch[1]),
        tf.ConcreteFunction(lambda batch: tf.size(batch[1]), PAIRS.element_spec),
        tf.ConcreteFunction(lambda x, y: tf.size(y), *PAIRS.element_spec),
    ],
)
def test_a_step_gets_the_batch_or_its_parts(step):
    history = fit(step, PAIRS, validation_data=[X, Y], validation_step=step)
    assert history == {"loss": [4], "val_loss": [4]}


def test_a_namedtuple_has_parts_too():
    pairs = PAIRS.map(collections.namedtuple("Pair", "x y"))
    assert fit(lambda x, y: len(y), pairs) == {"loss": [4]}


def test_a_step_with_no_place_for_weights_is_told_where_they_come_from():
    with pytest.raises(TypeError, match="3 parts.*class_weight"):
        fit(lambda x, y: 0, PAIRS, class_weight={0: 1, 1: 2})


@pytest.mark.parametrize("data", [PAIRS.repeat(), iter(Loader())], ids=["endless", "generator"])
def test_validation_data_that_needs_a_number_of_steps(data):
    with pytest.raises(ValueError, match="validation_steps"):
        fit(len, PAIRS, epochs=2, validation_data=data, validation_step=len)
