"""The meanings of the integer instructions that shadow code leaves to the host, so that they have no definition."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...symbolic import Number, same, shift_left, shift_right, signed, wrap
from .cells import CellCpu, CellDefinition
from .decode import MipsInstruction

_Combine = Callable[[Number, Number], Number]

_ARITHMETIC: dict[str, _Combine] = {
    "addu": lambda a, b: signed(a + b, 32),
    "subu": lambda a, b: signed(a - b, 32),
    "daddu": lambda a, b: a + b,
    "dsubu": lambda a, b: a - b,
    "and": lambda a, b: a & b,
    "or": lambda a, b: a | b,
    "xor": lambda a, b: a ^ b,
    "nor": lambda a, b: ~(a | b),
    "slt": lambda a, b: a < b,
    "sltu": lambda a, b: _below(a, b),
}
_WITH_SIGNED_CONSTANT = {"addiu": "addu", "daddiu": "daddu", "slti": "slt", "sltiu": "sltu"}
_WITH_UNSIGNED_CONSTANT = {"andi": "and", "ori": "or", "xori": "xor"}
_SIZES = {"b": 1, "h": 2, "w": 4, "d": 8}


def _below(a: Number, b: Number) -> Number:
    """Compare as unsigned. Two sign-extended words have the order of their low halves, whose terms are simpler."""
    bits = 32 if all(same(each, signed(each, 32)) for each in (a, b)) else 64
    return wrap(a, bits) < wrap(b, bits)


def _shifted(kind: str, bits: int, number: Number, count: Number) -> Number:
    if kind == "sll":
        return signed(shift_left(wrap(number, bits), count, bits), bits)
    return signed(shift_right(signed(number, bits) if kind == "sra" else wrap(number, bits), count), bits)


def _on_registers(combine: _Combine, cpu: CellCpu, op: MipsInstruction) -> None:
    cpu.set_double(op.rd, combine(cpu.double(op.rs), cpu.double(op.rt)))


def _with_constant(combine: _Combine, mask: int, cpu: CellCpu, op: MipsInstruction) -> None:
    cpu.set_double(op.rt, combine(cpu.double(op.rs), op.immediate & mask))


def _shift(kind: str, bits: int, more: int, cpu: CellCpu, op: MipsInstruction) -> None:
    cpu.set_double(op.rd, _shifted(kind, bits, cpu.double(op.rt), op.sa + more))


def _shift_by_register(kind: str, bits: int, cpu: CellCpu, op: MipsInstruction) -> None:
    cpu.set_double(op.rd, _shifted(kind, bits, cpu.double(op.rt), cpu.double(op.rs) & bits - 1))


def _load(size: int, is_signed: bool, cpu: CellCpu, op: MipsInstruction) -> None:
    number = cpu.state.load(cpu.address(op), size)
    cpu.set_double(op.rt, signed(number, 8 * size) if is_signed else number)


def _store(size: int, cpu: CellCpu, op: MipsInstruction) -> None:
    cpu.machine.store(cpu.address(op), size, cpu.double(op.rt))


def _definitions() -> dict[str, CellDefinition]:
    found: dict[str, CellDefinition] = {name: partial(_on_registers, combine) for name, combine in _ARITHMETIC.items()}
    for names, mask in ((_WITH_SIGNED_CONSTANT, -1), (_WITH_UNSIGNED_CONSTANT, 0xFFFF)):
        found |= {name: partial(_with_constant, _ARITHMETIC[plain], mask) for name, plain in names.items()}
    for kind in ("sll", "srl", "sra"):
        found[f"d{kind}32"] = partial(_shift, kind, 64, 32)
        for prefix, bits in (("", 32), ("d", 64)):
            found[f"{prefix}{kind}"] = partial(_shift, kind, bits, 0)
            found[f"{prefix}{kind}v"] = partial(_shift_by_register, kind, bits)
    for letter, size in _SIZES.items():
        found[f"l{letter}"] = partial(_load, size, True)
        found[f"l{letter}u"] = partial(_load, size, False)
        found[f"s{letter}"] = partial(_store, size)
    found["lui"] = lambda cpu, op: cpu.set_double(op.rt, op.immediate << 16)
    found["movz"] = found["movn"] = lambda cpu, op: cpu.set_double(op.rd, cpu.double(op.rs))
    return found


DEFINITIONS = _definitions()
"""Those of movz and movn are for when the condition holds."""
