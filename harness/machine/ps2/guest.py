"""The guest tier: shadow code for the frequent instructions that also have a Python definition."""

from collections.abc import Callable
from functools import partial

from . import fpu, vu0
from .decode import Instruction
from .host import MipsHost
from .integer import PIPELINES
from .state import ACC, FCR31, FPR, HI, LO, VF, VU_ACC, VU_FLAGS_STALE, VU_Q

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


# Floats.

_ROUTINES = {
    "add": ("add", False),
    "sub": ("add", True),
    "mul": ("mul", False),
    "madd": ("madd", False),
    "msub": ("madd", True),
}
"""Each operation's routine in `guest_floats`, and whether the second operand is negated first."""


def _fpr(n: int) -> str:
    return f"{FPR + 4 * n}(state)"


def _float_access(host: MipsHost, op: Instruction) -> None:
    host.address(op)
    if op.name == "swc1":
        host.emit(f"lw v0, {_fpr(op.ft)}")
        host.access("sw")
    else:
        host.access("lw")
        host.emit(f"sw v0, {_fpr(op.ft)}")


def _from_fpu(host: MipsHost, op: Instruction) -> None:
    host.emit(f"lw v0, {_fpr(op.fs)}")
    host.write(op.rt, "v0")


def _to_fpu(host: MipsHost, op: Instruction) -> None:
    host.read("v0", op.rt)
    host.emit(f"sw v0, {_fpr(op.fs)}")


def _set_flags(host: MipsHost, cleared: int, raised: str) -> None:
    host.emit(f"lw t0, {FCR31}(state); li t1, {~cleared}; and t0, t0, t1; or t0, t0, {raised}; sw t0, {FCR31}(state)")


def _arithmetic(host: MipsHost, operation: str, a: int, b: int, acc: int) -> None:
    """Of the words at these offsets."""
    routine, negated = _ROUTINES[operation]
    host.emit(f"lwu a0, {a}(state); lwu a1, {b}(state)")
    if routine == "madd":
        host.emit(f"lwu s1, {acc}(state)")
    if negated:
        host.emit("ori t0, zero, 1; dsll t0, t0, 31; xor a1, a1, t0")
    host.emit(f"jal {routine}")


def _quotient(host: MipsHost, operation: str, a: int, b: int) -> None:
    """div, sqrt or rsqrt, of the words at these offsets."""
    host.emit(f"lwu a1, {b}(state)")
    if operation == "rsqrt":
        host.emit(f"jal sqrt; or s1, v1, zero; lwu a0, {a}(state); or a1, v0, zero; jal div; or v1, v1, s1")
    else:
        host.emit(f"lwu a0, {a}(state); jal {operation}")


def _fpu_arithmetic(operation: str, to_acc: bool, host: MipsHost, op: Instruction) -> None:
    _arithmetic(host, operation, FPR + 4 * op.fs, FPR + 4 * op.ft, ACC)
    host.emit(f"sw v0, {ACC if to_acc else FPR + 4 * op.fd}(state)")
    _set_flags(host, fpu.OVERFLOW | fpu.UNDERFLOW, "v1")


def _fpu_quotient(host: MipsHost, op: Instruction) -> None:
    _quotient(host, op.name.removesuffix(".s"), FPR + 4 * op.fs, FPR + 4 * op.ft)
    host.emit(f"sw v0, {_fpr(op.fd)}")
    _set_flags(host, fpu.INVALID | fpu.DIVIDE, "v1")


def _sign_change(change: str, host: MipsHost, op: Instruction) -> None:
    host.emit(f"lw a0, {_fpr(op.fs)}; {change}; sw a0, {_fpr(op.fd)}")
    _set_flags(host, fpu.OVERFLOW | fpu.UNDERFLOW, "zero")


def _compare(test: str, host: MipsHost, op: Instruction) -> None:
    for register, n in (("a0", op.fs), ("a1", op.ft)):  # softfloat.rank
        host.emit(f"""
            lw t0, {_fpr(n)}; ext {register}, t0, 0, 31; subu t1, zero, {register}
            slt t2, t0, zero; movn {register}, t1, t2; ext t2, t0, 23, 8; movz {register}, zero, t2
        """)
    host.emit(f"{test}; sll v0, v0, 23")
    _set_flags(host, fpu.CONDITION, "v0")


# VU0.

_STALE_FLAGS = f"ori k0, zero, 1; sw k0, {VU_FLAGS_STALE}(state)"


def _vector_quotient(host: MipsHost, op: Instruction) -> None:
    _quotient(host, op.name[1:], VF + 16 * op.fs + 4 * (op.rs & 3), VF + 16 * op.ft + 4 * (op.rs >> 2 & 3))
    host.emit(f"sw v0, {VU_Q}(state); {_STALE_FLAGS}")


def _vector_arithmetic(form: vu0.Form, host: MipsHost, op: Instruction) -> None:
    lanes, destination = form.lanes(op), form.destination(op)
    host.emit(_STALE_FLAGS)
    if destination is None:
        return
    if len(lanes) == 4:
        _all_lanes(form, host, op)
        host.emit(f"sd s1, {destination}(state); sd s2, {destination + 8}(state)")
        return
    for lane in lanes:  # the results are held until every lane has read its operands
        _arithmetic(host, form.operation, *form.operands(op, lane), VU_ACC + 4 * lane)
        host.emit(f"or s{2 + lane}, v0, zero")
    host.emit(";".join(f"sw s{2 + lane}, {destination + 4 * lane}(state)" for lane in lanes))


def _all_lanes(form: vu0.Form, host: MipsHost, op: Instruction) -> None:
    (routine, negated), (a, b) = _ROUTINES[form.operation], form.operands(op, 0)
    host.emit(f"ld s3, {a}(state); ld s4, {a + 8}(state)")
    if form.source:
        host.emit(f"lwu s5, {b}(state); dsll32 s6, s5, 0; or s5, s5, s6; or s6, s5, zero")
    else:
        host.emit(f"ld s5, {b}(state); ld s6, {b + 8}(state)")
    if routine == "madd":
        host.emit(f"ld s1, {VU_ACC}(state); ld s2, {VU_ACC + 8}(state)")
    if negated:
        host.emit("ori t0, zero, 1; dsll t0, t0, 31; dsll32 t1, t0, 0; or t0, t0, t1; xor s5, s5, t0; xor s6, s6, t0")
    host.emit(f"jal {routine}4")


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
    **dict.fromkeys(("lwc1", "swc1"), _float_access),
    "mfc1": _from_fpu,
    "mtc1": _to_fpu,
    "mov.s": lambda host, op: host.emit(f"lw v0, {_fpr(op.fs)}; sw v0, {_fpr(op.fd)}"),
    "cvt.s.w": lambda host, op: host.emit(f"lwu a0, {_fpr(op.fs)}; jal from_int; sw v0, {_fpr(op.fd)}"),
    "abs.s": partial(_sign_change, "ext a0, a0, 0, 31"),
    "neg.s": partial(_sign_change, "lui t0, 0x8000; xor a0, a0, t0"),
    "c.eq.s": partial(_compare, "xor v0, a0, a1; sltiu v0, v0, 1"),
    "c.lt.s": partial(_compare, "slt v0, a0, a1"),
    "c.le.s": partial(_compare, "slt v0, a1, a0; xori v0, v0, 1"),
    **dict.fromkeys(("div.s", "sqrt.s", "rsqrt.s"), _fpu_quotient),
    **dict.fromkeys(vu0.LATENCY, _vector_quotient),
    **{f"{name}.s": partial(_fpu_arithmetic, name, False) for name in fpu.ARITHMETIC},
    **{f"{name}a.s": partial(_fpu_arithmetic, name, True) for name in fpu.ARITHMETIC},
    **{name: partial(_vector_arithmetic, form) for name, form in vu0.FORMS.items() if form.operation in fpu.ARITHMETIC},
}
for _suffix, _pipeline in PIPELINES.items():
    for _sign, _signed in (("", True), ("u", False)):
        EMITTERS[f"mult{_sign}{_suffix}"] = partial(_multiply, _pipeline, _signed, False)
        EMITTERS[f"madd{_sign}{_suffix}"] = partial(_multiply, _pipeline, _signed, True)
        EMITTERS[f"div{_sign}{_suffix}"] = partial(_divide, _pipeline, _signed)
    for _name, _offset in (("hi", HI), ("lo", LO)):
        EMITTERS[f"mf{_name}{_suffix}"] = partial(_move_from, _offset + 8 * _pipeline)
        EMITTERS[f"mt{_name}{_suffix}"] = partial(_move_to, _offset + 8 * _pipeline)
