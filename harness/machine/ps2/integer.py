"""Python definitions for the integer unit's instructions that a stock MIPS64 lacks or does otherwise."""

import operator
from collections.abc import Callable
from functools import partial

from ...numbers import div, rem, s32, s64, signed, u32, u64
from ...support.errors import Halt
from .decode import EeInstruction
from .state import HI, INTERRUPTS_ENABLED, LO, SA, STATUS, Cpu, Definition

PIPELINES = {"": 0, "1": 1}
"""The CPU has two multipliers, each with its own halves of HI and LO. An instruction's suffix chooses one."""

_STATUS_REGISTER = 12


def divide(a: int, b: int) -> tuple[int, int]:
    """Returns the quotient and the remainder. Dividing by zero does not trap: it gives 1 or -1, and the dividend."""
    if b:
        return div(a, b), rem(a, b)
    return (1 if a < 0 else -1), a


def set_hi_lo(cpu: Cpu, pipeline: int, hi: int, lo: int) -> None:
    """Sets one pipeline's HI and LO to these words, sign-extended."""
    cpu.doubles[HI // 8 + pipeline] = u64(s32(hi))
    cpu.doubles[LO // 8 + pipeline] = u64(s32(lo))


def hi_lo(cpu: Cpu, pipeline: int) -> int:
    """Returns the words of one pipeline's HI and LO as one unsigned number."""
    return cpu.words[HI // 4 + 2 * pipeline] << 32 | cpu.words[LO // 4 + 2 * pipeline]


def _multiply(pipeline: int, wrap: Callable[[int], int], accumulates: bool, cpu: Cpu, op: EeInstruction) -> None:
    """Unlike other MIPS CPUs, this one also puts the low word in rd."""
    product = wrap(cpu.word(op.rs)) * wrap(cpu.word(op.rt))
    if accumulates:
        product += hi_lo(cpu, pipeline)
    set_hi_lo(cpu, pipeline, product >> 32, product)
    cpu.set_double(op.rd, s32(product))


def _divide(pipeline: int, wrap: Callable[[int], int], cpu: Cpu, op: EeInstruction) -> None:
    quotient, remainder = divide(wrap(cpu.word(op.rs)), wrap(cpu.word(op.rt)))
    set_hi_lo(cpu, pipeline, remainder, quotient)


def _move_from(offset: int, cpu: Cpu, op: EeInstruction) -> None:
    cpu.set_double(op.rd, cpu.doubles[offset // 8])


def _move_to(offset: int, cpu: Cpu, op: EeInstruction) -> None:
    cpu.doubles[offset // 8] = u64(cpu.double(op.rs))


def _checked(bits: int, combine: Callable[[int, int], int], immediate: bool = False) -> Definition:
    """Defines a signed sum or difference that raises an exception if it overflows."""

    def run(cpu: Cpu, op: EeInstruction) -> None:
        second = op.immediate if immediate else signed(cpu.double(op.rt), bits)
        total = combine(signed(cpu.double(op.rs), bits), second)
        if total != signed(total, bits):
            raise Halt(f"overflows in {op.name}, which raises an exception")
        cpu.set_double(op.rt if immediate else op.rd, total)

    return run


def _trap(test: Callable[[int, int], bool], wrap: Callable[[int], int], immediate: bool) -> Definition:
    """Defines an instruction that raises an exception if a comparison holds."""

    def run(cpu: Cpu, op: EeInstruction) -> None:
        second = op.immediate if immediate else cpu.double(op.rt)
        if test(wrap(cpu.double(op.rs)), wrap(second)):
            raise Halt(f"traps in {op.name}")

    return run


# A misaligned word or doubleword is moved in two parts. Each reaches from the address to one end of the aligned unit
# that holds it: the left part down to the unit's start, and the right part up to its end.


def _load_left(size: int, cpu: Cpu, op: EeInstruction) -> None:
    address = cpu.address(op)
    unit = cpu.machine.load(address & -size, size)
    untouched_bits = 8 * (size - 1 - address % size)
    untouched = cpu.double(op.rt) & ((1 << untouched_bits) - 1)
    cpu.set_double(op.rt, signed(unit << untouched_bits | untouched, 8 * size))


def _load_right(size: int, cpu: Cpu, op: EeInstruction) -> None:
    address = cpu.address(op)
    unit = cpu.machine.load(address & -size, size)
    skew = address % size
    if skew:  # lwr then leaves the upper word alone too
        untouched = cpu.double(op.rt) & (-1 << 8 * (size - skew))
        cpu.set_double(op.rt, untouched | unit >> 8 * skew)
    else:
        cpu.set_double(op.rt, signed(unit, 8 * size))


def _store_part(size: int, left: bool, cpu: Cpu, op: EeInstruction) -> None:
    address = cpu.address(op)
    data = u64(cpu.double(op.rt)).to_bytes(8, "little")[:size]
    skew = address % size
    if left:
        address -= skew
        part = data[size - 1 - skew :]
    else:
        part = data[: size - skew]
    for n, byte in enumerate(part):
        cpu.machine.store(address + n, 1, byte)


def _set_shift_amount(unit: int, with_immediate: bool, cpu: Cpu, op: EeInstruction) -> None:
    """SA holds the number of bytes by which qfsrv shifts. The operand counts units of one byte or two."""
    count = cpu.word(op.rs)
    if with_immediate:
        count ^= op.immediate
    cpu.words[SA // 4] = (count * unit) & 15


def _enable_interrupts(enabled: bool, cpu: Cpu, op: EeInstruction) -> None:
    """No interrupt ever comes, but a critical section reads this bit back."""
    if enabled:
        cpu.words[STATUS // 4] |= INTERRUPTS_ENABLED
    else:
        cpu.words[STATUS // 4] &= ~INTERRUPTS_ENABLED


def _read_system_register(cpu: Cpu, op: EeInstruction) -> None:
    if op.rd != _STATUS_REGISTER:
        raise Halt(f"reads system register {op.rd} (mfc0), which is not modelled")
    cpu.set_double(op.rt, s32(cpu.words[STATUS // 4]))


def _of_pipeline(suffix: str, pipeline: int) -> dict[str, Definition]:
    definitions: dict[str, Definition] = {}
    for sign, wrap in (("", s32), ("u", u32)):
        definitions[f"mult{sign}{suffix}"] = partial(_multiply, pipeline, wrap, False)
        definitions[f"madd{sign}{suffix}"] = partial(_multiply, pipeline, wrap, True)
        definitions[f"div{sign}{suffix}"] = partial(_divide, pipeline, wrap)
    for register, offset in (("hi", HI), ("lo", LO)):
        definitions[f"mf{register}{suffix}"] = partial(_move_from, offset + 8 * pipeline)
        definitions[f"mt{register}{suffix}"] = partial(_move_to, offset + 8 * pipeline)
    return definitions


def _traps() -> dict[str, Definition]:
    definitions = {}
    for relation, test in (("eq", operator.eq), ("ne", operator.ne), ("ge", operator.ge), ("lt", operator.lt)):
        definitions[f"t{relation}"] = _trap(test, s64, immediate=False)
        definitions[f"t{relation}i"] = _trap(test, s64, immediate=True)
        if relation in ("ge", "lt"):
            definitions[f"t{relation}u"] = _trap(test, u64, immediate=False)
            definitions[f"t{relation}iu"] = _trap(test, u64, immediate=True)
    return definitions


DEFINITIONS: dict[str, Definition] = {
    "ei": partial(_enable_interrupts, True),
    "di": partial(_enable_interrupts, False),
    "mfc0": _read_system_register,
    "add": _checked(32, operator.add),
    "addi": _checked(32, operator.add, immediate=True),
    "sub": _checked(32, operator.sub),
    "dadd": _checked(64, operator.add),
    "daddi": _checked(64, operator.add, immediate=True),
    "dsub": _checked(64, operator.sub),
    "lwl": partial(_load_left, 4),
    "ldl": partial(_load_left, 8),
    "lwr": partial(_load_right, 4),
    "ldr": partial(_load_right, 8),
    "swl": partial(_store_part, 4, True),
    "sdl": partial(_store_part, 8, True),
    "swr": partial(_store_part, 4, False),
    "sdr": partial(_store_part, 8, False),
    "lq": lambda cpu, op: cpu.set_quad(op.rt, cpu.load_quad(op)),
    "sq": lambda cpu, op: cpu.store_quad(op, cpu.quad(op.rt)),
    "mfsa": lambda cpu, op: cpu.set_double(op.rd, cpu.words[SA // 4] & 15),
    "mtsa": partial(_set_shift_amount, 1, False),
    "mtsab": partial(_set_shift_amount, 1, True),
    "mtsah": partial(_set_shift_amount, 2, True),
    **_of_pipeline("", 0),
    **_of_pipeline("1", 1),
    **_traps(),
}
