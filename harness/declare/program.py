"""A program: one of a game's files, loaded, with names for its addresses."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path

from ..image.cartridge import Cartridge
from ..image.executable import Executable, load_any
from ..image.image import Image
from ..image.states import Base
from ..image.symbol_files import add_symbols
from ..image.symbols import Symbol, Symbols
from ..support import files
from ..support.errors import InputError
from .game import Game

BODY = "_body"


def open_program(game: Game, path: Path) -> Program:
    loaded = game.release.load(path, game.title, game.machine)
    add_symbols(loaded.image, game.symbol_files)
    program = Program(game, loaded.image)
    program.check_symbols(path)
    loaded.image.origin = program.identify(loaded.known_dump)
    return program


def code_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


class Program:
    """A game with one of its images: the names of its addresses."""

    def __init__(self, game: Game, image: Image) -> None:
        self.game, self.image = game, image
        self.stand_in = image.is_stand_in
        self.base: Base | None = None
        self._own = image
        self._declared = Symbols(Symbol(name, at.address, at.size) for name, at in game.addresses.items())
        self._aliases = {at.link or name: name for name, at in game.addresses.items()}

    def on(self, base: Base) -> Program:
        """The program with a state's memory over its own, but for the stack and the arena."""
        game, release = self.game, self.game.release
        if isinstance(release, Cartridge) and base.game_code not in ("", release.code):
            raise InputError(f"the state was saved with the game {base.game_code}, not {game.title} ({release.code})")
        ram = base.without(game.stack or game.platform.stack, game.arena or game.platform.arena)
        origin = f"{self._own.origin}; on the state {base.hash}"
        program = copy(self)
        program.image, program.base = replace(self._own, segments=[*self._own.segments, *ram], origin=origin), base
        return program

    def needing(
        self, code: Iterable[str | int] = (), data: Iterable[str | int] = (), overlays: Iterable[str] = ()
    ) -> Program:
        return self

    def is_variable(self, address: int, size: int, site: int) -> bool:
        region = self.game.platform.region(self.game.platform.fold(address))
        return bool(region and region.direct == "rw") and not self.is_literal(address, site)

    def advice(self, address: int) -> str:
        return ""

    def occupied_ram(self) -> list[range]:
        return [range(each.address, each.address + max(4, each.size)) for each in self.image.symbols]

    def is_replaced(self, address: int, size: int) -> bool:
        """Whether the state has changed this code, or any of its routine, where a constant may lie."""
        routine, spans = self.routine(address), [(address, size)]
        spans += [(routine.address & ~1, routine.size)] if routine and routine.size else []
        return any(self._own.read(*span) not in (None, self.image.read(*span)) for span in spans)

    def check_symbols(self, path: Path) -> None:
        for name, at in self.game.addresses.items():
            found = [symbol.address for symbol in self.image.symbols.named(at.link) if symbol.loaded]
            if at.link and at.address not in found:
                state = f"at {found[0]:#010x}" if found else "missing"
                raise InputError(
                    f"{path} is another release than {self.game.title}: {name} is {state}, not at {at.address:#010x}"
                )

    def identify(self, known_dump: bool) -> str:
        title, hashed = self.game.title, {name: at for name, at in self.game.addresses.items() if at.code}
        if self.stand_in:
            return f"the stand-in for {title}: our own C, not the game"
        if known_dump:
            return f"{title}, the known file"
        changed = [
            n for n, at in hashed.items() if code_hash(self.image.read(at.address & ~1, at.size) or b"") != at.code
        ]
        if changed:
            return f"{title}, modified: other code in {', '.join(changed)}"
        if hashed:
            return f"{title}: its routines, in a file that is not the known dump (trimmed, patched or rebuilt)"
        return f"{title}, from a file whose hash is not a known one"

    def address(self, name: str | int) -> int:
        if isinstance(name, int):
            return name
        if name in self.game.addresses:
            return self.game.addresses[name].address
        if name in self.image.imports:
            return self.image.imports[name]
        if self.image.symbols.named(name):
            return self.image.symbols.find(name).address
        return Symbols([*self._declared, *self.image.symbols]).find(name).address

    def entry(self, name: str | int) -> int:
        """As `address`, for a routine to be called."""
        linked = isinstance(name, str) and name not in self.game.addresses and self.image.symbols.named(name)
        return self.image.entry(self.image.symbols.find(str(name))) if linked else self.address(name)

    def routine(self, address: int) -> Symbol | None:
        """The routine or global that holds an address, under the game's name for it."""
        declared, linked = self._declared.holding(address), self.image.symbols.holding(address)
        if linked is None or (declared and declared.size and not self.stand_in):
            return declared
        same = declared and declared.address == linked.address
        bare = linked.name.removesuffix(BODY)
        name = declared.name if declared and same else self._aliases.get(bare, bare)
        return Symbol(name, linked.address, linked.size)

    def where(self, address: int) -> str:
        routine = self.routine(address)
        if routine is None:
            return f"{address & ~1:#010x}"
        offset = (address & ~1) - (routine.address & ~1)
        return f"{routine.name}+{offset:#x}" if offset else routine.name

    def is_literal(self, address: int, site: int) -> bool:
        """Whether what an instruction reads is a constant among its routine's own code."""
        routine = self.routine(site)
        return self.routine(address) == routine if routine and routine.size else 0 < address - site < 0x1000

    def hash_at(self, address: int, read: Callable[[int, int], bytes | None] | None = None) -> str:
        """The hash of the routine that holds an address; if its size is unknown, of the code up to there."""
        routine, end = self.routine(address), (address & ~1) + 2
        start = routine.address & ~1 if routine else end - 16
        size = routine.size if routine and routine.size else end - start
        return code_hash((read or self.image.read)(start, size) or b"")


def open_original(games: Sequence[Game], path: Path, opener: Callable[[Game, Path], Program]) -> list[Program]:
    """The games that `path` is an original of. If there is none, the most telling refusal is raised."""
    programs, refusals = [], []
    for game in games:
        try:
            programs.append(opener(game, path))
        except InputError as refusal:
            refusals.append(refusal)
    if programs:
        return programs
    specific = [refusal for refusal in refusals if not isinstance(refusal, files.WrongKind)]
    if specific or len(refusals) == 1:
        raise (specific or refusals)[0]
    titles = "; ".join(game.title for game in games)
    raise InputError(f"{path} is {files.describe(path)}, and no original of a game here ({titles})")


def loose_program(path: Path, machine: str | None, base: int | None, symbol_files: Sequence[Path]) -> Program:
    """A program that no Game has been declared for."""
    image = load_any(path, machine, base)
    add_symbols(image, symbol_files)
    return Program(Game(path.stem, path.name, image.machine, Executable(base=base)), image)
