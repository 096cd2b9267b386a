"""Runs a command of the GTE by its number."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from . import colours, geometry
from .registers import Registers

COMMANDS: Mapping[int, Callable[..., None]] = {
    0x01: geometry.rtps,
    0x06: geometry.nclip,
    0x0C: geometry.op,
    0x10: colours.dpcs,
    0x11: colours.intpl,
    0x12: geometry.mvmva,
    0x13: colours.ncds,
    0x14: colours.cdp,
    0x16: colours.ncdt,
    0x1B: colours.nccs,
    0x1C: colours.cc,
    0x1E: colours.ncs,
    0x20: colours.nct,
    0x28: geometry.sqr,
    0x29: colours.dcpl,
    0x2A: colours.dpct,
    0x2D: geometry.avsz3,
    0x2E: geometry.avsz4,
    0x30: geometry.rtpt,
    0x3D: colours.gpf,
    0x3E: colours.gpl,
    0x3F: colours.ncct,
}
"""Each command, by the low six bits of its instruction."""


def options(word: int) -> dict[str, int]:
    """Return the arguments that the bits of an instruction give to its command."""
    function = COMMANDS[word & 0x3F]
    if function in (geometry.nclip, geometry.avsz3, geometry.avsz4):
        return {}
    sf, lm = word >> 19 & 1, word >> 10 & 1
    if function is geometry.mvmva:
        return {"sf": sf, "mx": word >> 17 & 3, "v": word >> 15 & 3, "cv": word >> 13 & 3, "lm": lm}
    return {"sf": sf, "lm": lm}


def run(registers: Registers, word: int) -> None:
    """Run the command that an instruction's word names, such as 0x4A180001. Only its low 20 bits matter."""
    if word & 0x3F not in COMMANDS:
        raise ValueError(f"the GTE has no command {word & 0x3F:#04x}")
    COMMANDS[word & 0x3F](registers, **options(word))
