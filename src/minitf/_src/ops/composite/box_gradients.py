"""Gradients through boxes. That of a box is a list, with an item for each of its float parts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from minitf._src.core import runs
from minitf._src.core.arrays import Array, box_all, contents
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Gradients, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.lists import TensorList, TensorListGetItem, TensorListSetItem, empty_list


@dataclass(frozen=True)
class ShareAmongBoxes(Op):
    """Cuts the gradient of the boxes' parts at `place`, end to end, into one for each box."""

    place: int

    def kernel(self, joined: Array, boxes: Array) -> Array:
        splits = runs.splits_of([len(parts[self.place]) for parts in contents(boxes).tolist()])
        nothing = TensorList(0, {})
        return box_all([nothing.with_items({self.place: x}) for x in runs.each_row(joined, splits)])

    def infer(self, joined: Tensor, boxes: Tensor) -> TensorSpec:
        return boxes.spec

    def gradient(self, dy: Tensor, y: Tensor, joined: Tensor, boxes: Tensor) -> Gradients:
        return CollectFromBoxes(self.place)(dy, boxes, joined), None


@dataclass(frozen=True)
class CollectFromBoxes(Op):
    """The reverse of ShareAmongBoxes. The result has the shape of `like`."""

    place: int

    def kernel(self, gradients: Array, boxes: Array, like: Array) -> Array:
        joined, start = np.zeros_like(like), 0
        lists = np.broadcast_to(contents(gradients), boxes.shape).tolist()
        for found, parts in zip(lists, contents(boxes).tolist(), strict=True):
            end = start + len(parts[self.place])
            if isinstance(found, TensorList) and (item := found.get(self.place)) is not None:
                joined[start:end] = item
            start = end
        return joined

    def infer(self, gradients: Tensor, boxes: Tensor, like: Tensor) -> TensorSpec:
        return like.spec

    def gradient(
        self, dy: Tensor, y: Tensor, lists: Tensor, boxes: Tensor, like: Tensor
    ) -> Gradients:
        return ShareAmongBoxes(self.place)(dy, boxes), None, None


def share_out(joined: Tensor | None, boxes: Tensor, place: int = 0) -> Tensor | None:
    return None if joined is None else ShareAmongBoxes(place)(joined, boxes)


def gather_up(gradients: Tensor, boxes: Tensor, like: Tensor, place: int = 0) -> Tensor:
    return CollectFromBoxes(place)(gradients, boxes, like)


def box_gradient(of_parts: Gradients) -> Tensor:
    items = empty_list()
    for place, gradient in enumerate(of_parts):
        if gradient is not None:
            items = TensorListSetItem(True)(items, convert_to_tensor(place), gradient)
    return items


def part_gradients(of_box: Tensor, parts: Sequence[Tensor]) -> Gradients:
    return [
        TensorListGetItem(x.spec)(of_box, convert_to_tensor(place), x)
        if x.dtype.is_floating
        else None
        for place, x in enumerate(parts)
    ]
