import gzip
import lzma

import pytest


def hash_table(tf, keys, values, default):
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)


def from_file(tf, folder, contents, columns=None, **options):
    path, index = folder / "vocabulary.txt", tf.lookup.TextFileIndex
    path.write_bytes(contents)
    key, value = columns or (index.WHOLE_LINE, index.LINE_NUMBER)
    lines = tf.lookup.TextFileInitializer(str(path), tf.string, key, tf.int64, value, **options)
    keys, values = tf.lookup.StaticHashTable(lines, -1).export()
    return dict(zip(keys.numpy().tolist(), values.numpy().tolist(), strict=True))


def test_lookup_keeps_the_form_of_its_keys(tf):
    table = hash_table(tf, ["a", "b", "a"], [0.5, 2.0, 0.5], -1)
    assert (table.key_dtype, table.value_dtype, int(table.size())) == (tf.string, tf.float32, 2)
    assert table[tf.constant([["b", "a\0"]])].numpy().tolist() == [[2, -1]]
    words = tf.ragged.constant([["a"], [], ["c", "b"]])
    assert table.lookup(words).to_list() == [[0.5], [], [-1, 2]]
    assert tf.sparse.to_dense(table.lookup(words.to_sparse())).numpy()[2].tolist() == [-1, 2]


def test_integer_keys_map_back_to_words(tf):
    table = hash_table(tf, tf.constant([7, -2, 3], tf.int64), ["x", "y", "z"], "?")
    found = table.lookup(tf.constant([-9, -2, 3, 4, 7, 8], tf.int64))
    assert b"".join(found.numpy()) == b"?yz?x?"
    with pytest.raises(TypeError, match="int32"):
        table.lookup(tf.constant([3]))


def test_a_key_cannot_have_two_values(tf):
    with pytest.raises(tf.errors.FailedPreconditionError, match=r"1 and .*2"):
        hash_table(tf, ["a", "a"], [1, 2], 0)


@pytest.mark.parametrize(
    ("known", "unknown"), [(["a", "b"], ["x", "yy", ""]), ([4, 9], [5, -6, 0])]
)
def test_unknown_keys_are_hashed_into_the_buckets_after_the_vocabulary(tf, known, unknown):
    dtype = tf.string if isinstance(known[0], str) else tf.int64
    pairs = tf.lookup.KeyValueTensorInitializer(known, [1, 0], dtype, tf.int64)
    table = tf.lookup.StaticVocabularyTable(pairs, num_oov_buckets=50)
    buckets = tf.strings.to_hash_bucket_fast(list(map(str, unknown)), 50).numpy() + 2
    assert table.lookup(tf.constant(known + unknown, dtype)).numpy().tolist() == [1, 0, *buckets]
    assert int(table.size()) == 52


def test_a_vocabulary_may_be_only_buckets(tf):
    table = tf.lookup.StaticVocabularyTable(None, 5)
    assert table.lookup(tf.constant(["a", "b"])).numpy().tolist() == [4, 2]


def test_a_vocabulary_needs_int64_ids(tf):
    with pytest.raises(TypeError, match="int64"):
        tf.lookup.StaticVocabularyTable(tf.lookup.KeyValueTensorInitializer(["a"], [0]), 1)


@pytest.mark.parametrize(
    "contents",
    [
        b"the\nof\n",
        b"the\nof",
        b"the\r\nof\r\n",
        pytest.param(b"\xef\xbb\xbfthe\r\nof\r\n", marks=pytest.mark.beyond),
        pytest.param(b"the\rof\r", marks=pytest.mark.beyond),
        pytest.param(b"the\nof\n\n\n", marks=pytest.mark.beyond),
    ],
)
def test_a_vocabulary_file_reads_alike_however_it_was_saved(tf, tmp_path, contents):
    assert from_file(tf, tmp_path, contents) == {b"the": 0, b"of": 1}


def test_spaces_and_odd_bytes_are_part_of_a_token(tf, tmp_path):
    tokens = [b" ", b"a ", b"a\rb", b"\xe9\x0c", "\u2028".encode()]
    assert from_file(tf, tmp_path, b"\n".join(tokens)) == {t: i for i, t in enumerate(tokens)}


def test_columns_sizes_and_offsets(tf, tmp_path):
    rows = b"7,the,x\n3,of\n"
    assert from_file(tf, tmp_path, rows, (1, 0), delimiter=",") == {b"the": 7, b"of": 3}
    first = from_file(
        tf, tmp_path, rows, (1, -1), delimiter=",", vocab_size=1, value_index_offset=2
    )
    assert first == {b"the": 2}
    with pytest.raises(tf.errors.InvalidArgumentError, match="vocab_size"):
        from_file(tf, tmp_path, rows, vocab_size=3)


@pytest.mark.beyond
@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"a\t1\n\nb\t2.5\n", "line 3: '2.5' is not a valid int64"),
        (b"a;1\n", "line 1: .*`delimiter`"),
        (b"word\tid\na\t1\n", "line 1: 'id' is not a valid int64.*header"),
        ("a\t1\n".encode("utf-16"), "is UTF-16. Save it as plain UTF-8"),
        (lzma.compress(b"a\t1\n"), "is compressed with xz"),
        (gzip.compress(b"a\t1\n", mtime=0), "is compressed"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(tf, tmp_path, contents, cause):
    with pytest.raises(tf.errors.InvalidArgumentError, match=f"vocabulary.txt.*{cause}"):
        from_file(tf, tmp_path, contents, (0, 1))


@pytest.mark.beyond
def test_blank_lines_are_skipped_only_where_ids_do_not_count_lines(tf, tmp_path):
    contents = b"a\t1\n\n \t\nb\t2\n"
    assert from_file(tf, tmp_path, contents, (0, 1)) == {b"a": 1, b"b": 2}
    with pytest.raises(tf.errors.InvalidArgumentError, match="line 2: it is empty"):
        from_file(tf, tmp_path, contents)


def test_a_missing_file_is_named(tf, tmp_path):
    lines = tf.lookup.TextFileInitializer(str(tmp_path / "absent"), tf.string, -2, tf.int64, -1)
    with pytest.raises(tf.errors.NotFoundError, match="absent"):
        tf.lookup.StaticHashTable(lines, -1)
