"""Finds all of the user's functions and data that a case can reach, and watches the data for changes."""

from __future__ import annotations

import collections
import functools
import operator
import sys
import types
from collections.abc import Iterable, Iterator
from typing import Any

from .callees import CACHE
from .kinds import MUTABLE, SCALARS, is_users_class, is_users_function, is_users_module, name_of, unwrapped

_DECLARATIONS = ("harness.world", "harness.hooks", "harness.declare.calls", "harness.libc.hook")
"""Objects from these modules may hold the user's functions, as a range holds a `lambda pick:`."""
_ABSENT = object()


def _is_reserved(name: str) -> bool:
    """Say whether a name is Python's own, or that of an enum's bookkeeping."""
    return name.startswith("_") and name.endswith("_")


def attributes_of(value: Any) -> dict[str, Any]:
    """Return the attributes that an object, a class or a module holds itself."""
    found = dict(getattr(value, "__dict__", ()))
    if not isinstance(value, type | types.ModuleType):
        for cls in type(value).__mro__:
            for name, slot in vars(cls).items():
                if type(slot) is types.MemberDescriptorType and not _is_reserved(name):
                    held = getattr(value, name, _ABSENT)
                    if held is not _ABSENT:
                        found[name] = held
    return found


class _Watched:
    """Something of the user's that can change, with a copy of what it holds."""

    def __init__(self, holder: Any, name: str) -> None:
        self.holder = holder
        self.name = name
        self._held = self._contents()

    def _contents(self) -> list[Any]:
        """Return the members of a container, or each key or name followed by its value."""
        holder = self.holder
        if isinstance(holder, types.CellType):
            return cell_contents(holder)
        if isinstance(holder, dict):
            return [each for pair in dict.items(holder) for each in pair]
        if isinstance(holder, MUTABLE):
            return list(holder)
        return [each for pair in attributes_of(holder).items() if not _is_reserved(pair[0]) for each in pair]

    def has_changed(self) -> bool:
        now = self._contents()
        return len(now) != len(self._held) or not all(map(operator.is_, now, self._held))

    def restore(self) -> None:
        holder, held = self.holder, self._held
        pairs = zip(held[::2], held[1::2], strict=False)
        if isinstance(holder, types.CellType):
            holder.cell_contents = held[0] if held else None
        elif isinstance(holder, dict):
            holder.clear()
            for key, value in pairs:
                holder[key] = value
        elif isinstance(holder, MUTABLE):
            holder.clear()
            (holder.update if isinstance(holder, set) else holder.extend)(held)  # type: ignore[union-attr]
        else:
            self._restore_attributes(dict(pairs))

    def _restore_attributes(self, held: dict[str, Any]) -> None:
        holder = self.holder
        base: Any = type if isinstance(holder, type) else object
        now = attributes_of(holder)
        for name in now.keys() - held.keys():
            if not _is_reserved(name):
                base.__delattr__(holder, name)
        for name, value in held.items():
            if now.get(name, _ABSENT) is not value:
                base.__setattr__(holder, name, value)


def cell_contents(cell: types.CellType) -> list[Any]:
    """Return the value of a closure's variable, or nothing if it has none yet."""
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


Found = tuple[Any, str, bool]
"""A value, the name by which it was reached, and whether it is the user's own rather than Twinrun's or a library's."""


class Reach:
    """What can be reached from some values. The whole of each of the user's modules counts."""

    def __init__(self, declarations: Iterable[object], values: Iterable[object]) -> None:
        """`declarations` are Twinrun's own objects and the classes that it reads, and `values` are the user's."""
        self.functions: list[types.FunctionType] = []
        self.declared: list[types.FunctionType] = []
        """Those of the functions that are held by one of the declarations, and so are called by Twinrun."""
        self._watched: list[_Watched] = []
        self._caches: list[Any] = []
        self._seen: dict[tuple[int, bool], object] = {}
        self._unlisted: dict[int, _Globals] = {}
        self._modules: list[Found] = []
        self._walk([(each, "", False) for each in declarations])
        self.declared = [function for function in self.functions if (id(function), False) in self._seen]
        self._walk([(each, "a value in the case", True) for each in values])
        while self._modules:
            self._walk([self._modules.pop()])
        self._names = {id(watched.holder): watched.name for watched in self._watched}

    def _walk(self, pending: list[Found]) -> None:
        while pending:
            value, name, is_own = pending.pop()
            if type(value) not in SCALARS and (id(value), is_own) not in self._seen:
                self._seen[id(value), is_own] = value
                pending += self._within(value, name, is_own)

    def _is_new(self, value: object) -> bool:
        return ((id(value), True) in self._seen) != ((id(value), False) in self._seen)

    def _within(self, value: Any, name: str, is_own: bool) -> Iterator[Found]:
        kind = type(value)
        if kind is types.FunctionType:
            yield from self._within_function(value)
        elif isinstance(value, types.ModuleType):
            if is_users_module(value):
                yield from self._attributes(value, value.__name__)
        elif isinstance(value, type):
            yield from self._within_class(value)
        elif isinstance(value, dict | list | tuple | set | frozenset | collections.deque | bytearray) or (
            kind is types.MappingProxyType
        ):
            yield from self._within_container(value, name, is_own)
        else:
            yield from self._within_object(value, name, is_own)

    def _within_function(self, function: types.FunctionType) -> Iterator[Found]:
        is_own = is_users_function(function)
        name = name_of(function)
        if is_own and self._is_new(function):
            self.functions.append(function)
            self._watched.append(_Watched(function, name))
            module = sys.modules.get(function.__globals__.get("__name__", ""))
            if module is not None and vars(module) is function.__globals__:
                self._modules.append((module, "", True))
            else:
                stand_in = self._unlisted.setdefault(id(function.__globals__), _Globals())
                stand_in.__dict__ = function.__globals__
                self._modules.append((stand_in, "", True))
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if is_own:
                self._watched.append(_Watched(cell, f"{variable} in {name}"))
            yield from ((value, f"{variable} in {name}", is_own) for value in cell_contents(cell))
        defaults = [*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]
        yield from ((value, f"a default of {name}", is_own) for value in defaults)
        yield from ((value, f"{name}.{key}", is_own) for key, value in vars(function).items())

    def _within_class(self, cls: type) -> Iterator[Found]:
        if is_users_class(cls) and self._is_new(cls):
            yield from ((base, "", True) for base in cls.__bases__)
            yield from self._attributes(cls, name_of(cls))

    def _attributes(self, holder: Any, name: str) -> Iterator[Found]:
        # Twinrun keeps its own tables in the private attributes of the classes that it derives from.
        is_declaration = isinstance(holder, type) and type(holder).__module__.startswith(_DECLARATIONS)
        self._watched.append(_Watched(holder, name))
        for key, value in attributes_of(holder).items():
            is_ours = is_declaration and key in ("_fields", "_layout", "_declaration")
            if not (isinstance(holder, types.ModuleType | _Globals) and _is_reserved(key)):
                yield value, f"{name}.{key}", not (is_ours or _is_reserved(key)) or callable(value)

    def _within_container(self, container: Any, name: str, is_own: bool) -> Iterator[Found]:
        if is_own and isinstance(container, MUTABLE):
            self._watched.append(_Watched(container, name))
        members = (
            [*container, *container.values()]
            if hasattr(container, "values") and hasattr(container, "keys")
            else container
        )
        if not SCALARS.issuperset(map(type, members)):
            yield from ((member, name, is_own) for member in members)
        yield type(container), "", True
        yield getattr(container, "default_factory", None), name, is_own

    def _within_object(self, value: Any, name: str, is_own: bool) -> Iterator[Found]:
        kind = type(value)
        if kind is _Globals:
            yield from self._attributes(value, value.__dict__.get("__name__", ""))
        elif kind is CACHE:
            self._caches.append(value)
            yield value.__wrapped__, name, is_own
        elif kind is functools.partial:
            yield from ((each, name, is_own) for each in (value.func, *value.args, *value.keywords.values()))
        elif kind is types.MethodType:
            yield from ((each, name, is_own) for each in (value.__func__, value.__self__))
        elif kind is types.BuiltinMethodType:
            yield value.__self__, name, is_own
        elif kind.__module__.startswith(_DECLARATIONS):
            yield from ((each, name, False) for each in attributes_of(value).values())
        elif kind is types.SimpleNamespace or is_users_class(kind):
            yield kind, "", True
            yield from self._attributes(value, name)
        else:
            yield from ((each, name, is_own) for each in unwrapped(value))

    def name_of_lasting(self, value: object) -> str | None:
        """Return the name of a value if it can change and outlives a run, and else None."""
        return self._names.get(id(value))

    def changed(self) -> list[str]:
        """Return the names of the data that is not as it was found."""
        return [watched.name for watched in self._watched if watched.has_changed()]

    def restore(self) -> list[str]:
        """Put the data back as it was found, so that nothing symbolic stays in it. Return the names of what changed."""
        changed = [watched for watched in self._watched if watched.has_changed()]
        for watched in changed:
            watched.restore()
        return [watched.name for watched in changed]

    def cache_misses(self) -> list[int]:
        """Return how often each cache has had to call its function."""
        return [cache.cache_info().misses for cache in self._caches]

    def clear_caches_used_since(self, misses: list[int]) -> None:
        """Empty each cache that has taken something in, since that may be symbolic."""
        for cache, before, now in zip(self._caches, misses, self.cache_misses(), strict=True):
            if now != before:
                cache.cache_clear()


class _Globals:
    """Stands for a module that Python no longer lists, by having its names as attributes."""
