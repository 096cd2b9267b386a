"""Python definitions for the FPU's instructions. The arithmetic itself is in `floats`."""

from __future__ import annotations

from functools import partial

from ...numbers import s32
from ...support.errors import Halt, HaltKind
from ..mips.decode import MipsInstruction
from ..mips.state import CONDITION_BIT
from . import floats
from .floats import CAUSE_SHIFT, CAUSES, ENABLE_SHIFT, ENABLES, FLAG_SHIFT, FLAGS, FLUSH, ROUNDING
from .forms import FORMS, SIZES, Form
from .state import FCR31, FPU_MODE, Definition, VrCpu

CONDITION = 1 << CONDITION_BIT
REVISION = 0x0A00
"""What the control register FCR0 holds."""
MODE_BITS = ROUNDING | ENABLES | FLUSH
"""The bits of FCR31 that are kept in FPU_MODE."""
_STATUS_NUMBER = 31
_EXCEPTIONS = {
    floats.INVALID: "makes an invalid float operation, such as 0 / 0, the root of a negative number or one on a NaN",
    floats.DIVIDE: "divides a float by zero",
    floats.OVERFLOW: "gets a float that overflows",
    floats.INEXACT: "gets an inexact float",
}


def can_round_to_least_normal(form: Form) -> bool:
    """Say whether an operation may give the least normal number for a smaller one. A small sum is always exact."""
    return form.operation in ("mul", "div") or (form.source, form.target) == ("d", "s")


def underflow() -> Halt:
    """Make the halt with which `Setup.stops_at_underflow` ends a world."""
    return Halt("gets a float that underflows", kind=HaltKind.FLOAT_TRAP)


def _operate(form: Form, cpu: VrCpu, op: MipsInstruction) -> None:
    mode = cpu.words[FPU_MODE // 4]
    operands = [cpu.float_bits(number, SIZES[form.source]) for number in form.operands(op)]
    bits, raised = floats.compute(form, operands, mode)
    for exception, what in _EXCEPTIONS.items():
        if raised & exception & mode >> ENABLE_SHIFT:
            raise floats.trap(what)
    if cpu.stops_at_underflow and (raised & floats.UNDERFLOW or _is_on_the_brink(form, bits)):
        raise underflow()
    status = cpu.words[FCR31 // 4] & ~CAUSES | raised << CAUSE_SHIFT | raised << FLAG_SHIFT
    if form.target:  # A result of 32 bits clears the register's upper half.
        cpu.set_float_bits(op.fd, 8, bits & (1 << 8 * SIZES[form.target]) - 1)
    else:
        status = status & ~CONDITION | bits << CONDITION_BIT
    cpu.words[FCR31 // 4] = status


def _is_on_the_brink(form: Form, bits: int) -> bool:
    """Say whether a result is one for which the solver's formulas cannot tell if it has underflowed."""
    if not can_round_to_least_normal(form):
        return False
    target = floats.FORMATS[form.target]
    return bits & ~target.sign == floats.least_normal(target)


def _move(cpu: VrCpu, op: MipsInstruction) -> None:
    """Even mov.s copies all 64 bits."""
    cpu.set_float_bits(op.fd, 8, cpu.float_bits(op.fs, 8))


def _load(size: int, cpu: VrCpu, op: MipsInstruction) -> None:
    cpu.set_float_bits(op.ft, size, cpu.machine.load(cpu.address(op), size))


def _store(size: int, cpu: VrCpu, op: MipsInstruction) -> None:
    cpu.machine.store(cpu.address(op), size, cpu.float_bits(op.ft, size))


def check_control_register(op: MipsInstruction) -> bool:
    """Say whether cfc1 or ctc1 names the status register, and not FCR0. Any other stops the world."""
    if op.fs not in (0, _STATUS_NUMBER):
        raise Halt(f"uses the FPU's control register {op.fs} ({op.name}), which is not modelled")
    return op.fs == _STATUS_NUMBER


def check_causes(cpu: VrCpu, status: int) -> None:
    """Trap if a new value for FCR31 has the cause of an exception that it enables."""
    enabled = status >> ENABLE_SHIFT & 31 | floats.UNIMPLEMENTED
    cpu.require(status >> CAUSE_SHIFT & enabled == 0, partial(floats.trap, "sets the cause of an exception (ctc1)"))


def _read_control(cpu: VrCpu, op: MipsInstruction) -> None:
    if check_control_register(op):
        cpu.set_double(op.rt, cpu.words[FCR31 // 4] | cpu.words[FPU_MODE // 4])
    else:
        cpu.set_double(op.rt, REVISION)


def _write_control(cpu: VrCpu, op: MipsInstruction) -> None:
    if check_control_register(op):
        status = cpu.word(op.rt)
        check_causes(cpu, status)
        cpu.words[FCR31 // 4] = status & (FLAGS | CAUSES | CONDITION)
        cpu.words[FPU_MODE // 4] = status & MODE_BITS


TRANSFERS: dict[str, Definition] = {
    "mov.s": _move,
    "mov.d": _move,
    "lwc1": partial(_load, 4),
    "ldc1": partial(_load, 8),
    "swc1": partial(_store, 4),
    "sdc1": partial(_store, 8),
    "mfc1": lambda cpu, op: cpu.set_double(op.rt, s32(cpu.float_bits(op.fs, 4))),
    "dmfc1": lambda cpu, op: cpu.set_double(op.rt, cpu.float_bits(op.fs, 8)),
    "mtc1": lambda cpu, op: cpu.set_float_bits(op.fs, 4, cpu.double(op.rt)),
    "dmtc1": lambda cpu, op: cpu.set_float_bits(op.fs, 8, cpu.double(op.rt)),
}
"""The instructions that only move bits. These definitions serve the solver too."""

DEFINITIONS: dict[str, Definition] = {
    **{name: partial(_operate, form) for name, form in FORMS.items()},
    **TRANSFERS,
    "cfc1": _read_control,
    "ctc1": _write_control,
}
