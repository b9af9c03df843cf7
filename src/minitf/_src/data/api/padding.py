"""Reading `padded_batch`'s arguments, which people give in many forms."""

from numbers import Integral
from typing import Any

from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import zeros
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.data.api.elements import map_specs
from minitf._src.functions.structure import flat_tensors
from minitf._src.graph.tensor import Tensor, static_shape
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_indices, convert_to_tensor, from_array


def padding_arguments(structure: Any, shapes: Any, values: Any) -> dict[str, tuple[Tensor, ...]]:
    """A shape and a scalar for each component."""
    for leaf in nest.flatten(structure):
        if leaf is not None and not isinstance(leaf, TensorSpec):
            raise TypeError(f"padded_batch pads plain tensors, but an element holds a {leaf!r}.")
    if shapes is None:
        shapes = map_specs(_own_shape, structure)
    values = _spread(values, structure)
    return {
        "padded_shapes": tuple(flat_tensors(map_specs(_padded_shape, structure, shapes))),
        "padding_values": tuple(flat_tensors(map_specs(_padding_value, structure, values))),
    }


def _spread(values: Any, structure: Any) -> Any:
    """One value may stand for a whole part of the structure."""
    if not nest.is_nested(values):
        return map_specs(lambda _: values, structure)
    own, parts = (
        nest.children(values),
        nest.children(structure) if nest.is_nested(structure) else {},
    )
    if own.keys() != parts.keys():
        return values
    return nest.with_children(values, {key: _spread(own[key], parts[key]) for key in own})


def _own_shape(spec: TensorSpec) -> TensorShape:
    if spec.shape.rank is None:
        raise ValueError("padded_batch needs `padded_shapes` for a component of unknown rank.")
    return spec.shape


def _padded_shape(spec: TensorSpec, shape: Any) -> Tensor:
    if isinstance(shape, Integral) or shape is None:
        shape = spec.shape if shape is None else [shape]
    if isinstance(shape, TensorShape | list | tuple):
        shape = [-1 if size is None else size for size in shape]
    sizes = cast(convert_indices("padded_batch", shape), dtypes.int64)
    known = static_shape(sizes)
    if sizes.shape.rank != 1 or known is None:
        raise ValueError(f"A padded shape must be a vector of known length, not {shape!r}.")
    wanted = TensorShape([None if size == -1 else size for size in known])
    if not _fits_in(spec.shape, wanted):
        raise ValueError(f"Cannot pad a component of shape {spec.shape} to the shape {wanted}.")
    return sizes


def _fits_in(shape: TensorShape, padded: TensorShape) -> bool:
    if shape.rank is None:
        return True
    return shape.rank == padded.rank and all(
        size is None or room is None or size <= room
        for size, room in zip(shape, padded, strict=True)
    )


def _padding_value(spec: TensorSpec, value: Any) -> Tensor:
    if value is None:
        return from_array(zeros((), spec.dtype))
    tensor = convert_to_tensor(value, dtype_hint=spec.dtype)
    if tensor.dtype is not spec.dtype:
        raise TypeError(f"The padding value {value!r} does not suit a {spec.dtype.name} component.")
    if not tensor.shape.is_compatible_with(()):
        raise ValueError(f"A padding value must be a scalar, not of shape {tensor.shape}.")
    return tensor
