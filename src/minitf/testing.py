"""Hypothesis strategies, and the general checks that minitf runs on itself."""

from minitf._src.core.namespaces import publish
from minitf._src.testing.dataset_checks import check_dataset as check_dataset
from minitf._src.testing.function_checks import check_function as check_function
from minitf._src.testing.op_checks import check_op as check_op, seeded as seeded
from minitf._src.testing.pipelines import datasets as datasets
from minitf._src.testing.programs import functions as functions
from minitf._src.testing.unlucky_job import UnluckyJob as UnluckyJob
from minitf._src.testing.values import tensor_specs as tensor_specs, tensors as tensors

publish(globals())
