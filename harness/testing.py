"""Checks a case from Python, in this process."""

from __future__ import annotations

from contextlib import closing
from pathlib import Path

from .check.conclude import conclude
from .check.live import LiveComparison
from .check.options import Options
from .check.store import try_kept_and_seeds
from .declare.case import Case
from .declare.program import open_program
from .result import CaseResult
from .support.errors import InputError


def check(
    case: Case,
    original: Path | None = None,
    *,
    worlds: int | None = None,
    seed: int = 0,
    fail_fast: bool = False,
    effort: float = 1,
) -> CaseResult:
    """Return what `twinrun diff` finds for one case against an original, or else its stand-in. Nothing is written."""
    path = original or case.game.stand_in
    if path is None:
        raise InputError(f"{case.game.title} has no stand-in: name an original")
    seeds = range(seed, seed + (worlds or case.worlds))
    with closing(LiveComparison(case, open_program(case.game, path))) as comparison:
        totals = try_kept_and_seeds(comparison, seeds, fail_fast, keep=False)
        options = Options(worlds=worlds, first_seed=seed, fail_fast=fail_fast, effort=effort)
        result, _ = conclude(comparison, totals, options)
    return result
