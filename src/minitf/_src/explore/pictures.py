"""`draw`: a function, a graph or a pipeline as SVG, or as DOT for Graphviz."""

import collections
import html
import itertools
import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from minitf._src.core.files import PathLike, as_path, replacing
from minitf._src.data.api.dataset import Dataset
from minitf._src.explore.diagrams import Panel, as_id, panels_of
from minitf._src.explore.layout import CHARACTER, LABEL, LINE, PADDING, Layout, Slot, lay_out
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.graph.func_graph import FuncGraph

_MARGIN, _TITLE, _GAP = 14, 24, 44
_INK, _FAINT, _LINK = "#1f2933", "#616e7c", "#b4530a"
_PAPER, _RULE = "#fcfcfd", "#cbd2d9"
_COLOURS = {  # Fill and outline.
    "input": ("#e3f5e6", "#3d8b4f"),
    "constant": ("#f5f7fa", "#b5bfca"),
    "op": ("#e4effc", "#3a72b8"),
    "native": ("#efe6fb", "#7a4bb8"),
    "stage": ("#fff3d9", "#c08a1e"),
    "output": ("#ffffff", "#616e7c"),
}


class _Placed(NamedTuple):
    panel: Panel
    layout: Layout
    x: float
    y: float
    width: float
    height: float

    def at(self, slot: Slot) -> tuple[float, float]:
        """The middle of a slot's top edge."""
        return self.x + (
            self.width - self.layout.width
        ) / 2 + slot.x, self.y + _TITLE + _MARGIN + slot.y


class Picture:
    """Notebooks show it. `svg` and `dot` are its text.

    >>> tf.explore.draw(tf.data.Dataset.range(3)).dot.split()[0]
    'digraph'
    """

    def __init__(self, panels: Sequence[Panel]) -> None:
        self._panels = panels

    @cached_property
    def svg(self) -> str:
        placed = _arranged(self._panels)
        width = max(each.x + each.width for each in placed.values()) + _MARGIN
        height = max(each.y + each.height for each in placed.values()) + _MARGIN
        layers = (_frame, lambda each: _links(each, placed), _edges, _boxes)
        body = "\n".join(
            part for layer in layers for each in placed.values() for part in layer(each)
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
            f'viewBox="0 0 {width:.0f} {height:.0f}" font-size="11" text-anchor="middle" '
            'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace">\n'
            f'<rect width="100%" height="100%" fill="white"/>\n{body}\n</svg>\n'
        )

    @cached_property
    def dot(self) -> str:
        def quoted(text: str) -> str:
            return json.dumps(text, ensure_ascii=False).replace("&", "&amp;")

        numbers = {box: f"n{i}" for i, box in enumerate(b for p in self._panels for b in p.boxes)}
        clusters = {panel.name: (f"cluster_{i}", panel) for i, panel in enumerate(self._panels)}
        lines, links = ["digraph {", "compound=true; node [shape=box, style=rounded];"], []
        for cluster, panel in clusters.values():
            lines.append(f"subgraph {cluster} {{ label={quoted(panel.title)};")
            for box in panel.boxes:
                lines.append(f"{numbers[box]} [label={quoted(chr(10).join(box.lines))}];")
                lines += [
                    f"{numbers[x]} -> {numbers[box]} [label={quoted(x.makes)}];" for x in box.reads
                ]
                for target, named in (clusters[function] for function in box.functions):
                    links += [
                        f"{numbers[box]} -> {numbers[x]} [style=dashed, lhead={target}];"
                        for x in named.boxes[:1]
                    ]
            lines.append("}")
        return "\n".join([*lines, *links, "}\n"])

    def save(self, path: PathLike) -> None:
        """Write a `.svg` or a `.dot` file."""
        suffix = as_path(path).suffix.lower()
        if suffix not in (".svg", ".dot"):
            raise ValueError(f"A picture is saved as .svg or .dot, not as {as_path(path).name!r}.")
        with replacing(path) as file:
            file.write((self.svg if suffix == ".svg" else self.dot).encode())

    def _repr_svg_(self) -> str:
        return self.svg


def draw(subject: Dataset | ConcreteFunction | FuncGraph) -> Picture:
    """A picture of a Dataset, a ConcreteFunction or a FuncGraph, and each function it names.

    Args:
        subject: What to draw.

    >>> "<svg" in tf.explore.draw(tf.data.Dataset.range(3).batch(2)).svg
    True
    """
    return Picture(panels_of(subject))


def _arranged(panels: Sequence[Panel]) -> dict[str, _Placed]:
    """Each function goes in the next column, level with the op that names it if there is room."""
    placed: dict[str, _Placed] = {}
    wanted: dict[str, float] = collections.defaultdict(float)
    left = float(_MARGIN)
    for _, column in itertools.groupby(panels, lambda panel: panel.depth):
        top, right = float(_MARGIN), left
        for panel in sorted(column, key=lambda panel: wanted[panel.name]):
            layout = lay_out(panel.boxes)
            width = max(layout.width, len(panel.title) * CHARACTER) + 2 * _MARGIN
            height = layout.height + _TITLE + 2 * _MARGIN
            top = max(top, wanted[panel.name] - height / 2)
            placed[panel.name] = each = _Placed(panel, layout, left, top, width, height)
            for box, slot in layout.slots.items():
                for function in box.functions:
                    wanted.setdefault(function, each.at(slot)[1] + slot.height / 2)
            top, right = top + height + _MARGIN, max(right, left + width)
        left = right + _GAP
    return placed


def _element(tag: str, text: str = "", **attributes: Any) -> str:
    written = (
        f'{name.replace("_", "-")}="{round(value, 1) if isinstance(value, float) else value}"'
        for name, value in attributes.items()
    )
    return f"<{tag} {' '.join(written)}>{html.escape(text)}</{tag}>"


def _path(*commands: str | float, **style: Any) -> str:
    written = (each if isinstance(each, str) else f"{each:.1f}" for each in commands)
    return _element("path", d=" ".join(written), **{"fill": "none"} | style)


def _frame(placed: _Placed) -> Iterator[str]:
    panel, _, x, y, width, height = placed
    yield _element("rect", x=x, y=y, width=width, height=height, rx=8, fill=_PAPER, stroke=_RULE)
    colour = _LINK if panel.depth else _INK
    yield _element("text", panel.title, x=x + width / 2, y=y + 18, font_weight="bold", fill=colour)


def _links(placed: _Placed, panels: dict[str, _Placed]) -> Iterator[str]:
    for box, slot in placed.layout.slots.items():
        x, y = placed.at(slot)
        x, y, side = x + slot.width / 2, y + slot.height / 2, placed.x + placed.width
        for target in (panels[function] for function in box.functions if function in panels):
            end = min(max(y, target.y + 14), target.y + target.height - 14)
            middle = (side + target.x) / 2
            curve = "C", middle, y, middle, end, target.x, end
            yield _path("M", x, y, "H", side, *curve, stroke=_LINK, stroke_dasharray="4 3")
            yield _element("circle", cx=target.x, cy=end, r=3, fill=_LINK)


def _edges(placed: _Placed) -> Iterator[str]:
    arrivals: dict[Slot, list[list[Slot]]] = collections.defaultdict(list)
    for edge in placed.layout.edges:
        arrivals[edge[-1]].append(edge)
    for target, edges in arrivals.items():
        middle, top = placed.at(target)
        step = min(16, target.width / (len(edges) + 1))
        for port, edge in enumerate(sorted(edges, key=lambda edge: edge[-2].x)):
            end = middle + (port - (len(edges) - 1) / 2) * step
            x, y = placed.at(edge[0])
            y += edge[0].height + LABEL
            commands: list[str | float] = ["M", x, y]
            stops = [(*placed.at(bend), bend.height + LABEL) for bend in edge[1:-1]]
            for next_x, next_y, length in [*stops, (end, top - 6, 0)]:
                half = (y + next_y) / 2
                commands += ["C", x, half, next_x, half, next_x, next_y, "v", length]
                x, y = next_x, next_y + length
            yield _path(*commands, stroke=_FAINT)
            yield _path("M", end, top, "l -3 -6 h 6 z", fill=_FAINT)


def _boxes(placed: _Placed) -> Iterator[str]:
    for box, slot in placed.layout.slots.items():
        (x, y), (fill, outline) = placed.at(slot), _COLOURS[box.kind]
        radius = 4 if box.kind in ("op", "native", "stage") else slot.height / 2
        size = {"width": slot.width, "height": slot.height, "rx": radius}
        yield f'<g data-op="{as_id(box.key)}">'
        yield _element("rect", "", x=x - slot.width / 2, y=y, **size, fill=fill, stroke=outline)
        for number, line in enumerate(box.lines):
            is_name = number == 0 and box.kind != "constant"
            style = {"font_weight": "bold", "fill": _INK} if is_name else {"fill": _FAINT}
            yield _element("text", line, x=x, y=y + PADDING + LINE * number + 11, **style)
        if box.makes:
            y += slot.height
            yield _path("M", x, y, "v 6", stroke=_FAINT)
            yield _element("text", box.makes, x=x, y=y + LABEL - 4, font_size=10, fill=_FAINT)
        yield "</g>"
