"""`decode_proto` reads messages of any type."""

import pytest
from google.protobuf import descriptor_pb2, text_format

DESCRIPTORS = text_format.Parse(
    """file { name: "query.proto" package: "shop" message_type {
        name: "Query"
        field { name: "words" number: 1 type: TYPE_STRING label: LABEL_REPEATED }
        field { name: "page" number: 2 type: TYPE_INT32 label: LABEL_OPTIONAL default_value: "7" }
        field { name: "then" number: 3 type: TYPE_MESSAGE label: LABEL_OPTIONAL type_name: "Query" }
    } }""",
    descriptor_pb2.FileDescriptorSet(),
).SerializeToString()
QUERIES = [b"\n\x01a\n\x02bc\x10\x03", b"", b"\n\x01d\x1a\x02\x10\x05"]


def decode(tf, queries, fields, types, source=b"bytes://" + DESCRIPTORS, **options):
    return tf.io.decode_proto(queries, "shop.Query", fields, types, source, **options)


def test_fields_are_counted_and_padded_with_their_defaults(tf):
    found = decode(tf, QUERIES, ["page", "words", "then"], [tf.int64, tf.string, tf.string])
    assert found.sizes.numpy().tolist() == [[1, 2, 0], [0, 0, 0], [0, 1, 1]]
    assert [each.numpy().tolist() for each in found.values] == [
        [[3], [7], [7]],
        [[b"a", b"bc"], [b"", b""], [b"d", b""]],
        [[b""], [b""], [b"\x10\x05"]],
    ]


def test_descriptors_may_be_in_a_file_and_messages_in_text(tf, tmp_path):
    (path := tmp_path / "set.pb").write_bytes(DESCRIPTORS)
    _, (pages,) = decode(tf, "page: 4", ["page"], [tf.int32], str(path), message_format="text")
    assert pages.numpy().tolist() == [4]


def test_a_damaged_message_fails_its_own_element(tf):
    ds = tf.data.Dataset.from_tensor_slices([QUERIES[0], b"\n\x09a", QUERIES[2], b""])
    words = ds.map(lambda query: decode(tf, query, ["words"], [tf.string]).values[0])
    assert words.element_spec.shape.as_list() == [None]
    assert [x.numpy().tolist() for x in words.ignore_errors()] == [[b"a", b"bc"], [b"d"], [b""]]


def test_an_imported_type_needs_no_descriptors(tf):
    from google.protobuf.struct_pb2 import Struct, Value

    message = Struct(fields={"k": Value(bool_value=True)}).SerializeToString()
    _, (entries,) = tf.io.decode_proto(message, "google.protobuf.Struct", ["fields"], [tf.string])
    entry = "google.protobuf.Struct.FieldsEntry"
    assert tf.io.decode_proto(entries, entry, ["key"], [tf.string]).values[0].numpy() == [[b"k"]]


@pytest.mark.parametrize(("field", "dtype"), [("pages", "int32"), ("page", "float32")])
def test_a_field_that_cannot_be_read_so_is_named(tf, field, dtype):
    with pytest.raises(tf.errors.InvalidArgumentError, match=field):
        decode(tf, QUERIES, [field], [tf.as_dtype(dtype)])
