"""Hooks written as the methods of a class, so that an editor completes them and mypy checks each call.

The decorators here only translate a method into the plain hooks of `harness.hooks`.
"""

from __future__ import annotations

import dis
import inspect
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar, cast

from ..hooks import Call, Hook, Rng
from ..support.errors import InputError

W = TypeVar("W", covariant=True)
Method = TypeVar("Method", bound=Callable[..., Any])

_IDLE_OPERATIONS = {"RESUME", "NOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST"}


class Calls(Generic[W]):
    """The callees of a case, as its port calls them.

    Subclass `Calls[YourWorld]`, mark each callee with `@skipped`, `@followed` or `@drawn`, and pass the class as the
    case's `hooks`. An attribute that holds a ready-made hook, such as an `Allocator`, counts too. A case whose hooks
    are a plain list is given an instance of this class itself.
    """

    def __init__(self, world: W, bound_hooks: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self._world = world
        # These hide the declarations in the class, so that the port's call goes straight to the side's function.
        vars(self).update(bound_hooks or {})

    @property
    def world(self) -> W:
        """The world that is being run."""
        return self._world

    if not TYPE_CHECKING:  # mypy would otherwise accept any misspelt name

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(f"the case has no hook named {name}")


def hooks_of(calls: type[Calls[Any]]) -> list[Hook]:
    """Return the hooks that a class declares or inherits. A subclass replaces one by using its name again."""
    members: dict[str, object] = {}
    for base in reversed(calls.__mro__):
        members.update(vars(base))
    hooks: list[Hook] = []
    for name, member in members.items():
        if isinstance(member, _Declaration):
            hooks.append(member.hook(calls, name))
        elif isinstance(member, Hook):
            renamed = copy(member)
            renamed.name = name
            hooks.append(renamed)
    return hooks


@dataclass(frozen=True)
class _Declaration:
    """A decorated method. It becomes a hook once the class that the case uses is known."""

    method: Callable[..., Any]
    make: Callable[[type[Calls[Any]], str], Call]

    def hook(self, calls: type[Calls[Any]], name: str) -> Call:
        if name == "world":
            raise InputError(f"{calls.__name__}.world is the world itself, so give that hook another name")
        hook = self.make(calls, name)
        declared = [key for key, _ in hook.passed]
        taken = list(inspect.signature(self.method).parameters)[1:]
        if taken != declared:
            raise InputError(
                f"{calls.__name__}.{name} takes ({', '.join(taken)}), "
                f"and its decorator declares that the port passes ({', '.join(declared)})"
            )
        return hook

    def __call__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError(f"{self.method.__name__} is a hook, which only the port and `@followed` methods can call")


def _does_nothing(method: Callable[..., Any]) -> bool:
    """Say whether a method's body is only `...`, `pass` or a docstring."""
    return all(step.opname in _IDLE_OPERATIONS and not _loads_a_value(step) for step in dis.get_instructions(method))


def _loads_a_value(step: dis.Instruction) -> bool:
    return step.opname.endswith("_CONST") and step.argval is not None


def _given_the_world(method: Callable[..., Any], calls: type[Calls[Any]]) -> Callable[..., Any]:
    """Turn a method into a function of the world and the arguments, which is what a plain hook takes."""

    def with_world(world: object, *arguments: object) -> Any:
        return method(calls(world), *arguments)

    return with_world


def skipped(routine: str | int, /, **declared: Any) -> Callable[[Method], Method]:
    """Mark a callee that does not run. Its calls are logged, and the method's body answers them on both sides.

    `declared` holds its parameters in the original's order, and any option of `Call`, such as `returns`.
    """

    def decorate(method: Method) -> Method:
        def make(calls: type[Calls[Any]], name: str) -> Call:
            answer = None
            # A callee that returns a pointer may well answer None, so only a hook with no result goes unanswered.
            if declared.get("returns") is not None or not _does_nothing(method):
                answer = _given_the_world(method, calls)
            return Call(routine, name=name, answer=answer, **declared)

        return cast(Method, _Declaration(method, make))

    return decorate


def followed(routine: str | int, /, **declared: Any) -> Callable[[Method], Method]:
    """Mark a callee that runs for real in the original, and is logged. The method's body is the port's version."""

    def decorate(method: Method) -> Method:
        def port(world: object, calls: Calls[Any], *arguments: object) -> Any:
            return method(calls, *arguments)

        def make(calls: type[Calls[Any]], name: str) -> Call:
            return Call(routine, name=name, port=port, **declared)

        return cast(Method, _Declaration(method, make))

    return decorate


def drawn(routine: str | int, /, **declared: Any) -> Callable[[Method], Method]:
    """Mark a random number generator. The game's own runs, the method's body is the port's, and each draw is logged."""

    def decorate(method: Method) -> Method:
        def make(calls: type[Calls[Any]], name: str) -> Call:
            return Rng(routine, name=name, port=_given_the_world(method, calls), **declared)

        return cast(Method, _Declaration(method, make))

    return decorate
