"""`tf.fingerprint`: a hash of each row of any tensor."""

import math

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.packed import PADDING, Packed
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.strings.farmhash import fingerprint64
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Batched, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, reshape, shape
from minitf._src.ops.conversion import TensorLike, convert_one
from minitf._src.ops.text.families import one_of

_BYTES = 8


class Fingerprint(Op):
    def kernel(self, data: Array) -> Array:
        if not data.ndim:
            raise ValueError("The data must have at least one axis.")
        rows = data.reshape(len(data), math.prod(data.shape[1:]))
        if rows.dtype != object:
            hashes = _of_bytes(rows)
        else:  # Several strings are hashed one by one, and then their hashes together.
            hashes = fingerprint64(Packed.of(rows.ravel())).astype("<u8")
            hashes = hashes if rows.shape[1] == 1 else _of_bytes(hashes.reshape(rows.shape))
        return hashes.astype("<u8").view(np.uint8).reshape(len(data), _BYTES)

    def infer(self, data: Tensor) -> TensorSpec:
        return TensorSpec([data.shape.with_rank_at_least(1)[0], _BYTES], dtypes.uint8)

    def batch(self, batched: Batched, data: Tensor) -> Tensor:
        sizes = shape(data)
        hashes = self(reshape(data, [sizes[0] * data.shape[1], *data.shape[2:]]))
        return reshape(hashes, concat([sizes[:2], [_BYTES]], 0))

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec([dtypes.string, dtypes.uint8, dtypes.int64], min_rank=1)


def _of_bytes(rows: Array) -> Array:
    sizes = np.full(len(rows), rows.shape[1] * rows.itemsize)
    return fingerprint64(Packed.at(rows.tobytes() + PADDING, sizes.cumsum() - sizes, sizes))


def fingerprint(data: TensorLike, method: str = "farmhash64", name: str | None = None) -> Tensor:
    """The eight bytes of the FarmHash of each slice along the first axis."""
    one_of(method, "method", "farmhash64")
    return Fingerprint()(convert_one("Fingerprint", data, dtypes.VALUES))
