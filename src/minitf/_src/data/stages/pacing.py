"""What a cursor learns of its function's cost. It changes only speed, so it is not saved."""

import math
from dataclasses import dataclass

_WORTH_THREADS = 1e-3  # Seconds of work in one read. Starting a thread takes a tenth of that.
_TRIAL_EVERY = 32  # Reads.


@dataclass
class Pace:
    """`for_python` and `for_ops` say how many of a chunk's rows to give to each thread."""

    most_rows: float = math.inf  # That fit in memory.
    # Seconds for each row: in one call, and for a whole chunk without threads and with them.
    in_a_call: float = math.inf
    alone: float = 0
    shared: float = 0
    reads: int = 0

    def for_python(self, count: int) -> int:
        """Python that returns at once gains nothing from threads, and keeps its order without."""
        return 1 if self.in_a_call > _WORTH_THREADS else count

    @property
    def stagger(self) -> float:
        """How long a further thread waits before it joins in, while Python's cost is unknown."""
        return 0 if self.reads else 5 * _WORTH_THREADS

    def for_ops(self, count: int, width: int) -> int:
        """Threads slow down ops that hold the GIL, so use whichever way has been faster."""
        is_trial = self.reads % _TRIAL_EVERY == 2
        use_threads = (self.shared < self.alone) != is_trial
        return -(-count // width) if use_threads and self.alone * count > _WORTH_THREADS else count

    def record(self, in_calls: list[float], overall: float) -> None:
        self.in_a_call, self.reads = sorted(in_calls)[len(in_calls) // 2], self.reads + 1
        if len(in_calls) > 1:
            self.shared = overall
        else:
            self.alone = overall
