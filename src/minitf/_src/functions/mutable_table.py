"""A lookup table that changes: a dict, which traced code reaches by calling back into Python."""

import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.dtypes import as_dtype
from minitf._src.core.errors import InvalidArgumentError
from minitf._src.core.specs import TensorSpec
from minitf._src.functions.python_calls import call_python
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.text.initializers import known_array


class MutableHashTable:
    """Maps keys to values shaped like `default_value`. A `map` that uses it is not vectorised."""

    __iter__ = None  # Or Python would try to look up 0, 1, 2, ... for ever.

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: TensorLike,
        name: str = "MutableHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        self.name, self.is_checkpointed = name, checkpoint
        self.key_dtype, self.value_dtype = as_dtype(key_dtype), as_dtype(value_dtype)
        if self.key_dtype not in (dtypes.string, dtypes.int64, dtypes.int32):
            raise TypeError(f"Keys must be strings, int64 or int32, not {self.key_dtype!r}.")
        self._default = known_array(default_value, self.value_dtype, "default_value")
        self._pairs: dict[Any, Any] = {}
        self._lock = threading.Lock()

    def _call(self, method: Any, arguments: list[Tensor], results: Any) -> Any:
        def locked(*tensors: Tensor) -> Any:
            with self._lock:
                return method(*(tensor.array for tensor in tensors))

        locked.__name__ = f"{self.name}.{method.__name__}"
        return call_python(locked, arguments, results, has_gradient=False)

    def _listed(self, keys: Any) -> list[Any]:
        return keys.ravel().tolist()

    def _values(self, listed: Any, shape: Any) -> Tensor:
        array = np.array(list(listed), self.value_dtype.storage)
        return EagerTensor(array.reshape((*shape, *self._default.shape)))

    def lookup(
        self,
        keys: TensorLike,
        dynamic_default_values: TensorLike | None = None,
        name: str | None = None,
    ) -> Tensor:
        """The value of each key. The default may be given here, once or for each key."""

        def lookup(keys: Any, default: Any) -> Tensor:
            defaults = np.broadcast_to(default, keys.shape + self._default.shape)
            rows = defaults.reshape(keys.size, *self._default.shape).tolist()
            return self._values(map(self._pairs.get, self._listed(keys), rows), keys.shape)

        keys = convert_to_tensor(keys, self.key_dtype)
        default = self._default if dynamic_default_values is None else dynamic_default_values
        spec = TensorSpec(keys.shape + self._default.shape, self.value_dtype)
        return self._call(lookup, [keys, convert_to_tensor(default, self.value_dtype)], spec)

    __getitem__ = lookup

    def insert(self, keys: TensorLike, values: TensorLike, name: str | None = None) -> None:
        """Give each key its value, in place of any that it had."""

        def insert(keys: Any, values: Any) -> None:
            if values.shape != (wanted := keys.shape + self._default.shape):
                raise ValueError(f"The values must have the shape {wanted}, not {values.shape}.")
            rows = values.reshape(keys.size, *self._default.shape).tolist()
            self._pairs.update(zip(self._listed(keys), rows, strict=True))

        pair = [
            convert_to_tensor(keys, self.key_dtype),
            convert_to_tensor(values, self.value_dtype),
        ]
        self._call(insert, pair, None)

    def remove(self, keys: TensorLike, name: str | None = None) -> None:
        """Forget those of the keys that are in the table."""

        def remove(keys: Any) -> None:
            for key in self._listed(keys):
                self._pairs.pop(key, None)

        self._call(remove, [convert_to_tensor(keys, self.key_dtype)], None)

    def size(self, name: str | None = None) -> Tensor:
        """The number of keys."""

        def size() -> int:
            return len(self._pairs)

        return self._call(size, [], TensorSpec([], dtypes.int64))

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All the keys and their values."""

        def export() -> tuple[Tensor, Tensor]:
            keys = EagerTensor(np.array(list(self._pairs), self.key_dtype.storage))
            return keys, self._values(self._pairs.values(), [len(self._pairs)])

        values = TensorSpec([None, *self._default.shape], self.value_dtype)
        return self._call(export, [], (TensorSpec([None], self.key_dtype), values))

    def prepare_contents(self, keys: Tensor, values: Tensor) -> Callable[[], None]:
        """What makes these the only pairs. Raises ValueError at once if they do not fit."""
        wanted = TensorSpec([len(keys), *self._default.shape], self.value_dtype)
        if keys.spec != TensorSpec([len(keys)], self.key_dtype) or values.spec != wanted:
            raise ValueError(f"{self.name} cannot map {keys.spec.brief} to {values.spec.brief}.")
        pairs = dict(zip(self._listed(keys.array), values.array.tolist(), strict=True))
        return functools.partial(setattr, self, "_pairs", pairs)


class DenseHashTable(MutableHashTable):
    """A MutableHashTable that refuses two keys, which TensorFlow uses to mark its buckets.

    `export` gives only the pairs, and `initial_num_buckets` changes nothing.
    """

    def __init__(
        self,
        key_dtype: Any,
        value_dtype: Any,
        default_value: TensorLike,
        empty_key: TensorLike,
        deleted_key: TensorLike,
        initial_num_buckets: int | None = None,
        name: str = "MutableDenseHashTable",
        checkpoint: bool = True,
        experimental_is_anonymous: bool = False,
    ) -> None:
        super().__init__(key_dtype, value_dtype, default_value, name, checkpoint)
        given = {"empty_key": empty_key, "deleted_key": deleted_key}
        marks = {role: known_array(key, self.key_dtype, role) for role, key in given.items()}
        if any(key.ndim for key in marks.values()):
            raise NotImplementedError("minitf's tables have scalar keys, not vectors.")
        self._reserved = {key.item(): role for role, key in marks.items()}
        if len(self._reserved) < len(marks):
            raise InvalidArgumentError("`empty_key` and `deleted_key` must differ.")

    def _listed(self, keys: Any) -> list[Any]:
        listed = super()._listed(keys)
        for key, role in self._reserved.items():
            if key in listed:
                raise InvalidArgumentError(f"{key!r} is the table's `{role}`, and cannot be used.")
        return listed

    insert_or_assign, erase = MutableHashTable.insert, MutableHashTable.remove
