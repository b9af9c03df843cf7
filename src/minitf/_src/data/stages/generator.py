"""The stage that reads a Python generator."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import interrupts, nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError, from_python
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.data.dataset_op import DatasetOp
from minitf._src.data.reading.chunks import END, Chunk
from minitf._src.data.reading.cursor import Cursor
from minitf._src.functions.structure import conform, flat_specs
from minitf._src.graph.op import Effect
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import Tensor

Converter = Callable[[Any], list[Array]]


class GeneratorDataset(DatasetOp):
    generator: Callable[..., Iterable[Any]]
    args: tuple[Tensor, ...]
    signature: Any
    own_effect = Effect.CALLS_PYTHON
    can_fail = True

    def infer_specs(self) -> Sequence[TensorSpec]:
        return flat_specs(self.signature)

    def read(self, cursor: Cursor, need: int, room: int) -> Chunk:
        rows: list[list[Array]] = []
        failures, components = [], self._components
        with init_scope():
            try:
                if cursor.state is None:
                    cursor.state = iter(())  # It stays so if the call raises.
                    cursor.state = iter(self.generator(*(x.numpy() for x in self.args)))
                for item in itertools.islice(cursor.state, need):
                    try:
                        rows.append(components(item))
                    except (TypeError, ValueError, OverflowError) as error:
                        message = f"Element {cursor.position + len(rows)} of the generator: {error}"
                        failures.append(self.failed(InvalidArgumentError(message)))
                        break
                    if interrupts.waiting:
                        break
            except Exception as error:
                failures.append(self.failed(from_python(error, "The generator"), is_fault=True))
        return Chunk.join([Chunk.of_rows(rows), *failures]) or END

    @cached_property
    def _components(self) -> Converter:
        return _converter(self.signature)


def _converter(signature: Any) -> Converter:
    """From a yielded value to its arrays: copies, since the generator may refill its own."""
    if not nest.is_nested(signature):
        return _leaf_converter(signature) if signature else lambda _: []
    parts = {key: _converter(child) for key, child in nest.children(signature).items()}

    shallow = nest.with_children(signature, dict.fromkeys(parts))

    def convert(item: Any) -> list[Array]:
        values: Any = item
        if not (type(item) is type(signature) is tuple and len(item) == len(parts)):
            values = []
            nest.map_leaves(lambda _, value: values.append(value), shallow, item)
        return [x for part, value in zip(parts.values(), values, strict=True) for x in part(value)]

    return convert


def _leaf_converter(spec: TypeSpec) -> Converter:
    def in_general(value: Any) -> list[Array]:
        return [tensor.array for tensor in conform(value, spec, "by `output_signature`, it")]

    if not isinstance(spec, TensorSpec) or spec.dtype.storage.hasobject:
        return in_general
    storage, dims = spec.dtype.storage, spec.shape.dims

    def convert(value: Any) -> list[Array]:
        """As in TensorFlow, whatever NumPy can cast will do. `in_general` explains the rest."""
        try:
            array = np.array(value, storage)
        except (TypeError, ValueError):
            return in_general(value)
        fits = array.shape == dims or spec.shape.is_compatible_with(array.shape)
        return [array] if fits else in_general(array)

    return convert
