"""Moves arguments and results to and from the places that a calling convention gives them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any

from ..numbers import s32, u32
from ..platforms.base import Platform
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Location, Piece, Slot, width
from .memory import Memory

Parameter = tuple[Slot | AggregatePlace, Kind | Aggregate]
"""The place of an argument, and what travels there."""


class SlotAccess(ABC):
    """The part of a machine that reads and writes values in registers and on the stack.

    A scalar is given and returned as its bits, and an aggregate as the bytes that it has in memory. Offsets on the
    stack count from the stack pointer as it is now, so they are right at a routine's entry.
    """

    def __init__(self, platform: Platform, memory: Memory, convention: Convention) -> None:
        self.platform = platform
        self.memory = memory
        self._word = convention.word
        self._float_form = convention.float_form
        self._first_result = convention.results[0]
        self.entry_stack_pointer = 0
        """The stack pointer with which the routine of the last `caller` began. A return may leave another."""

    @abstractmethod
    def get(self, register: str) -> int:
        """Return the unsigned bits of a register; of a wider one, the low 64."""

    @abstractmethod
    def set(self, register: str, value: int) -> None:
        """Set a register to as many low bits of `value` as it holds; a wider one keeps all above the low 64."""

    def _on_stack(self, offset: int) -> int:
        return self.get("sp") + offset

    # Scalars.

    def take(self, slot: Slot, kind: Kind) -> int:
        """Return the unsigned bits of a scalar."""
        size = width(kind)
        if isinstance(slot, int):
            value = self.memory.read_number(self._on_stack(slot), max(size, self._word))
        elif len(slot) == 1:
            value = self._read_word(slot[0])
            if form := self._float_form(slot[0], kind):
                value = form.from_register(value)
        else:
            low, high = self._low_word_first(slot)
            value = u32(self._read_word(low)) | self._read_word(high) << 32
        return value & (1 << 8 * size) - 1

    def put(self, slot: Slot, kind: Kind, value: int) -> None:
        """Put the bits of a scalar in its place."""
        if kind == "int":
            value = s32(value)  # A 64-bit register holds even an unsigned word sign-extended.
        if isinstance(slot, int):
            self._write_stack(slot, max(width(kind), self._word), value)
        elif len(slot) == 1:
            form = self._float_form(slot[0], kind)
            self._write_word(slot[0], form.to_register(value) if form else value)
        else:
            low, high = self._low_word_first(slot)
            self._write_word(low, value)
            self._write_word(high, value >> 32)

    def slot_reader(self, slot: Slot, kind: Kind) -> Callable[[], int]:
        """Return a function that does `take`, and is quick enough for use on every call."""
        register = only_register(slot)
        if register is None or self._float_form(register, kind):
            return partial(self.take, slot, kind)
        mask = (1 << 8 * width(kind)) - 1
        return lambda: self.get(register) & mask

    def slot_writer(self, slot: Slot, kind: Kind) -> Callable[[int], None]:
        """Return a function that does `put`, and is quick enough for use on every call."""
        return partial(self.put, slot, kind)

    def _low_word_first(self, slot: tuple[Location, ...]) -> tuple[Location, ...]:
        if self.platform.byte_order == "big":
            return slot[::-1]
        return slot

    def _read_word(self, where: Location) -> int:
        if isinstance(where, str):
            return self.get(where)
        return self.memory.read_number(self._on_stack(where), self._word)

    def _write_word(self, where: Location, value: int) -> None:
        if isinstance(where, str):
            self.set(where, value)
        else:
            self._write_stack(where, self._word, value)

    def _write_stack(self, offset: int, size: int, value: int) -> None:
        data = (value & (1 << 8 * size) - 1).to_bytes(size, self.platform.byte_order)
        self.memory.write(self._on_stack(offset), data)

    # Aggregates, inside a hook.

    def aggregate_reader(self, place: AggregatePlace) -> Callable[[], bytes]:
        """Return a function that reads an argument, at the entry of a hooked routine."""
        if place.pointer is None:
            return partial(self._read_pieces, place)
        pointer = self.slot_reader(place.pointer, self.platform.pointer_kind)
        return lambda: self._read_as_guest(pointer(), place.size)

    def aggregate_writer(self, place: AggregatePlace) -> Callable[[bytes], None]:
        """Return a function that leaves the result of a skipped routine, at that routine's entry."""
        if place.pointer is None:
            return partial(self._write_pieces, place)
        kind = self.platform.pointer_kind
        pointer = self.slot_reader(place.pointer, kind)

        def write(data: bytes) -> None:
            address = pointer()
            self.memory.write(address, data)
            self.accessed(address, place.size, 0, True)
            self.put((self._first_result,), kind, address)  # Some conventions hand the pointer back.

        return write

    def aggregate_awaiter(self, place: AggregatePlace) -> Callable[[], Callable[[], bytes]]:
        """Return a function to call at a routine's entry. What that returns reads the result after the routine."""
        if place.pointer is None:
            return lambda: partial(self._read_pieces, place)
        pointer = self.slot_reader(place.pointer, self.platform.pointer_kind)
        return lambda: partial(self.memory.read, pointer(), place.size)

    @abstractmethod
    def accessed(self, address: int, size: int, value: int, store: bool) -> None:
        """Tell the tracer and the watches of an access that was made on the guest's behalf."""

    def _read_as_guest(self, address: int, size: int) -> bytes:
        data = self.memory.read(address, size)
        self.accessed(address, size, 0, False)
        return data

    # Aggregates, when Twinrun is the caller.

    def aggregate_result_reader(self, place: AggregatePlace) -> Callable[[], bytes]:
        """Return a function that reads the result after a call for which `caller` was given this place."""
        if place.pointer is None:
            return partial(self._read_pieces, place)
        return lambda: self.memory.read(self.entry_stack_pointer + place.copy_offset, place.size)

    def _argument_writer(self, parameter: Parameter) -> Callable[[Any], None]:
        place, kind = parameter
        if isinstance(place, AggregatePlace):
            return partial(self._pass_aggregate, place)
        assert not isinstance(kind, Aggregate)
        return self.slot_writer(place, kind)

    def _pass_aggregate(self, place: AggregatePlace, data: bytes) -> None:
        if place.pointer is None:
            self._write_pieces(place, data)
        else:
            self.memory.write(self._point_at_copy(place), data)

    def _point_at_copy(self, place: AggregatePlace) -> int:
        """Pass the address of the room that the signature has given to an aggregate, and return that address."""
        assert place.pointer is not None
        address = self._on_stack(place.copy_offset)
        self.put(place.pointer, self.platform.pointer_kind, address)
        return address

    # Pieces. A register holds its piece as if it had been loaded from memory, with whatever follows it there.

    def _read_pieces(self, place: AggregatePlace) -> bytes:
        return b"".join(map(self._read_piece, place.pieces))

    def _read_piece(self, piece: Piece) -> bytes:
        if isinstance(piece.where, int):
            return self._read_as_guest(self._on_stack(piece.where), piece.size)
        room = piece.room(self._word)
        value = self.get(piece.where) & (1 << 8 * room) - 1
        return value.to_bytes(room, self.platform.byte_order)[: piece.size]

    def _write_pieces(self, place: AggregatePlace, data: bytes) -> None:
        order = self.platform.byte_order
        for piece in place.pieces:
            part = bytes(data[piece.offset : piece.offset + piece.size])
            if isinstance(piece.where, int):
                self.memory.write(self._on_stack(piece.where), part)
                continue
            room = piece.room(self._word)
            value = int.from_bytes(part + self.memory.junk.at(0, room - piece.size), order)
            if order == "little" and piece.size <= 4 and not piece.is_float:
                value = s32(value)  # Code for a 64-bit CPU may take a word to be sign-extended.
            self.set(piece.where, value)


def only_register(slot: Slot) -> str | None:
    """Return the register that is all of this slot, if one is."""
    if isinstance(slot, tuple) and len(slot) == 1 and isinstance(slot[0], str):
        return slot[0]
    return None


def stack_extent(parameter: Parameter, word: int) -> int:
    """Return the offset at which a parameter's bytes on the stack end, or 0 if it has none there."""
    place, kind = parameter
    if isinstance(place, AggregatePlace):
        if place.pointer is not None:
            return place.copy_offset + place.size
        return max((piece.where + piece.size for piece in place.pieces if isinstance(piece.where, int)), default=0)
    if isinstance(place, int):
        assert not isinstance(kind, Aggregate)
        return place + max(width(kind), word)
    return max((where + word for where in place if isinstance(where, int)), default=0)
