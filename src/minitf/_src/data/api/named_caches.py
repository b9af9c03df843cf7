"""A cache whose file name is computed, as when each inner dataset of a `flat_map` has its own."""

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, box
from minitf._src.core.specs import VARIANT, TensorSpec
from minitf._src.data.stages.caching import CacheDataset, FileCacheDataset
from minitf._src.data.stages.sources import RangeDataset
from minitf._src.data.variants import Handle, stage_in
from minitf._src.formats.files.paths import local_path
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.files.names import as_names

CACHE_SUFFIX = ".cache.mtf"


class MakeNamedCache(Op):
    """Which stage it builds depends on the name: the empty one means memory."""

    effect = FileCacheDataset.own_effect

    def kernel(self, variant: Array, filename: Array) -> Array:
        source, prefix = stage_in(variant), local_path(filename.item())
        if not prefix:
            return box(CacheDataset(source))
        return box(FileCacheDataset(source=source, path=prefix + CACHE_SUFFIX))

    def infer(self, variant: Tensor, filename: Tensor) -> TensorSpec:
        filename.shape.with_rank(0)
        return VARIANT

    @classmethod
    def example(cls, draw: Draw) -> Example:
        source = RangeDataset(0, 1, dtypes.int64, draw.integer(0, 3))
        return cls(), box(source), OneOf(TensorSpec((), dtypes.string), [b"", b"rows"])


def named_cache(source: Handle, filename: Tensor) -> Handle:
    variant = MakeNamedCache()(source.variant, as_names(filename, "filename"))
    return Handle(variant, FileCacheDataset(source=source.stage, path=""))
