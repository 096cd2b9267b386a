"""The object through which a port calls its hooks. A subclass declares them too, so that mypy checks each call."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ..support.errors import InputError
from .hook import Hook

W = TypeVar("W", covariant=True)


class Calls(Generic[W]):
    """The callees of a case, as its port calls them.

    Subclass `Calls[YourWorld]`, mark each callee with `@skipped`, `@followed` or `@drawn`, and pass the class as the
    case's `hooks`. An attribute that holds a ready-made hook, such as an `Allocator`, counts too.
    """

    def __init__(self, world: W, bound_hooks: Mapping[str, Callable[..., Any]]) -> None:
        # The hooks hide the declarations in the class, so that the port's call goes straight to the side's function.
        vars(self).update({"world": world, **bound_hooks})

    if TYPE_CHECKING:  # It is a plain attribute, which nobody is to assign to.

        @property
        def world(self) -> W:
            """The world that is being run."""
            ...


class ListedCalls(Calls[Any]):
    """The callees of a case whose hooks are a plain list."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"the case has no hook named {name}")


@dataclass(frozen=True)
class MethodHook:
    """A decorated method of a `Calls` class. It becomes a hook once the class that the case uses is known."""

    make: Callable[[type[Calls[Any]], str], Hook]
    """Makes the hook, given that class and the method's name."""

    def __call__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("an answer or a generator cannot call a hook: only the port and `@followed` methods can")


def hooks_of(calls: type[Calls[Any]]) -> list[Hook]:
    """Return the hooks that a class declares or inherits. A subclass replaces one by using its name again."""
    members: dict[str, object] = {}
    for base in reversed(calls.__mro__):
        members.update(vars(base))
    if "world" in members:
        raise InputError(f"{calls.__name__}.world is the world itself, so give that attribute another name")
    hooks = []
    for name, member in members.items():
        if isinstance(member, MethodHook):
            hooks.append(member.make(calls, name))
        elif isinstance(member, Hook):
            renamed = copy(member)
            renamed.name = name
            hooks.append(renamed)
    return hooks
