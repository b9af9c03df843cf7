"""Compiles the loops of `core/loops.py`, by the same switch and thresholds as functions."""

import inspect
from typing import Any

from minitf._src.core.loops import Loop
from minitf._src.runtime import switch, tuning

_NODES = 50  # A loop takes about as long to compile as a function of this size.


def _prepare(loop: Loop) -> bool:
    if loop.code is not None:
        return switch.chosen.get() != switch.NEVER
    mode = switch.chosen.get() or switch.from_environment()
    is_hot = mode != switch.NEVER and loop.seconds > tuning.cost_of_compiling(_NODES)
    if (is_hot or mode == switch.ALWAYS) and switch.compiler(mode):
        loop.code = _compiled(loop)
    return loop.code is not None


def _compiled(loop: Loop) -> Any:
    from minitf._src.runtime.native import builder, machine, scalars

    b = builder.Builder()
    table = scalars.Scalar(b, "%arguments", scalars.INDEX)
    count = len(inspect.signature(loop.write).parameters) - 1
    result = loop.write(b, *(b.load(table, place) for place in range(count)))
    b.emit(f"ret i64 {scalars.ref(0 if result is None else result)}")
    return machine.compiled(b.text("i64 @run(i64 %arguments, i64, i64, i64, i64)"))


Loop.prepare = _prepare
