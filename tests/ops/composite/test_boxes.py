"""The specs' side of batching: what a dataset calls, traced and vectorised as it would be."""

import numpy as np
import pytest

import minitf as tf
from minitf._src.core import columns
from minitf._src.graph.function_def import detached_graph, freeze
from minitf._src.graph.tensor import EagerTensor
from minitf._src.ops.composite import (
    SparseTensor,
    SparseTensorSpec,
    box_tensors,
    dense_boxes_to_sparse,
)
from minitf._src.testing.rows import check_vectorised
from minitf._src.transforms.row_loop import row_loops
from minitf._src.transforms.vectorise import vectorise


def traced(function, *specs):
    with detached_graph("f") as graph:
        arguments = [graph.placeholder(spec) for spec in specs]
        return freeze(graph, arguments, [function(*arguments)])


def over_a_column(function, spec, column):
    vectorised = vectorise(traced(function, spec), (True,))
    assert not list(row_loops(vectorised.function))
    return vectorised.function.run([column])[0]


@pytest.mark.parametrize("rows", [[[1, 2], [], [3]], [[1], [2]], [[[1, 2]], [[3, 4], [5, 6]]]])
def test_ragged_rows_survive_splitting_unboxing_boxing_and_stacking(rows):
    ragged = tf.ragged.constant(rows, ragged_rank=1)
    row = ragged.spec.unstacked()
    boxes = ragged.spec.split_boxes(ragged)
    column = over_a_column(row.unbox, boxes.spec.unstacked(), boxes.array)
    assert [each.tolist() for each in columns.to_rows(column)] == rows
    stacked = row.stack_boxes(EagerTensor(over_a_column(row.box, row.component_specs[0], column)))
    assert stacked.to_list() == rows
    assert stacked.spec == row.stacked(len(rows)) == ragged.spec


def test_sparse_slices_stack_back_to_the_whole():
    dense = np.arange(24).reshape(4, 3, 2) % 5 * np.array([1, 0, 1, 0]).reshape(4, 1, 1)
    sparse = tf.sparse.from_dense(dense)
    boxes, row = sparse.spec.split_boxes(sparse), sparse.spec.unstacked()
    assert row == SparseTensorSpec([3, 2], tf.int64)
    assert [row.unbox(box).numpy().tolist() for box in boxes] == dense.tolist()
    assert row.stack_boxes(boxes).numpy().tolist() == dense.tolist()


def test_dense_boxes_become_sparse_rows_with_their_zeros():
    boxes = tf.stack([box_tensors(tf.range(n)) for n in (2, 0, 1)])
    sparse = dense_boxes_to_sparse(boxes, tf.int32, [4])
    assert sparse.indices.numpy().tolist() == [[0, 0], [0, 1], [2, 0]]
    assert sparse.shape == [3, 4]
    assert dense_boxes_to_sparse(boxes, tf.int32, [None]).shape == [3, 2]
    with pytest.raises(tf.errors.DataLossError, match="does not fit"):
        dense_boxes_to_sparse(boxes, tf.int32, [1])


@pytest.mark.parametrize(
    "dense_rows", [[[1, 0, 2], [], [0, 3]], [[1, 0], [0, 0]], [[[1], [0]], [[0, 2, 3]]]]
)
def test_a_column_of_sparse_tensors_becomes_dense_without_a_loop(dense_rows):
    parts = [tf.sparse.from_dense(np.array(row, np.int32)).components for row in dense_rows]
    spec = SparseTensorSpec([None] * np.ndim(dense_rows[0]), tf.int32)
    function = traced(lambda *x: tf.sparse.to_dense(SparseTensor(*x), -1), *spec.component_specs)
    check_vectorised(function, (True,) * 3, [[x.array for x in row] for row in parts], "to_dense")
    assert not list(row_loops(vectorise(function, (True,) * 3).function))
