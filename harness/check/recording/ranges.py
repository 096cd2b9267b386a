"""Checks that a case still generates the worlds that were recorded.

A recording shows that the port is right in its worlds. It speaks for the case only while those are the case's
worlds: after a range has been widened, nothing is known about the new values.
"""

from __future__ import annotations

from functools import partial

from ...support.errors import InputError
from ...world.image import WorldImage
from ...world.named_values import names_of_set_values, to_plain
from ...world.pick import Pick
from ..divergence import differing_paths
from ..world_id import WorldId
from .replay import ReplayComparison

_MOST_MISSING_SEEDS = 20_000


def _regenerated(comparison: ReplayComparison, seed: int, row: int) -> tuple[WorldImage, WorldImage]:
    """Generate the world of a seed, with `kept()` bytes from a row. The second world marks which those are."""
    recorded = comparison.world(WorldId(row=row))
    regenerate = partial(comparison.bound_world.regenerate, earlier=recorded)
    return comparison.case.in_its_floats(regenerate)(Pick(seed))


def _difference(comparison: ReplayComparison, seed: int, row: int) -> str | None:
    recorded = comparison.row(row).world
    try:
        world, marks = _regenerated(comparison, seed, row)
    except InputError as error:
        return f"seed {seed} now needs what the recording does not have ({error})"
    values = to_plain(comparison.bound_world, world)
    paths = differing_paths(values, recorded)
    if paths:  # `aim` may have changed a kept value after it was copied, and the recording has only the outcome
        kept = names_of_set_values(comparison.bound_world, world, marks)
        paths = [path for path in paths if path not in kept]
    if not paths:
        return None
    now, then = (str(each.get(paths[0], 0)) for each in (values, recorded))
    return f"seed {seed} now has {paths[0]} = {now:.60}, and was recorded with {then:.60}"


def changed_worlds(comparison: ReplayComparison) -> str | None:
    """Say how the case's worlds differ from the recorded ones, or return None if they do not."""
    recording = comparison.recording
    seeds = set()
    for row in range(len(recording)):
        seed = comparison.world_id(row).seed
        if seed is not None:
            seeds.add(seed)
            if difference := _difference(comparison, seed, row):
                return difference
    if not seeds:
        return None
    # The seeds that have no row were excluded by a precondition, and must be so still.
    first, end = recording.header.get("seeds", (min(seeds), max(seeds) + 1))
    if comparison.bound_world.avoids_traps:
        seeds.update(recording.header.get("trapping", ()))
    for seed in range(first, min(end, first + len(seeds) + _MOST_MISSING_SEEDS)):
        if seed not in seeds and not comparison.excluded_by(_regenerated(comparison, seed, 0)[0]):
            return f"seed {seed} was not recorded, and no precondition excludes it now"
    return None
