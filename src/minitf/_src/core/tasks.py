"""Recursion that needs no stack: a task is a generator, and yields the tasks that it calls."""

from collections.abc import Generator
from types import GeneratorType
from typing import Any, TypeAlias, TypeVar

Result = TypeVar("Result")
Task: TypeAlias = Generator[Any, Any, Result]


def drive(task: Task[Result]) -> Result:
    """Run a task, and every task that it yields, on a list instead of on Python's stack."""
    waiting, result = [task], None
    while waiting:
        try:
            request = waiting[-1].send(result)
        except StopIteration as done:
            waiting.pop()
            result = done.value
        else:
            if type(request) is GeneratorType:
                waiting.append(request)
                request = None
            result = request
    return result  # type: ignore[return-value]
