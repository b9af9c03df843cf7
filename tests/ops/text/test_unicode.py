import pytest
from file_samples import plain

MIXED = b"a\xff\xe2\x82b\x01\xc3\xa9"


@pytest.mark.parametrize(
    ("text", "arguments", "offsets"),
    [
        (MIXED, ["UTF-8"], [0, 1, 2, 4, 5, 6]),
        (MIXED, ["UTF-8", "ignore", 63, True], [0, 4, 6]),
        (b"\xf0\x9f\x99a\xf0\x9f", ["UTF-8"], [0, 3, 4]),
        ("a🙂b".encode("utf-16"), ["UTF-16"], [0, 4, 8]),
        ("a🙂b".encode("utf-16-be"), ["UTF-16-BE"], [0, 2, 6]),
        (b"\xe9a", ["latin1"], [0, 1]),
    ],
)
def test_offsets_count_bytes(tf, text, arguments, offsets):
    points, found = tf.strings.unicode_decode_with_offsets(text, *arguments)
    assert plain(points) == plain(tf.strings.unicode_decode(text, *arguments))
    assert plain(found) == offsets and found.dtype == tf.int64


def test_characters_and_offsets_of_several_strings_are_ragged(tf):
    characters, offsets = tf.strings.unicode_split_with_offsets(["é!", "", "ab"], "UTF-8")
    assert characters.to_list() == [["é".encode(), b"!"], [], [b"a", b"b"]]
    assert offsets.to_list() == [[0, 2], [], [0, 1]]


def test_scripts_have_the_numbers_of_icu(tf):
    points = [
        [*map(ord, "a Жא漢か한\u0300")],
        [0x10A00, 0x1E900, 0x378, 0xD800, 0xE000, -1, 0x110000, 0],
    ]
    expected = [[25, 0, 8, 19, 17, 20, 18, 1], [57, 167, 103, 103, 103, -1, -1, 0]]
    assert plain(tf.strings.unicode_script(points)) == expected
