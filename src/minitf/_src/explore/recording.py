"""A run of a function, kept as the steps that a page shows."""

from collections.abc import Iterable, Sequence
from typing import Any

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.explore.diagrams import Panel, as_id, op_key
from minitf._src.explore.stepping import Step, Watched, Watcher
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.listing import brief
from minitf._src.graph.op import Effect
from minitf._src.runtime.threads import cores_taken

MOST_STEPS = 2000
MOST_CALLS = 50_000  # Of pure functions, without steps. A loop that makes more may be endless.
_WIDEST_VALUE = 80


class Stop(BaseException):
    """Ends a run that is too long to wait for."""


class Recording(Watcher):
    """Each op that does work is a step. One that runs functions is also a step before theirs."""

    def __init__(self, panels: Sequence[Panel], effect: Effect) -> None:
        self.steps: list[dict[str, Any]] = []
        self.outcome = self.notice = ""
        self.is_stopped = False
        self.room = MOST_STEPS  # For further ops.
        self._boxes = {box.key: box for panel in panels for box in panel.boxes}
        self.calls = 0  # That had no steps.
        self._may_stop = effect < Effect.CALLS_PYTHON  # Effects are never left half done.
        self._begun: list[Step] = []  # Ops that will be steps if anything runs within them.
        self._error: OpError | None = None

    def run(self, function: FunctionDef, inputs: Sequence[Array]) -> None:
        try:
            with cores_taken():  # Threads would mix their steps.
                self.outcome = f"returns {listed(Watched(function, self, 0)(inputs)) or 'nothing'}"
        except OpError as error:
            self.outcome = f"raises {described(error)}"
        except Stop:
            self.is_stopped, self.outcome = True, "had not returned when it was stopped"
            self.notice += f" It was stopped {MOST_CALLS:,} calls later."
        if not self.steps and function.outputs:  # It only hands on inputs and constants.
            self.add(f"{function.name}/", f"The function {self.outcome}", 0)
        elif self.steps and not self._error:
            ending = "The run is cut here" if self.notice else f"The function {self.outcome}"
            self.steps[-1]["text"] += f"\n{ending}"

    def add(self, key: str, text: str, depth: int, **more: Any) -> None:
        self.steps.append({"op": as_id(key), "text": text, "depth": depth, **more})

    def leave_out(self) -> None:
        self.notice = f"The run was cut: only its first {MOST_STEPS:,} steps are shown."

    def follows_call(self) -> bool:
        if self.room > 0:
            for step in self._begun:
                self._add_op(step, "begins")
            self._begun.clear()
            return True
        self.leave_out()
        self.calls += 1
        if self.calls > MOST_CALLS and self._may_stop:
            raise Stop
        return False

    def begins(self, step: Step) -> None:
        self._begun[:] = [step]

    def ends(self, step: Step) -> None:
        self._begun.clear()
        if step.op.type in ("Const", "Placeholder"):
            return
        if self.room > 0:
            outputs = listed(tensor.array for tensor in step.outputs)
            self._add_op(step, f"\N{RIGHTWARDS ARROW} {outputs or '()'}")
        else:
            self.leave_out()

    def fails(self, step: Step, error: OpError) -> None:
        self._begun.clear()
        if error is not self._error:
            self._error = error
            self._add_op(step, f"raises {described(error)}", fails=True)

    def _add_op(self, step: Step, what: str, **more: Any) -> None:
        box, shown = self._boxes[op_key(step.op)], []
        for source, tensor in zip(box.reads, step.inputs, strict=True):
            name, value = source.lines[0], listed([tensor.array])
            named = name if tensor.dtype.is_opaque else f"{name}={value}"
            shown.append(named if source.kind == "input" else value)
        self.room -= 1
        self.add(box.key, f"{box.lines[0]}({', '.join(shown)}) {what}", step.depth, **more)


def listed(arrays: Iterable[Array], width: int = _WIDEST_VALUE) -> str:
    return ", ".join(brief(array, width) for array in arrays)


def described(error: OpError) -> str:
    """Without the op and the line, which the page lights."""
    message = str(error).partition("\n  in op ")[0]
    return f"{type(error).__name__}: {message}"


def counted(count: int, noun: str) -> str:
    return f"{count or 'no'} {noun}{'s' * (count != 1)}"
