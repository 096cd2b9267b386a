"""Learns the shape of a function's worlds from trial runs. It always learns the same, in whichever process."""

from __future__ import annotations

from ..header.model import CType
from ..support.errors import HaltKind
from ..symbolic import Number, value_of
from .cures import cures
from .function import pointee_of
from .inputs import Source
from .record import Happening, Record
from .shape import POINTERS, Shape, Use
from .side import FAULTS, RUNS_ON, FunctionSide
from .strays import Stray
from .territory import STACK
from .watcher import Watcher, watch
from .world import DemandWorld

SHORT_BUDGET = 20_000
"""How many instructions the original may run in a world. Longer runs mostly come of a count that is absurd."""
_LONG_BUDGET = 300_000
"""The budget of a function that never returns within the short one."""
REBUILT_ALLOWANCE = 12
"""How many times more instructions the rebuilt code may run, before it is taken never to end."""

LONGEST_WATCHED = 3000
"""A run of more instructions is watched only if it fails."""
_MOST_SEEDS = 120
_QUIET_SEEDS = 24
"""The study ends when so many seeds in a row have taught nothing."""
_SEEDS_BEFORE_LONG_BUDGET = 12
_SEEDS_WITH_LONG_BUDGET = 2
_MOST_WATCHED_STEPS = 25_000
_STEPS_FOR_A_RUN = 40
_MOST_CURES_FOR_A_SEED = 40


class Study:
    """Runs the first seeds, and watches those that fault or do something new."""

    def __init__(self, sides: tuple[FunctionSide, ...]) -> None:
        """`sides` are the original and the rebuilt code, or the original alone."""
        self._sides = sides
        self.shape = Shape(sides[0].function)
        self.homed_sites: tuple[set[int], set[int]] = (set(), set())
        """For each side, the instructions that are known to index the object whose address they start from."""
        self.reached = [0, 0]
        """For each side, the mask of the edges that were taken in a world that a game could have."""
        self._steps = 0
        self._has_returned = False

    def run(self) -> None:
        """Learn, and then make the shape final."""
        quiet = 0
        for seed in range(_MOST_SEEDS):
            if seed == _SEEDS_BEFORE_LONG_BUDGET and not self._has_returned:
                self._try_long_budget()
            quiet = 0 if self._learn_from(seed) else quiet + 1
            if quiet >= _QUIET_SEEDS or self._steps > _MOST_WATCHED_STEPS:
                break
        self.shape.is_final = True

    def world(self, seed: int) -> DemandWorld:
        """Make the world of a seed."""
        return DemandWorld(self._sides[0].function.platform, self.shape, seed, {})

    def _set_budget(self, budget: int) -> None:
        for side, allowance in zip(self._sides, (1, REBUILT_ALLOWANCE), strict=False):
            side.set_budget(budget * allowance)

    def _try_long_budget(self) -> None:
        self._set_budget(_LONG_BUDGET)
        records = (self._sides[0].run(self.world(seed)) for seed in range(_SEEDS_WITH_LONG_BUDGET))
        if all(record.impossible == RUNS_ON for record in records):
            self._set_budget(SHORT_BUDGET)

    def _learn_from(self, seed: int) -> bool:
        """Run a seed, and again after each cure. Return whether anything was learnt."""
        original, rebuilt = self._sides[0], self._sides[-1]
        for cured in range(_MOST_CURES_FOR_A_SEED):
            world = self.world(seed)
            record = original.run(world)
            self._has_returned |= record.stop is None
            traps_on_floats = record.stop is not None and record.stop.kind is HaltKind.FLOAT_TRAP
            if not (record.impossible in ("", FAULTS) or traps_on_floats) or self._steps > _MOST_WATCHED_STEPS:
                return bool(cured)
            is_new = (
                not self._steps or cured > 0 or bool(record.stop) or original.takes_new_edge(record, self.reached[0])
            )
            if is_new and record.spent <= LONGEST_WATCHED:
                watcher = self._watch(original, record)
                stray = self.first_stray(original, watcher)
                if self._adds_arguments(watcher) or self._cure(watcher, stray):
                    continue
                if stray:
                    return bool(cured)
            if record.stop:
                return bool(cured)
            if rebuilt is original:
                self.reached[0] |= record.reached
                return is_new
            theirs = rebuilt.run(world)
            is_new |= rebuilt.takes_new_edge(theirs, self.reached[1])
            is_watched = (is_new or theirs.impossible == FAULTS) and theirs.spent <= LONGEST_WATCHED
            if is_watched and self._learns_from_rebuilt(self._watch(rebuilt, theirs)):
                continue
            self.reached[0] |= record.reached
            self.reached[1] |= theirs.reached
            return is_new
        return True

    def _learns_from_rebuilt(self, watcher: Watcher) -> bool:
        return self._adds_arguments(watcher) or self._adds_pointer(watcher)

    def _adds_arguments(self, watcher: Watcher) -> bool:
        """Make an input of each word that a run of one of two sides has read from its caller's stack."""
        has_strayed = watcher.overrun or any(each.address in STACK for each in watcher.strays)
        if not watcher.unknown_arguments or has_strayed or len(self._sides) == 1:
            return False
        function, offsets = self._sides[0].function, watcher.unknown_arguments
        if function.interface.signature.is_variadic:  # Another world may well read further.
            offsets = self._sides[0].spare_words
        if not function.add_stack_arguments(sorted(offsets)):
            return False
        for side in self._sides:
            side.prepare_call()
        return True

    def _adds_pointer(self, watcher: Watcher) -> bool:
        """Learn of a pointer that only the rebuilt code follows. Its indexes are left alone, so that it can stray."""
        stray = self.first_stray(self._sides[1], watcher)
        for input, use in cures(self.shape, watcher, stray.taint if stray else None).items():
            role = self.shape.role(input)
            if use in POINTERS and role.use is Use.NUMBER:
                role.use = use
                return True
        return False

    def first_stray(self, side: FunctionSide, watcher: Watcher) -> Stray | None:
        """Return the first access of a run that surely strays."""
        homed = self.homed_sites[side.number]
        return next((each for each in watcher.strays if each.is_sure or each.site in homed), None)

    def _watch(self, side: FunctionSide, record: Record) -> Watcher:
        watcher = watch(side, record)
        self._steps += len(watcher.watched.steps) + _STEPS_FOR_A_RUN
        self.homed_sites[side.number].update(watcher.homed_sites)
        strayed = {each.address for each in watcher.strays}
        for address, input in watcher.addresses.items():
            if address not in strayed:
                self.shape.add_memory(input)
        for input in watcher.sure_floats:
            self.shape.add_float(input)
        for constant in watcher.constants:
            self.shape.add_constant(constant)
        for address, site in watcher.padding.items():
            side.padding.add(address, site)
        side.frame.reloaded |= watcher.reloaded
        for address, size in watcher.stack_widths.items():
            side.frame.widths[address] = max(size, side.frame.widths.get(address, 0))
        _note_escapes(side, watcher.record)
        return watcher

    def _cure(self, watcher: Watcher, stray: Stray | None) -> bool:
        """Give inputs the uses that a fault has shown. Return whether that changes anything."""
        if any(self.shape.add_short_pointer(*each) for each in watcher.short_pointers.items()):
            return True
        has_changed = False
        for input, use in cures(self.shape, watcher, stray.taint if stray else None).items():
            role = self.shape.role(input)
            if role.use is not use:
                role.use = use
                has_changed = True
            elif use in POINTERS and role.nulls and not watcher.values[input]:
                role.faults += 1
                has_changed = True
            elif use is not Use.FLOAT and input.source is Source.MEMORY and input._replace(turn=0) in self.shape.memory:
                has_changed |= watcher.values[input] != watcher.record.world.value(input) and not role.faults
        return has_changed


def _note_escapes(side: FunctionSide, record: Record) -> None:
    for moment in record.moments:
        handed: list[tuple[Number, CType | None]] = [(moment.stored, None)]
        if moment.happening is Happening.CALL:
            interface = side.function.call(moment.name, moment.callee, side.own_sites(moment.site))
            handed = [(moment.plain.take(each), pointee_of(each.type)) for each in interface.arguments if each.mask]
        for number, pointee in handed:
            if value_of(number) in STACK:
                side.frame.note_escape(moment, value_of(number), pointee, record.leftovers.in_registers)
