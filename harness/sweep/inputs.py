"""Names the *inputs* of a function: all the numbers that it can get from outside."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple


class Source(IntEnum):
    """The ways in which a number can reach a function."""

    ARGUMENT = 0
    MEMORY = 1
    ANSWER = 2
    """The result of a skipped callee."""
    OUTPUT = 3
    """What a skipped callee leaves in a stack object that it was handed."""
    HARDWARE = 4
    """What a hardware register comes to hold after the function has read it."""


class Input(NamedTuple):
    """Says which number is meant, in a way that holds on both sides and wherever the world's pointers lead."""

    source: Source
    size: int
    name: str = ""
    """The name of the argument, or else of the callee and of its result or argument, as in `malloc.result`."""
    base: Input | None = None
    """For memory, the pointer that leads there. With none, `offset` is an address."""
    offset: int = 0
    turn: int = 0
    """Which call of the callee it comes from, or which change of the register, counting from 1.

    For memory, it is 0 at the start. Otherwise it is the value that the `turn`th call which may write leaves there.
    """

    @property
    def timeless(self) -> Input:
        """The same input without any turn. Inputs that differ only in their turns are used alike."""
        base = self.base.timeless if self.base else None
        return Input(self.source, self.size, self.name, base, self.offset)

    @property
    def depth(self) -> int:
        """How many pointers are followed to reach it."""
        return self.base.depth + 1 if self.base else 0


def in_memory(base: Input | None, offset: int, size: int, turn: int = 0) -> Input:
    """Name the number at an offset from a pointer, or with no pointer, at an address."""
    return Input(Source.MEMORY, size, "", base, offset, turn)
