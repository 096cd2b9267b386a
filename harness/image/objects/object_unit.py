"""A relocatable ELF, cut into pieces. Its relocations become their references."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache

from ...platforms.base import Platform
from ...platforms.fields import Base
from ...platforms.linking import Mark, Use
from ...support import files
from ...support.errors import InputError
from ..elf_rows import FILE, FUNCTION, KINDS, SECTION
from ..elf_tables import ASSEMBLERS_OWN, content_of
from .cutting import CutSection, Label
from .debug import DebugInfo, Dwarf, object_dwarf
from .elf_object import ABSOLUTE, ALLOCATED, NO_BYTES, STRINGS, THREAD_LOCAL, ElfObject
from .fixups import POOL_PREFIX, Fixup, Fixups
from .helpers import without_number
from .pieces import Contents, Piece, Reference, absolute, slot_for
from .unit import UNSIZED_REACH, Target, Unit

_OFFSET_TABLE = "_GLOBAL_OFFSET_TABLE_"
_LITERAL_POOLS = (".lit4", ".lit8")
_LONGEST_TAIL = 0x400
_LARGEST_ELEMENT = 8
"""How far before an array a loop may start its pointer, which then seems to lead to a nameless constant."""
_PADDING = 16
_DWARFS_KEPT = 16
"""How far apart two objects may be and still be neighbours, to which a pointer just outside the other leads."""


class ObjectUnit(Unit):
    """One object. A piece's bytes and references are read when they are first needed."""

    def __init__(self, name: str, what: str, data: bytes, platform: Platform, renames: Mapping[str, str]) -> None:
        """`what` names the file in messages, and `renames` has other names for some of its symbols."""
        self._what = what
        with files.parsing(what):
            self._elf = ElfObject(data, what, platform)
            self._symbols = [(renames.get(symbol, symbol), row) for symbol, row in self._elf.symbols]
            marks = platform.compiler_marks
            names = [*(each for each, _ in self._symbols), *map(self._elf.section_name, range(len(self._elf.sections)))]
            convention = next((marks[each] for each in names if each in marks), platform.elf_convention)
            super().__init__(name, platform, convention)
            self._cut()
        self._fixups = Fixups(self._elf, self._symbols, self.sections, platform)
        self._anchored: dict[int, bool] = {}
        self._outside: dict[int, Piece] = {}
        self._slots: dict[Target, Piece] = {}

    def _cut(self) -> None:
        labels: dict[int, list[Label]] = defaultdict(list)
        marks: dict[int, list[Mark]] = defaultdict(list)
        known_marks = self.platform.linking.MARKS
        for name, row in self._symbols:
            if name[:2] in known_marks:
                marks[row.section].append((row.value, known_marks[name[:2]]))
            elif name and row.type not in (SECTION, FILE) and not name.startswith((*ASSEMBLERS_OWN, "$", POOL_PREFIX)):
                mode = row.value & self.platform.mode_bits if row.type == FUNCTION else 0
                label = Label(name, row.value - mode, row.size, KINDS.get(row.type, ""), row.is_local, mode, "")
                labels[row.section].append(label)
        for number, header in enumerate(self._elf.sections):
            has_code = any(label.kind == "code" for label in labels[number])
            # An assembler gives no flags to a section whose name it does not know, and a linker script takes it anyway.
            is_for_memory = header.flags & ALLOCATED or any(not label.is_local for label in labels[number])
            if not number or not is_for_memory or header.flags & THREAD_LOCAL:
                continue
            if header.size > files.LARGEST_FILE:
                raise InputError(f"{self._what} has a section larger than the limit of {files.LARGEST_FILE >> 20} MiB")
            name = self._elf.section_name(number)
            content = "blank" if header.type == NO_BYTES else content_of(name, header.flags, has_code)
            model = Piece("constant", unit=self, file=self.name, section=number, load=self._load)
            model.alignment = max(header.alignment, 1)
            in_order = sorted(marks[number], key=lambda mark: mark[0])
            self.sections[number] = CutSection(name, range(header.size), content, model, in_order)
            self.sections[number].cut((each for each in labels[number] if each.offset <= header.size), _own_mode)

    # Names.

    @cached_property
    def _defined(self) -> dict[str, int]:
        """The index of each symbol that it defines, by its name. A global hides a static one."""
        return {
            name: index for index, (name, row) in enumerate(self._symbols) if name and row.section and row.type != FILE
        }

    @cached_property
    def _mentioned(self) -> frozenset[str]:
        return frozenset(without_number(name) for name, _ in self._symbols)

    def find(self, name: str, file: str = "") -> Target | None:
        """Return what it defines under a name."""
        if name not in self._defined:
            return None
        with files.parsing(self._what):
            return self._target(self._defined[name], 0, is_branch=False)

    def mentions(self, name: str) -> bool:
        """Whether it has a symbol of this name, defined or not."""
        return name in self._mentioned

    # Pieces keep their units alive, and parsed DWARF is most of a unit's memory. So only the latest few keep theirs.
    @lru_cache(maxsize=_DWARFS_KEPT)  # noqa: B019
    def _dwarf(self) -> Dwarf | None:
        try:
            with files.parsing(self._what):
                return object_dwarf(self._elf, self.platform)
        except InputError:
            return None  # The code can be checked without it.

    def debug(self, function: Piece) -> DebugInfo | None:
        """Return its DWARF, if it has any."""
        dwarf = self._dwarf()
        if dwarf is None or function.section not in dwarf.addresses:
            return None
        return DebugInfo(dwarf, dwarf.addresses[function.section] + function.offset)

    # From relocations to pieces.

    def _piece_at(self, number: int, offset: int, is_branch: bool) -> Piece:
        """Return the piece that holds an offset. One just outside the section is taken to the nearest end."""
        section = self.sections[number]
        offset = max(0, min(offset, len(section.span) - 1))
        named = section.holding(offset)
        if named is not None:
            return named
        gap = section.gap(offset)
        if is_branch or (section.content == "code" and section.is_code(offset)):
            mode = section.mode_at(offset) or 0
            return section.nameless_function(self.platform.code_address(offset), mode)
        if self._elf.sections[number].flags & STRINGS and self._elf.sections[number].entry_size == 1:
            data = self._fixups.bytes_of(number)
            start = max(gap.start, data.rfind(b"\0", 0, offset) + 1)
            return section.nameless("constant", range(start, data.find(b"\0", offset) + 1 or gap.stop))
        entrances = self._fixups.entrances[number]
        index = bisect_right(entrances, offset)
        span = range(max([gap.start, *entrances[:index][-1:]]), min([gap.stop, *entrances[index : index + 1]]))
        if (
            section.content in ("code", "constant")
            or section.name in _LITERAL_POOLS
            or self._is_jump_table(number, span)
            or (section.content == "variable" and self._is_only_loaded(number, gap))
        ):
            return section.nameless("constant", span)
        return section.nameless("variable", gap)

    def _is_only_loaded(self, number: int, span: range) -> bool:
        """Whether nothing can store to some nameless bytes. GCC keeps float literals among the small variables."""
        linking, order = self.platform.linking, self.platform.byte_order
        for each in self.sections:
            for fixup in self._fixups.of_section(each):
                row, field = self._symbols[fixup.symbol][1], fixup.field
                if row.section != number or row.value + fixup.addend not in span:
                    continue
                if field is None or not field.unit:
                    return False
                if not linking.only_loads(linking.word(field, self._fixups.bytes_of(each), fixup.offset, order)):
                    return False
        return True

    def _is_jump_table(self, number: int, span: range) -> bool:
        """Whether some bytes start with a pointer into the middle of a function."""
        for fixup in self._fixups.within(number, span[:1]):
            row = self._symbols[fixup.symbol][1]
            if row.section in self.sections:
                target = self.platform.code_address(row.value + fixup.addend)
                holder = self.sections[row.section].holding(target)
                return holder is not None and holder.kind == "function" and holder.offset != target
        return False

    def _target(self, symbol: int, addend: int, is_branch: bool) -> Target | None:
        """Return what a symbol and an addend lead to, or None if that is in a section that is not loaded."""
        name, row = self._symbols[symbol]
        if row.section in self.sections:
            anchor = row.value + addend if self._fixups.is_by_section(symbol) else row.value
            piece = self._piece_at(row.section, anchor, is_branch)
            return piece, row.value + addend - piece.offset
        if symbol not in self._outside:
            if name == _OFFSET_TABLE or not symbol:
                self._outside[symbol] = absolute(0)
            elif row.section == ABSOLUTE:
                self._outside[symbol] = absolute(row.value, name)
            elif row.section in self.platform.linking.COMMON_SECTIONS:
                self._outside[symbol] = Piece("variable", (name,), row.size, row.size > 0, row.is_local, file=self.name)
            elif not row.section or row.section >= len(self._elf.sections):
                self._outside[symbol] = Piece("undefined", (name,), is_local=False)
            else:
                return None
        return self._outside[symbol], addend

    def _load(self, piece: Piece) -> Contents:
        with files.parsing(self._what):
            return self._contents(piece)

    def _contents(self, piece: Piece) -> Contents:
        data = self._fixups.bytes_of(piece.section)
        end = piece.offset + piece.size
        uses: dict[int, Use] = {}
        offsets: dict[int, tuple[int, ...]] = {}
        if piece.kind == "function":
            scan = self._fixups.scan(piece)
            end = piece.offset + scan.end
            if scan.problem:
                return Contents(data[piece.offset : end], problem=scan.problem)
            uses = {use.offset: use for use in scan.uses if use.field.base is Base.PLACE}
            offsets = {use.offset: use.offsets for use in scan.uses}
        references = []
        for fixup in self._fixups.within(piece.section, range(piece.offset, end)):
            uses.pop(fixup.offset - piece.offset, None)
            reference = self._reference(piece, fixup)
            if isinstance(reference, str):
                return Contents(data[piece.offset : end], problem=reference)
            if fixup.offset + reference.field.size > len(data):
                raise ValueError("a relocation lies outside its section")
            end = max(end, fixup.offset + reference.field.size)
            references.append(self._with_pool(reference, fixup.symbol, offsets.get(reference.offset, ())))
        references += self._resolved(piece, uses)
        references.sort(key=lambda reference: reference.offset)
        return Contents(data[piece.offset : end], tuple(references), self._tail(piece))

    def _with_pool(self, reference: Reference, symbol: int, offsets: tuple[int, ...]) -> Reference:
        """Add the data that code is seen to reach from a reference, if that is one to the start of a section's data."""
        target = reference.target
        if target.unit is not self or (target.offset and not self._fixups.is_by_section(symbol)):
            return reference
        pooled = self.sections[target.section].pooled_with(target, reference.addend, offsets)
        return reference._replace(nearby=pooled) if pooled else reference

    def _resolved(self, function: Piece, uses: Mapping[int, Use]) -> Iterator[Reference]:
        """Yield the references to the rest of a function's section, for which the assembler has left no relocation."""
        for use in uses.values():
            if use.target in self.sections[function.section].span:
                target = self._piece_at(function.section, use.target, use.field.is_branch)
                yield Reference(use.offset, use.field, target, use.target - target.offset, use.bias)

    def _tail(self, piece: Piece) -> bytes:
        if piece.kind != "constant" or piece.names or self._elf.sections[piece.section].flags & STRINGS:
            return b""
        start = piece.offset + piece.size
        end = start + _LONGEST_TAIL
        following = self.sections[piece.section].next_start(piece.offset)
        if following - piece.offset > _LARGEST_ELEMENT:
            end = min(end, following)
        end = min([end, *(fixup.offset for fixup in self._fixups.within(piece.section, range(start, end)))])
        return self._fixups.bytes_of(piece.section)[start:end]

    def _reference(self, piece: Piece, fixup: Fixup) -> Reference | str:
        """Return the reference for a relocation, or else why there can be none."""
        field, offset = fixup.field, fixup.offset - piece.offset
        if field is None:
            return f"has a relocation of type {fixup.type}, which is not supported on {self.platform.name}"
        symbol, addend, bias = fixup.symbol, fixup.addend, fixup.bias
        if fixup.type in self.platform.linking.FROM_OFFSET_TABLE:
            symbol = 0
        # A word of data adds its addend to the slot's address, and an instruction to what the slot holds.
        past_slot = addend if field.through_slot and not field.unit else 0
        found = self._target(symbol, addend - past_slot, field.is_branch)
        if found is None:
            return (
                f"uses {self._symbols[symbol][0] or 'data'}, which is thread-local or in a section that is not loaded"
            )
        if field.through_slot:
            if found not in self._slots:
                self._slots[found] = slot_for(*found, self.platform.pointer_size)
            return Reference(offset, field, self._slots[found], past_slot, bias)
        target, addend = found
        return Reference(offset, field, target, addend, bias, nearby=self._nearby(piece, symbol, target))

    def _nearby(self, piece: Piece, symbol: int, target: Piece) -> tuple[Piece, ...]:
        """Return the other data that a reference may be meant to reach."""
        if target.unit is not self or target.kind == "function" or self._elf.sections[target.section].flags & STRINGS:
            return ()
        section = self.sections[target.section]
        if not self._fixups.is_by_section(symbol):
            return section.neighbours(target, -1, UNSIZED_REACH) if target.lasting_names and not target.is_sized else ()
        if not target.names and self._is_jump_table(target.section, range(target.offset, target.offset + 1)):
            return ()
        reach = self.anchor_reach if piece.kind == "function" else 0
        if reach and self._is_anchored(target.section):
            block = [target, *section.neighbours(target, reach, reach), *self._nameless_constants(section)]
            for each in block:
                each.is_anchored = True
            return tuple(each for each in block if each is not target)
        if target.is_literal and section.next_start(target.offset) - target.offset > _LARGEST_ELEMENT:
            return ()
        return section.neighbours(target, reach or _PADDING, reach or _PADDING)

    def _nameless_constants(self, section: CutSection) -> Iterator[Piece]:
        """Yield what lies between the named pieces of a section of constants, if it is more than padding."""
        number = section.model.section
        if section.content == "constant":
            for offset in (0, *(piece.offset + piece.size for piece in section.named)):
                if offset in section.span and section.holding(offset) is None:
                    gap = section.gap(offset)
                    if any(self._fixups.bytes_of(number)[gap.start : gap.stop]) or self._fixups.within(number, gap):
                        yield section.nameless("constant", gap)

    def _is_anchored(self, number: int) -> bool:
        """Whether a section has private data that nothing refers to, so that code must reach it from a neighbour."""
        if number not in self._anchored:
            section = self.sections[number]
            referred = set()
            for each in self.sections:
                for fixup in self._fixups.of_section(each):
                    row = self._symbols[fixup.symbol][1]
                    if row.section == number:
                        referred.add(row.value + fixup.addend)
            private = [*(piece for piece in section.named if piece.is_local), *self._nameless_constants(section)]
            is_unreferred = (all(at - piece.offset not in range(piece.size) for at in referred) for piece in private)
            self._anchored[number] = any(is_unreferred)
        return self._anchored[number]


def _own_mode(label: Label) -> int:
    return label.mode
