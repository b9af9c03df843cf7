"""Objects that say for themselves when they need a new trace, and what a trace says of itself."""

import pytest


def test_objects_with_equal_trace_types_share_a_trace(tf):
    class ScaleType(tf.types.experimental.TraceType):
        def __init__(self, scale):
            self.scale, self.factor = scale, scale.factor

        def is_subtype_of(self, other):
            return self == other

        def most_specific_common_supertype(self, others):
            return None

        def placeholder_value(self, placeholder_context):
            return self.scale

        def __eq__(self, other):
            return type(other) is ScaleType and self.factor == other.factor

        def __hash__(self):
            return hash(self.factor)

    class Scale:
        def __init__(self, factor):
            self.factor = factor

        def __tf_tracing_type__(self, context):
            return ScaleType(self)

    scaled = tf.function(lambda x, scale, more: x * scale.factor * more[0].factor)
    one, scale = tf.constant(1), Scale(2)
    assert [int(scaled(one, each, [Scale(5)])) for each in (scale, Scale(2))] == [10, 10]
    assert scaled.experimental_get_tracing_count() == 1
    scale.factor = 3
    assert int(scaled(one, scale, [Scale(5)])) == 15
    assert int(scaled(one, Scale(2), [Scale(5)])) == 10
    assert scaled.experimental_get_tracing_count() == 2


def test_a_concrete_function_tells_its_type_and_refuses_another(tf):
    double = tf.function(lambda a: a + a).get_concrete_function(tf.TensorSpec([], tf.string))
    assert list(double.function_type.parameters) == ["a"]
    with pytest.raises(tf.errors.InvalidArgumentError):
        double(tf.constant(1))
