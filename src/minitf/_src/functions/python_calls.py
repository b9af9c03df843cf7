"""`tf.py_function` and `tf.numpy_function`: ops that call back into Python."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import Array
from minitf._src.core.errors import InvalidArgumentError, from_python
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec, TypeSpec
from minitf._src.functions.structure import (
    as_value,
    conform,
    flat_specs,
    flat_tensors,
    rebuild,
    structure_of,
)
from minitf._src.functions.tracing import name_of
from minitf._src.graph.op import Effect, Gradients, Op
from minitf._src.graph.scope import executing_eagerly, init_scope
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.hints import Nest
from minitf._src.ops.lists import zeros_of
from minitf._src.transforms.backprop import backprop
from minitf._src.transforms.differentiate import Tape


@dataclass(frozen=True, eq=False)
class EagerPyFunc(Op):
    function: Callable[[Sequence[Tensor]], Sequence[Tensor]]
    specs: tuple[TensorSpec, ...]
    has_gradient: bool = True
    effect = Effect.CALLS_PYTHON

    def kernel(self, *inputs: Array) -> list[Array]:
        with init_scope():
            return [output.array for output in self.function(list(map(EagerTensor, inputs)))]

    def infer(self, *inputs: Tensor) -> tuple[TensorSpec, ...]:
        return self.specs

    def gradient(self, dys: Gradients, ys: Any, *inputs: Tensor) -> Any:
        """Calls the function a second time, under a tape."""
        if not self.has_gradient:
            return [None] * len(inputs)

        def backward(tensors: Sequence[Tensor]) -> list[Tensor]:
            xs, given = tensors[: len(inputs)], iter(tensors[len(inputs) :])
            with (tape := Tape(xs)).recording():
                outputs = self.function(xs)
            seeds = [(y, next(given)) for y, dy in zip(outputs, dys, strict=True) if dy is not None]
            found = zip(xs, backprop(tape.entries, seeds, xs), strict=True)
            return [zeros_of(x) if g is None else g for x, g in found if x.dtype.is_floating]

        op = EagerPyFunc(backward, tuple(x.spec for x in inputs if x.dtype.is_floating))
        gradients = iter(op.apply(*inputs, *(dy for dy in dys if dy is not None)))
        return [next(gradients) if x.dtype.is_floating else None for x in inputs]


def call_python(
    function: Callable[..., Any], arguments: Sequence[Any], results: Any, has_gradient: bool = True
) -> Any:
    """Call the function on eager values, now or when the graph runs. `results` are its specs."""
    given, who = structure_of(list(arguments)), name_of(function)

    def on_tensors(tensors: Sequence[Tensor]) -> list[Tensor]:
        try:
            returned = function(*rebuild(given, tensors))
        except Exception as error:
            raise from_python(error, who) from error
        outputs: list[Tensor] = []
        try:
            nest.map_leaves(functools.partial(_collect, outputs), results, returned)
        except (TypeError, ValueError) as error:
            raise InvalidArgumentError(f"{who} returned {returned!r}. {error}") from None
        return outputs

    tensors = flat_tensors(list(arguments))
    if executing_eagerly():
        return rebuild(results, on_tensors(tensors))
    op = EagerPyFunc(on_tensors, flat_specs(results), has_gradient)
    return rebuild(results, op.apply(*tensors))


def _collect(outputs: list[Tensor], spec: Any, value: Any) -> None:
    if spec is not None:
        outputs += conform(value, spec, "By `Tout`, it")


def _declared(function: Any, types: Any) -> tuple[Callable[..., Any], Any]:
    """The function made to return what `Tout` lists, and the specs of that."""
    if types is None:
        raise TypeError("`Tout` must give the dtype of each result, or be [] for none.")
    if not isinstance(types, list | tuple):
        return function, _as_spec(types)

    @functools.wraps(function)
    def listing(*arguments: Any) -> Any:
        results = function(*arguments)
        is_listed = isinstance(results, list | tuple) and (len(types) > 1 or len(results) == 1)
        return [] if not types else results if is_listed else [results]

    return listing, list(map(_as_spec, types))


def _as_spec(declared: Any) -> TypeSpec:
    return declared if isinstance(declared, TypeSpec) else TensorSpec(None, declared)


def _as_decorator(call: Callable[..., Any], func: Any, types: Any) -> Any:
    if func is None:
        return lambda function: _as_decorator(call, function, types)

    @functools.wraps(func)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        def by_position(*flat: Any) -> Any:
            return func(*flat[: len(args)], **dict(zip(kwargs, flat[len(args) :], strict=True)))

        return call(functools.wraps(func)(by_position), [*args, *kwargs.values()], types)

    return decorated


def py_function(
    func: Callable[..., Any] | None = None,
    inp: Sequence[TensorLike] | None = None,
    Tout: Nest[DTypeLike | TypeSpec] | None = None,
    name: str | None = None,
) -> Any:
    """Call `func` on eager tensors each time the graph runs. Without `inp`, it is a decorator.

    Args:
        func: Any Python function of tensors.
        inp: Its arguments.
        Tout: The dtype or spec of its result, or a list of them.
        name: Has no effect.

    >>> tf.py_function(lambda s: s.numpy().title(), ["ada"], tf.string).numpy()
    b'Ada'
    """
    if inp is None:
        return _as_decorator(py_function, func, Tout)
    function, results = _declared(func, Tout)
    return call_python(function, list(map(as_value, inp)), results)


def numpy_function(
    func: Any = None,
    inp: Any = None,
    Tout: Any = None,
    stateful: bool = True,
    name: str | None = None,
) -> Any:
    """`py_function` on NumPy values, which must come back with exactly the dtypes in `Tout`."""
    if inp is None:
        return _as_decorator(numpy_function, func, Tout)
    function, results = _declared(func, Tout)

    @functools.wraps(function)
    def on_arrays(*tensors: Tensor) -> Any:
        returned = function(*(tensor.numpy() for tensor in tensors))
        return nest.map_leaves(_as_declared, results, returned)

    return call_python(on_arrays, list(map(as_value, inp)), results, has_gradient=False)


def _as_declared(spec: TensorSpec, value: Any) -> Any:
    if spec.dtype is not dtypes.string and (value := np.asarray(value)).dtype != spec.dtype.storage:
        raise TypeError(f"its result is {value.dtype}, but `Tout` says {spec.dtype.name}.")
    return value
