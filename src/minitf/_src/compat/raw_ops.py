"""Raw ops that programs call because TensorFlow has no other public name for them."""

from collections.abc import Sequence

import minitf as tf
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike


def Bucketize(*, input: TensorLike, boundaries: Sequence[float], name: str | None = None) -> Tensor:
    """For each value, how many of the rising boundaries are at or below it."""
    if list(boundaries) != sorted(boundaries):
        raise tf.errors.InvalidArgumentError(
            f"Bucketize needs sorted boundaries, not {boundaries}."
        )
    values = tf.convert_to_tensor(input)
    dtype = tf.float64 if values.dtype is tf.float64 else tf.float32
    edges = tf.cast(tf.constant(list(boundaries), tf.float32), dtype)
    places = tf.searchsorted(edges, tf.reshape(tf.cast(values, dtype), [-1]), side="right")
    return tf.ensure_shape(tf.reshape(places, tf.shape(values)), values.shape)
