"""Shows that a direction is *dead*: that no world of the case can take it, so that no world needs to."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from ...declare.case import Case
from ...hooks import Call
from ...machine.base import TAKEN, Edge
from ...machine.lift.lifter import Lifter
from ...machine.lift.local import LocalArgument
from ...symbolic.solver import Solver, Status
from ...world.kept import kept
from ...world.world import BoundWorld
from ..coverage.coverage import UNLISTED, Coverage
from .budget import Meter
from .exploration import Exploration

_WORK_FOR_AN_ARGUMENT = 5
_WORK_FOR_A_QUERY = 150


def dead_by_exploration(exploration: Exploration[Any], coverage: Coverage, edges: Collection[Edge]) -> list[Edge]:
    """Return those of the edges that an exploration has ruled out. Only a finished one rules out any."""
    if not edges or not exploration.is_finished:
        return []
    unfollowed = coverage.reachable_from(exploration.summarised) | exploration.passed_over
    return [edge for edge in edges if edge not in exploration.reached and edge[0] not in unfollowed]


def has_left_out(exploration: Exploration[Any], coverage: Coverage) -> bool:
    """Say whether any world has taken an edge that a finished exploration should have met, and did not."""
    unfollowed = coverage.reachable_from(exploration.summarised) | exploration.passed_over
    return any(edge not in exploration.reached and edge[0] not in unfollowed for edge in coverage.edges)


def has_inputs_besides_numbers(case: Case, bound_world: BoundWorld[Any]) -> bool:
    """Say whether a case fixes something that widened worlds do not vary: a pointer, a kept value or an answer."""
    if case.state:
        return True
    has_answers = any(isinstance(hook, Call) and hook.skips and (hook.result or hook.out_count) for hook in case.hooks)
    fields = bound_world.fields.values()
    return has_answers or any(field.type.pointers or isinstance(field.values, kept) for field in fields)


def local_argument(lifter: Lifter, bound_world: BoundWorld[Any], coverage: Coverage) -> LocalArgument:
    """Prepare to argue about the code that the worlds have run."""
    fields = [(at, at + bound_world.fields[name].type.size) for name, at in bound_world.addresses.items() if at]

    def is_in_no_field(address: int, size: int) -> bool:
        return all(end <= address or address + size <= start for start, end in fields)

    jumps = {site: sorted(table.targets) for site, table in coverage.jumps.tables.items() if table.is_complete}
    listed = {target for targets in jumps.values() for target in targets}
    called = [target for _, target in coverage.edges if target > TAKEN and target not in listed]
    return LocalArgument(lifter, [*coverage.entries, *called], jumps, is_in_no_field, skipped=coverage.skipped)


def dead_in_every_world(
    argument: LocalArgument, solver: Solver, meter: Meter, edges: Collection[Edge], shares: float
) -> list[Edge]:
    """Return those of the edges that the code before them rules out, whatever the world holds."""
    limit = meter.limit_after(shares)
    dead = []
    for edge in edges:
        if edge[1] == UNLISTED or meter.used > limit:
            continue
        meter.used += _WORK_FOR_AN_ARGUMENT
        conditions = argument.conditions(edge)
        if conditions is not None:
            answer = solver.solve(conditions, argument.values, _WORK_FOR_A_QUERY)
            meter.used += answer.work
            if answer.status is Status.IMPOSSIBLE:
                dead.append(edge)
    return dead
