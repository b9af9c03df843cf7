"""The losses of neural networks."""

import math
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays.joining import size_along
from minitf._src.ops.arrays.ranges import range_
from minitf._src.ops.arrays.reshaping import squeeze
from minitf._src.ops.batching import on_whole_columns
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import (
    TensorLike,
    convert_alike,
    convert_indices,
    convert_one,
    convert_to_tensor,
)
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.hints import IntLike
from minitf._src.ops.math.activations import LogSoftmax, below_greatest, log_softmax, softmax
from minitf._src.ops.math.arithmetic import divide_no_nan
from minitf._src.ops.math.assertions import check
from minitf._src.ops.math.comparison import where
from minitf._src.ops.math.logistic import softplus
from minitf._src.ops.math.powers import exp, log, square
from minitf._src.ops.math.reductions import reduce_sum


class SparseSoftmaxCrossEntropyWithLogits(Op):
    def kernel(self, logits: Array, labels: Array) -> Array:
        if not logits.ndim or logits.shape[:-1] != labels.shape:
            raise _mismatch(logits.shape, labels.shape)
        classes = logits.shape[-1]
        if (is_wrong := (labels < 0) | (labels >= classes)).any():
            raise ValueError(f"The label {labels[is_wrong][0]} is not in [0, {classes}).")
        scores = LogSoftmax().normalised(below_greatest(logits)).reshape(labels.size, classes)
        return 0 - scores[np.arange(labels.size), labels.ravel()].reshape(labels.shape)

    def infer(self, logits: Tensor, labels: Tensor) -> TensorSpec:
        return TensorSpec(_loss_shape(logits.shape, labels.shape), logits.dtype)

    batch = on_whole_columns

    def gradient(self, dy: Tensor, y: Tensor, logits: Tensor, labels: Tensor) -> Gradients:
        is_label = cast(labels, dtypes.int32)[..., None] == range_(size_along(logits, -1))
        return dy[..., None] * (softmax(logits) - cast(is_label, logits.dtype)), None

    @classmethod
    def example(cls, draw: Draw) -> Example:
        shape, classes = draw.shape(max_rank=2), draw.choice([2, 1, 3, 9])
        labels = TensorSpec(shape, draw.choice(dtypes.INDICES))
        logits = TensorSpec([*shape, classes], draw.choice(dtypes.FLOATS))
        return cls(), logits, Within(labels, 0, classes - 1)


def _loss_shape(logits: TensorShape, labels: TensorShape) -> TensorShape:
    if logits.rank == 0 or not logits[:-1].is_compatible_with(labels):
        raise _mismatch(logits, labels)
    return logits[:-1].merge_with(labels)


def _mismatch(logits: Any, labels: Any) -> ValueError:
    return ValueError(
        f"The labels' shape {labels} must be the logits' shape {logits} without its last axis."
    )


def sparse_softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, name: str | None = None
) -> Tensor:
    """-log(softmax(logits)) at each label, which is a class's index along the last axis."""
    op = SparseSoftmaxCrossEntropyWithLogits()
    logits, labels = convert_one(op.type, logits, dtypes.FLOATS), convert_indices(op.type, labels)
    _loss_shape(logits.shape, labels.shape)  # So that this is a ValueError when eager too.
    return op(logits, labels)


def softmax_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, axis: IntLike = -1, name: str | None = None
) -> Tensor:
    """-sum(labels * log(softmax(logits))) along the axis, where the labels are probabilities."""
    logits = convert_one("SoftmaxCrossEntropyWithLogits", logits, dtypes.FLOATS)
    return 0 - reduce_sum(cast(labels, logits.dtype) * log_softmax(logits, axis), axis)


@on_values("labels", "logits")
def sigmoid_cross_entropy_with_logits(
    labels: TensorLike | None = None, logits: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """The cross entropy of each label, from 0 to 1, with the sigmoid of its logit."""
    if labels is None or logits is None:
        raise ValueError("sigmoid_cross_entropy_with_logits needs both `labels` and `logits`.")
    return weighted_cross_entropy_with_logits(labels, logits, None)


def weighted_cross_entropy_with_logits(
    labels: TensorLike, logits: TensorLike, pos_weight: TensorLike | None, name: str | None = None
) -> Tensor:
    """The sigmoid cross entropy, with the cost of missing a positive scaled by `pos_weight`."""
    logits, labels = _matching(logits, labels)
    positive = labels if pos_weight is None else labels * pos_weight
    return positive * softplus(-logits) + (1 - labels) * softplus(logits)


def _matching(logits: Any, labels: Any) -> tuple[Tensor, Tensor]:
    logits, labels = convert_alike("This loss", (logits, labels), dtypes.FLOATS)
    if not labels.shape.is_compatible_with(logits.shape):
        raise ValueError(f"The labels' shape {labels.shape} is not the logits', {logits.shape}.")
    return logits, labels


def l2_loss(t: TensorLike, name: str | None = None) -> Tensor:
    """Half the sum of the squares."""
    return reduce_sum(square(convert_one("L2Loss", t, dtypes.FLOATS))) / 2


def log_poisson_loss(
    targets: TensorLike,
    log_input: TensorLike,
    compute_full_loss: bool = False,
    name: str | None = None,
) -> Tensor:
    """Minus the log-likelihood of each count. The full loss adds Stirling's log(targets!)."""
    log_rates, counts = _matching(log_input, targets)
    loss = exp(log_rates) - log_rates * counts
    if not compute_full_loss:
        return loss
    is_small = (counts >= 0) & (counts <= 1)
    n = where(is_small, 1, counts)
    return loss + where(is_small, 0, n * log(n) - n + 0.5 * log(2 * math.pi * n))


def compute_average_loss(
    per_example_loss: TensorLike,
    sample_weight: TensorLike | None = None,
    global_batch_size: TensorLike | None = None,
) -> Tensor:
    """The sum of the weighted losses over the batch's size, or 0 for an empty batch."""
    losses = convert_to_tensor(per_example_loss)
    count = size_along(losses, 0) if global_batch_size is None else global_batch_size
    check(convert_indices("compute_average_loss", count) >= 0, ["The batch size is negative."])
    if sample_weight is not None:
        weights = cast(sample_weight, losses.dtype)
        # Weights with one axis more or fewer than the losses go with the leading axes.
        if len(weights.shape) and len(weights.shape) == len(losses.shape) - 1:
            weights = weights[..., None]
        elif len(weights.shape) and len(weights.shape) == len(losses.shape) + 1:
            weights = squeeze(weights, -1)
        losses *= weights
    return divide_no_nan(reduce_sum(losses), cast(count, losses.dtype))


def scale_regularization_loss(regularization_loss: TensorLike) -> Tensor:
    """The sum of the losses, over the number of replicas, which is 1."""
    return reduce_sum(regularization_loss)
