"""The specs of a traced loop's variables, which must hold on every trip."""

from typing import Any

from minitf._src.core import nest
from minitf._src.core.specs import CompositeTensor, TensorSpec, TypeSpec
from minitf._src.functions.carried import Blank, as_carried, mismatch
from minitf._src.functions.structure import conform, flat_tensors, structure_of
from minitf._src.graph.tensor import Tensor


def with_invariant(spec: Any, shape: Any) -> Any:
    if isinstance(shape, TypeSpec):
        return shape
    return TensorSpec(shape, spec.dtype) if isinstance(spec, TensorSpec) else spec


def as_result(name: str, structure: Any, value: Any) -> Any:
    def convert(spec: Any, leaf: Any) -> Any:
        if isinstance(spec, Blank):
            return nest.map_leaves(as_carried, leaf)
        return as_carried(leaf, getattr(spec, "dtype", None)) if not nest.is_nested(leaf) else leaf

    try:
        return nest.map_leaves(convert, structure, value)
    except ValueError:
        raise _changed(name, structure, value, "Keep its structure the same.") from None


def widened(name: str, may_change_shape: bool, spec: Any, value: Any) -> Any:
    if isinstance(spec, Blank) or value is spec:
        return structure_of(value)
    is_carried = isinstance(spec, TypeSpec) and isinstance(value, Tensor | CompositeTensor)
    if not is_carried or (wider := spec.join(value.spec)) is None:
        raise _changed(name, spec, value, "Start it with a value of the type that it will have.")
    if not may_change_shape and not spec.is_compatible_with(value):
        advice = (
            "To let its shape change, give it a shape invariant with None for those axes, through "
            "`shape_invariants` or tf.autograph.experimental.set_loop_options."
        )
        raise _changed(name, spec, value, advice)
    return wider


def _changed(name: str, before: Any, after: Any, advice: str) -> Exception:
    what = f"The loop variable {name!r}"
    return mismatch(what, before, "before the loop", after, "after one trip", advice)


def filled(value: Any, structure: Any) -> Any:
    return value.like(structure) if isinstance(value, Blank) else value


def fitted(structures: dict[str, Any], values: dict[str, Any]) -> list[Tensor]:
    tensors: list[Tensor] = []
    for name, structure in structures.items():
        for spec, value in zip(nest.flatten(structure), nest.flatten(values[name]), strict=True):
            if isinstance(spec, TensorSpec):
                tensors += conform(value, spec, f"By its shape invariant, {name!r}")
            else:
                tensors += flat_tensors(value)
    return tensors
