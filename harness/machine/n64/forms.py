"""What each of the FPU's instructions takes and gives, and where in the register file."""

from __future__ import annotations

from typing import NamedTuple

from ..mips.decode import MipsInstruction
from .decode import CONDITIONS, OPCODES

SIZES = {"s": 4, "d": 8, "w": 4, "l": 8}
"""The bytes in each format: a single, a double, and a signed integer of a word or a long."""
ROUNDINGS = ("round", "trunc", "ceil", "floor")
"""The conversions that have their own rounding mode, in the order of the modes' numbers."""
TRANSFER_SIZES = {"lwc1": 4, "swc1": 4, "mfc1": 4, "mtc1": 4, "ldc1": 8, "sdc1": 8, "dmfc1": 8, "dmtc1": 8}
"""The instructions that only move bits to or from the FPU."""
_BINARY = ("add", "sub", "mul", "div", "c")


class Form(NamedTuple):
    """One of the FPU's operations on one format."""

    operation: str
    """The first part of its name, such as "add", "trunc", or "c" for a comparison."""
    source: str
    target: str
    """The format of its result. It is empty for a comparison."""
    condition: int = 0
    """For a comparison, its number."""

    @property
    def is_implemented(self) -> bool:
        """Whether the FPU has it. If not, it traps."""
        if self.source in "wl":
            return self.operation == "cvt" and self.target in "sd"
        return not (self.operation == "cvt" and self.source == self.target)

    def operands(self, op: MipsInstruction) -> tuple[int, ...]:
        """Return the numbers of the registers that it reads."""
        if self.operation in _BINARY:
            return op.fs, op.ft
        return (op.fs,)


def _form(name: str) -> Form:
    operation, *middle, source = name.split(".")
    if operation == "c":
        return Form(operation, source, "", CONDITIONS.index(middle[0]))
    return Form(operation, source, middle[0] if middle else source)


FORMS = {name: _form(name) for name in OPCODES if "." in name}


def transferred(op: MipsInstruction) -> int:
    """Return the number of the float register that one of TRANSFER_SIZES names."""
    return op.ft if op.name[0] in "ls" else op.fs


def needs_all_registers(op: MipsInstruction) -> bool:
    """Say whether an instruction takes an odd float register for a whole one, which it is only if Status.FR is set."""
    if op.name in FORMS:
        form = FORMS[op.name]
        return any(number % 2 for number in (*form.operands(op), op.fd if form.target else 0))
    return TRANSFER_SIZES.get(op.name) == 8 and transferred(op) % 2 == 1
