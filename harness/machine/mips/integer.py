"""Python definitions for the integer instructions that shadow code does not simply leave to the host."""

import operator
from collections.abc import Callable
from functools import partial

from ...numbers import div, rem, s32, s64, signed, u32, u64
from ...support.errors import Halt
from .decode import MipsInstruction
from .state import HI, LO, Cpu, Definition


def divide(a: int, b: int) -> tuple[int, int]:
    """Returns the quotient and the remainder. Dividing by zero does not trap: it gives 1 or -1, and the dividend."""
    if b:
        return div(a, b), rem(a, b)
    return (1 if a < 0 else -1), a


def set_hi_lo(cpu: Cpu, pipeline: int, hi: int, lo: int) -> None:
    """Sets HI and LO to these words, sign-extended. Only the Emotion Engine has a second pipeline, numbered 1."""
    cpu.set_register_at(HI + 8 * pipeline, s32(hi))
    cpu.set_register_at(LO + 8 * pipeline, s32(lo))


def hi_lo(cpu: Cpu, pipeline: int) -> int:
    """Returns the words of one pipeline's HI and LO as one unsigned number."""
    return u32(cpu.register_at(HI + 8 * pipeline)) << 32 | u32(cpu.register_at(LO + 8 * pipeline))


def _multiply(wrap: Callable[[int], int], cpu: Cpu, op: MipsInstruction) -> None:
    product = wrap(cpu.word(op.rs)) * wrap(cpu.word(op.rt))
    set_hi_lo(cpu, 0, product >> 32, product)


def _divide(pipeline: int, wrap: Callable[[int], int], cpu: Cpu, op: MipsInstruction) -> None:
    quotient, remainder = divide(wrap(cpu.word(op.rs)), wrap(cpu.word(op.rt)))
    set_hi_lo(cpu, pipeline, remainder, quotient)


def _move_from(offset: int, cpu: Cpu, op: MipsInstruction) -> None:
    cpu.set_double(op.rd, cpu.register_at(offset))


def _move_to(offset: int, cpu: Cpu, op: MipsInstruction) -> None:
    cpu.set_register_at(offset, cpu.double(op.rs))


def _checked(bits: int, combine: Callable[[int, int], int], immediate: bool = False) -> Definition:
    """Defines a signed sum or difference that raises an exception if it overflows."""

    def run(cpu: Cpu, op: MipsInstruction) -> None:
        second = op.immediate if immediate else signed(cpu.double(op.rt), bits)
        total = combine(signed(cpu.double(op.rs), bits), second)
        if total != signed(total, bits):
            raise Halt(f"overflows in {op.name}, which raises an exception")
        cpu.set_double(op.rt if immediate else op.rd, total)

    return run


def _trap(test: Callable[[int, int], bool], wrap: Callable[[int], int], immediate: bool) -> Definition:
    """Defines an instruction that raises an exception if a comparison holds."""

    def run(cpu: Cpu, op: MipsInstruction) -> None:
        second = op.immediate if immediate else cpu.double(op.rt)
        if test(wrap(cpu.double(op.rs)), wrap(second)):
            raise Halt(f"traps in {op.name}")

    return run


# A misaligned word or doubleword is moved in two parts. Each reaches from the address to one end of the aligned unit
# that holds it: the left part has the register's upper bytes, and the right part its lower ones.


def _skew(cpu: Cpu, address: int, size: int) -> int:
    """Returns how many bytes of the aligned unit are less significant than the one at this address."""
    skew = operator.index(address % size)  # A symbolic address is pinned in these bits alone.
    if cpu.is_big_endian:
        return size - 1 - skew
    return skew


def _load_left(size: int, cpu: Cpu, op: MipsInstruction) -> None:
    address = cpu.address(op)
    unit = cpu.machine.load(address & -size, size)
    untouched_bits = 8 * (size - 1 - _skew(cpu, address, size))
    untouched = cpu.double(op.rt) & ((1 << untouched_bits) - 1)
    cpu.set_double(op.rt, signed(unit << untouched_bits | untouched, 8 * size))


def _load_right(size: int, cpu: Cpu, op: MipsInstruction) -> None:
    address = cpu.address(op)
    unit = cpu.machine.load(address & -size, size)
    skew = _skew(cpu, address, size)
    if skew:  # lwr then leaves the upper word alone too
        untouched = cpu.double(op.rt) & (-1 << 8 * (size - skew))
        cpu.set_double(op.rt, untouched | unit >> 8 * skew)
    else:
        cpu.set_double(op.rt, signed(unit, 8 * size))


def _store_part(size: int, left: bool, cpu: Cpu, op: MipsInstruction) -> None:
    address = cpu.address(op)
    skew = _skew(cpu, address, size)
    # The register's bytes that are stored, numbered by their significance, and the unit's byte that takes the first.
    stored, first = (range(size - 1 - skew, size), 0) if left else (range(size - skew), skew)
    for significance, byte in enumerate(stored, first):
        distance = skew - significance if cpu.is_big_endian else significance - skew
        cpu.machine.store(address + distance, 1, cpu.double(op.rt) >> 8 * byte)


def of_pipeline(suffix: str, pipeline: int) -> dict[str, Definition]:
    """Returns the divisions of one pipeline and the moves of its HI and LO, whose names end in `suffix`."""
    definitions: dict[str, Definition] = {}
    for sign, wrap in (("", s32), ("u", u32)):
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
    "mult": partial(_multiply, s32),
    "multu": partial(_multiply, u32),
    **of_pipeline("", 0),
    **_traps(),
}
