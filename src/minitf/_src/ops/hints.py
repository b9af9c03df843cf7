"""The types of arguments that public functions share, besides `TensorLike`."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from minitf._src.core.files import PathLike
from minitf._src.core.hints import show_by_name
from minitf._src.core.shapes import TensorShape
from minitf._src.core.specs import TypeSpec
from minitf._src.graph.tensor import Operand
from minitf._src.ops.conversion import TensorLike

_Leaf = TypeVar("_Leaf")

IntLike: TypeAlias = int | np.integer[Any] | Operand
BoolLike: TypeAlias = bool | np.bool_ | Operand
Axes: TypeAlias = IntLike | Sequence[IntLike] | np.ndarray[Any, Any]
# A shape that may be computed, and so has no unknowns.
Sizes: TypeAlias = TensorLike | TensorShape
FileName: TypeAlias = PathLike | Operand
FileNames: TypeAlias = FileName | Sequence[FileName] | np.ndarray[Any, Any]

# A leaf, or tuples, lists and dicts of them. Only the outermost level is checked.
Nest: TypeAlias = _Leaf | Sequence[Any] | Mapping[Any, Any]
TensorNest: TypeAlias = Nest[TensorLike]
SpecNest: TypeAlias = Nest[TypeSpec]

show_by_name(globals(), "IntLike BoolLike Axes Sizes FileName FileNames Nest TensorNest SpecNest")
