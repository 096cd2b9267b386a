"""What the harness needs to know of an ARM, Thumb or AArch64 instruction, read from Capstone's text."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ...numbers import signed

CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")

Registers = Callable[[str], tuple[int, int] | None]
"""The value and width of an integer register, by its name in an operand."""

_DECISIONS: dict[str, Callable[[int, int], tuple[int, int]]] = {
    **dict.fromkeys(("cmp", "subs", "rsbs", "teq", "eors"), lambda a, b: (a, b)),
    **dict.fromkeys(("cmn", "adds"), lambda a, b: (a, -b)),
    **dict.fromkeys(("tst", "ands"), lambda a, b: (a & b, 0)),
    **dict.fromkeys(("cbz", "cbnz", "movs", "negs", "clz"), lambda a, b: (b, 0)),
    **dict.fromkeys(("tbz", "tbnz"), lambda a, b: (a & 1 << b, 0)),
    "ccmp": lambda a, b: (a, b),
    "ccmn": lambda a, b: (a, -b),
    "bics": lambda a, b: (a & ~b, 0),
    "orrs": lambda a, b: (a | b, 0),
    "lsls": lambda a, b: (a << (b & 255), 0),
    "lsrs": lambda a, b: (a >> (b & 255), 0),
}
_OPERANDS_READ = {"cbz": 1, "cbnz": 1, "tbz": 2, "tbnz": 2, "ccmp": 2, "ccmn": 2}
_MODIFIER = re.compile(r"(lsl|lsr|asr|[su]xt[bhwx])(?: #(\w+))?")


def holds(condition: str, flags: int) -> bool:
    n, z, c, v = (bool(flags >> bit & 1) for bit in (31, 30, 29, 28))
    number = CONDITIONS.index(condition)
    return (z, c, n, v, c and not z, n == v, n == v and not z)[number >> 1] != number & 1


@dataclass
class Instruction:
    address: int
    """Odd for Thumb, as are `following` and `target`."""
    data: bytes
    mnemonic: str
    operands: list[str]
    name: str = ""
    """The mnemonic without its condition and width."""
    condition: str = ""
    """The flags that decide what it does."""
    tests: bool = False
    """Whether a register decides if it jumps."""
    jumps: bool = False
    calls: bool = False
    target: int | None = None
    refused: bool = False
    """Undefined, or the business of an operating system."""

    @property
    def following(self) -> int:
        return self.address + len(self.data)

    @property
    def text(self) -> str:
        return f"{self.mnemonic} {', '.join(self.operands)}".strip()

    @cached_property
    def conditional(self) -> bool:
        return bool(self.condition or self.tests) and self.target != self.following

    @property
    def decides(self) -> bool:
        return self.name in _DECISIONS

    @property
    def only_compares(self) -> bool:
        return self.name in ("cmp", "cmn", "tst", "teq", "clz", *_OPERANDS_READ)  # clz is a test for 0 with no flags

    def inputs(self, registers: Registers) -> tuple[int, int, int] | None:
        """Its last two inputs and their width, if they are integers of a simple form."""
        values: list[int] = []
        bits = 0
        for operand in self.operands[: _OPERANDS_READ.get(self.name)]:
            if register := registers(operand):
                values.append(register[0])
                bits = bits or register[1]
            elif re.fullmatch(r"#-?(0x[0-9a-f]+|\d+)", operand):
                values.append(int(operand[1:], 0))
            elif values and (modifier := _MODIFIER.fullmatch(operand)):
                values[-1] = _modified(values[-1], bits, modifier[1], int(modifier[2] or "0", 0))
            else:
                return None
        return (values[-2:][0], values[-1], bits) if bits else None

    def compared(self, registers: Registers) -> tuple[int, int] | None:
        inputs = self.inputs(registers)
        if inputs is None:
            return None
        a, b = _DECISIONS[self.name](*inputs[:2])
        return signed(a, inputs[2]), signed(b, inputs[2])


def _modified(value: int, bits: int, how: str, amount: int) -> int:
    if how in ("lsr", "asr"):
        return (signed(value, bits) if how == "asr" else value) >> amount
    if how != "lsl":
        width = 8 << "bhwx".index(how[3])
        value = signed(value, width) if how[0] == "s" else value % (1 << width)
    return value << amount
