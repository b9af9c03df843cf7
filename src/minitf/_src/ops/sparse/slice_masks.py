"""`tf.sparse.mask`, which despite its home takes IndexedSlices."""

from minitf._src.ops import arrays
from minitf._src.ops.arrays.sorting import searchsorted, sort
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.indexed_slices import IndexedSlices


def mask(a: IndexedSlices, mask_indices: TensorLike, name: str | None = None) -> IndexedSlices:
    """The slices whose indices are not among `mask_indices`."""
    unwanted = sort(convert_to_tensor(mask_indices, a.indices.dtype))
    is_kept = searchsorted(unwanted, a.indices) == searchsorted(unwanted, a.indices, "right")
    values, indices = (arrays.boolean_mask(each, is_kept) for each in (a.values, a.indices))
    return IndexedSlices(values, indices, a.dense_shape)
