"""Python's `float` as a symbolic number."""

from __future__ import annotations

import math
import numbers
import operator
from collections.abc import Callable
from typing import Any, ClassVar, Self, TypeAlias

from . import ieee
from .floats import ieee_terms
from .floats.formats import DOUBLE, DOWN, HOST_NANS, NEAREST, SATURATION, TOWARD_ZERO, UP, Format
from .integer import Number, Symbolic, pin, term_of, value_of
from .operations import bounds, choose, div, negate
from .path import active_path, flaw

Operation = Callable[[Any, Any], Any]

EXACT_INTEGERS = 1 << DOUBLE.precision
"""Every integer up to this is a double."""

_ARITHMETIC: dict[Operation, Callable[..., Number]] = {
    operator.add: ieee.add,
    operator.sub: ieee.sub,
    operator.mul: ieee.mul,
    operator.truediv: ieee.div,
}
_COMPARISONS: dict[Operation, Callable[[Number, Number], Number]] = {
    operator.lt: lambda a, b: ieee.less(DOUBLE, a, b),
    operator.le: lambda a, b: ieee.less_equal(DOUBLE, a, b),
    operator.gt: lambda a, b: ieee.less(DOUBLE, b, a),
    operator.ge: lambda a, b: ieee.less_equal(DOUBLE, b, a),
    operator.eq: lambda a, b: ieee.equal(DOUBLE, a, b),
    operator.ne: lambda a, b: negate(ieee.equal(DOUBLE, a, b)),
}


def float_from_bits(bits: Number, form: Format = DOUBLE) -> Real:
    """Returns the Python float that a pattern of this format is."""
    wide = ieee.convert(form, DOUBLE, bits, nans=HOST_NANS)
    return SymbolicFloat(wide) if isinstance(wide, Symbolic) else DOUBLE.value(wide)


def float_bits(x: Real | Number, form: Format = DOUBLE) -> Number:
    """Returns the pattern of this format that is nearest to `float(x)`. What is too large gives an infinity."""
    if isinstance(x, SymbolicFloat):
        wide = x.bits
    elif isinstance(x, Symbolic):
        if abs(x) >= 1 << 1023:
            return float_bits(float(x), form)
        wide = ieee.from_int(DOUBLE, x)
    else:
        return form.pattern(float(x))
    return ieee.convert(DOUBLE, form, wide, nans=HOST_NANS)


def _pinned(x: Any) -> Any:
    return float(x) if isinstance(x, SymbolicFloat) else pin(x)


def _with_floats(operation: Operation, a: Any, b: Any) -> Any:
    """Applies an operator to integers and floats, of which at least one is symbolic."""
    if operation in _COMPARISONS:
        return _compare(operation, a, b)
    if operation is operator.pow and isinstance(a, SymbolicFloat) and type(b) in (int, float) and b in (2, 0.5):
        return _power(a, b)
    if operation is operator.pow and isinstance(a, Symbolic) and type(b) is float:
        return float_from_bits(float_bits(a)) ** b
    if operation not in _ARITHMETIC:
        return operation(_pinned(a), _pinned(b))
    if operation is operator.truediv:
        if not b:
            raise ZeroDivisionError("division by zero")
        # Python divides two integers exactly, and then rounds.
        if isinstance(a, int) and isinstance(b, int) and not (_is_exact(a) and _is_exact(b)):
            return pin(a) / pin(b)
    result = float_from_bits(_ARITHMETIC[operation](DOUBLE, float_bits(a), float_bits(b), nans=HOST_NANS))
    if isinstance(result, SymbolicFloat) and operation in (operator.mul, operator.truediv):
        result.ratio = _ratio(a, b, operation is operator.truediv)
    return result


def _ratio(a: Any, b: Any, is_division: bool) -> tuple[Number, Number] | None:
    """Returns a product or a quotient as a fraction, if it is so small that rounding cannot make it a whole number."""
    if any(isinstance(x, SymbolicFloat) or (type(x) is float and not math.isfinite(x)) for x in (a, b)):
        return None
    (top, bottom), other = a.as_integer_ratio(), b.as_integer_ratio()
    top, bottom = (top * other[1], bottom * other[0]) if is_division else (top * other[0], bottom * other[1])
    if bounds(abs(top))[1] + bounds(abs(bottom))[1] > EXACT_INTEGERS:
        return None
    return top, bottom


def _is_exact(x: Any) -> bool:
    """Decides whether a number can be made a double without loss."""
    return not isinstance(x, int) or bool(abs(x) <= EXACT_INTEGERS)


def _compare(operation: Operation, a: Any, b: Any) -> Any:
    """Compares as Python does, which never rounds an integer."""
    plain = b if type(b) is float else a
    if type(plain) is float and (isinstance(a, Symbolic) or isinstance(b, Symbolic)):
        if not math.isfinite(plain):
            return operation(value_of(a), value_of(b))
        twice = math.floor(plain) + math.ceil(plain)  # it lies among the even numbers as the float does among all
        return operation(2 * a, twice) if plain is b else operation(twice, 2 * b)
    if not (_is_exact(a) and _is_exact(b)):
        return operation(_pinned(a), _pinned(b))
    return _COMPARISONS[operation](float_bits(a), float_bits(b))


def _power(base: SymbolicFloat, exponent: float) -> Any:
    """Follows a square or a root. C's `pow` need not round as they do, unless the result is exact."""
    if exponent == 2 and ieee_terms.as_single(term_of(base.bits)):
        return base * base
    if (abs(base) < 1e150) if exponent == 2 else (base > 0):
        result = base * base if exponent == 2 else square_root(base)
        if value_of(float_bits(result)) == DOUBLE.pattern(base.value**exponent):
            flaw(f"`** {exponent}` of a float depends on the C library")
            return result
    return float(base) ** exponent


def _methods(operation: Operation) -> tuple[Callable[[SymbolicFloat, Any], Any], Callable[[SymbolicFloat, Any], Any]]:
    """Makes the method of a binary operator, and its reflection."""

    def apply(a: Any, b: Any, other: Any) -> Any:
        is_float_subclass = type(other) is not float and issubclass(type(other), float)
        if isinstance(other, int | float) and not is_float_subclass:
            return _with_floats(operation, a, b)
        if isinstance(other, numbers.Number):
            return operation(_pinned(a), _pinned(b))
        return NotImplemented

    return lambda self, other: apply(self, other, other), lambda self, other: apply(other, self, other)


class SymbolicFloat:
    """A Python float that also knows the term of its bits. Whatever needs a plain float records a decision."""

    __slots__ = ("bits", "ratio", "value")
    arithmetic: ClassVar[Any]
    """The same as `Symbolic.arithmetic`."""

    def __init__(self, bits: Number) -> None:
        self.bits = bits
        self.value = DOUBLE.value(value_of(bits))
        self.ratio: tuple[Number, Number] | None = None
        """The fraction that the float was rounded from, if it has the same whole part. Ports write `int(a / b)`."""

    __add__, __radd__ = _methods(operator.add)
    __sub__, __rsub__ = _methods(operator.sub)
    __mul__, __rmul__ = _methods(operator.mul)
    __truediv__, __rtruediv__ = _methods(operator.truediv)
    __floordiv__, __rfloordiv__ = _methods(operator.floordiv)
    __mod__, __rmod__ = _methods(operator.mod)
    __divmod__, __rdivmod__ = _methods(divmod)
    __pow__, __rpow__ = _methods(operator.pow)
    __lt__, __gt__ = _methods(operator.lt)
    __le__, __ge__ = _methods(operator.le)
    __eq__ = _methods(operator.eq)[0]
    __ne__ = _methods(operator.ne)[0]

    def __neg__(self) -> Real:
        return self._with_sign(ieee.neg)

    def __abs__(self) -> Real:
        return self._with_sign(ieee.absolute)

    def _with_sign(self, change: Callable[[Format, Number], Number]) -> Real:
        """Changes the sign. A widened single stays one, so that its operations can still be done in singles."""
        single = ieee_terms.as_single(term_of(self.bits))
        if single is None or ieee_terms.may_be_nan(ieee.SINGLE, single):
            return float_from_bits(change(DOUBLE, self.bits))
        return float_from_bits(change(ieee.SINGLE, float_bits(self, ieee.SINGLE)), ieee.SINGLE)

    def __pos__(self) -> Self:
        return self

    conjugate = __copy__ = __pos__
    real = property(__pos__)
    imag = 0.0

    def _to_int(self, rounding: str) -> Number:
        if self.ratio and rounding != NEAREST:
            top, bottom = self.ratio
            if rounding == TOWARD_ZERO:
                return div(top, bottom)
            return top // bottom if rounding == DOWN else -(-top // bottom)
        if abs(self) < float(SATURATION):
            return ieee.to_int(DOUBLE, self.bits, -SATURATION, SATURATION, rounding)
        if ieee.is_nan(DOUBLE, self.bits):
            raise ValueError("cannot convert float NaN to integer")
        return int(float(self))

    def __trunc__(self) -> Number:
        return self._to_int(TOWARD_ZERO)

    def __floor__(self) -> Number:
        return self._to_int(DOWN)

    def __ceil__(self) -> Number:
        return self._to_int(UP)

    def __round__(self, digits: Number | None = None) -> Number | float:
        if digits is None:
            return self._to_int(NEAREST)
        return round(float(self), pin(digits))

    def __int__(self) -> int:
        return pin(self._to_int(TOWARD_ZERO))

    def __float__(self) -> float:
        pin(self.bits)
        return self.value

    def __bool__(self) -> bool:
        return bool(self != 0.0)

    def __hash__(self) -> int:
        return hash(float(self))

    def __format__(self, specification: str) -> str:
        return format(float(self), specification)

    def __repr__(self) -> str:
        if active_path.get() is None:
            return f"SymbolicFloat({self.value})"
        return repr(float(self))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or not hasattr(float, name):
            raise AttributeError(f"'float' object has no attribute '{name}'")
        return getattr(float(self), name)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Makes `isinstance(x, float)` true, as it is for the plain number."""
        return float

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce_ex__(self, protocol: object) -> tuple[type, tuple[float]]:
        return float, (float(self),)


Real: TypeAlias = float | SymbolicFloat
Symbolic.with_floats = staticmethod(_with_floats)


def is_symbolic(x: object) -> bool:
    """Says whether x is a symbolic integer or a symbolic float."""
    return isinstance(x, Symbolic | SymbolicFloat)


def choose_float(condition: Number, a: Real, b: Real) -> Real:
    """Returns `a if condition else b`, without a decision."""
    return float_from_bits(choose(condition, float_bits(a), float_bits(b)))


def square_root(x: Real | Number) -> Real:
    """Returns `math.sqrt(x)`. It decides that x is not negative, or raises ValueError."""
    if not isinstance(x, Symbolic | SymbolicFloat):
        return math.sqrt(x)
    if x < 0:
        return math.sqrt(x.value)
    return float_from_bits(ieee.sqrt(DOUBLE, float_bits(x), nans=HOST_NANS))
