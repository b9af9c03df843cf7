"""Where a sliding window stands, and the arguments that say so.

An input is [..., *spatial axes, channels]. A tap is one place within the window, and taps are
always taken in row-major order.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw
from minitf._src.graph.op import Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import shape, transpose
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.conversion import static_ints
from minitf._src.runtime.native.scalars import Item
from minitf._src.runtime.native.values import Value, is_known
from minitf._src.runtime.native.views import padded as padded_value, span

Steps: TypeAlias = int | Sequence[int] | None
Padding: TypeAlias = str | Sequence[Sequence[int]]

_MOST_NATIVE_TAPS = 81


@dataclass(frozen=True)
class Sliding(Op):
    """The family of ops over windows. Each field has an entry for each spatial axis."""

    strides: tuple[int, ...]
    dilations: tuple[int, ...]
    padding: str | tuple[tuple[int, int], ...]  # "SAME", "VALID", or widths before and after.

    @property
    def geometry(self) -> tuple[Any, Any, Any]:
        return self.strides, self.dilations, self.padding

    @property
    def spatial(self) -> slice:
        return slice(-1 - len(self.strides), -1)

    def lengths_of(self, x: Tensor) -> Tensor:
        return convert_sizes(self.type, shape(x)[self.spatial])

    def margins(self, axis: int, length: int, size: int) -> tuple[int, int]:
        """The padding before and after a spatial axis. "SAME" puts an odd one after."""
        if self.padding != "SAME":
            return (0, 0) if isinstance(self.padding, str) else self.padding[axis]
        last_start = (length - 1) // self.strides[axis] * self.strides[axis]
        total = last_start + (size - 1) * self.dilations[axis] + 1 - length
        total *= total > 0
        return total // 2, total - total // 2

    def counts(self, lengths: Any, sizes: Any) -> list[Any]:
        """How many windows fit along each spatial axis, or None where that is unknown."""
        if len(lengths) != len(self.strides) or any(n is not None and n < 1 for n in sizes):
            raise ValueError(f"Cannot slide a window of {list(sizes)} over {list(lengths)}.")
        counts: list[int | None] = []
        for axis, (length, size) in enumerate(zip(lengths, sizes, strict=True)):
            stride = self.strides[axis]
            if length is None or (size is None and self.padding != "SAME"):
                counts.append(None)
            elif self.padding == "SAME":
                counts.append(-(-length // stride))
            else:
                reach = (size - 1) * self.dilations[axis] + 1
                spare = length + sum(self.margins(axis, length, size)) - reach
                if spare <= -2 * stride:  # Short of that, TensorFlow gives an empty result.
                    raise ValueError(f"A window of {list(sizes)} does not fit in {list(lengths)}.")
                counts.append(max(spare // stride + 1, 0))
        return counts

    def slid_shape(self, x: TensorShape, sizes: Any, last: Sequence[int | None]) -> TensorShape:
        """A result's shape: x's batch axes, an axis of windows for each spatial one, and `last`."""
        if x.dims is None:
            return x
        counts = self.counts(x.dims[self.spatial], sizes or [None] * len(self.strides))
        return TensorShape([*x.dims[: self.spatial.start], *counts, *last])

    def frame(self, dims: Sequence[int], sizes: Sequence[int]) -> tuple[list[int], Any]:
        """The shape once padded, and the index of the unpadded part within that."""
        lengths = dims[self.spatial]
        margins = [self.margins(axis, n, sizes[axis]) for axis, n in enumerate(lengths)]
        inside = [slice(m[0], m[0] + n) for m, n in zip(margins, lengths, strict=True)]
        wider = [sum(m) + n for m, n in zip(margins, lengths, strict=True)]
        return [*dims[: self.spatial.start], *wider, dims[-1]], (..., *inside, slice(None))

    def taps(self, dims: Sequence[int], sizes: Sequence[int]) -> Iterator[Any]:
        """For each tap, the index into the padded input of what it reads in every window."""
        counts = self.counts(dims[self.spatial], sizes)
        along = [
            [slice(first, first + count * stride, stride) for first in range(0, size * gap, gap)]
            for size, count, stride, gap in zip(
                sizes, counts, self.strides, self.dilations, strict=True
            )
        ]
        return ((..., *index, slice(None)) for index in itertools.product(*along))

    def native_views(self, x: Value, sizes: Sequence[int], fill: Item) -> list[Value]:
        """As `views`, for windows of few enough places that each can be written out."""
        if not all(map(is_known, sizes)) or not 0 < math.prod(sizes) <= _MOST_NATIVE_TAPS:
            raise NotImplementedError("its window is large, or known only as it runs")
        dims, inside = self.frame(x.shape, sizes)
        if self.padding != "VALID":
            before = [*[0] * (x.ndim - len(sizes) - 1), *(each.start for each in inside[1:-1]), 0]
            x = padded_value(x, before, dims, fill)
        found: list[Value] = [x.b.stored(x)]
        for axis, size, stride, gap in zip(
            range(x.ndim)[self.spatial], sizes, self.strides, self.dilations, strict=True
        ):
            x.b.require((spare := dims[axis] - (size - 1) * gap - 1) >= 0)
            spans = [
                span(view, axis, first, spare + 1)
                for view in found
                for first in range(0, size * gap, gap)
            ]
            found = [view[(slice(None),) * axis + (slice(None, None, stride),)] for view in spans]
        return found

    def padded(self, x: Array, sizes: Sequence[int], fill: Any = 0) -> Array:
        dims, inside = self.frame(x.shape, sizes)
        if tuple(dims) == x.shape:
            return x
        wider = np.full(dims, fill, x.dtype)
        wider[inside] = x
        return wider

    def views(self, x: Array, sizes: Sequence[int], fill: Any = 0) -> Iterator[Array]:
        """For each tap, what it reads in every window."""
        return map(self.padded(x, sizes, fill).__getitem__, self.taps(x.shape, sizes))


def example_window(
    draw: Draw, among: Sequence[DType] = dtypes.FLOATS
) -> tuple[Any, TensorSpec, list[int]]:
    """Fields for a `Sliding` op, an input, and the window's sizes."""
    rank = draw.integer(1, 2)
    strides, dilations, sizes = (
        tuple(draw.integer(1, most) for _ in range(rank)) for most in (2, 2, 3)
    )
    padding = draw.choice(["SAME", "VALID", ((1, 0),) * rank])
    lengths = [(n - 1) * gap + draw.integer(0, 5) for n, gap in zip(sizes, dilations, strict=True)]
    x = TensorSpec([*draw.shape(1, 1), *lengths, *draw.shape(1, 1)], draw.choice(among))
    return (strides, dilations, padding), x, list(sizes)


class Layout:
    """Reads the arguments of a `tf.nn` function, in which channels come last or second."""

    def __init__(self, rank: int, data_format: str | None) -> None:
        axes = "DHW"[-rank:]
        # TensorFlow's 1-D functions also take the names of the 2-D formats.
        names = {f"N{axes}C", f"NC{axes}", *(("NHWC", "NCHW") if rank == 1 else ())}
        if not 1 <= rank <= 3 or (data_format is not None and data_format not in names):
            raise ValueError(f"`data_format` cannot be {data_format!r} with {rank} spatial axes.")
        self.rank, self.is_channels_first = rank, (data_format or "").startswith("NC")

    def steps(self, name: str, value: Steps) -> tuple[int, ...]:
        """One number for each spatial axis, from one for all, for each, or for every axis."""
        given = [1] if value is None else static_ints(value, name)
        steps = self._spatial(name, given, 1) if len(given) == self.rank + 2 else given
        if len(steps) not in (1, self.rank) or min(steps) < 1:
            raise ValueError(
                f"`{name}` must be 1, {self.rank} or {self.rank + 2} positive numbers, not {given}."
            )
        return tuple(steps * (self.rank // len(steps)))

    def geometry(self, strides: Steps, dilations: Steps, padding: Padding) -> tuple[Any, Any, Any]:
        """The fields of a `Sliding` op."""
        widths: Any = padding
        if not isinstance(padding, str):
            pairs = [tuple(static_ints(pair, "padding")) for pair in padding]
            if len(pairs) != self.rank + 2 or any(len(p) != 2 or min(p) < 0 for p in pairs):
                raise ValueError(f"`padding` needs two widths for each axis, but is {padding}.")
            widths = tuple(self._spatial("padding", pairs, (0, 0)))
        elif padding not in ("SAME", "VALID"):
            raise bad_value(f'`padding` must be "SAME", "VALID" or widths, not {padding!r}.')
        return self.steps("strides", strides), self.steps("dilations", dilations), widths

    def _spatial(self, name: str, entries: list[Any], idle: Any) -> list[Any]:
        batch, *spatial = entries
        if (batch, spatial.pop(0 if self.is_channels_first else -1)) != (idle, idle):
            raise NotImplementedError(
                f"minitf needs `{name}` to be {idle} for the batch and the channels: got {entries}."
            )
        return spatial

    def inward(self, x: Tensor) -> Tensor:
        """The input with its channels last."""
        if x.shape.rank is not None and x.shape.rank < self.rank + 2:
            raise bad_value(
                f"Expected a batch axis, {self.rank} spatial axes and channels, not {x.shape}."
            )
        return self._moved(x, -self.rank - 1, -1)

    def outward(self, y: Tensor) -> Tensor:
        """The result with its channels where the input's were."""
        return self._moved(y, -1, -self.rank - 1)

    def _moved(self, x: Tensor, old: int, new: int) -> Tensor:
        if not self.is_channels_first:
            return x
        order = list(range(rank := x.shape.rank or self.rank + 2))
        order.insert(rank + new, order.pop(old))
        return transpose(x, order)
