"""The `tensorflow.python` modules that published input pipelines import in place of `tf.*`."""

from collections.abc import Callable
from typing import Any

import minitf as tf
from minitf._src.core import nest
from minitf._src.functions.structure import flat_specs

# Each module, and the namespace under which TensorFlow exports the same functions.
EXPORTED_AS = {
    "python.data.ops.dataset_ops": "data",
    "python.data.ops.readers": "data",
    "python.framework.constant_op": "compat.v1",
    "python.framework.dtypes": "dtypes",
    "python.framework.errors": "errors",
    "python.framework.ops": "compat.v1",
    "python.framework.sparse_tensor": "sparse",
    "python.framework.tensor_shape": "compat.v1",
    "python.framework.tensor_spec": "compat.v1",
    "python.ops.array_ops": "compat.v1",
    "python.ops.check_ops": "compat.v1",
    "python.ops.clip_ops": "compat.v1",
    "python.ops.control_flow_ops": "compat.v1",
    "python.ops.image_ops": "compat.v1.image",
    "python.ops.math_ops": "compat.v1",
    "python.ops.parsing_ops": "compat.v1",
    "python.ops.random_ops": "compat.v1",
    "python.ops.string_ops": "compat.v1",
    "python.platform.gfile": "compat.v1.gfile",
    "python.platform.tf_logging": "compat.v1.logging",
    "python.util.nest": "nest",
}


class DatasetSource(tf.data.Dataset):
    """A base for datasets that call a raw op, with the attributes that such an op takes."""

    @property
    def _flat_structure(self) -> dict[str, list[Any]]:
        specs = flat_specs(self.element_spec)
        return {
            "output_shapes": [spec.shape for spec in specs],
            "output_types": [spec.dtype for spec in specs],
        }


class UnaryDataset(DatasetSource):
    """One that is made from another."""

    def __init__(self, input_dataset: tf.data.Dataset, variant_tensor: tf.Tensor) -> None:
        self._input_dataset = input_dataset
        super().__init__(variant_tensor)


class UnaryUnchangedStructureDataset(UnaryDataset):
    """One whose elements are like its input's."""

    @property
    def element_spec(self) -> Any:
        return self._input_dataset.element_spec


def map_element(func: Callable[..., Any], *structure: Any) -> Any:
    """`tf.nest.map_structure` as datasets have it, where a list is a leaf."""
    if isinstance(structure[0], list) or not nest.is_nested(structure[0]):
        return func(*structure)
    parts = [nest.children(each) for each in structure]
    if any(part.keys() != parts[0].keys() for part in parts):
        raise ValueError(f"The structures differ: one has {[*parts[0]]}, and another has not.")
    mapped = {key: map_element(func, *(part[key] for part in parts)) for key in parts[0]}
    return nest.with_children(structure[0], mapped)


def sliding_window_dataset(
    input_dataset: tf.Tensor,
    window_size: Any,
    window_shift: Any,
    window_stride: Any,
    output_types: Any,
    output_shapes: Any,
    drop_remainder: bool = True,
    name: str | None = None,
) -> tf.Tensor:
    """`tf.raw_ops.SlidingWindowDataset`, with arguments by position too."""
    return tf.raw_ops.SlidingWindowDataset(**locals())


OWN_NAMES: dict[str, dict[str, Any]] = {
    "python.data.ops.dataset_ops": {
        "DatasetSource": DatasetSource,
        "DatasetV2": tf.data.Dataset,
        "UnaryDataset": UnaryDataset,
        "UnaryUnchangedStructureDataset": UnaryUnchangedStructureDataset,
        "get_structure": tf.data.experimental.get_structure,
    },
    "python.data.util.nest": {"map_structure": map_element},
    "python.ops.gen_experimental_dataset_ops": {"sliding_window_dataset": sliding_window_dataset},
}
