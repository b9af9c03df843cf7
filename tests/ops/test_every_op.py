"""Every op joins these checks by being defined."""

import os

import pytest
from op_classes import OPS, has_example

from minitf.testing import check_op


@pytest.mark.parametrize("op", [op for op in OPS if has_example(op)], ids=lambda op: op.__name__)
def test_rules_agree_with_the_kernel(op):
    check_op(op, int(os.environ.get("MINITF_EXAMPLES", "25")))
