"""Seeded draws against exact distributions, and the limits of each range."""

import numpy as np
import pytest
from scipy import stats

COUNT, SEED = 20_000, [3, 4]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    ("name", "arguments", "exact"),
    [
        ("uniform", {}, stats.uniform()),
        ("uniform", {"minval": -3, "maxval": 5}, stats.uniform(-3, 8)),
        ("normal", {"mean": 2, "stddev": 3}, stats.norm(2, 3)),
        ("truncated_normal", {"stddev": 0.5}, stats.truncnorm(-2, 2, scale=0.5)),
        ("gamma", {"alpha": 0.2}, stats.gamma(0.2)),
        ("gamma", {"alpha": 1.0}, stats.gamma(1)),
        ("gamma", {"alpha": 30.0, "beta": 4.0}, stats.gamma(30, scale=0.25)),
    ],
)
def test_continuous_distributions(tf, name, arguments, exact, dtype):
    values = getattr(tf.random, f"stateless_{name}")(
        [COUNT], SEED, dtype=dtype, **arguments
    ).numpy()
    assert values.dtype == dtype
    assert stats.kstest(values, exact.cdf).pvalue > 1e-3
    assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 0.03


@pytest.mark.parametrize(
    ("name", "arguments", "exact"),
    [
        ("uniform", {"minval": -2, "maxval": 5, "dtype": "int32"}, stats.randint(-2, 5)),
        *[("poisson", {"lam": lam}, stats.poisson(lam)) for lam in (0.3, 4.0, 60.0, 1e6)],
        *[
            ("binomial", {"counts": float(n), "probs": p}, stats.binom(n, p))
            for n, p in [(1, 0.3), (10, 0.9), (5000, 0.02), (7, 0.0), (7, 1.0)]
        ],
    ],
)
def test_discrete_distributions(tf, name, arguments, exact):
    values = getattr(tf.random, f"stateless_{name}")([COUNT], SEED, **arguments).numpy()
    seen, counts = np.unique(values, return_counts=True)
    assert values.dtype == np.int32 and exact.pmf(seen).all()
    assert np.abs(counts.cumsum() / COUNT - exact.cdf(seen)).max() < 0.012


def test_categorical_follows_each_row_and_skips_masked_classes(tf):
    chances = np.array([[0.1, 0, 0.6, 0.3, 0], [0, 0.5, 0, 0, 0.5]])
    with np.errstate(divide="ignore"):
        drawn = tf.random.stateless_categorical(np.log(chances) + 900, COUNT, SEED).numpy()
    shares = np.array([np.bincount(row, minlength=5) for row in drawn]) / COUNT
    assert drawn.dtype == np.int64 and not shares[chances == 0].any()
    np.testing.assert_allclose(shares, chances, atol=0.012)


def test_shuffle_gives_every_order_of_whole_rows_equally_often(tf):
    rows = [["a", "A"], ["b", "B"], ["c", "C"]]
    shuffle = tf.random.experimental.stateless_shuffle
    orders = [b"".join(shuffle(rows, [1, index]).numpy().flat) for index in range(600)]
    counts = np.unique(orders, return_counts=True)[1]
    assert len(counts) == 6 and stats.chisquare(counts).pvalue > 1e-3


@pytest.mark.beyond
@pytest.mark.parametrize(("dtype", "low"), [("float16", 100.0), ("float32", 2.0**22)])
def test_rounding_never_reaches_maxval(tf, dtype, low):
    values = tf.random.stateless_uniform([COUNT], SEED, low, low + 1, dtype).numpy()
    assert values.min() == low and values.max() < low + 1


def test_half_precision_stays_below_one(tf):
    assert 0.99 < tf.random.stateless_uniform([COUNT], SEED, dtype=tf.float16).numpy().max() < 1


@pytest.mark.beyond
def test_a_range_of_nearly_64_bits_is_unbiased(tf):
    values = tf.random.stateless_uniform([COUNT], SEED, -(2**63), 2**62, tf.int64).numpy()
    assert values.max() < 2**62
    assert stats.kstest(values / 2.0**62, stats.uniform(-2, 3).cdf).pvalue > 1e-3


def test_gamma_with_a_tiny_alpha_is_never_zero(tf):
    assert tf.random.stateless_gamma([1000], SEED, 0.001).numpy().min() > 0


def test_shapes_and_dtypes(tf):
    for got, shape, dtype in [
        (tf.random.uniform([]), (), tf.float32),
        (tf.random.uniform([0, 2], 0, 5, tf.int64), (0, 2), tf.int64),
        (tf.random.uniform([], [0.0, 1.0], [1.0, 2.0]), (2,), tf.float32),
        (tf.random.normal(tf.TensorShape([3, 2]), [0.0, 9.0]), (3, 2), tf.float32),
        (tf.random.truncated_normal([2], dtype=tf.float16), (2,), tf.float16),
        (tf.random.gamma([4], [[1.0], [2.0]], [1.0, 2.0, 3.0]), (4, 2, 3), tf.float32),
        (tf.random.poisson([4], [1.0, 2.0]), (4, 2), tf.float32),
        (tf.random.categorical([[0.0, 1.0]], 3, tf.int32), (1, 3), tf.int32),
        (tf.random.shuffle(7), (), tf.int32),
        (tf.random.split(SEED, 3), (3, 2), tf.int32),
        (tf.random.fold_in(SEED, tf.constant(1, tf.int64)), (2,), tf.int64),
    ]:
        assert (got.shape, got.dtype) == (shape, dtype)


def test_bad_arguments(tf):
    for call in [
        lambda: tf.random.uniform([], 3, 3, tf.int32),
        lambda: tf.random.uniform([2], [0, 1], 5, tf.int32),
        lambda: tf.random.uniform([-1]),
        lambda: tf.random.normal(3),
        lambda: tf.random.stateless_normal([2], [1, 2, 3]),
        lambda: tf.random.stateless_gamma([3], SEED, [1.0, 2.0]),
        lambda: tf.random.categorical([0.0, 1.0], 1),
    ]:
        with pytest.raises(tf.errors.InvalidArgumentError):
            call()
    with pytest.raises(ValueError, match="maxval"):
        tf.random.uniform([], dtype=tf.int32)


def test_the_global_seed_repeats_a_run_whose_draws_all_differ(tf, request):
    request.addfinalizer(lambda: tf.random.set_seed(None))

    def run(seed):
        tf.random.set_seed(seed)
        return [float(tf.random.normal([], seed=own)) for own in (None, None, 5, 5)]

    assert run(1) == run(1)
    assert len({*run(1), *run(2)}) == 8


def test_derived_seeds_give_streams_of_their_own(tf):
    seeds = [
        SEED,
        SEED[::-1],
        *tf.random.split(SEED),
        *(tf.random.fold_in(SEED, i) for i in (0, 1)),
    ]
    assert len({float(tf.random.stateless_uniform([], seed)) for seed in seeds * 2}) == 6


@pytest.mark.parametrize(
    ("low", "high"), [(-2, 2), (-0.1, 0.5), (0, np.inf), (1, 3), (8, 8.1), (-np.inf, -30)]
)
def test_a_normal_is_truncated_anywhere(tf, low, high):
    parameters = np.float64([1, 2, 1 + 2 * low, 1 + 2 * high])
    values = tf.random.stateless_parameterized_truncated_normal([COUNT], SEED, *parameters)
    assert stats.kstest(values, stats.truncnorm(low, high, 1, 2).cdf).pvalue > 1e-3


@pytest.mark.parametrize("bad", [{"stddevs": 0.0}, {"minvals": 3.0}])
def test_an_empty_truncated_normal_is_refused(tf, bad):
    with pytest.raises(tf.errors.InvalidArgumentError):
        tf.random.stateless_parameterized_truncated_normal([2], SEED, **bad)


@pytest.mark.parametrize("last", [0, 9, 63, 64, 999])
def test_shuffled_indices_are_a_permutation(tf, last):
    def place(index):
        return tf.random.experimental.index_shuffle(index, SEED, last)

    places = [int(x) for x in tf.data.Dataset.range(last + 1).map(place)]
    assert places == place(tf.range(last + 1)).numpy().tolist()
    assert sorted(places) == list(range(last + 1))
    assert places != sorted(places) or not last


@pytest.mark.beyond
def test_each_row_of_indices_has_its_own_seed_and_range(tf):
    shuffle = tf.random.experimental.index_shuffle
    seeds, lasts = [[1, 2], [3, 4]], np.array([9, 2**40])
    alone = [int(shuffle(np.int64(5), *row)) for row in zip(seeds, lasts, strict=True)]
    assert shuffle(np.array([5, 5]), seeds, lasts).numpy().tolist() == alone
    with pytest.raises(tf.errors.InvalidArgumentError):
        shuffle(10, SEED, 9)


@pytest.mark.beyond
def test_what_is_shuffled_has_two_names(tf):
    shuffle, x = tf.random.experimental.stateless_shuffle, tf.range(9)
    assert np.array_equal(shuffle(value=x, seed=SEED), shuffle(tensor=x, seed=SEED))
