"""Works out from a project's text alone how little of it has to run for some of its cases."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator

from ..support.excerpts import Cutting, Excerpt, words_in
from .sources import Sources

_FEWEST_DEFINITIONS_TO_CUT = 60
"""A shorter module costs little, so it runs whole and shows any fault that it has."""
_KINDS_TO_CUT = {"cases": ("def", "class", "decorated", "constant"), "port": ("def",)}
"""Of a port, only plain functions are left out. Defining one does nothing that the rest could notice."""
_LOOKS_AT_ITS_OWN_NAMES = re.compile(r"\b(?:globals|vars|locals|dir|eval|exec)\(|__getattr__|__dict__|__subclasses__")
_REGISTERS_CLASSES = ("__init_subclass__", "__set_name__", "__class_getitem__", "metaclass")


def likely_homes(sources: Sources, names: Collection[str]) -> Iterator[list[str]]:
    """Yield the files of `cases/` that may declare cases of these names: the likeliest, and then some more."""
    choices = b"|".join(re.escape(name.encode(errors="replace")) for name in names)
    # A caller's hook often has the name of the callee's case, but is a method.
    defining = re.compile(rb"def\s+(?:%b)\s*\((?!\s*self\b)" % choices)
    yield [file for file in sources.case_files if defining.search(sources.read(file))]
    quoting = re.compile(rb"""["'](?:%b)["']""" % choices)
    yield [
        file
        for file in sources.case_files
        if defining.search(sources.read(file))
        or quoting.search(sources.read(file))
        or os.path.basename(file).removesuffix(".py") in names
    ]


class Narrowing:
    """The files that some cases need, and an excerpt of each of those that is long."""

    def __init__(self, sources: Sources, homes: Collection[str], names: Collection[str], uncut: Collection[str]):
        """`uncut` has the files that are to run whole, however long they are."""
        self._sources = sources
        self._uncut = uncut
        self._cuttings: dict[str, Cutting | None] = {}
        """Each file that is needed. It has None if it runs whole."""
        self._words = {"cases": set(names), "port": set[str]()}
        """The names that the modules of each package may be asked for."""
        self._whole: set[str] = set()
        self.excerpts: dict[str, Excerpt] = {}
        for file in homes:
            self._add(file)
        while self._widen():
            pass

    @property
    def files(self) -> list[str]:
        """The files that are needed."""
        return list(self._cuttings)

    def _add(self, file: str) -> None:
        text = self._sources.text(file)
        if any(word in text for word in _REGISTERS_CLASSES):  # then defining any class may have an effect
            self._uncut = {*self._uncut, *self._sources.case_files}
            for other in [each for each in self._cuttings if self._package(each) == "cases"]:
                self._run_whole(other)
        package = self._package(file)
        is_long = text.count("\ndef ") + text.count("\nclass ") >= _FEWEST_DEFINITIONS_TO_CUT
        if is_long and package and file not in self._uncut:
            self._cuttings[file] = Cutting(text, _KINDS_TO_CUT[package])
        else:
            self._run_whole(file)

    def _package(self, file: str) -> str:
        return next((package for package in _KINDS_TO_CUT if self._sources.is_in(file, package)), "")

    def _run_whole(self, file: str) -> None:
        self._cuttings[file] = None
        self.excerpts.pop(file, None)

    def _widen(self) -> bool:
        """Add all that the code which is kept so far needs. Return whether that was anything."""
        before = self._size()
        for file in list(self._cuttings):
            if cutting := self._cuttings[file]:
                if not cutting.need(self._words[self._package(file)]) and file in self.excerpts:
                    continue
                self.excerpts[file] = cutting.excerpt()
                if _LOOKS_AT_ITS_OWN_NAMES.search(self.excerpts[file].text):
                    self._run_whole(file)
                else:
                    self._take_in(file, self.excerpts[file].text)
            elif file not in self._whole:
                self._whole.add(file)
                self._take_in(file, self._sources.text(file))
        return self._size() != before

    def _size(self) -> tuple[int, ...]:
        return len(self._cuttings), len(self._whole), len(self.excerpts), *map(len, self._words.values())

    def _take_in(self, file: str, text: str) -> None:
        words = words_in(text)
        self._words["port"] |= words
        if self._package(file) != "port":  # a port's functions have the names of cases, but do not mean them
            self._words["cases"] |= words
        for imported in self._sources.imported_by(file, text):
            if imported not in self._cuttings:
                self._add(imported)
