"""What the linker asks of an object and of a linked program alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator

from ...platforms.base import Platform
from ...platforms.convention import Convention
from .cutting import CutSection
from .debug import DebugInfo
from .helpers import is_veneer
from .pieces import Piece

Target = tuple[Piece, int]
"""A piece, and how far past its first byte something lies."""

UNSIZED_REACH = 0x100
"""How far past a label with no size its object is taken to go on. Disassemblers put labels inside of structs."""


class Unit(ABC):
    """One object, or one linked program with certain overlays in memory, cut into pieces."""

    def __init__(self, name: str, platform: Platform, convention: Convention | None) -> None:
        self.name = name
        self.platform = platform
        self.convention = convention
        """That of its compiler, if a symbol gives that away."""
        self.sections: dict[int, CutSection] = {}
        self.numbers = 0, 0
        """The number of its build, and its own in that build."""

    @property
    def anchor_reach(self) -> int:
        """How far its code may go from one variable's address to another's. Compilers that leave marks are too old."""
        return 0 if self.convention else self.platform.linking.ANCHOR_REACH

    def functions(self) -> Iterator[Piece]:
        """Yield the functions that its source has, in the order of its sections."""
        for section in self.sections.values():
            for piece in section.named:
                if piece.kind == "function" and piece.size and piece.lasting_names and not is_veneer(piece.name):
                    yield piece

    def function_at(self, section: int, offset: int) -> Piece:
        """Return the function that starts at a place."""
        cut = self.sections[section]
        named = cut.holding(offset)
        if named is not None and named.kind == "function":
            return named
        return cut.nameless_function(offset, cut.mode_at(offset) or 0)

    @abstractmethod
    def find(self, name: str, file: str = "") -> Target | None:
        """Return what it defines under a name. `file` chooses among static ones; without it, a global is preferred."""

    @abstractmethod
    def mentions(self, name: str) -> bool:
        """Whether it defines or uses something under a lasting name."""

    @abstractmethod
    def debug(self, function: Piece) -> DebugInfo | None:
        """Return the DWARF that describes a function, if there is any that can be read."""
