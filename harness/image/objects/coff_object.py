"""Rewrites an object for 32-bit Windows as a relocatable ELF, which is the one form that the linker reads."""

from __future__ import annotations

import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

from ...platforms import x86_linking
from ...platforms.x86 import COFF_MARK
from ...support.errors import InputError
from .. import coff
from ..coff import CoffSection, CoffSymbol, CoffTables
from ..elf import MAGIC
from ..elf_rows import FUNCTION, OBJECT, SECTION
from ..windows_names import IMPORT_SLOT, source_name
from .coff_guesses import arrays_ended, is_source_of_copy
from .elf_object import ABSOLUTE, ALLOCATED, EXECUTABLE, NO_BYTES, THREAD_LOCAL, WRITABLE

_SECTION_ROW = 40
NOTE_SIZE = coff.HEADER.size + 8 * _SECTION_ROW

_UNUSUAL = b"\0\0\xff\xff"
"""The start of a large object, of one for link-time code generation, and of a library's note of an import."""
_LARGE_HEADER = struct.Struct("<4sHHI16s16xIII")
_LARGE_FORMAT = bytes.fromhex("c7a1bad1eebaa94baf20faf66aa4dcb8")
_MOST_SECTIONS = 30_000
_NOT_LOADED, _IS_SHARED, _MANY_RELOCATIONS = 0x200 | 0x800 | 0x0200_0000, 0x1000, 0x0100_0000
_RELOCATION = struct.Struct("<IIH")
_ADDRESS, _IN_SECTION, _DISTANCE = 6, 11, 20
"""The types of COFF's relocations."""
_UNSUPPORTED = 0xFF

_BYTES, _SYMBOL_TABLE, _STRING_TABLE, _WITH_ADDENDS = 1, 2, 3, 4
_LOCAL, _GLOBAL, _WEAK = 0, 1, 2
_COMMON = 0xFFF2
_EM_386 = 3
_ELF_HEADER = struct.Struct("<16sHH5I6H")


def is_coff_object(head: bytes) -> bool:
    """Whether these are the first bytes of an object for Windows, be it for another CPU."""
    if len(head) < coff.HEADER.size:
        return False
    cpu, *_, optional_size, _ = coff.HEADER.unpack_from(head)
    return head.startswith(_UNUSUAL) or ((cpu == coff.I386 or cpu in coff.OTHER_CPUS) and not optional_size)


def is_import_note(head: bytes) -> bool:
    """Whether a member of a library only says which DLL has a name. `head` has its first NOTE_SIZE bytes."""
    if head.startswith(_UNUSUAL) or not is_coff_object(head):
        return head.startswith(_UNUSUAL + b"\0\0")
    names = range(coff.HEADER.size, len(head), _SECTION_ROW)[: coff.HEADER.unpack_from(head)[1]]
    return any(head.startswith(b".idata$", start) for start in names)


def as_elf(data: bytes, what: object) -> bytes:
    """Return the ELF that says what a COFF object says. Damage may raise any exception."""
    return _Rewriter(_tables_of(data, what), data).elf()


def _tables_of(data: bytes, what: object) -> CoffTables:
    is_large = data.startswith(_UNUSUAL)
    if is_large and data[12:28] != _LARGE_FORMAT:
        raise InputError(f"{what} has no machine code: compile it without /GL")
    if is_large:
        _, _, cpu, _, _, count, symbols, symbol_count = _LARGE_HEADER.unpack_from(data)
    else:
        cpu, count, _, symbols, symbol_count, _, _ = coff.HEADER.unpack_from(data)
    if cpu != coff.I386:
        name = coff.OTHER_CPUS.get(cpu, f"CPU number {cpu:#x}")
        raise InputError(f"{what} is a Windows object for {name}, which no machine here runs")
    if count > _MOST_SECTIONS:
        raise InputError(f"{what} has more than the limit of {_MOST_SECTIONS:,} sections")
    start = _LARGE_HEADER.size if is_large else coff.HEADER.size
    return CoffTables(data, range(start, start + count), range(symbols, symbols + symbol_count), is_large)


class _Rewriter:
    """Builds the ELF. Each section keeps its number, and the ELF's own tables follow them."""

    def __init__(self, tables: CoffTables, data: bytes) -> None:
        self._tables = tables
        self._data = data
        self._symbols = {each.number: each for each in tables.symbols()}
        self._numbers = {number: index for index, number in enumerate(self._symbols, 1)}
        """The index that each symbol has in the ELF."""
        self._strings = bytearray(1)
        self._body = bytearray(_ELF_HEADER.size)
        self._headers = [bytes(40)]
        starts = defaultdict(set)
        for each in self._symbols.values():
            if each.is_function or each.kind == coff.EXTERNAL:
                starts[each.section].add(each.value)
        named = (each for each in self._symbols.values() if each.section > 0 and not each.is_of_section)
        self._named = {(each.section, each.value): each.number for each in named}
        """The number of the symbol at each place that has one."""
        self._variables: dict[int, list[int]] = defaultdict(list)
        """The offsets of the symbols in each section of data."""
        for section, offset in sorted(self._named):
            if tables.sections[section - 1].content != "code":
                self._variables[section].append(offset)
        self._starts = {section: sorted(offsets) for section, offsets in starts.items()}

    def elf(self) -> bytes:
        """Return the file's bytes."""
        sections = self._tables.sections
        loaded = [(number, each) for number, each in enumerate(sections, 1) if _is_wanted(each)]
        for each in sections:
            self._add_own_section(each)
        symbol_table = len(self._headers)
        mark = struct.pack("<IIIBBH", self._name(COFF_MARK), 0, 0, 0, 0, ABSOLUTE)
        rows = b"".join((bytes(16), *map(self._symbol_row, self._symbols.values()), *self._template_rows(), mark))
        self._add_section(".symtab", _SYMBOL_TABLE, rows, link=symbol_table + 1)
        self._headers.append(b"")  # The strings go here, once the last name is among them.
        for number, each in loaded:
            if each.relocation_count:
                self._add_section(".rela", _WITH_ADDENDS, b"".join(self._relocations(number)), symbol_table, number)
        self._add_section("", _STRING_TABLE, bytes(self._strings))
        self._headers[symbol_table + 1] = self._headers.pop()
        fields = (1, _EM_386, 1, 0, 0, len(self._body), 0, _ELF_HEADER.size, 0, 0, 40, len(self._headers))
        _ELF_HEADER.pack_into(self._body, 0, MAGIC + b"\1\1\1", *fields, symbol_table + 1)
        return bytes(self._body) + b"".join(self._headers)

    def _name(self, name: str) -> int:
        if not name:
            return 0
        self._strings += name.encode() + b"\0"
        return len(self._strings) - len(name.encode()) - 1

    def _add_section(
        self,
        name: str,
        type: int,
        contents: bytes | int,
        link: int = 0,
        info: int = 0,
        flags: int = 0,
        alignment: int = 1,
    ) -> None:
        """For a section that has no bytes, `contents` is its size."""
        size = contents if isinstance(contents, int) else len(contents)
        row = (self._name(name), type, flags, 0, len(self._body), size, link, info, alignment, 0)
        self._headers.append(struct.pack("<10I", *row))
        if not isinstance(contents, int):
            self._body += contents
        if len(self._body) > 4 * len(self._data) + _ELF_HEADER.size:
            raise ValueError("its sections overlap")

    def _add_own_section(self, section: CoffSection) -> None:
        name = section.name.partition("$")[0]  # What follows only orders the parts of one section.
        flags = 0
        if not section.flags & _NOT_LOADED:
            flags = ALLOCATED | (THREAD_LOCAL if name == ".tls" else 0)
            flags |= {"code": EXECUTABLE, "mixed": EXECUTABLE | WRITABLE, "variable": WRITABLE}.get(section.content, 0)
        alignment = 1 << ((section.flags >> 20 & 15) or 5) - 1
        if section.flags & coff.IS_BLANK and not section.offset:
            self._add_section(name, NO_BYTES, section.size, flags=flags, alignment=alignment)
        else:
            contents = self._tables.contents(section) if _is_wanted(section) else b""
            self._add_section(name, _BYTES, contents, flags=flags, alignment=alignment)

    def _symbol_row(self, symbol: CoffSymbol) -> bytes:
        name = source_name(symbol.name).removeprefix(IMPORT_SLOT)
        is_local = symbol.kind in (coff.STATIC, coff.LABEL) or name.startswith("@")
        binding = _LOCAL if is_local else _GLOBAL
        if symbol.kind == coff.WEAK:  # It stands for another symbol, unless some object defines it.
            default = self._symbols[int.from_bytes(symbol.more[:4], "little")]
            if default.section > 0:
                symbol, binding = default._replace(is_function=symbol.is_function or default.is_function), _WEAK
        type, size, section = 0, 0, symbol.section
        if section > 0:
            type, size = self._type_and_size(symbol)
            if binding == _GLOBAL and self._tables.sections[section - 1].flags & _IS_SHARED:
                binding = _WEAK
        elif section:
            section = ABSOLUTE
        elif symbol.value:
            type, size, section = OBJECT, symbol.value, _COMMON
        is_nameless = type == SECTION or symbol.name.startswith(".weak.")
        row = (self._name("" if is_nameless else name), symbol.value, size, binding << 4 | type, 0, section)
        return struct.pack("<IIIBBH", *row)

    def _type_and_size(self, symbol: CoffSymbol) -> tuple[int, int]:
        """COFF gives no sizes. A function reaches to the next one, and the linker works out those of variables."""
        section = self._tables.sections[symbol.section - 1]
        if symbol.is_of_section:
            return SECTION, 0
        if section.content not in ("code", "mixed"):
            return OBJECT, 0
        if not symbol.is_function and symbol.kind != coff.EXTERNAL:
            return 0, 0
        starts = self._starts.get(symbol.section, [])
        later = starts[bisect_right(starts, symbol.value) :][:1]
        return FUNCTION, max(min([*later, section.size]) - symbol.value, 0)

    def _fields(self, section: CoffSection) -> Iterator[tuple[int, int, int, int]]:
        """Yield the offset, the symbol's number, the type and the addend of each of a section's relocations."""
        start, count = section.relocations, section.relocation_count
        if section.flags & _MANY_RELOCATIONS:  # The first row then has their number.
            start, count = start + _RELOCATION.size, _RELOCATION.unpack_from(self._data, start)[0] - 1
        contents = self._tables.contents(section)
        for row in range(start, start + count * _RELOCATION.size, _RELOCATION.size):
            offset, number, kind = _RELOCATION.unpack_from(self._data, row)
            if kind:
                yield offset, number, kind, int.from_bytes(contents[offset : offset + 4], "little", signed=True)

    def _template_rows(self) -> Iterator[bytes]:
        """Yield the symbol of a literal for each template from which a function fills a local array.

        MinGW's GCC leaves these among the variables, with no symbol. They are the places there that are only copied.
        """
        sections = self._tables.sections
        is_copied = dict.fromkeys(self._named, False)
        for code in (each for each in sections if each.content == "code" and _is_wanted(each)):
            contents, fields = self._tables.contents(code), list(self._fields(code))
            calls = {offset for offset, number, _, _ in fields if self._symbols[number].name == "_memcpy"}
            for offset, number, kind, addend in fields:
                symbol = self._symbols[number]
                if kind == _ADDRESS and symbol.is_of_section and sections[symbol.section - 1].name == ".data":
                    place = symbol.section, addend
                    is_copied[place] = is_copied.get(place, True) and is_source_of_copy(contents, offset, calls)
        for (section, offset), is_template in is_copied.items():
            if is_template:
                yield struct.pack("<IIIBBH", self._name(f"@{offset}"), offset, 0, OBJECT, 0, section)

    def _ends_of_arrays(self, number_of_code: int) -> dict[int, tuple[int, int]]:
        """Return the array's section and offset for each field of some code that points just outside an array."""
        sections = self._tables.sections
        code, functions = sections[number_of_code - 1], self._starts.get(number_of_code, [])
        places: dict[tuple[int, int], dict[int, int]] = defaultdict(dict)
        for offset, number, kind, addend in self._fields(code):
            if kind == _ADDRESS and self._symbols[number].is_of_section:
                places[bisect_right(functions, offset), self._symbols[number].section][offset] = addend
        contents = self._tables.contents(code)
        found: dict[int, tuple[int, int]] = {}
        for (_, section), fields in places.items():
            starts = [*self._variables[section], sections[section - 1].size]
            found |= {field: (section, start) for field, start in arrays_ended(contents, fields, starts).items()}
        return found

    def _relocations(self, section_number: int) -> Iterator[bytes]:
        section = self._tables.sections[section_number - 1]
        ends = self._ends_of_arrays(section_number) if section.content == "code" else {}
        for offset, number, kind, addend in self._fields(section):
            if offset in ends:
                number, addend = self._named[ends[offset]], addend - ends[offset][1]
            type = _UNSUPPORTED
            if kind == _DISTANCE:
                type, addend = x86_linking.RELATIVE, addend - 4
            elif kind == _ADDRESS and self._symbols[number].name.startswith(IMPORT_SLOT):
                type = x86_linking.THROUGH_SLOT
            elif kind == _ADDRESS or (kind == _IN_SECTION and section.flags & _NOT_LOADED):
                type = x86_linking.ABSOLUTE
            yield struct.pack("<IIi", offset, self._numbers[number] << 8 | type, addend)


def _is_wanted(section: CoffSection) -> bool:
    """Say whether a section is loaded, or has DWARF."""
    return not section.flags & _NOT_LOADED or section.name.startswith(".debug_")
