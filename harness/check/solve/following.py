"""Runs one world on symbolic numbers, and gathers what the search needs to know of that run."""

from __future__ import annotations

from collections.abc import Mapping

from ...sides.twins.observation import SymbolicObservation
from ...sides.twins.pairs import pairs
from ...sides.twins.twins import Twins
from ...symbolic import Path, Symbolic, terms
from ...world.pick import Tape
from ...world.symbolic.worlds import GeneratedWorld, SymbolicWorld, SymbolicWorlds
from ..live import LiveComparison
from .budget import Meter
from .course import FollowedWorld
from .junk import junk_for, junk_values

_WORK_FOR_A_WORLD = 0.7
_WORK_FOR_A_CHOICE = 0.004
_SHARES_FOR_ONE_SIDE = 0.5
"""A run that would cost more is cut short. Its first decisions are still of use."""


class Course:
    """One way of following worlds: which sides run, and how closely."""

    def __init__(
        self,
        comparison: LiveComparison,
        twins: Twins,
        meter: Meter,
        *,
        with_port: bool = False,
        summarise: bool = True,
        widened: bool = False,
    ) -> None:
        """A `widened` course sets the case's ranges and preconditions aside."""
        self._comparison = comparison
        self._twins = twins
        self._meter = meter
        self._summarise = summarise
        self.with_port = with_port
        self.is_widened = widened
        self.has_skipped_a_call = False
        """Whether the original has made a logged call of a skipped routine in any world that was followed."""
        self.worlds = SymbolicWorlds(comparison.bound_world, twins.user_code)

    def start(self, choices: tuple[int, ...]) -> SymbolicWorld:
        """Make the world that has these choices."""
        self._meter.used += _WORK_FOR_A_CHOICE * len(choices)
        in_its_floats = self._comparison.case.in_its_floats
        world = in_its_floats(self.worlds.make)(Tape(0, choices))
        return in_its_floats(GeneratedWorld.widened)(world) if self.is_widened else world

    def steered(self, run: FollowedWorld[SymbolicWorld], model: Mapping[str, int]) -> SymbolicWorld:
        """Make the world in which a run's variables have the model's values."""
        self._meter.used += _WORK_FOR_A_CHOICE * len(run.values)
        world = self._comparison.case.in_its_floats(run.world.steered)(model)
        junk = junk_for(run.junk, model)
        return world if junk is world.image.junk else world.with_junk(junk)

    def follow(self, world: SymbolicWorld) -> FollowedWorld[SymbolicWorld]:
        """Run the preconditions in a world, and then the sides unless one of them fails."""
        case = self._comparison.case
        run = FollowedWorld(world)
        with Path() as path:
            broken = case.in_its_floats(world.begin)({} if self.is_widened else case.assume)
            if broken is None:
                self._follow_sides(run)
        run.decisions = path.decisions
        run.flaws += path.flaws
        run.summaries = path.summaries
        run.values = {**world.values, **junk_values(run.junk, world.image.junk)}
        run.constraints = list(world.constraints)
        self._meter.used += _WORK_FOR_A_WORLD
        return run

    def _follow_sides(self, run: FollowedWorld[SymbolicWorld]) -> None:
        twins = self._twins
        assert twins.original is not None
        most_work = int(_SHARES_FOR_ONE_SIDE * self._meter.share)
        port = None
        # The port goes first. The original's short branches then stay unmerged where the port has decided them.
        if self.with_port and twins.port is not None:
            port = twins.port.follow(run.world, self._summarise, most_work)
            self._take_in(run, port, "port")
        original = twins.original.follow(run.world, self._summarise, most_work)
        self._take_in(run, original, "original")
        if self._comparison.is_avoided(original.stop):
            run.flaws.clear()  # Every world on this path is excluded, so neither side's stop matters.
        run.directions = list(original.directions)
        run.summarised = set(original.summarised)
        skipped = {hook.label for hook in self._comparison.case.hooks if hook.skips}
        self.has_skipped_a_call |= any(event.name in skipped for frame in original.frames for event in frame.events)
        if original.stop:
            return
        run.outputs = [(name, number.term) for name, number in original.numbers() if isinstance(number, Symbolic)]
        if port is not None and not port.stop:
            differing = pairs(original, port, self._comparison.comparer.is_ignored)
            run.difference = terms.any_of(pair.differs for pair in differing)

    def _take_in(self, run: FollowedWorld[SymbolicWorld], observation: SymbolicObservation, side: str) -> None:
        self._meter.used += observation.work
        run.junk.update(observation.junk)
        if observation.stop and not self.is_widened:
            run.flaws.append(f"the {side} {observation.stop.cause}")
