"""A game: its machine, its addresses, and how its files are recognised. It is declared once for all its cases."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..image.release import Release
from ..platforms.base import Platform, with_convention
from ..platforms.convention import Convention
from ..platforms.mapped import Mapped, with_mappings
from ..platforms.registry import platform
from ..support.errors import InputError


@dataclass(frozen=True)
class Address:
    """A routine or a global, with more than its address. A Thumb routine has an odd address."""

    address: int
    size: int = 0
    link: str = ""
    """Its name in the executable's symbol table, which must then agree on the address."""
    code: str = ""
    """The hash of its bytes in the release, by which a patched copy is noticed."""
    overlay: str = ""
    """The overlay that it is in. This is needed only if several share its address and it has no `link`."""


@dataclass(frozen=True, eq=False)
class Game:
    """What all the cases of one game share. It is plain data: `open_program` loads a file for it."""

    name: str
    """Its key in a project's settings."""
    title: str
    machine: str
    release: Release
    """How its files are recognised and loaded."""
    symbols: Mapping[str, int | Address] = field(default_factory=dict)
    """The names that its cases use, beside those in its files."""
    stand_in: Path | None = None
    """A program of the project's own that has the game's routines at the game's addresses."""
    convention: Convention | None = None
    """Its calling convention, if that is not the machine's usual one. The stack and the arena are alike."""
    stack: range | None = None
    arena: range | None = None
    symbol_files: Sequence[Path] = ()
    """Names for an original that has none of its own: maps, symbol lists or ELFs."""
    notes: Sequence[str] = ()
    """What every report on this game should say."""
    mappings: Sequence[Mapped] = ()
    """What it maps with the TLB. Code that its file has outside RAM is mapped without this."""

    def __post_init__(self) -> None:
        # Many cases are not type-checked, and a string is the natural way to write a path.
        if self.stand_in is not None:
            object.__setattr__(self, "stand_in", Path(self.stand_in))
        if isinstance(self.symbol_files, str | Path):
            raise InputError(f"in the game {self.name}, symbol_files must be a list of paths")
        object.__setattr__(self, "symbol_files", tuple(map(Path, self.symbol_files)))
        if not isinstance(self.mappings, Sequence) or not all(isinstance(each, Mapped) for each in self.mappings):
            raise InputError(f"in the game {self.name}, mappings must be a list of Mapped(...)")

    @cached_property
    def platform(self) -> Platform:
        """Its machine, with the game's own calling convention and mappings if it names any."""
        return with_convention(self.mapped_platform(), self.convention)

    def mapped_platform(self, implied: tuple[Mapped, ...] = ()) -> Platform:
        """Return its machine with its own mappings, and with those that one of its files implies."""
        return with_mappings(platform(self.machine), tuple(self.mappings), implied)

    @cached_property
    def addresses(self) -> dict[str, Address]:
        """Its `symbols`, each as an `Address`."""
        return {name: Address(at) if isinstance(at, int) else at for name, at in self.symbols.items()}
