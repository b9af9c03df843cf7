"""`decode_proto`: fields of any protobuf message, as tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array, zeros
from minitf._src.core.dtypes import DType, as_dtype
from minitf._src.core.errors import BadArgumentError
from minitf._src.core.specs import TensorSpec
from minitf._src.formats.records import descriptors as described
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.op import Op
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike, convert_to_tensor
from minitf._src.ops.files.file_objects import GFile

# The dtypes that a field may be read as, by protobuf's number for its kind of value.
_READ_AS = {
    1: "int32 int64",
    2: "int64",
    3: "uint32 uint64",
    4: "uint64",
    5: "float64",
    6: "float32 float64",
    7: "bool",
    8: "int32",
    9: "string",
    10: "string",
}


class DecodeProto(NamedTuple):
    sizes: Tensor
    values: list[Tensor]


@dataclass(frozen=True)
class DecodeProtoV2(Op):
    descriptors: bytes  # A serialized FileDescriptorSet, so that a saved pipeline needs no other.
    message_type: str
    field_names: tuple[str, ...]
    output_types: tuple[DType, ...]
    is_text: bool = False

    def _described(self) -> tuple[Any, list[Any]]:
        kind = described.described_class(self.descriptors, self.message_type)
        fields = described.fields_named(kind, self.field_names)
        if len(fields) != len(self.output_types):
            raise ValueError("`output_types` needs one dtype for each of `field_names`.")
        for field, dtype in zip(fields, self.output_types, strict=True):
            if dtype.name not in (allowed := _READ_AS[field.cpp_type].split()):
                raise ValueError(f"The field {field.name!r} is read as {allowed}, not {dtype!r}.")
        return kind, fields

    def kernel(self, messages: Array) -> list[Array]:
        kind, fields = self._described()
        rows = [described.field_values(kind, fields, each, self.is_text) for each in messages.flat]
        sizes = np.array([[*map(len, row)] for row in rows], np.int32)
        results = [sizes.reshape(*messages.shape, len(fields))]
        for place, (field, dtype) in enumerate(zip(fields, self.output_types, strict=True)):
            width = max([1, *(len(row[place]) for row in rows)])
            padded = np.array(zeros([len(rows), width], dtype))
            if (default := described.default_of(field)) is not None:
                padded.fill(default)
            for target, row in zip(padded, rows, strict=True):
                target[: len(row[place])] = np.array(row[place], dtype.storage)
            results.append(padded.reshape(*messages.shape, width))
        return results

    def infer(self, messages: Tensor) -> list[TensorSpec]:
        self._described()
        sizes = TensorSpec(messages.shape.concatenate([len(self.field_names)]), dtypes.int32)
        padded = messages.shape.concatenate([None])
        return [sizes, *(TensorSpec(padded, dtype) for dtype in self.output_types)]

    @classmethod
    def example(cls, draw: Draw) -> Example:
        # Of `message M { repeated int64 a = 1; }`.
        descriptors = b'\n\x13\n\x01m"\x0e\n\x01M\x12\t\n\x01a\x18\x01 \x03(\x03'
        messages = [b"", b"\x08\x01", b"\x08\x02\x08\x03", b"\x08"][: draw.integer(3, 4)]
        op = cls(descriptors, "M", ("a",), (dtypes.int64,))
        return op, OneOf(draw.spec([dtypes.string]), messages)


def decode_proto(
    bytes: TensorLike,
    message_type: str,
    field_names: Sequence[str],
    output_types: Sequence[Any],
    descriptor_source: str | bytes = "local://",
    message_format: str = "binary",
    sanitize: bool = False,
    name: str | None = None,
) -> DecodeProto:
    """How many values each message has in each field, and a tensor of those for each field.

    A field's values lie along a new last axis, padded with its default. An inner message comes
    serialized, for another call to decode.

    Args:
        bytes: Serialized messages, in a tensor of any shape.
        message_type: Their type's full name.
        field_names: The fields to read.
        output_types: A dtype for each of those.
        descriptor_source: "local://" for a type whose generated module is imported; or the path
            of a serialized FileDescriptorSet; or "bytes://" followed by one.
        message_format: "binary" or "text".
        sanitize: Has no effect: each message is parsed in full.
        name: Has no effect.
    """
    if message_format not in ("binary", "text"):
        raise BadArgumentError(f"`message_format` is 'binary' or 'text', not {message_format!r}.")
    source = descriptor_source.encode() if isinstance(descriptor_source, str) else descriptor_source
    if source in (b"", b"local://"):
        descriptors = described.imported_descriptors(message_type)
    elif source.startswith(b"bytes://"):
        descriptors = source.removeprefix(b"bytes://")
    else:
        with GFile(source, "rb") as file:
            descriptors = file.read()
    types = tuple(map(as_dtype, output_types))
    op = DecodeProtoV2(descriptors, message_type, (*field_names,), types, message_format == "text")
    sizes, *values = op.apply(convert_to_tensor(bytes, dtypes.string))
    return DecodeProto(sizes, values)
