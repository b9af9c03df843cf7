"""`fit`: a small training loop on DataHandler."""

import collections
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from tqdm import tqdm

from minitf._src.core import nest
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.structure import flat_specs
from minitf._src.graph.op import Effect
from minitf._src.training.handler import UNTIL_THE_END, DataHandler
from minitf.data import INFINITE_CARDINALITY, UNKNOWN_CARDINALITY, Dataset

Step = Callable[..., Any]


class History(dict[str, list[float]]):
    """Each metric's mean in each epoch. Those of validation start with `val_`.

    >>> history = tf.training.fit(tf.reduce_mean, np.arange(4.0), epochs=2, verbose=False)
    >>> history.epoch, history["loss"]
    ([0, 1], [1.5, 1.5])
    """

    def __init__(self) -> None:
        super().__init__()
        self.epoch: list[int] = []

    @property
    def history(self) -> "History":
        """Itself, under Keras's name."""
        return self


def fit(
    train_step: Step,
    data: object,
    *,
    validation_data: object = None,
    validation_step: Step | None = None,
    validation_steps: int | None = None,
    verbose: bool = True,
    **options: Any,
) -> History:
    """Call `train_step` on each batch, and `validation_step` on each of `validation_data`'s.

    Args:
        train_step: Takes a batch, or its parts, and returns the batch's mean loss or a dict of
            means.
        data: What DataHandler takes as `x`, or a tuple `(x, y)` or `(x, y, sample_weight)`.
        validation_data: The same, to measure after each epoch.
        validation_step: Like `train_step`, for those batches.
        validation_steps: How many of those batches to use each time.
        verbose: Whether to show progress.
        **options: DataHandler's, such as `epochs` and `batch_size`.

    >>> history = tf.training.fit(tf.reduce_mean, np.arange(4.0), epochs=2, verbose=False)
    >>> history["loss"]
    [1.5, 1.5]
    """
    if (validation_data is None) != (validation_step is None):
        raise ValueError("Pass both `validation_data` and `validation_step`, or neither.")
    handler, history = _handler(data, options), History()
    checker = validation_step and _checker(validation_data, validation_steps, options)
    for epoch, iterator in handler.enumerate_epochs():
        title = f"Epoch {epoch + 1}/{options.get('epochs', 1)}"
        total = _total_steps(handler, data) if verbose else None
        with tqdm(desc=title, total=total, unit="step", disable=not verbose) as bar:
            means = _run_epoch(train_step, handler, iterator, bar)
            if validation_step and checker:
                means |= _validate(validation_step, checker)
            bar.set_postfix(means)
        history.epoch.append(epoch)
        for name, mean in means.items():
            history.setdefault(name, []).append(mean)
    return history


def _handler(data: Any, options: dict[str, Any]) -> DataHandler:
    is_unknown = isinstance(data, Dataset) and data.cardinality() == UNKNOWN_CARDINALITY
    if is_unknown and options.get("steps_per_epoch") is None:
        # Keras would hold every epoch to the length of the first.
        options = options | {"steps_per_epoch": UNTIL_THE_END}
    return DataHandler(*data if type(data) is tuple and "y" not in options else (data,), **options)


def _checker(data: Any, steps: int | None, options: dict[str, Any]) -> DataHandler:
    if steps is None and isinstance(data, Dataset) and data.cardinality() == INFINITE_CARDINALITY:
        raise ValueError("`validation_data` is infinite, so pass `validation_steps`.")
    if steps is None and isinstance(data, Iterator) and options.get("epochs", 1) > 1:
        raise ValueError(
            "`validation_data` is a generator, which only the first epoch could read. Pass the "
            "function that makes it, or `validation_steps` if it never ends."
        )
    parts = tuple(data) if type(data) is list else data  # As in Keras, [x, y] means (x, y).
    return _handler(parts, {"batch_size": options.get("batch_size"), "steps_per_epoch": steps})


def _total_steps(handler: DataHandler, data: Any) -> int | None:
    """An unknown length is counted for the bar's sake, if counting changes nothing."""
    is_countable = isinstance(data, Dataset) and data._stage.traits.effect < Effect.CALLS_PYTHON
    if handler.inferred_steps is None and is_countable:
        return count if (count := int(data.cardinality(exact=True))) > 0 else None
    return handler.inferred_steps


def _validate(step: Step, handler: DataHandler) -> dict[str, float]:
    """One epoch, from the start of the data, so that all epochs are scored on the same rows."""
    means, handler.insufficient_data = {}, False
    for _, iterator in handler.enumerate_epochs():
        means = _run_epoch(step, handler, iterator, tqdm(disable=True))
    return {f"val_{name}": mean for name, mean in means.items()}


def _batches(handler: DataHandler, iterator: Any) -> Iterator[Any]:
    """An epoch's batches. What a step raises is not seen here, so cannot pass for their end."""
    with handler.catch_stop_iteration():
        for _ in handler.steps():
            for _ in range(handler.step_increment + 1):
                yield next(iterator)


def _run_epoch(step: Step, handler: DataHandler, iterator: Any, bar: Any) -> dict[str, float]:
    """The mean of each metric over rows, so that a short batch counts for less."""
    sums: dict[str, float] = collections.defaultdict(float)
    rows: dict[str, int] = collections.defaultdict(int)
    takes_parts = _takes_parts(step, iterator.element_spec)

    def means() -> dict[str, float]:
        return {name: sums[name] / max(rows[name], 1) for name in sums}

    for batch in _batches(handler, iterator):
        results, count = step(*batch) if takes_parts else step(batch), _rows(batch)
        for name, value in _metrics(results).items():
            sums[name] += value * count
            rows[name] += count
        if bar.update():
            bar.set_postfix(means(), refresh=False)
    return means()


def _metrics(results: Any) -> dict[str, float]:
    if isinstance(results, tuple):
        raise TypeError('A step that returns several values must name them, as in {"loss": loss}.')
    named = results if isinstance(results, Mapping) else {"loss": results}
    return {name: float(np.mean(np.asarray(x))) for name, x in named.items() if x is not None}


def _takes_parts(step: Step, batch: Any) -> bool:
    """`step(x, y)` and `step(x, y=None)` do. `step(batch)` and `step(batch, rate=0.1)` do not."""
    if not isinstance(batch, tuple):
        return False
    if isinstance(step, ConcreteFunction):
        given = list(filter(flat_specs, step.structured_input_signature[0]))
        return len(given) > 1 or not isinstance(given[0], tuple)
    signature = inspect.signature(getattr(step, "python_function", step))
    open_places = [
        each
        for each in signature.parameters.values()
        if each.kind < each.KEYWORD_ONLY and (each.default is None or each.default is each.empty)
    ]
    try:
        signature.bind(*batch)
    except TypeError as error:
        if sum(each.default is each.empty for each in open_places) <= 1:
            return False
        raise TypeError(
            f"A batch has {len(batch)} parts, which do not fit the step {signature}: {error}. "
            "`class_weight` and `sample_weight` add a part after x and y."
        ) from None
    has_star = any(each.kind is each.VAR_POSITIONAL for each in open_places)
    return has_star or len(open_places) >= min(len(batch), 2)


def _rows(batch: Any) -> int:
    shapes = (leaf.shape for leaf in nest.flatten(batch) if hasattr(leaf, "shape"))
    return next((shape[0] for shape in shapes if shape.rank), 1)
