"""Another build of a game's program, which answers to the names and addresses that a case knows from the original."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from ..image.elf import load_elf
from ..image.image import Image
from ..image.overlays import OverlayChoice
from ..image.pairing import Pairing
from ..image.symbols import Symbol
from ..support import files
from ..support.errors import InputError
from .program import Program
from .program_names import ProgramNames


class Rebuilt(Program):
    """A rebuilt ELF. Its methods take the original's names and addresses for routines and globals, and give its own."""

    def __init__(self, path: Path, original: Program) -> None:
        game = original.game
        self.path = path
        self.original = original
        image = game.release.complete(load_elf(files.read(path), path, game.machine), path)
        if not len(image.symbols):
            raise InputError(f"{path} has no symbols to pair with the original's: do not strip it")
        super().__init__(game, image)

    def _use(self, image: Image) -> None:
        original = self.original
        links = {name: at.link for name, at in original.game.addresses.items()}
        self.pairing = Pairing(original.image, original.names.declared, links, image)
        # Reports use the game's names for both builds, so those are declared anew at this build's addresses.
        moved = {}
        for symbol in original.names.declared:
            partner = self.pairing.original.partner(symbol)
            if partner is not None:
                declared = original.game.addresses[symbol.name]
                moved[symbol.name] = replace(declared, address=partner.address, size=0, overlay=partner.overlay)
        self.image = self.file_image = image
        self.names = ProgramNames(replace(original.game, symbols=moved), image)

    def needing(
        self, code: Iterable[str | int] = (), data: Iterable[str | int] = (), overlays: Iterable[str] = ()
    ) -> Self:
        """Return the build with the overlays in memory that hold these routines and globals of the original.

        It also takes the counterpart of each overlay that the original has in memory, whatever its name is here.
        """
        code, data, overlays = list(code), list(data), list(overlays)
        program = self
        if self.original.image.overlays:
            program = copy(self)
            program.original = self.original.needing(code, data, overlays)
            program._use(self.image)
        return program._with_counterparts(code, data, overlays)

    def _with_counterparts(self, code: list[str | int], data: list[str | int], overlays: list[str]) -> Self:
        if not self.image.overlays:
            return self
        choice = OverlayChoice(self.image.overlays)
        for where in code:
            if overlay := self._overlay_of(self._counterpart(where)):
                choice.require(overlay, f"in {self.path}, {self._label(where)}")
        wanted = [self._counterpart(where) for where in data]
        loaded = self.original.image.loaded_overlays
        wanted += [
            self.pairing.original.partner(each) for each in self.original.image.symbols if each.overlay in loaded
        ]
        named = [name.lstrip(".") for name in overlays]
        for overlay in dict.fromkeys([*map(self._overlay_of, wanted), *named]):
            if overlay in self.image.overlays:
                choice.prefer(overlay, "the original")
        return self._with_overlays(frozenset(choice.chosen))

    def _overlay_of(self, symbol: Symbol | None) -> str:
        if symbol is None or symbol.overlay not in self.image.overlays:
            return ""
        return symbol.overlay

    def _label(self, where: str | int) -> str:
        return self.original.where(where) if isinstance(where, int) else where

    def _is_known_to_original(self, where: str | int) -> bool:
        """Whether the original has a name. Against a recording, it has only those that the game declares."""
        _, rest = self.original.names.split_overlay(where)
        return isinstance(rest, int) or bool(self.original.names.meanings(rest))

    def _counterpart(self, where: str | int) -> Symbol | None:
        """Return this build's symbol for a routine or global of the original, if it has one."""
        if not self._is_known_to_original(where):
            return self.image.symbols.find(str(where)) if self.image.symbols.named(str(where)) else None
        found = self.original.names.find(where)
        symbol = self.pairing.original.owner(found) if isinstance(found, int) else found
        if symbol is None:
            return None
        # Two names for one address in the original may be two things here, so a unique name is heeded first.
        namesakes = self.image.symbols.named(symbol.name)
        if isinstance(where, str) and len(namesakes) == len(self.original.image.symbols.named(symbol.name)) == 1:
            return namesakes[0]
        return self.pairing.original.partner(symbol)

    def find(self, where: str | int) -> int | None:
        """Return this build's address for a routine or global of the original, or None if it has none."""
        _, rest = self.original.names.split_overlay(where)
        if isinstance(rest, int):
            return self.pairing.to_rebuilt(rest)
        symbol = self._counterpart(where)
        if symbol is not None:
            if symbol.overlay and not self.image.symbols.is_present(symbol):
                self.image.symbols.find(f"{symbol.overlay}::{symbol.name}")  # refuses an overlay that has no file
            return symbol.address
        if rest in self.original.game.addresses:
            return self.pairing.to_rebuilt(self.original.address(rest))
        if self.names.built_in.named(rest):
            return self.names.built_in.find(rest).address
        if len(self.image.symbols.named(rest)) > 1:
            raise InputError(f"in {self.path}, {self.image.symbols.ambiguity(rest, self.image.symbols.named(rest))}")
        return None

    def address(self, name: str | int) -> int:
        """Return this build's address for a routine or global of the original, or refuse the build."""
        address = self.find(name)
        if address is None:
            raise InputError(f"{self.path} has no symbol {self._label(name)}")
        return address

    def entry(self, name: str | int) -> int:
        """Return the code pointer to this build's version of a routine, or refuse the build."""
        start = self.platform.code_address(self.address(name))
        symbols = [each for each in self.image.symbols if each.start == start and self.image.symbols.is_present(each)]
        if not symbols or self.image.read(start, self.platform.shortest_instruction) is None:
            raise InputError(f"{self.path} has no code for {f'{name:#010x}' if isinstance(name, int) else name}")
        return self.image.entry(max(symbols, key=lambda symbol: symbol.exact))
