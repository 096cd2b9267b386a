"""Runs a Python port on the specimens: with probes, with a value overruled, or with an edit."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from ...sides.observation import Observation
from ...sides.python import PythonSide
from ...world.image import WorldImage
from ..comparison import Comparison
from ..world_id import WorldId
from .budget import Budget, work_of
from .port_code import PortCode
from .probes import Probes, Sites
from .sample import Sample
from .specimens import Parting, Specimen, first_gap, specimen_of
from .trails import Stretch

AMPLE_FUEL = 300_000
_FUEL_FOR_A_HANG = 600
"""Where the port is known not to end, it gets this many ticks, and more in step with what the original does."""
_TICKS_FOR_THE_ORIGINALS_EFFORT = 10
_TICKS_FOR_A_RECORDED_EVENT = 50
_SPARE_TICKS = 150
_SPARE_EVENTS = 20
_WORK_FOR_A_TICK = 5
_WORK_FOR_A_NOTE = 0.2
_WORK_FOR_AN_EVENT = 14
_WORK_FOR_A_FRAME = 25
_WORK_FOR_A_STOP = 350
_PROBES_SLOW_BY = 4
_WORK_FOR_A_WAIT = 1_500_000
"""What it costs if the guards fail to stop a port, so that the clock has to."""


class Outcome(NamedTuple):
    """What came of running a changed port on one specimen."""

    agrees: bool
    is_unchanged: bool = False
    """Whether the port did just what it does without the change."""
    parting: Parting | None = None
    """It is None if the port agrees, is unchanged, or now raises or never ends."""
    gap: tuple[float, float] | None = None


def _size(stretches: list[Stretch]) -> float:
    """Estimate the work of a run from its notes."""
    return sum(
        _WORK_FOR_A_FRAME + _WORK_FOR_A_NOTE * len(each.notes) + _WORK_FOR_AN_EVENT * len(each.events)
        for each in stretches
    )


class PythonSample(Sample):
    """The specimens of a Python port, whose code must be open."""

    def __init__(self, comparison: Comparison, port: PythonSide, code: PortCode, budget: Budget, hangs: bool) -> None:
        """`hangs` says that the port is known never to end in some world."""
        super().__init__(comparison, budget)
        self.port = port
        self.code = code
        self.sites = Sites(code.pieces)
        self.probes = Probes(self.sites, port)
        self._hangs = hangs
        self._probed = {piece: self.probes.rewritten(piece) for piece in code.pieces if code.has_live_functions(piece)}
        self._stretches: list[Stretch] = []
        self._hidden_work: float | None = None
        """What a run costs besides what its notes tell of, as measured in the first world."""
        self._making_work = 0.0
        self._fuel_given = self._unused_fuel = 0
        self.most_ticks = 0
        """The most ticks that the port has needed to finish a specimen."""

    def _study(self, world_id: WorldId, thorough: bool) -> Specimen | None:
        self.code.fuel.left = AMPLE_FUEL
        specimen = specimen_of(self.comparison, world_id, self._observe_probed, thorough)
        if specimen is None:
            self.budget.used += self._making_work
            return None
        has_ended = not (specimen.port.stop and specimen.port.stop.slow)
        if not has_ended and self.code.fuel.left >= 0:
            self.budget.used += _WORK_FOR_A_WAIT
        specimen.ticks = self._fuel_given - self.code.fuel.left - self._unused_fuel
        specimen.keep(self._stretches)
        self._end_at_a_wrong_answer(specimen)
        size = _size(self._stretches)
        if self._hidden_work is None:
            self._measure(specimen, size, has_ended)
        specimen.work = size + (self._hidden_work or 0)
        self.budget.used += self._making_work + (1 + _PROBES_SLOW_BY) * specimen.work
        if has_ended:
            self.most_ticks = max(self.most_ticks, specimen.ticks)
        return specimen if has_ended or self._hangs else None

    def _end_at_a_wrong_answer(self, specimen: Specimen) -> None:
        """If a draw or a callee gives the wrong value, then all that its caller does next is only an effect."""
        ours, theirs = specimen.divergence.events if specimen.divergence else (None, None)
        stretch = specimen.trail.last
        if not (ours and theirs and ours.value != theirs.value and 0 <= theirs.position < len(stretch.events)):
            return
        start = stretch.events[theirs.position]
        functions = [self.sites.all[place].function for place, _ in stretch.notes[max(0, start - 1) :]]
        if start and functions[0] in functions[1:]:
            del stretch.notes[start + functions[1:].index(functions[0]) :]

    def _measure(self, specimen: Specimen, size: float, has_ended: bool) -> None:
        """Count what a world costs to make, and what the port costs beyond its own lines, such as in its views."""
        self.code.fuel.left = AMPLE_FUEL
        self._making_work = work_of(partial(self.comparison.world, specimen.world_id))
        self._hidden_work = 0
        if has_ended:
            self._hidden_work = max(0, work_of(partial(self.port.observe, specimen.world, specimen.thorough)) - size)

    def _observe_probed(self, world: WorldImage, original: Observation, thorough: bool) -> Observation:
        self._fuel_given = self.code.fuel.left = self._fuel_for_a_hang(original) if self._hangs else AMPLE_FUEL
        with self.code.using(self._probed):
            self._stretches = self.probes.record(partial(self._observe, world, original, thorough, is_probed=True))
        return self.port.run

    def _observe(self, world: WorldImage, original: Observation, thorough: bool, is_probed: bool) -> Observation:
        """Run the port. In a frame with far more calls and draws than the original's, it is soon out of fuel."""
        port, fuel = self.port, self.code.fuel

        def on_event() -> None:
            if is_probed:
                self.probes.note_event()
            if self._hangs and len(port.run.events) > _SPARE_EVENTS:
                index = min(len(port.run.frames), len(original) - 1)
                if len(port.run.events) == _SPARE_EVENTS + 1 + 2 * len(original.frame(index).events):
                    self._unused_fuel, fuel.left = fuel.left, 0

        self._unused_fuel = 0
        port.on_event = on_event if is_probed or self._hangs else None
        try:
            return port.observe(world, thorough)
        finally:
            port.on_event = None

    def _fuel_for_a_hang(self, recorded: Observation) -> int:
        side = self.comparison.machine_code
        if side:
            return _FUEL_FOR_A_HANG + _TICKS_FOR_THE_ORIGINALS_EFFORT * side.machine.effort
        events = sum(1 + len(recorded.frame(index).events) for index in range(len(recorded)))
        return 5 * _FUEL_FOR_A_HANG + _TICKS_FOR_A_RECORDED_EVENT * events

    def try_on(self, specimen: Specimen, slowed_by: float = 1) -> Outcome:
        """Run the port, as it is at the moment, on a specimen."""
        fuel = self.code.fuel
        given = fuel.left = _SPARE_TICKS + max(2 * self.most_ticks, specimen.ticks)
        try:
            port = self._observe(specimen.world, specimen.original, specimen.thorough, is_probed=False)
        except MemoryError:  # An edit can ask for any amount.
            self.budget.used += _WORK_FOR_A_STOP
            return Outcome(False)
        ticks = given - fuel.left - self._unused_fuel
        share = min(1, (1 + ticks) / (1 + specimen.ticks))
        self.budget.used += slowed_by * (share * specimen.work + _WORK_FOR_A_TICK * max(0, ticks - specimen.ticks))
        before = specimen.port
        if port.stop:
            self.budget.used += _WORK_FOR_A_WAIT if port.stop.slow and fuel.left >= 0 else _WORK_FOR_A_STOP
            return Outcome(False, is_unchanged=port.stop == before.stop)
        if port.raw == before.raw and not before.stop:
            return Outcome(specimen.divergence is None, is_unchanged=True)
        if port.raw == specimen.original.raw:
            return Outcome(True)
        self.budget.used += _WORK_FOR_A_STOP / 4 + specimen.work / (1 + len(port) / 2)
        divergence = self.comparison.comparer.first_divergence(specimen.original, port)
        if divergence is None:
            return Outcome(True)
        return Outcome(False, parting=Parting.at(divergence, False), gap=first_gap(divergence))

    def try_overruling(self, specimen: Specimen, overrule: Callable[[int, int, Any], Any]) -> Outcome:
        """Run the port on a specimen, and let a rule change its values. See `Probes.overrule`."""
        outcomes = []
        self.probes.overrule = overrule
        try:
            with self.code.using(self._probed):
                self.probes.record(lambda: outcomes.append(self.try_on(specimen, _PROBES_SLOW_BY / 2)))
        finally:
            self.probes.overrule = None
        return outcomes[0]


def parting_of(specimen: Specimen) -> Parting:
    """Return how far the unchanged port gets in a failing specimen."""
    assert specimen.divergence
    return Parting.at(specimen.divergence, specimen.port.stop is not None)


def gets_further(outcome: Outcome, specimen: Specimen) -> bool:
    """Say whether a changed port still fails in a failing specimen, but later or in fewer values."""
    return outcome.parting is not None and outcome.parting > parting_of(specimen)
