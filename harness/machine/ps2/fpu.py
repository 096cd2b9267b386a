"""Python definitions for the FPU. The arithmetic itself is in `numbers.softfloat`."""

import operator
from collections.abc import Callable
from functools import partial

from ...numbers import s32, softfloat, u32
from ...numbers.softfloat import EXPONENT, LARGEST, SIGN, Model, rank, strict_rank
from ...support.errors import Halt
from .decode import Instruction
from .state import ACC, FCR31, FPR, Cpu, Definition

# FCR31. Each cause has a sticky twin 11 bits lower.
CONDITION, INVALID, DIVIDE, OVERFLOW, UNDERFLOW = 1 << 23, 1 << 17, 1 << 16, 1 << 15, 1 << 14
STICKY_SHIFT = 11
FCR31_WRITABLE, FCR31_ONES, FCR0 = 0x0083C078, 0x01000001, 0x2E30

ARITHMETIC: dict[str, Callable[[Model, int, int, int], int]] = {
    "add": lambda model, acc, a, b: model.add(a, b),
    "sub": lambda model, acc, a, b: model.sub(a, b),
    "mul": lambda model, acc, a, b: model.mul(a, b),
    "madd": lambda model, acc, a, b: model.madd(acc, a, b),
    "msub": lambda model, acc, a, b: model.madd(acc, a, b, SIGN),
}
"""Shared with VU0. Each also has a form with an `a` appended, which writes ACC."""

_F = FPR // 4


def _flag(cpu: Cpu, cleared: int, raised: int = 0) -> None:
    cpu.words[FCR31 // 4] = cpu.words[FCR31 // 4] & ~cleared | raised | raised >> STICKY_SHIFT


def _arithmetic(name: str, to_acc: bool, cpu: Cpu, op: Instruction) -> None:
    words = cpu.words
    result = ARITHMETIC[name](cpu.floats, words[ACC // 4], words[_F + op.fs], words[_F + op.ft])
    words[ACC // 4 if to_acc else _F + op.fd] = u32(result)
    raised = OVERFLOW * bool(result & softfloat.OVERFLOW) | UNDERFLOW * bool(result & softfloat.UNDERFLOW)
    _flag(cpu, OVERFLOW | UNDERFLOW, raised)


def _zero_divisor(a: int, b: int) -> int:
    return 0 if b & EXPONENT else DIVIDE if a & EXPONENT else INVALID


def _divide(cpu: Cpu, op: Instruction) -> None:
    a, b = cpu.words[_F + op.fs], cpu.words[_F + op.ft]
    cpu.words[_F + op.fd] = u32(cpu.floats.div(a, b))
    _flag(cpu, INVALID | DIVIDE, _zero_divisor(a, b))


def _root(reciprocal: bool, cpu: Cpu, op: Instruction) -> None:
    a, b = cpu.words[_F + op.fs], cpu.words[_F + op.ft]
    root = cpu.floats.sqrt(b)
    cpu.words[_F + op.fd] = u32(cpu.floats.div(a, root)) if reciprocal else root
    _flag(cpu, INVALID | DIVIDE, INVALID * (rank(b) < 0) | (_zero_divisor(a, b) if reciprocal else 0))


def _simple(compute: Callable[[int, int], int], cleared: int = 0) -> Definition:
    def run(cpu: Cpu, op: Instruction) -> None:
        cpu.words[_F + op.fd] = u32(compute(cpu.words[_F + op.fs], cpu.words[_F + op.ft]))
        _flag(cpu, cleared)

    return run


def _compare(test: Callable[[int, int], bool], cpu: Cpu, op: Instruction) -> None:
    holds = test(rank(cpu.words[_F + op.fs]), rank(cpu.words[_F + op.ft]))
    cpu.words[FCR31 // 4] = cpu.words[FCR31 // 4] & ~CONDITION | CONDITION * holds


def _aligned(cpu: Cpu, op: Instruction) -> int:
    if cpu.address(op) % 4:
        raise Halt(f"makes a misaligned access at {cpu.address(op):#010x}, which raises an exception")
    return cpu.address(op)


def _load(cpu: Cpu, op: Instruction) -> None:
    cpu.words[_F + op.ft] = cpu.machine.load(_aligned(cpu, op), 4)


def _move_to(cpu: Cpu, op: Instruction) -> None:
    cpu.words[_F + op.fs] = u32(cpu.word(op.rt))


def _read_control(cpu: Cpu, op: Instruction) -> None:
    cpu.set_double(op.rt, cpu.words[FCR31 // 4] & FCR31_WRITABLE | FCR31_ONES if op.fs >= 16 else FCR0)


def _write_control(cpu: Cpu, op: Instruction) -> None:
    if op.fs == 31:
        cpu.words[FCR31 // 4] = cpu.word(op.rt) & FCR31_WRITABLE


DEFINITIONS: dict[str, Definition] = {
    **{f"{name}.s": partial(_arithmetic, name, False) for name in ARITHMETIC},
    **{f"{name}a.s": partial(_arithmetic, name, True) for name in ARITHMETIC},
    "div.s": _divide,
    "sqrt.s": partial(_root, False),
    "rsqrt.s": partial(_root, True),
    "mov.s": _simple(lambda a, _: a),
    "abs.s": _simple(lambda a, _: a & LARGEST, OVERFLOW | UNDERFLOW),
    "neg.s": _simple(lambda a, _: a ^ SIGN, OVERFLOW | UNDERFLOW),
    "max.s": _simple(partial(max, key=strict_rank), OVERFLOW | UNDERFLOW),
    "min.s": _simple(partial(min, key=strict_rank), OVERFLOW | UNDERFLOW),
    "cvt.w.s": _simple(lambda a, _: softfloat.to_int(a)),
    "cvt.s.w": _simple(lambda a, _: softfloat.from_int(s32(a))),
    "c.f.s": partial(_compare, lambda a, b: False),
    "c.eq.s": partial(_compare, operator.eq),
    "c.lt.s": partial(_compare, operator.lt),
    "c.le.s": partial(_compare, operator.le),
    "lwc1": _load,
    "swc1": lambda cpu, op: cpu.machine.store(_aligned(cpu, op), 4, cpu.words[_F + op.ft]),
    "mfc1": lambda cpu, op: cpu.set_double(op.rt, s32(cpu.words[_F + op.fs])),
    "mtc1": _move_to,
    "cfc1": _read_control,
    "ctc1": _write_control,
}
