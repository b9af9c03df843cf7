"""Which tensor each Arrow field becomes. Structs are taken apart, so each field has one dtype."""

from collections.abc import Mapping, Sequence
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.dtypes import DType
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.missing import import_extra


def pyarrow() -> Any:
    import_extra("pyarrow.compute", "arrow")
    return import_extra("pyarrow", "arrow")


class Field:
    """`path` is a column and the fields of the structs within it. `dims` has one for each list."""

    def __init__(
        self, path: tuple[str, ...], dims: tuple[int | None, ...], dtype: DType, default: Any
    ) -> None:
        self.path, self.dims, self.dtype, self.default = path, dims, dtype, default

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def ragged_rank(self) -> int:
        """0 for a plain tensor, in which only the first dimension may vary."""
        return max((axis for axis, size in enumerate(self.dims) if size is None), default=0)

    def __str__(self) -> str:
        return f"{self.name!r} of {self.dtype.name}{list(self.dims) or ''}"


def is_list(kind: Any) -> bool:
    types = pyarrow().types
    tests = ("list", "large_list", "fixed_size_list", "list_view", "large_list_view")
    return any(getattr(types, f"is_{test}")(kind) for test in tests)


def fields_of(
    schema: Any, columns: Sequence[str] | None, defaults: Mapping[str, Any], where: str
) -> dict[str, Any]:
    """A nest of Fields, in the form of a row."""
    names = schema.names if columns is None else columns
    if not names:
        raise BadArgumentError(f"There is no column to read in {where}.")
    for name in (*names, *defaults):
        if (count := schema.names.count(name)) != 1:
            raise BadArgumentError(
                f"{where} has {count or 'no'} columns named {name!r}. It has {schema.names}."
            )
    return {n: _planned(schema.field(n).type, (n,), (), defaults.get(n), where) for n in names}


def _planned(
    kind: Any, path: tuple[str, ...], dims: tuple[int | None, ...], default: Any, where: str
) -> Any:
    pa, column = pyarrow(), f"Column {'.'.join(path)!r} of {where}"
    if isinstance(kind, pa.FixedShapeTensorType) and not _is_permuted(kind):
        return _planned(kind.value_type, path, (*dims, *kind.shape), default, where)
    if isinstance(kind, pa.BaseExtensionType) and not isinstance(kind, pa.FixedShapeTensorType):
        return _planned(kind.storage_type, path, dims, default, where)
    if pa.types.is_dictionary(kind):
        return _planned(kind.value_type, path, dims, default, where)
    if is_list(kind):
        size = getattr(kind, "list_size", None)
        return _planned(kind.value_type, path, (*dims, size), default, where)
    if pa.types.is_struct(kind) and len({x.name for x in kind}) == kind.num_fields > 0:
        given = default if isinstance(default, Mapping) else {x.name: default for x in kind}
        if odd := given.keys() - {x.name for x in kind}:
            raise BadArgumentError(f"{column} has no field {min(odd)!r}, which `defaults` names.")
        return {
            x.name: _planned(x.type, (*path, x.name), dims, given.get(x.name), where) for x in kind
        }
    if (dtype := _dtype_of(kind)) is None:
        raise BadArgumentError(
            f"{column} is of type {kind}, which has no tensor form. Leave it out with `columns`, "
            "or cast it to numbers or strings first."
        )
    field = Field(path, dims, dtype, default)
    if default is not None:
        _check_default(field, column)
    return field


def _is_permuted(kind: Any) -> bool:
    return bool(kind.permutation) and kind.permutation != sorted(kind.permutation)


def _dtype_of(kind: Any) -> DType | None:
    types = pyarrow().types
    if types.is_boolean(kind):
        return dtypes.bool
    if types.is_floating(kind):
        return dtypes.as_dtype(f"float{kind.bit_width}")
    if types.is_integer(kind):
        return dtypes.as_dtype(str(kind))
    is_text = str(kind).removeprefix("large_").removesuffix("_view") in ("string", "binary")
    return dtypes.string if is_text or types.is_fixed_size_binary(kind) else None


def item_type(field: Field) -> Any:
    pa = pyarrow()
    is_text = field.dtype is dtypes.string
    return pa.large_binary() if is_text else pa.from_numpy_dtype(field.dtype.storage)


def _check_default(field: Field, column: str) -> None:
    """It stands for an item, or for the whole of a row's value."""
    pa, kind = pyarrow(), item_type(field)
    for size in reversed(field.dims) if isinstance(field.default, list) else ():
        kind = pa.list_(kind, -1 if size is None else size)
    try:
        found = pa.scalar(field.default, kind).as_py()
        if field.dtype.is_integer and found != field.default:
            raise ValueError("it is not whole")
    except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
        raise BadArgumentError(
            f"{column} is of type {kind}, and cannot have the default {field.default!r}: {error}"
        ) from None
