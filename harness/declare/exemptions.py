"""What a case may leave unchecked. Each exemption has a reason, which every report shows."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from ..support.errors import InputError


@dataclass(frozen=True)
class Ignore:
    """Leaves a field, a call or one of a call's arguments uncompared. `*` stands for any one index or name."""

    what: str
    why: str
    against: Literal["original", "stand-in"] | None = None
    """Only against this kind. A recording counts as what it was made from."""

    def __post_init__(self) -> None:
        if not re.match(r"\w", self.what):
            raise InputError(f"Ignore({self.what!r}) must start with the name of a field or a call")

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(re.escape(self.what).replace(r"\*", r"\w+") + r"($|[.\[+ ])")


@dataclass(frozen=True)
class Unreached:
    """Exempts one branch direction from coverage. `diff` prints these ready to paste."""

    where: str
    direction: str
    code: str
    """The hash of the routine that it is in. For any other code, the exemption does not apply."""
    why: str


@dataclass(frozen=True)
class Library:
    """Exempts a whole callee from coverage: one that the port replaces rather than follows, such as division."""

    routine: str
    why: str


Exemption = Ignore | Unreached | Library
