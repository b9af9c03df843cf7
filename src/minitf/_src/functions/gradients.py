"""`tf.GradientTape` and `tf.custom_gradient`."""

import contextlib
import enum
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn, Self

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
from minitf._src.graph.scope import entered, executing_eagerly, scope
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.arrays import ones_like, zeros_like
from minitf._src.ops.batching import all_batched
from minitf._src.ops.composite import RaggedTensor, SparseTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.variables import Variable, variables_among
from minitf._src.transforms.backprop import backprop
from minitf._src.transforms.differentiate import Tape

_HAS_VALUES = (RaggedTensor, SparseTensor)


class UnconnectedGradients(enum.StrEnum):
    """What `gradient` gives for a source that the target does not depend on."""

    NONE = "none"
    ZERO = "zero"


def _tracked(value: Any) -> Tensor:
    if isinstance(value, Variable):
        return value.handle
    if isinstance(value, _HAS_VALUES):
        return value.values
    if not isinstance(value, Tensor):
        raise ValueError(f"A tape works on tensors and Variables, not on {value!r}.")
    return value


class GradientTape:
    """Records the ops in its `with` block that depend on trainable Variables or watched tensors."""

    def __init__(self, persistent: bool = False, watch_accessed_variables: bool = True) -> None:
        self._persistent = persistent
        self._tape = Tape(watches_variables=watch_accessed_variables)
        self._is_spent = False

    def __enter__(self) -> Self:
        if self._tape in scope.tapes:
            raise ValueError("This tape is recording already. Nest a second tape instead.")
        scope.tapes = (*scope.tapes, self._tape)
        return self

    def __exit__(self, *error: object) -> None:
        scope.tapes = self._others()

    def _others(self) -> tuple[Tape, ...]:
        return tuple(tape for tape in scope.tapes if tape is not self._tape)

    def watch(self, tensor: Any) -> None:
        """Follow a tensor or a Variable, or a nest of them, from now on."""
        self._tape.tracked.update((id(x), x) for x in map(_tracked, nest.flatten(tensor)))

    def watched_variables(self) -> tuple[Variable, ...]:
        """The Variables that it follows, in the order that it met them."""
        return variables_among(self._tape.tracked.values())

    def reset(self) -> None:
        """Forget all that was recorded and watched."""
        self._tape.entries, self._tape.tracked, self._is_spent = [], {}, False

    @contextlib.contextmanager
    def stop_recording(self) -> Iterator[None]:
        """A block whose ops this tape does not see."""
        with entered(scope.graph, self._others()):
            yield

    def gradient(
        self,
        target: Any,
        sources: Any,
        output_gradients: Any = None,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of the targets for each source, in the structure of `sources`."""
        if self._is_spent:
            raise RuntimeError("A tape gives one gradient, unless it is made with persistent=True.")
        wants_zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        targets, wanted = nest.flatten(target), nest.flatten(sources)
        if target is None or not all(y is None or hasattr(y, "dtype") for y in targets):
            raise TypeError(f"`target` must be a tensor or a nest of tensors, not {target!r}.")
        given = [None] * len(targets) if output_gradients is None else output_gradients
        tracked = self._tape.tracked
        with contextlib.nullcontext() if self._persistent else self.stop_recording():
            seeds = [
                (_tracked(y), _seed(y, dy))
                for y, dy in zip(targets, nest.flatten(given), strict=True)
                if y is not None and y.dtype.is_inexact
            ]
            watched = [x for x in map(_tracked, wanted) if id(x) in tracked]
            sums = backprop(self._tape.entries[:], seeds, watched)
            found = dict(zip(map(id, watched), sums, strict=True))
            gradients = [_shaped(x, found.get(id(_tracked(x))), wants_zeros) for x in wanted]
        if not self._persistent:
            self._tape.entries, self._is_spent = [], True
        return nest.pack_sequence_as(sources, gradients)

    def jacobian(self, target: Any, sources: Any, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError(
            "minitf's tapes give no Jacobians. Call `gradient` for each item of the target on a "
            "persistent tape, or use tf.vectorized_map for per-example gradients."
        )

    batch_jacobian = jacobian


def _seed(target: Any, given: Any) -> Tensor:
    value = target if isinstance(target, Variable) else _tracked(target)
    return ones_like(value) if given is None else convert_to_tensor(given, target.dtype)


def _shaped(source: Any, gradient: Tensor | None, wants_zeros: bool) -> Any:
    if gradient is None:
        return zeros_like(source) if wants_zeros else None
    return source.with_values(gradient) if isinstance(source, _HAS_VALUES) else gradient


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


def custom_gradient(f: Callable[..., Any]) -> Callable[..., Any]:
    """Decorates a function that returns `(result, grad)`, where `grad(*dys)` gives the inputs'.

    If it reads trainable Variables, `grad` takes `variables=` and returns their gradients second.
    """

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
