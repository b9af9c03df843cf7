"""Every op that minitf defines."""

import importlib
import pkgutil

import minitf
from minitf._src.archive.schema import ENTRIES
from minitf._src.graph.lowering import Composed
from minitf._src.graph.op import Op

NEEDS_A_PEER = ("keras_feed", "torch_feed")

for module in pkgutil.walk_packages(minitf.__path__, "minitf."):
    if not module.name.endswith(NEEDS_A_PEER):
        importlib.import_module(module.name)


def descendants(family):
    return {family}.union(*map(descendants, family.__subclasses__()))


def has_example(op):
    return op.example.__func__ is not Op.example.__func__


OPS = sorted(
    (
        op
        for op in descendants(Op)
        if op.__module__.startswith("minitf")
        and op is not Composed
        and (not op.__subclasses__() or op.__name__ in ENTRIES)
    ),
    key=lambda op: op.__name__,
)
