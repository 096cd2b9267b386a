"""Symbolic integers: a value in the present world, together with the term that gives it in every world."""

from __future__ import annotations

import enum
import numbers
import operator
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

from . import terms
from .normal.functions import LONGEST_SHIFT
from .normal.sums import affine
from .path import active_path, current_path
from .term import CONSTANT, Term, constant

OPERANDS_PER_WORK = 8
"""An operation counts as one unit of a path's work, and as one more for this many operands of its result."""
HIGHEST_POWER = 16
"""A higher power is followed only for one base at a time."""

_uninitialised = object.__new__


def number(value: int, term: Term) -> Number:
    """Returns the number that has this value now and this term in general. It is plain if the term is a constant."""
    if term.op == CONSTANT:
        return value
    path = active_path.get()
    if path is not None:
        path.work += 1 + len(term.operands) // OPERANDS_PER_WORK
    result = _uninitialised(Symbolic)
    result.value = value
    result.term = term
    return result


def term_of(x: Number) -> Term:
    """Returns the term of a plain or symbolic integer."""
    return x.term if isinstance(x, Symbolic) else constant(x)


def value_of(x: Number) -> int:
    """Returns the present value without recording anything. The caller must see to it that nothing depends on it."""
    return x.value if isinstance(x, Symbolic) else x


def decide(condition: Number) -> bool:
    """Returns whether the number is other than 0, and records that on the path."""
    return bool(condition)


def pin(x: Number) -> int:
    """Returns the present value, and records on the path that the number had it."""
    if not isinstance(x, Symbolic):
        return x
    current_path().record(terms.equal(x.term, constant(x.value)), x.term)
    return x.value


def apply(operation: Callable[..., Term], *operands: Number) -> Number:
    """Applies an operation on terms to numbers. The value is what the operation makes of constants."""
    value = operation(*[constant(value_of(operand)) for operand in operands]).low
    if not any(isinstance(operand, Symbolic) for operand in operands):
        return value
    return number(value, operation(*map(term_of, operands)))


Rule = Callable[["Number", "Number"], Any]
Method = Callable[["Symbolic", "Number"], "Number"]


def _rule(on_values: Callable[[int, int], int], on_terms: Callable[[Term, Term], Term]) -> Rule:
    def rule(a: Number, b: Number) -> Number:
        if isinstance(a, Symbolic):
            if isinstance(b, Symbolic):
                return number(on_values(a.value, b.value), on_terms(a.term, b.term))
            return number(on_values(a.value, b), on_terms(a.term, constant(b)))
        return number(on_values(a, value_of(b)), on_terms(constant(a), term_of(b)))

    return rule


def _dividing(rule: Rule) -> Rule:
    def checked(a: Number, b: Number) -> Any:
        if not b:
            raise ZeroDivisionError("integer division or modulo by zero")
        return rule(a, b)

    return checked


def _shift_left(a: Number, count: Number) -> Number:
    if count < 0:
        raise ValueError("negative shift count")
    if not isinstance(count, Symbolic) or count > LONGEST_SHIFT:
        return a * (1 << pin(count))
    return number(value_of(a) << count.value, terms.shift_left(term_of(a), count.term))


def _shift_right(a: Number, count: Number) -> Number:
    if count < 0:
        raise ValueError("negative shift count")
    return number(value_of(a) >> value_of(count), terms.shift_right(term_of(a), term_of(count)))


def _power(base: Number, exponent: Number) -> Any:
    if not isinstance(base, Symbolic) and base == 2 and exponent >= 0:
        return _shift_left(1, exponent)
    times = pin(exponent)
    if not 0 <= times <= HIGHEST_POWER:
        return pin(base) ** times
    result: Number = 1
    for _ in range(times):
        result = result * base
    return result


def _methods(name: str, rule: Rule | None, reflected: str | None = None) -> tuple[Method, Method]:
    """Makes the method of a binary operator, and its reflection. Without a rule for integers, the result is a float."""
    on_plain = divmod if name == "divmod" else getattr(operator, f"__{name}__")

    def forward(self: Symbolic, other: Any) -> Any:
        if rule and type(other) in _INTEGERS:
            return rule(self, other)
        return _mixed(on_plain, rule, reflected or f"__r{name}__", self, other)

    def backward(self: Symbolic, other: Any) -> Any:
        if rule and type(other) in _INTEGERS:
            return rule(other, self)
        return _mixed(on_plain, rule, f"__{name}__", other, self)

    return forward, backward


def _mixed(operation: Callable[[Any, Any], Any], rule: Rule | None, others_method: str, a: Any, b: Any) -> Any:
    """Applies an operator to a symbolic integer and something that need not be an integer."""
    other = b if isinstance(a, Symbolic) else a
    if isinstance(other, Symbolic) or (isinstance(other, int) and _inherits(other, int, others_method)):
        return rule(a, b) if rule else Symbolic.with_floats(operation, a, b)
    if isinstance(other, float) and (type(other) is float or not issubclass(type(other), float)):
        return Symbolic.with_floats(operation, a, b)
    if rule and isinstance(other, enum.IntFlag):
        # The result is a flag, which cannot be symbolic. It mostly has far fewer values than the integer has.
        pin(rule(*(operand if isinstance(operand, Symbolic) else int(operand) for operand in (a, b))))
        return operation(value_of(a), value_of(b))
    if isinstance(other, numbers.Number):
        return operation(pin(a), pin(b))
    return NotImplemented


def _inherits(value: object, base: type, method: str) -> bool:
    return getattr(type(value), method) is getattr(base, method)


_floor_divide = _dividing(_rule(operator.floordiv, terms.floor_divide))
_modulo = _dividing(_rule(operator.mod, terms.modulo))
_raise_to, _raise_by = _methods("pow", _power)


class Symbolic:
    """An integer that also knows its term. It has the operators and methods of `int`, and comparisons give one too.

    Whatever needs a plain value, such as `if`, an index, a key or a text, records a decision on the current path.
    This is no subclass of `int`, because Python would then read its value without telling it.
    """

    __slots__ = ("term", "value")
    value: int
    term: Term

    with_floats: ClassVar[Callable[[Callable[[Any, Any], Any], Any, Any], Any]]
    """Applies an operator that involves floats. `floats.double` sets it, since that module needs this one."""
    arithmetic: ClassVar[Any]
    """What `harness.numbers` computes with when it meets a symbolic number. `symbolic.arithmetic` sets it."""

    __add__, __radd__ = _methods("add", _rule(operator.add, terms.add))
    __sub__, __rsub__ = _methods("sub", _rule(operator.sub, terms.subtract))
    __mul__, __rmul__ = _methods("mul", _rule(operator.mul, terms.multiply))
    __floordiv__, __rfloordiv__ = _methods("floordiv", _floor_divide)
    __mod__, __rmod__ = _methods("mod", _modulo)
    __and__, __rand__ = _methods("and", _rule(operator.and_, terms.bit_and))
    __or__, __ror__ = _methods("or", _rule(operator.or_, terms.bit_or))
    __xor__, __rxor__ = _methods("xor", _rule(operator.xor, terms.bit_xor))
    __lshift__, __rlshift__ = _methods("lshift", _shift_left)
    __rshift__, __rrshift__ = _methods("rshift", _shift_right)
    __truediv__, __rtruediv__ = _methods("truediv", None)
    __divmod__, __rdivmod__ = _methods("divmod", lambda a, b: (_floor_divide(a, b), _modulo(a, b)))
    __rpow__ = _raise_by
    __lt__, __gt__ = _methods("lt", _rule(operator.lt, terms.less), "__gt__")
    __le__, __ge__ = _methods("le", _rule(operator.le, terms.at_most), "__ge__")
    __eq__ = _methods("eq", _rule(operator.eq, terms.equal), "__eq__")[0]  # type: ignore[assignment]
    __ne__ = _methods("ne", _rule(operator.ne, terms.differ), "__ne__")[0]  # type: ignore[assignment]

    def __pow__(self, exponent: Number, modulus: Number | None = None) -> Number:
        if modulus is None:
            return _raise_to(self, exponent)
        times = pin(exponent)
        if 0 <= times <= HIGHEST_POWER and modulus:
            return _raise_to(self, times) % modulus
        return pow(pin(self), times, pin(modulus))

    def __neg__(self) -> Number:
        return number(-self.value, affine(self.term, -1))

    def __invert__(self) -> Number:
        return number(-1 - self.value, affine(self.term, -1, -1))

    def __abs__(self) -> Number:
        return number(abs(self.value), terms.absolute(self.term))

    def __pos__(self) -> Number:
        return number(+self.value, self.term)

    __trunc__ = __floor__ = __ceil__ = conjugate = __pos__
    real = numerator = property(__pos__)
    imag = 0
    denominator = 1

    def __round__(self, digits: Number | None = None) -> Number:
        if digits is None or digits >= 0:
            return +self
        unit = 10 ** -pin(digits)
        is_odd = self // unit & 1  # a tie goes to the even multiple
        rounded: Number = (self + unit // 2 - 1 + is_odd) // unit * unit
        return rounded

    def bit_length(self) -> Number:
        """Returns the number of bits in the magnitude."""
        return number(self.value.bit_length(), terms.bit_length(self.term))

    def bit_count(self) -> Number:
        """Returns the number of ones in the magnitude."""
        return number(self.value.bit_count(), terms.bit_count(self.term))

    def as_integer_ratio(self) -> tuple[Number, int]:
        """Returns the number over 1."""
        return +self, 1

    def to_bytes(self, *arguments: Any, **options: Any) -> bytes:
        """Pins the number, since `bytes` hold only plain ones."""
        return pin(self).to_bytes(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        # What is left of int's attributes, such as `from_bytes`, depends on the version of Python.
        if name.startswith("__") or not hasattr(int, name):
            raise AttributeError(f"'int' object has no attribute '{name}'")
        return getattr(pin(self), name)

    def __bool__(self) -> bool:
        holds = self.value != 0
        condition = terms.truth(self.term)
        current_path().record(condition if holds else terms.negate(condition))
        return holds

    def __index__(self) -> int:
        return int(pin(self))

    __int__ = __index__

    def __float__(self) -> float:
        return float(pin(self))

    def __hash__(self) -> int:
        return hash(pin(self))

    def __format__(self, specification: str) -> str:
        return format(pin(self), specification)

    def __repr__(self) -> str:
        if active_path.get() is None:
            return f"Symbolic({self.value})"
        return repr(pin(self))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(x, int)` true, as it is for the plain number."""
        return type(self.value)

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[type, tuple[int]]:
        return type(self.value), (pin(self),)


Number: TypeAlias = int | Symbolic
_INTEGERS = frozenset({int, bool, Symbolic})
