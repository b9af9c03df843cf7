"""`tf.lookup`."""

import typing as _typing

from minitf._src.core.namespaces import publish
from minitf._src.ops.text.initializers import (
    KeyValueTensorInitializer as KeyValueTensorInitializer,
    TextFileIndex as TextFileIndex,
    TextFileInitializer as TextFileInitializer,
)
from minitf._src.ops.text.tables import (
    StaticHashTable as StaticHashTable,
    StaticVocabularyTable as StaticVocabularyTable,
)

if _typing.TYPE_CHECKING:
    from minitf.lookup import experimental as experimental

publish(globals())
