"""Cutting a signal into overlapping frames, and adding frames back into a signal."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import as_strided

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Gradients
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.filling import zero
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.reshaping import move_axis
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor, static_int
from minitf._src.ops.signal.sizes import OnLastAxes, as_size, fit_like, known_size, with_last


def count_frames(
    size: int | None, length: int | None, step: int | None, pad_end: bool
) -> int | None:
    if (step is not None and step < 1) or (length is not None and length < 0):
        raise ValueError(f"Frames cannot have the length {length} and the step {step}.")
    if size is None or step is None:
        return None
    if pad_end:
        return -(-size // step)
    return None if length is None else max(0, 1 + (size - length) // step)


def frames_of(x: Array, length: int, step: int, pad_value: Array | None) -> Array:
    """A view of the last axis as frames. With a `pad_value`, they start all the way to its end."""
    if not x.ndim:
        raise ValueError("A signal needs at least one axis.")
    *stack, size = x.shape
    count = count_frames(size, length, step, pad_value is not None) or 0
    if pad_value is not None and (missing := (count - 1) * step + length - size) > 0:
        x = np.concatenate([x, np.broadcast_to(pad_value.reshape(()), (*stack, missing))], -1)
    *outer, stride = x.strides
    return as_strided(x, (*stack, count, length), (*outer, step * stride, stride), writeable=False)


@dataclass(frozen=True)
class Frame(OnLastAxes):
    pad_end: bool

    def kernel(self, x: Array, length: Array, step: Array, pad_value: Array) -> Array:
        return frames_of(x, length.item(), step.item(), pad_value if self.pad_end else None)

    def infer(self, x: Tensor, length: Tensor, step: Tensor, pad_value: Tensor) -> TensorSpec:
        size, width = x.shape.with_rank_at_least(1)[-1], known_size(length)
        count = count_frames(size, width, known_size(step), self.pad_end)
        return TensorSpec(with_last(x.shape, 1, [count, width]), x.dtype)

    def gradient(self, dy: Tensor, y: Tensor, x: Tensor, *settings: Tensor) -> Gradients:
        return fit_like(overlap_and_add(dy, settings[1]), x, 1), None, None, None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec(min_rank=1)
        length, step = (np.array(draw.integer(1, 4), np.int32) for _ in range(2))
        return cls(draw.flag()), x, length, step, TensorSpec((), x.dtype)


class OverlapAndAdd(OnLastAxes):
    def axes_used(self, *settings: Tensor) -> int:
        return 2

    def kernel(self, frames: Array, step: Array) -> Array:
        if frames.ndim < 2:
            raise ValueError(f"Frames need at least two axes, but have the shape {frames.shape}.")
        *stack, count, length = frames.shape
        size = self._size(count, length, hop := step.item())
        # Seen as rows of one step each, the signal takes the same piece of every frame at once.
        pieces = range(0, length, hop)
        rows = np.zeros((*stack, count + len(pieces), hop), frames.dtype)
        for first_row, start in enumerate(pieces):
            piece = frames[..., start : start + hop]
            rows[..., first_row : first_row + count, : piece.shape[-1]] += piece
        return rows.reshape(*stack, rows.shape[-2] * hop)[..., :size]

    def _size(self, count: int | None, length: int | None, step: int | None) -> int | None:
        if step is not None and step < 1:
            raise ValueError(f"`frame_step` must be at least 1, not {step}.")
        if count is None or length is None or step is None:
            return None
        return max(0, (count - 1) * step + length)

    def infer(self, frames: Tensor, step: Tensor) -> TensorSpec:
        dims = frames.shape.with_rank_at_least(2)
        size = self._size(dims[-2], dims[-1], known_size(step))
        return TensorSpec(with_last(dims, 2, [size]), frames.dtype)

    def gradient(self, dy: Tensor, y: Tensor, frames: Tensor, step: Tensor) -> Gradients:
        return fit_like(frame(dy, shape(frames)[-1], step), frames, 2), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec(dtypes.SUMMABLE, min_rank=2), np.array(draw.integer(1, 4), np.int32)


def frame(
    signal: TensorLike,
    frame_length: TensorLike,
    frame_step: TensorLike,
    pad_end: bool = False,
    pad_value: TensorLike = 0,
    axis: int = -1,
    name: str | None = None,
) -> Tensor:
    """The axis as two: frames that start `frame_step` apart, and the `frame_length` items of each.

    Frames that would run past the end are left out, or with `pad_end` filled with `pad_value`.
    """
    x, axis = convert_to_tensor(signal), static_int(axis, "axis")
    x.shape.with_rank_at_least(1)
    sizes = as_size(frame_length, "frame_length"), as_size(frame_step, "frame_step")
    filler = convert_to_tensor(pad_value, x.dtype) if pad_end else zero(x.dtype)
    frames = Frame(bool(pad_end))(move_axis(x, axis, -1), *sizes, filler)
    first = axis if axis >= 0 else axis - 1
    return move_axis(move_axis(frames, -2, first), -1, first + 1)


def overlap_and_add(signal: TensorLike, frame_step: TensorLike, name: str | None = None) -> Tensor:
    """The sum of the frames in the last two axes, each laid `frame_step` after the one before."""
    frames = convert_to_tensor(signal)
    frames.shape.with_rank_at_least(2)
    if frames.dtype is dtypes.bfloat16:
        return cast(overlap_and_add(cast(frames, dtypes.float32), frame_step), frames.dtype)
    frames = convert_one("overlap_and_add", frames, dtypes.SUMMABLE)
    return OverlapAndAdd()(frames, as_size(frame_step, "frame_step"))
