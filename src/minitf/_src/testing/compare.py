"""Outcomes, which are values or an error, and the first difference between two of them."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.archive.container import Reader, to_bytes
from minitf._src.core.arrays import Array, contents
from minitf._src.core.errors import NotSavableError, OpError

Outcome = Sequence[Array] | OpError


def outcome(compute: Callable[..., Sequence[Array]], *arguments: Any) -> Outcome:
    try:
        return compute(*arguments)
    except OpError as error:
        return error


def same_bits(first: Array, second: Array) -> bool:
    """Equality that tells 0.0 from -0.0, but not one NaN from another."""
    if first.dtype != second.dtype or first.shape != second.shape:
        return False
    if first.dtype.names:
        return all(map(_same_object, contents(first).flat, contents(second).flat))
    if first.dtype.kind == "V":  # bfloat16.
        return same_bits(first.astype(np.float32), second.astype(np.float32))
    if first.dtype.kind == "c":
        return same_bits(first.real, second.real) and same_bits(first.imag, second.imag)
    if first.dtype.kind != "f":
        return np.array_equal(first, second)
    same_sign = np.isnan(first) | (np.signbit(first) == np.signbit(second))
    return np.array_equal(first, second, equal_nan=True) and bool(same_sign.all())


def _same_object(first: Any, second: Any) -> bool:
    return type(first) is type(second)


def assert_same(expected: Outcome, got: Outcome, what: str) -> None:
    """Raise AssertionError unless both are the same values, or errors of the same class."""
    if isinstance(expected, OpError) or isinstance(got, OpError):
        if type(expected) is not type(got):
            raise AssertionError(f"{what}:\n  expected {expected!r}\n  but got  {got!r}")
        return
    if len(expected) != len(got):
        raise AssertionError(f"{what}: expected {len(expected)} tensors, but got {len(got)}")
    for place, (wanted, found) in enumerate(zip(expected, got, strict=True)):
        if not same_bits(wanted, found):
            with np.printoptions(floatmode="unique"):
                raise AssertionError(
                    f"{what}, in tensor {place}:\n  expected {wanted!r} ({wanted.dtype})\n"
                    f"  but got  {found!r} ({found.dtype})"
                )


def assert_fits(specs: Sequence[Any], got: Outcome, what: str) -> None:
    """Raise AssertionError unless each value has the dtype and shape that was promised."""
    if isinstance(got, OpError):
        return
    if len(specs) != len(got):
        raise AssertionError(f"{what} promises {len(specs)} tensors, but there are {len(got)}")
    for spec, array in zip(specs, got, strict=True):
        is_bytes = array.dtype.kind != "O" or all(type(item) is bytes for item in array.flat)
        fits = array.dtype == spec.dtype.storage and spec.shape.is_compatible_with(array.shape)
        if not (fits and is_bytes):
            raise AssertionError(
                f"{what} promises {spec.brief}, but got {array.dtype}{list(array.shape)}: {array!r}"
            )


def reloaded(value: Any) -> Any:
    """The value after a trip through a file, or None if it holds Python."""
    try:
        return Reader(io.BytesIO(to_bytes(value, "check")), "check", name="The saved copy").read()
    except NotSavableError:
        return None
