"""The general check of an op: every rule against the kernel, on the op's own examples."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, note, settings, strategies as st

from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw
from minitf._src.graph.function_def import FunctionDef, detached_graph, freeze
from minitf._src.graph.lowering import lowered
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.runtime import switch
from minitf._src.runtime.native.translation import has_rule
from minitf._src.testing.compare import assert_fits, assert_same, outcome, reloaded
from minitf._src.testing.gradient_checks import check_gradient
from minitf._src.testing.native_checks import can_compile, check_native
from minitf._src.testing.rows import check_vectorised
from minitf._src.testing.values import chooser, example_inputs, sample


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
        check_gradient(op, described, draw.integer(1, 2**16), draw)
    return True


def _vaguer(spec: TensorSpec, draw: Draw) -> TensorSpec:
    dims = [None if draw.flag() else size for size in spec.shape]
    return TensorSpec(None if draw.integer(0, 4) == 4 else dims, spec.dtype)


def _stand_ins(op: Op, described: Sequence[Any], specs: Sequence[TensorSpec]) -> list[Tensor]:
    with detached_graph(op.type) as graph:
        return example_inputs(graph, described, specs)[1]


def _trace(op: Op, described: Sequence[Any], specs: Sequence[TensorSpec]) -> FunctionDef:
    with detached_graph(op.type) as graph:
        arguments, inputs = example_inputs(graph, described, specs)
        return freeze(graph, arguments, op.apply(*inputs))
