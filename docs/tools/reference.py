"""The pages that are generated: the API reference, and the table of TensorFlow's names."""

import importlib
import inspect
import re
from pathlib import Path

NAMESPACES = """autograph autograph.experimental bitwise config data data.experimental debugging
dtypes errors explore extend image io io.gfile linalg lookup math nest nn ragged random
random.experimental raw_ops sparse strings testing train training""".split()  # noqa: SIM905
# What TensorFlow does not have.
OWN_NAMESPACES = {"tf.explore", "tf.extend", "tf.testing", "tf.training"}
OWN_NAMES = {
    "tf.ConcreteFunction",
    "tf.FuncGraph",
    "tf.context",
    "tf.load",
    "tf.placeholder",
    "tf.save",
}


def public_names():
    """`{"tf.math": {"abs": the function, ...}, ...}`"""
    found = {}
    for module in map(importlib.import_module, ["minitf", *(f"minitf.{x}" for x in NAMESPACES)]):
        names = vars(module).get("__all__") or [
            name for name in dir(module) if not name.startswith("_") and name != "missing_names"
        ]
        values = {name: getattr(module, name) for name in sorted(names, key=str.lower)}
        title = module.__name__.replace("minitf", "tf", 1)
        found[title] = {name: x for name, x in values.items() if not inspect.ismodule(x)}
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


def methods(kind, neighbours):
    """Its documented methods and properties, except those of a public class that it extends."""
    parents = [x for x in neighbours.values() if x in kind.__mro__[1:]]
    ours = (base for base in kind.__mro__ if base.__module__.startswith("minitf"))
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    found = {
        name: getattr(kind, name, None)
        for name in sorted(names - {x for p in parents for x in dir(p)})
    }
    return {
        name: x
        for name, x in found.items()
        if (inspect.isroutine(x) or isinstance(x, property)) and x.__doc__
    }


def reference_page():
    parts = ["# API reference\n"]
    for space, values in public_names().items():
        parts.append(f"## {space}\n")
        for name, value in values.items():
            parts.append(entry(f"{space}.{name}", value))
            if inspect.isclass(value):
                parts += [entry(f"{name}.{key}", x) for key, x in methods(value, values).items()]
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
