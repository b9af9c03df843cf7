"""When functions are compiled, what native code refuses to do, and that checks see its faults."""

import os
import signal
import subprocess
import sys
import textwrap
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from op_classes import OPS, has_example

import minitf as tf
from minitf import extend, testing
from minitf._src.graph.op import Op
from minitf._src.ops.math.arithmetic import Sub
from minitf._src.runtime import switch, tuning
from minitf._src.runtime.native.program import Program
from minitf._src.testing.op_checks import check_native_rule

D = tf.data.Dataset
# Their rule is their family's, and declines them or their examples.
NEVER_COMPILED = {"Conj", "CumulativeLogsumexp"}


@pytest.fixture(autouse=True)
def native_rows(monkeypatch):
    """How many rows each call of machine code has finished."""
    monkeypatch.delenv("MINITF_NATIVE", raising=False)
    done, run = [], Program.run

    def counting(*args, **kwargs):
        outputs, count = run(*args, **kwargs)
        done.append(count)
        return outputs, count

    assert switch.problem() is None
    monkeypatch.setattr(Program, "run", counting)
    return done


def configured(dataset, native):
    options = tf.data.Options()
    options.experimental_optimization.native = native
    return dataset.with_options(options)


def outcomes(dataset):
    elements, found = dataset.as_numpy_iterator(), []
    while True:
        try:
            found.append(next(elements).tolist())
        except StopIteration:
            return found
        except tf.errors.OpError as error:
            found.append(str(error))


def run_python(program, **environment):
    command = [sys.executable, "-c", "import minitf as tf\n" + textwrap.dedent(program)]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def polynomial(x):
    return (x * x + 3) * x - 7


def test_every_native_rule_runs_on_some_example():
    ruled = [op for op in OPS if has_example(op) and op.native is not Op.native]
    assert {op.__name__ for op in ruled if not check_native_rule(op, 1, tries=60)} == NEVER_COMPILED


def test_a_wrong_rule_is_caught(monkeypatch):
    monkeypatch.setattr(Sub, "native", lambda self, b, x, y: -(y - x))  # Wrong only for 0 - 0.
    with pytest.raises(AssertionError, match="native rule"):
        check_native_rule(Sub, 100)
    monkeypatch.setattr(Sub, "native", lambda self, b, x, y: y - x)
    with pytest.raises(AssertionError, match="native rule"):
        testing.check_op(Sub)
    with pytest.raises(AssertionError, match="Compiled"):
        testing.check_function(lambda x: x - 1, tf.TensorSpec([], tf.int32), native=True)


def test_a_write_past_a_buffer_is_caught(monkeypatch):
    def overrunning(self, b, x, y):
        b.allocate([1], np.int64).store([7], 0)
        return x - y

    monkeypatch.setattr(Sub, "native", overrunning)
    with pytest.raises(AssertionError, match="outside a buffer"):
        testing.check_op(Sub)


def test_a_short_program_is_not_compiled_and_a_long_one_is(native_rows, monkeypatch):
    dataset = D.range(1000).map(polynomial)
    monkeypatch.setattr(tuning, "now", lambda: 0.0)
    expected = outcomes(dataset)
    assert not native_rows
    seconds = iter(range(10**6))
    monkeypatch.setattr(tuning, "now", lambda: next(seconds))
    assert outcomes(dataset) == outcomes(dataset) == expected
    assert sum(native_rows) == 1000


def test_the_option_compiles_at_once_or_never(native_rows, monkeypatch):
    monkeypatch.setenv("MINITF_NATIVE", "always")
    dataset = D.range(100).map(polynomial).filter(lambda x: x % 2 == 0)
    expected = outcomes(configured(dataset, False))
    assert not native_rows
    monkeypatch.setenv("MINITF_NATIVE", "never")
    assert outcomes(configured(dataset, True)) == expected
    assert sum(native_rows) == 200


def test_jit_compile_compiles_the_first_call(native_rows):
    assert tf.function(polynomial, jit_compile=True)(tf.constant(2)) == 7
    assert native_rows == [1]


def test_a_mode_that_does_not_exist_is_refused(monkeypatch):
    monkeypatch.setenv("MINITF_NATIVE", "yes")
    with pytest.raises(ValueError, match="MINITF_NATIVE is 'yes'"):
        tf.function(polynomial)(tf.constant(2))


def test_doubtful_rows_get_the_interpreter_s_errors_and_values():
    table = tf.range(5.0)

    def risky(i):
        return tf.cast(tf.gather(table, 12 // i) * 1e18, tf.int64) + i

    dataset = D.range(-2, 14).map(risky)
    assert outcomes(configured(dataset, True)) == outcomes(configured(dataset, False))


def test_scan_and_reduce_run_as_one_loop_around_a_failure(native_rows):
    scanned = D.range(3000).scan(np.int64(0), lambda total, x: (total + 99 // (x - 7), total))
    assert outcomes(configured(scanned, True)) == outcomes(configured(scanned, False))
    assert max(native_rows) > 1000
    native_rows.clear()
    numbers = configured(D.range(5000), True)
    assert numbers.reduce(np.int64(0), lambda total, x: total + x) == 5000 * 4999 // 2
    assert sum(native_rows) == 5000


def test_a_growing_loop_with_a_tensor_array_is_one_region(native_rows):
    @tf.function(jit_compile=True)
    def prefixes(n):
        row, rows = tf.zeros([0], tf.int32), tf.TensorArray(tf.int32, 0, dynamic_size=True)
        for i in tf.range(n):
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(row, tf.TensorShape([None]))]
            )
            row = tf.concat([row, [i]], 0)
            rows = rows.write(i, tf.pad(row, [[0, n - i - 1]]))
        return tf.ensure_shape(rows.stack(), [None, None])

    assert np.array_equal(prefixes(tf.constant(900)), np.tril(np.tile(np.arange(900), (900, 1))))
    assert native_rows == [1]


def endless(x):
    return tf.while_loop(lambda x: x != 5, lambda x: [x * 3 % 4], [x])[0]


@pytest.mark.skipif(sys.platform == "win32", reason="It sends a signal.")
def test_ctrl_c_stops_a_native_loop():
    function = tf.function(endless, jit_compile=True)
    assert function(tf.constant(5)) == 5
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
            function(tf.constant(1))
    finally:
        signal.signal(signal.SIGINT, before)


def test_a_row_that_never_ends_does_not_hold_up_earlier_ones():
    dataset = configured(D.from_tensor_slices([5, 5, 1, 5]).map(endless), True)
    assert next(iter(dataset)) == 5


def test_an_input_that_is_not_as_traced_is_left_to_the_interpreter(native_rows):
    specs = tf.TensorSpec([1000]), tf.TensorSpec([], tf.int32)
    function = tf.function(lambda x, i: tf.gather(x, i)).get_concrete_function(*specs).function_def
    with switch.choosing(switch.ALWAYS), pytest.raises(tf.errors.InvalidArgumentError):
        function.run([np.zeros(2, np.float32), np.array(999, np.int32)])
    assert native_rows == [0]


@dataclass(frozen=True)
class Differences(extend.Op):
    def kernel(self, x):
        return np.diff(x)

    def infer(self, x):
        return tf.TensorSpec([None], x.dtype)

    def native(self, b, x):
        b.require(x.shape[0] > 0)
        return b.lazy([x.shape[0] - 1], x.dtype, lambda i: x.at(i + 1) - x.at(i))


def test_a_user_s_own_rule_is_fused(native_rows):
    dataset = D.range(40).map(lambda n: tf.reduce_sum(Differences()(tf.range(n) ** 2)))
    assert outcomes(configured(dataset, True)) == [max(n - 1, 0) ** 2 for n in range(40)]
    assert sum(native_rows) == 39


def test_explain_and_native_code_name_the_regions_and_what_cut_them():
    def length(x):
        return polynomial(tf.strings.length(tf.strings.as_string(polynomial(x))))

    for text in (D.range(3).map(length).explain(), tf.explore.native_code(length, 3)):
        assert "native region 2" in text
        assert "interpreted AsString: it has no native rule" in text
    assert "mul i32" in text


def test_without_the_extra_a_state_resumes_and_only_insisting_fails(tmp_path):
    pipeline = "tf.data.Dataset.range(500).map(lambda x: x * 2 + 1).shuffle(9, seed=1).batch(4)"
    with switch.choosing(switch.ALWAYS):
        elements = eval(pipeline).as_numpy_iterator()
        next(elements)
        (tmp_path / "state").write_bytes(elements.get_state())
        rest = [batch.tolist() for batch in elements]
    program = f"""
        import sys
        sys.modules["llvmlite"] = None
        assert tf.function(lambda x: x + 1, jit_compile=True)(tf.constant(1)) == 2
        elements = {pipeline}.as_numpy_iterator()
        elements.set_state(open({str(tmp_path / "state")!r}, "rb").read())
        print([batch.tolist() for batch in elements])
    """
    assert run_python(program).stdout.strip() == str(rest)
    assert "minitf[native]" in run_python(program, MINITF_NATIVE="always").stderr
