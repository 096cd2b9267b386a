"""What SLEIGH gets wrong in the ARM and Thumb instructions that are otherwise taken from it.

In a word of Thumb code, the first halfword is on top.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from ...platforms.instruction import Instruction
from ...symbolic import Number, wrap
from ..lift.meaning import Effect, Held, Lazy, State
from ..lift.pcode import Dialect
from ..lift.sleigh import Operation
from .floats import field
from .floats32 import INTEGER_REGISTERS

_LOGICAL = (
    "ands",
    "bics",
    "orrs",
    "orns",
    "eors",
    "movs",
    "mvns",
    "tst",
    "teq",
    "lsls",
    "lsrs",
    "asrs",
    "rors",
    "rrxs",
)
_WITH_CONSTANT = 0xFA00_8000, 0xF000_0000
_WITH_SHIFTED_REGISTER = 0xFE00_0000, 0xEA00_0000
_TO_TWO_REGISTERS = 0x0FF0_0ED0, 0x0C50_0A10
_NAME_THEIR_OPERAND_TWICE = ("clz", "rbit", "rev", "rev16", "revsh")
_LSL, _ROR = 0, 3


def is_malformed(name: str, word: int, is_long_thumb: bool) -> bool:
    """Say whether a word has registers in it that ARM does not allow. Decoders disagree on such words."""
    if word & _TO_TWO_REGISTERS[0] == _TO_TWO_REGISTERS[1]:
        return field(word, 12, 4) == field(word, 16, 4)
    if name == "vstr":
        return field(word, 16, 4) >= len(INTEGER_REGISTERS)
    return is_long_thumb and name in _NAME_THEIR_OPERAND_TWICE and field(word, 0, 4) != field(word, 16, 4)


def moves_its_changed_base(dialect: Dialect, instruction: Instruction, operations: Sequence[Operation]) -> bool:
    """Say whether a load or a store has a register both as data and as a base that it writes back."""
    access = instruction.access
    if access is None:
        return False
    outputs = [operation.output for operation in operations]
    shared = access.address_registers.intersection(access.data_registers, INTEGER_REGISTERS)
    if access.is_store:
        return not shared.isdisjoint(instruction.writes)
    return any(outputs.count(dialect.cells[register]) > 1 for register in shared)


def with_right_carry(name: str, word: int, effect: Effect) -> Effect:
    """Return the effect of a long Thumb instruction. A logical one sets C to the last bit that was shifted out."""
    carry = _carry(word) if name in _LOGICAL else None
    if carry is None:
        return effect

    def corrected(state: State) -> Number | None:
        flag = carry(state)
        target = effect(state)
        state.set("CY", flag)
        return target

    return corrected


def _unchanged(state: State) -> Held:
    return state.held("CY")


def _carry(word: int) -> Callable[[State], Held] | None:
    if word & _WITH_CONSTANT[0] == _WITH_CONSTANT[1]:
        rotation = field(word, 26) << 4 | field(word, 12, 3) << 1 | field(word, 7)
        return _unchanged if rotation < 8 else lambda state: int(rotation == 8)  # The byte's top bit is always set.
    if word & _WITH_SHIFTED_REGISTER[0] != _WITH_SHIFTED_REGISTER[1] or field(word, 0, 4) >= len(INTEGER_REGISTERS):
        return None
    shift, count = field(word, 4, 2), field(word, 12, 3) << 2 | field(word, 6, 2)
    if shift == _LSL and not count:
        return _unchanged
    if shift == _LSL:
        bit = 32 - count
    else:
        bit = (count or (1 if shift == _ROR else 32)) - 1

    def shifted_out(state: State) -> Held:
        number = state.get(INTEGER_REGISTERS[field(word, 0, 4)])
        return Lazy(lambda: wrap(number >> bit, 1))

    return shifted_out
