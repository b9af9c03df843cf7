"""Finding what a block changes in objects from outside it. `state.py` acts on what is found."""

import ast
import copy
from collections.abc import Sequence

from minitf._src.functions.autograph import syntax
from minitf._src.functions.autograph.liveness import Names, assigned, read
from minitf._src.functions.autograph.source import walk
from minitf._src.functions.autograph.syntax import deferred, name, runtime


def places_set_in(body: Sequence[ast.AST], global_names: Names) -> list[ast.expr]:
    """The attributes, items and globals that the code sets, of objects from outside it."""
    changing, places = assigned(body), {}
    for node in walk(*body):
        owner: ast.expr
        key: ast.expr
        match node:
            case ast.Name(id=text, ctx=ast.Store()) if text in global_names:
                kind, owner, key = "Item", ast.Call(name("globals"), [], []), ast.Constant(text)
            case ast.Attribute(value=owner, attr=text, ctx=ast.Store()):
                kind, key = "Attribute", ast.Constant(text)
            case ast.Subscript(value=owner, slice=key, ctx=ast.Store()):
                kind = "Item"
            case _:
                continue
        if not isinstance(node, ast.Name) and syntax.contains([owner], ast.Call | ast.Slice):
            continue
        text, moves = ast.unparse(node), bool(read(owner) & changing)
        is_computed = read(key) & changing or syntax.contains([key], ast.Call | ast.Slice)
        if kind == "Item" and (moves or is_computed):
            kind, key, text = "Contents", ast.Constant(None), ast.unparse(owner)
        where = deferred(copy.deepcopy(ast.Tuple([owner, key], ast.Load())))
        places[text] = runtime(kind, ast.Constant(text), where, *[ast.Constant(True)] * moves)
    return list(places.values())


def appended_to(body: Sequence[ast.stmt]) -> list[ast.expr]:
    """The variables from outside the code on which it calls `append` or `extend`."""
    found = set()
    for node in walk(*body):
        match node:
            case ast.Attribute(value=ast.Name(id=text), attr="append" | "extend"):
                found.add(text)
    return [name(text) for text in sorted(found - assigned(body))]
