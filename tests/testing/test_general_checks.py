"""Generated functions and pipelines pass the general checks. MINITF_EXAMPLES sets how many."""

import os

import numpy as np
from hypothesis import given, settings, strategies as st
from hypothesis.stateful import run_state_machine_as_test

import minitf as tf
from minitf import testing

SCALE = int(os.environ.get("MINITF_EXAMPLES", "25"))
SPECS = st.sampled_from(
    [
        tf.TensorSpec([], tf.int64),
        tf.TensorSpec([3], tf.int32),
        tf.TensorSpec([2, 2], tf.float64),
        tf.TensorSpec([None], tf.float32),
        tf.TensorSpec([2], tf.string),
    ]
)


@testing.seeded(4 * SCALE)
@given(SPECS.flatmap(testing.functions))
def test_functions_are_the_same_eager_traced_and_vectorised(function):
    testing.check_function(function)


@testing.seeded(SCALE)
@given(SPECS.flatmap(testing.functions))
def test_functions_are_the_same_compiled(function):
    testing.check_function(function, native=True)


@testing.seeded(SCALE)
@given(testing.datasets())
def test_pipelines_are_the_same_compiled(dataset):
    testing.check_dataset(dataset, limit=60, native=True)


def test_an_unlucky_job_loses_and_repeats_nothing():
    steps = settings(testing.seeded(3 * SCALE), stateful_step_count=12)
    run_state_machine_as_test(testing.UnluckyJob, settings=steps)


@testing.seeded(12 * SCALE)
@given(testing.datasets())
def test_pipelines_pass_every_check_and_agree_with_the_list_model(dataset):
    testing.check_dataset(dataset, limit=60)
    if dataset.expected is not None:
        assert [np.asarray(x).tolist() for x in dataset.as_numpy_iterator()] == dataset.expected


@testing.seeded(SCALE)
@given(testing.tensor_specs(), st.data())
def test_drawn_tensors_fit_their_specs(spec, data):
    assert spec.is_compatible_with(data.draw(testing.tensors(spec)))
