"""Moves arguments and results to and from their places as numbers, as `slots` does for plain integers."""

from __future__ import annotations

from collections.abc import Sequence

from ...platforms.convention import AggregatePlace, Kind, Location, Piece, Slot, width
from ...symbolic import Number, join_bytes, pin, signed, split_bytes, wrap
from .contents import put
from .meaning import Cell
from .tracked import TrackedState

_HALF = 32


class Places:
    """The registers and the memory of a state, for those who call a routine or stand in for one.

    Numbers that are read are unsigned. Offsets on the stack count from the stack pointer as it is now.
    """

    def __init__(self, state: TrackedState) -> None:
        self._state = state
        self._cells = state.semantics.cells
        self._passed_bits = state.semantics.passed_bits
        machine = state.semantics.machine
        self._fold = machine.platform.fold
        self._order = machine.platform.byte_order
        self._pointer_kind = machine.platform.pointer_kind
        self._float_form = machine.setup.convention.float_form
        self._word = machine.setup.convention.word
        self._first_result = machine.setup.convention.results[0]

    def get(self, register: str) -> Number:
        """Return a register; of a wider one, the low 64 bits."""
        number: Number = 0
        for name, cell in self._low_cells(register):
            number += wrap(self._state.get(name), self._passed_bits(name)) << cell.shift
        return number

    def set(self, register: str, number: Number) -> None:
        """Set a register to as many low bits of a number as it holds; a wider one keeps all above the low 64."""
        for name, cell in self._low_cells(register):
            self._state.set(name, (signed if cell.is_signed else wrap)(number >> cell.shift, self._passed_bits(name)))

    def _low_cells(self, register: str) -> list[tuple[str, Cell]]:
        names = self._state.semantics.cells_of([register])
        return [(name, self._cells[name]) for name in names if self._cells[name].shift < 2 * _HALF]

    def load(self, address: int, size: int) -> Number:
        """Return the number at an address."""
        return self._state.contents.read(self._fold(address), size)

    def store(self, address: int, size: int, number: Number) -> None:
        """Store the low bytes of a number."""
        put(self._state.contents.pending, self._fold(address), size, wrap(number, 8 * size))

    def load_bytes(self, address: int, size: int) -> list[Number]:
        """Return the number in each of these bytes."""
        return [self.load(each, 1) for each in range(address, address + size)]

    def store_bytes(self, address: int, data: Sequence[Number]) -> None:
        """Store a number in each byte from this address on."""
        for each, byte in enumerate(data, address):
            self.store(each, 1, byte)

    # Scalars.

    def take(self, slot: Slot, kind: Kind) -> Number:
        """Return the bits of a scalar."""
        size = width(kind)
        if isinstance(slot, int):
            number = self.load(self._on_stack(slot), max(size, self._word))
        elif len(slot) == 1:
            number = self._read_word(slot[0])
            if form := self._float_form(slot[0], kind):
                number = form.from_register(number)
        else:
            low, high = map(self._read_word, self._low_word_first(slot))
            number = wrap(low, _HALF) + (high << _HALF)
        return wrap(number, 8 * size)

    def put(self, slot: Slot, kind: Kind, number: Number) -> None:
        """Put the bits of a scalar in its place."""
        if kind == "int":
            number = signed(number, _HALF)
        if isinstance(slot, int):
            self.store(self._on_stack(slot), max(width(kind), self._word), number)
        elif len(slot) == 1:
            form = self._float_form(slot[0], kind)
            self._write_word(slot[0], form.to_register(number) if form else number)
        else:
            low, high = self._low_word_first(slot)
            self._write_word(low, number)
            self._write_word(high, number >> _HALF)

    def _on_stack(self, offset: int) -> int:
        return pin(self.get("sp")) + offset

    def _low_word_first(self, slot: tuple[Location, ...]) -> tuple[Location, ...]:
        return slot[::-1] if self._order == "big" else slot

    def _read_word(self, where: Location) -> Number:
        if isinstance(where, str):
            return self.get(where)
        return self.load(self._on_stack(where), self._word)

    def _write_word(self, where: Location, number: Number) -> None:
        if isinstance(where, str):
            self.set(where, number)
        else:
            self.store(self._on_stack(where), self._word, number)

    # Aggregates.

    def take_aggregate(self, place: AggregatePlace, is_result: bool = False) -> list[Number]:
        """Return the bytes of a hooked routine's argument, or of the result of Twinrun's own call."""
        if place.pointer is None:
            return [byte for piece in place.pieces for byte in self._read_piece(piece)]
        if is_result:
            return self.load_bytes(self._state.semantics.machine.entry_stack_pointer + place.copy_offset, place.size)
        return self.load_bytes(pin(self.take(place.pointer, self._pointer_kind)), place.size)

    def put_aggregate(self, place: AggregatePlace, data: Sequence[Number]) -> None:
        """Leave the result of a skipped routine."""
        if place.pointer is None:
            self._write_pieces(place, data)
            return
        address = pin(self.take(place.pointer, self._pointer_kind))
        self.store_bytes(address, data)
        self.put((self._first_result,), self._pointer_kind, address)

    def _point_at_copy(self, place: AggregatePlace) -> int:
        assert place.pointer is not None
        address = self._on_stack(place.copy_offset)
        self.put(place.pointer, self._pointer_kind, address)
        return address

    def _pass_aggregate(self, place: AggregatePlace, data: Sequence[Number]) -> None:
        if place.pointer is None:
            self._write_pieces(place, data)
        else:
            self.store_bytes(self._point_at_copy(place), data)

    def _read_piece(self, piece: Piece) -> list[Number]:
        if isinstance(piece.where, int):
            return self.load_bytes(self._on_stack(piece.where), piece.size)
        room = piece.room(self._word)
        return split_bytes(wrap(self.get(piece.where), 8 * room), room, self._order)[: piece.size]

    def _write_pieces(self, place: AggregatePlace, data: Sequence[Number]) -> None:
        junk = self._state.semantics.machine.memory.junk
        for piece in place.pieces:
            part = data[piece.offset : piece.offset + piece.size]
            if isinstance(piece.where, int):
                self.store_bytes(self._on_stack(piece.where), part)
                continue
            room = piece.room(self._word)
            rest = [self._state.variables.at(n, 0, 8, byte) for n, byte in enumerate(junk.at(0, room - piece.size))]
            number = join_bytes([*part, *rest], self._order)
            if self._order == "little" and piece.size <= 4 and not piece.is_float:
                number = signed(number, _HALF)
            self.set(piece.where, number)
