"""TensorFlow's protobuf messages, built on first use in a pool of their own.

A private pool lets them live in one process with TensorFlow's, which have the same names.
"""

import functools
import threading
from typing import Any

from minitf._src.core.missing import import_extra

# A field is "number name type". A type may end in [] for repeated, {} for a map from strings, or
# ? for one of the message's alternatives.
_PUBLIC = {
    "BytesList": ["1 value bytes[]"],
    "FloatList": ["1 value float[]"],
    "Int64List": ["1 value int64[]"],
    "Feature": ["1 bytes_list BytesList?", "2 float_list FloatList?", "3 int64_list Int64List?"],
    "Features": ["1 feature Feature{}"],
    "FeatureList": ["1 feature Feature[]"],
    "FeatureLists": ["1 feature_list FeatureList{}"],
    "Example": ["1 features Features"],
    "SequenceExample": ["1 context Features", "2 feature_lists FeatureLists"],
    "Dim": ["1 size int64"],
    "TensorShapeProto": ["2 dim Dim[]", "3 unknown_rank bool"],
    "TensorProto": [
        "1 dtype int32",
        "2 tensor_shape TensorShapeProto",
        "4 tensor_content bytes",
        "5 float_val float[]",
        "6 double_val double[]",
        "7 int_val int32[]",
        "8 string_val bytes[]",
        "10 int64_val int64[]",
        "11 bool_val bool[]",
        "13 half_val int32[]",
        "16 uint32_val uint32[]",
        "17 uint64_val uint64[]",
    ],
}
# The same bytes with each feature left unparsed: as in TensorFlow, only those asked for matter.
_SHALLOW = {
    "ShallowMap": ["1 entries bytes{}"],
    "ShallowExample": ["1 features ShallowMap"],
    "ShallowSequenceExample": ["2 features ShallowMap"],
}
_building = threading.Lock()


def message_class(name: str) -> Any:
    with _building:
        return _classes()[name]


def parse_message(name: str, serialized: bytes, meant_as: str) -> Any:
    try:
        return message_class(name).FromString(serialized)
    except (_protobuf("message").DecodeError, UnicodeDecodeError):
        shown = f"{serialized[:40]!r}{'...' * (len(serialized) > 40)}"
        raise ValueError(f"Could not parse {shown} as {meant_as}.") from None


def _protobuf(module: str) -> Any:
    return import_extra(f"google.protobuf.{module}", "records")


@functools.cache
def _classes() -> dict[str, Any]:
    pool, classes = _protobuf("descriptor_pool").DescriptorPool(), {}
    # proto2 does not check that keys are UTF-8.
    for syntax, messages in [("proto3", _PUBLIC), ("proto2", _SHALLOW)]:
        file = _protobuf("descriptor_pb2").FileDescriptorProto(
            name=f"minitf_{syntax}.proto", package="tensorflow", syntax=syntax
        )
        for name, fields in messages.items():
            message = file.message_type.add(name=name)
            for field in fields:
                _add_field(message, *field.split())
        pool.Add(file)
        for name in messages:
            descriptor = pool.FindMessageTypeByName(f"tensorflow.{name}")
            classes[name] = _protobuf("message_factory").GetMessageClass(descriptor)
            classes[name].__module__ = "minitf.train"  # Where pickle looks for it.
    return classes


def _add_field(message: Any, number: str, name: str, kind: str) -> None:
    field, item = message.field.add(name=name, number=int(number)), kind.rstrip("[]{}?")
    field.label = field.LABEL_REPEATED if kind.endswith(("[]", "{}")) else field.LABEL_OPTIONAL
    if kind.endswith("{}"):
        entry = message.nested_type.add(name=f"{name.title().replace('_', '')}Entry")
        entry.options.map_entry = True
        _add_field(entry, "1", "key", "string")
        _add_field(entry, "2", "value", item)
        item = f"{message.name}.{entry.name}"
    elif kind.endswith("?"):
        if not message.oneof_decl:
            message.oneof_decl.add(name="kind")
        field.oneof_index = 0
    if item.islower():
        field.type = getattr(field, f"TYPE_{item.upper()}")
    else:
        field.type, field.type_name = field.TYPE_MESSAGE, f".tensorflow.{item}"
