"""The running count of what came of a case's worlds. Workers send it back, and it adds up in the order of seeds."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ..machine.base import Edge
from ..result import Verdict
from ..sides.observation import Stop
from .signature import Signature
from .world_id import WorldId

MOST_SEEDS = 1000
"""How many failing seeds a result lists."""
MOST_GROUPS = 100
"""How many causes of each verdict are told apart."""
MOST_SLOW = 3
"""How many worlds may run until they are stopped before the case is given up."""


@dataclass
class Group:
    """The failures that have one signature."""

    verdict: Verdict
    world_id: WorldId
    """The first world that failed so."""
    count: int = 1
    stop: Stop | None = None
    """Why a side did not finish in that world, if one did not."""


@dataclass
class Totals:
    """What is known after some of a case's worlds."""

    worlds: int = 0
    """How many seeds or rows have run. Saved, searched and excluded worlds are counted apart."""
    saved: int = 0
    searched: int = 0
    excluded: Counter[str] = field(default_factory=Counter)
    """How many worlds each precondition has excluded."""
    observed: bool = False
    """Whether the original has had any effect, so that the case could have failed."""
    edges: dict[Edge, WorldId] = field(default_factory=dict)
    """Each branch direction and computed jump that was taken, with the first world that took it."""
    groups: dict[Signature, Group] = field(default_factory=dict)
    failing: int = 0
    failing_seeds: list[int] = field(default_factory=list)
    slow: int = 0
    """Counts towards MOST_SLOW."""
    seconds: float = 0
    """The processor time that all this took."""
    notes: list[str] = field(default_factory=list)
    tried: list[WorldId] | None = None
    """Every world that was tried, if `Options.keep` asks for that."""

    @property
    def mismatched(self) -> bool:
        """Whether any world was a mismatch."""
        return any(group.verdict == "mismatch" for group in self.groups.values())

    @property
    def witnesses(self) -> list[WorldId]:
        """A few worlds that between them take every edge that was taken, earliest first."""
        return list(dict.fromkeys(self.edges.values()))

    def sample(self, first_seed: int, seeds: int = 8) -> list[WorldId]:
        """Choose worlds for a check that only a few can get: the witnesses, and the first few seeds.

        A precondition may exclude some of the seeds.
        """
        first = [WorldId(seed=seed) for seed in range(first_seed, first_seed + min(self.worlds, seeds))]
        return list(dict.fromkeys(self.witnesses + first))

    def fail(self, signature: Signature, group: Group) -> None:
        """Count one failing world."""
        self._add_group(signature, group)
        self.failing += 1
        if group.world_id.seed is not None and len(self.failing_seeds) < MOST_SEEDS:
            self.failing_seeds.append(group.world_id.seed)
        if group.stop and group.stop.slow:
            # A port that never ends has cost seconds and settles the verdict, so once is enough.
            self.slow += MOST_SLOW if group.verdict == "mismatch" else 1

    def _add_group(self, signature: Signature, group: Group) -> None:
        if signature in self.groups:
            self.groups[signature].count += group.count
        elif sum(other.verdict == group.verdict for other in self.groups.values()) < MOST_GROUPS:
            self.groups[signature] = group

    def add(self, later: Totals) -> None:
        """Take in the totals of worlds that come after all of these."""
        self.worlds += later.worlds
        self.saved += later.saved
        self.excluded += later.excluded
        self.observed |= later.observed
        for edge, world_id in later.edges.items():
            self.edges.setdefault(edge, world_id)
        for signature, group in later.groups.items():
            self._add_group(signature, group)
        self.failing += later.failing
        self.failing_seeds += later.failing_seeds[: MOST_SEEDS - len(self.failing_seeds)]
        self.slow += later.slow
        self.seconds += later.seconds
        self.notes += later.notes
        if later.tried is not None:
            self.tried = self.tried or []
            self.tried += later.tried
