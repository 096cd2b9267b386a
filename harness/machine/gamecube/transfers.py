"""The definitions of the loads and the stores."""

from __future__ import annotations

from typing import Literal, NamedTuple

from ...numbers import signed
from ...platforms.gamecube import quantiser_address
from .cpu import WORD, Cpu, Definition, Value
from .decode import Op
from .registers import CONDITIONS, FLOATS, GENERAL, RESERVED, SECOND_HALVES, SUMMARY_OVERFLOW

CACHE_LINE = 32
_INVALID = "has an invalid form of a load or a store, which is not modelled"


class Transfer(NamedTuple):
    """One kind of load or store of one register."""

    kind: Literal["unsigned", "signed", "reversed", "float", "float word", "paired"]
    size: int
    is_store: bool
    is_indexed: bool = False
    """Whether it adds a second register to the first, and not a constant."""
    updates: bool = False
    """Whether it leaves its address in its first register."""


def _all_forms(name: str, transfer: Transfer) -> dict[str, Transfer]:
    suffixes = ("", "u", "x", "ux")
    return {name + each: transfer._replace(is_indexed="x" in each, updates="u" in each) for each in suffixes}


TRANSFERS = {
    **_all_forms("lbz", Transfer("unsigned", 1, False)),
    **_all_forms("lhz", Transfer("unsigned", 2, False)),
    **_all_forms("lha", Transfer("signed", 2, False)),
    **_all_forms("lwz", Transfer("unsigned", 4, False)),
    **_all_forms("lfs", Transfer("float", 4, False)),
    **_all_forms("lfd", Transfer("float", 8, False)),
    **_all_forms("psq_l", Transfer("paired", 4, False)),
    **_all_forms("stb", Transfer("unsigned", 1, True)),
    **_all_forms("sth", Transfer("unsigned", 2, True)),
    **_all_forms("stw", Transfer("unsigned", 4, True)),
    **_all_forms("stfs", Transfer("float", 4, True)),
    **_all_forms("stfd", Transfer("float", 8, True)),
    **_all_forms("psq_st", Transfer("paired", 4, True)),
    "lhbrx": Transfer("reversed", 2, False, True),
    "lwbrx": Transfer("reversed", 4, False, True),
    "sthbrx": Transfer("reversed", 2, True, True),
    "stwbrx": Transfer("reversed", 4, True, True),
    "stfiwx": Transfer("float word", 4, True, True),
}


def displacement(op: Op) -> int:
    """Return the constant in the address of a load or a store that has one."""
    return signed(op.word, 12) if op.name.startswith("psq_") else op.immediate


def quantiser_and_count(op: Op) -> tuple[int, int]:
    """Return the number of the quantisation register that a paired transfer names, and how many halves it moves."""
    bits = op.word >> (7 if op.name.endswith("x") else 12)
    return bits & 7, 2 - (bits >> 3 & 1)


def _indexed(cpu: Cpu, op: Op) -> Value:
    return cpu.base(op.a) + cpu.general(op.b) & WORD


def _reversed(value: Value, size: int) -> Value:
    return sum((value >> 8 * n & 0xFF) << 8 * (size - 1 - n) for n in range(size))


def _load(cpu: Cpu, op: Op, transfer: Transfer, address: Value) -> None:
    first, second = FLOATS[op.d], SECOND_HALVES[op.d]
    if transfer.kind == "paired":
        number, count = quantiser_and_count(op)
        halves = cpu.act("load_pair", address, quantiser_address(number), count, results=2)
        cpu.set(first, halves[0])
        cpu.set(second, halves[1])
    elif transfer.kind == "float":
        [real] = cpu.act("load_single" if transfer.size == 4 else "load_double", address)
        cpu.set(first, real)
        if transfer.size == 4:
            cpu.set(second, real)
    else:
        value = cpu.load(address, transfer.size)
        if transfer.kind == "signed":
            value = cpu.signed(value, 8 * transfer.size) & WORD
        cpu.set(GENERAL[op.d], _reversed(value, transfer.size) if transfer.kind == "reversed" else value)


def _store(cpu: Cpu, op: Op, transfer: Transfer, address: Value) -> None:
    size = transfer.size
    if transfer.kind == "paired":
        number, count = quantiser_and_count(op)
        halves = map(cpu.get, (FLOATS[op.d], SECOND_HALVES[op.d])[:count])
        cpu.act("store_pair", address, quantiser_address(number), *halves, results=0)
    elif transfer.kind in ("float", "float word"):
        function = (
            "store_low_word" if transfer.kind == "float word" else "store_single" if size == 4 else "store_double"
        )
        cpu.act(function, address, cpu.get(FLOATS[op.d]), results=0)
    elif transfer.kind == "reversed":
        cpu.store(address, size, _reversed(cpu.general(op.d), size))
    else:
        cpu.store(address, size, cpu.general(op.d) if size == 4 else cpu.general(op.d) & (1 << 8 * size) - 1)


def _transfer(cpu: Cpu, op: Op) -> None:
    transfer = TRANSFERS[op.name]
    address = _indexed(cpu, op) if transfer.is_indexed else cpu.base(op.a) + displacement(op) & WORD
    if transfer.updates:
        loads_its_base = op.a == op.d and not transfer.is_store and transfer.kind in ("signed", "unsigned")
        cpu.halt_if(not op.a or loads_its_base, _INVALID)
        address = cpu.kept(address)
    (_store if transfer.is_store else _load)(cpu, op, transfer, address)
    if transfer.updates:
        cpu.set(GENERAL[op.a], address)


def _aligned(cpu: Cpu, address: Value) -> Value:
    address = cpu.kept(address)
    cpu.act("require_alignment", address, results=0)
    return address


def _multiple(cpu: Cpu, op: Op) -> None:
    cpu.halt_if(op.name == "lmw" and op.a >= op.d, _INVALID)
    start = _aligned(cpu, cpu.base(op.a) + op.immediate & WORD)
    for index, name in enumerate(GENERAL[op.d :]):
        if op.name == "lmw":
            cpu.set(name, cpu.load(start + 4 * index & WORD, 4))
        else:
            cpu.store(start + 4 * index & WORD, 4, cpu.get(name))


def string_registers(op: Op) -> list[str]:
    """Return, for each byte that `lswi` or `stswi` moves, the register that holds it."""
    return [GENERAL[(op.d + index // 4) % 32] for index in range(op.b or 32)]


def _string(cpu: Cpu, op: Op) -> None:
    names = string_registers(op)
    cpu.halt_if(op.name == "lswi" and GENERAL[op.a] in names, _INVALID)
    start = cpu.base(op.a)
    loaded: dict[str, Value] = {}
    for index, name in enumerate(names):
        address, shift = start + index & WORD, 24 - 8 * (index % 4)
        if op.name == "lswi":
            loaded[name] = loaded.get(name, 0) + (cpu.load(address, 1) << shift)
        else:
            cpu.store(address, 1, cpu.get(name) >> shift & 0xFF)
    for name, value in loaded.items():
        cpu.set(name, value)


def _clear_line(cpu: Cpu, op: Op) -> None:
    start = cpu.kept(_indexed(cpu, op) & WORD - (CACHE_LINE - 1))
    for offset in range(0, CACHE_LINE, 4):
        cpu.store(start + offset, 4, 0)


def _load_and_reserve(cpu: Cpu, op: Op) -> None:
    cpu.set(GENERAL[op.d], cpu.load(_aligned(cpu, _indexed(cpu, op)), 4))
    cpu.set(RESERVED, 1)


def _store_if_reserved(cpu: Cpu, op: Op) -> None:
    cpu.halt_if(cpu.get(RESERVED) == 0, "makes a conditional store with no reservation (stwcx.), which is not modelled")
    cpu.store(_aligned(cpu, _indexed(cpu, op)), 4, cpu.general(op.d))
    for cell, bit in zip(CONDITIONS, (0, 0, 1, cpu.get(SUMMARY_OVERFLOW)), strict=False):
        cpu.set(cell, bit)
    cpu.set(RESERVED, 0)


DEFINITIONS: dict[str, Definition] = {
    **dict.fromkeys(TRANSFERS, _transfer),
    **dict.fromkeys(("lmw", "stmw"), _multiple),
    **dict.fromkeys(("lswi", "stswi"), _string),
    **dict.fromkeys(("dcbz", "dcbz_l"), _clear_line),
    "lwarx": _load_and_reserve,
    "stwcx.": _store_if_reserved,
}
