"""The classes of tf.errors, and their codes."""

import pytest

STATUSES = [
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
]


def test_each_status_has_a_class_and_a_code(tf):
    assert tf.errors.OK == 0
    for code, status in enumerate(STATUSES, 1):
        error = getattr(tf.errors, f"{status.title().replace('_', '')}Error")(None, None, "why")
        assert isinstance(error, tf.errors.OpError)
        assert error.error_code == getattr(tf.errors, status) == code
        assert (error.message, error.op, error.node_def) == ("why", None, None)


def test_the_base_class_takes_its_code(tf):
    assert tf.errors.OpError(None, None, "why", tf.errors.ABORTED).error_code == 10


def test_errors_from_ops_carry_their_code(tf, tmp_path):
    with pytest.raises(tf.errors.NotFoundError) as caught:
        tf.io.read_file(str(tmp_path / "absent"))
    assert caught.value.error_code == 5


@pytest.mark.beyond
def test_a_missing_method_is_named_like_a_missing_function(tf):
    ds = tf.data.Dataset.range(1)
    values = tf.constant(1), tf.TensorShape([]), tf.TensorSpec([]), tf.int32, tf.Variable(1)
    for owner in (ds, tf.data.Dataset, tf.RaggedTensor, tf.GradientTape(), *values):
        with pytest.raises(AttributeError, match=r"minitf has no \w+\.absent. It covers a part"):
            _ = owner.absent
