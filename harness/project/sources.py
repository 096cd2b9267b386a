"""The Python files of a project as text: which there are, and which import which. Nothing here runs them."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import decode_source, find_spec
from pathlib import Path
from typing import NamedTuple

from ..support.user_code import is_users

PACKAGES = ("cases", "port")

# This also matches within strings and comments. A file too many does no harm, and parsing would be far slower.
_IMPORT = re.compile(
    r"\b(?:from[ \t]*(?P<module>[.\w]+)[ \t]*)?\bimport\b[ \t]*(?P<names>\((?:[^)#]|#[^\n]*\n)*\)|[^\n#;]*)"
)
_IMPORTED_NAME = re.compile(r"([\w.]+|\*)(?:\s+as\s+(\w+))?")
_IMPORTS_BY_COMPUTED_NAME = (b"import_module", b"__import__", b"sys.modules", b"pkgutil", b"runpy", b"exec(")


class Import(NamedTuple):
    """One name of an import statement that leads to the user's own code."""

    bound: str
    """The name that it binds, or "*"."""
    files: list[str]
    """The modules that it runs, each after the packages that it is in."""


class Sources:
    """Reads each file once, so that all that is said of a file is said of the same bytes. A file is its whole path."""

    def __init__(self, root: Path) -> None:
        self.root = str(root)
        self.read = cache(self._read)
        """Returns a file's bytes, or none if it cannot be read."""
        self.imports = cache(self._imports)
        """Returns the user's own files that a file imports anywhere, even within a function."""
        self._module_file = cache(self._find_module_file)
        self._folder_above = cache(self._find_folder_above)
        self._names_in = cache(_names_in)

    @cached_property
    def case_files(self) -> list[str]:
        """The modules in `cases/`, in the order in which they are loaded."""
        return self._files_in("cases")

    @cached_property
    def all_files(self) -> list[str]:
        """The modules of the cases and of the port."""
        return self.case_files + self._files_in("port")

    def _files_in(self, package: str) -> list[str]:
        found = []
        for folder, folders, names in os.walk(os.path.join(self.root, package)):
            folders[:] = [name for name in folders if not name.startswith(".")]
            found += [folder + os.sep + name for name in names if name.endswith(".py") and not name.startswith(".")]
        return sorted(found, key=lambda file: file.split(os.sep))

    def short(self, file: str) -> str:
        """Write a path from the project's folder if it is inside it, and in the same way on every system."""
        return file.removeprefix(self.root + os.sep).replace(os.sep, "/")

    def is_in(self, file: str, package: str) -> bool:
        """Say whether a file is in `cases/` or in `port/`."""
        return file.startswith(self.root + os.sep + package + os.sep)

    @staticmethod
    def _read(file: str) -> bytes:
        try:
            with open(file, "rb", buffering=0) as opened:
                return opened.read()
        except OSError:
            return b""

    def text(self, file: str) -> str:
        """Return a module's text, with Python's own line ends. It is empty if Python could not read it either."""
        try:
            return decode_source(self.read(file))
        except (SyntaxError, ValueError):
            return ""

    # Imports.

    def imports_by_computed_name(self, file: str) -> bool:
        """Say whether a file may import modules that its text does not name."""
        return any(word in self.read(file) for word in _IMPORTS_BY_COMPUTED_NAME)

    def _imports(self, file: str) -> list[str]:
        return self.imported_by(file, self.text(file))

    def imported_by(self, file: str, text: str) -> list[str]:
        """Return the files that are run for the sake of some of a file's text, the file's own packages included."""
        found = self.files_of(self._package_of(file))
        for each in self.imports_in(file, text):
            found += each.files
        return list(dict.fromkeys(found))

    def imports_in(self, file: str, text: str) -> Iterator[Import]:
        """Yield the imports of the user's own code that some of a file's text has."""
        end = text.find("\ndef ", text.rfind("import"))  # searching the rest of a long module would take time
        for statement in _IMPORT.finditer(text[: end if end > 0 else None].replace("\\\n", " ")):
            parent = self._absolute(statement["module"], file) if statement["module"] else []
            if parent and not self._folder_above(parent[0]):
                continue
            for name, alias in _IMPORTED_NAME.findall(re.sub("#.*", "", statement["names"])):
                parts = parent + name.split(".")
                files = self.files_of(parts)
                # With `import port`, the text can use `port.walking` once any other module has imported that.
                bound = parts if parent or alias else parts[:1]
                files += self._mentioned_within(parent if name == "*" else bound, text)
                if files:
                    yield Import(alias or name.partition(".")[0], files)

    def _package_of(self, file: str) -> list[str]:
        if any(self.is_in(file, package) for package in PACKAGES):
            return self.short(file).split("/")[:-1]
        parts: list[str] = []
        folder = os.path.dirname(file)
        while "__init__.py" in self._names_in(folder) and os.path.basename(folder):
            folder, name = os.path.split(folder)
            parts.insert(0, name)
        if not parts and file.startswith(self.root + os.sep):  # a folder is a package even without `__init__.py`
            return self.short(file).split("/")[:-1]
        return parts

    def _absolute(self, module: str, file: str) -> list[str]:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        if name == module:
            return parts
        package = self._package_of(file)
        return package[: len(package) - (len(module) - len(name) - 1)] + parts

    def files_of(self, parts: list[str]) -> list[str]:
        """Return the files of the module with this dotted name, and of the packages that it is in."""
        above = self._folder_above(parts[0]) if parts else None
        if above is None:
            return []
        found = (self._module_file(os.sep.join([above, *parts[:end]])) for end in range(1, len(parts) + 1))
        return [file for file in found if file]

    def _mentioned_within(self, package: list[str], text: str) -> list[str]:
        above = self._folder_above(package[0]) if package else None
        if above is None or package[-1] not in self._names_in(os.sep.join([above, *package[:-1]])):
            return []
        stems = {name.removesuffix(".py") for name in self._names_in(os.sep.join([above, *package]))}
        found = []
        for stem in sorted(stems.intersection(re.findall(r"\w+", text))):
            found += self.files_of([*package, stem]) + self._mentioned_within([*package, stem], text)
        return found

    def _find_module_file(self, path: str) -> str | None:
        folder, name = os.path.split(path)
        if name in self._names_in(folder) and "__init__.py" in self._names_in(path):
            return path + os.sep + "__init__.py"
        for ending in (".py", *EXTENSION_SUFFIXES):
            if name + ending in self._names_in(folder):
                return path + ending
        return None

    def _find_folder_above(self, name: str) -> str | None:
        """Return the folder in which a module of the top level is, unless it is Python's, Twinrun's or a library's."""
        if name in PACKAGES:
            return self.root
        if name in sys.stdlib_module_names or name == "harness" or not name.isidentifier():
            return None
        with suppress(ImportError, ValueError):
            spec = find_spec(name)
            place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
            if place and os.path.isabs(place) and is_users(place):
                return os.path.dirname(place)
        return None

    def closure(self, files: Iterable[str]) -> list[str]:
        """Return these files, and all that they import by way of one another."""
        found = dict.fromkeys(files)
        pending = list(found)
        while pending:
            file = pending.pop()
            for imported in self.imports(file):
                if imported not in found:
                    found[imported] = None
                    pending.append(imported)
        return list(found)


def _names_in(folder: str) -> frozenset[str]:
    try:
        return frozenset(os.listdir(folder))
    except (OSError, ValueError):
        return frozenset()
