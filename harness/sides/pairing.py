"""Two builds of one program: which address in each means the same, going by names."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping

from ..declare.game import Address
from ..image.image import Image
from ..image.symbols import Symbol

_UNSIZED_REACH = 0x2000
_NESTING = 8
_ALIKE = 16


class Build:
    """One build's names, and for each of its symbols that has a pair, where that is in the other."""

    def __init__(self, image: Image, declared: Iterable[Symbol] = ()) -> None:
        self.image = image
        self.symbols = [symbol for symbol in image.symbols if symbol.loaded]
        self.symbols += [Symbol(name, address) for name, address in image.imports.items()]
        self._sorted = sorted([*self.symbols, *declared], key=lambda symbol: (symbol.address, symbol.size))
        self._starts = [symbol.address for symbol in self._sorted]
        places = defaultdict(set)
        for symbol in self.symbols:
            places[symbol.name].add(symbol.address)
        self.addresses = {name: min(found) for name, found in places.items() if len(found) == 1}
        """A name that is used twice, as statics' may be, pairs with nothing."""
        self.pairs: dict[int, int] = {}

    def holding(self, address: int) -> Symbol | None:
        """Exact to the byte, where `Symbols.holding` takes an odd address for Thumb code."""
        end = bisect(self._starts, address)
        near = self._sorted[max(0, end - _NESTING) : end][::-1]
        sized = next((symbol for symbol in near if address - symbol.address < symbol.size), None)
        if sized is None and near and not near[0].size and address - near[0].address < _UNSIZED_REACH:
            return near[0]
        return sized

    def carry(self, address: int, other: Build) -> int | None:
        """The place in the other build that has this one's name and offset."""
        held = self.holding(address)
        if held is None or held.address not in self.pairs:
            return None
        start = self.pairs[held.address]
        there = start + address - held.address
        return there if there == start or ((beside := other.holding(there)) and beside.address == start) else None

    def claims(self, address: int) -> bool:
        """Whether an address is surely part of some routine or global."""
        held = self.holding(address)
        return held is not None and (held.size > 0 or held.address == address)

    def occupies(self, address: int) -> bool:
        return self.claims(address) or self.image.read(address, 1) is not None


class Pairing:
    def __init__(self, original: Image, declared: Mapping[str, Address], rebuilt: Image) -> None:
        self.original = Build(original, [Symbol(name, at.address, at.size) for name, at in declared.items()])
        self.rebuilt = Build(rebuilt)
        ours, theirs = self.original.addresses, self.rebuilt.addresses
        for name, at in declared.items():
            if known := next((each for each in (at.link, name) if each in theirs), None):
                self._pair(at.address, theirs[known])
        for symbol in self.rebuilt.symbols:
            if symbol.name in ours and symbol.name in theirs and not self._is_marker(symbol):
                self._pair(ours[symbol.name], symbol.address)

    def _is_marker(self, symbol: Symbol) -> bool:
        """A linker's label, such as __bss_start, falls on whichever global a build puts there."""
        held = self.rebuilt.holding(symbol.address)
        return not symbol.size and held is not None and held.size > 0

    def _pair(self, original: int, rebuilt: int) -> None:
        self.original.pairs.setdefault(original, rebuilt)
        self.rebuilt.pairs.setdefault(rebuilt, original)

    def to_rebuilt(self, address: int) -> int | None:
        """None if the original's name for it is missing, and the rebuilt has something else there."""
        there = self.original.carry(address, self.rebuilt)
        if there is not None:
            return there
        return None if self.original.claims(address) and self.rebuilt.occupies(address) else address

    def to_original(self, address: int) -> int | None:
        """None if nothing shows that the original has the same thing."""
        there = self.rebuilt.carry(address, self.original)
        if there is not None:
            return there
        if self.original.claims(address):
            held = self.original.holding(address)
            if self.rebuilt.claims(address) or (held and self.original.pairs.get(held.address, address) != address):
                return None
        if self.rebuilt.occupies(address):
            content = self.rebuilt.image.read(address, _ALIKE)
            return address if content and content == self.original.image.read(address, _ALIKE) else None
        return address
