"""The functions of TensorFlow 1 that today's cannot stand for by renaming alone."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import minitf as tf
from minitf._src.core import nest
from minitf._src.core.dtypes import DType
from minitf._src.core.missing import refuse_arguments
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_alike
from minitf._src.ops.text.families import static_text


def where(
    condition: TensorLike,
    x: TensorLike | None = None,
    y: TensorLike | None = None,
    name: str | None = None,
) -> Any:
    """`tf.where`, except that a vector of conditions picks whole rows."""
    if x is None or y is None or any(isinstance(each, tf.RaggedTensor) for each in (x, y)):
        return tf.where(condition, x, y)
    picks, (x, y) = tf.convert_to_tensor(condition), convert_alike("where", [x, y])
    if not x.shape.is_compatible_with(y.shape):
        raise tf.errors.InvalidArgumentError(
            f"compat.v1.where does not broadcast, but x is {x.shape} and y is {y.shape}."
        )
    ones = tf.ones([tf.rank(x) - tf.rank(picks)], tf.int32)
    return tf.where(tf.reshape(picks, tf.concat([tf.shape(picks), ones], 0)), x, y)


def div(x: TensorLike, y: TensorLike, name: str | None = None) -> Tensor:
    """Division that rounds integers down."""
    x, y = convert_alike("div", [x, y])
    return x // y if x.dtype.is_integer else x / y


def cast_to(dtype: DType) -> Callable[..., Any]:
    """Makes `to_float` and its kin."""
    return lambda x, name=None: tf.cast(x, dtype)


def name_scope(name: str | None, default_name: str | None = None, values: Any = None) -> Any:
    """`tf.name_scope`, with a name to fall back on."""
    return tf.name_scope((default_name if name is None else name) or "")


def _unpacked(results: Any) -> Any:
    return results[0] if isinstance(results, list | tuple) and len(results) == 1 else results


def cond(pred: Any, true_fn: Any, false_fn: Any, strict: bool = False) -> Any:
    """`tf.cond`. Unless it is `strict`, a list of one result gives that result."""
    if strict:
        return tf.cond(pred, true_fn, false_fn)
    return tf.cond(pred, lambda: _unpacked(true_fn()), lambda: _unpacked(false_fn()))


def while_loop(
    cond: Any,
    body: Any,
    loop_vars: Any,
    shape_invariants: Any = None,
    back_prop: bool = True,
    maximum_iterations: Any = None,
    return_same_structure: bool = False,
) -> Any:
    """`tf.while_loop`. A list of one variable gives that variable, unless asked not to."""
    results = tf.while_loop(
        cond,
        body,
        loop_vars,
        shape_invariants,
        back_prop=back_prop,
        maximum_iterations=maximum_iterations,
    )
    return results if return_same_structure else _unpacked(results)


def batch_gather(params: TensorLike, indices: TensorLike, name: str | None = None) -> Any:
    """`tf.gather`, with all but the last axis of the indices as batch axes."""
    indices = indices if isinstance(indices, tf.RaggedTensor) else tf.convert_to_tensor(indices)
    if indices.shape.rank is None:
        raise ValueError("batch_gather needs indices of a known rank.")
    return tf.gather(params, indices, batch_dims=indices.shape.rank - 1)


def dropout(
    x: TensorLike,
    keep_prob: Any = None,
    noise_shape: Any = None,
    seed: Any = None,
    rate: Any = None,
) -> Any:
    """`tf.nn.dropout`, by the share that is kept or the share that is dropped."""
    if (keep_prob is None) == (rate is None):
        raise ValueError("dropout needs one of `keep_prob` and `rate`.")
    return tf.nn.dropout(x, 1 - keep_prob if rate is None else rate, noise_shape, seed)


def sparse_to_dense(
    sparse_indices: TensorLike,
    output_shape: TensorLike,
    sparse_values: TensorLike,
    default_value: TensorLike = 0,
    validate_indices: bool = True,
    name: str | None = None,
) -> Any:
    """A tensor of `default_value`, with the values at the indices."""
    shape = tf.cast(output_shape, tf.int64)
    indices = tf.reshape(tf.cast(sparse_indices, tf.int64), [-1, tf.size(shape)])
    values = tf.broadcast_to(sparse_values, tf.shape(indices)[:1])
    sparse = tf.SparseTensor(indices, values, shape)
    return tf.sparse.to_dense(sparse, default_value, validate_indices)


def _as_result(rows: Any, result_type: str) -> Any:
    if result_type not in ("SparseTensor", "RaggedTensor"):
        raise ValueError(f'`result_type` is "SparseTensor" or "RaggedTensor", not {result_type!r}.')
    return rows.to_sparse() if result_type == "SparseTensor" else rows


def split(
    input: TensorLike, sep: Any = None, maxsplit: int = -1, result_type: str = "SparseTensor"
) -> Any:
    """`tf.strings.split`, as a SparseTensor. One string counts as a vector of one."""
    if not isinstance(input, tf.RaggedTensor) and tf.convert_to_tensor(input).shape.rank == 0:
        input = [input]
    return _as_result(tf.strings.split(input, sep, maxsplit), result_type)


def string_split(
    source: TensorLike, sep: Any = " ", skip_empty: bool = True, result_type: str = "SparseTensor"
) -> Any:
    """The parts between any of the bytes of `sep`. With an empty one, each byte is a part."""
    if not (marks := static_text(sep, "sep")):
        return _as_result(tf.strings.bytes_split(source), result_type)
    source = tf.convert_to_tensor(source)
    for mark in set(marks[1:]):
        parts = tf.strings.split(source, bytes([mark]))
        source = tf.strings.reduce_join(parts, axis=-1, separator=marks[:1])
    parts = tf.strings.split(source, marks[:1])
    # An empty string has no parts, not one empty part.
    judged = parts.values if skip_empty else tf.gather(source, parts.value_rowids())
    is_kept = parts.with_flat_values(judged != b"")
    return _as_result(tf.ragged.boolean_mask(parts, is_kept), result_type)


def Print(
    input_: Any,
    data: Sequence[Any],
    message: str | None = None,
    first_n: int | None = None,
    summarize: int | None = None,
    name: str | None = None,
) -> Any:
    """The input, after printing the data."""
    refuse_arguments("Print", first_n=first_n is not None and first_n >= 0)
    tf.print(message or "", *data, summarize=summarize or 3)
    return tf.identity(input_)


def assigning(method: str) -> Callable[..., Any]:
    """Makes `assign` and its kin."""
    return lambda ref, value, use_locking=None, name=None: getattr(ref, method)(value)


def of_each_spec(attribute: str) -> Callable[[Any], Any]:
    """Makes `get_output_types` and `get_output_shapes`."""
    return lambda dataset_or_iterator: nest.map_leaves(
        lambda spec: getattr(spec, attribute), dataset_or_iterator.element_spec
    )


def make_one_shot_iterator(dataset: Any) -> Any:
    """`iter(dataset)`. Its `get_next()` gives one element, not a tensor to run again and again."""
    return iter(dataset)


class TFRecordCompressionType:
    """The values of `compression_type`."""

    NONE, ZLIB, GZIP = "", "ZLIB", "GZIP"


def tf_record_iterator(path: Any, options: Any = None) -> Iterator[bytes]:
    """The records of one file."""
    compression = getattr(options, "compression_type", options)
    with tf.init_scope():
        return tf.data.TFRecordDataset(path, compression).as_numpy_iterator()


def already_so(*args: Any, **kwargs: Any) -> None:
    """Asks for TensorFlow 2's behaviour, which is all that minitf has."""


def needs_sessions(*args: Any, **kwargs: Any) -> NoReturn:
    """Asks for TensorFlow 1's way of running."""
    raise NotImplementedError(
        "minitf has no sessions, and always runs eagerly. Call the ops directly or in a "
        "tf.function, and read a dataset with a `for` loop."
    )
