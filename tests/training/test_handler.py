"""DataHandler's adapters and loops, and fit."""

import os
import types

import numpy as np
import pytest

import minitf as tf

D, DataHandler = tf.data.Dataset, tf.training.DataHandler


def epochs_of(handler):
    seen = []
    for _, iterator in handler.enumerate_epochs():
        seen.append([])
        with handler.catch_stop_iteration():
            for _ in handler.steps():
                for _ in range(handler.step_increment + 1):
                    seen[-1].append(
                        tf.nest.map_structure(lambda x: x.numpy().tolist(), next(iterator))
                    )
    return seen


class Batches:
    def __init__(self):
        self.epoch = 0

    def __len__(self):
        return 5

    def __getitem__(self, index):
        return np.array([index, self.epoch]), np.array([os.getpid()])

    def on_epoch_end(self):
        self.epoch += 1


def test_arrays_are_shuffled_anew_and_stay_aligned():
    x = {"a": np.arange(20), "b": np.arange(20.0)}
    handler = DataHandler(x, np.arange(20), batch_size=20, epochs=2, shuffle=True)
    (first,), (second,) = epochs_of(handler)
    assert first[0]["a"] == first[0]["b"] == first[1] != second[1]
    assert sorted(second[1]) == list(range(20))
    assert handler.adapter.get_size() == 1
    assert handler.adapter.get_dataset().element_spec[0]["b"].dtype == tf.float32


def test_five_rows_make_four_steps():
    assert (
        epochs_of(DataHandler(np.arange(5), steps_per_epoch=4, epochs=2))
        == [[[0, 1], [2], [3], [4]]] * 2
    )


def test_one_iterator_runs_on_across_shorter_epochs_until_it_runs_out():
    handler = DataHandler(D.range(5), steps_per_epoch=2, epochs=9)
    with pytest.warns(UserWarning, match="ran out of data after 1 of 2 steps"):
        assert epochs_of(handler) == [[0, 1], [2, 3], [4]]
    assert handler.insufficient_data


def test_minus_one_means_until_the_data_ends():
    assert epochs_of(DataHandler(D.range(2), steps_per_epoch=-1, epochs=2)) == [[0, 1]] * 2


@pytest.mark.parametrize("workers", [1, 2])
def test_a_generator_is_never_restarted(workers):
    handler = DataHandler(
        (np.array([x]) for x in range(4)), steps_per_epoch=2, epochs=2, workers=workers
    )
    assert epochs_of(handler) == [[[0], [1]], [[2], [3]]]


@pytest.mark.parametrize(("workers", "processes"), [(1, False), (3, False), (2, True)])
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_sequence_comes_in_order_and_sees_each_epoch_end(workers, processes):
    handler = DataHandler(
        Batches(), epochs=2, workers=workers, use_multiprocessing=processes, max_queue_size=2
    )
    seen = epochs_of(handler)
    assert [[x for x, _ in epoch] for epoch in seen] == [
        [[i, e] for i in range(5)] for e in range(2)
    ]
    assert all((pid != os.getpid()) == processes for epoch in seen for _, (pid,) in epoch)


def test_the_execution_variable_is_lowered_for_the_tail_and_restored_however_the_loop_ends():
    execution = tf.Variable(4)
    handler = DataHandler(D.range(10), steps_per_execution=execution)
    for _ in handler.enumerate_epochs():
        for step in handler.steps():
            if step == 8:
                assert int(execution) == 2
                break
    assert int(execution) == 4
    assert epochs_of(DataHandler(D.range(3), steps_per_execution=execution)) == [[0, 1, 2]]
    assert int(execution) == 4


@pytest.mark.parametrize(
    "y", [np.array([0, 1, 1]), np.array([[0.1], [0.9], [1.2]]), np.eye(2)[[0, 1, 1]]]
)
def test_class_weights_multiply_sample_weights_in_short_batches_too(y):
    handler = DataHandler(
        np.zeros(3), y, np.array([1.0, 2.0, 3.0]), batch_size=2, class_weight={0: 1, 1: 10}
    )
    assert [weights for _, _, weights in epochs_of(handler)[0]] == [[1, 20], [30]]


def test_the_model_can_stop_training():
    model = types.SimpleNamespace(stop_training=False)
    handler, steps = DataHandler(D.range(5), epochs=3, model=model), []
    for _ in handler.enumerate_epochs():
        for step in handler.steps():
            steps.append(step)
            model.stop_training = step == 1
    assert steps == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": np.ones(3), "y": np.ones(4)}, "x has 3 rows, y has 4 rows"),
        ({"x": np.ones(0)}, "empty"),
        ({"x": D.range(3), "y": np.ones(3)}, "leave out `y`"),
        ({"x": D.range(3).batch(4, drop_remainder=True)}, "empty"),
        ({"x": D.range(3).filter(lambda x: x < 0)}, "empty"),
        ({"x": D.range(3), "epochs": 0}, "epochs"),
        ({"x": D.range(3), "steps_per_epoch": -2}, "steps_per_epoch"),
        (
            {"x": D.range(3).filter(lambda x: x > 0), "steps_per_execution": 2},
            "known number of steps",
        ),
        ({"x": np.ones(3), "y": np.ones(3), "class_weight": {1: 1.0}}, "keys 0 to 0"),
        ({"x": np.ones(3), "class_weight": {0: 1.0}}, "single tensor"),
    ],
)
def test_bad_input_says_what_to_change(arguments, message):
    with pytest.raises(ValueError, match=message):
        epochs_of(DataHandler(**arguments))


def test_fit_weights_metrics_by_rows_and_shows_the_true_total(capsys):
    data = D.range(1, 7).filter(lambda x: x < 6).map(lambda x: (tf.cast(x, tf.float32), x)).batch(4)
    history = tf.training.fit(
        tf.function(lambda x, y: {"loss": tf.reduce_mean(x)}),
        data,
        epochs=2,
        validation_data=(np.array([1.0, 1.0, 4.0]), np.zeros(3)),
        validation_step=lambda batch: tf.reduce_mean(batch[0]),
        batch_size=2,
    )
    assert history == history.history == {"loss": [3.0, 3.0], "val_loss": [2.0, 2.0]}
    assert "Epoch 1/2: 100%" in capsys.readouterr().err


@pytest.mark.parametrize("count", range(9))
@pytest.mark.parametrize("is_known", [True, False])
def test_even_shards_have_one_length_whether_or_not_it_is_known(count, is_known):
    ds = D.range(count) if is_known else D.range(count).filter(lambda x: x >= 0)
    padded = [list(ds.shard_evenly(4, i).as_numpy_iterator()) for i in range(4)]
    assert set(map(len, padded)) == {-(-count // 4)}
    assert sorted(x for shard in padded for x, is_real in shard if is_real) == list(range(count))
    assert {len(list(ds.shard_evenly(4, i, "drop"))) for i in range(4)} == {count // 4}


def test_a_fraction_of_a_step_is_one_more():
    assert epochs_of(DataHandler(D.range(9), steps_per_epoch=5 / 2)) == [[0, 1, 2]]


def test_every_epoch_is_validated_on_the_same_rows():
    checking = {"validation_data": D.range(4), "validation_step": abs, "validation_steps": 2}
    history = tf.training.fit(abs, D.range(1), epochs=3, verbose=False, **checking)
    assert history["val_loss"] == [0.5, 0.5, 0.5]


def test_a_steps_own_error_is_not_taken_for_the_end_of_the_data():
    spent = iter(D.range(0))
    with pytest.raises(tf.errors.OutOfRangeError):
        tf.training.fit(lambda _: spent.get_next(), D.range(3), verbose=False)


def test_several_results_of_a_step_must_be_named():
    with pytest.raises(TypeError, match="name them"):
        tf.training.fit(lambda x: (x, x), D.range(3), verbose=False)
