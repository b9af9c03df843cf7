"""`tf.sets`."""

from minitf._src.core.namespaces import publish
from minitf._src.ops.sparse.sets import (
    difference as difference,
    intersection as intersection,
    size as size,
    union as union,
)

publish(globals())
