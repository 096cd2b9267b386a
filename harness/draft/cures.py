"""Finds out why a trial went astray, and changes the model so that the next one does not."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from ..support.errors import HaltKind
from ..sweep.territory import STUBS
from .model import OFFSET_TARGET_SIZE, SMALL, Route, Shape, SkippedCallee, Variable
from .skipping import CallPlanner
from .touches import OBJECT_SHIFT, TouchFinder
from .trials import TrialInputs, TrialRun, TrialRunner

_MOST_SUSPECTS = 12
_RUNAWAY_ACCESSES = 4096
"""A trial with more accesses than this is a loop that has run away, and tells nothing of pointers or indexes."""
_LONG_LOOP_ACCESSES = 1000
_ACCESSES_PAST_FAULT = 16
_LEAST_USEFUL_RANGE = 4
_HARDWARE_REGISTER_SIZE = 2
_HALF = 0x1_0000
_FIRST_OFFSET_TARGET = 0x2000
_MOST_OFFSET_TARGETS = 8


class _FirstAccess(NamedTuple):
    """How a trial first accessed an object."""

    site: int
    offset: int
    size: int


class Healer:
    """Tries one cure after another on a trial that has gone astray. Each method says whether its cure worked."""

    def __init__(self, runner: TrialRunner, finder: TouchFinder, planner: CallPlanner) -> None:
        self._planner = planner
        self._stubs: dict[int, SkippedCallee] = {}
        self._runner = runner
        self._finder = finder
        self._model = runner.model
        self.blamed: list[Variable] = []
        """The variables that are bounded because a large value of theirs led a trial astray."""
        self.uncured: dict[tuple[HaltKind, int | None], TrialInputs] = {}
        """For each kind and place of halt that nothing was found to prevent, the inputs that lead to it."""

    def give_up(self, trial: TrialRun) -> None:
        """Remember a trial's halt, if it has one, so that the user can be told."""
        if trial.halt:
            self.uncured.setdefault((trial.halt.kind, trial.halt.address), trial.inputs)

    def _reconsider(self) -> None:
        """Forget earlier blame, since what was blamed may only have led to the cause that has now been mended."""
        self.uncured.clear()
        for variable in self.blamed:
            variable.bounded = variable.least > 0 or variable.most < SMALL
        self.blamed.clear()

    def _split_suspects(self, routes: list[Route]) -> tuple[list[Route], list[Route]]:
        """Return the last few of these numbers that were loaded from memory, and those that are arguments."""
        arguments = self._model.arguments
        numbers = [route for route in routes if route[-1].is_number and not route[-1].in_float_register]
        loaded = [route for route in numbers if route[-1] not in arguments]
        return loaded[-_MOST_SUSPECTS:], [route for route in numbers if route[-1] in arguments]

    def declare_hardware_register(self, trial: TrialRun) -> bool:
        """Add the hardware register that a trial stopped at. None can be read until a world declares it."""
        if trial.inputs.overrides or trial.halt is None or trial.halt.target is None:
            return False
        address = trial.halt.target - trial.halt.target % _HARDWARE_REGISTER_SIZE
        region = self._runner.platform.region(address)
        if region is None or region.direct or trial.halt.kind is HaltKind.BAD_JUMP:
            return False
        register = Variable(address, _HARDWARE_REGISTER_SIZE)
        register = self._model.globals.variables.setdefault((register.offset, register.size), register)
        was_declared = register.read
        register.read = True
        return not was_declared

    def find_pointer(self, trial: TrialRun) -> Route | None:
        """Find the number that, once it is given an object to point at, has that accessed where the trial faulted."""
        platform = self._runner.platform
        has_memory = [platform.region(access.address) is not None for access in trial.accesses]
        fault_index = [*has_memory, False].index(False)
        if fault_index > _RUNAWAY_ACCESSES or (trial.is_out_of_budget and all(has_memory)):
            return None
        routes = self._finder.inputs_used(trial)
        routes = [route for route in routes if route[-1].size == platform.pointer_size and trial.values[route] != 0]
        loaded, arguments = self._split_suspects(routes)
        for route in loaded + arguments:
            if self._try_as_pointer(trial.inputs.without(route), route, fault_index):
                self._reconsider()
                return route
        return None

    def find_code_pointer(self, trial: TrialRun) -> Route | None:
        """Find the number that a trial has jumped to, and let it point at a skipped callee from now on."""
        platform, halt = self._runner.platform, trial.halt
        if halt is None or halt.kind is not HaltKind.BAD_JUMP or halt.target is None:
            return None
        site, target = trial.last_call, halt.target
        if site not in self._stubs and len(self._stubs) == len(STUBS):
            return None
        routes = [
            route
            for route in self._finder.inputs_used(trial)
            if route[-1].size == platform.pointer_size and abs(trial.values[route] - target) < platform.pointer_size
        ]
        loaded, arguments = self._split_suspects(routes)
        for route in [*reversed(loaded), *arguments]:
            stub = platform.code_pointer(STUBS[len(self._stubs) % len(STUBS)], like=self._runner.entry)
            probe = self._runner.run(trial.inputs.with_value(route, stub)).halt
            if probe and probe.target is not None and platform.code_address(probe.target) in STUBS:
                if site not in self._stubs:
                    self._stubs[site] = self._planner.behind_pointer(stub, site)
                    self._runner.skip(self._stubs[site])
                variable = route[-1]
                self._reconsider()
                variable.callee, variable.read, variable.bounded = self._stubs[site], True, False
                return route
        return None

    def find_offset_pointer(self, inputs: TrialInputs, route: Route, site: int) -> bool:
        """Say whether a halfword is the low half of an address in RAM. If so, give it an object there."""
        targets = self._model.offset_targets
        if site not in targets and len(targets) < _MOST_OFFSET_TARGETS:
            low = _FIRST_OFFSET_TARGET + OFFSET_TARGET_SIZE * len(targets)
            one, other = (self._runner.run(inputs.with_value(route, each)) for each in (low, low + OBJECT_SHIFT))
            for before, after in zip(one.accesses, other.accesses, strict=False):
                region = self._runner.program.platform.region(before.address)
                # An index into an array of bytes moves an access alike, but only one of a single byte.
                moves = after.address - before.address == OBJECT_SHIFT and before.size > 1
                if moves and region and not region.is_rom and 0 <= before.address % _HALF - low < OFFSET_TARGET_SIZE:
                    targets[site] = before.address - before.address % _HALF + low
                    break
        route[-1].offset_target = targets.get(site)
        route[-1].bounded |= site in targets
        return site in targets

    def _try_as_pointer(self, inputs: TrialInputs, route: Route, fault_index: int) -> bool:
        variable = route[-1]
        probe = Shape(parent=route[-2].pointee if len(route) > 1 else None)
        variable.pointee = probe
        first = self._first_access(inputs, probe, fault_index)
        # An index can reach into the object by chance, but then the access does not move when the object does.
        if first is None or first != self._first_access(replace(inputs, shift=OBJECT_SHIFT), probe, fault_index):
            variable.pointee = None
            return False
        same_type = _ancestor_accessed_alike(probe, first)
        variable.pointee = same_type or probe
        variable.tested_for_null = same_type is not None  # a list or a tree has to end
        variable.read = True
        variable.bounded = False
        variable.least = 0
        return True

    def _first_access(self, inputs: TrialInputs, shape: Shape, fault_index: int) -> _FirstAccess | None:
        trial = self._runner.run(inputs)
        for access in trial.accesses[: fault_index + _ACCESSES_PAST_FAULT]:
            owner = self._runner.object_at(trial, access.address)
            if owner and owner.shape is shape:
                offset = access.address - owner.address
                if offset <= -OBJECT_SHIFT:  # a loop that overruns into the object comes in far below it
                    return None
                return _FirstAccess(access.site, offset, access.size)
        return None

    def blame_override(self, trial: TrialRun) -> TrialInputs | None:
        """Bound the one overridden value that led a trial astray, and return the inputs without it."""
        others = {route: self._runner.run(trial.inputs.without(route)) for route in trial.inputs.overrides}
        cures = [route for route, other in others.items() if not self._finder.goes_astray(other)]
        if not cures:
            return None
        # A value that only led to the faulty code is innocent. Without it, the trial takes other branches.
        route = max(cures, key=lambda each: (others[each].edges & trial.edges).bit_count())
        variable = route[-1]
        variable.bounded = variable.read = True
        self.blamed.append(variable)
        return others[route].inputs

    def raise_least(self, trial: TrialRun) -> bool:
        """Find a number that must not be 0, as a count of 0 may mean 2**32 and a divisor of 0 may loop for ever."""
        if not (trial.is_out_of_budget or (trial.halt and len(trial.accesses) > _LONG_LOOP_ACCESSES)):
            return False
        zeros = [route for route in self._finder.inputs_used(trial) if trial.values[route] == 0]
        for route in zeros[-2 * _MOST_SUSPECTS :]:
            variable = route[-1]
            if variable.is_number and not self._finder.faults(self._runner.run(trial.inputs.with_value(route, 1))):
                variable.least = 1
                variable.bounded = variable.read = True
                return True
        return False

    def lower_most(self, trial: TrialRun) -> bool:
        """Find an index for which even a small value is too large."""
        if trial.halt is None or trial.is_out_of_budget or len(trial.accesses) > _RUNAWAY_ACCESSES:
            return False
        loaded, arguments = self._split_suspects([each for each in self._finder.inputs_used(trial) if each[-1].read])
        for route in [*reversed(loaded), *arguments]:
            variable, value = route[-1], trial.values[route]
            if route in trial.inputs.overrides or not _LEAST_USEFUL_RANGE <= value <= SMALL:
                continue
            first_bad = variable.least
            while first_bad < value and self._gets_further(trial, route, first_bad):
                first_bad += 1
            if first_bad >= _LEAST_USEFUL_RANGE:
                variable.most = first_bad - 1
                self._reconsider()
                variable.bounded = True
                return True
        return False

    def _gets_further(self, trial: TrialRun, route: Route, value: int) -> bool:
        other = self._runner.run(trial.inputs.with_value(route, value))
        if other.halt and trial.halt and other.halt.address == trial.halt.address:
            return len(other.accesses) > len(trial.accesses)
        return not self._finder.faults(other)


def _ancestor_accessed_alike(shape: Shape, first: _FirstAccess) -> Shape | None:
    """Return the shape on the way to this one that the same instruction accesses, as it does the nodes of a list."""
    ancestor = shape.parent
    while ancestor:
        variable = ancestor.variables.get((first.offset, first.size))
        if variable and first.site in variable.sites:
            return ancestor
        ancestor = ancestor.parent
    return None
