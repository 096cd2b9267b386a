"""Symbols from the text files that linkers and reverse engineering tools write."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..support import files
from ..support.errors import InputError
from .elf import MAGIC, load_elf
from .image import Image
from .symbols import Symbol, Symbols

LARGEST = 32 << 20
MOST_LINES = 500_000
_LONGEST_LINE = 4096
_HEX = r"(?:0x)?([0-9a-f]{6,16})"
_ADDRESS = re.compile("0[xX]|[0-9a-fA-F]{6}")
_SPLAT = re.compile(r"([^\s=/][^=]*?) ?= ?0x([0-9a-f]{1,16}) ?;? ?(?://(.*))?", re.IGNORECASE)
_LD = re.compile(r"0x([0-9a-f]{8,16}) (?!ASSERT )(?:PROVIDE \()?([a-z_$][^=]*?)(?: = .*)?", re.IGNORECASE)
_LLD = re.compile(r" *([0-9a-f]+) +[0-9a-f]+ +([0-9a-f]+) +\d+( +)([a-z_].*)", re.IGNORECASE)
_NM = re.compile(rf"{_HEX}(?: ([0-9a-f]{{8,16}}))? [a-z] (\S+)", re.IGNORECASE)
_TABLE = re.compile(rf"{_HEX} [lgw](?: [fo])?(?: \S+)? ([0-9a-f]{{8,16}}) (?:\.hidden )?(\S+)", re.IGNORECASE)
_NOCASH = re.compile(rf"{_HEX} ([^\s,;]+)(?:,([0-9a-f]+))?(?: ?;.*)?", re.IGNORECASE)
_GHIDRA_TEXT = re.compile(rf"(\S+) {_HEX}(?: [fl])?", re.IGNORECASE)


def _ld_map(lines: Sequence[str]) -> Iterator[Symbol]:
    """GNU ld lists no static functions and no sizes, so these symbols have none."""
    for line in lines:
        if match := _LD.fullmatch(line):
            yield Symbol(match[2], int(match[1], 16), exact=False)


def _lld_map(lines: Sequence[str]) -> Iterator[Symbol]:
    """Only indentation tells a symbol from a section. An assignment's row has the location, not the value."""
    for line in lines:
        if match := _LLD.fullmatch(line.rstrip()):
            name, _, value = match[4].partition(" = ")
            if re.fullmatch(r"0x[0-9a-f]+", value, re.IGNORECASE):
                yield Symbol(name, int(value, 16), exact=False)
            elif value == "." or (not value and len(match[3]) > 16):
                yield Symbol(name, int(match[1], 16), int(match[2], 16), exact=False)


def _ghidra_csv(lines: Sequence[str], delimiter: str) -> Iterator[Symbol]:
    """Columns are found by their titles. External rows have no address, and overlay rows a prefix."""
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    titles = [title.strip().lower() for title in next(rows)]
    for cells in rows:
        row = dict(zip(titles, map(str.strip, cells), strict=False))
        location, size = row.get("location") or row.get("address", ""), row.get("function size", "")
        if match := re.fullmatch(r"(?:(.*?)::|ram:)?(?:0x)?([0-9a-f]{1,16})", location, re.IGNORECASE):
            if name := row.get("name", "").strip("\0"):
                within = match[1] or ("" if row.get("namespace") == "Global" else row.get("namespace", ""))
                yield Symbol(name, int(match[2], 16), int(size) if size.isdecimal() else 0, within, exact=False)
        elif re.fullmatch(r"\d[\d.,]*e[+-]\d+|[\d.,]+", location, re.IGNORECASE):
            raise ValueError(f"a spreadsheet has turned the address of {row.get('name')} into the number {location}")


def _lists(lines: Sequence[str]) -> Iterator[Symbol]:
    """One symbol a line: splat, no$gba and armips, nm, objdump, pret's .sym, and Ghidra's text."""
    lines = [line for line in lines if _ADDRESS.search(line)]
    modes = {int(m[1], 16): m[2].lower() for line in lines if (m := _NOCASH.fullmatch(line)) and m[2][0] == "."}
    for line in lines:
        if match := _SPLAT.fullmatch(line):
            options = dict(re.findall(r"(\w+): ?(\S+)", (match[3] or "")))
            size = options.get("size", "0")
            size_value = int(size, 0) if re.fullmatch(r"0[xX][0-9a-fA-F]+|[1-9]\d*", size) else 0
            yield Symbol(match[1], int(match[2], 16), size_value, options.get("segment", ""), exact=False)
        elif match := _NM.fullmatch(line) or _TABLE.fullmatch(line):
            yield Symbol(match[3], int(match[1], 16), int(match[2] or "0", 16), exact=False)
        elif match := _NOCASH.fullmatch(line):
            address, mode = int(match[1], 16), modes.get(int(match[1], 16))
            if not match[2].startswith(".") and match[2] != "0":
                known = mode in (".thumb", ".arm")
                yield Symbol(match[2], address | (mode == ".thumb"), int(match[3] or "0", 16), exact=known)
        elif match := _GHIDRA_TEXT.fullmatch(line):
            yield Symbol(match[1], int(match[2], 16), exact=False)


def _parse(text: str) -> Iterator[Symbol]:
    raw = [line for line in re.split(r"\r\n?|\n", text.replace("\x1a", "")) if 0 < len(line) <= _LONGEST_LINE]
    for n, line in enumerate(raw[:50]):
        for delimiter in ",;\t|":
            titles = {title.strip('" ').lower() for title in line.split(delimiter)}
            if "name" in titles and titles & {"location", "address"}:
                return _ghidra_csv(raw[n:], delimiter)
    lines = [" ".join(line.split()) for line in raw]
    if any(line.startswith("VMA LMA Size") for line in lines[:50]):
        return _lld_map(raw)
    # ld translates its headings, but not the lines that name its files.
    is_ld = any(line.startswith(("Linker script and memory map", "LOAD ", "OUTPUT(")) for line in lines)
    return _ld_map(lines) if is_ld else _lists(lines)


def read_symbols(path: Path) -> list[Symbol]:
    data = files.read(path, files.LARGEST_FILE if files.head(path, 4) == MAGIC else LARGEST)
    if data.startswith(MAGIC):
        symbols = list(load_elf(data, path).symbols)
    elif max(data.count(b"\n"), data.count(b"\r")) > MOST_LINES:
        raise InputError(f"{path} has more than the limit of {MOST_LINES:,} lines")
    else:
        with files.parsing(path):
            symbols = list(dict.fromkeys(_parse(data.decode(json.detect_encoding(data), "replace"))))
    if not symbols:
        raise InputError(f"{path} holds no symbols: use an ELF, an ld map, symbol_addrs.txt, a .sym or Ghidra's CSV")
    return symbols


def add_symbols(image: Image, paths: Sequence[Path]) -> None:
    """A name that the image has already keeps its own meaning."""
    added = [symbol for path in paths for symbol in read_symbols(path) if not image.symbols.named(symbol.name)]
    if added:
        image.symbols = Symbols([*image.symbols, *added])
