"""A linked program, cut into pieces. Their references are found by reading the code, and by recognising pointers."""

from __future__ import annotations

import re
import struct
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from ...platforms.fields import NEARBY, POINTERS
from ...platforms.linking import Code, Use
from .. import segments
from ..image import Image
from ..sections import Content, Section
from ..symbols import Symbol, SymbolKind, file_stem
from ..variables import text_length
from .cutting import CutSection, Label
from .debug import DebugInfo, Dwarf, program_dwarf
from .helpers import is_branch_label, is_veneer, without_number
from .pieces import Contents, Piece, Reference, absolute
from .unit import UNSIZED_REACH, Target, Unit

_LARGEST_NAMELESS = 0x1000
_SHORTEST_SURE_TEXT = 4
"""Fewer characters than this may well be the start of a table of numbers."""
_WIDE_TEXT = {
    "little": re.compile(rb"(?:[\t\n\r -~]\0){3,}\0\0"),
    "big": re.compile(rb"(?:\0[\t\n\r -~]){3,}\0\0"),
}
"""A string of 16-bit characters, in each byte order."""
_LARGEST_TABLE = 0x4_0000
"""A constant that is larger than this is an asset, and is not searched for pointers."""
_STUB_SIZE = 20
_OFFSET_TABLES = (".got", ".got.plt")


class LinkedUnit(Unit):
    """A linked program with one choice of overlays in memory."""

    def __init__(self, name: str, image: Image, paths: Sequence[Path], kinds: Mapping[str, SymbolKind]) -> None:
        """`paths` are the files that may have its DWARF, and `kinds` what the other build says of each name."""
        super().__init__(name, image.platform, image.convention)
        self.image = image
        self._paths = paths
        self._kinds = kinds
        self._outside: dict[str, Piece] = {}
        self._by_name: dict[str, list[tuple[Symbol, int]]] = defaultdict(list)
        self._cut()

    def _loaded_sections(self) -> list[Section]:
        """Return sections that do not overlap, in order. Where the files list none, each segment and region is one."""
        image = self.image
        listed = [each for each in image.sections if not each.overlay or each.overlay in image.loaded_overlays]
        chosen: list[Section] = []
        for section in listed:
            if section.span and not any(segments.overlap(section.span, each.span) for each in chosen):
                chosen.append(section)
        made_up = [Section("", segments.span(segment), "mixed", is_listed=False) for segment in image.segments]
        for region in self.platform.regions:
            if region.direct == "rw" and not self.platform.library:
                made_up.append(Section("", range(region.start, region.start + region.size), "blank", is_listed=False))
        for section in made_up:
            for span in segments.outside([section.span], [each.span for each in chosen]):
                chosen.append(Section("", span, section.content, is_listed=False))
        return sorted(chosen, key=lambda section: section.span.start)

    def _content(self, section: Section) -> Content:
        region = self.platform.region(self.platform.fold(section.span.start))
        if region is not None and region.is_rom and section.content != "code":
            return "constant"
        latest = self.image.section_at(section.span.start)
        return "constant" if latest is not None and latest.content == "constant" else section.content

    def _cut(self) -> None:
        image = self.image
        self._listed = self._loaded_sections()
        self._starts = [section.span.start for section in self._listed]
        marks = sorted((each for each in image.marks if image.is_loaded(each.overlay)), key=lambda mark: mark.address)
        addresses = [mark.address for mark in marks]
        labels: dict[int, list[Label]] = defaultdict(list)
        for symbol in image.symbols:
            number = self._section_number(symbol.start) if image.symbols.is_present(symbol) else None
            self._by_name[without_number(symbol.name)].append((symbol, -1 if number is None else number))
            is_inner = not symbol.size and symbol.name not in self._kinds and is_branch_label(symbol.name)
            if number is not None and not is_inner and self._listed[number].name not in _OFFSET_TABLES:
                index = bisect_right(addresses, symbol.start)
                file = marks[index - 1].file if index and marks[index - 1].address >= self._starts[number] else ""
                labels[number].append(self._label(symbol, file))
        for number, section in enumerate(self._listed):
            first, last = (bisect_right(addresses, end - 1) for end in (section.span.start, section.span.stop))
            model = Piece("constant", unit=self, section=number, load=self._contents)
            model.file = section.overlay or section.name
            own_marks = [(mark.address, mark.mode) for mark in marks[first:last]]
            self.sections[number] = CutSection(section.name, section.span, self._content(section), model, own_marks)
            self.sections[number].cut(labels[number], self._mode)

    def _label(self, symbol: Symbol, file: str) -> Label:
        kind, mode = symbol.kind, symbol.mode
        if not kind or (kind == "code" and not symbol.exact):
            # A list of symbols may call all of a ROM code, since it is all in one section.
            kind = self._kinds.get(symbol.name) or kind or ("code" if mode else "")
        if kind == "code" and self.image.read(symbol.start, 1) is None:
            kind = ""
        start = symbol.start if kind in ("code", "") else symbol.address
        return Label(symbol.name, start, symbol.size, kind, symbol.is_static, mode, symbol.file or file)

    def _mode(self, label: Label) -> int:
        symbol = next(each for each, _ in self._by_name[without_number(label.name)] if each.start == label.offset)
        return self.image.entry(symbol) & self.platform.mode_bits

    def _section_number(self, address: int) -> int | None:
        number = bisect_right(self._starts, address) - 1
        return number if number >= 0 and address in self._listed[number].span else None

    @cached_property
    def occupied(self) -> list[range]:
        """The addresses that the program is known to use, in any overlay."""
        spans = [section.span for section in self.image.sections] + [
            segments.span(each) for each in self.image.segments
        ]
        for number, section in self.sections.items():
            if not self._listed[number].is_listed and section.named:
                last = section.named[-1]
                spans.append(range(section.named[0].offset, last.offset + min(last.size, _LARGEST_NAMELESS)))
        return spans

    @cached_property
    def pointed_to(self) -> set[int]:
        """The addresses in the program that its named pieces refer to. It takes reading all of them."""
        pieces = (piece for section in self.sections.values() for piece in section.named)
        references = (each for piece in pieces for each in piece.contents.references)
        return {each.target.offset + each.addend for each in references if each.target.unit is self}

    # Names.

    def find(self, name: str, file: str = "") -> Target | None:
        """Return what has a name. A static one is found if it is the only one, or the only one of `file`."""
        found = self._by_name.get(without_number(name), [])
        found = [each for each in found if each[1] >= 0] or found
        if len({symbol.start for symbol, _ in found}) > 1:
            of_file = [each for each in found if file and file_stem(each[0].file) == file_stem(file)]
            found = of_file or [each for each in found if not each[0].is_static]
        if len({symbol.start for symbol, _ in found}) != 1:
            return None
        symbol, number = found[0]
        piece = self.sections[number].holding(symbol.start) if number >= 0 else None
        if piece is not None:
            return piece, symbol.start - piece.offset + (piece.mode if symbol.start == piece.offset else symbol.mode)
        return self._outside.setdefault(symbol.name, absolute(symbol.address, symbol.name)), 0

    def mentions(self, name: str) -> bool:
        """Whether it has a symbol of this name."""
        return name in self._by_name

    def named_at(self, address: int) -> Piece | None:
        """Return the named piece that holds an address."""
        number = self._section_number(address)
        return None if number is None else self.sections[number].holding(address)

    def piece_at(self, address: int) -> Piece | None:
        """Return the piece that holds an address. Between named ones, that is all of the gap."""
        number = self._section_number(address)
        if number is None:
            return None
        section, listed = self.sections[number], self._listed[number]
        named = section.holding(address)
        if not listed.is_listed and listed.content == "blank":
            return named if named and (named.is_sized or address - named.offset < _LARGEST_NAMELESS) else None
        return named or section.nameless(
            "constant" if section.content in ("code", "constant") else "variable", section.gap(address)
        )

    @cached_property
    def _dwarf(self) -> Dwarf | None:
        return next(filter(None, map(program_dwarf, self._paths)), None)

    def debug(self, function: Piece) -> DebugInfo | None:
        """Return the DWARF of the program, or else that of its symbol files."""
        if self._dwarf is None:
            return None
        return DebugInfo(self._dwarf, function.offset - self.image.module.start)

    # From addresses to pieces.

    def _read(self, address: int, size: int) -> bytes:
        return self.image.read(address, size) or b""

    def _code(self, data: bytes, size: int, address: int, marks: Sequence[tuple[int, int | None]]) -> Code:
        order, code = self.platform.byte_order, self.image.code
        first, second = code.global_pointer, code.second_global_pointer
        base = max((each.span.start for each in self._listed if each.name in _OFFSET_TABLES), default=0)
        return Code(data, size, address, marks, order, True, first, self._offset_table, second, base)

    @cached_property
    def _offset_table(self) -> range:
        parts = [section.span for section in self._listed if section.name in _OFFSET_TABLES]
        return range(parts[0].start, parts[-1].stop) if parts else range(0)

    @cached_property
    def _imports(self) -> dict[int, str]:
        """The name of each import, by its address. One that a symbol file has added comes before its own."""
        names = {address: name for name, address in self.image.imports.items()}
        return names | {
            each.address: each.name for each in self.image.symbols if each.address in names and not each.size
        }

    def _callee(self, pointer: int) -> Target:
        """Return the function that a call leads to, past any linker's stub."""
        address = self.platform.code_address(pointer)
        named = self.named_at(address)
        if named is None or not named.is_sized or is_veneer(named.name):
            # The last stub of a segment may be shorter than the longest.
            data = next(filter(None, (self._read(address, size) for size in range(_STUB_SIZE, 0, -2))), b"")
            stub = self.platform.linking.stub(self._code(data, _STUB_SIZE, address, [(0, 0)]))
            if stub is not None and (named is None or named.offset != address or is_veneer(named.name)):
                pointer = stub.target
                if not stub.field.is_branch:
                    pointer = self.image.code.number(stub.target, self.platform.pointer_size)
                address = self.platform.code_address(pointer)
                named = self.named_at(address)
        # What is called in the middle of a function with no size is rather the next one, which has no name.
        is_in_function = named is not None and named.kind == "function" and (named.is_sized or named.offset == address)
        if named is not None and (is_in_function or not self._read(address, 1)):
            return named, pointer - named.offset
        number = self._section_number(address)
        if number is None or not self._read(address, 1):
            return self._unknown(pointer)
        function = self.sections[number].nameless_function(address, pointer - address)
        if named is not None and named.offset == address:
            function.names, function.is_local = named.names, named.is_local  # Its symbol did not say that it is code.
        return function, pointer - address

    def _unknown(self, address: int) -> Target:
        if address in self._imports:
            return self.find(self._imports[address]) or (absolute(address), 0)
        return self._outside.setdefault(hex(address), absolute(address)), 0

    def _pointee(self, address: int, size: int = 0) -> Target | None:
        """Return what a number points to, or None if the program has nothing there. `size` bytes are loaded from it."""
        if address in self._imports:
            return self._unknown(address)
        number = self._section_number(address)
        if number is None:
            return None
        section = self.sections[number]
        named = section.holding(address)
        is_known = self._listed[number].is_listed or section.content != "blank"
        if named is not None and (is_known or named.is_sized or address - named.offset < UNSIZED_REACH):
            return named, address - named.offset
        if not is_known:
            return None
        mode = address & self.platform.mode_bits
        # On a CPU with modes, data lies amid code, and only a mark or a mode bit tells them apart.
        is_told = section.marks or mode or not self.platform.mode_bits
        if is_told and section.content == "code" and section.is_code(address) and not self._text(address):
            return section.nameless_function(address - mode, mode), mode
        return self._nameless_data(section, address, size)

    def _nameless_data(self, section: CutSection, address: int, size: int) -> Target:
        gap = section.gap(address)
        if address in self._offset_table:
            return section.nameless("constant", range(address, address + self.platform.pointer_size)), 0
        is_constant = section.content in ("code", "constant")
        known = self._jump_table_size(address) or self._text(address) or self._wide_text(address, gap.stop)
        if size and (is_constant or section.content == "mixed"):
            known = max(known, size)
        if not known and not is_constant:
            variable = section.nameless("variable", gap)
            return variable, address - gap.start
        constant = section.nameless("constant", range(address, min(gap.stop, address + (known or _LARGEST_NAMELESS))))
        constant.is_open = not known
        return constant, 0

    def _text(self, address: int) -> int:
        """Return the size of the C string at an address, or 0 if there is none for sure."""
        length = text_length(self.image, address)
        return length + 1 if length >= _SHORTEST_SURE_TEXT else 0

    def _wide_text(self, address: int, end: int) -> int:
        """Return the size of the string of 16-bit characters at an address, or 0 if none stops before `end`."""
        found = _WIDE_TEXT[self.platform.byte_order].match(self._read(address, min(end - address, _LARGEST_NAMELESS)))
        return found.end() if found else 0

    def _jump_table_size(self, address: int) -> int:
        """Return how many bytes at an address are pointers into the middle of one function."""
        size = self.platform.pointer_size
        function = self.named_at(self.image.code.number(address, size))
        if function is None or function.kind != "function" or address % size:
            return 0
        inside = range(function.offset + self.platform.shortest_instruction, function.offset + function.size)
        end = address
        while self.image.code.number(end, size) in inside:
            end += size
        return end - address

    # References.

    def _contents(self, piece: Piece) -> Contents:
        section = self.sections[piece.section]
        if piece.kind != "function":
            data = self._read(piece.offset, piece.size)
            tail = b""
            if not piece.names and piece.kind == "constant" and section.name not in _OFFSET_TABLES:
                end = piece.offset + piece.size
                tail = self._read(end, min(section.next_start(piece.offset) - end, UNSIZED_REACH))
            return Contents(data, tuple(self._pointers(piece, data)), tail)
        data = self._read(piece.offset, section.room_of(piece)) or self._read(piece.offset, piece.size)
        if not data:
            return Contents(problem="is not in the file")
        code = self._code(data, piece.size, piece.offset, section.marks_of(piece))
        plain = self.platform.linking.plain_function(
            code, lambda at: self.image.code.number(at, self.platform.pointer_size)
        )
        if plain is None:
            return Contents(data[: piece.size], problem="has a position-independent jump table: use its object")
        data = plain
        scan = self.platform.linking.scan(replace(code, data=data))
        found = (self._reference(piece, use, scan.end) for use in scan.uses)
        references = {each.offset: each for each in found if each is not None}
        return Contents(data[: scan.end], tuple(references[offset] for offset in sorted(references)), b"", scan.problem)

    def _reference(self, function: Piece, use: Use, size: int) -> Reference | None:
        if 0 <= use.target - function.offset < size:
            return Reference(use.offset, use.field, function, use.target - function.offset, use.bias)
        found = self._callee(use.target) if use.field.is_branch else self._pointee(use.target, use.size)
        if use.is_guess and (found is None or _is_inside_function(found)):
            return None
        target, addend = found or self._unknown(use.target)
        guessed = use.target if use.is_guess else None
        nearby = () if use.field is NEARBY else self._nearby(target)
        if use.offsets and target.unit is self:
            nearby = self.sections[target.section].pooled_with(target, addend, use.offsets) or nearby
        return Reference(use.offset, use.field, target, addend, use.bias, guessed, nearby)

    def _nearby(self, target: Piece) -> tuple[Piece, ...]:
        if target.unit is not self or target.kind == "function" or not target.lasting_names:
            return ()
        section = self.sections[target.section]
        if not target.is_sized:
            return section.neighbours(target, -1, UNSIZED_REACH - target.size)
        if not self.anchor_reach:
            return ()
        # A block that is reached from one anchor is never more than one file's.
        files = {target.file, section.model.file}
        after = section.neighbours(target, -1, self.anchor_reach - target.size)
        block = takewhile(lambda each: each.file in files or target.file == section.model.file, after)
        return tuple(each for each in block if each.is_sized)

    def _pointers(self, piece: Piece, data: bytes) -> Iterator[Reference]:
        """Yield a reference for each word of some data that looks like a pointer."""
        size = self.platform.pointer_size
        if len(data) > _LARGEST_TABLE or (not piece.names and self._text(piece.offset) == len(data)):
            return
        skipped = -piece.offset % size
        layout = {"little": "<", "big": ">"}[self.platform.byte_order] + {4: "I", 8: "Q"}[size]
        is_jump_table = not piece.names and self._jump_table_size(piece.offset) > 0
        is_sure = is_jump_table or self.sections[piece.section].name in _OFFSET_TABLES
        words = data[skipped:]
        for index, (number,) in enumerate(struct.iter_unpack(layout, words[: len(words) // size * size])):
            found = self._pointee(number) if self._starts[0] <= number else None
            if found is None or (_is_inside_function(found) and not is_jump_table and not piece.is_literal):
                continue
            if is_sure or piece.names or _is_start(found):
                yield Reference(skipped + index * size, POINTERS[size], *found, guessed=None if is_sure else number)


def _is_inside_function(target: Target) -> bool:
    piece, addend = target
    return piece.kind == "function" and addend not in (0, piece.mode)


def _is_start(target: Target) -> bool:
    piece, addend = target
    return addend == piece.mode and not piece.is_open
