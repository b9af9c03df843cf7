"""`DataHandler`: the epochs and steps of a training loop, after Keras 2's."""

import contextlib
import operator
import warnings
from collections.abc import Iterator, Mapping
from math import ceil
from typing import Any

from minitf._src.core import dtypes
from minitf._src.core.errors import OutOfRangeError
from minitf._src.functions.control_flow import cond
from minitf._src.graph.tensor import Tensor
from minitf._src.ops import arrays, math
from minitf._src.ops.casting import cast
from minitf._src.ops.conversion import constant
from minitf._src.ops.hints import TensorNest
from minitf._src.ops.variables import Variable
from minitf._src.training.adapters import Plan, adapt
from minitf._src.training.background import Loading
from minitf.data import INFINITE_CARDINALITY, Dataset

UNTIL_THE_END = -1


class DataHandler:
    """Turns arrays, a Dataset, a generator or a sequence into epochs of a known number of steps.

    `inferred_steps` is None until a first epoch has shown a length that was unknown.

    Args:
        x: Arrays, a Dataset, a generator, or a sequence of batches.
        y: The targets, if `x` is arrays.
        sample_weight: A weight for each row, if `x` is arrays.
        batch_size: The rows in a batch of arrays. By default, 32.
        steps_per_epoch: By default, the data's length. -1 runs until the data ends.
        initial_epoch: The number of the first epoch.
        epochs: The number of the epoch to stop before.
        shuffle: Whether each epoch takes arrays or a sequence in a new order.
        class_weight: A weight for each class, which becomes the weight of its rows.
        max_queue_size: How many batches may be loaded ahead.
        workers: How many threads load a sequence.
        use_multiprocessing: Whether those are processes instead.
        model: Anything whose `stop_training` attribute ends training once it is true.
        steps_per_execution: How many batches each of `steps()` stands for.

    >>> handler = tf.training.DataHandler(np.arange(5), batch_size=3)
    >>> for epoch, iterator in handler.enumerate_epochs():
    ...     print([len(next(iterator)) for _ in handler.steps()])
    [3, 2]
    """

    def __init__(
        self,
        x: object,
        y: TensorNest | None = None,
        sample_weight: TensorNest | None = None,
        batch_size: int | None = None,
        steps_per_epoch: float | None = None,
        initial_epoch: int = 0,
        epochs: int = 1,
        shuffle: bool = False,
        class_weight: Mapping[int, float] | None = None,
        max_queue_size: int = 10,
        workers: int = 1,
        use_multiprocessing: bool = False,
        model: object = None,
        steps_per_execution: int | Variable | None = 1,
    ) -> None:
        if steps_per_epoch is not None:  # People pass `rows / batch_size`, or a cardinality.
            steps_per_epoch = ceil(float(steps_per_epoch))
        steps = None if steps_per_epoch == UNTIL_THE_END else steps_per_epoch
        if not isinstance(steps_per_execution, Variable):
            count = 1 if steps_per_execution is None else operator.index(steps_per_execution)
            steps_per_execution = Variable(count, trainable=False)
        _require_at_least(0, initial_epoch=initial_epoch, workers=workers)
        _require_at_least(1, epochs=epochs, batch_size=batch_size, steps_per_epoch=steps)
        _require_at_least(1, max_queue_size=max_queue_size)
        _require_at_least(1, steps_per_execution=int(steps_per_execution))
        self._epochs, self._model = range(initial_epoch, epochs), model
        self._execution = steps_per_execution
        loading = Loading(workers, use_multiprocessing, max_queue_size)
        plan = Plan(batch_size, steps, max(1, len(self._epochs)), bool(shuffle), loading)
        self.adapter = adapt(x, y, sample_weight, plan)
        self._dataset = self.adapter.get_dataset()
        if class_weight:
            self._dataset = _class_weighted(self._dataset, class_weight)
        self.inferred_steps = self._infer_steps(steps_per_epoch)
        # Each epoch may then have a length of its own.
        self._is_open_ended = steps_per_epoch == UNTIL_THE_END and self.adapter.restarts
        self.insufficient_data = False
        self.step_increment = int(self._execution) - 1
        self._step = 0

    def _infer_steps(self, given: int | None) -> int | None:
        length = int(self._dataset.cardinality())
        if length == 0:
            raise ValueError(
                "The dataset is empty, so no step would run. Look for a take, a skip, or a "
                "batch with drop_remainder that is larger than the data."
            )
        if given is None and length == INFINITE_CARDINALITY:
            raise ValueError(
                "The dataset is infinite, so say how long an epoch is: pass `steps_per_epoch`."
            )
        steps = self.adapter.get_size() if given in (None, UNTIL_THE_END) else given
        steps = length if steps is None and length > 0 and given is None else steps
        if steps is None and int(self._execution) > 1:
            raise ValueError(
                "`steps_per_execution` above 1 needs a known number of steps: pass "
                "`steps_per_epoch`, or use assert_cardinality."
            )
        return steps

    @property
    def _most_steps(self) -> int | None:
        return self.adapter.get_size() if self._is_open_ended else self.inferred_steps

    def _is_stopped(self) -> bool:
        return self.insufficient_data or bool(getattr(self._model, "stop_training", False))

    def enumerate_epochs(self) -> Iterator[tuple[int, Any]]:
        """`(epoch, iterator)` for each epoch, until the data runs out or the model stops."""
        iterator = None
        with self._execution_at_most(self.inferred_steps):
            for epoch in self._epochs:
                if self._is_stopped():
                    return
                if iterator is None or self.adapter.restarts:
                    iterator = iter(self._dataset)
                yield epoch, iterator
                self.adapter.on_epoch_end()

    def steps(self) -> Iterator[int]:
        """The first step of each execution, for which to draw `step_increment + 1` batches."""
        self._step, most = 0, self._most_steps
        while self._step != most and not self._is_stopped():
            left = None if most is None else most - self._step
            with self._execution_at_most(left) as count:
                self.step_increment = count - 1
                yield self._step
            self._step += count

    @contextlib.contextmanager
    def _execution_at_most(self, most: int | None) -> Iterator[int]:
        """A traced loop may read the Variable, so it is what gets lowered."""
        usual = int(self._execution)
        if most is None or most >= usual:
            yield usual
            return
        self._execution.assign(most)
        try:
            yield most
        finally:
            if int(self._execution) == most:  # Loops that are left may close in either order.
                self._execution.assign(usual)

    @contextlib.contextmanager
    def catch_stop_iteration(self) -> Iterator[None]:
        """Wraps an epoch's steps. The end of the data then ends the epoch."""
        try:
            yield
        except (StopIteration, OutOfRangeError):
            if self.inferred_steps is None and not self._step:
                raise ValueError("The data is empty, so the epoch ran no steps.") from None
            if self._most_steps is None and self._step:
                self.inferred_steps = self._step
                return
            self.insufficient_data = True
            warnings.warn(
                f"The input ran out of data after {self._step} of {self.inferred_steps} steps, so "
                "training stops. Call repeat() on the dataset, or lower `steps_per_epoch`.",
                stacklevel=3,
            )


def _require_at_least(least: int, **arguments: int | None) -> None:
    for name, value in arguments.items():
        if value is not None and value < least:
            raise ValueError(f"`{name}` must be at least {least}, not {value}.")


def _class_weighted(dataset: Dataset, class_weight: Mapping[int, float]) -> Dataset:
    if set(class_weight) != set(range(len(class_weight))):
        raise ValueError(
            f"`class_weight` needs the keys 0 to {len(class_weight) - 1}, not {list(class_weight)}."
        )
    table = constant([float(class_weight[label]) for label in range(len(class_weight))])

    def weigh(x: Any, y: Any = None, given: Any = None) -> Any:
        if not isinstance(y, Tensor):
            raise ValueError("`class_weight` needs `y` to be a single tensor.")
        weights = arrays.gather(table, _classes(y))
        if given is None:
            return x, y, weights
        while len(weights.shape) < len(given.shape):
            weights = weights[..., None]
        given = given if given.dtype.is_floating else cast(given, dtypes.float32)
        return x, y, given * cast(weights, given.dtype)

    return dataset.map(weigh)


def _classes(y: Tensor) -> Tensor:
    if len(y.shape) < 2:
        return _rounded(y)
    if y.shape[-1] is None:
        return cond(arrays.shape(y)[-1] > 1, lambda: _likeliest(y), lambda: _rounded(y[..., 0]))
    return _likeliest(y) if y.shape[-1] > 1 else _rounded(y[..., 0])


def _likeliest(one_hot: Tensor) -> Tensor:
    return math.argmax(one_hot, axis=-1)


def _rounded(labels: Tensor) -> Tensor:
    return cast(math.round(labels) if labels.dtype.is_floating else labels, dtypes.int64)
