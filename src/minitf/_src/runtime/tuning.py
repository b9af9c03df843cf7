"""Every clock and threshold. They change only speed and memory, so a learner can skip this file."""

import math
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

CHUNK_BYTES = 2**22  # What running ahead aims for: much beside Python's cost for each chunk.
SLICE_BYTES = 2**21  # A larger chunk goes through a function in slices, which stay in the cache.
BLOCK_BYTES = 2**20  # Read from a file at once, and the least memory that is worth using again.
MOST_BYTES = 32 * 2**20
SPARE_BYTES = 40 * 2**20  # Of freed batches, kept for the next.
MOST_ELEMENTS = 2**16
BYTES_PER_OBJECT = 64
LARGE_ROW_BYTES = 2**14  # From here on, Python's work for a row costs less than copying it.
WORTH_REUSING = 4096  # Items. A smaller array costs less to allocate than to check.
WORTH_JOINING = 10_000  # Items in a row. Joining longer rows costs more than looping.

WORTH_THREADS = 1e-3  # Seconds of work. Starting a thread takes a tenth of that.
WORTH_WAKING = 2e-4  # Seconds that a prefetch's consumer is away. A hand-over costs about half.
# Seconds for each op on one row. Below the first, vectorising surely pays; above the second, not.
QUICK_STEP, SLOW_STEP = 1e-5, 4e-4
POLL_SECONDS, LINGER_SECONDS = 0.01, 0.5  # How a prefetch's thread waits for more work.
MOST_LINGERING = 8  # Such threads. A prefetch inside a flat_map would leave one for each element.
_PIECE_SECONDS = 4e-4
LEAST_GAIN, _STRIKES, _REST = 1.2, 3, 24

LEAST_COMPILING, _MOST_COMPILING = 0.01, 0.1  # Seconds in the interpreter before compiling.
WORTH_FUSING, MOST_FUSED = 4, 2000  # Ops in a region.
NATIVE_TRIAL = 0.1  # Seconds, after which native code that proves slower is dropped.
FUEL, LOOP_FUEL = 2**20, 2**10  # Trips between looks at signals, and what a trip with loops counts.
PATIENCE = 8 * FUEL  # For one row of a chunk.

now: Callable[[], float] = time.perf_counter
busy_time: Callable[[], float] = time.thread_time


def cost_of_compiling(nodes: int) -> float:
    is_loaded = "llvmlite" in sys.modules
    return min(LEAST_COMPILING + nodes / 2000, _MOST_COMPILING) if is_loaded else _MOST_COMPILING


@dataclass(eq=False)
class Pace:
    """What has been seen of the cost of some work on rows, and so how to share it among threads."""

    waits: bool = False  # It calls Python, which may be slow without using a core.
    holds_gil: bool = False  # For much of its time, as NumPy does on columns of small rows.
    seconds_per_row: float | None = None
    most_rows: float = math.inf  # That fit in memory.
    strikes: int = 0  # Tries in a row in which threads only queued for the GIL.

    def threads(self, count: int, width: int) -> int:
        if self.waits:  # Python that returns at once keeps its order.
            is_quick = self.seconds_per_row is not None and self.seconds_per_row < WORTH_THREADS
            return 1 if is_quick else width
        if (self.seconds_per_row or 0) * count < WORTH_THREADS * (8 if self.holds_gil else 1):
            return 1
        if self.strikes >= _STRIKES:
            self.strikes = self.strikes + 1 if self.strikes < _REST else _STRIKES - 1
            return 1
        return min(width, CORES)

    def rows_in_a_piece(self, count: int, threads: int) -> int:
        if self.waits or not self.seconds_per_row:
            return 1
        return min(math.ceil(_PIECE_SECONDS / self.seconds_per_row), math.ceil(count / threads))

    @property
    def stagger(self) -> float:
        """How long a further thread waits before it joins in, while Python's cost is unknown."""
        return 5 * WORTH_THREADS if self.waits and self.seconds_per_row is None else 0

    def record_threads(self, count: int, working: float, elapsed: float) -> None:
        self.seconds_per_row = working / count
        self.strikes = 0 if working > LEAST_GAIN * elapsed else self.strikes + 1


@dataclass(eq=False)
class Race:
    """Which of two ways is quicker. Each gets a try, and the loser more, ever further apart."""

    seconds_per_row: list[float] = field(default_factory=[0.0, 0.0].copy)
    runs: int = 0

    def pick(self) -> bool:
        """Whether the second way is to run next."""
        self.runs += 1
        first, second = self.seconds_per_row
        return (second < first) != (self.runs > 2 and self.runs.bit_count() == 1)

    def record(self, is_second: bool, seconds_per_row: float) -> None:
        """One slow run may be the machine's fault, so it counts for little."""
        before = self.seconds_per_row[is_second] or math.inf
        self.seconds_per_row[is_second] = min(seconds_per_row, LEAST_GAIN * before)
