"""The check that native code gives the interpreter's bits, and stays inside its buffers."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched
from minitf._src.runtime import switch
from minitf._src.runtime.interpreter import Plan
from minitf._src.runtime.native import workspace
from minitf._src.testing.compare import assert_same, outcome
from minitf._src.testing.rows import as_columns, sharing
from minitf._src.transforms.vectorise import vectorise

_GUARD_BYTES = 256


def can_compile() -> bool:
    return switch.compiler(switch.WHEN_HOT) is not None


@contextlib.contextmanager
def natively() -> Iterator[None]:
    """A block in which everything compiles at once, with guard bytes around its buffers."""
    before, workspace.GUARD = workspace.GUARD, _GUARD_BYTES
    try:
        with switch.choosing(switch.ALWAYS):
            yield
    finally:
        workspace.GUARD = before


def check_native(
    function: FunctionDef, batched: Batched, rows: Sequence[Sequence[Array]], what: str
) -> bool:
    """Run each row alone, and then those that succeed together. Say whether native code ran any."""
    rows = sharing(batched, rows)
    with switch.choosing(switch.NEVER):
        expected = [outcome(function.run, row) for row in rows]
    with natively():
        if (fused := function.run.fused(switch.ALWAYS)) is None:
            return False
        plan = Plan(fused.nodes, function.specs, function.inputs, function.outputs)
        for number, (row, wanted) in enumerate(zip(rows, expected, strict=True)):
            given = list(map(_strided if number % 2 else _fenced, row))
            assert_same(wanted, outcome(plan.run, given), f"{what} differs on {row!r}\n{function}")
        good = [
            pair for pair in zip(rows, expected, strict=True) if not isinstance(pair[1], OpError)
        ]
        if any(batched) and len(good) > 1:
            _check_together(function, batched, good, what)
    return any(region.program.rows_done for region in fused.regions)


def _check_together(
    function: FunctionDef, batched: Batched, good: Sequence[Any], what: str
) -> None:
    inputs = as_columns(batched, [row for row, _ in good])
    outputs = vectorise(function, batched).columns(inputs, len(good))
    for index, (_, wanted) in enumerate(good):
        found = [columns.row(output, index) for output in outputs]
        assert_same(wanted, found, f"{what} differs at row {index} of {inputs!r}\n{function}")


def _strided(x: Array) -> Array:
    return np.stack([x, x], -1)[..., 0]


def _fenced(x: Array) -> Array:
    """A copy between guard bytes, so that reading past its ends would show in the result."""
    if x.dtype.hasobject:
        return x
    copy = workspace.guarded(x.nbytes).view(x.dtype).reshape(x.shape)
    copy[...] = x
    return copy
