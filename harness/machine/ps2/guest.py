"""The guest tier: shadow code for the frequent instructions that also have a definition in Python.

The integer instructions and the moves are here, and the arithmetic on floats is in `guest_arithmetic`.
"""

from functools import partial

from ..mips.decode import MipsInstruction
from ..mips.guest import Emitter, of_pipeline, read_words, set_hi_lo
from ..mips.host import MipsHost
from . import guest_arithmetic
from .decode import written_lanes
from .integer import PIPELINES
from .state import HI, LO, VF

# Integers.


def _multiply(pipeline: int, signed: bool, add: bool, host: MipsHost, op: MipsInstruction) -> None:
    read_words(host, op, signed)
    host.emit("dmultu a0, a1; mflo v0")
    if add:
        host.emit(f"""
            lwu a0, {HI + 8 * pipeline}(state); dsll32 a0, a0, 0; daddu v0, v0, a0
            lwu a0, {LO + 8 * pipeline}(state); daddu v0, v0, a0
        """)
    host.emit("dsrl32 v1, v0, 0")
    set_hi_lo(host, pipeline)
    host.write(op.rd, "v0")


# 128-bit moves. Register 0 of either file is never written.


def _quad_access(name: str, file: int, host: MipsHost, op: MipsInstruction) -> None:
    """Move 128 bits with two of the host's `name`. `file` is the offset of the register file that rt is in."""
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


def _join_low_halves(host: MipsHost, op: MipsInstruction) -> None:
    if op.rd:
        _copy(host, 16 * op.rd, low=16 * op.rt, high=16 * op.rs)


def _join_high_halves(host: MipsHost, op: MipsInstruction) -> None:
    if op.rd:
        _copy(host, 16 * op.rd, low=16 * op.rs + 8, high=16 * op.rt + 8)


def _quad_logic(host: MipsHost, op: MipsInstruction) -> None:
    if not op.rd:
        return
    for half in (0, 8):
        host.from_state("a0", 16 * op.rs + half)
        host.from_state("a1", 16 * op.rt + half)
        host.emit(f"{op.name[1:]} v0, a0, a1")
        host.to_state("v0", 16 * op.rd + half)


def _vector_transfer(host: MipsHost, op: MipsInstruction) -> None:
    general, vector = 16 * op.rt, VF + 16 * op.fs
    target, source = (general, vector) if op.name == "qmfc2" else (vector, general)
    if target not in (0, VF):
        _copy(host, target, source, source + 8)


def _vector_move(turn: int, host: MipsHost, op: MipsInstruction) -> None:
    """Copy lanes from fs to ft. Each lane takes the one that is `turn` places further on."""
    if op.ft:
        host.emit(";".join(f"lw t{n}, {VF + 16 * op.fs + 4 * ((n + turn) % 4)}(state)" for n in written_lanes(op)))
        host.emit(";".join(f"sw t{n}, {VF + 16 * op.ft + 4 * n}(state)" for n in written_lanes(op)))


def _pipeline_emitters(suffix: str, pipeline: int) -> dict[str, Emitter]:
    """Return the emitters for one of the two multiply pipelines, whose instructions end in `suffix`."""
    emitters = of_pipeline(suffix, pipeline)
    for sign, signed in (("", True), ("u", False)):
        emitters[f"mult{sign}{suffix}"] = partial(_multiply, pipeline, signed, False)
        emitters[f"madd{sign}{suffix}"] = partial(_multiply, pipeline, signed, True)
    return emitters


EMITTERS: dict[str, Emitter] = {
    "lq": partial(_quad_access, "ld", 0),
    "sq": partial(_quad_access, "sd", 0),
    "lqc2": partial(_quad_access, "ld", VF),
    "sqc2": partial(_quad_access, "sd", VF),
    "pcpyld": _join_low_halves,
    "pcpyud": _join_high_halves,
    **dict.fromkeys(("pand", "por", "pxor", "pnor"), _quad_logic),
    **dict.fromkeys(("qmfc2", "qmtc2"), _vector_transfer),
    "vmove": partial(_vector_move, 0),
    "vmr32": partial(_vector_move, 1),
    **guest_arithmetic.EMITTERS,
}
for _suffix, _pipeline in PIPELINES.items():
    EMITTERS |= _pipeline_emitters(_suffix, _pipeline)
