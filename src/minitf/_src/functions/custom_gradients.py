"""Functions that say what their own gradients are."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes, nest
from minitf._src.core.arrays import Array
from minitf._src.core.specs import TensorSpec
from minitf._src.functions.autograph import converted
from minitf._src.functions.structure import as_values, flat_tensors
from minitf._src.functions.tracing import Trace, name_of
from minitf._src.graph.call import PartitionedCall
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched, Effect, Gradients, Op
from minitf._src.graph.scope import executing_eagerly
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.arrays import zeros_like
from minitf._src.ops.batching import all_batched
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.variables import Variable, variables_among
from minitf._src.transforms.differentiate import Tape


@dataclass(frozen=True, eq=False)
class CustomGradient(Op):
    """Passes on its first `count` inputs, whose gradients go by `backward` to the next ones.

    While tracing, `backward` is a function that also takes the op's last `captured` inputs.
    """

    count: int
    backward: FunctionDef | Callable[..., Gradients]
    is_found: tuple[bool, ...] = ()
    can_raise = False
    batches_uneven = True
    effect = Effect.NONE

    @property
    def functions(self) -> Sequence[FunctionDef]:
        return [self.backward] if isinstance(self.backward, FunctionDef) else []

    def kernel(self, *inputs: Array) -> Sequence[Array]:
        return inputs[: self.count]

    def infer(self, *inputs: Tensor) -> list[TensorSpec]:
        return [x.spec for x in inputs[: self.count]]

    def batch(self, batched: Batched, *inputs: Tensor) -> list[Tensor]:
        return all_batched(batched, inputs)[: self.count]

    def gradient(self, dys: Gradients, ys: Sequence[Tensor], *inputs: Tensor) -> Gradients:
        given = [zeros_like(y) if dy is None else dy for dy, y in zip(dys, ys, strict=True)]
        if not isinstance(self.backward, FunctionDef):
            return [*[None] * self.count, *self.backward(*given)]
        captured = inputs[self.count + len(self.is_found) :]
        found = iter(PartitionedCall(self.backward).apply(*given, *captured))
        gradients = [next(found) if is_found else None for is_found in self.is_found]
        return [*[None] * self.count, *gradients, *[None] * len(captured)]


def _is_method_of(first: Any, f: Callable[..., Any]) -> bool:
    is_value = isinstance(first, Operand | np.ndarray | list | tuple | dict)
    return not is_value and hasattr(type(first), f.__name__)


def _takes_variables(grad: Callable[..., Any]) -> bool:
    parameters = inspect.signature(grad).parameters.values()
    return any(each.name == "variables" or each.kind is each.VAR_KEYWORD for each in parameters)


def custom_gradient(f: Callable[..., Any] | None = None) -> Callable[..., Any]:
    """Decorates a function that returns `(result, grad)`, where `grad(*dys)` gives the inputs'.

    If it reads trainable Variables, `grad` takes `variables=` and returns their gradients second.
    """
    if f is None:
        return custom_gradient

    @functools.wraps(f)
    def decorated(*args: Any, **kwargs: Any) -> Any:
        is_method = bool(args) and _is_method_of(args[0], f)
        values = as_values(args[is_method:])
        with (tape := Tape(watches_variables=True)).recording():
            results, grad = converted(f)(*args[:is_method], *values, **kwargs)
        variables = list(variables_among(tape.tracked.values()))
        if variables and not _takes_variables(grad):
            raise TypeError(f"{name_of(f)} reads Variables, so its `grad` must take `variables`.")
        outputs = flat_tensors(results := as_values(results))
        inputs = [*flat_tensors(values), *(variable.handle for variable in variables)]

        def backward(*dys: Tensor) -> Gradients:
            keywords = {"variables": variables} if variables else {}
            found = nest.flatten(converted(grad)(*dys, **keywords))
            if len(found) != len(inputs):
                raise ValueError(f"`grad` must give {len(inputs)} gradients, not {len(found)}.")
            hints = (None if x.dtype is dtypes.resource else x.dtype for x in inputs)
            return [
                g if g is None else convert_to_tensor(g, None, t)
                for g, t in zip(found, hints, strict=True)
            ]

        if executing_eagerly():
            op, captured = CustomGradient(len(outputs), backward), []
        else:
            specs = {f"gradient_{place}": y.spec for place, y in enumerate(outputs)}
            with (trace := Trace(f"backward_{name_of(f)}", specs)) as dys:
                traced = trace.finish(backward(*dys))
            is_found = tuple(spec is not None for spec in traced.signature.results)
            op = CustomGradient(len(outputs), traced.function, is_found)
            captured = traced.hidden_inputs()
        return nest.pack_sequence_as(results, op.apply(*outputs, *inputs, *captured))

    return decorated


def grad_pass_through(f: Callable[..., Any]) -> Callable[..., Any]:
    """f, with the gradient of the identity."""

    def forward(*args: Any, **kwargs: Any) -> Any:
        def grad(*dys: Tensor, variables: Sequence[Variable] = ()) -> Any:
            return dys, [None] * len(variables)

        return f(*args, **kwargs), grad

    return functools.wraps(f)(custom_gradient(forward))


def recompute_grad(f: Callable[..., Any]) -> Callable[..., Any]:
    """f itself. The gradient is TensorFlow's, but no memory is saved."""
    return f
