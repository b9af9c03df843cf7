"""`tf.train`: checkpoints, and the messages that records hold."""

from typing import Any

from minitf.core.missing import missing_names
from minitf.ops.records.messages import message_class
from minitf.storage.checkpoints import (
    Checkpoint,
    CheckpointManager,
    latest_checkpoint,
)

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
__all__ = ["Checkpoint", "CheckpointManager", "latest_checkpoint", *_MESSAGES]


def __getattr__(name: str) -> Any:
    """The messages need protobuf, so they are built when one is first used."""
    if name not in _MESSAGES:
        missing_names(__name__)(name)
    globals()[name] = message_class(name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
