"""minitf in miniature: trace a function, name it, build a pipeline on it, and vectorise that.

It needs only NumPy. Read it from the top: each step uses those before it, and says which of
minitf's files do the same job. Those paths are under `src/minitf/_src/`.
"""

import itertools
import weakref
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

# Step 1. Tensors and ops
#
# Python cannot show us what a function computes, but it lets us define `+`. So every operator
# calls an Op, and every Op goes through one method, which runs it or writes it down.
# In minitf: `graph/tensor.py`, `Op.apply` in `graph/op.py`, and `ops/elementwise.py`.


class Spec(NamedTuple):
    """What is known of a tensor without its value. A size of None is known only as it runs."""

    shape: tuple
    dtype: np.dtype


class Tensor:
    """An eager tensor has an array. A symbolic one has only the number of the node that made it."""

    def __init__(self, spec, array=None, number=None):
        self.spec, self.array, self.number = spec, array, number

    def __add__(self, other):
        return Elementwise(np.add)(self, constant(other, self.spec.dtype))

    def __mul__(self, other):
        return Elementwise(np.multiply)(self, constant(other, self.spec.dtype))

    def __lt__(self, other):
        return Elementwise(np.less)(self, constant(other, self.spec.dtype))

    def __bool__(self):
        if self.array is None:
            raise TypeError("A symbolic tensor has no value for Python's `if` to look at.")
        return bool(self.array)


def constant(value, dtype=None):
    if isinstance(value, Tensor):
        return value
    array = np.asarray(value, dtype)
    return Tensor(Spec(array.shape, array.dtype), array)


class Op:
    """A subclass has a `kernel`, which computes on arrays, and `infer`, which does so on specs."""

    batch = None  # Step 7 explains this rule.

    def __call__(self, *inputs):
        if tracing:
            return tracing[-1].record(self, inputs)
        return constant(self.kernel(*(x.array for x in inputs)))


@dataclass
class Elementwise(Op):
    kernel: np.ufunc

    def infer(self, x, y):
        # Broadcasting lines shapes up from the right, and stretches each size of 1.
        pairs = itertools.zip_longest(x.shape[::-1], y.shape[::-1], fillvalue=1)
        shape = [b if a == 1 else a for a, b in pairs]
        return Spec(tuple(shape[::-1]), self.kernel.resolve_dtypes((x.dtype, y.dtype, None))[-1])

    def batch(self, batched, *inputs):
        # Broadcasting must not line the axis of rows up with an axis of the other operand.
        pairs = list(zip(inputs, batched, strict=True))
        rank = max(len(x.spec.shape) - has_rows for x, has_rows in pairs)
        return self(*(Widen(rank)(x) if has_rows else x for x, has_rows in pairs))


@dataclass
class Widen(Op):
    """Puts axes of size 1 after the first, until each row has this rank."""

    rank: int

    def kernel(self, x):
        return x.reshape(self.infer(x).shape)

    def infer(self, x):
        return Spec((x.shape[0], *[1] * (self.rank + 1 - len(x.shape)), *x.shape[1:]), x.dtype)


@dataclass
class Sum(Op):
    axis: int  # Never negative.

    def kernel(self, x):
        return x.sum(self.axis, x.dtype)

    def infer(self, x):
        return Spec(x.shape[: self.axis] + x.shape[self.axis + 1 :], x.dtype)

    def batch(self, batched, x):
        return Sum(self.axis + 1)(x)


class Sort(Op):
    """Along the first axis. It is left without a batching rule, to show what happens then."""

    def kernel(self, x):
        return np.sort(x, axis=0)

    def infer(self, x):
        return x


# Step 2. Placeholders and a FuncGraph
#
# Call a function on a tensor that has no value, and its ops can only be written down. The list
# that they leave is the function, with all of Python's loops, calls and objects gone.
# In minitf: `FuncGraph.record` in `graph/func_graph.py`, and `graph/primitives.py`.

tracing = []  # The graphs being written. Ops go to the last.


class Node(NamedTuple):
    op: Op
    inputs: list  # The numbers of earlier nodes.


@dataclass
class Placeholder(Op):
    spec: Spec

    def infer(self):
        return self.spec


@dataclass
class Const(Op):
    array: np.ndarray

    def kernel(self):
        return self.array

    def infer(self):
        return Spec(self.array.shape, self.array.dtype)


class FuncGraph:
    def __init__(self):
        self.nodes = []

    def record(self, op, inputs):
        self.nodes.append(Node(op, [self.capture(x).number for x in inputs]))
        return Tensor(op.infer(*(x.spec for x in inputs)), number=len(self.nodes) - 1)

    def capture(self, x):
        """An eager tensor that the function uses becomes a constant in it."""
        return x if x.array is None else self.record(Const(x.array), [])


# Step 3. A named function in a registry
#
# An op's attributes are plain data, so an op that needs a function is given its name. The
# registry's references are weak: a name lasts while something holds the function, and no longer.
# In minitf: `functions/tracing.py`, `freeze` in `graph/function_def.py`, and `graph/registry.py`.

registry = weakref.WeakValueDictionary()
serial_numbers = itertools.count(1)


class Function:
    """One trace of a Python function of one tensor."""

    def __init__(self, python_function, spec):
        tracing.append(graph := FuncGraph())
        try:
            self.output = graph.capture(python_function(Placeholder(spec)()))
        finally:
            tracing.pop()
        self.spec, self.nodes = spec, graph.nodes
        self.name = f"{python_function.__name__.strip('<>')}_{next(serial_numbers)}"
        registry[self.name] = self

    def __str__(self):
        lines = (f"  %{n} = {op} of {inputs}" for n, (op, inputs) in enumerate(self.nodes))
        return "\n".join([f"{self.name}:", *lines, f"  return %{self.output.number}"])


# Step 4. The interpreter
#
# Nodes were recorded in the order in which they were made, so one pass computes them all.
# In minitf: `Plan.run` in `runtime/interpreter.py`.


def run(function, array):
    values = [array]  # Node 0 is the placeholder.
    for op, inputs in function.nodes[1:]:
        values.append(op.kernel(*(values[number] for number in inputs)))
    return values[function.output.number]


# Step 5. Datasets in variant tensors
#
# A stage of a pipeline describes its elements, and computes none until it is read. An op builds
# it and puts it in a *variant*: a scalar tensor that holds an object.
# Stages pass on *chunks*: many elements stacked in one array, for the price of one Python call.
# In minitf: `MakeDataset` in `data/variants.py`, and `MapDataset` in `data/stages/mapping.py`.


class MakeDataset(Op):
    def __init__(self, kind, *attributes):
        self.kind, self.attributes = kind, attributes

    def kernel(self, *variants):
        return np.array(self.kind(*(x.item() for x in variants), *self.attributes), object)


class RangeDataset:
    def __init__(self, stop):
        self.stop, self.spec, self.bounds = stop, Spec((), np.dtype(np.int64)), (stop, stop)

    def chunks(self, size):
        for start in range(0, self.stop, size):
            yield np.arange(start, min(start + size, self.stop), dtype=np.int64)


class MapDataset:
    def __init__(self, source, name):
        self.source, self.f = source, registry[name]  # From now on, the stage keeps it alive.
        self.spec, self.bounds = self.f.output.spec, source.bounds

    def chunks(self, size):
        on_chunk = vectorise(self.f)
        return (results(on_chunk, chunk, self.spec) for chunk in self.source.chunks(size))


class FilterDataset:
    def __init__(self, source, name):
        self.source, self.f = source, registry[name]
        self.spec, self.bounds = source.spec, (0, source.bounds[1])

    def chunks(self, size):
        on_chunk = vectorise(self.f)
        for chunk in self.source.chunks(size):
            if len(kept := chunk[results(on_chunk, chunk, self.f.output.spec)]):
                yield kept


def results(on_chunk, chunk, spec):
    """One for each element, even from a function that ignores its argument."""
    return np.broadcast_to(run(on_chunk, chunk), (len(chunk), *spec.shape))


# Step 6. Cardinality
#
# Each stage above set `bounds`, the least and the most elements that it can have, from its
# source's. Nothing was read. The length is known when the two meet.
# In minitf: `DatasetCardinality` in `data/variants.py`, and `Bounds` in `data/bounds.py`.

UNKNOWN = -2


class DatasetCardinality(Op):
    def kernel(self, variant):
        low, high = variant.item().bounds
        return np.int64(low if low == high else UNKNOWN)


# Step 7. Vectorising
#
# The function was traced for one element, and a chunk has many. So trace it again, on a
# placeholder with an extra first axis of rows. A value is *batched* if it has that axis. An op
# that reads one is replaced by what its `batch` rule calls, or by a loop if it has no rule.
# In minitf: `transforms/vectorise.py`, and `ForEachRow` in `transforms/row_loop.py`.


def stacked(spec):
    return Spec((None, *spec.shape), spec.dtype)


@dataclass
class ForEachRow(Op):
    op: Op
    batched: list

    def kernel(self, *arrays):
        count = len(arrays[self.batched.index(True)])
        rows = (x if b else [x] * count for x, b in zip(arrays, self.batched, strict=True))
        return np.stack([self.op.kernel(*row) for row in zip(*rows, strict=True)])

    def infer(self, *specs):
        pairs = zip(specs, self.batched, strict=True)
        return stacked(self.op.infer(*(Spec(x.shape[b:], x.dtype) for x, b in pairs)))


def vectorise(function):
    def vectorised(chunk):
        values, is_batched = [chunk], [True]
        for op, numbers in function.nodes[1:]:
            inputs, batched = [values[n] for n in numbers], [is_batched[n] for n in numbers]
            if not any(batched):
                values.append(op(*inputs))  # It is the same for every row, so once will do.
            elif op.batch:
                values.append(op.batch(batched, *inputs))
            else:
                values.append(ForEachRow(op, batched)(*inputs))
            is_batched.append(any(batched))
        return values[function.output.number]

    return Function(vectorised, stacked(function.spec))


# Step 8. The API
#
# What users see is a thin wrapper: each method traces its function, if it has one, and calls an op.
# In minitf: `map` in `data/api/methods/mapping.py`, and `Stream` in `data/reading/streams.py`.


class Dataset:
    def __init__(self, variant):
        self.variant, self.stage = variant, variant.array.item()

    @staticmethod
    def range(stop):
        return Dataset(MakeDataset(RangeDataset, max(stop, 0))())

    def map(self, python_function):
        function = Function(python_function, self.stage.spec)
        return Dataset(MakeDataset(MapDataset, function.name)(self.variant))

    def filter(self, python_function):
        function = Function(python_function, self.stage.spec)
        return Dataset(MakeDataset(FilterDataset, function.name)(self.variant))

    def cardinality(self):
        return int(DatasetCardinality()(self.variant).array)

    def as_numpy_iterator(self, chunk_size=1024):
        for chunk in self.stage.chunks(chunk_size):
            yield from chunk
