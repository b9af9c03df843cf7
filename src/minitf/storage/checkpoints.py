"""`tf.train.Checkpoint`: the values of the Variables and iterators that an object can reach."""

import functools
import os
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Self

import numpy as np

from minitf.archive.container import Reader, writing
from minitf.core import dtypes, nest
from minitf.core.files import PathLike
from minitf.data.streams import Stream
from minitf.functions.module import AWAITED, Module, attributes_of
from minitf.graph.scope import init_scope
from minitf.graph.tensor import EagerTensor
from minitf.ops.random.generator import Generator
from minitf.ops.variables import Variable
from minitf.storage.directory import SUFFIX, Listing

Route = tuple[str, ...]  # The attribute names, keys and indices that lead to a value.
_KIND = "checkpoint"
_HOLDERS = Module | Generator


def _reached(
    value: Any, route: Route = (), around: tuple[int, ...] = ()
) -> Iterator[tuple[Route, Any]]:
    """Every Variable, iterator and Module, by every route to it that has no loop."""
    if isinstance(value, Variable | Stream | Module):
        yield route, value
    if id(value) not in around and (isinstance(value, _HOLDERS) or nest.is_nested(value)):
        children = attributes_of(vars(value) if isinstance(value, _HOLDERS) else value)
        for key, child in children.items():
            step = () if key == "_root" else (str(key),)
            yield from _reached(child, (*route, *step), (*around, id(value)))


class Checkpoint(Module):
    """Saves and restores its attributes, and those of `root`."""

    def __init__(self, root: Any = None, **objects: Any) -> None:
        self._root = root
        for name, value in objects.items():
            if not isinstance(value, Variable | Stream | _HOLDERS) and not nest.is_nested(value):
                raise ValueError(
                    f"A Checkpoint holds Variables, Modules, iterators, and lists and dicts of "
                    f"them, but `{name}` is {value!r}."
                )
            setattr(self, name, value)
        with init_scope():
            self.save_counter = Variable(
                0, trainable=False, name="save_counter", dtype=dtypes.int64
            )

    def write(self, file_prefix: PathLike) -> str:
        """Write one file, whose name is the prefix and `.mtf`. Returns the prefix."""
        prefix, values = os.fsdecode(file_prefix), {}
        for route, each in _reached(self):
            if isinstance(each, Stream):
                values[route] = np.frombuffer(each.get_state(), np.uint8), "iterator"
            elif isinstance(each, Variable):
                values[route] = each.read_value().array, "variable"
        os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
        with writing(prefix + SUFFIX, _KIND) as writer:
            writer.add(values)
        return prefix

    def save(self, file_prefix: PathLike) -> str:
        """`write` under a number that counts up, as the folder's latest. Returns the new prefix."""
        path = self.write(f"{os.fsdecode(file_prefix)}-{int(self.save_counter.assign_add(1))}")
        Listing(os.path.dirname(path)).add(path)
        return path

    def restore(self, save_path: PathLike | None) -> "Restoration":
        """Restore what exists, and Modules' Variables as they are made. None restores nothing."""
        if save_path is None:
            return Restoration(self, None)
        with Reader(os.fsdecode(save_path).removesuffix(SUFFIX) + SUFFIX, _KIND) as reader:
            return Restoration(self, reader.read())

    read = restore


class _Unclaimed:
    """The saved values that have no object yet. It must not hold the Modules that wait on it."""

    def __init__(self, values: dict[Route, Any]) -> None:
        self.values, self.claimed = values, set[Route]()

    def give(self, route: Route, value: Any) -> None:
        """Restore all that the value reaches, or, if any of it does not fit, nothing."""
        found = list(_reached(value, route))
        matched = {
            at: each for at, each in found if at in self.values and not isinstance(each, Module)
        }
        actions = [_restoring(at, each, *self.values[at]) for at, each in matched.items()]
        for action in actions:
            action()
        for at in matched:
            del self.values[at]
            self.claimed.add(at)
        waiting = {at[:length] for at in self.values for length in range(len(at))}
        for at, module in found:
            if isinstance(module, Module) and at in waiting:
                AWAITED[id(module)] = functools.partial(self._give_attribute, at)
                weakref.finalize(module, AWAITED.pop, id(module), None)
            elif isinstance(module, Module):
                AWAITED.pop(id(module), None)

    def _give_attribute(self, route: Route, name: str, value: Any) -> None:
        with init_scope():
            self.give((*route, name), value)


def _restoring(route: Route, target: Any, array: Any, kind: str) -> Callable[[], Any]:
    if isinstance(target, Stream) and kind == "iterator":
        return target.prepare_state(array.tobytes())
    saved = EagerTensor(array)
    if (
        isinstance(target, Variable)
        and kind == "variable"
        and target.cell.spec.is_compatible_with(saved)
    ):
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
        reached = [(at, each) for at, each in _reached(self._root) if not isinstance(each, Module)]
        restored = {id(each) for at, each in reached if at in self._unclaimed.claimed}
        if missing := ["/".join(at) for at, each in reached if id(each) not in restored]:
            raise AssertionError(f"The checkpoint has no value for {', '.join(missing)}.")
        return self

    def assert_consumed(self) -> Self:
        """Raise AssertionError unless the objects and the saved values match one for one."""
        if unused := ["/".join(at) for at in self._unclaimed.values]:
            raise AssertionError(f"Nothing has taken the saved values {', '.join(unused)}.")
        return self.assert_existing_objects_matched()

    def assert_nontrivial_match(self) -> Self:
        """Raise AssertionError if nothing was restored."""
        if not self._unclaimed.claimed - {("save_counter",)}:
            raise AssertionError("Nothing in the checkpoint matched.")
        return self

    def expect_partial(self) -> Self:
        """Accepted: minitf does not warn of values that go unused."""
        return self


class CheckpointManager:
    """Saves numbered checkpoints in a folder, and deletes all but the newest `max_to_keep`."""

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: PathLike,
        max_to_keep: int | None,
        *,
        checkpoint_name: str = "ckpt",
        init_fn: Callable[[], Any] | None = None,
    ) -> None:
        if max_to_keep is not None and max_to_keep < 1:
            raise ValueError(f"`max_to_keep` must be positive or None, not {max_to_keep}.")
        self.checkpoint, self.directory = checkpoint, os.fsdecode(directory)
        self._most, self._name, self._init_fn = max_to_keep, checkpoint_name, init_fn

    @property
    def checkpoints(self) -> list[str]:
        """The prefixes of those that are kept, oldest first."""
        return Listing(self.directory).prefixes()

    @property
    def latest_checkpoint(self) -> str | None:
        """The prefix of the newest, or None."""
        return latest_checkpoint(self.directory)

    def save(self, checkpoint_number: Any = None) -> str:
        """Write a checkpoint, and return its prefix."""
        count = self.checkpoint.save_counter.assign_add(1)
        number = int(count if checkpoint_number is None else checkpoint_number)
        path = self.checkpoint.write(os.path.join(self.directory, f"{self._name}-{number}"))
        Listing(self.directory).add(path, self._most)
        return path

    def restore_or_initialize(self) -> str | None:
        """Restore the newest and return its prefix, or else call `init_fn`."""
        if (latest := self.latest_checkpoint) is not None:
            self.checkpoint.restore(latest)
        elif self._init_fn is not None:
            self._init_fn()
        return latest


def latest_checkpoint(checkpoint_dir: PathLike) -> str | None:
    """The prefix of the checkpoint that was last saved in the folder, or None."""
    return next(reversed(Listing(os.fsdecode(checkpoint_dir)).prefixes()), None)
