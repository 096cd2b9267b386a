"""One build of a program: a linked file, or a set of objects. Only a few of its units are in memory at a time."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import OrderedDict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from ...platforms.base import Platform
from ...support import files
from ..elf_rows import KINDS
from ..image import Image
from ..symbols import SymbolKind
from .elf_object import ElfObject
from .linked_unit import LinkedUnit
from .members import Member
from .object_unit import ObjectUnit
from .pieces import Piece
from .unit import Target, Unit

_UNITS_KEPT = 48


class Location(NamedTuple):
    """Where a function is, in terms that another process can use."""

    build: int
    unit: int
    section: int
    offset: int


class Build(ABC):
    """The units of one build, which are loaded when they are asked for."""

    def __init__(self, number: int, platform: Platform, unit_count: int) -> None:
        self.number = number
        self.platform = platform
        self.unit_count = unit_count
        # A unit stays the same object for as long as any of its pieces is in use, as pieces are compared by identity.
        self._in_use: WeakValueDictionary[int, Unit] = WeakValueDictionary()
        self._recent: OrderedDict[int, Unit] = OrderedDict()

    def unit(self, index: int) -> Unit:
        """Return one of its units."""
        unit = self._in_use.get(index)
        if unit is None:
            unit = self._in_use[index] = self._load(index)
            unit.numbers = self.number, index
        self._recent[index] = unit
        self._recent.move_to_end(index)
        if len(self._recent) > _UNITS_KEPT:
            self._recent.popitem(last=False)
        return unit

    def functions(self) -> Iterator[Piece]:
        """Yield each of its functions once."""
        for index in range(self.unit_count):
            yield from self.unit(index).functions()

    @abstractmethod
    def _load(self, index: int) -> Unit: ...

    @abstractmethod
    def find(self, name: str) -> Target | None:
        """Return the global that it defines under a name."""

    @abstractmethod
    def symbol_kinds(self) -> Mapping[str, SymbolKind]:
        """Return what its files say that each name is, where they do."""

    @abstractmethod
    def users(self, function: Piece) -> Iterator[Piece]:
        """Yield the functions that may call one of its own."""


class ObjectBuild(Build):
    """A set of objects. A global that several define is the first one's, unless that is weak or common."""

    def __init__(self, number: int, platform: Platform, members: Sequence[Member]) -> None:
        super().__init__(number, platform, len(members))
        self._members = members

    def _load(self, index: int) -> Unit:
        member = self._members[index]
        return ObjectUnit(member.name, str(member), member.read(), self.platform, member.renames)

    @cached_property
    def _index(self) -> _Index:
        index = _Index({}, {}, {})
        fallbacks: dict[str, int] = {}
        for number, member in enumerate(self._members):
            with files.parsing(member):
                symbols = ElfObject(member.read(), member, self.platform).symbols
            for own_name, row in symbols:
                name = member.renames.get(own_name, own_name)
                if row.type in KINDS:
                    index.kinds[name] = KINDS[row.type]
                if not row.section:
                    index.users.setdefault(name, []).append(number)
                elif row.is_weak or row.section in self.platform.linking.COMMON_SECTIONS:
                    fallbacks.setdefault(name, number)
                elif not row.is_local:
                    index.definers.setdefault(name, number)
        return index._replace(definers=fallbacks | index.definers)

    def find(self, name: str) -> Target | None:
        """Return the global that one of its objects defines under a name."""
        index = self._index.definers.get(name)
        return None if index is None else self.unit(index).find(name)

    def symbol_kinds(self) -> Mapping[str, SymbolKind]:
        """Return the kinds of the symbols that have a type."""
        return self._index.kinds

    def users(self, function: Piece) -> Iterator[Piece]:
        """Yield the functions of its own object, and of those that use one of its names."""
        numbers = [location_of(function).unit]
        if not function.is_local:
            numbers += [number for name in function.names for number in self._index.users.get(name, ())]
        for number in dict.fromkeys(numbers):
            yield from self.unit(number).functions()


class _Index(NamedTuple):
    """What the symbol tables of some objects say, without the objects."""

    definers: dict[str, int]
    users: dict[str, list[int]]
    kinds: dict[str, SymbolKind]


class LinkedBuild(Build):
    """A linked program. Its first unit has the overlays in memory that clash with none, and each other has one more."""

    def __init__(self, number: int, image: Image, paths: Sequence[Path]) -> None:
        """`paths` are the program's file and its symbol files."""
        overlays = [area.name for area in image.overlays.values() if area.can_run and area.segments]
        self._overlays = ["", *(name for name in overlays if name not in image.loaded_overlays)]
        super().__init__(number, image.platform, len(self._overlays))
        self._image = image
        self._paths = paths
        self.other: Build | None = None
        """The build that it is compared with, which tells what its symbols are if its own files do not."""

    def _load(self, index: int) -> Unit:
        image = self._image.with_overlays([self._overlays[index]]) if index else self._image
        return LinkedUnit(self._paths[0].name, image, self._paths, self.other.symbol_kinds() if self.other else {})

    def functions(self) -> Iterator[Piece]:
        """Yield the functions that are always in memory, and then those of each overlay."""
        yield from self.unit(0).functions()
        for index, overlay in enumerate(self._overlays[1:], 1):
            area = self._image.overlays[overlay]
            yield from (piece for piece in self.unit(index).functions() if area.holds(piece.offset))

    def find(self, name: str) -> Target | None:
        """Return what has a name while no overlay is chosen."""
        return self.unit(0).find(name)

    def symbol_kinds(self) -> Mapping[str, SymbolKind]:
        """Return the kinds of the symbols that have one."""
        return {each.name: each.kind or "code" for each in self._image.symbols if each.kind or each.mode}

    @cached_property
    def _callers(self) -> dict[int, list[Location]]:
        """Where the functions are that call each address. This reads all the code once, and keeps none of it."""
        callers: dict[int, list[Location]] = {}
        for function in self.functions():
            references = function.load(function).references
            for address in {each.target.offset for each in references if each.field.is_branch}:
                callers.setdefault(address, []).append(location_of(function))
        return callers

    def users(self, function: Piece) -> Iterator[Piece]:
        """Yield the functions that call its address."""
        for location in self._callers.get(function.offset, ()):
            yield self.unit(location.unit).function_at(location.section, location.offset)


def location_of(function: Piece) -> Location:
    """Return where a function is that some unit defines."""
    assert isinstance(function.unit, Unit)
    return Location(*function.unit.numbers, function.section, function.offset)
