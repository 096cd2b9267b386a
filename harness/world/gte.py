"""The layout with which a world declares the registers of the PS1's GTE."""

from __future__ import annotations

from typing import Any

from ..numbers.gte.registers import FIELDS, SIZE, whole_flag
from . import scalars
from .fields import at
from .pick import Pick
from .ranges import ints, one_of
from .structs import Struct

_ONE = 0x1000


def _register(name: str, usual: tuple[int, int] | None = None) -> Any:
    """Declare a field that takes every value, but mostly a usual one. Wild values drive results to their limits."""
    field = FIELDS[name]
    number: scalars.Int = getattr(scalars, f"{'s' if field.is_signed else 'u'}{8 * field.size}")
    values = one_of(ints(*usual), ints(number.low, number.high), weights=(15, 1)) if usual else None
    return at(field.offset, number[field.length] if field.length else number, values)


def _any_flags(pick: Pick) -> int:
    return whole_flag(pick.integer(0, 0x7_FFFF) << 12)


class Gte(Struct, size=SIZE):
    """All the registers of the GTE. Declare them as `at("gte", Gte)`, and give the field to `harness.numbers.gte`.

    `gte.Registers` says what each is for. A subclass can give any of them another range.
    """

    v0: list[int] = _register("v0", (-1000, 1000))
    v1: list[int] = _register("v1", (-1000, 1000))
    v2: list[int] = _register("v2", (-1000, 1000))
    rgbc: list[int] = _register("rgbc")
    otz: int = _register("otz")
    ir: list[int] = _register("ir", (-_ONE, _ONE))
    sxy0: list[int] = _register("sxy0", (-0x400, 0x3FF))
    sxy1: list[int] = _register("sxy1", (-0x400, 0x3FF))
    sxy2: list[int] = _register("sxy2", (-0x400, 0x3FF))
    sz: list[int] = _register("sz")
    rgb0: list[int] = _register("rgb0")
    rgb1: list[int] = _register("rgb1")
    rgb2: list[int] = _register("rgb2")
    res1: int = _register("res1")
    mac: list[int] = _register("mac", (-_ONE, _ONE))
    lzcs: int = _register("lzcs")
    rt: list[int] = _register("rt", (-_ONE, _ONE))
    tr: list[int] = _register("tr", (-500, 4000))
    llm: list[int] = _register("llm", (-_ONE, _ONE))
    bk: list[int] = _register("bk", (0, _ONE))
    lcm: list[int] = _register("lcm", (0, _ONE))
    fc: list[int] = _register("fc", (0, _ONE))
    ofx: int = _register("ofx", (0, 320 << 16))
    ofy: int = _register("ofy", (0, 240 << 16))
    h: int = _register("h", (1, 1000))
    dqa: int = _register("dqa", (-0x1000, 0))
    dqb: int = _register("dqb", (0, 0x140_0000))
    zsf3: int = _register("zsf3", (0, _ONE // 3))
    zsf4: int = _register("zsf4", (0, _ONE // 4))
    flag: int = at(FIELDS["flag"].offset, scalars.u32, _any_flags)
