"""Rewrites the user's functions, statement by statement."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any

from ....support.excerpts import running_source
from ....support.rewriting import changed_tree, rewritten_code
from ..sites import Line
from . import syntax
from .expressions import ExpressionRewriter
from .syntax import Definition, FunctionNode

_MUST_RETURN_PLAIN = ("__bool__", "__index__", "__int__", "__float__", "__hash__", "__bytes__")
"""Python refuses a symbolic result from these methods."""


@dataclass
class _Scope:
    """The function that is being rewritten."""

    node: FunctionNode
    variables: frozenset[str]
    """Its own, and those of the functions around it."""
    reads: Counter[str] = field(default_factory=Counter)
    outer_names: frozenset[str] = frozenset()
    """The names that it declares `global` or `nonlocal`."""


class Rewriter(ExpressionRewriter):
    """Rewrites each function of one file. The code outside functions is never run again, and so does not matter."""

    def __init__(self, file: str, tree: ast.Module) -> None:
        super().__init__(file, syntax.bound_names(ast.walk(tree)))
        self._scope: _Scope | None = None
        self._guards = 0

    def module(self, tree: ast.Module) -> ast.Module:
        """Rewrite all the functions in a file's tree."""
        self._find_functions(tree)
        return tree

    def _find_functions(self, node: ast.AST) -> None:
        outer_class = self._class_name
        if isinstance(node, ast.ClassDef):
            self._class_name = node.name
        for child in ast.iter_child_nodes(node):
            if isinstance(child, FunctionNode):
                for outside in [child.args, *getattr(child, "decorator_list", ())]:
                    self._find_functions(ast.Expr(outside))  # type: ignore[arg-type]
                self._function(child)
            else:
                self._find_functions(child)
        self._class_name = outer_class

    # Functions.

    def _function(self, node: FunctionNode) -> None:
        outer = self._scope
        enclosed = outer.variables if outer else frozenset()
        written = deepcopy(node)
        definition = Definition(written, Line(self._file, node.lineno), syntax.is_straight(node), enclosed)
        declarations = [each for each in ast.walk(node) if isinstance(each, ast.Global | ast.Nonlocal)]
        outer_names = frozenset(name for each in declarations for name in each.names)
        self._scope = _Scope(node, enclosed | syntax.variables_of(node), Counter(syntax.names_read(node)), outer_names)
        entry = self.call("enter", self.constant(definition))
        if isinstance(node, ast.Lambda):
            node.body = ast.BoolOp(ast.Or(), [entry, self.rewritten(node.body)])
        else:
            docstring = node.body[:1] if ast.get_docstring(node) is not None else []
            node.body = [*docstring, ast.Expr(entry), *self._block(node.body[len(docstring) :])]
        self._scope = outer

    def visit_FunctionDef(self, node: FunctionNode) -> ast.AST:
        node.args.defaults = [self.rewritten(default) for default in node.args.defaults]
        node.args.kw_defaults = [default and self.rewritten(default) for default in node.args.kw_defaults]
        if isinstance(node, ast.FunctionDef):
            node.decorator_list = [
                ast.copy_location(self.call("callee", self.rewritten(each)), each) for each in node.decorator_list
            ]
        self._function(node)
        return node

    visit_Lambda = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        self._find_functions(node)
        return node

    # Statements.

    def _block(self, statements: Sequence[ast.stmt]) -> list[ast.stmt]:
        rewritten: list[ast.stmt] = []
        for statement in _with_returns_joined(list(statements)):
            for each in [ast.Expr(self.call("at", self.line(statement))), *self._statement(statement)]:
                rewritten.append(ast.copy_location(each, statement))
        return rewritten

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.If() if syntax.only_assigns(node):
                return list(self._guarded_branch(node, None, self._startable(node)))
            case ast.If() | ast.While():
                test = self.call("at", self.line(node), ast.Constant(True))
                node.test = ast.BoolOp(ast.And(), [test, self.test(node.test)])
            case ast.For():
                node.target, node.iter = self.rewritten(node.target), self.iterated(node.iter)
            case ast.Match():
                return [self._match(node)]
            case ast.AugAssign(target=ast.Name(id=name)):
                node.value = self.operand(node.op, node.value)
                return [ast.Expr(self.call("in_place", ast.Name(name, ast.Load()))), node]
            case ast.AugAssign():
                node.target, node.value = self.visit(node.target), self.operand(node.op, node.value)
                return [node]
            case _:
                return [self._other_statement(node)]
        node.body, node.orelse = self._block(node.body), self._block(node.orelse)
        return [node]

    def _other_statement(self, node: ast.stmt) -> ast.stmt:
        assert self._scope
        if isinstance(node, ast.AnnAssign):
            node.target, node.value = self.visit(node.target), node.value and self.rewritten(node.value)
        elif isinstance(node, ast.Assert):
            node.test, node.msg = self.test(node.test), node.msg and self.rewritten(node.msg)
        else:
            node = self.visit(node)
        if isinstance(node, ast.Return) and node.value and getattr(self._scope.node, "name", "") in _MUST_RETURN_PLAIN:
            node.value = self.call("plain", node.value)
        return node

    def generic_visit(self, node: ast.AST) -> ast.AST:
        """Rewrite the blocks of any other compound statement, such as `with` or `try`, as blocks."""
        blocks: dict[str, Any] = {}
        for name, value in ast.iter_fields(node):
            if isinstance(value, list) and value and isinstance(value[0], ast.stmt):
                blocks[name] = value
                setattr(node, name, [])
        super().generic_visit(node)
        for name, statements in blocks.items():
            setattr(node, name, self._block(statements))
        return node

    def _match(self, node: ast.Match) -> ast.stmt:
        node.subject = self.rewritten(node.subject)
        patterns = [each for case in node.cases for each in ast.walk(case.pattern)]
        if any(isinstance(each, ast.MatchSingleton) and each.value is not None for each in patterns):
            node.subject = self.call("matched", node.subject)
        for case in node.cases:
            case.guard = case.guard and self.test(case.guard)
            case.body = self._block(case.body)
        return node

    # An `if` that only assigns becomes a row of assignments, each under a *guard* that says whether it is reached.

    def _startable(self, branch: ast.If) -> set[str]:
        """Return the variables that may get their first value even in a world where their assignment is not reached."""
        assert self._scope
        inside = Counter(syntax.names_read(branch))
        startable = set()
        for name in syntax.bound_names(ast.walk(branch)) - self._scope.outer_names:
            is_set = syntax.sets_before_use([branch], name)
            if is_set or (is_set is not None and inside[name] == self._scope.reads[name]):
                startable.add(name)
        return startable

    def _guard(self, value: ast.expr) -> tuple[ast.stmt, ast.Name]:
        self._guards += 1
        name = f"__twinrun_guard_{self._guards}__"
        return ast.Assign([ast.Name(name, ast.Store())], value), ast.Name(name, ast.Load())

    def _guarded_branch(self, node: ast.If, outer: ast.Name | None, startable: set[str]) -> Iterator[ast.stmt]:
        chain = _as_one_assignment(node)
        if chain:
            yield from self._guarded([chain], outer, startable) if outer else self._statement(chain)
            return
        test = self.test(node.test)
        definition, guard = self._guard(self.call("both", outer, self.way(test)) if outer else test)
        yield definition
        yield from self._guarded(node.body, guard, startable)
        if node.orelse:
            otherwise = self.call("negation", guard)
            definition, guard = self._guard(self.call("both", outer, self.way(otherwise)) if outer else otherwise)
            yield definition
            yield from self._guarded(node.orelse, guard, startable)

    def _guarded(self, statements: Sequence[ast.stmt], guard: ast.Name, startable: set[str]) -> Iterator[ast.stmt]:
        for statement in statements:
            if isinstance(statement, ast.If):
                yield from self._guarded_branch(statement, guard, startable)
            elif assignment := syntax.as_assignment(statement):
                yield ast.copy_location(self._guarded_assignment(statement, *assignment, guard, startable), statement)

    def _guarded_assignment(
        self, statement: ast.stmt, target: ast.expr, value: ast.expr, guard: ast.Name, startable: set[str]
    ) -> ast.stmt:
        if isinstance(statement, ast.AugAssign):
            operator = ast.Constant(type(statement.op).__name__)
            new = self.call("updated", self.rewritten(_loaded(target)), operator, self.operand(statement.op, value))
        else:
            new = self.rewritten(value)
        may_start = ast.Constant(isinstance(target, ast.Name) and target.id in startable)
        test = self.call("assigns", guard, self.way(new), self.way(self._old(_loaded(target))), may_start)
        return ast.If(test, [ast.Assign([self.rewritten(target)], self.call("assigned"))], [])

    def _old(self, place: ast.expr) -> ast.expr:
        """Return the expression for what a place holds before it is assigned to."""
        match place:
            case ast.Tuple():
                return ast.Tuple([self._old(each) for each in place.elts], ast.Load())
            case ast.Attribute():
                return self.call("old_attribute", self.rewritten(place.value), self.attribute_name(place))
            case ast.Subscript():
                return self.call("old_item", self.rewritten(place.value), self.rewritten(place.slice))
        return place


def _loaded(target: ast.expr) -> ast.expr:
    """Return a copy of an assignment's target that reads it."""
    copy = deepcopy(target)
    for each in (copy, *syntax.targets_in(copy)):
        each.ctx = ast.Load()  # type: ignore[attr-defined]
    return copy


def _as_one_assignment(node: ast.stmt) -> ast.Assign | None:
    """Return `x = a if c else b` for an `if` whose every way assigns to just that one place."""
    if isinstance(node, ast.Assign):
        return node
    if not isinstance(node, ast.If) or len(node.body) != 1 or len(node.orelse) != 1:
        return None
    first, second = _as_one_assignment(node.body[0]), _as_one_assignment(node.orelse[0])
    if first is None or second is None or ast.dump(first.targets[0]) != ast.dump(second.targets[0]):
        return None
    value = ast.copy_location(ast.IfExp(node.test, first.value, second.value), node)
    return ast.copy_location(ast.Assign(first.targets, value), node)


def _with_returns_joined(statements: list[ast.stmt]) -> list[ast.stmt]:
    """Turn `if c: return a` and a `return b` after it, at the end of a block, into `return a if c else b`."""
    while statements:
        branch, rest = statements[-1], []
        if not isinstance(branch, ast.If) and len(statements) > 1:
            branch, rest = statements[-2], statements[-1:]
        if not isinstance(branch, ast.If) or bool(branch.orelse) == bool(rest):
            break
        first, second = _returned(branch.body), _returned(branch.orelse or rest)
        if first is None or second is None:
            break
        value = ast.copy_location(ast.IfExp(branch.test, first, second), branch)
        statements = [*statements[: -1 - len(rest)], ast.copy_location(ast.Return(value), branch)]
    return statements


def _returned(statements: list[ast.stmt]) -> ast.expr | None:
    """Return the simple expression that a block returns, if it does nothing else."""
    match _with_returns_joined(statements):
        case [ast.Return(value=ast.expr() as value)] if syntax.is_simple(value):
            return value
    return None


def replacements(file: str) -> dict[CodeType, CodeType]:
    """Return the rewritten code for the code of each function in a file. It is empty if the file cannot be read."""
    try:
        found = dict(_of_text(file, running_source(file)))
    except (OSError, SyntaxError, ValueError, RecursionError):
        return {}
    tree = changed_tree(file)
    if tree:
        found.update(_of_tree(file, deepcopy(tree)))
    return found


@lru_cache(maxsize=256)
def _of_text(file: str, text: bytes | str) -> dict[CodeType, CodeType]:
    return _of_tree(file, ast.parse(text, file))


def _of_tree(file: str, tree: ast.Module) -> dict[CodeType, CodeType]:
    rewriter = Rewriter(file, tree)
    return {old: rewriter.with_constants(new) for old, new in rewritten_code(tree, file, rewriter.module).items()}
