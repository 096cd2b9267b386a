"""Links one pair of functions: it places their code, and fills in every field."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...platforms.base import Platform
from ...support.errors import InputError
from ..demangle import demangle
from ..image import Image
from ..sections import Section
from ..segments import Segment
from ..symbols import Symbol, SymbolKind, Symbols
from .layout import DataLayout, alignment_of, runs_of
from .matching import Matching, Thing
from .pieces import Piece, Reference
from .room import SMALL_REACH, Room

_SYMBOL_KINDS: dict[str, SymbolKind] = {"function": "code", "constant": "constant", "variable": "data"}


class Link:
    """The addresses that two sides share, and each side's own code.

    The two sides' functions differ in size and perhaps in instruction set, so their code cannot share an address.
    A pointer to a function therefore leads to its *door*, which is the same on both sides. If the function runs for
    real, the door holds a jump to that side's code. A function of the base has its own address for a door.
    """

    def __init__(self, matching: Matching, platform: Platform) -> None:
        self.matching = matching
        self.platform = platform
        base = matching.base
        code = next((piece.offset for piece in base.functions()), None) if base else None
        self.room = Room(platform, base.occupied if base else (), code)
        for thing in matching.things():
            if thing.address is not None:
                self.room.reserve(range(thing.address, thing.address + max(thing.room, platform.pointer_size)))
        self.global_pointer = self._choose_global_pointer()
        self.second_global_pointer = base.image.code.second_global_pointer if base else None
        layout = DataLayout(matching, self.room, self.global_pointer)
        layout.place()
        self.doubts = tuple(dict.fromkeys(layout.doubts))
        self.room.start_new_pages()
        self._place_doors()
        self.sides = LinkedSide(self, 0), LinkedSide(self, 1)

    def _choose_global_pointer(self) -> int | None:
        base = self.matching.base
        if self.platform.global_pointer is None:
            return None
        if base is not None and base.image.code.global_pointer is not None:
            return base.image.code.global_pointer
        # The small data is placed first, and so at the start of the free memory.
        return self.room.take(0, self.room.for_variables) + SMALL_REACH

    def _place_doors(self) -> None:
        functions = [thing for thing in self.matching.things() if thing.address is None]
        size = self.platform.linking.VENEER_SIZE
        start = self.room.take(len(functions) * size, self.room.for_code)
        for index, thing in enumerate(functions):
            thing.address, thing.room = start + index * size, size


def address_of(thing: Thing) -> int:
    """Return the address of a thing that has been placed."""
    assert thing.address is not None
    return thing.address


class LinkedSide:
    """The bytes that one side adds to memory."""

    def __init__(self, link: Link, number: int) -> None:
        self._link = link
        self._platform = link.platform
        self._number = number
        self._is_in_base = link.matching.is_in_base
        self.reach = link.matching.sides[number]
        self.things = link.matching.of[number]
        self.code: dict[Piece, int] = {}
        """Where the code of each function is. One that is skipped is here only if a short branch must reach it."""
        self._veneers: dict[tuple[int, int], int] = {}
        self._place_code()
        self._bodies = {self.things[piece]: piece for piece in reversed(self.reach.loaded) if piece in self.code}
        self._next_veneer = link.room.take(self._veneer_room(), link.room.for_code)
        self._bytes = {piece: self._relocated(piece) for piece in self.reach.loaded if not self._is_in_base(piece)}

    def runs(self, thing: Thing) -> bool:
        """Whether a function's code is in memory and is meant to run."""
        return thing in self._bodies

    def _place_code(self) -> None:
        functions = [piece for piece in self.reach.loaded if piece.kind == "function"]
        self.code = {piece: piece.offset for piece in functions if self._is_in_base(piece)}
        moving = [piece for piece in functions if piece not in self.code]
        for piece in list(moving):
            near = (each.target for each in self.reach.loaded[piece] if each.field.is_short)
            moving += [target for target in near if target.unit is piece.unit and target.section == piece.section]
        for run in runs_of(dict.fromkeys(moving)):
            start = run[0].offset
            end = max(piece.offset + max(piece.size, len(piece.contents.data)) for piece in run)
            shift = self._link.room.take(end - start, self._link.room.for_code, alignment_of(run), start) - start
            self.code |= {piece: piece.offset + shift for piece in run}

    def _veneer_room(self) -> int:
        branches = {
            (each.target, each.addend, each.field.branch_mode)
            for references in self.reach.loaded.values()
            for each in references
            if each.field.is_branch
        }
        return len(branches) * self._platform.linking.VENEER_SIZE

    def address(self, piece: Piece) -> int:
        """Return where a piece's own bytes are."""
        return self.code[piece] if piece in self.code else address_of(self.things[piece])

    def _destination(self, reference: Reference) -> int:
        """Return the address or the code pointer that a reference leads to."""
        target, addend, field = reference.target, reference.addend, reference.field
        thing = self.things[target]
        if target.is_absolute and not target.names:
            return target.offset + addend
        if field.is_short and target in self.code and not field.is_branch:
            return self.code[target] + addend
        if thing.kind != "function":
            return address_of(thing) + addend | (field.branch_mode or 0)
        is_to_start = addend == target.mode or (self._platform.code_address(addend) == 0 and target.kind != "function")
        if not field.is_branch:
            if is_to_start:
                return address_of(thing) | thing.mode
            return self.code.get(target, address_of(thing)) + addend
        offset = self._platform.code_address(addend)
        if offset and target in self.code:
            return self.code[target] + offset | (field.branch_mode or 0)
        if self.runs(thing):
            body = target if target in self.reach.loaded else self._bodies[thing]
            return self.code[body] | body.mode
        if field.is_short and target in self.code:
            return self.code[target] | (field.branch_mode or 0)
        # No code of a skipped function runs, so its mode does not matter, and no veneer is spent on it.
        return address_of(thing) + offset | (field.branch_mode or 0)

    def _relocated(self, piece: Piece) -> bytes:
        platform, global_pointer = self._platform, self._link.global_pointer or 0
        data = bytearray(piece.contents.data)
        start = self.address(piece)
        for reference in self.reach.loaded[piece]:
            field, place = reference.field, start + reference.offset + reference.bias
            target = self._destination(reference)
            if field.branch_mode is not None:
                is_near = field.fits(field.value(platform.code_address(target), place, 0))
                if not is_near or target & platform.mode_bits != field.branch_mode:
                    target = self._veneer(field.branch_mode, target)
                target = platform.code_address(target)
            value = field.value(target, place, global_pointer)
            if not field.fits(value) and field.from_second_pointer and self._link.second_global_pointer is not None:
                field = field.from_second_pointer
                value = field.value(target, place, self._link.second_global_pointer)
            if not field.fits(value):
                name, other = (demangle(each.name) or "nameless data" for each in (piece, reference.target))
                raise InputError(f"{name}+{reference.offset:#x} cannot reach {other} at {target:#x}")
            platform.linking.store(field, data, reference.offset, platform.byte_order, value)
        return bytes(data)

    def _veneer(self, mode: int, target: int) -> int:
        if (mode, target) not in self._veneers:
            self._veneers[mode, target] = self._next_veneer
            self._next_veneer += self._platform.linking.VENEER_SIZE
        return self._veneers[mode, target]

    def _jumps(self) -> Iterator[Segment]:
        """Yield the veneers, and the doors of the functions that run."""
        jump, order = self._platform.linking.veneer, self._platform.byte_order
        for (mode, target), address in self._veneers.items():
            yield address, jump(mode, target, order)
        for thing, body in self._bodies.items():
            if not self._is_in_base(body):
                code = jump(thing.mode, self.code[body] | body.mode, order)
                if len(code) <= thing.room and address_of(thing) % 4 == 0:
                    yield address_of(thing), code

    def _data(self) -> Iterator[Segment]:
        """Yield its constants, and the initial values of its variables as far as they need no more to be loaded."""
        data = [piece for piece in self.reach.pieces if self.things[piece].kind != "function"]
        # A constant of unknown size lies beneath the others, since its last bytes may be none of its own.
        for piece in sorted(data, key=lambda piece: bool(piece.lasting_names) or self._is_in_base(piece)):
            thing = self.things[piece]
            if piece in self._bytes:
                yield self.address(piece), self._bytes[piece] + piece.contents.tail
            elif self._is_in_base(piece):
                yield piece.offset, piece.contents.data
            elif not thing.is_fixed and not piece.contents.references:
                yield address_of(thing), piece.contents.data

    def _borrowed(self) -> Iterator[Segment]:
        """Yield the other side's bytes for each constant that this side only declares, or has as a variable."""
        other = self._link.sides[1 - self._number]
        for thing in dict.fromkeys(self.things.values()):
            if thing.kind == "constant" and not thing.is_fixed:
                yield from (
                    (address_of(thing), other._bytes[p]) for p in thing.pieces[1 - self._number] if p in other._bytes
                )

    def _code_symbols(self) -> Iterator[Symbol]:
        for piece, address in self.code.items():
            if not self._is_in_base(piece) and piece.kind == "function":
                size = max(piece.size, len(piece.contents.data))
                name = self.things[piece].name or f"{piece.file}+{piece.offset:#x}"
                yield Symbol(demangle(name), address | piece.mode, size, mode=piece.mode, kind="code")

    def _veneer_symbols(self) -> Iterator[Symbol]:
        for (mode, _), address in self._veneers.items():
            yield Symbol("(veneer)", address | mode, self._platform.linking.VENEER_SIZE, mode=mode, kind="code")

    def _shared_symbols(self) -> Iterator[Symbol]:
        for thing in self._link.matching.things():
            if thing.name and (self._link.matching.base is None or not thing.is_fixed):
                size, kind = thing.room or self._platform.pointer_size, _SYMBOL_KINDS.get(thing.kind, "")
                yield Symbol(demangle(thing.name), address_of(thing) | thing.mode, size, mode=thing.mode, kind=kind)

    def _sections(self) -> Iterator[Section]:
        for piece, data in self._bytes.items():
            span = range(self.address(piece), self.address(piece) + len(data) + len(piece.contents.tail))
            if piece.kind == "function":
                yield Section(".text", span, "code")
            elif piece.kind == "constant":
                yield Section(".rodata", span, "constant")

    def image(self) -> Image:
        """Return this side's program. That of the base's own side is the base, but for what it takes from libraries."""
        base = self._link.matching.base
        image = Image(self._platform.name, []) if base is None else base.image
        own: list[Segment] = []
        if base is not self.reach.scope.unit or self._bytes:
            own += [*self._borrowed(), *self._data(), *self._jumps()]
            own += [(self.code[piece], data) for piece, data in self._bytes.items() if piece in self.code]
        registers = image.registers
        if self._platform.global_pointer is not None and self._link.global_pointer is not None:
            registers = {**registers, self._platform.global_pointer[0]: self._link.global_pointer}
        # A name means a function's door rather than its code, so the shared symbols lie on top.
        code_symbols = Symbols([*self._code_symbols(), *self._veneer_symbols()], beneath=image.symbols)
        return replace(
            image,
            segments=[*image.segments, *(segment for segment in own if segment[1])],
            symbols=Symbols(self._shared_symbols(), beneath=code_symbols),
            sections=[*image.sections, *self._sections()],
            registers=registers,
            convention=self.reach.scope.unit.convention or image.convention,
        )
