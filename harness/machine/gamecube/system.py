"""The definitions of the instructions on the condition register and on the special registers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ...platforms.gamecube import quantiser_address
from .cpu import WORD, Cpu, Definition, Value
from .decode import Op
from .registers import CARRY, CONDITIONS, GENERAL, OVERFLOW, PARTS, SUMMARY_OVERFLOW, USUAL_MSR

XER = 1
LINK_AND_COUNT = {8: "lr", 9: "ctr"}
QUANTISERS = range(912, 920)
"""These are the numbers of special registers."""

_XER_FLAGS = (SUMMARY_OVERFLOW, OVERFLOW, CARRY)
_XER_LOW_BITS = 0xFF7F
_FREE_MSR_BITS = 0x8002
"""The bits that allow interrupts and say that one can be returned from. No interrupt ever comes, so neither matters."""

_ON_BITS: dict[str, Callable[[Value, Value], Value]] = {
    "crand": lambda a, b: a & b,
    "cror": lambda a, b: a | b,
    "crxor": lambda a, b: a ^ b,
    "crandc": lambda a, b: a & (b == 0),
    "crorc": lambda a, b: a | (b == 0),
    "crnand": lambda a, b: a & b == 0,
    "crnor": lambda a, b: a | b == 0,
    "creqv": lambda a, b: a == b,
}


def _on_bits(cpu: Cpu, op: Op) -> None:
    combine = _ON_BITS[op.name]
    if op.a == op.b and combine(0, 0) == combine(1, 1):
        cpu.set(CONDITIONS[op.d], int(combine(0, 0)))
    else:
        cpu.set(CONDITIONS[op.d], combine(cpu.get(CONDITIONS[op.a]), cpu.get(CONDITIONS[op.b])))


def set_field(cpu: Cpu, field: int, bits: list[Value]) -> None:
    """Set the four bits of a field of the condition register."""
    for cell, bit in zip(CONDITIONS[4 * field : 4 * field + 4], bits, strict=True):
        cpu.set(cell, bit)


def _copy_field(cpu: Cpu, op: Op) -> None:
    set_field(cpu, op.d >> 2, [cpu.get(cell) for cell in CONDITIONS[op.a & ~3 :][:4]])


def _take_xer_flags(cpu: Cpu, op: Op) -> None:
    set_field(cpu, op.d >> 2, [*map(cpu.get, _XER_FLAGS), 0])
    for cell in _XER_FLAGS:
        cpu.set(cell, 0)


def _read_conditions(cpu: Cpu, op: Op) -> None:
    cpu.set(GENERAL[op.d], sum(cpu.get(cell) * (1 << 31 - number) for number, cell in enumerate(CONDITIONS)))


def _write_conditions(cpu: Cpu, op: Op) -> None:
    for number, cell in enumerate(CONDITIONS):
        if op.word >> 19 - number // 4 & 1:
            cpu.set(cell, cpu.general(op.d) >> 31 - number & 1)


def _read_special(cpu: Cpu, op: Op) -> None:
    number = op.special_register
    if number in LINK_AND_COUNT:
        cpu.set(GENERAL[op.d], cpu.get(LINK_AND_COUNT[number]))
    elif number == XER:
        cpu.set(GENERAL[op.d], sum(cpu.get(cell) * (1 << PARTS[cell].shift) for cell in ("xer", *_XER_FLAGS)))
    elif number in QUANTISERS:
        cpu.set(GENERAL[op.d], *cpu.act("read_control", quantiser_address(number - QUANTISERS.start)))
    else:
        cpu.halt_if(True, f"reads the special register {number} (mfspr), which is not modelled")


def _write_special(cpu: Cpu, op: Op) -> None:
    number, value = op.special_register, cpu.general(op.d)
    if number in LINK_AND_COUNT:
        cpu.set(LINK_AND_COUNT[number], value)
    elif number == XER:
        cpu.set("xer", value & _XER_LOW_BITS)
        for cell in _XER_FLAGS:
            cpu.set(cell, value >> PARTS[cell].shift & 1)
    elif number in QUANTISERS:
        cpu.act("write_control", quantiser_address(number - QUANTISERS.start), value, results=0)
    else:
        cpu.halt_if(True, f"sets the special register {number} (mtspr), which is not modelled")


def _write_state(cpu: Cpu, op: Op) -> None:
    value = cpu.general(op.d)
    changes_more = value & WORD - _FREE_MSR_BITS != USUAL_MSR & ~_FREE_MSR_BITS
    cpu.halt_if(changes_more, "changes more of the machine's state than the interrupts (mtmsr), which is not modelled")
    cpu.set("msr", value)


def _nothing(cpu: Cpu, op: Op) -> None:
    """There are no caches here, and nothing runs out of order."""


def _refuse(what: str, cpu: Cpu, op: Op) -> None:
    cpu.halt_if(True, f"{what} ({op.name}), which is not modelled")


def no_instruction(cpu: Cpu, op: Op) -> None:
    """Serve as the definition of a word that is no instruction."""
    cpu.halt_if(True, f"met {op.word:#010x}, which is no Gekko instruction")


_REFUSED = {
    "makes a system call": "sc",
    "returns from an interrupt": "rfi",
    "reads the time base": "mftb",
    "uses the memory management unit": "mfsr mfsrin mtsr mtsrin tlbie tlbsync",
    "uses an external device": "eciwx ecowx",
    "moves a string whose length is in a register": "lswx stswx",
}

DEFINITIONS: dict[str, Definition] = {
    **dict.fromkeys(_ON_BITS, _on_bits),
    "mcrf": _copy_field,
    "mcrxr": _take_xer_flags,
    "mfcr": _read_conditions,
    "mtcrf": _write_conditions,
    "mfspr": _read_special,
    "mtspr": _write_special,
    "mfmsr": lambda cpu, op: cpu.set(GENERAL[op.d], cpu.get("msr")),
    "mtmsr": _write_state,
    **dict.fromkeys(("dcbf", "dcbi", "dcbst", "dcbt", "dcbtst", "icbi", "sync", "isync", "eieio"), _nothing),
    **{name: partial(_refuse, what) for what, names in _REFUSED.items() for name in names.split()},
    "": no_instruction,
}
