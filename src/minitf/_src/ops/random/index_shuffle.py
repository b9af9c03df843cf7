"""Shuffling one index at a time, without making the permutation."""

import numpy as np

from minitf._src.core import dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_alike, convert_one
from minitf._src.ops.elementwise import Elementwise
from minitf._src.ops.random.primitives import WORD


class IndexShuffle(Elementwise):
    """Takes the index, the last index, and the two words of the seed."""

    arity = 4
    accepts = dtypes.INTEGERS
    can_raise = True

    def kernel(self, *inputs: Array) -> Array:
        spread = np.broadcast_arrays(*inputs)
        index, last, *seed = (x.reshape(-1) for x in spread)
        if (is_outside := (index < 0) | (index > last)).any():
            raise ValueError(
                f"Need 0 <= index <= max_index, but got {index[is_outside][0]} and "
                f"{last[is_outside][0]}."
            )
        places = keys.permuted(keys.fold(*seed), index, last)
        return places.astype(index.dtype).reshape(spread[0].shape)

    def infer(self, *inputs: Tensor) -> TensorSpec:
        return TensorSpec(super().infer(*inputs).shape, inputs[0].dtype)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        index = draw.spec(dtypes.INDICES)
        return cls(), Within(index, 0, 9), Within(index, 8, 300), WORD, WORD


def index_shuffle(index: TensorLike, seed: TensorLike, max_index: TensorLike) -> Tensor:
    """Where `index` lands in the seed's permutation of 0 to `max_index`, both included.

    The seed is a pair of integers. All three may have a first axis of rows.
    """
    index, last = convert_alike("index_shuffle", (index, max_index), dtypes.INTEGERS)
    seed = cast(convert_one("index_shuffle", seed, dtypes.INTEGERS), dtypes.uint64)
    if not seed.shape[-1:].is_compatible_with([2]):
        raise bad_value(f"The seed must have the shape [2] or [n, 2], not {seed.shape}.")
    return IndexShuffle()(index, last, seed[..., 0], seed[..., 1])
