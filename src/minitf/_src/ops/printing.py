"""`tf.print`, which prints when the graph runs and not when it is traced."""

import collections
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from minitf._src.core import nest, runs
from minitf._src.core.arrays import Array
from minitf._src.graph.op import Effect, Op
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.composite import RaggedTensor, SparseTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.text.formatting import Summarize

_HOLE = "\0"
_SparseText = collections.namedtuple("SparseTensor", "indices values shape")  # type: ignore[name-match]


@dataclass(frozen=True)
class PrintV2(Op):
    parts: tuple[str, ...]  # The text around the tensors.
    summarize: int
    stream: str
    forms: tuple[str, ...]  # Of each value: "bare" has no quotes, and each "ragged" adds splits.
    effect = Effect.WRITES

    def kernel(self, *values: Array) -> tuple[()]:
        unused = iter(values)
        shown = [*(self._shown(form, unused) for form in self.forms), ""]
        text = "".join(part + value for part, value in zip(self.parts, shown, strict=True))
        print(text, end="", file=sys.stdout if self.stream == "stdout" else sys.stderr, flush=True)
        return ()

    def _shown(self, form: str, values: Iterator[Array]) -> str:
        value = next(values)
        if form.startswith("ragged"):
            texts = [self._shown("nested", iter([value[i, ...]])) for i in range(len(value))]
            for splits in reversed([next(values) for _ in form.split()]):
                texts = [f"[{', '.join(row)}]" for row in runs.each_row(texts, splits)]
            return f"[{', '.join(texts)}]"
        if value.dtype.names:
            return "<opaque>"
        is_text = form == "bare" and value.dtype.kind == "O" and not value.ndim
        text = value if is_text else Summarize(self.summarize).kernel(value)
        return text.item().decode(errors="backslashreplace")

    def infer(self, *values: Tensor) -> tuple[()]:
        return ()


class _Hole:
    """Stands for a value in a nest's text, and lists itself when that text is made."""

    def __init__(self, value: Any, form: str, found: list["_Hole"]) -> None:
        is_ragged = isinstance(value, RaggedTensor)
        self.form = " ".join(["ragged"] * value.ragged_rank) if is_ragged else form
        self.found = found
        self.tensors = value.components if is_ragged else [convert_to_tensor(value)]

    def __repr__(self) -> str:
        self.found.append(self)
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
    holes: list[_Hole] = []

    def hole(leaf: Any, form: str = "nested") -> Any:
        if isinstance(leaf, SparseTensor):
            return _SparseText(*map(hole, (leaf.indices, leaf.values, leaf.dense_shape)))
        return _Hole(leaf, form, holes) if isinstance(leaf, Operand | RaggedTensor) else leaf

    def text(value: Any) -> str:
        if isinstance(value, str):
            return value.replace(_HOLE, "")
        is_alone = len(inputs) == 1 and not nest.is_nested(value)
        return repr(hole(value, "bare") if is_alone else nest.map_leaves(hole, value))

    parts = tuple((sep.join(map(text, inputs)) + end).split(_HOLE))
    stream = "stdout" if output_stream is sys.stdout else "stderr"
    op = PrintV2(parts, summarize, stream, tuple(each.form for each in holes))
    op.apply(*(tensor for each in holes for tensor in each.tensors))
