"""Runs the worlds that the search proposes on the real sides. Nothing else in the search can make a function fail."""

from __future__ import annotations

from ...check.checker import Checker
from ...check.solve.budget import Meter
from ...check.totals import Totals
from ...machine.base import Edge
from ..bench import Bench
from ..judge import Judgement
from ..side import FAULTS, TRAPS
from ..world import DemandWorld

_WORK_FOR_A_WORLD = 0.6
_WORK_FOR_AN_INSTRUCTION = 0.000_1
_WORK_FOR_A_WATCHED_INSTRUCTION = 0.03


class PairReplayer:
    """Judges worlds as the seeds were judged, and adds them to the same totals. It is a `course.Replaying`."""

    def __init__(self, bench: Bench, totals: Totals, meter: Meter) -> None:
        self._bench = bench
        self._totals = totals
        self._meter = meter
        self._checker = Checker(bench, totals)
        self._known = list(bench.study.reached)
        self.dropped: dict[str, None] = {}
        """Why worlds were dropped that the formulas take for good ones."""
        self.new_edges = 0
        """How many worlds have taken an edge that the totals lacked."""

    @property
    def has_failed(self) -> bool:
        """Whether some world is a mismatch. The search goes on past an inconclusive one."""
        return self._totals.mismatched

    def try_world(self, world: DemandWorld, thorough: bool, is_useful: bool) -> list[Edge]:
        """Judge a world, and return the edges that it takes. One that is dropped takes none."""
        bench, totals = self._bench, self._totals
        judgement = bench.with_edges(bench.judge.judge(world, self._known))
        self._meter.used += _WORK_FOR_A_WORLD + _WORK_FOR_AN_INSTRUCTION * judgement.original.spent
        if judgement.dropped:
            totals.excluded[judgement.dropped] += 1
            if judgement.dropped not in (FAULTS, TRAPS):
                self.dropped[judgement.dropped] = None
            return []
        self._note_known(judgement)
        edges = bench.edges(judgement.reached)
        is_new = any(edge not in totals.edges for edge in edges)
        self.new_edges += is_new
        totals.searched += 1
        if is_new or judgement.verdict != "equal" or not totals.observed:
            world_id = bench.keep(world)
            self._checker.note_edges(world_id, judgement)
            self._checker.judge(world_id, world, judgement, thorough)
        return edges

    def _note_known(self, judgement: Judgement) -> None:
        for side, record in enumerate((judgement.original, judgement.rebuilt)):
            if record and record.reached & ~self._known[side]:
                self._known[side] |= record.reached
                self._meter.used += _WORK_FOR_A_WATCHED_INSTRUCTION * min(record.spent, 3000)
