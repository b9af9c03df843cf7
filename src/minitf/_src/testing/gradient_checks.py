"""The check of an op's gradient rule against finite differences."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw
from minitf._src.graph.function_def import detached_graph, freeze
from minitf._src.graph.op import Op, as_tuple
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import from_array
from minitf._src.testing.compare import assert_fits, assert_same, outcome
from minitf._src.testing.values import example_inputs, sample
from minitf._src.transforms.differentiate import op_rule

_NUDGE = 1e-6


def check_gradient(op: Op, described: Sequence[Any], seed: int, draw: Draw) -> None:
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
        arguments, inputs = example_inputs(graph, fixed, specs)
        function = freeze(graph, arguments, [g for g in gradients(inputs) if g is not None])
    eager = [g.array for g in gradients([EagerTensor(x) for x in row]) if g is not None]
    assert_same(eager, outcome(function.run, free), f"{op.type}'s gradient differs on {specs}")
