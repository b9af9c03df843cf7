"""`tf.autograph`."""

import typing as _typing

from minitf._src.core.namespaces import publish
from minitf._src.functions.autograph.conversion import to_code as to_code

if _typing.TYPE_CHECKING:
    from minitf.autograph import experimental as experimental

publish(globals())
