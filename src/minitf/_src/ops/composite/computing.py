"""What stands in for scans, softmaxes, products and their kin when an argument is ragged."""

from collections.abc import Callable
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.composite import rows
from minitf._src.ops.composite.indexing import check_same_height
from minitf._src.ops.composite.nested import shared_rows
from minitf._src.ops.composite.ragged import RaggedTensor, as_operand, as_ragged, as_rows
from minitf._src.ops.composite.rows import axis_of
from minitf._src.ops.composite.sparse import SparseTensor, as_sparse
from minitf._src.ops.conversion import convert_one
from minitf._src.ops.dispatch import first_composite, stands_in
from minitf._src.ops.math import activations, counting, layers, powers, scans
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.complex_numbers import conj


@stands_in(RaggedTensor, math.clip_by_value)
def clip_by_value(t: Any, clip_value_min: Any, clip_value_max: Any, name: Any = None) -> Any:
    operands = t, clip_value_min, clip_value_max
    found: Any = first_composite(operands)
    return found.map_values(math.clip_by_value, operands)


@stands_in(RaggedTensor, layers.dropout)
def dropout(
    x: RaggedTensor, rate: Any, noise_shape: Any = None, seed: Any = None, name: Any = None
) -> Any:
    refuse_arguments("tf.nn.dropout on ragged tensors", noise_shape=noise_shape is not None)
    return x.with_flat_values(layers.dropout(x.flat_values, rate, seed=seed))


def _along(function: Callable[..., Any], x: RaggedTensor, axis: int, neutral: Any) -> RaggedTensor:
    """`function(tensor, axis)`, on rows padded with a value that changes no other item."""
    if axis > 1:
        return x.with_values(function(x.values, axis - 1))
    places = rows.coordinates(x.with_flat_values(x._levels[-1].value_rowids()))
    return x.with_flat_values(arrays.gather_nd(function(x.to_tensor(neutral), axis), places))


def _scan(dense: Callable[..., Tensor], neutral: int) -> None:
    @stands_in(RaggedTensor, dense)
    def scan(
        x: RaggedTensor,
        axis: Any = 0,
        exclusive: bool = False,
        reverse: bool = False,
        name: Any = None,
    ) -> RaggedTensor:
        return _along(lambda *at: dense(*at, exclusive, reverse), x, axis_of(x, axis), neutral)


_scan(scans.cumsum, 0)
_scan(scans.cumprod, 1)


def _normalizing(dense: Callable[..., Tensor], of_shifted: Callable[[Any], Any]) -> None:
    @stands_in(RaggedTensor, dense)
    def normalize(logits: RaggedTensor, axis: Any = None, name: Any = None) -> RaggedTensor:
        convert_one(dense.__name__, logits.flat_values, dtypes.FLOATS)
        axis = axis_of(logits, -1 if axis is None else axis)
        if axis != 1 or logits.ragged_rank > 1:
            return _along(dense, logits, axis, logits.dtype.min)
        return of_shifted(logits - arrays.stop_gradient(math.reduce_max(logits, 1, keepdims=True)))


def _softmax(shifted: RaggedTensor) -> Any:
    weights = math.exp(shifted)
    return weights / math.reduce_sum(weights, 1, keepdims=True)


def _log_softmax(shifted: RaggedTensor) -> Any:
    # A row's sum is at least 1, unless it is empty: then the log's gradient would be NaN.
    total = math.maximum(math.reduce_sum(math.exp(shifted), 1, keepdims=True), 0.5)
    return shifted - powers.log(total)


_normalizing(activations.softmax, _softmax)
_normalizing(activations.log_softmax, _log_softmax)


@stands_in(RaggedTensor, counting.bincount)
def bincount(
    arr: Any,
    weights: Any = None,
    minlength: Any = None,
    maxlength: Any = None,
    dtype: Any = dtypes.int32,
    name: str | None = None,
    axis: Any = None,
    binary_output: bool = False,
) -> Tensor:
    arr = as_ragged(arr)
    if weights is not None:
        weights = as_ragged(weights)
        arr = shared_rows([arr, weights])
    if counting.counted_axis(axis, weights, binary_output) == 0:
        amounts = None if weights is None else weights.values
        return counting.bincount(
            arr.values, amounts, minlength, maxlength, dtype, name, 0, binary_output
        )
    # The padding is counted in bin 0, with no weight.
    amounts = as_ragged(arrays.ones_like(arr, dtype) if weights is None else weights).to_tensor()
    counts = counting.bincount(arr.to_tensor(), amounts, minlength, maxlength, dtype, name, axis)
    return math.minimum(counts, 1) if binary_output else counts


@stands_in(SparseTensor, counting.bincount)
def sparse_bincount(arr: SparseTensor, weights: Any = None, *args: Any, **kwargs: Any) -> Tensor:
    def listed(x: SparseTensor) -> Any:
        if len(x.shape) > 2:
            raise ValueError(f"bincount takes at most two sparse axes, not the shape {x.shape}.")
        return as_rows(x) if len(x.shape) == 2 else x.values

    if weights is not None:
        check(as_sparse(weights).indices == arr.indices, ["The weights need the ids' indices."])
        weights = listed(weights)
    return counting.bincount(listed(as_sparse(arr)), weights, *args, **kwargs)


@stands_in(RaggedTensor, math.matmul)
def matmul(
    a: Any,
    b: Any,
    transpose_a: bool = False,
    transpose_b: bool = False,
    adjoint_a: bool = False,
    adjoint_b: bool = False,
    a_is_sparse: bool = False,
    b_is_sparse: bool = False,
    output_type: Any = None,
    grad_a: bool = False,
    grad_b: bool = False,
    name: str | None = None,
) -> Any:
    a, b = as_operand(conj(a) if adjoint_a else a), as_operand(conj(b) if adjoint_b else b)
    flips = transpose_a or adjoint_a, transpose_b or adjoint_b

    def product(left: Any, right: Any) -> Any:
        return math.matmul(left, right, *flips, output_type=output_type)

    if len(a.shape) == len(b.shape) == 2:
        return product(_rectangular(a), _rectangular(b))
    if len(b.shape) == 2 and isinstance(a, RaggedTensor) and not flips[0]:
        return a.with_values(product(a.values, b))
    if len(a.shape) != len(b.shape):
        raise ValueError(f"Cannot multiply the ragged shapes {a.shape} and {b.shape}.")
    a, b = as_ragged(a), as_ragged(b)
    if len(a.shape) > 3:
        return shared_rows([a, b]).with_values(product(a.values, b.values))
    check_same_height("`a` and `b`", a, b)
    (heights, inner), (other, widths) = _matrix_sizes(a, flips[0]), _matrix_sizes(b, flips[1])
    # A matrix without rows has no width to compare.
    is_blank = (a.row_lengths() == 0) | (b.row_lengths() == 0)
    check((inner == other) | is_blank, ["The inner sizes", inner, "and", other, "must be equal."])
    left, right = a.to_tensor(), b.to_tensor()
    axes = 1 if flips[0] else 2, 2 if flips[1] else 1
    depth = math.minimum(arrays.shape(left)[axes[0]], arrays.shape(right)[axes[1]])
    left, right = (
        arrays.gather(x, arrays.range(depth), axis=axis)
        for x, axis in zip((left, right), axes, strict=True)
    )
    lengths = [heights, arrays.repeat(widths, heights)]
    return RaggedTensor.from_tensor(
        product(left, right), lengths, row_splits_dtype=a.row_splits.dtype
    )


def _rectangular(x: Any) -> Tensor:
    if not isinstance(x, RaggedTensor):
        return x
    lengths = x.row_lengths()
    check(lengths == lengths[:1], ["A matrix needs rows of one length, not", lengths])
    return x.to_tensor()


def _matrix_sizes(x: RaggedTensor, is_flipped: bool) -> tuple[Tensor, Tensor]:
    """The height and the width of each matrix in a batch."""
    lengths = x.with_row_splits_dtype(dtypes.int64).row_lengths(2)
    widths = math.maximum(math.reduce_max(lengths, 1), 0)
    is_even: Any = lengths == widths[:, None]
    check(is_even.values, ["A matrix needs rows of one length, not", lengths.values])
    return (widths, lengths.row_lengths()) if is_flipped else (lengths.row_lengths(), widths)
