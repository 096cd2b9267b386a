"""Sources, which say where the bytes of a symbolic world come from. They make no variable until a byte is read.

Each byte has an *entry*: None if it is a constant, its symbolic number, or a `Source` that stands for many bytes.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias

from ...symbolic import Number, Symbolic, Term, choose, variable
from ..arrays import flags
from ..fixed_array import Array
from ..pointers import Pointer
from ..scalars import Float, Int, bits, u8
from ..types import Type
from .byte_table import ByteTable
from .domains import Domain, NumberType, whole_domain
from .guards import Guard
from .values import bytes_of

BYTE = 0xFF

Bits = tuple[Number, int]
"""The symbolic part of a byte, and the mask of the bits that it stands for. It is zero in the other bits."""


class Spot(NamedTuple):
    """A place in a world's bytes: the number of a layer, and an offset there."""

    layer: int
    offset: int


class Variables:
    """The variables of one world that have been made so far."""

    def __init__(self) -> None:
        self.values: dict[str, int] = {}
        self.constraints: list[Term] = []
        self.cells: dict[str, Cell] = {}
        """The number in memory that each variable is, unless it is only a choice."""

    def make(self, name: str, value: int, low: int, high: int) -> Number:
        """Return a variable that has this value in this world."""
        if low < high:
            self.values[name] = int(value)
        return variable(name, value, low, high)

    def require(self, condition: Number) -> None:
        """Add a constraint. It must leave a value for the newest variable, whatever the older ones are."""
        if isinstance(condition, Symbolic):
            self.constraints.append(condition.term)


class Source(ABC):
    """Gives the symbolic bits of a stretch of bytes. `spot` is where it starts."""

    __slots__ = ("spot", "under")
    spot: Spot
    under: Entries | None
    """The earlier entries of the stretch, if any of them may show through."""

    @abstractmethod
    def bits(self, position: int) -> Bits:
        """Return the symbolic bits of the byte at a position in the stretch."""

    def constant_bits(self, position: int) -> int:
        """Return the mask of the bits of a byte that are constants, whatever is under them."""
        return 0

    def cell_at(self, position: int) -> Cell | None:
        """Return the number that starts at a position, if it has its bytes to itself. This only saves time."""
        return None


Entry: TypeAlias = Source | Symbolic | None
Entries: TypeAlias = ByteTable[Source | Symbolic]
"""The entries of a layer, by offset."""


def symbolic_bits(entry: Entry, offset: int) -> Bits:
    """Return the symbolic bits of the byte at an offset of a layer, given its entry."""
    if entry is None:
        return 0, 0
    if isinstance(entry, Symbolic):
        return entry, BYTE
    position = offset - entry.spot.offset
    part, mask = entry.bits(position)
    hidden = mask | entry.constant_bits(position)
    if hidden == BYTE or entry.under is None:
        return part, mask
    lower, lower_mask = symbolic_bits(entry.under[offset], offset)
    if lower_mask & hidden:
        lower &= BYTE & ~hidden
        lower_mask &= ~hidden
    if not mask:
        return lower, lower_mask
    return part + lower, mask | lower_mask


@lru_cache(maxsize=4096)
def declared_bits(type: Type[Any]) -> bytes:
    """Return the mask of the declared bits in each of a type's bytes."""
    return type.mask.to_bytes(type.size, "little")


class Cell(Source):
    """One number in memory that is a variable. `data` holds its bytes in this world."""

    __slots__ = ("_bytes", "_data", "_variables", "_word", "counts_if", "domain", "name", "owner")

    def __init__(self, variables: Variables, name: str, domain: Domain, spot: Spot, data: bytes) -> None:
        self.spot = spot
        self.under = None
        self.name = name
        self.domain = domain
        self.owner: Cells | None = None
        self.counts_if: Number = True
        """The condition without which the number is zero, whatever the variable is."""
        self._variables = variables
        self._data = data
        self._word: Number | None = None
        self._bytes: list[Number] | None = None

    @property
    def word(self) -> Number:
        """The value of an integer, or the bits of a float. Asking for it makes the variable."""
        domain = self.domain
        if self._word is None:
            key = self._variables.make(self.name, domain.key_in(self._data), domain.low, domain.high)
            self._variables.require(domain.holds(key))
            self._variables.cells[self.name] = self
            self._word = choose(self.counts_if, domain.word(key), 0)
        return self._word

    def bits(self, position: int) -> Bits:
        if self._bytes is None:
            self._bytes = bytes_of(self.domain.type, self.word)
        return self._bytes[position], declared_bits(self.domain.type)[position]

    def cell_at(self, position: int) -> Cell | None:
        return None if position or isinstance(self.domain.type, bits) else self


class Row(Source):
    """Numbers of one size that lie in a row. `make_cell` is asked for each when it is first read."""

    __slots__ = ("_cells", "_make_cell", "_size")

    def __init__(self, spot: Spot, size: int, make_cell: Callable[[int], Cell]) -> None:
        self.spot = spot
        self.under = None
        self._size = size
        self._make_cell = make_cell
        self._cells: dict[int, Cell] = {}

    def _cell(self, index: int) -> Cell:
        if index not in self._cells:
            self._cells[index] = self._make_cell(index)
        return self._cells[index]

    def bits(self, position: int) -> Bits:
        return self._cell(position // self._size).bits(position % self._size)

    def cell_at(self, position: int) -> Cell | None:
        return self._cell(position // self._size).cell_at(position % self._size)


class Text(Source):
    """A C string of any length and content: each byte is a variable, and only NULs follow a NUL."""

    __slots__ = ("_bytes", "_data", "_name", "_variables")

    def __init__(self, variables: Variables, name: str, spot: Spot, data: bytes) -> None:
        self.spot = spot
        self.under = None
        self._variables = variables
        self._name = name
        self._data = data
        self._bytes: list[Number] = []

    def bits(self, position: int) -> Bits:
        for n in range(len(self._bytes), position + 1):
            spot = Spot(self.spot.layer, self.spot.offset + n)
            cell = Cell(self._variables, f"{self._name}[{n}]", whole_domain(u8), spot, self._data[n : n + 1])
            byte, _ = cell.bits(0)
            if n:
                self._variables.require((self._bytes[-1] != 0) | (byte == 0))
            self._bytes.append(byte)
        return self._bytes[position], BYTE


class Cells(Source):
    """An object in which every number is a variable of its whole type. `data` holds its bytes in this world.

    Pointers stay as they are. So does each number with a bit that is set in `fixed`, which is as long as `data`.
    """

    __slots__ = ("_cells", "_cells_by_position", "_data", "_fixed", "_variables", "name", "type")

    def __init__(
        self, variables: Variables, name: str, type: Type[Any], spot: Spot, data: bytes, fixed: bytes = b""
    ) -> None:
        self.spot = spot
        self.under = None
        self.name = name
        self.type = type
        self._variables = variables
        self._data = data
        self._fixed = fixed
        self._cells: dict[str, Cell] = {}
        self._cells_by_position: dict[int, Cell | None] = {}

    def bits(self, position: int) -> Bits:
        total: Number = 0
        total_mask = 0
        for path, start, type in numbers_at(self.type, position):
            if self._fixed and self._fixed[position] & declared_bits(type)[position - start]:
                continue
            part, mask = self._cell(path, start, type).bits(position - start)
            total = total + part if total_mask else part
            total_mask |= mask
        return total, total_mask

    def cell_at(self, position: int) -> Cell | None:
        if position not in self._cells_by_position:
            numbers = numbers_at(self.type, position)
            if len(numbers) != 1 or any(self._fixed[position : position + 1]):
                return None
            self._cells_by_position[position] = self._cell(*numbers[0]).cell_at(position - numbers[0][1])
        return self._cells_by_position[position]

    def _cell(self, path: str, start: int, type: NumberType) -> Cell:
        if path not in self._cells:
            spot = Spot(self.spot.layer, self.spot.offset + start)
            data = self._data[start : start + type.size]
            self._cells[path] = Cell(self._variables, self.name + path, whole_domain(type), spot, data)
            self._cells[path].owner = self
        return self._cells[path]


def numbers_at(type: Type[Any], offset: int) -> list[tuple[str, int, NumberType]]:
    """Return the path, the offset and the type of each number that has bits in one byte of an object."""
    if isinstance(type, Int | bits | Float):
        return [("", 0, type)] if declared_bits(type)[offset] else []
    if isinstance(type, Pointer):
        return []
    if isinstance(type, Array):
        holders = [part for part in [type.part_at(offset)] if part]
    elif isinstance(type, flags) or not type.parts:
        return [(f"+{offset:#x}", offset, u8)] if declared_bits(type)[offset] else []
    else:
        holders = [part for part in type.parts if 0 <= offset - part[1] < part[2].size]
    return [
        (step + path, start + inner, number)
        for step, start, part in holders
        for path, inner, number in numbers_at(part, offset - start)
    ]


class Constant(Source):
    """An object with constant fields that lies over symbolic bytes, which show between those fields."""

    __slots__ = ("_masks",)

    def __init__(self, type: Type[Any], spot: Spot) -> None:
        self.spot = spot
        self.under = None
        self._masks = declared_bits(type)

    def bits(self, position: int) -> Bits:
        return 0, 0

    def constant_bits(self, position: int) -> int:
        return self._masks[position]


class Replaced(Source):
    """Bytes that have become constants. Whoever reads them still takes on the guards that they had."""

    __slots__ = ()

    def __init__(self, spot: Spot, under: Entries) -> None:
        self.spot = spot
        self.under = under

    def bits(self, position: int) -> Bits:
        assert self.under
        symbolic_bits(self.under[self.spot.offset + position], self.spot.offset + position)
        return 0, 0

    def constant_bits(self, position: int) -> int:
        return BYTE


class Copy(Source):
    """A copy of the bytes that start at the offset `origin` of some layer, whose entries are given."""

    __slots__ = ("_entries", "_origin")

    def __init__(self, spot: Spot, origin: int, entries: Entries) -> None:
        self.spot = spot
        self.under = None
        self._origin = origin
        self._entries = entries

    def bits(self, position: int) -> Bits:
        return symbolic_bits(self._entries[self._origin + position], self._origin + position)


class Guarded(Source):
    """Leaves bytes as they are, but makes whoever reads them take on a guard's decisions."""

    __slots__ = ("_guard",)

    def __init__(self, spot: Spot, guard: Guard) -> None:
        self.spot = spot
        self.under = None
        self._guard = guard

    def bits(self, position: int) -> Bits:
        self._guard.record()
        return 0, 0
