import itertools
import operator

import numpy as np
import pytest


def rows_of(tf, sparse):
    return tf.RaggedTensor.from_sparse(tf.sparse.reshape(sparse, [6, -1])).to_list()


@pytest.mark.parametrize("dtype", [np.int32, np.bytes_])
def test_sets_are_pythons(tf, dtype):
    random = np.random.default_rng(0)
    a = random.integers(-3, 12, [2, 3, 5]).astype(dtype).tolist()
    b = [[random.integers(-3, 12, n).astype(dtype).tolist() for n in (0, 9, 4)] for _ in a]
    left, right = ([set(row) for rows in x for row in rows] for x in (a, b))
    a, b = tf.constant(a), tf.ragged.constant(b).to_sparse()
    for found, combine in [
        (tf.sets.union(a, b), operator.or_),
        (tf.sets.intersection(b, b), lambda _, y: y),
        (tf.sets.intersection(a, b), operator.and_),
        (tf.sets.difference(a, b), operator.sub),
        (tf.sets.difference(a, b, aminusb=False), lambda x, y: y - x),
    ]:
        assert rows_of(tf, found) == list(map(sorted, map(combine, left, right)))
    assert tf.sets.size(b).numpy().ravel().tolist() == list(map(len, right))


def test_sets_must_pair_up_and_be_in_order(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match="(?i)shapes"):
        tf.sets.union([[1], [2]], [[1, 2]])
    with pytest.raises(tf.errors.InvalidArgumentError, match="order"):
        tf.sets.size(tf.SparseTensor([[1, 0], [0, 0]], [5, 6], [2, 1]))


WORDS, IDS, TAGS = [["a", "b"], [], ["c"]], [[1, -2], [3, 4], [5, 6]], [["x"], ["y"], ["z", "w"]]


def features(tf):
    return [tf.ragged.constant(WORDS), np.array(IDS), tf.ragged.constant(TAGS).to_sparse()]


def test_a_cross_has_every_combination(tf):
    wanted = [
        ["_X_".join(map(str, each)).encode() for each in itertools.product(*row)]
        for row in zip(WORDS, IDS, TAGS, strict=True)
    ]
    assert tf.ragged.cross(features(tf)).to_list() == wanted
    sparse = tf.sparse.cross([tf.constant(IDS), features(tf)[2]], separator="+")
    assert tf.sparse.to_dense(sparse).numpy()[0].tolist() == [b"x+1", b"x+-2", b"", b""]


def test_hashed_crosses_have_tensorflows_ids(tf):
    hashes = tf.ragged.cross_hashed(features(tf))[0, :2]
    assert hashes.numpy().tolist() == [43144969564918260, 3312157287637456257]
    assert tf.ragged.cross_hashed(features(tf), 100, hash_key=7)[2].numpy().tolist() == [
        23,
        14,
        36,
        7,
    ]
    sparse = tf.sparse.cross_hashed([tf.constant(IDS), features(tf)[2]], 1000)
    assert sparse.values.numpy().tolist() == [727, 616, 834, 124, 74, 807, 216, 872]


@pytest.mark.own_api
def test_a_cross_that_no_memory_holds_is_refused(tf):
    with pytest.raises(tf.errors.InvalidArgumentError, match="At most .* crosses"):
        tf.ragged.cross_hashed([tf.range(2**16)[None]] * 4)


def levenshtein(a, b):
    costs = list(range(len(b) + 1))
    for i, x in enumerate(a, 1):
        above, costs = costs, [i]
        for j, y in enumerate(b):
            costs.append(min(above[j] + (x != y), above[j + 1] + 1, costs[j] + 1))
    return costs[-1]


def test_edit_distances_are_those_of_the_whole_table(tf):
    random = np.random.default_rng(0)
    a, b = ([random.integers(0, 3, n).tolist() for n in random.permutation(80)] for _ in "ab")
    pair = [tf.ragged.constant(rows).to_sparse() for rows in (a, b)]
    assert tf.edit_distance(*pair, normalize=False).numpy().tolist() == [*map(levenshtein, a, b)]


def test_edit_distances_are_divided_by_the_truths_length(tf):
    guesses = tf.ragged.constant([[["a"], []], [["b", "c"], ["d"]]]).to_sparse()
    truths = tf.ragged.constant([[[], []], [["b", "x"], ["d"]]]).to_sparse()
    assert tf.edit_distance(guesses, truths).numpy().tolist() == [[np.inf, 0], [0.5, 0]]
