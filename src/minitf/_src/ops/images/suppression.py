"""Non-max suppression: keeping the best-scored of boxes that overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, Within
from minitf._src.graph.op import Batched, Gradients, Op
from minitf._src.graph.tensor import Tensor, static_value
from minitf._src.ops import arrays
from minitf._src.ops.arrays import gather, reshape, shape, transpose
from minitf._src.ops.arrays.identities import with_rank
from minitf._src.ops.arrays.measuring import convert_sizes
from minitf._src.ops.batching import all_batched
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.ops.math import clip_by_value, maximum, minimum, reduce_any, reduce_sum, where


@dataclass(frozen=True)
class NonMaxSuppression(Op):
    """Takes boxes, scores, a count, the most overlap, the score to beat, and soft NMS's sigma.

    Gives indices and scores, both padded with zeros to the count or to the number of boxes if that
    is less, and how many were chosen. Any axes before the boxes' are batch axes.
    """

    measure: str  # Of overlap: "iou", "iou_or_equal", or "given" by a matrix in place of boxes.

    def kernel(self, boxes: Array, scores: Array, *limits: Array) -> tuple[Array, ...]:
        most, overlap, least, sigma = (x[()] for x in limits)
        *batch, count = scores.shape
        if boxes.shape != (wanted := (*scores.shape, count if self.measure == "given" else 4)):
            raise ValueError(f"Scores of {scores.shape} need boxes of {wanted}, not {boxes.shape}.")
        if most < 0 or sigma < 0 or not (self.measure != "iou" or 0 <= overlap <= 1):
            raise ValueError(
                f"The count ({most}) and sigma ({sigma}) cannot be negative, and `iou_threshold` "
                f"({overlap}) must be from 0 to 1."
            )
        indices = np.zeros((*batch, min(most, count)), np.int32)
        kept, counts = np.zeros(indices.shape, scores.dtype), np.zeros(batch, np.int32)
        for row in np.ndindex(*batch):
            chosen = self._choose(boxes[row], scores[row], overlap, least, sigma)
            for place, pair in zip(range(indices.shape[-1]), chosen, strict=False):
                (indices[row][place], kept[row][place]), counts[row] = pair, place + 1
        return indices, kept, counts

    def _choose(self, boxes: Array, scores: Array, overlap: Any, least: Any, sigma: Any) -> Any:
        """Yields an index and its score, best first. Of equal scores the earlier is better."""
        left = np.flatnonzero(scores > least)
        scores, boxes = scores[left], boxes.astype(np.float32, copy=False)
        edges = boxes if self.measure == "given" else _edges(boxes)
        while len(left):
            best = scores.argmax()
            yield (index := left[best]), scores[best]
            shared = boxes[left, index] if self.measure == "given" else _iou(edges, index, left)
            if sigma:
                scores = scores * np.exp(-0.5 / sigma * shared * shared).astype(scores.dtype)
                stays = scores > least
            else:
                stays = ~(shared >= overlap if self.measure == "iou_or_equal" else shared > overlap)
            stays[best] = False
            left, scores = left[stays], scores[stays]

    def infer(self, boxes: Tensor, scores: Tensor, most: Tensor, *_: Tensor) -> Any:
        batch, count, limit = scores.shape[:-1], scores.shape[-1], static_value(most)
        length = [None if count is None or limit is None else min(max(int(limit), 0), count)]
        dims = batch + length
        int32 = dtypes.int32
        return TensorSpec(dims, int32), TensorSpec(dims, scores.dtype), TensorSpec(batch, int32)

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        if any(batched[2:]):
            return NotImplemented
        return self.apply(*all_batched(batched[:2], inputs[:2]), *inputs[2:])

    def gradient(self, dys: Any, ys: Any, *inputs: Tensor) -> Gradients:
        return [None] * len(inputs)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        op, dims = cls(draw.choice(["iou", "iou_or_equal", "given"])), draw.shape(1, 2)
        boxes = Within(TensorSpec([*dims, dims[-1] if op.measure == "given" else 4]), 0, 1)
        limits = [np.array(x, np.float32) for x in (0.2, draw.choice([-np.inf, 0]), draw.flag())]
        return op, boxes, TensorSpec(dims), np.array(draw.integer(0, 5), np.int32), *limits


def _edges(boxes: Array) -> Array:
    """Rows of tops, lefts, bottoms, rights and areas, whichever two corners the boxes give."""
    near, far = np.minimum(boxes.T[:2], boxes.T[2:]), np.maximum(boxes.T[:2], boxes.T[2:])
    return np.vstack([near, far, (far[0] - near[0]) * (far[1] - near[1])])


def _iou(edges: Array, one: int, others: Array) -> Array:
    """Intersection over union. It is 0 for a box with no area."""
    a, b = edges[:, one, np.newaxis], edges.take(others, 1)
    down, across = np.maximum(np.minimum(a[2:4], b[2:4]) - np.maximum(a[:2], b[:2]), 0)
    shared = down * across
    return np.where(shared > 0, shared / (a[4] + b[4] - shared), 0)


def _suppress(measure: str, boxes: Any, scores: Any, most: Any, *limits: Any) -> Sequence[Tensor]:
    op = NonMaxSuppression(measure)
    return op.apply(
        convert_one(op.type, boxes, dtypes.FLOATS),
        convert_one(op.type, scores, dtypes.FLOATS),
        with_rank("The most boxes to keep", convert_sizes(op.type, most), 0),
        *(with_rank("A threshold", cast(x, dtypes.float32), 0) for x in limits),
    )


def _unpadded(measure: str, boxes: Any, scores: Any, *limits: Any) -> tuple[Tensor, Tensor]:
    scores = with_rank("`scores`", convert_to_tensor(scores, dtype_hint=dtypes.float32), 1)
    boxes = convert_to_tensor(boxes, dtype_hint=dtypes.float32)
    indices, kept, count = _suppress(measure, boxes, scores, *limits)
    return indices[:count], kept[:count]


def _padded_to(x: Tensor, length: TensorLike, rank: int) -> Tensor:
    extra = cast(length, dtypes.int32) - shape(x)[-1]
    padded = arrays.pad(x, [[0, 0]] * (rank - 1) + [[0, extra]])
    known = static_value(convert_to_tensor(length))
    return (
        padded if known is None else arrays.ensure_shape(padded, [None] * (rank - 1) + [int(known)])
    )


def non_max_suppression(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    name: str | None = None,
) -> Tensor:
    """Indices of boxes, best first, without any that overlaps a chosen one by over the threshold.

    A box is two opposite corners, [y, x, y, x]. Overlap is intersection over union.
    """
    return _unpadded("iou", boxes, scores, max_output_size, iou_threshold, score_threshold, 0)[0]


def non_max_suppression_with_scores(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    soft_nms_sigma: TensorLike = 0.0,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """`non_max_suppression`, and the scores. With a sigma, overlap only lowers a box's score."""
    limits = max_output_size, iou_threshold, score_threshold, soft_nms_sigma
    return _unpadded("iou", boxes, scores, *limits)


def non_max_suppression_overlaps(
    overlaps: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    overlap_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    name: str | None = None,
) -> Tensor:
    """`non_max_suppression`, given a square matrix of overlaps in place of the boxes."""
    limits = max_output_size, overlap_threshold, score_threshold, 0
    return _unpadded("given", overlaps, scores, *limits)[0]


def non_max_suppression_padded(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    pad_to_max_output_size: bool = False,
    name: str | None = None,
    sorted_input: bool = False,
    canonicalized_coordinates: bool = False,
    tile_size: int = 512,
) -> tuple[Tensor, Tensor]:
    """Indices and their number, for boxes that may have batch axes if the result is padded.

    An overlap equal to the threshold suppresses too, and a box with no positive coordinate counts
    as padding. The last two arguments only tune TensorFlow's speed.
    """
    boxes, scores = cast(boxes, dtypes.float32), cast(scores, dtypes.float32)
    if (rank := scores.shape.rank or 1) > 1 and not pad_to_max_output_size:
        raise ValueError("Boxes with batch axes need pad_to_max_output_size=True.")
    is_real = reduce_any(boxes > 0, -1) & (scores > cast(score_threshold, dtypes.float32))
    # Among equal scores the order given is kept.
    scores = where(is_real, 0.0 if sorted_input else scores, -math.inf)
    limits = max_output_size, iou_threshold, -math.inf, 0
    indices, _, count = _suppress("iou_or_equal", boxes, scores, *limits)
    if pad_to_max_output_size:
        return _padded_to(indices, max_output_size, rank), count
    return indices[:count], count


class CombinedNonMaxSuppression(NamedTuple):
    nmsed_boxes: Tensor
    nmsed_scores: Tensor
    nmsed_classes: Tensor
    valid_detections: Tensor


def combined_non_max_suppression(
    boxes: TensorLike,
    scores: TensorLike,
    max_output_size_per_class: TensorLike,
    max_total_size: TensorLike,
    iou_threshold: TensorLike = 0.5,
    score_threshold: TensorLike = -math.inf,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
    name: str | None = None,
) -> CombinedNonMaxSuppression:
    """Each image's best boxes, scores and classes, padded, after suppression within each class.

    Boxes are [batch, n, classes or 1, 4], and scores [batch, n, classes].
    """
    boxes = with_rank("`boxes`", convert_to_tensor(boxes, dtypes.float32), 4)
    scores = with_rank("`scores`", convert_to_tensor(scores, dtypes.float32), 3)
    batch, count, classes = arrays.unstack(shape(scores), 3)
    boxes = arrays.broadcast_to(transpose(boxes, [0, 2, 1, 3]), [batch, classes, count, 4])
    limits = max_output_size_per_class, iou_threshold, score_threshold, 0
    indices, kept, counts = _suppress("iou", boxes, transpose(scores, [0, 2, 1]), *limits)
    each, total = shape(indices)[-1], cast(max_total_size, dtypes.int32)
    if pad_per_class:
        total = minimum(total, cast(max_output_size_per_class, dtypes.int32) * classes)
    kept = where(arrays.range(each) < counts[..., None], kept, -math.inf)
    kept = reshape(kept, [batch, classes * each])
    best = arrays.argsort(-kept, stable=True)[:, :total]
    chosen = reshape(gather(boxes, indices, batch_dims=2), [batch, classes * each, 4])
    chosen = clip_by_value(chosen, 0.0, 1.0) if clip_boxes else chosen
    valid = minimum(reduce_sum(counts, 1), total)
    is_valid = arrays.range(shape(best)[1]) < valid[:, None]

    def padded(x: Tensor) -> Tensor:
        return _padded_to(where(is_valid, x, 0.0), total, 2)

    edges = arrays.unstack(gather(chosen, best, batch_dims=1), 4, axis=-1)
    return CombinedNonMaxSuppression(
        arrays.stack([padded(edge) for edge in edges], -1),
        padded(gather(kept, best, batch_dims=1)),
        padded(cast(best // maximum(each, 1), dtypes.float32)),
        valid,
    )
