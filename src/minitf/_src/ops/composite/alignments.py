"""From a label at each step of time to the sequence that they spell, as in speech recognition."""

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import (
    boolean_mask,
    concat,
    ones_like,
    sequence_mask,
    shape,
    stack,
    transpose,
    unstack,
)
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.casting import cast
from minitf._src.ops.composite.sparse import SparseTensor, to_dense
from minitf._src.ops.conversion import TensorLike, convert_indices, convert_one, convert_to_tensor
from minitf._src.ops.math import (
    Assert,
    argmax,
    equal,
    maximum,
    not_equal,
    reduce_all,
    reduce_max,
    reduce_sum,
    where,
)


def _is_within(lengths: Tensor, labels: Tensor) -> Tensor:
    Assert(equal(shape(lengths)[0], shape(labels)[0]), ["Each sequence needs a length:", lengths])
    return sequence_mask(lengths, shape(labels)[1])


def _starts_a_run(labels: Tensor) -> Tensor:
    first = ones_like(labels[:, :1], dtypes.bool)
    return concat([first, not_equal(labels[:, 1:], labels[:, :-1])], 1)


def _packed(labels: Tensor, stays: Tensor) -> tuple[SparseTensor, Tensor]:
    """The labels that stay, moved to the start of their rows, and how many each row has."""
    counts = reduce_sum(cast(stays, dtypes.int64), 1)
    dims = stack([shape(counts, dtypes.int64)[0], maximum(reduce_max(counts), 0)])
    places = where(sequence_mask(counts, dims[1]))
    return SparseTensor(places, boolean_mask(labels, stays), dims), counts


def collapse_repeated(
    labels: TensorLike, seq_length: TensorLike, name: str | None = None
) -> tuple[Tensor, Tensor]:
    """Rows of labels with each run of equal ones as one, padded with zeros, and their lengths."""
    labels = with_rank("`labels`", convert_to_tensor(labels), 2)
    lengths = with_rank("`seq_length`", convert_indices("collapse_repeated", seq_length), 1)
    collapsed, counts = _packed(labels, _starts_a_run(labels) & _is_within(lengths, labels))
    return to_dense(collapsed), cast(counts, lengths.dtype)


def ctc_greedy_decoder(
    inputs: TensorLike,
    sequence_length: TensorLike,
    merge_repeated: bool = True,
    blank_index: int | None = None,
) -> tuple[list[SparseTensor], Tensor]:
    """From logits of [time, batch, classes], each step's best class unless it is the blank.

    Gives those labels in a list of one, and minus the sum of the best logits, as [batch, 1]. The
    blank is the last class by default.
    """
    logits = with_rank("`inputs`", convert_one("ctc_greedy_decoder", inputs, dtypes.FLOATS), 3)
    lengths = convert_indices("ctc_greedy_decoder", sequence_length)
    lengths = with_rank("`sequence_length`", cast(lengths, dtypes.int64), 1)
    steps, _, classes = unstack(shape(logits, dtypes.int64), 3)
    blank = -1 if blank_index is None else int(blank_index)
    Assert(reduce_all(lengths <= steps), ["`sequence_length` exceeds", steps, "steps:", lengths])
    Assert((-classes <= blank) & (classes > blank), [f"`blank_index` {blank} is not in", classes])
    labels = transpose(argmax(logits, 2))
    is_within = _is_within(lengths, labels)
    stays = is_within & not_equal(labels, blank % classes)
    decoded, _ = _packed(labels, stays & _starts_a_run(labels) if merge_repeated else stays)
    best = where(is_within, transpose(reduce_max(logits, 2)), 0)
    return [decoded], -reduce_sum(best, 1, keepdims=True)
