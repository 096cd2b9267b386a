"""What an x86 instruction works on, and the record that the rest of this package keeps of one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ...platforms.convention import numbered
from ..direct.blocks import Decoded
from .x87_forms import Form

GENERAL = ("eax", "ecx", "edx", "ebx", "sp", "ebp", "esi", "edi")
"""The general registers, in the order of their numbers. The stack pointer has the name that it has on every machine."""
VECTORS = numbered("xmm", 0, 7)
MMX = numbered("mm", 0, 7)
STACK = numbered("st", 0, 7)
"""The x87's registers, from the top of their stack down."""
CHAIN = "fs0"
"""The word at `fs:[0]`, where Windows keeps a thread's chain of exception frames. Here it is a register."""

CONDITIONS = ("o", "no", "b", "ae", "e", "ne", "be", "a", "s", "ns", "p", "np", "l", "ge", "le", "g")
"""The tests of the flags, in the order of their numbers. Each odd one is the opposite of the one before it."""
CARRY, PARITY, ADJUST, ZERO, NEGATIVE, DIRECTION, OVERFLOW = 0x1, 0x4, 0x10, 0x40, 0x80, 0x400, 0x800
ARITHMETIC_FLAGS = CARRY | PARITY | ADJUST | ZERO | NEGATIVE | OVERFLOW


class Register(NamedTuple):
    """Some bytes of a register, such as `ah`."""

    name: str
    """That of the whole register."""
    size: int
    shift: int = 0
    """How many bits lie below them."""


class Address(NamedTuple):
    """An operand in memory, at `base + index * scale + displacement`. A register that is not there is ""."""

    size: int
    base: str = ""
    index: str = ""  # type: ignore[assignment]
    scale: int = 1
    displacement: int = 0
    is_of_thread: bool = False
    """Whether it counts from the thread's own block, to which the segment register fs leads."""


class Constant(NamedTuple):
    """A number in the instruction."""

    value: int
    size: int


Operand = Register | Address | Constant


@dataclass(frozen=True)
class X86Decoded(Decoded):
    """An instruction, with what is needed to run it or to follow it."""

    name: str = ""
    """Its mnemonic without prefixes. One that tests a condition is "j", "set" or "cmov"."""
    operands: tuple[Operand, ...] = ()
    """Its operands, with the target first. Of an x87 instruction, only one in memory is listed."""
    condition: str = ""
    repeat: str = ""
    """For a string instruction, its prefix: "rep", "repe" or "repne"."""
    form: Form | None = None
    """What it does, if it is an instruction of the x87."""

    @property
    def is_of_vectors(self) -> bool:
        """Whether it is an instruction of SSE or MMX."""
        has_vector = any(isinstance(each, Register) and each.name not in GENERAL for each in self.operands)
        return has_vector or self.name.startswith(("cvt", "vcvt"))


def holds(condition: str, flags: int) -> bool:
    """Say whether the flags pass a test."""
    pair, is_opposite = divmod(CONDITIONS.index(condition), 2)
    is_less = bool(flags & NEGATIVE) != bool(flags & OVERFLOW)
    tested = (OVERFLOW, CARRY, ZERO, CARRY | ZERO, NEGATIVE, PARITY, 0, ZERO)[pair]
    passes = bool(flags & tested) or (CONDITIONS[2 * pair] in ("l", "le") and is_less)
    return passes != bool(is_opposite)
