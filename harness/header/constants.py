"""C's constant integer expressions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pycparser import c_ast

from ..numbers import div, rem
from ..support.errors import InputError
from .model import ArrayOf, CType, Member, Number, PointerTo, Record

if TYPE_CHECKING:
    from .scope import Scope
    from .statements import Statement

Value = tuple[int, Number]
INT = Number(4, 4, "signed")
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": div,
    "%": rem,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_TESTS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def fitting(value: int, least: int = 4, kinds: tuple[Any, ...] = ("signed", "unsigned")) -> Value:
    types = [Number(size, size, kind) for size in (4, 8) if size >= least for kind in kinds]
    type = next((each for each in types if each.wrap(value) == value), Number(8, 8, "unsigned"))
    return type.wrap(value), type


class Evaluator:
    def __init__(self, scope: Scope, statement: Statement) -> None:
        self._scope, self._statement = scope, statement

    def _refusal(self, node: Any) -> InputError:
        what = node.name if isinstance(node, c_ast.ID) else "this"
        return InputError(f"{self._statement.place(node)}: {what} is no known integer constant")

    def value(self, node: Any) -> Value:
        match node:
            case c_ast.Constant(type="char"):
                return ord(node.value[1:-1].encode().decode("unicode_escape")), INT
            case c_ast.Constant() if "int" in node.type:
                return self._literal(node.value.lower())
            case c_ast.ID() if (value := self._scope.enumerator(node.name)) is not None:
                return fitting(value)
            case c_ast.UnaryOp(op="sizeof" | "_Alignof"):
                type = self._type(node.expr)
                return self._size(type.size if node.op == "sizeof" else type.alignment)
            case c_ast.UnaryOp(op="+" | "-" | "~" | "!"):
                value, type = self.value(node.expr)
                results = {"+": value, "-": -value, "~": ~value}
                return (int(not value), INT) if node.op == "!" else (type.wrap(results[node.op]), type)
            case c_ast.BinaryOp():
                return self._binary(node)
            case c_ast.TernaryOp():
                return self.value(node.iftrue if self.value(node.cond)[0] else node.iffalse)
            case c_ast.Cast() if isinstance(to := self._type(node), Number) and to.kind != "float":
                return to.wrap(self.value(node.expr)[0]), to if to.size >= 4 else INT
            case c_ast.FuncCall(name=c_ast.ID(name="offsetof")):
                record, member = node.args.exprs
                return self._size(self._member(self._type(record), member).bit // 8)
        raise self._refusal(node)

    def _size(self, value: int) -> Value:
        return fitting(value, self._scope.target.pointer, ("unsigned",))

    def _literal(self, text: str) -> Value:
        digits = text.rstrip("ul")
        value = int(digits, 8) if digits.isdecimal() and digits[0] == "0" else int(digits, 0)
        kinds = ("unsigned",) if "u" in text else ("signed", "unsigned") if digits[0] == "0" else ("signed",)
        return fitting(value, (4, self._scope.target.long, 8)[text.count("l")], kinds)

    def _binary(self, node: Any) -> Value:
        a, left = self.value(node.left)
        if node.op in ("&&", "||"):
            return int(bool(self.value(node.right)[0] if bool(a) == (node.op == "&&") else a)), INT
        b, right = self.value(node.right)
        if node.op in ("<<", ">>") and 0 <= b < 64:
            return left.wrap(a << b if node.op == "<<" else a >> b), left
        type = max(left, right, key=lambda each: (each.size, each.kind == "unsigned"))
        if node.op in _TESTS:
            return int(_TESTS[node.op](type.wrap(a), type.wrap(b))), INT
        if node.op not in _ARITHMETIC or (node.op in "/%" and not b):
            raise self._refusal(node)
        return type.wrap(_ARITHMETIC[node.op](type.wrap(a), type.wrap(b))), type

    def _member(self, record: CType, name: Any) -> Member:
        member = record.find(name.name) if isinstance(record, Record) and isinstance(name, c_ast.ID) else None
        if member is None:
            raise self._refusal(name)
        return member

    def _within(self, node: Any) -> CType:
        type = self._type(node)
        inner = type.element if isinstance(type, ArrayOf) else type.target() if isinstance(type, PointerTo) else None
        if inner is None:
            raise self._refusal(node)
        return inner

    def _type(self, node: Any) -> CType:
        match node:
            case c_ast.Typename():
                return self._scope.type(node.type, self._statement)
            case c_ast.Cast():
                return self._type(node.to_type)
            case c_ast.ID() if node.name in self._scope.variables:
                return self._scope.variable(node.name)
            case c_ast.ArrayRef():
                return self._within(node.name)
            case c_ast.UnaryOp(op="*"):
                return self._within(node.expr)
            case c_ast.StructRef():
                return self._member((self._type if node.type == "." else self._within)(node.name), node.field).type
        return self.value(node)[1]
