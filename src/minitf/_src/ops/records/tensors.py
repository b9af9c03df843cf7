"""A tensor as the bytes of TensorFlow's TensorProto, and back."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, as_array, objects, only_item, zeros
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.hints import DTypeLike
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.records.framing import MOST_RECORD_BYTES
from minitf._src.formats.records.messages import message_class, parse_message
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Op
from minitf._src.graph.scope import init_scope
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, constant, convert_one
from minitf._src.ops.records.raw import numbers_in

# TensorFlow's number for each dtype, and the field that lists its values when they are not packed.
_STORED = {
    dtypes.float32: (1, "float_val"),
    dtypes.float64: (2, "double_val"),
    dtypes.int32: (3, "int_val"),
    dtypes.uint8: (4, "int_val"),
    dtypes.int16: (5, "int_val"),
    dtypes.int8: (6, "int_val"),
    dtypes.string: (7, "string_val"),
    dtypes.int64: (9, "int64_val"),
    dtypes.bool: (10, "bool_val"),
    dtypes.uint16: (17, "int_val"),
    dtypes.float16: (19, "half_val"),
    dtypes.uint32: (22, "uint32_val"),
    dtypes.uint64: (23, "uint64_val"),
}


class SerializeTensor(Op):
    def kernel(self, x: Array) -> Array:
        proto = message_class("TensorProto")(dtype=_STORED[as_dtype(x.dtype)][0])
        proto.tensor_shape.SetInParent()
        for size in x.shape:
            proto.tensor_shape.dim.add(size=size)
        if x.dtype.hasobject:
            proto.string_val.extend(x.ravel().tolist())
        else:
            proto.tensor_content = x.astype(x.dtype.newbyteorder("<"), copy=False).tobytes()
        return as_array(proto.SerializeToString())

    def infer(self, x: Tensor) -> TensorSpec:
        return TensorSpec((), dtypes.string)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        return cls(), draw.spec()


@dataclass(frozen=True)
class ParseTensor(Op):
    out_type: DType

    def kernel(self, serialized: Array) -> Array:
        proto = parse_message(
            "TensorProto", only_item(serialized, "serialized"), "a serialized tensor"
        )
        if proto.dtype != _STORED[self.out_type][0]:
            names = (dtype.name for dtype, (code, _) in _STORED.items() if code == proto.dtype)
            raise ValueError(
                f"Type mismatch between the parsed tensor ({next(names, 'an unknown dtype')}) "
                f"and `out_type` ({self.out_type.name})."
            )
        shape = [dim.size for dim in proto.tensor_shape.dim]
        if proto.tensor_shape.unknown_rank or min(shape, default=0) < 0:
            raise ValueError(f"The serialized tensor has an unknown shape: {shape}.")
        if content := proto.tensor_content:
            is_string = self.out_type is dtypes.string
            if is_string or len(content) != math.prod(shape) * self.out_type.size:
                raise ValueError(f"{len(content)} bytes do not make a tensor of shape {shape}.")
            return numbers_in(content, self.out_type).reshape(shape)
        return self._filled(getattr(proto, _STORED[self.out_type][1])[:], shape)

    def _filled(self, listed: list[Any], shape: list[int]) -> Array:
        """The last listed value stands for all the rest, and no value for zeros."""
        dtype, size = self.out_type, math.prod(shape)
        if (size - len(listed)) * dtype.storage.itemsize > MOST_RECORD_BYTES:
            raise ValueError(f"Filling the shape {shape} would go over the limit of 1 GiB.")
        if not listed:
            return zeros(shape, dtype)
        if dtype is dtypes.string:
            values = objects(listed)
        elif dtype is dtypes.float16:
            values = np.array(listed).astype(np.uint16).view(np.float16)
        else:
            values = np.array(listed, dtype.storage if dtype.size > 2 else None)
        filled = np.empty(size, dtype.storage)
        filled[: len(values)], filled[len(values) :] = values[:size], values[-1:]
        return filled.reshape(shape)

    def infer(self, serialized: Tensor) -> TensorSpec:
        return TensorSpec(None, self.out_type)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        arrays = (np.arange(math.prod(s)).reshape(s) for s in (draw.shape(), draw.shape()))
        items = [SerializeTensor().kernel(array).item() for array in arrays]
        return cls(dtypes.int64), OneOf(TensorSpec((), dtypes.string), items)


def serialize_tensor(tensor: TensorLike, name: str | None = None) -> Tensor:
    """A string scalar with the tensor's dtype, shape and values."""
    return SerializeTensor()(convert_one("serialize_tensor", tensor, list(_STORED)))


def parse_tensor(serialized: TensorLike, out_type: DTypeLike, name: str | None = None) -> Tensor:
    """The tensor that `serialize_tensor` stored. Its static shape is unknown."""
    if (dtype := as_dtype(out_type)) not in _STORED:
        raise TypeError(f"A tensor of dtype {dtype.name} cannot be parsed.")
    return ParseTensor(dtype)(convert_one("parse_tensor", serialized, [dtypes.string]))


def make_tensor_proto(
    values: TensorLike,
    dtype: Any = None,
    shape: Any = None,
    verify_shape: bool = False,
    allow_broadcast: bool = False,
) -> Any:
    """A TensorProto message of the values. If `shape` holds more, the last one fills the rest."""
    with init_scope():
        tensor = constant(values, dtype)
        proto = message_class("TensorProto").FromString(serialize_tensor(tensor).numpy())
    array = tensor.array
    sizes = list(array.shape) if shape is None else [int(size) for size in shape]
    must_fit = verify_shape or (allow_broadcast and array.size not in (1, math.prod(sizes)))
    if must_fit and sizes != list(array.shape):
        raise TypeError(f"The values have the shape {list(array.shape)}, not {sizes}.")
    if array.size > math.prod(sizes):
        raise ValueError(f"{array.size} values are too many for the shape {sizes}.")
    del proto.tensor_shape.dim[:]
    for size in sizes:
        proto.tensor_shape.dim.add(size=size)
    if proto.tensor_content and (array.size == 1 or array.size < math.prod(sizes)):
        field, proto.tensor_content = _STORED[tensor.dtype][1], b""
        listed = array.ravel().view(np.uint16) if field == "half_val" else array.ravel()
        getattr(proto, field).extend(listed.tolist())
    return proto


def make_ndarray(tensor: Any) -> Array:
    """The values in a TensorProto message, as an array."""
    with init_scope():
        return np.array(parse_tensor(tensor.SerializeToString(), tensor.dtype))
