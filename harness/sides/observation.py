"""The interface between the sides and the checker.

A *side* is one of the two things that are compared: machine code, a recording, a Python port or a native port.
It turns a world into an *observation*, which is all that the side did with that world.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..support.errors import HaltKind, InputError
from ..support.misfit import Misfit
from ..world.image import WorldImage
from ..world.scalars import as_number
from ..world.types import Plain


@dataclass
class Event:
    """A call of a hooked routine, or a draw from a random number generator."""

    name: str
    is_draw: bool
    arguments: dict[str, Plain]
    value: Plain
    site: str
    """Where the call was made: a place in the machine code, or a file and a line."""
    position: int = field(default=0, compare=False)
    """Its index among its frame's events, before any were ignored."""
    stores: dict[str, Plain] | None = None
    """What a skipped routine could have read: the fields in the game's memory that have changed, by path.

    A field has changed if it differs from what it was at the frame's previous event that has `stores`, or else at
    the frame's start. This is None if the fields were not taken at this event.
    """

    def number(self, argument: str) -> float:
        """Return the value of an argument as a number, for a case's picture."""
        return as_number(self.arguments[argument]) or 0


@dataclass
class Frame:
    """What a side did in one call of the routine under test."""

    result: Plain
    """The result. That of a struct is a dictionary of its members, by paths such as "y" or "corner.x"."""
    events: list[Event]
    changes: dict[str, Plain]
    """The fields that differ from the frame before, by path."""
    strays: dict[str, str]
    """The changed words outside all fields. Each is in hex, with ".." for a byte that did not change."""
    places: dict[str, range] = field(default_factory=dict)
    """The addresses of what changed, where the side knows them."""


@dataclass(frozen=True)
class Stop:
    """Why a side did not get to the end of its last frame."""

    cause: str
    """What happened, in words that can follow "the original" or "the port"."""
    site: str = ""
    address: int | None = None
    """For machine code, the code pointer to the instruction that could not be completed."""
    traceback: str = ""
    slow: bool = False
    """Whether the side ran until it was stopped, so that running it again would take long."""
    kind: HaltKind = HaltKind.OTHER
    target: int | None = None
    """For a bad access or a bad jump, the address that the code tried to reach."""
    misfit: Misfit | None = None
    """The integer that a port tried to store in a type that cannot hold it, if that is what stopped it."""


class Observation(ABC):
    """All that one side did with one world. Its length is the number of frames, an unfinished one included."""

    stop: Stop | None = None
    raw: list[Any] | None = None
    """For each frame, a cheap value that is equal between two observations only if the frames are equal."""
    reached = 0
    """A mask of the branch directions that were taken. Only the machine that took them can read it."""
    without_junk: list[Any] | None = None
    """As `raw`, but for the results, events and declared fields alone, so that it does not change with the junk."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def frame(self, index: int) -> Frame:
        """Return one frame with everything named. This is slow, so compare `raw` first."""


@dataclass
class Moment:
    """A point in a watched frame."""

    step: int
    """The number of the instruction or the line that was running."""
    sites: list[str]
    """The places in the code that were active, innermost first."""


class Decision(NamedTuple):
    """A comparison that machine code made."""

    step: int
    left: int
    right: int
    field: str
    """The field that the left value was loaded from. It is empty if that is not known."""


@dataclass
class Watched:
    """Where in its code a side did each thing in one frame."""

    events: list[Moment] = field(default_factory=list)
    """A moment for each event, by `Event.position`."""
    writes: dict[int, Moment] = field(default_factory=dict)
    """The last write to each byte, by the address that both sides know the byte by."""
    last: Moment | None = None
    """The last line that a Python port ran."""
    is_machine_code: bool = False
    """If this is true, the sites of an event's moment are only the callers of the routine that made the event."""
    steps: list[tuple[int, tuple[int, ...]]] = field(default_factory=list)
    """For machine code, the code pointer to each instruction, and the registers before it if they were asked for."""
    decisions: list[Decision] = field(default_factory=list)

    def writer(self, place: range | None) -> Moment | None:
        """Return the last write to any of these addresses."""
        moments = [self.writes[address] for address in place or () if address in self.writes]
        return max(moments, key=lambda moment: moment.step, default=None)


class Side(ABC):
    """Turns worlds into observations. Only `observe` must be written: each other method has a harmless default."""

    @abstractmethod
    def observe(self, world: WorldImage, thorough: bool = False) -> Observation:
        """Run the case in a world, which is left as it was.

        A thorough run takes `Event.stores` at every skipped call, even where that is too slow to do every time, and
        checks each access of machine code that has freed a block. Two observations can be compared only if both are
        thorough or neither is.

        What the code under test does wrong becomes the observation's `stop`. If the harness itself runs out of
        memory or threads, this raises MemoryError.
        """

    def with_new_views(self) -> AbstractContextManager[None]:
        """Return a context in which a pointer that the side kept from an earlier world leads to junk.

        Worlds put their objects at the same addresses, which would otherwise hide the use of such a pointer.
        """
        return nullcontext()

    def listening_to_draws(self, listener: Callable[[], None]) -> AbstractContextManager[None]:
        """Return a context in which `listener` is called at each draw, with a Python port's frames on the stack."""
        return nullcontext()

    def patience_of(self, seconds: float | None) -> AbstractContextManager[None]:
        """Return a context in which a Python port has this long for each frame. With None, it is never stopped."""
        return nullcontext()

    def watch(self, world: WorldImage, frame_index: int, registers: bool = False) -> Watched | None:
        """Run a world again, to learn where in its code the side did each thing in one frame.

        `registers` asks machine code for its registers at each step. A side that cannot tell returns None.
        """
        return None

    def with_draws_replaced(
        self, world: WorldImage, frame_index: int, replace: Callable[[int, Any], Any]
    ) -> Observation | None:
        """Observe a world, but hand the port `replace(number, value)` for each draw that it makes in one frame.

        The draws are numbered from 0, and are logged with their true values. A side that cannot do so returns None.
        """
        return None

    def stopped_by_hidden_store(self, world: WorldImage) -> Observation | None:
        """Look for a store that comparing memory cannot show, because it stores what a save state already has there.

        Return the observation of a run that stopped at such a store, or None if there is none.
        """
        return None

    def debug(self, world: WorldImage, frame_index: int, step: int) -> None:
        """Run a world, and stop in the debugger at the `Moment.step` that `watch` gave for one frame."""
        raise InputError("--pdb needs a port in Python")

    def close(self) -> None:  # noqa: B027 (most sides hold nothing)
        """Release the side's machines, processes and memory. Read what you need of its observations first."""
