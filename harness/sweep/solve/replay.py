"""Runs the worlds that the search proposes on the real sides. Nothing else in the search can make a function fail."""

from __future__ import annotations

from collections.abc import Callable

from ...check.checker import Checker
from ...check.solve.budget import Meter
from ...check.totals import Totals
from ...machine.base import Edge
from ..bench import Bench
from ..judge import Judgement
from ..record import Record
from ..side import FAULTS, TRAPS
from ..world import DemandWorld
from . import work

_RUNS_OF_A_CLOSE_LOOK = 2
"""How often each side is run again amid other leftovers."""


class PairReplayer:
    """Judges worlds as the seeds were judged, and adds them to the same totals. It is a `course.Replaying`."""

    def __init__(self, bench: Bench, totals: Totals, meter: Meter) -> None:
        self._bench = bench
        self._totals = totals
        self._meter = meter
        self._checker = Checker(bench, totals)
        self._known = [0, 0]
        self._covered = 0
        self._stopped_at = 0
        """The mask of the edges in the original's runs that have faulted."""
        self.on_new_edge: Callable[[Judgement], None] = lambda judgement: None
        """Is told of each world that takes an edge which the totals lacked."""
        self.dropped: dict[str, None] = {}
        """Why worlds were dropped that the formulas take for good ones."""
        self.new_edges = 0
        """How many worlds have taken an edge that the totals lacked."""

    @property
    def has_failed(self) -> bool:
        """Whether some world is a mismatch. The search goes on past an inconclusive one."""
        return self._totals.mismatched

    def try_world(self, world: DemandWorld, thorough: bool, is_useful: bool) -> list[Edge]:
        """Judge a world that the solver has made, and return the edges that it takes. A dropped one takes none."""
        judgement = self.judge(world)
        if judgement.dropped not in ("", FAULTS, TRAPS):
            self.dropped[judgement.dropped] = None
        return self._bench.edges(judgement.reached)

    def judge(self, world: DemandWorld) -> Judgement:
        """Judge a world, and add it to the totals."""
        bench, totals = self._bench, self._totals
        judgement = bench.with_edges(bench.judge.judge(world, self._known))
        self._charge(judgement)
        if judgement.dropped:
            totals.excluded[judgement.dropped] += 1
            return judgement
        self._count(judgement)
        return judgement

    def look_closely(self, judgement: Judgement) -> Judgement:
        """Give every check to a world that has been judged."""
        if judgement.watchers:
            return judgement
        judgement = self._bench.with_edges(self._bench.judge.look_closely(judgement))
        self._charge(judgement)
        if not judgement.dropped and judgement.verdict != "equal":
            self._count(judgement)
        return judgement

    def _count(self, judgement: Judgement) -> None:
        bench, totals, world = self._bench, self._totals, judgement.original.world
        self.note_known(judgement)
        is_new = bool(judgement.reached & ~self._covered) and not all(
            edge in totals.edges for edge in bench.edges(judgement.reached)
        )
        self._covered |= judgement.reached
        totals.searched += 1
        if is_new or judgement.verdict != "equal" or not totals.observed:
            world_id = bench.keep(world)
            self._checker.note_edges(world_id, judgement)
            self._checker.judge(world_id, world, judgement, thorough=True)
        if is_new:
            self.new_edges += 1
            self.on_new_edge(judgement)

    def goes_further(self, original: Record) -> bool:
        """Say whether a run of the original that has faulted took an edge which no other has."""
        is_new = self._bench.sides[0].takes_new_edge(original, self._known[0] | self._stopped_at)
        self._stopped_at |= original.reached
        return is_new

    def note_known(self, judgement: Judgement) -> None:
        """Note that a world's edges need no further close look."""
        for side, record in enumerate((judgement.original, judgement.rebuilt)):
            self._known[side] |= record.reached if record else 0

    def _charge(self, judgement: Judgement) -> None:
        records = [each for each in (judgement.original, judgement.rebuilt) if each]
        self._meter.used += sum(map(work.of_a_run, records))
        for watcher in judgement.watchers:
            record = watcher.record
            self._meter.used += work.of_a_watched_run(record) + _RUNS_OF_A_CLOSE_LOOK * work.of_a_run(record)
