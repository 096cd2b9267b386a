"""What a worker can be asked to do. Each task names its target, so that any worker can take any task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..project import Project
from .targets import Target, build_rig, fingerprint, program_of

if TYPE_CHECKING:
    from ..check.conclude import Options
    from ..check.rig import Rig
    from ..check.tally import Tally
    from ..result import CaseResult

on_world: Callable[[int], None] = lambda number: None  # noqa: E731
"""A pool sets this in its workers, to learn which world one died on."""


@lru_cache(maxsize=1)
def project_at(root: Path) -> Project:
    return Project(root)


@lru_cache(maxsize=8)
def rig_of(target: Target) -> Rig:
    project = project_at(target.root)
    if target.case not in project.cases or fingerprint(project, target) != target.fingerprint:
        raise InputError(f"for {target.case}, a worker has another case, port or original than the run began with")
    return build_rig(project, target)


def forget() -> None:
    """A worker that outlives a run must not go on with the files of that run."""
    for cache in (project_at, rig_of, program_of):
        cache.cache_clear()


def run_saved(target: Target, files: Sequence[Path], options: Options) -> Tally:
    from ..check.rig import LiveRig
    from ..check.store import try_saved

    rig = rig_of(target)
    assert isinstance(rig, LiveRig)
    return try_saved(rig, files, options.keep)


def run_numbers(target: Target, numbers: range, options: Options) -> Tally:
    from ..check.tally import try_numbers

    return try_numbers(rig_of(target), numbers, options.fail_fast, options.keep, on_world)


def run_conclusion(target: Target, tally: Tally, options: Options) -> tuple[CaseResult, Tally]:
    from ..check.conclude import conclude

    return conclude(rig_of(target), tally, options)
