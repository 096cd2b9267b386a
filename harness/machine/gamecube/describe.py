"""Describes Gekko's instructions in the terms that are the same for every CPU.

The registers that an instruction reads and writes are those that its definition has used. XER and the fields of the
condition register count as flags, but for the three fields that a routine must preserve.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any, Literal

from ...numbers.gekko_bits import DOUBLE
from ...numbers.gekko_operations import OPERATIONS
from ...platforms.gamecube import EABI, FIXED_CONTROLS, quantiser_address
from ...platforms.instruction import Access, Comparison, Instruction, Jump, Operation
from . import flow
from .cpu import WORD
from .decode import Op, decode
from .floats import COMPARED_HALVES
from .integer import rotation_mask
from .quantisers import quantiser
from .registers import CONDITIONS, FLOATS, GENERAL, PARTS, SUMMARY_OVERFLOW
from .source import translate
from .system import LINK_AND_COUNT, QUANTISERS
from .transfers import TRANSFERS, displacement, quantiser_and_count, string_registers

_FLAGS = frozenset(cell for cell, part in PARTS.items() if part.register == "xer" or cell in CONDITIONS)
_LISTED = frozenset((*GENERAL, *FLOATS, "lr", "ctr", *EABI.preserved))
_COMPARISONS: dict[str, Comparison] = {
    **dict.fromkeys(("cmp", "cmpi"), "signed"),
    **dict.fromkeys(("cmpl", "cmpli"), "unsigned"),
    **dict.fromkeys(COMPARED_HALVES, "float"),
}
_OPERATIONS: dict[str, Operation] = {
    **dict.fromkeys(("mulli", "mullw", "mulhw", "mulhwu"), "multiply"),
    "slw": "shift left",
    "srw": "shift right",
    **dict.fromkeys(("sraw", "srawi"), "shift right signed"),
}
_EXTENSIONS = {"extsb": (1, True), "extsh": (2, True)}
_LOW_BYTES = {0xFF: (1, False), 0xFFFF: (2, False)}


def _registers(cells: Iterable[str]) -> frozenset[str]:
    return _LISTED.intersection(PARTS[cell].register for cell in cells)


@lru_cache(maxsize=1 << 14)
def describe(word: int, pointer: int) -> Instruction:
    """Describe the instruction `word`, which is at `pointer`."""
    op, translation = decode(word), translate(word, pointer)
    reads, writes = _registers(translation.reads), _registers(translation.writes)
    access = _access(op)
    instruction = Instruction(
        pointer=pointer,
        size=4,
        disassemble=partial(_disassemble, op, pointer),
        following=pointer + 4 if op.name else None,
        access=access,
        reads=reads,
        writes=writes,
        is_wide=op.name.startswith("ps") and not writes.isdisjoint(FLOATS),
        # Every comparison copies the summary of overflows, which no compiler's code then looks at.
        uses_flags=not _FLAGS.isdisjoint(translation.reads - {SUMMARY_OVERFLOW}),
        sets_flags=not _FLAGS.isdisjoint(translation.writes),
        copies=len(reads) == len(writes) == 1 and _is_move(op),
        extends=_EXTENSIONS.get(op.name) or _LOW_BYTES.get(_plain_mask(op)),
        # Clang tests any integer for zero with the unsigned form.
        comparison="" if op.name == "cmpli" and not op.unsigned else _COMPARISONS.get(op.name, ""),
        operation=_OPERATIONS.get(op.name, ""),
        immediate=op.b if op.name == "srawi" else None,
        traps=op.name in ("tw", "twi"),
        adds=_added_constant(op),
        suggests=_suggested_precision(op, access),
        lasting=_lasting(op),
    )
    if op.name in flow.BRANCHES:
        return _with_flow(instruction, op)
    return _with_rotation(instruction, op) if op.name == "rlwinm" and op.b else instruction


def _is_move(op: Op) -> bool:
    if op.name in ("mfspr", "mtspr"):
        return op.special_register in LINK_AND_COUNT
    if op.name in ("addi", "ori"):
        return op.immediate == 0
    return op.name in ("fmr", "ps_mr") or (op.name == "or" and op.d == op.b)


def _plain_mask(op: Op) -> int:
    """Return the bits that an instruction keeps of a register, if it does no more than that, or else 0."""
    if op.name == "rlwinm" and not op.b:
        return rotation_mask(op)
    return op.unsigned if op.name == "andi." else 0


def _added_constant(op: Op) -> int | None:
    if op.name in ("addi", "addic", "addic."):
        return op.immediate
    if op.name == "addis":
        return op.immediate << 16
    if op.name == "add" and op.a != op.b:
        return 0
    transfer = TRANSFERS.get(op.name)
    return displacement(op) if transfer and transfer.updates and not transfer.is_indexed else None


def _suggested_precision(op: Op, access: Access | None) -> Literal["", "single", "double"]:
    """A single may be used as a double as it is, and CodeWarrior rounds singles too. So "double" is only a hint."""
    if op.name == "frsp" or op.name.startswith("stfd"):
        return "double"
    if op.name.startswith(("ps_", "psq_st")) or (access and access.is_float and access.size == 4):
        return "single"
    if op.name not in OPERATIONS or op.name in ("frsqrte", "fctiw", "fctiwz"):
        return ""
    return "double" if OPERATIONS[op.name].precision is DOUBLE else "single"


def _lasting(op: Op) -> Literal["", "reads", "writes"]:
    """Say what an instruction does with lasting registers. Reading one that the SDK has set does not count."""
    if op.name in ("mfspr", "mtspr") and op.special_register in QUANTISERS:
        return "reads" if op.name == "mfspr" else "writes"
    if op.name.startswith("psq_") and quantiser_address(quantiser_and_count(op)[0]) not in FIXED_CONTROLS:
        return "reads"
    return "writes" if op.name.startswith("mtfs") else ""


def _with_rotation(instruction: Instruction, op: Op) -> Instruction:
    mask, count = rotation_mask(op), op.b
    if not mask & (1 << count) - 1:
        is_whole = mask == WORD << count & WORD
        return replace(instruction, operation="shift left", immediate=count if is_whole else None)
    if not mask >> count:
        is_whole = mask == (1 << count) - 1
        return replace(instruction, operation="shift right", immediate=32 - count if is_whole else None)
    return instruction


def _access(op: Op) -> Access | None:
    base = frozenset({GENERAL[op.a]} if op.a else ())
    both = base | {GENERAL[op.b]}
    is_store = op.name.startswith(("st", "dcbz"))
    if op.name in ("lmw", "stmw"):
        return Access(4, is_store, False, False, base, GENERAL[op.d :], op.immediate)
    if op.name in ("lswi", "stswi"):
        return Access(1, is_store, False, False, base, tuple(string_registers(op)))
    if op.name in ("lwarx", "stwcx.", "dcbz", "dcbz_l"):
        return Access(4, is_store, False, False, both, () if op.name.startswith("dcbz") else (GENERAL[op.d],))
    transfer = TRANSFERS.get(op.name)
    if transfer is None:
        return None
    is_integer = transfer.kind in ("unsigned", "signed", "reversed")
    access = Access(
        size=transfer.size,
        is_store=transfer.is_store,
        is_signed=transfer.kind == "signed",
        is_float=transfer.kind in ("float", "paired"),
        address_registers=both if transfer.is_indexed else base,
        data_registers=((GENERAL if is_integer else FLOATS)[op.d],),
        displacement=0 if transfer.is_indexed else displacement(op),
    )
    return _as_paired(access, op) if transfer.kind == "paired" else access


def _as_paired(access: Access, op: Op) -> Access:
    """Describe a paired transfer. What it moves is known only if the SDK has set its quantisation register."""
    number, count = quantiser_and_count(op)
    access = replace(access, data_registers=access.data_registers * count)
    if quantiser_address(number) not in FIXED_CONTROLS:
        return replace(access, is_float=False)
    form = quantiser(FIXED_CONTROLS[quantiser_address(number)], access.is_store)
    return replace(access, size=form.size, is_signed=form.is_signed, is_float=form.type == "float")


def _with_flow(instruction: Instruction, op: Op) -> Instruction:
    pointer = instruction.pointer
    if flow.only_finds_itself(op, pointer):
        return replace(instruction, adds=pointer + 4)
    is_conditional = flow.tests_bit(op) or flow.counts(op)
    jump: Jump = "return" if op.name == "bclr" else "jump"
    return replace(
        instruction,
        jump="call" if flow.links(op) else jump,
        target=flow.fixed_target(op, pointer),
        conditional=is_conditional,
        following=pointer + 4 if is_conditional or flow.links(op) else None,
    )


@cache
def _capstone() -> Any:
    import capstone  # A run that passes shows no code, and need not load it.

    return capstone.Cs(capstone.CS_ARCH_PPC, capstone.CS_MODE_32 | capstone.CS_MODE_BIG_ENDIAN | capstone.CS_MODE_PS)


def _disassemble(op: Op, pointer: int) -> str:
    if op.name in COMPARED_HALVES:  # Capstone lacks `fcmpo`.
        return f"{op.name} cr{op.d >> 2}, f{op.a}, f{op.b}"
    if op.name:
        for _, _, mnemonic, operands in _capstone().disasm_lite(op.word.to_bytes(4, "big"), pointer):
            return f"{mnemonic} {operands}".strip()
    return f"{op.name or '.word'} {op.word:#010x}"
