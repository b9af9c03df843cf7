"""What a pipeline holds on to."""

import gc
import tracemalloc

import numpy as np
from helpers import values


def peak_megabytes(work):
    """Of what Python and NumPy allocate."""
    gc.collect()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


def test_a_map_rebuilt_each_epoch_on_a_lasting_map_is_released(tf):
    base = tf.data.Dataset.range(8).map(lambda x: x + 1)

    def epochs():
        for epoch in range(30):
            weights = np.full(500_000, float(epoch))
            assert values(base.map(lambda x: tf.gather(weights, x))) == [epoch] * 8  # noqa: B023
            gc.collect()

    assert peak_megabytes(epochs) < 60


def test_long_strings_between_small_ends_are_not_held_for_many_elements(tf):
    document = tf.constant(b"x" * 200_000)

    def length(i):
        return tf.strings.length(tf.strings.join([tf.strings.as_string(i % 10), document]))

    def epoch():
        assert values(tf.data.Dataset.range(2500).map(length)) == [200_001] * 2500

    assert peak_megabytes(epoch) < 150


def test_ignored_errors_do_not_keep_what_the_failed_calls_held(tf):
    def load(index):
        pixels = np.ones(500_000)
        if index % 2:
            raise ValueError("unreadable")
        return np.float64(pixels[0])

    def epoch():
        loaded = tf.data.Dataset.range(200).map(lambda i: tf.numpy_function(load, [i], tf.float64))
        assert values(loaded.shuffle(200).ignore_errors()) == [1.0] * 100

    assert peak_megabytes(epoch) < 150


def test_a_shuffle_buffer_does_not_copy_a_few_cached_scenes_many_times(tf):
    scenes = tf.data.Dataset.range(2).map(lambda i: tf.fill([512, 512], tf.cast(i, tf.float32)))
    crops = scenes.cache().repeat().shuffle(120).map(lambda x: tf.image.random_crop(x, [8, 8]))
    assert peak_megabytes(lambda: list(crops.batch(4).take(3))) < 80


def test_shuffling_a_full_cache_does_not_hold_the_data_again(tf):
    images = tf.data.Dataset.range(120).map(lambda i: tf.fill([512, 512], tf.cast(i, tf.float32)))
    cached = images.cache()
    assert sum(1 for _ in cached) == 120
    assert peak_megabytes(lambda: sum(1 for _ in cached.shuffle(120).batch(2))) < 80
