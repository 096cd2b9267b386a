"""Experiments that gather evidence against the lines of a Python port for which no fix has been found.

They change what the port does in one run, and not its code, so they also point at faults that no edit undoes.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ...numbers import s32
from ..explain.whereabouts import main_site
from .probes import Site
from .python_sample import AMPLE_FUEL, PythonSample, gets_further
from .specimens import Specimen
from .trails import Mark, words_of

_WORLDS = 4
_WORTH_OF_GETTING_FURTHER = 0.5
_MOST_VALUES = 10
_MOST_TURNS = 12
_WORTH_OF_A_LATER_PLACE = 0.4
_LONGEST_WATCHED = 4000
"""A frame with more notes would take too long to watch line by line."""
_WORK_FOR_A_WATCHED_NOTE = 15


def _at_turns(place: int, frame: int, turns: set[int], change: Callable[[Any], Any]) -> Callable[[int, int, Any], Any]:
    """Make a rule for `Probes.overrule` that changes what one place gives, at some of its turns in one frame."""
    turn = -1

    def overrule(at_place: int, in_frame: int, value: Any) -> Any:
        nonlocal turn
        if (at_place, in_frame) != (place, frame):
            return value
        turn += 1
        return change(value) if turn in turns else value

    return overrule


def _worth(sample: PythonSample, specimen: Specimen, rules: Iterator[Callable[[int, int, Any], Any]]) -> float:
    """Return 1 if one of some rules mends a specimen, less if one only helps, and else 0."""
    worth = 0.0
    for rule in rules:
        outcome = sample.try_overruling(specimen, rule)
        if outcome.agrees:
            return 1
        worth = max(worth, _WORTH_OF_GETTING_FURTHER * gets_further(outcome, specimen))
    return worth


def _shares(
    sample: PythonSample, sites: Sequence[Site], rules: Callable[[Site, Specimen], Iterator[Any]], limit: float
) -> dict[Site, float]:
    """Return the share of a few failing worlds that is mended at each site. A site gets no more tries once it fails."""
    # The first has been shrunk, so that its values are mostly 0 and say little.
    specimens = (sample.failing[1:] + sample.failing[:1])[:_WORLDS]
    shares = dict.fromkeys(sites, 0.0)
    for site in sites:
        for specimen in specimens:
            if sample.budget.used > limit or site.number not in specimen.places:
                continue
            worth = _worth(sample, specimen, rules(site, specimen))
            shares[site] += worth / len(specimens)
            if not worth:
                break
    return shares


def overruled_conditions(sample: PythonSample, conditions: Sequence[Site], limit: float) -> dict[Site, float]:
    """Learn which conditions mend the failing worlds by going the other way at some of their turns."""

    def rules(site: Site, specimen: Specimen) -> Iterator[Any]:
        marks = [
            value for place, value in specimen.trail.last.notes if place == site.number and isinstance(value, Mark)
        ]
        ties = [index for index, mark in enumerate(marks) if mark is Mark.TIE]
        count = len(marks) - len(ties)
        choices = [{count - 1}, {index - number for number, index in enumerate(ties)}, {0}, set(range(count))]
        for number, turns in enumerate(choices):
            if turns and turns not in choices[:number]:
                yield _at_turns(site.number, specimen.last_frame, turns, lambda outcome: not outcome)

    return _shares(sample, conditions, rules, limit)


def is_assigned(site: Site) -> bool:
    """Say whether a site is the whole of what a statement assigns or returns."""
    statement = site.statement
    is_whole = site.parent is statement and site.field == "value"
    return is_whole and site.is_watched and not isinstance(statement.node, ast.Expr)


def borrowed_values(sample: PythonSample, assigned: Sequence[Site], limit: float) -> dict[Site, float]:
    """Learn which values mend the failing worlds when one that only the original has is put in their place.

    That works at the fault, and at every later place that the wrong value passes through. So the first counts most.
    """

    def rules(site: Site, specimen: Specimen) -> Iterator[Any]:
        notes, original = specimen.trail.last.notes, specimen.trail.original
        own = [value for place, value in notes if place == site.number]
        if original is None or len(own) > _MOST_TURNS or type(own[-1]) is not int:
            return
        last = own[-1]
        lacking = original.users.keys() - {word for _, value in set(notes) for word in words_of(value)}
        values = sorted({0, *map(s32, lacking)} - {last}, key=lambda value: (abs(value - last), value))
        for value in values[:_MOST_VALUES]:
            yield _at_turns(site.number, specimen.last_frame, {len(own) - 1}, lambda _, new=value: new)  # type: ignore[misc]

    shares = _shares(sample, assigned, rules, limit)
    last_turns = {place: index for index, (place, _) in enumerate(sample.failing[0].trail.last.notes)}
    best_so_far = 0.0
    for site in sorted(shares, key=lambda site: last_turns.get(site.number, 0)):
        share = shares[site]
        shares[site] -= (1 - _WORTH_OF_A_LATER_PLACE) * min(share, best_so_far)
        best_so_far = max(best_so_far, share)
    return shares


def lines_around_a_missing_store(sample: PythonSample) -> list[str]:
    """If the port fails to store something, return its lines that do what the original does just before and after."""
    for specimen in sample.failing[1:2] + sample.failing[:1]:
        divergence, size = specimen.divergence, len(specimen.trail.last.notes)
        assert divergence
        path = divergence.fields[0] if divergence.fields and divergence.event_index is None else ""
        if path not in divergence.original.places or path in divergence.port.changes or size > _LONGEST_WATCHED:
            continue
        sample.budget.used += _WORK_FOR_A_WATCHED_NOTE * size + 10 * specimen.work
        sample.code.fuel.left = AMPLE_FUEL
        ours = sample.comparison.original.watch(specimen.world, specimen.last_frame)
        theirs = sample.port.watch(specimen.world, specimen.last_frame)
        store = ours.writer(divergence.original.places[path]) if ours else None
        if ours is None or store is None:
            continue
        shared = [
            (moment, theirs.writes[address]) for address, moment in ours.writes.items() if address in theirs.writes
        ]
        shared += zip(ours.events, theirs.events, strict=False)
        shared.sort(key=lambda pair: pair[0].step)
        before = [their for our, their in shared if our.step < store.step]
        return [main_site(moment) for moment in [*before[-1:], *(their for _, their in shared[len(before) :][:1])]]
    return []
