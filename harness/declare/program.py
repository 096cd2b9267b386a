"""A program: one of a game's files, loaded, with names for its addresses."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from ..image import segments, variables
from ..image.executable import Executable
from ..image.image import Image
from ..image.loaders import load_any
from ..image.saved_memory import SavedMemory
from ..image.symbol_files import with_symbol_files
from ..image.symbols import Symbol
from ..platforms.base import with_convention
from ..support import files
from ..support.errors import InputError
from .game import Game
from .program_names import ProgramNames

BODY = "_body"
"""A stand-in's routine that outgrows its retail place is a jump to a symbol with this suffix."""

_HASHED_BEFORE, _HASHED_AFTER = 14, 2
"""How many bytes around an instruction are hashed, if no routine is known to hold it."""
_MOST_VARIANTS = 8
"""How many choices of overlays a program remembers its images for."""

Reader = Callable[[int, int], bytes | None]
"""Takes an address and a size, and returns those bytes if they are there."""


def code_hash(data: bytes) -> str:
    """Return the short hash by which cases and reports refer to some code."""
    return hashlib.sha256(data).hexdigest()[:12]


class Program:
    """A game with one of its images. It turns names into addresses, and addresses into names.

    It is never changed once it is open. `needing` and `on` return variants of it.
    """

    def __init__(self, game: Game, image: Image) -> None:
        self.game = game
        self.platform = with_convention(game.mapped_platform(image.mappings), game.convention or image.convention)
        """The machine, with the convention that the game names, or else the one that its file gives away."""
        self.stand_in = image.is_stand_in
        self.base: SavedMemory | None = None
        """The save state that it lies on, if any."""
        self._aliases = {at.link or name: name for name, at in game.addresses.items()}
        self._variants: dict[frozenset[str], Image] = {}
        self._use(image)

    def _use(self, image: Image) -> None:
        self.image = image
        self.file_image = image
        """The image as its files have it, without the memory of a save state."""
        self.names = ProgramNames(self.game, image)

    # Variants.

    def needing(
        self, code: Iterable[str | int] = (), data: Iterable[str | int] = (), overlays: Iterable[str] = ()
    ) -> Self:
        """Return the program with the overlays in memory that a run needs. Call this before `on`.

        `code` has the routines that are called or hooked, `data` the globals, and `overlays` any further overlays by
        name. It refuses overlays that clash, and a routine whose overlay is in doubt. It ignores unknown names.
        """
        chosen = self.names.choose_overlays(code, data, overlays)
        if not self.image.overlays:
            return self
        return self._with_overlays(chosen)

    def _with_overlays(self, chosen: frozenset[str]) -> Self:
        if chosen not in self._variants:
            if len(self._variants) >= _MOST_VARIANTS:
                self._variants.clear()
            self._variants[chosen] = self.file_image.with_overlays(chosen)
        program = copy(self)
        program._use(self._variants[chosen])
        return program

    def on(self, state: SavedMemory) -> Self:
        """Return the program with a state's memory over its own, but for the stack and the arena.

        A state that says that it was saved with another game is refused.
        """
        own = self.file_image
        state.check_game(own, self.game.title)
        holes = (self.game.stack or self.platform.stack, self.game.arena or self.platform.arena)
        program = copy(self)
        program.base = state
        program.image = replace(
            own,
            segments=[*own.segments, *segments.without(state.segments, holes)],
            origin=f"{own.origin}; on the state {state.hash}",
        )
        return program

    # From names to addresses.

    def address(self, name: str | int) -> int:
        """Return the address of a routine or a global. An address stands for itself."""
        found = self.names.find(name)
        return found if isinstance(found, int) else found.address

    def entry(self, name: str | int) -> int:
        """Return the code pointer by which to call a routine."""
        found = self.names.find(name)
        if isinstance(found, int):
            return found
        if not self.image.symbols.is_present(found):
            raise InputError(f"the symbol {name} is in an overlay that is not loaded: {found.overlay}")
        return self.file_image.entry(found)

    # From addresses to names.

    def routine(self, address: int) -> Symbol | None:
        """Return the routine or global that holds an address, under the game's name for it."""
        folded = self.platform.fold(address)
        if built_in := self.names.built_in.holding(folded):
            return replace(built_in, address=built_in.address + address - folded)
        declared = self.names.declared.holding(address)
        linked = self.image.symbols.holding(address)
        if linked is None or (declared is not None and declared.size and not self.stand_in):
            return declared
        if declared is not None and declared.address == linked.address:
            name = declared.name
        else:
            bare = linked.name.removesuffix(BODY)
            name = self._aliases.get(bare, bare)
        return linked if name == linked.name else replace(linked, name=name)

    def where(self, pointer: int) -> str:
        """Return a place in code as people read it, such as `Draw+0x1c`. The pointer's mode bits are left out."""
        symbol = self.routine(pointer)
        if symbol is not None and (symbol.start == pointer or symbol.kind in ("data", "constant")):
            return self.where_data(pointer)
        return self.where_data(self.platform.code_address(pointer))

    def where_data(self, address: int) -> str:
        """Return the place of one byte as people read it, such as `gParty+0x3`."""
        symbol = self.routine(address)
        if symbol is None:
            return f"{address:#010x}"
        if address == symbol.start:
            return symbol.name
        return f"{symbol.name}+{address - symbol.start:#x}"

    def name_for(self, address: int) -> str | None:
        """Return a name by which a case can refer to just what starts at an address, or None if the number must do."""
        symbol = self.routine(address)
        if symbol is not None and address in (symbol.start, symbol.address, symbol.start | self.platform.mode_bits):
            is_built_in = self.names.built_in.named(symbol.name) and not self.image.symbols.named(symbol.name)
            if symbol.name in self.game.addresses or is_built_in:
                return symbol.name
            name = self.image.symbols.unique_name(symbol)
            if name is not None and address in (symbol.start, self.file_image.entry(symbol)):
                return name
        overlays = self.names.overlays_at(address)
        loaded = [name for name in overlays if name in self.image.loaded_overlays]
        if len(overlays) > 1 and loaded:
            return f"{loaded[0]}::{address:#010x}"
        return None

    def advice(self, address: int) -> str:
        """Return what to tell a user whose run has met an address in overlays that are out of memory, or else ""."""
        overlays = self.names.overlays_at(address)
        if not overlays or not self.image.loaded_overlays.isdisjoint(overlays):
            return ""
        return (
            f"That address is in the overlay {' or '.join(overlays):.200}, and none of them is chosen: "
            f'name one, as overlays=["{overlays[0]}"] in a case, or --overlay {overlays[0]} for `twinrun call`'
        )

    # What lies at an address.

    def is_variable(self, address: int, size: int, site: int) -> bool:
        """Whether the initialised bytes that the instruction at `site` reads are data that the game can change."""
        return variables.is_variable(self.file_image, address, size, site, self.routine(site))

    def is_literal(self, address: int, site: int) -> bool:
        """Whether what the instruction at `site` reads is a constant among its routine's own code, or in the GOT."""
        if any(address in section.span and section.name.startswith(".got") for section in self.image.sections):
            return True
        routine = self.routine(site)
        if routine is not None and routine.size:
            return self.routine(address) == routine
        return 0 < address - site < 0x1000

    def is_replaced(self, address: int, size: int) -> bool:
        """Whether the state has changed this code, or any of its routine, where a constant may lie."""
        spans = [(address, size)]
        routine = self.routine(address)
        if routine is not None and routine.size:
            spans.append((routine.start, routine.size))
        return any(self.file_image.read(*span) not in (None, self.image.read(*span)) for span in spans)

    def hash_at(self, pointer: int, read: Reader | None = None) -> str:
        """Return the hash of the routine that holds an instruction; if its size is unknown, of the code up to there.

        `read` supplies code that the image lacks, such as what a run has copied to RAM. Code that is nowhere to be
        read is refused, since the hash of nothing would match any code.
        """
        address = self.platform.code_address(pointer)
        routine = self.routine(pointer)
        spans = [range(start, address + _HASHED_AFTER) for start in range(address - _HASHED_BEFORE, address + 1)]
        if routine is not None:
            start = self.platform.code_address(routine.address)
            spans.insert(0, range(start, start + routine.size) or range(start, address + _HASHED_AFTER))
        if read is None or self.image.read(address, _HASHED_AFTER) is not None:
            read = self.image.read
        for span in spans:
            code = read(span.start, len(span))
            if code:
                return code_hash(code)
        raise InputError(f"the code at {self.where(pointer)} is not in {self.game.title}, so it has no hash")

    def occupied_ram(self) -> list[range]:
        """Return the RAM that the program's bytes, sections and symbols take, in any overlay. Ranges may overlap."""
        image, platform = self.file_image, self.platform
        spans = [segments.span(segment) for segment in image.segments]
        spans += [section.span for section in image.sections]
        for symbol in (*image.symbols, *self.names.declared):
            spans.append(range(symbol.start, symbol.start + (symbol.size or platform.pointer_size)))
        occupied = []
        for span in spans:
            start = platform.fold(span.start)
            region = platform.region(start)
            if span and region is not None and not region.is_rom:
                occupied.append(range(start, start + len(span)))
        return occupied


def open_program(game: Game, path: Path) -> Program:
    """Load one of a game's files with its symbol files, or refuse it as another game's or another release's."""
    loaded = game.release.load(path, game.title, game.machine)
    program = Program(game, with_symbol_files(loaded.image, game.symbol_files, path))
    _check_link_names(program, path)
    return Program(game, replace(program.image, origin=_origin(program, loaded.known_dump)))


def _check_link_names(program: Program, path: Path) -> None:
    """Refuse a file whose own symbols disagree with the game's."""
    for name, at in program.game.addresses.items():
        if not at.link:
            continue
        found = [symbol.address for symbol in program.image.symbols.named(at.link)]
        if at.address not in found:
            state = f"at {found[0]:#010x}" if found else "missing"
            raise InputError(
                f"{path} is another release than {program.game.title}: {name} is {state}, not at {at.address:#010x}"
            )


def _origin(program: Program, known_dump: bool) -> str:
    """Say what a file is, for a verdict to name."""
    title = program.game.title
    if program.stand_in:
        return f"the stand-in for {title}: our own C, not the game"
    if known_dump:
        return f"{title}, the known file"
    hashed = {name: at for name, at in program.game.addresses.items() if at.code}
    changed = []
    for name, at in hashed.items():
        code = program.needing([name]).image.read(program.platform.code_address(at.address), at.size)
        if not code or code_hash(code) != at.code:
            changed.append(name)
    if changed:
        return f"{title}, modified: other code in {', '.join(changed)}"
    if hashed:
        return f"{title}: its routines, in a file that is not the known dump (trimmed, patched or rebuilt)"
    return f"{title}, from a file whose hash is not a known one"


def open_original(games: Sequence[Game], path: Path, opener: Callable[[Game, Path], Program]) -> list[Program]:
    """Open a file for each game that it is an original of. If there is none, the most telling refusal is raised."""
    programs = []
    refusals = []
    for game in games:
        try:
            programs.append(opener(game, path))
        except InputError as refusal:
            refusals.append(refusal)
    if programs:
        return programs
    specific = [refusal for refusal in refusals if not isinstance(refusal, files.WrongKind)]
    if specific:
        raise specific[0]
    if len(refusals) == 1:
        raise refusals[0]
    titles = "; ".join(game.title for game in games)
    raise InputError(f"{path} is {files.describe(path)}, and no original of a game here ({titles})")


def loose_program(path: Path, machine: str | None, base: int | None, symbol_files: Sequence[Path]) -> Program:
    """Load a program that no `Game` has been declared for."""
    image = with_symbol_files(load_any(path, machine, base), symbol_files, path)
    game = Game(path.stem, path.name, image.machine, Executable(base=base), convention=image.convention)
    return Program(game, image)
