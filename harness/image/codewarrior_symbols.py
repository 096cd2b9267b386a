"""Reads the symbols of GameCube and Wii games: decomp-toolkit's `symbols.txt`, and CodeWarrior's and Dolphin's maps."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .linker_maps import SymbolFile
from .sections import Content, Section, content_by_name
from .symbols import Symbol, SymbolKind

_LOWEST_ADDRESS = 0x8000_0000
"""A file that has only lower numbers is a REL's, and counts each from the start of its section."""
_FIRST_ROWS = 200
_LISTED = re.compile(r"(\S+?) ?= ?(?:([.a-z_][\w.$]*):)?(0x[0-9a-f]{1,8}) ?; ?(?://(.*))?", re.IGNORECASE)
_HEADING = re.compile(r"(\S+) section layout")
_ROW = re.compile(
    r"[0-9a-f]{8} ([0-9a-f]{6,8}) ([0-9a-f]{8})(?: [0-9a-f]{8}(?= ))?(?: (\d{1,4})(?= ))? (\S.*)", re.IGNORECASE
)
"""An offset, the size, the address, perhaps an offset in the file and an alignment, and the name with its file."""
_ENTRY_POINT = re.compile(r" \(entry of [^)]*\)")
_OBJECT_FILE = re.compile(r"(.+?) (?:\S+\.a )?(\S+\.(?:o|c|cc|cp|cpp|s|preplf))", re.IGNORECASE)
_MEMORY = re.compile(r"(\S+) ([0-9a-f]{8}) ([0-9a-f]{8}) [0-9a-f]{8}(?: [0-9a-f]{8})*", re.IGNORECASE)
_GENERATED = re.compile(r"(\S+) ([0-9a-f]{8})", re.IGNORECASE)
_LOCAL = re.compile(r"\d+\] (\S+) \((?:func|object),local\) found in (?:\S+ )?(\S+)")
_OWN_SECTIONS: dict[str, Content] = {"extab": "constant", "extabindex": "constant", "sbss2": "blank"}
_KINDS: dict[Content, SymbolKind] = {"code": "code", "constant": "constant", "variable": "data", "blank": "data"}


def _content(section: str) -> Content:
    return _OWN_SECTIONS.get(section.lstrip("._")) or content_by_name(section)


def _finish(symbols: list[Symbol], sections: Sequence[Section] = ()) -> SymbolFile:
    in_sections = [symbol.address for symbol in symbols if symbol.section]
    if in_sections and max(in_sections) < _LOWEST_ADDRESS:
        return SymbolFile(symbols, is_by_section=True)
    return SymbolFile(symbols, list(sections))


def is_toolkit_list(rows: Sequence[str]) -> bool:
    """Say whether some rows, whose spaces have been tidied, are from a `symbols.txt`. It names a section in each."""
    return any(match[2] for match in map(_LISTED.fullmatch, rows[:_FIRST_ROWS]) if match)


def read_toolkit_list(rows: Sequence[str]) -> SymbolFile:
    """Read rows such as `main = .text:0x80005560; // type:function size:0x24 scope:global`."""
    symbols = []
    for match in filter(None, map(_LISTED.fullmatch, rows)):
        name, section, address, comment = match.groups(default="")
        options = {key.lower(): value.lower() for key, value in re.findall(r"(\w+):(\S+)", comment)}
        size = int(options["size"], 0) if re.fullmatch(r"0x[0-9a-f]+|[1-9]\d*", options.get("size", "")) else 0
        kind: SymbolKind = "code" if options.get("type") == "function" else ""
        if options.get("type") == "object":
            kind = "constant" if _content(section) in ("code", "constant") else "data"
        if not name.startswith("..."):  # Such a label only marks where a file's data starts.
            is_static = options.get("scope") == "local"
            symbols.append(Symbol(name, int(address, 16), size, kind=kind, section=section, is_static=is_static))
    return _finish(symbols)


def is_map(rows: Sequence[str]) -> bool:
    """Say whether some rows, whose spaces have been tidied, are from a map of CodeWarrior or of Dolphin."""
    return any(row.endswith(" section layout") for row in rows)


def read_map(rows: Sequence[str]) -> SymbolFile:
    """Read a map. It lays out each section, and may then list the sections and the linker's own symbols."""
    symbols, sections = [], []
    statics = set()
    part = ""
    for row in rows:
        if heading := _HEADING.fullmatch(row):
            part = heading[1]
        elif row in ("Memory map:", "Linker generated symbols:"):
            part = row
        elif not part and (local := _LOCAL.fullmatch(row)):
            statics.add((local[1], local[2]))
        elif part == "Memory map:":
            if (listed := _MEMORY.fullmatch(row)) and int(listed[3], 16):
                start = int(listed[2], 16)
                sections.append(Section(listed[1], range(start, start + int(listed[3], 16)), _content(listed[1])))
        elif part == "Linker generated symbols:":
            if generated := _GENERATED.fullmatch(row):
                symbols.append(Symbol(generated[1], int(generated[2], 16)))
        elif part and (match := _ROW.fullmatch(row)) and (symbol := _map_symbol(match, part, statics)):
            symbols.append(symbol)
    return _finish(symbols, sections)


def _map_symbol(row: re.Match[str], section: str, statics: set[tuple[str, str]]) -> Symbol | None:
    text, entry_points = _ENTRY_POINT.subn("", row[4])
    with_file = _OBJECT_FILE.fullmatch(text)
    name, file = with_file.groups() if with_file else (text, "")
    if name.startswith((".", "*fill*")) or name == section:
        return None  # It stands for a whole file's part of the section, or for padding.
    size = int(row[1], 16)
    kind = _KINDS.get(_content(section), "") if size and not entry_points else ""
    return Symbol(name, int(row[2], 16), size, kind=kind, file=file, section=section, is_static=(name, file) in statics)
