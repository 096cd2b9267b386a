"""Div, DivArm, Sqrt, ArcTan and ArcTan2. Angles are in 65,536ths of a turn."""

from math import isqrt

from ....numbers import div, rem, s32
from ....support.errors import Halt
from .registers import THUMB_RETURN, Changes

_FRACTION_BITS = 14
_QUARTER_TURN = 0x4000
# ArcTan approximates with a polynomial in minus the square of the tangent. These are its coefficients, highest power
# first, as the mGBA project publishes them. No other numbers give the console's results.
_COEFFICIENTS = (0xA9, 0x390, 0x91C, 0xFB6, 0x16AA, 0x2081, 0x3651, 0xA2F9)


def divide(number: int, divisor: int) -> Changes:
    """Div: the quotient rounded toward zero, the remainder, and the quotient without its sign."""
    number, divisor = s32(number), s32(divisor)
    if divisor != 0:
        quotient = div(number, divisor)
        return {"r0": quotient, "r1": rem(number, divisor), "r3": abs(quotient)}
    if abs(number) > 1:
        raise Halt("asks the BIOS to divide by zero, which hangs the console")
    return {"r0": -1 if number < 0 else 1, "r1": number, "r3": 1}


def square_root(number: int) -> Changes:
    """Sqrt: the root of an unsigned number, rounded down."""
    return {"r0": isqrt(number), "r1": None, "r3": None}


def arc_tangent(tangent: int) -> Changes:
    """ArcTan: the angle of a tangent that has 14 bits of fraction. It is accurate only from -1 to 1."""
    angle, variable, polynomial = _approximate(tangent)
    return {"r0": angle, "r1": variable, "r3": polynomial}


def angle_of(x: int, y: int) -> Changes:
    """ArcTan2: the angle from the x axis to a point. Just below the axis, it is a whole turn and not 0."""
    x, y = s32(x), s32(y)
    if y == 0:
        return {"r0": 0 if x >= 0 else 2 * _QUARTER_TURN, "r3": THUMB_RETURN}
    if x == 0:
        return {"r0": _QUARTER_TURN if y > 0 else 3 * _QUARTER_TURN, "r3": THUMB_RETURN}

    # The angle is measured from the nearest axis, so that the tangent is at most 1.
    quarters = _nearest_axis(x, y)
    if quarters % 2 == 0:
        offset, variable, _ = _approximate(div(s32(y << _FRACTION_BITS), x))
    else:
        angle, variable, _ = _approximate(div(s32(x << _FRACTION_BITS), y))
        offset = -angle
    return {"r0": quarters * _QUARTER_TURN + offset, "r1": variable, "r3": THUMB_RETURN}


def _nearest_axis(x: int, y: int) -> int:
    """The axis nearest to a point that is on none, in quarter turns from 0 to 4."""
    width, height = s32(abs(x)), s32(abs(y))
    # A diagonal counts as horizontal, except where both coordinates are negative.
    if height > width or (height == width and x < 0 and y < 0):
        return 1 if y > 0 else 3
    if x < 0:
        return 2
    return 0 if y > 0 else 4


def _approximate(tangent: int) -> tuple[int, int, int]:
    """The angle of a tangent, the polynomial's variable and the polynomial's value. Products wrap to 32 bits."""
    variable = -(s32(tangent * tangent) >> _FRACTION_BITS)
    polynomial = 0
    for coefficient in _COEFFICIENTS:
        polynomial = (s32(polynomial * variable) >> _FRACTION_BITS) + coefficient
    return s32(tangent * polynomial) >> 16, variable, polynomial
