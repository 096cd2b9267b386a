"""Calling conventions, which say where a routine finds its arguments and where it leaves its result.

A *scalar* is a number or a pointer. An *aggregate* is a struct or a union that is passed by value. A convention only
works out places; the machine moves values to and from them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ..support.errors import InputError

Kind = Literal["int", "long", "float", "double", "extended"]
"""How a scalar travels: as an integer or a float, of up to 32 bits or of 64; or as the 80 bits of the x87."""

Location = str | int
"""A register by its name, or a place on the stack by its offset from the stack pointer at the routine's entry."""

Slot = tuple[Location, ...] | int
"""Where a scalar travels: one register, an offset on the stack, or a location for each of its two words.

Two words are listed in the order that a 64-bit integer has them in the machine's memory.
"""

_COPY_ALIGNMENT = 16


def width(kind: Kind) -> int:
    """Return the size in bytes of a scalar of this kind."""
    if kind in ("int", "float"):
        return 4
    return 10 if kind == "extended" else 8


def round_up(value: int, unit: int) -> int:
    """Return the first multiple of `unit` that is not below `value`."""
    return value + -value % unit


@dataclass(frozen=True)
class Aggregate:
    """What a convention needs to know of a struct or union that is passed by value."""

    size: int
    alignment: int
    float_size: int = 0
    """4 or 8 if it holds nothing but floats of that size, with no padding. Otherwise it is 0."""
    members: int = 2
    """How many members it has, without bit fields that follow the first member. An array is one. Only agbcc asks."""


class Piece(NamedTuple):
    """Some bytes of an aggregate, and the location in which they travel."""

    offset: int
    size: int
    where: Location
    is_float: bool = False
    is_low: bool = False
    """Whether its register holds it as a number of its size, and not as the start of a word in memory."""

    def room(self, word: int) -> int:
        """Return how many low bytes of its register are laid out as in memory, where a register has `word` bytes."""
        return self.size if self.is_float or self.is_low else word


@dataclass(frozen=True)
class AggregatePlace:
    """Where an aggregate travels: either in pieces, or in memory with a pointer to it."""

    size: int
    pieces: tuple[Piece, ...] = ()
    pointer: Slot | None = None
    copy_offset: int = 0
    """With a pointer: the offset on the stack at which the bytes are kept when Twinrun is the caller."""


@dataclass(frozen=True)
class Signature:
    """The places of a routine's arguments, in order, and of its result if it has one."""

    arguments: list[Slot | AggregatePlace]
    result: Slot | AggregatePlace | None
    popped: int = 0
    """How many bytes of arguments the routine itself takes off the stack as it returns."""


@dataclass(frozen=True)
class AggregateRules:
    """How a convention treats aggregates. The defaults are those of 32-bit ARM."""

    largest_argument: int | None = None
    """An argument of more bytes than this is passed as a pointer to a copy. With None, no argument is."""
    splits: bool = True
    """Whether an argument may begin in the last registers and go on on the stack."""
    result_registers: tuple[str, ...] = ()
    """The registers for a result that fits in them. With none, it is the convention's first result register."""
    result_pointer: str = ""
    """The register that says where to store any other result. With none, that pointer is a hidden first argument."""
    float_results: tuple[str, ...] = ()
    """The registers for a result made of floats. An aggregate of up to this many floats travels in float registers."""
    one_member_results: bool = False
    """Whether a result travels in a register only if it has a single member."""
    result_sizes: tuple[int, ...] | None = None
    """The only sizes of a result that travels in registers. With None, any that fits does."""
    results_as_numbers: bool = False
    """Whether a big-endian CPU has a result's last byte lowest in its last register, even if that is not full."""
    pointer_on_stack: bool = False
    """Whether the hidden pointer to a result is on the stack even while a register is free."""
    callee_pops_pointer: bool = False
    """Whether the routine pops that pointer, although its caller pops the arguments."""


class RegisterFloats(NamedTuple):
    """How a CPU whose float registers always hold doubles keeps a `float` in one. The bits may be symbolic."""

    to_register: Callable[[Any], Any]
    from_register: Callable[[Any], Any]


class FloatFlag(NamedTuple):
    """The bit by which a caller tells a variadic function that floats are in registers."""

    name: str
    register: str
    mask: int
    setters: tuple[bytes, ...]
    """The instructions that give it a value for that purpose, as they are in memory."""


@dataclass(frozen=True)
class Convention:
    """A calling convention. Make a changed one with `dataclasses.replace`."""

    integers: tuple[str, ...]
    """The registers for integer and pointer arguments, in order."""
    results: tuple[str, ...]
    """The registers for an integer result. The second is used only by a value that does not fit in the first."""
    preserved: tuple[str, ...]
    """The registers that a routine must leave as it found them, beside the stack pointer."""
    link: Location
    """Where the return address is. If that is the stack, then `home` makes room for it."""
    word: int = 4
    """The size of an integer register, and of an argument on the stack."""
    floats: tuple[str, ...] = ()
    """The registers for float arguments, counted apart from the integers. With none, floats travel as integers."""
    float_result: str = ""
    doubles_as_floats: bool = False
    """Whether doubles use the float registers too."""
    register_floats: RegisterFloats | None = None
    """How a float register holds a `float`, if not as its low 32 bits."""
    align_pairs: bool = False
    """Whether a 64-bit argument starts at an even register or stack word.

    If it does not, it may have one word in the last register and the other on the stack.
    """
    home: int = 0
    """The bytes that the caller reserves below the first stack argument."""
    double_high_word_first: bool = False
    """Whether a double has its two words in the opposite order to a 64-bit integer, in registers and in memory."""
    aggregates: AggregateRules = field(default_factory=AggregateRules)
    callee_pops: bool = False
    """Whether a routine takes its own arguments off the stack."""
    only_words_in_registers: bool = False
    """Whether a float, a 64-bit integer or an aggregate goes on the stack, and leaves the registers to the others."""
    floats_on_stack: bool = False
    """Whether every float argument goes on the stack, and leaves the registers to the others."""
    helper_arguments: tuple[str, ...] = ()
    """The further registers in which only a compiler's own helpers take arguments."""
    other_arguments: tuple[str, ...] = ()
    """The registers in which other routines of the same program may take arguments, where conventions are mixed."""
    other_floats: tuple[str, ...] = ()
    """The float registers in which only a compiler's own helpers take arguments."""
    table_register: str | None = None
    """The register in which a linker's stub expects the address of the global offset table, if the caller sets it."""
    float_flag: FloatFlag | None = None
    """How a variadic function learns that floats are in registers, if its caller must tell it."""

    @property
    def link_register(self) -> str:
        """The register that holds a return address. Ask for it only on a CPU that has one."""
        assert isinstance(self.link, str)
        return self.link

    @property
    def pushed_by_call(self) -> int:
        """How many bytes a call pushes, and a return pops. It is 0 on a CPU that has a link register."""
        return 0 if isinstance(self.link, str) else self.word

    def slots(self, kinds: Sequence[Kind]) -> list[Slot]:
        """Return the places of the arguments of a routine that takes and returns only scalars."""
        placer = _Placer(self)
        return [placer.scalar(kind) for kind in kinds]

    def result(self, kind: Kind) -> Slot:
        """Return the place of a scalar result."""
        has_only_float_result = self.float_result and not self.floats and kind in ("float", "double", "extended")
        if kind == "extended" and not has_only_float_result:
            raise InputError("only the x86 machine has the type f80")
        if self.uses_float_register(kind) or has_only_float_result:
            return (self.float_result,)
        return self.in_word_order(self.results[: self.words_in(width(kind))], kind)

    def signature(self, parameters: Sequence[Kind | Aggregate], result: Kind | Aggregate | None = None) -> Signature:
        """Return the places of a routine's arguments and result, any of which may be an aggregate."""
        placer = _Placer(self)
        result_place: Slot | AggregatePlace | None = None
        if isinstance(result, Aggregate):
            result_place = placer.aggregate_result(result)  # It comes first, because it may take the first register.
        elif result is not None:
            result_place = self.result(result)
        popped = placer.stack_taken if self.aggregates.callee_pops_pointer else 0
        arguments = [placer.argument(parameter) for parameter in parameters]
        if self.callee_pops:
            popped = placer.stack_taken
        with_copies = [placer.with_copy(place) for place in arguments]
        if result_place is None:
            return Signature(with_copies, None, popped)
        return Signature(with_copies, placer.with_copy(result_place), popped)

    def uses_float_register(self, kind: Kind) -> bool:
        """Say whether a scalar of this kind travels in a float register, while one is free."""
        if not self.floats:
            return False
        return kind == "float" or (kind == "double" and self.doubles_as_floats)

    def float_form(self, register: Location, kind: Kind) -> RegisterFloats | None:
        """Return how to convert a scalar that travels in this place, or None if the place just holds its bits."""
        if kind == "float" and (register == self.float_result or register in self.floats):
            return self.register_floats
        return None

    def words_in(self, size: int) -> int:
        """Return how many registers or stack words a value of `size` bytes takes."""
        return round_up(size, self.word) // self.word

    def in_word_order(self, locations: Sequence[Location], kind: Kind) -> Slot:
        """Make the slot of a scalar that takes these consecutive locations."""
        if kind == "double" and self.double_high_word_first:
            return tuple(reversed(locations))
        return tuple(locations)


class _Placer:
    """Hands out the registers and the stack of one call, from its first argument to its last."""

    def __init__(self, convention: Convention) -> None:
        self._convention = convention
        self._rules = convention.aggregates
        self._next_integer = 0
        self._next_float = 0
        self._next_offset = convention.home

    @property
    def stack_taken(self) -> int:
        """How many bytes of the stack have been handed out so far."""
        return self._next_offset - self._convention.home

    def argument(self, parameter: Kind | Aggregate) -> Slot | AggregatePlace:
        """Place the next argument."""
        if isinstance(parameter, Aggregate):
            return self._aggregate(parameter)
        return self.scalar(parameter)

    def scalar(self, kind: Kind) -> Slot:
        """Place the next argument, which is a scalar."""
        convention = self._convention
        size = width(kind)
        if convention.uses_float_register(kind):
            return self._float_registers(1) or self._stack(size, size if convention.align_pairs else convention.word)
        is_float = kind not in ("int", "long")
        if (convention.only_words_in_registers and kind != "int") or (is_float and convention.floats_on_stack):
            return self._stack(size, convention.word)
        alignment = size if convention.align_pairs else convention.word
        registers = self._integer_registers(size, alignment, may_split=not convention.align_pairs)
        locations: list[Location] = [*registers]
        remaining = size - convention.word * len(registers)
        if remaining > 0:
            offset = self._stack(remaining, alignment)
            if not registers and not (kind == "double" and convention.double_high_word_first):
                return offset
            locations += range(offset, offset + remaining, convention.word)
        return convention.in_word_order(locations, kind)

    def aggregate_result(self, aggregate: Aggregate) -> AggregatePlace:
        """Place a result that is an aggregate."""
        rules, size = self._rules, aggregate.size
        if self._float_count(aggregate):
            return AggregatePlace(size, _pieces(size, aggregate.float_size, rules.float_results, is_float=True))
        registers = rules.result_registers or self._convention.results[:1]
        fits = self._convention.words_in(size) <= len(registers)
        if rules.result_sizes is not None:
            fits = size in rules.result_sizes
        if fits and rules.results_as_numbers:
            return AggregatePlace(size, _pieces_of_number(size, self._convention.word, registers))
        if fits and (aggregate.members == 1 or not rules.one_member_results):
            return AggregatePlace(size, _pieces(size, self._convention.word, registers))
        if rules.result_pointer:
            return AggregatePlace(size, pointer=(rules.result_pointer,))
        if rules.pointer_on_stack:
            return AggregatePlace(size, pointer=self._stack(self._convention.word, self._convention.word))
        return AggregatePlace(size, pointer=self.scalar("int"))

    def with_copy(self, place: Slot | AggregatePlace) -> Slot | AggregatePlace:
        """Give an aggregate that travels in memory its room, above the arguments, which must all have been placed."""
        if not isinstance(place, AggregatePlace) or place.pointer is None:
            return place
        return AggregatePlace(place.size, pointer=place.pointer, copy_offset=self._stack(place.size, _COPY_ALIGNMENT))

    def _aggregate(self, aggregate: Aggregate) -> AggregatePlace:
        convention, size = self._convention, aggregate.size
        alignment = convention.word
        if convention.align_pairs:
            alignment = min(aggregate.alignment, 2 * convention.word)
        if count := self._float_count(aggregate):
            pieces = _pieces(size, aggregate.float_size, self._float_registers(count), is_float=True)
        elif self._rules.largest_argument is not None and size > self._rules.largest_argument:
            return AggregatePlace(size, pointer=self.scalar("int"))  # A pointer takes one word, as an int does.
        elif convention.only_words_in_registers:
            pieces = ()
        else:
            pieces = _pieces(size, convention.word, self._integer_registers(size, alignment, self._rules.splits))
        placed = sum(piece.size for piece in pieces)
        if placed < size:
            pieces += (Piece(placed, size - placed, self._stack(size - placed, alignment)),)
        return AggregatePlace(size, pieces)

    def _float_count(self, aggregate: Aggregate) -> int:
        """Return how many float registers an aggregate wants, which is 0 if it does not travel in them."""
        kind: Kind = "float" if aggregate.float_size == 4 else "double"
        if not aggregate.float_size or not self._convention.uses_float_register(kind):
            return 0
        count = aggregate.size // aggregate.float_size
        return count if count <= len(self._rules.float_results) else 0

    def _float_registers(self, count: int) -> tuple[str, ...]:
        """Take `count` float registers. If too few are left, return none, and leave none for later arguments."""
        registers = self._convention.floats[self._next_float : self._next_float + count]
        self._next_float += count
        return registers if len(registers) == count else ()

    def _integer_registers(self, size: int, alignment: int, may_split: bool) -> tuple[str, ...]:
        """Take the registers for `size` bytes. If too few are left, later arguments get none."""
        convention = self._convention
        first = round_up(self._next_integer, convention.words_in(alignment))
        count = convention.words_in(size)
        self._next_integer = first + count
        registers = convention.integers[first : first + count]
        return registers if may_split or len(registers) == count else ()

    def _stack(self, size: int, alignment: int) -> int:
        offset = round_up(self._next_offset, alignment)
        self._next_offset = offset + round_up(size, self._convention.word)
        return offset


def _pieces(size: int, each: int, registers: Sequence[str], is_float: bool = False) -> tuple[Piece, ...]:
    """Deal out the first of `size` bytes to the registers, `each` at a time."""
    offsets = range(0, size, each)
    return tuple(
        Piece(offset, min(each, size - offset), register, is_float)
        for offset, register in zip(offsets, registers, strict=False)
    )


def _pieces_of_number(size: int, word: int, registers: Sequence[str]) -> tuple[Piece, ...]:
    """Deal out `size` bytes to the registers so that all but the first are full."""
    ends = range(size % word or word, size + 1, word)
    return tuple(
        Piece(max(end - word, 0), min(end, word), register, is_low=True)
        for end, register in zip(ends, registers, strict=False)
    )


def numbered(prefix: str, first: int, last: int) -> tuple[str, ...]:
    """Return the names of a row of registers: `numbered("r", 0, 2)` is r0, r1 and r2."""
    return tuple(f"{prefix}{n}" for n in range(first, last + 1))


AAPCS = Convention(
    integers=numbered("r", 0, 3), results=("r0", "r1"), preserved=numbered("r", 4, 11), link="lr", align_pairs=True
)
"""The standard convention of 32-bit ARM, with floats in the integer registers."""

AGBCC = Convention(
    integers=AAPCS.integers,
    results=AAPCS.results,
    preserved=AAPCS.preserved,
    link="lr",
    double_high_word_first=True,
    aggregates=AggregateRules(one_member_results=True),
)
"""The convention of agbcc, the GBA's first compiler. Its rules are those of gcc/thumb.h and thumb.c in pret/agbcc."""

AAPCS64 = Convention(
    integers=numbered("x", 0, 7),
    results=("x0",),
    preserved=(*numbered("x", 19, 29), *numbered("d", 8, 15)),
    link="lr",
    word=8,
    floats=numbered("d", 0, 7),
    float_result="d0",
    doubles_as_floats=True,
    align_pairs=True,
    aggregates=AggregateRules(
        largest_argument=16,
        splits=False,
        result_registers=("x0", "x1"),
        result_pointer="x8",
        float_results=numbered("d", 0, 3),
    ),
)
"""The standard convention of 64-bit ARM."""

METROWERKS = Convention(
    integers=(*numbered("a", 0, 3), *numbered("t", 0, 3)),
    results=("v0",),
    preserved=(*numbered("s", 0, 7), "fp", "gp", *numbered("f", 20, 31)),
    link="ra",
    word=8,
    floats=numbered("f", 12, 19),
    float_result="f0",
    aggregates=AggregateRules(largest_argument=8, splits=False, result_registers=("v0", "v1"), float_results=("f0",)),
)
"""The PS2's convention, for Metrowerks' compiler and for GCC's EABI. The rules for aggregates are GCC's."""
