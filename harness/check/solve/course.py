"""What an exploration needs of its worlds and sides. A case is one source of those, and a sweep is another."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

from ...machine.base import Edge
from ...machine.lift.records import Direction, JunkPart
from ...symbolic import Decision, Term, terms
from ...symbolic.path import Assumed as Assumed

World = TypeVar("World")
ProposedWorld = TypeVar("ProposedWorld", contravariant=True)


@dataclass
class FollowedWorld(Generic[World]):
    """One symbolic run. It speaks for every world that meets the conditions of its decisions."""

    world: World
    decisions: list[Decision] = field(default_factory=list)
    values: dict[str, int] = field(default_factory=dict)
    """The value of each variable in this world, those for junk included."""
    constraints: list[Term] = field(default_factory=list)
    """What the case's ranges demand of the variables, besides their bounds."""
    junk: dict[str, JunkPart] = field(default_factory=dict)
    difference: Term = terms.FALSE
    """The condition that the sides differ. It is FALSE if the port was not followed."""
    outputs: list[tuple[str, Term]] = field(default_factory=list)
    """All that the original left behind and that is not constant, each with its name."""
    directions: list[Direction] = field(default_factory=list)
    """The edges of the original that other worlds on this same path may take."""
    summarised: set[int] = field(default_factory=set)
    summaries: list[str] = field(default_factory=list)
    flaws: list[str] = field(default_factory=list)
    """Why the terms may not tell the whole truth."""


class Following(Protocol[World]):
    """One way of following worlds on symbolic numbers."""

    @property
    def with_port(self) -> bool:
        """Whether both sides are followed."""

    @property
    def is_widened(self) -> bool:
        """Whether its worlds may be outside the declared ranges."""

    def start(self, choices: tuple[int, ...]) -> World:
        """Make the world that has these choices."""

    def steered(self, run: FollowedWorld[World], model: Mapping[str, int]) -> World:
        """Make the world in which a run's variables have the model's values."""

    def follow(self, world: World) -> FollowedWorld[World]:
        """Run a world on symbolic numbers."""


class Replaying(Protocol[ProposedWorld]):
    """Runs the worlds that an exploration proposes on the real sides."""

    @property
    def has_failed(self) -> bool:
        """Whether some world has failed, which ends the search."""

    def try_world(self, world: ProposedWorld, thorough: bool, is_useful: bool) -> Collection[Edge]:
        """Judge a world, and return the edges that it takes. A recording keeps the world if it `is_useful`."""
