"""What is settled before any pixel is decoded: what the bytes are, and how large the image is."""

import re

# Over a 200-megapixel phone photo. A few bytes of header can ask for far more than any machine has.
MOST_PIXELS = 2**28

_SIGNATURES = {"JPEG": b"\xff\xd8\xff", "PNG": b"\x89PNG\r\n\x1a\n", "GIF": b"GIF8", "BMP": b"BM"}
_IMPOSTORS = {
    rb"\Z": "are empty",
    rb"\s*<(?i:!doctype html|html|head|body)": "look like an HTML page",
    rb"\s*<": "look like XML or HTML",
    rb"II\*\0|MM\0\*": "are a TIFF image",
    rb"....ftyp": "are a HEIF or AVIF image, or a video",
    rb"[ -~]+\.\w{3,4}\Z": "look like a file's name, not what tf.io.read_file would give",
    rb"[\s -~]+\Z": "look like text",
}


class TooLarge(ValueError):
    """An image has more pixels than the limit."""


def is_webp(data: bytes) -> bool:
    return data.startswith(b"RIFF") and data[8:12] == b"WEBP"


def format_of(data: bytes) -> str:
    """One of JPEG, PNG, GIF, BMP and WebP, or an error that says what the bytes are instead."""
    for name, signature in _SIGNATURES.items():
        if data.startswith(signature):
            return name
    if is_webp(data):
        return "WebP"
    guesses = (guess for start, guess in _IMPOSTORS.items() if re.match(start, data[:512], re.S))
    raise ValueError(
        f"Expected a JPEG, PNG, GIF, BMP or WebP image, but these {len(data)} bytes "
        f"{next(guesses, 'are of an unknown format')}: {data[:40]!r}"
    )


def check_pixels(name: str, height: int, width: int, frames: int = 1) -> None:
    if height * width * frames > MOST_PIXELS:
        each = f" in each of {frames} or more frames" if frames > 1 else ""
        raise TooLarge(
            f"The {name} has {height} x {width} pixels{each}. The limit is {MOST_PIXELS:,} in all."
        )


def damaged(name: str, data: bytes, detail: object) -> ValueError:
    return ValueError(
        f"These {len(data)} bytes start as a {name} image, but are cut short or damaged: {detail}"
    )
