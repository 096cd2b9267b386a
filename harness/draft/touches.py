"""Tells which variable each access of a trial belongs to, and whether the trial went astray."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..support.errors import HaltKind
from .model import TEXT_SIZE, Origin, Route, Shape, Variable
from .trials import TracedAccess, TrialRun, TrialRunner

OBJECT_SHIFT = 0x40
"""How far the objects are moved, to see which accesses move with them."""


class Touch(NamedTuple):
    """An access, with the object or global that it went to."""

    access: TracedAccess
    shape: Shape
    route: Route
    """The route to the pointer that leads to the object. It is empty for a global."""
    offset: int

    @property
    def variable(self) -> Variable | None:
        """The variable that was accessed, if the model has it already."""
        return self.shape.variables.get((self.offset, self.access.size))


class TouchFinder:
    """Reads trials in the light of the model, and remembers what it needs for that."""

    def __init__(self, runner: TrialRunner) -> None:
        self._runner = runner
        self._model = runner.model
        self._can_change = cache(runner.program.is_variable)
        self.known_origins: set[Origin] = set()
        """The origins of the accesses that the model has learnt from."""

    def touches(self, trial: TrialRun) -> Iterator[Touch]:
        """Yield the accesses to objects and globals, leaving out constants and addresses with no memory."""
        for access in trial.accesses:
            owner = self._runner.object_at(trial, access.address)
            if owner:
                if access.address >= owner.address:
                    yield Touch(access, owner.shape, owner.route, access.address - owner.address)
            elif self._runner.platform.region(access.address, access.size) and not self.reads_constant(access):
                yield Touch(access, self._model.globals, (), access.address)

    def inputs_used(self, trial: TrialRun) -> list[Route]:
        """Return the inputs that a trial may have used: what it loaded or was answered, in order, then arguments."""
        times = {id(access): time for time, access in enumerate(trial.accesses)}
        timed = list(zip(trial.answer_times, trial.answers, strict=True))
        for touch in self.touches(trial):
            if not touch.access.is_store and touch.variable:
                timed.append((times[id(touch.access)], (*touch.route, touch.variable)))
        routes = [route for _, route in sorted(timed, key=lambda each: each[0])]
        routes += [(argument,) for argument in self._model.arguments]
        return [route for route in dict.fromkeys(routes) if route in trial.values]

    def reads_constant(self, access: TracedAccess) -> bool:
        """Return whether an access reads bytes of the file that the game cannot change."""
        if access.is_store or not self._runner.machine.memory.in_image(access.address):
            return False
        for size in (1, 2, 4, 8):
            if (access.address - access.address % size, size) in self._model.globals.variables:
                return False
        return not self._can_change(access.address, access.size, access.site)

    def reads_pointer_to_constant(self, access: TracedAccess) -> bool:
        """Return whether an access loads a variable that the file has set to the address of code or of a constant."""
        platform, image = self._runner.platform, self._runner.program.image
        if access.is_store or access.size != platform.pointer_size:
            return False
        pointer = int.from_bytes(image.read(access.address, access.size) or b"", platform.byte_order)
        if pointer in image.imports.values():
            return True
        address = platform.code_address(pointer)
        return image.read(address, 1) is not None and not self._can_change(address, 1, access.site)

    def goes_before_an_object(self, trial: TrialRun, access: TracedAccess) -> bool:
        """Return whether an access is to the bytes just before what a pointer points at."""
        owner = self._runner.object_at(trial, access.address)
        return owner is not None and access.address < owner.address

    def stores_to_named_constant(self, trial: TrialRun) -> bool:
        """Return whether a trial stopped at a store to a variable that lies in ROM. No input is to blame for that."""
        target = trial.halt.target if trial.halt and trial.halt.kind is HaltKind.BAD_ACCESS else None
        region = self._runner.platform.region(target) if target is not None else None
        symbol = self._runner.program.routine(target) if target is not None else None
        return bool(region and region.is_rom and symbol and symbol.size and symbol.kind == "data")

    def faults(self, trial: TrialRun) -> bool:
        """Return whether a trial halted, or went where there is no memory. Some machines let such a store pass."""
        region = self._runner.platform.region
        return trial.halt is not None or any(region(access.address) is None for access in trial.accesses)

    def strays(self, trial: TrialRun) -> bool:
        """Return whether a known instruction went to a new place, as it does with an index that is out of range.

        A loop that only goes on for a few more elements does not count.
        """
        for touch in self.touches(trial):
            origin = touch.access.origin
            if origin in self.known_origins and not touch.shape.is_text and not touch.variable:
                known_offsets = touch.shape.offsets_by_origin.get(origin, ())
                if not any(0 < touch.offset - known <= TEXT_SIZE for known in known_offsets):
                    return True
        return False

    def goes_astray(self, trial: TrialRun) -> bool:
        """Return whether a trial faults or strays."""
        return self.faults(trial) or self.strays(trial)
