"""A sweep's functions as every reporter lists them: with or without a verdict, and the most urgent first."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..result import CaseResult, PassedOver, Results
from . import words

STATES = ("identical", "proved", "equal", "inconclusive", "mismatch", "exempt", "only original", "only rebuilt")
"""How far a function can have come, in the order of a progress bar."""
_BY_URGENCY = ("mismatch", "inconclusive", "exempt", "only original", "only rebuilt", "equal", "proved", "identical")


class Function(NamedTuple):
    """One row of a sweep's report."""

    state: str
    name: str
    unit: str
    size: int
    remark: str
    """Why it has that state, in one line."""
    is_worse: bool
    change: str
    """How it has changed since the baseline, in a few words. It is empty if it has not, or if there is none."""
    case: CaseResult | None

    @property
    def needs_attention(self) -> bool:
        """Whether it fails the sweep, or would with no baseline."""
        return self.is_worse or self.state in ("mismatch", "inconclusive")


class Share(NamedTuple):
    """How much of a program has one state."""

    state: str
    functions: int
    size: int
    part: float
    """Its part of the original's bytes, from 0 to 1."""


def listed(results: Results) -> list[Function]:
    """List all of a sweep's functions. Those that got worse come first, and mismatches come before the rest."""
    rows = []
    for case in results["cases"]:
        remark = words.proof(case) if case["verdict"] == "equal" else words.reason(case)
        rows.append(_row(case, "proved" if case.get("proved") else case["verdict"], remark, case))
    rows += [_row(each, each["state"], each.get("why", ""), None) for each in results["sweep"]["passed_over"]]
    return sorted(rows, key=lambda row: (not row.is_worse, _BY_URGENCY.index(row.state)))


def _row(function: CaseResult | PassedOver, state: str, remark: str, case: CaseResult | None) -> Function:
    is_worse, change = False, ""
    if "change" in function:
        was, is_worse = function["change"]["was"], function["change"]["is_worse"]
        if was == "absent":
            change = "new"
        elif was != (case["verdict"] if case else state):
            change = f"was {was}"
        if is_worse:
            change = f"worse: {change}"
    unit, size = function.get("unit", ""), function.get("size", 0)
    return Function(state, function["name"], unit, size, remark, is_worse, change, case)


def shares(rows: Sequence[Function]) -> list[Share]:
    """Add up the functions of each state that occurs. Those that the original lacks are no part of its bytes."""
    sizes = {state: [row.size for row in rows if row.state == state] for state in STATES}
    whole = sum(row.size for row in rows if row.state != "only rebuilt") or 1
    return [
        Share(state, len(each), sum(each), 0 if state == "only rebuilt" else sum(each) / whole)
        for state, each in sizes.items()
        if each
    ]
