"""Moves worlds, which are made for the original, to the addresses of a rebuilt program."""

from __future__ import annotations

from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple

from ..declare.rebuilt_program import Rebuilt
from ..support.errors import InputError
from ..world.image import Placed, WorldImage
from ..world.kept import kept
from ..world.world import BoundWorld


class _Move(NamedTuple):
    """Where one of a world's objects is in each build."""

    original: int
    rebuilt: int
    size: int


class WorldMover:
    """Translates the worlds of one case to a rebuilt program, and that program's addresses back."""

    def __init__(self, program: Rebuilt, original: BoundWorld[Any]) -> None:
        self._program = program
        self._arena = original.arena
        addresses = {
            name: program.address(field.where) if field.where else 0 for name, field in original.fields.items()
        }
        self.bound_world = copy(original)
        """The case's world, with its fields at the rebuilt program's addresses."""
        self.bound_world.addresses = addresses
        self.bound_world.outline = original.outline_at(addresses)
        self._field_moves = [
            _Move(address, addresses[name], original.fields[name].type.size)
            for name, address in original.addresses.items()
            if address
        ]
        self._moves = dict.fromkeys(self._field_moves)
        """Those of the fields, and of each fixed object that a world has had."""
        self._is_kept = [isinstance(each.values, kept) and not each.values.ranges for each in original.fields.values()]
        self._differences: dict[tuple[_Move, int], list[tuple[int, int, int]]] = {}
        self._refuse_overlaps()

    def _refuse_overlaps(self) -> None:
        fields = self.bound_world.fields
        spans = sorted((at, at + fields[name].type.size, name) for name, at in self.bound_world.addresses.items() if at)
        for (_, end, first), (start, _, second) in pairwise(spans):
            if start < end:
                raise InputError(f"in {self._program.path}, the world's {first} and {second} overlap at {start:#010x}")

    def to_original(self, address: int) -> int | None:
        """Return the original's address for a rebuilt one, or None if the original has no such thing."""
        if not address or address in self._arena:
            return address
        pairing = self._program.pairing
        for move in self._moves:
            if 0 <= address - move.rebuilt < move.size:
                return move.original + address - move.rebuilt
        if pairing.rebuilt.owner(address) is None:
            for move in self._moves:
                if address == move.rebuilt + move.size:
                    return move.original + move.size  # a pointer just past the end
        there = pairing.to_original(address)
        if there is not None and any(0 <= there - move.original < move.size for move in self._moves):
            return None  # an object of the world is not also at the address that it has in the original
        return there

    def _to_rebuilt(self, address: int) -> int:
        if not address or address in self._arena:
            return address
        for move in self._moves:
            if 0 <= address - move.original < move.size:
                return move.rebuilt + address - move.original
        return self._program.pairing.to_rebuilt(address) or address

    def moved(self, world: WorldImage) -> WorldImage:
        """Return a world with its objects and pointers at the rebuilt program's addresses.

        What is `kept()` from the original's file is kept from the rebuilt file here, so that a wrong table shows.
        """
        image = bytearray(world.image)
        from_file = self._objects_from_file(world)
        for placed in world.objects:
            in_files = self._pointers_in_files(placed, from_file[placed.number]) if placed.number in from_file else {}
            for _, offset, pointer in placed.type.pointers:
                address = pointer.address_in(image, placed.offset + offset)
                if offset in in_files and in_files[offset][0] == address:
                    pointer.put_address(image, placed.offset + offset, in_files[offset][1])
                else:
                    pointer.put_address(image, placed.offset + offset, self._to_rebuilt(address))
        for number, move in from_file.items():
            placed = world.objects[number]
            for offset, original_byte, rebuilt_byte in self._differing_bytes(placed, move):
                if image[placed.offset + offset] == original_byte:  # else the case has set it
                    image[placed.offset + offset] = rebuilt_byte
        first_fixed = len(world.outline.fields)
        fixed = [(type, from_file[number].rebuilt) for number, (type, _) in enumerate(world.fixed_objects, first_fixed)]
        head, heap = bytes(image[: len(world.head)]), bytes(image[len(world.head) :])
        return WorldImage(self.bound_world.outline, head, heap, world.types, fixed, world.junk)

    def _objects_from_file(self, world: WorldImage) -> dict[int, _Move]:
        """Return the move of each kept field and each fixed object, by the object's number."""
        moves = {}
        own_targets: dict[int, int] = {}
        for placed in world.objects[: len(self._is_kept) + len(world.fixed_objects)]:
            if placed.number >= len(self._is_kept):
                move = _Move(placed.address, self._place_of_fixed(placed, own_targets), placed.type.size)
                self._moves.setdefault(move)
            elif self._is_kept[placed.number] and placed.address:
                move = _Move(placed.address, self._to_rebuilt(placed.address), placed.type.size)
            else:
                continue
            moves[placed.number] = move
            for original, rebuilt in self._pointers_in_files(placed, move).values():
                if rebuilt:
                    own_targets.setdefault(original, rebuilt)
        return moves

    def _place_of_fixed(self, placed: Placed, own_targets: dict[int, int]) -> int:
        """Place the target of a kept pointer: by its name, or else where the rebuilt program's own pointer leads."""
        pairing = self._program.pairing
        address = pairing.original.carry(placed.address, pairing.rebuilt) or own_targets.get(placed.address)
        if address is not None:
            return address
        if pairing.to_original(placed.address) != placed.address:
            raise InputError(
                f"a kept pointer leads to {self._program.original.where_data(placed.address)}, "
                f"and nothing shows where that is in {self._program.path}"
            )
        return placed.address

    def _pointers_in_files(self, holder: Placed, move: _Move) -> dict[int, tuple[int, int]]:
        """Return the value in the original file and in the rebuilt file of each of an object's pointers, by offset."""
        if not holder.type.pointers:
            return {}
        original = self._program.original.image.read(move.original, move.size)
        rebuilt = self._program.image.read(move.rebuilt, move.size)
        if original is None or rebuilt is None:
            return {}
        return {
            offset: (pointer.address_in(original, offset), pointer.address_in(rebuilt, offset))
            for _, offset, pointer in holder.type.pointers
        }

    def _differing_bytes(self, placed: Placed, move: _Move) -> list[tuple[int, int, int]]:
        """Return the offset and both values of each byte, outside pointers, in which the two files differ."""
        key = move, placed.type.mask
        if key not in self._differences:
            original = self._program.original.image.read(move.original, move.size) or b""
            rebuilt = self._program.image.read(move.rebuilt, move.size) or b""
            in_pointers = {offset + n for _, offset, pointer in placed.type.pointers for n in range(pointer.size)}
            self._differences[key] = [
                (offset, ours, theirs)
                for offset, (ours, theirs) in enumerate(zip(original, rebuilt, strict=False))
                if ours != theirs and offset not in in_pointers and placed.type.mask >> 8 * offset & 0xFF
            ]
        return self._differences[key]
