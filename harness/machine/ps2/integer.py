"""Python definitions for the integer instructions that the Emotion Engine adds to MIPS III or does otherwise."""

from collections.abc import Callable
from functools import partial

from ...numbers import s32, u32
from ...support.errors import Halt
from ..mips import integer as shared
from ..mips.decode import MipsInstruction
from ..mips.integer import hi_lo, set_hi_lo
from .state import INTERRUPTS_ENABLED, SA, STATUS, Definition, EeCpu

PIPELINES = {"": 0, "1": 1}
"""The CPU has two multipliers, each with its own halves of HI and LO. An instruction's suffix chooses one."""

_STATUS_REGISTER = 12


def _multiply(pipeline: int, wrap: Callable[[int], int], accumulates: bool, cpu: EeCpu, op: MipsInstruction) -> None:
    """Unlike other MIPS CPUs, this one also puts the low word in rd."""
    product = wrap(cpu.word(op.rs)) * wrap(cpu.word(op.rt))
    if accumulates:
        product += hi_lo(cpu, pipeline)
    set_hi_lo(cpu, pipeline, product >> 32, product)
    cpu.set_double(op.rd, s32(product))


def _set_shift_amount(unit: int, with_immediate: bool, cpu: EeCpu, op: MipsInstruction) -> None:
    """SA holds the number of bytes by which qfsrv shifts. The operand counts units of one byte or two."""
    count = cpu.word(op.rs)
    if with_immediate:
        count ^= op.immediate
    cpu.words[SA // 4] = (count * unit) & 15


def _enable_interrupts(enabled: bool, cpu: EeCpu, op: MipsInstruction) -> None:
    """No interrupt ever comes, but a critical section reads this bit back."""
    if enabled:
        cpu.words[STATUS // 4] |= INTERRUPTS_ENABLED
    else:
        cpu.words[STATUS // 4] &= ~INTERRUPTS_ENABLED


def _read_system_register(cpu: EeCpu, op: MipsInstruction) -> None:
    if op.rd != _STATUS_REGISTER:
        raise Halt(f"reads system register {op.rd} (mfc0), which is not modelled")
    cpu.set_double(op.rt, s32(cpu.words[STATUS // 4]))


def _of_pipeline(suffix: str, pipeline: int) -> dict[str, Definition]:
    definitions: dict[str, Definition] = {**shared.of_pipeline(suffix, pipeline)}
    for sign, wrap in (("", s32), ("u", u32)):
        definitions[f"mult{sign}{suffix}"] = partial(_multiply, pipeline, wrap, False)
        definitions[f"madd{sign}{suffix}"] = partial(_multiply, pipeline, wrap, True)
    return definitions


DEFINITIONS: dict[str, Definition] = {
    **shared.DEFINITIONS,
    "ei": partial(_enable_interrupts, True),
    "di": partial(_enable_interrupts, False),
    "mfc0": _read_system_register,
    "lq": lambda cpu, op: cpu.set_quad(op.rt, cpu.load_quad(op)),
    "sq": lambda cpu, op: cpu.store_quad(op, cpu.quad(op.rt)),
    "mfsa": lambda cpu, op: cpu.set_double(op.rd, cpu.words[SA // 4] & 15),
    "mtsa": partial(_set_shift_amount, 1, False),
    "mtsab": partial(_set_shift_amount, 1, True),
    "mtsah": partial(_set_shift_amount, 2, True),
    **_of_pipeline("", 0),
    **_of_pipeline("1", 1),
}
