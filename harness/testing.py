"""Checking a case from Python, in this process."""

from __future__ import annotations

from pathlib import Path

from .check.conclude import Options, conclude
from .check.rig import LiveRig
from .check.store import try_kept_and_seeds
from .definition import Case
from .errors import InputError
from .result import CaseResult


def check(
    case: Case, original: Path | None = None, *, worlds: int | None = None, seed: int = 0, fail_fast: bool = False
) -> CaseResult:
    """What `twinrun diff` finds for one case against an original, or its stand-in. Nothing is written."""
    path = original or case.game.stand_in
    if path is None:
        raise InputError(f"{case.game.title} has no stand-in: name an original")
    rig = LiveRig(case, case.game.open(path))
    tally = try_kept_and_seeds(rig, range(seed, seed + (worlds or case.worlds)), fail_fast, keep=False)
    return conclude(rig, tally, Options(worlds, seed, fail_fast))[0]
