"""Trying the back end against NumPy, once, before it is trusted on this machine."""

from typing import Any

import numpy as np

from minitf._src.core import dtypes
from minitf._src.core.arrays import address
from minitf._src.core.specs import TensorSpec
from minitf._src.graph.node import Body, Node, Origin
from minitf._src.graph.op import Op
from minitf._src.runtime.native import machine
from minitf._src.runtime.native.program import Program

_EDGES = np.array([0.0, -0.0, 1.5, -2.5, 1e-40, np.inf, np.nan], np.float32)


class _Probe(Op):
    """What differs between processors: ties of zeros, fused multiply-adds and NumPy's loops."""

    def kernel(self, x: Any, y: Any) -> Any:
        return np.maximum(x, y), np.minimum(x, y), np.exp(x) * y + x / 3

    def native(self, b: Any, x: Any, y: Any) -> Any:
        return self.kernel(x, y)


def problem() -> str | None:
    """Why native code cannot be used here, if it cannot."""
    if not machine.is_installed():
        return "llvmlite is missing: pip install 'minitf[native]'"
    if np.lib.NumpyVersion(np.__version__) < "2.3.0":
        return "NumPy before 2.3 sums in another order: pip install 'minitf[native]'"
    if address(_EDGES) != _EDGES.ctypes.data:
        return "this Python lays its objects out in another way"
    inputs = [each.ravel() for each in np.meshgrid(_EDGES, _EDGES)]
    node = Node(_Probe(), (0, 1), (2, 3, 4), Origin(__file__, 0))
    try:
        program = Program(Body([node], [TensorSpec((), dtypes.float32)] * 5, (0, 1), (2, 3, 4)))
        found, _ = program.run(inputs, (True, True), len(inputs[0]))
    except Exception as error:
        return f"the back end fails here with {error!r}"
    with np.errstate(all="ignore"):
        ours, theirs = (np.where(np.isnan(x), 1, x) for x in (found, node.op.kernel(*inputs)))
    return None if ours.tobytes() == theirs.tobytes() else "it differs from NumPy on this machine"
