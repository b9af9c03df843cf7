"""Small questions about syntax trees, and ways to build them."""

import ast
from collections.abc import Iterable, Sequence
from typing import Any

from minitf._src.functions.autograph.source import RUNTIME, walk


def located(new: Any, old: Any) -> Any:
    """The new node, placed at the start of the old, so that tracebacks show that line."""
    line, column = old.lineno, old.col_offset
    place = {"lineno": line, "end_lineno": line, "col_offset": column, "end_col_offset": column}
    waiting = [new]
    while waiting:
        if not hasattr(node := waiting.pop(), "lineno"):
            waiting += ast.iter_child_nodes(node)
            if "lineno" in node._attributes:
                vars(node).update(place)
    return new


def name(text: str) -> ast.Name:
    return ast.Name(text, ast.Load())


def runtime(function: str, *arguments: ast.expr, **keywords: ast.expr) -> ast.Call:
    named = [ast.keyword(key, value) for key, value in keywords.items()]
    return ast.Call(ast.Attribute(name(RUNTIME), function, ast.Load()), list(arguments), named)


def parameters(*names: str) -> ast.arguments:
    return ast.arguments([], [ast.arg(each) for each in names], None, [], [], None, [])


def deferred(expression: ast.expr, *names: str) -> ast.Lambda:
    return ast.Lambda(parameters(*names), expression)


def assignment(targets: Iterable[str], value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(target, ast.Store()) for target in targets], value)


def contains(nodes: Iterable[ast.AST], kinds: Any) -> bool:
    return any(isinstance(node, kinds) for node in walk(*nodes))


def jumps_in(body: Sequence[ast.AST], kinds: Any) -> bool:
    """Whether there is such a return, or such a break or continue for a loop around the body."""
    for node in body:
        if isinstance(node, kinds):
            return True
        if isinstance(node, ast.For | ast.While):
            returns = issubclass(ast.Return, kinds) and contains(node.body, ast.Return)
            if returns or jumps_in(node.orelse, kinds):
                return True
        elif not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.expr):
            if jumps_in(list(ast.iter_child_nodes(node)), kinds):
                return True
    return False


def always_jumps(body: Sequence[ast.stmt]) -> bool:
    """Whether running the body never reaches its end."""
    match body[-1:]:
        case [ast.Return() | ast.Break() | ast.Continue() | ast.Raise()]:
            return True
        case [ast.If(body=first, orelse=second)]:
            return always_jumps(first) and always_jumps(second)
        case [ast.With(body=inner)]:
            return always_jumps(inner)
        case [ast.While(test=ast.Constant(value=value), body=inner)]:
            return bool(value) and not jumps_in(inner, ast.Break)
        case [ast.While(body=inner, orelse=otherwise) | ast.For(body=inner, orelse=otherwise)]:
            return always_jumps(otherwise) and not jumps_in(inner, ast.Break)
    return False
