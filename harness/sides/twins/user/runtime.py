"""What rewritten code calls. Each operation does what Python would, keeps terms where it can, and vets what it meets.

A short branch is merged by *trying* both of its ways. While a way is only being tried, anything that could have an
effect raises `_Abandoned` instead, and the branch's condition is then decided after all.
"""

from __future__ import annotations

import functools
import operator
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from ....declare.calls import Calls
from ....numbers import EeFloat, Float32
from ....symbolic import Symbolic, bounds, negate, terms
from ....symbolic.integer import HIGHEST_POWER
from ....symbolic.path import active_path
from ....world.symbolic.views import SymbolicArray, SymbolicFlags, identical
from ....world.views import View
from ....world.world import World
from ...freed import UsedAfterFree
from ..sites import Line
from ..work import STATEMENT, Meter
from . import containers
from .callees import CACHE, Callee, Function, known_callee, pinning
from .choices import UNMERGED, merged, truth_of, type_of
from .followed import FollowedDict, FollowedSet
from .kinds import (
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
from .stand_ins import UNPROVABLE
from .syntax import Definition

Way = Callable[[], Any]
"""Evaluates one way of a branch."""

_MOST_CALLS_TRIED = 32
"""Trying a way is given up once it has called this many of the user's functions, since it may recurse without end."""
_LONGEST_SHIFT_TRIED = 256
_HARMLESS_PRIVATE = frozenset(
    {"_replace", "_asdict", "_fields", "_make", "__init__", "__post_init__", "__name__", "__setattr__", "__members__"}
)
_NUMBERS = (int, bool, float, EeFloat, Float32)
_REUSED = (View, World, Calls)
"""An ordinary side uses the same objects of these classes in world after world."""
_UNSET = object()
_IN_PLACE: dict[str, Callable[[Any, Any], Any]] = {
    **{"Add": operator.iadd, "Sub": operator.isub, "Mult": operator.imul, "Div": operator.itruediv},
    **{"FloorDiv": operator.ifloordiv, "Mod": operator.imod, "Pow": operator.ipow, "MatMult": operator.imatmul},
    **{"LShift": operator.ilshift, "RShift": operator.irshift},
    **{"BitAnd": operator.iand, "BitOr": operator.ior, "BitXor": operator.ixor},
}


class _Abandoned(BaseException):
    """A way of a branch cannot be tried without an effect."""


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

    def refuse(self, what: str) -> None:
        """Note an obstacle at the line that is running."""


class Runtime:
    """Rewritten code has the one instance as a constant. With no inspector, it only does what Python would."""

    truth = staticmethod(truth_of)
    new_set = staticmethod(FollowedSet)
    new_dict = staticmethod(FollowedDict)
    plain = staticmethod(containers.pinned)
    counting = staticmethod(containers.counting)

    def __init__(self) -> None:
        self.inspector: Inspector | None = None
        self.meter: Meter | None = None
        self.line: Line | None = None
        """The line that is running."""
        self._calls_left: int | None = None
        """It is None unless a way is being tried."""
        self._assigned: Any = None

    def _refuse(self, what: str) -> None:
        if self.inspector:
            self.inspector.refuse(what)

    def _vet(self, value: object) -> None:
        if self.inspector and type(value) not in SCALARS:
            self.inspector.vet(value)

    def _has_effect(self) -> None:
        if self._calls_left is not None:
            raise _Abandoned

    # Places.

    def enter(self, definition: Definition) -> None:
        """Begin one of the user's functions."""
        if self._calls_left is not None:
            self._calls_left -= 1
            if self._calls_left < 0 or not definition.is_straight:
                raise _Abandoned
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
                self._has_effect()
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
        if not callee.is_pure:
            self._has_effect()
        if callee.takes_function is not None or self._calls_left is not None:
            return functools.partial(self._call_with_care, callee)
        return callee.function

    def _unknown(self, function: Any) -> Function:
        self._has_effect()
        if not callable(function):
            return function  # type: ignore[no-any-return]
        self._refuse(f"a call of {name_of(function)}")
        return next((stand_in for real, stand_in in UNPROVABLE.items() if real is function), None) or pinning(function)

    def _call_with_care(self, callee: Callee, /, *arguments: Any, **keywords: Any) -> Any:
        if any(isinstance(argument, Iterator) for argument in (*arguments, *keywords.values())):
            self._has_effect()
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
        return self._holder(value, name)

    def attribute(self, value: Any, name: str) -> Any:
        """Return `value.name`."""
        if type(getattr(type(value), name, None)) is functools.cached_property:
            self._has_effect()
            self.target(value, name)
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
        return getattr(value, name, default)

    def _setattr(self, store: Function, value: Any, name: str, new: Any, /) -> None:
        self._has_effect()
        store(self.target(value, name), name, new)

    # Operators.

    def items(self, container: Any) -> _Items:
        """Return what is subscripted in the place of a container."""
        self._vet(container)
        if hasattr(type(container), "__missing__"):
            self._has_effect()
        return _Items(container)

    def negation(self, value: Any) -> Any:
        """Return `not value`."""
        return negate(truth_of(value))

    def equal(self, left: Any, right: Any) -> Any:
        """Return `left == right`."""
        self._vet(left)
        self._vet(right)
        return containers.equal(left, right)

    def unequal(self, left: Any, right: Any) -> Any:
        """Return `left != right`."""
        if type(left) is tuple and type(right) is tuple:
            return self.negation(self.equal(left, right))
        self._vet(left)
        self._vet(right)
        return left != right

    def identical(self, left: Any, right: Any) -> Any:
        """Return `left is right`."""
        kind = type_of(left)
        if isinstance(left, View | SymbolicFlags) and isinstance(right, View | SymbolicFlags):
            return identical(left, right)
        if kind is not type_of(right):
            return False
        if kind is bool:
            return left == right
        if kind in (*_NUMBERS, bytes, str) or isinstance(left, tuple):
            self._refuse(f"`is` between values of the type {kind.__name__}")
        return left is right

    def contains(self, value: Any, container: Any) -> Any:
        """Return `value in container`."""
        self._vet(value)
        self._vet(container)
        if isinstance(container, Iterator):
            self._has_effect()
        return containers.contains(container, value)

    def in_range(self, value: Any, *limits: Any) -> Any:
        """Return `value in range(*limits)`."""
        if len(limits) > 2 or any(type_of(each) is not int for each in (value, *limits)):
            return self.contains(value, range(*limits))
        start, stop = (0, *limits)[-2:]
        return containers.within(value, start, stop)

    def count(self, count: Any) -> Any:
        """Return the count of a left shift. The test that guards a wild one must not be passed over."""
        if isinstance(count, int) and bounds(count)[1] > _LONGEST_SHIFT_TRIED:
            self._has_effect()
        return count

    def exponent(self, exponent: Any) -> Any:
        """Return the exponent of a power, with the same care."""
        if isinstance(exponent, int) and (isinstance(exponent, Symbolic) or exponent > HIGHEST_POWER):
            self._has_effect()
        return exponent

    def in_place(self, value: Any) -> Any:
        """Return the old value of a name that an operator such as `+=` is about to change."""
        if type_of(value) not in _NUMBERS:
            self._has_effect()
        return value

    def updated(self, old: Any, name: str, operand: Any) -> Any:
        """Return what an operator such as `+=` makes of a value. `name` is that of the operator's syntax."""
        return _IN_PLACE[name](self.in_place(old), operand)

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

    # Branches.

    def _tried(self, condition: Any, attempt: Way) -> Any:
        """Return what an attempt to merge a branch gives, or UNMERGED if the condition is to be decided."""
        path = active_path.get()
        if not isinstance(condition, Symbolic) or path is None:
            return UNMERGED
        if path.holds(condition.term) or path.holds(terms.negate(condition.term)):
            return UNMERGED
        if self._calls_left is not None:
            value = attempt()
            if value is UNMERGED:
                raise _Abandoned
            return value
        line = self.line
        self._calls_left = _MOST_CALLS_TRIED
        try:
            return attempt()
        except (Exception, _Abandoned, UsedAfterFree):
            return UNMERGED
        finally:
            self._calls_left = None
            self.line = path.site = line

    def choice(self, condition: Any, if_true: Way, if_false: Way) -> Any:
        """Return `if_true() if condition else if_false()`, where the condition is a truth."""
        value = self._tried(condition, lambda: merged(condition, if_true(), if_false()))
        if value is not UNMERGED:
            return value
        return if_true() if condition else if_false()

    def conjunction(self, left: Any, right: Way) -> Any:
        """Return `left and right()`."""
        return self.choice(truth_of(left), right, lambda: left)

    def disjunction(self, left: Any, right: Way) -> Any:
        """Return `left or right()`."""
        return self.choice(truth_of(left), lambda: left, right)

    def both(self, left: Any, right: Way) -> Any:
        """Return `left and right()`, where both are truths."""
        value = self._tried(left, lambda: left & right())
        if value is not UNMERGED:
            return value
        return right() if left else False

    def one_of(self, left: Any, right: Way) -> Any:
        """Return `left or right()`, where both are truths."""
        return negate(self.both(negate(left), lambda: negate(right())))

    def for_all(self, values: Any, test: Callable[[Any], Any]) -> Any:
        """Return `all(test(value) for value in values)`, where the test gives a truth."""
        can_read_on = type(values) in (list, tuple, range, bytes, SymbolicArray)
        if not can_read_on:
            self._has_effect()
        holds: Any = True
        for value in values:
            holds = self.both(holds, functools.partial(test, value))
            if not (can_read_on and isinstance(holds, Symbolic)) and not holds:
                return False
        return holds

    def assigns(self, guard: Any, new: Way, old: Way, may_be_unbound: bool) -> bool:
        """Work out what an assignment inside an `if` stores, and say whether to store it. `assigned` then gives it.

        If the assignment can be merged, it is made in every world, and stores the old value unless the guard holds.
        """

        def attempt() -> Any:
            value = new()
            try:
                return merged(guard, value, old())
            except NameError:
                if may_be_unbound:
                    return value
                raise

        value = self._tried(guard, attempt)
        if value is UNMERGED:
            if not guard:
                return False
            value = new()
        self._assigned = value
        return True

    def assigned(self) -> Any:
        """Return the value that `assigns` has just worked out."""
        value, self._assigned = self._assigned, None
        return value

    def old_attribute(self, value: Any, name: str) -> Any:
        """Return `value.name`, if storing it back would change nothing."""
        setter = getattr(getattr(type(value), name, None), "fset", None)
        is_plain_store = isinstance(value, View | World) and type(value).__setattr__ is object.__setattr__
        if is_users_function(setter) or not (is_plain_store and setter):
            raise _Abandoned
        return _storable(self.attribute(value, name))

    def old_item(self, container: Any, key: Any) -> Any:
        """Return `container[key]`, if storing it back would change nothing."""
        if type(container) not in (list, SymbolicArray):
            raise _Abandoned
        return _storable(containers.item(container, key))


def _storable(value: Any) -> Any:
    """A float of the world is left out, since a NaN may not come back with the bits that it had."""
    if type_of(value) not in (int, bool, EeFloat):
        raise _Abandoned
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
        containers.set_item(self._container, key, value)

    def __delitem__(self, key: Any) -> None:
        del self._container[key]


RUNTIME = Runtime()
