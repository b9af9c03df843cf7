"""From a label at each step to the sequence that they spell."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

LABELS = [[1, 1, 3, 1, 2], [2, 2, 0, 0, 1], [1, 1, 1, 1, 1]]
LOGITS = 2 * np.eye(4, dtype=np.float32)[np.transpose(LABELS)]


def test_collapse_repeated(tf):
    labels, lengths = tf.nn.collapse_repeated(LABELS, [5, 4, 0])
    assert_array_equal(labels, [[1, 3, 1, 2], [2, 0, 0, 0], [0, 0, 0, 0]])
    assert_array_equal(lengths, [4, 2, 0])


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [[1, 1, 2], [2, 0, -1], [-1] * 3]),
        ({"merge_repeated": False}, [[1, 1, 1, 2], [2, 2, 0, 0], [-1] * 4]),
        ({"blank_index": 1}, [[3, 2], [2, 0], [-1] * 2]),
    ],
)
def test_greedy_decoding(tf, options, expected):
    (decoded,), scores = tf.nn.ctc_greedy_decoder(LOGITS, [5, 4, 0], **options)
    assert_array_equal(tf.sparse.to_dense(decoded, -1), expected)
    assert_array_equal(scores, [[-10], [-8], [0]])


@pytest.mark.parametrize(("lengths", "blank"), [([6, 1, 1], 0), ([1], 0), ([1, 1, 1], 4)])
def test_impossible_decoding_is_refused(tf, lengths, blank):
    with pytest.raises(tf.errors.OpError):
        tf.nn.ctc_greedy_decoder(LOGITS, lengths, blank_index=blank)
