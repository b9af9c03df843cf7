"""`RaggedColumn`: rows whose shapes differ, as flat values and offsets."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

Array = np.ndarray[Any, Any]
_WORTH_POINTING_AT = 8192  # Bytes in a row. Shorter ones are cheaper to copy than to list.
WORTH_SLICING = 400  # Items in a row. Longer ones are cheaper to slice than to index.
_BYTES, _SHAPE = operator.attrgetter("nbytes"), operator.attrgetter("shape")
_REARRANGING = (np.take, np.repeat, np.flip, np.roll, np.tile, np.delete)


class Flat(NamedTuple):
    """Row i has the shape `shapes[i]`, and its items begin at `values[offsets[i]]`."""

    values: Array
    offsets: Array
    shapes: Array

    @property
    def sizes(self) -> Array:
        return self.shapes[:, 0] if self.shapes.shape[1] == 1 else self.shapes.prod(1)


class RaggedColumn:
    """It is measured, sliced and indexed like a vector of rows, and none of that moves values.

    Ops on whole columns make and read `flat`. Ops that loop make and read `rows`. Each form is
    worked out from the other only if someone asks for it.
    """

    __slots__ = ("_flat", "_rows")
    ndim = 1

    def __init__(self, flat: Flat | None = None, rows: Array | None = None) -> None:
        self._flat, self._rows = flat, rows

    @staticmethod
    def of_rows(rows: Sequence[Array]) -> RaggedColumn:
        return RaggedColumn(rows=np.fromiter(rows, object, len(rows)))

    @staticmethod
    def of_values(values: Array, shapes: Array) -> RaggedColumn:
        """Rows of these shapes, whose items lie end to end in the vector."""
        sizes = shapes.prod(1)
        return RaggedColumn(Flat(values, np.cumsum(sizes) - sizes, shapes))

    @staticmethod
    def join(parts: Sequence[RaggedColumn]) -> RaggedColumn:
        if all(part.is_flat and part.is_fine_grained for part in parts):
            if len({part.flat.shapes.shape[1] for part in parts}) == 1:
                values = np.concatenate([part.values() for part in parts])
                return RaggedColumn.of_values(values, np.vstack([x.flat.shapes for x in parts]))
        return RaggedColumn(rows=np.concatenate([part.rows for part in parts]))

    @property
    def rows(self) -> Array:
        """A vector of arrays."""
        if self._rows is None:
            values, offsets, shapes = self.flat
            bounds = zip(offsets.tolist(), (offsets + self.flat.sizes).tolist(), strict=True)
            rows: Iterator[Array] = (values[start:end] for start, end in bounds)
            if shapes.shape[1] != 1:
                rows = map(np.ndarray.reshape, rows, shapes.tolist())
            self._rows = np.fromiter(rows, object, len(offsets))
        return self._rows

    @property
    def flat(self) -> Flat:
        """Only rows of one rank have this form."""
        if self._flat is None:
            values = np.concatenate(self.rows.tolist(), axis=None)
            self._flat = RaggedColumn.of_values(values, self.shapes).flat
        return self._flat

    @property
    def is_flat(self) -> bool:
        return self._flat is not None

    @property
    def is_fine_grained(self) -> bool:
        return self.nbytes < _WORTH_POINTING_AT * len(self)

    @property
    def shapes(self) -> Array:
        if self._flat is not None:
            return self._flat.shapes
        return np.array(list(map(_SHAPE, self.rows.tolist())), np.int64)

    def values(self) -> Array:
        """The items of all the rows, end to end."""
        values, offsets, _ = self.flat
        sizes = self.flat.sizes
        ends = np.cumsum(sizes)
        gaps = offsets - (ends - sizes)
        if (gaps == gaps[0]).all():
            return values[gaps[0] : gaps[0] + ends[-1]]
        if ends[-1] > WORTH_SLICING * len(self):
            return np.concatenate(self.rows.tolist(), axis=None)
        return values[np.arange(ends[-1]) + np.repeat(gaps, sizes)]

    def with_values(self, values: Array) -> RaggedColumn:
        return RaggedColumn.of_values(values, self.shapes)

    @property
    def dtype(self) -> np.dtype[Any]:
        return (self.rows[0] if self._flat is None else self._flat.values).dtype

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def nbytes(self) -> int:
        if self._flat is None:
            return sum(map(_BYTES, self.rows.tolist()))
        return int(self._flat.sizes.sum()) * self._flat.values.itemsize

    def __len__(self) -> int:
        return len(self.rows if self._flat is None else self._flat.offsets)

    def __getitem__(self, which: slice | Array) -> RaggedColumn:
        flat = self._flat and Flat(self.flat.values, *(part[which] for part in self.flat[1:]))
        return RaggedColumn(flat, None if self._rows is None else self._rows[which])

    def __setitem__(self, which: slice | Array, other: RaggedColumn) -> None:
        self._rows, self._flat = self.rows.copy() if self.is_flat else self.rows, None
        self._rows[which] = other.rows

    def take(self, indices: Array, axis: int = 0, mode: str = "raise") -> RaggedColumn:
        return self[np.minimum(indices, len(self) - 1) if mode == "clip" else indices]

    def repeat(self, repeats: Any, axis: int = 0) -> RaggedColumn:
        return self[np.arange(len(self)).repeat(repeats)]

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """Users' stages may move rows about with NumPy, as they would those of any column."""
        if function in _REARRANGING:
            return self[function(np.arange(len(self)), *args[1:], **kwargs)]
        if function is np.concatenate and set(types) == {RaggedColumn}:
            return RaggedColumn.join(args[0])
        return NotImplemented

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        raise TypeError("These rows differ in shape, so they do not make one array.")
