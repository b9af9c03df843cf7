"""Losses over so many classes that only the true ones and a sample of the rest are scored.

`weights` are [classes, size], `biases` [classes], `labels` [batch, num_true] and `inputs` [batch,
size].
"""

from collections.abc import Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.arrays import concat, ones_like, reshape, stop_gradient, zeros_like
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.math import equal, matmul, reduce_any, reduce_sum, where
from minitf._src.ops.math.layers import embedding_lookup
from minitf._src.ops.math.losses import (
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
)
from minitf._src.ops.math.powers import log
from minitf._src.ops.random.candidates import log_uniform_candidate_sampler


def _targets_and_logits(
    layer: tuple[Any, TensorLike, TensorLike],
    labels: Tensor,
    sample: Sequence[TensorLike],
    removes_hits: bool,
) -> tuple[Tensor, Tensor]:
    """For the true classes and then the sampled ones, each corrected for how often it is drawn."""
    weights, biases, inputs = layer
    sampled, true_counts, sampled_counts = (stop_gradient(x) for x in sample)
    true_weights = embedding_lookup(weights, labels)
    x = cast(inputs, true_weights.dtype)

    def offset(ids: Tensor, counts: Tensor) -> Tensor:
        return cast(embedding_lookup(biases, ids), x.dtype) - log(cast(counts, x.dtype))

    true = reduce_sum(x[:, None] * true_weights, -1) + offset(labels, true_counts)
    others = matmul(x, embedding_lookup(weights, sampled), transpose_b=True)
    others += offset(sampled, sampled_counts)
    if removes_hits:
        is_hit = reduce_any(equal(labels[..., None], cast(sampled, dtypes.int64)), 1)
        others = where(is_hit, x.dtype.min, others)
    shares = ones_like(true) / labels.shape[1]
    return concat([shares, zeros_like(others)], 1), concat([true, others], 1)


def nce_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Sequence[TensorLike] | None = None,
    remove_accidental_hits: bool = False,
    name: str | None = None,
) -> Tensor:
    """Each row's loss at telling its true classes from a sample, by default log-uniform."""
    labels = reshape(cast(labels, dtypes.int64), [-1, num_true])
    sample = sampled_values or log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes
    )
    pair = _targets_and_logits((weights, biases, inputs), labels, sample, remove_accidental_hits)
    return reduce_sum(sigmoid_cross_entropy_with_logits(*pair), 1)


def sampled_softmax_loss(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_sampled: int,
    num_classes: int,
    num_true: int = 1,
    sampled_values: Sequence[TensorLike] | None = None,
    remove_accidental_hits: bool = True,
    seed: int | None = None,
    name: str | None = None,
) -> Tensor:
    """Each row's softmax cross-entropy among its true classes and a sample: see `nce_loss`."""
    labels = reshape(cast(labels, dtypes.int64), [-1, num_true])
    sample = sampled_values or log_uniform_candidate_sampler(
        labels, num_true, num_sampled, True, num_classes, seed
    )
    pair = _targets_and_logits((weights, biases, inputs), labels, sample, remove_accidental_hits)
    return softmax_cross_entropy_with_logits(*pair)
