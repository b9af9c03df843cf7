"""`tf.scan`, `tf.foldl` and `tf.foldr`."""

import pytest

import minitf
from minitf import testing


@pytest.fixture(params=["eager", "traced", "of any length"])
def run(request, tf):
    def call(function, x):
        signature = [tf.TensorSpec([None], x.dtype)] if request.param == "of any length" else None
        return (function if request.param == "eager" else tf.function(function, signature))(x)

    return lambda function, items: call(function, tf.convert_to_tensor(items))


def digits(number, digit):
    return 10 * number + digit


@pytest.mark.parametrize(
    "name, options, expected",
    [
        ("scan", {}, [1, 12, 123]),
        ("scan", {"initializer": 9}, [91, 912, 9123]),
        ("scan", {"reverse": True}, [321, 32, 3]),
        ("foldl", {}, 123),
        ("foldr", {}, 321),
        ("foldr", {"initializer": 9}, 9321),
    ],
)
def test_a_value_is_carried_along_the_rows(tf, run, name, options, expected):
    fold = {"scan": tf.scan, "foldl": tf.foldl, "foldr": tf.foldr}[name]
    assert run(lambda x: fold(digits, x, **options), [1, 2, 3]).numpy().tolist() == expected


def test_rows_and_values_may_be_different_nests(tf, run):
    def step(pair, row):
        return pair[1], pair[0] + pair[1] + row["a"] - row["b"]

    both = run(lambda x: tf.scan(step, {"a": x, "b": x}, (0, 1)), [5, 5, 5, 5])
    assert [part.numpy().tolist() for part in both] == [[1, 1, 2, 3], [1, 2, 3, 5]]


def test_no_rows_need_an_initializer(tf, run):
    assert run(lambda x: tf.scan(digits, x, tf.zeros([2])), tf.zeros([0])).shape == (0, 2)
    assert float(run(lambda x: tf.foldl(digits, x, 7.0), tf.zeros([0]))) == 7
    with pytest.raises(tf.errors.OpError):
        run(lambda x: tf.foldl(digits, x), tf.zeros([0]))


def test_scan_has_a_gradient(tf, run):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            products = tf.scan(tf.multiply, x)
        return tape.gradient(products, x)

    assert run(gradient, [2.0, 3.0, 4.0]).numpy().tolist() == [16, 10, 6]


def test_rows_of_different_lengths_are_refused(run, tf):
    with pytest.raises((ValueError, tf.errors.OpError)):
        run(lambda x: tf.scan(lambda a, pair: a + pair[1], (x, x[1:]), 0), [1, 2])


def test_folds_work_on_every_element_of_a_dataset():
    rows = minitf.data.Dataset.range(1, 5).map(minitf.range)
    numbers = rows.map(lambda x: minitf.foldr(digits, minitf.scan(minitf.add, x)))
    assert list(numbers.as_numpy_iterator()) == [0, 10, 310, 6310]
    testing.check_dataset(numbers)
