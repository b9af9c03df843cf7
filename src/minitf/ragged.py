"""`tf.ragged`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.composite.building import (
    boolean_mask as boolean_mask,
    constant as constant,
    map_flat_values as map_flat_values,
    range_,
    row_splits_to_segment_ids as row_splits_to_segment_ids,
    segment_ids_to_row_splits as segment_ids_to_row_splits,
    stack as stack,
    stack_dynamic_partitions as stack_dynamic_partitions,
)
from minitf._src.ops.sparse.crossing import (
    cross as cross,
    cross_hashed as cross_hashed,
)

range = range_

publish(globals())
