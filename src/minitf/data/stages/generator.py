"""The stage that reads a Python generator."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from minitf.core import nest
from minitf.core.arrays import Array
from minitf.core.errors import InvalidArgumentError, from_python
from minitf.core.specs import TensorSpec, TypeSpec
from minitf.data.chunks import END, Chunk
from minitf.data.cursor import Cursor
from minitf.data.dataset_op import DatasetOp
from minitf.functions.structure import conform, flat_specs
from minitf.graph.op import Effect
from minitf.graph.scope import init_scope
from minitf.graph.tensor import Tensor


class GeneratorDataset(DatasetOp):
    generator: Callable[..., Iterable[Any]]
    args: tuple[Tensor, ...]
    signature: Any
    own_effect = Effect.CALLS_PYTHON
    can_fail = True

    def infer_specs(self) -> Sequence[TensorSpec]:
        return flat_specs(self.signature)

    def read(self, cursor: Cursor, need: int, room: int) -> Chunk:
        if cursor.state is None:
            cursor.state = self._items()
        rows: list[list[Array]] = []
        failures = []
        with init_scope():
            try:
                for item in itertools.islice(cursor.state, need):
                    try:
                        rows.append(self._components(item))
                    except (TypeError, ValueError, OverflowError) as error:
                        message = f"Element {cursor.position + len(rows)} of the generator: {error}"
                        failures.append(self.failed(InvalidArgumentError(message)))
                        break
            except Exception as error:
                failures.append(self.failed(from_python(error, "The generator"), is_fault=True))
        return Chunk.join([Chunk.of_rows(rows), *failures]) or END

    def _items(self) -> Iterator[Any]:
        yield from self.generator(*(argument.numpy() for argument in self.args))

    def _components(self, item: Any) -> list[Array]:
        if type(self.signature) is TensorSpec:
            return _arrays(self.signature, item)
        arrays: list[Array] = []
        nest.map_leaves(lambda spec, leaf: arrays.extend(_arrays(spec, leaf)), self.signature, item)
        return arrays


def _arrays(spec: TypeSpec | None, value: Any) -> list[Array]:
    """Copies, because the generator may refill what it yielded."""
    if spec is None:
        return []
    if isinstance(spec, TensorSpec) and spec.dtype.is_numeric:
        is_numpy = isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "fiub"
        if is_numpy or type(value) is int:  # The common cases, at a tenth of the cost.
            array = np.array(value, spec.dtype.storage)
            if array.shape == spec.shape.dims or spec.shape.is_compatible_with(array.shape):
                return [array]
    return [tensor.array for tensor in conform(value, spec, "by `output_signature`, it")]
