"""Hypothesis strategies, and the general checks that minitf runs on itself."""

from minitf.core.missing import import_extra

import_extra("hypothesis", "testing")

from minitf.testing.op_checks import check_op as check_op  # noqa: E402
from minitf.testing.values import tensor_specs as tensor_specs, tensors as tensors  # noqa: E402
