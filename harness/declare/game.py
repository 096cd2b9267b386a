"""A game: its machine, its addresses, and how its files are recognised. Declared once for all its cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ..image.release import Release
from ..platforms.base import Platform
from ..platforms.convention import Convention
from ..platforms.registry import platform


@dataclass(frozen=True)
class Address:
    """A routine or global, with more than its address. Thumb routines have odd addresses."""

    address: int
    size: int = 0
    link: str = ""
    """Its name in the executable's symbol table, which must then agree on the address."""
    code: str = ""
    """The hash of its bytes in the release, by which a patched copy is noticed."""


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    """Its key in a project's settings."""
    title: str
    machine: str
    release: Release
    symbols: Mapping[str, int | Address] = field(default_factory=dict)
    stand_in: Path | None = None
    convention: Convention | None = None
    stack: range | None = None
    arena: range | None = None
    symbol_files: Sequence[Path] = ()
    """Names for an original that has none of its own: maps, symbol lists or ELFs."""
    notes: Sequence[str] = ()
    """What every report on this game should say."""

    @property
    def platform(self) -> Platform:
        return platform(self.machine)

    @cached_property
    def addresses(self) -> dict[str, Address]:
        return {name: Address(at) if isinstance(at, int) else at for name, at in self.symbols.items()}

    def open(self, path: Path) -> Program:
        from .program import open_program

        return open_program(self, path)


if TYPE_CHECKING:
    from .program import Program as Program
    from .program import code_hash as code_hash
    from .program import loose_program as loose_program
    from .program import open_original as open_original
else:

    def __getattr__(name: str) -> object:
        if name not in ("Program", "code_hash", "loose_program", "open_original"):
            raise AttributeError(name)
        from . import program

        return getattr(program, name)
