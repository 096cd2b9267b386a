"""After the seeds have run: the further checks, the search, the findings, and the verdict."""

from __future__ import annotations

import re
import shlex
import time
from dataclasses import dataclass, replace
from pathlib import Path

from ..result import Branches, CaseResult, Exempt, Finding, judge
from . import hidden, store
from .checker import MOST_SLOW, Checker, Group, Totals
from .comparison import HIDDEN, UNSTEADY, Comparison, LiveComparison, ReplayComparison, WorldId
from .coverage import Coverage
from .divergence import Signature
from .explain.explanation import TWO_ANSWERS, Detail, Explanation
from .search.search import Search
from .shrink import shrink

DIED = "died"
_EXPLAINED, _SHRUNK = 6, 3


@dataclass(frozen=True)
class Options:
    worlds: int | None = None
    """None for each case's own number."""
    first_seed: int = 0
    fail_fast: bool = False
    reports: Path | None = None
    """Where worlds are saved and looked for. With none, nothing is."""
    shard: tuple[int, int] | None = None
    seconds: float | None = None
    """Run each case for this long, rather than for a number of worlds."""
    disassembly: bool = True
    """Whether a user's game may be shown in the result. A stand-in always may."""
    keep: bool = False
    """Whether the tally keeps every world, for recording or mutation."""


def blank_result(name: str, game: str, totals: Totals, options: Options) -> CaseResult:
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


def bare_finding(group: Group, summary: str, replay: str = "") -> Finding:
    """For a world that is not to be run again."""
    finding = Finding(
        verdict=group.verdict,
        summary=summary,
        count=group.count,
        seed=group.world_id.seed,
        label=group.world_id.label,
        replay=replay,
        world={},
        more_fields=0,
        frames=[],
        many_frames=False,
    )
    if group.stop and group.stop.traceback:
        finding["traceback"] = group.stop.traceback
        finding["port_line"] = group.stop.site
    return finding


def conclude(comparison: Comparison, totals: Totals, options: Options) -> tuple[CaseResult, Totals]:
    started = time.process_time()
    show_code = options.disassembly or comparison.against == "stand-in"
    with comparison.case_code():
        if isinstance(comparison, LiveComparison):
            result = _conclude_live(comparison, totals, options, show_code)
        else:
            assert isinstance(comparison, ReplayComparison)
            result = _conclude_replay(comparison, totals, options)
        result["findings"] = _findings(comparison, totals, options, Detail(show_code))
        if isinstance(comparison, LiveComparison) and result["findings"]:
            result["notes"] += _other_floats(comparison, totals)
    case = comparison.case
    result["against"], result["origin"], result["port"] = comparison.against, comparison.origin, comparison.port_name
    result["floats"] = case.floats if case.game.machine == "ps2" else ""
    result["exemptions"] += [Exempt(what=each.what, why=each.why) for each in comparison.ignores]
    result["exemptions"] += [Exempt(what=f"calls of {h.label}", why=h.unlogged) for h in case.hooks if h.unlogged]
    result["notes"] = [*case.game.notes, *case.notes, *filter(None, [case.stand_in_only]), *result["notes"]]
    if totals.slow >= MOST_SLOW:
        result["notes"].append("The case was ended early, as worlds kept running until they were stopped.")
    result["seconds"] = round(totals.seconds + time.process_time() - started, 2)
    result["doubts"] = [*result["doubts"], *(f"it rests on a guess, that {guess}" for guess in case.guesses)]
    result["verdict"] = judge(result, whole=options.shard is None)
    return result, totals


def _conclude_live(comparison: LiveComparison, totals: Totals, options: Options, show_code: bool) -> CaseResult:
    checker, coverage = Checker(comparison, totals), Coverage(comparison, totals.edges)
    tests: dict[int, list[str]] = {}
    reads: list[str] = []
    for world_id in dict.fromkeys(
        [*totals.edges.values(), *([WorldId(seed=options.first_seed)] * bool(totals.worlds))]
    ):
        world = comparison.world(world_id)
        if not totals.groups and not comparison.excluded_by(world):
            trial = comparison.trial(world, comparison.observe(world_id, world), thorough=True)
            if trial.verdict != "equal":
                totals.fail(trial.signature, Group(trial.verdict, world_id, 1, trial.stop))
    if not totals.groups and totals.worlds:
        search = Search(comparison, checker, coverage)
        search.run()
        tests = search.tested_fields()
        for world_id in search.found if options.reports else ():
            store.save(
                comparison, world_id, options.reports or Path(), "found", "Reaches a branch direction that no seed did."
            )
        reads = hidden.image_reads(
            comparison, list(dict.fromkeys(totals.edges.values()))[:40] or [WorldId(seed=options.first_seed)]
        )
    result = blank_result(comparison.case.name, comparison.case.game.title, totals, options)
    result["branches"], result["exemptions"] = coverage.branches(tests, show_code), coverage.exemptions()
    result["image_reads"], result["listing"] = reads, coverage.listing() if show_code else []
    return result


def _conclude_replay(comparison: ReplayComparison, totals: Totals, options: Options) -> CaseResult:
    """The coverage, and any doubt about the original, are as they were when the recording was made."""
    header, result = (
        comparison.recording.header,
        blank_result(comparison.case.name, comparison.case.game.title, totals, options),
    )
    result["branches"], result["doubts"] = header["branches"], list(header["doubts"])
    result["exemptions"] = list(header["exemptions"])
    if totals.excluded:
        result["doubts"].append(
            "the case now excludes recorded worlds, so their coverage no longer holds: record it again"
        )
    return result


def _other_floats(comparison: LiveComparison, totals: Totals) -> list[str]:
    """The operand order of a port's floats is a guess until it has met the real code."""
    world_ids = [
        group.world_id
        for key, group in totals.groups.items()
        if group.verdict == "mismatch" and not group.stop and key[0] != DIED
    ]
    if (
        comparison.case.game.machine != "ps2"
        or comparison.case.floats != "console"
        or not world_ids
        or comparison.port_name
    ):
        return []
    world_ids = list(dict.fromkeys([*world_ids, *(WorldId(seed=seed) for seed in totals.failing_seeds[:20])]))
    other = LiveComparison(replace(comparison.case, floats="truncate"), comparison.program)
    worlds = map(other.world, world_ids)
    gone = sum(other.compare(world, other.original.observe(world)).verdict == "equal" for world in worlds)
    hint = ": the last bit of a float differs, so try the operands the other way round" * bool(gone)
    return [f"With --floats truncate, {gone} of {len(world_ids)} failing worlds tried are equal{hint}."]


def replay_command(comparison: Comparison, world_id: WorldId) -> str:
    if world_id.row is not None:
        which = ["--row", str(world_id.row)]
    else:
        which = ["--world", str(world_id.file)] if world_id.file else ["--seed", str(world_id.seed)]
    return shlex.join(["twinrun", "show", comparison.case.name, *which, *comparison.arguments])


def _findings(comparison: Comparison, totals: Totals, options: Options, detail: Detail) -> list[Finding]:
    ranked = sorted(totals.groups.items(), key=lambda item: (item[1].verdict != "mismatch", -item[1].count))
    findings: dict[str, Finding] = {}
    for n, (signature, group) in enumerate(ranked[:_EXPLAINED]):
        finding = _finding(comparison, signature, group, options, detail, n < _SHRUNK and not options.fail_fast)
        # Code that the compiler has copied gives one cause several signatures.
        key = finding["summary"] if signature[0] == HIDDEN else re.sub(r"\d+", "", finding["summary"])
        key += finding.get("port_line") or str(n) * (signature[0] != HIDDEN)
        if findings.setdefault(key, finding) is not finding:
            findings[key]["count"] += group.count
    return list(findings.values())


def _finding(
    comparison: Comparison, signature: Signature, group: Group, options: Options, detail: Detail, shrinks: bool
) -> Finding:
    world_id, stop = group.world_id, group.stop
    known = world_id.seed is not None or world_id.row is not None or world_id.file is not None
    label = world_id.label
    reruns = signature[0] != DIED and not (stop and stop.slow and group.verdict == "mismatch")
    if isinstance(comparison, LiveComparison) and signature[0] != DIED:
        if shrinks and reruns and signature[0] not in (HIDDEN, UNSTEADY) and not (stop and stop.slow):
            small = shrink(comparison, world_id, signature)
            world_id, label, known = (
                (world_id, label, known) if small is world_id else (small, f"shrunk from {label}", False)
            )
        if options.reports and not world_id.file:
            world_id = world_id._replace(
                file=store.save(comparison, world_id, options.reports, "failure", f"Failed; {label}.")
            )
            known = True
    shown = world_id._replace(file=None) if world_id.seed is not None else world_id
    replay = replay_command(comparison, shown) if known else ""
    if not reruns:
        assert stop
        return bare_finding(group, f"the port {stop.cause}" + f", at {stop.site}" * bool(stop.site), replay)
    world = comparison.world(shown if world_id.choices is None else world_id)
    trial = comparison.trial(world, comparison.observe(world_id, world), thorough=True)
    if trial.verdict == "equal":
        return bare_finding(group, TWO_ANSWERS, replay)
    if signature == (UNSTEADY,):
        trial.signature = signature
    finding = Explanation(comparison, world, trial, detail).finding()
    finding["count"], finding["seed"], finding["label"], finding["replay"] = (
        group.count,
        group.world_id.seed,
        label,
        replay,
    )
    return finding
