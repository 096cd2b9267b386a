"""The GTE's commands on points and vectors.

With `sf=1` a command shifts its results right by 12 bits, and with `lm=1` it keeps IR1 to IR3 from being negative.
The defaults are those of the usual macros.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..formulas import clamp, either
from ..ints import s32
from .registers import Registers, push_point
from .stages import FRACTION, LANES, NO_OFFSET, ONE, Stages, command

_DEPTH_LIMITED, _DIVISION_OVERFLOWS, _X_LIMITED, _Y_LIMITED, _IR0_LIMITED = 18, 17, 14, 13, 12
_LARGEST_QUOTIENT = 0x1_FFFF
_FAR_COLOUR = 2


def _quotient(stages: Stages, distance: int, depth: int) -> int:
    """Return `distance * 65536 / depth` as the console estimates it: from a table, and one step of Newton's method."""
    overflows = distance >= 2 * depth
    stages.flag(_DIVISION_OVERFLOWS, overflows)
    divisor = clamp(depth, 1, 0xFFFF)
    shift = clamp(16 - divisor.bit_length(), 0, 15)
    divisor = clamp(divisor << shift, 0x8000, 0xFFFF)  # The limits change nothing, but they tell the solver much.
    row = (divisor - 0x7FC0 >> 7) + 0x100
    estimate = clamp((0x4_0000 // row + 1) // 2, 0x101, 0x200)
    reciprocal = 0x80 + (0x200_0080 - divisor * estimate >> 8) * estimate >> 8
    quotient = (distance << shift) * reciprocal + 0x8000 >> 16
    return either(overflows, _LARGEST_QUOTIENT, clamp(quotient, 0, _LARGEST_QUOTIENT))


def _project(stages: Stages, vector: Sequence[int]) -> int:
    """Put a point on the screen, and return the scale at its depth."""
    registers = stages.registers
    totals = stages.product(registers.rt, vector, registers.tr)
    for lane, total in zip(LANES, totals, strict=True):
        word = registers.mac[lane] = stages.scaled(lane, total)
        if lane == 3:  # Its flag heeds neither `sf` nor `lm`.
            stages.narrowed(lane, total >> FRACTION)
            registers.ir[lane] = clamp(word, stages.lowest, 0x7FFF)
        else:
            registers.ir[lane] = stages.narrowed(lane, word, stages.lowest)
    for index in range(3):
        registers.sz[index] = registers.sz[index + 1]
    depth = registers.sz[3] = stages.limited(totals[2] >> FRACTION, 0, 0xFFFF, _DEPTH_LIMITED)
    scale = _quotient(stages, registers.h, depth)
    x = stages.checked(scale * registers.ir[1] + registers.ofx) >> 16
    y = stages.checked(scale * registers.ir[2] + registers.ofy) >> 16
    push_point(registers, stages.limited(x, -0x400, 0x3FF, _X_LIMITED), stages.limited(y, -0x400, 0x3FF, _Y_LIMITED))
    return scale


def _cue_depth(stages: Stages, scale: int) -> None:
    registers = stages.registers
    total = stages.checked(scale * registers.dqa + registers.dqb)
    registers.mac[0] = s32(total)
    registers.ir[0] = stages.limited(total >> FRACTION, 0, ONE, _IR0_LIMITED)


def rtps(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Rotate, translate and project `v0`. The point goes to `sxy2`, its depth to `sz[3]`, and its fog to `ir[0]`."""
    with command(registers, sf, lm) as stages:
        _cue_depth(stages, _project(stages, registers.v0))


def rtpt(registers: Registers, sf: int = 1, lm: int = 0) -> None:
    """Do as `rtps` does for `v0`, `v1` and `v2`."""
    with command(registers, sf, lm) as stages:
        scales = [_project(stages, vector) for vector in (registers.v0, registers.v1, registers.v2)]
        _cue_depth(stages, scales[-1])


def nclip(registers: Registers) -> None:
    """Put twice the area of the triangle on the screen in `mac[0]`. Its sign tells which side is seen."""
    (x0, y0), (x1, y1), (x2, y2) = ((point[0], point[1]) for point in (registers.sxy0, registers.sxy1, registers.sxy2))
    with command(registers) as stages:
        registers.mac[0] = s32(stages.checked(x0 * y1 + x1 * y2 + x2 * y0 - x0 * y2 - x1 * y0 - x2 * y1))


def _average(registers: Registers, factor: int, depths: range) -> None:
    with command(registers) as stages:
        total = stages.checked(factor * sum(registers.sz[index] for index in depths))
        registers.mac[0] = s32(total)
        registers.otz = stages.limited(total >> FRACTION, 0, 0xFFFF, _DEPTH_LIMITED)


def avsz3(registers: Registers) -> None:
    """Put the sum of the last three depths, scaled by `zsf3`, in `otz`."""
    _average(registers, registers.zsf3, range(1, 4))


def avsz4(registers: Registers) -> None:
    """Put the sum of all four depths, scaled by `zsf4`, in `otz`."""
    _average(registers, registers.zsf4, range(4))


def sqr(registers: Registers, sf: int = 0, lm: int = 1) -> None:
    """Square each of IR1 to IR3."""
    with command(registers, sf, lm) as stages:
        stages.set_vector([part * part for part in stages.vector()])


def op(registers: Registers, sf: int = 0, lm: int = 0) -> None:
    """Take the cross product of the diagonal of `rt` with IR1 to IR3."""
    a, b, c = (registers.rt[index] for index in (0, 4, 8))
    with command(registers, sf, lm) as stages:
        x, y, z = stages.vector()
        stages.set_vector([z * b - y * c, x * c - z * a, y * a - x * b])


def _matrix(registers: Registers, number: int) -> Sequence[int]:
    if number < 3:
        return (registers.rt, registers.llm, registers.lcm)[number]
    red = registers.rgbc[0] << 4  # There is no fourth matrix, and this is what the console finds in its place.
    return [-red, red, registers.ir[0], *[registers.rt[2]] * 3, *[registers.rt[4]] * 3]


def _product_with_far_colour(stages: Stages, matrix: Sequence[int], vector: Sequence[int]) -> list[int]:
    """The console drops the far colour and the first column, once their sum has raised its flags."""
    for row, lane in enumerate(LANES):
        stages.narrowed(lane, stages.scaled(lane, stages.registers.fc[row] * ONE + matrix[3 * row] * vector[0]))
    return stages.product(matrix, [0, vector[1], vector[2]])


def mvmva(registers: Registers, sf: int = 1, mx: int = 0, v: int = 0, cv: int = 0, lm: int = 0) -> None:
    """Multiply a vector by a matrix, and add another vector.

    `mx` chooses `rt`, `llm` or `lcm`. `v` chooses `v0`, `v1`, `v2`, or with 3, IR1 to IR3. `cv` chooses what to add:
    `tr`, `bk`, `fc`, or with 3, nothing.
    """
    if not all(0 <= choice <= 3 for choice in (mx, v, cv)):
        raise ValueError("mx, v and cv are each from 0 to 3")
    with command(registers, sf, lm) as stages:
        matrix = _matrix(registers, mx)
        vector = stages.vector() if v == 3 else (registers.v0, registers.v1, registers.v2)[v]
        if cv == _FAR_COLOUR:
            stages.set_vector(_product_with_far_colour(stages, matrix, vector))
        else:
            offset = NO_OFFSET if cv == 3 else (registers.tr, registers.bk)[cv]
            stages.set_vector(stages.product(matrix, vector, offset))
