import math

import numpy as np
import pytest


def listed(tensor):
    return tensor.to_list() if hasattr(tensor, "to_list") else np.array(tensor, object).tolist()


def encoded(texts):
    return texts.encode() if isinstance(texts, str) else [encoded(text) for text in texts]


def test_case_changes_only_ascii_unless_an_encoding_is_given(tf):
    assert listed(tf.strings.lower(["ÉtÉ A"])) == encoded(["ÉtÉ a"])
    assert listed(tf.strings.lower(["ÉtÉ ΑΣ"], "utf-8")) == encoded(["été ας"])
    assert listed(tf.strings.upper(["é ß a"])) == encoded(["é ß A"])
    assert listed(tf.strings.upper(["é ß a"], "utf-8")) == encoded(["É SS A"])


def test_strip_takes_only_ascii_whitespace(tf):
    assert listed(tf.strings.strip([" \t\va b\r\n", "\xa0a\x1c"])) == encoded(["a b", "\xa0a\x1c"])


def test_length_counts_bytes_or_characters(tf):
    texts = tf.ragged.constant([["né", "🙂"], [], ["a\0"]])
    assert listed(tf.strings.length(texts)) == [[3, 4], [], [2]]
    assert listed(tf.strings.length(texts, "UTF8_CHAR")) == [[2, 1], [], [2]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="UTF8_CHAR"):
        tf.strings.length("a", "CHAR")


def test_substr_broadcasts_and_counts_from_either_end(tf):
    assert listed(tf.strings.substr("hello", [0, -2, 5, 1], [2, 9, 1, -1])) == encoded(
        ["he", "lo", "", "ello"]
    )
    assert listed(tf.strings.substr(["a東京b"], -3, 2, "UTF8_CHAR")) == encoded(["東京"])
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"pos 6 .*out of range"):
        tf.strings.substr("hello", 6, 1)


@pytest.mark.parametrize(
    ("text", "sep", "maxsplit", "parts"),
    [
        (" a \t b\n", None, -1, ["a", "b"]),
        ("", None, -1, []),
        ("", ",", -1, [""]),
        ("a,,b,", ",", -1, ["a", "", "b", ""]),
        ("a<>b<>c", "<>", 1, ["a", "b<>c"]),
        (" a b  c ", None, 1, ["a", "b  c "]),
        ("a b", None, 2, ["a", "b", ""]),
        (" a b", None, 0, [" a b"]),
    ],
)
def test_split_gives_a_vector_for_one_string_and_ragged_rows_for_many(
    tf, text, sep, maxsplit, parts
):
    one = tf.strings.split(text, sep, maxsplit)
    assert isinstance(one, tf.Tensor)
    assert listed(one) == encoded(parts)
    assert tf.strings.split([text, text], sep, maxsplit).to_list() == encoded([parts, parts])


def test_bytes_split_keeps_every_byte(tf):
    assert listed(tf.strings.bytes_split([b"a\0\xff", b""])) == [[b"a", b"\0", b"\xff"], []]


def test_join_repeats_scalars_but_does_not_broadcast(tf):
    assert listed(tf.strings.join([["a", "b"], "c"], "-")) == encoded(["a-c", "b-c"])
    assert listed(tf.strings.join(tf.constant(["a", "b"]))) == b"ab"
    words = tf.ragged.constant([["a"], ["b", "c"]])
    assert listed(tf.strings.join(["<", words, ">"])) == encoded([["<a>"], ["<b>", "<c>"]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="shape"):
        tf.strings.join([["a", "b"], ["c"]])


@pytest.mark.parametrize(
    ("axis", "joined"),
    [(None, "a-b-c-d"), (0, ["a-c", "b-d"]), (-1, ["a-b", "c-d"]), ([0, 1], "a-c-b-d")],
)
def test_reduce_join_takes_its_axes_in_order(tf, axis, joined):
    texts = [["a", "b"], ["c", "d"]]
    assert listed(tf.strings.reduce_join(texts, axis, separator="-")) == encoded(joined)


def test_reduce_join_of_ragged_rows(tf):
    words = tf.ragged.constant([["a", "b"], [], ["c"]])
    assert listed(tf.strings.reduce_join(words, 1, separator=" ")) == encoded(["a b", "", "c"])
    assert listed(tf.strings.reduce_join(words, 0)) == encoded(["ac", "b"])
    assert listed(tf.strings.reduce_join(words, -1, keepdims=True)) == encoded(
        [["ab"], [""], ["c"]]
    )


@pytest.mark.parametrize(
    ("words", "options", "grams"),
    [
        ("a b c", {"ngram_width": [1, 2]}, ["a", "b", "c", "a b", "b c"]),
        ("a b", {"ngram_width": 3}, []),
        ("a b", {"ngram_width": 3, "preserve_short_sequences": True}, ["a b"]),
        ("a", {"ngram_width": 3, "pad_values": ("<", ">")}, ["< < a", "< a >", "a > >"]),
        ("a b", {"ngram_width": 3, "pad_values": "_", "padding_width": 1}, ["_ a b", "a b _"]),
        ("", {"ngram_width": 2, "pad_values": "_"}, []),
    ],
)
def test_ngrams(tf, words, options, grams):
    assert listed(tf.strings.ngrams(tf.strings.split(words), **options)) == encoded(grams)
    assert listed(tf.strings.ngrams(tf.strings.split([words]), **options)) == encoded([grams])


def test_ngrams_pad_an_empty_ragged_row_among_others(tf):
    grams = tf.strings.ngrams(tf.strings.split(["a", ""]), 2, "|", pad_values="_")
    assert listed(grams) == encoded([["_|a", "a|_"], ["_|_"]])


def test_code_points_round_trip(tf):
    texts = ["né 🙂", "", "a\0"]
    points = tf.strings.unicode_decode(texts, "UTF-8")
    assert listed(points) == [list(map(ord, text)) for text in texts]
    assert listed(tf.strings.unicode_encode(points, "UTF-8")) == encoded(texts)
    assert listed(tf.strings.unicode_split(texts, "UTF-8")) == encoded([list(t) for t in texts])
    wide = tf.strings.unicode_transcode(texts, "UTF-8", "UTF-16-BE")
    assert listed(wide) == [text.encode("utf-16-be") for text in texts]
    assert listed(tf.strings.unicode_decode(wide, "UTF-16")) == listed(points)


def test_malformed_text_is_replaced_dropped_or_refused(tf):
    text = b"a\xff\xe2\x82\xef\xbf\xbd\n"
    decode = tf.strings.unicode_decode
    assert listed(decode(text, "UTF-8", replacement_char=63)) == [97, 63, 63, 0xFFFD, 10]
    assert listed(decode(text, "UTF-8", "ignore", replace_control_characters=True)) == [97, 0xFFFD]
    assert listed(tf.strings.unicode_encode([97, 0xD800, -1], "UTF-8", "ignore")) == b"a"
    with pytest.raises(tf.errors.InvalidArgumentError):
        decode(text, "UTF-8", "strict")


def test_to_number_reads_what_c_does(tf):
    floats = tf.strings.to_number([" 1.5\n", "-.5e1", "0x1.8", "+Inf", "1e39", "nan(1)"])
    np.testing.assert_array_equal(floats, np.float32([1.5, -5, 1.5, np.inf, np.inf, np.nan]))
    assert listed(tf.strings.to_number(["007", str(2**63 - 1)], tf.int64)) == [7, 2**63 - 1]


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("", "float32"),
        ("1_0", "float32"),
        ("1,5", "float64"),
        ("1.0", "int32"),
        ("2147483648", "int32"),
        ("-0", "uint32"),
    ],
)
def test_to_number_names_the_text_that_it_cannot_read(tf, text, dtype):
    with pytest.raises(tf.errors.InvalidArgumentError, match=text or "."):
        tf.strings.to_number(["1", text], tf.as_dtype(dtype))


@pytest.mark.parametrize(
    ("values", "options", "texts"),
    [
        ([3, -12], {}, ["3", "-12"]),
        ([3, -12], {"width": 4, "fill": "0"}, ["0003", "-012"]),
        ([True, False], {}, ["true", "false"]),
        ([1.5, -0.0], {}, ["1.500000", "-0.000000"]),
        ([1234567.0], {"shortest": True}, ["1.23457e+06"]),
        ([1234.5], {"scientific": True, "precision": 1}, ["1.2e+03"]),
        (
            [math.nan, -math.inf, 1],
            {"width": 5, "fill": "0", "precision": 1},
            ["  nan", " -inf", "001.0"],
        ),
    ],
)
def test_as_string(tf, values, options, texts):
    assert listed(tf.as_string(values, **options)) == encoded(texts)


def test_format_summarises_whole_tensors(tf):
    matrix = tf.reshape(tf.range(15), [3, 5])
    assert (
        listed(tf.strings.format("m={}", matrix, summarize=1))
        == b"m=[[0 ... 4]\n ...\n [10 ... 14]]"
    )
    text = tf.strings.format("% % %", ([0.1, 1 / 3], True, ['a"\n']), placeholder="%")
    assert listed(text) == rb'[0.1 0.333333343] 1 ["a\"\n"]'
    with pytest.raises(ValueError, match="placeholders"):
        tf.strings.format("{}", (1, 2))
