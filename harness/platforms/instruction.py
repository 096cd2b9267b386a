"""One decoded instruction, in terms that are the same for every CPU."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

Jump = Literal["", "jump", "call", "return"]
"""How an instruction moves control. It is empty for one that only goes on to the next."""

Comparison = Literal["", "signed", "unsigned", "float"]
Operation = Literal["", "multiply", "shift left", "shift right", "shift right signed"]

TEMPORARIES = ("(value)", "(index)")
"""The registers that only the parts of an instruction have. `Machine.get` gives 0 for them."""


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
    data_registers: tuple[str, ...] = ()
    """The registers that are loaded or stored, from the lowest address up. These do include "pc" and "zero"."""
    displacement: int = 0
    """The constant part of its lowest address. If the address counts from the program counter, that is included."""
    is_absolute: bool = False
    """Whether that is all of the address, and does not count from the program counter. A variable may then be there."""


@dataclass(frozen=True)
class Instruction:
    """What code outside the machine may know of an instruction. Nothing is to be learnt by parsing `text`."""

    pointer: int
    """The code pointer to it."""
    size: int
    disassemble: Callable[[], str] = field(compare=False, repr=False)
    """Makes `text`. Most instructions are never shown, and a disassembler is slow to load."""
    following: int | None
    """The code pointer at which control goes on if it does not jump, or once its call returns; past any delay slot.

    It is None if control never goes on there.
    """
    jump: Jump = ""
    """A "return" jumps to the link register or to a value from the stack, as far as the code just before it shows."""
    target: int | None = None
    """The code pointer that it jumps to, if the instruction alone tells. A computed jump has none."""
    conditional: bool = False
    """Whether it has two directions, taken and not taken, that coverage counts."""
    delay_slot: int | None = None
    """The code pointer to the instruction that runs before the jump takes effect, on a CPU that has delay slots."""
    slot_only_if_taken: bool = False
    """Whether the delay slot is left out when the branch is not taken."""
    access: Access | None = None
    reads: frozenset[str] = frozenset()
    """The registers whose values it uses, named as in `Machine.REGISTERS`, without the program counter and flags."""
    writes: frozenset[str] = frozenset()
    """The registers that it may change, named likewise."""
    is_wide: bool = False
    """Whether it may set more than the low 64 bits of a register in `writes`."""
    uses_flags: bool = False
    """Whether what it does depends on the flags that an earlier instruction has set."""
    may_skip: bool = False
    """Whether a condition may keep it from doing anything, so that the registers in `writes` keep their values."""
    copies: bool = False
    """Whether it only moves the one register that it reads into the one that it writes."""
    extends: tuple[int, bool] | None = None
    """If it takes only the low bytes of a register: how many, and whether it extends their sign."""
    comparison: Comparison = ""
    """How it orders the values that it compares or branches on, if it does order them."""
    operation: Operation = ""
    """What it computes, if it is one of the few kinds of arithmetic that tell something about a value's type."""
    immediate: int | None = None
    """For a shift by a constant, the number of bits."""
    traps: bool = False
    """Whether it is there to stop the program, as a breakpoint is. One that reads registers stops it only sometimes."""
    adds: int | None = None
    """A constant, if it sets a register to the sum of that and of the registers in `reads`, which may be none.

    For a load or a store, it is the constant that is added to the one address register afterwards.
    """
    sets_flags: bool = False
    """Whether it sets the flags."""
    condition: int | None = None
    """A number for the test of the flags on which it may be skipped. Its opposite differs in the lowest bit."""
    operand_size: int | None = None
    """How many low bytes it takes of the registers that it computes with, if it has forms for several sizes."""
    takes_floats: bool = False
    """Whether it computes with the registers that it reads as floats of `operand_size` bytes, and may trap on them."""
    suggests: Literal["", "single", "double"] = ""
    """Where a float register holds both precisions alike: which one it suggests that the floats it reads have."""
    lasting: Literal["", "reads", "writes"] = ""
    """Whether it reads lasting registers (see `BuiltIn`), or may also write them. What it `reads` goes into them."""
    result_size: int | None = None
    """How many low bytes of its register it sets, if it leaves the others as they were."""
    popped: int = 0
    """For a return, how many bytes of arguments it takes off the stack."""
    renames: tuple[tuple[str, str], ...] = ()
    """Pairs of a register and the one whose content it takes over, all at once, as when a stack of registers moves.

    That is no use of the contents. A register that is paired with "" is left with nothing.
    """
    parts: tuple[Instruction, ...] = ()
    """If it does several things, as `add [ebx], eax` does: the loads, stores and sums that it comes to, in order.

    They have its pointer, and hand values on in the TEMPORARIES. Only the last one jumps. Its own `access` is then
    that of its operand in memory. A part that sets the low bytes of a register does not count as reading the rest.
    """

    @property
    def steps(self) -> tuple[Instruction, ...]:
        """Its parts, or else itself. Code that follows values from place to place goes by these."""
        return self.parts or (self,)

    @property
    def text(self) -> str:
        """Its disassembly, for people to read."""
        return self.disassemble()

    @property
    def is_computed(self) -> bool:
        """Whether it is a jump or a call, other than a return, whose target comes from a register or from memory."""
        return self.jump in ("jump", "call") and self.target is None
