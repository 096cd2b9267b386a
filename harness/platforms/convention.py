"""Where a routine finds its arguments and leaves its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Kind = Literal["int", "long", "float", "double"]
"""How a value travels: as an integer or a float, of up to 32 bits or of 64."""

Slot = tuple[str, ...] | int
"""Registers, the low word first, or an offset from the stack pointer."""


def width(kind: Kind) -> int:
    return 4 if kind in ("int", "float") else 8


@dataclass(frozen=True)
class Convention:
    """A calling convention. Change one with `dataclasses.replace`."""

    integers: tuple[str, ...]
    """Registers for integer and pointer arguments, in order."""
    results: tuple[str, ...]
    preserved: tuple[str, ...]
    """Registers that a routine must leave as it found them, beside the stack pointer."""
    link: str
    word: int = 4
    """The size of an integer register, and of an argument on the stack."""
    floats: tuple[str, ...] = ()
    """Registers for float arguments, counted apart from the integers. With none, they go as integers."""
    float_result: str = ""
    doubles_as_floats: bool = False
    """Whether doubles use the float registers too."""
    align_pairs: bool = False
    """Whether a 64-bit argument starts at an even register or stack word."""
    home: int = 0
    """Bytes that the caller reserves below the first stack argument."""

    def _floating(self, kind: Kind) -> bool:
        return bool(self.floats) and (kind == "float" or (kind == "double" and self.doubles_as_floats))

    def slots(self, kinds: Sequence[Kind]) -> list[Slot]:
        integers, floats, stack = 0, 0, self.home
        slots: list[Slot] = []
        for kind in kinds:
            words = max(1, width(kind) // self.word)
            if self._floating(kind):
                registers = self.floats[floats : floats + 1]
                floats, words = floats + 1, 1
            else:
                integers += integers % words if self.align_pairs else 0
                registers = self.integers[integers : integers + words]
                integers += words
            if len(registers) == words:
                slots.append(registers)
                continue
            stack += stack % (words * self.word) if self.align_pairs else 0
            slots.append(stack)
            stack += words * self.word
        return slots

    def result(self, kind: Kind) -> Slot:
        if self._floating(kind):
            return (self.float_result,)
        return self.results[: max(1, width(kind) // self.word)]


def numbered(prefix: str, first: int, last: int) -> tuple[str, ...]:
    return tuple(f"{prefix}{n}" for n in range(first, last + 1))


AAPCS = Convention(numbered("r", 0, 3), ("r0", "r1"), numbered("r", 4, 11), link="lr", align_pairs=True)
AAPCS64 = Convention(
    integers=numbered("x", 0, 7),
    results=("x0",),
    preserved=(*numbered("x", 19, 29), *numbered("d", 8, 15)),
    link="lr",
    word=8,
    floats=numbered("d", 0, 7),
    float_result="d0",
    doubles_as_floats=True,
)
METROWERKS = Convention(
    integers=(*numbered("a", 0, 3), *numbered("t", 0, 3)),
    results=("v0",),
    preserved=(*numbered("s", 0, 7), "fp", "gp", *numbered("f", 20, 31)),
    link="ra",
    word=8,
    floats=numbered("f", 12, 19),
    float_result="f0",
)
