"""Checks a case from Python, in this process."""

from __future__ import annotations

from pathlib import Path

from .check.alone import check_alone
from .check.options import Options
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
    options = Options(worlds=worlds, first_seed=seed, fail_fast=fail_fast, effort=effort, diagnose=not fail_fast)
    return check_alone(case, open_program(case.game, path), options)
