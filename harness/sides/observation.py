"""All that one side did with one world, by name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, Protocol

from ..world.image import WorldImage
from ..world.scalars import as_number
from ..world.types import Plain


@dataclass
class Event:
    """A hooked call or a draw."""

    name: str
    is_draw: bool
    arguments: dict[str, Plain]
    value: Plain
    site: str
    position: int = field(default=0, compare=False)
    """Among its frame's events, before any were ignored."""

    def number(self, argument: str) -> float:
        """An argument's value, for a case's picture."""
        return as_number(self.arguments[argument]) or 0


@dataclass
class Frame:
    """One call of the routine."""

    result: Plain
    events: list[Event]
    changes: dict[str, Plain]
    """The fields that differ from the frame before."""
    strays: dict[str, str]
    """The words outside all fields that do, in hex, with ".." for a byte that did not change."""
    places: dict[str, range] = field(default_factory=dict)
    """The addresses of what changed, where the side knows them."""


@dataclass(frozen=True)
class Stop:
    """Why a side did not get to the end of its last frame."""

    cause: str
    site: str = ""
    address: int | None = None
    traceback: str = ""
    slow: bool = False
    """Whether it ran until it was stopped."""


class Observation(ABC):
    stop: Stop | None = None
    raw: list[Any] | None = None
    """For each frame, a cheap value that is equal between two observations only if the frames are."""
    reached = 0
    """A mask of the edges taken, for the machine that took them to read."""
    without_junk: list[Any] | None = None
    """As `raw`, for only the results, events and declared fields."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def frame(self, index: int) -> Frame: ...


class Side(Protocol):
    def observe(self, world: WorldImage) -> Observation:
        """The world is left as it was."""
