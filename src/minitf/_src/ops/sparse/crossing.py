"""Feature crosses: in each row, every way to take one value from each input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.packed import Packed
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.strings.farmhash import fingerprint64
from minitf._src.formats.strings.word_hashes import MURMUR_FACTOR, shift_mix
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.op import Op
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.composite import partitions
from minitf._src.ops.composite.indexing import check_same_height
from minitf._src.ops.composite.ragged import RaggedTensor, as_operand, as_rows
from minitf._src.ops.composite.sparse import SparseTensor
from minitf._src.ops.conversion import convert_one, static_int
from minitf._src.ops.math.assertions import check
from minitf._src.ops.text.formatting import as_string
from minitf._src.ops.text.joining import join

MOST_CROSSES = 1 << 31  # A few rows of modest length can ask for more than any memory holds.
_DEFAULT_KEY = 0xDECAFCAFFE


@dataclass(frozen=True)
class HashCrosses(Op):
    """One bucket for each place in some vectors of strings or int64s, by TensorFlow's hash."""

    num_buckets: int
    key: int
    can_raise = False

    def kernel(self, *features: Array) -> Array:
        state = np.full(len(features[0]), self.key % 2**64, np.uint64)
        for x in features:
            word = fingerprint64(Packed.of(x)) if x.dtype.hasobject else x.astype(np.uint64)
            mixed = shift_mix(word * MURMUR_FACTOR) * MURMUR_FACTOR
            state = (state ^ MURMUR_FACTOR ^ mixed) * MURMUR_FACTOR
            state = shift_mix(shift_mix(state) * MURMUR_FACTOR)
        return (state % np.uint64(self.num_buckets or dtypes.int64.max)).astype(np.int64)

    def infer(self, *features: Tensor) -> TensorSpec:
        return TensorSpec(features[0].shape, dtypes.int64)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        shape = draw.shape(1, 1)
        features = TensorSpec(shape, dtypes.string), TensorSpec(shape, dtypes.int64)
        return cls(draw.integer(0, 9), draw.integer(0, 9)), *features


def _as_feature(value: Any) -> RaggedTensor:
    matrix = value if isinstance(value, SparseTensor) else as_operand(value)
    if len(matrix.shape) != 2:
        raise bad_value(f"Each input of a cross must be a matrix, not of shape {matrix.shape}.")
    x = as_rows(matrix)
    values = convert_one("A cross", x.values, [*dtypes.INTEGERS, dtypes.string])
    values = cast(values, dtypes.int64) if values.dtype.is_integer else values
    return RaggedTensor(values, cast(x.row_splits, dtypes.int64))


def _combinations(inputs: Sequence[Any]) -> tuple[list[Tensor], Tensor]:
    """What each input gives to each cross, and the row splits. The last input varies fastest."""
    if not isinstance(inputs, list | tuple):
        raise TypeError(f"The inputs of a cross must be a list, not a {type(inputs).__name__}.")
    if not inputs:
        raise ValueError("A cross needs at least one input.")
    features = [_as_feature(x) for x in inputs]
    for x in features[1:]:
        check_same_height("The inputs of a cross", features[0], x)
    lengths = arrays.stack([x.row_lengths() for x in features])
    total = math.reduce_sum(math.reduce_prod(cast(lengths, dtypes.float64), 0))
    check(total <= MOST_CROSSES, [f"At most {MOST_CROSSES} crosses can be made, not", total])
    splits = partitions.RowSplitsFromLengths()(math.reduce_prod(lengths, 0))
    rows, numbers = partitions.RowIds().apply(splits)
    picked: list[Tensor] = []
    for x in reversed(features):
        starts, counts = (arrays.gather(each, rows) for each in (x.row_starts(), x.row_lengths()))
        picked.insert(0, arrays.gather(x.values, starts + numbers % counts))
        numbers //= counts
    return picked, splits


def joined_crosses(inputs: Sequence[Any], separator: Any) -> RaggedTensor:
    picked, splits = _combinations(inputs)
    texts = [as_string(x) if x.dtype.is_integer else x for x in picked]
    return RaggedTensor(join(texts, separator), splits)


def cross(inputs: Sequence[Any], name: str | None = None) -> RaggedTensor:
    """Each row's combinations of one value from each matrix, joined by `_X_`."""
    return joined_crosses(inputs, "_X_")


def cross_hashed(
    inputs: Sequence[Any], num_buckets: int = 0, hash_key: Any = None, name: str | None = None
) -> RaggedTensor:
    """A hash of each row's combinations of one value from each matrix, modulo any `num_buckets`."""
    count = static_int(num_buckets or 0, "num_buckets")
    if count < 0:
        raise bad_value(f"`num_buckets` cannot be negative, but is {count}.")
    key = _DEFAULT_KEY if hash_key is None else int(hash_key)
    picked, splits = _combinations(inputs)
    return RaggedTensor(HashCrosses(count, (key + 2**63) % 2**64 - 2**63)(*picked), splits)
