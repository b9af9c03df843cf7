"""Converted functions give what plain Python does, and bad ones name the variable and the line."""

import functools
import gc
import importlib.util
import linecache
import traceback

import pytest

import minitf as tf
from minitf._src.testing.sources import evaluate

total = 0


def early_returns(n):
    if n < 1:
        return -1
    if n > 4:
        scale = 2
    elif n == 2:
        return 0
    else:
        scale = 3
    return n * scale


def nested_jumps(n):
    found = 0
    for i in range(n):
        if i == 1:
            continue
        for j in range(i):
            if i + j == 7:
                return 100 + found
            if j == 2:
                break
            found += 1
        else:
            found += 10
    return found


def endless_until_return(n):
    while True:
        n += 3
        if n % 4 == 0:
            return n


def python_loop_with_a_tensor_break(n):
    for step in (1, 2, 3):
        if n > 3:
            break
        n += step
    return n


def logic(n):
    return 1 if (n > 1 and not n > 4) or n == 0 else 2


def chained_and_guarded(n):
    return 1 if 0 < n <= 12 // n < 6 else 0


def builtins(n):
    return max(n, 2) + min([n, 3]) + abs(-n) + int(float(n) / 2.0)


def temporaries_may_differ(n):
    if n > 2:
        temporary = n > 3
        n = n + 1 if temporary else n
    else:
        temporary = n * 2
        n = temporary
    return n


def items_and_attributes(n):
    class Box:
        pass

    features, box = {"a": n}, Box()
    box.value = 1
    if n > 2:
        features["a"] += 10
        box.value = 2
    for _ in range(n):
        box.value *= 2
    return features["a"] + box.value


def closures(n):
    count = 0

    def bump():
        nonlocal count
        if n > 2:
            count += 5

    bump()
    return count + sum(map(lambda k: k if n > k else 0, (1, 3)))  # noqa: C417


def matching(n, mode=("scale", 3)):
    match mode:
        case ("scale", factor) if factor > 1:
            if n > 2:
                return n * factor
        case _:
            return 0
    return -n


def handled_python_error(n):
    try:
        {}["missing"]
    except KeyError as error:
        if n > 2:
            n = n + len(error.args)
    else:
        return 0
    finally:
        n = n * 2
    return n


class Base:
    def step(self, n):
        return n + 1 if n > 2 else n


class Derived(Base):
    __factor = 2

    def step(self, n):
        if n % 2 == 0:
            return super().step(n) * self.__factor
        return n

    __call__ = step


def helpers(n):
    return Derived()(n) + functools.partial(logic)(n) + Derived().step(n)


def annotated(n):
    result: int = 0
    if n > 1:
        result: int = n
    return result


PROGRAMS = [
    early_returns,
    nested_jumps,
    endless_until_return,
    python_loop_with_a_tensor_break,
    logic,
    chained_and_guarded,
    builtins,
    temporaries_may_differ,
    items_and_attributes,
    closures,
    matching,
    handled_python_error,
    helpers,
    annotated,
]


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.__name__)
def test_tensors_and_python_values_both_give_what_python_does(program):
    expected, traced = list(map(program, range(8))), tf.function(program)
    assert [int(traced(tf.constant(n))) for n in range(8)] == expected
    assert [int(tf.function(program)(n)) for n in range(8)] == expected
    dataset = tf.data.Dataset.range(8, output_type=tf.int32).map(program)
    assert list(dataset.as_numpy_iterator()) == expected


def test_loops_over_tensors_of_unknown_length():
    @tf.function(input_signature=[tf.TensorSpec([None], tf.int32)] * 2)
    def f(xs, ys):
        result = len(xs)
        for i, (x, y) in enumerate(zip(xs, ys)):
            result += i * x * y
        return result

    assert int(f([1, 2, 3], [4, 5])) == 3 + 10


def test_comprehensions_unroll_over_a_known_length():
    f = tf.function(lambda xs: [x * i if x > 1 else -x for i, x in enumerate(xs)])
    assert [int(y) for y in f(tf.constant([1, 2, 3]))] == [-1, 2, 6]


def test_a_loop_over_an_iterator_takes_nothing_after_a_break():
    @tf.function
    def until_three(iterator):
        seen = tf.constant(0, tf.int64)
        for x in iterator:
            seen += x
            if x == 3:
                break
        return seen

    iterator = iter(tf.data.Dataset.range(6))
    assert [int(until_three(iterator)) for _ in range(3)] == [6, 9, 0]


def test_loop_options_let_a_shape_grow_and_limit_the_trips():
    @tf.function
    def f(n):
        xs = tf.zeros([0], tf.int32)
        for i in tf.range(n):
            tf.autograph.experimental.set_loop_options(
                shape_invariants=[(xs, tf.TensorShape([None]))], maximum_iterations=3
            )
            xs = tf.concat([xs, [i]], 0)
        return xs

    assert f(tf.constant(9)).numpy().tolist() == [0, 1, 2]


def test_a_global_set_in_a_branch_is_carried_out():
    def f(n):
        global total
        total = 0
        if n > 1:
            total = n
        return total

    assert [int(tf.function(f)(tf.constant(n))) for n in (1, 5)] == [0, 5]


def test_assert_checks_when_the_graph_runs():
    f = tf.function(evaluate("def f(x):\n    assert x > 0, 'too low'\n    return x\n", "f"))
    assert int(f(tf.constant(1))) == 1
    with pytest.raises(tf.errors.InvalidArgumentError, match="too low"):
        f(tf.constant(0))


def test_lambdas_are_told_apart_when_nested_or_spread_over_lines():
    # fmt: off
    make = lambda k: lambda x: x if x > k else (lambda y: -y if y else 9)(x)  # noqa: E731
    spread = (lambda x:  # noqa: E731
              x * 2
              if x > 1 else
              x)
    # fmt: on
    ds = tf.data.Dataset.range(4, output_type=tf.int32)
    assert list(ds.map(make(1)).map(spread).as_numpy_iterator()) == [18, -1, 4, 6]


def one_branch_only(n):
    if n > 0:
        y = n
    return y


def two_dtypes(n):
    if n > 0:
        y = n
    else:
        y = tf.cast(n, tf.float32)
    return y


def changing_type(n):
    y = n
    while n > 0:
        y, n = tf.cast(y, tf.float32), n - 1
    return y


def missing_return(n):  # noqa: RET503
    if n > 0:
        return n


@pytest.mark.parametrize(
    ("program", "message"),
    [
        (one_branch_only, r"'y'.*else branch.*if n > 0:"),
        (two_dtypes, r"'y' is .*32.*32.*if n > 0:"),
        (changing_type, r"'y' is int32\[\] before.*float32.*while n > 0:"),
        (missing_return, r"return value is .*None.*if n > 0:"),
    ],
)
def test_a_mismatch_names_the_variable_and_the_line(program, message):
    with pytest.raises((TypeError, ValueError), match=f"(?s){message}"):
        tf.function(program)(tf.constant(1))


def test_a_variable_first_set_in_a_loop_needs_one_trip():
    @tf.function
    def last(n):
        for i in tf.range(n):
            y = i * 2
        return y

    assert int(last(tf.constant(3))) == 4
    with pytest.raises(tf.errors.InvalidArgumentError, match="'y' has no value"):
        last(tf.constant(0))


def test_a_traceback_shows_the_users_own_lines():
    def f(n):
        if n > 0:
            n.no_such_attribute()

    with pytest.raises(AttributeError) as caught:
        tf.function(f)(tf.constant(1))
    lines = [frame.line for frame in traceback.extract_tb(caught.tb) if frame.filename == __file__]
    assert lines[-2:] == ["if n > 0:", "n.no_such_attribute()"]


def test_missing_source_is_mentioned_only_if_conversion_was_needed():
    plain, branching = eval("lambda x: tf.abs(x), lambda x: x if x > 0 else -x")
    assert int(tf.function(plain)(tf.constant(-1))) == 1
    with pytest.raises(tf.errors.OperatorNotAllowedInGraphError, match="source is not to be found"):
        tf.function(branching)(tf.constant(1))


def test_a_file_that_was_edited_after_import_is_not_trusted(tmp_path):
    path = tmp_path / "edited.py"
    path.write_text("def f(x):\n    return abs(x) + 1\n")
    spec = importlib.util.spec_from_file_location("edited", path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    path.write_text("def f(x):\n    return abs(x) + 200\n")
    linecache.clearcache()
    assert int(tf.function(module.f)(tf.constant(1))) == 2


def test_to_code_shows_the_blocks_as_functions():
    code = tf.autograph.to_code(early_returns)
    assert "if_stmt(n < 1, " in code
    compile(code, "converted", "exec")


def test_a_variable_that_only_a_loop_sets_may_start_as_none(tf):
    @tf.function
    def last_square(n):
        result = None
        for i in tf.range(n):
            result = i * i
        return result

    assert last_square(tf.constant(4)).numpy() == 9


def test_not_works_item_by_item_on_bools(tf):
    assert tf.function(lambda x: not x)(tf.constant([True, False])).numpy().tolist() == [0, 1]


@pytest.mark.beyond
def test_private_names_are_carried_out_of_branches(tf):
    class Counter:
        def step(self, x):
            self.__total = __last = 0
            if x > 0:
                self.__total, __last = 1, 2
            return self.__total, __last

    step = tf.function(Counter().step)
    assert [[int(y) for y in step(tf.constant(x))] for x in (1, -1)] == [[1, 2], [0, 0]]


def test_map_and_filter_take_datasets(tf):
    @tf.function
    def total(dataset):
        result = tf.constant(0, tf.int64)
        for x in map(tf.square, filter(lambda x: x > 1, dataset)):
            result += x
        return result

    assert total(tf.data.Dataset.range(4)).numpy() == 13


@pytest.mark.beyond
def test_next_takes_a_default(tf):
    take = tf.function(lambda it: next(it, tf.constant(-1, tf.int64)))
    iterator = iter(tf.data.Dataset.range(1))
    assert [take(iterator).numpy(), take(iterator).numpy()] == [0, -1]


@pytest.mark.own_api
@pytest.mark.parametrize("drain", [lambda d: list(d), lambda d: [x + 1 for x in d]])
def test_python_is_stopped_from_reading_a_dataset_for_ever_in_a_trace(tf, drain):
    with pytest.raises(TypeError, match="`for` statement"):
        tf.function(drain)(tf.data.Dataset.range(3))


def sets_or_rebinds(n):
    pair = {"a": n, "b": n + 1}
    if n < 2:
        pair["b"] = 0
    else:
        pair = {"a": pair["a"] * 2, "b": pair["b"]}
    return pair["a"] * 100 + pair["b"]


def sets_computed_keys(n):
    pair = {"a": n, "b": n + 1, "tag": str}
    if n < 2:
        for key in "ab":
            pair[key] = pair[key] * 3
    assert pair["tag"] is str
    return pair["a"] * 100 + pair["b"]


def sets_items_until_a_break(n):
    marks = [0, 0, 0]
    for place in range(3):
        if n < place:
            break
        marks[place] = 1
    return sum(marks)


def counts_across_int32(n):
    trips = 0
    for _ in tf.range(n - 2 * 10**9, 2 * 10**9, 10**9):
        trips += 1
    return trips


@pytest.mark.parametrize(
    "program", [sets_or_rebinds, sets_computed_keys, sets_items_until_a_break, counts_across_int32]
)
def test_a_map_agrees_with_eager_calls(program):
    numbers = tf.data.Dataset.range(4, output_type=tf.int32)
    assert list(numbers.map(program)) == list(map(program, numbers))


def test_appending_in_a_python_loop_that_a_tensor_ends_is_refused():
    @tf.function
    def prefix(n):
        found = []
        for place in range(3):
            if n < place:
                break
            found.append(place)
        return found

    with pytest.raises(ValueError, match="TensorArray"):
        prefix(tf.constant(0))


@pytest.mark.parametrize("depth", range(12))
def test_recursion_on_a_tensor_is_explained_and_leaves_eager_mode_on(depth):
    @tf.function
    def descend(n):
        return descend(n - 1) if n > 0 else 1

    def from_depth(left):
        return from_depth(left - 1) if left else descend(tf.constant(5))

    with pytest.raises(RecursionError, match="Use a loop"):
        from_depth(depth)
    gc.collect()
    assert tf.executing_eagerly()
