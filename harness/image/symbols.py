"""Names for addresses."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property

from ..support.errors import InputError

_UNSIZED_REACH = 0x2000


@dataclass(frozen=True, slots=True)
class Symbol:
    name: str
    address: int
    """Odd for a Thumb routine."""
    size: int = 0
    overlay: str = ""
    loaded: bool = True
    """False if it is in an overlay whose bytes are not in memory."""
    exact: bool = True
    """False if its source does not tell Thumb code from ARM."""


class Symbols:
    def __init__(self, symbols: Iterable[Symbol] = ()) -> None:
        self._all = list(symbols)
        self._named: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in self._all:
            self._named[symbol.name].append(symbol)

    def __iter__(self) -> Iterator[Symbol]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    def named(self, name: str) -> list[Symbol]:
        """Every symbol of this name. "overlay::name" narrows it."""
        overlay, _, bare = name.partition("::")
        return self._named.get(name) or [s for s in self._named.get(bare, ()) if s.overlay == overlay]

    def find(self, name: str) -> Symbol:
        every = self.named(name)
        loaded = {symbol.address: symbol for symbol in every if symbol.loaded}
        if len(loaded) == 1:
            return loaded.popitem()[1]
        if loaded:
            places = ", ".join(
                f"{s.overlay}::{s.name} at {s.address:#x}" if s.overlay else f"{s.address:#x}" for s in loaded.values()
            )
            raise InputError(f"the symbol {name} is ambiguous: {places:.400}")
        if every:
            overlays = ", ".join(sorted({symbol.overlay for symbol in every}))
            raise InputError(f"the symbol {name} is in an overlay that is not loaded: {overlays}")
        alike = [known for known in self._named if known[:2].lower() == name[:2].lower() or name in known]
        near = get_close_matches(name, alike, 3) or [known for known in alike if name.lower() in known.lower()][:3]
        raise InputError(f"there is no symbol {name}" + (f": did you mean {' or '.join(near)}?" if near else ""))

    @cached_property
    def _by_address(self) -> list[Symbol]:
        return sorted((s for s in self._all if s.loaded), key=lambda s: (s.address & ~1, s.size))

    def holding(self, address: int) -> Symbol | None:
        """The symbol whose bytes include `address`. One with no size reaches to the next, within reason."""
        end = bisect(self._by_address, address | 1, key=lambda symbol: symbol.address & ~1)
        nearest = self._by_address[max(0, end - 32) : end][::-1]
        sized = next((s for s in nearest if (address & ~1) - (s.address & ~1) < s.size), None)
        if sized is None and nearest and not nearest[0].size and address - nearest[0].address < _UNSIZED_REACH:
            return nearest[0]
        return sized
