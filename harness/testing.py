"""Checking a case from Python, in this process."""

from __future__ import annotations

from pathlib import Path

from .check.comparison import LiveComparison
from .check.conclude import Options, conclude
from .check.store import try_kept_and_seeds
from .declare.case import Case
from .result import CaseResult
from .support.errors import InputError


def check(
    case: Case, original: Path | None = None, *, worlds: int | None = None, seed: int = 0, fail_fast: bool = False
) -> CaseResult:
    """What `twinrun diff` finds for one case against an original, or its stand-in. Nothing is written."""
    path = original or case.game.stand_in
    if path is None:
        raise InputError(f"{case.game.title} has no stand-in: name an original")
    comparison = LiveComparison(case, case.game.open(path))
    totals = try_kept_and_seeds(comparison, range(seed, seed + (worlds or case.worlds)), fail_fast, keep=False)
    return conclude(comparison, totals, Options(worlds, seed, fail_fast))[0]
