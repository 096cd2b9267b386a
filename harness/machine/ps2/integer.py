"""Python definitions for the integer unit's instructions that a stock MIPS64 lacks or does otherwise."""

import operator
from collections.abc import Callable
from functools import partial

from ...numbers import div, rem, s32, signed, u32, u64
from ...support.errors import Halt
from .decode import EeInstruction
from .state import HI, INTERRUPTS_ENABLED, LO, SA, STATUS, Cpu, Definition

PIPELINES = {"": 0, "1": 1}


def divide(a: int, b: int) -> tuple[int, int]:
    """The quotient and remainder. Dividing by zero does not trap."""
    return (div(a, b), rem(a, b)) if b else (1 if a < 0 else -1, a)


def set_hi_lo(cpu: Cpu, pipeline: int, hi: int, lo: int) -> None:
    cpu.doubles[HI // 8 + pipeline], cpu.doubles[LO // 8 + pipeline] = u64(s32(hi)), u64(s32(lo))


def hi_lo(cpu: Cpu, pipeline: int) -> int:
    return cpu.words[HI // 4 + 2 * pipeline] << 32 | cpu.words[LO // 4 + 2 * pipeline]


def _multiply(pipeline: int, read: Callable[[int], int], add: bool, cpu: Cpu, op: EeInstruction) -> None:
    product = read(cpu.word(op.rs)) * read(cpu.word(op.rt)) + (hi_lo(cpu, pipeline) if add else 0)
    set_hi_lo(cpu, pipeline, product >> 32, product)
    cpu.set_double(op.rd, s32(product))


def _divide(pipeline: int, read: Callable[[int], int], cpu: Cpu, op: EeInstruction) -> None:
    quotient, remainder = divide(read(cpu.word(op.rs)), read(cpu.word(op.rt)))
    set_hi_lo(cpu, pipeline, remainder, quotient)


def _move_from(offset: int, cpu: Cpu, op: EeInstruction) -> None:
    cpu.set_double(op.rd, cpu.doubles[offset // 8])


def _move_to(offset: int, cpu: Cpu, op: EeInstruction) -> None:
    cpu.doubles[offset // 8] = u64(cpu.double(op.rs))


def _checked(bits: int, sign: int, immediate: bool, cpu: Cpu, op: EeInstruction) -> None:
    second = op.immediate if immediate else signed(cpu.double(op.rt), bits)
    total = signed(cpu.double(op.rs), bits) + sign * second
    if total != signed(total, bits):
        raise Halt(f"overflows in {op.name}, which raises an exception")
    cpu.set_double(op.rt if immediate else op.rd, total)


def _trap(test: Callable[[int, int], bool], unsigned: bool, immediate: bool, cpu: Cpu, op: EeInstruction) -> None:
    a, b = cpu.double(op.rs), op.immediate if immediate else cpu.double(op.rt)
    if test(u64(a), u64(b)) if unsigned else test(a, b):
        raise Halt(f"traps in {op.name}")


def _load_part(size: int, left: bool, cpu: Cpu, op: EeInstruction) -> None:
    """The bytes from the address down to (left) or up to (right) the unit's end replace one end of rt."""
    address, bits = cpu.address(op), 8 * size
    unit, old, shift = cpu.machine.load(address & -size, size), cpu.double(op.rt), 8 * (address % size)
    if left:
        kept = bits - 8 - shift
        cpu.set_double(op.rt, signed(unit << kept | old & (1 << kept) - 1, bits))
    elif shift:  # lwr then keeps the upper word too
        cpu.set_double(op.rt, old >> bits - shift << bits - shift | unit >> shift)
    else:
        cpu.set_double(op.rt, signed(unit, bits))


def _store_part(size: int, left: bool, cpu: Cpu, op: EeInstruction) -> None:
    address, data = cpu.address(op), u64(cpu.double(op.rt)).to_bytes(8, "little")[:size]
    skew = address % size
    start, part = (address - skew, data[size - 1 - skew :]) if left else (address, data[: size - skew])
    for n, byte in enumerate(part):
        cpu.machine.store(start + n, 1, byte)


def _set_shift_amount(unit: int, with_immediate: bool, cpu: Cpu, op: EeInstruction) -> None:
    cpu.words[SA // 4] = (cpu.word(op.rs) ^ (op.immediate if with_immediate else 0)) * unit & 15


def _enable_interrupts(enabled: bool, cpu: Cpu, op: EeInstruction) -> None:
    """No interrupt ever comes, but a critical section reads this bit back."""
    cpu.words[STATUS // 4] = cpu.words[STATUS // 4] & ~INTERRUPTS_ENABLED | INTERRUPTS_ENABLED * enabled


def _read_system_register(cpu: Cpu, op: EeInstruction) -> None:
    if op.rd != 12:
        raise Halt(f"reads system register {op.rd} (mfc0), which is not modelled")
    cpu.set_double(op.rt, s32(cpu.words[STATUS // 4]))


DEFINITIONS: dict[str, Definition] = {
    "ei": partial(_enable_interrupts, True),
    "di": partial(_enable_interrupts, False),
    "mfc0": _read_system_register,
    "add": partial(_checked, 32, 1, False),
    "addi": partial(_checked, 32, 1, True),
    "sub": partial(_checked, 32, -1, False),
    "dadd": partial(_checked, 64, 1, False),
    "daddi": partial(_checked, 64, 1, True),
    "dsub": partial(_checked, 64, -1, False),
    "lq": lambda cpu, op: cpu.set_quad(op.rt, cpu.load_quad(op)),
    "sq": lambda cpu, op: cpu.store_quad(op, cpu.quad(op.rt)),
    "mfsa": lambda cpu, op: cpu.set_double(op.rd, cpu.words[SA // 4] & 15),
    "mtsa": partial(_set_shift_amount, 1, False),
    "mtsab": partial(_set_shift_amount, 1, True),
    "mtsah": partial(_set_shift_amount, 2, True),
}
for _suffix, _pipeline in PIPELINES.items():
    for _sign, _read in (("", s32), ("u", u32)):
        DEFINITIONS[f"mult{_sign}{_suffix}"] = partial(_multiply, _pipeline, _read, False)
        DEFINITIONS[f"madd{_sign}{_suffix}"] = partial(_multiply, _pipeline, _read, True)
        DEFINITIONS[f"div{_sign}{_suffix}"] = partial(_divide, _pipeline, _read)
    for _name, _offset in (("hi", HI), ("lo", LO)):
        DEFINITIONS[f"mf{_name}{_suffix}"] = partial(_move_from, _offset + 8 * _pipeline)
        DEFINITIONS[f"mt{_name}{_suffix}"] = partial(_move_to, _offset + 8 * _pipeline)
for _unit, _size in (("w", 4), ("d", 8)):
    for _side in "lr":
        DEFINITIONS[f"l{_unit}{_side}"] = partial(_load_part, _size, _side == "l")
        DEFINITIONS[f"s{_unit}{_side}"] = partial(_store_part, _size, _side == "l")
for _name in ("tge", "tgeu", "tlt", "tltu", "teq", "tne", "tgei", "tgeiu", "tlti", "tltiu", "teqi", "tnei"):
    DEFINITIONS[_name] = partial(_trap, getattr(operator, _name[1:3]), "u" in _name, "i" in _name)
