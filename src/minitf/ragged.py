"""`tf.ragged`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.composite.building import (
    boolean_mask as boolean_mask,
    constant as constant,
    map_flat_values as map_flat_values,
    range_,
    stack as stack,
)

range = range_

publish(globals())
