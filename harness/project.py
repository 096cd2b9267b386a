"""Loads a project: a folder with `cases/`, `port/` and perhaps a settings file."""

from __future__ import annotations

import hashlib
import importlib
import sys
import tomllib
import uuid
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from .declare.case import Case, cases_declared_during
from .declare.game import Game
from .declare.program import Program, open_program
from .support.errors import InputError
from .support.user_code import examples, explain_error

__all__ = ["PACKAGES", "SETTINGS", "Project", "examples"]

PACKAGES = ("cases", "port")
SETTINGS = "twinrun.toml"

_OPEN_PROGRAMS = 8


class Project:
    """The cases and games of one project.

    Loading a project makes the packages `cases` and `port` mean its folders, in place of any that were loaded before.

    `replacements` gives code to run in place of some of the project's files. With `may_be_empty`, a project that has
    no cases is accepted. With `may_be_broken`, a file that fails to load is listed in `broken_files`, as long as
    some other file has a case.
    """

    def __init__(
        self,
        root: Path,
        replacements: Mapping[Path, CodeType] | None = None,
        may_be_empty: bool = False,
        may_be_broken: bool = False,
    ) -> None:
        self.root = root.resolve()
        self.cases: dict[str, Case] = {}
        self.games: dict[Game, tuple[str, str]] = {}
        """For each game, a module that has it and its name there. A game.py is preferred."""
        self.broken_files: dict[str, str] = {}
        """Why each file of `cases/` that failed to load did so, by its path within the project."""
        self.load_id = uuid.uuid4().hex
        """Tells this loading of the project from any other, after which its files may have changed."""
        self._open_program = lru_cache(maxsize=_OPEN_PROGRAMS)(open_program)
        self._file_of_case: dict[str, str] = {}

        if not (self.root / "cases").is_dir():
            raise InputError("there is no cases/ folder here: start one with `twinrun init`, or try --examples")
        finder = _Finder(self.root, replacements or {})
        finder.install()
        for file in sorted((self.root / "cases").rglob("*.py")):
            self._load(file.relative_to(self.root), finder)

        if not may_be_broken or not self.cases:
            self._refuse_if_broken()
        if not self.cases and not may_be_empty:
            raise InputError("there are no cases in cases/: write one, or let `twinrun new` do it")

    def _load(self, file: Path, finder: _Finder) -> None:
        """Import one file of `cases/`, and take in its games and cases."""
        if any(part.startswith(".") for part in file.parts):
            return
        name = ".".join(file.with_suffix("").parts).removesuffix(".__init__")
        try:
            module = importlib.import_module(name)
            if module.__file__ != str(self.root / file):
                raise InputError(f"{file.as_posix()} is hidden by the folder of the same name: rename one of them")
        except MemoryError:
            raise
        except (Exception, SystemExit) as error:
            self.broken_files[file.as_posix()] = explain_error(error)
            return
        for variable, value in vars(module).items():
            if isinstance(value, Game) and (value not in self.games or name.endswith(".game")):
                self.games[value] = name, variable
        # A case that no variable holds any longer, as when a second function took its name, was still declared.
        for case in [*_cases_held_by(module), *finder.take_declared()]:
            self._add(case, file.as_posix())

    def _add(self, case: Case, file: str) -> None:
        if case.name not in self.cases:
            self.cases[case.name] = case
            self._file_of_case[case.name] = file
        elif self.cases[case.name] is not case:
            places = " and ".join(dict.fromkeys([self._file_of_case[case.name], file]))
            raise InputError(f"two cases are named {case.name}, in {places}: give each function a name of its own")

    def _refuse_if_broken(self) -> None:
        if self.broken_files:
            raise InputError(next(iter(self.broken_files.values())))

    def select(self, names: Sequence[str]) -> list[Case]:
        """Return the cases with these names, each once. With no names, return them all."""
        for name in names:
            if name in self.cases:
                continue
            self._refuse_if_broken()  # the case is probably in the file that failed to load
            similar = get_close_matches(name, self.cases, 1)
            if similar:
                raise InputError(f"there is no case {name}: did you mean {similar[0]}?")
            raise InputError(f"there is no case {name}: see `twinrun list`")
        return [self.cases[name] for name in dict.fromkeys(names or self.cases)]

    def program(self, game: Game, path: Path) -> Program:
        """Open an original or a stand-in of a game. The cases of one game share the result."""
        return self._open_program(game, path)

    def sources(self) -> list[Path]:
        """List every Python file of the cases and the port."""
        return sorted(file for package in PACKAGES for file in (self.root / package).rglob("*.py"))

    @cached_property
    def fingerprint(self) -> str:
        """A hash that changes with any case or port, but not with the system's line ends."""
        texts = [file.read_bytes().replace(b"\r\n", b"\n") for file in self.sources()]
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
            # A file that failed to load may be the only one that knows of a game.
            is_known = name in games or bool(self.broken_files)
            if not is_known or not isinstance(path, str):
                raise InputError(f"{SETTINGS}: {name} must be a path in quotes, for one of {', '.join(sorted(games))}")
            originals[name] = self.root / Path(path.replace("\\", "/")).expanduser()
        return originals


def _cases_held_by(module: ModuleType) -> Iterator[Case]:
    """Yield the cases that a module's variables hold, by themselves or in a list, tuple or dict."""
    for value in vars(module).values():
        if isinstance(value, Case):
            yield value
        elif isinstance(value, dict):
            yield from (item for item in value.values() if isinstance(item, Case))
        elif isinstance(value, list | tuple):
            yield from (item for item in value if isinstance(item, Case))


class _Finder(MetaPathFinder):
    """Finds the modules of `cases` and `port` in one project's folder, and nowhere else."""

    def __init__(self, root: Path, replacements: Mapping[Path, CodeType]) -> None:
        self._root = root
        self._replacements = replacements
        self._declared: list[Case] = []

    def install(self) -> None:
        """Take the place of the finder of any earlier project, and forget that project's modules."""
        others = [finder for finder in sys.meta_path if not isinstance(finder, _Finder)]
        sys.meta_path[:] = [self, *others]
        for name in list(sys.modules):
            if name.partition(".")[0] in PACKAGES:
                del sys.modules[name]
        if str(self._root) not in sys.path:
            sys.path.append(str(self._root))

    def take_declared(self) -> list[Case]:
        """Return the cases that were declared, by modules that loaded whole, since this was last asked."""
        declared = list(self._declared)
        self._declared.clear()
        return declared

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Say how to load a module of the project. A folder is a package even without `__init__.py`."""
        if name.partition(".")[0] not in PACKAGES:
            return None
        base = self._root.joinpath(*name.split("."))
        for file in (base / "__init__.py", base.with_name(base.name + ".py")):
            if file.is_file():
                loader = _Loader(name, file, self._replacements.get(file), self._declared)
                return spec_from_file_location(name, file, loader=loader)
        if not base.is_dir():
            raise ModuleNotFoundError(f"there is no module {name} in {self._root}", name=name)
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(base)]
        return spec


class _Loader(SourceFileLoader):
    """Runs one file of a project, and adds the cases that it declares to a list."""

    def __init__(self, name: str, file: Path, replacement: CodeType | None, declared: list[Case]) -> None:
        super().__init__(name, str(file))
        self._replacement = replacement
        self._declared = declared

    def get_code(self, fullname: str) -> CodeType:
        """Compile the source. Cached bytecode can outlive an edit made within a second, and pass a stale port."""
        return self._replacement or _compile(Path(self.path).read_bytes(), self.path)

    def exec_module(self, module: ModuleType) -> None:
        """Run the module. If it fails part of the way, none of its cases count."""
        with cases_declared_during() as declared:
            super().exec_module(module)
        self._declared.extend(declared)


@lru_cache(maxsize=512)
def _compile(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)
