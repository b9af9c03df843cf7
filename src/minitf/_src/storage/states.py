"""The objects that have state: finding them, and turning each into an array and back."""

import enum
import functools
import io
import numbers
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from minitf._src.archive.container import Reader, to_bytes
from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import FailedPreconditionError
from minitf._src.data.reading.streams import Stream
from minitf._src.functions.module import Module, attributes_of
from minitf._src.functions.mutable_table import MutableHashTable
from minitf._src.graph.tensor import EagerTensor
from minitf._src.ops.random.generator import Generator
from minitf._src.ops.variables import Variable
from minitf._src.storage.reporting import REPORTING, ReportingObject

Route = tuple[str, ...]  # The attribute names, keys and indices that lead to a value.
_STABLE_KEYS = (str, bytes, numbers.Number, tuple, enum.Enum, dtypes.DType)
HOLDERS = Module | ReportingObject | Generator
State = Variable | Stream | MutableHashTable
_DESCRIPTIONS = {"variable": "a Variable", "iterator": "an iterator", "table": "a table"}


def reached(
    value: Any, route: Route = (), around: tuple[int, ...] = ()
) -> Iterator[tuple[Route, Any]]:
    """Every state, and every holder that reports, by every route to it that has no loop."""
    if isinstance(value, State | REPORTING):
        yield route, value
    if id(value) not in around and (isinstance(value, HOLDERS) or nest.is_nested(value)):
        children = attributes_of(vars(value) if isinstance(value, HOLDERS) else value)
        for key, child in children.items():
            step = () if key == "_root" else (str(key),)
            for found in reached(child, (*route, *step), (*around, id(value))):
                if not isinstance(key, _STABLE_KEYS):
                    raise ValueError(
                        f"The dict at {'/'.join(route)!r} has a {type(key).__name__} for a key, "
                        "which another run could not match. Use strings or numbers."
                    )
                yield found


def states_in(value: Any, route: Route = ()) -> dict[Route, State]:
    found = ((at, each) for at, each in reached(value, route) if isinstance(each, State))
    return {at: each for at, each in found if getattr(each, "is_checkpointed", True)}


def check_values(values: Any) -> None:
    for route, (array, kind) in values.items():
        is_route = isinstance(route, tuple) and all(isinstance(step, str) for step in route)
        if not (is_route and isinstance(array, np.ndarray) and kind in _DESCRIPTIONS):
            raise ValueError(f"what it has at {route!r:.80} is not a saved value")


def as_saved(state: State) -> tuple[Array, str]:
    """An array of its own, so that routes share one in the file only if they share an object."""
    if isinstance(state, Stream):
        return np.frombuffer(state.get_state(), np.uint8), "iterator"
    if isinstance(state, MutableHashTable):
        return np.frombuffer(to_bytes(state.export(), "table"), np.uint8), "table"
    return state.read_value().array.view(), "variable"


def restoring(route: Route, target: Any, array: Any, kind: str) -> Callable[[], Any]:
    if isinstance(target, Stream) and kind == "iterator":
        try:
            return target.prepare_state(array.tobytes())
        except FailedPreconditionError as error:
            raise FailedPreconditionError(
                f"The iterator at {'/'.join(route)!r} does not fit, so nothing was restored. "
                f"{error} To restore the rest, restore a Checkpoint that leaves that iterator "
                "out, and let the data start again."
            ) from None
    if isinstance(target, MutableHashTable) and kind == "table":
        with Reader(io.BytesIO(array.tobytes()), kind, name=f"The table {target.name}") as reader:
            return target.prepare_contents(*reader.read())
    saved = EagerTensor(array)
    is_variable = isinstance(target, Variable) and kind == "variable"
    if is_variable and target.cell.spec.is_compatible_with(saved):
        return functools.partial(target.assign, saved)
    found = saved.spec.brief if kind == "variable" else _DESCRIPTIONS[kind]
    wanted = _DESCRIPTIONS["iterator" if isinstance(target, Stream) else "table"]
    wanted = target.cell.spec.brief if isinstance(target, Variable) else wanted
    raise ValueError(f"The checkpoint has {found} at {'/'.join(route)!r}, where there is {wanted}.")
