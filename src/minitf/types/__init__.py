"""`tf.types`."""

import typing as _typing

from minitf._src.core.namespaces import publish

if _typing.TYPE_CHECKING:
    from minitf.types import experimental as experimental

publish(globals())
