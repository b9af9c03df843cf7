"""Makes Keras's `fit`, `evaluate` and `predict` take a dataset as it is.

Keras has a closed list of the kinds of data that it takes, so the function that picks among them
is wrapped when Keras loads. Anything but minitf's data passes through untouched.
"""

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any

from minitf._src.data.api.base import DatasetBase

_ADAPTERS = "keras.src.trainers.data_adapters"


def _taking_datasets(module: Any) -> None:
    if (pick := getattr(module, "get_data_adapter", None)) is None:
        return  # Another Keras must still load. `to_keras` is then the way.

    @functools.wraps(pick)
    def get_data_adapter(x: Any, *args: Any, **kwargs: Any) -> Any:
        from minitf._src.training.keras_feed import Batches  # Keras has loaded by now.

        if isinstance(x, DatasetBase):
            kwargs["shuffle"] = False  # It is on by default, and means nothing for a stream.
            if not module.is_tf_dataset(x):  # It is one, when minitf stands in for TensorFlow.
                length = int(x.cardinality())
                x = Batches(x, length if length >= 0 else None)
        adapter = pick(x, *args, **kwargs)
        if isinstance(x, Batches) and getattr(adapter, "_num_data_shards", 1) == 1:
            # Keras would ask for a fixed number of batches. This way, a pass ends where it ends.
            adapter._get_iterator = lambda: map(adapter._standardize_batch, x)
        return adapter

    module.get_data_adapter = get_data_adapter


class _WhenKerasLoads:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != _ADAPTERS:
            return None
        sys.meta_path.remove(self)
        spec: Any = importlib.util.find_spec(name)
        execute: Callable[[Any], None] = spec.loader.exec_module

        def exec_module(module: Any) -> None:
            execute(module)
            if module.__name__ == _ADAPTERS:
                _taking_datasets(module)

        spec.loader.exec_module = exec_module
        return spec


def let_keras_take_datasets() -> None:
    """Imports nothing: it takes effect now if Keras is loaded, and otherwise when it is."""
    if _ADAPTERS in sys.modules:
        _taking_datasets(sys.modules[_ADAPTERS])
    else:
        sys.meta_path.insert(0, _WhenKerasLoads())
