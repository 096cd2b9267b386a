"""What a worker can be asked to do. Each task names its target, so that any worker can take any task."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..project import Project
from ..support.errors import InputError
from .targets import Target, build_comparison, fingerprint, program_of

if TYPE_CHECKING:
    from ..check.checker import Totals
    from ..check.comparison import Comparison
    from ..check.conclude import Options
    from ..result import CaseResult

on_world: Callable[[int], None] = lambda number: None  # noqa: E731
"""A pool sets this in its workers, to learn which world one died on."""


@lru_cache(maxsize=1)
def project_at(root: Path) -> Project:
    return Project(root)


@lru_cache(maxsize=8)
def comparison_of(target: Target) -> Comparison:
    project = project_at(target.root)
    if target.case not in project.cases or fingerprint(project, target) != target.fingerprint:
        raise InputError(f"for {target.case}, a worker has another case, port or original than the run began with")
    return build_comparison(project, target)


def forget() -> None:
    """A worker that outlives a run must not go on with the files of that run."""
    for cache in (project_at, comparison_of, program_of):
        cache.cache_clear()


def run_saved(target: Target, files: Sequence[Path], options: Options) -> Totals:
    from ..check.comparison import LiveComparison
    from ..check.store import try_saved

    comparison = comparison_of(target)
    assert isinstance(comparison, LiveComparison)
    return try_saved(comparison, files, options.keep)


def run_numbers(target: Target, numbers: range, options: Options) -> Totals:
    from ..check.checker import try_numbers

    return try_numbers(comparison_of(target), numbers, options.fail_fast, options.keep, on_world)


def run_conclusion(target: Target, totals: Totals, options: Options) -> tuple[CaseResult, Totals]:
    from ..check.conclude import conclude

    return conclude(comparison_of(target), totals, options)
