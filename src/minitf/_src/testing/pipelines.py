"""The strategy for datasets."""

from typing import Any, NamedTuple

from hypothesis import strategies as st

from minitf._src.graph.examples import Draw
from minitf._src.testing.sources import evaluate
from minitf._src.testing.stage_models import ENDINGS, SOURCES, STEPS, Stage
from minitf._src.testing.values import chooser
from minitf.data import Dataset


class GeneratedDataset(Dataset):
    """A dataset that prints as its `source`. `expected` lists its elements, or is None."""

    def __init__(self, source: str, expected: list[Any] | None) -> None:
        built = evaluate(f"ds = {source}\n", "ds")
        super().__init__(built._handle, built._structure)
        self.source, self.expected = source, expected

    def __repr__(self) -> str:
        return self.source


class _Choices(NamedTuple):
    a: int
    b: int
    n: int
    other: Any


def _written(draw: Draw, most_steps: int, ending: Stage) -> tuple[str, list[Any] | None]:
    source, model = "", None
    for place in range(count := draw.integer(0, most_steps) + 2):
        stage = ending if place == count - 1 else draw.choice(STEPS if place else SOURCES)
        a, b, n = (
            draw.integer(*ends) if f"{{{name}}}" in stage.source else 0
            for name, ends in _RANGES.items()
        )
        text, other = (
            _written(draw, most_steps // 3, ENDINGS[0]) if "{other}" in stage.source else ("", [])
        )
        source += stage.source.format(a=a, b=b, n=n, other=text)
        is_known = (
            stage.model is not None and other is not None and (model is not None or not place)
        )
        model = stage.model(model, _Choices(a, b, n, other)) if is_known else None  # type: ignore[misc]
    return source, model


_RANGES = {"a": (1, 4), "b": (1, 4), "n": (0, 12)}


def datasets(max_steps: int = 5) -> st.SearchStrategy[GeneratedDataset]:
    """Small pipelines of most kinds of stage, some random, some failing and some infinite.

    Args:
        max_steps: The most steps that a pipeline is built in.

    >>> from hypothesis import given
    >>> @tf.testing.seeded(2)
    ... @given(tf.testing.datasets(max_steps=1))
    ... def taking_none_gives_none(ds):
    ...     assert len(ds.take(0)) == 0
    >>> taking_none_gives_none()
    """

    @st.composite
    def generated(draw: st.DrawFn) -> GeneratedDataset:
        choices = chooser(draw)
        return GeneratedDataset(*_written(choices, max_steps, choices.choice(ENDINGS)))

    return generated()
