"""Subclasses of `Dataset` that wrap the result of a raw op."""

import pytest


def sliding(tf, source, spec, **window):
    class Sliding(tf.data.Dataset):
        element_spec = property(lambda self: spec)

        def _inputs(self):
            return [source]

    variant = tf.raw_ops.SlidingWindowDataset(
        input_dataset=source._variant_tensor,
        output_types=[tf.int64],
        output_shapes=[[None]],
        **window,
    )
    return Sliding(variant)


@pytest.mark.parametrize(
    ("shift", "stride", "drop_remainder", "expected"),
    [
        (1, 1, True, [[0, 1, 2], [1, 2, 3], [2, 3, 4]]),
        (2, 1, False, [[0, 1, 2], [2, 3, 4], [4]]),
        (1, 2, False, [[0, 2, 4], [1, 3], [2, 4], [3], [4]]),
        (4, 1, True, [[0, 1, 2]]),
    ],
)
def test_sliding_windows_eagerly_and_traced(tf, shift, stride, drop_remainder, expected):
    def windows(count):
        return sliding(
            tf,
            tf.data.Dataset.range(count),
            {"x": tf.TensorSpec([None], tf.int64)},
            window_size=3,
            window_shift=shift,
            window_stride=stride,
            drop_remainder=drop_remainder,
        ).map(lambda window: window["x"])

    for ds in (windows(5), tf.data.Dataset.range(5, 6).flat_map(windows)):
        assert [x.numpy().tolist() for x in ds] == expected


@pytest.mark.beyond
def test_a_missing_or_false_element_spec_is_refused(tf):
    source = tf.data.Dataset.range(3)
    with pytest.raises(TypeError, match="element_spec"):
        tf.data.Dataset(source.variant_tensor)
    with pytest.raises(TypeError, match="element_spec"):
        sliding(tf, source, tf.TensorSpec([None]), window_size=2, window_shift=1, window_stride=1)
