"""A pipeline on its way to a worker process, with its Python callbacks.

This is pickle, which runs code, so it is only for processes that trust each other. No file is
ever written or read this way.
"""

import importlib.util
import io
import pickle
import random
import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np

from minitf._src.archive.decoding import Decoder
from minitf._src.archive.encoding import Encoder
from minitf._src.core.arrays import Array
from minitf._src.core.errors import NotSavableError
from minitf._src.core.maps import by_reference
from minitf._src.core.tasks import drive
from minitf._src.graph.scope import init_scope
from minitf._src.ops.variable_cells import VariableCell
from minitf._src.ops.variables import Variable


class _Packer(Encoder):
    def __init__(self) -> None:
        self.arrays: list[Array] = []
        self.python: list[Any] = []
        super().__init__(self._keep)

    def _keep(self, array: Array) -> str:
        self.arrays.append(array)
        return str(len(self.arrays) - 1)

    def unplain(self, value: Any) -> tuple[str, Iterable[Any]]:
        self.python.append(value)
        return "python", [len(self.python) - 1]


class _Unpacker(Decoder):
    def __init__(self, arrays: list[Array], python: list[Any]) -> None:
        super().__init__(lambda name: arrays[int(name)], None)
        self.python = python

    def value(self, data: Any, depth: int) -> Any:
        if isinstance(data, dict) and "python" in data:
            return self.python[data["python"][0]]
        return super().value(data, depth)


def packed(value: Any) -> bytes:
    packer = _Packer()
    (root,) = drive(packer.encode([value]))
    pickler = _pickler(buffer := io.BytesIO(), needs_code=bool(packer.python))
    try:
        pickler.dump((packer.objects, root, packer.arrays, packer.python))
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise NotSavableError(
            f"This pipeline's Python cannot be sent to another process: {error}. Open files and "
            "make locks inside the function. Lambdas need cloudpickle to be installed."
        ) from error
    return buffer.getvalue()


def unpacked(data: bytes) -> Any:
    with init_scope():
        objects, root, arrays, python = pickle.loads(data)
        return _Unpacker(arrays, python).decode(objects, root)


def _pickler(file: io.BytesIO, needs_code: bool) -> pickle.Pickler:
    base: Any = pickle.Pickler
    if needs_code and importlib.util.find_spec("cloudpickle"):
        base = importlib.import_module("cloudpickle").Pickler

    class Pickler(base):  # type: ignore[misc]
        def reducer_override(self, value: Any) -> Any:
            if isinstance(value, Variable | VariableCell):
                raise NotSavableError(
                    "A Python function that holds a Variable cannot run in another process, "
                    "which would have a copy of its own. Give it the Variable's value."
                )
            if isinstance(value, np.random.Generator | np.random.RandomState | random.Random):
                warnings.warn(
                    f"Each worker gets a copy of a {type(value).__name__}, so all draw the same "
                    "numbers, in every epoch. Pass the function a seed from tf.random instead.",
                    stacklevel=1,
                )
            if isinstance(value, np.ndarray) and (reference := by_reference(value)):
                return reference
            inherited = getattr(super(), "reducer_override", None)
            return inherited(value) if inherited else NotImplemented

    return Pickler(file, pickle.HIGHEST_PROTOCOL)
