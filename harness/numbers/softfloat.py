"""The PS2's float arithmetic, on 32-bit patterns.

Exponent 0 is zero and exponent 255 is an ordinary number: there are no denormals, infinities or NaNs.
There are two models. `CONSOLE` has the hardware's last-bit behaviour, whose rules were worked out by the
PCSX2 project's soft-float effort. `TRUNCATE` cuts the exact result toward zero.

An operation returns its pattern in the low 32 bits, and may set OVERFLOW, UNDERFLOW or PRODUCT_UNDERFLOW above them.

This module imports nothing else of the harness, because the process of a native port loads it alone.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import isqrt

# The parts of a pattern.
SIGN = 0x8000_0000
LARGEST = 0x7FFF_FFFF
EXPONENT = 0x7F80_0000
FRACTION = 0x007F_FFFF
HIDDEN = 0x0080_0000
"""The leading 1 of a mantissa, which a pattern leaves out."""
WORD = 0xFFFF_FFFF

# What an operation can report beside its pattern.
OVERFLOW = 1 << 32
UNDERFLOW = 1 << 33
PRODUCT_UNDERFLOW = 1 << 34
"""The product inside a multiply-add underflowed. Only the sticky flags show this."""

INTEGER_BIAS = 150
"""A number is its 24-bit mantissa, read as an integer, times 2 ** (exponent - INTEGER_BIAS)."""

Operation = Callable[[int, int], int]


def _exponent(pattern: int) -> int:
    return pattern >> 23 & 255


def _mantissa(pattern: int) -> int:
    return pattern & FRACTION | HIDDEN


def _pack(sign: int, exponent: int, mantissa: int) -> int:
    """Returns the pattern of mantissa * 2 ** (exponent - INTEGER_BIAS), truncated. The mantissa may have any width."""
    excess = mantissa.bit_length() - 24
    exponent += excess
    if exponent > 255:
        return sign | LARGEST | OVERFLOW
    if exponent < 1:
        return sign | UNDERFLOW
    if excess >= 0:
        return sign | exponent << 23 | (mantissa >> excess) & FRACTION
    return sign | exponent << 23 | (mantissa << -excess) & FRACTION


def _adder(guard_bits: int) -> Operation:
    """Makes an addition in which the smaller operand keeps `guard_bits` below the larger one's last place."""

    # Ports spend much of their time here, so this calls no helper on its usual path.
    def add(a: int, b: int) -> int:
        if a & LARGEST < b & LARGEST:
            a, b = b, a
        exponent = a >> 23 & 255
        smaller_exponent = b >> 23 & 255
        if not exponent:
            return a & b & SIGN  # a sum of zeros is -0 only if both are
        if not smaller_exponent:
            return a
        larger = (a & FRACTION | HIDDEN) << guard_bits
        smaller = ((b & FRACTION | HIDDEN) << guard_bits) >> (exponent - smaller_exponent)
        total = larger - smaller if (a ^ b) & SIGN else larger + smaller
        if not total:
            return 0
        excess = total.bit_length() - 24
        if excess >= 0 and 0 < exponent + excess - guard_bits < 256:
            # The mantissa's leading 1 adds one to the exponent above it.
            return (((a >> 23) + excess - guard_bits - 1) << 23) + (total >> excess)
        return _pack(a & SIGN, exponent - guard_bits, total)

    return add


def _carry_save(a: int, b: int, c: int) -> tuple[int, int]:
    """Adds three numbers as hardware does, into a sum without carries and the carries."""
    return a ^ b ^ c, (a & b | a & c | b & c) << 1


BOOTH_DIGITS = (0, 1, 1, 2, -2, -1, -1, 0)
"""What each group of three bits of a multiplier stands for."""


def _array_product(x: int, y: int) -> int:
    """Returns the product of two mantissas as the console's multiplier forms it, which drops some low carries."""
    product = x * y
    if product & 0x7F8000 or not y & 0xFFFF:  # the loss cannot reach the result, or nothing is lost
        return product

    # Each of the low eight digits gives one row. A negative row is only inverted, and so it owes a 1.
    rows, owed = [], []
    for place in range(0, 16, 2):
        digit = BOOTH_DIGITS[(y << 1) >> place & 7]
        if digit < 0:
            rows.append(~(x * -digit) << place)
            owed.append(1 << place)
        else:
            rows.append(x * digit << place)
            owed.append(0)

    # The tree of adders, wired as in the hardware.
    low_sum, low_carry = _carry_save(rows[1], rows[2], rows[3])
    high_sum, high_carry = _carry_save(rows[4] & ~0x7FF, rows[5] & ~0xFFF, rows[6])
    low_sum, low_carry = _carry_save(rows[0], low_sum, low_carry)
    last_row = rows[7] | (owed[5] + (rows[5] & 0x400))
    high_sum, high_carry = _carry_save(last_row, high_sum, high_carry | owed[6] | rows[5] & 0x800)
    high_sum, high_carry = _carry_save(low_carry, high_sum, high_carry)
    total, carry = _carry_save(low_sum, high_sum, high_carry)

    # The last addition leaves out the low 15 bits, and so it may miss a carry into the next one.
    formed = (total & ~0x7FFF) + ((carry + owed[7]) & ~0x7FFF)
    return product - ((formed ^ product) & 0x8000)


def _multiplier(multiply_mantissas: Operation) -> Operation:
    def mul(a: int, b: int) -> int:
        sign = (a ^ b) & SIGN
        if not (a & EXPONENT and b & EXPONENT):
            return sign
        exponent = (a >> 23 & 255) + (b >> 23 & 255) - INTEGER_BIAS
        return _pack(sign, exponent, multiply_mantissas(a & FRACTION | HIDDEN, b & FRACTION | HIDDEN))

    return mul


def _next_digit(total: int, carry: int) -> int:
    """Chooses -1, 0 or 1 from the top bits of a remainder, as the console's divider does."""
    estimate = (((total >> 24) + (carry >> 24) + 128) & 255) - 128
    if estimate > 0 or (estimate == 0 and (total | carry) & HIDDEN):
        return 1
    if estimate < -1:
        return -1
    return 0


@lru_cache(maxsize=512)  # both sides of a case ask for the same ones
def _srt(total: int, divisor: int | None) -> int:
    """Returns a quotient, or a root if there is no divisor, by 25 steps of radix-2 SRT with no final correction."""
    carry = result = 0
    digit = 1
    for step in range(25):
        term = (4 * result + digit) << (24 - step) if divisor is None else divisor
        result = 2 * result + digit
        if digit == 0:  # the divider then looks at the remainder as it was before this step
            digit = _next_digit(total, carry)
            total, carry = _carry_save(total, carry, 0)
        else:
            if digit > 0:
                total, carry = _carry_save(total, carry + 1, ~term)
            else:
                total, carry = _carry_save(total, carry, term)
            digit = _next_digit(total, carry)
        total = total << 1 & WORD
        carry = carry << 1 & WORD
    return result


def _divider(divide_mantissas: Operation) -> Operation:
    """Makes a division. `divide_mantissas` gives its quotient with 24 bits after the point."""

    def div(a: int, b: int) -> int:
        sign = (a ^ b) & SIGN
        if not b & EXPONENT:
            return sign | LARGEST
        if not a & EXPONENT:
            return sign
        exponent = _exponent(a) - _exponent(b) + INTEGER_BIAS - 24
        return _pack(sign, exponent, divide_mantissas(_mantissa(a), _mantissa(b)))

    return div


def _rooter(root_of_mantissa: Callable[[int], int]) -> Callable[[int], int]:
    def sqrt(a: int) -> int:
        exponent = _exponent(a)
        if not exponent:
            return 0
        root = root_of_mantissa(_mantissa(a) << (2 - exponent % 2))
        return ((exponent + 127) // 2) << 23 | root & FRACTION

    return sqrt


@dataclass(frozen=True)
class Model:
    """One set of rules for the last bit of a result. `sqrt` takes the root of the magnitude."""

    name: str
    add: Operation
    mul: Operation
    div: Operation
    sqrt: Callable[[int], int]

    def sub(self, a: int, b: int) -> int:
        """Returns a - b."""
        return self.add(a, b ^ SIGN)

    def rsqrt(self, a: int, b: int) -> int:
        """Returns a / sqrt(b)."""
        return self.div(a, self.sqrt(b))

    def madd(self, accumulator: int, a: int, b: int) -> int:
        """Returns accumulator + a * b. It is not fused: the product is cut to 24 bits first.

        An overflow is never added away. A product that overflows is the result. Failing that, so is an
        accumulator that has its OVERFLOW bit, as the result of an earlier operation does if that overflowed.
        """
        product = self.mul(a, b)
        if product & OVERFLOW:
            return product
        if accumulator & OVERFLOW:
            total = accumulator & (OVERFLOW | WORD)
        else:
            total = self.add(accumulator & WORD, product & WORD)
        if product & UNDERFLOW:
            return total | PRODUCT_UNDERFLOW
        return total

    def msub(self, accumulator: int, a: int, b: int) -> int:
        """Returns accumulator - a * b, by the rules of `madd`."""
        return self.madd(accumulator, a, b ^ SIGN)


CONSOLE = Model(
    "console",
    add=_adder(guard_bits=1),
    mul=_multiplier(_array_product),
    div=_divider(lambda x, y: _srt(4 * x, 4 * y)),
    sqrt=_rooter(lambda x: _srt(x, None) >> 1),
)
TRUNCATE = Model(
    "truncate",
    add=_adder(guard_bits=255),
    mul=_multiplier(lambda x, y: x * y),
    div=_divider(lambda x, y: (x << 24) // y),
    sqrt=_rooter(lambda x: isqrt(x << 22)),
)
MODELS = {model.name: model for model in (CONSOLE, TRUNCATE)}


def from_int(value: int, fraction_bits: int = 0) -> int:
    """Converts an integer, or a fixed-point number with that many bits after the point, toward zero."""
    if not value:
        return 0
    sign = SIGN if value < 0 else 0
    return _pack(sign, INTEGER_BIAS - fraction_bits, abs(value))


def to_int(a: int, fraction_bits: int = 0) -> int:
    """Converts toward zero, and saturates to a signed 32-bit integer."""
    size = (_mantissa(a) << (_exponent(a) + fraction_bits)) >> INTEGER_BIAS
    if a & SIGN:
        return -min(size, SIGN)
    return min(size, LARGEST)


def rank(a: int) -> int:
    """Returns an integer that orders patterns as comparisons do: all zeros are equal."""
    if not a & EXPONENT:
        return 0
    if a & SIGN:
        return -(a & LARGEST)
    return a


def strict_rank(a: int) -> int:
    """Returns an integer that orders patterns by sign and magnitude, with -0 below +0."""
    if a & SIGN:
        return ~(a & LARGEST)
    return a


def maximum(a: int, b: int) -> int:
    """Returns the greater pattern, as `max.s` and `vmax` do."""
    return max(a, b, key=strict_rank)


def minimum(a: int, b: int) -> int:
    """Returns the lesser pattern, as `min.s` and `vmini` do."""
    return min(a, b, key=strict_rank)
