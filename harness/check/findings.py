"""Turns the groups of failures into findings: it shrinks a world of each, saves it, and explains it."""

from __future__ import annotations

import re
from itertools import islice

from ..result import Finding, has_a_fix
from ..world.named_values import to_plain
from . import news, store
from .comparison import Comparison
from .divergence import RESULT
from .explain.explanation import Detail, Explanation
from .explain.whereabouts import source_around
from .live import LiveComparison
from .options import Options
from .shrink import shrink
from .signature import Failure, Signature
from .totals import Group, Totals
from .world_id import WorldId

_MOST_EXPLAINED = 6
_MOST_SHRUNK = 3
_NEVER_SHRUNK = (Failure.WORKER_DIED, Failure.HIDDEN_INPUT, Failure.TWO_ANSWERS)
"""The shrinker runs each side once in this process, so it could not see these, or could not survive them."""


def findings(comparison: Comparison, totals: Totals, options: Options, detail: Detail) -> list[Finding]:
    """Explain the most frequent causes of failure, mismatches first."""
    ranked = sorted(totals.groups.items(), key=lambda item: (item[1].verdict != "mismatch", -item[1].count))
    # A diagnosis runs the port in many worlds, which a port that can end its process would not let it finish.
    diagnoses = options.diagnose and all(signature.failure is not Failure.WORKER_DIED for signature in totals.groups)
    by_cause: dict[object, Finding] = {}
    first: Finding | None = None
    for rank, (signature, group) in enumerate(ranked):
        if first and group.verdict == "mismatch" and has_a_fix(first):
            first["count"] += group.count  # the fix has been checked on a world of every group
            continue
        if rank >= _MOST_EXPLAINED:
            continue
        world_id, label = group.world_id, group.world_id.label
        if isinstance(comparison, LiveComparison):
            shrinks = rank < _MOST_SHRUNK and not options.fail_fast
            world_id, label = _shrunk_and_saved(comparison, signature, group, options, shrinks)
        finding = _explained(comparison, signature, group, world_id, detail)
        finding["label"] = label
        finding["replay"] = world_id.replay_command(comparison.case.name, comparison.arguments)
        if diagnoses and rank < _MOST_SHRUNK and signature.failure not in _NEVER_SHRUNK and group.verdict == "mismatch":
            from .diagnosis.diagnose import Inquiry, diagnose  # a run that passes is spared the time to load it

            news.tell(news.Stage("looking for the faulty line"))
            diagnose(Inquiry(comparison, totals, options, detail.show_code, world_id, finding, first))
        cause = _cause(signature, finding)
        if cause in by_cause:
            by_cause[cause]["count"] += group.count
        else:
            by_cause[cause] = finding
        first = first or finding
    return list(by_cause.values())


def first_finding(comparison: Comparison, totals: Totals, detail: Detail) -> Finding | None:
    """Explain the first world that was a mismatch, as it is. This is quick, so it can be shown while the rest runs."""
    for signature, group in totals.groups.items():
        if group.verdict == "mismatch":
            finding = _explained(comparison, signature, group, group.world_id, detail)
            finding["label"] = group.world_id.label
            finding["replay"] = group.world_id.replay_command(comparison.case.name, comparison.arguments)
            return finding
    return None


def bare_finding(signature: Signature, group: Group) -> Finding:
    """Return what can be said of a group without running its world again."""
    summary = signature.failure.value
    if signature.failure is Failure.FIELD:
        summary = (
            "the result differs" if signature.what == RESULT else f"{signature.what or 'a word of memory'} differs"
        )
    elif signature.failure is Failure.EVENT:
        summary = f"the sides part at a call of {signature.what}"
    if group.stop:
        side = "port" if group.verdict == "mismatch" else "original"
        summary = f"the {side} {group.stop.cause}"
        if group.stop.site:
            summary += f", at {group.stop.site}"
    finding = Finding(
        verdict=group.verdict,
        summary=summary,
        count=group.count,
        seed=group.world_id.seed,
        label=group.world_id.label,
        replay="",
        world={},
        more_fields=0,
        frames=[],
        many_frames=False,
    )
    if group.stop and group.stop.traceback:
        finding["traceback"] = group.stop.traceback
        finding["port_line"] = group.stop.site
    return finding


def _shrunk_and_saved(
    comparison: LiveComparison, signature: Signature, group: Group, options: Options, shrinks: bool
) -> tuple[WorldId, str]:
    """Return the world to show for a group, and its label."""
    world_id, label = group.world_id, group.world_id.label
    if signature.failure is Failure.WORKER_DIED:
        return world_id, label  # even generating the world may be what killed the worker
    is_slow = group.stop is not None and group.stop.slow
    if shrinks and not is_slow and signature.failure not in _NEVER_SHRUNK:
        news.tell(news.Stage("shrinking"))
        small = shrink(comparison, world_id, signature)
        if small is not world_id:
            world_id, label = small, f"shrunk from {label}"
    if options.reports and not world_id.file:
        file = store.save(comparison, world_id, options.reports, "failure", f"Failed; {label}.")
        if world_id.seed is None:
            world_id = world_id._replace(file=file)
    return world_id, label


def _explained(
    comparison: Comparison, signature: Signature, group: Group, world_id: WorldId, detail: Detail
) -> Finding:
    port_never_ends = group.verdict == "mismatch" and group.stop is not None and group.stop.slow
    if signature.failure is Failure.WORKER_DIED:
        return bare_finding(signature, group)
    world = comparison.world(world_id)
    if port_never_ends:
        finding = bare_finding(signature, group)
        values = to_plain(comparison.bound_world, world)
        finding["world"] = dict(islice(values.items(), detail.fields))
        finding["more_fields"] = max(0, len(values) - detail.fields)
        if source := source_around(finding.get("port_line", "")):
            finding["source"] = source
        return finding
    trial = comparison.try_world(world)
    if trial.verdict == "equal":  # and yet it failed before
        return bare_finding(Signature(Failure.TWO_ANSWERS), Group(group.verdict, group.world_id, group.count))
    if signature.failure is Failure.TWO_ANSWERS:
        trial.signature = signature
    finding = Explanation(comparison, world, trial, detail).finding()
    finding["count"] = group.count
    finding["seed"] = group.world_id.seed
    return finding


def _cause(signature: Signature, finding: Finding) -> object:
    """Return what findings have in common if they are one fault. Code that a compiler has copied gives one fault
    several signatures."""
    if signature.failure is Failure.HIDDEN_INPUT:
        return finding["summary"]
    if "diagnosis" in finding and finding["diagnosis"]["basis"] != "surface":
        return finding["port_line"]
    if "port_line" in finding:
        return re.sub(r"\d+", "", finding["summary"]), finding["port_line"]
    return signature
