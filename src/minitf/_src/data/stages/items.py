"""The stage that reads any Python object with `__len__` and `__getitem__`."""

import contextlib
from collections.abc import Sequence
from dataclasses import field
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.archive.callbacks import Foreign
from minitf._src.core import errors, nest
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.data.dataset_op import Reading
from minitf._src.data.reading.chunks import Chunk, Failure
from minitf._src.data.reading.cursor import Cursor
from minitf._src.data.stages.indexed import IndexedSource
from minitf._src.functions.structure import conform, flat_specs
from minitf._src.graph.op import Effect
from minitf._src.graph.scope import init_scope

# What each kind of NumPy value may become without losing more than precision.
_WIDENINGS = {"b": "biufc", "i": "iufc", "u": "iufc", "f": "fc", "c": "c"}


class ItemDataset(IndexedSource):
    items: Foreign = field(repr=False)
    length: int  # type: ignore[misc]
    signature: Any  # type: ignore[misc]
    own_effect = Effect.CALLS_PYTHON

    @cached_property
    def edges(self) -> Array:
        return np.array([0, self.length])

    def infer_specs(self) -> Sequence[TensorSpec]:
        return flat_specs(self.signature)

    def read(self, cursor: Cursor, need: int, room: int) -> Reading:
        return super().read(cursor, need, need)

    def fetch(self, cursor: Cursor, indices: Array) -> Chunk:
        """In the order given, since a call may have effects."""
        listed, rows, failures = indices.tolist(), [], {}
        with init_scope():
            together = self._all_at_once(listed)
            for place, index in enumerate(listed):
                try:
                    item = together[place] if together else item_of(self.items.value, index)
                    rows.append(self._components(item, index))
                except errors.OpError as error:
                    failures[place] = Failure(error)
        return Chunk.of_rows(rows).among(failures, self.specs)

    def _all_at_once(self, indices: list[int]) -> Sequence[Any] | None:
        """PyTorch's protocol for many items. If that fails, asking for each tells which it was."""
        source = self.items.value
        # A subclass that changes only `__getitem__` would be bypassed.
        owner = next(
            (k for k in type(source).__mro__ if {"__getitem__", "__getitems__"} & vars(k).keys()),
            object,
        )
        if len(indices) > 1 and vars(owner).get("__getitems__"):
            with contextlib.suppress(Exception):
                items = source.__getitems__(indices)
                return items if isinstance(items, list) and len(items) == len(indices) else None
        return None

    def _components(self, item: Any, index: int) -> list[Array]:
        arrays: list[Array] = []
        try:
            nest.map_leaves(lambda spec, x: arrays.extend(_arrays(spec, x)), self.signature, item)
        except (TypeError, ValueError, OverflowError) as error:
            raise errors.InvalidArgumentError(
                f"Item {index} of the source does not fit: {error} If items differ, as in their "
                "lengths, give from_source an `element_spec` that covers them all."
            ) from None
        return arrays


def item_of(source: Any, index: int) -> Any:
    who = f"Item {index} of the source"
    try:
        return source[index]
    except ImportError:
        raise
    except (ConnectionError, TimeoutError) as error:
        raise errors.UnavailableError(f"{who} cannot be reached: {error!r}") from error
    except (StopIteration, errors.OutOfRangeError) as error:  # It must not pass for the end.
        raise errors.UnknownError(f"{who} raised {error!r}") from error
    except Exception as error:
        raise errors.from_python(error, who) from error


def _arrays(spec: TypeSpec | None, value: Any) -> list[Array]:
    """Copies, since the source may refill its own. No cast may change a value but by rounding."""
    if spec is None:
        if value is not None:
            raise TypeError(f"it has {value!r:.80} where the first has None.")
        return []
    if isinstance(spec, TensorSpec) and (kind := spec.dtype.storage.kind) in "biufc":
        given = np.asarray(value)
        if kind in _WIDENINGS.get(given.dtype.kind, "") or not given.size:
            value = given.astype(spec.dtype.storage)
            if kind in "iu" and value.dtype != given.dtype and (value != given).any():
                raise OverflowError(f"{given} is out of the range of {spec.dtype.name}.")
            if value.shape == spec.shape.dims or spec.shape.is_compatible_with(value.shape):
                return [value]
        elif given.dtype.kind in _WIDENINGS:
            raise TypeError(f"it has {given.dtype} where {spec.dtype.name} is wanted.")
    return [tensor.array for tensor in conform(value, spec, "a value")]
