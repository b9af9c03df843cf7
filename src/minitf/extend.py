"""`minitf.extend`: what it takes to add an op, a dataset op or a rewrite from outside."""

from minitf.core.missing import missing_names
from minitf.data.bounds import Bounds
from minitf.data.chunks import END, Chunk
from minitf.data.cursor import Cursor
from minitf.data.dataset_op import DatasetOp
from minitf.data.optimizer import add_rewrite
from minitf.graph.examples import Draw, OneOf, Within
from minitf.graph.op import Effect, Op
from minitf.ops.elementwise import Elementwise

__all__ = [
    "END",
    "Bounds",
    "Chunk",
    "Cursor",
    "DatasetOp",
    "Draw",
    "Effect",
    "Elementwise",
    "OneOf",
    "Op",
    "Within",
    "add_rewrite",
]
__getattr__ = missing_names(__name__)
