"""Explores the worlds in which two pointers lead to one object, which `check.sharing` can only sample."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...machine.base import Edge
from ...sides.twins.twins import Twins
from ...world.symbolic.worlds import GeneratedWorld, SymbolicWorld
from ..live import LiveComparison
from ..sharing import SharedWorld, shared_by_paths
from ..world_id import WorldId
from .budget import Meter
from .course import FollowedWorld
from .following import Course
from .replay import Replayer

Paths = tuple[str, str]
"""The path of a pointer, and that of the other object which it is to lead to."""


class SharingCourse(Course):
    """Follows each world with one pointer moved to another object, if the world has both. It also replays them.

    A difference here is not yet a failure: it is kept for the check of sharing, which judges it.
    """

    def __init__(
        self, comparison: LiveComparison, twins: Twins, meter: Meter, replayer: Replayer, paths: Paths
    ) -> None:
        super().__init__(comparison, twins, meter, with_port=True)
        self._replayer = replayer
        self._paths = paths
        self.differing: list[SharedWorld] = []

    @property
    def has_failed(self) -> bool:
        """Whether the sides have differed in a shared world."""
        return bool(self.differing)

    def _shared(self, world: SymbolicWorld) -> SharedWorld | None:
        assert isinstance(world, GeneratedWorld)
        return shared_by_paths(self._comparison, world.image, WorldId(choices=world.choices), *self._paths)

    def follow(self, world: SymbolicWorld) -> FollowedWorld[SymbolicWorld]:
        shared = self._shared(world)
        if shared is None:
            return super().follow(world)
        if self._comparison.original.observe(shared.shared).stop:
            # A list that now loops would keep the port running until its patience ends.
            return FollowedWorld(world, flaws=["the original cannot finish when the two are one object"])
        # Further worlds are steered from the one that the case generates.
        return replace(super().follow(world.with_pointers_of(shared.shared)), world=world)

    def try_world(self, world: SymbolicWorld, thorough: bool, is_useful: bool) -> Sequence[Edge]:
        """Compare the real sides in the shared form of a world, and return the edges that the original takes."""
        comparison = self._comparison
        shared = self._shared(world)
        image = shared.shared if shared else world.image
        if comparison.excluded_by(image):
            return []
        if shared and comparison.compare(image, comparison.original.observe(image)).verdict == "mismatch":
            self.differing.append(shared)
        edges, _ = self._replayer.edges_in(image)
        return edges
