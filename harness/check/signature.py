"""What failures with one cause have in common, so that they can be counted and reported together."""

from __future__ import annotations

from enum import StrEnum
from typing import NamedTuple


class Failure(StrEnum):
    """The ways in which a world can fail. Each value says it in words, for a world that is not explained further."""

    HALT = "the original could not go on"
    HIDDEN_INPUT = "the original depends on something that the world does not declare"
    PORT_STOPPED = "the port did not finish"
    WORKER_DIED = "the port ends its process"
    TWO_ANSWERS = "the port gives two answers for one world: it keeps state, or depends on something outside the world"
    FRAMES = "one side has ended and the other goes on"
    EVENT = "a call or a draw differs"
    FIELD_AT_CALL = "a field differs at a skipped call"
    FIELD = "a field or the result differs"


class Signature(NamedTuple):
    """A kind of failure, and the words that tell one cause of that kind from another."""

    failure: Failure
    what: str = ""
    where: str = ""
