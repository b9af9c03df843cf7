"""`tf.bitwise`."""

from minitf.core.missing import missing_names
from minitf.ops.math.logic import (
    bitwise_and as bitwise_and,
    bitwise_or as bitwise_or,
    bitwise_xor as bitwise_xor,
    invert as invert,
    left_shift as left_shift,
    right_shift as right_shift,
)

__getattr__ = missing_names(__name__)
