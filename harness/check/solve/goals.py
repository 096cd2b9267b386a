"""What the search asks the solver for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, TypeGuard

from ...machine.base import NOT_TAKEN, TAKEN, Edge
from ...symbolic import Decision, Term, terms
from ...symbolic.normal.comparisons import polarity
from .boundaries import Boundary
from .course import FollowedWorld
from .tree import Node

FIRST_TRY = 60
"""The work for a goal's first query. Most need far less, and the others wait until the cheap ones have been asked."""


class Kind(Enum):
    """What a goal's world would be."""

    START = auto()
    """A world that is known already, and only has to be followed."""
    DIFFERENCE = auto()
    """One on the same path in which the sides differ."""
    FLIP = auto()
    """One in which a decision goes another way."""
    DIRECTION = auto()
    """One that takes an edge inside merged code."""
    JUNK = auto()
    """One in which junk changes what the original leaves behind."""
    BOUNDARY = auto()
    """One on the boundary of a comparison."""


class Topic(NamedTuple):
    """What some goals have in common. The agenda shares work among topics."""

    kind: Kind
    site: Hashable = None
    """Where in the code or the world it is. For a direction of the original, this is the wanted edge."""
    detail: Hashable = None


@dataclass
class Goal:
    """Asks for a world that leads to a node, and meets a further condition."""

    topic: Topic
    run: FollowedWorld[Any]
    """A run through the node. The answer is a change to its world."""
    node: Node
    condition: Term = terms.TRUE
    """A flip has none of its own, since the node knows which ways have been tried."""
    boundary: Boundary | None = None
    pinned: Term | None = None
    """For a flip, the term whose exact value was used, if that was the decision."""
    work: int = FIRST_TRY

    def conditions(self) -> list[Term]:
        """Return all that the world must meet."""
        own = self.node.another_way() if self.topic.kind is Kind.FLIP else [self.condition]
        return [*self.run.constraints, *self.node.conditions(), *own]


def is_edge(site: Hashable) -> TypeGuard[Edge]:
    """Say whether a decision's site is an edge of the original. Every other kind of site has a class of its own."""
    return type(site) is tuple


def flip_topics(decision: Decision) -> tuple[Topic, Topic]:
    """Return the topic of the way that a decision went, and that of its other ways."""
    site = decision.site
    if is_edge(site) and site[1] <= TAKEN:
        other_way = NOT_TAKEN if site[1] == TAKEN else TAKEN
        return Topic(Kind.FLIP, site), Topic(Kind.FLIP, (site[0], other_way))
    if is_edge(site):
        return Topic(Kind.FLIP, site), Topic(Kind.FLIP, None, site[0])
    if decision.pinned is not None:
        return Topic(Kind.FLIP, site), Topic(Kind.FLIP, site)
    _, holds = polarity(decision.condition)
    return Topic(Kind.FLIP, site, holds), Topic(Kind.FLIP, site, not holds)
