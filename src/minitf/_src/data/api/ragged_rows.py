"""Between plain tensors of varying shape and the rows of ragged ones, which batch differently."""

from typing import Any

from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.ops.composite import RaggedTensorSpec


def as_ragged_row(spec: Any, row_splits_dtype: Any) -> TypeSpec:
    """The spec, made ragged up to its last axis of unknown size if it is a plain one."""
    if not isinstance(spec, TensorSpec) or None not in (spec.shape.dims or ()):
        return spec
    last = max(axis for axis, size in enumerate(spec.shape) if size is None)
    return RaggedTensorSpec(spec.shape, spec.dtype, last, row_splits_dtype)


def as_plain_row(spec: Any) -> TypeSpec:
    """The spec of a row that is a plain tensor, without the wish to be batched as ragged."""
    is_plain = isinstance(spec, RaggedTensorSpec) and not spec.ragged_rank
    return spec.component_specs[0] if is_plain else spec
