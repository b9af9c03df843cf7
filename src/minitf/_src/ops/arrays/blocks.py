"""Trading the spatial axes of a batch for more rows, and back."""

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.cropping import slice_
from minitf._src.ops.arrays.filling import fill, zeros
from minitf._src.ops.arrays.joining import concat, stack
from minitf._src.ops.arrays.measuring import shape
from minitf._src.ops.arrays.padding import pad
from minitf._src.ops.arrays.reshaping import reshape, transpose
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_to_tensor
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.reductions import reduce_prod


def _int32(value: TensorLike) -> Tensor:
    return cast(convert_indices("Moving blocks", value), dtypes.int32)


def _block(block_shape: TensorLike, margins: Tensor) -> Tensor:
    block = _int32(block_shape)
    block = fill([len(margins)], block) if block.shape.rank == 0 else block
    margins.shape.assert_is_compatible_with([len(block), 2])
    check(block > 0, ["The block's sizes must be positive, but are", block])
    return block


def _for_every_axis(margins: Tensor, rank: int) -> Tensor:
    return pad(margins, [[1, rank - 1 - len(margins)], [0, 0]])


def _block_first(count: int, rank: int) -> list[int]:
    """From [batch, blocks, within, blocks, within, ...] to [within..., batch, blocks..., ...]."""
    end = 2 * count + 1
    return [*range(2, end, 2), 0, *range(1, end, 2), *range(end, rank + count)]


def space_to_batch_nd(
    input: TensorLike, block_shape: TensorLike, paddings: TensorLike, name: str | None = None
) -> Tensor:
    """Pad the axes after the first, and give each place within a block its own rows."""
    x, margins = convert_to_tensor(input), _int32(paddings)
    block, count, rank = _block(block_shape, margins), len(margins), len(x.shape)
    x = pad(x, _for_every_axis(margins, rank))
    batch, space, rest = shape(x)[:1], shape(x)[1 : count + 1], shape(x)[count + 1 :]
    check(space % block == 0, ["The block", block, "does not divide the padded sizes", space])
    pairs = reshape(stack([space // block, block], 1), [-1])
    moved = transpose(reshape(x, concat([batch, pairs, rest], 0)), _block_first(count, rank))
    return reshape(moved, concat([batch * reduce_prod(block), space // block, rest], 0))


def space_to_batch(
    input: TensorLike, block_shape: TensorLike, paddings: TensorLike, name: str | None = None
) -> Tensor:
    """`space_to_batch_nd`."""
    return space_to_batch_nd(input, block_shape, paddings)


def batch_to_space(
    input: TensorLike, block_shape: TensorLike, crops: TensorLike, name: str | None = None
) -> Tensor:
    """The inverse of `space_to_batch`, with `crops` cut from the ends of each spatial axis."""
    x, margins = convert_to_tensor(input), _int32(crops)
    block, count, rank = _block(block_shape, margins), len(margins), len(x.shape)
    rows, space, rest = shape(x)[:1], shape(x)[1 : count + 1], shape(x)[count + 1 :]
    items = reduce_prod(block)
    check(rows % items == 0, ["The block's size", items, "does not divide the batch's,", rows])
    order = _block_first(count, rank)
    apart = reshape(x, concat([block, rows // items, space, rest], 0))
    moved = transpose(apart, sorted(range(len(order)), key=order.__getitem__))
    whole = reshape(moved, concat([rows // items, space * block, rest], 0))
    cuts = _for_every_axis(margins, rank)
    sizes = shape(whole) - cuts[:, 0] - cuts[:, 1]
    check(sizes >= 0, ["Cannot crop", margins, "from the shape", shape(whole)])
    return slice_(whole, cuts[:, 0], sizes)


def required_space_to_batch_paddings(
    input_shape: TensorLike,
    block_shape: TensorLike,
    base_paddings: TensorLike | None = None,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The least paddings beyond the base that make whole blocks, and the crops that undo them."""
    sizes, block = _int32(input_shape), _int32(block_shape)
    base = zeros([len(block), 2], dtypes.int32) if base_paddings is None else _int32(base_paddings)
    extra = -(sizes + base[:, 0] + base[:, 1]) % block
    crops = stack([0 * extra, extra], 1)
    return base + crops, crops
