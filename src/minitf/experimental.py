"""`tf.experimental`."""

from minitf._src.core.namespaces import publish
from minitf._src.data.api.iterators import Optional as Optional
from minitf._src.ops.composite.ragged_shape import DynamicRaggedShape as DynamicRaggedShape
from minitf._src.ops.composite.row_partition import RowPartition as RowPartition

publish(globals())
