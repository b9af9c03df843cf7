"""Strings that stay packed between ops give what the same ops give one by one."""

import random

import numpy as np
import pytest
from file_samples import example

import minitf as tf
from minitf._src.core import columns, packed
from minitf._src.core.arrays import objects
from minitf._src.formats.strings.index import StringIndex
from minitf._src.graph.packing import with_packed_strings
from minitf._src.runtime.interpreter import Plan
from minitf._src.transforms.vectorise import vectorise

S = tf.strings
WORDS = [
    b"",
    b"a",
    b"A\0",
    b"\0",
    b"Oak",
    b"\xff\xfe",
    b"12345678",
    *(b"w" * n for n in range(6, 140, 9)),
]
NUMBERS = [
    b"0",
    b"-0",
    b"+7",
    b"1.5",
    b"1e3",
    b"2.5e-03",
    b" 4",
    b"16777217",
    b"inf",
    b"0x10",
    b".5",
]
TABLE = tf.lookup.StaticVocabularyTable(
    tf.lookup.KeyValueTensorInitializer(WORDS[::2], np.arange(len(WORDS[::2]))), 5
)


def lines(count, words=WORDS, width=None, gap=b","):
    draw = random.Random(count)
    weights = [1 / (1 + len(word)) for word in words]
    rows = (draw.choices(words, weights, k=width or draw.randrange(12)) for _ in range(count))
    return objects(list(map(gap.join, rows)))


def hashed(strings):
    return S.to_hash_bucket_fast(strings, 2**62)


def fields(x):
    return tf.reshape(S.split(x, ",").flat_values, [-1, 6])


def run_packed(function, *inputs):
    nodes = with_packed_strings(function.nodes, function.specs, function.outputs)
    assert len(nodes) > len(function.nodes) or list(nodes) != list(function.nodes)
    return Plan(nodes, function.specs, function.inputs, function.outputs).run(inputs)


def check(body, texts, sizes=(1, 9, 300)):
    """On the whole vector, and vectorised over batches of each size, of which the last is short."""

    def flat(x):
        return tf.nest.flatten(body(x), expand_composites=True)

    def expected(x):
        return [y.numpy() for y in flat(tf.constant(x))]

    traced = tf.function(flat).get_concrete_function(tf.TensorSpec([None], tf.string))
    function = traced.function_def
    np.testing.assert_equal(run_packed(function, texts), expected(texts))
    many = vectorise(function, (True,))
    for size in sizes:
        for end in (len(texts) // size * size, len(texts)):
            batches = [texts[start : min(start + size, end)] for start in range(0, end, size)]
            made = run_packed(many.function, columns.from_rows(batches))
            made = columns.widened(made, many.batched_outputs, [True] * len(made), len(batches))
            for row in (0, len(batches) // 2, len(batches) - 1):
                found = [columns.row(column, row) for column in made]
                np.testing.assert_equal(found, expected(batches[row]))


ON_WORDS = {
    "hashes": lambda w: (
        hashed(w),
        S.to_hash_bucket(w, 99),
        S.to_hash_bucket_strong(w, 99, [1, 2]),
    ),
    "looked up": lambda w: (TABLE.lookup(w), w),
    "compared": lambda w: [w == x for x in ("", "a", b"A\0", "w" * 42)] + [tf.not_equal("a", w)],
    "edited": lambda w: (S.length(w), S.lower(w), S.upper(w), S.substr(S.join([w, "xy"]), -2, 1)),
    "cut": lambda w: (S.substr(w, 0, 3), S.substr(S.join(["x", w]), 1, -1), S.strip(w)),
    "joined": lambda w: (hashed(both := S.join(["c=", w, w], "\0")), both),
    "n-grams": lambda w: (hashed(grams := S.ngrams(w, [2, 1, 20])), grams),
    "padded n-grams": lambda w: S.lower(S.ngrams(w, [3, 2], "", ("<", ">"), 1)),
    "dense": lambda w: (hashed(dense := w.to_tensor("pad")), S.lower(S.ngrams(dense, 2, "-", "^"))),
    "split again": lambda w: hashed(S.split(w, "w")),
}


@pytest.mark.parametrize("name", ON_WORDS)
def test_split_words_are_read_as_plain_ones_are(name):
    check(lambda x: ON_WORDS[name](S.split(x, ",")), lines(700))


@pytest.mark.parametrize("separator", [None, "\0", ",", " \t"])
def test_every_kind_of_separator(separator):
    texts = lines(700, [*WORDS, b" ", b"\n\x0b\x0c\r", b"\x08\x0e", b","], gap=b" \t")
    check(lambda x: (hashed(words := S.split(x, separator)), words), texts, [9])


def test_fields_are_sliced_mingled_and_stacked():
    def body(x):
        table = fields(x)
        filled = tf.where(table == "", "none", table)
        crossed = S.join([table[:, 0], filled[:, 1]], "_X_")
        picked = tf.boolean_mask(tf.gather(table, [5, 0], axis=1), table[:, 2] != "a")
        wide = tf.concat([tf.stack([crossed, x], 1), tf.pad(table, [[0, 0], [1, 0]])], 1)
        return hashed(wide), wide, S.length(picked), tf.shape(picked), hashed(table[0, 0])

    check(body, lines(700, width=6))


@pytest.mark.parametrize("dtype", [tf.float32, tf.float64, tf.int32, tf.int64, tf.uint64])
def test_numbers_keep_their_bits(dtype):
    words = NUMBERS if dtype.is_floating else [b"0", b"+7", b" 4", b"007", b"2147483647"]

    def body(x):
        numbers = S.to_number(fields(x), dtype)
        return tf.bitcast(numbers, tf.uint8)

    check(body, lines(700, words, 6), [9])


@pytest.mark.parametrize("quoted", [b'"a,b"', b'"a""b"'])
def test_csv_columns_with_defaults(quoted):
    def body(x):
        first, number, *others = tf.io.decode_csv(S.join([x, x], ",3,"), ["none", 0, ""])
        return hashed(first), first, number, others

    check(body, lines(700, [*WORDS, quoted], 1))


def test_features_of_examples():
    def record(line):
        words = line.split(b",")[1:]
        return example(
            tf, n=[len(line)], words=words or [b"x"], **{"one": words[:1]} if words else {}
        )

    schema = {
        "n": tf.io.FixedLenFeature([], tf.int64),
        "one": tf.io.FixedLenFeature([], tf.string, "none"),
        "words": tf.io.FixedLenSequenceFeature([], tf.string, True, "pad"),
    }

    def body(x):
        row = tf.io.parse_example(x, schema)
        sparse = tf.io.parse_example(x, {"words": tf.io.VarLenFeature(tf.string)})["words"]
        return row, hashed(row["one"]), hashed(row["words"]), hashed(tf.sparse.to_dense(sparse))

    check(body, objects(list(map(record, lines(700)))))


def test_an_error_names_the_op_and_the_string():
    spec = tf.TensorSpec([None], tf.string)
    traced = tf.function(lambda x: S.to_number(fields(x))).get_concrete_function(spec)
    texts = lines(300, NUMBERS, 6)
    texts[200] = b"1,2,3,four,5,6"
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"(?s)'four' is not.*StringToNumber"):
        run_packed(traced.function_def, texts)


def test_strings_too_long_to_pack_stay_plain(monkeypatch):
    monkeypatch.setattr(packed, "MOST_BYTES", 4000)
    check(lambda x: S.length(S.join([S.split(x, ","), "!"])), lines(700), [300])


@pytest.mark.parametrize("longest", [3, 12, 40])
def test_an_index_finds_exactly_its_keys(longest):
    draw = random.Random(0)
    texts = [bytes(draw.choices(b"\0ab", k=draw.randrange(longest + 1))) for _ in range(6000)]
    places = {key: place for place, key in enumerate(dict.fromkeys(texts[:3000:7]))}
    found = StringIndex(objects(list(places))).find(packed.Packed.of(objects(texts)))
    assert found.tolist() == [places.get(text, -1) for text in texts]
