"""One decoded instruction, in terms that are the same for every CPU."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Jump = Literal["", "jump", "call", "return"]
"""How an instruction moves control. It is empty for one that only goes on to the next."""


@dataclass(frozen=True)
class Access:
    """A load or a store."""

    size: int
    """The bytes that it moves for each register."""
    is_store: bool
    is_signed: bool = False
    """Whether a load extends the sign."""
    is_float: bool = False
    address_registers: frozenset[str] = frozenset()
    """The registers that the address is computed from. The program counter is left out."""


@dataclass(frozen=True)
class Instruction:
    """What code outside the machine may know of an instruction. Nothing is to be learnt by parsing `text`."""

    pointer: int
    """The code pointer to it."""
    size: int
    text: str
    """Its disassembly, for people to read."""
    following: int | None
    """The code pointer at which control goes on if it does not jump, or once its call returns; past any delay slot.

    It is None if control never goes on there.
    """
    jump: Jump = ""
    target: int | None = None
    """The code pointer that it jumps to, if the instruction alone tells. A computed jump has none."""
    conditional: bool = False
    """Whether it has two directions, taken and not taken, that coverage counts."""
    delay_slot: int | None = None
    """The code pointer to the instruction that runs before the jump takes effect, on a CPU that has delay slots."""
    access: Access | None = None
    reads: frozenset[str] = frozenset()
    """The registers whose values it uses, named as in `Machine.REGISTERS`, without the program counter and flags."""
    writes: frozenset[str] = frozenset()
    """The registers that it may change, named likewise."""
    copies: bool = False
    """Whether it only moves the one register that it reads into the one that it writes."""
    extends: tuple[int, bool] | None = None
    """If it takes only the low bytes of a register: how many, and whether it extends their sign."""
    comparison: Literal["", "signed", "unsigned", "float"] = ""
    """How it orders the values that it compares or branches on, if it does order them."""
