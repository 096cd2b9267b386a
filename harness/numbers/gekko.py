"""The float arithmetic of the GameCube and the Wii, for ports.

Each function is named after an instruction, and takes its operands in the order in which assembly writes them. They
take and give Python floats, which are doubles just as the console's registers are. So a constant that the game keeps
as a `float` must be rounded first: `fmuls(x, frsp(0.1))`. `GekkoFloat` does that by itself, and has operators.

All of it works in the mode that Nintendo's SDK sets: it rounds to the nearest, and makes zero of a denormal result.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from . import gekko_bits
from .formulas import arithmetic_of, clamp, either
from .gekko_operations import OPERATIONS, bits_of, float_of
from .ieee import Float32
from .ints import s32
from .softfloat import EXPONENT, LARGEST, SIGN, WORD

Operand = float | Float32


def widen(single: int) -> int:
    """Returns the bits of the double that loading the bits of a single gives."""
    if type(single) is not int and (arithmetic := arithmetic_of(single)):
        double: int = arithmetic.gekko.widen(single)
        return double
    return gekko_bits.widen(single & WORD)


def narrow(double: int) -> int:
    """Returns the bits of the single that storing the bits of a double gives. It does not round."""
    if type(double) is not int and (arithmetic := arithmetic_of(double)):
        single: int = arithmetic.gekko.narrow(double)
        return single
    return gekko_bits.narrow(double)


def _bits(value: Operand) -> int:
    if isinstance(value, Float32):
        return widen(value.bits)
    if not isinstance(value, int | float):
        raise TypeError(f"the console's float unit cannot take {value!r}")
    if arithmetic := arithmetic_of(value):
        bits: int = arithmetic.gekko.bits_of(value)
        return bits
    return bits_of(float(value))


def _float(bits: int) -> float:
    if arithmetic := arithmetic_of(bits):
        value: float = arithmetic.gekko.float_of(bits)
        return value
    return float_of(bits)


def _on_bits(name: str, *operands: Operand) -> int:
    patterns = [_bits(operand) for operand in operands]
    if arithmetic := arithmetic_of(*patterns):
        bits: int = arithmetic.gekko.compute(name, *patterns)
        return bits
    return OPERATIONS[name].exact(gekko_bits.USUAL_MODE, *patterns)[0]


def _compute(name: str, *operands: Operand) -> float:
    for operand in operands:
        if type(operand) is not float:
            break
    else:
        quick = OPERATIONS[name].quick(*operands)
        if quick is not None:
            return quick
    return _float(_on_bits(name, *operands))


# Single precision. The paired instructions do the same to each half: `ps_madd` is `fmadds` twice.


def fadds(a: Operand, b: Operand) -> float:
    """Returns `a + b` as a single."""
    return _compute("fadds", a, b)


def fsubs(a: Operand, b: Operand) -> float:
    """Returns `a - b` as a single."""
    return _compute("fsubs", a, b)


def fmuls(a: Operand, c: Operand) -> float:
    """Returns `a * c` as a single. If `c` has more than 25 bits, it is rounded to that many first."""
    return _compute("fmuls", a, c)


def fdivs(a: Operand, b: Operand) -> float:
    """Returns `a / b` as a single. A division by zero gives an infinity or a NaN."""
    return _compute("fdivs", a, b)


def fmadds(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `a * c + b`, rounded once to a single. `c` is taken as `fmuls` takes it."""
    return _compute("fmadds", a, c, b)


def fmsubs(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `a * c - b`, as `fmadds` does."""
    return _compute("fmsubs", a, c, b)


def fnmadds(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `-(a * c + b)`, as `fmadds` does."""
    return _compute("fnmadds", a, c, b)


def fnmsubs(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `-(a * c - b)`, as `fmadds` does."""
    return _compute("fnmsubs", a, c, b)


def frsp(b: Operand) -> float:
    """Rounds to a single."""
    return _compute("frsp", b)


def fres(b: Operand) -> float:
    """Returns the console's estimate of `1 / b`, which is right to about 12 bits."""
    return _compute("fres", b)


# Double precision.


def fadd(a: Operand, b: Operand) -> float:
    """Returns `a + b` as a double."""
    return _compute("fadd", a, b)


def fsub(a: Operand, b: Operand) -> float:
    """Returns `a - b` as a double."""
    return _compute("fsub", a, b)


def fmul(a: Operand, c: Operand) -> float:
    """Returns `a * c` as a double."""
    return _compute("fmul", a, c)


def fdiv(a: Operand, b: Operand) -> float:
    """Returns `a / b` as a double. A division by zero gives an infinity or a NaN."""
    return _compute("fdiv", a, b)


def fmadd(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `a * c + b`, rounded once to a double."""
    return _compute("fmadd", a, c, b)


def fmsub(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `a * c - b`, rounded once to a double."""
    return _compute("fmsub", a, c, b)


def fnmadd(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `-(a * c + b)`, rounded once to a double."""
    return _compute("fnmadd", a, c, b)


def fnmsub(a: Operand, c: Operand, b: Operand) -> float:
    """Returns `-(a * c - b)`, rounded once to a double."""
    return _compute("fnmsub", a, c, b)


def frsqrte(b: Operand) -> float:
    """Returns the console's estimate of `1 / sqrt(b)`, which is right to about 12 bits. It is a double."""
    return _compute("frsqrte", b)


# Conversions.


def fctiwz(b: Operand) -> int:
    """Converts toward zero to a signed 32-bit integer, which saturates. A NaN gives the least integer."""
    return s32(_on_bits("fctiwz", b))


def fctiw(b: Operand) -> int:
    """Converts to the nearest integer, and is otherwise like `fctiwz`."""
    return s32(_on_bits("fctiw", b))


class Quantised(NamedTuple):
    """A type of integer that the quantised loads and stores convert."""

    size: int
    low: int
    high: int


QUANTISED_TYPES = {
    "u8": Quantised(1, 0, 0xFF),
    "u16": Quantised(2, 0, 0xFFFF),
    "s8": Quantised(1, -0x80, 0x7F),
    "s16": Quantised(2, -0x8000, 0x7FFF),
}
"""They are in the order of their numbers in a quantisation register, which are 4 to 7."""


def dequantise(integer: int, scale: int = 0) -> float:
    """Returns `integer / 2**scale`, as `psq_l` loads it. The scale is from -32 to 31."""
    return fmuls(integer, 2.0**-scale)


def quantise(value: Operand, type: str, scale: int = 0) -> int:
    """Returns `value * 2**scale` as `psq_st` stores it in a "u8", "u16", "s8" or "s16".

    It is cut toward zero, and saturates. A NaN gives the greatest integer.
    """
    _, low, high = QUANTISED_TYPES[type]
    single = narrow(_bits(value))
    integer = fctiwz(fmul(Float32.from_bits(single), 2.0**scale))
    return either(single & LARGEST > EXPONENT, high, clamp(integer, low, high))


class GekkoFloat(Float32):
    """An immutable single that computes as the GameCube and the Wii do. Plain numbers are rounded to singles first.

    CodeWarrior mostly fuses a multiplication with the addition after it. Write `c.madd(a, b)` where it has done so.
    """

    __slots__ = ()

    @staticmethod
    def from_bits(bits: int) -> GekkoFloat:
        """Returns the number that has this pattern."""
        number = object.__new__(GekkoFloat)
        number.bits = bits & WORD
        return number

    def __add__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fadds", self, other)

    def __radd__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fadds", other, self)

    def __sub__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fsubs", self, other)

    def __rsub__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fsubs", other, self)

    def __mul__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fmuls", self, other)

    def __rmul__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fmuls", other, self)

    def __truediv__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fdivs", self, other)

    def __rtruediv__(self, other: Operand) -> GekkoFloat:
        return _on_singles("fdivs", other, self)

    def madd(self, a: Operand, b: Operand) -> GekkoFloat:
        """Returns `self + a * b` with one rounding, as `fmadds` gives it."""
        return _on_singles("fmadds", a, b, self)

    def msub(self, a: Operand, b: Operand) -> GekkoFloat:
        """Returns `self - a * b` with one rounding, as `fnmsubs` gives it. An exact zero is therefore negative."""
        return _on_singles("fnmsubs", a, b, self)

    def __neg__(self) -> GekkoFloat:
        return GekkoFloat.from_bits(self.bits ^ SIGN)

    def __abs__(self) -> GekkoFloat:
        return GekkoFloat.from_bits(self.bits & LARGEST)

    def __int__(self) -> int:
        return int(fctiwz(self))

    def __repr__(self) -> str:
        return f"GekkoFloat({float(self):.9g})"


def _on_singles(name: str, *operands: Any) -> GekkoFloat:
    singles = [each if isinstance(each, Float32) else Float32(each) for each in operands]
    if not arithmetic_of(*[single.bits for single in singles]):
        quick = OPERATIONS[name].quick(*map(float, singles))
        if quick is not None:
            return GekkoFloat(quick)
    return GekkoFloat.from_bits(narrow(_on_bits(name, *singles)))
