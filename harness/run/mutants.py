"""Small faults to plant in a port's source."""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from types import CodeType

_COMPARISONS: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
    ast.Lt: (ast.LtE, ast.GtE),
    ast.LtE: (ast.Lt, ast.Gt),
    ast.Gt: (ast.GtE, ast.LtE),
    ast.GtE: (ast.Gt, ast.Lt),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
    ast.NotIn: (ast.In,),
    ast.Is: (ast.IsNot,),
    ast.IsNot: (ast.Is,),
}
_OPERATORS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Add,
    ast.Div: ast.Mult,
    ast.LShift: ast.RShift,
    ast.RShift: ast.LShift,
    ast.BitAnd: ast.BitOr,
    ast.BitOr: ast.BitAnd,
    ast.BitXor: ast.BitOr,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_DIVISIONS: dict[str, type[ast.operator]] = {"div": ast.FloorDiv, "rem": ast.Mod}
_WRAPS = {f"{sign}{bits}" for sign in "su" for bits in (8, 16, 32, 64)}

Change = tuple[ast.AST, str]
"""What a node becomes, and how that is described if not by its source."""


def _number(name: str, *arguments: ast.expr) -> ast.expr:
    """A call of one of harness.numbers' functions, whatever the port has imported."""
    module = ast.parse("__import__('harness.numbers').numbers", mode="eval").body
    return ast.Call(ast.Attribute(module, name, ast.Load()), list(arguments), [])


def _with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _called(node: ast.AST) -> str:
    function = node.func if isinstance(node, ast.Call) else None
    return (
        function.id if isinstance(function, ast.Name) else function.attr if isinstance(function, ast.Attribute) else ""
    )


def _changes(node: ast.AST, draws: Collection[tuple[int, int]]) -> Iterator[Change]:
    match node:
        case ast.Compare(ops=ops):
            for n, op in enumerate(ops):
                yield from (
                    (_with(node, ops=[*ops[:n], other(), *ops[n + 1 :]]), "") for other in _COMPARISONS[type(op)]
                )
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value), ""
        case ast.Constant(value=int(value)):
            yield from ((ast.Constant(value + step), "") for step in (1, -1))
        case ast.Constant(value=float(value)):
            yield ast.Constant(value * 1.001 or 0.001), ""
        case ast.BinOp(op=ast.FloorDiv() | ast.Mod() as op):
            name = "div" if isinstance(op, ast.FloorDiv) else "rem"
            yield _number(name, node.left, node.right), f"{name}(...), which truncates"
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op) if type(op) in _OPERATORS:
            yield _with(node, op=_OPERATORS[type(op)]()), ""
        case ast.UnaryOp(op=ast.Not() | ast.USub()):
            yield node.operand, ""
        case ast.Call(args=[a, b]) if _called(node) in _DIVISIONS:
            yield ast.BinOp(a, _DIVISIONS[_called(node)](), b), ""
        case ast.Call(args=[a]) if _called(node) in _WRAPS:
            other = {"s": "u", "u": "s"}[_called(node)[0]] + _called(node)[1:]
            yield from ((a, ""), (_number(other, a), f"{other}(...)"))
    if isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) in draws:
        yield ast.Constant(0), "0, with no draw"
        yield ast.Subscript(ast.Tuple([node, node], ast.Load()), ast.Constant(1), ast.Load()), "two draws"
    if isinstance(node, ast.AugAssign) or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)):
        yield ast.Pass(), "nothing"
    if isinstance(node, ast.Assign) and not isinstance(node.targets[0], ast.Name | ast.Tuple):
        yield ast.Pass(), "nothing"


@dataclass
class Mutant:
    line: int
    function: str
    """Empty outside any function."""
    change: str
    _holder: object
    _key: str | slice
    _new: object

    def compile(self, tree: ast.Module, path: str) -> CodeType:
        old = self._swap(self._new)
        try:
            return compile(ast.fix_missing_locations(tree), path, "exec", dont_inherit=True)
        finally:
            self._swap(old)

    def _swap(self, new: object) -> object:
        if isinstance(self._key, slice) and isinstance(self._holder, list) and isinstance(new, list):
            old, self._holder[self._key] = self._holder[self._key], new
            return old
        old_node = getattr(self._holder, str(self._key))
        setattr(self._holder, str(self._key), new)
        return old_node


def _brief(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    return text if len(text) < 70 else text[:66] + " ..."


def mutants(node: ast.AST, draws: Collection[tuple[int, int]], function: str = "") -> Iterator[Mutant]:
    """`draws` has the line and column at which each call that makes a draw ends."""
    function = node.name if isinstance(node, ast.FunctionDef) else function
    if isinstance(node, ast.Assert | ast.Raise):
        return

    def draws_in(statement: ast.AST) -> bool:
        return any(isinstance(n, ast.Call) and (n.end_lineno, n.end_col_offset) in draws for n in ast.walk(statement))

    for name, value in ast.iter_fields(node):
        if name in ("annotation", "returns", "decorator_list", "bases"):
            continue
        children = value if isinstance(value, list) else [value]
        for n, child in enumerate(children):
            if not isinstance(child, ast.AST):
                continue
            line = getattr(child, "lineno", 0)
            for new, description in _changes(child, draws):
                change = f"{_brief(child)}  ->  {description or _brief(new)}"
                if isinstance(child, ast.Constant):
                    change += f"  in  {_brief(node)}"
                place = (value, slice(n, n + 1), [new]) if isinstance(value, list) else (node, name, new)
                yield Mutant(line, function, change, *place)
            following = children[n + 1] if n + 1 < len(children) else None
            if (
                isinstance(child, ast.Assign | ast.AugAssign | ast.Expr)
                and following
                and draws_in(child)
                and draws_in(following)
            ):
                change = f"{_brief(child)}  ->  moved after the next draw"
                yield Mutant(line, function, change, value, slice(n, n + 2), [following, child])
            yield from mutants(child, draws, function)
