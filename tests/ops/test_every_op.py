"""Every op joins these checks by being defined."""

import os

import pytest
from op_classes import OPS, has_example

from minitf.testing import check_op

UNCHECKED = {
    "Only batching rules make it, so the checks of their ops run it.": """
        BatchedCase BatchedWhile BoxColumns ColumnToRagged DecodeRawColumn ForEachRow OnColumns
        ParseExampleColumns RaggedToColumn RepeatRows ReshapeRows SmallEnoughToCopy
        SmallEnoughToSplit SparseColumnsToDense SplitsToColumn UnboxColumns Widen""",
    "It stands in for others while strings are packed, which has its own tests.": """
        _OnPacked _Unpack""",
    "It holds functions. Generated programs check it.": """
        Case CustomGradient MapDefun PartitionedCall RowKeys While""",
    "It makes or reads a dataset. Generated pipelines check it.": """
        DatasetCardinality DatasetToSingleElement IteratorGetNext IteratorGetNextAsOptional
        MakeDataset MakeIterator OptionalGetValue""",
    "It has effects, and the checks run an op many times.": """
        AssignAddVariableOp AssignSubVariableOp AssignVariableOp EagerPyFunc MatchingFiles PrintV2
        ReadFile ReadVariableOp ResourceScatter RngReadAndSkip SnapshotVariable Timestamp
        WriteFile""",
    "It takes or gives a list, which examples cannot describe.": """
        TensorListAdd TensorListConcat TensorListFromTensor TensorListGetItem TensorListLength
        TensorListReserve TensorListSetItem TensorListSplitLike TensorListStack""",
    "It takes or gives boxes, or row splits that must agree. Round trips check it.": """
        BoxesToNested BoxesToRagged BoxesToSparse BroadcastPositions CheckRowSplits CheckSameRows
        CollectFromBoxes DenseBoxesToSparse NestedToBoxes RaggedToBoxes ShareAmongBoxes
        SparseRowSplits SparseToBoxes UnboxTensors""",
    "It wraps other ops. test_tensor_axes.py checks it.": "GivenAxes GivenAxesGrad",
    "It runs native code, which the checks of other ops compare.": "Region RegionRows _Probe",
    "It never runs.": "Placeholder _Unrepeatable",
}


def test_an_op_without_an_example_is_listed_with_its_reason():
    listed = [name for names in UNCHECKED.values() for name in names.split()]
    assert sorted(listed) == [op.__name__ for op in OPS if not has_example(op)]


@pytest.mark.parametrize("op", [op for op in OPS if has_example(op)], ids=lambda op: op.__name__)
def test_rules_agree_with_the_kernel(op):
    check_op(op, int(os.environ.get("MINITF_EXAMPLES", "25")) // 3 or 1)
