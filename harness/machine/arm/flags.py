"""The four flags as cells, which 32-bit ARM, the GBA and AArch64 share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...platforms.instruction import Instruction
from ...symbolic import Number, ieee, negate
from ..lift.meaning import Cell, Lazy, State
from ..lift.pcode import Dialect
from ..lift.sleigh import Language
from .conditions import CONDITIONS

FLAGS = ("NG", "ZR", "CY", "OV")
"""SLEIGH's names for N, Z, C and V."""
FLAG_CELLS = {name: Cell("flags", 31 - number, 1) for number, name in enumerate(FLAGS)}
_THUMB_BIT = "TB"
_SIGNED_SATURATIONS = (
    "maximum(minimum({sa}, (1 << {b} - 1) - 1), -1 << {b} - 1) & {mask}",
    "maximum(minimum({sa}, (1 << {b}) - 1), -1 << {b}) & {mask}",
)
"""In ARM code SLEIGH passes the width, and in Thumb code one less."""
_SATURATIONS = {
    "UnsignedSaturate": "maximum(minimum({sa}, (1 << {b}) - 1), 0)",
    # These give the flag Q, which is no cell. The instructions that read it cannot be followed.
    "SignedDoesSaturate": "0",
    "UnsignedDoesSaturate": "0",
}

_EVEN_CONDITIONS: Sequence[Callable[[Callable[[str], Number]], Number]] = (
    lambda get: get("ZR"),
    lambda get: get("CY"),
    lambda get: get("NG"),
    lambda get: get("OV"),
    lambda get: get("CY") & negate(get("ZR")),
    lambda get: get("NG") == get("OV"),
    lambda get: negate(get("ZR")) & (get("NG") == get("OV")),
)


def condition_test(name: str) -> Callable[[State], Number] | None:
    """Return the function that tests a condition, or None if the name is empty."""
    if not name:
        return None
    pair, is_opposite = divmod(CONDITIONS.index(name), 2)
    test = _EVEN_CONDITIONS[pair]
    if is_opposite:
        return lambda state: negate(test(state.get))
    return lambda state: test(state.get)


def float_flags(format: Any, a: Number, b: Number) -> list[Lazy]:
    """Return N, Z, C and V as a comparison of two floats sets them."""
    return [
        Lazy(lambda: ieee.less(format, a, b)),
        Lazy(lambda: ieee.equal(format, a, b)),
        Lazy(lambda: negate(ieee.less(format, a, b))),
        Lazy(lambda: ieee.is_nan(format, a) | ieee.is_nan(format, b)),
    ]


def carry_if_used(instruction: Instruction) -> list[str]:
    """List the carry flag if an instruction may use it, as a rotation can that is part of an address."""
    return ["CY"] if instruction.uses_flags else []


def dialect32(language: Language, registers: Sequence[str], is_thumb: bool) -> Dialect:
    """Return the dialect of ARM or Thumb code. The registers have the same names in SLEIGH as here."""
    place = language.register
    return Dialect(
        language,
        cells={name: place(name) for name in (*registers, *FLAGS)},
        lazy=FLAGS,
        ignored=("setISAMode",),
        formulas={"SignedSaturate": _SIGNED_SATURATIONS[is_thumb], **_SATURATIONS},
        stand_ins={place("shift_carry"): place("CY"), **{place(f"tmp{name}"): place(name) for name in FLAGS}},
        zeros=(place("Q"),),
        mode=(place(_THUMB_BIT), int(is_thumb)),
        skips_whole=True,
    )
