"""Examples written as JSON."""

from minitf._src.core import dtypes
from minitf._src.core.arrays import Array
from minitf._src.core.missing import import_extra
from minitf._src.formats.records.messages import message_class
from minitf._src.graph.examples import Draw, Example, OneOf
from minitf._src.graph.tensor import Tensor
from minitf._src.ops.conversion import TensorLike
from minitf._src.ops.elementwise import per_item
from minitf._src.ops.text.families import PerItem, on_strings


class DecodeJSONExample(PerItem):
    can_raise = True

    def kernel(self, texts: Array) -> Array:
        json = import_extra("google.protobuf.json_format", "records")
        example = message_class("Example")

        def serialized(text: bytes) -> bytes:
            try:
                return json.Parse(text, example()).SerializeToString(deterministic=True)
            except (json.ParseError, UnicodeDecodeError, RecursionError) as error:
                raise ValueError(f"{text[:40]!r} is no Example in JSON: {error!s:.300}") from None

        return per_item(serialized, dtypes.string, texts)

    @classmethod
    def example(cls, draw: Draw) -> Example:
        texts = [b"{}", b'{"features": {"feature": {"a": {"int64List": {"value": [1]}}}}}', b"{"]
        return cls(), OneOf(draw.spec(cls.accepts), texts[: draw.integer(2, 3)])


def decode_json_example(json_examples: TensorLike, name: str | None = None) -> Tensor:
    """Each Example, given in protobuf's JSON form, serialized for `parse_example`."""
    return on_strings(DecodeJSONExample(), json_examples)
