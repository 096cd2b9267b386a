"""Tells which object each access of a run is meant for, and notices those that *stray* from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..declare.pairs import Place
from .frames import WORD
from .inputs import Input
from .side import FunctionSide
from .taints import Taint
from .territory import ARENA, REACH, SHORT_ROOM, STACK, slot_of


class Stray(NamedTuple):
    """An access that no working game makes."""

    site: int
    address: int
    what: str
    """What the code does, in words that can follow "the original"."""
    taint: Taint
    is_sure: bool = True
    """It is False if the address may only have been formed from another object's, as compilers sometimes do."""


class Strays:
    """Checks the accesses of one run by the taints of their addresses."""

    def __init__(
        self,
        side: FunctionSide,
        values: Mapping[Input, int],
        note: Callable[..., None],
        site: Callable[[], int],
        is_misaligned: Callable[[int, int], bool],
    ) -> None:
        """`values` has each input that is in a taint, and `note` is given the fields of each stray after its site.

        The other two functions speak of the instruction that is running.
        """
        self._side = side
        self._machine = side.machine
        self._pair = side.function.pair
        self._values = values
        self._note = note
        self._site = site
        self._is_misaligned = is_misaligned
        self.homed_sites: set[int] = set()
        """The instructions that have indexed the very object whose address they started from."""
        self.short_pointers: dict[Input, int] = {}
        """The inputs that have been used as short pointers, each with an address in the memory that it counts in."""
        self.global_pointers: set[Input] = set()
        """The inputs that have been followed to a global."""

    def base_of(self, address: int, size: int, taint: Taint) -> Input | None:
        """Return the pointer that an access goes through, and note it if the access strays."""
        pointers = [each for each in taint.bases if self._values[each] in ARENA]
        for pointer in pointers:
            if address in ARENA and slot_of(self._values[pointer]) == slot_of(address):
                if self._values[pointer] % WORD and self._is_misaligned(address, size):
                    self._note(address, "makes a misaligned access", taint)
                return pointer
        if taint.is_short and taint.anchor is not None and self._is_start_of_ram(taint.anchor):
            self.short_pointers.setdefault(taint.indexes[0], taint.anchor)
            if self._values[taint.indexes[0]] % WORD and self._is_misaligned(address, size):
                self._note(address, "makes a misaligned access", taint)
            return None
        home = None if taint.anchor is None else self._pair.place(taint.anchor)
        if home is not None:
            self._check_home(address, home, taint)
        elif address in ARENA or (taint.anchor is None and any(self._is_wild(each, address) for each in taint.bases)):
            self._note(address, "follows a number that is no pointer", taint)
        return None

    def _is_start_of_ram(self, anchor: int) -> bool:
        """Say whether a constant is the start of a RAM, perhaps with the offset of a field, and not a global's."""
        region = self._machine.platform.region(anchor)
        if region is None or region.direct != "rw" or anchor - region.start >= SHORT_ROOM:
            return False
        home = self._pair.place(anchor)
        return home is None or anchor == region.start or anchor != home.span.start

    def _is_wild(self, input: Input, address: int) -> bool:
        """Say whether an input has led to an address by chance: it is near that, and points to no global."""
        value = self._values[input]
        place = self._pair.place(value)
        is_to_global = place is not None and place.kind != "function" and address in place.span
        if is_to_global:
            self.global_pointers.add(input)
        return abs(address - self._machine.platform.fold(value)) < REACH and not is_to_global

    def _check_home(self, address: int, home: Place, taint: Taint) -> None:
        if address in home.span:
            # Games keep offsets from the start of a memory as short pointers, whichever global happens to lie there.
            if all(taint.anchor != region.start for region in self._machine.platform.regions):
                self.homed_sites.add(self._site())
        elif home.kind != "function":
            landing = self._pair.place(address)
            is_lost = landing is None or landing.kind == "function"
            if home.is_sized or is_lost:
                what = f"reaches outside {home.name or 'a table'}, at offset {address - home.span.start:#x}"
                self._note(address, what, taint, is_sure=is_lost)

    def check_stack_index(self, address: int, taint: Taint) -> None:
        """Check an access to the stack whose address has an anchor."""
        assert taint.anchor is not None
        if taint.anchor in STACK and not self._machine.get("sp") <= address < self._side.entry_stack_pointer:
            self._note(address, "indexes outside its stack frame", taint)
