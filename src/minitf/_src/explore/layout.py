"""Placing a graph's boxes in layers, so that edges run downward, straight and seldom crossed."""

import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from minitf._src.explore.diagrams import Box
from minitf._src.graph.analysis import generations

CHARACTER, LINE, PADDING = 6.7, 14, 6  # Pixels, in an 11-pixel monospaced font.
LABEL = 20  # Below a box: its stem and what it makes.
_ACROSS, _DOWN, _SWEEPS = 14, 22, 12


@dataclass(eq=False)
class Slot:
    """A box, or with none, the place where a long edge crosses a layer. x is its middle."""

    box: Box | None
    x: float = 0
    y: float = 0
    height: float = 0
    above: list["Slot"] = field(default_factory=list)
    below: list["Slot"] = field(default_factory=list)

    @property
    def width(self) -> float:
        return 0 if self.box is None else max(map(len, self.box.lines)) * CHARACTER + 3 * PADDING

    @property
    def room(self) -> float:
        return 0 if self.box is None else max(self.width, len(self.box.makes) * CHARACTER * 0.9)


@dataclass
class Layout:
    slots: dict[Box, Slot]
    edges: list[list[Slot]]  # Each from a box or from another edge's bend, to a box.
    width: float
    height: float


def lay_out(boxes: Sequence[Box]) -> Layout:
    depths = _depths(boxes)
    layers: list[list[Slot]] = [[] for _ in range(max(depths.values(), default=0) + 1)]
    slots, edges = {box: Slot(box) for box in boxes}, []
    lanes = {box: [slots[box]] for box in boxes}  # A box's edges share their way down.
    for box in boxes:
        layers[depths[box]].append(slots[box])
        for source in box.reads:
            lane, reach = lanes[source], depths[box] - depths[source]
            drawn = min(len(lane), reach) - 1
            while len(lane) < reach:
                layers[depths[source] + len(lane)].append(bend := Slot(None))
                _link(lane[-1], bend)
                lane.append(bend)
            edges.append([*lane[drawn:reach], slots[box]])
            _link(*edges[-1][-2:])
    _order(layers)
    _straighten(layers)
    _plumb(layers, [lane[1:] for lane in lanes.values()])
    every = [slot for layer in layers for slot in layer]
    left = min((slot.x - slot.room / 2 for slot in every), default=0)
    for slot in every:
        slot.x -= left
    width = max((slot.x + slot.room / 2 for slot in every), default=0)
    return Layout(slots, edges, width, _stack(layers))


def _depths(boxes: Sequence[Box]) -> dict[Box, int]:
    """Each box as low as it can be, so that a constant sits just above its reader."""
    upward = generations(boxes, [(box, source) for box in boxes for source in box.reads])
    depths = {box: depth for depth, layer in enumerate(reversed(upward)) for box in layer}
    read = {source for box in boxes for source in box.reads}
    for box in boxes:  # What nothing reads would otherwise sink to the bottom.
        if box not in read and box.kind != "output":
            depths[box] = max((depths[source] + 1 for source in box.reads), default=0)
    return depths


def _link(upper: Slot, lower: Slot) -> None:
    upper.below.append(lower)
    lower.above.append(upper)


def _order(layers: list[list[Slot]]) -> None:
    """Sort each layer by where its neighbours are, and keep the order with the fewest crossings."""

    def number() -> None:
        for layer in layers:
            for place, slot in enumerate(layer):
                slot.x = place

    def crossings() -> int:
        spans = ([(slot.x, lower.x) for slot in layer for lower in slot.below] for layer in layers)
        return sum(
            a < c and b > d for each in spans for (a, b), (c, d) in itertools.combinations(each, 2)
        )

    number()
    best: tuple[float, list[list[Slot]]] = (float("inf"), [])
    for sweep in range(_SWEEPS):
        is_upward = sweep % 2 == 0
        for layer in reversed(layers) if is_upward else layers:
            # A box that names a function goes last, so that its link crosses no other.
            layer.sort(key=lambda x: (bool(x.box and x.box.functions), _pull(x, is_upward)))
            for place, slot in enumerate(layer):
                slot.x = place
        if (count := crossings()) < best[0]:
            best = count, [list(layer) for layer in layers]
    layers[:] = best[1]
    number()


def _pull(slot: Slot, from_below: bool) -> float:
    if from_below and slot.below:  # The fraction keeps an op's inputs in their order.
        return statistics.fmean(x.x + x.above.index(slot) / len(x.above) / 2 for x in slot.below)
    return statistics.fmean(x.x for x in slot.above) if slot.above and not from_below else slot.x


def _straighten(layers: Sequence[list[Slot]]) -> None:
    for sweep in range(4 * _SWEEPS):
        for layer in layers[:: 1 if sweep % 2 else -1]:
            gaps = (_ACROSS + (a.room + b.room) / 2 for a, b in itertools.pairwise(layer))
            offsets = [0.0, *itertools.accumulate(gaps)]
            wishes = [(*_wish(slot), offset) for slot, offset in zip(layer, offsets, strict=False)]
            starts = _ascending([(x - offset, weight) for x, weight, offset in wishes])
            for slot, start, offset in zip(layer, starts, offsets, strict=False):
                slot.x = start + offset


def _plumb(layers: Sequence[list[Slot]], lanes: Sequence[list[Slot]]) -> None:
    """Give each run of a long edge's bends one x, for as long as their neighbours leave room."""
    pairs = [pair for layer in layers for pair in itertools.pairwise(layer)]
    right_of, left_of = dict(pairs), {right: left for left, right in pairs}

    def limit(other: Slot | None, side: int) -> float:
        return side * math.inf if other is None else other.x - side * (other.room / 2 + _ACROSS / 2)

    for lane in lanes:
        run: list[Slot] = []
        low, high = -math.inf, math.inf
        for bend in lane:
            least, most = limit(left_of.get(bend), -1), limit(right_of.get(bend), 1)
            if max(low, least) > min(high, most):
                run, low, high = [], least, most
            run, low, high = [*run, bend], max(low, least), min(high, most)
            x = min(max(run[0].x, low), high)
            for each in run if x != run[0].x else run[-1:]:
                each.x = x


def _wish(slot: Slot) -> tuple[float, float]:
    """Where its neighbours pull it, and how hard."""
    others = slot.above + slot.below
    weights = [_stiffness(slot, other) for other in others]
    return (
        (statistics.fmean([x.x for x in others], weights), sum(weights))
        if others
        else (slot.x, 0.01)
    )


def _ascending(wishes: Sequence[tuple[float, float]]) -> list[float]:
    """The nearest values that never fall: each run that would is pooled at its weighted mean."""
    pools: list[tuple[float, float, int]] = []
    for mean, weight in wishes:
        count = 1
        while pools and pools[-1][0] > mean:
            other, its_weight, its_count = pools.pop()
            mean = (mean * weight + other * its_weight) / (weight + its_weight)
            weight, count = weight + its_weight, count + its_count
        pools.append((mean, weight, count))
    return [mean for mean, _, count in pools for _ in range(count)]


def _stiffness(one: Slot, other: Slot) -> float:
    """Long edges and the main line stay straight, and constants give way."""
    kinds = {slot.box.kind if slot.box else None for slot in (one, other)}
    return 8 if kinds == {None} else 0.05 if "constant" in kinds else 1


def _stack(layers: Sequence[list[Slot]]) -> float:
    top = bottom = 0.0
    for layer in layers:
        tallest = max(
            (len(slot.box.lines) * LINE + 2 * PADDING for slot in layer if slot.box), default=0
        )
        for slot in layer:
            slot.height = len(slot.box.lines) * LINE + 2 * PADDING if slot.box else tallest
            slot.y = top + tallest - slot.height
        bottom = top + tallest + LABEL * any(slot.box and slot.box.makes for slot in layer)
        reach = max((abs(slot.x - lower.x) for slot in layer for lower in slot.below), default=0)
        top = bottom + _DOWN + min(reach / 12, 30)
    return bottom
