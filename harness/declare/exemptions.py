"""What a case may leave unchecked. Each exemption has a reason, which every report shows."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..support.errors import InputError


def _path_pattern(path: str) -> str:
    """Return the regular expression for a path in which `*` stands for any one index or name."""
    return re.escape(path).replace(r"\*", r"\w+")


@dataclass(frozen=True)
class Ignore:
    """Leaves a field, a call or one of a call's arguments uncompared. `*` stands for any one index or name."""

    what: str
    why: str
    against: Literal["original", "stand-in"] | None = None
    """Limits it to one kind of original. A recording counts as the kind that it was made from."""

    def __post_init__(self) -> None:
        if not re.match(r"\w", self.what):
            raise InputError(f"Ignore({self.what!r}) must start with the name of a field or a call")

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        """Matches the path itself, and the paths of everything inside it."""
        return re.compile(_path_pattern(self.what) + r"($|[.\[+ ])")


@dataclass(frozen=True)
class Unreached:
    """Exempts one branch direction from coverage. `diff` prints these ready to paste."""

    where: str
    direction: str
    code: str
    """The hash of the routine that the branch is in. For any other code, the exemption does not apply."""
    why: str


@dataclass(frozen=True)
class Library:
    """Exempts a callee from coverage, with all the code that is reached only through it.

    It is for a routine that the port replaces rather than follows, such as software division.
    """

    routine: str | int
    """Any of its names, or its address."""
    why: str

    @property
    def label(self) -> str:
        """What reports call it."""
        if isinstance(self.routine, int):
            return f"{self.routine:#010x}"
        return self.routine


@dataclass(frozen=True)
class Distinct:
    """States that the game never lets two pointers lead to one object, so that Twinrun does not try it.

    Both are paths, in either order, in which `*` stands for any one index or name.
    """

    first: str
    second: str
    why: str

    def __post_init__(self) -> None:
        for path in (self.first, self.second):
            if not re.match(r"\w", path):
                raise InputError(f"in Distinct, {path!r} must start with the name of a field")

    def covers(self, one: str, other: str) -> bool:
        """Say whether this is about the pointers or objects with these two paths."""
        first = re.compile(_path_pattern(self.first))
        second = re.compile(_path_pattern(self.second))
        if first.fullmatch(one) and second.fullmatch(other):
            return True
        return bool(first.fullmatch(other) and second.fullmatch(one))


Exemption = Ignore | Unreached | Library | Distinct
