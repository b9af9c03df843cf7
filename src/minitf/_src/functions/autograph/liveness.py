"""Which names a statement sets, and which may still be read after it.

A traced branch or loop carries out only those that are both.
"""

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from minitf._src.functions.autograph.source import walk

Names = frozenset[str]
_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


def assigned(nodes: Iterable[ast.AST]) -> Names:
    inside = list(walk(*nodes))
    own = {id(x) for c in inside if isinstance(c, ast.comprehension) for x in ast.walk(c.target)}
    return frozenset(name for node in inside if id(node) not in own for name in _binds(node))


def _binds(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Name(id=name, ctx=ast.Store() | ast.Del()):
            yield name
        case ast.alias(name=name, asname=alias):
            yield alias or name.partition(".")[0]
        case ast.MatchMapping(rest=str(name)):
            yield name
        case ast.keyword():
            pass
        case _ if isinstance(getattr(node, "name", None), str):  # def, class, except, case
            yield node.name  # type: ignore[attr-defined]


def read(node: Any) -> Names:
    """The names that the code may read from its scope."""
    match node:
        case ast.Name(id=name, ctx=ast.Load()):
            return frozenset([name])
        case ast.AugAssign(target=ast.Name(id=name)):
            return read(node.value) | {name}
    names = frozenset().union(*map(read, ast.iter_child_nodes(node)))
    if isinstance(node, _FUNCTIONS):
        parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        body = node.body if isinstance(node.body, list) else []
        own = (parameters | assigned(body)) - declared(body, ast.Nonlocal)
        return (names - own) | read(node.args)
    if isinstance(node, _COMPREHENSIONS):
        targets = assigned(each.target for each in node.generators)
        return (names - targets) | read(node.generators[0].iter)
    return names


def declared(body: Sequence[ast.stmt], kind: Any) -> Names:
    found: Any = (node for node in walk(*body) if isinstance(node, kind))
    return frozenset(name for each in found for name in each.names)


class Liveness:
    """Works backward through a function's body."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.after: dict[ast.stmt, Names] = {}
        self.at_jumps: dict[ast.stmt, Names] = {}  # Where a break or continue in it would lead.
        self.each_trip: dict[ast.stmt, Names] = {}
        self._loop: tuple[Names, Names] = frozenset(), frozenset()
        self._handlers: Names = frozenset()
        self._closures = [
            (node, read(node))
            for statement in body
            for node in walk(statement)
            if isinstance(node, ast.FunctionDef)
            or (isinstance(node, ast.Assign) and isinstance(node.value, ast.Lambda))
        ]
        self._outer = declared(body, ast.Nonlocal)
        self._block(body, frozenset())

    def always(self, statement: ast.stmt) -> Names:
        """What an outer scope, or a function that was defined earlier, may read at any time."""
        earlier = (names for node, names in self._closures if node.lineno < statement.lineno)
        return self._outer.union(*earlier)

    def _block(self, body: Sequence[ast.stmt], live: Names) -> Names:
        for statement in reversed(body):
            self.after[statement] = live | self._handlers
            self.at_jumps[statement] = self._loop[0] | self._loop[1]
            live = self._before(statement, live) | self._handlers
        return live

    def _before(self, node: ast.stmt, live: Names) -> Names:
        match node:
            case ast.If(test=test, body=body, orelse=orelse):
                return read(test) | self._block(body, live) | self._block(orelse, live)
            case ast.While() | ast.For():
                return self._before_loop(node, live)
            case ast.With(items=items, body=body):
                return (self._block(body, live) - assigned(items)).union(*map(read, items))
            case ast.Try() | ast.TryStar():
                return self._before_try(node, live)
            case ast.Match(subject=subject, cases=cases):
                bodies = (self._block(case.body, live) for case in cases)
                tests = (part for case in cases for part in (case.pattern, case.guard) if part)
                return live.union(read(subject), *bodies, *map(read, tests))
            case ast.Break():
                return self._loop[0]
            case ast.Continue():
                return self._loop[1]
            case ast.Return() | ast.Raise():
                return read(node)
        return (live - assigned([node])) | read(node)

    def _before_loop(self, node: ast.While | ast.For, live: Names) -> Names:
        is_for, outer = isinstance(node, ast.For), self._loop
        header: Any = node.target if isinstance(node, ast.For) else node.test
        head, before = self._block(node.orelse, live) | read(header), None
        while head != before:
            self._loop, before = (live, head), head
            head |= self._block(node.body, head) - assigned([header] if is_for else [])
        self._loop, self.each_trip[node] = outer, head
        return head | read(node.iter) if isinstance(node, ast.For) else head

    def _before_try(self, node: ast.Try | ast.TryStar, live: Names) -> Names:
        live, outer = self._block(node.finalbody, live), self._handlers
        self._handlers = outer.union(*map(read, node.finalbody))
        caught = [self._block(each.body, live) | read(each.type or each) for each in node.handlers]
        live = self._block(node.orelse, live)
        self._handlers = self._handlers.union(*caught)
        live, self._handlers = self._block(node.body, live), outer
        return live
