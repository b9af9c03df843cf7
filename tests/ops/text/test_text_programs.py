"""Whole text programs, as people write them."""

import collections
import re
import runpy
import sys
from pathlib import Path
from pydoc_data.topics import topics

EXAMPLE = str(Path(__file__).parents[3] / "examples" / "text_corpus.py")


def prose(count, *names):
    lines = (line.strip() for name in names for line in topics[name].splitlines())
    kept = [line for line in lines if line.isascii() and re.search("[A-Za-z]", line)]
    assert len(kept) >= count
    return kept[:count]


def words_of(line):
    return re.sub("[^a-z]+", " ", line.lower()).split()


def padded(rows, fill=0):
    width = max(map(len, rows))
    return [list(row) + [fill] * (width - len(row)) for row in rows]


def chunks(items, size):
    return [items[start : start + size] for start in range(0, len(items), size)]


def test_vocabulary_is_counted_then_used_to_encode_padded_batches(tf, tmp_path):
    lines = prose(120, "execmodel")
    (tmp_path / "book.txt").write_text("# front matter\n" + "\n\n".join(lines) + "\n")

    def tokenise(line):
        return tf.strings.split(tf.strings.regex_replace(tf.strings.lower(line), "[^a-z]+", " "))

    sentences = (
        tf.data.TextLineDataset(str(tmp_path / "book.txt"))
        .skip(1)
        .filter(lambda line: tf.strings.length(line) > 0)
        .map(tokenise)
    )
    counts = collections.Counter(sentences.unbatch().as_numpy_iterator())
    assert counts == collections.Counter(word.encode() for line in lines for word in words_of(line))

    vocabulary = [b"<pad>"] + [word for word, _ in counts.most_common(50)]
    table = tf.lookup.StaticVocabularyTable(
        tf.lookup.KeyValueTensorInitializer(vocabulary, tf.range(51, dtype=tf.int64)),
        num_oov_buckets=1,
    )
    batches = sentences.map(table.lookup).padded_batch(32)

    ids = {word.decode(): index for index, word in enumerate(vocabulary)}
    encoded = [[ids.get(word, 51) for word in words_of(line)] for line in lines]
    assert [batch.numpy().tolist() for batch in batches] == [padded(c) for c in chunks(encoded, 32)]
    assert int(table.size()) == 52


def test_sentences_are_bucketed_by_length(tf):
    lines = prose(150, "specialnames")

    def encode(index, line):
        return {"line": index, "sizes": tf.strings.length(tf.strings.split(line))}

    batches = (
        tf.data.Dataset.from_tensor_slices(lines)
        .enumerate()
        .map(encode)
        .bucket_by_sequence_length(
            lambda example: tf.shape(example["sizes"])[0],
            bucket_boundaries=[5, 10],
            bucket_batch_sizes=[16, 8, 4],
        )
    )

    sizes = [[len(word) for word in line.split()] for line in lines]
    waiting, full = ([], [], []), []
    for index, row in enumerate(sizes):
        bucket = (len(row) >= 5) + (len(row) >= 10)
        waiting[bucket].append(index)
        if len(waiting[bucket]) == (16, 8, 4)[bucket]:
            full.append(waiting[bucket].copy())
            waiting[bucket].clear()
    got = list(batches.as_numpy_iterator())
    assert [batch["line"].tolist() for batch in got] == full + [rest for rest in waiting if rest]
    for batch in got:
        assert batch["sizes"].tolist() == padded([sizes[index] for index in batch["line"]])


def test_character_model_pairs_decode_back_to_the_source(tf):
    text = "Naïve café, 東京 🙂. " + topics["naming"][:600]
    alphabet = sorted(set(text))
    to_id = tf.lookup.StaticHashTable(
        tf.lookup.KeyValueTensorInitializer(alphabet, tf.range(len(alphabet))), -1
    )

    def to_text(ids):
        joined = tf.strings.reduce_join(tf.gather(alphabet, ids), axis=-1)
        return [row.decode() for row in joined.numpy()]

    pairs = (
        tf.data.Dataset.from_tensor_slices(to_id[tf.strings.unicode_split(text, "UTF-8")])
        .batch(21, drop_remainder=True)
        .map(lambda piece: (piece[:-1], piece[1:]))
        .batch(4, drop_remainder=True)
    )

    pieces = chunks(text, 21)[:28]
    assert len(pairs) == 7
    assert pairs.element_spec == (tf.TensorSpec([4, 20], tf.int32),) * 2
    assert [row for inputs, _ in pairs for row in to_text(inputs)] == [p[:-1] for p in pieces]
    assert [row for _, targets in pairs for row in to_text(targets)] == [p[1:] for p in pieces]


def test_whole_batches_are_tokenised_as_ragged_rows(tf, tmp_path):
    lines = [" ".join(words_of(line)) for line in prose(20, "class")]
    lines[3] = ""
    vocabulary = ["<pad>", "<unk>", "<s>", "</s>", "the", "class", "a", "is", "of"]
    (tmp_path / "vocabulary.txt").write_text("\n".join(vocabulary) + "\n")
    index = tf.lookup.TextFileIndex
    table = tf.lookup.StaticHashTable(
        tf.lookup.TextFileInitializer(
            str(tmp_path / "vocabulary.txt"),
            tf.string,
            index.WHOLE_LINE,
            tf.int64,
            index.LINE_NUMBER,
        ),
        default_value=1,
    )

    def encode(batch):
        words = tf.strings.split(batch)
        ids = tf.ragged.map_flat_values(table.lookup, words)[:, :6]
        ones = tf.ones([ids.nrows(), 1], tf.int64)
        return {
            "ids": tf.concat([2 * ones, ids, 3 * ones], axis=1).to_tensor(shape=[None, 8]),
            "count": words.row_lengths(),
            "letters": tf.reduce_sum(tf.strings.length(words), axis=1),
            "joined": tf.strings.reduce_join(words, axis=1, separator="_"),
        }

    got = tf.data.Dataset.from_tensor_slices(lines).batch(8).map(encode).unbatch()

    for example, line in zip(got.as_numpy_iterator(), lines, strict=True):
        ids = [2, *(vocabulary.index(w) if w in vocabulary else 1 for w in line.split()[:6]), 3]
        assert example["ids"].tolist() == ids + [0] * (8 - len(ids))
        assert example["count"] == len(line.split())
        assert example["letters"] == len(line.replace(" ", ""))
        assert example["joined"] == line.replace(" ", "_").encode()


def run_example(monkeypatch, capsys, *arguments):
    monkeypatch.setattr(sys, "argv", [EXAMPLE, *map(str, arguments)])
    runpy.run_path(EXAMPLE, run_name="__main__")
    return capsys.readouterr().out.splitlines()


def test_the_example_counts_the_bigrams_of_a_file(monkeypatch, capsys, tmp_path):
    (tmp_path / "poem.txt").write_bytes("Title\n\nLe thé, le CAFÉ.\r\nle café!".encode())
    assert run_example(monkeypatch, capsys, tmp_path / "poem.txt") == [
        "6 words, 3 distinct",
        "after 'le': café thé",
        "after 'café':",
        "after 'thé': le",
    ]


def test_the_example_runs_on_pythons_own_reference(monkeypatch, capsys):
    assert run_example(monkeypatch, capsys)[1].startswith("after 'the': ")
