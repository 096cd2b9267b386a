"""The PS2 vector maths that .hack//Infection uses. Each operation rounds where the game's does."""

from __future__ import annotations

import math
from typing import NamedTuple

from harness.numbers import EeFloat

ZERO = EeFloat(0)
ONE = EeFloat(1)
PI = EeFloat(math.pi)
HALF_PI = EeFloat(math.pi / 2)
HALF_TURN = 32768
"""The game keeps an angle as a signed 16-bit fraction of a turn."""

_SINE_SERIES = [EeFloat.from_bits(bits) for bits in (0xBE2AAAA4, 0x3C08873E, 0xB94FB21F, 0x362E9C14)]
"""The factors of the third, fifth, seventh and ninth powers."""
_TURNED_LANES = {"x": (1, 2), "y": (2, 0), "z": (0, 1)}
"""The two lanes that a turn about each axis changes."""


class Vec(NamedTuple):
    """A vector of four lanes, in which z is up."""

    x: EeFloat
    y: EeFloat
    z: EeFloat
    w: EeFloat

    def plus(self, other: Vec) -> Vec:
        """Adds on all four lanes, so the sum of two points has a w of 2."""
        return Vec(self.x + other.x, self.y + other.y, self.z + other.z, self.w + other.w)

    def raised(self, height: EeFloat | float) -> Vec:
        """Returns the vector with this much more z."""
        return Vec(self.x, self.y, self.z + height, self.w)


def point(x: EeFloat | float, y: EeFloat | float = ZERO, z: EeFloat | float = ZERO) -> Vec:
    """Makes a vector whose w is 1."""
    return Vec(EeFloat(x), EeFloat(y), EeFloat(z), ONE)


Matrix = tuple[Vec, ...]
"""Four vectors: what becomes of x, y, z and w."""
IDENTITY: Matrix = (
    Vec(ONE, ZERO, ZERO, ZERO),
    Vec(ZERO, ONE, ZERO, ZERO),
    Vec(ZERO, ZERO, ONE, ZERO),
    Vec(ZERO, ZERO, ZERO, ONE),
)


def apply(matrix: Matrix, v: Vec) -> Vec:
    """Multiplies a vector by a matrix, as sceVu0ApplyMatrix does."""
    lanes = [(a * v.x).madd(b, v.y).madd(c, v.z).madd(d, v.w) for a, b, c, d in zip(*matrix, strict=True)]
    return Vec(*lanes)


def sin_cos(angle: EeFloat) -> tuple[EeFloat, EeFloat]:
    """Returns the sine and the cosine. The cosine is a series for the sine of the complement, and gives the sine."""
    complement = HALF_PI - abs(angle)
    square = complement * complement
    cos = complement
    for squares, factor in enumerate(_SINE_SERIES, 1):
        term = factor * complement
        for _ in range(squares):
            term *= square
        cos += term
    sin = (ONE - cos * cos).sqrt()
    if angle < ZERO:
        sin = ZERO - sin
    return sin, cos


def turned(matrix: Matrix, axis: str, angle: EeFloat) -> Matrix:
    """Turns a matrix about the axis "x", "y" or "z", as sceVu0RotMatrixX, Y and Z do."""
    sin, cos = sin_cos(angle)
    first, second = _TURNED_LANES[axis]
    rows = [list(row) for row in IDENTITY]
    # Going by way of 0 turns a -0 into +0, as in the game.
    rows[first][first] = rows[second][second] = ZERO + cos
    rows[first][second] = ZERO + sin
    rows[second][first] = ZERO - sin
    rotation = tuple(Vec(*row) for row in rows)
    return tuple(apply(rotation, row) for row in matrix)


def radians(angle: int) -> EeFloat:
    """Converts one of the game's 16-bit angles. The game calls this DEG2RAD, though it takes no degrees."""
    return PI * angle / HALF_TURN


def software_root(x: EeFloat) -> EeFloat:
    """Returns the square root as the game's sqrtf does, which rounds to nearest, unlike the console's own."""
    return EeFloat(math.sqrt(x))


def ground_distance(a: Vec, b: Vec) -> EeFloat:
    """Returns the distance without z, as ccGetDist does."""
    x = b.x - a.x
    y = b.y - a.y
    return software_root(x * x + y * y)
