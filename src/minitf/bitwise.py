"""`tf.bitwise`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.math.logic import (
    bitwise_and as bitwise_and,
    bitwise_or as bitwise_or,
    bitwise_xor as bitwise_xor,
    invert as invert,
    left_shift as left_shift,
    right_shift as right_shift,
)

publish(globals())
