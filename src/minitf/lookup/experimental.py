"""`tf.lookup.experimental`."""

from minitf._src.core.namespaces import publish
from minitf._src.functions.mutable_table import (
    DenseHashTable as DenseHashTable,
    MutableHashTable as MutableHashTable,
)

publish(globals())
