"""Sorts a case's long lists into groups, so that its page can be read."""

from __future__ import annotations

from ..result import CaseResult


def exemptions_by_reason(case: CaseResult) -> dict[str, list[str]]:
    """Return what is exempt for each reason."""
    found: dict[str, list[str]] = {}
    for exemption in case["exemptions"]:
        found.setdefault(exemption["why"], []).append(exemption["what"])
    return found


def reached_by_routine(case: CaseResult) -> dict[str, list[str]]:
    """Return the branch directions that were reached in each routine. One in code with no name goes under ""."""
    found: dict[str, list[str]] = {}
    for direction in case["branches"]["taken"]:
        routine, plus, _ = direction.partition("+0x")
        if not plus:
            routine = "" if direction.startswith("0x") else direction.partition(" ")[0]
        found.setdefault(routine, []).append(direction)
    return found


def unexplained(case: CaseResult) -> int:
    """Return how many failing worlds belong to none of a case's findings."""
    return max(0, case["failing"] - sum(finding["count"] for finding in case["findings"]))
