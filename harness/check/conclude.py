"""Reaches a case's verdict once its seeds or rows have run."""

from __future__ import annotations

import time

from ..declare.case import Case
from ..result import Branches, CaseResult, Exempt, judge
from .callees.ports import object_to_copies
from .callees.resting import rest_on_callees
from .comparison import Comparison
from .evidence import Evidence
from .explain.explanation import Detail
from .findings import findings
from .live import LiveComparison
from .live_evidence import live_evidence
from .options import Options
from .recording.evidence import recorded_evidence, recorded_worlds
from .recording.replay import ReplayComparison
from .totals import MOST_SLOW, Totals


def conclude(comparison: Comparison, totals: Totals, options: Options) -> tuple[CaseResult, Totals]:
    """Run the checks that need all the worlds so far, explain the failures, and judge.

    The search adds its worlds to the totals, so they are returned too, for a caller in another process.
    """
    started = time.process_time()
    case = comparison.case
    detail = Detail(show_code=options.disassembly or comparison.against == "stand-in")
    with comparison.case_code():
        if isinstance(comparison, LiveComparison):
            evidence = live_evidence(comparison, totals, options, detail)
        else:
            assert isinstance(comparison, ReplayComparison)
            evidence = recorded_evidence(comparison, totals, detail)
            if not totals.groups and not comparison.obstacles:
                object_to_copies(comparison, evidence.branches.get("callees", []), recorded_worlds(comparison))
        result = blank_result(case.name, case.game.title, totals, options)
        result["findings"] = findings(comparison, totals, options, detail) + evidence.findings
    add_evidence(result, evidence)
    _add_declarations(result, comparison)
    if totals.slow >= MOST_SLOW:
        result["notes"].append("The case was ended early, as worlds kept running until they were stopped.")
    result["seconds"] = round(totals.seconds + time.process_time() - started, 2)
    if not options.keep:  # a recording rests on its callees as they are at each replay
        rest_on_callees(result, options.callees, whole=options.shard is None)
    result["verdict"] = judge(result, whole=options.shard is None)
    add_search(result, evidence, options)
    return result, totals


def blank_result(name: str, game: str, totals: Totals, options: Options) -> CaseResult:
    """Return an inconclusive result that holds only what the totals tell."""
    return CaseResult(
        name=name,
        game=game,
        against="original",
        origin="",
        port="",
        verdict="inconclusive",
        worlds=totals.worlds,
        excluded=dict(totals.excluded),
        saved=totals.saved,
        searched=totals.searched,
        first_seed=options.first_seed,
        seconds=round(totals.seconds, 2),
        floats="",
        failing=totals.failing,
        failing_seeds=sorted(set(totals.failing_seeds)),
        branches=Branches(reached=0, total=0, exempted=0, missing=[], taken=[]),
        doubts=[],
        findings=[],
        exemptions=[],
        image_reads=[],
        notes=list(totals.notes),
        listing=[],
        observed=totals.observed,
        fingerprint="",
        partial=False,
    )


def add_evidence(result: CaseResult, evidence: Evidence) -> None:
    """Add what all the worlds together have shown."""
    result["branches"] = evidence.branches
    result["listing"] = evidence.listing
    result["image_reads"] = evidence.image_reads
    result["failing"] += sum(finding["count"] for finding in evidence.findings)
    result["doubts"] += evidence.doubts
    result["exemptions"] += evidence.exemptions
    result["notes"] += evidence.notes


def add_search(result: CaseResult, evidence: Evidence, options: Options) -> None:
    """Add the search's account to a result that has its verdict. This is the only place that grants a proof."""
    if evidence.search is None:
        return
    result["search"] = evidence.search
    if not evidence.is_proof:
        return
    if result["verdict"] == "equal" and options.shard is None:
        result["proved"] = True
        return
    del evidence.search["premises"]
    evidence.search["not_proved"] = ["a run in shards gives no proof" if options.shard else "another check has failed"]


def _add_declarations(result: CaseResult, comparison: Comparison) -> None:
    """Add what the result says of the case itself: what it ran against, what it exempts and what it assumes."""
    case = comparison.case
    result["against"] = comparison.against
    result["origin"] = comparison.origin
    result["port"] = comparison.port_name
    if case.game.platform.float_models:
        result["floats"] = case.floats
    result["exemptions"] += declared_exemptions(comparison)
    result["doubts"] += declared_doubts(case)
    notes = [*case.game.notes, *case.notes]
    if case.stand_in_only:
        notes.append(case.stand_in_only)
    if case.builds_on:
        result["rests_on"] = [callee.name for callee in case.foundations]
        notes.append(f"It is equal only while these cases are: {', '.join(result['rests_on'])}.")
    result["notes"] = notes + result["notes"]


def declared_exemptions(comparison: Comparison) -> list[Exempt]:
    """Return the exemptions that a result lists whether or not any world needed them."""
    case = comparison.case
    exemptions = [Exempt(what=each.what, why=each.why) for each in comparison.ignores]
    for distinct in case.distinct:
        exemptions.append(Exempt(what=f"one object for {distinct.first} and {distinct.second}", why=distinct.why))
    for hook in case.hooks:
        if hook.unlogged:
            exemptions.append(Exempt(what=f"calls of {hook.label}", why=hook.unlogged))
        if hook.reads_no_fields:
            exemptions.append(Exempt(what=f"the fields at calls of {hook.label}", why=hook.reads_no_fields))
    return exemptions


def declared_doubts(case: Case) -> list[str]:
    """Return the doubts that a case has of itself."""
    return [f"it rests on a guess, that {guess}" for guess in case.guesses]
