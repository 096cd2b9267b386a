"""Runs the worlds that the search proposes on the real sides. Nothing else in the search can make a case fail."""

from __future__ import annotations

from ...machine.base import Edge
from ...sides.observation import Observation
from ...support.junk import USUAL, Junk
from ...world.image import WorldImage
from ...world.symbolic.worlds import GeneratedWorld, SymbolicWorld
from ..checker import Checker
from ..live import LiveComparison
from ..totals import Totals
from ..world_id import WorldId
from .budget import Meter

_WORK_FOR_A_RUN = 0.12
_WORK_FOR_A_FRAME = 0.05
_WORK_FOR_A_BYTE = 0.000_002
_WORK_FOR_A_CHOICE = 0.002
_WORK_FOR_AN_INSTRUCTION = 0.001
_RUNS_OF_A_PLAIN_TRIAL = 2
_RUNS_OF_A_THOROUGH_TRIAL = 7


class Replayer:
    """Judges worlds as the seeds were judged, and adds them to the same totals."""

    def __init__(self, comparison: LiveComparison, totals: Totals, meter: Meter) -> None:
        self._comparison = comparison
        self._totals = totals
        self._checker = Checker(comparison, totals)
        self._meter = meter
        self._kept: set[WorldId] = set()
        self.tried: dict[WorldId, None] = {}
        self.reached: set[Edge] = set()
        """The edges that the search's own worlds have taken. Unlike the totals, this does not depend on the seeds."""
        self.found: list[WorldId] = []
        """The worlds that took an edge which the totals lacked."""
        self.sample: list[WorldId] = []
        """The worlds that had every check."""

    @property
    def has_failed(self) -> bool:
        """Whether some world has failed, which ends the search."""
        return bool(self._totals.groups)

    def edges_in(self, world: WorldImage) -> tuple[list[Edge], float]:
        """Run the original alone. Return the edges that it takes, and the work that this cost."""
        observation, work = self._observe(world)
        return self._comparison.edges(observation.reached), work

    def _observe(self, world: WorldImage) -> tuple[Observation, float]:
        original = self._comparison.original
        observation = original.observe(world)
        work = _WORK_FOR_A_RUN + _WORK_FOR_A_FRAME * len(observation) + _WORK_FOR_A_BYTE * len(world.heap)
        work += _WORK_FOR_AN_INSTRUCTION * original.machine.effort
        self._meter.used += work
        return observation, work

    def try_world(self, world: SymbolicWorld, thorough: bool, is_useful: bool) -> list[Edge]:
        """Judge a world that an exploration proposes, and return the edges that the original takes."""
        if not isinstance(world, GeneratedWorld):
            # A widened world is outside the case, so the port is not judged by it.
            return self.edges_in(world.image)[0]
        return self.replay(world.choices, world.image.junk, thorough, is_useful) or []

    def replay(self, choices: tuple[int, ...], junk: Junk, thorough: bool, is_useful: bool) -> list[Edge] | None:
        """Try a world, and return the edges that the original takes amid this junk.

        It is None if a precondition excludes the world. A recording keeps the world if it `is_useful`.
        """
        comparison, totals = self._comparison, self._totals
        world_id = WorldId(choices=choices)
        world = comparison.world(world_id)
        self._meter.used += _WORK_FOR_A_CHOICE * len(choices)
        if comparison.excluded_by(world):
            return None
        original, work = self._observe(world)
        edges = comparison.edges(original.reached)
        is_new = not self.reached.issuperset(edges)
        self.reached.update(edges)
        if any(edge not in totals.edges for edge in edges):
            self.found.append(world_id)
        self._checker.note_edges(world_id, original)
        totals.searched += world_id not in self.tried
        self.tried[world_id] = None

        thorough = thorough or is_new or junk is not USUAL
        self._meter.used += work * (_RUNS_OF_A_THOROUGH_TRIAL if thorough else _RUNS_OF_A_PLAIN_TRIAL)
        comparison.suspected_junk = None if junk is USUAL else junk
        self._checker.judge(world_id, world, original, thorough)
        if self.has_failed:
            return edges  # the junk stays suspected, so that the failure can be explained
        comparison.suspected_junk = None
        if thorough:
            self.sample.append(world_id)
        self._keep_if(world_id, is_useful or self.found[-1:] == [world_id])
        if junk is not USUAL:
            edges, _ = self.edges_in(world.with_junk(junk))
        return edges

    def _keep_if(self, world_id: WorldId, is_wanted: bool) -> None:
        """The checker has just listed this world for a recording. Take it out again unless it adds something."""
        if self._totals.tried is None:
            return
        if is_wanted and world_id not in self._kept:
            self._kept.add(world_id)
        else:
            self._totals.tried.pop()
