"""An op on functions, lists or handles has no `example`, and is checked in a program."""

import functools

import pytest
from op_classes import OPS, has_example

import minitf as tf
from minitf._src.transforms.vectorise import vectorise
from minitf.testing import check_function

ROW = tf.TensorSpec([3], tf.float64)
TOTAL, GENERATOR = tf.Variable(tf.zeros(3, tf.float64)), tf.random.Generator.from_seed(1)
WEIGHT = tf.Variable(tf.constant(2.0, tf.float64))


def count(x):
    return tf.math.count_nonzero(x > 0, dtype=tf.int32)


def ragged(x):
    return tf.RaggedTensor.from_row_splits(x, tf.stack([0, count(x), 3]))


def differentiated(program):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = program(x)
        return tape.gradient(y, x, unconnected_gradients="zero") > 0.123

    return gradient


def lists(x):
    items = tf.TensorArray(tf.float64, 0, dynamic_size=True).write(0, x)
    items = items.unstack(tf.stack([x, items.read(0)]))
    for i in tf.range(count(x)):
        items = items.write(items.size(), items.read(i) * WEIGHT if i > 0 else x)
    return tf.reduce_sum(items.stack()) + items.concat()[-1]


def calls(x):
    halved = tf.custom_gradient(lambda y: (y / 2, lambda dy: dy))
    noise = tf.map_fn(lambda y: tf.random.uniform([], dtype=tf.float64) + y, x)
    return tf.function(lambda y: halved(y))(noise)


def variables(x):
    TOTAL.assign(x)
    TOTAL.scatter_nd_add([[1]], x[:1])
    GENERATOR.reset_from_seed(1)
    tf.print(end="")
    return TOTAL.assign_add(x).assign_sub(GENERATOR.normal([3], dtype=tf.float64)) + 0


def iterators(x):
    ds = tf.data.Dataset.from_tensor_slices(x).skip(count(x))
    iterator = iter(ds.repeat(2))
    first, second = iterator.get_next(), iterator.get_next_as_optional().get_value()
    return first, second, ds.cardinality(), ds.batch(3).get_single_element()


def composites(x):
    spec = tf.RaggedTensorSpec([None], tf.float64)
    rows = tf.map_fn(lambda row: row * 2, ragged(x), fn_output_signature=spec)
    from_sparse = tf.RaggedTensor.from_sparse(tf.sparse.from_dense(x[None]))
    unboxed = ragged(x).spec.unbox(ragged(x).spec.box(rows))
    return (unboxed + ragged(x) + x[:2, None]).to_tensor(), from_sparse.to_tensor()


def nested_rows(x):
    nested = tf.RaggedTensor.from_row_splits(ragged(x), [0, 0, 2])
    return tf.map_fn(lambda rows: rows * rows, nested).to_tensor()


def sparse_batches(x):
    slices = tf.data.Dataset.from_tensor_slices(tf.sparse.from_dense(x[:, None])).batch(3)
    padded = tf.data.Dataset.from_tensors(x).sparse_batch(1, [4])
    return [tf.sparse.to_dense(each.get_single_element()) for each in (slices, padded)]


def pixels(x):
    return tf.broadcast_to(x, [2, 9, 3]) - [1, 2, 3]


def words(x):
    return tf.strings.split(tf.strings.reduce_join(tf.strings.as_string(x), separator=" "), "0")


def files(folder, x):
    tf.io.write_file(name := str(folder / "x.bin"), tf.io.serialize_tensor(x))
    return tf.io.read_file(tf.io.matching_files(name)[0])


def programs(folder):
    python = lambda x: tf.py_function(tf.sin, [x], tf.float64)  # noqa: E731
    listed = [lists, differentiated(lists), calls, variables, iterators, composites, sparse_batches]
    listed += [nested_rows, differentiated(nested_rows)]
    return [*listed, pixels, words, python, functools.partial(files, folder)]


@pytest.mark.parametrize("number", range(len(programs(None))))
def test_program(number, tmp_path):
    for seed in range(3):
        check_function(programs(tmp_path)[number], ROW, seed=seed, native=True)


# Each of these is made only by the batching rule of an op that has an example.
IN_BATCHING_RULES = {"DecodeRawColumn", "ParseExampleColumns", "SmallEnoughToCopy"}
# test_every_op.py says why.
CHECKED_ELSEWHERE = {"_Unrepeatable", "Region", "RegionRows", "_Probe", "_OnPacked", "_Unpack"}
CHECKED_ELSEWHERE |= {"GivenAxes", "GivenAxesGrad", "Timestamp"}


def test_every_op_without_an_example_is_in_a_program(tmp_path):
    reached = set()
    for program in programs(tmp_path):
        function = tf.ConcreteFunction(program, ROW).function_def
        batched = (True, *[False] * (len(function.inputs) - 1))
        for each in (*function.reached(), *vectorise(function, batched).function.reached()):
            reached |= {type(node.op).__name__ for node in each.nodes}
    unchecked = {op.__name__ for op in OPS if not has_example(op)} - reached
    assert unchecked <= IN_BATCHING_RULES | CHECKED_ELSEWHERE
