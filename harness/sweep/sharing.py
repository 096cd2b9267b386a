"""Tries worlds in which two pointers lead to one object. A seed gives each pointer an object of its own."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product

from ..header.model import Record
from .bench import Bench
from .function import Function, pointee_of
from .inputs import Input
from .judge import Judge, Judgement
from .naming import name_of
from .territory import ARENA
from .watcher import Watcher
from .world import DemandWorld

_MOST_TRIES = 16
_FURTHER_SEEDS = range(1, 8)
_MOST_POINTERS = 6


def doubts_of_sharing(bench: Bench, witnesses: Sequence[Judgement]) -> list[str]:
    """Return a sentence on the first two pointers with which the sides differ if both lead to one object.

    Nothing tells whether the game ever passes such pointers, so that is a doubt and not a mismatch.
    """
    for world, first, second in _tries(bench, witnesses):
        names = sorted(name_of(bench.function, each) for each in (first, second))
        exempted = "=".join(names)
        if not bench.function.is_ignored(exempted) and _differ_on_one_object(bench.judge, world, first, second):
            return [
                f"the sides differ if {names[0]} and {names[1]} point at one object: keep the original's order of loads"
                f' and stores, or if the game never does that, exempt it with ignore = "{exempted}"'
            ]
    return []


def _tries(bench: Bench, witnesses: Sequence[Judgement]) -> Iterator[tuple[DemandWorld, Input, Input]]:
    """Yield worlds, each with two of its pointers."""
    watchers = [each.watchers[0] for each in witnesses if each.watchers and each.verdict == "equal"]
    # The runs that use the most memory are the likeliest to load what they have stored through another pointer.
    watchers.sort(key=lambda each: -len(each.addresses))
    tries = [(each.record.world, a, b) for each in watchers for a, b in _likely_pairs(bench.function, each)]
    yield from tries[:_MOST_TRIES]
    # A witness is often a world of zeros, in which a store changes nothing.
    pairs = dict.fromkeys((first, second) for _, first, second in tries)
    for seed, (first, second) in islice(product(_FURTHER_SEEDS, pairs), _MOST_TRIES):
        yield bench.study.world(seed), first, second


def _differ_on_one_object(judge: Judge, world: DemandWorld, first: Input, second: Input) -> bool:
    world.patches(first.turn)  # This draws the pointers that lie in memory.
    if world.value(first) not in ARENA:
        return False
    judgement = judge.glance(world.with_values({second: world.value(first)}))
    if judgement.verdict == "mismatch":
        judgement = judge.look_closely(judgement)
    return judgement.verdict == "mismatch" and not judgement.dropped


def _likely_pairs(function: Function, watcher: Watcher) -> Iterator[tuple[Input, Input]]:
    """Yield the pairs of pointers through which a run uses the same field."""
    fields: dict[Input, set[tuple[int, int]]] = defaultdict(set)
    for input in watcher.addresses.values():
        if input.base is not None:
            fields[input.base].add((input.offset, input.size))
    for first, second in combinations(islice(fields, _MOST_POINTERS), 2):
        if fields[first] & fields[second] and _may_have_one_type(function, first, second):
            yield first, second


def _may_have_one_type(function: Function, first: Input, second: Input) -> bool:
    """Say whether two pointers may be of one type. A compiler takes it that others never lead to one object."""
    ours, theirs = (pointee_of(function.type_of(each)) for each in (first, second))
    if ours is None or theirs is None:
        return True
    return ours.size == theirs.size and isinstance(ours, Record) == isinstance(theirs, Record)
