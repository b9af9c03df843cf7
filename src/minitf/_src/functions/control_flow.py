"""`tf.cond`, `tf.switch_case`, `tf.case` and `tf.while_loop`. Eagerly they are plain Python."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from minitf._src.core import dtypes, nest
from minitf._src.core.hints import ShapeLike
from minitf._src.core.specs import TypeSpec
from minitf._src.functions.autograph import converted
from minitf._src.functions.branching import select
from minitf._src.functions.carried import as_carried, as_condition
from minitf._src.functions.looping import loop
from minitf._src.graph.scope import executing_eagerly
from minitf._src.graph.tensor import Operand, Tensor, static_value
from minitf._src.ops.arrays import ensure_shape, stop_gradient
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import convert_indices, convert_to_tensor
from minitf._src.ops.hints import BoolLike, IntLike, Nest, TensorNest
from minitf._src.ops.math import Assert, add_n, minimum

Branch = Callable[[], Any]


def _choose(index: Tensor, branches: dict[str, Any]) -> Any:
    if not all(map(callable, branches.values())):
        raise TypeError("Each branch must be a function that takes no arguments.")
    if executing_eagerly():
        listed, chosen = list(branches.values()), int(index.array)
        return listed[chosen if 0 <= chosen < len(listed) else -1]()
    traced = {name: functools.partial(_result, branch) for name, branch in branches.items()}
    return nest.map_leaves(as_carried, select(index, traced, ["The result"])[0])


def _result(branch: Branch) -> list[Any]:
    return [converted(branch)()]


def cond(
    pred: BoolLike,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
) -> Any:
    """`true_fn() if pred else false_fn()`. Only the branch that is taken runs.

    Args:
        pred: A scalar bool.
        true_fn: Takes no arguments.
        false_fn: The same. When traced, the two must return the same structure and dtypes.
        name: Has no effect.

    >>> x = tf.constant(-3)
    >>> int(tf.cond(x < 0, lambda: -x, lambda: x))
    3
    """
    return _choose(as_condition(pred), {"cond_false": false_fn, "cond_true": true_fn})


def switch_case(
    branch_index: Any, branch_fns: Any, default: Branch | None = None, name: str | None = None
) -> Any:
    """The result of the branch with that index, or else of `default`, or else of the last."""
    is_listed = not isinstance(branch_fns, Mapping) and all(map(callable, branch_fns))
    by_index = dict(enumerate(branch_fns) if is_listed else branch_fns)
    if not by_index or sorted(by_index) != list(range(len(branch_fns))):
        raise ValueError(f"The branches must be numbered from 0 up, not {sorted(by_index)}.")
    branches = {f"case_{index}": by_index[index] for index in sorted(by_index)}
    index = ensure_shape(convert_indices("switch_case", branch_index), ())
    return _choose(index, branches | ({"case_default": default} if default else {}))


def case(
    pred_fn_pairs: Sequence[tuple[Any, Branch]],
    default: Branch | None = None,
    exclusive: bool = False,
    strict: bool = False,
    name: str | None = None,
) -> Any:
    """The result of the first branch whose predicate holds, or else of `default`.

    Unless `strict`, a list or a tuple of one result comes back as that result.
    """
    pairs = list(pred_fn_pairs)
    holding = add_n([cast(as_condition(pred), dtypes.int32) for pred, _ in pairs])
    if exclusive:
        Assert(holding <= 1, ["With exclusive=True, at most one predicate may hold."])
    if default is None:
        Assert(holding >= 1, ["With no `default`, one of the predicates must hold."])
        default = pairs.pop()[1]
    for pred, branch in reversed(pairs):
        default = functools.partial(cond, pred, branch, default)
    result = default()
    is_single = isinstance(result, list | tuple) and len(result) == 1
    return result[0] if is_single and pairs and not strict else result


def _as_limit(most: Any) -> Tensor:
    """Trips are counted in int32, to which a larger limit must not wrap around."""
    known = static_value(convert_to_tensor(most)) if isinstance(most, Operand) else most
    if known is not None and known > dtypes.int32.max:
        most = dtypes.int32.max
    elif known is None and most.dtype is dtypes.int64:
        most = minimum(most, dtypes.int32.max)
    return cast(most, dtypes.int32)


def while_loop(
    cond: Callable[..., Any],
    body: Callable[..., Any],
    loop_vars: Sequence[TensorNest],
    shape_invariants: Sequence[Nest[ShapeLike | TypeSpec]] | None = None,
    parallel_iterations: int = 10,
    back_prop: bool = True,
    swap_memory: bool = False,
    maximum_iterations: IntLike | None = None,
    name: str | None = None,
) -> Any:
    """`while cond(*loop_vars): loop_vars = body(*loop_vars)`.

    Args:
        cond: Takes the variables, and returns a scalar bool.
        body: Takes the variables, and returns their next values.
        loop_vars: A list or a tuple of first values.
        shape_invariants: A shape for each variable that holds on every trip, if some change.
        parallel_iterations: Has no effect.
        back_prop: False stops gradients at the results.
        swap_memory: Has no effect.
        maximum_iterations: The most trips to make.
        name: Has no effect.

    >>> [int(x) for x in tf.while_loop(lambda n: n < 100, lambda n: [n * 2], [1])]
    [128]
    """
    if not isinstance(loop_vars, list | tuple) or not loop_vars:
        raise ValueError("`loop_vars` must be a list or a tuple of at least one variable.")
    count, is_limited = len(loop_vars), maximum_iterations is not None

    def goes_on(*state: Any) -> Any:
        holds = as_condition(converted(cond)(*state[:count]))
        if maximum_iterations is None:
            return holds
        return holds & (state[-1] < _as_limit(maximum_iterations))

    def step(*state: Any) -> list[Any]:
        results = converted(body)(*state[:count])
        if not isinstance(results, list | tuple) or (count == 1 and len(results) != 1):
            results = [results]
        if len(results) != count:
            raise ValueError(f"The loop has {count} variables, but `body` returns {len(results)}.")
        return [*results, *([state[-1] + 1] if is_limited else [])]

    state = [*loop_vars, *[0] * is_limited]
    if executing_eagerly():
        state = nest.map_leaves(as_carried, state)
        while goes_on(*state):
            state = step(*state)
    else:
        names = [f"loop_vars[{place}]" for place in range(len(state))]
        shapes = dict(zip(names, shape_invariants or (), strict=False))
        state = loop(goes_on, step, dict(zip(names, state, strict=True)), shapes)
    results = nest.pack_sequence_as(nest.map_leaves(id, loop_vars), nest.flatten(state[:count]))
    if back_prop:
        return results
    return nest.map_leaves(lambda x: stop_gradient(x) if isinstance(x, Operand) else x, results)
