"""The pass itself: Python's control flow becomes calls, with blocks as functions.

A block sets its function's variables through `nonlocal`. Jumps become flags, and whatever a
jump would have passed over becomes a branch on the flag.
"""

import ast
import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from minitf._src.functions.autograph import syntax
from minitf._src.functions.autograph.liveness import Liveness, Names, assigned, declared, read
from minitf._src.functions.autograph.places import appended_to, places_set_in
from minitf._src.functions.autograph.source import RUNTIME, Definition, walk
from minitf._src.functions.autograph.syntax import assignment, deferred, located, name, runtime

RESULT, RETURNED = f"{RUNTIME}result", f"{RUNTIME}returned"
_JUMPS = ast.Return | ast.Break | ast.Continue


def rewrite(definition: Any) -> Definition:
    """Convert the function in place. A generator is left as it is."""
    body = definition.body if isinstance(definition.body, list) else [definition.body]
    if syntax.contains(body, ast.Yield | ast.YieldFrom):
        return definition
    expressions = Expressions(next(iter(definition.args.posonlyargs + definition.args.args), None))
    if isinstance(definition, ast.Lambda):
        definition.body = expressions.visit(definition.body)
    else:
        definition.body = Statements(definition, expressions).function_body()
    return definition


def for_reading(definition: Definition) -> Definition:
    """Converted, without its decorators, and ready for `ast.unparse`."""
    if isinstance(definition, ast.FunctionDef):
        definition.decorator_list = []
    return ast.fix_missing_locations(rewrite(definition))


class Expressions(ast.NodeTransformer):
    def __init__(self, first_parameter: ast.arg | None) -> None:
        self.first_parameter = first_parameter

    def visit(self, node: Any) -> Any:
        # In a lambda, `:=` would set another variable.
        is_lazy = isinstance(node, ast.BoolOp | ast.IfExp | ast.Compare)
        if is_lazy and syntax.contains([node], ast.NamedExpr):
            return self.generic_visit(node)
        new = super().visit(node)
        return new if new is node else located(new, node)

    def visit_FunctionDef(self, node: Any) -> Any:
        return rewrite(node)

    visit_Lambda = visit_FunctionDef

    def visit_ClassDef(self, node: Any) -> Any:
        return node

    visit_AsyncFunctionDef = visit_ClassDef

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            if not node.args and self.first_parameter:  # A block has no `self` of its own.
                node.args = [name("__class__"), name(self.first_parameter.arg)]
        else:
            node.func = located(runtime("converted", node.func), node.func)
        return node

    def visit_comprehension(self, node: ast.comprehension) -> Any:
        self.generic_visit(node)
        node.iter = located(runtime("finite", node.iter), node.iter)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        *earlier, result = map(self.visit, node.values)
        function = "and_" if isinstance(node.op, ast.And) else "or_"
        for value in reversed(earlier):
            result = runtime(function, value, deferred(result))
        return result

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        self.generic_visit(node)
        return runtime("not_", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        self.generic_visit(node)
        return runtime("if_exp", node.test, deferred(node.body), deferred(node.orelse))

    def visit_Compare(self, node: ast.Compare) -> Any:
        self.generic_visit(node)
        if len(node.ops) == 1:
            return node
        tests = (deferred(ast.Compare(name("a"), [op], [name("b")]), "a", "b") for op in node.ops)
        links = zip(tests, map(deferred, node.comparators), strict=True)
        return runtime("chain", node.left, *itertools.chain(*links))

    def visit_Assert(self, node: ast.Assert) -> Any:
        self.generic_visit(node)
        message = [deferred(node.msg)] if node.msg else []
        return ast.Expr(runtime("assert_", node.test, *message)) if __debug__ else node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        """A name that is `nonlocal` may not be annotated."""
        self.generic_visit(node)
        return ast.Assign([node.target], node.value) if node.value else ast.Pass()


@dataclass(frozen=True)
class Loop:
    skip: str  # The flag for the rest of this trip.
    stop: str  # The flag for all later trips.


class Statements:
    def __init__(self, definition: ast.FunctionDef, expressions: Expressions) -> None:
        self.definition, self.expression = definition, expressions.visit
        self.returns_early = syntax.contains(definition.body[:-1], ast.Return) or (
            syntax.contains(definition.body, ast.Return)
            and not isinstance(definition.body[-1], ast.Return)
        )
        if self.returns_early and not syntax.always_jumps(definition.body):
            definition.body.append(located(ast.Return(), definition.body[-1]))
        self.liveness = Liveness(definition.body)
        self.globals = declared(definition.body, ast.Global)
        self.nonlocals = declared(definition.body, ast.Nonlocal)
        self.sets_places = bool(self.globals) or any(
            isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)
            for node in ast.walk(definition)
        )
        self.loops: list[Loop] = []
        self.numbers = itertools.count(1)
        self.shared: set[str] = set()  # The names that blocks set.

    def function_body(self) -> list[ast.stmt]:
        body = self.block(self.definition.body)
        if self.returns_early:
            start = [
                assignment([RESULT], runtime("Blank")),
                assignment([RETURNED], ast.Constant(False)),
            ]
            body = [*start, *body, ast.Return(name(RESULT))]
        # A bare annotation makes a name local, and leaves it unset.
        own = sorted(self.shared - self.nonlocals - assigned(body) - self._parameters())
        unset = [ast.AnnAssign(ast.Name(x, ast.Store()), name("object"), None, 1) for x in own]
        body = [*self._declarations(self.globals, self.nonlocals), *unset, *body]
        return [located(statement, self.definition) for statement in body]

    def _parameters(self) -> set[str]:
        return {each.arg for each in ast.walk(self.definition.args) if isinstance(each, ast.arg)}

    @staticmethod
    def _declarations(global_names: Names, nonlocal_names: Names) -> list[ast.stmt]:
        kinds = (ast.Global, global_names), (ast.Nonlocal, nonlocal_names)
        return [kind(sorted(names)) for kind, names in kinds if names]

    def block(self, body: Sequence[ast.stmt]) -> list[ast.stmt]:
        converted: list[ast.stmt] = []
        for place, node in enumerate(body):
            rest = list(body[place + 1 :])
            if isinstance(node, _JUMPS) or not rest or not syntax.jumps_in([node], _JUMPS):
                converted += [located(each, node) for each in self.statement(node)]
                if isinstance(node, _JUMPS):
                    break
            else:
                return converted + [located(each, node) for each in self._jumping(node, rest)]
        return converted

    def _jumping(self, node: ast.stmt, rest: list[ast.stmt]) -> list[ast.stmt]:
        """A statement that may jump, and those that it would then pass over."""
        needed = self._needed([node, *rest])
        if isinstance(node, ast.If) and syntax.always_jumps(node.body):
            return self._branches(self.expression(node.test), node.body, node.orelse + rest, needed)
        if isinstance(node, ast.If) and syntax.always_jumps(node.orelse):
            return self._branches(self.expression(node.test), node.body + rest, node.orelse, needed)
        return [*self.statement(node), *self._unless(self._skip_flag(), rest)]

    def _flags(self) -> list[str]:
        """All that a `return` here sets."""
        return [RETURNED, *(flag for loop in self.loops for flag in (loop.skip, loop.stop))]

    def _skip_flag(self) -> str:
        return self.loops[-1].skip if self.loops else RETURNED

    def _unless(self, flag: str, body: list[ast.stmt]) -> list[ast.stmt]:
        return self._branches(name(flag), None, body, self._needed(body)) if body else []

    def _needed(self, body: Sequence[ast.stmt]) -> Names:
        """The names that may be read once these statements end or jump."""
        needed = self.liveness.after[body[-1]] | self.liveness.always(body[0])
        if self.loops and syntax.jumps_in(body, ast.Break | ast.Continue):
            needed |= self.liveness.at_jumps[body[-1]]
        return needed

    def statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.If(test=test, body=body, orelse=orelse):
                needed = self._needed([node])
                return self._branches(self.expression(test), body, orelse, needed)
            case ast.While() | ast.For():
                return self._loop(node)
            case ast.Return() if self.returns_early:
                result = self.expression(node.value or located(ast.Constant(None), node))
                return [assignment([RESULT], result), assignment(self._flags(), ast.Constant(True))]
            case ast.Break():
                return [assignment([self.loops[-1].skip, self.loops[-1].stop], ast.Constant(True))]
            case ast.Continue():
                return [assignment([self.loops[-1].skip], ast.Constant(True))]
            case ast.Global() | ast.Nonlocal():
                return [ast.Pass()]
            case ast.With() | ast.Try() | ast.TryStar() | ast.Match():
                return [self._around_blocks(node)]
        return [self.expression(node)]

    def _around_blocks(self, node: Any) -> Any:
        """A statement that stays Python's, with the blocks in it converted."""
        may_jump = syntax.jumps_in(getattr(node, "body", []), _JUMPS)
        for field, value in ast.iter_fields(node):
            if field == "orelse" and may_jump:
                value = self._unless(self._skip_flag(), value)
            elif field in ("body", "orelse", "finalbody"):
                value = self.block(value)
            elif field in ("handlers", "cases"):
                value = list(map(self._around_blocks, value))
            elif field == "items":
                value = list(map(self.expression, value))
            elif isinstance(value, ast.expr):
                value = self.expression(value)
            setattr(node, field, value)
        return node

    def _branches(
        self, test: ast.expr, body: list[ast.stmt] | None, orelse: list[ast.stmt], needed: Names
    ) -> list[ast.stmt]:
        """With no body, this is the guard on code after a jump."""
        number, blocks = next(self.numbers), [body or [], orelse]
        jumps = body is None or syntax.always_jumps(body), syntax.always_jumps(orelse)
        places = places_set_in([*blocks[0], *orelse], self.globals) if self.sets_places else []
        first, second = map(self.block, blocks)
        state = self._state([*first, *second], needed, places)
        functions = [
            self._function(f"if_body_{number}", first),
            self._function(f"else_body_{number}", second),
        ]
        extra = {"jumps": ast.Tuple([*map(ast.Constant, jumps)], ast.Load())} if any(jumps) else {}
        call = runtime("if_stmt", test, *(name(each.name) for each in functions), state, **extra)
        return [*functions, ast.Expr(call)]

    def _loop(self, node: ast.While | ast.For) -> list[ast.stmt]:
        number, always = next(self.numbers), self.liveness.always(node)
        loop = Loop(f"{RUNTIME}continue_{number}", f"{RUNTIME}break_{number}")
        stops, skips = (syntax.jumps_in(node.body, x) for x in (ast.Break | ast.Return, _JUMPS))
        needed = self.liveness.each_trip[node] | self.liveness.after[node] | always
        target = [node.target] if isinstance(node, ast.For) else []
        places = places_set_in([*target, *node.body], self.globals)
        options = _loop_options(node.body)
        if stops and isinstance(node, ast.For) and (lists := appended_to(node.body)):
            options["lists"] = deferred(ast.Tuple(lists, ast.Load()))
        read_inside = read(node) | always
        self.loops.append(loop)
        body = [assignment([loop.skip], ast.Constant(False))] * skips + self.block(node.body)
        self.loops.pop()
        if isinstance(node, ast.For):
            body.insert(0, ast.Assign([node.target], name(f"{RUNTIME}item")))
            functions = [self._function(f"loop_body_{number}", body, f"{RUNTIME}item")]
            start = [self.expression(node.iter), name(functions[0].name)]
        else:
            test = self._function(f"loop_test_{number}", [ast.Return(self.expression(node.test))])
            functions = [test, self._function(f"loop_body_{number}", body)]
            start = [name(each.name) for each in functions]
        state = self._state([s for each in functions for s in each.body], needed, places, loop.stop)
        if read_later := sorted(self.liveness.after[node] & _set_in(body)):
            options["read_later"] = ast.Constant(" ".join(read_later))
        if only_set := sorted(set(read_later) - read_inside):
            options["only_set"] = ast.Constant(" ".join(only_set))
        if stops:
            options["stopped"] = deferred(name(loop.stop))
        kind = "for_stmt" if isinstance(node, ast.For) else "while_stmt"
        call = ast.Expr(runtime(kind, *start, state, **options))
        otherwise = self._unless(loop.stop, node.orelse) if stops else self.block(node.orelse)
        setup = [assignment([loop.stop], ast.Constant(False))] * stops
        return [*setup, *functions, call, *otherwise]

    def _function(self, title: str, body: list[ast.stmt], *parameters: str) -> ast.FunctionDef:
        names = _set_in(body)
        self.shared |= names - self.globals
        body = [*self._declarations(names & self.globals, names - self.globals), *body]
        function: Any = ast.parse(f"def {RUNTIME}{title}({', '.join(parameters)}): pass").body[0]
        for node in ast.walk(function):
            vars(node).pop("lineno", None)
        function.body = body or [ast.Pass()]
        return function

    def _state(
        self, body: list[ast.stmt], needed: Names, places: list[ast.expr], own_flag: str = ""
    ) -> ast.expr:
        """`State(lambda: (every variable that is set), "those to carry out", *places)`."""
        names = _set_in(body) - self.globals
        carried = names & {*needed, *self._flags(), RESULT, own_flag}
        variables = deferred(ast.Tuple([name(each) for each in sorted(names)], ast.Load()))
        return runtime("State", variables, ast.Constant(" ".join(sorted(carried))), *places)


def _set_in(body: Sequence[ast.stmt]) -> Names:
    """The variables that converted code sets, itself or through the blocks that it defines."""
    inside = list(walk(*body))
    blocks = [x for x in inside if isinstance(x, ast.FunctionDef) and x.name.startswith(RUNTIME)]
    deeper = (declared(block.body, ast.Nonlocal) for block in blocks)
    return (assigned(body) - {block.name for block in blocks}).union(*deeper)


_LOOP_OPTIONS = "parallel_iterations", "swap_memory", "maximum_iterations", "shape_invariants"


def _loop_options(body: Sequence[ast.stmt]) -> dict[str, ast.expr]:
    """The arguments of a `set_loop_options` call that opens the body."""
    match body[0]:
        case ast.Expr(value=ast.Call(func=function, args=args, keywords=keywords)):
            if ast.unparse(function).rpartition(".")[2] == "set_loop_options":
                given = [*zip(_LOOP_OPTIONS, args, strict=False)]
                given += [(each.arg or "", each.value) for each in keywords]
                pairs = [(ast.Constant(name), copy.deepcopy(value)) for name, value in given]
                return {"options": deferred(ast.Dict([k for k, _ in pairs], [v for _, v in pairs]))}
    return {}
