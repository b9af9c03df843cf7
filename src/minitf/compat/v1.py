"""`tf.compat.v1`: TensorFlow 1's spellings and meanings of ops. There are no sessions."""

import sys as _sys
import typing as _typing

import minitf as _minitf
from minitf._src.compat import old_names as _old
from minitf._src.core import aliases as _aliases

if _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any: ...


_aliases.mirror(_sys.modules[__name__], _minitf, _old.TOP, _old.ADVICE)
_aliases.serve_modules(__name__, _old.old_namespace)
