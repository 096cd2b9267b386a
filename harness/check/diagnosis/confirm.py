"""Checks an edit that fits the specimens on all the other worlds, as `diff` would, before it is offered as a fix."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, zip_longest

from ...sides.watchdog import NeverEnded
from ...support.errors import InputError
from .. import news
from ..checker import THOROUGH_EVERY
from ..comparison import Comparison
from ..coverage.coverage import Coverage
from ..coverage.covered import code_of_case
from ..live import LiveComparison
from ..options import Options
from ..recording.replay import ReplayComparison
from ..store import id_if_current, saved_worlds
from ..totals import Totals
from ..trial import Trial
from ..world_id import WorldId
from .budget import work_of
from .port_code import Unusable
from .python_sample import AMPLE_FUEL, PythonSample
from .source import Edit
from .specimens import numbered_worlds

_SHARE_FOR_WORLDS = 0.4
_LEAST_WORLDS = 20
_MOST_WORK_FOR_THE_SOLVER = 1_000_000
_LEAST_WORK_FOR_THE_SOLVER = 450_000
_WORK_FOR_AN_EFFORT_OF_ONE = 8_000_000
"""What the solver does at most with its usual effort, unless it has branches left to reach."""
_WORK_OF_THE_SOLVERS_UNIT = 1000
_WORK_TO_START_THE_SOLVER = 150_000
_MEASURED_WORLDS = 3
_RUNS_OF_A_THOROUGH_TRIAL = 4


@dataclass
class Confirmation:
    """What came of checking an edit. The counts are those of `Fix`."""

    worlds: int = 0
    untried: int = 0
    others: int = 0
    searched: int = 0
    refuted_by: WorldId | None = None
    is_refuted: bool = False


class Confirmer:
    """Checks edits of one case's port."""

    def __init__(self, sample: PythonSample, totals: Totals, options: Options) -> None:
        self._sample = sample
        self._comparison: Comparison = sample.comparison
        self._budget = sample.budget
        self._totals = totals
        self._options = options

    def confirm(self, edit: Edit) -> Confirmation:
        """Try an edit on the worlds of the run, and then let the solver look for one in which it is wrong."""
        code = self._sample.code
        code.reset()
        found = Confirmation()
        try:
            with code.edited(edit):
                self._try_worlds(found)
            if not found.is_refuted:
                self._search(edit, found)
        except (Unusable, InputError, NeverEnded, MemoryError):  # The case's own code may use the port's.
            found.is_refuted = True
        return found

    def _known_worlds(self) -> list[WorldId]:
        """List the worlds that are tried whatever the budget: a failing one of each kind, and the saved ones."""
        comparison, totals = self._comparison, self._totals
        worlds = [self._sample.failing[0].world_id]
        worlds += [group.world_id for group in totals.groups.values() if group.verdict == "mismatch"]
        if isinstance(comparison, LiveComparison):
            files = saved_worlds(comparison.case, self._options.reports)
            worlds += filter(None, (id_if_current(comparison, file) for file in files))
        return worlds

    def _count_of_numbers(self) -> int:
        """Say how many seeds or rows the run has tried, or would have tried if it had not ended early."""
        comparison, totals = self._comparison, self._totals
        if isinstance(comparison, ReplayComparison):
            return len(comparison.recording)
        tried = totals.worlds + totals.excluded.total()
        if self._options.fail_fast or totals.slow or not tried:
            return max(tried, self._options.worlds or comparison.case.worlds)
        return tried

    def _other_worlds(self) -> Iterator[WorldId]:
        """Yield the rest, with those first that tell most: the ones that first took a branch, and the failing seeds."""
        comparison, totals = self._comparison, self._totals
        numbered = numbered_worlds(comparison, self._options.first_seed, self._count_of_numbers())
        if not isinstance(comparison, LiveComparison):
            return numbered
        failing = (WorldId(seed=seed) for seed in totals.failing_seeds)
        return chain(totals.witnesses, filter(None, chain.from_iterable(zip_longest(failing, numbered))))

    def _try_worlds(self, found: Confirmation) -> None:
        self._sample.code.fuel.left = AMPLE_FUEL
        known = self._known_worlds()
        limit = self._budget.limit_after(_SHARE_FOR_WORLDS)
        work = self._work_for_a_world(known[-1])
        tried: set[WorldId] = set()
        found.untried = self._count_of_numbers()
        for number, world_id in enumerate(chain(known, self._other_worlds())):
            if number >= len(known) and self._budget.used > limit and len(tried) >= _LEAST_WORLDS:
                return
            # A saved world may be the very one that was shrunk or searched for.
            identity = world_id._replace(file=None) if world_id.choices else world_id
            if identity in tried:
                continue
            tried.add(identity)
            thorough = number < len(known) or len(tried) % THOROUGH_EVERY == 0
            self._budget.used += work * (_RUNS_OF_A_THOROUGH_TRIAL if thorough else 1)
            trial = self._trial(world_id, thorough)
            if self._refutes(trial, world_id):
                found.is_refuted, found.refuted_by = True, world_id
                return
            is_numbered = world_id.seed is not None or world_id.row is not None
            if trial is None or trial.verdict == "equal":
                found.untried = max(0, found.untried - is_numbered)
            if trial is not None and trial.verdict == "equal":
                found.worlds += is_numbered
                found.others += not is_numbered

    def _refutes(self, trial: Trial | None, world_id: WorldId) -> bool:
        if trial is not None and trial.verdict != "inconclusive":
            return trial.verdict == "mismatch"
        # To make a failing world one that is not compared is no fix.
        return any(group.world_id == world_id and group.verdict == "mismatch" for group in self._totals.groups.values())

    def _trial(self, world_id: WorldId, thorough: bool) -> Trial | None:
        comparison = self._comparison
        self._sample.code.fuel.left = AMPLE_FUEL
        world = comparison.world(world_id)
        original = comparison.run_original(world)
        return None if isinstance(original, str) else comparison.trial(world, original, thorough)

    def _work_for_a_world(self, fallback: WorldId) -> float:
        """Measure the first few worlds that are equal, or else one that is known."""
        side = self._comparison.machine_code
        works = []
        for world_id in [*numbered_worlds(self._comparison, self._options.first_seed, _MEASURED_WORLDS), fallback]:
            trial = self._trial(world_id, thorough=False)
            if trial is not None and trial.verdict == "equal":
                work = work_of(partial(self._trial, world_id, thorough=False))
                works.append(work + (side.machine.effort / 4 if side else 0))
        self._budget.used += _RUNS_OF_A_THOROUGH_TRIAL * sum(works)
        return sum(works) / len(works) if works else self._sample.failing[0].work

    def _search(self, edit: Edit, found: Confirmation) -> None:
        """An edit can agree on every seed and still be wrong, most of all if only the solver found the fault."""
        comparison = self._comparison
        work = max(_LEAST_WORK_FOR_THE_SOLVER, min(_MOST_WORK_FOR_THE_SOLVER, self._budget.left))
        if not isinstance(comparison, LiveComparison) or not self._options.effort or work > self._budget.whole:
            return
        from ..solve.search import search  # it loads the solver and the lifter, which takes time

        totals = Totals(worlds=self._totals.worlds, edges=dict(self._totals.edges))
        effort = min(self._options.effort, work / _WORK_FOR_AN_EFFORT_OF_ONE)
        junk = comparison.suspected_junk
        try:
            # What this search finds is about the edited port, so it is no news for the user.
            with self._sample.code.edited_without_guards(edit), news.heard_by(lambda _: None, lambda _: None):
                coverage = Coverage(code_of_case(comparison.original, comparison.world), totals.edges)
                outcome = search(comparison, totals, coverage, replace(self._options, effort=effort))
        finally:
            comparison.suspected_junk = junk
        self._budget.used += _WORK_TO_START_THE_SOLVER
        self._budget.used += _WORK_OF_THE_SOLVERS_UNIT * (outcome.account["work"] if outcome.account else 0)
        found.searched = totals.searched - totals.failing
        for group in totals.groups.values():
            if group.verdict == "mismatch":
                found.is_refuted, found.refuted_by = True, group.world_id
