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


@dataclass(frozen=True)
class Constant:
    """States that the game never changes some data, although its file does not show that.

    The original then reads the file's bytes there, and they stay out of worlds and recordings. For the port to read
    them too, declare a field with `kept()` instead.
    """

    data: str | range
    """The name of a symbol, in which `*` stands for any text, or a range of addresses."""
    why: str

    @property
    def label(self) -> str:
        """What reports call it."""
        if isinstance(self.data, range):
            return f"{self.data.start:#010x} to {self.data.stop:#010x}"
        return self.data

    def covers(self, address: int, symbol: str) -> bool:
        """Say whether this is about a byte, given the name of the symbol that the byte is in."""
        if isinstance(self.data, range):
            return address in self.data
        return re.fullmatch(re.escape(self.data).replace(r"\*", ".*"), symbol) is not None

    def __post_init__(self) -> None:
        if not isinstance(self.data, range) and not (isinstance(self.data, str) and self.data.strip("*")):
            raise InputError(f"Constant takes a symbol's name or a range of addresses, not {self.data!r:.40}")


Exemption = Ignore | Unreached | Library | Distinct | Constant
