"""The guest tier: shadow code for the frequent integer instructions that also have a definition in Python."""

from collections.abc import Callable
from functools import partial

from .decode import MipsInstruction
from .host import MipsHost
from .state import HI, LO

Emitter = Callable[[MipsHost, MipsInstruction], None]
"""A function that writes the shadow code of an instruction."""


def read_words(host: MipsHost, op: MipsInstruction, signed: bool) -> None:
    """Put the low words of rs and rt in a0 and a1, extended to 64 bits."""
    for register, number in (("a0", op.rs), ("a1", op.rt)):
        host.read(register, number)
        host.emit(f"sll {register}, {register}, 0" if signed else f"ext {register}, {register}, 0, 32")


def set_hi_lo(host: MipsHost, pipeline: int) -> None:
    """Set one pipeline's hi and lo from the low words of v1 and v0."""
    host.emit(f"sll v1, v1, 0; sd v1, {HI + 8 * pipeline}(state); sll v0, v0, 0; sd v0, {LO + 8 * pipeline}(state)")


def _multiply(signed: bool, host: MipsHost, op: MipsInstruction) -> None:
    read_words(host, op, signed)
    host.emit("dmultu a0, a1; mflo v0; dsrl32 v1, v0, 0")
    set_hi_lo(host, 0)


def _divide(pipeline: int, signed: bool, host: MipsHost, op: MipsInstruction) -> None:
    read_words(host, op, signed)
    host.emit("""
        or v1, a0, zero; slt v0, a0, zero; sll v0, v0, 1; addiu v0, v0, -1   # the results for a zero divisor
        beq a1, zero, done
        ddiv a0, a1; mflo v0; mfhi v1
        done:
    """)
    set_hi_lo(host, pipeline)


def _checked(host: MipsHost, op: MipsInstruction) -> None:
    """Write add, addi or sub. A result that needs more than a word is an overflow, at which the definition stops."""
    read_words(host, op, signed=True)
    if op.name == "addi":
        host.emit(f"daddiu v1, a0, {op.immediate}")
    else:
        host.emit(f"d{op.name}u v1, a0, a1")
    host.emit("sll v0, v1, 0")
    with host.skipped_if("beq v0, v1"):
        host.by_definition(op)
    host.write(op.rt if op.name == "addi" else op.rd, "v0")


def _move_from(offset: int, host: MipsHost, op: MipsInstruction) -> None:
    host.from_state("v0", offset)
    host.write(op.rd, "v0")


def _move_to(offset: int, host: MipsHost, op: MipsInstruction) -> None:
    host.read("v0", op.rs)
    host.to_state("v0", offset)


def of_pipeline(suffix: str, pipeline: int) -> dict[str, Emitter]:
    """Return the divisions of one pipeline and the moves of its HI and LO, whose names end in `suffix`."""
    emitters: dict[str, Emitter] = {}
    for sign, signed in (("", True), ("u", False)):
        emitters[f"div{sign}{suffix}"] = partial(_divide, pipeline, signed)
    for name, offset in (("hi", HI), ("lo", LO)):
        emitters[f"mf{name}{suffix}"] = partial(_move_from, offset + 8 * pipeline)
        emitters[f"mt{name}{suffix}"] = partial(_move_to, offset + 8 * pipeline)
    return emitters


EMITTERS: dict[str, Emitter] = {
    "mult": partial(_multiply, True),
    "multu": partial(_multiply, False),
    **dict.fromkeys(("add", "addi", "sub"), _checked),
    **of_pipeline("", 0),
}
