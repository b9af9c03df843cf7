"""The dtype that a column's values call for, and whether a stray value decided it."""

import contextlib
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType
from minitf._src.formats.csv.advice import value_advice
from minitf._src.formats.csv.table import COLUMN_TYPES
from minitf._src.formats.numbers import NotANumberError, parse_numbers

_NUMBER = re.compile(rb"\s*[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?\s*", re.IGNORECASE)
_NUMBERS_FOR_EACH_STRAY = 10  # With fewer, and words that differ, the column is meant as text.


@dataclass
class ColumnTally:
    """What a column has held so far. Words are whatever is no number, in any spelling."""

    dtype: DType | None = None  # The narrowest that holds every value.
    culprit: tuple[str, bytes] | None = None  # The place and the value that made it text.
    numbers: int = 0
    words: int = 0
    some_words: set[bytes] = field(default_factory=set)

    def add(self, places: Sequence[str], values: Sequence[bytes]) -> None:
        if not (texts := list(filter(None, values))):
            return
        self.dtype = _widened(self.dtype or dtypes.int32, texts)
        if self.dtype is not dtypes.string:
            self.numbers += len(texts)
            return
        self.culprit = self.culprit or next(
            (place, value)
            for place, value in zip(places, values, strict=True)
            if value and not _holds(dtypes.float64, [value])
        )
        others = list(itertools.filterfalse(_NUMBER.fullmatch, texts))
        words = list(itertools.filterfalse(value_advice, others))
        self.numbers += len(texts) - len(others)
        self.words += len(words)
        if len(self.some_words) < 2:
            self.some_words.update(words)

    @property
    def stray(self) -> tuple[str, bytes] | None:
        """The culprit, if the column seems to be meant for numbers."""
        weight = 1 if len(self.some_words) < 2 else _NUMBERS_FOR_EACH_STRAY
        return self.culprit if self.numbers >= max(1, self.words * weight) else None


def _widened(dtype: DType, texts: list[bytes]) -> DType:
    candidates = COLUMN_TYPES[COLUMN_TYPES.index(dtype) : -1]
    return next((each for each in candidates if _holds(each, texts)), dtypes.string)


def _holds(dtype: DType, texts: list[bytes]) -> bool:
    # Hexadecimal can be read as a float, but in a table it is an id, which that would round.
    if b"x" not in b"".join(texts).lower():
        with contextlib.suppress(NotANumberError):
            return bool((parse_numbers(texts, dtype) < np.inf).all())
    return False
