"""Compares the fields at skipped calls in more of a case's large worlds than the further checks reach.

In a large world, taking the fields at each call costs too much for every seed. But a store on the wrong side of a
call shows only if it changes the field, so the few worlds that get the further checks could all miss it.
"""

from __future__ import annotations

from ..hooks import Call
from ..sides.stores import SMALL_WORLD
from .live import LiveComparison
from .totals import Group, Totals
from .world_id import WorldId

_MOST_SEEDS = 400
_BUDGET = 400_000
"""The work that this may take. A unit is somewhat under a microsecond."""
_WORK_FOR_A_WORLD = 300


def compare_fields_at_calls(comparison: LiveComparison, totals: Totals, first_seed: int) -> None:
    """Run the first seeds again with the fields taken, and add the first failure to the totals."""
    if not any(isinstance(hook, Call) and hook.compares_fields for hook in comparison.case.hooks):
        return
    work = 0
    for seed in range(first_seed, first_seed + min(totals.worlds, _MOST_SEEDS)):
        if totals.groups or work > _BUDGET:
            return
        world_id = WorldId(seed=seed)
        world = comparison.world(world_id)
        if len(world.image) <= SMALL_WORLD or comparison.excluded_by(world):
            continue
        trial = comparison.compare(world, comparison.original.observe(world, thorough=True), thorough=True)
        work += _WORK_FOR_A_WORLD + 2 * comparison.original.machine.effort
        if trial.signature:
            trial = comparison.try_world(world)  # which tells whether the port or a hidden input is to blame
        if trial.signature:
            totals.fail(trial.signature, Group(trial.verdict, world_id, 1, trial.stop))
