"""Follows the upper half of an address from the instruction that makes it to those that add a lower half."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

STACK = 0x100
"""Added to an offset from the stack pointer, this gives the number by which that slot counts as a register."""


class HalfFollower(ABC):
    """The instructions of one function, on a CPU whose instructions are all one word. They are known by their index."""

    def __init__(self, words: Sequence[int]) -> None:
        self.words = words

    @abstractmethod
    def successors(self, index: int) -> Iterable[int] | None:
        """Return the instructions that may run next, or None after a jump through a table."""

    @abstractmethod
    def holders(self, index: int, register: int) -> Iterable[int]:
        """Return the registers that have the upper half after an instruction, if this one had it before.

        A call ends it only in the registers for results: a compiler that knows the callee may rely on any other.
        """

    @abstractmethod
    def completes(self, index: int, register: int) -> bool:
        """Whether an instruction adds a lower half to this register."""

    @cached_property
    def _cases(self) -> list[int]:
        """The instructions that nothing leads to, and that a jump through a table is therefore taken to reach."""
        reached = {following for index in range(len(self.words)) for following in self.successors(index) or ()}
        return [index for index in range(1, len(self.words)) if index not in reached]

    def _after(self, index: int, registers: Iterable[int]) -> list[tuple[int, int]]:
        successors = self.successors(index)
        if successors is None:
            successors = self._cases
        inside = [each for each in successors if 0 <= each < len(self.words)]
        return [(each, register) for register in registers for each in inside]

    def lower_halves(self, start: int, register: int) -> Iterator[int]:
        """Yield each instruction that completes the upper half which the one at `start` puts in a register."""
        waiting = self._after(start, [register])
        seen = set()
        while waiting:
            state = index, holder = waiting.pop()
            if state in seen:
                continue
            seen.add(state)
            if self.completes(index, holder):
                yield index
            waiting += self._after(index, self.holders(index, holder))
