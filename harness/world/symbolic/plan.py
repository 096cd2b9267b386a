"""The interface of plans. A plan generates a type within a range as its steps do, and notes the bytes' sources."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any

from ..types import Type
from .generation import Generation, Place
from .picks import SymbolicPick

Words = Iterator[tuple[str, str]]
"""Paths, each with what the place may hold. In these paths, `[]` stands for every element of an array."""


class Maker(Generation):
    """A generation in which the user's code can be given a pick."""

    @abstractmethod
    def with_pick(self, scope: str, code: Callable[[SymbolicPick], object]) -> Callable[[], object]:
        """Return a function that runs some code with a new pick, whose variables are named after `scope`."""


class Plan(ABC):
    """Generates one bound type within one range. It takes exactly the choices that the type's steps take."""

    def __init__(self, type: Type[Any]) -> None:
        self.type = type

    @abstractmethod
    def fill(self, maker: Maker, place: Place, name: str) -> None:
        """Generate an object at a place. Its variables get names that start with `name`."""

    @abstractmethod
    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        """Describe the object's range. `outer` has the pointers that lead to it, which ends a recursive layout."""
