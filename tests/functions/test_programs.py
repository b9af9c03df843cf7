"""Whole programs with tf.function and control flow."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from helpers import values
from numpy.testing import assert_allclose
from sklearn import datasets

PATIENCE = 20


def test_a_scoring_function_retraces_only_when_it_has_to(tf):
    x = datasets.load_iris().data.astype(np.float32)
    weights = tf.Variable([1.0, -1.0, 0.5, 2.0])
    batches = tf.data.Dataset.from_tensor_slices(x).batch(64)
    traces = []

    def score(batch, scale=1.0):
        traces.append(batch.shape.as_list())
        return scale * tf.linalg.matvec(batch, weights)

    plain = tf.function(score)
    for _ in range(2):
        assert_allclose(tf.concat([plain(b) for b in batches], 0), x @ [1, -1, 0.5, 2], rtol=1e-5)
    assert traces == [[64, 4], [22, 4]]

    traces.clear()
    for scale in (2.0, 3.0, tf.constant(2.0), tf.constant(3.0), 2.0):
        assert_allclose(plain(x[:64], scale), float(scale) * x[:64] @ [1, -1, 0.5, 2], rtol=1e-5)
    assert len(traces) == 3

    traces.clear()
    general = tf.function(score, input_signature=[batches.element_spec])
    concrete = general.get_concrete_function()
    weights.assign(tf.ones(4))
    assert_allclose(tf.concat([general(b) for b in batches], 0), x.sum(1), rtol=1e-5)
    assert_allclose(concrete(tf.constant(x[:3])), x[:3].sum(1), rtol=1e-5)
    assert traces == [[None, 4]]
    assert concrete.structured_outputs.shape.as_list() == [None]
    with pytest.raises((TypeError, ValueError)):
        general(tf.ones([2, 5]))


def test_k_means_loops_until_the_centres_stop_moving(tf):
    x = datasets.load_wine().data[:, :6]

    @tf.function
    def cluster(points, centres, limit):
        rounds = 0
        moved = tf.constant(True)
        while moved and rounds < limit:
            distances = tf.reduce_sum(tf.square(points[:, tf.newaxis] - centres), axis=-1)
            updated = tf.math.unsorted_segment_mean(points, tf.argmin(distances, axis=1), 3)
            moved = tf.reduce_any(tf.abs(updated - centres) > 1e-9)
            centres = updated
            rounds += 1
        return centres, rounds

    history = [x[:3]]
    while len(history) < 2 or np.abs(history[-1] - history[-2]).max() > 1e-9:
        nearest = ((x[:, None] - history[-1]) ** 2).sum(-1).argmin(1)
        history.append(np.stack([x[nearest == k].mean(0) for k in range(3)]))

    for limit, rounds in ((100, len(history) - 1), (2, 2), (0, 0)):
        centres, taken = cluster(tf.constant(x), tf.constant(x[:3]), tf.constant(limit))
        assert int(taken) == rounds
        assert_allclose(centres, history[rounds])


def test_greedy_decoding_skips_fillers_and_stops_at_the_end_token(tf, capfd):
    words = ["<end>", "graphs", "um", "run", "fast", "again", "and"]
    scores = np.eye(7, dtype=np.float32)[[0, 2, 3, 4, 0, 6, 5]]

    @tf.function
    def decode(token, limit):
        emitted = tf.TensorArray(tf.int32, size=0, dynamic_size=True).write(0, token)
        for _ in tf.range(limit):
            token = tf.argmax(tf.gather(scores, token), output_type=tf.int32)
            if token == 0:
                tf.print("finished after", emitted.size(), "words")
                break
            if token == 2:
                continue
            emitted = emitted.write(emitted.size(), token)
        return tf.strings.reduce_join(tf.gather(words, emitted.stack()), separator=" ")

    assert decode(tf.constant(1), tf.constant(10)).numpy() == b"graphs run fast"
    assert decode(tf.constant(5), tf.constant(3)).numpy() == b"again and again and"
    assert decode(tf.constant(4), tf.constant(10)).numpy() == b"fast"
    assert re.findall(r"finished after (\d+) words", capfd.readouterr().err) == ["3", "1"]


@pytest.mark.beyond
def test_two_lambdas_on_one_line_each_get_their_own_branches(tf):
    first, second = lambda x: x if x > 1 else -x, lambda x: x * 10 if x < 0 else x
    dataset = tf.data.Dataset.range(4).map(first).map(second)
    assert values(dataset) == [0, -10, 2, 3]


@pytest.mark.beyond
def test_a_loop_else_runs_only_when_nothing_broke_out(tf):
    @tf.function
    def first_divisor(n):
        k = tf.constant(2)
        while k * k <= n:
            if n % k == 0:
                break
            k += 1
        else:
            k = n
        return k

    assert [int(first_divisor(tf.constant(n))) for n in (35, 13, 4)] == [5, 13, 2]


@pytest.mark.beyond
def test_tracing_does_not_reorder_away_a_small_guard_term(tf):
    guarded = tf.function(lambda p: (1.0 - p) + 1e-10)
    assert guarded(tf.constant([1.0, 0.5])).numpy().tolist() == [float(np.float32(1e-10)), 0.5]


def test_a_python_attribute_is_fixed_at_trace_time_and_a_variable_is_not(tf):
    traces = []

    class Scaler:
        def __init__(self):
            self.offset = 1
            self.gain = tf.Variable(2)

        @tf.function
        def apply(self, x):
            traces.append(x.shape.rank)
            return x * self.gain + self.offset

    scaler = Scaler()
    assert int(scaler.apply(tf.constant(10))) == 21
    scaler.offset = 5
    scaler.gain.assign(3)
    assert int(scaler.apply(tf.constant(20))) == 61
    assert scaler.apply(tf.constant([20])).numpy().tolist() == [65]
    assert traces == [0, 1]


def test_the_untaken_branch_may_be_one_that_would_fail(tf):
    table = tf.constant([7, 8, 9], tf.int64)

    def guarded(x):
        i = x % 5
        looked_up = tf.cond(i < 3, lambda: tf.gather(table, i), lambda: -i)
        if i != 0:
            share = 100 // i
        else:
            share = i
        return looked_up, share

    expected = [(7, 0), (8, 100), (9, 50), (-3, 33), (-4, 25)] * 120
    assert values(tf.data.Dataset.range(600).map(guarded)) == expected


def test_each_element_loops_its_own_number_of_times(tf):
    def digit_sum(n):
        total, digits = n * 0, n * 0
        while n > 0:
            total += n % 10 + 0 * (1 // n)
            digits += 1
            n //= 10
        return total, digits

    numbers = [0] + [7 ** (k % 21) for k in range(300)]
    dataset = tf.data.Dataset.from_tensor_slices(np.array(numbers, np.int64)).map(digit_sum)
    assert values(dataset) == [(sum(map(int, str(n))), len(str(n)) if n else 0) for n in numbers]


def test_a_graph_may_be_thousands_of_ops_deep(tf):
    @tf.function
    def climb(x):
        for _ in range(2000):
            x = x + 1
        return x

    assert climb(tf.constant(0, tf.int64)).numpy() == 2000
    assert values(tf.data.Dataset.range(50).map(climb)) == list(range(2000, 2050))


def test_several_threads_may_be_in_the_middle_of_a_trace_at_once(tf):
    all_tracing = threading.Barrier(3)

    def trace_and_call(k):
        def scale(x):
            y = x * k
            all_tracing.wait(PATIENCE)
            return y + k

        return int(tf.function(scale, autograph=False)(tf.constant(10)))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(trace_and_call, [1, 2, 3])) == [11, 22, 33]


def test_a_tensor_leaked_from_a_trace_cannot_be_used(tf):
    leaked = []

    @tf.function
    def leaky(x):
        leaked.append(x + 1)
        return x

    leaky(tf.constant(1))
    with pytest.raises(TypeError):
        leaked[0] * 2
    with pytest.raises(TypeError):
        tf.function(lambda y: y + leaked[0])(tf.constant(1))
    assert (leaky(tf.constant(5)) * 2).numpy() == 10
