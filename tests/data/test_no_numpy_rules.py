"""Programs on which NumPy's own rules could show through."""

import contextlib
import warnings

import numpy as np
import pytest
from helpers import plain, values


def test_python_numbers_take_the_tensors_dtype_and_tensors_never_promote(tf):
    assert [tf.constant(v).dtype for v in (1, 2**40, 0.5, [1, 2.5])] == [
        tf.int32,
        tf.int64,
        tf.float32,
        tf.float32,
    ]
    assert (tf.constant(1.0) + np.float64(2)).dtype == tf.float32
    assert (np.ones(2) * tf.constant(1.0)).dtype == tf.float32
    assert (tf.constant(7) / 2).dtype == tf.float64
    with pytest.raises(TypeError):
        tf.constant(1) * 0.5
    with pytest.raises((TypeError, tf.errors.InvalidArgumentError)):
        tf.constant(1) + tf.constant(1.0)
    with pytest.raises(TypeError):
        tf.data.Dataset.range(3).map(lambda x: x + tf.constant(1, tf.int32))


def test_integers_wrap_floor_and_truncate_in_their_own_dtype(tf):
    def arithmetic(pair, pixels):
        low = pair[0]
        return low // 2, low % 2, tf.reduce_mean(pair), pair[1] - low * 2**30, tf.reduce_sum(pixels)

    element = (np.array([-7, 0], np.int32), np.array([200, 100], np.uint8))
    results = list(
        tf.data.Dataset.from_tensors(element).repeat(200).map(arithmetic).as_numpy_iterator()
    )
    assert [plain(result) for result in results] == [(-4, 1, -3, -(2**30), 44)] * 200
    assert [part.dtype for part in results[-1]] == [np.int32] * 4 + [np.uint8]


def test_nan_and_infinity_come_without_numpy_warnings_or_errors(tf):
    def risky(x):
        return tf.stack(
            [
                1.0 / x,
                tf.math.log(x),
                tf.sqrt(x),
                tf.exp(x * 1000.0),
                tf.reduce_mean(tf.stack([x])[:0]),
            ]
        )

    inf, nan = np.inf, np.nan
    expected = [[inf, -inf, 0, 1, nan], [-1, nan, nan, 0, nan], [1, 0, 1, inf, nan]]
    with warnings.catch_warnings(), np.errstate(all="raise"):
        warnings.simplefilter("error", RuntimeWarning)
        eager = [risky(tf.constant(x)).numpy() for x in (0.0, -1.0, 1.0)]
        mapped = []
        for row in tf.data.Dataset.from_tensor_slices([0.0, -1.0, 1.0] * 50).map(risky):
            assert set(np.geterr().values()) == {"raise"}
            mapped.append(row.numpy())
    np.testing.assert_array_equal(eager, expected)
    np.testing.assert_array_equal(mapped, expected * 50)


def test_changing_the_source_or_a_yielded_array_does_not_change_the_dataset(tf):
    source = np.arange(600).reshape(200, 3)
    expected = source.tolist()
    sliced = tf.data.Dataset.from_tensor_slices(source)
    source[:] = -1
    for dataset in (sliced, sliced.map(lambda x: x).cache(), sliced.batch(8).unbatch()):
        for element in dataset:
            element.numpy()[:] = -2
        for array in dataset.as_numpy_iterator():
            with contextlib.suppress(ValueError):
                array[:] = -3
        assert values(dataset) == expected


@pytest.mark.beyond
def test_a_generator_may_reuse_one_buffer_however_it_is_aligned(tf):
    def refilling(offset):
        memory = np.zeros(256, np.uint8)
        start = -memory.ctypes.data % 64 + offset
        buffer = memory[start : start + 16].view(np.int64)

        def generate():
            for x in range(4):
                buffer[:] = x
                yield buffer

        return tf.data.Dataset.from_generator(
            generate, output_signature=tf.TensorSpec((2,), tf.int64)
        )

    for offset in (8, 0):
        assert values(refilling(offset).batch(4)) == [[[0, 0], [1, 1], [2, 2], [3, 3]]]


def test_scalar_elements_arrive_as_numpy_scalars_and_bytes(tf):
    source = tf.data.Dataset.from_tensor_slices(
        ([1, 2] * 50, [0.5, 1.5] * 50, [True, False] * 50, ["a", "b"] * 50)
    )
    mapped = source.map(lambda i, f, b, s: (i + 1, f * 2, tf.logical_not(b), s + "!"))
    constant = source.map(lambda *_: (1, 0.5, True, "a"))
    for dataset in (source, mapped, constant, mapped.batch(7).unbatch()):
        kinds = [tuple(map(type, element)) for element in dataset.as_numpy_iterator()]
        assert kinds == [(np.int32, np.float32, np.bool_, bytes)] * 100
