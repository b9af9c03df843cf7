"""tf.signal against its definitions. With `--target tensorflow`, TensorFlow meets the same ones."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

RNG = np.random.default_rng(0)
CLIPS = RNG.normal(size=(3, 100)).astype(np.float32)
CUBES = RNG.normal(size=(2, 4, 5, 6, 2)).astype(np.float32).view(np.complex64)[..., 0]


def close(actual, expected, atol=1e-4):
    assert actual.shape == np.shape(expected)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=atol)


@pytest.mark.parametrize(("suffix", "rank"), [("", 1), ("2d", 2), ("3d", 3)])
def test_fourier_transforms(tf, suffix, rank):
    fft, ifft, rfft, irfft = (
        getattr(tf.signal, name + suffix) for name in ["fft", "ifft", "rfft", "irfft"]
    )
    axes, lengths = range(-rank, 0), [3, 8, 7][-rank:]
    close(fft(CUBES), np.fft.fftn(CUBES, axes=axes))
    close(ifft(CUBES), np.fft.ifftn(CUBES, axes=axes))
    close(rfft(CUBES.real, lengths), np.fft.rfftn(CUBES.real, lengths, axes))
    close(irfft(rfft(CUBES.real)), CUBES.real)
    assert rfft(tf.cast(CUBES.real, tf.float64)).dtype == tf.complex128
    assert rfft(np.float64(CUBES.real)).dtype == fft(np.float64(CUBES.real)).dtype == tf.complex64
    assert (fft(np.complex128(CUBES)).dtype, irfft(np.complex128(CUBES)).dtype) == (
        tf.complex64,
        tf.float32,
    )


def test_shifts(tf):
    close(tf.signal.fftshift(CUBES), np.fft.fftshift(CUBES))
    close(tf.signal.ifftshift(CUBES, axes=[2]), np.fft.ifftshift(CUBES, 2))


def test_frames(tf):
    assert tf.signal.frame(tf.range(1, 6), 3, 2, True, 9).numpy().tolist() == [
        [1, 2, 3],
        [3, 4, 5],
        [5, 9, 9],
    ]
    close(tf.signal.frame(CLIPS, 2, 1, axis=0), np.stack([CLIPS[:2], CLIPS[1:]]))
    assert tf.signal.overlap_and_add([[1, 2, 3], [4, 5, 6]], 2).numpy().tolist() == [1, 2, 7, 5, 6]


def test_recordings_of_any_length_are_framed(tf):
    recordings = tf.data.Dataset.from_tensor_slices([2, 5, 8]).map(tf.range)
    frames = [f.numpy().tolist() for f in recordings.map(lambda x: tf.signal.frame(x, 3, 2))]
    assert frames == [[], [[0, 1, 2], [2, 3, 4]], [[0, 1, 2], [2, 3, 4], [4, 5, 6]]]


def test_windows(tf):
    close(tf.signal.hann_window(8), np.hanning(9)[:-1])
    close(tf.signal.hann_window(7), np.hanning(7))
    close(tf.signal.hann_window(1), [1])
    close(tf.signal.hamming_window(8, periodic=False), np.hamming(8))
    close(tf.signal.kaiser_window(9, 5.0), np.kaiser(9, 5))
    close(tf.signal.vorbis_window(4), [0.22801, 0.97366, 0.97366, 0.22801])
    sums = np.cumsum(np.kaiser(4, 3))
    close(
        tf.signal.kaiser_bessel_derived_window(6, 3.0), np.sqrt(sums / sums[-1])[[0, 1, 2, 2, 1, 0]]
    )


@pytest.mark.parametrize("fft_length", [None, 16, 24, 100])
@pytest.mark.parametrize("step_is_static", [True, False])
def test_a_spectrogram_is_the_magnitude_of_windowed_frames(tf, fft_length, step_is_static):
    def spectrogram(clip, step):
        return tf.abs(tf.signal.stft(clip, 24, 10 if step_is_static else step, fft_length))

    spectra = tf.data.Dataset.from_tensor_slices((CLIPS, [10] * 3)).map(spectrogram)
    frames = sliding_window_view(CLIPS, 24, axis=1)[:, ::10] * np.hanning(25)[:-1]
    expected = np.abs(np.fft.rfft(frames, fft_length or 32))
    if step_is_static:
        assert spectra.element_spec == tf.TensorSpec(expected.shape[1:])
    close(np.stack(list(spectra)), expected)


@pytest.mark.parametrize("shape", [(40_000,), (2, 40_000), (70, 900)])
def test_many_frames_are_transformed_as_few_are(tf, shape):
    x = RNG.normal(size=shape).astype(np.float32)
    frames = tf.signal.frame(x, 400, 160, pad_end=True) * tf.signal.hann_window(400)
    assert np.array_equal(tf.signal.stft(x, 400, 160, pad_end=True), tf.signal.rfft(frames, [512]))


def test_the_inverse_stft_gives_the_signal_back(tf):
    window_fn = tf.signal.inverse_stft_window_fn(5)
    back = tf.signal.inverse_stft(tf.signal.stft(CLIPS, 20, 5), 20, 5, window_fn=window_fn)
    close(back[:, 20:-20], CLIPS[:, 20:-20])


@pytest.mark.parametrize("type", [1, 2, 3, 4])
def test_cosine_transforms(tf, type):
    x, (k, n) = CLIPS[:, :7], np.ogrid[:7, :7]
    basis = {
        1: np.cos(np.pi * k * n / 6) * np.where(n % 6, 2, 1),
        2: np.cos(np.pi * k * (n + 0.5) / 7) * 2,
        3: np.cos(np.pi * (k + 0.5) * n / 7) * np.where(n, 2, 1),
        4: np.cos(np.pi * (k + 0.5) * (n + 0.5) / 7) * 2,
    }[type]
    close(tf.signal.dct(CLIPS, type, n=7), x @ basis.T)
    if type > 1:
        y = tf.signal.dct(x, type, norm="ortho")
        close(np.linalg.norm(y, axis=1), np.linalg.norm(x, axis=1))
        close(tf.signal.idct(y, type, norm="ortho"), x)


@pytest.mark.parametrize("norm", [None, "ortho"])
def test_the_inverse_mdct_gives_the_signal_back(tf, norm):
    back = tf.signal.inverse_mdct(tf.signal.mdct(CLIPS, 20, norm=norm), norm=norm)
    close(back[:, 10:-10], CLIPS[:, 10:-10])


def test_mel_bands_are_triangles(tf):
    def mels(hertz):
        return 1127 * np.log1p(hertz / 700)

    edges, heard = np.linspace(mels(20), mels(7600), 82), mels(np.linspace(0, 8000, 257))
    expected = np.stack([np.interp(heard, edges[i : i + 3], [0, 1, 0]) for i in range(80)], 1)
    close(tf.signal.linear_to_mel_weight_matrix(80, 257, 16000, 20.0, 7600.0), expected)
    at_rate = tf.function(
        lambda rate: tf.signal.linear_to_mel_weight_matrix(80, 257, rate, 20, 7600)
    )
    close(at_rate(tf.constant(16000)), expected)


def test_mfccs(tf):
    k, n = np.ogrid[:100, :100]
    expected = CLIPS @ np.cos(np.pi * k * (n + 0.5) / 100).T * np.sqrt(2 / 100)
    close(tf.signal.mfccs_from_log_mel_spectrograms(CLIPS), expected)


def test_a_spectral_loss_has_a_gradient(tf):
    def loss(x):
        return tf.reduce_sum(tf.abs(tf.signal.stft(x, 12, 5, 16)))

    x, direction = tf.constant(np.float64(CLIPS[0])), RNG.normal(size=100) * 1e-5
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = loss(x)
    slope = (loss(x + direction) - loss(x - direction)) / 2
    close(tape.gradient(y, x).numpy() @ direction, slope, atol=1e-9)


@pytest.mark.parametrize(
    "call",
    [
        lambda signal: signal.frame(1.0, 2, 1),
        lambda signal: signal.frame(CLIPS, [2], 1),
        lambda signal: signal.rfft(CLIPS, [4, 4]),
        lambda signal: signal.dct(CLIPS, type=5),
        lambda signal: signal.dct(CLIPS, type=1, norm="ortho"),
        lambda signal: signal.mdct(CLIPS, 10),
        lambda signal: signal.linear_to_mel_weight_matrix(0),
        lambda signal: signal.linear_to_mel_weight_matrix(upper_edge_hertz=4001.0),
    ],
)
def test_bad_arguments_are_refused(tf, call):
    with pytest.raises((ValueError, tf.errors.InvalidArgumentError)):
        call(tf.signal)
