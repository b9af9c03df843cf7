"""WAV files, whole and damaged."""

import io
import struct
import wave

import numpy as np
import pytest

STEREO = np.array([[16384, -16384], [-32768, 32767], [8192, 0]])


def wav(samples=STEREO, rate=8000, width=2):
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((samples.shape[1], width, rate, 0, "NONE", ""))
        file.writeframes(samples.astype(f"<i{width}").tobytes())
    return buffer.getvalue()


def patched(place, layout, value):
    data = bytearray(wav())
    struct.pack_into(layout, data, place, value)
    return bytes(data)


@pytest.mark.parametrize(
    ("channels", "samples", "expected"),
    [
        (-1, -1, STEREO),
        (1, 2, STEREO[:2, :1]),
        (3, -1, STEREO[:, [0, 1, 1]]),
        (-1, 4, np.pad(STEREO, [(0, 1), (0, 0)])),
    ],
)
def test_samples_are_scaled_and_fitted(tf, channels, samples, expected):
    decoded = tf.audio.decode_wav(wav(), channels, samples)
    assert (decoded.audio.dtype, decoded.sample_rate.dtype) == (tf.float32, tf.int32)
    assert decoded.audio.numpy().tolist() == (expected / 32768).tolist()
    assert int(decoded.sample_rate) == 8000


def test_files_decode_inside_map(tf, tmp_path):
    for count in (3, 2):
        (tmp_path / f"{count}.wav").write_bytes(wav(STEREO[:count]))
    paths = tf.data.Dataset.list_files(str(tmp_path / "*.wav"), shuffle=False)
    clips = paths.map(lambda path: tf.audio.decode_wav(tf.io.read_file(path), 1, 4).audio)
    assert clips.element_spec == tf.TensorSpec([4, 1])
    (batch,) = clips.batch(2).as_numpy_iterator()
    assert batch[..., 0].tolist() == [[0.5, -1, 0, 0], [0.5, -1, 0.25, 0]]


def test_encoding_rounds_and_clips(tf):
    audio = np.float32([[0.5, -2], [2, 0.5 / 32768], [-1.5 / 32768, 0.4 / 32768]])
    expected = wav(np.array([[16384, -32768], [32767, 1], [-2, 0]]), 44100)
    assert tf.audio.encode_wav(audio, 44100).numpy() == expected


def test_other_chunks_are_passed_over(tf):
    data = wav()[:36] + b"LIST" + struct.pack("<I", 4) + b"INFO" + wav()[36:]
    assert tf.audio.decode_wav(data).audio.numpy().tolist() == (STEREO / 32768).tolist()


@pytest.mark.beyond
def test_a_file_written_to_a_pipe_is_read_to_its_end(tf):
    assert tf.audio.decode_wav(patched(40, "<I", 2**32 - 1)).audio.shape == [3, 2]


BAD = {
    "only 0 bytes": b"",
    "hold no samples": wav()[:38],
    "should have 12 bytes, but 9 are left": wav()[:-3],
    "should have 2147483648 bytes": patched(40, "<I", 2**31),
    "looks like FLAC": b"fLaC" + bytes(60),
    "starts with b'<html>": b"<html>Not found</html>",
    "8-bit PCM": wav(width=1),
    "floats": patched(20, "<H", 3),
    "claims 0 channels": patched(22, "<H", 0),
    "no 'fmt ' chunk": wav()[:12] + wav()[36:],
    "over 1000 chunks": wav()[:36] + (b"JUNK" + bytes(4)) * 1000 + wav()[36:],
}


@pytest.mark.own_api
@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_fails_its_own_element_with_the_cause(tf, cause):
    files = tf.data.Dataset.from_tensor_slices([wav(), BAD[cause], wav(STEREO[:2])])
    clips = iter(files.map(lambda data: tf.audio.decode_wav(data).audio))
    assert next(clips).shape == [3, 2]
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        next(clips)
    assert [clip.shape for clip in clips] == [[2, 2]]


def test_a_file_cut_anywhere_fails(tf):
    cuts = tf.data.Dataset.from_tensor_slices([wav()[:end] for end in range(len(wav()) + 1)])
    assert len(list(cuts.map(lambda data: tf.audio.decode_wav(data).audio).ignore_errors())) == 1


@pytest.mark.parametrize(("shape", "rate"), [((3,), 8000), ((3, 0), 8000), ((3, 1), 0)])
def test_what_a_file_cannot_hold_is_refused(tf, shape, rate):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.audio.encode_wav(np.zeros(shape, np.float32), rate)
