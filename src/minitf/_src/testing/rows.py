"""The check that a vectorised function gives what a loop over its rows does."""

from collections.abc import Sequence

from minitf._src.core import columns
from minitf._src.core.arrays import Array
from minitf._src.core.errors import OpError
from minitf._src.graph.function_def import FunctionDef
from minitf._src.graph.op import Batched
from minitf._src.testing.compare import assert_same, outcome
from minitf._src.transforms.vectorise import vectorise


def sharing(batched: Batched, rows: Sequence[Sequence[Array]]) -> list[list[Array]]:
    """The rows, each with the first one's inputs where they are shared."""
    return [
        [x if own else y for own, x, y in zip(batched, row, rows[0], strict=True)] for row in rows
    ]


def as_columns(batched: Batched, rows: Sequence[Sequence[Array]]) -> list[Array]:
    each_input = zip(batched, zip(*rows, strict=True), strict=True)
    return [columns.from_rows(column) if own else column[0] for own, column in each_input]


def check_vectorised(
    function: FunctionDef, batched: Batched, rows: Sequence[Sequence[Array]], what: str
) -> None:
    """Each row lists the function's inputs."""
    rows = sharing(batched, rows)
    looped = [outcome(function.run, row) for row in rows]
    inputs = as_columns(batched, rows)
    vectorised = vectorise(function, batched)
    together = outcome(vectorised.function.run.interpret, inputs)
    what = f"{what} differs from a loop, with {batched=} on {inputs!r}\n{vectorised.function}\n"
    failures = [each for each in looped if isinstance(each, OpError)]
    if failures or isinstance(together, OpError):
        # Which of several failing rows is reported is settled later, by halving the chunk.
        alike = [failure for failure in failures if type(failure) is type(together)]
        assert_same((alike or failures or looped)[0], together, what)
        return
    for index, expected in enumerate(looped):
        got = [
            columns.row(output, index) if is_batched else output
            for is_batched, output in zip(vectorised.batched_outputs, together, strict=True)
        ]
        assert_same(expected, got, f"{what}at row {index}")
    for is_batched, spec, output in zip(
        vectorised.batched_outputs, function.output_specs, together, strict=True
    ):
        if is_batched and spec.shape.is_fully_defined() and columns.is_uneven(output):
            raise AssertionError(f"{what}: a column of {spec.brief} must be stacked")
