"""A world that is made on demand: it gives a value to whichever input is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from ..machine.memory import PAGE
from ..platforms.base import Platform
from .draws import Draws
from .inputs import Input, Source
from .shape import Shape
from .territory import ARENA, NULL_REACH, STACK

Patch = tuple[int, bytes, Input]
"""An address, the bytes to put there, and the input that they are."""


class DemandWorld:
    """The values of all inputs. Some are given. The others come from a seed, or are zeros if there is none.

    It never changes, so both sides share it.
    """

    def __init__(self, platform: Platform, shape: Shape, seed: int | None, given: Mapping[Input, int]) -> None:
        self._platform = platform
        self._shape = shape
        self.seed = seed
        self.given = given
        self._draws = None if seed is None else Draws(shape, seed)
        self._values = dict(given)
        self._drawn: dict[int, dict[Input, int]] = {}
        """The seed's values for memory, by turn."""
        self._pages: dict[int, bytes] = {}
        self._patches: dict[int, list[Patch]] = {}

    def with_values(self, values: Mapping[Input, int]) -> DemandWorld:
        """Return the same world, but for these values."""
        # Where two inputs overlap in memory, the later one wins.
        kept = {input: value for input, value in self.given.items() if input not in values}
        world = DemandWorld(self._platform, self._shape, self.seed, {**kept, **values})
        world._drawn = self._drawn
        return world

    def value(self, input: Input) -> int:
        """Return an input's unsigned value. One in memory has it only if it is among the `patches`."""
        value = self._values.get(input)
        if value is None:
            value = self._values[input] = self._draws.value(input) if self._draws else 0
        return value

    def address_of(self, input: Input) -> int:
        """Return where an input in memory lies in this world."""
        if input.base is None:
            return input.offset
        return self._platform.fold(self.value(input.base) + input.offset)

    def patches(self, turn: int) -> list[Patch]:
        """List what memory starts with at turn 0, or else what the `turn`th callee that may write changes in it."""
        found = self._patches.get(turn)
        if found is None:
            if turn not in self._drawn:
                self._drawn[turn] = self._draws.in_memory(turn) if self._draws else {}
            values = self._drawn[turn]
            if self.given:
                given = {
                    each: self.value(each) for each in self.given if each.turn == turn and each.source is Source.MEMORY
                }
                values = {each: value for each, value in values.items() if each not in given} | given
            self._values.update(values)
            found = self._patches[turn] = self._as_patches(values)
        return found

    def _as_patches(self, values: Mapping[Input, int]) -> list[Patch]:
        order = self._platform.byte_order
        patches = []
        for input, value in values.items():
            address = self.address_of(input)
            if self._is_in_memory(address, input.size):
                patches.append((address, value.to_bytes(input.size, order), input))
        return patches

    def _is_in_memory(self, address: int, size: int) -> bool:
        if address + size in ARENA and address in ARENA:  # This is the usual case, and the quickest to tell.
            return True
        return address not in NULL_REACH and address not in STACK and self._platform.region(address, size) is not None

    @cached_property
    def _first_patches_by_page(self) -> dict[int, list[Patch]]:
        by_page: dict[int, list[Patch]] = {}
        for patch in self.patches(0):
            address, data, _ = patch
            by_page.setdefault(address & -PAGE, []).append(patch)
            if (address ^ address + len(data) - 1) & -PAGE:
                by_page.setdefault((address & -PAGE) + PAGE, []).append(patch)
        return by_page

    def page(self, page: int) -> bytes:
        """Return what a page starts with, as far as its bytes are variables."""
        data = self._pages.get(page)
        if data is None:
            data = self._draws.page(page, self._platform.byte_order) if self._draws else bytes(PAGE)
            if page in self._first_patches_by_page:
                patched = bytearray(data)
                for address, part, _ in self._first_patches_by_page[page]:
                    first, end = max(address, page), min(address + len(part), page + PAGE)
                    patched[first - page : end - page] = part[first - address : end - address]
                data = bytes(patched)
            self._pages[page] = data
        return data

    def first_number(self, address: int, size: int) -> int:
        """Return the unsigned number that some variable bytes start with."""
        page = address & -PAGE
        data = self.page(page)[address - page : address - page + size]
        if len(data) < size:
            data += self.page(page + PAGE)[: size - len(data)]
        return int.from_bytes(data, self._platform.byte_order)
