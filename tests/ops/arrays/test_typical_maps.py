"""Everyday per-element code must be vectorised whole, and give each row's own result exactly."""

import numpy as np
import pytest

import minitf as tf
from minitf._src.graph.function_def import detached_graph, freeze
from minitf._src.testing.rows import check_vectorised
from minitf._src.transforms.row_loop import row_loops
from minitf._src.transforms.vectorise import vectorise

TABLE = np.random.default_rng(0).normal(size=(50, 20)).astype(np.float32)

SPECS = {
    "image": tf.TensorSpec([12, 20, 3]),
    "features": tf.TensorSpec([50]),
    "label": tf.TensorSpec([], tf.int32),
    "ids": tf.TensorSpec([30], tf.int32),
    "sequence": tf.TensorSpec([None], tf.int32),
}

MAPS = [
    "features[label : label + 8]",
    "tf.slice(image, [label, label, 0], [2, 8, -1])",
    "tf.gather(features, ids)",
    "tf.one_hot(label, 10, 0.9, 0.01)",
    "tf.pad(image, [[4, 4], [4, 4], [0, 0]], 'REFLECT')",
    "tf.roll(image, label, 1)",
    "tf.tensor_scatter_nd_update(features, [[label]], [0.0])",
    "tf.sequence_mask(label, 10)",
    "tf.fill([label, 2], features[0])",
    "(image - tf.reduce_mean(image)) / tf.math.reduce_std(image)",
    "tf.nn.moments(image, [0, 1])[1]",
    "tf.reduce_sum(image, -1) + tf.reduce_max(image, -1)",
    "tf.reduce_sum(tf.transpose(image), 1)",
    "tf.reduce_prod(image[::-1], 0)",
    "tf.reduce_mean(tf.nn.embedding_lookup(TABLE, ids), 0)",
    "tf.nn.softmax(tf.linalg.matvec(TABLE, features, transpose_a=True))",
    "tf.einsum('hwc,cd->hwd', image, TABLE[:3])",
    "tf.math.top_k(tf.round(features * 20), 5).indices",
    "tf.math.bincount(ids, minlength=10, maxlength=10)",
    "tf.pad(sequence, [[0, 10 - tf.size(sequence)]])",
    "sequence[:label]",
    "tf.gather(TABLE, sequence)",
    "tf.one_hot(sequence, 10)",
]


def sample(spec, random):
    shape = [random.integers(10) if size is None else size for size in spec.shape]
    if spec.dtype.is_integer:
        return random.integers(10, size=shape, dtype=np.int32)
    return random.normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("expression", MAPS)
def test_needs_no_loop_and_agrees_with_one(expression):
    code = compile(expression, "", "eval")
    specs = {name: spec for name, spec in SPECS.items() if name in code.co_names}
    with detached_graph("per_element") as graph:
        inputs = {name: graph.placeholder(spec) for name, spec in specs.items()}
        result = eval(code, {"tf": tf, "TABLE": TABLE}, inputs)
        function = freeze(graph, list(inputs.values()), [result])
    batched, random = (True,) * len(specs), np.random.default_rng(0)
    assert not row_loops(vectorise(function, batched).function)
    rows = [[sample(spec, random) for spec in specs.values()] for _ in range(40)]
    check_vectorised(function, batched, rows, expression)
