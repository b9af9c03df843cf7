"""`tf.train.Checkpoint`: the Variables, iterators and tables that an object can reach."""

import functools
import os
import weakref
from collections.abc import Callable, Iterable
from typing import Any, Self

from minitf._src.archive.container import Reader, writing
from minitf._src.core import dtypes, nest
from minitf._src.core.errors import NotFoundError
from minitf._src.core.files import PathLike, make_folder
from minitf._src.core.missing import refuse_arguments
from minitf._src.data.api.dataset import Dataset
from minitf._src.formats.files.paths import local_path
from minitf._src.functions.function import Function
from minitf._src.functions.module import AWAITED, attributes_of
from minitf._src.functions.python_calls import py_function
from minitf._src.graph.scope import executing_eagerly, init_scope
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.files.names import as_path
from minitf._src.ops.text.tables import StaticHashTable, StaticVocabularyTable
from minitf._src.ops.variables import Variable
from minitf._src.storage.directory import SUFFIX, Listing
from minitf._src.storage.reporting import REPORTING, ReportingObject, items_of, make_reporting
from minitf._src.storage.states import (
    HOLDERS,
    Route,
    State,
    as_saved,
    check_values,
    reached,
    restoring,
    states_in,
)

_KIND = "checkpoint"
_COUNTER = "save_counter"
_STATELESS = Dataset | Function | StaticHashTable | StaticVocabularyTable


class Checkpoint(ReportingObject):
    """Saves and restores its attributes, and those of `root`."""

    def __init__(self, root: Any = None, **objects: Any) -> None:
        for name, value in (objects if root is None else {"root": root, **objects}).items():
            is_known = isinstance(value, State | HOLDERS | _STATELESS)
            if not is_known and not nest.is_nested(value):
                raise ValueError(
                    f"A Checkpoint holds Variables, Modules, iterators, tables, and lists and "
                    f"dicts of them, but `{name}` is {value!r}."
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
        prefix, states = local_path(as_path(file_prefix)), states_in(self)
        saved = {id(each): as_saved(each) for each in states.values()}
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
            return Restoration(self, reader.read(check=check_values))

    read = restore


class _Unclaimed:
    """The saved values that have no object yet. It must not hold the Modules that wait on it."""

    def __init__(self, values: dict[Route, Any]) -> None:
        self.values, self.claimed = values, set[Route]()
        self.origins = {route: id(array) for route, (array, _) in values.items()}

    def give(self, route: Route, value: Any) -> None:
        """Restore all that the value reaches, or, if any of it does not fit, nothing."""
        matched = {at: each for at, each in states_in(value, route).items() if at in self.values}
        actions = [restoring(at, each, *self.values[at]) for at, each in matched.items()]
        for action in actions:
            action()
        for at in matched:
            del self.values[at]
            self.claimed.add(at)
        waiting = self._waiting()
        for at, holder in reached(value, route):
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


class Restoration:
    """What `restore` matched. Each assertion returns it, for chaining."""

    def __init__(self, root: Checkpoint, values: dict[Route, Any] | None) -> None:
        self._root, self._unclaimed = root, _Unclaimed(values or {})
        if values is not None:
            self._unclaimed.give((), root)

    def assert_existing_objects_matched(self) -> Self:
        """Raise AssertionError if a Variable or an iterator got no value."""
        states = states_in(self._root)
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
