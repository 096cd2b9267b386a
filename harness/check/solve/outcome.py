"""What a search hands back. Importing it loads no solver."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...result import Searched
from ..sharing import SharedWorld
from ..world_id import WorldId


@dataclass
class Outcome:
    """What a search has learnt, besides what it has added to the totals and the coverage."""

    account: Searched | None = None
    is_proof: bool = False
    """Whether the sides agree on every path. That is a proof once every other check has passed too."""
    found: list[WorldId] = field(default_factory=list)
    """The worlds that took a new edge."""
    sample: list[WorldId] = field(default_factory=list)
    """The worlds that had every check. Those of a proof take each of its paths."""
    shared: list[SharedWorld] = field(default_factory=list)
    """Worlds in which the sides differ once two pointers lead to one object."""
    tests: dict[int, list[str]] = field(default_factory=dict)
    """The fields that each branch with an untaken direction tests, by its site."""
