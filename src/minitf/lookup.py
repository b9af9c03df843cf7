"""`tf.lookup`."""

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

publish(globals())
