"""A run of a pipeline, kept as steps: each stage's chunks, and what it holds or has dropped."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core.tasks import Task
from minitf._src.data.dataset_op import DatasetOp, Passthrough
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor, Run
from minitf._src.data.stages.function_stage import FunctionStage
from minitf._src.data.stages.mapping import FilterDataset
from minitf._src.data.stages.shuffling import ShuffleDataset
from minitf._src.explore.diagrams import as_id, stage_keys
from minitf._src.explore.profiling import observe
from minitf._src.explore.recording import Recording, Stop, counted, described, listed
from minitf._src.explore.stepping import watching
from minitf._src.runtime.threads import cores_taken

ELEMENTS = 8
MOST_WORK, _LEAST_WORK = 400_000, 20  # Elements made, and the least that a chunk counts as.
_UNSEEN_CHUNK = 256  # Elements. Where there are no steps, chunks need not be small.
_RUN_ELSEWHERE = ("PrefetchDataset", "DistributedDataset")  # Run here, so that steps are seen.
# Steps are shown for a while after each event, which is a stage's first chunk or first failure.
_CHUNKS_AFTER_EVENT, _OPS_AFTER_EVENT = 60, 400
_MOST_SHOWN, _WIDEST_ELEMENT = 16, 44


@dataclass(eq=False)
class _Tally:
    key: str
    type: str
    made: int = 0
    has_failed: bool = False
    last: Chunk = END
    dropped: int = 0
    last_dropped: Chunk = END
    shuffling: Cursor | None = None
    arrived: int = 0  # While a shuffle's buffer first fills.
    first_arrived: Chunk = END

    def shown(self) -> dict[str, Any]:
        state = {"made": self.made, "chunk": _elements(self.last)}
        if self.dropped:
            state |= {"dropped": _elements(self.last_dropped, self.dropped)}
        if self.shuffling:
            held, order = self.shuffling.state.held, self.shuffling.state.last_order
            if held is not None:
                state |= {"buffer": _elements(held if order is None else held[order])}
            elif self.arrived:
                state |= {"buffer": _elements(self.first_arrived, self.arrived)}
        return state


def _elements(chunk: Chunk, count: int = 0) -> dict[str, Any]:
    def text(row: int) -> str:
        if failure := chunk.failure(row):
            return type(failure.error).__name__
        shown = listed(chunk.element(row), _WIDEST_ELEMENT)
        return shown if len(chunk.columns) == 1 else f"({shown})"

    return {"count": count or len(chunk), "items": [*map(text, range(len(chunk))[:_MOST_SHOWN])]}


class Flow(Recording):
    """Each chunk is a step, after the steps of the function that made it."""

    def read(self, dataset: DatasetOp, chunk_size: int) -> None:
        self._tallies: dict[DatasetOp, _Tally] = {}
        self._changed: dict[_Tally, None] = {}
        self._output: list[str] = []
        self._work = self._unseen = 0
        self._after_event()
        self._root = root = self._watched(dataset)
        cursor = Cursor(root, Run(root, lambda inner: inner, chunk_size, True), state=root.start())

        def cut(need: int) -> int:
            return min(need, chunk_size if self._chunks_to_show > 0 else _UNSEEN_CHUNK)

        try:
            with cores_taken():
                observe(cursor, ELEMENTS, self._add_chunk, cut)
        except Stop:
            self.is_stopped = True
            self.notice = "The run was cut: it was stopped when it had gone on too long."
        count = len(self._output)
        if self.is_stopped:
            self.outcome = f"had given {counted(count, 'element')} when it was stopped"
        elif count < ELEMENTS or count == dataset.bounds.high:
            self.outcome = f"gives {counted(count, 'element')} in all"
        else:
            self.outcome = f"was read for its first {ELEMENTS} elements"

    def leave_out(self) -> None:
        self.notice = "The run was cut: long stretches are skipped, so that every stage is seen."

    def _watched(self, dataset: DatasetOp) -> DatasetOp:
        """A copy of the pipeline whose stages report what chunks alone do not tell."""
        copies: dict[DatasetOp, DatasetOp] = {}
        for stage, key in stage_keys(dataset).items():
            copy = stage.with_inputs([copies[source] for source in stage.inputs])
            tally = _Tally(key, stage.type)
            if isinstance(stage, FunctionStage):
                copy = copy.replace(num_parallel_calls=1)
                # One that is vectorised calls its plain function on single elements, undrawn.
                name = "vectorised" if stage.vectorised else "f"
                vars(copy)[name] = watching(getattr(stage, name), self, 1)
            if type(stage) is FilterDataset:
                vars(copy)["read_and_apply"] = functools.partial(self._judge, tally)
            if type(stage) is ShuffleDataset:
                copy = copy.replace()
                vars(copy)["read"] = functools.partial(self._shuffle, tally)
            copies[stage] = Passthrough(copy.inputs[0]) if stage.type in _RUN_ELSEWHERE else copy
            self._tallies[copies[stage]] = tally
        return copies[dataset]

    def _judge(self, tally: _Tally, cursor: Any, need: int, room: int) -> Task[Any]:
        elements, verdicts = yield FilterDataset.read_and_apply(cursor.dataset, cursor, need, room)
        if elements:
            dropped = elements[np.flatnonzero(~(verdicts.columns[0] | verdicts.is_failed()))]
            tally.dropped += len(dropped)
            tally.last_dropped = Chunk.join([tally.last_dropped, dropped])[-_MOST_SHOWN:]
        return elements, verdicts

    def _shuffle(self, tally: _Tally, cursor: Any, need: int, room: int) -> Task[Chunk]:
        if tally.shuffling is not cursor:
            tally.shuffling, tally.arrived, tally.first_arrived = cursor, 0, END
        return ShuffleDataset.read(cursor.dataset, cursor, need, room)

    def _after_event(self) -> None:
        self._chunks_to_show = _CHUNKS_AFTER_EVENT + len(self._tallies)
        self.room = _OPS_AFTER_EVENT

    def _add_chunk(self, cursor: Cursor, chunk: Chunk, seconds: float) -> None:
        stage, tally = cursor.dataset, self._tallies[cursor.dataset]
        is_output, fails = stage is self._root and bool(chunk), chunk.failures is not None
        if (chunk and not tally.made) or fails > tally.has_failed:
            self._after_event()
        tally.made, tally.last = tally.made + len(chunk), chunk
        tally.has_failed |= fails
        self._changed[tally] = None
        for other in self._tallies.values():
            if (reader := other.shuffling) and reader.state.held is None:
                if chunk and reader.inputs.get(0) is cursor:
                    other.arrived += len(chunk)
                    other.first_arrived = Chunk.join([other.first_arrived, chunk])[:_MOST_SHOWN]
                    self._changed[other] = None
        if is_output:
            self._output = [*self._output, *_elements(chunk)["items"]][:ELEMENTS]
        self._work, self.calls = self._work + max(len(chunk), _LEAST_WORK), 0
        self._chunks_to_show -= 1
        if self._chunks_to_show >= 0 or is_output or self._work > MOST_WORK:
            self._show(tally, chunk)
        else:
            self._unseen += 1
            self.leave_out()
        if self._chunks_to_show <= 0:
            self.room = 0
        if self._work > MOST_WORK:
            raise Stop

    def _show(self, stage: _Tally, chunk: Chunk) -> None:
        text = f"{stage.type} {'has no more' if chunk is END else 'passes nothing on'}"
        if chunk:
            failure = chunk.failure(chunk.first_failure() % len(chunk))
            shown = described(failure.error) if failure else listed(chunk.columns)
            text = f"{stage.type} makes a chunk of {len(chunk)}: {shown}"
        if self._unseen:
            text = f"After skipping {counted(self._unseen, 'chunk')}, {text}"
        states = {as_id(tally.key): tally.shown() for tally in self._changed}
        more = {"stages": states, "output": self._output, "fails": chunk.failures is not None}
        self.add(stage.key, text, 0, **more)
        self._changed, self._unseen = {}, 0
