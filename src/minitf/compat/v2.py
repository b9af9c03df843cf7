"""`tf.compat.v2`: all of `tf` again, with the version of the API that minitf follows."""

import sys as _sys
import typing as _typing

import minitf as _minitf
from minitf._src.compat.preamble import API_VERSION as _API_VERSION
from minitf._src.core import aliases as _aliases

if _typing.TYPE_CHECKING:
    from minitf import *  # noqa: F403

__version__ = _API_VERSION


def enable_v2_behavior() -> None:
    """It always is."""


_aliases.mirror(_sys.modules[__name__], _minitf, {}, "dir(tf) lists what is here.")
_aliases.serve_modules(__name__, lambda path: _aliases.module_or_none(f"minitf.{path}"))
