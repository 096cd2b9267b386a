"""Keeps an edited port from running for ever or taking all memory, by counting and never by the clock."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Any

from ...sides.watchdog import NeverEnded

TICK = "__twinrun_tick__"
_SMALL = "__twinrun_small__"
_SHORT = "__twinrun_short__"
_MOST_BITS = 4096
_LARGEST_EXPONENT = 128
_LONGEST_SEQUENCE = 1 << 22
_MAY_GROW = re.compile(r"<<|\*|\b(count|cycle|iter)\(")
"""Source that has none of these is spared a walk through its expressions."""
_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")


class Fuel:
    """Counts the *ticks* of guarded code: one for each call of a function, and one for each turn of a loop."""

    def __init__(self) -> None:
        self.left = 0

    def tick(self) -> bool:
        """Use up one tick, or stop the port if none is left."""
        self.left -= 1
        if self.left < 0:
            raise NeverEnded
        return True

    def names(self) -> dict[str, Any]:
        """Return the names that guarded code needs in its module. Some take the place of Python's own."""
        return {
            TICK: self.tick,
            _SMALL: _small,
            _SHORT: _short,
            "range": _short_range,
            "print": _silence,
            "breakpoint": _silence,
        }


def _small(value: Any, limit: int) -> Any:
    if isinstance(value, int) and value > limit:
        raise OverflowError("the number is too large")
    return value


def _short(value: Any) -> Any:
    if isinstance(value, int) and value.bit_length() > _MOST_BITS:
        raise OverflowError("the number is too long")
    return value


def _short_range(*arguments: Any) -> range:
    numbers = range(*arguments)
    if numbers[_LONGEST_SEQUENCE:]:
        raise OverflowError("the range is too long")
    return numbers


def _silence(*arguments: object, **keywords: object) -> None:
    pass


def call_at(place: ast.AST, name: str, *arguments: ast.expr | int | None) -> ast.Call:
    """Make a call of a global function, which seems to be at some place in the source."""
    nodes = [each if isinstance(each, ast.expr) else ast.copy_location(ast.Constant(each), place) for each in arguments]
    return ast.copy_location(ast.Call(ast.copy_location(ast.Name(name, ast.Load()), place), nodes, []), place)


def statement_at(place: ast.AST, name: str, *arguments: ast.expr | int | None) -> ast.stmt:
    """Make such a call a statement."""
    return ast.copy_location(ast.Expr(call_at(place, name, *arguments)), place)


def guarded(tree: ast.Module, text: str) -> ast.Module:
    """Add ticks and limits to the tree of some text, and return it."""
    for node in _statements_within(tree):
        if isinstance(node, ast.While | ast.For | ast.FunctionDef):
            node.body.insert(0, statement_at(node, TICK))
    if _MAY_GROW.search(text):
        for node in list(ast.walk(tree)):
            _limit_growth(node)
    return tree


def _statements_within(node: ast.AST) -> Iterator[ast.AST]:
    for block in _BLOCKS:
        for child in list(getattr(node, block, ())):
            yield child
            yield from _statements_within(child)


def _limit_growth(node: ast.AST) -> None:
    match node:
        case ast.BinOp(op=ast.LShift()):
            node.right = call_at(node, _SMALL, node.right, _MOST_BITS)
        case ast.BinOp(op=ast.Pow()):
            node.left = call_at(node, _SHORT, node.left)
            node.right = call_at(node, _SMALL, node.right, _LARGEST_EXPONENT)
        case ast.BinOp(op=ast.Mult(), left=ast.List() | ast.Constant(value=str() | bytes())):
            node.right = call_at(node, _SMALL, node.right, _LONGEST_SEQUENCE)
        case ast.BinOp(op=ast.Mult()) if not isinstance(node.right, ast.Constant):
            node.right = call_at(node, _SHORT, node.right)  # A number that is squared in a loop soon fills all memory.
        case ast.AugAssign(op=ast.LShift() | ast.Pow()):
            node.value = call_at(node, _SMALL, node.value, _MOST_BITS if isinstance(node.op, ast.LShift) else 2)
        case ast.AugAssign(op=ast.Mult()):
            node.value = call_at(node, _SHORT, node.value)
        case ast.comprehension():
            node.ifs.insert(0, call_at(node.iter, TICK))
