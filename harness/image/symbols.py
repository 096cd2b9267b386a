"""Names for addresses."""

from __future__ import annotations

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field
from difflib import get_close_matches
from itertools import chain
from typing import Literal

from ..support.errors import InputError
from .demangle import spellings

SymbolKind = Literal["code", "data", "constant", ""]
"""What a symbol names, as far as its file tells. Data may be constant too, if the file does not say so."""

_UNSIZED_REACH = 0x2000
_MOST_NESTED = 32
"""How many labels may lie inside a symbol before the addresses after them lose its name."""


@dataclass(frozen=True, slots=True)
class Symbol:
    """A routine, a global or a label."""

    name: str
    address: int
    """What a pointer to it holds. For a routine, this includes the mode bits if they are known."""
    size: int = 0
    overlay: str = ""
    exact: bool = True
    """Whether its file tells its instruction set. If not, and it is called, the set is guessed."""
    mode: int = 0
    """The mode bits in `address`. Only code has any."""
    kind: SymbolKind = ""
    file: str = ""
    """The source or object file that it is local to, if that is known."""
    namespace: str = ""
    section: str = ""
    """The section that a symbol file puts it in."""
    is_static: bool = field(default=False, compare=False)
    """Whether an ELF says that it is private to its file."""
    link_name: str = field(default="", compare=False)
    """The decorated name that its file has for it, if any. It is found by that too."""

    @property
    def start(self) -> int:
        """The address of its first byte."""
        return self.address - self.mode

    def is_in(self, scope: str) -> bool:
        """Whether `scope::name` means this symbol. The empty scope is that of a global outside all overlays."""
        if not scope:
            return not (self.overlay or self.file or self.namespace)
        if scope.lstrip(".") == self.overlay or f"::{self.namespace}".endswith(f"::{scope}"):
            return True
        if self.file and file_stem(scope) == file_stem(self.file):
            return True
        overlay, _, rest = scope.partition("::")
        return bool(rest) and overlay.lstrip(".") == self.overlay and self.is_in(rest)

    def spellings(self) -> list[str]:
        """Return the ways to name it, from the shortest to the most exact."""
        inner = self.namespace or re.split(r"[\\/]", self.file)[-1]
        scopes = [scope for scope in (self.overlay, inner) if scope]
        if len(scopes) != 1:
            scopes.append("::".join(scopes))
        return [self.name, *(f"{scope}::{self.name}" for scope in scopes)]


def file_stem(path: str) -> str:
    """Return what a source file and its object file have in common: `town`, for `src/town.c` or `town.c.o`."""
    return re.split(r"[\\/(]", path.rstrip(")"))[-1].partition(".")[0]


class Symbols:
    """The symbols of a program, found by name or by address.

    It knows which overlays are in memory. A name is found in any overlay, but an address only in those.
    """

    def __init__(self, symbols: Iterable[Symbol] = (), beneath: Symbols | None = None) -> None:
        """`beneath` has more symbols, which count where these have none. They are not copied, as they may be many."""
        self._beneath = beneath
        self._all = list(symbols)
        self._named: dict[str, list[Symbol]] = defaultdict(list)
        self._without_parameters: dict[str, list[Symbol]] = defaultdict(list)
        self._by_link_name: dict[str, list[Symbol]] = defaultdict(list)
        for symbol in self._all:
            self._named[symbol.name].append(symbol)
            if symbol.link_name not in ("", symbol.name):
                self._by_link_name[symbol.link_name].append(symbol)
            if "(" in symbol.name:
                self._without_parameters[symbol.name.rpartition("(")[0]].append(symbol)
        self._loaded: frozenset[str] = frozenset()
        self._absent: frozenset[str] = frozenset()
        self._missing: frozenset[str] = frozenset()
        self._by_address: tuple[list[int], list[Symbol]] | None = None

    def __iter__(self) -> Iterator[Symbol]:
        return chain(self._all, self._beneath or ())

    def __len__(self) -> int:
        return len(self._all) + len(self._beneath or ())

    def amid(self, loaded: frozenset[str], absent: frozenset[str], missing: frozenset[str]) -> Symbols:
        """Return the same symbols, with these overlays in memory, out of it, and out of it for want of a file.

        An overlay that is only RAM may be in none of the three sets. Its addresses then keep their names, except
        where another such overlay has a name too.
        """
        symbols = copy(self)
        symbols._loaded, symbols._absent, symbols._missing = loaded, absent, missing
        symbols._by_address = None
        return symbols

    def is_present(self, symbol: Symbol) -> bool:
        """Whether a symbol is what lies at its address: it is not in an overlay that is out of memory."""
        return symbol.overlay not in self._absent

    def named(self, name: str) -> list[Symbol]:
        """Return every symbol that a name can mean. `scope::name` narrows it to an overlay, a file or a namespace."""
        found = self._exactly(name)
        for separator in re.finditer("::", name):
            if found:
                break
            scope, bare = name[: separator.start()], name[separator.end() :]
            found = [symbol for symbol in self._exactly(bare) if symbol.is_in(scope)]
        return found

    def _exactly(self, name: str) -> list[Symbol]:
        found = self._named.get(name) or self._without_parameters.get(name) or self._by_link_name.get(name, [])
        if not found and self._beneath is not None:
            return self._beneath._exactly(name)
        return found

    def find(self, name: str) -> Symbol:
        """Return the one symbol that a name means, or refuse. The overlays in memory settle a doubt if they can."""
        every = self.named(name) or self._by_cpp_name(name)
        if not every:
            raise InputError(self._no_such(name))
        available = [symbol for symbol in every if symbol.overlay not in self._missing]
        if not available:
            overlays = ", ".join(sorted({symbol.overlay for symbol in every}))
            raise InputError(f"the symbol {name} is in an overlay that is not loaded: {overlays}")
        candidates = available
        if any(symbol.overlay in self._loaded for symbol in available):
            candidates = [symbol for symbol in available if not symbol.overlay or symbol.overlay in self._loaded]
        if len({self._place(symbol) for symbol in candidates}) > 1:
            raise self.ambiguity(name, candidates)
        return max(candidates, key=lambda symbol: (symbol.exact, symbol.mode, symbol.size))

    def _by_cpp_name(self, name: str) -> list[Symbol]:
        """Return the mangled symbols that a C++ name means. Only those with all of its words are worth demangling."""
        words = re.findall(r"\w+", name.partition("(")[0].partition("operator")[0].partition("<")[0])
        wanted = name.replace(" ", "")
        return [each for each in self if all(word in each.name for word in words) and wanted in spellings(each.name)]

    def _place(self, symbol: Symbol) -> tuple[int, str]:
        if self.is_present(symbol):
            return symbol.start, ""
        return symbol.start, symbol.overlay

    def ambiguity(self, name: str, candidates: Iterable[Symbol]) -> InputError:
        """Return the error for a name that can mean several symbols. It says how to name each."""
        places = dict.fromkeys(f"{self.unique_name(each) or each.name} at {each.address:#x}" for each in candidates)
        return InputError(f"the symbol {name} is ambiguous: {', '.join(places):.400}")

    def unique_name(self, symbol: Symbol) -> str | None:
        """Return the shortest name that means this symbol whichever overlays are in memory, if one does."""
        for name in symbol.spellings():
            meanings = [each for each in self.named(name) if each.overlay not in self._missing]
            if {(each.start, each.overlay) for each in meanings} == {(symbol.start, symbol.overlay)}:
                return name
        return None

    def _no_such(self, name: str) -> str:
        bare = name.rpartition("::")[2]
        near = [self.unique_name(symbol) or bare for symbol in self._exactly(bare)[:3]]
        alike = [known for known in self._named if known[:2].lower() == name[:2].lower() or name in known]
        near = near or get_close_matches(name, alike, 3) or [each for each in alike if name.lower() in each.lower()][:3]
        if near:
            return f"there is no symbol {name}: did you mean {' or '.join(near)}?"
        return f"there is no symbol {name}"

    def holding(self, address: int) -> Symbol | None:
        """Return the symbol whose bytes include an address. One with no size reaches to the next, within reason."""
        if self._by_address is None:
            present = sorted(filter(self.is_present, self._all), key=lambda symbol: (symbol.start, symbol.size))
            self._by_address = [symbol.start for symbol in present], present
        starts, symbols = self._by_address
        end = bisect(starts, address)
        nearest = symbols[max(0, end - _MOST_NESTED) : end][::-1]
        holders = [symbol for symbol in nearest if address - symbol.start < symbol.size]
        if not holders and nearest and not nearest[0].size and address - nearest[0].start < _UNSIZED_REACH:
            holders = [symbol for symbol in nearest if symbol.start == nearest[0].start]
        if not holders and self._beneath is not None:
            return self._beneath.holding(address)
        return self._likeliest(holders)

    def _likeliest(self, holders: list[Symbol]) -> Symbol | None:
        """Choose among the symbols that hold one address, of which the innermost comes first."""
        for symbol in holders:
            if not symbol.overlay or symbol.overlay in self._loaded:
                return symbol
        if len({symbol.overlay for symbol in holders}) == 1:
            return holders[0]
        return None
