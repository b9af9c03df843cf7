"""Keeping a chunk's memory bounded, where tracing could not tell how large its rows are."""

from minitf._src.core.specs import TensorSpec
from minitf._src.runtime.tuning import BYTES_PER_OBJECT, MOST_BYTES


class ShrinkChunk(BaseException):
    """A vectorised call would take too much memory or time, and should be tried on fewer rows."""


def check_budget(rows: int, size_in_bytes: int) -> None:
    """Ask for a smaller chunk if a result, whose size tracing could not tell, is too large."""
    if size_in_bytes > MOST_BYTES and rows > 1:
        raise ShrinkChunk


def row_bytes(spec: TensorSpec) -> int:
    """The least that a tensor of this spec takes, counting an unknown dimension as 1."""
    size = BYTES_PER_OBJECT if spec.dtype.storage.hasobject else spec.dtype.size
    for dimension in spec.shape.dims or ():
        size *= 1 if dimension is None else dimension
    return size
