"""`minitf.extend`: what it takes to add an op, a dataset op or a rewrite from outside."""

from minitf._src.core.namespaces import publish
from minitf._src.data.bounds import Bounds as Bounds
from minitf._src.data.dataset_op import DatasetOp as DatasetOp
from minitf._src.data.optimizer.driver import add_rewrite as add_rewrite
from minitf._src.data.reading.chunks import END as END, Chunk as Chunk
from minitf._src.data.reading.cursor import Cursor as Cursor
from minitf._src.graph.examples import Draw as Draw, OneOf as OneOf, Within as Within
from minitf._src.graph.lowering import Composed as Composed
from minitf._src.graph.op import Effect as Effect, Op as Op
from minitf._src.ops.elementwise import Elementwise as Elementwise

publish(globals())
