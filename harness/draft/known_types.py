"""Describes a project's own layouts as C types, so that a draft treats them as it does those of a header."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..declare.params import ByValue, Number, Param, Pointed, data, out, ref
from ..header.model import CArray, CNumber, CPointer, CType, Member, Record
from ..platforms.base import Platform
from ..world.fixed_array import Array
from ..world.pointers import Pointer
from ..world.scalars import Float, Int, bits
from ..world.structs import Layout, Struct
from ..world.types import Type

_DRAFTED_NAME = re.compile(r"field_[0-9a-f]+")


class ProjectClass(NamedTuple):
    """A Struct class that a module of the project's `cases/` declares."""

    module: str
    name: str
    layout: Layout[Any]


def values_in_cases() -> Iterator[tuple[str, str, object]]:
    """Yield each global of the loaded modules of `cases/`, with its module and its name.

    Python lists a module once it has been run to its end, so the one that has made a value comes first.
    """
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] == "cases":
            for name, value in vars(module).items():
                yield module_name, name, value


class KnownTypes:
    """Goes from layouts to C types, and back to the classes that a draft can build on."""

    def __init__(self, platform: Platform, replaced_module: str) -> None:
        """No draft may import from `replaced_module`, since that is the one to be written."""
        self._platform = platform
        self._types: dict[Type[Any], CType] = {}
        self._layouts: dict[int, Layout[Any]] = {}
        self._homes: dict[Any, tuple[str, str]] = {}
        for module, name, value in values_in_cases():
            is_layout = isinstance(value, type) and issubclass(value, Struct) and value is not Struct
            if is_layout and module != replaced_module and isinstance(value, type):
                self._homes.setdefault(value, (module, name))

    def of(self, type: Type[Any]) -> CType:
        """Return the C type that has the same bytes as one of the project's."""
        type = type.bound(self._platform)
        if type not in self._types:
            self._types[type] = self._new(type)
        return self._types[type]

    def _new(self, type: Type[Any]) -> CType:
        if isinstance(type, Int):
            return CNumber(type.size, 1, "signed" if type.low else "unsigned")
        if isinstance(type, Float):
            return CNumber(type.size, 1, "float")
        if isinstance(type, Pointer):
            return CPointer(type.size, 1, lambda: self._pointee(type.target))
        if isinstance(type, Array):
            return CArray(type.size, 1, self.of(type.element), type.length)
        if not isinstance(type, Layout):
            return CType(type.size, 1)
        members = [self._member(step.removeprefix("."), offset, part) for step, offset, part in type.parts]
        record = Record(type.size, 1, "" if _is_drafted(type) else type.name, False, members)
        self._layouts[id(record)] = type
        return record

    def _pointee(self, target: Type[Any]) -> CType:
        """A pointer to one number has an array of one for its target, which says nothing of a length."""
        return self.of(target.element if isinstance(target, Array) and target.length == 1 else target)

    def _member(self, name: str, offset: int, type: Type[Any]) -> Member:
        if isinstance(type, bits):
            return Member(name, self.of(type), type.count, start_bit=8 * offset + type.first)
        return Member(name, self.of(type), start_bit=8 * offset)

    def of_param(self, param: Param | None) -> CType | None:
        """Return the C type of a parameter or a result of one of the project's hooks, if it tells one."""
        if isinstance(param, Number | ByValue):
            return self.of(param.type)
        if isinstance(param, ref | Pointed):
            return self.of(param.pointer)
        if isinstance(param, data | out):
            return self.of(Pointer(param.type))
        return None

    def class_for(self, type: CType | None) -> ProjectClass | None:
        """Return the project's class for a struct. That of a header's struct is the one with its name and size."""
        if not isinstance(type, Record) or not type.tag:
            return None
        own = self._layouts.get(id(type))
        for cls, (_, name) in self._homes.items():
            if cls is own.cls if own else type.tag in (name, cls.__name__):
                # A draft's subclass has the name of the class that it builds on, and adds nothing to it.
                namesakes = [each for each in cls.__mro__ if each in self._homes and each.__name__ == cls.__name__]
                base = namesakes[-1]
                layout = base._layout.bound(self._platform)
                if isinstance(layout, Layout) and layout.size == type.size:
                    return ProjectClass(*self._homes[base], layout)
        return None


def _is_drafted(layout: Layout[Any]) -> bool:
    """Say whether a class is still as some draft has left it, so that it knows no more than a new one."""
    return all(_DRAFTED_NAME.fullmatch(name) for name in layout.fields)
