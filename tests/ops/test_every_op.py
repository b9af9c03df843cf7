"""Every op joins these checks by being defined."""

import importlib
import os
import pkgutil

import pytest

import minitf.ops
from minitf.graph.op import Op
from minitf.testing import check_op

for module in pkgutil.walk_packages(minitf.ops.__path__, "minitf.ops."):
    importlib.import_module(module.name)


def descendants(family):
    return {family}.union(*map(descendants, family.__subclasses__()))


def has_example(op):
    return op.example.__func__ is not Op.example.__func__


OPS = sorted(
    (
        op
        for op in descendants(Op)
        if op.__module__.startswith("minitf") and not op.__subclasses__()
    ),
    key=lambda op: op.__name__,
)


@pytest.mark.parametrize("op", [op for op in OPS if has_example(op)], ids=lambda op: op.__name__)
def test_rules_agree_with_the_kernel(op):
    check_op(op, int(os.environ.get("MINITF_EXAMPLES", "25")))
