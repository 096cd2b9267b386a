"""Lists the small faults that can be planted in the source of a port. Each one makes a *mutant* of the port."""

from __future__ import annotations

import ast
import copy
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import pairwise
from types import CodeType
from typing import NamedTuple

from ..support.rewriting import compile_changed

Position = tuple[int, int]
"""A line and a column of the source."""

_OTHER_COMPARISONS: dict[type[ast.cmpop], tuple[type[ast.cmpop], ...]] = {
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
_OTHER_OPERATOR: dict[type[ast.AST], type[ast.AST]] = {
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
_FLOORING_OPERATOR: dict[str, type[ast.operator]] = {"div": ast.FloorDiv, "rem": ast.Mod}
"""For each function of `harness.numbers` that truncates as C does, Python's operator that floors."""
_OTHER_SIGNEDNESS = {f"{sign}{bits}": f"{other}{bits}" for sign, other in ("su", "us") for bits in (8, 16, 32, 64)}
_FIELDS_LEFT_ALONE = ("annotation", "returns", "decorator_list", "bases")
_LONGEST_QUOTE = 70


class _Change(NamedTuple):
    """What one node can be turned into."""

    new: ast.AST
    description: str = ""
    """What to call the new node, where its source would not be clear."""


@dataclass(frozen=True)
class Mutant:
    """One fault: a new value for one field of one node of the syntax tree."""

    line: int
    function: str
    """The name of the function whose body has the fault, or "" if the fault is outside any function."""
    change: str
    """The old code and the new, for a person to read."""
    parent: ast.AST
    field: str
    new_value: object

    def compile(self, tree: ast.Module, path: str) -> CodeType:
        """Compile the tree that this mutant came from, with the fault in it. The tree is left as it was."""
        old_value = getattr(self.parent, self.field)
        setattr(self.parent, self.field, self.new_value)
        try:
            return compile_changed(ast.fix_missing_locations(tree), path)
        finally:
            setattr(self.parent, self.field, old_value)


def mutants(node: ast.AST, draws: Collection[Position], function: str = "") -> Iterator[Mutant]:
    """Yield the mutants of all that is inside a node. `draws` has the end of each call that makes a draw."""
    if isinstance(node, ast.Assert | ast.Raise):
        return
    for field, value in ast.iter_fields(node):
        if field in _FIELDS_LEFT_ALONE:
            continue
        # The default values of parameters are worked out with the code around the function, even if it never runs.
        owner = node.name if isinstance(node, ast.FunctionDef) and field == "body" else function
        if isinstance(value, ast.AST):
            for change in _changes(value, draws):
                yield Mutant(_line(value), owner, _describe(node, value, change), node, field, change.new)
            yield from mutants(value, draws, owner)
        elif isinstance(value, list):
            yield from _mutants_of_list(node, field, draws, owner)


def _mutants_of_list(node: ast.AST, field: str, draws: Collection[Position], function: str) -> Iterator[Mutant]:
    children = getattr(node, field)
    for index, (child, following) in enumerate(pairwise([*children, None])):
        if not isinstance(child, ast.AST):
            continue
        for change in _changes(child, draws):
            changed = [*children[:index], change.new, *children[index + 1 :]]
            yield Mutant(_line(child), function, _describe(node, child, change), node, field, changed)
        is_simple = isinstance(child, ast.Assign | ast.AugAssign | ast.Expr)
        if is_simple and following and _has_draw(child, draws) and _has_draw(following, draws):
            swapped = [*children[:index], following, child, *children[index + 2 :]]
            description = f"{_quote(child)}  ->  moved after the next draw"
            yield Mutant(_line(child), function, description, node, field, swapped)
        yield from mutants(child, draws, function)


def _changes(node: ast.AST, draws: Collection[Position]) -> Iterator[_Change]:
    if isinstance(node, ast.Constant):
        yield from _other_constants(node.value)
    elif isinstance(node, ast.Call):
        yield from _other_calls(node)
    else:
        yield from _other_operators(node)
    if _is_draw(node, draws):
        assert isinstance(node, ast.Call)
        yield _Change(ast.Constant(0), "0, with no draw")
        both = ast.Tuple([node, node], ast.Load())
        yield _Change(ast.Subscript(both, ast.Constant(1), ast.Load()), "two draws")
    if _can_be_left_out(node):
        yield _Change(ast.Pass(), "nothing")


def _other_constants(value: object) -> Iterator[_Change]:
    if isinstance(value, bool):
        yield _Change(ast.Constant(not value))
    elif isinstance(value, int):
        yield _Change(ast.Constant(value + 1))
        yield _Change(ast.Constant(value - 1))
    elif isinstance(value, float):
        yield _Change(ast.Constant(value * 1.001 if value else 0.001))


def _other_operators(node: ast.AST) -> Iterator[_Change]:
    match node:
        case ast.Compare(ops=operators):
            for index, operator in enumerate(operators):
                for other in _OTHER_COMPARISONS[type(operator)]:
                    yield _Change(_copy_with(node, ops=[*operators[:index], other(), *operators[index + 1 :]]))
        case ast.BinOp(op=ast.FloorDiv()):
            yield _Change(_call_of_numbers("div", node.left, node.right), "div(...), which truncates")
        case ast.BinOp(op=ast.Mod()):
            yield _Change(_call_of_numbers("rem", node.left, node.right), "rem(...), which truncates")
        case ast.BinOp() | ast.AugAssign() | ast.BoolOp() if type(node.op) in _OTHER_OPERATOR:
            yield _Change(_copy_with(node, op=_OTHER_OPERATOR[type(node.op)]()))
        case ast.UnaryOp(op=ast.Not() | ast.USub()):
            yield _Change(node.operand)


def _other_calls(call: ast.Call) -> Iterator[_Change]:
    """Yield the usual slips with the functions of `harness.numbers`."""
    name = _called_name(call)
    if name in _FLOORING_OPERATOR and len(call.args) == 2:
        yield _Change(ast.BinOp(call.args[0], _FLOORING_OPERATOR[name](), call.args[1]))
    elif name in _OTHER_SIGNEDNESS and len(call.args) == 1:
        other = _OTHER_SIGNEDNESS[name]
        yield _Change(call.args[0])
        yield _Change(_call_of_numbers(other, call.args[0]), f"{other}(...)")


def _can_be_left_out(node: ast.AST) -> bool:
    """Say whether a node is a statement that the rest can run without. One that sets a local variable is not."""
    if isinstance(node, ast.Assign):
        return not isinstance(node.targets[0], ast.Name | ast.Tuple)
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Call)
    return isinstance(node, ast.AugAssign)


def _is_draw(node: ast.AST, draws: Collection[Position]) -> bool:
    return isinstance(node, ast.Call) and (node.end_lineno, node.end_col_offset) in draws


def _has_draw(statement: ast.AST, draws: Collection[Position]) -> bool:
    return any(_is_draw(node, draws) for node in ast.walk(statement))


def _called_name(call: ast.Call) -> str:
    if isinstance(call.func, ast.Name):
        return call.func.id
    if isinstance(call.func, ast.Attribute):
        return call.func.attr
    return ""


def _call_of_numbers(name: str, *arguments: ast.expr) -> ast.expr:
    """Build a call of a function of `harness.numbers`, which works whatever the port has imported."""
    module = ast.parse("__import__('harness.numbers').numbers", mode="eval").body
    return ast.Call(ast.Attribute(module, name, ast.Load()), list(arguments), [])


def _copy_with(node: ast.AST, **fields: object) -> ast.AST:
    changed = copy.copy(node)
    vars(changed).update(fields)
    return changed


def _line(node: ast.AST) -> int:
    return getattr(node, "lineno", 0)


def _describe(parent: ast.AST, old: ast.AST, change: _Change) -> str:
    text = f"{_quote(old)}  ->  {change.description or _quote(change.new)}"
    if isinstance(old, ast.Constant):  # a line may have the same constant several times
        text += f"  in  {_quote(parent)}"
    return text


def _quote(node: ast.AST) -> str:
    text = ast.unparse(node).partition("\n")[0]
    if len(text) < _LONGEST_QUOTE:
        return text
    return text[: _LONGEST_QUOTE - len(" ...")] + " ..."
