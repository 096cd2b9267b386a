"""Which cases run against what."""

from __future__ import annotations

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..declare.case import Case
from ..declare.game import Game, Program, open_original
from ..project import SETTINGS, Project, examples
from ..result import Against
from ..sides.recording import Recording, recordings_of
from ..support import files
from ..support.errors import InputError

if TYPE_CHECKING:
    from ..check.comparison import Comparison


@dataclass(frozen=True)
class Target:
    """A case and one thing to run it against: all that another process needs to set up its rig."""

    root: Path
    case: str
    against: Against
    path: Path
    floats: str | None = None
    port: Path | None = None
    """A native library or a rebuilt executable, in place of the case's Python port."""
    named: bool = False
    """Whether the path came from the command line."""
    fingerprint: str = ""
    """What a worker must find at these paths."""


@lru_cache(maxsize=8)
def program_of(game: Game, path: Path) -> Program:
    return game.open(path)


@lru_cache(maxsize=8)
def _checksum(program: Program) -> int:
    """Of what is loaded, so that a zip and the ROM in it are one."""
    return zlib.crc32(repr([(start, zlib.crc32(data)) for start, data in program.image.segments]).encode())


def fingerprint(project: Project, target: Target) -> str:
    """Changes with any case or port, and with the original or the recording."""
    if target.against == "recording":
        original = zlib.crc32(files.read(target.path))
    else:
        original = _checksum(program_of(project.cases[target.case].game, target.path))
    port = zlib.crc32(files.read(target.port)) if target.port else 0
    return f"{project.fingerprint}-{original:08x}-{port:08x}"


def _live(project: Project, case: Case, path: Path, named: bool = False) -> Target:
    stand_in = program_of(case.game, path).stand_in
    if case.stand_in_only and not stand_in:
        raise InputError(f"the case {case.name} runs only against the stand-in. {case.stand_in_only}")
    return Target(project.root, case.name, "stand-in" if stand_in else "original", path, named=named)


def against_original(project: Project, names: Sequence[str], original: Path) -> list[Target]:
    cases = project.select(names)
    programs = open_original(list(dict.fromkeys(case.game for case in cases)), original, program_of)
    games = {program.game: program for program in programs}
    for case in cases if names else ():
        program_of(case.game, original)  # raises, for a case of another game
    fitting = [c for c in cases if c.game in games and (names or not c.stand_in_only or games[c.game].stand_in)]
    if not fitting:
        raise InputError(f"every case for {original} runs only against the stand-in")
    return [_live(project, case, original, named=True) for case in fitting]


def usual_targets(project: Project, case: Case) -> tuple[list[Target], list[str]]:
    """The original in the settings, the stand-in and the recordings; and what is to be said of any absence."""
    recorded = [Target(project.root, case.name, "recording", path) for path in recordings_of(case)]
    if case.state and not Path(case.state.path).exists():
        return recorded, [f"the case {case.name} needs the state {_short(Path(case.state.path))}, and it is not here"]
    targets, notes, original = [], [], project.originals.get(case.game.name)
    if original and not original.exists():
        notes.append(f"the original that {SETTINGS} names, {_short(original)}, is not here")
    elif original and not case.stand_in_only:
        targets.append(_live(project, case, original))
    if case.game.stand_in:
        targets.append(_live(project, case, case.game.stand_in))
    return targets + recorded, notes


def choose(project: Project, names: Sequence[str], original: Path | None) -> tuple[list[Target], list[str]]:
    if original is not None:
        return against_original(project, names, original), []
    targets: list[Target] = []
    notes: list[str] = []
    for case in project.select(names):
        own, own_notes = usual_targets(project, case)
        if not own:
            advice = f"{own_notes[0]}. Record the case where it is" if own_notes else "pass --original"
            raise InputError(f"{case.name} has nothing to run against: {advice}")
        targets, notes = targets + own, notes + own_notes
    return targets, list(dict.fromkeys(notes))


def build_comparison(project: Project, target: Target) -> Comparison:
    from ..check.comparison import LiveComparison, ReplayComparison
    from ..sides.ports import port_maker

    (case,) = project.select([target.case])
    comparison: Comparison
    if target.against == "recording":
        recording = Recording(target.path)
        comparison = ReplayComparison(
            replace(case, floats=recording.header["floats"]), recording, port_maker(target.port)
        )
    else:
        program = program_of(case.game, target.path)
        comparison = LiveComparison(
            replace(case, floats=target.floats or case.floats), program, port_maker(target.port, program)
        )
    comparison.port_name = target.port.name if target.port else ""
    comparison.arguments = _arguments(target, case)
    return comparison


def _short(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _arguments(target: Target, case: Case) -> list[str]:
    option = "--recording" if target.against == "recording" else "--original"
    arguments = [option, _short(target.path)] if target.named or target.path != case.game.stand_in else []
    arguments += ["--floats", target.floats] if target.floats and option == "--original" else []
    arguments += ["--port", _short(target.port)] if target.port else []
    if target.root != Path.cwd():
        arguments += ["--examples"] if target.root == examples() else ["--project", _short(target.root)]
    return arguments
