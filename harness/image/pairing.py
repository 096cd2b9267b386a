"""Pairs two builds of one program: which address in each means the same thing, going by names."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping

from .image import Image
from .symbols import Symbol, Symbols, file_stem

_ALIKE = 16
"""How many bytes must be equal at an address with no name, for both builds to have the same thing there."""

_DISTINCTIONS: tuple[Callable[[Symbol], Hashable], ...] = (
    lambda symbol: (symbol.overlay, file_stem(symbol.file)),
    lambda symbol: file_stem(symbol.file),
    lambda symbol: symbol.overlay,
    # A map gives the object file of every symbol, but an ELF gives the source file of static ones only.
    lambda symbol: symbol.file.endswith((".o", ")")) or not symbol.file,
)
"""What can tell symbols of one name apart, from the most exact to the least."""


class Build:
    """One of the two builds."""

    def __init__(self, image: Image, declared: Iterable[Symbol] = ()) -> None:
        self.image = image
        self.symbols = image.view(Symbols([*image.symbols, *declared]))
        self._partners: dict[tuple[int, str], Symbol] = {}

    def by_name(self) -> dict[str, list[Symbol]]:
        """Return the distinct symbols of each name."""
        places: dict[str, dict[tuple[int, str], Symbol]] = defaultdict(dict)
        for symbol in self.image.symbols:
            places[symbol.name].setdefault((symbol.start, symbol.overlay), symbol)
        return {name: list(found.values()) for name, found in places.items()}

    def pair(self, symbol: Symbol, partner: Symbol) -> None:
        """Note a symbol's partner in the other build, unless something at its address has one already."""
        self._partners.setdefault((symbol.start, symbol.overlay), partner)

    def partner(self, symbol: Symbol) -> Symbol | None:
        """Return the symbol of the other build that is the same thing, if there is one."""
        return self._partners.get((symbol.start, symbol.overlay))

    def owner(self, address: int) -> Symbol | None:
        """Return the routine or global that an address is surely part of.

        A label with no size owns only its own address, unless its partner has a size.
        """
        symbol = self.symbols.holding(address)
        if symbol is None or symbol.size or address == symbol.start:
            return symbol
        partner = self.partner(symbol)
        if partner is not None and address - symbol.start < partner.size:
            return symbol
        if address == self.image.entry(symbol) and self.image.read(symbol.start, 1) is not None:
            return symbol  # a pointer to a routine, with its mode bits
        return None

    def carry(self, address: int, other: Build) -> int | None:
        """Return the place in the other build that has this one's name and offset."""
        symbol = self.owner(address)
        partner = self.partner(symbol) if symbol is not None else None
        if symbol is None or partner is None:
            return None
        offset = address - symbol.start
        if "code" in (symbol.kind, partner.kind) and self.image.platform.code_address(offset) == 0:
            return other.image.entry(partner)  # the two may be in different instruction sets
        if offset == 0:
            return partner.address
        if offset < (partner.size or symbol.size) or not (partner.size or symbol.size):
            return partner.start + offset
        return None

    def occupies(self, address: int) -> bool:
        """Whether this build has anything at an address."""
        return self.owner(address) is not None or self.image.read(address, 1) is not None


def _matches(originals: list[Symbol], rebuilts: list[Symbol]) -> Iterator[tuple[Symbol, Symbol]]:
    """Pair up symbols that all have one name, as static functions may. Those that nothing tells apart are left."""
    if len(originals) == len(rebuilts) == 1:
        yield originals[0], rebuilts[0]
        return
    for distinction in _DISTINCTIONS:
        groups: dict[Hashable, tuple[list[Symbol], list[Symbol]]] = defaultdict(lambda: ([], []))
        for symbol in originals:
            groups[distinction(symbol)][0].append(symbol)
        for symbol in rebuilts:
            groups[distinction(symbol)][1].append(symbol)
        originals, rebuilts = [], []
        for ours, theirs in groups.values():
            if len(ours) == len(theirs) == 1:
                yield ours[0], theirs[0]
            else:
                originals += ours
                rebuilts += theirs


class Pairing:
    """Translates addresses between an original and a rebuilt program, each with certain overlays in memory."""

    def __init__(self, original: Image, declared: Symbols, links: Mapping[str, str], rebuilt: Image) -> None:
        """`declared` has the game's own names for the original, and `links` the linker's name for each of them."""
        self.original = Build(original, declared)
        self.rebuilt = Build(rebuilt)
        original_names, rebuilt_names = self.original.by_name(), self.rebuilt.by_name()
        for symbol in declared:
            found = rebuilt.symbols.named(links[symbol.name]) or rebuilt.symbols.named(symbol.name)
            if len({(each.start, each.overlay) for each in found}) == 1:
                self._pair(symbol, found[0])
        for name, rebuilts in rebuilt_names.items():
            for ours, theirs in _matches(original_names.get(name, []), rebuilts):
                if not self._is_marker(theirs):
                    self._pair(ours, theirs)

    def _is_marker(self, symbol: Symbol) -> bool:
        """Whether a symbol is a linker's label, such as __bss_start, which falls on whichever global comes first."""
        if symbol.size or not self.rebuilt.symbols.is_present(symbol):
            return False
        holder = self.rebuilt.symbols.holding(symbol.start)
        return holder is not None and holder.size > 0

    def _pair(self, original: Symbol, rebuilt: Symbol) -> None:
        self.original.pair(original, rebuilt)
        self.rebuilt.pair(rebuilt, original)

    def to_rebuilt(self, address: int) -> int | None:
        """Return the rebuilt program's address for one of the original's. An address with no name stays.

        It is None if the rebuilt program lacks the name, and has something else at that address.
        """
        there = self.original.carry(address, self.rebuilt)
        if there is not None:
            return there
        if self.original.owner(address) is not None and self.rebuilt.occupies(address):
            return None
        return address

    def to_original(self, address: int) -> int | None:
        """Return the original's address for a rebuilt one, or None if nothing shows that it has the same thing."""
        there = self.rebuilt.carry(address, self.original)
        if there is not None:
            return there
        owner = self.original.owner(address)
        if owner is not None:
            partner = self.original.partner(owner)
            has_moved = partner is not None and partner.start != owner.start
            if has_moved or self.rebuilt.owner(address) is not None:
                return None
        if not self.rebuilt.occupies(address):
            return address
        content = self.rebuilt.image.read(address, _ALIKE)
        if content and content == self.original.image.read(address, _ALIKE):
            return address
        return None
