"""Makes Python import `cases` and `port` from one project's folder."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import lru_cache
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType

from ..declare.case import Case, cases_declared_during
from ..support.excerpts import Excerpt, note_running
from ..support.user_code import is_users
from .sources import PACKAGES, Sources


class Finder(MetaPathFinder):
    """Finds the modules of `cases` and `port` in one project's folder, and nowhere else.

    For each file, it runs the code in `replacements`, or else the excerpt in `excerpts`, or else the whole source.
    """

    def __init__(self, sources: Sources, replacements: Mapping[Path, CodeType], excerpts: Mapping[str, Excerpt]):
        self.sources = sources
        self.replacements = {str(file): code for file, code in replacements.items()}
        self.excerpts = {file: excerpt for file, excerpt in excerpts.items() if file not in self.replacements}
        self.declared: list[tuple[Case, str]] = []
        """The cases that modules have declared, each with that module's file. A module that failed adds none."""
        self.badly_cut: set[str] = set()
        """The files whose excerpts have turned out not to stand for them."""
        self._root = Path(sources.root)
        self._modules_before: set[str] = set()

    def install(self) -> None:
        """Take the place of the finder of any earlier project, and forget that project's modules."""
        for finder in [each for each in sys.meta_path if isinstance(each, Finder)]:
            sys.meta_path.remove(finder)
            finder._forget_helpers()
        sys.meta_path.insert(0, self)
        for name in list(sys.modules):
            if name.partition(".")[0] in PACKAGES:
                del sys.modules[name]
        self._modules_before = set(sys.modules)

    def _forget_helpers(self) -> None:
        """Forget the modules that the project has imported from beside `cases/`, as they may have been edited."""
        for name in sys.modules.keys() - self._modules_before:
            file = getattr(sys.modules[name], "__file__", None) or ""
            is_beside = Path(file).is_relative_to(self._root / name.partition(".")[0]) or (
                Path(file) == self._root / f"{name}.py"
            )
            if is_beside and is_users(file) and name.partition(".")[0] not in self._modules_before:
                del sys.modules[name]

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Say how to load a module of the project. A folder is a package even without `__init__.py`."""
        if name.partition(".")[0] not in PACKAGES:
            return None
        base = self._root.joinpath(*name.split("."))
        for file in (base / "__init__.py", base.with_name(base.name + ".py")):
            if file.is_file():
                return spec_from_file_location(name, file, loader=_Loader(name, str(file), self))
        if not base.is_dir():
            raise ModuleNotFoundError(f"there is no module {name} in {self._root}", name=name)
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(base)]
        return spec


class _Loader(SourceFileLoader):
    """Runs one file of a project, and tells its finder which cases the file declares."""

    def __init__(self, name: str, file: str, finder: Finder) -> None:
        super().__init__(name, file)
        self._finder = finder
        self._excerpt = finder.excerpts.get(file)

    def get_code(self, fullname: str) -> CodeType:
        """Compile the source. Cached bytecode can outlive an edit made within a second, and pass a stale port."""
        source = self._finder.sources.read(self.path) or Path(self.path).read_bytes()  # this raises the reason
        note_running(self.path, source, self._excerpt)
        if self.path in self._finder.replacements:
            return self._finder.replacements[self.path]
        return _compile(self._excerpt.text if self._excerpt else source, self.path)

    def exec_module(self, module: ModuleType) -> None:
        """Run the module. If it fails part of the way, none of its cases count."""
        if self._excerpt:
            self._finder.badly_cut.add(self.path)  # a cut may go through a statement, and the excerpt then fails
        with cases_declared_during() as declared:
            super().exec_module(module)
        self._finder.declared += [(case, self.path) for case in declared]
        if self._excerpt and self._excerpt.rest_only_binds(vars(module)):
            self._finder.badly_cut.remove(self.path)
            _complete_on_demand(module, self.path, self._excerpt)


def _complete_on_demand(module: ModuleType, file: str, excerpt: Excerpt) -> None:
    """Run the rest of a module if it is asked for more than its importers' text has shown, as by `import *`."""

    def look_up(name: str) -> object:
        if name in excerpt.names_left_out or name == "__all__":
            del vars(module)["__getattr__"]
            note_running(file, b"", None)
            with cases_declared_during():
                exec(_compile(excerpt.rest, file), vars(module))
            return getattr(module, name)
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = look_up


@lru_cache(maxsize=512)
def _compile(source: bytes | str, path: str) -> CodeType:
    return compile(source, path, "exec", dont_inherit=True)
