"""Breaks signatures into *operands*: plain numbers, each in one place, which is all that the sides deal in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..header.model import CNumber, CPointer, CType
from ..platforms.base import Platform
from ..platforms.convention import Aggregate, AggregatePlace, Kind, Piece, Slot, width
from ..signatures.members import part_at
from ..signatures.signature import FunctionSignature, Value
from ..symbolic import Number, signed, wrap


@dataclass(frozen=True)
class Operand:
    """An argument or a result, or one word of a struct that is one."""

    name: str
    slot: Slot
    kind: Kind
    mask: int
    """The bits that are sure to matter."""
    unsure_mask: int = 0
    """The bits that may matter."""
    type: CType | None = None
    is_pointer: bool = False
    is_room: bool = False
    """Whether it points to the room for a struct that is returned. Only what is left there matters."""

    @property
    def size(self) -> int:
        """How many bytes it has before it is extended to fill its slot."""
        if isinstance(self.type, CNumber):
            return min(self.type.size, width(self.kind))
        return width(self.kind)

    def stack_words(self, word: int) -> list[int]:
        """List the offset of each word of the stack that it takes up, where a word has so many bytes."""
        if isinstance(self.slot, int):
            return list(range(self.slot - self.slot % word, self.slot + width(self.kind), word))
        return [each for each in self.slot if isinstance(each, int)]

    def extended(self, number: Number) -> Number:
        """Return the bits that its slot holds when it has this unsigned value."""
        if isinstance(self.type, CNumber) and self.type.kind == "signed":
            return wrap(signed(number, 8 * self.size), 8 * width(self.kind))
        return number


@dataclass(frozen=True)
class Interface:
    """A signature as operands."""

    arguments: tuple[Operand, ...]
    results: tuple[Operand, ...]
    signature: FunctionSignature


def interface_of(signature: FunctionSignature, platform: Platform) -> Interface:
    """Break a signature up. A struct that is returned in memory becomes one more argument."""
    arguments = [operand for value in signature.parameters for operand in _operands(value, platform)]
    results: list[Operand] = []
    for value in signature.results:
        if isinstance(value.place, AggregatePlace) and value.place.pointer is not None:
            arguments += [replace(operand, is_room=True) for operand in _operands(value, platform)]
        else:
            results += _operands(value, platform)
    return Interface(_merged(arguments), _merged(results), signature)


def _operands(value: Value, platform: Platform) -> Iterator[Operand]:
    for operand in _as_if_sure(value, platform):
        yield operand if value.is_sure else replace(operand, mask=0, unsure_mask=operand.mask)


def _as_if_sure(value: Value, platform: Platform) -> Iterator[Operand]:
    place = value.place
    if not isinstance(place, AggregatePlace):
        assert not isinstance(value.kind, Aggregate)
        yield Operand(value.name, place, value.kind, value.mask, type=value.type, is_pointer=value.is_pointer)
    elif place.pointer is not None:
        size = platform.pointer_size
        target = value.type or CType(place.size, 1)
        pointer = CPointer(size, size, lambda: target)
        yield Operand(value.name, place.pointer, platform.pointer_kind, (1 << 8 * size) - 1, 0, pointer, True)
    else:
        for piece in place.pieces:
            yield from _words_of(value, piece, platform)


def _words_of(value: Value, piece: Piece, platform: Platform) -> Iterator[Operand]:
    room = piece.size if piece.is_float else platform.convention.word
    kind: Kind = "int" if room == 4 else "long"
    if piece.is_float:
        kind = "float" if room == 4 else "double"
    for start in range(0, piece.size, room):
        offset = piece.offset + start
        used = min(room, piece.size - start)
        masks = (value.mask >> 8 * offset & (1 << 8 * used) - 1).to_bytes(room, "little")
        slot = piece.where + start if isinstance(piece.where, int) else (piece.where,)
        part = part_at(value.type, offset) if value.type else None
        type = part.type if part and part.is_certain and part.type.size == room else None
        mask = int.from_bytes(masks[: piece.room(room)], platform.byte_order)
        yield Operand(f"{value.name}+{offset:#x}", slot, kind, mask, 0, type, isinstance(type, CPointer))


def _merged(operands: Iterable[Operand]) -> tuple[Operand, ...]:
    """Join the operands that share a slot, and tell apart those that share only a name."""
    by_slot: dict[Slot, Operand] = {}
    for operand in operands:
        known = by_slot.get(operand.slot)
        if known is None:
            if any(operand.name == other.name for other in by_slot.values()):
                operand = replace(operand, name=f"{operand.name}{len(by_slot) + 1}")
            by_slot[operand.slot] = operand
            continue
        wider = max(known, operand, key=lambda each: width(each.kind))
        mask = known.mask | operand.mask
        unsure = (known.unsure_mask | operand.unsure_mask) & ~mask
        is_pointer = known.is_pointer or operand.is_pointer
        by_slot[operand.slot] = replace(wider, name=known.name, mask=mask, unsure_mask=unsure, is_pointer=is_pointer)
    return tuple(by_slot.values())
