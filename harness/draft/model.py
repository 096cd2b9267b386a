"""What is known so far of a routine's inputs and outputs."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

SMALL = 31
"""The largest number that is taken to be safe as an index or a count."""
TEXT_SIZE = SMALL + 1


@dataclass(eq=False)
class Slot:
    """An argument, a global or a field, at one width."""

    offset: int
    size: int
    floating: bool = False
    read: bool = False
    written: bool = False
    sites: set[int] = field(default_factory=set)
    """The instructions that access it."""
    target: Shape | None = None
    bounded: bool = False
    """Whether a large value, or a null pointer, leads the routine astray."""
    least: int = 0
    most: int = SMALL
    tested_for_null: bool = False
    hints: list[int] = field(default_factory=list)
    """What it was compared with."""
    compared_at: set[int] = field(default_factory=set)
    is_rng_state: bool = False


@dataclass(eq=False)
class Shape:
    """What a pointer points at. The globals are one too, with addresses for offsets."""

    parent: Shape | None = None
    slots: dict[tuple[int, int], Slot] = field(default_factory=dict)
    by_site: dict[tuple[int, int, int], set[int]] = field(default_factory=lambda: defaultdict(set))
    """The offsets that an instruction accessed, by its address, its routine's caller and the width."""
    text: bool = False


@dataclass
class Model:
    integers: list[Slot]
    """Every integer argument that the routine might take. Those that matter are marked as read."""
    floats: list[Slot]
    globals: Shape = field(default_factory=Shape)

    @property
    def arguments(self) -> list[Slot]:
        return self.integers + self.floats
