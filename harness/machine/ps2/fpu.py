"""Python definitions for the FPU's instructions. The arithmetic itself is in `numbers.softfloat`."""

import operator
from collections.abc import Callable
from functools import partial

from ...numbers import s32, softfloat, u32
from ...numbers.softfloat import EXPONENT, LARGEST, SIGN, Model, rank
from ..base import bad_access
from ..mips.decode import MipsInstruction
from .state import ACC, ACC_OVERFLOW, FCR31, FPR, Definition, EeCpu

# The bits of the status register FCR31: the result of a comparison, and what the last operation raised.
CONDITION = 1 << 23
INVALID = 1 << 17
DIVIDE = 1 << 16
OVERFLOW = 1 << 15
UNDERFLOW = 1 << 14
STICKY_SHIFT = 11
"""Each of the last four has a sticky twin this many bits lower, which stays set until the program clears it."""
STICKY_UNDERFLOW = UNDERFLOW >> STICKY_SHIFT

FCR31_WRITABLE = 0x0083C078
FCR31_ALWAYS_SET = 0x01000001
REVISION = 0x2E30
"""What the control register FCR0 holds."""

ARITHMETIC: dict[str, Callable[[Model, int, int, int], int]] = {
    "add": lambda model, accumulator, a, b: model.add(a, b),
    "sub": lambda model, accumulator, a, b: model.sub(a, b),
    "mul": lambda model, accumulator, a, b: model.mul(a, b),
    "madd": Model.madd,
    "msub": Model.msub,
}
"""The operations that VU0 has too. Each also has a form with an `a` appended, which writes the accumulator."""


def _register(cpu: EeCpu, number: int) -> int:
    return cpu.words[FPR // 4 + number]


def _set_register(cpu: EeCpu, number: int, value: int) -> None:
    cpu.words[FPR // 4 + number] = u32(value)


def _update_flags(cpu: EeCpu, cleared: int, raised: int = 0) -> None:
    cpu.words[FCR31 // 4] = cpu.words[FCR31 // 4] & ~cleared | raised | raised >> STICKY_SHIFT


def _arithmetic(operation: str, to_accumulator: bool, cpu: EeCpu, op: MipsInstruction) -> None:
    accumulator = cpu.words[ACC // 4]
    if cpu.words[ACC_OVERFLOW // 4]:
        accumulator |= softfloat.OVERFLOW
    result = ARITHMETIC[operation](cpu.floats, accumulator, _register(cpu, op.fs), _register(cpu, op.ft))

    if to_accumulator:
        cpu.words[ACC // 4] = u32(result)
        cpu.words[ACC_OVERFLOW // 4] = bool(result & softfloat.OVERFLOW)
    else:
        _set_register(cpu, op.fd, result)

    raised = 0
    if result & softfloat.OVERFLOW:
        raised |= OVERFLOW
    if result & softfloat.UNDERFLOW:
        raised |= UNDERFLOW
    if result & softfloat.PRODUCT_UNDERFLOW:
        raised |= STICKY_UNDERFLOW
    _update_flags(cpu, OVERFLOW | UNDERFLOW, raised)


def quotient(model: Model, operation: str, a: int, b: int) -> tuple[int, int]:
    """Runs the divider, of which VU0 has a twin: "div" is a / b, "sqrt" is sqrt(b), and "rsqrt" is a / sqrt(b).

    It returns the result, and which of INVALID and DIVIDE it raises.
    """
    raised = 0
    if operation != "div":
        if rank(b) < 0:
            raised |= INVALID
        b = model.sqrt(b)
    if operation == "sqrt":
        return b, raised
    if not b & EXPONENT:
        raised |= DIVIDE if a & EXPONENT else INVALID
    return u32(model.div(a, b)), raised


def _quotient(operation: str, cpu: EeCpu, op: MipsInstruction) -> None:
    result, raised = quotient(cpu.floats, operation, _register(cpu, op.fs), _register(cpu, op.ft))
    _set_register(cpu, op.fd, result)
    _update_flags(cpu, INVALID | DIVIDE, raised)


def _raising_nothing(compute: Callable[[int, int], int], cleared: int = 0) -> Definition:
    """Defines an instruction that sets fd from fs and ft, and at most clears some flags."""

    def run(cpu: EeCpu, op: MipsInstruction) -> None:
        _set_register(cpu, op.fd, compute(_register(cpu, op.fs), _register(cpu, op.ft)))
        _update_flags(cpu, cleared)

    return run


def _compare(test: Callable[[int, int], bool], cpu: EeCpu, op: MipsInstruction) -> None:
    cpu.words[FCR31 // 4] &= ~CONDITION
    if test(rank(_register(cpu, op.fs)), rank(_register(cpu, op.ft))):
        cpu.words[FCR31 // 4] |= CONDITION


def _aligned_address(cpu: EeCpu, op: MipsInstruction) -> int:
    address = cpu.address(op)
    if address % 4:
        raise bad_access(f"makes a misaligned access at {address:#010x}, which raises an exception", address)
    return address


def _load(cpu: EeCpu, op: MipsInstruction) -> None:
    _set_register(cpu, op.ft, cpu.machine.load(_aligned_address(cpu, op), 4))


def _store(cpu: EeCpu, op: MipsInstruction) -> None:
    cpu.machine.store(_aligned_address(cpu, op), 4, _register(cpu, op.ft))


def _read_control(cpu: EeCpu, op: MipsInstruction) -> None:
    """The FPU has only two control registers, and each answers to 16 numbers."""
    if op.fs >= 16:
        cpu.set_double(op.rt, cpu.words[FCR31 // 4] & FCR31_WRITABLE | FCR31_ALWAYS_SET)
    else:
        cpu.set_double(op.rt, REVISION)


def _write_control(cpu: EeCpu, op: MipsInstruction) -> None:
    if op.fs == 31:
        cpu.words[FCR31 // 4] = cpu.word(op.rt) & FCR31_WRITABLE


DEFINITIONS: dict[str, Definition] = {
    **{f"{name}.s": partial(_arithmetic, name, False) for name in ARITHMETIC},
    **{f"{name}a.s": partial(_arithmetic, name, True) for name in ARITHMETIC},
    **{f"{name}.s": partial(_quotient, name) for name in ("div", "sqrt", "rsqrt")},
    "mov.s": _raising_nothing(lambda a, _: a),
    "abs.s": _raising_nothing(lambda a, _: a & LARGEST, cleared=OVERFLOW | UNDERFLOW),
    "neg.s": _raising_nothing(lambda a, _: a ^ SIGN, cleared=OVERFLOW | UNDERFLOW),
    "max.s": _raising_nothing(softfloat.maximum, cleared=OVERFLOW | UNDERFLOW),
    "min.s": _raising_nothing(softfloat.minimum, cleared=OVERFLOW | UNDERFLOW),
    "cvt.w.s": _raising_nothing(lambda a, _: softfloat.to_int(a)),
    "cvt.s.w": _raising_nothing(lambda a, _: softfloat.from_int(s32(a))),
    "c.f.s": partial(_compare, lambda a, b: False),
    "c.eq.s": partial(_compare, operator.eq),
    "c.lt.s": partial(_compare, operator.lt),
    "c.le.s": partial(_compare, operator.le),
    "lwc1": _load,
    "swc1": _store,
    "mfc1": lambda cpu, op: cpu.set_double(op.rt, s32(_register(cpu, op.fs))),
    "mtc1": lambda cpu, op: _set_register(cpu, op.fs, cpu.word(op.rt)),
    "cfc1": _read_control,
    "ctc1": _write_control,
}
