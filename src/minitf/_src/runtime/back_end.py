"""What `FunctionDef.run` is: the interpreter at first, and machine code once that would pay."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from minitf._src.core.arrays import Array
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Body
from minitf._src.runtime import switch, tuning
from minitf._src.runtime.interpreter import Plan
from minitf._src.runtime.switch import ALWAYS, NEVER


class Runner:
    """It holds the function's body and not the function, which can thus be released at once."""

    def __init__(self, function: FunctionDef) -> None:
        self.body = Body(function.nodes, function.specs, function.inputs, function.outputs)
        self.interpret = Plan(*self.body).run
        self.seconds = 0.0  # In the interpreter, on one row at a time or on many.
        self._default_mode = switch.from_environment()
        self._native: Any = None

    def __call__(self, arguments: Sequence[Array]) -> list[Array]:
        if mode := self.due():
            if self._native is None:
                fused = self.fused(mode)
                self._native = Plan(fused.nodes, *self.body[1:]).run if fused else self.interpret
            return self._native(arguments)
        began = tuning.now()
        outputs = self.interpret(arguments)
        self.seconds += tuning.now() - began
        return outputs

    def due(self) -> str | None:
        """The mode, if the function is to run natively by now."""
        mode = switch.chosen.get() or self._default_mode
        if mode == ALWAYS or (self.seconds > tuning.LEAST_COMPILING and self._has_earned_it()):
            return None if mode == NEVER else mode
        return None

    def _has_earned_it(self) -> bool:
        return self.seconds > tuning.cost_of_compiling(len(self.body.nodes))

    def fused(self, mode: str, batched: tuple[bool, ...] = ()) -> Any:
        """The nodes with compiled regions among them, or None if there are none."""
        if (compiler := switch.compiler(mode)) is None:
            return None
        fused = compiler.fuse(self.body, batched, is_eager=mode == ALWAYS)
        for node, _ in fused.cuts:  # What is left of a hot function is hot as well.
            for function in node.op.functions:
                function.run.make_hot()
        return fused if [region.program.code for region in fused.regions] else None

    def make_hot(self) -> None:
        """Have the function compiled when it next runs, if it can be."""
        self.seconds = math.inf

    def whole(self) -> Any:
        """All of the function as one region, if it is due and that can be."""
        mode = self.due()
        return self._whole if mode and switch.compiler(mode) else None

    @cached_property
    def _whole(self) -> Any:
        return switch.compiler(ALWAYS).as_one_region(self.body)


FunctionDef.back_end = Runner
