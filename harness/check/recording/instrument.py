"""Rewrites the syntax tree of a port so that each of its decisions reports its outcome."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, cast

PROBE = "__twinrun_decide__"
"""The function that instrumented code calls with the number of a decision and its value."""
_LONGEST_TEXT = 70


@dataclass
class PortDecision:
    """An expression whose value chooses among a few outcomes."""

    node: ast.expr
    outcomes: dict[object, tuple[str, list[ast.AST]]]
    """For each outcome, its description and the code that runs only then."""
    outcome_of: Callable[[Any], object] = bool
    seen: set[object] = field(default_factory=set)


def _text(node: ast.AST) -> str:
    text = ast.unparse(node)
    if len(text) > _LONGEST_TEXT:
        text = text[: _LONGEST_TEXT - 4] + " ..."
    return f"`{text}`"


class Instrumenter(ast.NodeTransformer):
    """Wraps each decision in a call of the probe, which notes its outcome and hands its value on."""

    def __init__(self) -> None:
        self.decisions: list[PortDecision] = []

    def _probed(self, node: ast.expr, decision: PortDecision) -> ast.expr:
        self.decisions.append(decision)
        call = ast.Call(ast.Name(PROBE, ast.Load()), [ast.Constant(len(self.decisions) - 1), node], [])
        return ast.copy_location(call, node)

    def _test(self, node: ast.expr, if_true: Iterable[ast.AST] = (), if_false: Iterable[ast.AST] = ()) -> ast.expr:
        """Instrument an expression that is used for its truth."""
        if isinstance(node, ast.Constant):
            return node
        if isinstance(node, ast.BoolOp):
            node.values = [self._test(value, if_true, if_false) for value in node.values]
            return node
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            node.operand = self._test(node.operand, if_false, if_true)
            return node
        written = deepcopy(node)
        outcomes: dict[object, tuple[str, list[ast.AST]]] = {
            True: (f"{_text(written)} is true", [*map(deepcopy, if_true)]),
            False: (f"{_text(written)} is false", [*map(deepcopy, if_false)]),
        }
        if isinstance(node, ast.Compare):
            self.generic_visit(node)
            self._probe_members(node, cast(ast.Compare, written))
        else:
            node = self.visit(node)
        return self._probed(node, PortDecision(written, outcomes))

    def _probe_members(self, node: ast.Compare, written: ast.Compare) -> None:
        """In `x in (1, 2, 3)`, each member is a decision of its own."""
        members = node.comparators[0]
        if isinstance(node.ops[0], ast.In | ast.NotIn) and isinstance(members, ast.Tuple | ast.List | ast.Set):
            self._probe_values(node, "left", written.left, members.elts)

    def _probe_values(self, holder: ast.AST, name: str, subject: ast.expr, values: Iterable[ast.expr]) -> None:
        outcomes: dict[object, tuple[str, list[ast.AST]]] = {}
        for value in values:
            try:
                number = ast.literal_eval(value)
            except ValueError:
                continue
            if isinstance(number, int):
                outcomes[number] = f"{_text(subject)} is {number}", [value]
        if outcomes:
            decision = PortDecision(
                subject, outcomes, lambda value: value if isinstance(value, int) and value in outcomes else None
            )
            setattr(holder, name, self._probed(getattr(holder, name), decision))

    def visit_If(self, node: ast.If) -> ast.AST:
        return self._branching(node, node.body, node.orelse)

    def visit_While(self, node: ast.While) -> ast.AST:
        return self._branching(node, node.body, node.orelse)

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        return self._branching(node, [node.body], [node.orelse])

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return self._branching(node, [], [ast.Raise()])

    def _branching(
        self, node: ast.If | ast.While | ast.IfExp | ast.Assert, if_true: Iterable[ast.AST], if_false: Iterable[ast.AST]
    ) -> ast.AST:
        test = self._test(node.test, list(if_true), list(if_false))
        node.test = ast.Constant(True)  # so that it is not visited twice
        self.generic_visit(node)
        node.test = test
        return node

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.iter = self.visit(node.iter)
        node.ifs = [self._test(test) for test in node.ifs]
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        return self._test(node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        *tested, last = node.values
        node.values = [*map(self._test, tested), self.visit(last)]
        return node

    def visit_Match(self, node: ast.Match) -> ast.AST:
        subject = deepcopy(node.subject)
        self.generic_visit(node)
        values = [
            each.value for case in node.cases for each in ast.walk(case.pattern) if isinstance(each, ast.MatchValue)
        ]
        self._probe_values(node, "subject", subject, values)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """`min(a, b)` and `max(a, b)` choose too, and `{1: a}.get(x)` does."""
        written = deepcopy(node)
        self.generic_visit(node)
        function = node.func
        if isinstance(function, ast.Attribute) and isinstance(function.value, ast.Dict) and node.args:
            holder = ast.Expr(node.args[0])
            self._probe_values(holder, "value", written.args[0], filter(None, function.value.keys))
            node.args[0] = holder.value
        is_plain = len(node.args) == 2 and not node.keywords and not any(isinstance(a, ast.Starred) for a in node.args)
        if isinstance(function, ast.Name) and function.id in ("min", "max") and is_plain:
            outcomes: dict[object, tuple[str, list[ast.AST]]] = {
                way: (f"the {word} argument of {_text(written)} is the smaller", [])
                for way, word in ((-1, "first"), (1, "second"))
            }
            pair = self._probed(ast.Tuple(node.args, ast.Load()), PortDecision(written, outcomes, _order))
            node.args = [ast.Starred(pair, ast.Load())]
        return node


def _order(pair: tuple[Any, Any]) -> int:
    if pair[0] < pair[1]:
        return -1
    return int(bool(pair[1] < pair[0]))
