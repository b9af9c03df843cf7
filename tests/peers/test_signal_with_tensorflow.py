"""tf.signal and tf.audio give TensorFlow's values, dtypes and static shapes."""

import re

import numpy as np
import pytest
import tensorflow

import minitf

CALLS = """
    signal.frame(x, 7, 3, True, 2, axis=0)
    signal.frame(x, 500, 3)
    signal.frame(x, 4, 9, True)
    signal.overlap_and_add(x, 30)
    signal.overlap_and_add(x, 500)
    signal.rfft2d(x, [4, 512])
    signal.irfft2d(signal.rfft2d(x))
    signal.ifft(signal.fft(signal.rfft(x)))
    signal.fftshift(x, 1)
    signal.stft(x, 255, 128)
    signal.stft(x, 400, 160, 512, pad_end=True)
    signal.stft(x, 64, 100, window_fn=None)
    signal.inverse_stft(signal.stft(x, 50, 20), 50, 20)
    signal.dct(x, 1)
    signal.dct(x, 2, 400, norm="ortho")
    signal.dct(x, 3, 41)
    signal.idct(x, 4, norm="ortho")
    signal.mdct(x, 32, signal.kaiser_bessel_derived_window, True)
    signal.inverse_mdct(signal.mdct(x, 32, None), None)
    signal.mfccs_from_log_mel_spectrograms(x)
    signal.linear_to_mel_weight_matrix(dtype=x.dtype)
    signal.linear_to_mel_weight_matrix(128, 513, 22050, 0.0, 11025.0, x.dtype)
    signal.hann_window(255, dtype=x.dtype)
    signal.hamming_window(2, False, x.dtype)
    signal.kaiser_window(10, dtype=x.dtype)
    signal.kaiser_window(1, dtype=x.dtype)
    signal.kaiser_bessel_derived_window(9, 4.0, x.dtype)
    signal.vorbis_window(5, x.dtype)
"""
# TensorFlow's own gradient fails on these.
WITHOUT_GRADIENT = """
    signal.rfft(x, [77])
    signal.irfft(signal.rfft(x), [51])
    signal.stft(x, 512, 160)
    signal.stft(x, 64, 16, 50, signal.hamming_window)
    signal.inverse_stft(signal.stft(x, 50, 20, 32), 50, 20, 32, signal.inverse_stft_window_fn(20))
"""


def outcome(tf, call, x):
    """The traced spec, the value, and the gradient of a weighted sum of it."""

    def function(x):
        return eval(call, {"signal": tf.signal, "x": x})

    traced = tf.function(function, autograph=False).get_concrete_function(x := tf.constant(x))
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
        parts = tf.reshape(tf.math.real(y) + 2 * tf.math.imag(y), [-1])
        loss = tf.reduce_sum(parts * np.cos(np.arange(len(parts)), dtype=x.numpy().dtype))
    dx = (
        x
        if f" {call}\n" in WITHOUT_GRADIENT
        else tape.gradient(loss, x, unconnected_gradients="zero")
    )
    return traced.structured_outputs.shape, y.numpy(), dx.numpy()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("call", re.findall(r"signal.*", CALLS + WITHOUT_GRADIENT))
def test_signal(call, dtype):
    x = np.random.default_rng(0).normal(size=(3, 300)).astype(dtype)
    (shape, *ours), (their_shape, *theirs) = (outcome(tf, call, x) for tf in (minitf, tensorflow))
    assert shape.is_subtype_of(minitf.TensorShape(their_shape.as_list()))
    for actual, expected in zip(ours, theirs, strict=True):
        scale = np.abs(expected).max(initial=1)
        np.testing.assert_allclose(actual, expected, atol=1e-4 * scale, rtol=0, strict=True)


def test_wav_files_are_the_same():
    audio = np.random.default_rng(0).normal(size=(5000, 3)).astype(np.float32)
    data = tensorflow.audio.encode_wav(audio, 22050).numpy()
    assert minitf.audio.encode_wav(audio, 22050).numpy() == data
    ours, theirs = (tf.audio.decode_wav(data, 4, 6000).audio for tf in (minitf, tensorflow))
    assert np.array_equal(ours, theirs)
