"""Running mutants against the worlds of a finished run. The user's files are only read."""

from __future__ import annotations

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from copy import copy
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from types import FrameType

from ..check.checker import digest
from ..check.comparison import Comparison, WorldId
from ..project import Project
from ..result import Mutation, Survivor
from ..sides.python import PythonSide
from ..support.errors import InputError
from . import tasks
from .mutants import Mutant, mutants
from .pool import WorkerDied
from .runner import Job
from .targets import Target

_CHUNK = 12
_PATIENCE = 1.0


@dataclass
class Use:
    """What one target runs of one file."""

    functions: set[str] = field(default_factory=set)
    draws: set[tuple[int, int]] = field(default_factory=set)


@dataclass(frozen=True)
class Evidence:
    target: Target
    worlds: list[tuple[WorldId, int]]
    """Each with a digest of what the original did, so that the original need not run again."""
    functions: set[str]


def survey(target: Target, sources: Sequence[WorldId]) -> dict[Path, Use]:
    """The port's functions that these worlds run, and the calls in them that lead to a draw."""
    comparison, uses, folder = (
        tasks.comparison_of(target),
        defaultdict[str, Use](Use),
        f"{target.root / 'port'}{os.sep}",
    )
    side, draws = comparison.port, {hook.label for hook in comparison.case.hooks if hook.is_draw}
    assert isinstance(side, PythonSide)

    def enter(frame: FrameType, kind: str, argument: object) -> None:
        if frame.f_code.co_filename.startswith(folder):
            uses[frame.f_code.co_filename].functions.add(frame.f_code.co_name)

    def event() -> None:
        frame: FrameType | None = sys._getframe() if side.run.events[-1][0] in draws else None
        while frame and not frame.f_code.co_filename.startswith(folder):
            frame = frame.f_back
        callers = 0
        while frame and frame.f_code.co_filename.startswith(folder) and callers < 2:  # the draw, and a helper's call
            _, line, _, column = next(islice(frame.f_code.co_positions(), frame.f_lasti // 2, None))
            uses[frame.f_code.co_filename].draws.add((line or 0, column or 0))
            frame, callers = frame.f_back, callers + 1

    for world in map(comparison.world, sources):
        side.on_event = event
        sys.settrace(enter)
        try:
            side.observe(world)
        finally:
            sys.settrace(None)
            side.on_event = None
    return {Path(file): use for file, use in uses.items()}


@lru_cache(maxsize=4)
def _parsed(file: Path, draws: frozenset[tuple[int, int]]) -> tuple[ast.Module, list[Mutant]]:
    tree = ast.parse(file.read_bytes(), str(file))
    return tree, list(mutants(tree, draws))


def _catches(comparison: Comparison, project: Project, worlds: list[tuple[WorldId, int]]) -> bool:
    case, bound_world = (
        replace(project.cases[comparison.case.name], floats=comparison.case.floats),
        copy(comparison.bound_world),
    )
    bound_world.cls = case.world  # its worlds still come from the unchanged code
    side = PythonSide(case, bound_world)
    side.patience = _PATIENCE
    for n, (source, expected) in enumerate(worlds):
        world = comparison.world(source)
        observed = side.observe(world)
        if digest(observed) != expected and comparison.comparer.first_divergence(
            comparison.observe(source, world), observed
        ):
            worlds.insert(0, worlds.pop(n))  # the next mutant is its neighbour
            return True
    return False


def try_mutants(
    file: Path, draws: frozenset[tuple[int, int]], numbers: range, evidence: Sequence[Evidence]
) -> list[int]:
    """The numbers of those that survive."""
    tree, every = _parsed(file, draws)
    comparisons, survivors = [tasks.comparison_of(each.target) for each in evidence], []
    for number in numbers:
        mutant = every[number]
        try:
            project = Project(evidence[0].target.root, {file: mutant.compile(tree, str(file))})
        except InputError:
            continue  # it does not even load
        able = [
            (comparison, each)
            for comparison, each in zip(comparisons, evidence, strict=True)
            if mutant.function in {"", *each.functions}
        ]
        if not any(_catches(comparison, project, each.worlds) for comparison, each in able):
            survivors.append(number)
    return survivors


def _survivors(
    executor: Executor, file: Path, draws: frozenset[tuple[int, int]], evidence: Sequence[Evidence]
) -> list[int]:
    numbers = range(len(_parsed(file, draws)[1]))
    chunks = [numbers[n : n + _CHUNK] for n in range(0, len(numbers), _CHUNK)]
    survivors: list[int] = []
    while chunks:
        futures = [(chunk, executor.submit(try_mutants, file, draws, chunk, evidence)) for chunk in chunks]
        chunks = []
        for chunk, future in futures:
            try:
                survivors += future.result()
            except WorkerDied:  # a mutant that takes its process down is caught
                chunks += [range(number, number + 1) for number in chunk] if len(chunk) > 1 else []
    return sorted(survivors)


def mutate(jobs: Sequence[Job], executor: Executor, only: Sequence[Path]) -> Iterator[Mutation]:
    """A mutant is caught if any of the cases that run its function catches it."""
    surveys = [
        executor.submit(
            survey,
            job.target,
            [*dict.fromkeys(job.totals.edges.values()), *(s for s, _ in (job.totals.kept or [])[:20])],
        )
        for job in jobs
    ]
    uses = [(job, future.result()) for job, future in zip(jobs, surveys, strict=True)]
    files = sorted({file for _, use in uses for file in use})
    for unknown in {file.resolve() for file in only} - set(files):
        raise InputError(f"these cases run nothing in {unknown}")
    for file in [file.resolve() for file in only] or files:
        users = sorted(((job, use[file]) for job, use in uses if file in use), key=lambda user: user[0].totals.seconds)
        draws = frozenset(position for _, use in users for position in use.draws)
        evidence = [Evidence(job.target, job.totals.kept or [], use.functions) for job, use in users]
        every = _parsed(file, draws)[1]
        survivors = [
            Survivor(line=every[n].line, change=every[n].change) for n in _survivors(executor, file, draws, evidence)
        ]
        name = file.relative_to(jobs[0].project.root).as_posix()
        yield Mutation(file=name, caught=len(every) - len(survivors), total=len(every), survivors=survivors)
