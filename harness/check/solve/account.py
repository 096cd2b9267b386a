"""Puts into words what a proof rests on, or why there is none and what was left unsettled."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ...machine.lift.records import Concern
from ...result import Premise
from ...world.free_floats import AVOIDED
from ...world.symbolic.guards import WorldSite
from ...world.symbolic.worlds import SymbolicWorlds
from ..coverage.coverage import Coverage
from ..live import LiveComparison
from .exploration import Exploration
from .goals import Goal, Kind, is_edge

_MOST_REASONS = 6
_MOST_PAIRS = 12


def premises(comparison: LiveComparison, worlds: SymbolicWorlds, exploration: Exploration[Any]) -> list[Premise]:
    """List what a proof takes for granted, besides the exemptions that the result lists anyway."""
    case = comparison.case
    found = [Premise(kind="range", what=f"{path}: {words}") for path, words in worlds.ranges()]
    found += [Premise(kind="precondition", what=name) for name in case.assume]
    if comparison.bound_world.avoids_traps:
        found.append(Premise(kind="precondition", what=AVOIDED))
    for hook in case.hooks:
        if hook.skips:
            found.append(Premise(kind="hook", what=f"{hook.label} does only what its hook says"))
    found += [Premise(kind="summary", what=text) for text in exploration.summaries]
    return found


def premises_of_sharing(is_proved: Mapping[tuple[str, str], bool]) -> list[Premise]:
    """List what a proof assumes of the pointers that could lead to one object, given the pairs that it covers."""
    apart = [f"{one} and {other} are different objects" for (one, other), holds in is_proved.items() if not holds]
    found = [f"{text} (one object for both was only sampled)" for text in apart[:_MOST_PAIRS]]
    if len(apart) > _MOST_PAIRS:
        found.append(f"so are {len(apart) - _MOST_PAIRS:,} more pairs")
    if sum(is_proved.values()) > 1:
        found.append("at most one pointer at a time leads to another's object, unless a range says so")
    return [Premise(kind="sharing", what=text) for text in found]


def reasons(where: Callable[[int], str], exploration: Exploration[Any]) -> list[str]:
    """Say why an exploration has not finished. `where` names the place that a code pointer leads to."""
    found = list(exploration.doubts)
    for goal in exploration.given_up:
        if goal.pinned is not None:
            found.append(f"a number with too many values to try is used as a whole, at {_place(where, goal)}")
        elif goal.topic.kind is not Kind.BOUNDARY:
            found.append("a question was too hard for the solver")
    if not found and not exploration.is_finished:
        found.append("the budget ran out")
    return list(dict.fromkeys(found))[:_MOST_REASONS]


def unsettled(comparison: LiveComparison, coverage: Coverage, exploration: Exploration[Any]) -> Iterator[str]:
    """Yield each question that an exploration has left open. One that is open on several paths comes several times."""
    for goal in exploration.open_goals():
        kind, site, _ = goal.topic
        place = _place(comparison.program.where, goal)
        if kind is Kind.DIFFERENCE:
            yield "whether the sides can differ on a path that was followed"
        elif kind is Kind.JUNK:
            yield f"whether junk can change {place}"
        elif kind is Kind.BOUNDARY:
            if not exploration.has_met(goal.topic):
                yield f"the boundary of a comparison at {place}"
        elif is_edge(site):
            yield f"whether {place} can be {coverage.name(site).direction}"
        else:
            yield f"other ways of the decision at {place}"


def _place(where: Callable[[int], str], goal: Goal) -> str:
    _, site, detail = goal.topic
    if site is None and isinstance(detail, int):
        return where(detail)
    if is_edge(site):
        return where(site[0])
    if isinstance(site, int):
        return where(site)
    if isinstance(site, Concern):
        return f"{where(site.pointer)} ({site.what})"
    if isinstance(site, WorldSite):
        return site.name
    return str(site)
