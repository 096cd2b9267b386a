"""IEEE 754 arithmetic on plain bit patterns, in every rounding mode. It gives float terms their meaning."""

from __future__ import annotations

import math
import operator
import struct
from collections.abc import Callable
from fractions import Fraction

# The rounding modes, by their names in SMT-LIB.
NEAREST = "RNE"
AWAY = "RNA"
"""To the nearest, with ties away from zero."""
TOWARD_ZERO = "RTZ"
UP = "RTP"
DOWN = "RTN"

# IEEE leaves open which NaN an operation gives.
ARM_NANS = "arm"
"""The first signalling NaN among the operands, or else the first quiet one, made quiet. Failing that, the default."""
DEFAULT_NANS = "default"
"""Always the default NaN, which is positive and has only the quiet bit."""
HOST_NANS = "host"
"""Whatever Python gives on this computer. A single is widened for each operation, and narrowed after it."""
POWERPC_NANS = "powerpc"
"""The first NaN among the operands, made quiet, or else the default. An addend comes between the two factors."""
KEPT_NANS = "kept"
"""For widening alone: the very same NaN, even if it is a signalling one."""


class Format:
    """One width of float."""

    def __init__(self, width: int, precision: int, code: str) -> None:
        self.width = width
        self.precision = precision
        """The bits of a mantissa, with its leading 1."""
        self.sign = 1 << (width - 1)
        self.infinity = self.sign - (1 << (precision - 1))
        self.quiet = 1 << (precision - 2)
        self.default_nan = self.infinity | self.quiet
        self._least_exponent = 3 - (1 << (width - precision - 1)) - precision
        self._struct = struct.Struct("<" + code)

    def is_nan(self, bits: int) -> bool:
        """Says whether the pattern is a NaN."""
        return bits & ~self.sign > self.infinity

    def value(self, bits: int) -> float:
        """Returns the pattern as a Python float."""
        value: float = self._struct.unpack(bits.to_bytes(self.width // 8, "little"))[0]
        return value

    def pattern(self, value: float) -> int:
        """Returns the pattern that is nearest to a Python float."""
        try:
            return int.from_bytes(self._struct.pack(value), "little")
        except OverflowError:
            return self.infinity | (self.sign if value < 0 else 0)

    def rank(self, bits: int) -> int:
        """Returns the pattern's place in the order of all patterns: +0 has 0, -0 has -1, and NaNs are at both ends."""
        return self.sign - 1 - bits if bits >= self.sign else bits

    def from_rank(self, rank: int) -> int:
        """Returns the pattern that has this rank."""
        return self.sign - 1 - rank if rank < 0 else rank

    def rounded(self, exact: Fraction, rounding: str) -> int:
        """Returns the pattern of a number. Zero gives +0."""
        if not exact:
            return 0
        size = abs(exact)
        exponent = size.numerator.bit_length() - size.denominator.bit_length()
        if size < Fraction(2) ** exponent:
            exponent -= 1
        unit = max(exponent - self.precision + 1, self._least_exponent)
        mantissa = abs(to_integer(exact / Fraction(2) ** unit, rounding))
        # The mantissa's leading 1 adds one to the exponent above it.
        bits = ((unit - self._least_exponent) << (self.precision - 1)) + mantissa
        if bits >= self.infinity:
            stops_short = rounding in (TOWARD_ZERO, UP if exact < 0 else DOWN)
            bits = self.infinity - stops_short
        return bits | (self.sign if exact < 0 else 0)


SINGLE = Format(32, 24, "f")
DOUBLE = Format(64, 53, "d")
FORMATS = {SINGLE.width: SINGLE, DOUBLE.width: DOUBLE}


def to_integer(exact: Fraction | float, rounding: str) -> int:
    """Rounds a finite number to an integer."""
    if rounding == AWAY:
        size = math.floor(abs(Fraction(exact)) + Fraction(1, 2))
        return -size if exact < 0 else size
    rounders: dict[str, Callable[[Fraction | float], int]] = {
        NEAREST: round,
        TOWARD_ZERO: math.trunc,
        UP: math.ceil,
        DOWN: math.floor,
    }
    return rounders[rounding](exact)


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _root(a: float) -> float:
    return math.nan if a < 0 else math.sqrt(a)


def _fused(total: float, a: float, b: float) -> float:
    if math.isfinite(a) and math.isfinite(b) and not math.isfinite(total):
        return total  # the exact product is finite, however large it is
    return total + a * b


def _sticky_root(a: Fraction) -> Fraction:
    """Returns the root to far more bits than any format has, with one more set if that is not exact."""
    places = 1200
    scaled = int(a * (1 << 2 * places))
    root = math.isqrt(scaled)
    return Fraction(2 * root + (root * root != scaled), 2 << places)


_IN_DOUBLES: dict[str, Callable[..., float]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": _divide,
    "sqrt": _root,
    "fma": _fused,
}
_EXACTLY: dict[str, Callable[..., Fraction]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "sqrt": _sticky_root,
    "fma": lambda total, a, b: total + a * b,
}


def compute(name: str, form: Format, rounding: str, nans: str, *operands: int) -> int:
    """Returns the result of "add", "sub", "mul", "div", "sqrt", or "fma", which is `first + second * third`."""
    values = [form.value(bits) for bits in operands]
    nearest = _IN_DOUBLES[name](*values)
    if math.isnan(nearest):
        if nans == HOST_NANS:
            return form.pattern(nearest)
        if nans == POWERPC_NANS:
            return _nan(form, nans, (operands[1], *operands) if name == "fma" else operands)
        is_invalid_product = name == "fma" and {abs(values[1]), abs(values[2])} == {0.0, math.inf}
        if is_invalid_product and operands[0] & form.quiet:
            return form.default_nan
        return _nan(form, nans, operands)
    # A double is wide enough that rounding twice gives the right single, except for the fused operation.
    if (rounding == NEAREST and name != "fma") or not all(map(math.isfinite, values)):
        return form.pattern(nearest)
    if name == "div" and values[1] == 0:
        return form.pattern(nearest)
    exact = _EXACTLY[name](*map(Fraction, values))
    if exact:
        return form.rounded(exact, rounding)
    return _zero(name, form, rounding, operands, nearest)


def _zero(name: str, form: Format, rounding: str, operands: tuple[int, ...], nearest: float) -> int:
    """Returns the zero that an exact result of 0 is."""
    if name not in ("add", "sub", "fma"):
        return form.pattern(nearest)
    first, second = operands[:2]
    if name == "sub":
        second ^= form.sign
    elif name == "fma":
        second ^= operands[2]
    return (first | second if rounding == DOWN else first & second) & form.sign


def _nan(form: Format, nans: str, operands: tuple[int, ...]) -> int:
    given = [bits for bits in operands if form.is_nan(bits)]
    if nans == DEFAULT_NANS or not given:
        return form.default_nan
    signalling = [bits for bits in given if not bits & form.quiet and nans != POWERPC_NANS]
    return (signalling or given)[0] | form.quiet


def convert(source: Format, target: Format, rounding: str, nans: str, bits: int) -> int:
    """Converts between the formats."""
    value = source.value(bits)
    if math.isnan(value) and nans != HOST_NANS:
        if nans == DEFAULT_NANS:
            return target.default_nan
        payload = (bits & (source.quiet - 1)) * target.quiet // source.quiet
        quiet = 0 if nans == KEPT_NANS and not bits & source.quiet else target.quiet
        return (target.sign if bits & source.sign else 0) | target.infinity | quiet | payload
    if rounding == NEAREST or not value or not math.isfinite(value):
        return target.pattern(value)
    return target.rounded(Fraction(value), rounding)


def round_to_integral(form: Format, rounding: str, nans: str, bits: int) -> int:
    """Rounds to a float that is a whole number."""
    value = form.value(bits)
    if math.isnan(value):
        return _nan(form, nans, (bits,))
    if math.isinf(value):
        return bits
    return form.pattern(float(to_integer(value, rounding))) | bits & form.sign


SATURATION = 1 << 64
"""A conversion to an integer gives no more than this, and no less than its negative."""


def to_int(form: Format, rounding: str, bits: int) -> int:
    """Converts to an integer, and saturates at SATURATION. A NaN gives 0."""
    value = form.value(bits)
    if math.isnan(value):
        return 0
    return to_integer(max(-SATURATION, min(value, SATURATION)), rounding)
