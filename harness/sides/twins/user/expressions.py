"""Rewrites the user's expressions as calls of the runtime."""

from __future__ import annotations

import ast
from copy import deepcopy
from types import CodeType
from typing import Any

from ....support.rewriting import ADDED
from ..sites import Line
from .runtime import RUNTIME
from .syntax import is_repeatable, is_simple

_BITWISE = (ast.BitAnd, ast.BitOr, ast.BitXor)
_MARK = "\0twinrun constant "
_COMPARISONS: dict[type[ast.cmpop], tuple[str, bool]] = {
    ast.Eq: ("equal", False),
    ast.NotEq: ("unequal", False),
    ast.Is: ("identical", False),
    ast.IsNot: ("identical", True),
    ast.In: ("contains", False),
    ast.NotIn: ("contains", True),
}
"""For each operator that Python may not be left to, the runtime's method and whether its result is negated."""


def is_rewritable(comparison: ast.Compare) -> bool:
    """Say whether a comparison can be taken apart, or else has only operators that Python may be left to."""
    return _can_be_split(comparison) or not any(type(operator) in _COMPARISONS for operator in comparison.ops)


def _can_be_split(comparison: ast.Compare) -> bool:
    return len(comparison.ops) == 1 or all(map(is_simple, comparison.comparators))


class ExpressionRewriter(ast.NodeTransformer):
    """Rewrites the expressions of one file. `shadowed` has each name that the file binds, and so may be no builtin."""

    def __init__(self, file: str, shadowed: set[str]) -> None:
        self._file = file
        self._shadowed = shadowed
        self._constants: dict[str, object] = {}
        self._runtime = self.constant(RUNTIME).value
        self._class_name = ""
        """That of the innermost class around the code, with which Python changes private names."""

    # Making nodes.

    def constant(self, value: object) -> ast.Constant:
        """Return the node for any object. It holds a mark, which `with_constants` replaces."""
        mark = f"{_MARK}{len(self._constants)}"
        self._constants[mark] = value
        return ast.Constant(mark)

    def with_constants(self, code: CodeType) -> CodeType:
        """Put the objects that `constant` was given into compiled code."""

        def replaced(constant: Any) -> Any:
            if isinstance(constant, CodeType):
                return self.with_constants(constant)
            return self._constants.get(constant, constant) if type(constant) is str else constant

        return code.replace(co_consts=tuple(map(replaced, code.co_consts)))

    def call(self, method: str, *arguments: ast.expr) -> ast.expr:
        """Return a call of one of the runtime's methods."""
        return ast.Call(ast.Attribute(ast.Constant(self._runtime), method, ast.Load()), list(arguments), [])

    def way(self, body: ast.expr, *parameters: str) -> ast.expr:
        """Return a lambda."""
        positional = [ast.arg(name) for name in parameters]
        return ast.Lambda(ast.arguments([], positional, None, [ast.arg(ADDED)], [ast.Constant(None)], None, []), body)

    def line(self, node: ast.expr | ast.stmt) -> ast.Constant:
        """Return the node for the line of another."""
        return self.constant(Line(self._file, node.lineno))

    def attribute_name(self, node: ast.Attribute) -> ast.Constant:
        """Return the node for an attribute's name, as Python would look it up."""
        owner = self._class_name.lstrip("_")
        if owner and node.attr.startswith("__") and not node.attr.endswith("__"):
            return ast.Constant(f"_{owner}{node.attr}")
        return ast.Constant(node.attr)

    def rewritten(self, node: ast.expr) -> ast.expr:
        """Return an expression rewritten. The node that is given may be altered."""
        result: ast.expr = self.visit(node)
        return ast.copy_location(result, node) if hasattr(node, "lineno") else result

    def test(self, node: ast.expr) -> ast.expr:
        """Return an expression rewritten to give its truth."""
        if isinstance(node, ast.BoolOp):
            first, *others = node.values
            result = self.test(first)
            for other in others:
                if is_simple(other):
                    method = "both" if isinstance(node.op, ast.And) else "one_of"
                    result = self.call(method, result, self.way(self.test(other)))
                else:
                    result = ast.BoolOp(node.op, [result, self.test(other)])
            return result
        return self.call("truth", self.rewritten(node))

    def _builtin_call(self, node: ast.expr, *names: str) -> ast.Call | None:
        """Return the node if it is a call of one of these builtins, with only plain positional arguments."""
        if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)) or node.keywords:
            return None
        if node.func.id not in names or not self._shadowed.isdisjoint((node.func.id, "*")):
            return None
        return node if node.args and not any(isinstance(each, ast.Starred) for each in node.args) else None

    def iterated(self, node: ast.expr) -> ast.expr:
        """Return what a loop goes through, rewritten."""
        if call := self._builtin_call(node, "range"):
            return self.call("counting", *map(self.rewritten, call.args))
        return self.rewritten(node)

    # Branches.

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        can_merge = is_simple(node.body) and is_simple(node.orelse)
        test, body, orelse = self.test(node.test), self.rewritten(node.body), self.rewritten(node.orelse)
        if can_merge:
            return self.call("choice", test, self.way(body), self.way(orelse))
        return ast.IfExp(test, body, orelse)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        method = "conjunction" if isinstance(node.op, ast.And) else "disjunction"
        first, *others = node.values
        rest = others[0] if len(others) == 1 else ast.BoolOp(node.op, others)
        if is_simple(rest):
            return self.call(method, self.rewritten(first), self.way(self.rewritten(rest)))
        return ast.BoolOp(node.op, [self.rewritten(first), self.rewritten(rest)])

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return self.call("negation", self.test(node.operand))
        return self.generic_visit(node)

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        node.target = self.rewritten(node.target)
        node.iter = self.iterated(node.iter)
        node.ifs = [self.test(test) for test in node.ifs]
        return node

    # Operators.

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        is_bitwise = isinstance(node.op, _BITWISE)
        node.left = self.operand(node.op, node.left) if is_bitwise else self.rewritten(node.left)
        node.right = self.operand(node.op, node.right)
        return node

    def operand(self, operator: ast.operator, node: ast.expr) -> ast.expr:
        """Return the right operand of an operator, or either of a bitwise one, rewritten."""
        if isinstance(operator, _BITWISE) and not isinstance(node, ast.Constant):
            return self.call("bitwise", self.rewritten(node))
        if isinstance(operator, ast.LShift | ast.Pow) and not isinstance(node, ast.Constant):
            return self.call("count" if isinstance(operator, ast.LShift) else "exponent", self.rewritten(node))
        return self.rewritten(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if not _can_be_split(node):
            return self.generic_visit(node)
        return self._chain(node.left, node.ops, node.comparators, depth=0)

    def _chain(self, left: ast.expr, operators: list[ast.cmpop], others: list[ast.expr], depth: int) -> ast.expr:
        """Rewrite `a < b < c` as `a < b and b < c`, in which `b` is evaluated once."""
        middle, *later = others
        if not later:
            return self._comparison(left, operators[0], middle)
        if is_repeatable(middle):
            rest = self._chain(deepcopy(middle), operators[1:], later, depth + 1)
            return self.call("conjunction", self._comparison(left, operators[0], middle), self.way(rest))
        names = [f"__twinrun_{role}_{depth}__" for role in ("left", "middle")]
        ours, theirs = (ast.Name(name, ast.Load()) for name in names)
        body = self._chain(ours, operators, [theirs, *later], depth)
        return ast.Call(self.way(body, *names), [self.rewritten(left), self.rewritten(middle)], [])

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> ast.expr:
        is_about_none = isinstance(right, ast.Constant) and right.value is None
        if type(operator) not in _COMPARISONS or (is_about_none and isinstance(operator, ast.Is | ast.IsNot)):
            return ast.Compare(self.rewritten(left), [operator], [self.rewritten(right)])
        method, is_negated = _COMPARISONS[type(operator)]
        operands = [left, right]
        if method == "contains" and (call := self._builtin_call(right, "range")):
            method, operands = "in_range", [left, *call.args]
        result = self.call(method, *map(self.rewritten, operands))
        return self.call("negation", result) if is_negated else result

    # Objects.

    def visit_Dict(self, node: ast.Dict) -> ast.AST:
        self.generic_visit(node)
        if None in node.keys or (node.keys and all(isinstance(key, ast.Constant) for key in node.keys)):
            return node
        items = zip(filter(None, node.keys), node.values, strict=True)
        pairs: list[ast.expr] = [ast.Tuple([key, value], ast.Load()) for key, value in items]
        return self.call("new_dict", ast.List(pairs, ast.Load()))

    def visit_DictComp(self, node: ast.DictComp) -> ast.AST:
        self.generic_visit(node)
        return self.call("new_dict", ast.ListComp(ast.Tuple([node.key, node.value], ast.Load()), node.generators))

    def visit_Set(self, node: ast.Set) -> ast.AST:
        self.generic_visit(node)
        if all(isinstance(member, ast.Constant) for member in node.elts):
            return node
        return self.call("new_set", ast.List(node.elts, ast.Load()))

    def visit_SetComp(self, node: ast.SetComp) -> ast.AST:
        self.generic_visit(node)
        return self.call("new_set", ast.ListComp(node.elt, node.generators))

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        name = self.attribute_name(node)
        if isinstance(node.ctx, ast.Load):
            return self.call("attribute", self.rewritten(node.value), name)
        node.value = self.call("target", self.rewritten(node.value), name)
        return node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        self.generic_visit(node)
        node.value = self.call("items", node.value)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        line = self.line(node)
        folded = self._fold(node)
        if folded:
            return folded
        self.generic_visit(node)
        node.func = self.call("callee", node.func)
        return self.call("at", line, node)

    def _fold(self, node: ast.Call) -> ast.expr | None:
        """Rewrite `sum`, `any` or `all` of a generator so that its conditions need not be decided."""
        call = self._builtin_call(node, "sum", "any", "all")
        if not (call and len(call.args) == 1 and isinstance(call.args[0], ast.GeneratorExp)):
            return None
        assert isinstance(call.func, ast.Name)
        generator = call.args[0]
        *outer, loop = generator.generators
        if not all(map(is_simple, [generator.elt, *loop.ifs])):
            return None
        if call.func.id == "sum":
            if loop.ifs:
                generator.elt = ast.IfExp(_all_of(loop.ifs), generator.elt, ast.Constant(0))
                loop.ifs = []
            return None
        if outer or not isinstance(loop.target, ast.Name):
            return None
        # Both look for one element that settles the matter.
        is_any = call.func.id == "any"
        settles = generator.elt if is_any else ast.UnaryOp(ast.Not(), generator.elt)
        passes = self.call("negation", self.test(_all_of([*loop.ifs, settles])))
        result = self.call("for_all", self.rewritten(loop.iter), self.way(passes, loop.target.id))
        return self.call("negation", result) if is_any else result


def _all_of(tests: list[ast.expr]) -> ast.expr:
    return tests[0] if len(tests) == 1 else ast.BoolOp(ast.And(), tests)
