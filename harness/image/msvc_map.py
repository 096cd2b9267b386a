"""Reads the maps that MSVC's linker writes with /MAP, and lld-link too."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from .symbols import Symbol, SymbolKind
from .windows_names import source_name

_PLACE = r"([0-9a-f]{4}):([0-9a-f]{8})"
_SECTION = re.compile(rf"{_PLACE} ([0-9a-f]{{8}})H (\S+) (\S+)", re.IGNORECASE)
_SYMBOL = re.compile(rf"{_PLACE} (\S+) ([0-9a-f]{{8,16}})( f)?(?: i)?(?: (.*))?", re.IGNORECASE)
_STATICS = "Static symbols"


def is_msvc_map(rows: Sequence[str]) -> bool:
    """Say whether these lines, with single spaces between their words, are such a map's."""
    return any(row.startswith("Address Publics by Value") for row in rows)


def read_msvc_map(rows: Sequence[str]) -> Iterator[Symbol]:
    """Yield the symbols. A map gives no sizes, so they have none."""
    parts: dict[int, list[tuple[range, SymbolKind]]] = {}
    is_static = False
    for row in rows:
        is_static |= row.startswith(_STATICS)
        if part := _SECTION.fullmatch(row):
            start = int(part[2], 16)
            parts.setdefault(int(part[1], 16), []).append((range(start, start + int(part[3], 16)), _kind(part)))
        elif (symbol := _SYMBOL.fullmatch(row)) and int(symbol[1], 16) and _names_a_place(symbol[3]):
            offset = int(symbol[2], 16)
            kinds = (kind for span, kind in parts.get(int(symbol[1], 16), ()) if offset in span)
            kind: SymbolKind = "code" if symbol[5] else next(kinds, "")
            file = (symbol[6] or "").rpartition(":")[2]  # A library's name may come before the object's.
            name, address = source_name(symbol[3]), int(symbol[4], 16)
            yield Symbol(name, address, kind=kind, file=file, is_static=is_static, link_name=symbol[3])


def _kind(part: re.Match[str]) -> SymbolKind:
    if part[5].upper() == "CODE":
        return "code"
    return "constant" if part[4].startswith(".rdata") else "data"


def _names_a_place(name: str) -> bool:
    """Say whether a symbol is more than a label inside a function, or a mark in the table of imports."""
    return name.startswith("$SG") or not name.startswith(("$", ".", "\\177", "\x7f"))
