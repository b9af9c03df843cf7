"""Products over named axes. Each is brought to one stacked matrix product by moving axes."""

import functools
import operator
import re
from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple

from minitf._src.core import dtypes
from minitf._src.core.shapes import resolve_axis
from minitf._src.graph.scope import bad_value
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.identities import ensure_shape
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.reordering import roll
from minitf._src.ops.arrays.reshaping import expand_dims, reshape, squeeze, transpose
from minitf._src.ops.conversion import TensorLike, convert_alike, static_int, static_ints
from minitf._src.ops.math.diagonals import diag_part
from minitf._src.ops.math.matrix_product import matmul
from minitf._src.ops.math.reductions import reduce_sum

_TERM = r"[a-zA-Z]*(?:\.\.\.)?[a-zA-Z]*"
_EQUATION = re.compile(rf"({_TERM}(?:,{_TERM})*)(?:->({_TERM}))?")


class Labelled(NamedTuple):
    """A tensor with a label for each axis."""

    tensor: Tensor
    labels: list[Hashable]

    def size(self, label: Hashable) -> Any:
        return size_along(self.tensor, self.labels.index(label))

    def in_order(self, labels: Sequence[Hashable]) -> Tensor:
        order = [self.labels.index(label) for label in labels]
        return self.tensor if order == sorted(order) else transpose(self.tensor, order)

    def as_matrices(
        self, stack: list[Hashable], rows: list[Hashable], columns: list[Hashable]
    ) -> Tensor:
        x = self.in_order(stack + rows + columns)
        if len(rows) == len(columns) == 1:
            return x
        sides = [
            functools.reduce(operator.mul, map(self.size, side), 1) for side in (rows, columns)
        ]
        return reshape(x, [*map(self.size, stack), *sides])

    def summed_except(self, kept: Collection[Hashable]) -> "Labelled":
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        labels = [label for label in self.labels if label in kept]
        return Labelled(reduce_sum(self.tensor, axes), labels) if axes else self


def _contract(a: Labelled, b: Labelled, kept: Collection[Hashable]) -> Labelled:
    """The product, summed over the labels that are not kept."""
    a, b = a.summed_except({*kept, *b.labels}), b.summed_except({*kept, *a.labels})
    stack = [label for label in a.labels if label in b.labels and label in kept]
    inner = [label for label in a.labels if label not in kept]
    rows = [label for label in a.labels if label not in b.labels]
    columns = [label for label in b.labels if label not in a.labels]
    product = matmul(a.as_matrices(stack, rows, inner), b.as_matrices(stack, inner, columns))
    if not len(rows) == len(columns) == 1:
        stacked = [size_along(product, axis) for axis in range(len(stack))]
        product = reshape(product, [*stacked, *map(a.size, rows), *map(b.size, columns)])
    return Labelled(product, stack + rows + columns)


def einsum(equation: str, *inputs: Any, optimize: Any = None, name: str | None = None) -> Tensor:
    """A sum of products in Einstein's notation, such as "ij,jk->ik". It works left to right."""
    if (match := _EQUATION.fullmatch(equation.replace(" ", ""))) is None:
        raise bad_value(f"Cannot read the einsum equation {equation!r}.")
    terms, wanted = match[1].split(","), match[2]
    if len(terms) != len(inputs):
        raise bad_value(f"{equation!r} has {len(terms)} inputs, but {len(inputs)} were given.")
    if wanted is None:
        wanted = "..." + "".join(
            sorted(c for c in match[1] if c.isalpha() and match[1].count(c) == 1)
        )
    operands = list(map(_labelled, terms, convert_alike("Einsum", inputs, dtypes.SUMMABLE)))
    _check_sizes(operands)
    seen = {label for operand in operands for label in operand.labels}
    output = _labels(wanted, sum(isinstance(label, int) for label in seen))
    if len(set(output)) < len(output) or not seen.issuperset(output):
        raise ValueError(f"Each output label of {equation!r} must be an input's, and come once.")
    if any(isinstance(label, int) for label in seen.difference(output)):
        raise bad_value(f"The output of {equation!r} needs a `...`, as its inputs have.")
    result, *rest = map(_diagonal, operands)
    while rest:
        factor = rest.pop(0)
        result = _contract(result, factor, set(output).union(*(later.labels for later in rest)))
    return result.summed_except(output).in_order(output)


def _labels(term: str, unnamed: int) -> list[Hashable]:
    """The axes under `...` are numbered from the right, which is how they broadcast."""
    before, dots, after = term.partition("...")
    return [*before, *(range(-unnamed, 0) if dots else ()), *after]


def _labelled(term: str, x: Tensor) -> Labelled:
    named = len(term.replace("...", ""))
    rank = named if x.shape.rank is None and "..." not in term else len(x.shape)
    labels = _labels(term, rank - named)
    if len(labels) != rank:
        raise bad_value(f"The einsum term {term!r} does not fit the shape {x.shape}.")
    return Labelled(ensure_shape(x, [None] * rank) if x.shape.rank is None else x, labels)


def _check_sizes(operands: Sequence[Labelled]) -> None:
    """Refuse a letter with two static sizes. The axes under `...` may broadcast."""
    sizes: dict[str, int] = {}
    for x, labels in operands:
        for axis, label in enumerate(labels):
            size = x.shape[axis]
            if (
                isinstance(label, str)
                and size is not None
                and sizes.setdefault(label, size) != size
            ):
                raise bad_value(f"The axis {label!r} has both size {sizes[label]} and size {size}.")


def _diagonal(operand: Labelled) -> Labelled:
    """Only the items whose indices agree along the axes that share a label."""
    x, labels = operand
    while twice := [label for label in labels if labels.count(label) > 1]:
        pair = [axis for axis, label in enumerate(labels) if label == twice[0]][:2]
        others = [axis for axis in range(len(labels)) if axis not in pair]
        x, labels = diag_part(transpose(x, others + pair)), [labels[a] for a in [*others, pair[0]]]
    return Labelled(x, labels)


def tensordot(a: TensorLike, b: TensorLike, axes: Any, name: str | None = None) -> Tensor:
    """The product summed over a's last and b's first `axes` axes, or over two lists of axes."""
    a, b = convert_alike("tensordot", (a, b), (*dtypes.SUMMABLE, dtypes.bfloat16))
    a_rank, b_rank = len(a.shape), len(b.shape)
    if isinstance(axes, list | tuple) or len(getattr(axes, "shape", ())):
        sides = [static_ints(side, "axes") for side in axes]
    elif 0 <= (count := static_int(axes, "axes")) <= min(a_rank, b_rank):
        sides = [list(range(-count, 0)), list(range(count))]
    else:
        raise ValueError(f"Cannot contract {count} axes of the shapes {a.shape} and {b.shape}.")
    if len(sides) != 2 or len(sides[0]) != len(sides[1]):
        raise ValueError(f"`axes` must be a count, or two lists of one length, not {axes!r}.")
    left = Labelled(a, [f"a{axis}" for axis in range(a_rank)])
    right = Labelled(b, [f"b{axis}" for axis in range(b_rank)])
    for a_axis, b_axis in zip(*sides, strict=True):
        right.labels[resolve_axis(b_axis, b_rank)] = left.labels[resolve_axis(a_axis, a_rank)]
    _check_sizes((left, right))
    return _contract(left, right, set(left.labels) ^ set(right.labels)).tensor


def matvec(
    a: TensorLike,
    b: TensorLike,
    transpose_a: bool = False,
    adjoint_a: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    name: str | None = None,
) -> Tensor:
    """The matrices in a's last two axes times the vectors in b's last."""
    a, b = convert_alike("MatMul", (a, b))
    return squeeze(matmul(a, expand_dims(b, -1), transpose_a, adjoint_a=adjoint_a), -1)


def cross(a: TensorLike, b: TensorLike, name: str | None = None) -> Tensor:
    """The cross products of the vectors of three items in the last axis."""
    a, b = convert_alike("Cross", (a, b), dtypes.NUMBERS)
    if a.shape.rank == 0 or a.shape[-1] not in (None, 3) or not a.shape.is_compatible_with(b.shape):
        raise bad_value(f"cross needs one shape that ends in 3, but got {a.shape} and {b.shape}.")
    return roll(a * roll(b, -1, -1) - roll(a, -1, -1) * b, -1, -1)
