"""Tells mkdocstrings what is public, under the names that programs use.

Many functions are made by factories or load on first use, so reading the source would miss them.
mkdocstrings reads the empty `stub/tf.py` instead, and this fills it in from the live objects.
"""

import functools
import importlib
import inspect
import re
from pathlib import Path

import griffe
from pointers import ROOT, source_url
from public import methods, public_names

from minitf.data import Dataset

PROPERTIES = (property, functools.cached_property)


class PublicNames(griffe.Extension):
    def on_package(self, *, pkg, **_):
        for space, values in public_names().items():
            module = pkg
            if inner := space.partition(".")[2]:
                text = importlib.import_module(f"minitf.{inner}").__doc__
                last = space.rpartition(".")[2]
                module = griffe.Module(last, filepath=pkg.filepath, docstring=docstring(text))
                pkg.set_member(inner, module)
            for name, value in values.items():
                module.set_member(name, described(f"{space}.{name}", value))


def described(title, value):
    name = title.rpartition(".")[2]
    if isinstance(value, PROPERTIES):
        getter = value.fget if isinstance(value, property) else value.func
        return griffe.Attribute(name, docstring=docstring(value.__doc__, getter))
    if not callable(value):
        return griffe.Attribute(name, value=repr(value) if type(value) in (int, str) else None)
    text = docstring(inspect.getdoc(value), value)
    if not inspect.isclass(value):
        return griffe.Function(name, docstring=text, **signature(value))
    kind, own = griffe.Class(name, docstring=text), methods(title)
    if issubclass(value, Dataset) and value is not Dataset:  # Or searches would find each twice.
        own = [method for method in own if method not in methods("tf.data.Dataset")]
        text.value += "\n\nIt has the methods of [`Dataset`][tf.data.Dataset]."
    kind.set_member("__init__", griffe.Function("__init__", **signature(value)))
    for method in own:
        kind.set_member(method, described(f"{title}.{method}", getattr(value, method)))
    return kind


def signature(function):
    try:
        found = inspect.signature(function)
    except ValueError:  # Its constructor is C's.
        return {}
    parameters = (
        griffe.Parameter(
            each.name,
            annotation=type_name(each.annotation),
            kind=griffe.ParameterKind[each.kind.name.lower()],
            default=None if each.default is each.empty else default_name(each.default),
        )
        for each in found.parameters.values()
        if each.name != "self"
    )
    returns = type_name(found.return_annotation)
    return {"parameters": griffe.Parameters(*parameters), "returns": returns}


def type_name(annotation):
    if annotation is inspect.Signature.empty:
        return None
    text = annotation if isinstance(annotation, str) else inspect.formatannotation(annotation)
    return re.sub(r"\b(minitf|collections)\.[\w.]*\.", "", text)


def default_name(value):
    text = repr(value)
    return getattr(value, "__name__", "...") if text.startswith("<") else text


def docstring(text, defined=None):
    """The text with its doctests as code blocks, and a link to where the object is defined."""
    text = re.sub(r"^>>> .*(\n.+)*", "```pycon\n\\g<0>\n```", text or "", flags=re.MULTILINE)
    text = text.replace("\nExample:\n", "\nExamples:\n")  # Griffe reads only these as doctests.
    return griffe.Docstring(f"{text}\n\n{source_link(defined)}", parser="google")


def source_link(value):
    value = inspect.unwrap(value)
    if code := getattr(value, "__code__", None):
        file, line = Path(code.co_filename), code.co_firstlineno
    elif inspect.isclass(value) and value.__module__.startswith("minitf."):
        file, line = Path(inspect.getfile(value)), first_line(value)
    else:
        return ""
    if not file.is_relative_to(ROOT / "src"):
        return ""
    url = f"../{source_url(file)}#line-{line}"
    return f'<p class="source" data-search-exclude><a href="{url}">Source</a></p>'


def first_line(kind):
    try:
        return inspect.getsourcelines(kind)[1]
    except OSError:  # A factory made it.
        return 1
