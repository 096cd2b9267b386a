"""A plain search of every path of two twins, which holds them to the ordinary sides."""

from dataclasses import dataclass, field

from harness.sides.twins.pairs import pairs
from harness.sides.twins.twins import Twins
from harness.symbolic import Path, terms
from harness.symbolic.solver import Solver, Status
from harness.world.pick import Tape
from harness.world.symbolic.worlds import SymbolicWorlds


@dataclass
class Explored:
    paths: int = 0
    mismatch: object = None
    """A world in which the ordinary sides differ."""
    differing: str = ""
    doubts: list = field(default_factory=list)
    obstacles: list = field(default_factory=list)
    sites: set = field(default_factory=set)

    @property
    def verdict(self):
        if self.mismatch:
            return "mismatch"
        return "unsettled" if self.doubts or self.obstacles else "proved"


def explore(comparison, most_paths=60, seed=0):
    twins = Twins(comparison.original, comparison.port)
    try:
        found = _explore(comparison, twins, most_paths, seed)
        found.obstacles = twins.proof_obstacles()
        return found
    finally:
        twins.close()


def _explore(comparison, twins, most_paths, seed):
    found, solver = Explored(), Solver()
    make = comparison.case.in_its_floats(SymbolicWorlds(comparison.bound_world, twins.user_code).make)
    # Each world comes with the conditions that mark out its share of all worlds.
    pending = [(make(Tape(seed)), [])]
    while pending and not found.mismatch:
        if found.paths == most_paths:
            found.doubts.append("too many paths")
            break
        world, share = pending.pop(0)
        found.paths += 1
        path, differences = _follow(comparison, twins, world, found)
        held = [*share, *(each.condition for each in path.decisions if each.condition not in share)]

        def solved(conditions, world=world):
            answer = solver.solve([*world.constraints, *conditions], world.values)
            if answer.status is Status.UNKNOWN:
                found.doubts.append("the solver gave up")
            return world.steered(answer.model) if answer.status is Status.FOUND else None

        for pair in differences:
            if other := solved([*held, pair.differs]):
                if comparison.try_world(other.image).verdict == "mismatch":
                    found.mismatch, found.differing = other.image, pair.name
                    break
                found.doubts.append(f"{pair.name} differs only in the terms")
        for position in range(len(share), len(held)):
            flipped = [*held[:position], terms.negate(held[position])]
            if not found.mismatch and (other := solved(flipped)):
                pending.append((other, flipped))
    return found


def _follow(comparison, twins, world, found):
    differences = []
    with Path() as path:
        if world.begin(comparison.case.assume) is None:
            port = twins.port.follow(world)
            original = twins.original.follow(world)
            if original.stop:
                found.doubts.append(f"the original {original.stop.cause}")
            else:
                differences = pairs(original, port, comparison.comparer.is_ignored)
    found.doubts += path.flaws
    found.sites.update(str(decision.site) for decision in path.decisions)
    return path, differences
