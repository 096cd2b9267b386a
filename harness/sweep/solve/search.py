"""The stages of the search for one pair of functions, and the budget of each. It is far less than a case gets."""

from __future__ import annotations

from collections.abc import Sequence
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
from ..judge import Judgement
from ..naming import name_of
from .following import PairCourse
from .mending import Mender
from .probing import Prober
from .replay import PairReplayer

# The budget of each stage, in shares.
_DIFFERENCES = 0.2
_PROOF = 0.2
_PROBING = 0.1
_LOCAL_ARGUMENTS = 0.15
_MISSING = 0.4
_EACH_NEW_EDGE = 0.06
"""The solver goes on for this long in the code that no seed has reached."""
_GOING_FURTHER = 4.5
"""The stages that seek missing directions get their budgets anew after each new edge, up to this much in all."""

_MOST_GOALS_NEAR_A_PROOF = 30
_CONFIRMING_SEEDS = 2
_MOST_TESTS = 4
_MOST_PATHS_NEAR_A_PROOF = 40

_PREMISES = (
    Premise(
        kind="precondition", what="each pointer that is followed leads to an aligned object that overlaps no other"
    ),
    Premise(kind="precondition", what="the original keeps each index within its object"),
    Premise(kind="hook", what="a skipped callee takes and returns only what its signature says"),
    Premise(kind="hook", what="a skipped callee changes no local variable but those that it is handed"),
)


def search(
    bench: Bench, totals: Totals, coverage: PairCoverage, witnesses: Sequence[Judgement], options: Options
) -> Outcome:
    """Search until the sides differ, no path is left or the budget is spent. Dead directions are waived.

    `witnesses` are the worlds that were the first to take each edge so far.
    """
    if not bench.function.platform.semantics:
        return Outcome(Searched(paths=0, work=0, not_proved=["the code of this machine cannot be followed"]))
    meter = Meter(options.effort)
    with closing(_Search(bench, totals, coverage, meter)) as stages:
        outcome = stages.run(witnesses)
    forget_terms()
    return outcome


class _Search:
    def __init__(self, bench: Bench, totals: Totals, coverage: PairCoverage, meter: Meter) -> None:
        self._bench = bench
        self._totals = totals
        self._coverage = coverage
        mender = Mender(bench, meter)
        self._course = course = PairCourse(bench, mender, meter)
        self._meter = meter
        self._solver = Solver()
        self._replayer = PairReplayer(bench, totals, meter)
        self._exploration = Exploration(course, self._replayer, self._solver, meter)
        self._prober = Prober(bench, totals, self._replayer, mender, meter)
        self._replayer.on_new_edge = self._prober.add
        self._choices: dict[WorldId, tuple[int, ...]] = {}
        self._argued: set[Edge] = set()
        course.with_unsure = not totals.groups

    def close(self) -> None:
        """Let go of the machines' memory."""
        self._course.close()

    def run(self, witnesses: Sequence[Judgement]) -> Outcome:
        """Run each stage in turn."""
        exploration = self._exploration
        for judgement in witnesses:
            self._replayer.note_known(judgement)
            self._prober.add(judgement)
        exploration.reached.update(self._totals.edges)
        for world_id in self._totals.witnesses or [self._bench.first_possible_seed()]:
            exploration.start_from(self._choices_of(world_id))
        exploration.want(set(self._coverage.missing()))
        exploration.run(_DIFFERENCES)
        exploration.run(_PROOF, self._is_near_a_proof)
        if not self._replayer.has_failed and not self._is_finished():
            self._go_further()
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

    def _is_near_a_proof(self) -> bool:
        exploration = self._exploration
        is_small = exploration.tasks_left <= _MOST_GOALS_NEAR_A_PROOF and exploration.paths <= _MOST_PATHS_NEAR_A_PROOF
        return is_small and exploration.may_finish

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

    def _go_further(self) -> None:
        """Try the boundaries of comparisons. Reach each direction that is still missing, or show that it is dead."""
        meter, replayer = self._meter, self._replayer
        limit, found = meter.limit_after(_GOING_FURTHER), replayer.new_edges
        while not replayer.has_failed and meter.used < limit:
            is_found = self._prober.run((limit - meter.used) / meter.share, at_random=False)
            if not is_found and (meter.used >= limit or not self._reach_missing()):
                break
        if not replayer.has_failed and replayer.new_edges > found:
            self._start_from_witnesses(self._totals.witnesses[::-1])
            self._exploration.run(_EACH_NEW_EDGE)  # Code that no seed has run is the likeliest place for a fault.

    def _reach_missing(self) -> bool:
        """Seek the missing directions, in the cheapest ways first. Return whether any new edge has been found."""
        replayer, exploration, edges = self._replayer, self._exploration, self._totals.edges
        self._coverage.update()
        if replayer.has_failed or not self._coverage.missing():
            return False
        if self._prober.run(_PROBING, at_random=True):
            return True
        found = replayer.new_edges
        if replayer.has_failed or not (missing := self._missing()):
            return False
        sites = {site for site, _ in missing}
        self._start_from_witnesses([world_id for (site, _), world_id in edges.items() if site in sites])
        exploration.reached.update(edges)
        exploration.want(set(missing))
        exploration.run(_MISSING, lambda: replayer.new_edges == found)
        return replayer.new_edges > found

    def _start_from_witnesses(self, world_ids: Sequence[WorldId]) -> None:
        for world_id in world_ids:
            self._exploration.start_from(self._choices_of(world_id))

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
