"""Adapters: each turns one kind of training data into a Dataset of batches."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes, nest
from minitf._src.core.specs import CompositeTensor, TensorSpec
from minitf._src.data.api import grouping
from minitf._src.data.api.experimental import assert_cardinality
from minitf._src.functions.structure import as_value
from minitf._src.graph.tensor import Operand
from minitf._src.ops.casting import cast
from minitf._src.training.background import Loading, loaded
from minitf.data import Dataset

_DEFAULT_BATCH_SIZE = 32


class Plan(NamedTuple):
    """What the caller asked for, as far as it concerns an adapter."""

    batch_size: int | None
    steps: int | None
    passes: int
    shuffle: bool
    loading: Loading


class Adapter:
    dataset: Dataset
    size: int | None = None
    restarts = False  # Whether each epoch gets a new iterator.

    def get_dataset(self) -> Dataset:
        """The batches."""
        return self.dataset

    def get_size(self) -> int | None:
        """The batches in one pass over arrays or a sequence, and otherwise None."""
        return self.size

    def on_epoch_end(self) -> None:
        pass


def adapt(x: Any, y: Any, sample_weight: Any, plan: Plan) -> Adapter:
    is_sequence = hasattr(x, "__getitem__") and hasattr(x, "__len__")
    is_stream = (is_sequence or isinstance(x, Iterable) or callable(x)) and not _is_arrays(x)
    if not (isinstance(x, Dataset | Iterator) or is_stream):
        return ArrayAdapter(x, y, sample_weight, plan)
    if y is not None or sample_weight is not None:
        raise ValueError(
            "With a Dataset, a generator or a sequence, leave out `y` and `sample_weight`, and "
            "have it yield (x, y) or (x, y, sample_weight)."
        )
    if isinstance(x, Dataset):
        return DatasetAdapter(x, plan)
    if isinstance(x, Iterator):
        return GeneratorAdapter(x, plan)
    return SequenceAdapter(x, plan) if is_sequence else DatasetAdapter(_from_passes(x), plan)


def _is_arrays(value: Any) -> bool:
    is_array = hasattr(value, "__array__") or isinstance(value, CompositeTensor | str)
    return is_array or isinstance(value, list | tuple | Mapping)


def _is_input(value: Any) -> bool:
    return bool(getattr(value, "ndim", 0)) or isinstance(value, Mapping)


def _as_tensors(value: Any) -> Any:
    """A nest of tensors. As in Keras, NumPy's floats become float32."""
    if isinstance(value, list) and value and all(map(_is_input, value)):
        value = tuple(value)  # Several inputs, and not the rows of one.
    if nest.is_nested(value) and not isinstance(value, list):
        return nest.map_children(_as_tensors, value)
    tensor = as_value(value)
    is_wide = not isinstance(value, Operand) and getattr(tensor, "dtype", None) is dtypes.float64
    return cast(tensor, dtypes.float32) if is_wide else tensor


class ArrayAdapter(Adapter):
    def __init__(self, x: Any, y: Any, sample_weight: Any, plan: Plan) -> None:
        parts = {"x": x, "y": y, "sample_weight": sample_weight}
        parts = {name: _as_tensors(part) for name, part in parts.items() if part is not None}
        if "sample_weight" in parts and "y" not in parts:
            raise ValueError("`sample_weight` needs `y`.")
        count = _common_length(parts)
        is_bare = len(parts) == 1 and not isinstance(parts["x"], tuple)
        rows = Dataset.from_tensor_slices(parts["x"] if is_bare else tuple(parts.values()))
        rows = rows.shuffle(count) if plan.shuffle else rows
        default = math.ceil(count / plan.steps) if plan.steps else _DEFAULT_BATCH_SIZE
        batches = rows.batch(plan.batch_size or default)
        if not plan.batch_size and plan.steps and len(batches) < plan.steps <= count:
            # No one size gives that many steps, as with 5 rows in 4.
            sizes = list(map(len, np.array_split(np.arange(count), plan.steps)))
            batches = grouping.batch_by_turns(rows, sizes, drop_remainder=False)
        self.dataset, self.size = batches.repeat(plan.passes), len(batches)


def _common_length(parts: dict[str, Any]) -> int:
    lengths = {
        name + path: leaf.shape[0] if leaf.shape.rank else "no"
        for name, part in parts.items()
        for path, leaf in nest.flatten_with_paths(part)
        if leaf is not None
    }
    if len(set(lengths.values())) != 1 or {0, "no"} & set(lengths.values()):
        listed = ", ".join(f"{name} has {length} rows" for name, length in lengths.items())
        raise ValueError(
            "All arrays need the same number of rows, and cannot be empty, but "
            f"{listed or 'there are none'}."
        )
    return next(iter(lengths.values()))  # type: ignore[return-value]


class DatasetAdapter(Adapter):
    def __init__(self, dataset: Dataset, plan: Plan) -> None:
        self.dataset, self.restarts = dataset, plan.steps in (None, int(dataset.cardinality()))


def _from_batches(batches: Callable[[], Iterable[Any]], sample: Any) -> Dataset:
    def spec(tensor: Any) -> Any:
        if isinstance(tensor, CompositeTensor):
            return tensor.spec.unstacked().stacked()  # type: ignore[attr-defined]
        return None if tensor is None else TensorSpec([None] * len(tensor.shape), tensor.dtype)

    signature = nest.map_leaves(spec, _as_tensors(sample))
    return Dataset.from_generator(batches, output_signature=signature)


def _from_passes(source: Any) -> Dataset:
    """From what can be read again and again: a generator function, or torch's DataLoader."""
    start = source.__iter__ if isinstance(source, Iterable) else source
    if not (peeked := list(itertools.islice(start(), 1))):
        raise ValueError(f"{source!r} is empty.")
    return _from_batches(start, peeked[0])


class GeneratorAdapter(Adapter):
    def __init__(self, generator: Iterator[Any], plan: Plan) -> None:
        if not (peeked := list(itertools.islice(generator, 1))):
            raise ValueError("The generator is empty. If it has been used before, make a new one.")
        batches = itertools.chain(peeked, generator)
        self.dataset = _from_batches(lambda: batches, peeked[0])
        if plan.loading.is_in_background:  # A generator has one place, so one thread serves it.
            self.dataset = self.dataset.prefetch(plan.loading.max_queue_size)


class SequenceAdapter(Adapter):
    restarts = True

    def __init__(self, sequence: Any, plan: Plan) -> None:
        self.sequence, self.size = sequence, len(sequence)
        if not self.size:
            raise ValueError("The sequence is empty: its __len__ is 0.")
        order = Dataset.range(self.size)
        order = order.shuffle(self.size) if plan.shuffle else order

        def batches() -> Iterator[Any]:
            return loaded(sequence, map(int, order.as_numpy_iterator()), plan.loading)

        self.dataset = _from_batches(batches, sequence[0]).apply(assert_cardinality(self.size))

    def on_epoch_end(self) -> None:
        if hasattr(self.sequence, "on_epoch_end"):
            self.sequence.on_epoch_end()
