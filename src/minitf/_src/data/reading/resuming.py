"""An iterator's state: its cursors, which refer by fingerprint to what the pipeline holds."""

import io
from collections.abc import Callable

from minitf._src.archive.container import Reader, writing
from minitf._src.archive.fingerprint import Fingerprint, spellings
from minitf._src.core.errors import FailedPreconditionError, NotSavableError
from minitf._src.core.files import ChangedFileError
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.data.optimizer.driver import open_cursor
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.caching import CacheDataset
from minitf._src.data.stages.generator import GeneratorDataset
from minitf._src.data.stages.snapshots import as_first_released

_KIND = "iterator state"


def _fingerprint(dataset: DatasetOp) -> tuple[str, dict[str, object], dict[int, object]]:
    """Its text, and the pipeline's parts by digest and by id. Hashing data takes time."""
    if "fingerprint" not in vars(dataset):
        found = Fingerprint(dataset)
        digest = found.seen.pop(id(dataset))[1]["ref"]  # Kept apart, or it would hold itself.
        del found.by_digest[digest]
        vars(dataset)["fingerprint"] = digest, found.by_digest, found.seen
    digest, by_digest, by_id = vars(dataset)["fingerprint"]
    return digest, by_digest | {digest: dataset}, by_id | {id(dataset): (dataset, {"ref": digest})}


def _parts_by_digest(dataset: DatasetOp, wanted: str) -> dict[str, object]:
    digest, known, _ = _fingerprint(dataset)
    if digest == wanted:
        return known
    for found in spellings(dataset):
        if found.by_digest.get(wanted) is dataset:
            return found.by_digest
    if (earlier := as_first_released(dataset)) is not dataset:
        return _parts_by_digest(earlier, wanted)
    raise FailedPreconditionError(
        "This iterator state is from another pipeline: its stages, functions, seeds or data differ."
    )


def _stamps(dataset: DatasetOp) -> list[tuple[str, int]]:
    """The files that the pipeline has indexed, each with a number that changes if it does."""
    return [x for stage in stages(dataset, with_held=True) for x in getattr(stage, "stamps", ())]


def _check_files(then: list[tuple[str, int]], now: list[tuple[str, int]]) -> None:
    names = {name for name, _ in now}
    if changed := sorted(name for name, _ in set(then) - set(now) if name in names):
        raise ChangedFileError(
            f"{changed[0]} has changed since this iterator state was saved. Put the file back as "
            "it was, or start the data again."
        )


def saved_state(dataset: DatasetOp, cursor: Cursor) -> bytes:
    if any(isinstance(stage, GeneratorDataset) for stage in stages(dataset)):
        raise NotSavableError(
            "Cannot save this iterator: its GeneratorDataset (from_generator) runs Python, whose "
            "place cannot be stored. Read from tensors or files, or save the elements first."
        )
    digest, _, known = _fingerprint(dataset)
    run = cursor.run
    epochs = [(each, key, each.key, each.count) for each, key in run.epoch_keys.items()]
    caches = (each for each in stages(dataset, with_held=True) if isinstance(each, CacheDataset))
    stores = [(cache.slot, cache.slot.store) for cache in caches]
    with writing(buffer := io.BytesIO(), _KIND) as writer:
        writer.add(digest, "pipeline")
        if stamps := _stamps(dataset):
            writer.add(stamps, "files")
        writer.add((cursor, epochs, stores), known=known | {id(run): (run, {"ref": "run"})})
    return buffer.getvalue()


def restored(dataset: DatasetOp, state: bytes) -> tuple[Cursor, Callable[[], None]]:
    """The saved cursor, and the action that makes later epochs, and caches, follow on from it."""
    if not isinstance(state, bytes):
        raise TypeError(f"An iterator's state is the bytes from get_state, not {state!r:.80}.")
    reader = Reader(io.BytesIO(state), _KIND, name="The iterator state")
    if "files.json" in reader.zip.NameToInfo:
        _check_files(reader.read("files"), _stamps(dataset))
    known = _parts_by_digest(dataset, reader.read("pipeline"))
    run = open_cursor(dataset, peek=True).run
    cursor, epochs, stores = reader.read(known=known | {"run": run})
    run.epoch_keys = {each: key for each, key, *_ in epochs}

    def set_later_epochs() -> None:
        for each, _, key, count in epochs:
            each.key, each.count = key, count
        for slot, store in stores:
            slot.store = store

    return cursor, set_later_epochs
