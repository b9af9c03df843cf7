"""Candidate samplers: what they draw, and how often they say that they expect it."""

import numpy as np
import pytest

TRUE = np.array([[0, 4], [2, 2]])
RANKS = np.arange(5)
SAMPLERS = {
    "uniform": ({}, np.full(5, 0.2)),
    "log_uniform": ({}, np.log((RANKS + 2) / (RANKS + 1)) / np.log(6)),
    "fixed_unigram": (
        {"unigrams": [16, 1, 4, 9], "distortion": 0.5, "num_reserved_ids": 1},
        np.array([0, 0.4, 0.1, 0.2, 0.3]),
    ),
}


def sample(tf, kind, count, unique, true=TRUE):
    sampler = getattr(tf.random, f"{kind}_candidate_sampler")
    return sampler(true, 2, count, unique, 5, seed=1, **SAMPLERS[kind][0])


@pytest.mark.parametrize("kind", SAMPLERS)
def test_classes_are_drawn_as_often_as_expected(tf, kind):
    drawn, chances = sample(tf, kind, 20_000, False), SAMPLERS[kind][1]
    classes = drawn.sampled_candidates.numpy()
    assert [x.dtype for x in drawn] == [tf.int64, tf.float32, tf.float32]
    np.testing.assert_allclose(np.bincount(classes) / 20_000, chances, atol=0.015)
    np.testing.assert_allclose(drawn.true_expected_count, 20_000 * chances[TRUE], rtol=1e-5)
    np.testing.assert_allclose(drawn.sampled_expected_count, 20_000 * chances[classes], rtol=1e-5)


@pytest.mark.parametrize("kind", SAMPLERS)
def test_unique_draws_count_their_tries(tf, kind):
    draws = tf.data.Dataset.range(2000).map(lambda _: tuple(sample(tf, kind, 3, True)))
    ((classes, _, expected),) = draws.batch(2000).as_numpy_iterator()
    assert (np.diff(np.sort(classes)) > 0).all()
    chances = SAMPLERS[kind][1]
    repeated = ~np.isclose(expected, 3 * chances[classes]).all(1)
    no_repeat = (1 - 3 * np.sum(chances**2) + 2 * np.sum(chances**3)).item()
    assert repeated.mean() == pytest.approx(1 - no_repeat, abs=0.05)
    tries = np.log1p(-expected[repeated, :]) / np.log1p(-chances[classes[repeated]])
    common = tries[tries.max(1) < 10]
    assert common.min() == pytest.approx(4, abs=0.01)
    np.testing.assert_allclose(common, np.tile(common[:, :1].round(), 3), atol=0.01)


def test_negative_sampling_favours_common_words(tf):
    def negatives(word):
        return tf.random.log_uniform_candidate_sampler([[word]], 1, 4, True, 1000, seed=3)[0]

    (drawn,) = tf.data.Dataset.range(200).map(negatives).batch(200).as_numpy_iterator()
    assert drawn.min() >= 0 and drawn.max() < 1000 and 0.4 < (drawn < 31).mean() < 0.6


def test_all_candidates(tf):
    drawn = tf.random.all_candidate_sampler(TRUE, 2, 5, True)
    assert [x.numpy().tolist() for x in drawn] == [[0, 1, 2, 3, 4], [[1, 1], [1, 1]], [1] * 5]


@pytest.mark.parametrize("is_traced", [False, True])
def test_learned_counts_carry_over(tf, is_traced):
    def expected():
        return tf.random.learned_unigram_candidate_sampler(TRUE, 2, 45, False, 5, seed=7)[1]

    call = tf.function(expected) if is_traced else expected
    np.testing.assert_allclose([call(), call()], [[[9, 9], [9, 9]], [[10, 10], [15, 15]]], 1e-6)


def test_counts_come_from_the_last_column_of_a_shard(tf, tmp_path):
    (path := tmp_path / "words.csv").write_bytes(b"the,9\r\n,,1\r\nof,5\r\n\r\na,3\r\n")
    drawn = tf.random.fixed_unigram_candidate_sampler(
        [[0, 1]], 2, 8, False, 2, vocab_file=str(path), num_shards=2, shard=1
    )
    assert drawn.true_expected_count.numpy().tolist() == [[2, 6]]


@pytest.mark.own_api
def test_a_bad_count_is_named_with_its_line(tf, tmp_path):
    (path := tmp_path / "words.csv").write_text("the,9\nof;5\n")
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"words\.csv, line 2.*of;5"):
        tf.random.fixed_unigram_candidate_sampler([[0]], 1, 1, False, 2, vocab_file=str(path))


@pytest.mark.own_api
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"true_classes": [[3]]}, "from 0 to 2"),
        ({"true_classes": [0]}, "matrix of 1 columns"),
        ({"num_sampled": 4}, "only 3"),
        ({"num_sampled": 0}, "at least 1"),
        ({"unigrams": [1, 0, 0]}, "only 1"),
        ({"unigrams": [1, -1, 1]}, "at index 1"),
        ({"unigrams": [1, 1]}, "2 classes"),
        ({"unigrams": ()}, "either"),
        ({"unigrams": [1, 1e-30, 1e-30]}, "4096 draws gave only 1"),
    ],
)
def test_an_impossible_request_is_refused(tf, change, cause, monkeypatch):
    monkeypatch.setattr("minitf._src.ops.random.class_draws.MOST_TRIES", 4096)
    arguments = {"true_classes": [[0]], "num_sampled": 2, "unigrams": [1, 1, 1]} | change
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        tf.random.fixed_unigram_candidate_sampler(num_true=1, unique=True, range_max=3, **arguments)


def test_accidental_hits(tf):
    rows, places, weights = tf.nn.compute_accidental_hits(TRUE, np.array([2, 3, 4]), 2)
    assert (rows.numpy().tolist(), places.numpy().tolist()) == ([0, 1, 1], [2, 0, 0])
    assert weights.numpy().tolist() == [tf.float32.min] * 3
    assert (rows.dtype, places.dtype, weights.dtype) == (tf.int32, tf.int64, tf.float32)
