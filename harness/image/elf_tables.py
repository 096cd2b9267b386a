"""The sections and the symbols of an ELF."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..platforms.base import Platform
from ..platforms.convention import Convention
from .elf_rows import FILE, FUNCTION, OBJECT, SECTION, SymbolRow, string_at, symbol_rows
from .overlays import mark_overlays
from .sections import CodeMark, Content, Section, content_by_name
from .symbols import Symbol

if TYPE_CHECKING:
    from elftools.elf.elffile import ELFFile

_WRITABLE, _ALLOCATED, _EXECUTABLE, _THREAD_LOCAL = 1, 2, 4, 0x400
_SEGMENT_EXECUTABLE, _SEGMENT_WRITABLE = 1, 2
_ABSOLUTE_SECTION = 0xFFF1
ASSEMBLERS_OWN = ("$a", "$d", "$t", "$x", "$L", ".L", "gcc2_compiled.", ".gcc2_compiled.", "__gnu_compiled_")


class ElfTables:
    """Reads the sections and the symbols of an ELF that is loaded `shift` bytes from where it was linked."""

    def __init__(self, elf: ELFFile, data: bytes, platform: Platform, shift: int = 0) -> None:
        self._elf = elf
        self._data = data
        self._platform = platform
        self._shift = shift
        self._headers = list(elf.iter_sections())
        self._rows = self._symbol_rows()
        self.file_offsets: dict[int, int] = {}
        """Where the bytes of each section are in the file, by its number."""
        found = self._from_section_headers()
        self.has_section_headers = bool(found)
        found = found or self._from_program_headers()
        self.sections = dict(zip(found, mark_overlays(list(found.values())), strict=True))
        """The sections that take addresses, by their numbers. Those of overlays have their bytes."""
        for number, section in self.sections.items():
            if section.overlay and section.content != "blank":
                offset = self.file_offsets[number]
                self.sections[number] = replace(section, data=data[offset : offset + len(section.span)])
        self.sections |= self._split_overlays()

    def _symbol_rows(self) -> list[tuple[str, SymbolRow]]:
        by_type = {header["sh_type"]: header for header in self._headers}
        table = by_type.get("SHT_SYMTAB") or by_type.get("SHT_DYNSYM")
        if table is None:
            return []
        strings = self._headers[table["sh_link"]]["sh_offset"]
        rows = symbol_rows(self._data[table["sh_offset"] : table["sh_offset"] + table["sh_size"]], self._platform)
        return [(string_at(self._data, strings + row.name), row) for row in rows if row.section]

    def _span(self, address: int, size: int) -> range:
        return range(address + self._shift, address + self._shift + size)

    def _from_section_headers(self) -> dict[int, Section]:
        with_routines = {row.section for _, row in self._rows if row.type == FUNCTION}
        loads = [segment.header for segment in self._elf.iter_segments("PT_LOAD")]
        sections = {}
        for number, header in enumerate(self._headers):
            if header["sh_flags"] & (_ALLOCATED | _THREAD_LOCAL) != _ALLOCATED or not header["sh_size"]:
                continue
            span, offset = self._span(header["sh_addr"], header["sh_size"]), header["sh_offset"]
            self.file_offsets[number] = offset
            if header["sh_type"] == "SHT_NOBITS":
                sections[number] = Section(header.name, span, "blank")
                continue
            has_code = number in with_routines or self._elf["e_entry"] + self._shift in span
            content = content_of(header.name, header["sh_flags"], has_code)
            if content == "code" and content_by_name(header.name) != "code" and self._is_ram_beside_rom(span):
                content = "mixed"  # GNU ld drops a section's flag for writing when it adds a veneer to it
            sections[number] = Section(header.name, span, content, _stored_at(offset, loads))
        return sections

    def _is_ram_beside_rom(self, span: range) -> bool:
        region = self._platform.region(span.start)
        return region is not None and not region.is_rom and any(each.is_rom for each in self._platform.regions)

    def _from_program_headers(self) -> dict[int, Section]:
        """Make up sections for a file that lists none. Their numbers are negative, so no symbol is in them."""
        sections = {}
        for index, segment in enumerate(self._elf.iter_segments("PT_LOAD")):
            content: Content = "code"
            if segment["p_flags"] & _SEGMENT_WRITABLE:
                content = "mixed" if segment["p_flags"] & _SEGMENT_EXECUTABLE else "variable"
            if segment["p_filesz"]:
                span = self._span(segment["p_vaddr"], segment["p_filesz"])
                stored_at = _stored_at(segment["p_offset"], [segment.header])
                sections[-1 - index] = Section(f"segment{index}", span, content, stored_at, is_listed=False)
                self.file_offsets[-1 - index] = segment["p_offset"]
        return sections

    def _split_overlays(self) -> dict[int, Section]:
        """Return the overlays whose bytes are in files of their own. Metrowerks lists each as a section of no size."""
        empty = {n: header for n, header in enumerate(self._headers) if header["sh_addr"] and not header["sh_size"]}
        with_contents = {
            row.section for _, row in self._rows if row.type == FUNCTION or (row.type == OBJECT and row.size)
        }
        undotted = {n for n, each in empty.items() if each.name[:1] != "." and each["sh_type"] == "SHT_PROGBITS"}
        starts = Counter(empty[number]["sh_addr"] for number in undotted)
        return {
            number: Section(header.name, self._span(header["sh_addr"], 0), "mixed", overlay=header.name.lstrip("."))
            for number, header in empty.items()
            if number in with_contents or (number in undotted and starts[header["sh_addr"]] > 1)
        }

    def symbols(self) -> list[Symbol]:
        """Return the routines, globals and labels."""
        modes = self._modes()
        overlays = {number: section.overlay for number, section in self.sections.items()}
        symbols = []
        file = ""
        for name, row in self._rows:
            if row.type == FILE:
                file = name  # the local symbols that follow are this file's
            elif name and row.type != SECTION and not name.startswith(ASSEMBLERS_OWN):
                shift = 0 if row.section == _ABSOLUTE_SECTION else self._shift
                overlay = overlays.get(row.section, "")
                symbol = row.symbol(name, shift, self._platform, overlay, file if row.is_local else "")
                if not symbol.kind and not row.size and modes.get((row.section, row.value)) == 0:
                    symbol = replace(symbol, exact=True)
                symbols.append(symbol)
        return symbols

    def marks(self) -> list[CodeMark]:
        """Return where the assembler has noted that code or data starts."""
        known = self._platform.linking.MARKS
        marks = []
        file = ""
        for name, row in self._rows:
            if row.type == FILE:
                file = name
            elif name[:2] in known and row.section in self.sections:
                marks.append(
                    CodeMark(row.value + self._shift, known[name[:2]], file, self.sections[row.section].overlay)
                )
        return marks

    def _modes(self) -> dict[tuple[int, int], int | None]:
        """Return the mode bits of the code that starts at each section and address, as mapping symbols tell."""
        known = self._platform.linking.MARKS
        return {(row.section, row.value): known[name[:2]] for name, row in self._rows if name[:2] in known}

    def convention(self) -> Convention | None:
        """Return the calling convention of the compiler, if a symbol gives that away."""
        marks = self._platform.compiler_marks
        names = [*(name for name, _ in self._rows), *(header.name for header in self._headers)]
        return next((marks[name] for name in names if name in marks), self._platform.elf_convention)


def content_of(name: str, flags: int, has_code: bool) -> Content:
    """Return what a section with bytes holds, going by its name, its flags and whether a function is in it."""
    if not flags & _WRITABLE:
        return "code" if flags & _EXECUTABLE else "constant"
    if flags & _EXECUTABLE or has_code:
        return "mixed"
    if content_by_name(name) == "constant":
        return "constant"  # the loader writes to it once, or an assembly file has declared it carelessly
    return "variable"


def _stored_at(offset: int, loads: Sequence[Mapping[str, int]]) -> int | None:
    """Return the load address of the bytes at an offset in the file, if it is not the address where they run."""
    for load in loads:
        if 0 <= offset - load["p_offset"] < load["p_filesz"] and load["p_paddr"] not in (0, load["p_vaddr"]):
            return load["p_paddr"] + offset - load["p_offset"]
    return None
