"""The places at which a port's decisions are made. None is an `Edge`, so they cannot be taken for the original's."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

from ...support.user_code import line_name


@dataclass(frozen=True)
class Line:
    """A line of the user's Python code."""

    file: str
    line: int

    def __str__(self) -> str:
        return line_name(self.file, self.line)


@dataclass(frozen=True)
class InRebuilt:
    """A place in a rebuilt program."""

    site: Hashable
    """The site as the follower gave it."""
    where: str

    def __str__(self) -> str:
        return self.where
