"""Two builds of one program, as the user's files have them: their functions, paired and ready to be linked."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from ..image.demangle import demangle, spellings
from ..image.objects.anchors import notice_anchors
from ..image.objects.build import Build, LinkedBuild, Location, location_of
from ..image.objects.debug import DebugInfo
from ..image.objects.digest import digest_of
from ..image.objects.identity import Identity, PiecePair
from ..image.objects.link import Link
from ..image.objects.linked_unit import LinkedUnit
from ..image.objects.listing import Listed, list_functions, pair_functions
from ..image.objects.matching import Matching
from ..image.objects.members import object_files
from ..image.objects.objdiff import read_objdiff
from ..image.objects.opening import Source, open_sources, source_at
from ..image.objects.pieces import Piece
from ..image.objects.reach import Reach, choose_callees
from ..image.objects.scope import Scope
from ..image.symbol_files import read_symbols
from ..image.symbols import file_stem
from ..platforms.base import with_convention
from ..support.errors import InputError
from .pairs import Pair, PairKey

_LIBRARIES_FROM = 2
"""The original is build 0, the rebuilt code is build 1, and the libraries follow."""


@dataclass(frozen=True)
class Inputs:
    """The files of a sweep. Each build is a linked program, an object, an archive or a folder."""

    original: Path
    rebuilt: Path | None = None
    """It is None if `original` is an objdiff.json, which names both builds."""
    machine: str | None = None
    symbols: tuple[Path, ...] = ()
    """Symbol files for the first linked program. If there is none, they give addresses to undefined names."""
    libraries: tuple[Path, ...] = ()
    """Code and data that neither build has."""
    base: int | None = None
    """Where raw code is loaded."""

    def sources(self) -> list[Source]:
        """Return the original, the rebuilt code and the libraries."""
        if self.rebuilt is None:
            return [*read_objdiff(self.original), *map(source_at, self.libraries)]
        return [source_at(path) for path in (self.original, self.rebuilt, *self.libraries)]

    def files(self) -> list[Path]:
        """Return every file that is read. While a build is broken, these are the files that it has so far."""
        named = [path for path in (self.original, self.rebuilt, *self.libraries, *self.symbols) if path is not None]
        found = [path for path in named if not path.is_dir()]
        try:
            found += [member.path for source in self.sources() if isinstance(source, list) for member in source]
        except InputError:
            found += [file for path in named if path.is_dir() for file in object_files(path)]
        return list(dict.fromkeys(found))


class Builds:
    """The original and the rebuilt code. It reads a unit only when one of its functions is asked for."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self._builds = open_sources(inputs.sources(), inputs.machine, inputs.base, inputs.symbols)
        self.platform = self._builds[0].platform
        if self.platform.elf_convention:  # The kind of file then decides where a prototype's values travel.
            self.platform = with_convention(self.platform, self._builds[0].unit(0).convention)
        for build, other in ((self._builds[0], self._builds[1]), (self._builds[1], self._builds[0])):
            if isinstance(build, LinkedBuild):
                build.other = other
        self._addresses: dict[str, int] = {}
        if not any(isinstance(build, LinkedBuild) for build in self._builds):
            self._addresses = {each.name: each.address for path in inputs.symbols for each in read_symbols(path)}
        self._identical: dict[PiecePair, bool] = {}

    # Listing.

    @cached_property
    def _listing(self) -> dict[PairKey, tuple[str, ...]]:
        """Each function, with all the symbols that it has."""
        originals, rebuilts = (list_functions(build) for build in self._builds[:_LIBRARIES_FROM])
        for functions, path in ((originals, self.inputs.original), (rebuilts, self.inputs.rebuilt)):
            if not functions:
                raise InputError(
                    f"{path or self.inputs.original} names no functions: if it has no symbols, give --symbols"
                )
        entries = [_entry(original, rebuilt) for original, rebuilt in pair_functions(originals, rebuilts)]
        units = {unit: place for place, unit in enumerate(dict.fromkeys(key.unit for key, _ in entries))}
        entries.sort(key=lambda entry: units[entry[0].unit])
        counts = Counter(key.name for key, _ in entries)
        seen: Counter[str] = Counter()
        listing = {}
        for key, symbols in entries:
            name = key.name if counts[key.name] == 1 else f"{key.unit}::{key.name}"
            seen[name] += 1
            listing[replace(key, name=name if seen[name] == 1 else f"{name}#{seen[name]}")] = symbols
        return listing

    def functions(self) -> list[PairKey]:
        """Return every function that either build has, unit by unit. No two have the same name."""
        return list(self._listing)

    def select(self, names: Iterable[str]) -> list[PairKey]:
        """Return the functions that a user means, or refuse a name that means none.

        A name is a symbol or a C++ name, perhaps after `unit::`, and may have the wildcards of a shell.
        """
        chosen: set[PairKey] = set()
        for name in names:
            found = [key for key in self._listing if key.name == name] or self._matching(name.replace(" ", ""))
            if not found:
                near = get_close_matches(name, [key.name for key in self._listing], 3)
                hint = f": did you mean {' or '.join(near)}?" if near else ""
                raise InputError(f"neither build has a function {name}{hint}")
            chosen.update(found)
        return [key for key in self._listing if key in chosen]

    def _matching(self, typed: str) -> list[PairKey]:
        by_spelling = defaultdict(list)
        for key, symbols in self._listing.items():
            for spelling in {each for symbol in symbols for each in spellings(symbol)}:
                for prefix in {"", f"{key.unit}::", f"{file_stem(key.unit)}::"}:
                    by_spelling[prefix + spelling].append(key)
        # A C++ name may have stars and brackets of its own, so it is a pattern only if nothing has just that name.
        if typed in by_spelling:
            return by_spelling[typed]
        return [key for spelling, keys in by_spelling.items() if fnmatchcase(spelling, typed) for key in keys]

    # One function.

    def _function(self, location: Location) -> Piece:
        return self._builds[location.build].unit(location.unit).function_at(location.section, location.offset)

    def _scope(self, location: Location) -> Scope:
        build = self._builds[location.build]
        return Scope(build.unit(location.unit), build, self._builds[_LIBRARIES_FROM:], self._addresses)

    def _sides(self, key: PairKey) -> tuple[list[Piece], list[Scope]]:
        """Return each side's function and scope. If one build lacks the function, both sides have the other's."""
        locations = [each for each in (key.original or key.rebuilt, key.rebuilt or key.original) if each is not None]
        scopes = [self._scope(location) for location in locations]
        scopes[0].other, scopes[1].other = scopes[1], scopes[0]
        if locations[0].build == locations[1].build < _LIBRARIES_FROM:
            absent = self._builds[1 - locations[0].build]
            scopes[0].other = scopes[1].other = self._scope(Location(absent.number, 0, 0, 0))
        return [self._function(location) for location in locations], scopes

    def is_identical(self, key: PairKey) -> bool:
        """Whether both builds have the same code, and the same in each constant and static callee that it refers to."""
        functions, scopes = self._sides(key)
        return key.in_original and key.in_rebuilt and Identity(scopes[0], scopes[1], self._identical).holds(*functions)

    def digest(self, key: PairKey) -> str | None:
        """Return text that changes with the code that checking a function may run, if that can be told."""
        functions, scopes = self._sides(key)
        ours, theirs = (digest_of(*each) for each in zip(scopes, functions, strict=True))
        return ours and theirs and ours + theirs

    def open(self, key: PairKey, run: Collection[str] = ()) -> Pair:
        """Link a pair, or refuse it. `run` names callees that are to run for real, beside those that must."""
        functions, scopes = self._sides(key)
        sides = [Reach(scope, function) for scope, function in zip(scopes, functions, strict=True)]
        choose_callees(sides, run)
        return self._link(key, sides)

    def open_whole(self, key: PairKey, also: Iterable[str] = ()) -> Pair:
        """Link a function, and the symbols named in `also`, with all that they lead to. Every callee runs."""
        functions, scopes = self._sides(key)
        sides = [Reach(scope, function, is_whole=True) for scope, function in zip(scopes, functions, strict=True)]
        for name in also:
            for side in sides:
                found = side.scope.unit.find(name) or side.scope.find_own(name)
                if found is not None:
                    side.load(found[0])
        return self._link(key, sides)

    def _link(self, key: PairKey, sides: list[Reach]) -> Pair:
        notice_anchors(sides)
        identity = Identity(sides[0].scope, sides[1].scope, self._identical)
        return Pair(key, Link(Matching(sides, identity, self._base(sides)), self.platform))

    def _base(self, sides: list[Reach]) -> LinkedUnit | None:
        """Choose the linked program whose addresses both sides take. That is the original, if it is one."""
        units = [side.scope.unit for side in sides]
        if sides[1].anchored and not sides[0].anchored and all(isinstance(unit, LinkedUnit) for unit in units):
            units.reverse()  # Only the rebuilt code depends on the order of its variables, so it keeps that order.
        units += [build.unit(0) for build in self._builds[_LIBRARIES_FROM:] if isinstance(build, LinkedBuild)]
        return next((unit for unit in units if isinstance(unit, LinkedUnit)), None)

    def debug(self, location: Location) -> DebugInfo | None:
        """Return the DWARF of one build's function, if it has any."""
        return self._builds[location.build].unit(location.unit).debug(self._function(location))

    def is_library(self, key: PairKey) -> bool:
        """Whether a function comes from a library, and from neither build."""
        return all(each.build >= _LIBRARIES_FROM for each in (key.original, key.rebuilt) if each)

    def is_static(self, key: PairKey) -> bool:
        """Whether either build says that only a function's own file can call it."""
        return any(self._function(each).is_local for each in (key.original, key.rebuilt) if each)

    def is_exported(self, key: PairKey) -> bool:
        """Whether code outside the builds may call a function, as it may a global of an archive or of one object."""
        location = key.original or key.rebuilt
        assert location is not None
        is_whole = self.inputs.rebuilt is None or self.inputs.original.is_dir()
        if isinstance(self._builds[location.build], LinkedBuild) or (is_whole and not self.is_library(key)):
            return False
        return not self._function(location).is_local

    def callers(self, key: PairKey) -> list[PairKey]:
        """Return the original's functions that call a function directly. Each key is that of the original alone."""
        location = key.original or key.rebuilt
        assert location is not None
        callee = self._function(location)
        build: Build = self._builds[location.build]
        return [
            PairKey(demangle(each.name), each.name, each.file, each.size, location_of(each), None)
            for each in build.users(callee)
            if each is not callee and _calls(each, callee)
        ]


def _calls(caller: Piece, callee: Piece) -> bool:
    targets = {reference.target for reference in caller.contents.references if reference.field.is_branch}
    return callee in targets or any(each.kind == "undefined" and each.name in callee.names for each in targets)


def _entry(original: Listed | None, rebuilt: Listed | None) -> tuple[PairKey, tuple[str, ...]]:
    """Return the key of a function, and all its symbols."""
    both = [each for each in (original, rebuilt) if each is not None]
    symbols = tuple(dict.fromkeys(name for each in both for name in each.names))
    symbol = next(name for name in symbols if all(name in each.names for each in both))
    # An object has a name, whereas a linked program may tell only the section that a function is in.
    unit = max((each.unit for each in both), key=lambda unit: bool(unit) and not unit.startswith("."))
    locations = [None if each is None else each.location for each in (original, rebuilt)]
    return PairKey(demangle(symbol), symbol, unit, both[0].size, *locations), symbols


def open_builds(inputs: Inputs) -> Builds:
    """Return the builds, which this process keeps open for as long as their files stay the same."""
    known = _OPEN.get(inputs)
    if known is None or _stamps(known[0]) != known[1]:
        _OPEN.clear()
        # A folder changes when a file is added to it.
        paths = inputs.files()
        folders = [path for path in (inputs.original, inputs.rebuilt) if path is not None and path.is_dir()]
        paths += {path.parent for path in paths if any(map(path.is_relative_to, folders))}
        known = _OPEN[inputs] = paths, _stamps(paths), Builds(inputs)
    return known[2]


_OPEN: dict[Inputs, tuple[list[Path], list[tuple[int, int] | None], Builds]] = {}


def _stamps(paths: Iterable[Path]) -> list[tuple[int, int] | None]:
    stamps: list[tuple[int, int] | None] = []
    for path in paths:
        try:
            status = path.stat()
            stamps.append((status.st_mtime_ns, status.st_size))
        except OSError:
            stamps.append(None)
    return stamps
