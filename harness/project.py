"""A folder with `cases/` and `port/`, and perhaps settings."""

from __future__ import annotations

import hashlib
import importlib
import sys
import tomllib
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cached_property, lru_cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from .declare.case import Case
from .declare.game import Game
from .support.errors import InputError
from .support.user_code import examples, explain_error

__all__ = ["PACKAGES", "SETTINGS", "Project", "examples"]

PACKAGES = ("cases", "port")
SETTINGS = "twinrun.toml"


@lru_cache(maxsize=512)
def _compile(source: bytes, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)


class _Loader(SourceFileLoader):
    """Never uses cached bytecode, which can outlive an edit made within a second and pass a stale port."""

    replacement: CodeType | None = None

    def get_code(self, fullname: str) -> CodeType:
        return self.replacement or _compile(Path(self.path).read_bytes(), self.path)


class _Finder(MetaPathFinder):
    def __init__(self, root: Path, replacements: Mapping[Path, CodeType]) -> None:
        self._root, self._replacements = root, replacements

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name.partition(".")[0] not in PACKAGES:
            return None
        base = self._root.joinpath(*name.split("."))
        for file in (base / "__init__.py", base.with_name(base.name + ".py")):
            if file.is_file():
                loader = _Loader(name, str(file))
                loader.replacement = self._replacements.get(file)
                return spec_from_file_location(name, file, loader=loader)
        if not base.is_dir():
            raise ModuleNotFoundError(f"there is no module {name} in {self._root}", name=name)
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(base)]
        return spec


class Project:
    """Loading one makes `cases` and `port` mean its folders, in place of any loaded before."""

    def __init__(
        self, root: Path, replacements: Mapping[Path, CodeType] | None = None, may_be_empty: bool = False
    ) -> None:
        self.root = root = root.resolve()
        if not (root / "cases").is_dir():
            raise InputError("there is no cases/ folder here: start one with `twinrun init`, or try --examples")
        sys.meta_path[:] = [
            _Finder(root, replacements or {}),
            *(f for f in sys.meta_path if not isinstance(f, _Finder)),
        ]
        for name in [name for name in sys.modules if name.partition(".")[0] in PACKAGES]:
            del sys.modules[name]
        if str(root) not in sys.path:
            sys.path.append(str(root))
        self.cases: dict[str, Case] = {}
        self.games: dict[Game, tuple[str, str]] = {}
        """A module that has each game, and the game's name there. A game.py comes first."""
        for file in sorted((root / "cases").rglob("*.py")):
            parts = file.relative_to(root).with_suffix("").parts
            if not any(part.startswith(".") for part in parts):
                self._collect(_import(".".join(parts).removesuffix(".__init__")))
        if not self.cases and not may_be_empty:
            raise InputError("there are no cases in cases/: write one, or let `twinrun new` do it")

    def _collect(self, module: ModuleType) -> None:
        for name, game in vars(module).items():
            if isinstance(game, Game) and (game not in self.games or module.__name__.endswith(".game")):
                self.games[game] = module.__name__, name
        for case in vars(module).values():
            if isinstance(case, Case) and self.cases.setdefault(case.name, case) is not case:
                raise InputError(f"two cases are named {case.name}; one is in {module.__name__}")

    def select(self, names: Sequence[str]) -> list[Case]:
        for name in names:
            if name not in self.cases:
                near = get_close_matches(name, self.cases, 1)
                raise InputError(
                    f"there is no case {name}: " + (f"did you mean {near[0]}?" if near else "see `twinrun list`")
                )
        return [self.cases[name] for name in dict.fromkeys(names or self.cases)]

    def sources(self) -> list[Path]:
        return sorted(file for package in PACKAGES for file in (self.root / package).rglob("*.py"))

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any case or port, but not with the system's line ends."""
        texts = (file.read_bytes().replace(b"\r\n", b"\n") for file in self.sources())
        return hashlib.sha256(b"\0".join(texts)).hexdigest()[:16]

    @cached_property
    def originals(self) -> dict[str, Path]:
        """Each game's original, by the game's name, from the settings."""
        file = self.root / SETTINGS
        if not file.is_file():
            return {}
        try:
            settings = tomllib.loads(file.read_text("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{SETTINGS}: {error} (a Windows path goes in 'single quotes')") from None
        originals = settings.pop("originals", {})
        games = {game.name for game in (*self.games, *(case.game for case in self.cases.values()))}
        if settings or not isinstance(originals, dict):
            raise InputError(f"{SETTINGS} has one table, [originals], and nothing else")
        for name, path in originals.items():
            if name not in games or not isinstance(path, str):
                raise InputError(f"{SETTINGS}: {name} must be a path in quotes, for one of {', '.join(sorted(games))}")
        return {name: self.root / Path(path.replace("\\", "/")).expanduser() for name, path in originals.items()}


def _import(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        raise InputError(explain_error(error)) from error
