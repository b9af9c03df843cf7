import pytest

from minitf._src.core import dtypes
from minitf._src.formats.numbers import NotANumberError, parse_numbers


@pytest.mark.parametrize("bad", [b"", b"1_0", b"1.0", b"2147483648", b"0x10", b"1\0"])
def test_the_error_says_which_text_is_bad(bad):
    with pytest.raises(NotANumberError, match="not a valid int32") as caught:
        parse_numbers([b"1", b" +2 ", bad, b"x"], dtypes.int32)
    assert caught.value.index == 2


def test_float32_is_rounded_once():
    texts = [b"16777217.0000000001", b"16777217", b"16777218.9999999999", b"0x1000001", b"1e39"]
    expected = [16777218, 16777216, 16777218, 16777216, float("inf")]
    assert parse_numbers(texts, dtypes.float32).tolist() == expected
