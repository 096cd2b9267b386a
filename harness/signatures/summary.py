"""What reading one function's code shows, before anything is known of what its callees take or its callers want.

The reader follows *inputs*, which are the values that come from other functions: what is in an argument's place at
the entry, and what is in a result register after a call. It also follows *makers*, which are the instructions that
put a value in a place. A compiler makes no value for nothing, so one that the function does not use is meant for a
callee or for its caller.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from ..platforms.convention import Location
from .function import Function

AT_ENTRY = -1
"""Stands for the site of an input that the function's own caller gives."""
WHOLE = 16
"""A size in bytes that no scalar exceeds."""


class Input(NamedTuple):
    """A value that comes from another function."""

    site: int
    """The code pointer to the call that has returned it, or AT_ENTRY."""
    location: Location


class Held(NamedTuple):
    """An input, as some place holds it."""

    input: Input
    size: int = WHOLE
    """How many of its low bytes are there. It is 0 for a place that holds it plus a constant."""


class Maker(NamedTuple):
    """An instruction, and a place that it sets."""

    site: int
    location: Location


UNTOUCHED = Maker(-1, "")
"""The place is as it was at the entry."""
LEFT_OVER = Maker(-2, "")
"""It holds nothing of use: a callee was free to change it, or it was popped only to move the stack pointer."""
RETURNED = Maker(-3, "")
"""It holds a callee's result."""
INCIDENTAL = Maker(-4, "")
"""It was set as a side effect, such as the stepping of a pointer, or by a maker that is known to be used."""
STORED = Maker(-5, "")
"""It is a place on the stack that the function has stored to."""


class Known(NamedTuple):
    """What is known of a number. It is `value`, to which the flags may add something."""

    value: int
    on_stack: bool = False
    """Whether the stack pointer at the entry is added."""
    is_indexed: bool = False
    """Whether an unknown number is added."""
    is_from_table: bool = False
    """Whether it is not this address, but a word that was loaded from there."""


class Content(NamedTuple):
    """All that a place may hold at one point of the code, over all the paths to there."""

    held: frozenset[Held] = frozenset()
    makers: frozenset[Maker] = frozenset({LEFT_OVER})
    known: Known | None = None

    def merged(self, other: Content) -> Content:
        """Return the content at a point where two paths meet."""
        known = self.known
        if known != other.known:
            both_on_stack = known and other.known and known.on_stack and other.known.on_stack
            known = known._replace(is_indexed=True) if known and both_on_stack else None
        return Content(self.held | other.held, self.makers | other.makers, known)


NOTHING = Content()


class Setting(IntEnum):
    """How a place stands at a call or a return, from the least evidence that it carries something to the most."""

    JUNK = 0
    """On some path it holds nothing of use."""
    PASSED = 1
    """It holds an input that the function has left where it came."""
    IN_USE = 2
    """It holds a value that the function has another use for."""
    MEANT = 3
    """It holds a value that was put there for no other purpose."""


@dataclass
class Exit:
    """A call, a jump to another function, or a return, with what the places for arguments or results hold there."""

    callee: Function | None = None
    """It is None for a return, and for a call through a pointer that is not known."""
    is_tail_call: bool = False
    contents: dict[Location, Content] = field(default_factory=dict)
    """At a call, offsets on the stack count as they do for the callee."""
    settings: dict[Location, Setting] = field(default_factory=dict)
    through: str = ""
    """The register that holds the address to go to, if one does."""
    popped: int = 0
    """At a call, how many bytes of arguments the callee is taken to pop."""
    maybe_pushed: range = range(0)
    """The offsets of the words that may have been pushed for this call, but just as well for another."""
    sizes: dict[Location, int] = field(default_factory=dict)
    """At a return, how many low bytes of a register were set last, if that was not all of them."""


class Holder(NamedTuple):
    """A place that holds some low bytes of an input, at a call or at a return."""

    exit: Exit
    location: Location
    size: int
    is_return: bool


@dataclass
class Summary:
    """What one function does with its inputs, and what it leaves for its callees and its caller."""

    used: dict[Input, int] = field(default_factory=dict)
    """How many low bytes of each input its own instructions use."""
    maybe_used: set[Input] = field(default_factory=set)
    """The inputs that code which could not be followed may use."""
    addresses: set[Input] = field(default_factory=set)
    """The inputs that it loads or stores through."""
    floats: set[Input] = field(default_factory=set)
    """The inputs on the stack that it loads as floats."""
    calls: dict[int, Exit] = field(default_factory=dict)
    returns: dict[int, Exit] = field(default_factory=dict)
    is_variadic: bool = False
    """Whether it reaches arguments through their address, so that only its callers tell how many there are."""
    is_whole: bool = True
    """Whether every jump could be followed."""
    loads: bool = False
    """Whether it reads memory other than its own frame and its literals."""
    stores: bool = False
    instructions: set[int] = field(default_factory=set)
    """The code pointers to the instructions that were read, without delay slots."""

    @cached_property
    def holders(self) -> dict[Input, list[Holder]]:
        """Where each input is at the calls, and then at the returns. Ask only once the function has been read."""
        found: dict[Input, list[Holder]] = {}
        for exits, is_return in ((self.calls, False), (self.returns, True)):
            for exit in exits.values():
                for location, content in exit.contents.items():
                    # Of several sizes, the largest comes last and stays.
                    sizes = dict(sorted(content.held, key=lambda held: held.size))
                    for input in filter(sizes.get, sizes):
                        found.setdefault(input, []).append(Holder(exit, location, sizes[input], is_return))
        return found
