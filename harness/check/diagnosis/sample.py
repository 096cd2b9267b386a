"""Chooses the specimens of a diagnosis, within its budget, for any kind of port."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from itertools import zip_longest

from ..comparison import Comparison
from ..totals import Totals
from ..world_id import WorldId
from .budget import Budget
from .machine_trails import CodeProbe
from .specimens import Specimen, failing_worlds, neighbours, other_worlds
from .trails import places_in

_MOST_FAILING = 8
_MOST_PASSING = 48
_ENOUGH_FAILING = 4
_MOST_NEAR_MISSES = 10

# The budget of each stage, as a share of the whole.
_FAILING = 0.05
_NEIGHBOURS = 0.03
_PASSING = 0.07
_ORIGINAL_VALUES = 0.06


class Sample(ABC):
    """Some failing and some passing worlds, each with the port's trail. A subclass takes the trails of its kind."""

    def __init__(self, comparison: Comparison, budget: Budget) -> None:
        self.comparison = comparison
        self.budget = budget
        self.failing: list[Specimen] = []
        self.passing: list[Specimen] = []
        self.by_id: dict[WorldId, Specimen | None] = {}

    @abstractmethod
    def _study(self, world_id: WorldId, thorough: bool) -> Specimen | None:
        """Return a world's specimen with its trail, and count the work."""

    def add(self, world_id: WorldId, thorough: bool = False) -> Specimen | None:
        """Take a world into the sample, unless it is of no use."""
        specimen = self.by_id[world_id] = self._studied(world_id, thorough)
        if specimen:
            (self.failing if specimen.divergence else self.passing).append(specimen)
        return specimen

    def _studied(self, world_id: WorldId, thorough: bool) -> Specimen | None:
        specimen = self._study(world_id, thorough)
        if specimen:
            trail = specimen.trail
            specimen.places = places_in([trail.failing] if trail.failing else trail.agreeing)
        return specimen

    def add_lead(self, world_id: WorldId) -> Specimen | None:
        """Take in a world that a finding shows. It is None if the world fails only under the further checks."""
        for thorough in (False, True):
            specimen = self.by_id[world_id] = self._studied(world_id, thorough)
            if specimen and specimen.divergence:
                self.failing.append(specimen)
                return specimen
        return None

    def fill(self, lead: Specimen, totals: Totals, first_seed: int) -> None:
        """Add more failing worlds and some passing ones, and learn which values the original has in them."""
        comparison = self.comparison
        self._add_some(failing_worlds(comparison, totals), _FAILING, _MOST_PASSING, lead.thorough)
        if len(self.failing) < _ENOUGH_FAILING:
            self._add_some(neighbours(comparison, lead.world_id), _NEIGHBOURS, _MOST_NEAR_MISSES, lead.thorough)
        self._add_some(other_worlds(comparison, totals, first_seed), _PASSING, _MOST_PASSING, lead.thorough)
        self._add_original_values()

    def _add_some(self, worlds: Iterable[WorldId], share: float, most_passing: int, thorough: bool) -> None:
        limit = self.budget.limit_after(share)
        for world_id in worlds:
            is_full = len(self.failing) >= _MOST_FAILING and len(self.passing) >= most_passing
            if is_full or self.budget.used > limit:
                return
            if world_id in self.by_id:
                continue
            specimen = self.by_id[world_id] = self._studied(world_id, thorough)
            if specimen and specimen.divergence and len(self.failing) < _MOST_FAILING:
                self.failing.append(specimen)
            elif specimen and not specimen.divergence and len(self.passing) < most_passing:
                self.passing.append(specimen)

    def _add_original_values(self) -> None:
        side = self.comparison.machine_code
        if side is None:
            return
        probe = CodeProbe(side, self.budget)
        limit = self.budget.limit_after(_ORIGINAL_VALUES)
        # A passing world tells most if it runs what the failing ones do.
        suspected = self.failing[0].places
        passing = sorted(self.passing, key=lambda each: -len(suspected & places_in([each.trail.last])))
        for pair in zip_longest(self.failing, passing):
            for specimen in filter(None, pair):
                if self.budget.used > limit:
                    return
                _, specimen.trail.original = probe.trace(specimen.world, specimen.last_frame)
