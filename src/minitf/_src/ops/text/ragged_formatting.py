"""A ragged tensor as one string, for `tf.strings.format`."""

from typing import Any

from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.composite import building, partitions
from minitf._src.ops.composite.ragged import RaggedTensor, as_ragged
from minitf._src.ops.text.joining import join, reduce_join


def as_nested_lists(texts: RaggedTensor, summarize: int) -> Tensor:
    """The texts in brackets. A long list keeps `summarize` items at each end, unless that is -1."""
    if summarize < 1 and summarize != -1:
        raise ValueError(f"`summarize` must be -1 or positive, not {summarize}.")
    return _each_row(texts[None], summarize)[0]


def _each_row(texts: Any, summarize: int) -> Tensor:
    if len(texts.shape) == 1:
        return texts
    rows = as_ragged(texts)
    items: Any = RaggedTensor(_each_row(rows.values, summarize), rows.row_splits)
    if summarize > 0:
        ids, places = partitions.RowIds().apply(items.row_splits)
        is_inner = (places >= summarize) & (
            places < arrays.gather(items.row_lengths(), ids) - summarize
        )
        items = items.with_values(math.where(is_inner, "...", items.values))
        items = building.boolean_mask(items, items.with_values(~is_inner | (places == summarize)))
    return join(["[", reduce_join(items, 1, separator=", "), "]"])
