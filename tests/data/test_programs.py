"""Whole tf.data programs on data in memory."""

import collections
import re
from pydoc_data.topics import topics

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets


def prose(count, *names):
    lines = (line.strip() for name in names for line in topics[name].splitlines())
    kept = [line for line in lines if line.isascii() and re.search("[A-Za-z]", line)]
    assert len(kept) >= count
    return kept[:count]


def padded(rows, fill=0):
    width = max(map(len, rows))
    return [list(row) + [fill] * (width - len(row)) for row in rows]


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def test_time_series_windows_pair_history_with_a_forecast_horizon(tf):
    series = datasets.load_diabetes().data[:100, :3].astype(np.float32)

    def split(window):
        history, future = window[:, :8], window[:, 8:, 0]
        history.set_shape([None, 8, 3])
        level = tf.reduce_mean(history, axis=1, keepdims=True)
        return history - level, future - level[..., 0]

    batches = (
        tf.data.Dataset.from_tensor_slices(series)
        .window(10, shift=3, drop_remainder=True)
        .flat_map(lambda window: window.batch(10))
        .batch(8)
        .map(split)
    )

    windows = np.stack([series[start : start + 10] for start in range(0, 91, 3)])
    level = windows[:, :8].mean(1, keepdims=True)
    history, future = (np.concatenate(part) for part in zip(*batches))
    assert batches.element_spec[0].shape.as_list() == [None, 8, 3]
    assert_allclose(history, windows[:, :8] - level, atol=1e-6)
    assert_allclose(future, windows[:, 8:, 0] - level[..., 0], atol=1e-6)


@pytest.mark.beyond
def test_a_windowed_series_knows_its_steps_per_epoch(tf):
    series = datasets.load_diabetes().target
    batches = (
        tf.data.Dataset.from_tensor_slices(series)
        .window(25, shift=1, drop_remainder=True)
        .flat_map(lambda window: window.batch(25))
        .shuffle(100)
        .map(lambda window: (window[:-1], window[-1]))
        .batch(32)
    )

    assert sum(1 for _ in batches) == 14
    assert len(batches) == 14


def test_a_rare_class_is_oversampled_to_an_even_share(tf):
    labels = (datasets.load_digits().target[:400] == 9).astype(np.int32)
    examples = tf.data.Dataset.from_tensor_slices({"row": np.arange(400), "label": labels})

    def only(label):
        return examples.filter(lambda example: example["label"] == label).cache().repeat()

    def count(totals, batch):
        return totals + tf.math.bincount(batch["label"], minlength=2, maxlength=2)

    balanced = tf.data.Dataset.sample_from_datasets([only(0), only(1)], weights=[0.5, 0.5], seed=3)
    (drawn,) = balanced.batch(1000).take(1).as_numpy_iterator()

    before = examples.batch(64).reduce(np.zeros(2, np.int32), count)
    assert before.numpy().tolist() == np.bincount(labels).tolist()
    assert 400 < drawn["label"].sum() < 600
    for label in (0, 1):
        rows = drawn["row"][drawn["label"] == label]
        assert_array_equal(rows, np.resize(np.flatnonzero(labels == label), len(rows)))


def test_streaming_statistics_match_the_whole_table(tf):
    x = datasets.load_wine().data
    Moments = collections.namedtuple("Moments", "count total squares")
    rows = tf.data.Dataset.from_tensor_slices(x)

    def accumulate(seen, batch):
        return Moments(
            seen.count + tf.cast(tf.shape(batch)[0], tf.float64),
            seen.total + tf.reduce_sum(batch, axis=0),
            seen.squares + tf.reduce_sum(batch**2, axis=0),
        )

    def smooth(average, row):
        average = 0.9 * average + 0.1 * row
        return average, average

    moments = rows.batch(50).reduce(Moments(np.float64(0), np.zeros(13), np.zeros(13)), accumulate)
    mean = moments.total / moments.count
    spread = tf.sqrt(moments.squares / moments.count - tf.square(mean))
    smoothed = rows.map(lambda row: (row - mean) / spread).scan(tf.zeros(13, tf.float64), smooth)

    assert_allclose(mean, x.mean(0))
    assert_allclose(spread, x.std(0))
    expected = [np.zeros(13)]
    for row in (x - x.mean(0)) / x.std(0):
        expected.append(0.9 * expected[-1] + 0.1 * row)
    assert_allclose(list(smoothed.as_numpy_iterator()), expected[1:], atol=1e-9)


def test_a_generator_and_python_callbacks_feed_padded_batches(tf):
    lines = prose(20, "booleans", "calls")
    opened = []

    def read(prefix, limit):
        opened.append((prefix, int(limit)))
        for line in lines[:limit]:
            yield prefix.decode() + line, [len(word) for word in line.split()]

    @tf.py_function(Tout=tf.string)
    def title(text):
        return text.numpy().decode().title()

    def enrich(text, sizes):
        ranked = tf.numpy_function(lambda values: np.sort(values)[::-1], [sizes], tf.int32)
        return tf.ensure_shape(title(text), []), tf.ensure_shape(ranked, [None])

    signature = (tf.TensorSpec([], tf.string), tf.TensorSpec([None], tf.int32))
    source = tf.data.Dataset.from_generator(read, args=("> ", 18), output_signature=signature)
    batches = source.map(enrich).padded_batch(6)

    assert opened == []
    assert batches.cardinality() == tf.data.UNKNOWN_CARDINALITY
    expected = [
        (
            [f"> {line}".title().encode() for line in group],
            padded([sorted(map(len, line.split()), reverse=True) for line in group]),
        )
        for group in chunks(lines[:18], 6)
    ]
    for _ in range(2):
        assert [(a.tolist(), b.tolist()) for a, b in batches.as_numpy_iterator()] == expected
    assert opened == [(b"> ", 18)] * 2
