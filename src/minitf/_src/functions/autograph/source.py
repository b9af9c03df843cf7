"""Finding a function's syntax tree, and compiling another in its place."""

import ast
import copy
import functools
import itertools
import linecache
from collections.abc import Iterator
from types import CodeType
from typing import Any

Definition = ast.FunctionDef | ast.Lambda
RUNTIME = "ag__"  # The name by which converted code knows what it calls.
_NAME_FIELDS: dict[type, str] = {ast.Name: "id", ast.Attribute: "attr", ast.arg: "arg"}


def find(code: CodeType) -> Definition | None:
    """A copy of the definition, found by its position in the whole file."""
    source = "".join(linecache.getlines(code.co_filename))
    found = _definitions(source).get((code.co_name, code.co_firstlineno), [])
    if len(found) > 1:  # Lambdas that start on one line: the innermost that holds all the code.
        spans = [
            ((line, column), (end_line, end_column))
            for line, end_line, column, end_column in code.co_positions()
            if column is not None and (column, end_column) != (0, 0)
        ]
        found = [each for each in found if spans and all(_holds(each, *span) for span in spans)]
    if not found or not _is_current(found[-1], code):
        return None
    return _mangled(copy.deepcopy(found[-1]), _class_of(code).lstrip("_"))


def _class_of(code: CodeType) -> str:
    """The innermost class around the code, or `_`."""
    scopes = itertools.pairwise(code.co_qualname.split("."))
    return ["_", *(a for a, b in scopes if "<" not in a and b != "<locals>")][-1]


def _mangled(definition: Definition, owner: str) -> Definition:
    """With private names spelled as Python stores them, since tracing looks them up by name."""
    for node in ast.walk(definition) if owner else ():
        if field := _NAME_FIELDS.get(type(node)):
            name = getattr(node, field)
            if name.startswith("__") and not name.endswith("__"):
                setattr(node, field, f"_{owner}{name}")
    return definition


@functools.lru_cache(maxsize=16)
def _definitions(source: str) -> dict[tuple[str, int], list[Definition]]:
    """By name and first line, outer ones first."""
    found: dict[tuple[str, int], list[Definition]] = {}
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return found
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
    return found


def _holds(definition: Any, start: Any, end: Any) -> bool:
    body = definition.body
    return (body.lineno, body.col_offset) <= start and end <= (body.end_lineno, body.end_col_offset)


def _is_current(definition: Definition, code: CodeType) -> bool:
    """Whether the file still says what was imported. Import hooks may have added odd names."""
    if not all(name.isidentifier() for name in (*code.co_names, *code.co_varnames)):
        return True
    try:
        return _outline(compiled(definition, code)) == _outline(code)
    except SyntaxError:
        return False


def _outline(code: CodeType) -> Any:
    numbers = {value for value in code.co_consts if type(value) in (int, float)}
    return set(code.co_names), set(code.co_varnames), numbers


def compiled(definition: Definition, original: CodeType) -> CodeType:
    """The definition as code that can take the original's globals and closure."""
    if isinstance(definition, ast.FunctionDef):
        definition = copy.copy(definition)
        # Under its own name, it would hide the global that a recursive call means.
        definition.name, definition.decorator_list = f"{RUNTIME}function", []
    # The class makes private names come out as they did in the original's.
    free = ", ".join([RUNTIME, *original.co_freevars])
    module: Any = ast.parse(f"class {_class_of(original)}:\n def outer({free}): pass")
    is_lambda = isinstance(definition, ast.Lambda)
    module.body[0].body[0].body = [ast.Expr(definition) if is_lambda else definition]  # type: ignore[arg-type]
    ast.fix_missing_locations(module)
    code = compile(module, original.co_filename, "exec", dont_inherit=True)
    for _ in ("class", "outer", "function"):
        code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)


def walk(*nodes: ast.AST) -> Iterator[ast.AST]:
    """The nodes and those within them, except the insides of functions and classes."""
    waiting = list(reversed(nodes))
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            waiting += ast.iter_child_nodes(node)
