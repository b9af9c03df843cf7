"""`page`: a compiler explorer in one HTML file, with a recorded run of each pass."""

import contextlib
import html
import importlib.resources
import inspect
import json
import string
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from types import CodeType
from typing import Any

from minitf._src.core import nest
from minitf._src.core.arrays import Array
from minitf._src.core.files import PathLike, replacing
from minitf._src.core.specs import TensorSpec
from minitf._src.data.dataset_op import DatasetOp, stages
from minitf._src.explore import views
from minitf._src.explore.diagrams import PIPELINE, as_id
from minitf._src.explore.names import known_in
from minitf._src.explore.passes import Pass, draw_and_run, function_passes, pipeline_passes
from minitf._src.explore.pictures import Picture
from minitf._src.explore.recording import listed
from minitf._src.explore.stepping import prepared_call
from minitf._src.functions.concrete import ConcreteFunction
from minitf._src.functions.function import Function, function as as_function
from minitf._src.graph.node import Origin
from minitf._src.ops.arrays import fill, ones
from minitf._src.ops.conversion import constant
from minitf.data import Dataset


@dataclass(frozen=True)
class Page:
    """Notebooks show it. `html` is its text."""

    html: str = field(repr=False)

    def _repr_html_(self) -> str:
        return (
            '<iframe sandbox="allow-scripts" title="A run in minitf" '
            f'style="width: 100%; height: 680px; border: 0" srcdoc="{html.escape(self.html)}">'
            "</iframe>"
        )


def page(
    subject: Dataset | Callable[..., Any],
    path: PathLike | None = None,
    *args: object,
    **kwargs: object,
) -> Page:
    """Show each pass that a function or a Dataset goes through, and step through a run of it.

    A dataset makes its first few elements. The run is real, so where there are side effects, only
    the graph as it was traced is run. Notebooks show the result.

    Args:
        subject: A function or a Dataset.
        path: Where to write the page, as one self-contained HTML file, if anywhere.
        *args: The function's arguments. One that is traced already runs on ones without them.
        **kwargs: Those that go by keyword.

    >>> page = tf.explore.page(lambda x: x * x, "square.html", tf.constant(3))
    >>> tf.io.gfile.exists("square.html")
    True
    """
    caller = sys._getframe(1)
    known = known_in({**caller.f_globals, **caller.f_locals, **_variables_of(subject)})
    if isinstance(subject, Dataset):
        title, hint, captured = "The pipeline", "", []
        passes = list(pipeline_passes(subject._stage))
        functions = [f for stage in stages(subject._stage) for f in stage.functions]
    else:
        concrete, inputs, hint = _call(subject, args or (() if kwargs else _ones(subject)), kwargs)
        functions, captured = [concrete.function_def], concrete.captured_inputs
        given = inputs[: len(inputs) - len(captured) - functions[0].keyed]
        title = f"{functions[0].stem}({listed(given)})"
        passes = list(function_passes(concrete, inputs))
    draw_and_run(passes, captured, known)
    reached = (each for function in functions for each in function.reached())
    codes = list(dict.fromkeys(code for f in reached for code in f.derived.get("converted", ())))
    boxes = (box for each in passes for panel in each.panels for box in panel.boxes)
    lines = views.numbered_lines((origin for box in boxes for origin in box.origins), codes)
    shown = [_autograph(codes, lines), *(_shown(each, lines) for each in passes)]
    data = {"title": title, "hint": hint, "source": views.source_view(lines), "passes": shown}
    read = importlib.resources.files(__package__).joinpath
    text = string.Template(read("page.html").read_text("utf-8")).substitute(
        style=read("page.css").read_text("utf-8"),
        script=read("page.js").read_text("utf-8"),
        data=json.dumps(data).replace("<", "\\u003c"),
    )
    if path is not None:
        with replacing(path) as file:
            file.write(text.encode())
    return Page(text)


def _variables_of(function: Any) -> dict[str, Any]:
    """The outer variables that a Python function refers to."""
    with contextlib.suppress(TypeError, ValueError):  # It is no function, or has an empty cell.
        found = inspect.getclosurevars(getattr(function, "python_function", function))
        return {**found.globals, **found.nonlocals}
    return {}


def _call(function: Any, args: Any, kwargs: Any) -> tuple[ConcreteFunction, list[Array], str]:
    """The trace to show, its inputs, and what became of any plain numbers among the arguments."""
    concrete, inputs = prepared_call(function, args, kwargs)
    arguments = concrete.traced.signature.arguments
    fixed = ", ".join(f"{k}={v}" for k, v in arguments.items() if type(v) in (int, float))
    if not fixed:
        return concrete, inputs, ""
    hint = f"A tf.function fixes plain numbers in its trace ({fixed})"
    is_constant = all(node.op.type == "Const" for node in concrete.function_def.nodes)
    if is_constant and not isinstance(function, ConcreteFunction):
        anew = as_function(
            getattr(function, "python_function", function),
            autograph=not isinstance(function, Function) or function._autograph,
        )
        with contextlib.suppress(Exception):  # The Python may need real numbers.
            args, kwargs = nest.map_leaves(_as_tensor, (args, kwargs))
            hint_now = f"{hint}, which leaves only a constant. Here they are tensors instead."
            return *prepared_call(anew, args, kwargs), hint_now
    return concrete, inputs, f"{hint}, so Python's work on them is no op. Pass tensors to see it."


def _as_tensor(leaf: Any) -> Any:
    return constant(leaf) if type(leaf) in (int, float) else leaf


def _ones(function: Any) -> Any:
    if isinstance(function, Function) and function.input_signature is not None:
        function = function.get_concrete_function()
    if not isinstance(function, ConcreteFunction):
        return ()

    def example(spec: Any) -> Any:
        if not isinstance(spec, TensorSpec):
            return spec
        shape = [2 if size is None else size for size in spec.shape.dims or ()]
        return fill(shape, "1") if spec.dtype == "string" else ones(shape, spec.dtype)

    return nest.map_leaves(example, function.structured_input_signature[0])


def _autograph(codes: Sequence[CodeType], lines: Mapping[Origin, int]) -> dict[str, Any]:
    """The first pass, whose result is Python, in the form that the script takes."""
    note = "Each if, loop and call becomes a call that records ops when it is given tensors."
    summary = f"{len(codes)} rewritten" if codes else "no change"
    shown = _shown(Pass("AutoGraph", summary, [note if codes else "No Python was rewritten."]), {})
    for view, code in enumerate(codes):
        rows = {f"{view}/{n}": row for n, row in enumerate(views.converted_lines(code))}
        text = views.code_view((line for line, _ in rows.values()), rows)
        shown["views"].append({"name": code.co_name, "html": text})
        for key, (_, origin) in rows.items():
            shown["ops"][as_id(key)] = _op(view, [origin], (), lines)
    return shown


def _shown(each: Pass, lines: Mapping[Origin, int]) -> dict[str, Any]:
    """A pass in the form that the script takes."""
    shown, ops = [], dict[str, Any]()
    for view, panel in enumerate(each.panels):
        if isinstance(each.result, DatasetOp) and panel.name == PIPELINE:
            shown.append({"name": panel.name, "html": views.stages_view(each.result)})
        else:
            shown.append({"name": panel.name, "html": Picture([panel]).svg})
        ops |= {as_id(x.key): _op(view, x.origins, x.functions, lines) for x in panel.boxes}
    for name, text in each.listings.items():
        shown.append({"name": name, "html": views.code_view(text.splitlines())})
    run = {name: getattr(each.recording, name, "") for name in ("outcome", "notice")}
    about = {"name": each.name, "summary": each.summary, "notes": each.notes}
    steps = each.recording.steps if each.recording else []
    return {**about, **run, "views": shown, "ops": ops, "steps": steps}


def _op(
    view: int, origins: Sequence[Origin], functions: Sequence[str], lines: Mapping[Origin, int]
) -> dict[str, Any]:
    own = [lines[origin] for origin in dict.fromkeys(origins) if origin in lines]
    return {"view": view, "lines": own, "functions": functions}
