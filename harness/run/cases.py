"""Makes subjects of a project's hand-written cases: one for each case and each thing that it can run against."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from types import CodeType

from ..check.comparison import Comparison
from ..check.live import LiveComparison
from ..check.recording.replay import ReplayComparison
from ..check.store import saved_worlds
from ..declare.case import Case
from ..declare.program import Program, open_original
from ..project import SETTINGS, Project, examples
from ..result import Against
from ..sides.ports import port_maker
from ..sides.recording import Recording, recordings_of
from ..support import files
from ..support.errors import InputError
from .subject import Subject, UnusableSubject
from .worker_reads import WORKER_READS


@dataclass(frozen=True)
class CaseSubject:
    """A case, with one original, stand-in or recording. See `Subject` for the fields that are not described here."""

    name: str
    game: str
    against: Against
    origin: str
    fingerprint: str
    worlds: int
    saved_worlds: tuple[Path, ...] = field(compare=False)
    replay_arguments: tuple[str, ...]
    root: Path
    """The project's folder."""
    load_id: str
    """The `Project.load_id` of the run. A worker that outlives a run loads the project again for the next."""
    path: Path
    """The file of the original, the stand-in or the recording."""
    floats: str | None
    """The float model, if it is not the case's own."""
    port: Path | None
    """A native library or a rebuilt executable, in place of the case's Python port."""
    wanted: tuple[str, ...] = field(default=(), compare=False)
    """The cases that the project was loaded for. There are none if it was loaded whole."""
    rests_on: tuple[str, ...] = ()
    """The cases that it builds on, directly or not."""

    @property
    def port_name(self) -> str:
        """The name of the file that holds the port, or "" for the port in Python."""
        return self.port.name if self.port else ""

    def open(self) -> Comparison:
        """Load the project if this process has not done so, and set up both sides."""
        project = _loaded_project(self.root, self.load_id, self.wanted)
        case = project.cases.get(self.name)
        if case is None or _fingerprint(project, case, self.against, self.path, self.port) != self.fingerprint:
            raise InputError(f"for {self.name}, a worker has another case, port or original than the run began with")
        return self.open_case(project, project.cases[self.name])

    def load(self, replacements: Mapping[Path, CodeType] | None = None) -> Project:
        """Load as much of the project as this case needs, with some code in place of its files."""
        return Project(self.root, replacements, wanted=[self.name], is_sound=True)

    def open_case(self, project: Project, case: Case) -> Comparison:
        """Set up both sides for a case of a project that the caller has loaded."""
        if self.against == "recording":
            recording = Recording(self.path)
            return ReplayComparison(replace(case, floats=recording.header["floats"]), recording, port_maker(self.port))
        program = project.program(case.game, self.path)
        return LiveComparison(replace(case, floats=self.floats or case.floats), program, port_maker(self.port, program))


@lru_cache(maxsize=1)
def _loaded_project(root: Path, load_id: str, wanted: tuple[str, ...]) -> Project:
    WORKER_READS.clear()
    return Project(root, may_be_broken=True, wanted=wanted, is_sound=True)


@lru_cache(maxsize=2)
def _checksum(program: Program) -> int:
    """Sum what is loaded and not the file, so that a zip and the ROM inside it count as the same original."""
    return zlib.crc32(repr([(start, zlib.crc32(data)) for start, data in program.image.segments]).encode())


def _fingerprint(project: Project, case: Case, against: Against, path: Path, port: Path | None) -> str:
    if against == "recording":
        original_sum = zlib.crc32(files.read(path))
    else:
        original_sum = _checksum(project.program(case.game, path))
    port_sum = zlib.crc32(files.read(port)) if port else 0
    return f"{project.fingerprint}-{original_sum:08x}-{port_sum:08x}"


def _short(path: Path) -> str:
    """Write a path from the working directory, if it is inside it."""
    if path.is_relative_to(Path.cwd()):
        return str(path.relative_to(Path.cwd()))
    return str(path)


class CaseChooser:
    """Decides what the cases of a project run against, and makes a subject of each pairing.

    `floats` and `port` are the command's options of those names. `reports` is where saved worlds are looked for.
    """

    def __init__(
        self, project: Project, *, floats: str | None = None, port: Path | None = None, reports: Path | None = None
    ) -> None:
        self._project = project
        self._floats = floats
        self._port = port
        self._reports = reports
        self.notes: list[str] = []
        """What the user should be told about originals and states that are absent."""
        if port:
            port_maker(port)  # a bad --port is a fault of the command, and not of each case

    def choose(self, names: Sequence[str] = (), original: Path | None = None) -> list[Subject]:
        """Return the subjects of the cases with these names, or of all cases, each after those that it builds on.

        With an original, the cases run against it alone. A case or a file that cannot be set up gives an
        `UnusableSubject`. A bad name or a bad original raises InputError.
        """
        subjects: list[Subject] = []
        # The entry of a file that has failed to load stands for its cases.
        loaded = [name for name in names if name in self._project.cases or not self._project.why_broken(name)]
        names = loaded or names
        if original is None:
            for case in self._with_callees(self._project.select(names)):
                subjects += self._usual_subjects(case)
        else:
            subjects += self.against_original(names, original)
        subjects += [UnusableSubject(file, reason) for file, reason in self._project.broken_files.items()]
        return subjects

    def against_original(self, names: Sequence[str], original: Path) -> list[CaseSubject]:
        """Pair one file with the cases that are named, or with all the cases of its game."""
        cases = self._project.select(names)
        games = list(dict.fromkeys(case.game for case in cases))
        programs = {program.game: program for program in open_original(games, original, self._project.program)}
        if not names:
            cases = [case for case in cases if case.game in programs]
            cases = [case for case in cases if programs[case.game].stand_in or not case.stand_in_only]
        if not cases:
            raise InputError(f"every case for {original} runs only against the stand-in")
        # A callee that cannot run here is left out, and its callers are then not equal.
        chosen = set(cases)
        able = [
            case
            for case in self._with_callees(cases)
            if case in chosen or not case.stand_in_only or self._project.program(case.game, original).stand_in
        ]
        return [self._live(case, original, is_named=True) for case in able]

    def _with_callees(self, cases: Iterable[Case]) -> list[Case]:
        ordered = list(dict.fromkeys(each for case in cases for each in (*case.foundations, case)))
        for case in ordered:
            if self._project.cases.get(case.name) is not case:
                raise InputError(f"builds_on has a case {case.name} that is not the one of that name in cases/")
        return ordered

    def against_recording(self, case: Case, path: Path) -> CaseSubject:
        """Pair a case with one recording."""
        recording = Recording(path)
        origin = f"recorded from {recording.header['origin']}"
        options = ["--recording", _short(path)]
        return self._subject(case, "recording", path, origin, len(recording), options)

    def _usual_subjects(self, case: Case) -> list[Subject]:
        """Pair a case with the original in the settings, with its stand-in, and with each of its recordings."""
        sources, absence = self._live_sources(case)
        if absence and absence not in self.notes:
            self.notes.append(absence)
        sources += [("recording", path) for path in recordings_of(case)]
        if not sources:
            advice = f"{absence}. Record the case where it is" if absence else "pass --original"
            return [UnusableSubject(case.name, f"{case.name} has nothing to run against: {advice}", case.game.title)]

        subjects: list[Subject] = []
        for against, path in sources:
            try:
                if against == "recording":
                    subjects.append(self.against_recording(case, path))
                else:
                    subjects.append(self._live(case, path))
            except InputError as error:
                subjects.append(UnusableSubject(case.name, str(error), case.game.title, against))
        return subjects

    def _live_sources(self, case: Case) -> tuple[list[tuple[Against, Path]], str]:
        """Return the programs that a case can run here, and a note on what is absent, or "" if nothing is."""
        if case.state and not Path(case.state.path).exists():
            return [], f"the case {case.name} needs the state {_short(Path(case.state.path))}, and it is not here"
        sources: list[tuple[Against, Path]] = []
        absence = ""
        original = self._project.originals.get(case.game.name)
        if original and not original.exists():
            absence = f"the original that {SETTINGS} names, {_short(original)}, is not here"
        elif original and not case.stand_in_only:
            sources.append(("original", original))
        if case.game.stand_in:
            sources.append(("stand-in", case.game.stand_in))
        return sources, absence

    def _live(self, case: Case, path: Path, is_named: bool = False) -> CaseSubject:
        """Pair a case with a program. `is_named` says that the path came from the command line."""
        program = self._project.program(case.game, path)
        if case.stand_in_only and not program.stand_in:
            raise InputError(f"the case {case.name} runs only against the stand-in. {case.stand_in_only}")
        options = []
        if is_named or path != case.game.stand_in:
            options += ["--original", _short(path)]
        if self._floats:
            options += ["--floats", self._floats]
        against: Against = "stand-in" if program.stand_in else "original"
        return self._subject(case, against, path, program.image.origin, case.worlds, options)

    def _subject(
        self, case: Case, against: Against, path: Path, origin: str, worlds: int, options: list[str]
    ) -> CaseSubject:
        return CaseSubject(
            name=case.name,
            game=case.game.title,
            against=against,
            origin=origin,
            fingerprint=_fingerprint(self._project, case, against, path, self._port),
            worlds=worlds,
            saved_worlds=() if against == "recording" else tuple(saved_worlds(case, self._reports)),
            replay_arguments=(*options, *self._shared_options()),
            root=self._project.root,
            load_id=self._project.load_id,
            path=path,
            floats=self._floats,
            port=self._port,
            wanted=self._project.wanted,
            rests_on=tuple(callee.name for callee in case.foundations),
        )

    def _shared_options(self) -> list[str]:
        """Return the options that name the port and the project, where these are not the defaults."""
        options = ["--port", _short(self._port)] if self._port else []
        root = self._project.root
        if root == Path.cwd():
            return options
        if root == examples():
            return [*options, "--examples"]
        return [*options, "--project", _short(root)]
