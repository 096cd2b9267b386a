"""Joins the results of shards into the results of the whole run, and gives each case its verdict."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..check.callees.resting import rest_merged_cases
from ..check.totals import MOST_SEEDS
from ..result import FORMAT, Branches, CaseResult, Finding, Missing, Results, in_order, judge
from ..support.errors import InputError

_MOST_FINDINGS = 10


def merge(shards: Sequence[tuple[Path, Results]]) -> Results:
    """Join the results of all the shards of one run, in any order. The paths are for messages."""
    by_number = _check_shards(shards)
    ordered = [by_number[number] for number in sorted(by_number)]
    if "sweep" in ordered[0]:
        return _merge_sweep(ordered)
    parts_of_each_case = zip(*(results["cases"] for results in ordered), strict=True)
    cases = [_merge_case(parts) for parts in parts_of_each_case]
    rest_merged_cases(cases, [results["cases"] for results in ordered])
    return Results(format=FORMAT, cases=cases, partial=False, repeat=ordered[0]["repeat"])


def _merge_sweep(shards: Sequence[Results]) -> Results:
    """The shards of a sweep share out whole functions, so each of those has its verdict already."""
    sweep = shards[0]["sweep"].copy()
    sweep["passed_over"] = in_order(each for shard in shards for each in shard["sweep"]["passed_over"])
    cases = in_order(case for shard in shards for case in shard["cases"])
    return Results(format=FORMAT, cases=cases, partial=False, repeat=shards[0]["repeat"], sweep=sweep)


def _check_shards(shards: Sequence[tuple[Path, Results]]) -> dict[int, Results]:
    """Return the shards by their numbers, or refuse if they do not make up exactly one run."""
    first_path, first = shards[0]
    paths: dict[int, Path] = {}
    by_number: dict[int, Results] = {}
    for path, results in shards:
        if "shard" not in results:
            raise InputError(f"{path} is not the result of a shard: run `twinrun diff --shard I/N`, or `sweep`")
        number, count = results["shard"]
        if results["partial"]:
            raise InputError(f"shard {number} in {path} did not finish: run it again")
        if count != first["shard"][1] or results["repeat"] != first["repeat"]:
            raise InputError(f"{path} and {first_path} are of different runs: `{results['repeat']}` in {count} shards")
        if _subjects(results) != _subjects(first):
            raise InputError(f"{path} and {first_path} are of different code: a case, a port or an original differs")
        if number in paths:
            raise InputError(f"shard {number} is given twice, in {paths[number]} and {path}")
        paths[number] = path
        by_number[number] = results
    for number in range(1, count + 1):
        if number not in by_number:
            raise InputError(f"shard {number} of {count} is missing")
    return by_number


def _subjects(results: Results) -> list[tuple[str, ...]]:
    """List what was checked, in a form that is the same for every shard of a run."""
    if "sweep" in results:
        return [(results["sweep"]["fingerprint"],)]
    return [
        (case["name"], case["against"], case["origin"], case["port"], case["fingerprint"]) for case in results["cases"]
    ]


def _merge_case(parts: Sequence[CaseResult]) -> CaseResult:
    # A part that ended before its conclusion knows nothing of the branches, so the best of the others leads.
    concluded = [part for part in parts if part["branches"]["total"]] or parts
    best = min(concluded, key=lambda part: len(part["branches"]["missing"]))
    merged = best.copy()
    merged.pop("pending", None)
    merged.pop("proved", None)

    for count in ("worlds", "saved", "searched", "failing"):
        merged[count] = sum(part[count] for part in parts)
    for texts in ("doubts", "notes", "image_reads"):
        merged[texts] = list(dict.fromkeys(text for part in parts for text in part[texts]))
    excluded: Counter[str] = Counter()
    for part in parts:
        excluded.update(part["excluded"])
        if "error" in part:
            merged["error"] = part["error"]
    merged["excluded"] = dict(excluded)
    merged["seconds"] = round(sum(part["seconds"] for part in parts), 2)
    merged["failing_seeds"] = sorted(seed for part in parts for seed in part["failing_seeds"])[:MOST_SEEDS]
    merged["findings"] = _merge_findings(parts)
    merged["branches"] = _merge_branches([part["branches"] for part in parts], best["branches"])
    merged["exemptions"] = list({each["what"]: each for part in parts for each in part["exemptions"]}.values())
    merged["observed"] = any(part["observed"] for part in parts)
    merged["partial"] = any(part["partial"] for part in parts)
    merged["verdict"] = judge(merged)
    return merged


def _merge_findings(parts: Sequence[CaseResult]) -> list[Finding]:
    """Keep one finding for each summary, with the mismatches first."""
    by_summary: dict[str, Finding] = {}
    for part in parts:
        for finding in part["findings"]:
            if finding["summary"] in by_summary:
                by_summary[finding["summary"]]["count"] += finding["count"]
            else:
                by_summary[finding["summary"]] = finding.copy()
    return sorted(by_summary.values(), key=lambda finding: finding["verdict"] != "mismatch")[:_MOST_FINDINGS]


def _merge_branches(parts: Sequence[Branches], best: Branches) -> Branches:
    """A direction is missing if some shard needed it and none took it or showed it to be dead."""
    taken: Counter[str] = Counter()
    needed: dict[str, Missing] = {}
    settled: set[str] = set()
    for part in parts:
        missed = {f"{row['where']} {row['direction']}": row for row in part["missing"]}
        needed |= missed
        taken |= Counter(part["taken"])
        # Static routines can share a name. A shard that both took and missed a direction took only its namesake.
        untaken = {f"{row['where']} {row['direction']}" for row in part.get("dead", [])} | missed.keys()
        settled |= set(part["taken"]) - untaken
    waived = {f"{row['where']} {row['direction']}": row for part in parts for row in part.get("dead", [])}
    dead = [row for name, row in waived.items() if name not in settled]
    missing = [row for name, row in needed.items() if name not in settled and name not in waived]
    total = taken.total() + len(missing) + len(dead) + best["exempted"]
    if missing:
        total = max(total, best["total"])  # code beyond a missing direction has branches that no list names
    merged = Branches(
        reached=taken.total(), total=total, exempted=best["exempted"], missing=missing, taken=list(taken.elements())
    )
    if dead:
        merged["waived"] = len(dead)
        merged["dead"] = dead
    return merged
