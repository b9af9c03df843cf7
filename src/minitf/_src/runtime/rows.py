"""Running a function on the rows of columns: one at a time, or many at once."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import columns, interrupts
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError, forget_frames
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.op import Batched, as_outputs
from minitf._src.runtime import memory, tuning
from minitf._src.runtime.budget import ShrinkChunk, row_bytes
from minitf._src.runtime.threads import share
from minitf._src.runtime.tuning import CORES, MOST_BYTES, Pace

Call = Callable[..., Any]  # From one row's inputs to its outputs.


class Results(NamedTuple):
    """What came of the first `done` rows. The others were left, to save memory or for `halt`."""

    columns: Sequence[Array]  # Without the rows that failed.
    done: int
    errors: dict[int, OpError]  # By row.
    halt: BaseException | None = None  # No row's own fault, as an interrupt is not.

    def whole(self, count: int) -> list[Array]:
        """The columns of all the rows, or the first error."""
        if error := next(iter(self.errors.values()), self.halt):
            raise error
        if self.done < count:
            raise ShrinkChunk
        return list(self.columns)


def rows_of(inputs: Sequence[Array], batched: Batched, start: int, stop: int) -> list[Array]:
    return [x[start:stop] if marked else x for x, marked in zip(inputs, batched, strict=True)]


def each_row(
    call: Call,
    inputs: Sequence[Array],
    batched: Batched,
    count: int,
    pace: Pace,
    specs: Sequence[TensorSpec] = (),
    width: int = CORES,
    goes_on: bool = False,
) -> Results:
    """Call once for each row, and stop at the first that fails unless it `goes_on`.

    Given the outputs' specs, `call` is also given each large output's place in its column.
    """
    sources = [
        columns.to_rows(x) if marked else itertools.repeat(x)
        for x, marked in zip(inputs, batched, strict=True)
    ]
    rows = list(itertools.islice(zip(*sources, strict=False), count)) or [()] * count
    homes = new_homes(specs if count > 1 else (), count, tuning.LARGE_ROW_BYTES)
    outcomes: list[Any] = [None] * count
    limit, held = count, 0

    def work(start: int, stop: int) -> None:
        nonlocal limit, held
        for index in range(start, stop):
            if index >= limit:
                return
            try:
                own = homes and {place: home[index] for place, home in homes.items()}
                outputs = call(rows[index], own) if own else call(rows[index])
            except BaseException as error:
                outcomes[index] = error
                if goes_on and isinstance(error, OpError):
                    forget_frames(error)
                else:
                    limit = min(limit, index + 1)
                continue
            outputs = [outputs] if type(outputs) is np.ndarray else as_outputs(outputs)
            move_home(outputs, own)
            for output in outputs:
                held += columns.size_in_bytes(output) if output.size == 1 else output.nbytes
            outcomes[index] = outputs
            if held > MOST_BYTES or (goes_on and interrupts.waiting):
                limit = min(limit, index + 1)

    share(work, count, pace, width=width)
    return _collected(outcomes[:limit], homes)


def new_homes(specs: Sequence[TensorSpec], count: int, least_bytes: int = 0) -> dict[int, Array]:
    """Room for the column of each output whose shape is static, by its place."""
    return {
        place: memory.empty([count, *spec.shape.as_list()], spec.dtype.storage)
        for place, spec in enumerate(specs)
        if spec.shape.is_fully_defined() and row_bytes(spec) >= least_bytes
    }


def move_home(outputs: list[Array], homes: dict[int, Array]) -> None:
    """Copy what was not made in its home, while it is in the cache, and let it go."""
    for place, home in homes.items():
        if outputs[place] is not home:
            home[...] = outputs[place]
        outputs[place] = _MOVED


_MOVED = np.empty(0)


def _collected(outcomes: list[Any], homes: dict[int, Array]) -> Results:
    halt = None if isinstance(outcomes[-1], list | OpError) else outcomes.pop()
    good = [outputs for outputs in outcomes if type(outputs) is list]
    errors, kept = {}, slice(len(good))
    if len(good) < len(outcomes):
        errors = {row: each for row, each in enumerate(outcomes) if type(each) is not list}
        kept = np.delete(np.arange(len(outcomes)), list(errors))  # type: ignore[assignment]
    found = [
        homes[place][kept] if place in homes else columns.from_rows(rows)
        for place, rows in enumerate(zip(*good, strict=True))
    ]
    return Results(found, len(outcomes), errors, halt)


def by_halves(
    at_once: Callable[[Sequence[Array], int], Sequence[Array]],
    call: Call,
    inputs: Sequence[Array],
    batched: Batched,
    count: int,
    pace: Pace,
    goes_on: bool = False,
) -> Results:
    """Run a pure function on many rows at once. Rows that fail are halved until one is left."""
    parts: list[Sequence[Array]] = []
    errors: dict[int, OpError] = {}
    done, held, stops, halt = 0, 0, [count], None
    while stops and held < MOST_BYTES and not halt and (goes_on or not errors):
        size = stops[-1] - done
        own = inputs if size == count else rows_of(inputs, batched, done, stops[-1])
        try:
            part = _alone(call, own, batched) if size == 1 else at_once(own, size)
        except ShrinkChunk:  # The rest is left for later reads, which may never come.
            pace.most_rows, stops = size // 2, [done + size // 2]
        except OpError as error:
            if size > 1:
                stops.append(done + size // 2)
            else:
                errors[done] = error
                done = stops.pop()
        except BaseException as error:
            halt = error
        else:
            parts.append(part)
            done = stops.pop()
            held += sum(map(columns.size_in_bytes, part)) if stops else 0
            pace.most_rows += pace.most_rows / 8
    joined = parts[0] if len(parts) == 1 else list(map(columns.join, zip(*parts, strict=True)))
    return Results(joined, done, errors, halt)


def _alone(call: Call, inputs: Sequence[Array], batched: Batched) -> list[Array]:
    row = [columns.row(x, 0) if marked else x for x, marked in zip(inputs, batched, strict=True)]
    return [output[np.newaxis] for output in call(row)]
