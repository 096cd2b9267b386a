"""The PS2's float arithmetic, on 32-bit patterns.

Exponent 0 is zero and exponent 255 is an ordinary number: there are no denormals, infinities or NaNs.
There are two models. `CONSOLE` has the hardware's last-bit behaviour, whose rules were worked out by the
PCSX2 project's soft-float effort. `TRUNCATE` cuts the exact result toward zero.

An operation returns its pattern in the low 32 bits, and may set OVERFLOW or UNDERFLOW above them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from math import isqrt

SIGN = 0x8000_0000
LARGEST = 0x7FFF_FFFF
EXPONENT = 0x7F80_0000
FRACTION = 0x007F_FFFF
HIDDEN = 0x0080_0000
WORD = 0xFFFF_FFFF
OVERFLOW = 1 << 32
UNDERFLOW = 1 << 33


def _pack(sign: int, exponent: int, mantissa: int) -> int:
    """The pattern of mantissa * 2 ** (exponent - 150), truncated."""
    excess = mantissa.bit_length() - 24
    exponent += excess
    if exponent > 255:
        return sign | LARGEST | OVERFLOW
    if exponent < 1:
        return sign | UNDERFLOW
    return sign | exponent << 23 | (mantissa >> excess if excess >= 0 else mantissa << -excess) & FRACTION


def _adder(guard_bits: int) -> Callable[[int, int], int]:
    """Addition in which the smaller operand keeps `guard_bits` below the larger one's last place."""

    def add(a: int, b: int) -> int:
        if a & LARGEST < b & LARGEST:
            a, b = b, a
        top, other_top = a >> 23, b >> 23  # the sign and the exponent
        exponent, other_exponent = top & 255, other_top & 255
        if not other_exponent:
            return a if exponent else a & b & SIGN
        large = (a & FRACTION | HIDDEN) << guard_bits
        small = (b & FRACTION | HIDDEN) << guard_bits >> exponent - other_exponent
        total = large + small if top - exponent == other_top - other_exponent else large - small
        excess = total.bit_length() - 24
        if total and 0 < exponent + excess - guard_bits < 256:  # nearly always, and quicker than _pack
            return (top + excess - guard_bits - 1 << 23) + (total >> excess if excess >= 0 else total << -excess)
        return _pack(a & SIGN, exponent - guard_bits, total) if total else 0

    return add


def _carry_save(a: int, b: int, c: int) -> tuple[int, int]:
    return a ^ b ^ c, (a & b | a & c | b & c) << 1


BOOTH_DIGITS = (0, 1, 1, 2, -2, -1, -1, 0)


def _array_product(x: int, y: int) -> int:
    """The product of two mantissas as the multiplier array forms it, its low carries dropped."""
    product = x * y
    if product & 0x7F8000 or not y & 0xFFFF:  # the loss cannot reach the result, or nothing is lost
        return product
    digits = [BOOTH_DIGITS[y << 1 >> 2 * i & 7] for i in range(8)]
    row = [(~(x * -digit) if digit < 0 else x * digit) << 2 * i for i, digit in enumerate(digits)]
    owed = [(digit < 0) << 2 * i for i, digit in enumerate(digits)]
    a = _carry_save(row[1], row[2], row[3])
    b = _carry_save(row[4] & ~0x7FF, row[5] & ~0xFFF, row[6])
    c = _carry_save(row[0], *a)
    d = _carry_save(row[7] | owed[5] + (row[5] & 0x400), b[0], b[1] | owed[6] | row[5] & 0x800)
    e = _carry_save(c[1], *d)
    total, carry = _carry_save(c[0], *e)
    kept = (total & ~0x7FFF) + (carry + owed[7] & ~0x7FFF)
    return product - ((kept ^ product) & 0x8000)


def _multiplier(product: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def mul(a: int, b: int) -> int:
        if not (a & EXPONENT and b & EXPONENT):
            return (a ^ b) & SIGN
        exponent = (a >> 23 & 255) + (b >> 23 & 255) - 150
        return _pack((a ^ b) & SIGN, exponent, product(a & FRACTION | HIDDEN, b & FRACTION | HIDDEN))

    return mul


@lru_cache(maxsize=512)  # both sides of a case ask for the same ones
def _srt(total: int, divisor: int | None) -> int:
    """25 steps of radix-2 SRT, with no final correction: a quotient, or a root if there is no divisor."""
    carry, digit, result = 0, 1, 0
    for step in range(25):
        term = (4 * result + digit) << 24 - step if divisor is None else divisor
        result = 2 * result + digit
        if digit:
            total, carry = _carry_save(total, carry + (digit > 0), ~term if digit > 0 else term)
            seen_total, seen_carry = total, carry
        else:
            seen_total, seen_carry = total, carry
            total, carry = _carry_save(total, carry, 0)
        estimate = ((seen_total >> 24) + (seen_carry >> 24) + 128 & 255) - 128
        if estimate > 0 or (estimate == 0 and (seen_total | seen_carry) & HIDDEN):
            digit = 1
        else:
            digit = -1 if estimate < -1 else 0
        total, carry = total << 1 & WORD, carry << 1 & WORD
    return result


def _divider(quotient: Callable[[int, int], int]) -> Callable[[int, int], int]:
    def div(a: int, b: int) -> int:
        sign = (a ^ b) & SIGN
        if not b & EXPONENT:
            return sign | LARGEST
        if not a & EXPONENT:
            return sign
        exponent = (a >> 23 & 255) - (b >> 23 & 255) + 126
        return _pack(sign, exponent, quotient(a & FRACTION | HIDDEN, b & FRACTION | HIDDEN))

    return div


def _rooter(root: Callable[[int], int]) -> Callable[[int], int]:
    def sqrt(a: int) -> int:
        exponent = a >> 23 & 255
        if not exponent:
            return 0
        return (exponent + 127) // 2 << 23 | root((a & FRACTION | HIDDEN) << 2 - exponent % 2) & FRACTION

    return sqrt


@dataclass(frozen=True)
class Model:
    name: str
    add: Callable[[int, int], int]
    mul: Callable[[int, int], int]
    div: Callable[[int, int], int]
    sqrt: Callable[[int], int]

    def sub(self, a: int, b: int) -> int:
        return self.add(a, b ^ SIGN)

    def madd(self, total: int, a: int, b: int, negate: int = 0) -> int:
        """A multiply and then an add, not fused. A product that overflows wins whatever `total` is."""
        product = self.mul(a, b) ^ negate
        return product if product & OVERFLOW else self.add(total, product & WORD)


CONSOLE = Model(
    "console",
    _adder(guard_bits=1),
    _multiplier(_array_product),
    _divider(lambda x, y: _srt(4 * x, 4 * y)),
    _rooter(lambda x: _srt(x, None) >> 1),
)
TRUNCATE = Model(
    "truncate",
    _adder(guard_bits=255),
    _multiplier(lambda x, y: x * y),
    _divider(lambda x, y: (x << 24) // y),
    _rooter(lambda x: isqrt(x << 22)),
)
MODELS = {model.name: model for model in (CONSOLE, TRUNCATE)}


def from_int(value: int, fraction_bits: int = 0) -> int:
    return _pack(SIGN if value < 0 else 0, 150 - fraction_bits, abs(value)) if value else 0


def to_int(a: int, fraction_bits: int = 0) -> int:
    """Toward zero, and saturated to a signed 32-bit integer."""
    size = (a & FRACTION | HIDDEN) << (a >> 23 & 255) + fraction_bits >> 150
    return -min(size, SIGN) if a & SIGN else min(size, LARGEST)


def rank(a: int) -> int:
    """An integer that orders as comparisons do: all zeros are equal."""
    return 0 if not a & EXPONENT else -(a & LARGEST) if a & SIGN else a


def strict_rank(a: int) -> int:
    """An integer that orders as max and min do: by sign and magnitude, -0 below +0."""
    return ~(a & LARGEST) if a & SIGN else a
