"""The module that `import tensorflow` gives."""

import functools
import sys
from pathlib import Path
from types import ModuleType

from minitf._src.core.aliases import Makers, empty_module, mirror, module_or_none, serve_modules
from minitf._src.standin.old_modules import EXPORTED_AS, OWN_NAMES
from minitf._src.standin.private_names import PRIVATE, disguise_classes

_KERAS_NAMESPACES = ["initializers", "losses", "metrics", "optimizers"]  # Also at the top of `tf`.
_PRIVATE = {path: OWN_NAMES.get(path, {}) for path in [*EXPORTED_AS, *OWN_NAMES]} | PRIVATE
_ADVICE = "It stands in for TensorFlow here, and covers a part of its API."


def as_tensorflow() -> None:
    """From now on, `import tensorflow` gives minitf, and `tf.keras` is the installed Keras.

    Call it before importing a library that looks for TensorFlow.

    >>> tf.as_tensorflow()  # doctest: +SKIP
    >>> import tensorflow_datasets  # doctest: +SKIP
    """
    imported = sys.modules.get("tensorflow")
    if imported is _module(""):
        return
    if imported is not None:
        raise RuntimeError(
            "TensorFlow is imported already, so minitf cannot stand in for it. Call "
            "minitf.as_tensorflow() before other imports, or run `python -m minitf script.py`."
        )
    sys.modules["tensorflow"] = _module("")  # type: ignore[assignment]
    serve_modules("tensorflow", _module)
    sys.path.insert(0, str(Path(__file__).with_name("search_path")))
    disguise_classes()


@functools.cache
def _module(path: str) -> ModuleType | None:
    """`tensorflow.<path>`: minitf's own namespace, unless private names must be added to it."""
    match path.split("."):
        case ["compat", "v2", *rest]:
            return _module(".".join(rest))
        case ["keras", *rest] | ["compat", "v1", "keras", *rest]:
            return _keras(rest)
        case [space, *rest] if space in _KERAS_NAMESPACES:
            return _keras([space, *rest])
    exported = f"minitf.{EXPORTED_AS.get(path, path)}".rstrip(".")
    public = None if path.startswith("_") else module_or_none(exported)
    if not (added := _added_to(path)) and path not in _PRIVATE:
        return public
    module = mirror(empty_module(f"tensorflow.{path}".rstrip(".")), public, added, _ADVICE)
    module.__file__ = getattr(public, "__file__", None)
    return module


def _added_to(path: str) -> Makers:
    prefix = f"{path}." if path else ""
    paths = [*_PRIVATE, *_KERAS_NAMESPACES, "keras", "compat.v1.keras", "compat.v2"]
    inner = {each.removeprefix(prefix).split(".")[0] for each in paths if each.startswith(prefix)}
    modules = {name: functools.partial(_module, prefix + name) for name in inner - {""}}
    values = _PRIVATE.get(path, {})
    return modules | {name: functools.partial(values.get, name) for name in values}


def _keras(path: list[str]) -> ModuleType | None:
    """Keras keeps a copy of its API for `tf.keras`, which also has some older names."""
    if module_or_none("keras") is None:
        raise ImportError("tf.keras is the real Keras, which is not installed: pip install keras")
    return module_or_none(".".join(["keras._tf_keras.keras", *path]))
