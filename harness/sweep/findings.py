"""Turns a function's groups of failures into findings: it shrinks a world of each, saves it, and explains it."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ..check.explain.explanation import Detail
from ..check.findings import bare_finding
from ..check.options import Options
from ..check.signature import Failure, Signature
from ..check.totals import Group, Totals
from ..check.world_id import WorldId
from ..result import Finding
from . import saved
from .bench import Bench, signature_of
from .explain import Explanation
from .frozen import frozen, shrunk
from .inputs import Input
from .judge import Judgement
from .side import RUNS_ON
from .world import DemandWorld

_MOST_EXPLAINED = 3
_MOST_OTHER_SEEDS = 8
_LONGEST_SHRUNK = 20_000
_LONGEST_EXPLAINED = 100_000
"""A run of more instructions would take too long to watch."""


class Failing(NamedTuple):
    """A group of failures, with the smallest world that was found for it."""

    signature: Signature
    group: Group
    judgement: Judgement | None
    """It is None if the world cannot be run again, or would take too long to explain."""
    is_frozen: bool = False


def smallest_failures(bench: Bench, totals: Totals, options: Options) -> list[Failing]:
    """Shrink a world for each of the most frequent causes of failure, mismatches first."""
    ranked = sorted(totals.groups.items(), key=lambda item: (item[1].verdict != "mismatch", -item[1].count))
    return [
        _failing(bench, signature, _with_short_world(bench, totals, signature, group), options)
        for signature, group in ranked[:_MOST_EXPLAINED]
    ]


def _with_short_world(bench: Bench, totals: Totals, signature: Signature, group: Group) -> Group:
    """If a group's first seed runs too long to be shrunk, look for one that fails alike and does not."""
    if group.world_id.seed is None or signature.failure is Failure.WORKER_DIED:
        return group
    for seed in (group.world_id.seed, *totals.failing_seeds[:_MOST_OTHER_SEEDS]):
        judgement = bench.judge.glance(bench.study.world(seed))
        if sum(each.spent for each in (judgement.original, judgement.rebuilt) if each) > _LONGEST_SHRUNK:
            continue
        if seed == group.world_id.seed or signature_of(bench.judge.examine(judgement.original.world)) == signature:
            return replace(group, world_id=WorldId(seed=seed))
    return group


def _failing(bench: Bench, signature: Signature, group: Group, options: Options) -> Failing:
    if signature.failure is Failure.WORKER_DIED:
        return Failing(signature, group, None)
    judgement = bench.judge.examine(bench.world(group.world_id))
    records = [each for each in (judgement.original, judgement.rebuilt) if each]
    if sum(each.spent for each in records if each.impossible != RUNS_ON) > _LONGEST_EXPLAINED:
        return Failing(signature, group, None)
    is_quick = sum(each.spent for each in records) <= _LONGEST_SHRUNK
    small = _made_small(bench, judgement, shrinks=not options.fail_fast and is_quick)
    return Failing(signature, group, small or judgement, is_frozen=small is not None)


def findings(bench: Bench, failures: list[Failing], options: Options, detail: Detail) -> list[Finding]:
    """Save and explain these failures. Those that come of one line of the rebuilt code are one finding."""
    by_cause: dict[object, Finding] = {}
    for failing in failures:
        finding = _finding(bench, failing, options, detail)
        cause = finding["verdict"], finding.get("port_line") or failing.signature
        if cause in by_cause:
            by_cause[cause]["count"] += failing.group.count
        else:
            by_cause[cause] = finding
    return list(by_cause.values())


def _finding(bench: Bench, failing: Failing, options: Options, detail: Detail) -> Finding:
    signature, group, judgement, is_frozen = failing
    world_id = group.world_id
    finding = Explanation(bench, judgement, detail).finding() if judgement else bare_finding(signature, group)
    finding["count"] = group.count
    finding["seed"] = world_id.seed
    finding["label"] = f"shrunk from {world_id.label}" if is_frozen else world_id.label
    if judgement and is_frozen and options.reports and not world_id.file:
        values, note = judgement.original.world.given, f"Failed; {finding['label']}."
        world_id = WorldId(file=saved.save(bench.function, values, options.reports, "failure", note))
    finding["replay"] = replay_command(bench, world_id)
    return finding


def _made_small(bench: Bench, judgement: Judgement, shrinks: bool) -> Judgement | None:
    """Return the judgement of a small world with no seed that fails in the same way, if there is one."""
    judge, shape, signature = bench.judge, bench.study.shape, signature_of(judgement)
    cold = frozen(bench.sides, shape, judgement.original.world)

    def world_of(values: Mapping[Input, int]) -> DemandWorld:
        return DemandWorld(bench.function.platform, shape, None, values)

    def fails(values: Mapping[Input, int]) -> bool:
        return signature_of(judge.examine(world_of(values))) == signature

    def seems_to_fail(values: Mapping[Input, int]) -> bool:
        return signature_of(judge.glance(world_of(values))) == signature

    if not fails(cold.given):
        return None
    values = cold.given
    if shrinks:
        # A glance is much quicker, but it misses some failures, and does not see that a world has become impossible.
        small = shrunk(values, seems_to_fail) if seems_to_fail(values) else None
        values = small if small is not None and fails(small) else shrunk(values, fails, is_slow=True)
    return judge.examine(world_of(values))


def replay_command(bench: Bench, world_id: WorldId) -> str:
    """Return the command that shows a world again. It is empty for one that is neither a seed's nor in a file."""
    if world_id.file:
        which = ["--world", str(world_id.file)]
    elif world_id.seed is not None:
        which = ["--seed", str(world_id.seed)]
    else:
        return ""
    return shlex.join(["twinrun", "sweep", *bench.arguments, "--only", bench.function.name, *which])
