"""A state machine for a long job with bad luck: interrupts, full disks, and restarts."""

import contextlib
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from minitf._src.core.errors import OpError, ResourceExhaustedError
from minitf._src.functions.structure import flat_tensors
from minitf._src.storage.checkpoints import Checkpoint
from minitf._src.storage.manager import CheckpointManager
from minitf._src.testing.compare import assert_same
from minitf._src.testing.pipelines import datasets

_LONGEST = 60  # Elements.
_CAN_RESUME = datasets().filter(
    lambda x: (
        "from_generator" not in x.source
        and not any(spec.dtype.is_opaque for spec in x._stage.specs)
    )
)


class UnluckyJob(RuleBasedStateMachine):
    """Reads a generated pipeline through mishaps, and fails if an element is lost or repeated.

    Run it with Hypothesis's `run_state_machine_as_test`, on the main thread of a Unix process.

    >>> from hypothesis.stateful import run_state_machine_as_test
    >>> run_state_machine_as_test(tf.testing.UnluckyJob)  # doctest: +SKIP
    """

    @initialize(dataset=_CAN_RESUME, is_cached=st.booleans(), ahead=st.integers(0, 2))
    def begin(self, dataset: Any, is_cached: bool, ahead: int) -> None:
        self.folder = tempfile.TemporaryDirectory()
        self.dataset = dataset.take(_LONGEST)
        if is_cached:
            self.dataset = self.dataset.cache(
                os.path.join(self.folder.name, "cache")
            ).ignore_errors()
        self.dataset = self.dataset.prefetch(ahead) if ahead else self.dataset
        self._start()
        state = self.iterator.get_state()
        self.expected = list(iter(self._next, None))
        for name in os.listdir(self.folder.name):  # So that the cache is written once more.
            with contextlib.suppress(FileNotFoundError):
                os.remove(os.path.join(self.folder.name, name))
        self.iterator.set_state(state)
        self.position = 0
        self.saved_position: int | None = None

    def _start(self) -> None:
        self.iterator = iter(self.dataset)
        checkpoints = os.path.join(self.folder.name, "checkpoints")
        self.manager = CheckpointManager(Checkpoint(iterator=self.iterator), checkpoints, 1)

    def _next(self) -> Any:
        try:
            return [tensor.array for tensor in flat_tensors(next(self.iterator))]
        except StopIteration:
            return None
        except ResourceExhaustedError:
            raise
        except OpError as error:
            return error

    def _check(self, found: Any) -> None:
        wanted = self.expected[self.position] if self.position < len(self.expected) else None
        if found is None or wanted is None:
            assert found is wanted, f"At element {self.position}, {found} came for {wanted}"
        else:
            assert_same(wanted, found, f"Element {self.position} differs")
            self.position += 1

    @rule(count=st.integers(1, 9))
    def read(self, count: int) -> None:
        for _ in range(count):
            with contextlib.suppress(ResourceExhaustedError):  # A prefetch may tell of it late.
                self._check(self._next())

    @rule(calls=st.integers(0, 300))
    def read_until_interrupted(self, calls: int) -> None:
        """An element's own error is in flight as it is raised, and Ctrl-C may take its place."""
        found: list[Any] = []
        with contextlib.suppress(ResourceExhaustedError, KeyboardInterrupt):
            try:
                with _interrupted_after(calls):
                    found.append(next(self.iterator, None))
            except KeyboardInterrupt as interrupt:
                self._pass_over(interrupt.__context__)
            except OpError as error:
                self._pass_over(error)
        for element in found:
            self._check(None if element is None else [x.array for x in flat_tensors(element)])

    def _pass_over(self, error: BaseException | None) -> None:
        if isinstance(error, OpError) and not isinstance(error, ResourceExhaustedError):
            self._check(error)

    @rule(count=st.integers(1, _LONGEST))
    def read_on_a_full_disk(self, count: int) -> None:
        with _full_disk():
            self.read(count)

    @rule(is_full=st.booleans())
    def save(self, is_full: bool) -> None:
        with contextlib.suppress(ResourceExhaustedError), _full_disk(is_full):
            self.manager.save()
            self.saved_position = self.position

    @precondition(lambda self: self.saved_position is not None)
    @rule()
    def restart(self) -> None:
        self._start()
        self.manager.restore_or_initialize()
        self.position = self.saved_position or 0

    def teardown(self) -> None:
        if hasattr(self, "position"):
            with self.folder:
                self.read(_LONGEST + 2)
                assert self.position == len(self.expected), "The pass ended early"


@contextlib.contextmanager
def _interrupted_after(calls: int) -> Iterator[None]:
    """Send a real Ctrl-C as minitf begins that many more functions."""

    def count(frame: Any, event: str, _: Any) -> None:
        nonlocal calls
        if (
            event == "call"
            and frame.f_globals is not globals()
            and "minitf" in frame.f_globals["__name__"]
        ):
            if (calls := calls - 1) < 0:
                sys.setprofile(None)
                signal.raise_signal(signal.SIGINT)

    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.setprofile(count)
    try:
        yield
    finally:
        sys.setprofile(None)
        signal.signal(signal.SIGINT, handler)


@contextlib.contextmanager
def _full_disk(is_full: bool = True) -> Iterator[None]:
    import resource  # Windows lacks it.

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16 if is_full else limits[0], limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
