"""`tf.print`, which prints when the graph runs and not when it is traced."""

import sys
from dataclasses import dataclass
from typing import Any

from minitf.core import nest
from minitf.core.arrays import Array
from minitf.graph.op import Effect, Op
from minitf.graph.tensor import Operand, Tensor
from minitf.ops.conversion import convert_to_tensor

_HOLE = "\0"


@dataclass(frozen=True)
class PrintV2(Op):
    parts: tuple[str, ...]  # The text around the tensors.
    summarize: int
    stream: str
    effect = Effect.WRITES

    def kernel(self, *values: Array) -> tuple[()]:
        shown = [_summary(value, self.summarize) for value in values]
        text = "".join(part + value for part, value in zip(self.parts, [*shown, ""], strict=True))
        print(text, end="", file=sys.stdout if self.stream == "stdout" else sys.stderr, flush=True)
        return ()

    def infer(self, *values: Tensor) -> tuple[()]:
        return ()


def _summary(value: Array, edge: int, depth: int = 0) -> str:
    """The first and last `edge` entries along each axis, laid out as TensorFlow does."""
    if not value.ndim:
        item = value.item()
        if isinstance(item, bytes):
            text = item.decode(errors="backslashreplace")
            return f'"{text}"' if depth else text
        if isinstance(item, float):
            short = f"{item:.{6 if value.itemsize < 8 else 15}g}"
            is_exact = value.dtype.type(short) == value
            return short if is_exact else f"{item:.{9 if value.itemsize < 8 else 17}g}"
        return "<opaque>" if value.dtype.kind == "V" else str(int(item))
    places: list[Any] = list(range(len(value)))
    if 0 <= edge < len(value) / 2:
        places = [*places[:edge], None, *places[len(places) - edge :]]
    gap = "\n" * (value.ndim - 1) + " " * (depth + 1 if value.ndim > 1 else 1)
    entries = ("..." if i is None else _summary(value[i, ...], edge, depth + 1) for i in places)
    return f"[{gap.join(entries)}]"


class _Hole:
    def __init__(self, tensor: Tensor, found: list[Tensor]) -> None:
        self.tensor, self.found = tensor, found

    def __repr__(self) -> str:
        self.found.append(self.tensor)
        return _HOLE


def print_(
    *inputs: Any,
    output_stream: Any = None,
    summarize: int = 3,
    sep: str = " ",
    end: str = "\n",
    name: str | None = None,
) -> None:
    """Print tensors and other values, by default to standard error."""
    if output_stream not in (None, sys.stderr, sys.stdout):
        raise ValueError("`output_stream` must be sys.stderr or sys.stdout.")
    tensors: list[Tensor] = []

    def hole(leaf: Any) -> Any:
        if hasattr(leaf, "components"):
            return [_Hole(tensor, tensors) for tensor in leaf.components]
        return _Hole(convert_to_tensor(leaf), tensors) if isinstance(leaf, Operand) else leaf

    texts = (
        each.replace(_HOLE, "") if isinstance(each, str) else str(nest.map_leaves(hole, each))
        for each in inputs
    )
    parts = tuple((sep.join(texts) + end).split(_HOLE))
    stream = "stdout" if output_stream is sys.stdout else "stderr"
    PrintV2(parts, summarize, stream).apply(*tensors)
