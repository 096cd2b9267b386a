"""The CPU as the definitions of instructions see it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from .decode import Op
from .registers import CONDITIONS, GENERAL, SUMMARY_OVERFLOW

Value = Any
"""An integer, or something that stands for one and has its operators. Only `Cpu.decided` may ask for its truth."""
Real = Any
"""What half a float register holds. A definition can only hand it on."""

WORD = 0xFFFF_FFFF


class Cpu(ABC):
    """Cells, memory and the operations that Python's operators lack.

    A definition reads all that it needs of a cell before it sets that cell. Numbers in cells are unsigned.
    """

    @abstractmethod
    def get(self, cell: str) -> Value:
        """Return what a cell holds."""

    @abstractmethod
    def set(self, cell: str, value: Value) -> None:
        """Set a cell to a value that fits it."""

    def set_flag(self, cell: str, compute: Callable[[], Value]) -> None:
        """Set a cell of one bit. Most are never read, so `compute` may be called later, and must not use a cell."""
        self.set(cell, compute())

    def kept(self, value: Value) -> Value:
        """Return a value that is about to be used more than once."""
        return value

    def decided(self, condition: Value) -> Value:
        """Return a condition on which the solver had better fork, as a port does, than write one formula for both."""
        return condition

    @abstractmethod
    def choose(self, condition: Value, if_so: Value, if_not: Value) -> Value:
        """Return one of two integers, or one of two reals."""

    @abstractmethod
    def call(self, name: str, *operands: Value) -> Value:
        """Return the result of a function, which the machine and the solver each have in their own form."""

    @abstractmethod
    def signed(self, value: Value, bits: int = 32) -> Value:
        """Return the low bits of a value, read as two's complement."""

    @abstractmethod
    def load(self, address: Value, size: int) -> Value:
        """Return the unsigned number at an address."""

    @abstractmethod
    def store(self, address: Value, size: int, value: Value) -> None:
        """Store a number that fits in `size` bytes."""

    @abstractmethod
    def act(self, name: str, *operands: Value, results: int = 1) -> list[Value]:
        """Do as `call` does, with a function that may reach memory or halt, and return its results."""

    @abstractmethod
    def set_reals(self, reals: dict[str, Real]) -> None:
        """Set halves of a float register to results of arithmetic, which are worked out in the order given.

        An exception that the mode enables leaves them all as they were.
        """

    @abstractmethod
    def halt_if(self, condition: Value, cause: str) -> None:
        """Stop the world if a condition holds."""

    def general(self, number: int) -> Value:
        """Return a general register."""
        return self.get(GENERAL[number])

    def base(self, number: int) -> Value:
        """Return the register that an address is counted from. There, number 0 means no register."""
        return self.get(GENERAL[number]) if number else 0

    def set_order(self, field: int, left: Value, right: Value, overflowed: Value | None = None) -> None:
        """Put the order of two integers in a field of the condition register."""
        less, greater, equal, summary = CONDITIONS[4 * field : 4 * field + 4]
        left, right = self.kept(left), self.kept(right)
        self.set_flag(less, lambda: left < right)
        self.set_flag(greater, lambda: left > right)
        self.set_flag(equal, lambda: left == right)
        self.set(summary, self.get(SUMMARY_OVERFLOW) if overflowed is None else overflowed)


Definition = Callable[[Cpu, Op], None]
"""Does what an instruction does, if that is no jump."""
