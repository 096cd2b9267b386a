"""The exit statuses, and which of them a run has earned."""

from __future__ import annotations

from ..result import Results, Verdict

SUCCESS = 0
MISMATCH = 1
BAD_INPUT = 2
INCONCLUSIVE = 3
INTERRUPTED = 130
TERMINATED = 143

STATUS_OF_VERDICT: dict[Verdict, int] = {"equal": SUCCESS, "mismatch": MISMATCH, "inconclusive": INCONCLUSIVE}


def exit_status(results: Results, was_reported: bool = True) -> int:
    """Return the status of a run. Nothing hides a mismatch, not even a report that could not be written.

    A shard in which nothing failed succeeds, although its cases are not yet equal: CI would otherwise never go on
    to the job that merges the shards.
    """
    cases = results["cases"]
    if any(case["verdict"] == "mismatch" for case in cases):
        return MISMATCH
    if not was_reported or any("error" in case for case in cases):
        return BAD_INPUT
    if results["partial"] or any(case["verdict"] == "inconclusive" and not case.get("pending") for case in cases):
        return INCONCLUSIVE
    return SUCCESS
