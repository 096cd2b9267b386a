"""The DWARF of objects and of linked programs, and the source lines in it."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from ...platforms.base import Platform
from ...platforms.fields import Base
from ...platforms.x86 import X86
from ...support import files
from ...support.errors import InputError
from .. import pe
from .elf_object import ABSOLUTE, ALLOCATED, ElfObject

if TYPE_CHECKING:
    from elftools.dwarf.dwarfinfo import DWARFInfo

SourceLine = tuple[str, int]
"""A file as the compiler was told it, and a line in it."""

_FIRST_ADDRESS = 0x1000
"""Where an object's sections are imagined to start. DWARF gives the address 0 special meanings."""


class Dwarf:
    """The DWARF of one object or linked program."""

    def __init__(self, info: DWARFInfo, addresses: Mapping[int, int] | None = None) -> None:
        self.info = info
        self.addresses = addresses or {}
        """For an object, the address that each section has in `info`, by its number."""
        self._tables: dict[int, list[tuple[int, SourceLine | None]]] = {}

    @cached_property
    def _ranges(self) -> Any:
        return self.info.get_aranges()

    def line(self, address: int) -> SourceLine | None:
        """Return the line that the code at an address was compiled from. Damaged tables give None."""
        try:
            with files.parsing("DWARF"):
                for unit in self._units_at(address):
                    if unit.cu_offset not in self._tables:
                        self._tables[unit.cu_offset] = sorted(self.rows(unit), key=lambda row: (row[0], bool(row[1])))
                    table = self._tables[unit.cu_offset]
                    index = bisect_right(table, address, key=lambda row: row[0])
                    if index and table[index - 1][1] is not None:
                        return table[index - 1][1]
        except InputError:
            pass  # A line is only an ornament of a report.
        return None

    def _units_at(self, address: int) -> Iterator[Any]:
        offset = None
        if self._ranges is not None and self._ranges.entries:
            offset = self._ranges.cu_offset_at_addr(address)
        if offset is None:
            return self.info.iter_CUs()
        return iter([self.info.get_CU_at(offset)])

    def rows(self, unit: Any) -> Iterator[tuple[int, SourceLine | None]]:
        """Yield the address at which each line's code starts, and with None where a stretch of code ends."""
        program = self.info.line_program_for_CU(unit)
        if program is None:
            return
        entries = program.get_entries()
        first = 0 if program["version"] >= 5 else 1  # Files and folders were counted from 1 before DWARF 5.
        folders = dict(enumerate(program["include_directory"], first))
        paths = {}
        for number, file in enumerate(program["file_entry"], first):
            folder = folders.get(file.dir_index, b"") if file.dir_index else b""
            paths[number] = str(PurePosixPath(folder.decode(errors="replace"), file.name.decode(errors="replace")))
        last: tuple[int, SourceLine] | None = None
        for state in (entry.state for entry in entries if entry.state is not None):
            if last is not None and last[0] != state.address:  # Of several rows for one address, the last holds.
                yield last
            last = None
            if state.end_sequence:
                yield state.address, None
            elif state.line and state.file in paths:
                last = state.address, (paths[state.file], state.line)


@dataclass(frozen=True)
class DebugInfo:
    """The DWARF that describes one function."""

    whole: Dwarf
    address: int
    """The address that the function's first byte has in the DWARF."""

    @property
    def dwarf(self) -> DWARFInfo:
        """All the DWARF of its object or program, with any relocations applied."""
        return self.whole.info

    def line(self, offset: int) -> SourceLine | None:
        """Return the source line of the code at an offset in the function."""
        return self.whole.line(self.address + offset)


def program_dwarf(path: Path) -> Dwarf | None:
    """Return the DWARF of a linked ELF or PE, or None if the file is something else or has none."""
    from elftools.elf.elffile import ELFFile

    try:
        with files.parsing(path):
            data = files.read(path)
            if data.startswith(pe.MAGIC):
                return _dwarf_of(pe.debug_sections(data, path), X86)
            elf = ELFFile(BytesIO(data))
            if elf.get_section_by_name(".debug_info") is None:
                return None
            return Dwarf(elf.get_dwarf_info(relocate_dwarf_sections=False, follow_links=False))
    except InputError:
        return None


def object_dwarf(elf: ElfObject, platform: Platform) -> Dwarf | None:
    """Return the DWARF of an object, relocated as if its sections lay one after another; or None if it has none."""
    addresses: dict[int, int] = {}
    parts: dict[str, list[int]] = {}
    ends = {"": _FIRST_ADDRESS}
    for number, section in enumerate(elf.sections):
        name, size = "", section.size + 1  # The gap keeps one section's end apart from the next one's start.
        if not section.flags & ALLOCATED:
            name = elf.section_name(number)
            if not name.startswith(".debug_"):
                continue
            size = len(elf.contents(number))
            parts.setdefault(name, []).append(number)
        addresses[number] = ends.get(name, 0)
        ends[name] = addresses[number] + (size if name else size + -size % 16)
    relocated = {name: b"".join(_relocated(elf, each, addresses, platform) for each in parts[name]) for name in parts}
    return _dwarf_of(relocated, platform, addresses)


def _dwarf_of(
    parts: Mapping[str, bytes], platform: Platform, addresses: Mapping[int, int] | None = None
) -> Dwarf | None:
    """Return the DWARF in some sections, which are given by their names."""
    import inspect

    from elftools.dwarf.dwarfinfo import DebugSectionDescriptor, DwarfConfig, DWARFInfo

    if ".debug_info" not in parts:
        return None
    # Each release of pyelftools asks for more sections, all by the same kind of name.
    sections: dict[str, Any] = {key: None for key in inspect.signature(DWARFInfo).parameters if key.endswith("_sec")}
    for name, data in parts.items():
        key = f"{name[1:]}_sec"
        if key in sections:
            sections[key] = DebugSectionDescriptor(BytesIO(data), name, 0, len(data), 0)
    config = DwarfConfig(platform.byte_order == "little", platform.elf_machine, platform.pointer_size)
    return Dwarf(DWARFInfo(config, **sections), addresses)


def _relocated(elf: ElfObject, number: int, addresses: Mapping[int, int], platform: Platform) -> bytearray:
    data = bytearray(elf.contents(number))
    linking, order = platform.linking, platform.byte_order
    for offset, type, symbol, addend in elf.relocations(number):
        field = linking.FIELDS.get(type)
        _, row = elf.symbols[symbol]
        if field is None or field.base is not Base.ZERO or not (row.section in addresses or row.section == ABSOLUTE):
            continue
        if addend is None:
            addend = field.addend(linking.word(field, data, offset, order))
        linking.store(field, data, offset, order, addresses.get(row.section, 0) + row.value + addend)
    return data
