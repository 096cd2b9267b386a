"""What any kind of port is seen to do in a run, in the one form that the ranking reads.

A *place* is a number for a point in the port's code: an expression of Python, or an instruction.
A *note* says that the run came to a place, and which value it had there.
"""

from __future__ import annotations

import struct
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

_WORD = 0xFFFF_FFFF


class Mark(Enum):
    """What a note may hold besides a value."""

    TRUE = "true"
    FALSE = "false"
    TIE = "its two sides are equal"
    """A comparison has this note besides that of its outcome."""


class Compared(NamedTuple):
    """The two values that machine code has compared."""

    left: int
    right: int


Value = int | float | str | Mark | Compared | None
Note = tuple[int, Value]


@dataclass
class Stretch:
    """The notes of one frame."""

    notes: list[Note] = field(default_factory=list)
    events: list[int] = field(default_factory=list)
    """For each call and draw, how many notes came before it."""


@dataclass
class OriginalValues:
    """The values that the original's instructions used in one frame."""

    users: dict[int, list[int]] = field(default_factory=dict)
    """For the low word of each value, the instructions that made it, read it or compared it, in that order of time."""
    compared: dict[int, list[tuple[int, int]]] = field(default_factory=dict)
    """For each instruction that compares, the pairs of values."""
    is_partial: bool = False
    """Whether the frame was so long that only the first turns of its loops are here."""

    def add(self, pointer: int, value: int) -> None:
        """Note that an instruction has used a value."""
        users = self.users.setdefault(value & _WORD, [])
        if pointer not in users:
            users.append(pointer)

    @cached_property
    def partners(self) -> dict[int, set[int]]:
        """For each value that the original compares, the values that it compares it with."""
        partners: dict[int, set[int]] = {}
        for left, right in (pair for pairs in self.compared.values() for pair in pairs):
            partners.setdefault(left, set()).add(right)
            partners.setdefault(right, set()).add(left)
        return partners

    def contradicts(self, compared: Compared) -> bool:
        """Say whether the original compares one of two values too, but only with what lies on its other side."""
        for value, other in (compared, compared[::-1]):
            sides = {(each > value) - (each < value) for each in self.partners.get(value, ())}
            if sides and (other > value) - (other < value) not in sides and other not in self.partners:
                return True
        return False

    def users_of(self, value: Value) -> list[int]:
        """Return the instructions that used a value of the port's, in any form that a register may hold it in."""
        return next((self.users[word] for word in words_of(value) if word in self.users), [])


def is_number(value: object) -> bool:
    """Say whether a note's value is an integer or a float. A bool is neither."""
    return type(value) is int or type(value) is float


def words_of(value: Value) -> list[int]:
    """Return the low words that a number may have in a register."""
    if isinstance(value, int):
        return [value & _WORD]
    if not isinstance(value, float):
        return []
    words: list[int] = []
    with suppress(OverflowError):
        words += struct.unpack("<I", struct.pack("<f", value))
    return words + [word for word in struct.unpack("<II", struct.pack("<d", value)) if word]


@dataclass
class Trail:
    """What a port did in one world, up to the point at which it parted from the original."""

    agreeing: list[Stretch]
    """The frames in which the sides agreed."""
    failing: Stretch | None = None
    """The frame in which they parted, up to that point."""
    parts_at_an_event: bool = False
    original: OriginalValues | None = None
    """The original's values in the last of these frames, if they are known."""

    @property
    def last(self) -> Stretch:
        """The frame that `original` is about."""
        return self.failing or (self.agreeing[-1] if self.agreeing else Stretch())


def places_in(stretches: Iterable[Stretch]) -> set[int]:
    """Return the places that some frames came to."""
    return {place for stretch in stretches for place, _ in stretch.notes}
