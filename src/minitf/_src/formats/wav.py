"""WAV files of 16-bit samples: a RIFF header, and then chunks, each with a name and a size."""

import struct

import numpy as np

from minitf._src.core.arrays import Array

MOST_CHUNKS = 1000
_PCM, _EXTENSIBLE = 1, 0xFFFE
_OTHER_ENCODINGS = {2: "ADPCM", 3: "floats", 6: "A-law", 7: "mu-law", 17: "ADPCM", 85: "MP3"}
_OTHER_FILES = {
    b"fLaC": "FLAC",
    b"OggS": "Ogg",
    b"ID3": "MP3",
    b"\xff\xfb": "MP3",
    b"FORM": "AIFF",
    b"NIST": "NIST SPHERE",
    b"RIFX": "big-endian WAV",
    b"RF64": "RF64",
}
_TO_THE_END = 2**32 - 1  # The size that a program writes when it cannot seek back, as in a pipe.
_CHUNK, _FORMAT = struct.Struct("<4sI"), struct.Struct("<HHIIHH")


def read(data: bytes) -> tuple[Array, int]:
    """The samples, as a view of shape [count, channels], and how many of them make a second."""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        raise ValueError(_not_wav(data))
    place, layout = 12, None
    for _ in range(MOST_CHUNKS):
        if place + _CHUNK.size > len(data):
            raise ValueError(f"The WAV file is cut short: its {len(data)} bytes hold no samples.")
        name, size = _CHUNK.unpack_from(data, place)
        place += _CHUNK.size
        if name == b"data" and size == _TO_THE_END:
            size = len(data) - place
        if size > len(data) - place:
            raise ValueError(
                f"The WAV file is cut short: its {name.decode('latin-1')!r} chunk should have "
                f"{size} bytes, but {len(data) - place} are left."
            )
        if name == b"fmt ":
            layout = _layout(data[place : place + size])
        elif name == b"data":
            if layout is None:
                raise ValueError("The WAV file has no 'fmt ' chunk before its samples.")
            channels, rate = layout
            count = size // (2 * channels)
            return np.frombuffer(data, "<i2", count * channels, place).reshape(-1, channels), rate
        place += size + size % 2  # Chunks start at even places.
    raise ValueError(f"The WAV file has over {MOST_CHUNKS} chunks before its samples.")


def _not_wav(data: bytes) -> str:
    if len(data) < 12 and b"RIFF".startswith(data[:4]):
        return f"The WAV file is cut short: it has only {len(data)} bytes."
    kind = next((kind for start, kind in _OTHER_FILES.items() if data.startswith(start)), None)
    found = f"It looks like {kind}: convert it first" if kind else f"It starts with {data[:12]!r}"
    return f"This is not a WAV file, which has RIFF and WAVE in its header. {found}."


def _layout(chunk: bytes) -> tuple[int, int]:
    """The number of channels and the sample rate."""
    if len(chunk) < _FORMAT.size:
        raise ValueError(f"The WAV file's 'fmt ' chunk has only {len(chunk)} bytes.")
    encoding, channels, rate, _, stride, bits = _FORMAT.unpack_from(chunk)
    if encoding == _EXTENSIBLE and len(chunk) >= 26:
        encoding = int.from_bytes(chunk[24:26], "little")
    if encoding != _PCM or bits != 16:
        other = _OTHER_ENCODINGS.get(encoding, f"in the format {encoding}")
        raise ValueError(
            f"Can only read 16-bit PCM WAV files, but this one's samples are {bits}-bit "
            f"{'PCM' if encoding == _PCM else other}. Convert it first."
        )
    if not channels or stride != 2 * channels or not 0 < rate < 2**31:
        raise ValueError(
            f"The WAV file's header is damaged: it claims {channels} channels, {stride} bytes "
            f"for a sample of each, and {rate} samples a second."
        )
    return channels, rate


def write(samples: Array, rate: int) -> bytes:
    """A file of int16 samples of shape [count, channels]."""
    channels, size = samples.shape[1], 2 * samples.size
    if not 0 < channels < 2**15:
        raise ValueError(f"A WAV file has from 1 to 32767 channels, not {channels}.")
    if not 0 < 2 * channels * rate < 2**32:
        raise ValueError(f"A WAV file of {channels} channels cannot have the sample rate {rate}.")
    if size + 36 >= 2**32:
        raise ValueError(f"A WAV file holds under 4 GiB, and these samples take {size} bytes.")
    return b"".join(
        [
            _CHUNK.pack(b"RIFF", size + 36),
            b"WAVE",
            _CHUNK.pack(b"fmt ", _FORMAT.size),
            _FORMAT.pack(_PCM, channels, rate, 2 * channels * rate, 2 * channels, 16),
            _CHUNK.pack(b"data", size),
            samples.astype("<i2", copy=False).tobytes(),
        ]
    )
