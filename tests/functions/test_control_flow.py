"""cond, switch_case, while_loop, TensorArray and map_fn: eagerly, traced and in a dataset."""

import numpy as np
import pytest


def switch(tf, n):
    return tf.switch_case(n - 1, [lambda: n * 10, lambda: -n], default=lambda: n * 0 + 7)


def first_case(tf, n):
    return tf.case([(n > 2, lambda: n), (n > 0, lambda: -n)], default=lambda: n + 100)


def nested_result(tf, n):
    pair = tf.cond(n % 2 == 0, lambda: {"a": n, "b": 1}, lambda: {"a": -n, "b": 2})
    return pair["a"] + pair["b"]


def limited_loop(tf, n):
    return tf.while_loop(lambda x: x < 50, lambda x: (x * 2 + 1,), (n,), maximum_iterations=4)[0]


def growing_loop(tf, n):
    _, grown = tf.while_loop(
        lambda i, _: i < n,
        lambda i, xs: (i + 1, tf.concat([xs, [i]], 0)),
        [0, tf.zeros([0], tf.int32)],
        shape_invariants=[tf.TensorShape([]), tf.TensorShape([None])],
    )
    return grown


def squares(tf, n):
    array = tf.TensorArray(tf.int32, size=n + 1)
    _, array = tf.while_loop(
        lambda i, _: i <= n, lambda i, a: (i + 1, a.write(i, i * i)), [0, array]
    )
    return array.stack()


def joined_array(tf, n):
    array = tf.TensorArray(tf.int32, size=2, infer_shape=False, element_shape=[None])
    return array.write(0, tf.range(n)).write(1, [9]).concat()


def mapped(tf, n):
    return tf.map_fn(
        lambda pair: pair[0] * pair[1] + n, (tf.range(3), tf.range(3)), fn_output_signature=tf.int32
    )


def vectorized(tf, n):
    return tf.vectorized_map(lambda row: tf.reduce_sum(row) * n, tf.reshape(tf.range(6), [3, 2]))


def ragged_rows(tf, n):
    spec = tf.RaggedTensorSpec([None], tf.int32)
    return tf.map_fn(tf.range, tf.stack([n, 1]), fn_output_signature=spec).flat_values


CASES = {
    switch: lambda n: {1: 10, 2: -2}.get(n, 7),
    first_case: lambda n: n if n > 2 else -n if n else 100,
    nested_result: lambda n: -n + 2 if n % 2 else n + 1,
    limited_loop: lambda n: [15, 31, 47, 63, 79][n],
    growing_loop: lambda n: list(range(n)),
    squares: lambda n: [i * i for i in range(n + 1)],
    joined_array: lambda n: [*range(n), 9],
    mapped: lambda n: [n, n + 1, n + 4],
    vectorized: lambda n: [n, 5 * n, 9 * n],
    ragged_rows: lambda n: [*range(n), 0],
}


@pytest.mark.parametrize("program", CASES, ids=lambda program: program.__name__)
def test_every_way_of_running_gives_the_right_values(tf, program):
    def run(n):
        return program(tf, n)

    expected, traced = [CASES[program](n) for n in range(5)], tf.function(run)
    assert [run(tf.constant(n)).numpy().tolist() for n in range(5)] == expected
    assert [traced(tf.constant(n)).numpy().tolist() for n in range(5)] == expected
    dataset = tf.data.Dataset.range(5, output_type=tf.int32).map(run)
    assert [np.asarray(x).tolist() for x in dataset.as_numpy_iterator()] == expected


def test_branches_must_agree_in_dtype_and_structure(tf):
    for other in (lambda: tf.constant(1.0), lambda: (tf.constant(1), tf.constant(2))):
        # TensorFlow trips over an assertion of its own when the structures differ.
        with pytest.raises((TypeError, ValueError, AssertionError)):
            tf.function(lambda x, f=other: tf.cond(x > 0, lambda: x, f))(tf.constant(1))


def test_a_loop_variable_may_not_change_shape_without_an_invariant(tf):
    def grow(x):
        return tf.while_loop(lambda x: tf.size(x) < 9, lambda x: [tf.concat([x, x], 0)], [x])

    with pytest.raises(ValueError, match="shape"):
        tf.function(grow)(tf.ones([1]))


def test_a_tensor_array_of_fixed_size_refuses_an_index_past_it(tf):
    with pytest.raises((tf.errors.InvalidArgumentError, tf.errors.OutOfRangeError)):
        tf.function(lambda i: tf.TensorArray(tf.int32, 2).write(i, 1).stack())(tf.constant(2))


def test_every_trip_and_every_row_draws_afresh(tf):
    @tf.function
    def draws():
        array = tf.TensorArray(tf.float64, 20)
        for i in tf.range(20):
            array = array.write(i, tf.random.uniform([], dtype=tf.float64))
        rows = tf.map_fn(
            lambda _: tf.random.uniform([], dtype=tf.float64), tf.zeros(20, tf.float64)
        )
        return tf.concat([array.stack(), rows], 0)

    assert len({*draws().numpy(), *draws().numpy()}) == 80


@pytest.mark.own_api
def test_an_endless_loop_in_an_element_that_is_never_asked_for_does_not_hang(tf):
    def count_down(n):
        while n != 0:
            n -= 1
        return n

    assert (
        list(tf.data.Dataset.range(2, -5, -1).map(count_down).take(3).as_numpy_iterator())
        == [0] * 3
    )
    iterator = iter(tf.data.Dataset.range(2, -5, -1).map(count_down))
    assert [int(next(iterator)) for _ in range(3)] == [0] * 3


@pytest.mark.own_api
def test_branches_and_bodies_are_named_functions(tf):
    def f(x):
        while x < 9:
            x = x * 2 if x > 0 else 1
        return x

    concrete = tf.ConcreteFunction(f, tf.int32)
    (loop,) = (op for op in concrete.graph.get_operations() if op.type == "While")
    body = tf.context().get_function(loop.get_attr("body"))
    (branch,) = (op for op in body.graph.get_operations() if op.type == "If")
    assert all(map(tf.context().has_function, branch.get_attr("branches")))


def test_an_eager_loop_returns_tensors(tf):
    results = tf.while_loop(lambda i, j: i < 3, lambda i, j: (i + 1, j), [0, 1])
    assert [x.numpy() for x in results] == [3, 1]


def test_map_fn_keeps_ragged_rows_ragged(tf):
    rows = tf.ragged.constant([[1], [2, 3]])
    assert tf.map_fn(lambda row: row + 1, rows).to_list() == [[2], [3, 4]]


def test_map_fn_can_stop_gradients(tf):
    v = tf.Variable([1.0, 2.0])
    with tf.GradientTape() as tape:
        y = tf.function(lambda: tf.map_fn(tf.square, v, back_prop=False) + v)()
    assert tape.gradient(y, v).numpy().tolist() == [1, 1]


def test_a_tensor_array_scatters(tf):
    array = tf.TensorArray(tf.int32, 3).scatter([2, 0], [5, 6])
    assert array.identity().stack().numpy().tolist() == [6, 0, 5]


@pytest.mark.own_api
def test_each_branch_takes_only_what_it_uses(tf):
    def choose(index):
        shifted = [index + k for k in range(20)]
        return tf.switch_case(index, [lambda x=x: x * 2 for x in shifted])

    concrete = tf.ConcreteFunction(choose, tf.int32)
    assert {len(function.inputs) for function in concrete.function_def.reached()} == {1}
    assert tf.vectorized_map(choose, tf.constant([3, 0, 7])).numpy().tolist() == [12, 0, 28]


@pytest.mark.beyond
@pytest.mark.parametrize("most", [2**32 + 2, 2**63 - 1])
def test_a_limit_beyond_int32_does_not_cut_a_loop_short(tf, most):
    def count(limit):
        return tf.while_loop(lambda i: i < 5, lambda i: [i + 1], [0], maximum_iterations=limit)[0]

    limit = tf.constant(most, tf.int64)
    assert int(count(limit)) == int(tf.function(count)(limit)) == 5


def test_branches_that_give_zeros_keep_their_signs(tf):
    inverse = tf.function(lambda c: 1 / tf.cond(c, lambda: 0.0, lambda: -0.0))
    assert float(inverse(tf.constant(True))) > 0 > float(inverse(tf.constant(False)))
