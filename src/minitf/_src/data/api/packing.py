"""`Dataset.pack`."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.data.stages.packing import SUFFIXES, PackDataset
from minitf._src.data.variants import integer
from minitf._src.ops.arrays import ensure_shape

if TYPE_CHECKING:
    from minitf._src.data.api.dataset import Dataset


def pack(
    self: Dataset,
    lengths: Mapping[str, int],
    bins: int = 1,
    truncate: bool = False,
    name: str | None = None,
) -> Dataset:
    """Joins dicts of vectors into padded rows of these lengths, without splitting an example.

    Each feature `x` gains `x_segment_ids`, which number a row's examples from 1, and `x_positions`.

    Args:
        lengths: The length of a row, for each feature.
        bins: How many rows are open. An example goes in the first that has room; if none has, the
            oldest is yielded.
        truncate: Whether to cut an example that is too long, which otherwise fails.
        name: Has no effect.

    >>> ds = tf.data.Dataset.range(1, 4).map(lambda n: {"ids": tf.fill([n], n)})
    >>> [row["ids"].numpy().tolist() for row in ds.pack({"ids": 4})]
    [[1, 2, 2, 0], [3, 3, 3, 0]]
    """
    specs = _feature_specs(self._structure, lengths)
    sizes = {key: operator.index(integer(lengths[key], f"lengths[{key!r}]")) for key in specs}
    source = self
    if any(spec.shape.rank is None for spec in specs.values()):
        source = self.map(lambda example: {k: ensure_shape(x, [None]) for k, x in example.items()})
    packed = self.from_op(
        PackDataset,
        None,
        source=source,
        names=tuple(sorted(specs)),
        lengths=tuple(sizes[key] for key in sorted(specs)),
        bins=integer(bins, "bins"),
        truncate=bool(truncate),
    )
    packed._structure = {
        key + suffix: TensorSpec([sizes[key]], dtypes.int32 if suffix else spec.dtype)
        for key, spec in specs.items()
        for suffix in SUFFIXES
    }
    return packed


def _feature_specs(structure: Any, lengths: Any) -> dict[str, TensorSpec]:
    if not isinstance(structure, Mapping):
        raise TypeError(
            f"pack needs elements that are dicts, not {structure!r}. Name the features first, as "
            'in ds.map(lambda ids: {"ids": ids}).'
        )
    if not isinstance(lengths, Mapping) or not all(isinstance(key, str) for key in lengths):
        raise TypeError(f"`lengths` must be a dict of each feature's row length, not {lengths!r}.")
    if not lengths or lengths.keys() != structure.keys():
        raise ValueError(
            f"`lengths` names {list(lengths)}, but the elements have {list(structure)}. Give each "
            "feature a length, and drop any other with `map` first."
        )
    specs = {}
    for key, spec in structure.items():
        if len(parts := getattr(spec, "component_specs", [])) != 1:
            raise ValueError(f"The feature {key!r} must be a vector, not {spec!r}.")
        if taken := [key + suffix for suffix in SUFFIXES[1:] if key + suffix in structure]:
            raise ValueError(f"pack would replace the feature {taken[0]!r}. Rename it first.")
        specs[key] = parts[0]
    return specs
