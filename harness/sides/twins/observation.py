"""What a twin did with one symbolic world. Values are numbers by path, and pointers are in the original's terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ...machine.base import Edge
from ...machine.lift.records import Direction, JunkPart
from ...symbolic import Number
from ..observation import Stop

Values = dict[str, Number]

ABSENT = -(1 << 64)
"""Stands for a value that a side does not have, such as a field behind a null pointer. No field can hold it."""


class Stored(NamedTuple):
    """A place that a side has stored to."""

    number: Number
    earlier: Callable[[], Number]
    """Returns what the place held before. Like any read, that may put decisions on the current path."""
    in_game: bool = True
    """Whether it is in the game's memory, where a skipped routine could read it."""


@dataclass
class State:
    """The memory at a skipped call, or at the end of a frame."""

    fields: dict[str, Stored]
    """The fields that may have changed since the run's previous state."""
    blocks: Values
    """All that is in the allocated blocks which can be reached."""
    strays: dict[str, Stored] = field(default_factory=dict)
    """Each byte outside the fields that has been stored to so far. Only the end of a frame has these."""


@dataclass
class SymbolicEvent:
    """A call of a hooked routine, or a draw."""

    name: str
    values: Values
    """Its arguments, by paths that start with its name."""
    state: State | None = None
    result: Values = field(default_factory=dict)
    """Its result. That is kept apart, because a parameter may be named `result` too."""


@dataclass
class SymbolicFrame:
    """One call of the routine under test."""

    events: list[SymbolicEvent] = field(default_factory=list)
    result: Values = field(default_factory=dict)
    state: State | None = None
    """It is None if the frame was not finished."""


@dataclass
class SymbolicObservation:
    """All that one twin did with one world. Its length is the number of frames, an unfinished one included."""

    frames: list[SymbolicFrame] = field(default_factory=list)
    stop: Stop | None = None
    is_cut_short: bool = False
    """Whether the run was left unfinished because its work ran out. That is no stop of the side's own."""
    work: int = 0
    """What the run has cost, in units of about a millisecond that do not depend on the host."""
    junk: dict[str, JunkPart] = field(default_factory=dict)
    """What each variable for junk stands for, by its name."""

    # For machine code.
    is_machine_code: bool = False
    edges: list[Edge] = field(default_factory=list)
    """The edges that were taken."""
    directions: list[Direction] = field(default_factory=list)
    """The edges in merged code, taken or not."""
    summarised: set[int] = field(default_factory=set)
    """The code pointers to the routines that were replaced by a term."""

    def __len__(self) -> int:
        return len(self.frames)

    def numbers(self) -> Iterator[tuple[str, Number]]:
        """Yield the path and the number of every argument, result and store."""
        for frame in self.frames:
            for event in frame.events:
                yield from event.values.items()
                yield from event.result.items()
                yield from _numbers_in(event.state)
            yield from frame.result.items()
            yield from _numbers_in(frame.state)


def _numbers_in(state: State | None) -> Iterator[tuple[str, Number]]:
    if state:
        for path, stored in (state.fields | state.strays).items():
            yield path, stored.number
        yield from state.blocks.items()
