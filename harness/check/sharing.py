"""Tries one object for two pointers.

A case gives each pointer a target of its own, unless it says `same_as`. The game may well pass one object twice, and
a port that reads everything before it writes anything then goes wrong. Twinrun cannot know whether the game does
that, so a difference here makes the case inconclusive until it says one way or the other.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ..machine.base import Tracer
from ..result import Finding
from ..world.image import WorldImage
from ..world.sharing import Place, Sharing, WorldPointer
from ..world.types import Type
from . import store
from .comparison import Comparison
from .explain.explanation import Detail, Explanation
from .live import LiveComparison
from .tracing import traced
from .trial import Trial
from .world_id import WorldId

SEEDS_FOR_SHARING = 32

_BUDGET = 600_000
"""The work that may go on once each kind of pair has been tried. A unit is somewhat under a microsecond."""
_WORK_FOR_A_WORLD = 1500
_MOST_WORLDS = 300
_PAIRS_OF_A_KIND = 3
"""How many pairs that differ only in their indexes are tried in one world."""
_FEW_PAIRS = 16
"""With more pairs than this in a world, it pays to trace which objects the original uses."""
_MOST_PLACES = 400
_MOST_FINDINGS = 3
_REPEATED_STEP = re.compile(r"(\.\w+\b)(?:\1\b){3,}")


@dataclass(frozen=True)
class SharedWorld:
    """A world in which a pointer has been given an object that something else has already."""

    pointer: str
    """The path of the pointer."""
    other: str
    """The path of the other pointer, or of the object itself."""
    shared: WorldImage
    apart: WorldImage
    """The world with two objects that have the same values. If it fails too, the values are to blame, not sharing."""
    world_id: WorldId
    """For a recording, the shared world's row. Otherwise, the world that it was made from."""


_Pair = tuple[WorldPointer, Place]


def shared_worlds(comparison: LiveComparison, world_ids: Iterable[WorldId]) -> Iterator[SharedWorld]:
    """Make shared worlds from these, as many as the budget allows. The case's preconditions hold in each."""
    if not any(field.type.pointers for field in comparison.bound_world.fields.values()):
        return
    kinds_tried: set[tuple[str, str]] = set()
    work = count = 0
    for world_id in world_ids:
        world = comparison.world(world_id)
        if comparison.excluded_by(world):
            continue
        sharing = Sharing(comparison.bound_world, world)
        for pointer, place in _pairs_to_try(comparison, world, sharing, may_trace=work < _BUDGET):
            kind = _kind_to_try(pointer.path, place.path)
            if (work > _BUDGET or count >= _MOST_WORLDS) and kind in kinds_tried:
                continue
            shared = sharing.redirected(pointer, place.address)
            if shared is not None and not comparison.excluded_by(shared):
                kinds_tried.add(kind)
                yield SharedWorld(pointer.path, place.path, shared, _apart(world, pointer, place), world_id)
                count += 1
                work += _WORK_FOR_A_WORLD + 2 * comparison.original.machine.effort


def pairs_in(comparison: LiveComparison, world: WorldImage) -> list[tuple[str, str]]:
    """List each pointer of a world with each other object that it could lead to, unless the case rules that out."""
    pairs = [(pointer.path, place.path) for pointer, place in _possible_pairs(Sharing(comparison.bound_world, world))]
    return [pair for pair in pairs if not _is_exempt(comparison, *pair)]


def shared_by_paths(
    comparison: LiveComparison, world: WorldImage, world_id: WorldId, pointer_path: str, other_path: str
) -> SharedWorld | None:
    """Make the shared world for one pair that `pairs_in` has listed, or return None if this world lacks the pair."""
    sharing = Sharing(comparison.bound_world, world)
    for pointer, place in _possible_pairs(sharing):
        if (pointer.path, place.path) == (pointer_path, other_path):
            shared = sharing.redirected(pointer, place.address)
            if shared is not None:
                return SharedWorld(pointer_path, other_path, shared, _apart(world, pointer, place), world_id)
    return None


def _kind(pointer: str, other: str) -> tuple[str, str]:
    """Return two paths with `*` for their indexes, which is how `Distinct` can name all such pairs at once."""
    return re.sub(r"\[\d+\]", "[*]", pointer), re.sub(r"\[\d+\]", "[*]", other)


def _kind_to_try(pointer: str, other: str) -> tuple[str, str]:
    """Return the kind of a pair, with all the later nodes of a list as one. Else each two of them would be a kind."""
    first, second = (_REPEATED_STEP.sub(r"\1\1\1", path) for path in _kind(pointer, other))
    return first, second


def _apart(world: WorldImage, pointer: WorldPointer, place: Place) -> WorldImage:
    """Return the world in which the pointer keeps its own target, but that has the values of the other place."""
    size = pointer.target_type.size
    source = place.holder.offset + place.address - place.holder.address
    target = pointer.link.target.offset + pointer.target_offset
    image = bytearray(world.image)
    image[target : target + size] = world.image[source : source + size]
    return world.with_image(image, world.junk)


# Finding the pairs.


def _pairs_to_try(comparison: LiveComparison, world: WorldImage, sharing: Sharing, may_trace: bool) -> list[_Pair]:
    pairs = [pair for pair in _possible_pairs(sharing) if not _is_exempt(comparison, pair[0].path, pair[1].path)]
    if len(pairs) > _FEW_PAIRS and may_trace:
        pairs = _most_used_first(comparison, world, pairs)
    by_kind: defaultdict[tuple[str, str], list[_Pair]] = defaultdict(list)
    for pointer, place in pairs:
        by_kind[_kind_to_try(pointer.path, place.path)].append((pointer, place))
    return [pair for of_a_kind in by_kind.values() for pair in of_a_kind[:_PAIRS_OF_A_KIND]]


def _is_exempt(comparison: Comparison, pointer: str, other: str) -> bool:
    return any(exemption.covers(pointer, other) for exemption in comparison.case.distinct)


def _possible_pairs(sharing: Sharing) -> Iterator[_Pair]:
    places: dict[Type[Any], list[Place]] = {}
    seen: set[tuple[int, int]] = set()
    # Later pointers are moved to earlier objects, which is the way round that `same_as` is written.
    for pointer in reversed(sharing.pointers[:_MOST_PLACES]):
        if pointer.target_type not in places:
            places[pointer.target_type] = list(islice(sharing.places_for(pointer.target_type), _MOST_PLACES))
        for place in places[pointer.target_type]:
            is_new = place.address != pointer.link.address and (place.address, pointer.link.address) not in seen
            # What lies behind the pointer itself would only be moved up, as when a node is taken out of a list.
            is_behind = place.path.startswith((pointer.path + ".", pointer.path + "["))
            if is_new and not is_behind:
                seen.add((pointer.link.address, place.address))
                yield pointer, place


def _most_used_first(comparison: LiveComparison, world: WorldImage, pairs: list[_Pair]) -> list[_Pair]:
    """Sharing matters most between an object that the original writes, and another that it reads or writes."""
    reads: set[int] = set()
    writes: set[int] = set()

    def on_access(address: int, size: int, value: int, is_store: bool) -> None:
        (writes if is_store else reads).add(address)

    @cache
    def use(address: int, size: int) -> int:
        addresses = range(address, address + size)
        if not writes.isdisjoint(addresses):
            return 2
        return int(not reads.isdisjoint(addresses))

    def uses(pair: _Pair) -> list[int]:
        pointer, place = pair
        return sorted(use(address, pointer.target_type.size) for address in (pointer.link.address, place.address))

    traced(comparison.original, world, Tracer(access=on_access))
    return sorted(pairs, key=uses, reverse=True)


# Judging them.


def sharing_findings(
    comparison: Comparison, worlds: Iterable[SharedWorld], detail: Detail, reports: Path | None
) -> list[Finding]:
    """Return a finding for each of the first few kinds of pair for which the sides differ only because of sharing."""
    found: dict[tuple[str, str], Finding] = {}
    for world in worlds:
        kind = _kind(world.pointer, world.other)
        if kind in found or _is_exempt(comparison, world.pointer, world.other):
            continue
        # If the original cannot finish, as on a list that now loops, then the game has no such world.
        trial = comparison.trial(world.shared, comparison.original.observe(world.shared), thorough=False)
        if trial.verdict != "mismatch":
            continue
        if comparison.compare(world.apart, comparison.original.observe(world.apart)).verdict == "equal":
            found[kind] = _finding(comparison, world, trial, detail, reports)
        if len(found) == _MOST_FINDINGS or trial.is_slow:
            break
    return list(found.values())


def _finding(comparison: Comparison, world: SharedWorld, trial: Trial, detail: Detail, reports: Path | None) -> Finding:
    finding = Explanation(comparison, world.shared, trial, detail).finding()
    pointer, other = _kind(world.pointer, world.other)
    finding["verdict"] = "inconclusive"
    finding["summary"] = f"if {world.pointer} and {world.other} are one object, {finding['summary']}"
    finding["cause"] = (
        "the port reads or writes them in another order. If the game can use one object for both, say so with "
        f'same_as or in aim, and mend the port. If it cannot, exempt it: Distinct("{pointer}", "{other}", why="")'
    )
    world_id = world.world_id
    finding["label"] = f"{world_id.label}, with one object for both"
    if not isinstance(comparison, LiveComparison):
        finding["replay"] = world_id.replay_command(comparison.case.name, comparison.arguments)
        return finding
    # The shared world itself is not saved: the case does not generate it, and yet it would run first next time.
    if reports and world_id.seed is None and world_id.file is None:
        world_id = world_id._replace(file=store.save(comparison, world_id, reports, "found", "Found by the search."))
    finding["replay"] = world_id.replay_command(
        comparison.case.name, [*comparison.arguments, "--set", f"{world.pointer}=&{world.other}"]
    )
    return finding
