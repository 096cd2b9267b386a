"""Windows' executables and DLLs, whose format is called PE."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..platforms.x86 import X86
from ..support import files
from ..support.errors import InputError
from . import coff, segments
from .coff import CoffSection, CoffSymbol, CoffTables
from .image import Image
from .release import Loader
from .sections import Section
from .symbols import Symbol, SymbolKind, Symbols
from .windows_names import IMPORT_SLOT, exported_name, source_name

MAGIC = b"MZ"
MOST_SECTIONS, MOST_SYMBOLS = 96, 2_000_000

_SIGNATURE = b"PE\0\0"
_SIGNATURE_POINTER = 0x3C
_EXPORTS, _IMPORTS, _RELOCATIONS, _DELAYED_IMPORTS, _DOT_NET = 0, 1, 5, 13, 14
"""The numbers of the directories."""
_MOST_EXPORTS = 0x1_0000
_RELOCATIONS_STRIPPED = 1
_PADDING, _WHOLE_ADDRESS = 0, 3
"""The types of relocation."""
_WORD = struct.Struct("<I")
_IMPORT_ROOM = 0x400
"""A file does not say which imports are variables, so each gets room for one while there is enough."""
_JUMP_THROUGH = b"\xff\x25"


def tables_of(data: bytes, what: object) -> CoffTables:
    """Return a PE's sections and symbols. Refuse any other file that starts as one does."""
    start = int.from_bytes(data[_SIGNATURE_POINTER : _SIGNATURE_POINTER + _WORD.size], "little")
    if not data.startswith(_SIGNATURE, start):
        raise files.WrongKind(f"{what} is a program for DOS or 16-bit Windows, or is cut short: it has no PE header")
    start += len(_SIGNATURE)
    cpu, count, _, symbols, symbol_count, optional_size, _ = coff.HEADER.unpack_from(data, start)
    if cpu != coff.I386:
        name = coff.OTHER_CPUS.get(cpu, f"CPU number {cpu:#x}")
        raise files.WrongKind(f"{what} is a Windows program for {name}, and only those for 32-bit x86 can be run")
    if count > MOST_SECTIONS or symbol_count > MOST_SYMBOLS:
        raise InputError(f"{what} has more than the limit of {MOST_SECTIONS} sections or {MOST_SYMBOLS:,} symbols")
    if not symbols or symbols >= len(data):  # Tools that strip a file may leave these fields as they were.
        symbols = symbol_count = 0
    start += coff.HEADER.size + optional_size
    return CoffTables(data, range(start, start + count), range(symbols, symbols + symbol_count))


def debug_sections(data: bytes, what: object) -> dict[str, bytes]:
    """Return the sections in which MinGW's linker leaves DWARF, by their names."""
    tables = tables_of(data, what)
    return {
        each.name: tables.contents(each, _extent(each)) for each in tables.sections if each.name.startswith(".debug_")
    }


def load_pe(data: bytes, what: object, machine: str | None = None) -> Image:
    """Load a PE, relocate it if it has to move, and bind its imports. `what` names it in messages."""
    if machine not in (None, X86.name):
        raise files.WrongKind(f"{what} is a Windows program, not for {machine}")
    with files.parsing(what):
        return _Module(data, what).image()


LOADER = Loader(lambda path, machine: load_pe(files.read(path), path, machine), MAGIC)


class _Module:
    """A PE that is being loaded. Offsets count from its base."""

    def __init__(self, data: bytes, what: object) -> None:
        import pefile  # slow to import, and most commands read no PE

        self._what = what
        self._tables = tables_of(data, what)
        self._pe: Any = pefile.PE(data=data, fast_load=True, max_symbol_exports=_MOST_EXPORTS)
        self._sections = [each for each in self._tables.sections if not each.name.startswith(".debug_")]
        if self._directory(_DOT_NET):
            raise InputError(f"{what} is a .NET program, which has no x86 code to run")
        if any(each.name.startswith("UPX") for each in self._sections):
            raise InputError(f"{what} is packed: unpack it first with `upx -d`")
        size = max((each.address + _extent(each) for each in self._sections), default=0)
        if size > len(X86.library):
            raise InputError(f"{what} loads more than the limit of {len(X86.library) >> 20} MiB")
        self._memory = bytearray(size)
        self._stored = [range(each.address, each.address + self._load(each)) for each in self._sections]
        self._linked_base: int = self._pe.OPTIONAL_HEADER.ImageBase
        region = X86.region(self._linked_base, size)
        self._base = self._linked_base if region and region.runs else X86.library.start
        if self._base != self._linked_base:
            self._relocate()
        self._pe.parse_data_directories([_EXPORTS, _IMPORTS, _DELAYED_IMPORTS])

    def _directory(self, number: int) -> range:
        entries = self._pe.OPTIONAL_HEADER.DATA_DIRECTORY
        if number >= len(entries) or not entries[number].VirtualAddress:
            return range(0)
        return range(entries[number].VirtualAddress, entries[number].VirtualAddress + entries[number].Size)

    def _load(self, section: CoffSection) -> int:
        """Put a section in memory, and return how many of its bytes the file has."""
        contents = self._tables.contents(section, _extent(section))
        self._memory[section.address : section.address + len(contents)] = contents
        return len(contents)

    def _relocate(self) -> None:
        table = self._directory(_RELOCATIONS)
        if self._pe.FILE_HEADER.Characteristics & _RELOCATIONS_STRIPPED:
            raise InputError(
                f"{self._what} must lie at {self._linked_base:#x}, where the x86 machine has no room for it"
            )
        position = table.start
        while position + 2 * _WORD.size <= table.stop:
            page, size = struct.unpack_from("<II", self._memory, position)
            if size < 2 * _WORD.size:
                break
            for (entry,) in struct.iter_unpack("<H", self._memory[position + 8 : min(position + size, table.stop)]):
                type, offset = divmod(entry, 0x1000)
                if type == _WHOLE_ADDRESS:
                    (address,) = _WORD.unpack_from(self._memory, page + offset)
                    _WORD.pack_into(self._memory, page + offset, (address + self._base - self._linked_base) % (1 << 32))
                elif type != _PADDING:
                    raise InputError(f"{self._what} has a relocation of type {type}, which is not supported")
            position += size

    # Names.

    def _import_slots(self, directory: str) -> Iterator[tuple[str, str, int]]:
        """Yield the DLL, the name and the slot of each import. One by ordinal is named as `DSOUND#1` is."""
        for entry in getattr(self._pe, directory, ()):
            library = entry.dll.decode(errors="replace").rsplit(".", 1)[0]
            for each in entry.imports:
                name = exported_name(each.name.decode(errors="replace")) if each.name else f"{library}#{each.ordinal}"
                yield library, name, each.address - self._linked_base

    def _bind(self) -> tuple[list[Symbol], list[range]]:
        """Give each import an address of its own. Return the imports, and the runs of slots that lead to them."""
        slots = list(self._import_slots("DIRECTORY_ENTRY_IMPORT"))
        if not slots and self._directory(_IMPORTS) and any(self._memory[self._directory(_IMPORTS).start :][:20]):
            raise ValueError("its imports cannot be read")
        runs: list[range] = []
        for offset in sorted(offset for _, _, offset in slots):  # A zero ends the slots of each DLL.
            start = runs.pop().start if runs and offset <= runs[-1].stop + _WORD.size else offset
            runs.append(range(start, offset + _WORD.size))
        slots += self._import_slots("DIRECTORY_ENTRY_DELAY_IMPORT")
        room = min(_IMPORT_ROOM, len(X86.imports) // max(len(slots), 1) & -_WORD.size)
        libraries: dict[str, str] = {}
        imports: dict[str, Symbol] = {}
        for library, name, offset in slots:
            if libraries.setdefault(name, library.lower()) != library.lower():
                name = f"{library}!{name}"
            symbol = imports.setdefault(name, Symbol(name, X86.imports.start + len(imports) * room, room))
            _WORD.pack_into(self._memory, offset, symbol.address)
        return list(imports.values()), runs

    def _kind_at(self, offset: int) -> SymbolKind:
        section = next((each for each in self._sections if 0 <= offset - each.address < _extent(each)), None)
        kinds: dict[str, SymbolKind] = {"code": "code", "constant": "constant", "variable": "data"}
        return kinds.get(section.content, "") if section else ""

    def _exports(self) -> Iterator[Symbol]:
        """Yield what it exports, but for what it only forwards. One with no name is called `ordinal_7`."""
        directory = getattr(self._pe, "DIRECTORY_ENTRY_EXPORT", None)
        for each in directory.symbols if directory else ():
            if each.address and not each.forwarder:
                name = each.name.decode(errors="replace") if each.name else f"ordinal_{each.ordinal}"
                address, kind = self._base + each.address, self._kind_at(each.address)
                yield Symbol(exported_name(name), address, kind=kind, link_name=name)

    def _listed_symbols(self) -> Iterator[Symbol]:
        """Yield the symbols that GNU ld leaves in a file which has not been stripped."""
        sections, symbols = self._tables.sections, list(self._tables.symbols())
        # Each object's part of a section starts at a symbol with that section's name. Literals come first in a part.
        marks = sorted((each.section, each.value, each.name.startswith(".")) for each in symbols if each.section > 0)
        for each in symbols:
            is_place = 0 < each.section <= len(sections) and each.kind in (coff.EXTERNAL, coff.STATIC)
            if (
                is_place
                and not each.name.startswith((".", IMPORT_SLOT))
                and sections[each.section - 1] in self._sections
            ):
                offset = sections[each.section - 1].address + each.value
                kind = self._kind_at(offset)
                if each.is_function or kind != "code" or each.kind == coff.EXTERNAL:
                    symbol = Symbol(source_name(each.name), self._base + offset, kind=kind, link_name=each.name)
                    size = 0 if kind == "code" else _size_in_part(marks, each)
                    yield replace(symbol, size=size, is_static=each.kind == coff.STATIC)

    def _is_stub(self, symbol: Symbol) -> bool:
        return self._memory.startswith(_JUMP_THROUGH, symbol.address - self._base)

    def image(self) -> Image:
        """Return the program. The bss is left out, so that a case must declare what it uses of that."""
        imports, slots = self._bind()
        addresses = {symbol.name: symbol.address for symbol in imports}
        # The linker's stub for an import has that import's name, which must mean only one thing.
        own = {
            (each.name, each.address): each
            for each in (*self._exports(), *self._listed_symbols())
            if not (each.name in addresses and self._is_stub(each))
        }
        sections = [Section(".got", self._placed(run), "constant") for run in slots]
        for section, stored in zip(self._sections, self._stored, strict=True):
            sections += [
                Section(section.name, self._placed(each), section.content) for each in segments.outside([stored], slots)
            ]
            if blank := range(stored.stop, section.address + _extent(section)):
                sections.append(Section(".bss", self._placed(blank), "blank"))
        shift = self._base - self._linked_base
        return Image(
            X86.name,
            [(self._base + span.start, bytes(self._memory[span.start : span.stop])) for span in self._stored if span],
            Symbols([*own.values(), *imports]),
            imports=addresses,
            sections=sorted(sections, key=lambda section: section.span.start),
            module=range(shift, self._base + len(self._memory)) if shift else range(0),
        )

    def _placed(self, offsets: range) -> range:
        return range(self._base + offsets.start, self._base + offsets.stop)


def _size_in_part(marks: Sequence[tuple[int, int, bool]], symbol: CoffSymbol) -> int:
    """Return the distance from a symbol to the end of its object's part if it is the last there, or else 0."""
    index = bisect_right(marks, (symbol.section, symbol.value, True))
    section, offset, _ = marks[index] if index < len(marks) else (0, 0, False)
    starts_part = marks[bisect_right(marks, (section, offset, True)) - 1][2]
    return offset - symbol.value if section == symbol.section and starts_part else 0


def _extent(section: CoffSection) -> int:
    """Return how many bytes a section has in memory. Some old linkers give only its size in the file."""
    return section.size_in_memory or section.size
