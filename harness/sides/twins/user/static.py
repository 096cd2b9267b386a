"""Reads one of the user's functions, and finds what no proof may rest on. It works from a list of what is safe."""

from __future__ import annotations

import ast
import builtins
import inspect
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ....numbers import float_model
from . import syntax
from .expressions import is_rewritable
from .kinds import CHANGING_METHODS, MUTABLE, is_users_class
from .syntax import Definition

_SAFE = (
    *(ast.FunctionDef, ast.Return, ast.Delete, ast.Assign, ast.AugAssign, ast.AnnAssign, ast.For, ast.While, ast.If),
    *(ast.Match, ast.Raise, ast.Assert, ast.Expr, ast.Pass, ast.Break, ast.Continue, ast.Nonlocal, ast.With),
    *(ast.BoolOp, ast.NamedExpr, ast.BinOp, ast.UnaryOp, ast.Lambda, ast.IfExp, ast.Dict, ast.Set, ast.ListComp),
    *(ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Yield, ast.YieldFrom, ast.Compare, ast.Call, ast.FormattedValue),
    *(ast.JoinedStr, ast.Constant, ast.Attribute, ast.Subscript, ast.Starred, ast.Name, ast.List, ast.Tuple, ast.Slice),
    *(ast.expr_context, ast.boolop, ast.operator, ast.unaryop, ast.cmpop, ast.comprehension, ast.keyword),
    *(ast.match_case, ast.pattern, ast.withitem),
)
_WORDS: dict[type, str] = {ast.ImportFrom: "import", ast.ClassDef: "class", ast.TryStar: "try", ast.alias: ""}
_UNKNOWN = object()

Obstacle = tuple[int, str]
"""A line, and the construct there."""


def obstacles_in(
    definition: Definition,
    module_names: Mapping[str, Any],
    kept: Mapping[str, Any],
    problem_with: Callable[[object], str | None],
) -> list[Obstacle]:
    """Return the obstacles in a function, not counting those in the functions within it.

    `kept` has the defaults of its parameters and the variables of its closure, if those outlive a run.
    `problem_with` names what is unsafe about a value.
    """
    return sorted(set(_Reader(definition, module_names, kept, problem_with).obstacles()))


class _Reader:
    def __init__(
        self,
        definition: Definition,
        module_names: Mapping[str, Any],
        kept: Mapping[str, Any],
        problem_with: Callable[[object], str | None],
    ) -> None:
        self._nodes = list(syntax.own_nodes(definition.node))
        self._problem_with = problem_with
        self._kept = kept
        variables = syntax.variables_of(definition.node) | definition.enclosed
        outer = {name: value for name, value in {**vars(builtins), **module_names}.items() if name not in variables}
        self._lasting = {**outer, **kept}
        """The values that outlive a run, by the names that the function knows them by."""
        self._aliases: dict[str, object] = {}
        """For each variable that is given a part of such a value, that value or the part."""
        decorators = getattr(definition.node, "decorator_list", ())
        if any(isinstance(each, ast.Name) and each.id == "classmethod" for each in decorators):
            self._aliases.update({each.arg: object for each in definition.node.args.args[:1]})
        for node in sorted(
            (each for each in self._nodes if isinstance(each, ast.Assign)), key=lambda each: each.lineno
        ):
            if (source := self._lasting_value(node.value)) is not _UNKNOWN:
                self._aliases.update({each.id: source for each in node.targets if isinstance(each, ast.Name)})

    def obstacles(self) -> Iterator[Obstacle]:
        for node in self._nodes:
            what = self._problem(node)
            if what:
                yield getattr(node, "lineno", 0), what

    def _problem(self, node: ast.AST) -> str | None:
        if not isinstance(node, _SAFE):
            word = _WORDS.get(type(node), type(node).__name__.lower())
            return f"`{word}`" if word and not isinstance(node, ast.ExceptHandler) else None
        match node:
            case ast.Name(ctx=ast.Load()) if node.id in self._lasting:
                return self._problem_with(self._lasting[node.id])
            case ast.With() if not all(map(self._sets_float_model, node.items)):
                return "`with`"
            case ast.Nonlocal() if not self._kept.keys().isdisjoint(node.names):
                return "`nonlocal`, for a variable that outlives the run"
            case ast.Compare() if not is_rewritable(node):
                return "a chain of comparisons with `==`, `is` or `in`"
            case ast.MatchClass() if not self._is_safe_pattern(node):
                return f"the pattern `{ast.unparse(node)}`"
        return self._write(node)

    def _sets_float_model(self, item: ast.withitem) -> bool:
        context = item.context_expr
        return isinstance(context, ast.Call) and self._lasting_value(context.func) is float_model

    def _is_safe_pattern(self, pattern: ast.MatchClass) -> bool:
        """A pattern that looks at attributes, or at a class that any object may pass for, could see a term."""
        cls = self._lasting_value(pattern.cls)
        if cls in (int, bool, float, str, bytes, tuple, list):
            return not pattern.kwd_attrs
        if not isinstance(cls, type) or not is_users_class(cls) or getattr(cls, "_is_protocol", False):
            return False
        return not any(name.startswith("_") for name in pattern.kwd_attrs)

    # Writes.

    def _write(self, node: ast.AST) -> str | None:
        if not isinstance(node, ast.Attribute | ast.Subscript):
            return None
        holder = self._lasting_value(node.value)
        if holder is not _UNKNOWN and not isinstance(node.ctx, ast.Load):
            return f"a write to `{ast.unparse(node)}`, which outlives the run"
        if isinstance(holder, MUTABLE) and isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS:
            return f"`{ast.unparse(node)}`, which changes something that outlives the run"
        return None

    def _lasting_value(self, node: ast.expr) -> Any:
        """Return the lasting value that an expression names, or else the innermost that it is known to be part of."""
        if isinstance(node, ast.Name):
            return self._lasting.get(node.id, self._aliases.get(node.id, _UNKNOWN))
        if not isinstance(node, ast.Attribute | ast.Subscript):
            return _UNKNOWN
        holder = self._lasting_value(node.value)
        if isinstance(node, ast.Attribute) and isinstance(holder, types.ModuleType | type):
            return inspect.getattr_static(holder, node.attr, holder)
        return holder
