"""The exit statuses, and which of them a run has earned."""

from __future__ import annotations

from ..result import Results, Verdict, is_bad_input, is_excused, lost_functions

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
    cases = [case for case in results["cases"] if not is_excused(case)]
    if any(case["verdict"] == "mismatch" for case in cases):
        return MISMATCH
    if not was_reported or any(map(is_bad_input, cases)):
        return BAD_INPUT
    if results["partial"] or lost_functions(results):
        return INCONCLUSIVE
    if any(case["verdict"] == "inconclusive" and not case.get("pending") for case in cases):
        return INCONCLUSIVE
    return SUCCESS
