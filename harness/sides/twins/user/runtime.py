"""What rewritten code calls. Each operation does what Python would, keeps terms, and vets what it meets."""

from __future__ import annotations

import functools
import operator
import sys
import types
from collections.abc import Iterator, Sequence
from typing import Any, Protocol

from ....declare.calls import Calls
from ....numbers import EeFloat
from ....symbolic import negate
from ....symbolic.path import active_path
from ....world.symbolic.views import SymbolicArray, SymbolicFlags, identical
from ....world.views import View
from ....world.world import World
from ..sites import Line
from ..work import STATEMENT, Meter
from . import containers
from .branches import NUMBERS, Branches
from .callees import CACHE, Callee, Function, known_callee, pinning
from .choices import truth_of, type_of
from .flags import SymbolicFlag, bitwise_operand
from .followed import FollowedDict, FollowedSet
from .kinds import (
    CHANGING_METHODS,
    SCALARS,
    Followed,
    is_constant,
    is_stand_in,
    is_users_class,
    is_users_function,
    is_users_module,
    name_of,
    present_value,
)
from .nans import doubt_members, doubt_search
from .stand_ins import UNPROVABLE
from .syntax import Definition
from .trials import count_call, has_effect, is_trying

_HARMLESS_PRIVATE = frozenset(
    {"_replace", "_asdict", "_fields", "_make", "__init__", "__post_init__", "__name__", "__setattr__", "__members__"}
)
_REUSED = (View, World, Calls)
"""An ordinary side uses the same objects of these classes in world after world."""
_UNSET = object()


class Inspector(Protocol):
    """Is told of all that the user's code uses."""

    cached_results: dict[Any, Any]
    """What the user's cached functions have returned for plain arguments."""

    def on_entry(self, definition: Definition, names: dict[str, Any]) -> None:
        """Look at a function that is about to run, given its module's names."""

    def is_rewritten(self, function: types.FunctionType) -> bool:
        """Say whether one of the user's functions has its rewritten code."""

    def vet(self, value: object) -> None:
        """Refuse a value that is not of a known kind."""

    def vet_write(self, holder: object) -> None:
        """Refuse a write to something that outlives the run, even one that leaves it as it is."""

    def refuse(self, what: str) -> None:
        """Note an obstacle at the line that is running."""


class Runtime(Branches):
    """Rewritten code has the one instance as a constant. With no inspector, it only does what Python would."""

    truth = staticmethod(truth_of)
    new_set = staticmethod(FollowedSet)
    new_dict = staticmethod(FollowedDict)
    bitwise = staticmethod(bitwise_operand)
    plain = staticmethod(containers.pinned)
    counting = staticmethod(containers.counting)

    def __init__(self) -> None:
        super().__init__()
        self.inspector: Inspector | None = None
        self.meter: Meter | None = None
        self.line: Line | None = None
        """The line that is running."""

    def _refuse(self, what: str) -> None:
        if self.inspector:
            self.inspector.refuse(what)

    def _vet(self, value: object) -> None:
        if self.inspector and type(value) not in SCALARS:
            self.inspector.vet(value)

    def written(self, holder: Any) -> Any:
        """Return something that is about to be changed."""
        if self.inspector:
            self.inspector.vet_write(holder)
        return holder

    # Places.

    def enter(self, definition: Definition) -> None:
        """Begin one of the user's functions."""
        count_call(definition.is_straight)
        self.at(definition.line)
        if self.inspector:
            self.inspector.on_entry(definition, sys._getframe(1).f_globals)

    def at(self, line: Line, value: Any = None) -> Any:
        """Say that a line is running, or is again now that a call has returned this value."""
        self.line = line
        path = active_path.get()
        if path:
            path.site = line
        if self.meter:
            self.meter.spend(STATEMENT)
        return value

    # Calls.

    def callee(self, function: Any) -> Function:
        """Return what is to be called in the place of a function."""
        own = function.__func__ if type(function) is types.MethodType else function
        if is_users_function(own):
            if self.inspector and not self.inspector.is_rewritten(own):
                has_effect()
                self._refuse(f"a call of {name_of(own)}, whose code is not what its file says")
            return function  # type: ignore[no-any-return]
        if type(function) is functools.partial:
            return functools.partial(self.callee(function.func), *function.args, **function.keywords)
        if type(function) is CACHE:
            return functools.partial(self._call_cached, function)
        if function is getattr:
            return self._getattr
        if function is setattr or function is object.__setattr__:
            return functools.partial(self._setattr, function)
        callee = known_callee(function)
        if callee is None:
            return self._unknown(function)
        self._vet(function)
        if getattr(function, "__name__", "") in CHANGING_METHODS:
            self.written(getattr(function, "__self__", None))
        if not callee.is_pure:
            has_effect()
        if callee.takes_function is not None or is_trying():
            return functools.partial(self._call_with_care, callee)
        return callee.function

    def _unknown(self, function: Any) -> Function:
        has_effect()
        if not callable(function):
            return function  # type: ignore[no-any-return]
        self._refuse(f"a call of {name_of(function)}")
        return next((stand_in for real, stand_in in UNPROVABLE.items() if real is function), None) or pinning(function)

    def _call_with_care(self, callee: Callee, /, *arguments: Any, **keywords: Any) -> Any:
        if any(isinstance(argument, Iterator) for argument in (*arguments, *keywords.values())):
            has_effect()
        if callee.takes_function is not None:
            arguments = tuple(
                self.callee(each) if position == callee.takes_function and each is not None else each
                for position, each in enumerate(arguments)
            )
            for name in ("key", "func"):
                if keywords.get(name) is not None:
                    keywords[name] = self.callee(keywords[name])
        return callee.function(*arguments, **keywords)

    def _call_cached(self, cached: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Call a function past its cache. That changes nothing, if only constants go in and come out."""
        key = cached, arguments, tuple(keywords.items()), tuple(map(type, (*arguments, *keywords.values())))
        is_plain = all(type(each) in SCALARS for each in (*arguments, *keywords.values()))
        if is_plain and self.inspector and key in self.inspector.cached_results:
            return self.inspector.cached_results[key]
        result = self.callee(cached.__wrapped__)(*arguments, **keywords)
        if not is_constant((result, *arguments, *keywords.values())):
            self._refuse(f"the cache of {name_of(cached.__wrapped__)}, which holds something that can change")
        elif is_plain and self.inspector:
            self.inspector.cached_results[key] = result
        return result

    # Attributes.

    def _holder(self, value: Any, name: str) -> Any:
        if is_stand_in(value):
            getattr(present_value(value), name)  # It raises for what only the stand-in has.
        elif isinstance(value, Followed):
            getattr(type_of(value), name)
        self._vet(value)
        if name.startswith("_") and name not in _HARMLESS_PRIVATE and not _is_users_attribute(value, name):
            self._refuse(f"the attribute `{name}`")
        return value

    def target(self, value: Any, name: str) -> Any:
        """Return an object whose attribute is about to be stored to."""
        if isinstance(value, _REUSED) and not isinstance(getattr(type(value), name, None), property):
            self._refuse(f"a write to `{name}`, which is no field and outlives the run")
        return self._holder(self.written(value), name)

    def attribute(self, value: Any, name: str) -> Any:
        """Return `value.name`."""
        if type(getattr(type(value), name, None)) is functools.cached_property:
            has_effect()
            self.target(value, name)
        if type(value) is SymbolicFlag:
            if name == "value":
                return value.bits()
            value = value.real()
        line = self.line
        found = getattr(self._holder(value, name), name)
        if line is not None and self.line is not line:  # It was a property.
            self.at(line)
        if not callable(found):
            self._vet(found)
        return found

    def _getattr(self, value: Any, name: str, default: Any = _UNSET, /) -> Any:
        if default is _UNSET:
            return self.attribute(value, name)
        self._refuse("`getattr` with a default")
        return self.attribute(value, name) if hasattr(present_value(value), name) else default

    def _setattr(self, store: Function, value: Any, name: str, new: Any, /) -> None:
        has_effect()
        store(self.target(value, name), name, new)

    # Operators.

    def in_place(self, value: Any) -> Any:
        return self.written(super().in_place(value))

    def items(self, container: Any) -> _Items:
        """Return what is subscripted in the place of a container."""
        self._vet(container)
        if hasattr(type(container), "__missing__"):
            has_effect()
        return _Items(container)

    def negation(self, value: Any) -> Any:
        """Return `not value`."""
        return negate(truth_of(value))

    def equal(self, left: Any, right: Any) -> Any:
        """Return `left == right`."""
        self._vet(left)
        self._vet(right)
        doubt_members(left, right)
        return containers.equal(left, right)

    def unequal(self, left: Any, right: Any) -> Any:
        """Return `left != right`."""
        if type(left) is tuple and type(right) is tuple:
            return self.negation(self.equal(left, right))
        self._vet(left)
        self._vet(right)
        doubt_members(left, right)
        return left != right

    def identical(self, left: Any, right: Any) -> Any:
        """Return `left is right`."""
        kind = type_of(left)
        if isinstance(left, View | SymbolicFlags) and isinstance(right, View | SymbolicFlags):
            return identical(left, right)
        if kind is not type_of(right):
            return False
        if kind is bool or SymbolicFlag in (type(left), type(right)):  # An enum has one object for each value.
            return left == right
        if kind in (*NUMBERS, bytes, str) or isinstance(left, tuple):
            self._refuse(f"`is` between values of the type {kind.__name__}")
        return left is right

    def contains(self, value: Any, container: Any) -> Any:
        """Return `value in container`."""
        self._vet(value)
        self._vet(container)
        if isinstance(container, Iterator):
            has_effect()
        doubt_search(value, container)
        return containers.contains(container, value)

    def in_range(self, value: Any, *limits: Any) -> Any:
        """Return `value in range(*limits)`."""
        if len(limits) > 2 or any(type_of(each) is not int for each in (value, *limits)):
            return self.contains(value, range(*limits))
        start, stop = (0, *limits)[-2:]
        return containers.within(value, start, stop)

    def matched(self, subject: Any) -> Any:
        """Return the subject of a `match` that has `True` or `False` as a pattern, which Python tests with `is`."""
        if type(subject) in (tuple, list):
            members = [self.matched(member) for member in subject]
            return subject if all(map(operator.is_, members, subject)) else type(subject)(members)
        if type_of(subject) is bool:
            return bool(subject)
        if type_of(subject) not in SCALARS:
            self._refuse("a pattern `True` or `False` inside an object")
        return subject

    # What a merged store puts back in the worlds that do not reach it. These are only called in a trial.

    def old_attribute(self, value: Any, name: str) -> Any:
        """Return `value.name`, if storing it back would change nothing."""
        setter = getattr(getattr(type(value), name, None), "fset", None)
        is_plain_store = isinstance(value, View | World) and type(value).__setattr__ is object.__setattr__
        if is_users_function(setter) or not (is_plain_store and setter):
            has_effect()
        return _storable(self.attribute(value, name))

    def old_item(self, container: Any, key: Any) -> Any:
        """Return `container[key]`, if storing it back would change nothing."""
        if type(container) not in (list, SymbolicArray):
            has_effect()
        return _storable(containers.item(container, key))


def _storable(value: Any) -> Any:
    """A float of the world is left out, since a NaN may not come back with the bits that it had."""
    if type_of(value) not in (int, bool, EeFloat):
        has_effect()
    return value


def _is_users_attribute(value: Any, name: str) -> bool:
    """Say whether a private name is one of the user's own, and so is no way into Twinrun's objects or Python's."""
    if name.endswith("__"):
        return False
    if isinstance(value, types.ModuleType):
        return is_users_module(value)
    if isinstance(value, super):
        value = value.__self__  # type: ignore[attr-defined]
    cls = value if isinstance(value, type) else type(value)
    if issubclass(cls, View | World):
        return not hasattr(View, name) and name not in ("_layout", "_blocks") and is_users_class(cls)
    return is_users_class(cls)


class _Items:
    """Subscripts a container."""

    __slots__ = ("_container",)

    def __init__(self, container: Sequence[Any]) -> None:
        self._container: Any = container

    def __getitem__(self, key: Any) -> Any:
        return containers.item(self._container, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        containers.set_item(RUNTIME.written(self._container), key, value)

    def __delitem__(self, key: Any) -> None:
        del RUNTIME.written(self._container)[key]


RUNTIME = Runtime()
