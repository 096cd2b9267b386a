"""A function as the inference sees it: some code, the functions that it calls, and those that call it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..image.image import Image
from ..platforms.base import Platform
from ..platforms.instruction import Instruction
from ..support.errors import Halt
from .signature import FunctionSignature

MOST_CALLERS = 8
"""How many of a function's callers are read to learn what they use of its result."""


@dataclass(frozen=True)
class Body:
    """The machine code of one function."""

    platform: Platform
    """The machine, with the convention that the code keeps to."""
    image: Image
    entry: int
    span: range | None
    """The addresses of its own code. With None, whatever it jumps to is its own, unless a routine starts there."""
    decode: Callable[[int], Instruction]
    """Does what `Machine.instruction` does, for a machine that has the image."""
    starts_routine: Callable[[int], bool] = lambda address: False

    def instruction(self, pointer: int) -> Instruction | None:
        """Return the instruction at a code pointer, or None if the image has no code there."""
        if self.image.read(self.platform.code_address(pointer), self.platform.shortest_instruction) is None:
            return None
        try:
            return self.decode(pointer)
        except Halt:
            return None

    @property
    def has_code(self) -> bool:
        """Whether anything is at the entry. A stand-in leaves zeros for a routine that only its hooks stand for."""
        first = self.number(self.platform.code_address(self.entry), 2 * self.platform.shortest_instruction)
        return first != 0 and self.instruction(self.entry) is not None

    def number(self, address: int, size: int) -> int | None:
        """Return the unsigned number that the image has at an address, if it has bytes there."""
        data = self.image.read(address, size)
        if data is None:
            return None
        return int.from_bytes(data, self.platform.byte_order)

    def constant(self, address: int, size: int) -> int | None:
        """Return the same, but only if the file says that no variable is there."""
        section = self.image.section_at(address)
        return self.number(address, size) if section and section.content in ("code", "constant") else None

    def holds(self, pointer: int) -> bool:
        """Say whether a jump to this code pointer stays within the function."""
        address = self.platform.code_address(pointer)
        if self.span is not None:
            return address in self.span
        return pointer == self.entry or not self.starts_routine(address)

    def is_far_jump(self, call: Instruction) -> bool:
        """Say whether a call is only a jump within the function, to a place that is too far for a branch."""
        if self.span is None or call.target is None or call.target == self.entry or not self.holds(call.target):
            return False
        if self.platform.convention.pushed_by_call:
            return False
        # GCC puts a stub that jumps to a register at the end of a function that calls through a pointer.
        there = self.instruction(call.target)
        return not (there and there.jump == "jump" and there.copies)


class Callers(NamedTuple):
    """The functions that are known to call one function."""

    functions: Sequence[Function]
    is_all: bool
    """Whether no other direct call was left out. Calls through pointers are never known."""


class Function(ABC):
    """One function of a program. Its program gives the very same object each time, so it can be a key."""

    name: str

    @property
    def symbol(self) -> str:
        """Its name as the linker has it, which for C++ is mangled."""
        return self.name

    @abstractmethod
    def body(self) -> Body | None:
        """Return its code, or None if the program lacks it."""

    @abstractmethod
    def callee(self, pointer: int) -> Function:
        """Return the function that its code reaches by calling this code pointer."""

    @abstractmethod
    def callers(self) -> Callers:
        """Return some or all of the functions that call it directly."""

    def is_called_as(self, callee: Function | None) -> bool:
        """Say whether it is what one of its callers has as `callee`."""
        return callee is self

    def declared(self) -> FunctionSignature | None:
        """Return its signature if a prototype or debug information gives one. Its code is then not read."""
        return None
