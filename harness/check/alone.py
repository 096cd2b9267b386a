"""Checks a case from start to end in this process, with the cases that it builds on."""

from __future__ import annotations

from contextlib import closing
from dataclasses import replace

from ..declare.case import Case
from ..declare.program import Program
from ..result import CaseResult
from .conclude import conclude
from .live import LiveComparison
from .options import Options
from .store import try_kept_and_seeds


def check_alone(case: Case, program: Program, options: Options) -> CaseResult:
    """Return a case's result against a program."""
    results: list[CaseResult] = []
    for each in (*case.foundations, case):
        if each is not case and each.stand_in_only and not program.stand_in:
            continue
        seeds = range(options.first_seed, options.first_seed + (options.worlds or each.worlds))
        with closing(LiveComparison(each, program)) as comparison:
            totals = try_kept_and_seeds(comparison, seeds, options.fail_fast, keep=False)
            results.append(conclude(comparison, totals, replace(options, callees=results))[0])
    return results[-1]
