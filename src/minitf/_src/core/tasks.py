"""Recursion that needs no stack: a task is a generator, and yields the tasks that it calls."""

from collections.abc import Generator
from types import GeneratorType
from typing import Any, NamedTuple, TypeAlias, TypeVar

Result = TypeVar("Result")
Task: TypeAlias = Generator[Any, Any, Result]


class Halt(NamedTuple):
    """What a task yields for an error that is no element's fault, such as a lost connection.

    Whoever is reading gets the error. If they go on, so does the task, with nothing lost.
    """

    error: BaseException


def resume(waiting: list[Task[Any]]) -> Any:
    """Run the tasks, the last first, until the first returns or one yields a Halt."""
    result = None
    while waiting:
        try:
            result = waiting[-1].send(result)
        except StopIteration as done:
            waiting.pop()
            result = done.value
        else:
            if type(result) is GeneratorType:
                waiting.append(result)
                result = None
            elif type(result) is Halt:
                break
    return result


def drive(task: Task[Result]) -> Result:
    """Run a task, and every task that it yields, on a list instead of on Python's stack."""
    if type(result := resume([task])) is Halt:
        raise result.error
    return result
