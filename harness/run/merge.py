"""Joining the results of shards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from operator import or_
from pathlib import Path

from ..check.checker import MOST_SEEDS
from ..result import FORMAT, Branches, CaseResult, Finding, Missing, Results, judge
from ..support.errors import InputError


def _missing(part: Branches) -> dict[str, Missing]:
    return {f"{row['where']} {row['direction']}": row for row in part["missing"]}


def _branches(parts: Sequence[Branches]) -> Branches:
    """A direction is missing if some shard needed it and none took it. Static routines can share a name, so a
    shard that both took and missed one has not taken it."""
    taken = list(reduce(or_, (Counter(part["taken"]) for part in parts)).elements())
    settled = {name for part in parts for name in part["taken"] - _missing(part).keys()}
    missing = list(
        {name: row for part in parts for name, row in _missing(part).items() if name not in settled}.values()
    )
    best = min(parts, key=lambda part: len(part["missing"]))
    known = len(taken) + len(missing) + best["exempted"]
    total = max(known, best["total"]) if missing else known
    return Branches(reached=len(taken), total=total, exempted=best["exempted"], missing=missing, taken=taken)


def _case(parts: Sequence[CaseResult]) -> CaseResult:
    merged = parts[0].copy()
    for count in ("worlds", "saved", "searched", "failing"):
        merged[count] = sum(part[count] for part in parts)
    findings: dict[str, Finding] = {}
    for finding in (finding for part in parts for finding in part["findings"]):
        if findings.setdefault(finding["summary"], finding) is not finding:
            findings[finding["summary"]]["count"] += finding["count"]
    merged["findings"] = sorted(findings.values(), key=lambda finding: finding["verdict"] != "mismatch")[:10]
    merged["seconds"] = round(sum(part["seconds"] for part in parts), 2)
    merged["excluded"] = dict(sum((Counter(part["excluded"]) for part in parts), Counter[str]()))
    merged["failing_seeds"] = sorted(seed for part in parts for seed in part["failing_seeds"])[:MOST_SEEDS]
    merged["branches"] = _branches([part["branches"] for part in parts])
    merged["listing"] = min(parts, key=lambda part: len(part["branches"]["missing"]))["listing"]
    merged["exemptions"] = list({each["what"]: each for part in parts for each in part["exemptions"]}.values())
    for texts in ("doubts", "notes", "image_reads"):
        merged[texts] = list(dict.fromkeys(text for part in parts for text in part[texts]))
    merged["observed"] = any(part["observed"] for part in parts)
    merged["partial"] = any(part["partial"] for part in parts)
    merged["verdict"] = judge(merged)
    return merged


def _identity(results: Results) -> list[tuple[object, ...]]:
    return [(c["name"], c["against"], c["origin"], c["port"], c["fingerprint"], c["floats"]) for c in results["cases"]]


def merge(shards: Sequence[tuple[Path, Results]]) -> Results:
    first_path, first = shards[0]
    seen: dict[int, Path] = {}
    for path, results in shards:
        if "shard" not in results:
            raise InputError(f"{path} is not the result of a shard: run `twinrun diff --shard I/N`")
        number, count = results["shard"]
        if results["partial"]:
            raise InputError(f"shard {number} in {path} did not finish: run it again")
        if count != first["shard"][1] or results["repeat"] != first["repeat"]:
            raise InputError(f"{path} and {first_path} are of different runs: `{results['repeat']}` in {count} shards")
        if _identity(results) != _identity(first):
            raise InputError(f"{path} and {first_path} are of different code: a case, a port or an original differs")
        if number in seen:
            raise InputError(f"shard {number} is given twice, in {seen[number]} and {path}")
        seen[number] = path
    if absent := next((number for number in range(1, first["shard"][1] + 1) if number not in seen), None):
        raise InputError(f"shard {absent} of {first['shard'][1]} is missing")
    ordered = [results for _, results in sorted(shards, key=lambda shard: shard[1]["shard"][0])]
    cases = [_case(parts) for parts in zip(*(results["cases"] for results in ordered), strict=True)]
    return Results(format=FORMAT, cases=cases, partial=False, repeat=first["repeat"])
