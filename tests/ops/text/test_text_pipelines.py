"""String ops in `map`: a chunk at a time, with the results of one element at a time."""

import random
import tracemalloc

import numpy as np
import pytest

import minitf
from minitf._src.ops.text.splitting import StringSplitV2

WORDS = ["the", "Cat,", "sat", "on", "a", "mat.", "né", "東京", "42", "x\0"]
_choose = random.Random(0)
LINES = [" ".join(_choose.choices(WORDS, k=_choose.randrange(7))) for _ in range(90)]


def vocabulary(tf):
    pairs = tf.lookup.KeyValueTensorInitializer(WORDS[:5], np.arange(5, dtype=np.int64))
    return tf.lookup.StaticVocabularyTable(pairs, 7)


# Each takes tf.strings, a table and a line.
FUNCTIONS = {
    "ids": lambda s, table, x: table.lookup(s.split(s.lower(x))),
    "cleaned": lambda s, table, x: s.regex_replace(s.split(s.strip(x), " "), r"(\pL)\pP", r"\1"),
    "matched": lambda s, table, x: s.regex_full_match(s.split(x), r"\w+"),
    "own_pattern": lambda s, table, x: s.regex_replace(x, s.substr(x, 0, 1, "UTF8_CHAR"), "_"),
    "hashed_bigrams": lambda s, table, x: s.to_hash_bucket_fast(
        s.ngrams(s.split(x), [1, 2], pad_values="_"), 99
    ),
    "tagged": lambda s, table, x: s.join([s.as_string(s.length(x)), s.split(x), "!"], ":"),
    "rejoined": lambda s, table, x: s.reduce_join(s.upper(s.split(x)), separator="|"),
    "prefixes": lambda s, table, x: s.substr(s.split(x), 0, s.length(x) % 3),
    "characters": lambda s, table, x: table.lookup(s.unicode_split(x, "UTF-8")),
    "code_points": lambda s, table, x: s.unicode_encode(s.unicode_decode(x, "UTF-8"), "UTF-16-BE"),
    "numbers": lambda s, table, x: s.to_number(s.as_string(s.length(s.bytes_split(x)))),
    "formatted": lambda s, table, x: s.format("{}: {}", (s.length(x), s.split(x))),
    "two_rows": lambda s, table, x: s.split([x, x + " end"]).row_splits,
}


def mapped(tf, function, table):
    lines = tf.data.Dataset.from_tensor_slices(LINES)
    return lines.map(lambda line: function(tf.strings, table, line))


def listed(values):
    return [np.array(value, object).tolist() for value in values]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_map_gives_what_eager_calls_do(tf, name):
    function, table = FUNCTIONS[name], vocabulary(tf)
    expected = [function(tf.strings, table, tf.constant(line)).numpy() for line in LINES]
    assert listed(mapped(tf, function, table).as_numpy_iterator()) == listed(expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_op_falls_back_on_a_loop(name):
    explanation = mapped(minitf, FUNCTIONS[name], vocabulary(minitf)).explain()
    assert "vectorised as" in explanation
    assert "loop" not in explanation


def test_long_documents_are_split_a_few_at_a_time(monkeypatch):
    split, sizes = StringSplitV2.split, []

    def measured(op, texts):
        sizes.append(sum(map(len, texts)))
        return split(op, texts)

    monkeypatch.setattr(StringSplitV2, "split", measured)
    documents = minitf.data.Dataset.from_tensor_slices([b"document " * 20_000] * 40)
    counts = documents.map(lambda text: minitf.size(minitf.strings.split(text))).batch(40)
    assert counts.get_single_element().numpy().tolist() == [20_000] * 40
    assert max(sizes) <= 2**20


def test_a_bad_number_fails_alone(tf):
    numbers = iter(
        tf.data.Dataset.from_tensor_slices(["1 2", "3 x", "", "4"]).map(
            lambda line: tf.strings.to_number(tf.strings.split(line), tf.int32)
        )
    )
    assert next(numbers).numpy().tolist() == [1, 2]
    with pytest.raises(tf.errors.InvalidArgumentError, match="x"):
        next(numbers)
    assert [row.numpy().tolist() for row in numbers] == [[], [4]]


def test_trailing_zero_bytes_are_part_of_a_string(tf):
    words = [b"a", b"a\0", b"\0\0", b""] * 50
    dataset = tf.data.Dataset.from_tensor_slices(words).batch(7).unbatch()
    described = dataset.map(lambda s: (s + b"\0", tf.strings.length(s), s == b"a"))
    assert list(described.as_numpy_iterator()) == [(w + b"\0", len(w), w == b"a") for w in words]


def test_trailing_zero_bytes_survive_a_batch_and_a_call_to_python(tf):
    blobs = [b"k\0\0", b"\0", b"\0k"]
    dataset = tf.data.Dataset.from_tensor_slices(blobs)
    assert [batch.numpy().tolist() for batch in dataset.batch(3)] == [blobs]
    passed = dataset.map(lambda blob: tf.numpy_function(lambda raw: raw, [blob], tf.string))
    assert list(passed.as_numpy_iterator()) == blobs


def test_split_gives_each_line_its_own_number_of_words(tf):
    lines = [b"to be", b"", b"  ", b"a,,b", b" non\xc2\xa0breaking\tspace "] * 60
    dataset = tf.data.Dataset.from_tensor_slices(lines)
    parts = dataset.map(lambda line: (tf.strings.split(line), tf.strings.split(line, ",")))
    found = [(words.tolist(), fields.tolist()) for words, fields in parts.as_numpy_iterator()]
    assert found == [(line.split(), line.split(b",")) for line in lines]


def test_a_table_can_be_built_inside_the_function(tf):
    def encode(word):
        pairs = tf.lookup.KeyValueTensorInitializer(tf.constant(["a", "b"]), [1, 2])
        return tf.lookup.StaticHashTable(pairs, 0).lookup(word)

    assert list(tf.data.Dataset.from_tensor_slices(["b", "c"]).map(encode)) == [2, 0]


def test_a_traced_function_encodes_batches_of_any_size(tf):
    table = vocabulary(tf)

    @tf.function(input_signature=[tf.TensorSpec([None], tf.string), tf.TensorSpec([], tf.string)])
    def encode(lines, unwanted):
        return table.lookup(tf.strings.split(tf.strings.regex_replace(lines, unwanted, "")))

    assert encode(["the sat!", ""], "!").to_list() == [[0, 2], []]
    assert encode(["on 4a2"], r"\d").to_list() == [[3, 4]]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_pipeline_is_saved_with_its_table(name, tmp_path):
    dataset = mapped(minitf, FUNCTIONS[name], vocabulary(minitf))
    minitf.save(dataset, tmp_path / "pipeline")
    loaded = minitf.load(tmp_path / "pipeline")
    assert listed(loaded.as_numpy_iterator()) == listed(dataset.as_numpy_iterator())


@pytest.mark.parametrize("copy", ["join", "lower", "join words"])
def test_long_strings_between_small_ends_count_toward_a_chunk(copy):
    strings, document = minitf.strings, minitf.constant(b"x" * 400_000)

    def length(i):
        digit = strings.as_string(i % 10)
        made = {
            "join": lambda: strings.join([digit, document]),
            "lower": lambda: strings.lower(minitf.gather([document + "Y"], i * 0)),
            "join words": lambda: strings.join([strings.split(digit), document])[0],
        }
        return strings.length(made[copy]())

    tracemalloc.start()
    try:
        (lengths,) = minitf.data.Dataset.range(400).map(length).batch(400)
        assert tracemalloc.get_traced_memory()[1] < 80 * 2**20
    finally:
        tracemalloc.stop()
    assert lengths.numpy().tolist() == [400_001] * 400
