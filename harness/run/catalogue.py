"""Remembers each game's functions and cases beside the ledger, so that a run of one case need not load the others."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypedDict

from ..declare.case import Case
from ..declare.exemptions import Library
from ..declare.game import Game
from ..declare.program import Program
from ..image.image import Image
from ..project import Project
from ..support import files, reads
from .call_graph import Function, add_calls, functions_of, place_of
from .ledger import LEDGER_FORMAT, Ledger, read_stored
from .surroundings import harness_digest

QUICK_TO_READ = 16 << 10
"""The calls in this many bytes of code are read in a fraction of a second."""

_FILE = "catalogue.json"
_USUAL_SIZE = QUICK_TO_READ
"""What a function with no size counts as. It may lead to any amount of code that has no symbols."""


class Routine(TypedDict):
    """A routine that a case names, in terms that hold for the stand-in and for the original."""

    name: str
    place: tuple[str, int] | None
    """Its overlay and its address, if the program that the case has run against has it."""


class ListedCase(TypedDict):
    """What the status needs of a case."""

    game: str
    file: str
    """Its module, from the project's folder."""
    routines: list[Routine]
    libraries: list[Routine]
    error: str
    """Why it could not be run, if it never got as far as a result of its own."""


class ListedGame(TypedDict):
    """What the status needs of a game."""

    title: str
    origin: str
    """The program that its functions are from, in words."""
    path: str
    """That program's file. It is empty if there was none, and only the game's declared names are known."""
    is_original: bool
    version: str
    """Changes with all that its list of functions was made from."""
    functions: list[Function]
    has_calls: bool


class Catalogue(TypedDict):
    """All that has been seen of a project."""

    format: int
    games: dict[str, ListedGame]
    cases: dict[str, ListedCase]
    modules: dict[str, str]
    """The digest of each file of `cases/` when its cases were listed."""
    broken_files: dict[str, str]


def read_catalogue(ledger: Ledger) -> Catalogue:
    """Return the catalogue beside a ledger, or an empty one."""
    stored: Catalogue | None = read_stored(ledger.data / _FILE, Catalogue)
    if stored and stored["format"] == LEDGER_FORMAT:
        return stored
    return Catalogue(format=LEDGER_FORMAT, games={}, cases={}, modules={}, broken_files={})


def write_catalogue(ledger: Ledger, catalogue: Catalogue) -> None:
    """Store a catalogue. This may raise WriteError."""
    files.write_whole(ledger.data / _FILE, json.dumps(catalogue).encode())


def update(
    catalogue: Catalogue,
    project: Project,
    paths: Mapping[Game, Path | None],
    most_code: float,
    on_long_wait: Callable[[ListedGame], None] = lambda game: None,
) -> None:
    """Bring a catalogue up to date with what a project has loaded, and with a program for each of its games.

    Calls are read from a program's code only if it has no more than `most_code` bytes of it, since that takes time.
    `on_long_wait` is told of a game before much of its code is read.
    """
    _forget_what_has_gone(catalogue, project)
    cases_of: defaultdict[str, list[Case]] = defaultdict(list)
    for case in project.cases.values():
        cases_of[case.game.name].append(case)
    for game, path in paths.items():
        program = project.program(game, path) if path else Program(game, Image(game.machine, []))
        for case in cases_of[game.name]:
            earlier = catalogue["cases"].get(case.name)
            catalogue["cases"][case.name] = _listed_case(project, program, case, earlier["error"] if earlier else "")
        listed = catalogue["games"].get(game.name)
        is_original = path is not None and not program.stand_in
        if listed is None or is_original or (path and not listed["is_original"]) or not listed["path"]:
            listed = catalogue["games"][game.name] = _listed_game(project, program, path, cases_of[game.name], listed)
            size = sum(function["size"] or _USUAL_SIZE for function in listed["functions"])
            if path and not listed["has_calls"] and size < most_code:
                if size > QUICK_TO_READ:
                    on_long_wait(listed)
                add_calls(program, listed["functions"])
                listed["has_calls"] = True


def _forget_what_has_gone(catalogue: Catalogue, project: Project) -> None:
    sources = project.sources
    present = set(map(sources.short, sources.case_files))
    loaded = {sources.short(file): reads.digest_of_bytes(sources.read(file)) for file in project.whole_files}
    catalogue["modules"] = {file: each for file, each in catalogue["modules"].items() if file in present} | loaded
    broken = {file: why for file, why in catalogue["broken_files"].items() if file in present and file not in loaded}
    catalogue["broken_files"] = broken | project.broken_files
    for name, case in list(catalogue["cases"].items()):
        has_gone = case["file"] in loaded and case["file"] not in project.broken_files and name not in project.cases
        if has_gone or case["file"] not in present:
            del catalogue["cases"][name]
    if project.is_whole and not project.broken_files:
        games = {game.name for game in project.games} | {case.game.name for case in project.cases.values()}
        catalogue["games"] = {name: game for name, game in catalogue["games"].items() if name in games}


def _listed_case(project: Project, program: Program, case: Case, error: str) -> ListedCase:
    def routine(where: str | int) -> Routine:
        return Routine(name=where if isinstance(where, str) else f"{where:#010x}", place=place_of(program, where))

    return ListedCase(
        game=case.game.name,
        file=project.sources.short(project.homes[case.name]),
        routines=[routine(each.where) for each in case.routines],
        libraries=[routine(each.routine) for each in case.exempt if isinstance(each, Library)],
        error=error,
    )


def _listed_game(
    project: Project, program: Program, path: Path | None, cases: list[Case], old: ListedGame | None
) -> ListedGame:
    game = program.game
    read = [each.digest for each in project.program_reads[game, path].all] if path else []
    listed = ListedGame(
        title=game.title,
        origin=program.image.origin if path else "the names that the game declares",
        path=str(path.resolve()) if path else "",
        is_original=path is not None and not program.stand_in,
        version=reads.digest_of_bytes(ascii([read, game.addresses, harness_digest()]).encode()),
        functions=[],
        has_calls=False,
    )
    routines = [routine.where for case in cases for routine in case.routines]
    if old and old["version"] == listed["version"] and old["has_calls"]:
        places = {(function["overlay"], function["address"]) for function in old["functions"]}
        if places.issuperset(filter(None, (place_of(program, each) for each in routines))):
            return old
    listed["functions"] = functions_of(program, routines)
    return listed
