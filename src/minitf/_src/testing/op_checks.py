"""The general check of an op: every rule against the kernel, on the op's own examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, note, settings, strategies as st

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.lowering import lowered
from minitf._src.graph.op import Op, as_tuple
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import from_array
from minitf._src.runtime import switch
from minitf._src.runtime.native.translation import has_rule
from minitf._src.testing.compare import assert_fits, assert_same, outcome, reloaded
from minitf._src.testing.native_checks import can_compile, check_native
from minitf._src.testing.rows import check_vectorised
from minitf._src.testing.values import chooser, sample
from minitf._src.transforms.differentiate import op_rule

_NUDGE = 1e-6


def seeded(max_examples: int) -> settings:
    """Settings under which a check tries the same examples on every run.

    Args:
        max_examples: How many examples to try.

    >>> tf.testing.seeded(20).max_examples
    20
    """
    return settings(
        max_examples=max_examples,
        derandomize=True,
        deadline=None,
        database=None,
        phases=[phase for phase in Phase if phase is not Phase.explain],  # It takes minutes.
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
    )


def check_op(op_class: type[Op], max_examples: int = 30) -> None:
    """Try the op on what its `example` draws, and raise AssertionError at the first difference.

    The shape rule must agree with the kernel, the batching rule with a loop, the gradient with
    finite differences, and native code, if there is a rule and a back end, with the interpreter.

    Args:
        op_class: A subclass of `tf.extend.Op` that has an `example`.
        max_examples: How many examples to try.

    >>> class Negate(tf.extend.Composed):
    ...     def lower(self, x):
    ...         return -x
    ...     @classmethod
    ...     def example(cls, draw):
    ...         return cls(), draw.spec([tf.int32])
    >>> tf.testing.check_op(Negate, max_examples=2)
    """
    ran = []

    @seeded(max_examples)
    @given(st.data())
    def check(data: st.DataObject) -> None:
        draw = chooser(data.draw)
        op, *described = op_class.example(draw)
        note(f"{op!r} on {described!r}")
        ran.append(_check_example(op, described, draw))

    with switch.choosing(switch.NEVER):
        check()
    if not any(ran):
        raise AssertionError(f"Every example of {op_class.__name__} raised an error.")
    check_native_rule(op_class, max_examples // 5 + 1)


def check_native_rule(op_class: type[Op], count: int, tries: int = 8) -> int:
    """Compile up to `count` examples, which is slow, and say how many ran natively."""
    random, ran = np.random.default_rng(0), 0
    draw = Draw(lambda low, high: int(random.integers(low, high + 1)))
    for _ in range(tries * count if can_compile() else 0):
        op, *described = op_class.example(draw)
        if ran == count or not has_rule(op):
            break
        varied = [each for each in described if not isinstance(each, np.ndarray)]
        rows = [[sample(each, draw.integer(0, 2**16)) for each in varied] for _ in range(8)]
        rows += [[sample(each, seed) for each in varied] for seed in (0, 2)]  # Zeros, and ties.
        specs = [EagerTensor(x).spec for x in rows[0]]
        specs = [_vaguer(spec, draw) for spec in specs] if draw.flag() else specs
        batched = tuple(place == 0 or draw.flag() for place in range(len(specs)))
        function = _trace(op, described, specs)
        ran += check_native(function, batched, rows, f"{op!r}'s native rule")
    return ran


def _check_example(op: Op, described: Sequence[Any], draw: Draw) -> bool:
    def new_row() -> list[Array]:
        row = [sample(each, draw.integer(0, 2**16)) for each in described]
        for array in row:
            array.flags.writeable = False  # Kernels must leave their inputs alone.
        return row

    def free(row: Sequence[Array]) -> list[Array]:
        return [x for x, each in zip(row, described, strict=True) if x is not each]

    row = new_row()
    eager = outcome(lambda: [y.array for y in op.apply(*map(EagerTensor, row))])
    exact = [EagerTensor(x).spec for x in free(row)]
    for specs in (exact, [_vaguer(spec, draw) for spec in exact]):
        function = _trace(op, described, specs)
        assert_fits(function.output_specs, eager, f"{op.type}'s shape rule, on {specs},")
        assert_same(eager, outcome(function.run, free(row)), f"{op.type} differs when traced")
        if (parts := lowered(op, _stand_ins(op, described, specs))) is not None:
            assert_same(eager, outcome(parts.run, row), f"{op.type} differs from its `lower`")
        if (copy := reloaded(function)) is None:
            raise AssertionError(f"{op.type} cannot be saved: see archive/schema.py.")
        assert_same(eager, outcome(copy.run, free(row)), f"{op.type} differs when saved and loaded")
        if specs:
            surely = draw.integer(0, len(specs) - 1)
            batched = tuple(place == surely or draw.flag() for place in range(len(specs)))
            rows = [free(new_row()) for _ in range(draw.choice([2, 1, 3, 19]))]
            check_vectorised(function, batched, rows, f"{op.type}'s batching rule")
    if isinstance(eager, OpError):
        if not op.can_raise:
            raise AssertionError(f"{op.type} says that it cannot raise, but: {eager!r}")
        return False
    if any(y.dtype.kind in "fc" for y in eager) and any(x.dtype.kind in "fc" for x in row):
        _check_gradient(op, described, draw.integer(1, 2**16), draw)
    return True


def _vaguer(spec: TensorSpec, draw: Draw) -> TensorSpec:
    dims = [None if draw.flag() else size for size in spec.shape]
    return TensorSpec(None if draw.integer(0, 4) == 4 else dims, spec.dtype)


def _inputs(graph: Any, described: Sequence[Any], specs: Sequence[TensorSpec]) -> Any:
    arguments = [graph.placeholder(spec) for spec in specs]
    unused = iter(arguments)
    fixed = (isinstance(each, np.ndarray) for each in described)
    return arguments, [
        from_array(each) if is_fixed else next(unused)
        for is_fixed, each in zip(fixed, described, strict=True)
    ]


def _stand_ins(op: Op, described: Sequence[Any], specs: Sequence[TensorSpec]) -> list[Tensor]:
    with detached_graph(op.type) as graph:
        return _inputs(graph, described, specs)[1]


def _trace(op: Op, described: Sequence[Any], specs: Sequence[TensorSpec]) -> FunctionDef:
    with detached_graph(op.type) as graph:
        arguments, inputs = _inputs(graph, described, specs)
        return freeze(graph, arguments, op.apply(*inputs))


def _check_gradient(op: Op, described: Sequence[Any], seed: int, draw: Draw) -> None:
    """Compare one random directional derivative, in float64, and then trace the rule."""
    random = np.random.default_rng(seed)

    def noise(like: Array) -> Array:
        real = random.normal(size=like.shape)
        is_complex = like.dtype.kind == "c"
        return np.asarray(real + 1j * random.normal(size=like.shape) if is_complex else real)

    row = [sample(each, seed + place, tame=True) for place, each in enumerate(described)]
    # Jitter parts the ties that a narrow dtype makes, at which there is no derivative.
    row = [x + 1e-3 * noise(x) if x.dtype.kind in "fc" else x for x in row]
    row = [np.asarray(x) for x in row]

    def run(arrays: Sequence[Array]) -> list[Array]:
        return [y.array for y in op.apply(*(EagerTensor(np.asarray(x)) for x in arrays))]

    outputs = outcome(run, row)
    if isinstance(outputs, OpError):
        return
    weights = [noise(y).astype(y.dtype) if y.dtype.kind in "fc" else None for y in outputs]

    def gradients(inputs: Sequence[Tensor]) -> Any:
        dy = [None if w is None else from_array(w) for w in weights]
        y = op.apply(*inputs)
        return op_rule(op, (True,) * len(inputs), dy, y, inputs)

    try:
        slopes = gradients([EagerTensor(x) for x in row])
    except LookupError as error:
        if "has no gradient" in str(error):
            return
        raise
    is_precise = all(w is None or w.real.dtype == np.float64 for w in weights)
    for place, (x, slope) in enumerate(zip(row, as_tuple(slopes), strict=True)):
        if slope is None or x.dtype.kind not in "fc":
            continue
        assert_fits([EagerTensor(x).spec], [slope.array], f"{op.type}'s gradient {place}")
        direction = noise(x)

        def measured(
            step: float, x: Array = x, place: int = place, along: Array = direction
        ) -> Any:
            ends = (run([*row[:place], x + s * along, *row[place + 1 :]]) for s in (step, -step))
            pairs = zip(weights, *ends, strict=True)
            return sum(
                _inner(w, a.astype(np.promote_types(a.dtype, float)) - b) / (2 * step)
                for w, a, b in pairs
                if w is not None
            )

        step, tolerance = (_NUDGE, 1e-4) if is_precise else (1e-2, 5e-2)
        with np.errstate(all="ignore"):
            claimed, near, far = _inner(slope.array, direction), measured(step), measured(8 * step)
        is_smooth = np.isfinite(near) and np.isclose(near, far, tolerance / 4, tolerance / 4)
        is_coarse = any(w is not None and w.dtype == np.float16 for w in weights)
        if is_smooth and not is_coarse and not np.isclose(claimed, near, tolerance, tolerance):
            raise AssertionError(
                f"{op.type}'s gradient for input {place} gives a slope of {claimed}, "
                f"but finite differences give {near}, at {row!r}"
            )
    _check_traced_gradient(op, described, row, gradients, draw)


def _inner(first: Array, second: Array) -> Any:
    """The inner product, in which a complex number counts as two real ones."""
    return np.sum(first.conj() * second).real


def _check_traced_gradient(
    op: Op, described: Sequence[Any], row: Sequence[Array], gradients: Any, draw: Draw
) -> None:
    """The rule must also work where sizes are unknown while tracing."""
    fixed = [
        x if isinstance(each, np.ndarray) else None for x, each in zip(row, described, strict=True)
    ]
    free = [x for x, each in zip(row, fixed, strict=True) if each is None]
    specs = [
        TensorSpec([None if draw.flag() else n for n in x.shape], dtypes.as_dtype(x.dtype))
        for x in free
    ]
    with detached_graph(f"{op.type}_gradient") as graph:
        arguments, inputs = _inputs(graph, fixed, specs)
        function = freeze(graph, arguments, [g for g in gradients(inputs) if g is not None])
    eager = [g.array for g in gradients([EagerTensor(x) for x in row]) if g is not None]
    assert_same(eager, outcome(function.run, free), f"{op.type}'s gradient differs on {specs}")
