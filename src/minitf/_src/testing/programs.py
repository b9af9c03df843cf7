"""The strategy for functions: nested branches, loops and jumps over arithmetic that may fail."""

from collections.abc import Callable
from typing import Any

from hypothesis import strategies as st

from minitf._src.core import dtypes
from minitf._src.core.specs import TensorSpec
from minitf._src.functions.autograph import converted
from minitf._src.graph.examples import Draw
from minitf._src.testing.sources import evaluate
from minitf._src.testing.values import chooser

# Each uses y, so that nothing that may fail is dead, which tracing would remove.
_ANY_NUMBERS = [
    "y + {x}",
    "y - {x}",
    "y * {x}",
    "tf.maximum(y, {x})",
    "tf.where(y > {x}, y, -y)",
    "tf.abs(y) - tf.reduce_sum({x})",
    "(y + {x} if {test} else y - {c})",
    "tf.reshape(tf.reverse(tf.reshape(y, [-1]), [0]), tf.shape(y))",
    "y + tf.cast(tf.size(tf.boolean_mask(y[None], ({x} > 0)[None])), y.dtype)",
    "y + tf.cast(tf.gather([4, 5, 6], {count}), y.dtype)",
]
_INTEGERS = ["y % 7", "y // {x}", "y // 2"]
_FLOATS = ["tf.tanh(y)", "y / 4.0", "tf.sin(y) * {x}"]
_COUNT = "tf.math.count_nonzero({x} > {c}, dtype=tf.int32) % 4"


class GeneratedFunction:
    """A Python function of one tensor of `spec`. It prints as its `source`."""

    def __init__(self, source: str, spec: TensorSpec) -> None:
        self.source, self.spec = source, spec
        self.python_function: Callable[..., Any] = evaluate(source, "f")

    def __call__(self, x: Any) -> Any:
        return converted(self.python_function)(x)

    def __repr__(self) -> str:
        return f"\n{self.source}"


class _Writer:
    """Simpler choices come first, and Hypothesis shrinks toward them."""

    def __init__(self, draw: Draw, is_integer: bool) -> None:
        self.draw = draw
        self.updates = _ANY_NUMBERS + (_INTEGERS if is_integer else _FLOATS)

    def filled(self, template: str) -> str:
        draw, parts = self.draw, {}
        if "{test}" in template:
            parts["test"] = self.test()
        if "{count}" in template:
            parts["count"] = self.filled(_COUNT)
        operand = draw.choice(["x", "y", "(x - 1)", "(x * 2)"]) if "{x}" in template else ""
        return template.format(x=operand, c=draw.integer(0, 3) if "{c}" in template else 0, **parts)

    def test(self) -> str:
        simple = "tf.reduce_sum({x}) > {c}"
        return self.filled(
            self.draw.choice(
                [
                    simple,
                    "{count} == 1",
                    "not " + simple,
                    "0 < {count} < 3",
                    simple + " and {count} > 0",
                    simple + " or {count} == 2",
                ]
            )
        )

    def block(self, depth: int, in_loop: bool) -> list[str]:
        statements = (
            self.statement(depth, in_loop) for _ in range(self.draw.integer(1, 3 - (depth > 0)))
        )
        return [f"    {line}" for lines in statements for line in lines]

    def statement(self, depth: int, in_loop: bool) -> list[str]:
        kinds = ["update", "update", "jump", "assert", *["if", "if", "for", "while"] * (depth < 3)]
        match self.draw.choice(kinds):
            case "if":
                lines = [f"if {self.test()}:", *self.block(depth + 1, in_loop)]
                return lines + (
                    ["else:", *self.block(depth + 1, in_loop)] if self.draw.flag() else []
                )
            case "for":
                return [f"for _ in tf.range({self.filled(_COUNT)}):", *self.block(depth + 1, True)]
            case "while":
                left = f"left_{depth}"
                head = [f"{left} = {self.filled(_COUNT)}", f"while {left} > 0:", f"    {left} -= 1"]
                return head + self.block(depth + 1, True)
            case "jump":
                jump = self.draw.choice(
                    ["break", "continue", "return y"] if in_loop else ["return y"]
                )
                return [f"if {self.test()}:", f"    {jump}"]
            case "assert":
                return [f"tf.debugging.assert_less({self.filled(_COUNT)}, 3)"]
        return [f"y = {self.filled(self.draw.choice(self.updates))}"]


def functions(spec: TensorSpec) -> st.SearchStrategy[GeneratedFunction]:
    """Functions of one tensor of that spec, with control flow, and ops that fail on some inputs.

    Args:
        spec: That of the one argument.

    >>> from hypothesis import given
    >>> @tf.testing.seeded(1)
    ... @given(tf.testing.functions(tf.TensorSpec([], tf.int32)))
    ... def tracing_changes_nothing(function):
    ...     tf.testing.check_function(function, native=False)
    >>> tracing_changes_nothing()
    """
    is_signed = spec.dtype in (dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64)
    start = "tf.strings.length(x)" if spec.dtype is dtypes.string else "tf.cast(x, tf.int32)"
    head = ["def f(x):", *[f"    x = {start}"] * (not is_signed), "    y = x"]

    @st.composite
    def generated(draw: st.DrawFn) -> GeneratedFunction:
        body = _Writer(chooser(draw), not (is_signed and spec.dtype.is_floating)).block(0, False)
        return GeneratedFunction("\n".join([*head, *body, "    return y\n"]), spec)

    return generated()
