"""Decides what is called in the place of each callee of the user's code. It works from lists of what is known."""

from __future__ import annotations

import bisect
import collections
import copy
import dataclasses
import enum
import functools
import heapq
import itertools
import math
import operator
import struct
import types
import typing
from collections.abc import Callable
from typing import Any, NamedTuple

from ....symbolic import Symbolic
from ....world.symbolic.strings import SymbolicText
from . import packing
from .containers import lookup, pinned
from .followed import FollowedDict, new_bytearray, new_dict, new_set
from .kinds import (
    CONTAINERS,
    DICTIONARIES,
    is_for_ports,
    is_known_class,
    is_stand_in,
    is_users_class,
    is_users_function,
)
from .nans import doubt_search
from .stand_ins import PURE, member_of

Function = Callable[..., Any]

CACHE = type(functools.cache(len))
"""The class of a function that remembers its results."""

_OPERATORS = (
    "abs add and_ eq floordiv ge gt index inv invert itemgetter le lshift lt mod mul ne neg not_ or_ pos pow rshift "
    "sub truediv truth xor"
)
_TRANSPARENT = frozenset(
    {
        *(list, tuple, frozenset, range, slice, enumerate, zip, reversed, next, any, all, super),
        *(repr, format, hex, bin, oct, chr, ord, issubclass, callable, object, object.__init__),
        *(dict.fromkeys, collections.deque, collections.OrderedDict, collections.Counter, types.SimpleNamespace),
        *(dataclasses.replace, dataclasses.astuple, dataclasses.asdict, copy.copy, copy.deepcopy),
        *(
            typing.cast,
            typing.assert_never,
            struct.calcsize,
            struct.Struct,
            heapq.heappush,
            heapq.heappop,
            heapq.heapify,
        ),
        *(itertools.chain, itertools.chain.from_iterable, itertools.count, itertools.cycle, itertools.islice),
        *(itertools.pairwise, itertools.product, itertools.repeat, itertools.zip_longest, itertools.compress),
        *(itertools.combinations, itertools.permutations),
        *(getattr(operator, name) for name in _OPERATORS.split()),
        *(function for function in vars(math).values() if isinstance(function, types.BuiltinFunctionType)),
    }
)
"""These only move their arguments about, or get at a number through a method that records a decision."""
_HIGHER_ORDER: dict[Any, int | str] = {
    **dict.fromkeys((map, filter, functools.reduce, functools.partial, collections.defaultdict), 0),
    **dict.fromkeys((itertools.starmap, itertools.takewhile, itertools.dropwhile, itertools.filterfalse), 0),
    **dict.fromkeys((itertools.accumulate, itertools.groupby), 1),
    **dict.fromkeys((sorted, min, max, bisect.bisect_left, bisect.bisect_right, bisect.insort_right), "key"),
}
"""The same holds for these, but they call a function that they are given at this position or by this name."""
_PACKING = {"pack": packing.pack, "unpack": packing.unpack, "unpack_from": packing.unpack_from}
_SEARCHING = ("index", "count", "remove")
_DESCRIPTORS = (types.MethodDescriptorType, types.WrapperDescriptorType)
_METHODS = (types.MethodType, types.BuiltinMethodType, types.MethodWrapperType)


class HookFunction:
    """The function through which a port calls one of its hooks in a symbolic run."""

    def __init__(self, function: Function) -> None:
        self._function = function

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self._function(*arguments, **keywords)


class Callee(NamedTuple):
    """What to call in the place of a known function."""

    function: Function
    is_pure: bool = False
    """Whether calling it changes nothing but the iterators that it is given. The user's functions check themselves."""
    takes_function: int | str | None = None
    """The position or the name of an argument that it calls. One named `key` or `func` counts too, if this is set."""


def pinning(function: Function) -> Function:
    """Wrap a function so that it is given no symbolic argument."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        return function(*map(pinned, arguments), **{name: pinned(value) for name, value in keywords.items()})

    return call


def known_callee(function: Any) -> Callee | None:
    """Return what to call for anything but the user's own functions and methods, or None if it is not known."""
    if isinstance(function, (type, types.FunctionType, types.BuiltinFunctionType, *_DESCRIPTORS)):
        listed = _listed(function)
        if listed:
            return listed
    if isinstance(function, type):
        return _constructor(function)
    if isinstance(function, _METHODS) and not isinstance(function.__self__, types.ModuleType | None):
        return _method(function, function.__self__)
    if type(function) is types.FunctionType:
        if is_for_ports(function) and not function.__module__.startswith("harness.world.symbolic"):
            return Callee(function, is_pure=_only_computes(function.__module__))
        return None
    kind = type(function)
    if (
        kind in (HookFunction, operator.itemgetter, typing.NewType)
        or is_for_ports(kind)
        or (is_users_class(kind) and is_known_class(kind))
    ):
        return Callee(function)
    return None


def _only_computes(module: str) -> bool:
    """Say whether a module's functions change nothing. Those of the GTE change the registers that they are given."""
    return module.startswith("harness.numbers") and not module.startswith("harness.numbers.gte")


def _listed(function: Any) -> Callee | None:
    if function in PURE:
        return Callee(PURE[function], is_pure=True, takes_function=_HIGHER_ORDER.get(function))
    if function in _HIGHER_ORDER:
        return Callee(function, takes_function=_HIGHER_ORDER[function])
    if function in _TRANSPARENT:
        return Callee(function, is_pure=function is typing.cast)
    if function in _STAND_INS:
        return Callee(_STAND_INS[function])
    return None


def _as_text(*arguments: Any, **options: Any) -> Any:
    if len(arguments) == 1 and isinstance(arguments[0], SymbolicText):
        return arguments[0]
    return pinning(str)(*arguments, **options)


_STAND_INS: dict[Any, Function] = {
    str: _as_text,
    set: new_set,
    dict: new_dict,
    bytearray: new_bytearray,
    struct.pack_into: packing.pack_into,
    iter: lambda values, /: iter(values),  # With a second argument, it would call the first.
}
"""The stand-ins that have an effect, or whose result can change."""


def _constructor(cls: type) -> Callee | None:
    if not is_known_class(cls) or (cls.__module__.startswith("harness.world.symbolic")):
        return None
    if isinstance(cls, enum.EnumType):
        return Callee(functools.partial(member_of, cls))
    if issubclass(cls, int | float | str | bytes):
        return Callee(pinning(cls))
    return Callee(cls, is_pure=issubclass(cls, tuple) or cls.__module__.startswith("harness.numbers"))


def _search(method: Any, value: Any, /, *bounds: Any) -> Any:
    doubt_search(value, method.__self__)
    return method(value, *bounds)


def _method(method: Any, owner: Any) -> Callee | None:
    name = method.__name__
    kind = owner if isinstance(owner, type) else type(owner)
    if is_users_function(getattr(method, "__func__", None)) or not is_known_class(kind):
        return None
    if isinstance(owner, Symbolic) and name == "to_bytes":
        return Callee(functools.partial(packing.to_bytes, owner), is_pure=True)
    if name == "__setattr__":
        return None
    if is_stand_in(owner) or kind.__module__.startswith("harness.numbers"):
        return Callee(method, is_pure=True)
    if kind is struct.Struct and name in _PACKING:
        return Callee(functools.partial(_PACKING[name], owner.format), is_pure=True)
    if name == "get" and kind is FollowedDict:
        return Callee(method, is_pure=True)
    if name == "get" and (kind in DICTIONARIES or kind is types.MappingProxyType):
        return Callee(functools.partial(lookup, owner), is_pure=True)
    if name in _SEARCHING and issubclass(kind, list | tuple | collections.deque):
        return Callee(functools.partial(_search, method))
    if name == "join" and kind in (bytes, str):
        return Callee(lambda parts, /: method([pinned(part) for part in parts]))
    if kind is struct.Struct or (issubclass(kind, int | float | str | bytes | bytearray) and not is_for_ports(kind)):
        return Callee(pinning(method))
    return Callee(method, takes_function="key" if kind in CONTAINERS and name == "sort" else None)
