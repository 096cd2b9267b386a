"""The routine under test: where it is, what it takes and returns, and how often it is called."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ..platforms.convention import Convention
from ..support.errors import InputError
from .params import as_result, checked_reason

Port = Callable[[Any, Any], Any]
"""A function that takes the world and the hooks, and returns what the routine returns."""
REST_UNUSED = 'rest_unused="why the rest of the result need not be compared"'


def checked_convention(convention: object, owner: str | int) -> Convention | None:
    """Return the `convention=` of a routine or a hook, or raise InputError if it is not one."""
    if convention is None or isinstance(convention, Convention):
        return convention
    name = owner if isinstance(owner, str) else f"{owner:#010x}"
    raise InputError(f"the convention of {name} is {convention!r:.40}: give a Convention, such as AAPCS or AGBCC")


class Routine:
    """The original's routine, by symbol or address, and the world's fields that are its arguments.

    A struct or an array that is in the game's memory is passed by its address. A struct that is `given` is passed by
    value. `returns` has no default, so that a result cannot be forgotten.
    """

    def __init__(
        self,
        where: str | int,
        *arguments: str,
        returns: object,
        registers: Mapping[str, str] | None = None,
        into: str = "",
        rest_unused: str = "",
        convention: Convention | None = None,
    ) -> None:
        self.where = where
        self.arguments = arguments
        self.result = as_result(returns)
        self.registers = dict(registers or {})
        """The fields that it takes outside its convention, by the name of their register."""
        self.into = into
        """The field that keeps the result for later frames. It is empty if none does."""
        self.rest_unused = checked_reason(rest_unused, REST_UNUSED)
        """The reason why bits of the result that callers use are left out of `returns`, if there is one."""
        self.convention = checked_convention(convention, where)
        """Its own calling convention. With None, it has the game's."""


@dataclass(frozen=True)
class Frames:
    """Says that the routine is called many times in one world. Each call is a *frame*."""

    each: str
    """The name of a field. There is a frame for each of its elements, or that many frames if it is a number."""
    before: Callable[[Any, Any], None] | None = None
    """A function of the world and the element. It changes the world ahead of each frame, on both sides."""
    until: Callable[[Any], bool] | None = None
    """A function of a frame's result. The run ends early once it returns true."""
    first: tuple[Routine, Port] | None = None
    """A routine and its port to run once beforehand, as frame 0."""

    def __post_init__(self) -> None:
        if not isinstance(self.each, str):
            raise InputError(
                f"Frames takes the name of a field, not {self.each!r:.40}: "
                'add one such as `count = given(u32, 300)` to the world, and write Frames("count")'
            )
