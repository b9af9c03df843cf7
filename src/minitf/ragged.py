"""`tf.ragged`."""

from minitf.core.missing import missing_names
from minitf.ops.composite.building import (
    boolean_mask as boolean_mask,
    constant as constant,
    map_flat_values as map_flat_values,
    range_,
    stack as stack,
)

range = range_
del range_

__getattr__ = missing_names(__name__)
