"""`tf.train.Checkpoint`: the values of the Variables and iterators that an object can reach."""

import enum
import functools
import numbers
import os
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import numpy as np

from minitf._src.archive.container import Reader, writing
from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import FailedPreconditionError, NotFoundError
from minitf._src.core.files import PathLike, make_folder
from minitf._src.core.missing import refuse_arguments
from minitf._src.data.api.dataset import Dataset
from minitf._src.data.reading.streams import Stream
from minitf._src.formats.files.paths import local_path
from minitf._src.functions.function import Function
from minitf._src.functions.module import AWAITED, Module, attributes_of
from minitf._src.functions.python_calls import py_function
from minitf._src.graph.scope import executing_eagerly, init_scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.files.names import as_path
from minitf._src.ops.random.generator import Generator
from minitf._src.ops.text.tables import StaticHashTable, StaticVocabularyTable
from minitf._src.ops.variables import Variable
from minitf._src.storage.directory import SUFFIX, Listing
from minitf._src.storage.reporting import REPORTING, ReportingObject, items_of, make_reporting

Route = tuple[str, ...]  # The attribute names, keys and indices that lead to a value.
_KIND = "checkpoint"
_COUNTER = "save_counter"
_STABLE_KEYS = (str, bytes, numbers.Number, tuple, enum.Enum, dtypes.DType)
_HOLDERS = Module | ReportingObject | Generator
_STATELESS = Dataset | Function | StaticHashTable | StaticVocabularyTable


def _reached(
    value: Any, route: Route = (), around: tuple[int, ...] = ()
) -> Iterator[tuple[Route, Any]]:
    """Every Variable, iterator and holder that reports, by every route to it that has no loop."""
    if isinstance(value, Variable | Stream | REPORTING):
        yield route, value
    if id(value) not in around and (isinstance(value, _HOLDERS) or nest.is_nested(value)):
        children = attributes_of(vars(value) if isinstance(value, _HOLDERS) else value)
        for key, child in children.items():
            step = () if key == "_root" else (str(key),)
            for found in _reached(child, (*route, *step), (*around, id(value))):
                if not isinstance(key, _STABLE_KEYS):
                    raise ValueError(
                        f"The dict at {'/'.join(route)!r} has a {type(key).__name__} for a key, "
                        "which another run could not match. Use strings or numbers."
                    )
                yield found


def _states(value: Any, route: Route = ()) -> dict[Route, Variable | Stream]:
    return {at: each for at, each in _reached(value, route) if isinstance(each, Variable | Stream)}


class Checkpoint(ReportingObject):
    """Saves and restores its attributes, and those of `root`."""

    def __init__(self, root: Any = None, **objects: Any) -> None:
        for name, value in (objects if root is None else {"root": root, **objects}).items():
            is_known = isinstance(value, Variable | Stream | _HOLDERS | _STATELESS)
            if not is_known and not nest.is_nested(value):
                raise ValueError(
                    f"A Checkpoint holds Variables, Modules, iterators, and lists and dicts of "
                    f"them, but `{name}` is {value!r}."
                )
        with init_scope():
            self.save_counter = Variable(0, trainable=False, name=_COUNTER, dtype=dtypes.int64)
        vars(self).update(objects, _root=root)

    def write(self, file_prefix: PathLike | Tensor, options: None = None) -> Any:
        """Write one file, whose name is the prefix and `.mtf`. Returns the prefix."""
        refuse_arguments("Checkpoint", options=options is not None)
        if not executing_eagerly():
            given = file_prefix if isinstance(file_prefix, Tensor) else as_path(file_prefix)
            return py_function(self.write, [given], dtypes.string)
        prefix, states = local_path(as_path(file_prefix)), _states(self)
        saved = {id(each): _saved(each) for each in states.values()}
        values = {
            route: saved[id(each)]
            for route, each in states.items()
            if route[-1:] != (_COUNTER,) or saved[id(each)][0]  # It counts from the first save.
        }
        make_folder(os.path.dirname(prefix))
        with writing(prefix + SUFFIX, _KIND) as writer:
            writer.add(values)
        return prefix

    def save(self, file_prefix: PathLike | Tensor, options: None = None) -> str:
        """`write` under a number that counts up, as the folder's latest. Returns the new prefix."""
        path = self.write(f"{as_path(file_prefix)}-{int(self.save_counter.assign_add(1))}", options)
        Listing(os.path.dirname(path)).add(path)
        return path

    def restore(self, save_path: PathLike | Tensor | None, options: None = None) -> "Restoration":
        """Restore what exists, and Modules' Variables as they are made. None restores nothing."""
        refuse_arguments("Checkpoint", options=options is not None)
        if save_path is None:
            return Restoration(self, None)
        prefix = local_path(as_path(save_path)).removesuffix(SUFFIX)
        if not os.path.exists(prefix + SUFFIX):
            if os.path.isdir(prefix):
                raise NotFoundError(f"{prefix!r} is a folder: pass tf.train.latest_checkpoint(it).")
            if os.path.exists(prefix + ".index"):
                raise NotFoundError(
                    f"{prefix!r} is TensorFlow's. minitf reads only its own format."
                )
        with Reader(prefix + SUFFIX, _KIND) as reader:
            return Restoration(self, reader.read(check=_check_values))

    read = restore


def _check_values(values: Any) -> None:
    for route, (array, kind) in values.items():
        is_route = isinstance(route, tuple) and all(isinstance(step, str) for step in route)
        if not (is_route and isinstance(array, np.ndarray) and kind in ("variable", "iterator")):
            raise ValueError(f"what it has at {route!r:.80} is not a saved value")


def _saved(state: Variable | Stream) -> tuple[Array, str]:
    """An array of its own, so that routes share one in the file only if they share an object."""
    if isinstance(state, Stream):
        return np.frombuffer(state.get_state(), np.uint8), "iterator"
    return state.read_value().array.view(), "variable"


class _Unclaimed:
    """The saved values that have no object yet. It must not hold the Modules that wait on it."""

    def __init__(self, values: dict[Route, Any]) -> None:
        self.values, self.claimed = values, set[Route]()
        self.origins = {route: id(array) for route, (array, _) in values.items()}

    def give(self, route: Route, value: Any) -> None:
        """Restore all that the value reaches, or, if any of it does not fit, nothing."""
        matched = {at: each for at, each in _states(value, route).items() if at in self.values}
        actions = [_restoring(at, each, *self.values[at]) for at, each in matched.items()]
        for action in actions:
            action()
        for at in matched:
            del self.values[at]
            self.claimed.add(at)
        waiting = self._waiting()
        for at, holder in _reached(value, route):
            if isinstance(holder, REPORTING) and at in waiting:
                self._await(at, holder, waiting)
            else:
                AWAITED.pop(id(holder), None)

    def _waiting(self) -> set[Route]:
        return {at[:length] for at in self.values for length in range(len(at))}

    def _await(self, route: Route, holder: Any, waiting: set[Route]) -> None:
        """Hear of what is put in the holder, or in a list or a dict of its that is short."""
        AWAITED[id(holder)] = functools.partial(self._give_item, route, weakref.ref(holder))
        weakref.finalize(holder, AWAITED.pop, id(holder), None)
        for key in attributes_of(items_of(holder)):
            if (*route, str(key)) in waiting:
                make_reporting(holder, key)

    def _give_item(self, route: Route, holder: Callable[[], Any], key: Any, _: Any) -> None:
        if (*route, str(key)) in self._waiting():
            make_reporting(holder(), key)
        with init_scope():
            self.give((*route, str(key)), items_of(holder())[key])


def _restoring(route: Route, target: Any, array: Any, kind: str) -> Callable[[], Any]:
    if isinstance(target, Stream) and kind == "iterator":
        try:
            return target.prepare_state(array.tobytes())
        except FailedPreconditionError as error:
            raise FailedPreconditionError(
                f"The iterator at {'/'.join(route)!r} does not fit, so nothing was restored. "
                f"{error} To restore the rest, restore a Checkpoint that leaves that iterator "
                "out, and let the data start again."
            ) from None
    saved = EagerTensor(array)
    is_variable = isinstance(target, Variable) and kind == "variable"
    if is_variable and target.cell.spec.is_compatible_with(saved):
        return functools.partial(target.assign, saved)
    found = saved.spec.brief if kind == "variable" else "an iterator"
    wanted = target.cell.spec.brief if isinstance(target, Variable) else "an iterator"
    raise ValueError(f"The checkpoint has {found} at {'/'.join(route)!r}, where there is {wanted}.")


class Restoration:
    """What `restore` matched. Each assertion returns it, for chaining."""

    def __init__(self, root: Checkpoint, values: dict[Route, Any] | None) -> None:
        self._root, self._unclaimed = root, _Unclaimed(values or {})
        if values is not None:
            self._unclaimed.give((), root)

    def assert_existing_objects_matched(self) -> Self:
        """Raise AssertionError if a Variable or an iterator got no value."""
        states = _states(self._root)
        restored = {id(each) for at, each in states.items() if at in self._unclaimed.claimed}
        if missing := _listed(at for at, each in states.items() if id(each) not in restored):
            raise AssertionError(f"The checkpoint has no value for {missing}.")
        return self

    def assert_consumed(self) -> Self:
        """Raise AssertionError unless the objects and the saved values match one for one."""
        origins = self._unclaimed.origins
        taken = {origins[at] for at in self._unclaimed.claimed}
        if unused := _listed(at for at, origin in origins.items() if origin not in taken):
            raise AssertionError(f"Nothing has taken the saved values {unused}.")
        return self.assert_existing_objects_matched()

    def assert_nontrivial_match(self) -> Self:
        """Raise AssertionError if nothing was restored."""
        if not _listed(self._unclaimed.claimed):
            raise AssertionError("Nothing in the checkpoint matched.")
        return self

    def expect_partial(self) -> Self:
        """Accepted: minitf does not warn of values that go unused."""
        return self


def _listed(routes: Iterable[Route]) -> str:
    """A save counter is left out: either side may lack one."""
    return ", ".join("/".join(route) or "root" for route in routes if route[-1:] != (_COUNTER,))


class CheckpointManager:
    """Saves numbered checkpoints in a folder, and deletes all but the newest `max_to_keep`."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        keep_checkpoint_every_n_hours: float | None = None,
        checkpoint_name: str = "ckpt",
        step_counter: Variable | None = None,
        checkpoint_interval: int | None = None,
        init_fn: Callable[[], Any] | None = None,
        last_checkpoint_step: int | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep < 1:
            raise ValueError(f"`max_to_keep` must be positive or None, not {max_to_keep}.")
        refuse_arguments(
            "CheckpointManager", keep_checkpoint_every_n_hours=bool(keep_checkpoint_every_n_hours)
        )
        if os.path.dirname(checkpoint_name):
            raise ValueError(f"`checkpoint_name` must not include a folder: {checkpoint_name!r}.")
        if checkpoint_interval is not None and step_counter is None:
            raise ValueError("`checkpoint_interval` needs a `step_counter`.")
        self.checkpoint_interval, self._step_counter = checkpoint_interval, step_counter
        self._saved_step = last_checkpoint_step
        self.checkpoint, self.directory = checkpoint, local_path(directory)
        self._most, self._name, self._init_fn = max_to_keep, checkpoint_name, init_fn

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of those that are kept, oldest first."""
        return Listing(self.directory).prefixes(self._name)

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of its newest, or else of the folder's, or None."""
        return next(reversed(self.checkpoints), None) or latest_checkpoint(self.directory)

    def _step(self) -> int:
        return 0 if self._step_counter is None else int(self._step_counter)

    def save(
        self, checkpoint_number: Any = None, check_interval: bool = True, options: None = None
    ) -> str | None:
        """Write a checkpoint and return its prefix, or None if the last is too few steps ago."""
        if self.checkpoint_interval is not None and self._saved_step is not None:
            since = self._step() - self._saved_step
            if since == 0 or (check_interval and since < self.checkpoint_interval):
                return None
        count = self.checkpoint.save_counter.assign_add(1)
        number = int(count if checkpoint_number is None else checkpoint_number)
        path = self.checkpoint.write(
            os.path.join(self.directory, f"{self._name}-{number}"), options
        )
        Listing(self.directory).add(path, self._most)
        self._saved_step = self._step()
        return path

    def restore_or_initialize(self) -> str | None:
        """Restore the newest and return its prefix, or else call `init_fn`."""
        if (latest := self.latest_checkpoint) is not None:
            self.checkpoint.restore(latest)
            self._saved_step = self._step()
        elif self._init_fn is not None:
            self._init_fn()
        return latest


def latest_checkpoint(checkpoint_dir: PathLike, latest_filename: str | None = None) -> str | None:
    """The prefix of the checkpoint that was last saved in the folder, or None."""
    refuse_arguments("latest_checkpoint", latest_filename=latest_filename is not None)
    return next(reversed(Listing(os.fsdecode(checkpoint_dir)).prefixes()), None)
