"""What is public: the names in each namespace, and the promised methods of each class."""

import importlib
import pkgutil
from pathlib import Path

METHODS = (Path(__file__).parents[2] / "tests/public_methods.txt").read_text("utf-8").split()
# What TensorFlow does not have.
OWN_NAMESPACES = {"tf.explore", "tf.extend", "tf.testing", "tf.training"}
OWN_NAMES = {
    "tf.ConcreteFunction",
    "tf.FuncGraph",
    "tf.as_tensorflow",
    "tf.context",
    "tf.load",
    "tf.placeholder",
    "tf.save",
}


def public_names(name="minitf"):
    """`{"tf.math": {"abs": the function, ...}, ...}`, without the aliases in `tf.compat.v*`."""
    module = importlib.import_module(name)
    values = {key: getattr(module, key) for key in sorted(module.__all__, key=str.lower)}
    found = {name.replace("minitf", "tf", 1): values}
    for inner in pkgutil.iter_modules(getattr(module, "__path__", ())):
        if inner.name in dir(module) and inner.name not in ("v1", "v2"):
            found |= public_names(f"{name}.{inner.name}")
    return found


def tensorflow_names():
    return {
        space: [name for name in values if f"{space}.{name}" not in OWN_NAMES]
        for space, values in public_names().items()
        if space not in OWN_NAMESPACES
    }


def methods(title):
    """The names of a class's promised methods and properties."""
    return [each.rpartition(".")[2] for each in METHODS if each.rpartition(".")[0] == title]
