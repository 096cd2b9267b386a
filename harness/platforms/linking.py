"""What Twinrun's own linker must know of a CPU. Each CPU has a subclass of `Linking`, which is mostly data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from .fields import Field
from .static_code import ByteOrder

Mark = tuple[int, int | None]
"""An offset in some code, and the mode bits of the instructions that start there, or None if data starts there."""


@dataclass(frozen=True)
class Code:
    """The bytes of one function, to be searched for the addresses that it uses."""

    data: bytes
    """They may go on past the function's end, since a pool of constants can lie there."""
    size: int
    address: int
    """Where it is: an address in a linked program, and an offset in its section in an object."""
    marks: Sequence[Mark]
    """The first is at offset 0. If the file has no marks, that one is the only one."""
    byte_order: ByteOrder
    is_linked: bool
    global_pointer: int | None = None
    offset_table: range = range(0)
    """The addresses of a linked program's global offset table."""
    second_global_pointer: int | None = None
    offset_base: int = 0
    """The address that position-independent code counts the table's entries from, if it has such a table."""

    def stretches(self) -> Iterator[tuple[range, int]]:
        """Yield the offsets and the mode bits of each stretch of instructions."""
        ends = [*(offset for offset, _ in self.marks[1:]), self.size]
        for (start, mode), end in zip(self.marks, ends, strict=True):
            if mode is not None:
                yield range(start, min(end, self.size)), mode

    def number(self, offset: int, size: int) -> int:
        """Return the word of data at an offset."""
        return int.from_bytes(self.data[offset : offset + size], self.byte_order)


class Relocation(NamedTuple):
    """One relocation, as the file has it."""

    offset: int
    type: int
    symbol: int
    addend: int | None
    """It is None if the field itself holds the addend."""


class Use(NamedTuple):
    """One place where code uses an address."""

    offset: int
    field: Field
    target: int
    """The address. That of a call has the mode bits of the code that it leads to."""
    bias: int = 0
    """For a distance that is kept in a word of data: how far the place that it counts from is past that word."""
    is_guess: bool = False
    """Whether it may just as well be a number."""
    size: int = 0
    """How many bytes are loaded from the address, if the instruction shows that."""
    offsets: tuple[int, ...] = ()
    """The constants that later instructions add to the address. A compiler may reach a file's other data that way."""


@dataclass
class Scan:
    """What a search of a function's code has found."""

    end: int
    """The offset at which the function ends, with its pools."""
    uses: list[Use] = field(default_factory=list)
    problem: str = ""
    """Why the function cannot be linked anew, if it cannot, in words that can follow its name."""


class Linking:
    """A CPU's relocations and veneers. This class knows no CPU, so it links nothing."""

    FIELDS: ClassVar[Mapping[int, Field]] = {}
    """The field of each type of relocation in an ELF object."""
    IGNORED: ClassVar[frozenset[int]] = frozenset({0})
    """The types of relocation that change nothing."""
    FROM_OFFSET_TABLE: ClassVar[frozenset[int]] = frozenset()
    """The types that lead to the start of the global offset table, whichever symbol they name. It is put at 0."""
    CODE_ORDER: ClassVar[ByteOrder | None] = None
    """The byte order of instructions in memory, if it is the same whatever that of data is."""
    CODE_UNITS: ClassVar[Mapping[int, int]] = {0: 4}
    """The size of the units that instructions are stored in, by their mode bits."""
    MARKS: ClassVar[Mapping[str, int | None]] = {}
    """The symbols with which an assembler marks where code of some mode bits starts, or data (None)."""
    ANCHOR_REACH: ClassVar[int] = 0
    """How far GCC's code goes from one variable's address to reach the others of its file ("section anchors")."""
    COMMON_SECTIONS: ClassVar[frozenset[int]] = frozenset({0xFFF2})
    """The section numbers of symbols for which the linker is to find room."""
    JUMP_WINDOW: ClassVar[int] = 0
    """The size of the aligned blocks of addresses that a call cannot leave, on a CPU that has such blocks."""
    VENEER_SIZE: ClassVar[int] = 16
    """The room that any veneer fits in."""
    HELPERS: ClassVar[Mapping[str, tuple[int, bytes]]] = {}
    """The mode bits and the code of those compiler helpers that can be written in only one way."""

    def word(self, field: Field, data: bytes | bytearray, offset: int, order: ByteOrder) -> int:
        """Return the instruction or the word of data that holds a field. `order` is the byte order of data."""
        if not field.unit:
            return int.from_bytes(data[offset : offset + field.size], order)
        word = 0
        for start in range(offset, offset + field.size, field.unit):
            word = word << 8 * field.unit | int.from_bytes(data[start : start + field.unit], self.CODE_ORDER or order)
        return word

    def store(self, field: Field, data: bytearray, offset: int, order: ByteOrder, value: int) -> None:
        """Put a number into a field."""
        word = field.holding(self.word(field, data, offset, order), value)
        if not field.unit:
            data[offset : offset + field.size] = word.to_bytes(field.size, order)
            return
        for start in reversed(range(offset, offset + field.size, field.unit)):
            word, low = divmod(word, 1 << 8 * field.unit)
            data[start : start + field.unit] = low.to_bytes(field.unit, self.CODE_ORDER or order)

    def only_loads(self, word: int) -> bool:
        """Say whether an instruction with a relocation does no more than load from the address, or make half of it."""
        return False

    def veneer(self, mode: int, target: int, order: ByteOrder) -> bytes:
        """Return code in the instruction set `mode` that jumps to the code pointer `target`, from a multiple of 4.

        It changes no register but those that the calling convention sets aside for a linker.
        """
        raise NotImplementedError

    def plain_section(
        self,
        data: bytes,
        relocations: Iterable[Relocation],
        symbols: Callable[[int], tuple[str, bool]],
        order: ByteOrder,
    ) -> tuple[bytes, list[Relocation]]:
        """Return an object's section with whatever `FIELDS` cannot describe rewritten to the same effect.

        `symbols` gives a symbol's name, and whether it is local.
        """
        return data, list(relocations)

    def plain_function(self, code: Code, word_at: Callable[[int], int]) -> bytes | None:
        """Return a linked function's bytes in a form that `scan` can follow, or None if there is no such form."""
        return code.data

    def scan(self, code: Code) -> Scan:
        """Find the addresses that a function uses. In an object, only those that count from the code matter."""
        return Scan(code.size)

    def stub(self, code: Code) -> Use | None:
        """If the code is a linker's veneer or a PLT entry, return where it leads.

        The field is a branch if that is the function itself, and a pointer if it is a slot with the function's address.
        """
        return None
