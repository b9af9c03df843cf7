"""`tf.nest`."""

from minitf._src.core.namespaces import publish
from minitf._src.core.open_nests import (
    assert_same_structure as assert_same_structure,
    flatten as flatten,
    is_nested as is_nested,
    map_structure as map_structure,
    pack_sequence_as as pack_sequence_as,
)

publish(globals())
