"""After the seeds have run: the further checks, the search, the findings, and the verdict."""

from __future__ import annotations

import re
import shlex
import time
from dataclasses import dataclass, replace
from pathlib import Path

from ..result import Branches, CaseResult, Exempt, Finding, judge
from . import hidden, store
from .compare import Signature
from .coverage import Coverage
from .explain import TWO_ANSWERS, Detail, Explanation
from .rig import HIDDEN, UNSTEADY, LiveRig, ReplayRig, Rig, Source
from .search import Search
from .shrink import shrink
from .tally import MOST_SLOW, Group, Tally, Trier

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


def blank_result(name: str, game: str, tally: Tally, options: Options) -> CaseResult:
    return CaseResult(
        name=name,
        game=game,
        against="original",
        origin="",
        port="",
        verdict="inconclusive",
        worlds=tally.worlds,
        excluded=dict(tally.excluded),
        saved=tally.saved,
        searched=tally.searched,
        first_seed=options.first_seed,
        seconds=round(tally.seconds, 2),
        floats="",
        failing=tally.failing,
        failing_seeds=sorted(set(tally.failing_seeds)),
        branches=Branches(reached=0, total=0, exempted=0, missing=[], taken=[]),
        doubts=[],
        findings=[],
        exemptions=[],
        image_reads=[],
        notes=list(tally.notes),
        listing=[],
        observed=tally.observed,
        fingerprint="",
        partial=False,
    )


def bare_finding(group: Group, summary: str, replay: str = "") -> Finding:
    """For a world that is not to be run again."""
    finding = Finding(
        verdict=group.verdict,
        summary=summary,
        count=group.count,
        seed=group.source.seed,
        label=group.source.label,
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


def conclude(rig: Rig, tally: Tally, options: Options) -> tuple[CaseResult, Tally]:
    started = time.process_time()
    show_code = options.disassembly or rig.against == "stand-in"
    with rig.case_code():
        if isinstance(rig, LiveRig):
            result = _conclude_live(rig, tally, options, show_code)
        else:
            assert isinstance(rig, ReplayRig)
            result = _conclude_replay(rig, tally, options)
        result["findings"] = _findings(rig, tally, options, Detail(show_code))
        if isinstance(rig, LiveRig) and result["findings"]:
            result["notes"] += _other_floats(rig, tally)
    case = rig.case
    result["against"], result["origin"], result["port"] = rig.against, rig.origin, rig.port_name
    result["floats"] = case.floats if case.game.machine == "ps2" else ""
    result["exemptions"] += [Exempt(what=each.what, why=each.why) for each in rig.ignores]
    result["exemptions"] += [Exempt(what=f"calls of {h.label}", why=h.unlogged) for h in case.hooks if h.unlogged]
    result["notes"] = [*case.game.notes, *case.notes, *filter(None, [case.stand_in_only]), *result["notes"]]
    if tally.slow >= MOST_SLOW:
        result["notes"].append("The case was ended early, as worlds kept running until they were stopped.")
    result["seconds"] = round(tally.seconds + time.process_time() - started, 2)
    result["doubts"] = [*result["doubts"], *(f"it rests on a guess, that {guess}" for guess in case.guesses)]
    result["verdict"] = judge(result, whole=options.shard is None)
    return result, tally


def _conclude_live(rig: LiveRig, tally: Tally, options: Options, show_code: bool) -> CaseResult:
    trier, coverage = Trier(rig, tally), Coverage(rig, tally.edges)
    tests: dict[int, list[str]] = {}
    reads: list[str] = []
    for source in dict.fromkeys([*tally.edges.values(), *([Source(seed=options.first_seed)] * bool(tally.worlds))]):
        world = rig.world(source)
        if not tally.groups and not rig.excluded_by(world):
            trial = rig.trial(world, rig.observe(source, world), thorough=True)
            if trial.verdict != "equal":
                tally.fail(trial.signature, Group(trial.verdict, source, 1, trial.stop))
    if not tally.groups and tally.worlds:
        search = Search(rig, trier, coverage)
        search.run()
        tests = search.tested_fields()
        for source in search.found if options.reports else ():
            store.save(rig, source, options.reports or Path(), "found", "Reaches a branch direction that no seed did.")
        reads = hidden.image_reads(
            rig, list(dict.fromkeys(tally.edges.values()))[:40] or [Source(seed=options.first_seed)]
        )
    result = blank_result(rig.case.name, rig.case.game.title, tally, options)
    result["branches"], result["exemptions"] = coverage.branches(tests, show_code), coverage.exemptions()
    result["image_reads"], result["listing"] = reads, coverage.listing() if show_code else []
    return result


def _conclude_replay(rig: ReplayRig, tally: Tally, options: Options) -> CaseResult:
    """The coverage, and any doubt about the original, are as they were when the recording was made."""
    header, result = rig.recording.header, blank_result(rig.case.name, rig.case.game.title, tally, options)
    result["branches"], result["doubts"] = header["branches"], list(header["doubts"])
    result["exemptions"] = list(header["exemptions"])
    if tally.excluded:
        result["doubts"].append(
            "the case now excludes recorded worlds, so their coverage no longer holds: record it again"
        )
    return result


def _other_floats(rig: LiveRig, tally: Tally) -> list[str]:
    """The operand order of a port's floats is a guess until it has met the real code."""
    sources = [
        group.source
        for key, group in tally.groups.items()
        if group.verdict == "mismatch" and not group.stop and key[0] != DIED
    ]
    if rig.case.game.machine != "ps2" or rig.case.floats != "console" or not sources or rig.port_name:
        return []
    sources = list(dict.fromkeys([*sources, *(Source(seed=seed) for seed in tally.failing_seeds[:20])]))
    other = LiveRig(replace(rig.case, floats="truncate"), rig.program)
    worlds = map(other.world, sources)
    gone = sum(other.compare(world, other.original.observe(world)).verdict == "equal" for world in worlds)
    hint = ": the last bit of a float differs, so try the operands the other way round" * bool(gone)
    return [f"With --floats truncate, {gone} of {len(sources)} failing worlds tried are equal{hint}."]


def replay_command(rig: Rig, source: Source) -> str:
    if source.row is not None:
        which = ["--row", str(source.row)]
    else:
        which = ["--world", str(source.file)] if source.file else ["--seed", str(source.seed)]
    return shlex.join(["twinrun", "show", rig.case.name, *which, *rig.arguments])


def _findings(rig: Rig, tally: Tally, options: Options, detail: Detail) -> list[Finding]:
    ranked = sorted(tally.groups.items(), key=lambda item: (item[1].verdict != "mismatch", -item[1].count))
    findings: dict[str, Finding] = {}
    for n, (signature, group) in enumerate(ranked[:_EXPLAINED]):
        finding = _finding(rig, signature, group, options, detail, n < _SHRUNK and not options.fail_fast)
        # Code that the compiler has copied gives one cause several signatures.
        key = finding["summary"] if signature[0] == HIDDEN else re.sub(r"\d+", "", finding["summary"])
        key += finding.get("port_line") or str(n) * (signature[0] != HIDDEN)
        if findings.setdefault(key, finding) is not finding:
            findings[key]["count"] += group.count
    return list(findings.values())


def _finding(rig: Rig, signature: Signature, group: Group, options: Options, detail: Detail, shrinks: bool) -> Finding:
    source, stop = group.source, group.stop
    known = source.seed is not None or source.row is not None or source.file is not None
    label = source.label
    reruns = signature[0] != DIED and not (stop and stop.slow and group.verdict == "mismatch")
    if isinstance(rig, LiveRig) and signature[0] != DIED:
        if shrinks and reruns and signature[0] not in (HIDDEN, UNSTEADY) and not (stop and stop.slow):
            small = shrink(rig, source, signature)
            source, label, known = (source, label, known) if small is source else (small, f"shrunk from {label}", False)
        if options.reports and not source.file:
            source = source._replace(file=store.save(rig, source, options.reports, "failure", f"Failed; {label}."))
            known = True
    shown = source._replace(file=None) if source.seed is not None else source
    replay = replay_command(rig, shown) if known else ""
    if not reruns:
        assert stop
        return bare_finding(group, f"the port {stop.cause}" + f", at {stop.site}" * bool(stop.site), replay)
    world = rig.world(shown if source.choices is None else source)
    trial = rig.trial(world, rig.observe(source, world), thorough=True)
    if trial.verdict == "equal":
        return bare_finding(group, TWO_ANSWERS, replay)
    if signature == (UNSTEADY,):
        trial.signature = signature
    finding = Explanation(rig, world, trial, detail).finding()
    finding["count"], finding["seed"], finding["label"], finding["replay"] = (
        group.count,
        group.source.seed,
        label,
        replay,
    )
    return finding
