"""Converted `if`, `while` and `for`: Python's own on Python values, and traced on tensors."""

import functools
from collections.abc import Callable
from typing import Any

from minitf._src.core import nest
from minitf._src.core.errors import MismatchError
from minitf._src.functions.autograph.expressions import and_, is_traced, not_
from minitf._src.functions.autograph.iterables import Rows, as_rows, is_stream
from minitf._src.functions.autograph.state import UNSET, State, spoken
from minitf._src.functions.branching import select
from minitf._src.functions.carried import as_condition
from minitf._src.functions.looping import loop
from minitf._src.functions.structure import flat_tensors, rebuild, structure_of
from minitf._src.graph.node import user_line
from minitf._src.graph.tensor import static_value
from minitf._src.ops.math import Assert
from minitf._src.ops.unset import ValueIfSet

Block = Callable[..., Any]
_MOST_UNROLLED = 2000  # Trips of a Python loop after a tensor may have ended it.


def if_stmt(
    test: Any, body: Block, orelse: Block, state: State, jumps: tuple[bool, bool] = (False, False)
) -> None:
    """`jumps` marks a branch that leaves, and so need not set what is read after the `if`."""
    if not is_traced(test):
        (body if test else orelse)()
        return
    state.open()
    unset: list[set[str]] = []

    def traced(block: Block) -> list[Any]:
        state.set()
        block()
        unset.append({name for name, x in zip(state.names, state.get(), strict=True) if x is UNSET})
        return nest.copied(state.get())

    branches = {
        "if_false": functools.partial(traced, orelse),
        "if_true": functools.partial(traced, body),
    }
    values = select(as_condition(test), branches, list(map(spoken, state.names)))
    sides = zip(("if", "else"), jumps, unset, unset[::-1], strict=True)
    for branch, does_jump, mine, others in sides:
        if not does_jump and (missing := mine - others):
            raise MismatchError(
                f"{spoken(min(missing))} is read later, so it must also be set in the {branch} "
                f"branch, or before the `if`.\n  at {user_line()}"
            )
    state.set(values)


def _never() -> bool:
    return False


def while_stmt(
    test: Block, body: Block, state: State, stopped: Block = _never, **rest: Any
) -> None:
    def goes_on() -> Any:
        return and_(not_(stopped()), test)

    while not is_traced(first := goes_on()):
        if not first:
            return
        body()

    def trip(_: Any) -> Any:
        body()
        return as_condition(goes_on())

    # The test's result is carried, so that the test runs as often as it does in Python.
    _traced_loop(lambda holds: holds, trip, as_condition(first), state, **rest)


def for_stmt(
    iterable: Any,
    body: Block,
    state: State,
    stopped: Block = _never,
    lists: Block = tuple,
    **rest: Any,
) -> None:
    if is_stream(iterable):
        _over_stream(iter(iterable), body, state, stopped, rest)
    elif (rows := as_rows(iterable)) is not None:
        _over_rows(rows, body, state, stopped, rest)
    else:
        _over_python(iterable, body, state, stopped, lists)


def _over_python(iterable: Any, body: Block, state: State, stopped: Block, lists: Block) -> None:
    def lengths() -> list[int]:
        return [len(each) for each in lists() if isinstance(each, list)]

    unrolled = 0
    for item in iterable:
        if not is_traced(flag := stopped()):
            body(item)
        elif (unrolled := unrolled + 1) <= _MOST_UNROLLED:
            before = lengths()
            if_stmt(flag, _never, functools.partial(body, item), state, jumps=(True, False))
            if lengths() != before:
                raise MismatchError(
                    "A tensor ends this Python loop, so the length of the list that it appends to "
                    f"is not known. Use a tf.TensorArray.\n  at {user_line()}"
                )
        else:
            raise ValueError(
                f"A tensor ends this Python loop, so every trip is traced, and it has had "
                f"{_MOST_UNROLLED}. Loop over tf.range instead.\n  at {user_line()}"
            )
        if stopped() is True:
            return


def _over_rows(rows: Rows, body: Block, state: State, stopped: Block, rest: Any) -> None:
    def trip(index: Any) -> Any:
        body(rows.at(index))
        return index + 1

    def goes_on(index: Any) -> Any:
        has_more = index < rows.count
        return has_more & not_(stopped()) if is_traced(stopped()) else has_more

    surely_runs = bool(static_value(rows.count)) and stopped() is False
    _traced_loop(goes_on, trip, rows.count * 0, state, surely_runs=surely_runs, **rest)


def _over_stream(iterator: Any, body: Block, state: State, stopped: Block, rest: Any) -> None:
    def trip(had_one: Any) -> Any:
        element = iterator.get_next_as_optional()
        has_one = element.has_value()
        if_stmt(has_one, lambda: body(element.get_value()), _never, inner, jumps=(False, True))
        return has_one

    inner = state.copy()

    def goes_on(had_one: Any) -> Any:
        return and_(had_one, lambda: not_(stopped()))

    _traced_loop(goes_on, trip, True, state, may_find_none=True, **rest)


def _traced_loop(
    goes_on: Block,
    trip: Block,
    start: Any,
    state: State,
    read_later: str = "",
    only_set: str = "",
    options: Block = dict,
    surely_runs: bool = False,
    may_find_none: bool = False,
) -> None:
    """A loop over the state and one value of the loop's own, which `trip` advances.

    With `may_find_none`, that value says whether the last trip found an element to work on.
    """
    state.open()
    settings, before = options(), dict(zip(state.names, state.get(), strict=True))
    shapes = {
        name: shape
        for value, shape in settings.get("shape_invariants") or ()
        for name in before
        if before[name] is value
    }
    most = settings.get("maximum_iterations")
    # What starts as None takes its type from the body too, unless the loop reads it.
    before |= {name: UNSET for name in only_set.split() if before.get(name, UNSET) is None}
    first_set_inside = [name for name in read_later.split() if before.get(name) is UNSET]
    # Whether an attribute or an item is read later shows only as the trace goes on.
    new_places = [name for name in before if before[name] is UNSET and not name.isidentifier()]
    if surely_runs and most is None:
        new_places = []
    counts = most is not None or bool(first_set_inside or new_places)

    def test(own: Any, trips: Any, *values: Any) -> Any:
        state.set(values)
        return goes_on(own) if most is None else as_condition(goes_on(own)) & (trips < most)

    def body(own: Any, trips: Any, *values: Any) -> list[Any]:
        state.set(values)
        return [trip(own), trips + 1 if counts else None, *state.get()]

    variables = {"loop state": start, "loop trips": 0 if counts else None, **before}
    own, trips, *values = loop(test, body, variables, shapes)

    def has_run() -> Any:
        return (trips > 1) | ((trips > 0) & own) if may_find_none else trips > 0

    after = dict(zip(before, values, strict=True))
    for name in new_places:
        check = functools.partial(ValueIfSet(_never_set(name)), has_run())
        after[name] = rebuild(structure_of(after[name]), [*map(check, flat_tensors(after[name]))])
    state.set(list(after.values()))
    for name in first_set_inside:
        Assert(has_run(), [_never_set(name)])


def _never_set(name: str) -> str:
    return f"{spoken(name)} has no value, because the loop that sets it never ran."
