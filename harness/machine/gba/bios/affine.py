"""BgAffineSet and ObjAffineSet, which turn scales and an angle into the matrices that the display takes."""

import math

from ....numbers import s32
from ..bus import Bus
from .registers import Changes
from .streams import Reader, check_alignment

_FRACTION_BITS = 14
_ANGLES = 256  # the BIOS ignores an angle's low byte
_SINES = [int(math.sin(math.tau * angle / _ANGLES) * (1 << _FRACTION_BITS)) for angle in range(_ANGLES)]
_ENTRY_COST = 16  # instructions from the budget, about one for each byte that an entry reads or writes


def set_backgrounds(bus: Bus, source: int, target: int, count: int) -> Changes:
    """BgAffineSet: for each entry, a matrix and the point of the picture that the screen's corner shows."""
    if s32(count) <= 0:
        return {}
    check_alignment(source, 4, "BgAffineSet", "source")
    check_alignment(target, 4, "BgAffineSet", "destination")
    bus.spend(count * _ENTRY_COST)
    entries = Reader(bus, source)
    for _ in range(count):
        picture_x, picture_y = entries.signed(4), entries.signed(4)
        screen_x, screen_y = entries.signed(2), entries.signed(2)
        a, b, c, d = _read_matrix(entries)
        for n, value in enumerate((a, b, c, d)):
            bus.store(target + 2 * n, 2, value)
        bus.store(target + 8, 4, picture_x - a * screen_x - b * screen_y)
        bus.store(target + 12, 4, picture_y - c * screen_x - d * screen_y)
        target += 16
    return {"r0": entries.address, "r1": target, "r3": None}


def set_objects(bus: Bus, source: int, target: int, count: int, stride: int) -> Changes:
    """ObjAffineSet: a matrix for each entry. Its four halfwords are stored `stride` bytes apart."""
    if s32(count) <= 0:
        return {}
    check_alignment(source, 2, "ObjAffineSet", "source")
    bus.spend(count * _ENTRY_COST)
    entries = Reader(bus, source)
    for _ in range(count):
        for value in _read_matrix(entries):
            bus.store(target & 0xFFFF_FFFE, 2, value)
            target += stride
    return {"r0": entries.address, "r1": target}


def _read_matrix(entries: Reader) -> tuple[int, int, int, int]:
    """Read two scales and an angle, and step over the padding after them."""
    scale_x, scale_y = entries.signed(2), entries.signed(2)
    angle = entries.unsigned(2) >> 8
    entries.address += 2
    sine, cosine = _SINES[angle], _SINES[(angle + _ANGLES // 4) % _ANGLES]
    return (
        (scale_x * cosine) >> _FRACTION_BITS,
        -((scale_x * sine) >> _FRACTION_BITS),
        (scale_y * sine) >> _FRACTION_BITS,
        (scale_y * cosine) >> _FRACTION_BITS,
    )
