"""`tf.train`: checkpoints, and the messages that records hold."""

import functools as _functools

from minitf._src.core.namespaces import publish
from minitf._src.formats.records.messages import message_class as _message_class
from minitf._src.storage.checkpoints import (
    Checkpoint as Checkpoint,
)
from minitf._src.storage.manager import (
    CheckpointManager as CheckpointManager,
    latest_checkpoint as latest_checkpoint,
)

# These need protobuf, so each is built when it is first used.
_MESSAGES = [
    "BytesList",
    "Example",
    "Feature",
    "FeatureList",
    "FeatureLists",
    "Features",
    "FloatList",
    "Int64List",
    "SequenceExample",
]

publish(globals(), later={name: _functools.partial(_message_class, name) for name in _MESSAGES})
