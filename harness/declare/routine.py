"""The routine under test: where it is, what it takes and returns, and how often it is called."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .params import as_result

Port = Callable[[Any, Any], Any]
"""Takes the world and the hooks, and returns what the routine returns."""


class Routine:
    """The original's routine, by symbol or address, and the world's fields that are its arguments.

    A field that is a struct or array in memory is passed by its address. `returns` has no default, so
    that a result cannot be forgotten. `registers` names fields that it takes in other registers.
    `into` names a field that keeps the result, for later frames.
    """

    def __init__(
        self,
        where: str | int,
        *arguments: str,
        returns: object,
        registers: Mapping[str, str] | None = None,
        into: str = "",
    ) -> None:
        self.where, self.arguments, self.registers = where, arguments, dict(registers or {})
        self.into = into
        self.result = as_result(returns)


@dataclass(frozen=True)
class Frames:
    """Call the routine once for each element of the field `each`, or that many times if it is a number.

    `first` is a routine and its port to run beforehand, as frame 0. `before(world, element)` changes the
    world ahead of each call, on both sides. The run ends early once `until(result)` holds.
    """

    each: str
    before: Callable[[Any, Any], None] | None = None
    until: Callable[[Any], bool] | None = None
    first: tuple[Routine, Port] | None = None
