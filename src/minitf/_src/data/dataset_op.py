"""`DatasetOp`: one stage of a pipeline, and the value inside a dataset's variant tensor."""

from __future__ import annotations

import dataclasses
import enum
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias, dataclass_transform

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, contents
from minitf._src.core.errors import OpError
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.core.tasks import Task as Task
from minitf._src.data.bounds import ANY_LENGTH, BatchSizes, Bounds
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.epochs import Epochs
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.node import Origin
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import EagerTensor

if TYPE_CHECKING:
    from minitf._src.data.reading.cursor import Cursor

Reading: TypeAlias = Task[Chunk] | Chunk


class Access(enum.IntEnum):
    """Whether `gather` works."""

    IN_ORDER = 0  # It does not.
    INDEXED = 1  # It does, but has effects or is slow.
    DIRECT = 2  # It is pure and takes constant time, so it may stand in for reading.


@dataclasses.dataclass(frozen=True)
class Traits:
    """What is true of a stage or of any stage before it."""

    effect: Effect
    can_fail: bool
    is_random: bool
    assumes_elements: bool  # Its bounds rest on something repeated for ever not being empty.
    settings: dict[str, Any]  # From `with_options`.


@dataclass_transform(frozen_default=True, eq_default=False)
class DatasetOp(Savable):
    """A subclass's annotated fields are its arguments, and it becomes a frozen dataclass.

    What follows from the arguments is worked out once, when the stage is built, from the same
    facts about its inputs. So nothing recurses, however long the pipeline.

    While tracing, a stage is built as a *sketch*, only for those facts: its tensors are symbolic,
    and its `int` arguments are None where they are not known yet.

    >>> class Twice(tf.extend.DatasetOp):
    ...     source: tf.extend.DatasetOp
    ...     def read(self, cursor, need, room):
    ...         chunk = yield cursor.source.read(1, room)
    ...         return chunk[np.arange(len(chunk)).repeat(2)] if chunk else tf.extend.END
    >>> ds = tf.data.Dataset.range(2)
    >>> [int(x) for x in ds.from_op(Twice, ds.element_spec, source=ds)]
    [0, 0, 1, 1]
    """

    own_effect: ClassVar[Effect] = Effect.NONE
    can_fail: ClassVar[bool] = False  # Whether it can make failures of its own.
    integer_fields: ClassVar[set[str]]
    origins: ClassVar[tuple[Origin, ...]] = ()  # The lines of the program that it stands for.

    if TYPE_CHECKING:

        @property
        def inputs(self) -> Sequence[DatasetOp]: ...
        @property
        def specs(self) -> tuple[TensorSpec, ...]: ...
        @property
        def bounds(self) -> Bounds: ...
        @property
        def batch_sizes(self) -> BatchSizes | None: ...  # None unless it yields batches.
        @property
        def access(self) -> Access: ...
        @property
        def traits(self) -> Traits: ...

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls)
        fields = dataclasses.fields(cls)  # type: ignore[arg-type]
        cls.integer_fields = {field.name for field in fields if field.type in (int, "int")}

    def __post_init__(self) -> None:
        facts = self.__dict__
        is_settled = all(facts[name] is not None for name in self.integer_fields)
        facts["inputs"] = self.arguments_of_type(DatasetOp)
        if is_settled:
            self.check()
        facts["specs"] = tuple(self.infer_specs())
        facts["traits"] = self.infer_traits()
        facts["batch_sizes"] = self.infer_batch_sizes() if is_settled else None
        facts["bounds"] = self.infer_bounds() if is_settled else ANY_LENGTH
        is_indexed = is_settled and self.bounds.is_exact
        facts["access"] = self.infer_access() if is_indexed else Access.IN_ORDER

    # What is known when it is built.

    def check(self) -> None:
        """Raise ValueError for an argument that can never work."""

    def infer_specs(self) -> Sequence[TensorSpec]:
        """The spec of each component of an element."""
        return self.inputs[0].specs

    def infer_bounds(self) -> Bounds:
        return ANY_LENGTH

    def infer_batch_sizes(self) -> BatchSizes | None:
        sizes = [source.batch_sizes for source in self.inputs if source.batch_sizes]
        return (sizes[0].thinned() if len(set(sizes)) == 1 else BatchSizes()) if sizes else None

    def infer_access(self) -> Access:
        """Asked only if the length is known."""
        return Access.IN_ORDER

    def infer_traits(self) -> Traits:
        effect = max([self.own_effect, *[function.effect for function in self.functions]])
        can_fail, is_random, assumes = self.can_fail, self.epochs_drawn is not None, False
        settings: dict[str, Any] = {}
        for source in self.inputs:
            settings |= source.traits.settings
        for source in (*self.inputs, *self.held):
            theirs = source.traits
            effect = max(effect, theirs.effect)
            can_fail |= theirs.can_fail
            is_random |= theirs.is_random
            assumes |= theirs.assumes_elements
        return Traits(effect, can_fail, is_random, assumes, settings)

    # Reading. Each of these returns its result, or is a task.

    def start(self) -> Any:
        """The `state` of a new cursor: plain data, for what its position does not tell."""
        return None

    def read(self, cursor: Cursor, need: int, room: int) -> Reading:
        """Some elements from `cursor.position` on, or END.

        `need` elements will surely be consumed, and pure work may go on to fill `room`. The
        cursor asks again if there are too few, and keeps any that are too many.
        """
        raise NotImplementedError(f"{self.type} cannot be read.")

    def skip(self, cursor: Cursor, count: int) -> Any:
        """Pass over up to `count` elements without computing them, and say how many."""
        return NotImplemented

    def gather(self, cursor: Cursor, indices: Array) -> Reading:
        """The elements at these indices, which are in range. There is at least one."""
        raise NotImplementedError(f"{self.type} has no random access.")

    def failed(self, error: OpError, is_fault: bool = False) -> Chunk:
        return Chunk.failed(error, self.specs, is_fault)

    # Its parts.

    @property
    def type(self) -> str:
        return self.__class__.__name__

    @property
    def arguments(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in dataclasses.fields(self)}  # type: ignore[arg-type]

    def arguments_of_type(self, kind: Any) -> list[Any]:
        found = []
        for name in self.__dataclass_fields__:  # type: ignore[attr-defined]
            value = self.__dict__.get(name)
            if isinstance(value, kind):
                found.append(value)
            elif value.__class__ is tuple and value and isinstance(value[0], kind):
                found += [item for item in value if isinstance(item, kind)]
        return found

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return ()

    @property
    def epochs_drawn(self) -> Any:
        """If the stage is random, its `Epochs`."""
        return None

    @property
    def held(self) -> list[DatasetOp]:
        """The datasets among its tensors: captured by its function, or sliced as elements."""
        return []

    def with_inputs(self, inputs: Sequence[DatasetOp]) -> Self:
        if all(new is old for new, old in zip(inputs, self.inputs, strict=True)):
            return self
        unused, changes = iter(inputs), dict[str, Any]()
        for name, value in self.arguments.items():
            if isinstance(value, DatasetOp):
                changes[name] = next(unused)
            elif isinstance(value, tuple) and value and isinstance(value[0], DatasetOp):
                changes[name] = tuple(next(unused) for _ in value)
        return self.replace(**changes)

    def replace(self, **changes: Any) -> Self:
        changed = dataclasses.replace(self, **changes)  # type: ignore[type-var]
        vars(changed)["origins"] = self.origins
        return changed

    def __repr__(self) -> str:
        return f"<{self.type}>"


def datasets_in(tensors: Sequence[Any]) -> list[DatasetOp]:
    boxes = (x.array for x in tensors if x.dtype is dtypes.variant and isinstance(x, EagerTensor))
    return [held for box in boxes for held in contents(box).flat if isinstance(held, DatasetOp)]


def stages(dataset: DatasetOp, with_held: bool = False) -> Iterator[DatasetOp]:
    """Every stage of the pipeline once, each after its inputs."""
    seen, path = {dataset}, [(dataset, iter([*dataset.inputs, *(dataset.held * with_held)]))]
    while path:
        stage, unvisited = path[-1]
        source = next((each for each in unvisited if each not in seen), None)
        if source is None:
            path.pop()
            yield stage
        else:
            seen.add(source)
            path.append((source, iter([*source.inputs, *(source.held * with_held)])))


def epochs_of(dataset: DatasetOp) -> list[Epochs]:
    """Those of every random stage."""
    random = stages(dataset, with_held=True) if dataset.traits.is_random else ()
    return list(dict.fromkeys(each for stage in random if (each := stage.epochs_drawn)))


class Passthrough(DatasetOp):
    """The family of stages whose elements are their source's, one for one."""

    source: DatasetOp

    def infer_bounds(self) -> Bounds:
        return self.source.bounds

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.source.batch_sizes

    def infer_access(self) -> Access:
        return self.source.access

    def read(self, cursor: Cursor, need: int, room: int) -> Task[Chunk]:
        return (yield cursor.source.read(need, room)) or END

    def gather(self, cursor: Cursor, indices: Array) -> Task[Chunk]:
        return (yield cursor.source.gather(indices))


class OpaqueDataset(DatasetOp):
    """Stands, in a sketch, for a dataset of which only these facts are known."""

    output_specs: tuple[TensorSpec, ...]
    length: Bounds = ANY_LENGTH
    sizes: BatchSizes | None = None

    def infer_specs(self) -> Sequence[TensorSpec]:
        return self.output_specs

    def infer_bounds(self) -> Bounds:
        return self.length

    def infer_batch_sizes(self) -> BatchSizes | None:
        return self.sizes
