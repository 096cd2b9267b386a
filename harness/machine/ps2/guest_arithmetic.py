"""The guest tier for floats: shadow code for the FPU's instructions and VU0's arithmetic.

Each emitter does what the instruction's Python definition does, and property tests hold the two equal. The
arithmetic itself is in the routines of `guest_floats`, whose docstring says which registers they use.
"""

from collections.abc import Callable
from functools import partial

from ..mips.decode import MipsInstruction
from ..mips.host import MipsHost
from . import fpu, guest_floats, vu0, vu0_flags
from .state import ACC, ACC_OVERFLOW, FCR31, FPR, VU_ACC, VU_ACC_OVERFLOW, VU_MAC, VU_Q, VU_STATUS

_ROUTINES = {"add": "add", "sub": "add", "mul": "mul", "madd": "madd", "msub": "madd"}
"""Each operation's routine in `guest_floats`."""
_NEGATING = ("sub", "msub")
"""The operations that negate their second operand, and then are another."""
_SIGN_BIT_TO_T0 = "ori t0, zero, 1; dsll t0, t0, 31"


def _call_arithmetic(host: MipsHost, operation: str, a: int, b: int, accumulator: int) -> None:
    """Computes one lane from the words at these offsets in the state page."""
    host.emit(f"lwu a0, {a}(state); lwu a1, {b}(state)")
    if _ROUTINES[operation] == "madd":
        host.emit(f"lwu s1, {accumulator}(state)")
    if operation in _NEGATING:
        host.emit(f"{_SIGN_BIT_TO_T0}; xor a1, a1, t0")
    host.emit(f"jal {_ROUTINES[operation]}")


def _call_divider(host: MipsHost, operation: str, a: int, b: int) -> None:
    """Computes `fpu.quotient` of the words at these offsets in the state page."""
    host.emit(f"lwu a1, {b}(state)")
    if operation == "rsqrt":
        host.emit(f"jal sqrt; or s1, v1, zero; lwu a0, {a}(state); or a1, v0, zero; jal div; or v1, v1, s1")
    else:
        host.emit(f"lwu a0, {a}(state); jal {operation}")


# The FPU.


def _fpr(number: int) -> str:
    return f"{FPR + 4 * number}(state)"


def _load(host: MipsHost, op: MipsInstruction) -> None:
    host.address(op)
    host.access("lw")
    host.emit(f"sw v0, {_fpr(op.ft)}")


def _store(host: MipsHost, op: MipsInstruction) -> None:
    host.address(op)
    host.emit(f"lw v0, {_fpr(op.ft)}")
    host.access("sw")


def _from_fpu(host: MipsHost, op: MipsInstruction) -> None:
    host.emit(f"lw v0, {_fpr(op.fs)}")
    host.write(op.rt, "v0")


def _to_fpu(host: MipsHost, op: MipsInstruction) -> None:
    host.read("v0", op.rt)
    host.emit(f"sw v0, {_fpr(op.fs)}")


def _update_flags(host: MipsHost, cleared: int, raised: str) -> None:
    """Clears some bits of FCR31, and sets those in the register `raised`."""
    host.emit(f"lw t0, {FCR31}(state); li t1, {~cleared}; and t0, t0, t1; or t0, t0, {raised}; sw t0, {FCR31}(state)")


def _fpu_arithmetic(operation: str, to_accumulator: bool, host: MipsHost, op: MipsInstruction) -> None:
    if _ROUTINES[operation] == "madd":
        host.emit(f"lw s7, {ACC_OVERFLOW}(state); dsll32 s7, s7, 31")
    _call_arithmetic(host, operation, FPR + 4 * op.fs, FPR + 4 * op.ft, ACC)
    if to_accumulator:
        host.emit(f"sw v0, {ACC}(state); {guest_floats.any_of('v1', fpu.OVERFLOW)}; sw k0, {ACC_OVERFLOW}(state)")
    else:
        host.emit(f"sw v0, {_fpr(op.fd)}")
    _update_flags(host, fpu.OVERFLOW | fpu.UNDERFLOW, "v1")


def _fpu_quotient(host: MipsHost, op: MipsInstruction) -> None:
    _call_divider(host, op.name.removesuffix(".s"), FPR + 4 * op.fs, FPR + 4 * op.ft)
    host.emit(f"sw v0, {_fpr(op.fd)}")
    _update_flags(host, fpu.INVALID | fpu.DIVIDE, "v1")


def _change_sign(change: str, host: MipsHost, op: MipsInstruction) -> None:
    host.emit(f"lw a0, {_fpr(op.fs)}; {change}; sw a0, {_fpr(op.fd)}")
    _update_flags(host, fpu.OVERFLOW | fpu.UNDERFLOW, "zero")


def _compare(test: str, host: MipsHost, op: MipsInstruction) -> None:
    """`test` finds the `softfloat.rank` of the operands in a0 and a1, and leaves 0 or 1 in v0."""
    for rank, number in (("a0", op.fs), ("a1", op.ft)):
        host.emit(f"""
            lw t0, {_fpr(number)}; ext {rank}, t0, 0, 31
            subu t1, zero, {rank}; slt t2, t0, zero; movn {rank}, t1, t2    # negated if the sign bit is set
            ext t2, t0, 23, 8; movz {rank}, zero, t2                        # 0 if the exponent is
        """)
    host.emit(f"{test}; sll v0, v0, 23")
    _update_flags(host, fpu.CONDITION, "v0")


# VU0.


def _raise_if(register: str, mask: int, status_flags: int) -> str:
    """Returns code that adds these status flags to t1 if the register has any bit of the mask."""
    return f"andi k0, {register}, {mask}; ori k1, t1, {status_flags}; movn t1, k1, k0"


def _with_sticky_twin(flag: int) -> int:
    return flag | flag << vu0_flags.STICKY_SHIFT


def _load_status(host: MipsHost, cleared: int) -> None:
    host.emit(f"lw t1, {VU_STATUS}(state); andi t1, t1, {vu0_flags.STATUS_BITS & ~cleared}")


def _vector_quotient(host: MipsHost, op: MipsInstruction) -> None:
    _call_divider(host, op.name.removeprefix("v"), *vu0.divider_operands(op))
    _load_status(host, cleared=vu0_flags.OF_DIVISION)
    host.emit(_raise_if("v1", fpu.INVALID >> fpu.STICKY_SHIFT, _with_sticky_twin(vu0_flags.INVALID)))
    host.emit(_raise_if("v1", fpu.DIVIDE >> fpu.STICKY_SHIFT, _with_sticky_twin(vu0_flags.DIVIDE)))
    host.emit(f"sw t1, {VU_STATUS}(state); sw v0, {VU_Q}(state)")


def _vector_arithmetic(form: vu0.Form, host: MipsHost, op: MipsInstruction) -> None:
    lanes = form.lanes(op)
    host.emit(f"lui s7, {guest_floats.LANE_COUNTER >> 16}")
    if _ROUTINES[form.operation] == "madd":
        host.emit(f"lw k0, {VU_ACC_OVERFLOW}(state); dsll32 k0, k0, 28; or s7, s7, k0")
    if len(lanes) == 4:
        _all_lanes(form, host, op)
    else:
        _some_lanes(form, host, op)
    _store_flags(host)
    if form.to_accumulator:
        untouched = 15 - sum(map(vu0_flags.lane_bit, lanes))
        host.emit(f"""
            lw t0, {VU_ACC_OVERFLOW}(state); andi t0, t0, {untouched}
            ext t1, s7, 12, 4; or t0, t0, t1; sw t0, {VU_ACC_OVERFLOW}(state)
        """)


def _some_lanes(form: vu0.Form, host: MipsHost, op: MipsInstruction) -> None:
    """The results wait in s2 to s5 until every lane has read its operands."""
    lanes = form.lanes(op)
    for lane in range(4):
        if lane in lanes:
            _call_arithmetic(host, form.operation, *form.operands(op, lane), VU_ACC + 4 * lane)
            host.emit(f"or s{2 + lane}, v0, zero; {guest_floats.NOTE_LANE}")
        else:
            host.emit(guest_floats.SKIP_LANE)
    destination = form.destination(op)
    if destination is not None:
        for lane in lanes:
            host.emit(f"sw s{2 + lane}, {destination + 4 * lane}(state)")


def _all_lanes(form: vu0.Form, host: MipsHost, op: MipsInstruction) -> None:
    """One call does all four lanes, as a call is costly."""
    routine = _ROUTINES[form.operation]
    a, b = form.operands(op, 0)
    host.emit(f"ld s3, {a}(state); ld s4, {a + 8}(state)")
    if form.source:  # one word serves every lane
        host.emit(f"lwu s5, {b}(state); dsll32 s6, s5, 0; or s5, s5, s6; or s6, s5, zero")
    else:
        host.emit(f"ld s5, {b}(state); ld s6, {b + 8}(state)")
    if routine == "madd":
        host.emit(f"ld s1, {VU_ACC}(state); ld s2, {VU_ACC + 8}(state)")
    if form.operation in _NEGATING:
        host.emit(f"{_SIGN_BIT_TO_T0}; dsll32 t1, t0, 0; or t0, t0, t1; xor s5, s5, t0; xor s6, s6, t0")
    host.emit(f"jal {routine}4")
    destination = form.destination(op)
    if destination is not None:
        host.emit(f"sd s1, {destination}(state); sd s2, {destination + 8}(state)")


def _store_flags(host: MipsHost) -> None:
    """Sets the MAC and status flags from what the lanes have noted in s7."""
    host.emit(f"andi t0, s7, {vu0_flags.MAC_BITS}; sw t0, {VU_MAC}(state)")
    _load_status(host, cleared=vu0_flags.OF_ARITHMETIC)
    for group in range(4):
        host.emit(_raise_if("s7", 15 << 4 * group, _with_sticky_twin(1 << group)))
    host.emit("dsrl t0, s7, 16")
    host.emit(_raise_if("t0", 15, vu0_flags.UNDERFLOW << vu0_flags.STICKY_SHIFT))
    host.emit(f"sw t1, {VU_STATUS}(state)")


EMITTERS: dict[str, Callable[[MipsHost, MipsInstruction], None]] = {
    "lwc1": _load,
    "swc1": _store,
    "mfc1": _from_fpu,
    "mtc1": _to_fpu,
    "mov.s": lambda host, op: host.emit(f"lw v0, {_fpr(op.fs)}; sw v0, {_fpr(op.fd)}"),
    "cvt.s.w": lambda host, op: host.emit(f"lwu a0, {_fpr(op.fs)}; jal from_int; sw v0, {_fpr(op.fd)}"),
    "abs.s": partial(_change_sign, "ext a0, a0, 0, 31"),
    "neg.s": partial(_change_sign, "lui t0, 0x8000; xor a0, a0, t0"),
    "c.eq.s": partial(_compare, "xor v0, a0, a1; sltiu v0, v0, 1"),
    "c.lt.s": partial(_compare, "slt v0, a0, a1"),
    "c.le.s": partial(_compare, "slt v0, a1, a0; xori v0, v0, 1"),
    **dict.fromkeys(("div.s", "sqrt.s", "rsqrt.s"), _fpu_quotient),
    **{f"{name}.s": partial(_fpu_arithmetic, name, False) for name in fpu.ARITHMETIC},
    **{f"{name}a.s": partial(_fpu_arithmetic, name, True) for name in fpu.ARITHMETIC},
    **dict.fromkeys(vu0.LATENCY, _vector_quotient),
    **{name: partial(_vector_arithmetic, form) for name, form in vu0.FORMS.items() if form.operation in _ROUTINES},
}
