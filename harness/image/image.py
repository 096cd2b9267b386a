"""A program as it lies in memory before it runs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from ..platforms.base import Platform
from ..platforms.convention import Convention
from ..platforms.mapped import Mapped, with_mappings
from ..platforms.registry import platform
from ..platforms.static_code import StaticCode
from . import segments
from .overlays import Availability, OverlayArea, in_memory
from .products import Product
from .sections import CodeMark, Section
from .segments import Segment as Segment
from .symbols import Symbol, Symbols

STAND_IN_MARK = b"TWINRUN STAND-IN"
"""Every stand-in holds these bytes, so that it is known for one in any container."""


@dataclass
class Image:
    """The bytes of a program, and all that its files say about them.

    A loader builds it up. After that it is left unchanged, and `with_overlays` makes variants of it.
    """

    machine: str
    segments: list[Segment]
    """The bytes that are in memory. Later segments lie over earlier ones."""
    symbols: Symbols = field(default_factory=Symbols)
    registers: dict[str, int] = field(default_factory=dict)
    """The registers that start-up sets once and for all, such as the global pointer."""
    origin: str = ""
    """What this is, for a verdict to name."""
    imports: dict[str, int] = field(default_factory=dict)
    """The address, with nothing at it, that each routine of another module is bound to."""
    sections: list[Section] = field(default_factory=list)
    """What its files say of its addresses. A later section corrects an earlier one. Raw code has none."""
    overlays: dict[str, OverlayArea] = field(default_factory=dict)
    """All its overlays, in memory or not, by name."""
    loaded_overlays: frozenset[str] = frozenset()
    module: range = range(0)
    """Where it was loaded, if it is a module that can lie anywhere and was linked for address 0."""
    modules: dict[str, dict[str, range]] = field(default_factory=dict)
    """For each module whose sections were placed one by one, by its name: their addresses, by their names."""
    product: Product | None = None
    """The game on its disc, if its files tell."""
    is_whole_file: bool = False
    """Whether it is a file's bytes just as they are, as a ROM is and an ELF is not."""
    convention: Convention | None = None
    """The calling convention of its compiler, if its file gives that away."""
    marks: list[CodeMark] = field(default_factory=list)
    """Where code and data start, if it is an ELF that tells."""
    unmapped_rom: bytes = b""
    """Its ROM, if that is at no address, so that the game must copy each part to RAM. Load addresses count in it."""
    mappings: tuple[Mapped, ...] = ()
    """The memory that it needs beside the machine's own, because it is linked for addresses outside that."""

    @property
    def platform(self) -> Platform:
        """The machine that it is for."""
        return with_mappings(platform(self.machine), (), self.mappings)

    @property
    def is_stand_in(self) -> bool:
        """Whether it is a stand-in, and not a game."""
        overlaid = [segment for area in self.overlays.values() for segment in area.segments]
        return any(STAND_IN_MARK in data for _, data in (*self.segments, *overlaid))

    @cached_property
    def code(self) -> StaticCode:
        """Reads the code that is in memory without running it."""
        target = self.platform
        pointers = map(self.registers.get, target.global_pointers)
        return target.static_code(self.segments, target.byte_order, target.pointer_size, *pointers)

    def find_global_pointers(self) -> None:
        """Give each global pointer that has no value yet that of its symbol, or else the one that start-up sets."""
        target = self.platform
        named = {register: self.symbols.named(name) for register, name in target.global_pointers.items()}
        found = {register: symbols[0].address for register, symbols in named.items() if symbols and symbols[0].address}
        # What a file that is no ELF says of its global pointer is less sure than a symbol.
        found = self.registers | found if self.is_whole_file else found | self.registers
        if not found.keys() >= named.keys():
            code = target.static_code(self.segments, target.byte_order, target.pointer_size)
            found = code.start_up_registers() | found
        self.registers = found

    def read(self, address: int, size: int) -> bytes | None:
        """Return the bytes at an address, or None unless all are there."""
        return segments.read(self.segments, address, size)

    def entry(self, symbol: Symbol) -> int:
        """Return the code pointer by which to call a routine. If need be, its instruction set is guessed."""
        if symbol.exact or symbol.address & self.platform.mode_bits:
            return symbol.address
        return self.code.entry(symbol.address)

    def is_loaded(self, overlay: str) -> bool:
        """Whether an overlay is in memory. The empty name stands for what is outside all overlays."""
        return not overlay or overlay in self.loaded_overlays

    def section_at(self, address: int) -> Section | None:
        """Return the section whose bytes are at an address, if the files tell."""
        for section in reversed(self.sections):
            if address in section.span and section.content != "blank" and self.is_loaded(section.overlay):
                return section
        return None

    def without_overlays(self) -> list[Segment]:
        """Return the segments that are in memory whichever overlays are."""
        overlaid = {id(segment) for area in self.overlays.values() for segment in area.segments}
        return [segment for segment in self.segments if id(segment) not in overlaid]

    def with_overlays(self, chosen: Iterable[str] = ()) -> Image:
        """Return the image with these overlays in memory, and any other that is alone at its addresses."""
        if not self.overlays:
            return self
        loaded = in_memory(self.overlays, chosen)
        in_place = self.without_overlays()
        for area in self.overlays.values():
            if area.name in loaded:
                in_place += area.segments
        image = replace(self, segments=in_place, loaded_overlays=loaded)
        image.symbols = image.view(self.symbols)
        return image

    def view(self, symbols: Symbols) -> Symbols:
        """Return some symbols as they stand with this image's overlays in memory."""
        out = [area for area in self.overlays.values() if area.name not in self.loaded_overlays]
        absent = frozenset(area.name for area in out if area.availability is not Availability.BLANK)
        missing = frozenset(area.name for area in out if area.availability is Availability.MISSING)
        return symbols.amid(self.loaded_overlays, absent, missing)
