"""From a text file to padded batches of word ids, and a bigram model counted from them.

python examples/text_corpus.py [FILE]

Without a file, it reads the language reference that ships with Python. It needs the `text` extra.
"""

import collections
import sys
import tempfile
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np

import minitf as tf

VOCABULARY_SIZE = 1000
PADDING = 0


def tokenise(line):
    letters = tf.strings.regex_replace(tf.strings.lower(line, "utf-8"), r"\PL+", " ")
    return tf.strings.split(letters)


def main(path):
    sentences = tf.data.TextLineDataset(str(path)).map(tokenise)
    sentences = sentences.filter(lambda words: tf.size(words) > 1)

    counts = collections.Counter(sentences.unbatch().as_numpy_iterator())
    if not counts:
        sys.exit(f"{path} has no line of two or more words.")
    vocabulary = [b"<pad>", *(word for word, _ in counts.most_common(VOCABULARY_SIZE))]
    ids = tf.lookup.KeyValueTensorInitializer(vocabulary, tf.range(len(vocabulary), dtype=tf.int64))
    table = tf.lookup.StaticVocabularyTable(ids, num_oov_buckets=1)
    print(f"{counts.total()} words, {len(counts)} distinct")

    batches = (
        sentences.map(table.lookup)
        .shuffle(10_000, seed=0)
        .padded_batch(64)
        .map(lambda batch: (batch[:, :-1], batch[:, 1:]))
    )
    follows = np.zeros([int(table.size())] * 2, np.int64)
    for before, after in batches.as_numpy_iterator():
        is_real = after != PADDING
        np.add.at(follows, (before[is_real], after[is_real]), 1)

    for word, successors in zip(vocabulary[1:6], follows[1:, : len(vocabulary)], strict=False):
        likeliest = [i for i in np.argsort(-successors, kind="stable")[:3] if successors[i]]
        print(f"after {word.decode()!r}:", *(vocabulary[i].decode() for i in likeliest))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        main(sys.argv[1])
    else:
        with tempfile.TemporaryDirectory() as folder:
            reference = Path(folder, "reference.txt")
            reference.write_text("\n".join(topics.values()), encoding="utf-8")
            main(reference)
