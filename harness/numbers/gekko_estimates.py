"""Gekko's estimates of a reciprocal and of a reciprocal square root, on bit patterns as in `gekko_bits`.

The CPU cuts the range of a mantissa into pieces, and draws a straight line through each. The start and the slope of
each line are facts of the hardware. The Dolphin project measured them, and checked them on consoles.
"""

from __future__ import annotations

from .gekko_bits import (
    BAD_ROOT,
    DEFAULT_NAN,
    DOUBLE,
    FLUSHES,
    FRACTION,
    FRACTION_BITS,
    INEXACT,
    INFINITY,
    OVERFLOW,
    SIGN,
    SINGLE,
    UNDERFLOW,
    ZERO_DIVIDE,
    Outcome,
    largest,
    pack,
    passed_on,
    unpack,
)


def _lines(table: str) -> list[tuple[int, int]]:
    return [(int(start, 16), int(slope, 16)) for start, slope in (line.split("-") for line in table.split())]


_RECIPROCAL_LINES = _lines("""
    fff000-3e1 f07000-3a7 e1d400-371 d41000-340 c71000-313 bac400-2ea af2000-2c4 a41000-2a0
    999000-27f 8f9400-261 861000-245 7d0000-22a 745800-212 6c1000-1fb 642800-1e5 5c9400-1d1
    555000-1be 4e5800-1ac 47ac00-19b 413c00-18b 3b1000-17c 352000-16e 2f5c00-15b 29f000-15b
    248800-143 1f7c00-143 1a7000-12d 15bc00-12d 110800-11a 0ca000-11a 083800-108 041800-106
""")
"""For mantissas from 1 to 2. A line gives a fraction of 24 bits."""
_ROOT_LINES = _lines("""
    3ffa000-7a4 3c29000-700 38aa000-670 3572000-5f2 3279000-584 2fb7000-524 2d26000-4cc 2ac0000-47e
    2881000-43a 2665000-3fa 2468000-3c2 2287000-38e 20c1000-35e 1f12000-332 1d79000-30a 1bf4000-2e6
    1a7e800-568 17cb800-4f3 1552800-48d 130c000-435 10f2000-3e7 0eff000-3a2 0d2e000-365 0b7c000-32e
    09e5000-2fc 0867000-2d0 06ff000-2a8 05ab800-283 046a000-261 0339800-243 0218800-226 0105800-20b
""")
"""Half are for mantissas from 1 to 2, and half for those from 2 to 4. A line gives a fraction of 26 bits."""
_RECIPROCAL_BITS, _ROOT_BITS = 24, 26
_BITS_READ = 15
"""Only this many bits of the operand's fraction matter."""
_LEAST_NORMAL, _LEAST_DENORMAL = -126, -149
"""The exponents of the smallest singles."""


def _on_line(lines: list[tuple[int, int]], mantissa: int) -> int:
    """Returns the fraction that some lines, which share the range from 1 to 2, give for a mantissa of 53 bits."""
    place = (mantissa & FRACTION) >> FRACTION_BITS - _BITS_READ
    number, step = divmod(place, (1 << _BITS_READ) // len(lines))
    start, slope = lines[number]
    return start - slope * step


def _of_extreme(b: int) -> Outcome | None:
    """Returns what both estimates give for a zero or an infinity."""
    if b & ~SIGN == INFINITY:
        return b & SIGN, 0
    return None if b & ~SIGN else (b | INFINITY, ZERO_DIVIDE)


def reciprocal(mode: int, b: int) -> Outcome:
    """Returns the estimate of `1 / b`, which is a single."""
    if special := passed_on((b,), SINGLE) or _of_extreme(b):
        return special
    sign, mantissa, exponent = unpack(b)
    top = -1 - (exponent + FRACTION_BITS)
    if top > SINGLE.greatest_exponent:
        return sign | largest(SINGLE), OVERFLOW | INEXACT
    if top < _LEAST_NORMAL and mode & FLUSHES:
        return sign, UNDERFLOW | INEXACT
    unit = max(top - SINGLE.bits + 1, _LEAST_DENORMAL)
    estimate = 1 << _RECIPROCAL_BITS | _on_line(_RECIPROCAL_LINES, mantissa)
    kept, lost = divmod(estimate, 1 << unit - top + _RECIPROCAL_BITS)
    flags = INEXACT | UNDERFLOW * (top < _LEAST_NORMAL) if lost else 0
    return pack(sign, kept, unit), flags


def reciprocal_root(mode: int, b: int) -> Outcome:
    """Returns the estimate of `1 / sqrt(b)`. It has more bits than a single, and the mode changes nothing."""
    if nan := passed_on((b,), DOUBLE):
        return nan
    if b > SIGN:
        return DEFAULT_NAN, BAD_ROOT
    if special := _of_extreme(b):
        return special
    _, mantissa, exponent = unpack(b)
    half, is_odd = divmod(exponent + FRACTION_BITS, 2)
    count = len(_ROOT_LINES) // 2
    fraction = _on_line(_ROOT_LINES[count:] if is_odd else _ROOT_LINES[:count], mantissa)
    return pack(0, 1 << _ROOT_BITS | fraction, -1 - half - _ROOT_BITS), 0
