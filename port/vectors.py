"""The PS2 vector maths that .hack//Infection uses, in the order of its roundings."""

from __future__ import annotations

import math
from typing import NamedTuple

from harness.numbers import EeFloat

ZERO, ONE = EeFloat(0), EeFloat(1)
PI, HALF_PI = EeFloat(math.pi), EeFloat(math.pi / 2)
_SERIES = [EeFloat.from_bits(bits) for bits in (0xBE2AAAA4, 0x3C08873E, 0xB94FB21F, 0x362E9C14)]


class Vec(NamedTuple):
    """z is up."""

    x: EeFloat
    y: EeFloat
    z: EeFloat
    w: EeFloat

    def plus(self, other: Vec) -> Vec:
        """On all four lanes, so that the sum of two points has a w of 2."""
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z, self.w + other.w)

    def raised(self, height: EeFloat | float) -> Vec:
        return Vec(self.x, self.y, self.z + height, self.w)


def point(x: EeFloat | float, y: EeFloat | float = ZERO, z: EeFloat | float = ZERO) -> Vec:
    return Vec(EeFloat(x), EeFloat(y), EeFloat(z), ONE)


Matrix = tuple[Vec, ...]
IDENTITY: Matrix = tuple(Vec(*(ONE if row == lane else ZERO for lane in range(4))) for row in range(4))


def apply(m: Matrix, v: Vec) -> Vec:
    return Vec(*(a * v.x + b * v.y + c * v.z + d * v.w for a, b, c, d in zip(*m, strict=True)))


def sin_cos(angle: EeFloat) -> tuple[EeFloat, EeFloat]:
    """The cosine is a series for the sine of the complement, and the sine comes from the cosine."""
    cos = complement = HALF_PI - abs(angle)
    square = complement * complement
    for power, factor in enumerate(_SERIES, 1):
        term = factor * complement
        for _ in range(power):
            term *= square
        cos += term
    sin = (ONE - cos * cos).sqrt()
    return ZERO - sin if angle < ZERO else sin, cos


def turned(m: Matrix, axis: str, angle: EeFloat) -> Matrix:
    """sceVu0RotMatrixX, Y and Z."""
    sin, cos = sin_cos(angle)
    first, second = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}[axis]
    rows = [list(row) for row in IDENTITY]
    rows[first][first] = rows[second][second] = ZERO + cos
    rows[first][second], rows[second][first] = ZERO + sin, ZERO - sin
    rotation = tuple(Vec(*row) for row in rows)
    return tuple(apply(rotation, row) for row in m)


def radians(angle: int) -> EeFloat:
    """DEG2RAD, which despite its name takes a signed 16-bit fraction of a turn."""
    return PI * angle / 32768


def ground_distance(a: Vec, b: Vec) -> EeFloat:
    """ccGetDist. It leaves out z, and its software root rounds to nearest."""
    x, y = b.x - a.x, b.y - a.y
    return EeFloat(math.sqrt(x * x + y * y))
