"""Reads the text files of symbols that linkers and reverse engineering tools write."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence

from ..support.errors import InputError
from . import codewarrior_symbols
from .linker_maps import SymbolFile, read_ld_map, read_lld_map
from .msvc_map import is_msvc_map, read_msvc_map
from .sections import content_by_name
from .symbols import Symbol, SymbolKind

LARGEST = 32 << 20
MOST_LINES = 500_000
_LONGEST_LINE = 4096
_HEADING_LINES = 50
"""How far into a file its headings are sought."""
_HEX = r"(?:0x)?([0-9a-f]{6,16})"
_ADDRESS = re.compile("0[xX]|[0-9a-fA-F]{6}")
_SPLAT = re.compile(
    r"(?:PROVIDE ?\( ?)?([^\s=/;]+|\S+[(<:].*?) ?= ?(0x[0-9a-f]{1,16}|[1-9]\d{5,19})[ );]*(?://(.*)|/\*.*\*/)?",
    re.IGNORECASE,
)
_NM = re.compile(rf"{_HEX}(?: ([0-9a-f]{{8,16}}))? ([a-z]) (\S+|.*[(:].*)", re.IGNORECASE)
_TABLE = re.compile(rf"{_HEX} ([lgw])(?: ([fo]))?(?: (\S+))? ([0-9a-f]{{8,16}}) (?:\.hidden )?(\S+|.*[(:].*)", re.I)
_TABLE_FILE = re.compile(r"0+ l df \*ABS\* 0+ ?(.*)")
_NOCASH = re.compile(rf"{_HEX} ([^\s,;]+)(?:,([0-9a-f]+))?(?: ?;.*)?", re.IGNORECASE)
_NOCASH_MODES = {".arm": 0, ".thumb": 1}
_GHIDRA_TEXT = re.compile(rf"(\S+) {_HEX}(?: ([fl]))?", re.IGNORECASE)
_GHIDRA_LOCATION = re.compile(r"(?:(.*?)::|ram:)?(?:0x)?([0-9a-f]{1,16})", re.IGNORECASE)
_SPREADSHEET_NUMBER = re.compile(r"\d[\d.,]*e[+-]\d+|\d[\d.,'\s]*", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d+|\d{1,3}(?:[.,'\u2019\s]\d{3})+)(?:[.,]00?)?")
"""A whole number as a spreadsheet may write it: perhaps in groups of three digits, and perhaps with a zero fraction."""
_NM_KINDS: dict[str, SymbolKind] = {"t": "code", "r": "constant", **dict.fromkeys("bdgs", "data")}
_KINDS: dict[str, SymbolKind] = {"f": "code", "func": "code", "function": "code", "o": "data", "data label": "data"}


def refuse_many_lines(data: bytes, what: object) -> None:
    """Refuse a file of symbols that would take too long to read."""
    if max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise InputError(f"{what} has more than the limit of {MOST_LINES:,} lines")


def parse_symbols(text: str) -> SymbolFile:
    """Read a file of any of the known forms. It raises ValueError for a value that it cannot trust."""
    lines = [line for line in re.split(r"\r\n?|\n", text.replace("\x1a", "")) if 0 < len(line.strip()) <= _LONGEST_LINE]
    for index, line in enumerate(lines[:_HEADING_LINES]):
        for delimiter in ",;\t|":
            titles = {title.strip('" ').lower() for title in line.split(delimiter)}
            if "name" in titles and titles & {"location", "address"}:
                return SymbolFile(list(_ghidra_csv(lines[index:], delimiter)))
    rows = [" ".join(line.split()) for line in lines]
    if any(row.startswith("VMA LMA Size") for row in rows[:_HEADING_LINES]):
        return read_lld_map(lines)
    if codewarrior_symbols.is_map(rows):
        return codewarrior_symbols.read_map(rows)
    if codewarrior_symbols.is_toolkit_list(rows):
        return codewarrior_symbols.read_toolkit_list(rows)
    if is_msvc_map(rows):
        return SymbolFile(list(read_msvc_map(rows)))
    # ld translates its headings, but not the lines that name its files.
    if any(row.startswith(("Linker script and memory map", "LOAD ", "OUTPUT(")) for row in rows):
        return read_ld_map(lines)
    return SymbolFile(list(_lists([row for row in rows if _ADDRESS.search(row)])))


def _ghidra_csv(lines: Sequence[str], delimiter: str) -> Iterator[Symbol]:
    """Read a table whose columns are found by their titles. An external row has no address, so it is left out."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    titles = [title.strip().lower() for title in next(rows)]
    for cells in rows:
        row = dict(zip(titles, map(str.strip, cells), strict=False))
        name = row.get("name", "").strip("\0")
        location = row.get("location") or row.get("address", "")
        match = _GHIDRA_LOCATION.fullmatch(location)
        if match is not None and name:
            namespace = re.sub(r"^Global(::|$)", "", row.get("namespace", ""))
            size = _size(row.get("function size") or row.get("size", ""), name)
            kind = _KINDS.get(row.get("type", "").lower(), "")
            yield Symbol(name, int(match[2], 16), size, match[1] or "", exact=False, kind=kind, namespace=namespace)
        elif match is None and name and _SPREADSHEET_NUMBER.fullmatch(location):
            raise ValueError(f"a spreadsheet has turned the address of {name} into the number {location}")


def _size(text: str, name: str) -> int:
    if not any(character.isdecimal() for character in text):
        return 0
    if re.fullmatch(r"0x[0-9a-f]+", text, re.IGNORECASE):
        return int(text, 16)
    match = _WHOLE_NUMBER.fullmatch(text)
    if match is None:
        raise ValueError(f"the size of {name} is {text}, which is no whole number")
    return int(re.sub(r"\D", "", match[1]))


def _lists(rows: Sequence[str]) -> Iterator[Symbol]:
    """Read the forms with one symbol to a line: splat, no$gba and armips, nm, objdump, pret, and Ghidra's text."""
    marks = (match for row in rows if (match := _NOCASH.fullmatch(row)))
    modes = {int(mark[1], 16): _NOCASH_MODES[mark[2].lower()] for mark in marks if mark[2].lower() in _NOCASH_MODES}
    file = ""
    for row in rows:
        if match := _TABLE_FILE.fullmatch(row):
            file = match[1]
        elif match := _SPLAT.fullmatch(row):
            yield _splat_symbol(match)
        elif match := _TABLE.fullmatch(row):
            yield _table_symbol(match, file)
        elif (match := _NM.fullmatch(row)) and not re.match(r"[dD] +\S", match[4]):
            size, kind = int(match[2] or "0", 16), _NM_KINDS.get(match[3].lower(), "")
            yield Symbol(match[4], int(match[1], 16), size, exact=False, kind=kind)
        elif match := _NOCASH.fullmatch(row):
            address, mode = int(match[1], 16), modes.get(int(match[1], 16))
            if not match[2].startswith(".") and match[2] != "0":
                size = int(match[3] or "0", 16)
                kind = "" if mode is None else "code"
                yield Symbol(match[2], address | (mode or 0), size, exact=mode is not None, kind=kind)
        elif match := _GHIDRA_TEXT.fullmatch(row):
            yield Symbol(match[1], int(match[2], 16), exact=False, kind=_KINDS.get((match[3] or "").lower(), ""))


def _splat_symbol(match: re.Match[str]) -> Symbol:
    options = dict(re.findall(r"(\w+): ?(\S+)", match[3] or ""))
    size = 0
    if re.fullmatch(r"0[xX][0-9a-fA-F]+|[1-9]\d*", options.get("size", "")):
        size = int(options["size"], 0)
    kind = _KINDS.get(options.get("type", ""), "")
    if options.get("type") == "jtbl":
        kind = "constant"
    return Symbol(match[1], int(match[2], 0), size, options.get("segment", ""), exact=False, kind=kind)


def _table_symbol(match: re.Match[str], file: str) -> Symbol:
    """Read a row of `objdump -t`, or of pret's shorter form of it."""
    address, binding, type, section, size, name = match.groups(default="")
    kind = _KINDS.get(type.lower(), "")
    if content_by_name(section) == "constant":
        kind = "constant"
    own_file = file if binding == "l" else ""
    return Symbol(name, int(address, 16), int(size, 16), exact=False, kind=kind, file=own_file, section=section)
