"""The pieces that a build is cut into: functions, variables and constants, with their references to each other."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from ...platforms.fields import POINTERS, Field
from ..variables import is_literal_name
from .helpers import is_clone, is_helper, without_number

PieceKind = Literal["function", "variable", "constant", "undefined"]


class Reference(NamedTuple):
    """A field in one piece that leads to another piece, or to itself."""

    offset: int
    field: Field
    target: Piece
    addend: int
    """How far past the target's first byte it leads. For a pointer to code, this includes the mode bits."""
    bias: int = 0
    """For a distance in a word of data: how far the place that it counts from is past that word."""
    guessed: int | None = None
    """The number that a linked program has there, if it is not sure to be an address."""
    nearby: tuple[Piece, ...] = ()
    """The neighbours of the target that the code may reach from its address."""


@dataclass(frozen=True)
class Contents:
    """The bytes of a piece, and the fields in them."""

    data: bytes = b""
    references: tuple[Reference, ...] = ()
    tail: bytes = b""
    """The bytes after a nameless constant, which may be part of it since nothing says where it ends."""
    problem: str = ""
    """Why it cannot be linked, if it cannot, in words that can follow its name."""


def _nothing(piece: Piece) -> Contents:
    return Contents()


@dataclass(eq=False)
class Piece:
    """A function, a variable or a constant of one build; or a name that the build uses and does not define."""

    kind: PieceKind
    names: tuple[str, ...] = ()
    """It may have several, or none."""
    size: int = 0
    is_sized: bool = False
    """Whether its file gives its size. If not, it reaches to whatever comes next."""
    is_local: bool = True
    mode: int = 0
    """The mode bits of a function."""
    unit: Hashable = None
    """The object or the linked program that it is in."""
    file: str = ""
    """The name of the source or object file that it comes from, if that is known."""
    section: int = 0
    offset: int = 0
    """Where it is: in its section for an object, and in memory for a linked program."""
    alignment: int = 1
    """That of its section."""
    is_absolute: bool = False
    """Whether it is only a name for the number in `offset`, which no linker moves."""
    is_open: bool = False
    """Whether it is a nameless constant of a linked program, whose size is only a guess."""
    is_anchored: bool = False
    """Whether its section is seen to be used as one block, whose layout code relies on."""
    load: Callable[[Piece], Contents] = field(default=_nothing, repr=False)
    following: Piece | None = field(default=None, repr=False)
    """The next named piece in its section."""

    @cached_property
    def contents(self) -> Contents:
        """Its bytes and references, which are read when first needed."""
        return self.load(self)

    @property
    def name(self) -> str:
        """Its first name, or "" if it has none."""
        return self.names[0] if self.names else ""

    @cached_property
    def lasting_names(self) -> frozenset[str]:
        """The names that another build may have for the same thing: without those that a compiler has made up."""
        if self.kind == "function":
            return frozenset(name for name in self.names if not is_clone(name))
        return frozenset(without_number(name) for name in self.names if not is_literal_name(name))

    @cached_property
    def is_helper(self) -> bool:
        """Whether it is a function that a compiler may call by itself."""
        return self.kind in ("function", "undefined") and any(map(is_helper, self.names))

    @property
    def is_literal(self) -> bool:
        """Whether it is a constant that is known by nothing but its contents."""
        return self.kind == "constant" and not self.lasting_names


def absolute(number: int, *names: str) -> Piece:
    """Make a piece that stands for a fixed address."""
    return Piece("undefined", names, is_local=not names, offset=number, is_absolute=True)


def slot_for(target: Piece, addend: int, pointer_size: int) -> Piece:
    """Make an entry of the global offset table: a constant that holds a pointer."""
    contents = Contents(bytes(pointer_size), (Reference(0, POINTERS[pointer_size], target, addend),))
    return Piece("constant", size=pointer_size, is_sized=True, load=lambda _: contents)
