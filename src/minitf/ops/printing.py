"""`tf.print`, which prints when the graph runs and not when it is traced."""

import sys
from dataclasses import dataclass
from typing import Any

from minitf.core import nest
from minitf.core.arrays import Array
from minitf.graph.op import Effect, Op
from minitf.graph.tensor import Operand, Tensor
from minitf.ops.conversion import convert_to_tensor
from minitf.ops.text.formatting import Summarize

_HOLE = "\0"


@dataclass(frozen=True)
class PrintV2(Op):
    parts: tuple[str, ...]  # The text around the tensors.
    summarize: int
    stream: str
    effect = Effect.WRITES

    def kernel(self, *values: Array) -> tuple[()]:
        shown = [*map(self._shown, values), ""]
        text = "".join(part + value for part, value in zip(self.parts, shown, strict=True))
        print(text, end="", file=sys.stdout if self.stream == "stdout" else sys.stderr, flush=True)
        return ()

    def _shown(self, value: Array) -> str:
        if value.dtype.kind == "V":
            return "<opaque>"
        is_text = value.dtype.kind == "O" and not value.ndim
        text = value if is_text else Summarize(self.summarize).kernel(value)
        return text.item().decode(errors="backslashreplace")

    def infer(self, *values: Tensor) -> tuple[()]:
        return ()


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
