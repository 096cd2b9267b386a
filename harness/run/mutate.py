"""Plants faults in a Python port, one at a time, and finds those that `diff` would not catch.

A *mutant* is the port with one such fault. It *survives* if every subject is still equal with it, after all that
`diff` does. Mutants exist only in memory: the user's files are only read.
"""

from __future__ import annotations

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from types import CodeType, FrameType

from ..check.checker import try_numbers
from ..check.comparison import Comparison
from ..check.conclude import conclude
from ..check.live import LiveComparison
from ..check.options import Options
from ..check.store import try_saved
from ..check.totals import Totals
from ..project import Project
from ..result import Mutation, Survivor
from ..support.errors import InputError
from .cases import CaseSubject
from .deaths import PortDied, await_task
from .job import world_numbers
from .mutants import Mutant, Position, mutants
from .tasks import plain_errors

_PATIENCE = 1.0
"""The seconds after which a mutant counts as never ending. Many do never end, so this is less than a port gets."""
_FIRST_WORLDS = 100
"""So many worlds of every subject are tried before any subject is run whole. They catch most mutants."""
_CALLERS_OF_A_DRAW = 2
"""A draw is dropped or doubled where it is made, and where the helper that makes it is called."""


class Fate(Enum):
    """What came of running a port, changed or not."""

    CAUGHT = auto()
    SURVIVED = auto()
    PROVED = auto()
    """It survived, and no world of the cases could have caught it."""


@dataclass
class FileUse:
    """What one subject runs of one file of the port."""

    functions: set[str] = field(default_factory=set)
    """The names of the functions that its worlds run."""
    functions_at_import: set[str] = field(default_factory=set)
    """The names of the functions that run as the project loads."""
    draws: set[Position] = field(default_factory=set)
    """Where each call that leads to a draw ends."""

    def can_see(self, mutant: Mutant) -> bool:
        """Say whether the subject runs the code that a mutant changes."""
        return not mutant.function or mutant.function in self.functions | self.functions_at_import


def mutate(
    subjects: Sequence[CaseSubject], options: Options, executor: Executor, only: Sequence[Path]
) -> Iterator[Mutation]:
    """Yield what came of the mutants of each file of the port that the subjects run, or of the files in `only`.

    Every subject must be equal with the port as it is. They are tried in the order given, so put quick ones first.
    """
    options = replace(options, fail_fast=True, reports=None, diagnose=False)
    uses = _survey_all(subjects, options, executor)
    files_run = {file for by_file in uses.values() for file, use in by_file.items() if use.functions}
    chosen = [file.resolve() for file in only] or sorted(files_run)
    for file in chosen:
        if file not in files_run:
            raise InputError(f"these cases run nothing in {file}")
    for file in dict.fromkeys(chosen):
        yield _mutate_file(file, {subject: uses[subject][file] for subject in subjects}, options, executor)


def _survey_all(
    subjects: Sequence[CaseSubject], options: Options, executor: Executor
) -> dict[CaseSubject, dict[Path, FileUse]]:
    futures = {subject: executor.submit(survey, subject, options) for subject in subjects}
    uses = {}
    for subject, future in futures.items():
        try:
            uses[subject] = await_task(future, partial(executor.submit, survey, subject, options))
        except PortDied as died:
            raise InputError(f"in a second run of {subject.name}, the port {died.death.as_stop().cause}") from None
    return uses


def _mutate_file(file: Path, uses: dict[CaseSubject, FileUse], options: Options, executor: Executor) -> Mutation:
    draws = frozenset(position for use in uses.values() for position in use.draws)
    # A subject that calls nothing in the file may still read a constant from it, but is the least likely to.
    subjects = sorted(uses, key=lambda subject: not uses[subject].functions)
    _, all_mutants = _mutants_of(file, draws)
    root = subjects[0].root

    def submit(number: int) -> Future[Fate]:
        able = [subject for subject in subjects if uses[subject].can_see(all_mutants[number])]
        return executor.submit(fate_of, file, draws, number, root, able, options)

    futures = [submit(number) for number in range(len(all_mutants))]
    survivors = []
    for number, mutant in enumerate(all_mutants):
        try:
            fate = await_task(futures[number], partial(submit, number))
        except PortDied:
            continue  # that is a mismatch, so the mutant is caught
        if fate is Fate.PROVED:
            survivors.append(Survivor(line=mutant.line, change=mutant.change, proved=True))
        elif fate is Fate.SURVIVED:
            survivors.append(Survivor(line=mutant.line, change=mutant.change))
    name = file.relative_to(root).as_posix()
    return Mutation(file=name, caught=len(all_mutants) - len(survivors), total=len(all_mutants), survivors=survivors)


@lru_cache(maxsize=1)
def _mutants_of(file: Path, draws: frozenset[Position]) -> tuple[ast.Module, list[Mutant]]:
    """Parse a file and list its mutants. Every process gets the same list, so a number can stand for a mutant."""
    tree = ast.parse(file.read_bytes(), str(file))
    return tree, list(mutants(tree, draws))


# The rest runs in the workers.


def survey(subject: CaseSubject, options: Options) -> dict[Path, FileUse]:
    """Run a subject as `diff` does, and return what it runs of each file of the port."""
    port_folder = f"{subject.root / 'port'}{os.sep}"
    uses: dict[Path, FileUse] = defaultdict(FileUse)

    def note_draw() -> None:
        for frame in islice(_frames_in(port_folder), _CALLERS_OF_A_DRAW):
            uses[Path(frame.f_code.co_filename)].draws.add(_end_of_call(frame))

    with plain_errors(subject):
        with _functions_entered(port_folder) as at_import:
            project = Project(subject.root, may_be_broken=True)
        with (
            _functions_entered(port_folder) as in_worlds,
            closing(subject.open_case(project, project.cases[subject.name])) as comparison,
            comparison.port.listening_to_draws(note_draw),
        ):
            if _run_whole(comparison, subject, options) is Fate.CAUGHT:
                raise InputError(f"{subject.name} was equal once and not a second time, so no faults were planted")
    for code in at_import:
        uses[Path(code.co_filename)].functions_at_import.add(code.co_name)
    for code in in_worlds:
        uses[Path(code.co_filename)].functions.add(code.co_name)
    return uses


@contextmanager
def _functions_entered(folder: str) -> Iterator[set[CodeType]]:
    """Collect the functions in a folder that run meanwhile."""
    entered: set[CodeType] = set()

    def profile(frame: FrameType, event: str, argument: object) -> None:
        if event == "call" and frame.f_code.co_filename.startswith(folder):
            entered.add(frame.f_code)

    sys.setprofile(profile)
    try:
        yield entered
    finally:
        sys.setprofile(None)


def _frames_in(folder: str) -> Iterator[FrameType]:
    """Yield the innermost unbroken run of frames whose code is in a folder, from the inside out."""
    frame: FrameType | None = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith(folder):
        frame = frame.f_back
    while frame and frame.f_code.co_filename.startswith(folder):
        yield frame
        frame = frame.f_back


def _end_of_call(frame: FrameType) -> Position:
    """Return where in the source the call that a frame is making ends."""
    instruction_index = frame.f_lasti // 2  # an instruction has two bytes
    _, end_line, _, end_column = next(islice(frame.f_code.co_positions(), instruction_index, None))
    return end_line or 0, end_column or 0


def fate_of(
    file: Path, draws: frozenset[Position], number: int, root: Path, subjects: Sequence[CaseSubject], options: Options
) -> Fate:
    """Run these subjects with one mutant of a file, until one of them is not equal."""
    tree, all_mutants = _mutants_of(file, draws)
    try:
        project = Project(root, {file: all_mutants[number].compile(tree, str(file))})
        # With one subject, the whole run begins with the same worlds anyway.
        if len(subjects) > 1 and any(_first_worlds_fail(project, subject, options) for subject in subjects):
            return Fate.CAUGHT
        proved = set()
        for subject in subjects:
            with _opened(project, subject) as comparison:
                fate = _run_whole(comparison, subject, options)
            if fate is Fate.CAUGHT:
                return fate
            if fate is Fate.PROVED:
                proved.add(subject.name)
    except InputError:
        return Fate.CAUGHT  # `diff` would end in an error, and not pass the mutant
    # A case may have recordings beside its original, and those are never proved.
    return Fate.PROVED if proved and proved == {subject.name for subject in subjects} else Fate.SURVIVED


@contextmanager
def _opened(project: Project, subject: CaseSubject) -> Iterator[Comparison]:
    with plain_errors(subject):
        case = project.cases[subject.name]
        impatient = replace(case, patience=min(case.patience or _PATIENCE, _PATIENCE))
        with closing(subject.open_case(project, impatient)) as comparison:
            yield comparison


def _first_worlds_fail(project: Project, subject: CaseSubject, options: Options) -> bool:
    with _opened(project, subject) as comparison:
        numbers = world_numbers(subject, options)[:_FIRST_WORLDS]
        return bool(try_numbers(comparison, numbers, fail_fast=True, keep=False).failing)


def _run_whole(comparison: Comparison, subject: CaseSubject, options: Options) -> Fate:
    """Do all that `diff` does for a subject, but stop at the first failure."""
    totals = Totals()
    if isinstance(comparison, LiveComparison):
        totals.add(try_saved(comparison, subject.saved_worlds, keep=False))
    if not totals.failing:
        totals.add(try_numbers(comparison, world_numbers(subject, options), fail_fast=True, keep=False))
    if totals.failing:
        return Fate.CAUGHT
    result, _ = conclude(comparison, totals, options)
    if result["verdict"] != "equal":
        return Fate.CAUGHT
    return Fate.PROVED if result.get("proved") else Fate.SURVIVED
