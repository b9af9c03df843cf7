"""The op behind every check that is made as a graph runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Batched, Effect, Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_one, convert_to_tensor
from minitf._src.runtime.native.builder import Builder
from minitf._src.runtime.native.values import Value

_SHOWN = 3  # Items of each tensor, unless `summarize` says otherwise.


@dataclass(frozen=True)
class Check(Op):
    """Fails unless the condition holds everywhere, with a message made of `parts`.

    Each None among the parts stands for the next input after the condition.
    """

    parts: tuple[str | None, ...]
    summarize: int = _SHOWN
    # Whether the data broadcast to the condition, and are shown only where it fails.
    itemwise: bool = False
    rows: Batched = ()  # Set by the batching rule: which inputs have a first axis of rows.

    @property
    def type(self) -> str:
        return "Assert"

    @property
    def effect(self) -> Effect:
        return Effect.CHECKS

    def kernel(self, *inputs: Array) -> tuple[()]:
        condition = inputs[0]
        if condition.all():
            return ()
        if self.rows:
            row = np.argwhere(~condition)[0, 0] if self.rows[0] else 0
            pairs = zip(self.rows, inputs, strict=True)
            inputs = tuple(x[row, ...] if own else x for own, x in pairs)
        raise ValueError(self._message(*inputs))

    def _message(self, condition: Array, *data: Array) -> str:
        place = ""
        if self.itemwise and condition.ndim:
            data = tuple(np.broadcast_to(x, condition.shape)[~condition] for x in data)
            failures = np.argwhere(~condition)
            place = f" ({len(failures)} of {condition.size} fail, first at {failures[0].tolist()})"
        shown = (self._summary(x) for x in data)
        return " ".join(next(shown) if part is None else part for part in self.parts) + place

    def _summary(self, x: Array) -> str:
        items = x.ravel() if self.summarize < 0 else x.ravel()[: max(self.summarize, not x.ndim)]
        words = [
            item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)
            for item in items
        ]
        return f"[{' '.join(words + ['...'] * (len(words) < x.size))}]" if x.ndim else words[0]

    def infer(self, *inputs: Tensor) -> tuple[()]:
        return ()

    def batch(self, batched: Batched, *inputs: Tensor) -> Any:
        return Check(self.parts, self.summarize, self.itemwise, batched).apply(*inputs)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        x = draw.spec()
        condition = OneOf(TensorSpec(x.shape, dtypes.bool), [True] * 20 + [False])
        return cls(("x =", None), draw.integer(-1, 3), draw.flag()), condition, x

    def native(self, b: Builder, condition: Value, *data: Value) -> tuple[()]:
        b.require_all(condition)
        return ()


def check(
    condition: Tensor, data: Sequence[Any], summarize: int | None = None, itemwise: bool = False
) -> None:
    """Fail unless the condition holds everywhere. The data, texts and tensors, are the message."""
    parts = tuple(item if isinstance(item, str) else None for item in data)
    tensors = [convert_to_tensor(item) for item in data if not isinstance(item, str)]
    op = Check(parts, _SHOWN if summarize is None else int(summarize), itemwise)
    op.apply(condition, *tensors)


def preface(message: Any) -> list[Any]:
    """The user's own message, if there is one, as the start of a check's data."""
    return [] if message is None else [message]


def Assert(
    condition: TensorLike, data: TensorLike, summarize: int | None = None, name: str | None = None
) -> None:
    """Raise InvalidArgumentError, showing the list `data`, unless the condition holds."""
    listed = data if isinstance(data, list | tuple) else [data]
    holds = convert_one("Assert", condition, [dtypes.bool])
    check(holds, ["assertion failed:", *listed], summarize)
