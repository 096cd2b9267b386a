"""Python definitions for the integer instructions that the VR4300 has of its own, or does in its own way."""

from collections.abc import Callable
from functools import partial

from ...numbers import s32, s64, u32, u64
from ...support.errors import Halt
from ..mips import integer as shared
from ..mips.decode import MipsInstruction
from ..mips.state import HI, LO
from .state import INTERRUPT_MASK, INTERRUPTS_ENABLED, STATUS, Definition, VrCpu

_STATUS_REGISTER = 12


def _on_words(cpu: VrCpu, op: MipsInstruction) -> None:
    """Run mult or div. The console heeds some upper bits of their operands, in ways that are not fully known."""
    cause = f"gives {op.name} an operand that is no sign-extended word, which is not modelled"
    cpu.require((cpu.double(op.rs) == cpu.word(op.rs)) & (cpu.double(op.rt) == cpu.word(op.rt)), partial(Halt, cause))
    shared.DEFINITIONS[op.name](cpu, op)


def _multiply_doubles(wrap: Callable[[int], int], cpu: VrCpu, op: MipsInstruction) -> None:
    product = wrap(cpu.double(op.rs)) * wrap(cpu.double(op.rt))
    cpu.set_register_at(HI, product >> 64)
    cpu.set_register_at(LO, product)


def _divide_doubles(wrap: Callable[[int], int], cpu: VrCpu, op: MipsInstruction) -> None:
    quotient, remainder = shared.divide(wrap(cpu.double(op.rs)), wrap(cpu.double(op.rt)))
    cpu.set_register_at(HI, remainder)
    cpu.set_register_at(LO, quotient)


def _shift_right_signed(cpu: VrCpu, op: MipsInstruction) -> None:
    """The VR4300 shifts all 64 bits, and then keeps a word of them."""
    count = op.sa if op.name == "sra" else cpu.word(op.rs) & 31
    cpu.set_double(op.rd, s32(cpu.double(op.rt) >> count))


def _check_system_register(op: MipsInstruction) -> None:
    if op.rd != _STATUS_REGISTER:
        raise Halt(f"uses system register {op.rd} ({op.name}), which is not modelled")


def _read_status(cpu: VrCpu, op: MipsInstruction) -> None:
    _check_system_register(op)
    cpu.set_double(op.rt, s32(cpu.words[STATUS // 4]))


def _write_status(cpu: VrCpu, op: MipsInstruction) -> None:
    """No interrupt ever comes, but a critical section turns them off and on."""
    _check_system_register(op)
    status = u32(cpu.word(op.rt))
    others = (status ^ cpu.words[STATUS // 4]) & ~(INTERRUPTS_ENABLED | INTERRUPT_MASK)
    cpu.require(others == 0, partial(Halt, "changes the CPU's mode (mtc0), which is not modelled"))
    cpu.words[STATUS // 4] = status


DEFINITIONS: dict[str, Definition] = {
    **shared.DEFINITIONS,
    "mult": _on_words,
    "div": _on_words,
    "dmult": partial(_multiply_doubles, s64),
    "dmultu": partial(_multiply_doubles, u64),
    "ddiv": partial(_divide_doubles, s64),
    "ddivu": partial(_divide_doubles, u64),
    "sra": _shift_right_signed,
    "srav": _shift_right_signed,
    "mfc0": _read_status,
    "mtc0": _write_status,
}
