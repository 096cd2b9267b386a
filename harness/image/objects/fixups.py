"""The bytes of an object's sections, and its relocations with their whole addends."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from ...platforms.base import Platform
from ...platforms.fields import Base, Field
from ...platforms.linking import Code, Relocation, Scan
from ..elf_rows import SECTION, SymbolRow
from .cutting import CutSection
from .elf_object import ElfObject
from .pieces import Piece

POOL_PREFIX = "..."
"""CodeWarrior gives a name such as `...bss.0` to the start of a section whose data it reaches from there."""


class Fixup(NamedTuple):
    """A relocation with its whole addend."""

    offset: int
    type: int
    field: Field | None
    symbol: int
    addend: int
    bias: int = 0


class Fixups:
    """Reads each section of one object when it is first needed. Damage may raise any exception."""

    def __init__(
        self,
        elf: ElfObject,
        symbols: Sequence[tuple[str, SymbolRow]],
        sections: Mapping[int, CutSection],
        platform: Platform,
    ) -> None:
        self._elf = elf
        self._symbols = symbols
        self._sections = sections
        self._platform = platform
        self._bytes: dict[int, bytes] = {}
        self._relocations: dict[int, list[Relocation]] = {}
        self._fixups: dict[int, list[Fixup]] = {}

    def bytes_of(self, number: int) -> bytes:
        """Return a section's bytes as they are to lie in memory."""
        if number not in self._bytes:
            linking = self._platform.linking
            data, self._relocations[number] = linking.plain_section(
                self._elf.contents(number), self._elf.relocations(number), self._symbol, self._platform.byte_order
            )
            if linking.CODE_ORDER not in (None, self._platform.byte_order):
                # An object has its instructions in the order of data. It is the linker that turns them around.
                turned = bytearray(data)
                for (start, mode), (end, _) in pairwise([*self._sections[number].marks, (len(data), None)]):
                    size = 1 if mode is None else linking.CODE_UNITS[mode]
                    for at in range(start, end if size > 1 else start, size):
                        turned[at : at + size] = data[at : at + size][::-1]
                data = bytes(turned)
            self._bytes[number] = data
        return self._bytes[number]

    def _symbol(self, number: int) -> tuple[str, bool]:
        name, row = self._symbols[number]
        return name, row.is_local

    def of_section(self, number: int) -> list[Fixup]:
        """Return a section's relocations in the order of their offsets."""
        if number not in self._fixups:
            fixups = sorted(self._read_fixups(number), key=lambda fixup: fixup.offset)
            if any(each.field and each.field.base is Base.PLACE and not each.field.unit for each in fixups):
                # A distance in a pool counts from the instruction that uses it, and its addend makes up for that.
                functions = [piece for piece in self._sections[number].named if piece.kind == "function"]
                biases = {each.offset + use.offset: use.bias for each in functions for use in self.scan(each).uses}
                fixups = [
                    each._replace(addend=each.addend + bias, bias=bias)
                    for each in fixups
                    for bias in [biases.get(each.offset, 0)]
                ]
            self._fixups[number] = fixups
        return self._fixups[number]

    def scan(self, function: Piece) -> Scan:
        """Search a function's code for the addresses that it uses."""
        section = self._sections[function.section]
        data = self.bytes_of(function.section)[function.offset : function.offset + section.room_of(function)]
        code = Code(data, function.size, function.offset, section.marks_of(function), self._platform.byte_order, False)
        return self._platform.linking.scan(code)

    def _read_fixups(self, number: int) -> list[Fixup]:
        """Find each relocation's addend. Where the fields hold it, two halves of an address each have a part."""
        linking, data = self._platform.linking, self.bytes_of(number)
        fixups: list[Fixup] = []
        incomplete: dict[int, list[int]] = defaultdict(list)  # by symbol: the upper halves that wait for a lower one
        upper_halves: dict[int, int] = {}
        for offset, type, symbol, addend in self._relocations[number]:
            if type in linking.IGNORED:
                continue
            field = linking.FIELDS.get(type)
            if field is not None and field.from_second_pointer:
                offset -= offset % field.size  # Assemblers differ on which byte of the instruction this names.
            if field is not None and addend is None:
                addend = field.addend(linking.word(field, data, offset, self._platform.byte_order))
                if field.rounding:
                    incomplete[symbol].append(len(fixups))
                    upper_halves[symbol] = addend
                elif field.is_lower_half:
                    for index in incomplete.pop(symbol, ()):
                        fixups[index] = fixups[index]._replace(addend=fixups[index].addend + addend)
                    addend += upper_halves.get(symbol, 0)
                elif field.base is Base.GLOBAL_POINTER and not field.through_slot and self._symbols[symbol][1].is_local:
                    addend += self._elf.global_pointer
            fixups.append(Fixup(offset, type, field, symbol, (addend or 0) + (field.bias if field else 0)))
        return fixups

    def within(self, number: int, span: range) -> list[Fixup]:
        """Return the relocations at some offsets of a section."""
        fixups = self.of_section(number)
        first, last = (bisect_left(fixups, end, key=lambda fixup: fixup.offset) for end in (span.start, span.stop))
        return fixups[first:last]

    def is_by_section(self, symbol: int) -> bool:
        """Whether a symbol tells only the section that a relocation leads to, and not which thing in it."""
        name, row = self._symbols[symbol]
        return row.type == SECTION or not name or name.startswith((".LANCHOR", POOL_PREFIX))

    @cached_property
    def entrances(self) -> dict[int, list[int]]:
        """For each section, the offsets that something refers to, in order. A nameless constant ends at the next."""
        found: dict[int, set[int]] = defaultdict(set)
        for _, row in self._symbols:
            found[row.section].add(row.value)
        for number in self._sections:
            for fixup in self.of_section(number):
                field, row = fixup.field, self._symbols[fixup.symbol][1]
                if field and self.is_by_section(fixup.symbol) and not field.is_lower_half:
                    found[row.section].add(row.value + fixup.addend)
        return {number: sorted(found[number]) for number in self._sections}
