"""The pages that are generated: the API reference, and the table of TensorFlow's names."""

import importlib
import inspect
import pkgutil
import re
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


def supported_page():
    rows = (
        f"| `{space}` | {', '.join(f'`{name}`' for name in names)} |"
        for space, names in tensorflow_names().items()
    )
    head = "# TensorFlow's names\n\nAny other name raises an error that says it is missing.\n"
    return "\n".join([head, "| Namespace | Names |", "|---|---|", *rows])


def entry(title, value):
    if not callable(value) and not isinstance(value, property):
        return f"**`{title}`**\n"
    try:
        parameters = inspect.signature(value).parameters.values()
        plain = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        title += str(inspect.Signature(plain))
    except (TypeError, ValueError):
        pass  # A property, or a class whose constructor is C's.
    return f"**`{title}`**\n\n{inspect.cleandoc(value.__doc__ or '')}\n"


def methods(title, kind):
    """The methods and properties of a class that are promised."""
    names = (each.rpartition(".")[2] for each in METHODS if each.rpartition(".")[0] == title)
    return {name: getattr(kind, name) for name in names}


def reference_page():
    parts = ["# API reference\n"]
    for space, values in public_names().items():
        parts.append(f"## {space}\n")
        for name, value in values.items():
            parts.append(entry(f"{space}.{name}", value))
            if inspect.isclass(value):
                promised = methods(f"{space}.{name}", value)
                parts += [entry(f"{name}.{key}", x) for key, x in promised.items()]
    return "\n".join(parts)


def on_files(files, config):
    """MkDocs calls this."""
    from mkdocs.structure.files import File

    readme = (Path(config.config_file_path).parent / "README.md").read_text("utf-8")
    pages = {
        "index.md": re.sub(r"\]\(docs/", "](", readme),
        "supported.md": supported_page(),
        "reference.md": reference_page(),
    }
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))
    return files
