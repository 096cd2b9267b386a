"""Evaluates C's constant integer expressions, such as an array's length or an enumerator's value."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

from pycparser import c_ast

from ..numbers import div, rem
from ..support.errors import InputError
from .model import CArray, CNumber, CPointer, CType, Member, NumberKind, Record
from .statements import Statement
from .target import Target

_INT = CNumber(4, 4, "signed")
_WIDEST = CNumber(8, 8, "unsigned")
_UNARY: dict[str, Callable[[int], int]] = {"+": operator.pos, "-": operator.neg, "~": operator.invert}
_SHIFTS: dict[str, Callable[[int, int], int]] = {"<<": operator.lshift, ">>": operator.rshift}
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
_COMPARISONS: dict[str, Callable[[int, int], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Constant(NamedTuple):
    """The value of an expression, and the C type that it has."""

    value: int
    type: CNumber


class Declarations(Protocol):
    """What an expression may refer to."""

    target: Target

    def enumerator(self, name: str) -> int | None:
        """Return the value of an enumerator, or None if there is none of this name."""

    def variable(self, name: str) -> CType | None:
        """Return the type of a global variable, or None if there is none of this name."""

    def type_of(self, node: Any, statement: Statement) -> CType:
        """Return the type that a node of pycparser describes."""


def _in_first_type_that_fits(value: int, least_size: int, kinds: Sequence[NumberKind]) -> Constant:
    candidates = [CNumber(size, size, kind) for size in (4, 8) if size >= least_size for kind in kinds]
    type = next((candidate for candidate in candidates if candidate.holds(value)), _WIDEST)
    return Constant(type.wrap(value), type)


def _truth(condition: object) -> Constant:
    return Constant(int(bool(condition)), _INT)


class Evaluator:
    """Evaluates the expressions of one statement. It refuses what is not constant, naming the file and line."""

    def __init__(self, declarations: Declarations, statement: Statement) -> None:
        self._declarations = declarations
        self._statement = statement

    def value(self, node: Any) -> int:
        """Return the value of an expression that pycparser has parsed."""
        return self._evaluate(node).value

    def _refusal(self, node: Any) -> InputError:
        what = node.name if isinstance(node, c_ast.ID) else "this"
        return InputError(f"{self._statement.place(node)}: {what} is no known integer constant")

    def _evaluate(self, node: Any) -> Constant:
        match node:
            case c_ast.Constant(type="char"):
                return Constant(ord(node.value[1:-1].encode().decode("unicode_escape")), _INT)
            case c_ast.Constant() if "int" in node.type:
                return self._literal(node.value.lower())
            case c_ast.ID():
                return self._enumerator(node)
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.BinaryOp():
                return self._binary(node)
            case c_ast.TernaryOp():
                return self._evaluate(node.iftrue if self.value(node.cond) else node.iffalse)
            case c_ast.Cast():
                return self._cast(node)
            case c_ast.FuncCall(name=c_ast.ID(name="offsetof")):
                record, member = node.args.exprs
                return self._as_size_t(self._member(self._type(record), member).start_bit // 8)
        raise self._refusal(node)

    def _as_size_t(self, value: int) -> Constant:
        return _in_first_type_that_fits(value, self._declarations.target.platform.pointer_size, ["unsigned"])

    def _literal(self, text: str) -> Constant:
        digits = text.rstrip("ul")
        is_decimal = digits[0] != "0"
        is_octal = not is_decimal and digits.isdecimal()
        value = int(digits, 8) if is_octal else int(digits, 0)
        kinds: list[NumberKind] = ["signed", "unsigned"]
        if "u" in text:
            kinds = ["unsigned"]
        elif is_decimal:
            kinds = ["signed"]
        sizes_by_suffix = (4, self._declarations.target.dialect.long_size, 8)
        return _in_first_type_that_fits(value, sizes_by_suffix[text.count("l")], kinds)

    def _enumerator(self, node: Any) -> Constant:
        value = self._declarations.enumerator(node.name)
        if value is None:
            raise self._refusal(node)
        return _in_first_type_that_fits(value, _INT.size, ["signed", "unsigned"])

    def _cast(self, node: Any) -> Constant:
        type = self._type(node)
        if not isinstance(type, CNumber) or type.kind == "float":
            raise self._refusal(node)
        promoted = type if type.size >= _INT.size and type.kind != "bool" else _INT
        return Constant(type.wrap(self.value(node.expr)), promoted)

    def _unary(self, node: Any) -> Constant:
        if node.op == "sizeof":
            return self._as_size_t(self._type(node.expr).size)
        if node.op == "_Alignof":
            return self._as_size_t(self._type(node.expr).alignment)
        if node.op == "!":
            return _truth(not self.value(node.expr))
        if node.op not in _UNARY:
            raise self._refusal(node)
        value, type = self._evaluate(node.expr)
        return Constant(type.wrap(_UNARY[node.op](value)), type)

    def _binary(self, node: Any) -> Constant:
        left = self._evaluate(node.left)
        if node.op == "&&":
            return _truth(left.value and self.value(node.right))
        if node.op == "||":
            return _truth(left.value or self.value(node.right))
        right = self._evaluate(node.right)
        if node.op in _SHIFTS and 0 <= right.value < 8 * _WIDEST.size:
            return Constant(left.type.wrap(_SHIFTS[node.op](left.value, right.value)), left.type)
        # C converts both operands to the wider type, and to the unsigned one if they are equally wide.
        type = max(left.type, right.type, key=lambda each: (each.size, each.kind == "unsigned"))
        operands = type.wrap(left.value), type.wrap(right.value)
        if node.op in _COMPARISONS:
            return _truth(_COMPARISONS[node.op](*operands))
        divides_by_zero = node.op in ("/", "%") and right.value == 0
        if node.op not in _ARITHMETIC or divides_by_zero:
            raise self._refusal(node)
        return Constant(type.wrap(_ARITHMETIC[node.op](*operands)), type)

    def _type(self, node: Any) -> CType:
        """Return the type of an operand of `sizeof`, which need not be constant."""
        match node:
            case c_ast.Typename():
                return self._declarations.type_of(node.type, self._statement)
            case c_ast.Cast():
                return self._type(node.to_type)
            case c_ast.ID() if variable := self._declarations.variable(node.name):
                return variable
            case c_ast.ArrayRef():
                return self._element_type(node.name)
            case c_ast.UnaryOp(op="*"):
                return self._element_type(node.expr)
            case c_ast.StructRef(type="."):
                return self._member(self._type(node.name), node.field).type
            case c_ast.StructRef(type="->"):
                return self._member(self._element_type(node.name), node.field).type
        return self._evaluate(node).type

    def _element_type(self, node: Any) -> CType:
        """Return the type that an array holds, or that a pointer points at."""
        type = self._type(node)
        if isinstance(type, CArray):
            return type.element
        if isinstance(type, CPointer) and (pointee := type.pointee()):
            return pointee
        raise self._refusal(node)

    def _member(self, record: CType, name: Any) -> Member:
        if isinstance(record, Record) and isinstance(name, c_ast.ID) and (member := record.find(name.name)):
            return member
        raise self._refusal(name)
