"""The checks that follow the rows of a recording: whether it still speaks for the case, and for all of the port."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy

from ...declare.exemptions import Constant, Library, Unreached
from ...machine.base import Edge
from ...result import Exempt
from ...sides.original import OriginalSide
from ...world.image import WorldImage
from ..coverage.coverage import Coverage
from ..coverage.covered import code_of_case
from ..evidence import Evidence
from ..explain.explanation import Detail
from ..omissions import excused
from ..sharing import SharedWorld, sharing_findings
from ..totals import Totals
from ..world_id import WorldId
from .decisions import Untried, untried_decisions
from .ranges import changed_worlds
from .replay import ReplayComparison

_MOST_LISTED = 6
_FORMAT_1 = (
    "This recording has format 1, which holds neither the routine and hooks that it was made with, nor the fields at "
    "skipped calls, nor worlds with shared objects. Record the case again to have those checked too."
)


def recorded_evidence(comparison: ReplayComparison, totals: Totals, detail: Detail) -> Evidence:
    """The coverage, and any doubt about the original, are as they were when the recording was made."""
    header = comparison.recording.header
    evidence = Evidence(deepcopy(header["branches"]), list(header["exemptions"]), doubts=list(header["doubts"]))
    if "declared" not in header:
        evidence.notes.append(_FORMAT_1)
    changed = comparison.obstacles or list(_changes_to_the_case(comparison, totals))
    for change in changed[:_MOST_LISTED]:
        evidence.doubts.append(f"the case has changed since it was recorded: {change}. Record it again")
    if not changed and not totals.groups:
        evidence.findings = sharing_findings(comparison, _shared_worlds(comparison), detail, None)
        if isinstance(comparison.port, OriginalSide):
            evidence.doubts += _untried_in_machine_code(comparison, comparison.port)
        else:
            _add_untried_in_python(comparison, evidence)
    return evidence


def recorded_worlds(comparison: ReplayComparison) -> Iterator[WorldImage]:
    """Yield the world of each row in which the original ran to its end, other than the shared ones."""
    for row in range(len(comparison.recording)):
        world = comparison.world(WorldId(row=row))
        if not comparison.original.observe(world).stop:
            yield world


def _shared_worlds(comparison: ReplayComparison) -> Iterator[SharedWorld]:
    for number, (pointer, other) in enumerate(comparison.recording.header.get("shared", [])):
        shared_id = WorldId(row=len(comparison.recording) + 2 * number)
        shared = comparison.world(shared_id)
        if not comparison.excluded_by(shared):
            apart = comparison.world(WorldId(row=len(comparison.recording) + 2 * number + 1))
            yield SharedWorld(pointer, other, shared, apart, shared_id)


def _changes_to_the_case(comparison: ReplayComparison, totals: Totals) -> Iterator[str]:
    """Yield the changes that leave the rows fit to be replayed, but no longer enough."""
    if totals.excluded:
        yield "it now excludes recorded worlds, so their coverage no longer holds"
    elif worlds := changed_worlds(comparison):
        yield worlds
    declared = excused(comparison.case)
    for exemption in comparison.case.exempt:
        if isinstance(exemption, Unreached):
            declared.add(f"{exemption.where} {exemption.direction}")
        elif isinstance(exemption, Library):
            declared.add(f"the branches of {exemption.label}")
        elif isinstance(exemption, Constant):
            declared.add(f"changes to {exemption.label}")
    for relied_on in comparison.recording.header["exemptions"]:
        if relied_on["what"] not in declared:
            yield f"the exemption of {relied_on['what']} has been taken out"


# What the port does in no recorded world.


def _add_untried_in_python(comparison: ReplayComparison, evidence: Evidence) -> None:
    exempt = {each.code: each for each in comparison.case.exempt if isinstance(each, Unreached)}
    new = []
    for untried in _new_since_recording(comparison):
        if untried.key in exempt:
            evidence.exemptions.append(
                Exempt(what=f"{untried.line}, where {untried.text}", why=exempt[untried.key].why)
            )
        else:
            new.append(untried)
    for untried in new[:_MOST_LISTED]:
        exemption = f'Unreached("the port", {json.dumps(untried.text)}, code="{untried.key}", why="")'
        evidence.doubts.append(
            f"the port has a decision that the recording cannot check: at {untried.line}, there is no recorded world "
            f"in which {untried.text}. Record the case again, or if no world can be so, exempt it with {exemption}"
        )
    if len(new) > _MOST_LISTED:
        evidence.doubts.append(f"the port has {len(new) - _MOST_LISTED} more such decisions")


def _new_since_recording(comparison: ReplayComparison) -> Iterator[Untried]:
    """Yield the untried decisions that the port did not have when it was last checked against the original."""
    header = comparison.recording.header
    known = Counter(header.get("untried", []))
    for untried in untried_decisions(comparison.port, lambda: recorded_worlds(comparison)):
        if known[untried.key]:
            known[untried.key] -= 1
        elif "untried" in header or _seems_new(untried):
            yield untried


def _seems_new(untried: Untried) -> bool:
    """Guess for format 1, which does not say what the port had then.

    Most ports have untried checks that only raise, and untried tests for null, zero or a sign, which mirror the
    original's exempted branches. Any other decision is taken to be new.
    """
    return not untried.only_raises and any(abs(number) > 1 for number in untried.numbers)


def _untried_in_machine_code(comparison: ReplayComparison, port: OriginalSide) -> list[str]:
    """A rebuilt port may leave as many directions untried as the original did, and no more."""
    edges: dict[Edge, WorldId] = {}
    for row in range(len(comparison.recording)):
        reached = port.observe(comparison.world(WorldId(row=row))).reached
        for edge in port.machine.edges(reached):
            edges.setdefault(edge, WorldId(row=row))
    coverage = Coverage(code_of_case(port, comparison.world), edges)
    untaken = [edge for edge in coverage.required if edge not in edges]
    recorded = comparison.recording.header["branches"]
    if len(untaken) <= recorded["exempted"] + recorded.get("waived", 0):
        return []
    names = [f"{name.where} {name.direction}" for name in map(coverage.name, coverage.missing()[:_MOST_LISTED])]
    if not names:
        return []
    return [
        f"the port has branches that the recording cannot check, as no recorded world takes {', '.join(names)}. "
        "Check this port against the original itself"
    ]
