"""Lookup tables. They never change once built, so looking up is pure and can be saved."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, objects
from minitf._src.core.dtypes import BY_STORAGE, DType, as_dtype
from minitf._src.core.errors import FailedPreconditionError, InvalidArgumentError
from minitf._src.core.hints import DTypeLike
from minitf._src.core.missing import NamesMissingMethods
from minitf._src.core.packed import Packed
from minitf._src.core.savable import Savable
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.strings.index import StringIndex
from minitf._src.graph.examples import Draw, Example
from minitf._src.graph.packing import TakesPacked
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import TensorLike, convert_to_tensor, from_array, static_int
from minitf._src.ops.dispatch import on_values
from minitf._src.ops.text.families import PerItem
from minitf._src.ops.text.formatting import AsString
from minitf._src.ops.text.hashing import StringToHashBucketFast
from minitf._src.ops.text.initializers import TableInitializer, known_array

_KEY_DTYPES = (dtypes.string, dtypes.int64, dtypes.int32)


@dataclass(frozen=True, eq=False, repr=False)
class HashTable(Savable):
    keys: Array  # Distinct and, if they are integers, sorted.
    values: Array  # One for each key, and then the default.

    @staticmethod
    def of(keys: Array, values: Array, default: Array) -> "HashTable":
        """The table of the pairs, among which a key may recur only with the same value."""
        places: dict[Any, int] = {}
        firsts = list(map(places.setdefault, keys.tolist(), itertools.count()))
        for later in np.flatnonzero(np.arange(len(keys)) != firsts).tolist():
            if values[later] != values[firsts[later]]:
                raise FailedPreconditionError(
                    f"The key {keys.item(later)!r} is in the table twice, with the values "
                    f"{values.item(firsts[later])!r} and {values.item(later)!r}."
                )
        kept = np.fromiter(places.values(), np.int64, len(places))
        if not keys.dtype.hasobject:
            kept = kept[np.argsort(keys[kept])]
        return HashTable(keys[kept], np.concatenate([values[kept], default.reshape(1)]))

    @cached_property
    def _places(self) -> dict[bytes, int]:
        return dict(zip(self.keys.tolist(), itertools.count()))

    @cached_property
    def _index(self) -> StringIndex:
        return StringIndex(self.keys)

    def find(self, keys: Array | Packed) -> Array:
        """The values for a vector of keys."""
        if isinstance(keys, Packed):
            return self.values[self._index.find(keys) if len(self.keys) else [-1] * keys.count]
        if keys.dtype.hasobject or not len(self.keys):
            found = map(self._places.get, keys.tolist(), itertools.repeat(-1))
            return self.values[np.fromiter(found, np.intp, len(keys))]
        places = np.searchsorted(self.keys, keys)
        return self.values[np.where(self.keys.take(places, mode="clip") == keys, places, -1)]

    def __repr__(self) -> str:
        return f"<HashTable of {len(self.keys)} keys>"


@dataclass(frozen=True)
class LookupTableFindV2(PerItem, TakesPacked):
    table: HashTable
    num_oov_buckets: int = 0  # With any, the default gives way to the id of the key's bucket.
    accepts = _KEY_DTYPES

    def kernel(self, keys: Array) -> Array:
        return self._values(keys.ravel()).reshape(keys.shape)

    def packed_kernel(self, keys: Packed) -> Array:
        return keys.like(self._values(keys[:]))

    def _values(self, keys: Array | Packed) -> Array:
        values = self.table.find(keys)
        if self.num_oov_buckets and len(unknown := np.flatnonzero(values == self.table.values[-1])):
            values[unknown] = len(self.table.keys) + self._buckets(keys[unknown])
        return values

    def _buckets(self, keys: Array | Packed) -> Any:
        if self.num_oov_buckets == 1:
            return 0
        texts = (
            keys if isinstance(keys, Packed) or keys.dtype.hasobject else AsString().kernel(keys)
        )
        return StringToHashBucketFast(self.num_oov_buckets).kernel(texts)

    def infer(self, keys: Tensor) -> TensorSpec:
        return TensorSpec(keys.shape, BY_STORAGE[self.table.values.dtype])

    @classmethod
    def example(cls, draw: Draw) -> Example:
        keys = draw.choice([objects([b"a", b"", b"1"]), np.array([3, -1, 0])])
        table = HashTable.of(keys, np.arange(3), np.array(-1))
        return cls(table, draw.integer(0, 3)), draw.spec([BY_STORAGE[keys.dtype]])


class StaticHashTable(NamesMissingMethods):
    """Maps keys to values, and any other key to `default_value`."""

    def __init__(
        self,
        initializer: TableInitializer,
        default_value: TensorLike,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        self.key_dtype = as_dtype(initializer.key_dtype)
        self.value_dtype = as_dtype(initializer.value_dtype)
        if self.key_dtype not in _KEY_DTYPES:
            raise TypeError(f"Keys must be one of {list(_KEY_DTYPES)}, not {self.key_dtype!r}.")
        default = known_array(default_value, self.value_dtype, "default_value")
        if default.ndim:
            raise ValueError(f"`default_value` must be a scalar, but has shape {default.shape}.")
        # Keras leaves a table empty by overriding TensorFlow's `initialize` to do nothing.
        if hasattr(initializer, "initialize"):
            keys, values = (np.empty(0, x.storage) for x in (self.key_dtype, self.value_dtype))
        else:
            keys, values = initializer.read()
            if not len(keys):
                raise InvalidArgumentError("A table needs at least one key.")
        self.name, self._table = name, HashTable.of(keys, values, default)

    @property
    def default_value(self) -> Tensor:
        return from_array(self._table.values[-1, ...])

    def lookup(self, keys: TensorLike, name: str | None = None) -> Any:
        """The value of each key, in the keys' own shape: dense, ragged or sparse."""
        if not len(self._table.keys):
            raise FailedPreconditionError("This table has not been given any keys.")
        return _look_up(LookupTableFindV2(self._table), keys, self.key_dtype)

    __getitem__ = lookup
    __iter__ = None  # Or Python would try to look up 0, 1, 2, ... for ever.

    def size(self, name: str | None = None) -> Tensor:
        """The number of keys."""
        return convert_to_tensor(len(self._table.keys), dtypes.int64)

    def export(self, name: str | None = None) -> tuple[Tensor, Tensor]:
        """All the keys and their values."""
        return from_array(self._table.keys), from_array(self._table.values[:-1])


class StaticVocabularyTable(NamesMissingMethods):
    """Maps keys to ids, and any other key, by its hash, to one of the ids that follow those."""

    value_dtype = dtypes.int64

    def __init__(
        self,
        initializer: TableInitializer | None,
        num_oov_buckets: int,
        lookup_key_dtype: DTypeLike | None = None,
        name: str | None = None,
        experimental_is_anonymous: bool = False,
    ) -> None:
        buckets = static_int(num_oov_buckets, "num_oov_buckets")
        if buckets < 1:
            raise ValueError("`num_oov_buckets` must be at least 1. For none, use StaticHashTable.")
        stored = initializer.key_dtype if initializer else as_dtype(lookup_key_dtype or "string")
        self.name, self.key_dtype = name, as_dtype(lookup_key_dtype or stored)
        if self.key_dtype not in _KEY_DTYPES or self.key_dtype.is_integer != stored.is_integer:
            raise TypeError(f"Cannot look up {self.key_dtype!r} among keys of {stored!r}.")
        if initializer is None:
            table = HashTable(np.empty(0, stored.storage), np.array([-1], np.int64))
        elif initializer.value_dtype is dtypes.int64 and stored is not dtypes.int32:
            table = StaticHashTable(initializer, -1)._table
        else:
            raise TypeError(
                "A vocabulary maps tf.string or tf.int64 to tf.int64, not "
                f"{stored!r} to {initializer.value_dtype!r}. Set the initializer's dtypes."
            )
        self._find = LookupTableFindV2(table, buckets)

    def lookup(self, keys: TensorLike, name: str | None = None) -> Any:
        """The id of each key, in the keys' own shape: dense, ragged or sparse."""
        return _look_up(self._find, keys, self.key_dtype)

    __getitem__ = lookup
    __iter__ = None

    def size(self, name: str | None = None) -> Tensor:
        """The number of ids, buckets included."""
        count = len(self._find.table.keys) + self._find.num_oov_buckets
        return convert_to_tensor(count, dtypes.int64)


@on_values("keys")
def _look_up(find: LookupTableFindV2, keys: Any, dtype: DType) -> Any:
    tensor = convert_to_tensor(keys, dtype_hint=dtype)
    if tensor.dtype is not dtype:
        raise TypeError(f"This table's keys are {dtype!r}, not {tensor.dtype!r}.")
    return find(cast(tensor, BY_STORAGE[find.table.keys.dtype]))
