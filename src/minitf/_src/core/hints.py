"""The types of arguments that stand for a dtype or a static shape."""

from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias

import numpy as np

from minitf._src.core.dtypes import DType
from minitf._src.core.shapes import TensorShape

# Whatever `as_dtype` takes.
DTypeLike: TypeAlias = DType | np.dtype[Any] | type | str | int
# Whatever `as_shape` takes. None is a size, or a whole shape, that is not known.
ShapeLike: TypeAlias = TensorShape | Iterable[SupportsIndex | None] | int | None
