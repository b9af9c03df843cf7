"""`decode_raw`: the bytes of strings as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import columns, dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import TensorLike, convert_one, static_int
from minitf._src.ops.hints import IntLike


def numbers_in(data: bytes, dtype: DType, little_endian: bool = True) -> Array:
    if dtype.is_bool:
        return np.frombuffer(data, np.uint8) != 0
    stored = dtype.storage.newbyteorder("<" if little_endian else ">")
    return np.frombuffer(data, stored).astype(dtype.storage, copy=False).view(dtype.storage)


@dataclass(frozen=True)
class DecodeRaw(Op):
    out_type: DType
    little_endian: bool = True
    fixed_length: int | None = None

    def kernel(self, strings: Array) -> Array:
        numbers, counts = self.decode(strings)
        width = counts[0] if len(counts) else self.width or 0
        if (counts != width).any():
            sizes = (np.unique(counts)[:2] * self.out_type.size).tolist()
            raise ValueError(
                f"The strings must all be the same size, but have {sizes[0]} and {sizes[1]} "
                "bytes. `fixed_length` cuts or pads them."
            )
        return numbers.reshape(*strings.shape, width)

    def decode(self, strings: Array) -> tuple[Array, Array]:
        """All the numbers end to end, and how many each string has."""
        items = strings.ravel().tolist()
        if (length := self.fixed_length) is not None:
            items = [item[:length].ljust(length, b"\0") for item in items]
        sizes = np.fromiter(map(len, items), np.int64, len(items))
        counts, spare = np.divmod(sizes, self.out_type.size)
        if spare.any():
            raise ValueError(
                f"A string has length {sizes[spare > 0][0]}, which is not a multiple of "
                f"{self.out_type.size}, the size of {self.out_type.name}."
            )
        return numbers_in(b"".join(items), self.out_type, self.little_endian), counts

    @property
    def width(self) -> int | None:
        return self.fixed_length and self.fixed_length // self.out_type.size

    def infer(self, strings: Tensor) -> TensorSpec:
        return TensorSpec(strings.shape.concatenate([self.width]), self.out_type)

    def batch(self, batched: Batched, strings: Tensor) -> Any:
        if self.fixed_length:
            return self(strings)
        # The result may be uneven, which an eager tensor cannot be.
        if isinstance(strings, EagerTensor) or not all(strings.shape[1:]):
            return NotImplemented
        return DecodeRawColumn(self)(strings)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        dtype = draw.choice([dtypes.uint8, dtypes.int16, dtypes.int32, dtypes.bool])
        items = [b"abcd", b"\0\1\2\xff", b"", b"eight by", b"odd"][: draw.integer(2, 5)]
        op = cls(dtype, draw.flag(), draw.choice([None, 4, 8]))
        return op, OneOf(draw.spec([dtypes.string], max_rank=2), items)


@dataclass(frozen=True)
class DecodeRawColumn(Op):
    """DecodeRaw for a column, whose rows may have strings of different sizes."""

    op: DecodeRaw

    def kernel(self, column: Array) -> Array:
        numbers, counts = self.op.decode(column)
        if (counts == counts[0]).all():
            return numbers.reshape(*column.shape, counts[0])
        if column.ndim == 1:
            return columns.from_lengths(numbers, counts)
        return columns.from_rows(list(map(self.op.kernel, column)))

    def infer(self, column: Tensor) -> TensorSpec:
        return self.op.infer(column)


def decode_raw(
    input_bytes: TensorLike,
    out_type: DTypeLike,
    little_endian: bool = True,
    fixed_length: IntLike | None = None,
    name: str | None = None,
) -> Tensor:
    """Each string's bytes as a vector of numbers, after cutting or padding to `fixed_length`."""
    dtype = as_dtype(out_type)
    if not (dtype.is_numeric or dtype.is_bool):
        raise TypeError(f"`out_type` must be a number or bool, not {dtype.name}.")
    length = None if fixed_length is None else static_int(fixed_length, "fixed_length")
    if length is not None and (length < 1 or length % dtype.size):
        raise BadArgumentError(
            f"`fixed_length` must be a positive multiple of {dtype.size}, the size of "
            f"{dtype.name}, not {length}."
        )
    strings = convert_one("decode_raw", input_bytes, [dtypes.string])
    return DecodeRaw(dtype, bool(little_endian), length)(strings)
