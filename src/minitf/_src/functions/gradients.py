"""`tf.GradientTape`."""

import contextlib
import enum
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self

from minitf._src.core import nest
from minitf._src.core.missing import NamesMissingMethods
from minitf._src.functions.jacobians import jacobians, row_jacobians
from minitf._src.graph.op import Gradients
from minitf._src.graph.scope import entered, scope
from minitf._src.graph.tensor import Operand, Tensor
from minitf._src.ops.arrays import ones_like, zeros_like
from minitf._src.ops.composite import RaggedTensor, SparseTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.hints import TensorNest
from minitf._src.ops.variables import Variable, variables_among
from minitf._src.transforms.backprop import backprop
from minitf._src.transforms.differentiate import Tape

Seeds = Sequence[tuple[Tensor, Tensor]]  # Targets, each with its gradient.
_HAS_VALUES = (RaggedTensor, SparseTensor)


class UnconnectedGradients(enum.StrEnum):
    """What `gradient` gives for a source that the target does not depend on."""

    NONE = "none"
    ZERO = "zero"


def _tracked(value: Any) -> Tensor:
    if isinstance(value, Operand) and hasattr(type(value), "handle"):  # One of Keras's variables.
        return value.handle  # type: ignore[attr-defined]
    if isinstance(value, Variable):
        return value.handle
    if isinstance(value, _HAS_VALUES):
        return getattr(value, "flat_values", value.values)
    if not isinstance(value, Tensor):
        raise ValueError(f"A tape works on tensors and Variables, not on {value!r}.")
    return value


class GradientTape(NamesMissingMethods):
    """Records the ops in its `with` block that depend on trainable Variables or watched tensors.

    Args:
        persistent: Whether `gradient` may be called more than once.
        watch_accessed_variables: Whether trainable Variables are followed without `watch`.

    >>> x = tf.Variable(3.0)
    >>> with tf.GradientTape() as tape:
    ...     y = x * x
    >>> float(tape.gradient(y, x))
    6.0
    """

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

    def watch(self, tensor: TensorNest) -> None:
        """Follow a tensor or a Variable, or a nest of them, from now on.

        Args:
            tensor: What gradients will be asked for.

        >>> x = tf.constant(3.0)
        >>> with tf.GradientTape() as tape:
        ...     tape.watch(x)
        ...     y = x * x
        >>> float(tape.gradient(y, x))
        6.0
        """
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
        target: TensorNest,
        sources: TensorNest,
        output_gradients: TensorNest | None = None,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
    ) -> Any:
        """The gradient of the sum of the targets for each source, in the structure of `sources`.

        Args:
            target: What to differentiate.
            sources: The Variables or watched tensors to differentiate by.
            output_gradients: A weight for each item of each target. By default, ones.
            unconnected_gradients: "zero" gives zeros, not None, for a source that no target uses.

        >>> a, b = tf.Variable(2.0), tf.Variable(5.0)
        >>> with tf.GradientTape() as tape:
        ...     y = a * b
        >>> [float(slope) for slope in tape.gradient(y, [a, b])]
        [5.0, 2.0]
        """
        wants_zeros = UnconnectedGradients(unconnected_gradients) is UnconnectedGradients.ZERO
        targets, wanted = nest.flatten(target), nest.flatten(sources)
        if target is None or not all(y is None or hasattr(y, "dtype") for y in targets):
            raise TypeError(f"`target` must be a tensor or a nest of tensors, not {target!r}.")
        given = [None] * len(targets) if output_gradients is None else output_gradients
        targets = list(map(self._read, targets))
        with self._backward(wanted) as pull:
            seeds = [
                (_tracked(y), _seed(y, dy))
                for y, dy in zip(targets, nest.flatten(given), strict=True)
                if y is not None and y.dtype.is_inexact
            ]
            pairs = zip(wanted, pull(seeds), strict=True)
            gradients = [_shaped(x, gradient, wants_zeros) for x, gradient in pairs]
        return nest.pack_sequence_as(sources, gradients)

    def jacobian(
        self,
        target: Tensor | Variable,
        sources: Any,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Any:
        """Each item's gradient for each source, with the target's axes and then the source's.

        They are computed as one vectorised function, or eagerly in a loop if pfor is turned off.
        """
        y, wanted = convert_to_tensor(self._read(target)), nest.flatten(sources)
        with self._backward(wanted) as pull:
            slopes = _slopes(pull, y, wanted, unconnected_gradients)
            found = jacobians(slopes, y, wanted, experimental_use_pfor)
        return nest.pack_sequence_as(sources, found)

    def batch_jacobian(
        self,
        target: Tensor | Variable,
        source: Tensor | Variable,
        unconnected_gradients: UnconnectedGradients | str = UnconnectedGradients.NONE,
        parallel_iterations: int | None = None,
        experimental_use_pfor: bool = True,
    ) -> Tensor | None:
        """The `jacobian` of each row of the target for its own row of the source.

        No row may depend on another.
        """
        y = convert_to_tensor(self._read(target))
        with self._backward([source]) as pull:
            slopes = _slopes(pull, y, [source], unconnected_gradients)
            return row_jacobians(slopes, y, source, experimental_use_pfor)

    def _read(self, target: Any) -> Any:
        """A Variable that is a target is read on the tape, as if that were part of the block."""
        if not isinstance(target, Variable):
            return target
        self.watch(target)
        with entered(scope.graph, (*self._others(), self._tape)):
            return target.read_value()

    @contextlib.contextmanager
    def _backward(self, sources: Sequence[Any]) -> Iterator[Callable[[Seeds], Gradients]]:
        """A block with a function from targets and their gradients to those of the sources."""
        if self._is_spent:
            raise RuntimeError("A tape gives one gradient, unless it is made with persistent=True.")
        entries, tensors = self._tape.entries[:], list(map(_tracked, sources))
        watched = [x for x in tensors if id(x) in self._tape.tracked]

        def pull(seeds: Seeds) -> Gradients:
            found = dict(zip(map(id, watched), backprop(entries, seeds, watched), strict=True))
            return [found.get(id(x)) for x in tensors]

        with contextlib.nullcontext() if self._persistent else self.stop_recording():
            yield pull
        if not self._persistent:
            self._tape.entries, self._is_spent = [], True


def _slopes(
    pull: Callable[[Seeds], Gradients], y: Tensor, sources: Sequence[Any], unconnected: str
) -> Callable[[Tensor], Gradients]:
    wants_zeros = UnconnectedGradients(unconnected) is UnconnectedGradients.ZERO
    if any(isinstance(x, _HAS_VALUES) for x in sources):
        raise ValueError("A Jacobian needs dense sources. Watch the values instead.")
    return lambda dy: [
        _shaped(x, gradient, wants_zeros)
        for x, gradient in zip(sources, pull([(y, dy)]), strict=True)
    ]


def _seed(target: Any, given: Any) -> Tensor:
    return ones_like(_tracked(target)) if given is None else convert_to_tensor(given, target.dtype)


def _shaped(source: Any, gradient: Tensor | None, wants_zeros: bool) -> Any:
    if gradient is None:
        return zeros_like(source) if wants_zeros else None
    if isinstance(source, RaggedTensor):
        return source.with_flat_values(gradient)
    return source.with_values(gradient) if isinstance(source, SparseTensor) else gradient
