"""The stages of the search, and the budget of each. docs/solver.md describes them for users.

The first stages know nothing of the seeds that have run, so they find the same whatever their number was.
"""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
from itertools import chain, islice

from ...declare.exemptions import Library
from ...machine.base import Edge
from ...result import Searched
from ...sides.native.side import NativeSide
from ...sides.python import PythonSide
from ...sides.rebuilt import RebuiltSide
from ...sides.twins.twins import Twins
from ...symbolic import forget_terms, variables
from ...symbolic.solver import Solver
from ...world.symbolic.worlds import SymbolicWorld
from .. import news
from ..coverage.coverage import UNLISTED, Coverage
from ..coverage.covered import code_of_case
from ..live import LiveComparison
from ..options import Options
from ..sharing import pairs_in
from ..totals import Totals
from ..world_id import WorldId
from . import account
from .budget import OUT_OF_TIME, Meter
from .dead import dead_by_exploration, dead_in_every_world, has_inputs_besides_numbers, has_left_out, local_argument
from .exploration import Exploration
from .following import Course
from .native_constants import constants_in
from .outcome import Outcome
from .planting import plant
from .python_constants import constants_run_by
from .replay import Replayer
from .shared import Paths, SharingCourse
from .varying import vary

# The budget of each stage, in shares.
_SURVEY = 0.15
_BOTH_SIDES = 1.0
_NEW_GROUND = 3.0
_PROOF = 1.5
_ORIGINAL_ALONE = 0.5
_FIRST_BOUNDARIES = 0.2
_VARYING = 0.5
_VARYING_FOR_MISSING = 2.0
_INSIDE_SUMMARIES = 0.25
_PLANTING = 0.4
_EACH_LATER_WITNESS = 0.05
_LATER_WITNESSES = 0.4
_LOCAL_ARGUMENTS = 1.0
_MISSING = 4.0
_EACH_NEW_WORLD = 0.1
_SHARING = 0.8
_WIDENING = 0.5

_PATIENCE = 1.5
"""The search of new ground ends once so many shares have led to no new way of any branch."""
_PATHS_WORTH_MORE = 8
"""If the first stage follows fewer paths than this, its worlds are too large for a few more shares to help."""
_SURVEYED_SEEDS = 200
_FIRST_SEEDS = 3
_MOST_PLANTED_WORLDS = 10
_CONFIRMING_SEEDS = 4
_MOST_GOALS_NEAR_A_PROOF = 150
_MOST_UNSETTLED = 40
_FEW_PAIRS = 4
_MOST_OBSTACLES = 12
_MOST_TESTS = 4
_SECONDS_BETWEEN_NEWS = 0.2


def search(
    comparison: LiveComparison, totals: Totals, coverage: Coverage, options: Options, deadline: float = math.inf
) -> Outcome:
    """Search until a world fails, no path is left or the budget is spent. Dead directions are waived in `coverage`.

    A search that is still going at the `deadline` ends there, and gives no proof.
    """
    with closing(Twins(comparison.original, comparison.port)) as twins:
        if twins.original is None:
            return Outcome(Searched(paths=0, work=0, not_proved=["the code of this machine cannot be followed"]))
        outcome = _Search(comparison, totals, coverage, options, twins, deadline).run()
    forget_terms()
    return outcome


class _Search:
    def __init__(
        self,
        comparison: LiveComparison,
        totals: Totals,
        coverage: Coverage,
        options: Options,
        twins: Twins,
        deadline: float,
    ) -> None:
        self._comparison = comparison
        self._totals = totals
        self._coverage = coverage
        self._first_seed = options.first_seed
        self._twins = twins
        self._meter = Meter(options.effort, deadline, self._tell_progress)
        self._next_news = 0.0
        self._solver = Solver()
        self._replayer = Replayer(comparison, totals, self._meter)
        self._witnesses = totals.witnesses
        self._starts: list[tuple[int, ...]] = []
        self._is_in_a_library: Callable[[int], object] = lambda site: False
        self._both = self._exploration(with_port=True)
        self._alone = self._exploration(with_boundaries=True)
        self._unsummarised = self._exploration(summarise=False)
        self._wider = self._exploration(widened=True)

    def _course(self, **options: bool) -> Course:
        return Course(self._comparison, self._twins, self._meter, **options)

    def _exploration(self, with_boundaries: bool = False, **options: bool) -> Exploration[SymbolicWorld]:
        way = self._course(**options)
        return Exploration(way, self._replayer, self._solver, self._meter, with_boundaries=with_boundaries)

    def run(self) -> Outcome:
        """Run each stage in turn."""
        first = (self._survey, self._explore, self._look_into_summaries, self._vary, self._plant_constants)
        for stage in (*first, self._visit_witnesses, self._settle_missing, self._confirm, self._waive):
            # Out of time, `_confirm` may not have run, and no direction may be waived without it.
            if not self._replayer.has_failed and not self._meter.is_out_of_time:
                stage()
        return self._outcome()

    def _tell_progress(self) -> None:
        if not news.is_heard() or time.monotonic() < self._next_news:
            return
        self._next_news = time.monotonic() + _SECONDS_BETWEEN_NEWS
        text = f"searching: paths {self._leading.paths:,}, worlds {self._totals.searched:,}"
        unreached = sum(edge not in self._totals.edges for edge in self._coverage.missing())
        if unreached:
            text += f", unreached directions {unreached:,}"
        news.tell(news.Stage(text, self._meter.work))

    def _choices(self, world_id: WorldId) -> tuple[int, ...] | None:
        tape = self._comparison.tape(world_id)
        return tuple(choice.value for choice in tape.choices) if tape else None

    def _seed(self, number: int) -> tuple[int, ...]:
        return self._choices(WorldId(seed=self._first_seed + number)) or ()

    # The stages that do not depend on the seeds that have run.

    def _survey(self) -> None:
        """Choose the worlds to start from: the first seeds, and those that take a new edge."""
        comparison = self._comparison
        limit = self._meter.limit_after(_SURVEY)
        reached: dict[Edge, WorldId] = {}
        costs: dict[int, float] = {}
        for number in range(_SURVEYED_SEEDS):
            world = comparison.world(WorldId(seed=self._first_seed + number))
            if not comparison.excluded_by(world):
                edges, work = self._replayer.edges_in(world)
                if len(costs) < _FIRST_SEEDS or not reached.keys() >= set(edges):
                    costs[number] = work
                for edge in edges:
                    reached.setdefault(edge, WorldId(seed=self._first_seed + number))
            if self._meter.used > limit:
                break
        if any(isinstance(each, Library) for each in comparison.case.exempt):
            libraries = Coverage(code_of_case(comparison.original, comparison.world), reached).libraries
            self._is_in_a_library = cache(libraries.covering)
        # Where worlds are large, the budget reaches only to the cheapest.
        self._starts = [self._seed(number) for number in sorted(costs, key=costs.__getitem__) or [0]]

    def _begin(self, exploration: Exploration[SymbolicWorld]) -> Exploration[SymbolicWorld]:
        exploration.is_in_a_library = self._is_in_a_library
        for choices in self._starts:
            exploration.start_from(choices)
        return exploration

    def _explore(self) -> None:
        both, alone = self._both, self._alone
        if self._twins.port is None:
            self._begin(alone).run(_BOTH_SIDES + _ORIGINAL_ALONE)
            alone.run(_NEW_GROUND, lambda: alone.shares_since_a_novelty < _PATIENCE)
            return
        self._begin(both).run(_BOTH_SIDES)
        if both.paths >= _PATHS_WORTH_MORE:
            both.run(_NEW_GROUND, lambda: both.shares_since_a_novelty < _PATIENCE)
        both.run(_PROOF, lambda: both.may_finish and both.tasks_left <= _MOST_GOALS_NEAR_A_PROOF)
        is_blind = not both.may_finish or both.has_open_differences or bool(self._twins.proof_obstacles())
        # A recording will be replayed on other ports than this one, so it needs the boundaries in any case.
        if is_blind or self._totals.tried is not None:
            self._begin(alone).run(_ORIGINAL_ALONE)
        elif not both.is_finished:
            self._begin(alone).run(_FIRST_BOUNDARIES)

    def _vary(self) -> None:
        if not self._both.is_finished:
            # The latest worlds have gone the deepest.
            worlds = [world_id.choices or () for world_id in reversed(self._replayer.tried)]
            vary(self._comparison, self._replayer, self._meter, worlds, _VARYING)

    def _look_into_summaries(self) -> None:
        """Try the branches of the routines that formulas have replaced. One may treat a rare operand specially."""
        if self._both.summaries or self._alone.summaries:
            inside = self._exploration(summarise=False, with_port=isinstance(self._comparison.port, RebuiltSide))
            for choices in self._starts:
                inside.start_from(choices)
            inside.run(_INSIDE_SUMMARIES)

    def _plant_constants(self) -> None:
        """Guess at the guards in whatever of the port could not be followed."""
        comparison, port = self._comparison, self._comparison.port
        if isinstance(port, NativeSide):
            starts = self._varied_worlds()
            constants = constants_in(port.library, map(port.interface.symbol, port.interface.entries))
        elif isinstance(port, PythonSide) and (not self._both.may_finish or self._twins.proof_obstacles()):
            starts = self._varied_worlds()
            constants = constants_run_by(port, (comparison.world(WorldId(choices=each)) for each in starts))
        else:
            return
        plant(comparison, self._course(), self._replayer, self._meter, constants, starts, _PLANTING)

    def _varied_worlds(self) -> list[tuple[int, ...]]:
        """Choose worlds that differ in shape, such as in the length of a string, and then some that took new edges."""
        by_shape: dict[int, tuple[int, ...]] = {}
        for world_id in self._replayer.tried:
            by_shape.setdefault(len(world_id.choices or ()), world_id.choices or ())
        sampled = (world_id.choices or () for world_id in self._replayer.sample)
        return list(islice(dict.fromkeys(chain(by_shape.values(), sampled)), _MOST_PLANTED_WORLDS))

    # The stages that make use of them.

    @property
    def _leading(self) -> Exploration[SymbolicWorld]:
        """The exploration that is the best at finding faults."""
        return self._alone if self._twins.port is None else self._both

    def _visit_witnesses(self) -> None:
        """Follow the worlds that took an edge which the search has not. More seeds only add to the end of the list."""
        limit = self._meter.limit_after(_LATER_WITNESSES)
        first_to_take = {world_id: edge for edge, world_id in self._totals.edges.items()}
        for world_id in self._witnesses:
            if self._meter.used > limit or self._replayer.has_failed:
                return
            if first_to_take[world_id] not in self._replayer.reached and (choices := self._choices(world_id)):
                self._leading.visit(choices)
                self._leading.run(_EACH_LATER_WITNESS)

    def _missing(self) -> list[Edge]:
        """Return the missing directions, after waiving those that a finished exploration has ruled out."""
        self._coverage.update()
        missing = self._coverage.missing()
        dead = {edge for each in (self._both, self._alone) for edge in self._ruled_out(each, missing)}
        return [edge for edge in missing if edge not in dead]

    def _ruled_out(self, exploration: Exploration[SymbolicWorld], edges: list[Edge]) -> list[Edge]:
        if not self._twins.user_code.is_case_trusted:  # The paths may leave out some of the worlds or of the answers.
            return []
        dead = dead_by_exploration(exploration, self._coverage, edges)
        if dead and has_left_out(exploration, self._coverage):
            return []
        return dead

    def _argue_locally(self, edges: list[Edge]) -> None:
        assert self._twins.original is not None
        if edges:
            argument = local_argument(self._twins.original.lifter, self._comparison.bound_world, self._coverage)
            dead = dead_in_every_world(argument, self._solver, self._meter, edges, _LOCAL_ARGUMENTS)
            self._coverage.waived.update(dict.fromkeys(dead, "never"))

    def _settle_missing(self) -> None:
        """Reach each direction that is still missing, or show that it is dead."""
        self._coverage.update()
        self._argue_locally(self._coverage.missing())
        missing = self._missing()
        if not missing:
            return
        limit = self._meter.limit_after(_MISSING)
        summarised = self._coverage.reachable_from(self._both.summarised | self._alone.summarised)
        if any(site not in summarised for site, _ in missing):
            self._pursue_missing(self._alone, limit)
        self._vary_near_missing()
        if any(site in summarised for site, _ in self._missing()):
            self._pursue_missing(self._unsummarised, max(limit, self._meter.limit_after(_ORIGINAL_ALONE)))

    def _vary_near_missing(self) -> None:
        """In a world that is too large to follow, chance may still reach a direction."""
        sites = {site for site, _ in self._missing()}
        near = [self._choices(world_id) or () for edge, world_id in self._totals.edges.items() if edge[0] in sites]
        known = len(self._replayer.found)
        if self._alone.doubts:
            vary(self._comparison, self._replayer, self._meter, dict.fromkeys(near), _VARYING_FOR_MISSING)
        for world_id in self._replayer.found[known:]:
            self._leading.start_from(world_id.choices or ())
            self._leading.run(_EACH_NEW_WORLD)

    def _pursue_missing(self, exploration: Exploration[SymbolicWorld], limit: float) -> None:
        self._begin(exploration)
        found = self._replayer.found
        while self._meter.used < limit and not self._replayer.has_failed and (missing := self._missing()):
            sites = {site for site, _ in missing}
            for edge, world_id in self._totals.edges.items():
                if edge[0] in sites and (choices := self._choices(world_id)):
                    exploration.start_from(choices)
            exploration.want(set(missing))
            known = len(found)
            exploration.run((limit - self._meter.used) / self._meter.share, lambda: len(found) == known)  # noqa: B023
            if len(found) == known:
                return
            self._coverage.update()
            self._argue_locally([edge for edge in self._coverage.missing() if edge not in missing])
            # Code that no seed has run is the likeliest place for a fault.
            for world_id in found[known:]:
                if world_id.choices is not None and not self._replayer.has_failed:
                    exploration.start_from(world_id.choices)
                    self._leading.visit(world_id.choices)
                    self._leading.run(_EACH_NEW_WORLD)

    def _confirm(self) -> None:
        """Put each finished exploration to the test of worlds that it did not choose."""
        self._coverage.update()
        for exploration in self._explorations():
            if exploration.is_finished:
                for number in range(_CONFIRMING_SEEDS):
                    exploration.confirm(self._seed(_SURVEYED_SEEDS + number))
                if has_left_out(exploration, self._coverage):
                    exploration.doubts["a world took a branch direction that is on none of the paths"] = None

    def _explorations(self) -> list[Exploration[SymbolicWorld]]:
        return [each for each in (self._both, self._alone, self._unsummarised) if each.paths]

    def _waive(self) -> None:
        """Waive the directions that are dead within the case, and learn whether wider ranges would reach them."""
        coverage = self._coverage
        missing = coverage.missing()
        dead = {edge for each in self._explorations() for edge in self._ruled_out(each, missing)}
        if not dead:
            return
        course = self._course(widened=True, summarise=not self._unsummarised.paths)
        self._wider = Exploration(course, self._replayer, self._solver, self._meter)
        wider = self._begin(self._wider)
        wider.want(dead)
        wider.run(_WIDENING, lambda: not wider.reached.issuperset(dead))
        never = dead_by_exploration(wider, coverage, dead)
        case, bound_world = self._comparison.case, self._comparison.bound_world
        has_other_inputs = course.has_skipped_a_call or has_inputs_besides_numbers(case, bound_world)
        for edge in sorted(dead):
            if edge in wider.reached or (edge[1] == UNLISTED and self._jumps_elsewhere(wider, edge[0])):
                coverage.waived[edge] = "wider"
            elif edge not in never:
                coverage.waived[edge] = "unknown"
            elif has_other_inputs and edge[0] not in wider.tests:
                coverage.waived[edge] = "other inputs"
            else:
                coverage.waived[edge] = "no wider"

    def _jumps_elsewhere(self, wider: Exploration[SymbolicWorld], jump: int) -> bool:
        return any(edge[0] == jump and edge not in self._coverage.edges for edge in wider.reached)

    def _explore_sharing(self, outcome: Outcome) -> dict[Paths, bool]:
        """Extend a proof to each pair of pointers that could share an object. Return for which of them it holds."""
        comparison = self._comparison
        if not any(field.type.pointers for field in comparison.bound_world.fields.values()):
            return {}
        worlds: dict[Paths, tuple[int, ...]] = {}
        for world_id in self._replayer.sample:
            for paths in pairs_in(comparison, comparison.world(world_id)):
                worlds.setdefault(paths, world_id.choices or ())
        is_proved = dict.fromkeys(worlds, False)
        limit = self._meter.limit_after(_SHARING)
        for paths, choices in worlds.items():
            if self._meter.used > limit or outcome.shared:
                break
            course = SharingCourse(comparison, self._twins, self._meter, self._replayer, paths)
            exploration = Exploration(course, course, self._solver, self._meter)
            exploration.start_from(choices)
            exploration.run(_SHARING / min(len(worlds), _FEW_PAIRS))
            outcome.shared += course.differing
            is_proved[paths] = exploration.is_finished and not course.differing
        return is_proved

    # The outcome.

    def _outcome(self) -> Outcome:
        comparison, both = self._comparison, self._both
        told = Searched(paths=self._leading.paths, work=round(self._meter.work))
        outcome = Outcome(told, found=self._replayer.found, sample=self._replayer.sample, tests=self._tests())
        if self._replayer.has_failed:
            return outcome
        shared: dict[Paths, bool] = {}
        if self._twins.port is None:
            reasons = ["a native port cannot be followed"]
        else:
            reasons = account.reasons(comparison.program.where, both)
            if not reasons and not self._twins.proof_obstacles() and not self._meter.is_out_of_time:
                shared = self._explore_sharing(outcome)
            # The obstacles are those of the code that has run, so they are asked for last.
            reasons = [*self._twins.proof_obstacles()[:_MOST_OBSTACLES], *reasons]
        if self._meter.is_out_of_time:
            reasons = [OUT_OF_TIME, *reasons]
        if reasons:
            told["not_proved"] = reasons
            each_open = (account.unsettled(comparison, self._coverage, each) for each in (both, self._alone))
            told["unsettled"] = _counted(chain.from_iterable(each_open))
        else:
            outcome.is_proof = True
            told["premises"] = account.premises(comparison, self._course().worlds, both)
            told["premises"] += account.premises_of_sharing(shared)
        return outcome

    def _tests(self) -> dict[int, list[str]]:
        tests = {}
        for site in {site for site, _ in [*self._coverage.missing(), *self._coverage.waived]}:
            # A range may have settled the branch's condition, so that only the widened worlds show it.
            for exploration in (self._wider, *self._explorations()):
                if site in exploration.tests:
                    world, condition = exploration.tests[site]
                    paths = dict.fromkeys(world.path_of(name) or name for name in variables(condition))
                    tests[site] = list(paths)[:_MOST_TESTS]
        return tests


def _counted(questions: Iterable[str]) -> list[str]:
    """List each question once, with how often it is open. Differences and boundaries come first."""
    counts = Counter(questions)
    ordered = sorted(counts, key=lambda question: not question.startswith(("whether the sides", "the boundary")))
    lines = [each if counts[each] == 1 else f"{each} ({counts[each]:,} times)" for each in ordered[:_MOST_UNSETTLED]]
    if len(ordered) > _MOST_UNSETTLED:
        lines.append(f"and {len(ordered) - _MOST_UNSETTLED:,} more")
    return lines
