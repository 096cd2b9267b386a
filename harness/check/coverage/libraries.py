"""Finds the code that a case's `Library` exemptions cover: all that is reached only through one of them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from ...declare.exemptions import Library
from ...machine.base import TAKEN, Edge
from ...support.errors import InputError
from .code import Code
from .covered import CoveredCode
from .jumps import ComputedJumps
from .origins import OriginKind


class Libraries:
    """Code is a library's only if a walk from the library reaches it, and a walk from the routine under test does not.

    So code that neither walk finds stays checked, and so does a routine that the library is handed and calls back.
    """

    def __init__(self, covered: CoveredCode, code: Code, jumps: ComputedJumps) -> None:
        self._code = code
        self._jumps = jumps
        self._program = covered.program
        self._code_address = covered.machine.platform.code_address
        self._own_entries = list(covered.entries)
        self._entries: dict[int, Library] = {}
        for library in covered.exempt:
            if isinstance(library, Library):
                with suppress(InputError):  # one case serves several builds, and this one may have no such routine
                    found = covered.program.names.find(library.routine)
                    # A routine of an overlay that is not loaded has the address of another overlay's code.
                    if isinstance(found, int) or covered.program.image.symbols.is_present(found):
                        self._entries[covered.program.entry(library.routine)] = library
        self._starts = {self._code_address(entry): library for entry, library in self._entries.items()}
        self._covered: dict[int, Library] = {}
        self._edges: Collection[Edge] = ()
        self._targets: defaultdict[int, list[int]] = defaultdict(list)
        for entry in self._own_entries:
            if own := self._starting_at(entry) or self._by_symbol(entry):
                raise InputError(f"in the case {covered.name}, the Library {own.label} is the routine under test")

    def covering(self, site: int) -> Library | None:
        """Return the exemption that covers an instruction, as of the last `update`."""
        return self._covered.get(self._code_address(site)) or self._by_symbol(site)

    def covers_jump(self, edge: Edge) -> bool:
        """Say whether a computed jump is a library's own business, and not one to where its caller told it to go."""
        origin = self._jumps.origins.get(edge)
        if self.covering(edge[0]) is None or origin is None or origin.kind is OriginKind.INPUT:
            return False
        if self._by_symbol(edge[1]):
            return True
        return all(self.covering(root) for root in origin.roots)

    def _starting_at(self, pointer: int) -> Library | None:
        return self._starts.get(self._code_address(pointer))

    def _by_symbol(self, pointer: int) -> Library | None:
        """Return the library whose own symbol holds an instruction. A symbol with no size holds nothing for sure."""
        routine = self._program.routine(pointer)
        if routine is None or not routine.size:
            return None
        return self._starting_at(routine.address)

    def update(self, edges: Collection[Edge]) -> None:
        """Walk the code again, along these edges. They are those that worlds have taken."""
        if not self._entries:
            return
        self._edges = edges
        self._targets = defaultdict(list)
        for site, way in edges:
            if way > TAKEN:
                self._targets[site].append(way)
        own = self._reached_outside_libraries(self._own_entries)
        self._covered = {}
        # Whether a jump is the library's own depends on what is covered already, so walk until nothing is added.
        size = -1
        while size != len(self._covered):
            size = len(self._covered)
            for entry, library in self._entries.items():
                for instruction in self._code.walk([entry], self._targets, self._stays_inside, own.__contains__):
                    self._covered.setdefault(self._code_address(instruction.pointer), library)
        # What a library calls back is the caller's code again, and so is all that this reaches.
        called_back = [
            way for site, way in edges if way > TAKEN and self.covering(site) and not self.covers_jump((site, way))
        ]
        for pointer in self._reached_outside_libraries(called_back):
            self._covered.pop(self._code_address(pointer), None)

    def _stays_inside(self, edge: Edge) -> bool:
        return edge in self._edges and (edge[1] <= TAKEN or self.covers_jump(edge))

    def _reached_outside_libraries(self, starts: list[int]) -> set[int]:
        walk = self._code.walk(starts, self._targets, self._edges.__contains__, self._note_if_entry)
        return {instruction.pointer for instruction in walk}

    def _note_if_entry(self, pointer: int) -> bool:
        """Say whether a walk enters a library here. A case may give an address without its mode bits, so the entry
        as it is really called is kept too."""
        library = self._starting_at(pointer) or self._by_symbol(pointer)
        if library:
            self._entries[pointer] = library
        return library is not None
