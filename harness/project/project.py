"""The cases and games of a project, and its settings."""

from __future__ import annotations

import hashlib
import importlib
import sys
import tomllib
import uuid
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path
from types import CodeType, ModuleType

from ..declare.case import Case
from ..declare.game import Game
from ..declare.program import Program, open_program
from ..support.errors import InputError
from ..support.excerpts import Excerpt
from ..support.reads import Reads, following
from ..support.user_code import explain_error
from .changers import changers_among
from .importing import Finder
from .narrowing import Narrowing, likely_homes
from .sources import Sources

SETTINGS = "twinrun.toml"

_OPEN_PROGRAMS = 8


class Project:
    """The cases and games of one project.

    Loading a project makes the packages `cases` and `port` mean its folders, in place of any that were loaded before.

    `replacements` gives code to run in place of some of the project's files. With `may_be_empty`, a project that has
    no cases is accepted. With `may_be_broken`, a file that fails to load is listed in `broken_files`, as long as
    some other file has a case. With the names of some `wanted` cases, only what those need is loaded. With
    `follows_reads`, what the modules and the programs read is noted, which costs a hash of each file. `is_sound` says
    that another process has just loaded the same, so that the syntax of what is left out need not be checked again.
    """

    def __init__(
        self,
        root: Path,
        replacements: Mapping[Path, CodeType] | None = None,
        may_be_empty: bool = False,
        may_be_broken: bool = False,
        wanted: Sequence[str] = (),
        follows_reads: bool = False,
        is_sound: bool = False,
    ) -> None:
        self.root = root.resolve()
        self.sources = Sources(self.root)
        self.wanted = tuple(wanted)
        self.load_id = uuid.uuid4().hex
        """Tells this loading of the project from any other, after which its files may have changed."""
        self._replacements = replacements or {}
        self._follows_reads = follows_reads
        self._is_sound = is_sound
        self._open_program = lru_cache(maxsize=_OPEN_PROGRAMS)(self._open_and_follow)
        self.program_reads: dict[tuple[Game, Path], Reads] = {}
        """What was read to open each program, such as its symbol files."""

        if not (self.root / "cases").is_dir():
            raise InputError("there is no cases/ folder here: start one with `twinrun init`, or try --examples")
        if str(self.root) not in sys.path:
            sys.path.append(str(self.root))
        if wanted:
            self._load_wanted()
        else:
            self._load_all()

        if not may_be_broken or not (self.cases or may_be_empty):
            self.refuse_if_broken()
        if not self.cases and not may_be_empty:
            raise InputError("there are no cases in cases/: write one, or let `twinrun new` do it")

    # Loading.

    def _load(self, files: Sequence[str], excerpts: Mapping[str, Excerpt]) -> Finder:
        """Forget what has been loaded, and load these files of `cases/`. Return the finder that has done so."""
        self.cases: dict[str, Case] = {}
        self.games: dict[Game, tuple[str, str]] = {}
        """For each game, a module that has it and its name there. A game.py is preferred."""
        self.broken_files: dict[str, str] = {}
        """Why each file of `cases/` that failed to load did so, by its path within the project."""
        self.homes: dict[str, str] = {}
        """The file of the module that has declared each case."""
        self.reads = Reads()
        """What the modules have read as they were imported."""
        self._has_bad_syntax = False
        finder = Finder(self.sources, self._replacements, excerpts)
        finder.install()
        self.loaded_files = files
        """The files of `cases/` that have been loaded for their own sake, and not for that of another."""
        self.whole_files = [file for file in files if file not in excerpts]
        """Those of them whose cases are all known."""
        for file in files:
            self._load_file(file, finder)
        return finder

    def _load_all(self) -> None:
        self._load(self.sources.case_files, {})
        self.is_whole = True
        """Whether every module of `cases/` has been run, or has failed."""
        self._needed_files = self.sources.all_files

    def _load_wanted(self) -> None:
        """Load the modules that seem to declare the wanted cases. If that is not enough, load all."""
        homes: list[str] = []
        for homes in likely_homes(self.sources, self.wanted):
            self._load_narrowly(homes)
            if self._has_wanted or self.broken_files:
                break
        if self._has_bad_syntax:
            return
        if self._has_wanted and not self.broken_files and not self._is_changed_by_others():
            return
        # These modules may rely on something that another one does.
        self._load_all()
        own = {file: why for file, why in self.broken_files.items() if file in map(self.sources.short, homes)}
        if own or self._has_wanted:
            self.broken_files = own
            self.is_whole = False

    def _load_narrowly(self, homes: Sequence[str]) -> None:
        uncut: set[str] = set()
        while True:
            narrowing = Narrowing(self.sources, homes, self.wanted, uncut)
            finder = self._load(homes, narrowing.excerpts)
            if not self._is_sound:
                finder.badly_cut.update(file for file, each in narrowing.excerpts.items() if not each.rest_compiles())
            if not finder.badly_cut:
                break
            uncut |= finder.badly_cut
        # A module that is imported only within a function has not been tried yet, so it is to run whole.
        finder.excerpts.clear()
        self.is_whole = False
        self._needed_files = sorted(narrowing.files)

    def _is_changed_by_others(self) -> bool:
        """Say whether a module that has not been loaded would change one that has."""
        needed = set(self._needed_files)
        others = [file for file in self.sources.all_files if file not in needed]
        return not needed.isdisjoint(changers_among(self.sources, others))

    @property
    def _has_wanted(self) -> bool:
        return all(name in self.cases for name in self.wanted)

    def _load_file(self, file: str, finder: Finder) -> None:
        """Import one file of `cases/`, and take in its games and cases."""
        short = self.sources.short(file)
        name = short.removesuffix(".py").replace("/", ".").removesuffix(".__init__")
        try:
            with following(self.reads if self._follows_reads else None):
                module = importlib.import_module(name)
            if module.__file__ != file:
                raise InputError(f"{short} is hidden by the folder of the same name: rename one of them")
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            self.broken_files[short] = explain_error(error)
            self._has_bad_syntax |= isinstance(error, SyntaxError)
            return
        for variable, value in vars(module).items():
            if isinstance(value, Game) and (value not in self.games or name.endswith(".game")):
                self.games[value] = name, variable
        # A case that no variable holds any longer, as when a second function took its name, was still declared.
        declared = dict(finder.declared)
        finder.declared.clear()
        for case in [*_cases_held_by(module), *declared]:
            self._add(case, declared.get(case, file))

    def _add(self, case: Case, file: str) -> None:
        if case.name not in self.cases:
            self.cases[case.name] = case
            self.homes[case.name] = file
        elif self.cases[case.name] is not case:
            places = " and ".join(dict.fromkeys(map(self.sources.short, [self.homes[case.name], file])))
            raise InputError(f"two cases are named {case.name}, in {places}: give each function a name of its own")

    def refuse_if_broken(self) -> None:
        """Raise the error of the first file that failed to load, if any did."""
        if self.broken_files:
            raise InputError(next(iter(self.broken_files.values())))

    # What has been loaded.

    def select(self, names: Sequence[str]) -> list[Case]:
        """Return the cases with these names, each once. With no names, return them all."""
        for name in names:
            if name in self.cases:
                continue
            similar = get_close_matches(name, self.cases, 1)
            if self.broken_files:  # the case is probably in a file that failed to load
                raise InputError(self.why_broken(name) or next(iter(self.broken_files.values())))
            if similar:
                raise InputError(f"there is no case {name}: did you mean {similar[0]}?")
            raise InputError(f"there is no case {name}: see `twinrun list`")
        return [self.cases[name] for name in dict.fromkeys(names or self.cases)]

    def why_broken(self, name: str) -> str:
        """Return the error of the file that seems to hold a case, or "" if no such file has failed to load."""
        if not self.broken_files:
            return ""
        *_, homes = likely_homes(self.sources, [name])
        return next(filter(None, (self.broken_files.get(self.sources.short(file)) for file in homes)), "")

    def program(self, game: Game, path: Path) -> Program:
        """Open an original or a stand-in of a game. The cases of one game share the result."""
        return self._open_program(game, path)

    def _open_and_follow(self, game: Game, path: Path) -> Program:
        reads = self.program_reads.setdefault((game, path), Reads(reader=game.name))
        with following(reads if self._follows_reads else None):
            return open_program(game, path)

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with any case or port that was needed, but not with the system's line ends."""
        texts = [self.sources.read(file).replace(b"\r\n", b"\n") for file in self._needed_files]
        return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16]

    @cached_property
    def originals(self) -> dict[str, Path]:
        """The original that the settings name for each game, by the game's name."""
        file = self.root / SETTINGS
        if not file.is_file():
            return {}
        try:
            settings = tomllib.loads(file.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{SETTINGS}: {error} (a Windows path goes in 'single quotes')") from None
        paths = settings.pop("originals", {})
        if settings or not isinstance(paths, dict):
            raise InputError(f"{SETTINGS} has one table, [originals], and nothing else")

        games = {game.name for game in self.games} | {case.game.name for case in self.cases.values()}
        originals = {}
        for name, path in paths.items():
            if not (name in games or self._may_declare_game(name)) or not isinstance(path, str):
                raise InputError(f"{SETTINGS}: {name} must be a path in quotes, for one of {', '.join(sorted(games))}")
            originals[name] = self.root / Path(path.replace("\\", "/")).expanduser()
        return originals

    def _may_declare_game(self, name: str) -> bool:
        """A file that has failed, or has not been loaded, may be the only one that knows of a game."""
        if self.is_whole or self.broken_files:
            return bool(self.broken_files)
        quoted = [f'"{name}"'.encode(), f"'{name}'".encode()]
        return any(each in self.sources.read(file) for file in self.sources.case_files for each in quoted)


def _cases_held_by(module: ModuleType) -> Iterator[Case]:
    """Yield the cases that a module's variables hold, by themselves or in a list, tuple or dict."""
    for value in vars(module).values():
        if isinstance(value, Case):
            yield value
        elif isinstance(value, dict):
            yield from (item for item in value.values() if isinstance(item, Case))
        elif isinstance(value, list | tuple):
            yield from (item for item in value if isinstance(item, Case))
