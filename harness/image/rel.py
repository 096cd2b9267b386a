"""REL files, which are the modules that a GameCube or Wii game loads and links as it runs."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ..platforms.convention import round_up
from ..platforms.fields import Base
from ..platforms.gamecube import DEVELOPMENT_RAM, GAMECUBE, MODULES
from ..support import files
from ..support.errors import InputError
from .image import Image
from .sections import Content, Section, content_by_name
from .symbols import Symbol, Symbols

_HEADER = struct.Struct(">12I")
_HEADER_SIZES = {1: 0x40, 2: 0x48, 3: 0x4C}
"""By the version of the format."""
_MOST_SECTIONS = 255
_RELOCATION = struct.Struct(">HBBI")
_PASS, _NEXT_SECTION, _END, _MARK = 201, 202, 203, 204
"""The types of relocation that only RELs have. None of them changes a byte."""
_MAIN_PROGRAM = 0
_EXECUTABLE = 1
_ALIGNMENT = 32
_ABSENT = range(DEVELOPMENT_RAM.stop, DEVELOPMENT_RAM.stop + 0x40_0000, 0x10)
"""The places in modules that are not loaded are bound to these addresses, where there is no memory."""


class _Header(NamedTuple):
    """The part of a header that every version has."""

    number: int
    next: int
    previous: int
    section_count: int
    section_table: int
    name_offset: int
    name_size: int
    version: int
    blank_size: int
    relocations: int
    import_table: int
    import_table_size: int


class _Relocation(NamedTuple):
    """One place to fill in, and what it is to lead to."""

    section: int
    offset: int
    type: int
    module: int
    target_section: int
    addend: int


def is_rel(start: bytes) -> bool:
    """Say whether these are the first bytes of a REL. It has no magic, but its header must make sense."""
    if len(start) < _HEADER.size:
        return False
    header = _Header(*_HEADER.unpack_from(start))
    has_table = header.section_table == _HEADER_SIZES.get(header.version)
    return has_table and header.number != _MAIN_PROGRAM and 0 < header.section_count <= _MOST_SECTIONS


class _Module:
    """One REL, laid out from an address on. Damage may raise any exception."""

    def __init__(self, what: str, data: bytes, address: int) -> None:
        self.what = what
        self._data = data
        self.header = header = _Header(*_HEADER.unpack_from(data))
        self.spans: dict[int, range] = {}
        """The addresses of each section, by its number."""
        self.bytes: dict[int, bytearray] = {}
        self._code: list[int] = []
        self.end = address
        for number in range(header.section_count):
            offset, size = struct.unpack_from(">2I", data, header.section_table + 8 * number)
            if size:
                self._add_section(number, offset, size)

    def _add_section(self, number: int, flagged_offset: int, size: int) -> None:
        offset = flagged_offset & ~_EXECUTABLE
        if offset and offset + size > len(self._data):
            raise ValueError(f"section {number} ends after the file")
        start = round_up(self.end, _ALIGNMENT) + offset % _ALIGNMENT
        self.end = start + size
        if self.end > MODULES.stop:
            raise InputError(f"with {self.what}, the RELs take more than the limit of {len(MODULES) >> 20} MiB")
        self.spans[number] = range(start, self.end)
        if offset:
            self.bytes[number] = bytearray(self._data[offset : offset + size])
        if flagged_offset & _EXECUTABLE:
            self._code.append(number)

    def relocations(self) -> Iterator[_Relocation]:
        """Yield its relocations. They are listed by the module that they lead to, each as a step from the last."""
        header = self.header
        table = self._data[header.import_table : header.import_table + header.import_table_size]
        if len(table) < header.import_table_size:
            raise ValueError("the table of imports ends after the file")
        left = len(self._data) // _RELOCATION.size
        for module, at in struct.iter_unpack(">2I", table):
            section = offset = type = 0
            while type != _END:
                step, type, target_section, addend = _RELOCATION.unpack_from(self._data, at)
                at, offset, left = at + _RELOCATION.size, offset + step, left - 1
                if left < 0:
                    raise ValueError("the lists of relocations overlap")
                if type == _NEXT_SECTION:
                    section, offset = target_section, 0
                elif type not in (0, _PASS, _END, _MARK):
                    yield _Relocation(section, offset, type, module, target_section, addend)

    def apply(self, relocation: _Relocation, target: int) -> None:
        """Make a relocation's place lead to an address."""
        field, data = GAMECUBE.linking.FIELDS.get(relocation.type), self.bytes.get(relocation.section, bytearray())
        if field is None or field.base is Base.GLOBAL_POINTER:
            raise InputError(f"{self.what} has a relocation of type {relocation.type}, which is not supported")
        value = field.value(target, self.spans[relocation.section].start + relocation.offset, 0)
        if relocation.offset + field.size > len(data) or not field.fits(value):
            raise ValueError(f"a relocation in section {relocation.section} cannot be made")
        GAMECUBE.linking.store(field, data, relocation.offset, GAMECUBE.byte_order, value)

    def _is_list_of_routines(self, number: int) -> bool:
        """Say whether a section, once linked, has only pointers to code and then a null one."""
        data = self.bytes[number]
        pointers = [int.from_bytes(data[at : at + 4]) for at in range(0, len(data) - 4, 4)]
        in_code = all(not pointer or any(pointer in self.spans[code] for code in self._code) for pointer in pointers)
        return len(data) >= 4 and not any(data[-4:]) and in_code

    def section_numbers(self) -> dict[str, int]:
        """Return the number of each section by its name. A REL has no names, but linkers keep to one order."""
        blank = [number for number in self.spans if number not in self.bytes]
        data = [number for number in self.bytes if number not in self._code and number > max(self._code, default=0)]
        names = dict(zip((".text", ".init"), reversed(self._code), strict=False))
        names |= dict(zip((".bss",), blank, strict=False))
        for name in (".ctors", ".dtors"):
            if data and self._is_list_of_routines(data[0]):
                names[name] = data.pop(0)
        if data:  # A lone section may be either, and a symbol file will use only the right name.
            names |= {".rodata": data[-2:][0], ".data": data[-1]}
        return names

    def sections(self) -> Iterator[Section]:
        """Yield its sections."""
        numbers = self.section_numbers()
        for number, span in self.spans.items():
            names = [name for name, each in numbers.items() if each == number]
            content: Content = content_by_name(names[0]) if len(names) == 1 else "mixed"
            yield Section(
                names[-1] if names else f"section{number}", span, content if number in self.bytes else "blank"
            )


def with_modules(image: Image, rels: Mapping[str, tuple[str, bytes]]) -> Image:
    """Return an image with some RELs loaded and linked. Each has its name, what messages call it, and its bytes."""
    modules: dict[str, _Module] = {}
    address = MODULES.start
    for name, (what, data) in rels.items():
        if not is_rel(data):
            raise InputError(f"{what} is not a REL")
        with files.parsing(what):
            modules[name] = _Module(what, data, address)
        address = modules[name].end
    imports = _link(list(modules.values()))
    image = replace(image, segments=list(image.segments), sections=list(image.sections), modules=dict(image.modules))
    image.imports = {**image.imports, **imports}
    image.symbols = Symbols([*image.symbols, *(Symbol(name, address) for name, address in imports.items())])
    for name, module in modules.items():
        image.segments += [(module.spans[number].start, bytes(data)) for number, data in module.bytes.items()]
        image.sections += module.sections()
        image.modules[name] = {section: module.spans[number] for section, number in module.section_numbers().items()}
    return image


def _link(modules: list[_Module]) -> dict[str, int]:
    """Make all relocations. Return the names that are given to the places in other modules, with their addresses."""
    by_number = {module.header.number: module for module in modules}
    imports: dict[str, int] = {}
    for module in modules:
        with files.parsing(module.what):
            for each in module.relocations():
                if each.module == _MAIN_PROGRAM:
                    target = each.addend
                elif each.module in by_number:
                    target = by_number[each.module].spans[each.target_section].start + each.addend & 0xFFFF_FFFF
                else:
                    name = f"rel{each.module}_section{each.target_section}_{each.addend:x}"
                    target = imports.setdefault(name, _ABSENT[len(imports)])
                module.apply(each, target)
    return imports
