"""What is left of a flattened `flat_map` or `interleave`: numbered copies of each element."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from minitf._src.core import columns, dtypes, keys
from minitf._src.core.arrays import Array
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task
from minitf._src.data.bounds import BatchSizes, Bounds
from minitf._src.data.dataset_op import Access, DatasetOp
from minitf._src.data.reading.chunks import EMPTY, END, Chunk
from minitf._src.data.reading.cursor import Cursor


class Copies(DatasetOp):
    """The last component says how many copies to make, and in each copy it is that copy's number.

    With `has_paths`, a word before it tells the element's random draws from those of the others.
    """

    source: DatasetOp
    copies: Bounds
    _: KW_ONLY
    has_paths: bool = field(default=False, repr=False)

    def infer_specs(self) -> Sequence[TensorSpec]:
        *own, count = self.source.specs
        return [*own, *[TensorSpec((), dtypes.uint64)] * self.has_paths, count]

    def infer_bounds(self) -> Bounds:
        return self.source.bounds * self.copies

    def infer_batch_sizes(self) -> BatchSizes | None:
        return None

    def originals(self, cursor: Cursor, chunk: Chunk, positions: Array | None = None) -> Chunk:
        """The source's elements, which by default were its last, in the form to be copied."""
        if not chunk:
            return chunk
        if positions is None:
            positions = np.arange(-len(chunk), 0) + cursor.source.offset + cursor.source.taken
        # Where the spec lets a column be uneven, its copies can point at one row.
        *own, counts = (
            column
            if spec.shape.is_fully_defined() or not spec.shape.rank
            else columns.as_flat(column)
            for column, spec in zip(chunk.columns, self.source.specs, strict=True)
        )
        paths = [keys.fold(cursor.path, positions)] if self.has_paths else []
        return Chunk(
            [*own, *paths, np.where(chunk.is_failed(), 1, counts)], len(chunk), chunk.failures
        )


def _numbered(copies: Chunk, numbers: Array) -> Chunk:
    return Chunk([*copies.columns[:-1], numbers], len(copies), copies.failures)


class ExpandDataset(Copies):
    """All the copies of one element, and then those of the next."""

    def infer_access(self) -> Access:
        return min(self.source.access, Access.INDEXED if self.copies.length else Access.IN_ORDER)

    def start(self) -> int:
        return 0  # The copies that have been made of the source's next element.

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        if not (chunk := (yield cursor.source.read(1, room))):
            return END
        originals = self.originals(cursor, chunk)
        counts = originals.columns[-1]
        counts[0] -= cursor.state
        ends = np.cumsum(np.minimum(counts, room + 1))
        starts = np.concatenate([[-cursor.state], ends])
        places = np.arange(min(room, ends[-1]))
        rows = np.searchsorted(ends, places, "right")
        finished = int(np.searchsorted(ends, room, "right"))
        cursor.source.unread(chunk[finished:])
        cursor.state = len(places) - int(starts[finished])
        return _numbered(originals[rows], places - starts[rows]) if len(rows) else EMPTY

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        positions, numbers = np.divmod(indices, self.copies.low)
        chunk = yield cursor.source.gather(positions)
        return _numbered(self.originals(cursor, chunk, positions), numbers)


@dataclass(eq=False)
class Turns(Savable):
    held: Chunk  # The elements whose copies are being made.
    slots: dict[int, tuple[int, int]]  # For each slot, its row of those, and the copies made.
    turn: int = 0
    taken: int = 0  # From the slot whose turn it is.


class ExpandByTurnsDataset(Copies):
    """Copies in the order of an `interleave`. Its source must be pure."""

    cycle_length: int
    block_length: int

    def start(self) -> Turns:
        return Turns(EMPTY, {})

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        fresh, state = (yield cursor.source.read(1, room)), cursor.state
        if not (pool := Chunk.join([state.held, self.originals(cursor, fresh)])):
            return END
        rows, numbers, opened = self._take_turns(state, pool, room, is_last=not fresh)
        cursor.source.unread(fresh[opened - len(state.held) :])
        kept = np.array([row for row, _ in state.slots.values()], np.int64)
        state.held = pool[kept] if len(kept) else EMPTY
        state.slots = {
            slot: (row, made) for row, (slot, (_, made)) in enumerate(state.slots.items())
        }
        return _numbered(pool[np.array(rows)], np.array(numbers, np.int64)) if rows else EMPTY

    def _take_turns(
        self, state: Turns, pool: Chunk, room: int, is_last: bool
    ) -> tuple[list[int], list[int], int]:
        """The row and the number of each copy, and how many of the rows have been opened."""
        counts, is_failed = pool.columns[-1].tolist(), pool.is_failed().tolist()
        slots, opened, rows, numbers = state.slots, len(state.held), list[int](), list[int]()
        while len(rows) < room:
            if state.turn not in slots and opened < len(pool):
                opened += 1
                if is_failed[opened - 1]:  # It comes out at once, and takes no slot.
                    rows.append(opened - 1)
                    numbers.append(0)
                    continue
                slots[state.turn] = opened - 1, 0
            elif state.turn not in slots:
                if not (is_last and slots):
                    break
                state.turn = min(slots, key=lambda slot: (slot - state.turn) % self.cycle_length)
            (row, made), left = slots[state.turn], self.block_length - state.taken
            count = min(left, counts[row] - made, room - len(rows))
            rows += [row] * count
            numbers += range(made, made + count)
            slots[state.turn], state.taken = (row, made + count), state.taken + count
            if has_ended := count < left and made + count == counts[row]:
                del slots[state.turn]
            if has_ended or count == left:
                state.turn, state.taken = (state.turn + 1) % self.cycle_length, 0
        return rows, numbers, opened
