"""The general check of a function: every way of running it must give the same."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.gradients import GradientTape
from minitf._src.functions.structure import as_values, flat_specs, flat_tensors, rebuild
from minitf._src.graph.op import Effect
from minitf._src.graph.tensor import EagerTensor
from minitf._src.ops.conversion import convert_to_tensor
from minitf._src.ops.hints import SpecNest
from minitf._src.testing.compare import assert_fits, assert_same, outcome, reloaded
from minitf._src.testing.native_checks import can_compile, check_native
from minitf._src.testing.rows import check_vectorised
from minitf._src.testing.values import sample
from minitf._src.transforms.simplify import simplify

_ROWS = 7


def check_function(
    function: Callable[..., Any], *specs: SpecNest | DTypeLike, seed: int = 0, native: bool = False
) -> None:
    """Run it eagerly, traced, simplified, saved, vectorised and compiled, on drawn inputs.

    Raises AssertionError at the first difference, in values or in gradients. A ConcreteFunction,
    or a function from `functions`, needs no specs. It must have no side effects. Compiling is the
    slow part, and is left out without `native`.

    Args:
        function: A Python function, a `tf.function` or a ConcreteFunction.
        *specs: A spec or a dtype for each argument.
        seed: Chooses the inputs.
        native: Whether to compare compiled code too.

    >>> tf.testing.check_function(lambda x: x * x, tf.TensorSpec([3]), native=True)
    """
    if isinstance(function, ConcreteFunction):
        concrete, python = function, None
    else:
        python = getattr(function, "python_function", function)
        given = specs or getattr(function, "input_signature", None) or (function.spec,)  # type: ignore[attr-defined]
        concrete = ConcreteFunction(python, *map(_as_spec, given))
    traced, structure = concrete.function_def, list(concrete.traced.signature.arguments.values())
    random = np.random.default_rng(seed)
    free = flat_specs(structure)
    rows = [
        _drawn(free, random) + [x.array for x in concrete.traced.hidden_inputs()]
        for _ in range(_ROWS)
    ]
    copy = reloaded(traced)

    def on_arrays(call: Callable[..., Any], row: Sequence[Array]) -> list[Array]:
        results = call(*rebuild(structure, list(map(EagerTensor, row))))
        return [y.array for y in flat_tensors(as_values(results))]

    for row in rows:
        got, where = outcome(traced.run, row), f"on {row[: len(free)]!r}"
        assert_fits(traced.output_specs, got, f"The trace, {where},")
        assert_same(got, outcome(simplify(traced).run, row), f"Simplifying changes it {where}")
        assert_same(got, outcome((copy or traced).run, row), f"Saving changes it {where}")
        if python is not None and not traced.keyed:
            assert_same(outcome(on_arrays, python, row), got, f"Tracing changes it {where}")
            if not isinstance(got, OpError):
                _check_gradients(python, concrete, structure, row[: len(free)])
    if free and traced.effect <= Effect.READS_STATE:
        shared = len(traced.inputs) - len(free) - traced.keyed
        batched = (True,) * len(free) + (False,) * shared + (True,) * traced.keyed
        passing = [row for row in rows if not isinstance(outcome(traced.run, row), OpError)]
        for chosen in filter(None, (rows, passing)):
            check_vectorised(traced, batched, chosen, "Vectorised, it")
        if native and can_compile():
            check_native(traced, batched, rows, "Compiled, it")


def _as_spec(given: Any) -> Any:
    return convert_to_tensor(given).spec if isinstance(given, np.ndarray) else given


def _drawn(specs: Sequence[TensorSpec], random: np.random.Generator) -> list[Array]:
    size = int(random.integers(1, 4))  # One for all unknown axes, since they often must agree.
    shapes = ([size if n is None else n for n in spec.shape.dims or ()] for spec in specs)
    return [
        sample(TensorSpec(shape, spec.dtype), int(random.integers(1, 2**16)))
        for shape, spec in zip(shapes, specs, strict=True)
    ]


def _check_gradients(python: Any, concrete: Any, structure: Any, row: Sequence[Array]) -> None:
    def gradients(function: Any) -> list[Array]:
        inputs = list(map(EagerTensor, row))
        sources = [x for x in inputs if x.dtype.is_floating]
        with GradientTape() as tape:
            tape.watch(sources)
            outputs = flat_tensors(as_values(function(*rebuild(structure, inputs))))
        return [g.array for g in tape.gradient(outputs, sources, unconnected_gradients="zero")]

    if not any(x.dtype.kind == "f" for x in row):
        return
    try:
        expected = gradients(python)
    except LookupError:
        return  # It has no gradient.
    for wanted, found in zip(expected, gradients(concrete), strict=True):
        # Sums come in another order, and a branch that is not taken may turn infinity into NaN.
        scale = 1000 * np.finfo(wanted.dtype).eps * (1 + np.abs(wanted).max(initial=0))
        if np.isfinite([wanted, found]).all() and not np.allclose(wanted, found, 0, scale):
            raise AssertionError(
                f"Tracing changes its gradient on {row!r}: {wanted!r} became {found!r}"
            )
