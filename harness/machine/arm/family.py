"""What 32-bit and 64-bit ARM have in common as machines: conditions, and the comparisons that set the flags."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple

from ...numbers import signed
from ...platforms.instruction import Instruction
from ..direct.blocks import Decoded
from ..direct.machine import DirectMachine
from .conditions import CONDITIONS, holds

_COMPARED: dict[str, Callable[[int, int], tuple[int, int]]] = {
    **dict.fromkeys(("cmp", "ccmp", "subs", "rsbs", "teq", "eors"), lambda a, b: (a, b)),
    **dict.fromkeys(("cmn", "ccmn", "adds"), lambda a, b: (a, -b)),
    **dict.fromkeys(("tst", "ands"), lambda a, b: (a & b, 0)),
    **dict.fromkeys(("cbz", "cbnz", "movs", "negs", "clz"), lambda a, b: (b, 0)),
    **dict.fromkeys(("tbz", "tbnz"), lambda a, b: (a & 1 << b, 0)),
    "bics": lambda a, b: (a & ~b, 0),
    "orrs": lambda a, b: (a | b, 0),
    "lsls": lambda a, b: (a << (b & 255), 0),
    "lsrs": lambda a, b: (a >> (b & 255), 0),
}
"""For each instruction that can decide something: from its last two inputs, the two values that it compares."""
_ONLY_COMPARE = {"cmp", "cmn", "ccmp", "ccmn", "tst", "teq", "cbz", "cbnz", "tbz", "tbnz", "clz"}
"""These have no other use. Compilers use clz as a test for 0 that needs no flags."""
_LEADING_INPUTS = {"cbz": 1, "cbnz": 1, "tbz": 2, "tbnz": 2, "ccmp": 2, "ccmn": 2}
"""How many operands are inputs, for the instructions whose last operands are not."""

MOST_REMEMBERED = 8192
"""How many decoded instructions the machines of a process share. Decoding is slow, and cases run the same code."""

Shift = Literal["lsl", "lsr", "asr"]


class Input(NamedTuple):
    """An integer operand: a register or a constant, which may be extended and then shifted."""

    register: str = ""
    constant: int = 0
    bits: int = 0
    """The width of the register as the operand names it, or 0 for a constant."""
    extends: tuple[int, bool] | None = None
    shift: Shift = "lsl"
    amount: int = 0


@dataclass(frozen=True)
class ArmDecoded(Decoded):
    """An instruction, with what is needed to follow its decisions as it runs."""

    name: str = ""
    """Its mnemonic, without a condition or a width."""
    condition: str = ""
    """The condition that it tests. In an IT block, only the IT instruction and a jump have one."""
    operands: tuple[Input | None, ...] = ()
    """Its operands. One that is no integer of a simple form is None."""


def condition_of(decoded: Any) -> str:
    """Return the name of the condition in a Capstone instruction, or "" if it has none. Capstone counts from 1."""
    if 1 <= decoded.cc <= len(CONDITIONS):
        return CONDITIONS[decoded.cc - 1]
    return ""


def text_of(decoded: Any) -> Callable[[], str]:
    """Return the `disassemble` function for a Capstone instruction."""
    return partial(str.strip, f"{decoded.mnemonic} {decoded.op_str}")


def undefined(pointer: int, data: bytes) -> ArmDecoded:
    """Make the record of bytes that are no instruction."""
    word = int.from_bytes(data, "little")
    return ArmDecoded(Instruction(pointer, len(data), lambda: f".word {word:#x}", None), data, is_refused=True)


class ArmFamily(DirectMachine[ArmDecoded]):
    """The base of the 32-bit and the 64-bit machine."""

    CALL_SIZE = 4

    def _passes(self, decoded: ArmDecoded) -> bool:
        return holds(decoded.condition, self.get("flags"))

    def _decides(self, decoded: ArmDecoded) -> bool:
        if decoded.name not in _COMPARED:
            return False
        if decoded.name in _ONLY_COMPARE:
            return True
        # Most Thumb arithmetic sets the flags whether or not they are wanted.
        return any(each.instruction.uses_flags for each in islice(self.straight_run(decoded.next_pointer), 1))

    def _compared(self, decoded: ArmDecoded) -> tuple[int, int] | None:
        inputs = self._inputs(decoded)
        if inputs is None:
            return None
        first, second, bits = inputs
        left, right = _COMPARED[decoded.name](first, second)
        return signed(left, bits), signed(right, bits)

    def range_check(self, pointer: int) -> tuple[int, int] | None:
        decoded = self.decode(pointer)
        if decoded.name not in ("cmp", "and", "ands"):
            return None
        inputs = self._inputs(decoded)
        last = decoded.operands[-1]
        if inputs is None or last is None or last.register or last.bits:
            return None
        value, limit, _ = inputs
        if decoded.name != "cmp":
            is_mask = limit & limit + 1 == 0
            return (value & limit, limit + 1) if is_mask else None
        nearby = islice(self.straight_run(decoded.next_pointer), 4)
        condition = next((each.condition for each in nearby if each.condition), "")
        if condition in ("hi", "ls"):  # These let the limit itself in.
            return value, limit + 1
        if condition in ("hs", "lo"):
            return value, limit
        return None

    def _inputs(self, decoded: ArmDecoded) -> tuple[int, int, int] | None:
        """Return the values of an instruction's last two inputs and their width, if all are simple integers."""
        operands = decoded.operands[: _LEADING_INPUTS.get(decoded.name)]
        inputs = [operand for operand in operands if operand is not None]
        if not inputs or len(inputs) != len(operands):
            return None
        bits = inputs[0].bits
        values = [self._value(each, bits) for each in inputs[-2:]]
        return values[0], values[-1], bits

    def _value(self, operand: Input, bits: int) -> int:
        value = operand.constant
        if operand.register:
            value = self.get(operand.register) % (1 << operand.bits)
        if operand.extends:
            size, is_signed = operand.extends
            value = signed(value, 8 * size) if is_signed else value % (1 << 8 * size)
        if operand.shift == "lsl":
            return value << operand.amount
        if operand.shift == "asr":
            value = signed(value, bits)
        return value >> operand.amount
