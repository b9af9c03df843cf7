"""What Keras, TFDS and the like take from TensorFlow that minitf's own API has no place for."""

from collections.abc import Callable
from typing import Any

import minitf as tf
from minitf._src.compat.preamble import API_VERSION
from minitf._src.core.specs import CompositeTensor
from minitf._src.graph.tensor import EagerTensor, Operand, Tensor
from minitf._src.ops.notes import Note
from minitf._src.standin import one_replica


class ForeignTensor(Operand):
    """The base of Keras's variables, which say what tensor they stand for."""

    __tf_tensor__: Callable[[], Tensor]

    def read_value(self) -> Tensor:
        return self.__tf_tensor__()


class Trackable:
    """TensorFlow records what such objects hold, for SavedModel. Keras's own files need none."""

    def _track_trackable(self, trackable: Any, name: str, overwrite: bool = False) -> Any:
        return trackable


def _never_made(*names: str) -> dict[str, Any]:
    """Classes of which minitf has no instances, for libraries that only mention them."""

    def refuse(self: Any, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError(f"minitf has no {type(self).__name__}.")

    return {name: type(name, (), {"__init__": refuse}) for name in names}


def smart_cond(pred: Any, true_fn: Any = None, false_fn: Any = None, name: Any = None) -> Any:
    """`tf.cond`, which traces only one branch if the choice is known."""
    if (known := tf.get_static_value(pred)) is None:
        return tf.cond(pred, true_fn, false_fn)
    return true_fn() if known else false_fn()


def dynamic_update_slice(input: Any, update: Any, indices: Any) -> Tensor:
    """The input with a block replaced. A block that would stick out is moved back in."""
    input, update = tf.convert_to_tensor(input), tf.convert_to_tensor(update)
    room = tf.shape(input) - tf.shape(update)
    before = tf.clip_by_value(tf.cast(indices, tf.int32), 0, room)
    margins = tf.stack([before, room - before], 1)
    is_new = tf.pad(tf.ones_like(update, tf.bool), margins)
    return tf.ensure_shape(tf.where(is_new, tf.pad(update, margins), input), input.shape)


def stateless_dropout(x: Any, rate: Any, seed: Any, *, noise_shape: Any = None) -> Tensor:
    """`tf.nn.dropout` with the draws of `stateless_uniform`."""
    x = tf.convert_to_tensor(x)
    shape = tf.shape(x) if noise_shape is None else noise_shape
    is_kept = tf.random.stateless_uniform(shape, seed, dtype=x.dtype) >= rate
    return tf.where(is_kept, x / (1 - rate), tf.zeros_like(x))


def disguise_classes() -> None:
    """Keras knows datasets and tensors by the names and modules of their base classes."""
    for kind, name, module in [
        (tf.data.Dataset, "DatasetV2", "tensorflow.python.data.ops.dataset_ops"),
        (Tensor, "Tensor", "tensorflow.python.framework.tensor"),
    ]:
        kind.__bases__ += (type(name, (), {"__module__": module, "__slots__": ()}),)
    tf.RaggedTensor.__module__ = "tensorflow.python.ops.ragged.ragged_tensor"
    tf.SparseTensor.__module__ = "tensorflow.python.framework.sparse_tensor"
    for spec in (tf.TensorSpec, tf.RaggedTensorSpec, tf.SparseTensorSpec, tf.data.DatasetSpec):
        spec._batch, spec._unbatch = spec.stacked, spec.unstacked  # type: ignore[union-attr]
    EagerTensor._numpy = EagerTensor.numpy  # type: ignore[attr-defined]  # For TFDS.
    tf.Variable._unique_id = property(id)  # type: ignore[attr-defined]
    Tensor._keras_logits = Note("This is no softmax's result.")  # type: ignore[attr-defined]


# By module, below `tensorflow`. An empty one is imported, but not used on one CPU.
PRIVATE: dict[str, dict[str, Any]] = {
    "": {"__version__": API_VERSION},
    "__internal__": {
        "CompositeTensor": CompositeTensor,
        "EagerTensor": EagerTensor,
        "FuncGraph": tf.FuncGraph,
    },
    "__internal__.distribute": {"strategy_supports_no_merge_call": lambda: True},
    "__internal__.distribute.interim": {"maybe_merge_call": one_replica.maybe_merge_call},
    "__internal__.smart_cond": {"smart_cond": smart_cond},
    "__internal__.tf2": {"enabled": lambda: True},
    "__internal__.tracking": {
        "AutoTrackable": Trackable,
        "Trackable": Trackable,
        "no_automatic_dependency_tracking": lambda method: method,
    },
    "__internal__.types": {"Tensor": ForeignTensor},
    "compat.v1": _never_made("SummaryMetadata"),
    "compat.v1.ragged": _never_made("RaggedTensorValue"),
    "compiler.tf2xla.python.xla": {"dynamic_update_slice": dynamic_update_slice},
    "distribute": {
        "InputContext": one_replica.InputContext,
        "ReduceOp": one_replica.ReduceOp,
        "Strategy": one_replica.OneReplica,
        "get_replica_context": one_replica.OneReplica,
        "get_strategy": one_replica.OneReplica,
        "has_strategy": lambda: False,
        "in_cross_replica_context": lambda: False,
        **_never_made("DistributedDataset", "DistributedIterator", "DistributedValues"),
        **_never_made("MultiWorkerMirroredStrategy", "TPUStrategy"),
    },
    "experimental.dtensor": {},
    "nn.experimental": {"stateless_dropout": stateless_dropout},
    "python.data.experimental.ops.distribute": {},
    "python.eager.context": {"async_wait": lambda: None},
    "python.ops.linalg.sparse.sparse_csr_matrix_ops": {},
    "python.framework.sparse_tensor": {"SparseTensor": tf.SparseTensor},
    "python.ops.ragged.ragged_tensor": {"RaggedTensor": tf.RaggedTensor},
    "python.trackable.data_structures": _never_made("ListWrapper", "_DictWrapper"),
    "summary": _never_made("SummaryWriter"),
}
