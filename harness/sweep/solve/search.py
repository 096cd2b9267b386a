"""The stages of the search for one pair of functions, and the budget of each. It is far less than a case gets."""

from __future__ import annotations

from contextlib import closing

from ...check.options import Options
from ...check.solve import account
from ...check.solve.budget import Meter
from ...check.solve.dead import dead_in_every_world
from ...check.solve.exploration import Exploration
from ...check.solve.outcome import Outcome
from ...check.totals import Totals
from ...check.world_id import WorldId
from ...machine.base import TAKEN, Edge
from ...machine.lift.local import LocalArgument
from ...result import Premise, Searched
from ...symbolic import forget_terms, variables
from ...symbolic.solver import Solver
from ..bench import Bench, tagged, untagged
from ..coverage import PairCoverage
from ..naming import name_of
from .following import PairCourse
from .replay import PairReplayer

# The budget of each stage, in shares.
_DIFFERENCES = 0.25
_PROOF = 0.25
_LOCAL_ARGUMENTS = 0.15
_MISSING = 0.5
_EACH_NEW_EDGE = 0.06
"""The search for missing directions goes on for this much longer whenever it finds one."""
_MOST_FOR_MISSING = 2.0

_MOST_GOALS_NEAR_A_PROOF = 30
_CONFIRMING_SEEDS = 2
_MOST_TESTS = 4

_PREMISES = (
    Premise(
        kind="precondition", what="each pointer that is followed leads to an aligned object that overlaps no other"
    ),
    Premise(kind="precondition", what="the original keeps each index within its object"),
    Premise(kind="hook", what="a skipped callee takes and returns only what its signature says"),
)


def search(bench: Bench, totals: Totals, coverage: PairCoverage, options: Options) -> Outcome:
    """Search until the sides differ, no path is left or the budget is spent. Dead directions are waived."""
    if not bench.function.platform.semantics:
        return Outcome(Searched(paths=0, work=0, not_proved=["the code of this machine cannot be followed"]))
    meter = Meter(options.effort)
    with closing(PairCourse(bench, meter)) as course:
        outcome = _Search(bench, totals, coverage, course, meter).run()
    forget_terms()
    return outcome


class _Search:
    def __init__(self, bench: Bench, totals: Totals, coverage: PairCoverage, course: PairCourse, meter: Meter) -> None:
        self._bench = bench
        self._totals = totals
        self._coverage = coverage
        self._course = course
        self._meter = meter
        self._solver = Solver()
        self._replayer = PairReplayer(bench, totals, meter)
        self._exploration = Exploration(course, self._replayer, self._solver, meter)
        self._choices: dict[WorldId, tuple[int, ...]] = {}
        self._argued: set[Edge] = set()
        course.with_unsure = not totals.groups

    def run(self) -> Outcome:
        """Run each stage in turn."""
        exploration = self._exploration
        exploration.reached.update(self._totals.edges)
        for world_id in self._totals.witnesses or [self._bench.first_possible_seed()]:
            exploration.start_from(self._choices_of(world_id))
        exploration.want(set(self._coverage.missing()))
        exploration.run(_DIFFERENCES)
        exploration.run(_PROOF, lambda: exploration.may_finish and exploration.tasks_left <= _MOST_GOALS_NEAR_A_PROOF)
        if not self._replayer.has_failed:
            self._settle_missing()
        if not self._replayer.has_failed and self._is_finished():
            self._confirm()
        if not self._replayer.has_failed and self._is_finished():
            self._coverage.update()
            self._coverage.waive(self._coverage.missing())
        return self._outcome()

    def _choices_of(self, world_id: WorldId) -> tuple[int, ...]:
        if world_id not in self._choices:
            kept = world_id if world_id.choices else self._bench.keep(self._bench.world(world_id))
            self._choices[world_id] = kept.choices or ()
        return self._choices[world_id]

    def _is_finished(self) -> bool:
        return self._exploration.is_finished and not self._doubts()

    def _doubts(self) -> list[str]:
        """List why even a whole tree of paths would not speak for every world."""
        doubts = [f"in a world on one of the paths, {reason}" for reason in self._replayer.dropped]
        if any(side.frame.has_doubtful_end for side in self._bench.sides):
            doubts.append("a callee is handed a stack object whose size is not known")
        return doubts

    def _confirm(self) -> None:
        """Put a finished exploration to the test of worlds that it did not choose."""
        for world_id in self._totals.witnesses[-_CONFIRMING_SEEDS:]:
            self._exploration.confirm(self._choices_of(world_id))

    def _missing(self) -> list[Edge]:
        """Return the directions that are still missing, after waiving those that the code before them rules out."""
        self._coverage.update()
        if self._is_finished():
            return []
        new = [edge for edge in self._coverage.missing() if edge not in self._argued]
        self._argued.update(new)
        for side in self._bench.sides:
            own = [edge for number, edge in map(untagged, new) if number == side.number]
            if own:
                dead = dead_in_every_world(
                    self._argument(side.number), self._solver, self._meter, own, _LOCAL_ARGUMENTS
                )
                self._coverage.waive([tagged(edge, side.number) for edge in dead])
        return self._coverage.missing()

    def _argument(self, number: int) -> LocalArgument:
        side, coverage = self._bench.sides[number], self._coverage.sides[number]
        jumps = {site: sorted(table.targets) for site, table in coverage.jumps.tables.items() if table.is_complete}
        listed = {target for targets in jumps.values() for target in targets}
        called = [target for _, target in coverage.edges if target > TAKEN and target not in listed]
        entries = [side.version.entry, *called]
        return LocalArgument(
            self._course.lifters[number], entries, jumps, lambda *span: not side.variables.holds(*span)
        )

    def _settle_missing(self) -> None:
        """Reach each direction that is still missing, or show that it is dead."""
        meter, replayer, exploration = self._meter, self._replayer, self._exploration
        limit, last_limit = meter.limit_after(_MISSING), meter.limit_after(_MOST_FOR_MISSING)
        while not replayer.has_failed and (missing := self._missing()) and meter.used < limit:
            exploration.want(set(missing))
            found = replayer.new_edges
            exploration.run((limit - meter.used) / meter.share, lambda: replayer.new_edges == found)  # noqa: B023
            if replayer.new_edges == found:
                return
            limit = min(limit + _EACH_NEW_EDGE * meter.share, last_limit)
        if not replayer.has_failed:
            exploration.run(_EACH_NEW_EDGE)  # Code that no seed has run is the likeliest place for a fault.

    def _outcome(self) -> Outcome:
        exploration = self._exploration
        told = Searched(paths=exploration.paths, work=round(self._meter.used))
        outcome = Outcome(told, tests=self._tests())
        if self._replayer.has_failed:
            return outcome
        reasons = [*self._doubts(), *account.reasons(self._bench.where, exploration)]
        if any(side.frame.has_guessed_size for side in self._bench.sides):
            reasons.append("a callee is handed a stack object whose size is not known")
        if reasons:
            told["not_proved"] = list(dict.fromkeys(reasons))
            return outcome
        outcome.is_proof = True
        told["premises"] = list(_PREMISES)
        told["premises"] += [Premise(kind="summary", what=text) for text in exploration.summaries]
        return outcome

    def _tests(self) -> dict[int, list[str]]:
        """Name the inputs that each branch with a missing direction tests, by its site."""
        inputs, function = self._course.inputs, self._bench.function
        tests = {}
        for site, _ in self._coverage.missing():
            if site in self._exploration.tests:
                names = variables(self._exploration.tests[site][1])
                tests[site] = [name_of(function, inputs[name]) for name in names if name in inputs][:_MOST_TESTS]
        return tests
