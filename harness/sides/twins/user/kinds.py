"""Says which values, classes and modules are known to treat a symbolic number as they treat a plain one."""

from __future__ import annotations

import abc
import collections
import dataclasses
import enum
import struct
import sys
import types
import typing
from functools import cached_property
from typing import Any

from ....numbers import EeFloat, Float32
from ....support.user_code import is_users
from ....symbolic import Symbolic, SymbolicFloat
from ....world.symbolic.strings import SymbolicBytes, SymbolicText
from .c_numbers import CNumber
from .flags import SymbolicFlag

SYMBOLIC = (Symbolic, SymbolicFloat, SymbolicBytes, SymbolicText)
"""The stand-ins for plain values."""

SCALARS = frozenset(
    {type(None), bool, int, float, str, bytes, range, slice, types.EllipsisType, types.NotImplementedType}
)
DICTIONARIES = (dict, collections.defaultdict, collections.OrderedDict, collections.Counter)
MUTABLE = (list, set, bytearray, collections.deque, *DICTIONARIES)
CONTAINERS = frozenset({tuple, frozenset, types.MappingProxyType, *MUTABLE})

_OTHER_CLASSES = frozenset(
    {
        *(object, super, struct.Struct, abc.ABC, typing.Generic, typing.Protocol, types.SimpleNamespace),
        *(enum.Enum, enum.IntEnum, enum.Flag, enum.IntFlag, enum.StrEnum, enum.ReprEnum),
        *(types.UnionType, types.GenericAlias),
        *map(type, ({}.keys(), {}.values(), {}.items())),
    }
)
_MODULES = frozenset(
    {
        *("math", "struct", "operator", "itertools", "functools", "bisect", "heapq", "copy", "string", "ctypes"),
        *("dataclasses", "enum", "typing", "collections", "collections.abc", "harness", "harness.numbers"),
    }
)
"""A function from one of these is still vetted as it is called."""
_HARNESS_PACKAGES = (
    *("harness.numbers", "harness.world", "harness.declare.calls"),
    *("harness.libc.process", "harness.libc.bios"),
)
_IMMUTABLE_TYPE = 1 << 8
"""The flag of a class that is written in C."""
_METACLASSES = (type, abc.ABCMeta, enum.EnumType, type(typing.Protocol))
CHANGING_METHODS = frozenset(
    {
        *("append", "appendleft", "extend", "extendleft", "insert", "pop", "popleft", "popitem", "remove", "clear"),
        *("sort", "reverse", "rotate", "update", "setdefault", "add", "discard", "subtract", "move_to_end"),
    }
)
"""The methods that change one of Python's own containers."""


class Followed:
    """A stand-in for a container that can change. They are in `followed`."""

    def real(self) -> Any:
        """Pin what it holds, and return the real container that it stands for from now on."""
        raise NotImplementedError


def real(value: Any) -> Any:
    """Return the real container for a `Followed`, and any other value as it is."""
    return value.real() if issubclass(type(value), Followed) else value


def is_stand_in(value: object) -> bool:
    """Say whether a value is a symbolic number or string."""
    return isinstance(value, SYMBOLIC)


def present_value(value: Any) -> Any:
    """Return the plain value that a stand-in has in this world, or any other value as it is. It records nothing."""
    if type(value) is SymbolicFlag:
        return value.flag_class(value.value)
    if isinstance(value, SymbolicText):
        return value.data.value.decode()
    return value.value if is_stand_in(value) else value


def is_constant(value: object) -> bool:
    """Say whether a value is a number, a string or an enum's member, or is made only of such."""
    if isinstance(value, tuple | frozenset):
        return all(map(is_constant, value))
    return type(value) in SCALARS or is_stand_in(value) or isinstance(value, enum.Enum | EeFloat | Float32)


def is_users_module(module: object) -> bool:
    """Say whether a module is a port's or a case's. A folder with no `__init__.py` counts."""
    names = vars(module) if isinstance(module, types.ModuleType) else {}
    places = [names["__file__"]] if names.get("__file__") else list(names.get("__path__", ()))
    return bool(places) and all(is_users(place) and not place.endswith((".so", ".pyd")) for place in places)


def is_users_class(cls: type) -> bool:
    """Say whether a class was written by the user, or derived by Twinrun from one that was."""
    module = sys.modules.get(cls.__module__)
    if module is None:  # Loading a project makes Python forget the modules of the one before.
        return not cls.__flags__ & _IMMUTABLE_TYPE
    return is_users_module(module)


def is_users_function(value: object) -> typing.TypeGuard[types.FunctionType]:
    """Say whether a value is a Python function from one of the user's files."""
    return type(value) is types.FunctionType and is_users(value.__code__.co_filename)


def is_for_ports(defined: Any) -> bool:
    """Say whether a class or a function belongs to the part of Twinrun that ports and cases use."""
    return str(getattr(defined, "__module__", "")).startswith(_HARNESS_PACKAGES)


def is_known_module(module: types.ModuleType) -> bool:
    """Say whether the attributes of a module are constants, or else are vetted as they are used."""
    return is_users_module(module) or module.__name__ in _MODULES or module.__name__.startswith("harness.numbers")


def is_known_class(cls: type) -> bool:
    """Say whether the objects of a class are safe, as long as the user's own methods are."""
    if cls in SCALARS or cls in CONTAINERS or cls in _OTHER_CLASSES or issubclass(cls, (*SYMBOLIC, Followed)):
        return True
    if cls is CNumber or is_for_ports(cls) or cls.__module__ in ("typing", "collections.abc"):
        return True
    if issubclass(cls, BaseException) and cls.__module__ in ("builtins", "struct"):
        return True
    if not is_users_class(cls) or not (type(cls) in _METACLASSES or is_for_ports(type(cls))):
        return False
    return all(map(is_known_class, cls.__bases__))


def unwrapped(member: object) -> list[Any]:
    """Return the functions behind a member of a class."""
    if isinstance(member, property):
        return [function for function in (member.fget, member.fset, member.fdel) if function]
    if isinstance(member, staticmethod | classmethod):
        return [member.__func__]
    if isinstance(member, cached_property):
        return [member.func]
    if isinstance(member, enum.property):
        return [member.fget] if member.fget else []
    return [member]


def implicit_callees(cls: type) -> list[Any]:
    """Return what Python may call for an object of one of the user's classes, with no call in the source."""
    found = []
    for base in filter(is_users_class, cls.__mro__):
        for name, member in vars(base).items():
            functions = unwrapped(member)
            if functions != [member] or (name.startswith("__") and callable(member)):
                found += [each for each in functions if not _is_generated(each)]
    if dataclasses.is_dataclass(cls):
        factories = [field.default_factory for field in dataclasses.fields(cls)]
        found += [factory for factory in factories if factory is not dataclasses.MISSING]
    return found


def _is_generated(function: object) -> bool:
    """Say whether a method is one that `dataclass`, `NamedTuple`, `Enum` or Twinrun itself has made."""
    if type(function) is types.FunctionType:
        return not is_users_function(function)
    if isinstance(function, types.WrapperDescriptorType | types.MethodDescriptorType):
        return True
    return isinstance(function, types.BuiltinFunctionType) and function.__name__ == "__new__"


def name_of(value: object) -> str:
    """Name a module, a class or a function, or else the class of a value."""
    if isinstance(value, types.ModuleType):
        return value.__name__
    if isinstance(value, type | types.FunctionType | types.BuiltinFunctionType | types.MethodType):
        module = getattr(value, "__module__", None)
        return value.__qualname__ if module in (None, "builtins") else f"{module}.{value.__qualname__}"
    return name_of(type(value))
