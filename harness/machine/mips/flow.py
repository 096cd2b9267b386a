"""The jumps and branches of MIPS: which there are, and where each can go."""

from typing import NamedTuple

from ...numbers import u32
from ..base import NOT_TAKEN, TAKEN
from .decode import MipsInstruction


class Branch(NamedTuple):
    """One kind of conditional branch."""

    test: str
    """The name of the simplest branch that makes the same test."""
    links: bool = False
    """Whether it is a call, which sets ra."""
    is_likely: bool = False
    """Whether it runs its delay slot only when it is taken."""


JUMPS = {"j", "jal", "jr", "jalr"}
_TESTS = ("beq", "bne", "blez", "bgtz", "bltz", "bgez", "bc1f", "bc1t")
BRANCHES = {
    **{test: Branch(test) for test in _TESTS},
    **{f"{test}l": Branch(test, is_likely=True) for test in _TESTS},
    **{f"{test}al": Branch(test, links=True) for test in ("bltz", "bgez")},
    **{f"{test}all": Branch(test, links=True, is_likely=True) for test in ("bltz", "bgez")},
}


def has_delay_slot(op: MipsInstruction) -> bool:
    """Say whether an instruction is a jump or a branch, so that the next one runs before it takes effect."""
    return op.name in BRANCHES or op.name in JUMPS


def target_of(op: MipsInstruction, address: int) -> int | None:
    """Return where the instruction at `address` jumps to, if it does and its word alone tells."""
    if op.name in BRANCHES:
        return u32(address + 4 + 4 * op.immediate)
    if op.name in ("j", "jal"):
        return address + 4 & 0xF000_0000 | op.word << 2 & 0x0FFF_FFFC
    return None


def fixed_direction(op: MipsInstruction) -> int | None:
    """Return the way that a branch always goes, if its operands alone decide that."""
    test = BRANCHES[op.name].test
    if test in ("bc1f", "bc1t"):
        return None
    compares_with_itself = op.rs == op.rt if test in ("beq", "bne") else op.rs == 0
    if not compares_with_itself:
        return None
    return TAKEN if test in ("beq", "blez", "bgez") else NOT_TAKEN
