"""`tf.distribute` when nothing is distributed, which Keras's "tensorflow" backend asks about."""

import contextlib
import enum
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from minitf._src.functions.autograph import converted


class ReduceOp(enum.Enum):
    SUM = "SUM"
    MEAN = "MEAN"


@dataclass
class InputContext:
    """Which share of the data a pipeline should read."""

    num_input_pipelines: int = 1
    input_pipeline_id: int = 0
    num_replicas_in_sync: int = 1

    def get_per_replica_batch_size(self, global_batch_size: int) -> int:
        size, left = divmod(global_batch_size, self.num_replicas_in_sync)
        if left:
            raise ValueError(
                f"{self.num_replicas_in_sync} replicas cannot share {global_batch_size} equally."
            )
        return size


class OneReplica:
    """The default strategy, its `extended` part and its replica's context, all in one."""

    num_replicas_in_sync = 1

    @property
    def extended(self) -> "OneReplica":
        return self

    def scope(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def colocate_vars_with(self, variable: Any) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def run(
        self,
        fn: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
    ) -> Any:
        return converted(fn)(*args, **kwargs or {})

    def update(
        self, var: Any, fn: Callable[..., Any], args: Sequence[Any] = (), group: bool = True
    ) -> Any:
        return fn(var, *args)

    def all_reduce(self, reduce_op: ReduceOp, value: Any, options: Any = None) -> Any:
        return value

    def experimental_distribute_dataset(self, dataset: Any, options: Any = None) -> Any:
        return dataset

    def distribute_datasets_from_function(
        self, dataset_fn: Callable[[InputContext], Any], options: Any = None
    ) -> Any:
        return dataset_fn(InputContext())

    experimental_distribute_datasets_from_function = distribute_datasets_from_function

    def experimental_local_results(self, value: Any) -> tuple[Any]:
        return (value,)


def maybe_merge_call(
    fn: Callable[..., Any], strategy: OneReplica, *args: Any, **kwargs: Any
) -> Any:
    return fn(strategy, *args, **kwargs)
