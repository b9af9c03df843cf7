"""Decoding with Pillow, without its warnings and with one kind of error."""

import contextlib
import io
import struct
from collections.abc import Iterator
from typing import Any

from minitf._src.core.missing import import_extra
from minitf._src.formats.images.checks import TooLarge, damaged


@contextlib.contextmanager
def opened(name: str, data: bytes) -> Iterator[Any]:
    """The image, with only its header read so far."""
    # `Image.open` warns of large images, and a warning cannot be silenced for one thread alone.
    stem = name.title() if name.isupper() else name
    plugin = import_extra(f"PIL.{stem}ImagePlugin", "image")
    try:
        yield getattr(plugin, f"{stem}ImageFile")(io.BytesIO(data))
    except TooLarge:
        raise
    except (OSError, SyntaxError, EOFError, IndexError, ValueError, struct.error) as error:
        raise damaged(name, data, error) from None
