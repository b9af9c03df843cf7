"""Hypothesis strategies, and the general checks that minitf runs on itself."""

# ruff: noqa: E402
from minitf.core.missing import import_extra

import_extra("hypothesis", "testing")

from minitf.testing.dataset_checks import check_dataset
from minitf.testing.function_checks import check_function
from minitf.testing.op_checks import check_op, seeded
from minitf.testing.pipelines import datasets
from minitf.testing.programs import functions
from minitf.testing.values import tensor_specs, tensors

__all__ = [
    "check_dataset",
    "check_function",
    "check_op",
    "datasets",
    "functions",
    "seeded",
    "tensor_specs",
    "tensors",
]
