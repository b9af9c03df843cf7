"""Strategies for specs and tensors, and values for the inputs of an op's example."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hypothesis import strategies as st

from minitf._src.core import dtypes as types
from minitf._src.core.arrays import Array
from minitf._src.core.dtypes import DType
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.examples import Draw, OneOf, Within
from minitf._src.graph.tensor import EagerTensor, Tensor
from minitf._src.ops.conversion import from_array
from minitf._src.ops.literals import to_array

_TEXTS = [b"", b"a", b"To be", b" x  y ", b"1", b"-2.5", b"a,b,", "né 東".encode(), b"\0", b"\xff"]
_AWKWARD_FLOATS = [0.0, -0.0, 1.0, -1.0, 0.5, 2.0, np.inf, -np.inf, np.nan]


def chooser(draw: Any) -> Draw:
    """Hypothesis's `draw`, in the form that op examples take."""
    return Draw(lambda low, high: draw(st.integers(low, high)))


@st.composite
def tensor_specs(
    draw: st.DrawFn, dtypes: Sequence[DType] = types.VALUES, min_rank: int = 0, max_rank: int = 3
) -> TensorSpec:
    """Specs with small, fully known shapes. They shrink toward a float32 scalar.

    Args:
        dtypes: The dtypes to choose among.
        min_rank: The fewest axes.
        max_rank: The most axes.

    >>> from hypothesis import given
    >>> @tf.testing.seeded(5)
    ... @given(tf.testing.tensor_specs(min_rank=1))
    ... def has_an_axis(spec):
    ...     assert spec.shape.rank >= 1
    >>> has_an_axis()
    """
    return chooser(draw).spec(dtypes, min_rank, max_rank)


@st.composite
def tensors(draw: st.DrawFn, spec: TensorSpec) -> Tensor:
    """Tensors that fit the spec, with awkward values among them. They shrink toward zeros.

    Args:
        spec: Sizes that it leaves unknown are drawn too.

    >>> from hypothesis import given
    >>> @tf.testing.seeded(5)
    ... @given(tf.testing.tensors(tf.TensorSpec([None, 2])))
    ... def has_two_columns(x):
    ...     assert x.shape[1] == 2
    >>> has_two_columns()
    """
    choose = chooser(draw)
    dims = choose.shape() if spec.shape.dims is None else spec.shape.dims
    shape = [choose.integer(0, 4) if size is None else size for size in dims]
    return EagerTensor(sample(TensorSpec(shape, spec.dtype), choose.integer(0, 2**16)))


def sample(described: Any, seed: int, tame: bool = False) -> Array:
    """An array for one input of an op's example. `tame` keeps to plain, distinct floats."""
    if isinstance(described, np.ndarray):
        return described
    spec = described if isinstance(described, TensorSpec) else described.spec
    shape, dtype = spec.shape.as_list(), spec.dtype
    random = np.random.default_rng(seed)

    def among(items: Sequence[Any]) -> Array:
        return to_array(list(items), dtype)[random.integers(0, len(items), shape), ...]

    if isinstance(described, OneOf):
        return among(described.items)
    if dtype.is_complex:
        part: Any = TensorSpec(shape, dtype.real_dtype)
        part = described._replace(spec=part) if isinstance(described, Within) else part
        numbers = np.empty(shape, dtype.storage)
        numbers.real, numbers.imag = sample(part, seed, tame), sample(part, 3 * seed, tame)
        return numbers
    if isinstance(described, Within):
        low, high = described.low, described.high
        if dtype.is_floating:
            return random.uniform(low, high, shape).astype(dtype.storage)
        return random.integers(int(low), int(high), shape, endpoint=True).astype(dtype.storage)
    if dtype is types.string:
        return among(_TEXTS if seed else _TEXTS[:1])
    if not seed and not tame:
        return np.zeros(shape, dtype.storage)
    if dtype.is_bool:
        return among([False, True])
    if dtype.is_floating:
        plain, awkward = random.normal(0, 2, shape).astype(dtype.storage), among(_AWKWARD_FLOATS)
    else:
        plain = random.integers(0 if dtype.is_unsigned else -9, 10, shape).astype(dtype.storage)
        awkward = np.where(
            random.random(shape) < 0.5, *np.array([dtype.min, dtype.max], plain.dtype)
        )
    return np.where(random.random(shape) < (0 if tame or seed % 2 else 0.3), awkward, plain)


def example_inputs(graph: Any, described: Sequence[Any], specs: Sequence[TensorSpec]) -> Any:
    """Placeholders for the specs, and all of an op's inputs, with its arrays as constants."""
    arguments = [graph.placeholder(spec) for spec in specs]
    unused = iter(arguments)
    fixed = (isinstance(each, np.ndarray) for each in described)
    return arguments, [
        from_array(each) if is_fixed else next(unused)
        for is_fixed, each in zip(fixed, described, strict=True)
    ]
