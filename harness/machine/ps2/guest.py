"""The guest tier: shadow code for the frequent instructions that also have a Python definition."""

from collections.abc import Callable
from functools import partial

from . import guest_arithmetic
from .decode import Instruction
from .host import MipsHost
from .integer import PIPELINES
from .state import HI, LO, VF

Emitter = Callable[[MipsHost, Instruction], None]

# Integers.


def _operands(host: MipsHost, op: Instruction, signed: bool) -> None:
    for register, number in (("a0", op.rs), ("a1", op.rt)):
        host.read(register, number)
        host.emit(f"sll {register}, {register}, 0" if signed else f"ext {register}, {register}, 0, 32")


def _set_hi_lo(host: MipsHost, pipeline: int) -> None:
    """From v1 and v0."""
    host.emit(f"sll v1, v1, 0; sd v1, {HI + 8 * pipeline}(state); sll v0, v0, 0; sd v0, {LO + 8 * pipeline}(state)")


def _multiply(pipeline: int, signed: bool, add: bool, host: MipsHost, op: Instruction) -> None:
    _operands(host, op, signed)
    host.emit("dmultu a0, a1; mflo v0")
    if add:
        host.emit(f"""
            lwu a0, {HI + 8 * pipeline}(state); dsll32 a0, a0, 0; daddu v0, v0, a0
            lwu a0, {LO + 8 * pipeline}(state); daddu v0, v0, a0
        """)
    host.emit("dsrl32 v1, v0, 0")
    _set_hi_lo(host, pipeline)
    host.write(op.rd, "v0")


def _divide(pipeline: int, signed: bool, host: MipsHost, op: Instruction) -> None:
    _operands(host, op, signed)
    host.emit("""
        or v1, a0, zero; slt v0, a0, zero; sll v0, v0, 1; addiu v0, v0, -1   # the results for a zero divisor
        beq a1, zero, done
        ddiv a0, a1; mflo v0; mfhi v1
        done:
    """)
    _set_hi_lo(host, pipeline)


def _move_from(offset: int, host: MipsHost, op: Instruction) -> None:
    host.from_state("v0", offset)
    host.write(op.rd, "v0")


def _move_to(offset: int, host: MipsHost, op: Instruction) -> None:
    host.read("v0", op.rs)
    host.to_state("v0", offset)


# 128-bit moves. Register 0 of either file is never written.


def _quad_access(name: str, file: int, host: MipsHost, op: Instruction) -> None:
    host.address(op)
    host.emit("dsrl a0, a0, 4; dsll a0, a0, 4")
    for offset in (file + 16 * op.rt, file + 16 * op.rt + 8):
        if name == "sd":
            host.from_state("v0", offset)
        host.access(name)
        if name == "ld" and op.rt:
            host.to_state("v0", offset)
        host.emit("daddiu a0, a0, 8")


def _copy(host: MipsHost, target: int, low: int, high: int) -> None:
    """Fill a quadword from two doublewords, which may be its own."""
    host.from_state("t0", low)
    host.from_state("t1", high)
    host.to_state("t0", target)
    host.to_state("t1", target + 8)


def _halves(pick: Callable[[int, int], tuple[int, int]], host: MipsHost, op: Instruction) -> None:
    if op.rd:
        _copy(host, 16 * op.rd, *pick(16 * op.rs, 16 * op.rt))


def _quad_logic(host: MipsHost, op: Instruction) -> None:
    for half in (0, 8) if op.rd else ():
        host.from_state("a0", 16 * op.rs + half)
        host.from_state("a1", 16 * op.rt + half)
        host.emit(f"{op.name[1:]} v0, a0, a1")
        host.to_state("v0", 16 * op.rd + half)


def _vector_transfer(host: MipsHost, op: Instruction) -> None:
    general, vector = 16 * op.rt, VF + 16 * op.fs
    target, source = (general, vector) if op.name == "qmfc2" else (vector, general)
    if target not in (0, VF):
        _copy(host, target, source, source + 8)


def _vector_move(turn: int, host: MipsHost, op: Instruction) -> None:
    if op.ft:
        host.emit(";".join(f"lw t{n}, {VF + 16 * op.fs + 4 * ((n + turn) % 4)}(state)" for n in op.lanes))
        host.emit(";".join(f"sw t{n}, {VF + 16 * op.ft + 4 * n}(state)" for n in op.lanes))


EMITTERS: dict[str, Emitter] = {
    "lq": partial(_quad_access, "ld", 0),
    "sq": partial(_quad_access, "sd", 0),
    "lqc2": partial(_quad_access, "ld", VF),
    "sqc2": partial(_quad_access, "sd", VF),
    "pcpyld": partial(_halves, lambda s, t: (t, s)),
    "pcpyud": partial(_halves, lambda s, t: (s + 8, t + 8)),
    **dict.fromkeys(("pand", "por", "pxor", "pnor"), _quad_logic),
    **dict.fromkeys(("qmfc2", "qmtc2"), _vector_transfer),
    "vmove": partial(_vector_move, 0),
    "vmr32": partial(_vector_move, 1),
    **guest_arithmetic.EMITTERS,
}
for _suffix, _pipeline in PIPELINES.items():
    for _sign, _signed in (("", True), ("u", False)):
        EMITTERS[f"mult{_sign}{_suffix}"] = partial(_multiply, _pipeline, _signed, False)
        EMITTERS[f"madd{_sign}{_suffix}"] = partial(_multiply, _pipeline, _signed, True)
        EMITTERS[f"div{_sign}{_suffix}"] = partial(_divide, _pipeline, _signed)
    for _name, _offset in (("hi", HI), ("lo", LO)):
        EMITTERS[f"mf{_name}{_suffix}"] = partial(_move_from, _offset + 8 * _pipeline)
        EMITTERS[f"mt{_name}{_suffix}"] = partial(_move_to, _offset + 8 * _pipeline)
