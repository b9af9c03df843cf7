"""`tf.nest`."""

from minitf.core.missing import missing_names
from minitf.core.nest import (
    assert_same_structure as assert_same_structure,
    flatten as flatten,
    is_nested as is_nested,
    map_structure as map_structure,
    pack_sequence_as as pack_sequence_as,
)

__getattr__ = missing_names(__name__)
