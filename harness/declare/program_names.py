"""Finds what a case's names and addresses mean in one image, and which overlays they need."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from ..image.image import Image
from ..image.overlays import Availability, OverlayChoice, find_overlay
from ..image.symbol_files import mode_of
from ..image.symbols import Symbol, Symbols
from ..platforms.base import Platform
from ..support.errors import InputError
from .game import Address, Game

_NUMBER = re.compile(r"0[xX][0-9a-fA-F_]+|[1-9]\d*")


@cache
def _built_in(platform: Platform) -> Symbols:
    return Symbols(Symbol(each.name, each.address, each.size, kind=each.kind) for each in platform.built_in.names)


class ProgramNames:
    """The names of one image: those that the game declares, then those in its files, and then its machine's."""

    def __init__(self, game: Game, image: Image) -> None:
        self._game = game
        self._image = image
        self.declared = image.view(Symbols(self._declared(name, at) for name, at in game.addresses.items()))
        """The game's own names, as symbols."""
        self.built_in = _built_in(image.platform)
        """The names of the machine's firmware and lasting registers."""

    def _declared(self, name: str, at: Address) -> Symbol:
        linked = [symbol for symbol in self._image.symbols.named(at.link or name) if symbol.address == at.address]
        overlay = ""
        if at.overlay:
            area = find_overlay(self._image.overlays, at.overlay)
            overlay = area.name if area else ""
        elif len({symbol.overlay for symbol in linked}) == 1:
            overlay = linked[0].overlay
        symbol = Symbol(name, at.address, at.size, overlay, kind=linked[0].kind if linked else "")
        return Symbol(name, at.address, at.size, overlay, mode=mode_of(symbol, self._image), kind=symbol.kind)

    def split_overlay(self, where: str | int) -> tuple[str, str | int]:
        """Take `town::Run` or `town::0xF20000` apart. The overlay is "" if the name does not start with one."""
        if isinstance(where, int) or where in self._game.addresses:
            return "", where
        scope, separator, rest = where.partition("::")
        area = find_overlay(self._image.overlays, scope) if separator and scope else None
        if area is None:
            return "", where
        if _NUMBER.fullmatch(rest):
            return area.name, int(rest, 0)
        if self._image.symbols.named(f"{area.name}::{rest}"):
            return area.name, f"{area.name}::{rest}"
        # A symbol list may not say which overlay a name is in, so the user may.
        unplaced = [each for each in self.meanings(rest) if not each.overlay and area.holds(each.start)]
        return (area.name, rest) if unplaced else ("", where)

    def meanings(self, name: str) -> list[Symbol]:
        """Return every symbol that a name can mean."""
        if name in self._game.addresses:
            return self.declared.named(name)
        return self._image.symbols.named(name)

    def find(self, where: str | int) -> Symbol | int:
        """Return the symbol that a name means, or the address if it is one. An unknown name is refused."""
        _, where = self.split_overlay(where)
        if isinstance(where, int):
            return where
        if where in self._game.addresses:
            return self.declared.named(where)[0]
        if where in self._image.imports:
            return self._image.imports[where]
        if self._image.symbols.named(where):
            return self._image.symbols.find(where)
        if self.built_in.named(where):
            return self.built_in.find(where)
        return Symbols([*self.declared, *self._image.symbols, *self.built_in]).find(where)  # All suggest near names.

    def overlays_at(self, address: int) -> list[str]:
        """Return the overlays that could supply the code or data at an address."""
        address = self._image.platform.code_address(address)
        return [area.name for area in self._image.overlays.values() if area.can_run and area.holds(address)]

    def choose_overlays(
        self, code: Iterable[str | int], data: Iterable[str | int], overlays: Iterable[str]
    ) -> frozenset[str]:
        """Return the overlays that these routines and globals need. See `Program.needing`."""
        choice = OverlayChoice(self._image.overlays)
        for name in overlays:
            choice.require(self._named_overlay(name), f"overlays=[{name!r}]")
        in_doubt = []
        for where in code:
            named, _ = self.split_overlay(where)
            candidates = self._candidates(where)
            if named:
                choice.require(self._named_overlay(named), _label(where))
            elif len(candidates) == 1 and not self._is_unverified(candidates[0]):
                if candidates[0]:
                    choice.require(candidates[0], _label(where))
            elif candidates:
                in_doubt.append((where, candidates))
        for where, candidates in in_doubt:
            if not any(name in choice.chosen for name in candidates):
                raise self._doubt(where, candidates)
        for where in data:
            self._choose_for_global(where, choice)
        return frozenset(choice.chosen)

    def _named_overlay(self, name: str) -> str:
        area = find_overlay(self._image.overlays, name)
        if area is None:
            known = ", ".join(self._image.overlays) or "none"
            raise InputError(f"there is no overlay {name}: the program has {known:.300}")
        if area.availability is Availability.MISSING:
            raise InputError(f"the overlay {area.name} is not loaded: its bytes are not in the files that were given")
        return area.name

    def _is_unverified(self, name: str) -> bool:
        return bool(name) and self._image.overlays[name].availability is Availability.UNVERIFIED

    def _candidates(self, where: str | int) -> list[str]:
        """Return the overlays that a routine or global may be in. The empty name stands for none."""
        if isinstance(where, int):
            return self.overlays_at(where)
        candidates = []
        for symbol in self.meanings(where):
            area = self._image.overlays.get(symbol.overlay)
            if area is None:
                candidates += self.overlays_at(symbol.address) or [""]
            elif area.availability is not Availability.MISSING:
                candidates.append(area.name)
        return list(dict.fromkeys(candidates))

    def _doubt(self, where: str | int, candidates: list[str]) -> InputError:
        label = _label(where)
        if len(candidates) == 1:
            return InputError(
                f"{label} is in the overlay {candidates[0]}, and nothing says that the file holds that one and not "
                f"another at the same addresses. If it does, write {candidates[0]}::{label}"
            )
        if isinstance(where, str) and len(self.meanings(where)) > 1:
            return self._image.symbols.ambiguity(where, self.meanings(where))
        choices = " or ".join(f"{name}::{label}" for name in candidates)
        return InputError(f"{label} is ambiguous, as several overlays share its address: write {choices:.400}")

    def _choose_for_global(self, where: str | int, choice: OverlayChoice) -> None:
        """Choose a global's overlay if it can be. A global needs only its address, unless that is another's code."""
        named, rest = self.split_overlay(where)
        candidates = [named] if named else self._candidates(where)
        if isinstance(where, int) or len(candidates) != 1 or not candidates[0] or self._is_unverified(candidates[0]):
            return
        if self._image.overlays[candidates[0]].availability is Availability.MISSING:
            return
        addresses = [rest] if isinstance(rest, int) else [symbol.start for symbol in self.meanings(rest)]
        for other, needed_by in choice.chosen.items():
            if other != candidates[0] and any(map(self._image.overlays[other].holds, addresses)):
                raise InputError(
                    f"{where} is in the overlay {candidates[0]}, but {needed_by} needs {other}, "
                    "which has code or data of its own at that address"
                )
        choice.prefer(candidates[0], where)


def _label(where: str | int) -> str:
    return f"{where:#010x}" if isinstance(where, int) else where
