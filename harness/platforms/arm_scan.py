"""Finds the addresses that a function in ARM or Thumb code uses."""

from __future__ import annotations

from typing import TypeVar

from . import arm_fields as fields
from .arm_code import THUMB
from .fields import NEARBY, POINTERS, Field, signed
from .linking import Code, Scan, Use

_Value = TypeVar("_Value")

_PC = 15
_WORD = POINTERS[4]
_ADDRESS_MASK = 0xFFFF_FFFF


def rotated_immediate(word: int) -> int:
    """Return the constant of an ARM instruction that computes."""
    rotation = 2 * (word >> 8 & 15)
    return ((word & 0xFF) * 0x1_0000_0001 >> rotation) & _ADDRESS_MASK


def _long_thumb_distance(word: int) -> int:
    """Return the distance in a `bl`, `blx` or `b.w`, whose two J bits are stored against its sign."""
    sign = word >> 26 & 1
    upper = sign << 2 | (word >> 13 & 1 ^ sign ^ 1) << 1 | word >> 11 & 1 ^ sign ^ 1
    return signed(upper << 22 | (word >> 16 & 0x3FF) << 12 | (word & 0x7FF) << 1, 25)


def _copy(known: dict[int, _Value], source: int | None, result: int) -> None:
    if source is not None and source in known:
        known[result] = known[source]
    else:
        known.pop(result, None)


class ArmScanner:
    """One pass over a function, in the order of its addresses. A pool follows its loads, so it is known when met."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._scan = Scan(code.size)
        self._data: set[int] = set()
        """The offset of each halfword that is known to be data."""
        self._pool: dict[int, Use] = {}
        """What each word of data is taken for, by its offset."""
        self._loaded: dict[int, int] = {}
        """The offset of the word that each register was last loaded from."""
        self._in_table: dict[int, Use] = {}
        """For each register that was last given an address in the global offset table, the word that gave it."""
        self._table_start: int | None = None
        self._lower_halves: dict[int, tuple[int, int]] = {}
        """The offset and the constant of the last `movw` to each register."""

    def scan(self) -> Scan:
        """Search the whole function."""
        if self._code.is_linked:
            self._find_jump_tables()
        for offsets, mode in self._code.stretches():
            step = self._thumb if mode else self._arm
            offset = offsets.start
            while offset < offsets.stop:
                if offset in self._data:
                    offset += 2
                else:
                    offset += step(offset)
        self._scan.uses += self._pool.values()
        return self._scan

    def _find_jump_tables(self) -> None:
        """Take two or more words in a row that point into the function for a table."""
        code = self._code
        offsets = range(-code.address % 4, code.size - 3, 4)
        inward = {offset for offset in offsets if 0 <= code.number(offset, 4) - code.address < code.size}
        for offset in inward:
            if offset - 4 in inward or offset + 4 in inward:
                self._data.update((offset, offset + 2))
                self._pool[offset] = Use(offset, _WORD, code.number(offset, 4))

    def _instruction(self, offset: int, size: int) -> int:
        return int.from_bytes(self._code.data[offset : offset + size], "little")

    def _branch(self, offset: int, field: Field, distance: int, mode: int) -> None:
        target = offset + field.bias + distance
        is_recursion = target == 0 and field in (fields.CALL, fields.THUMB_CALL)
        if is_recursion or not 0 <= target < self._code.size:
            self._scan.uses.append(Use(offset, field, self._code.address + target | mode))

    def _load(self, offset: int, source: int, size: int, register: int | None = None) -> None:
        """Note that an instruction loads from the offset `source`. With no size, it only takes the address."""
        code = self._code
        if not 0 <= source <= len(code.data) - max(size, 1):
            self._scan.uses.append(Use(offset, NEARBY, code.address + source))
            return
        self._scan.end = max(self._scan.end, source + size)
        if not size and source >= code.size:
            self._scan.end = len(code.data)
        self._data.update(range(source, source + size, 2))
        if register is not None:
            self._loaded[register] = source
            self._in_table.pop(register, None)
            self._pool.setdefault(source, Use(source, _WORD, code.number(source, 4), is_guess=True))

    def _add_pc(self, register: int, pc: int, result: int | None) -> None:
        """Note that a register is added to the program counter, so that the word loaded into it was a distance."""
        source = self._loaded.pop(register, None)
        if source is not None:
            target = self._code.address + pc + self._code.number(source, 4) & _ADDRESS_MASK
            self._pool[source] = Use(source, fields.DISTANCE, target, bias=pc - source)
            if result is not None and target in self._code.offset_table:
                self._in_table[result] = self._pool[source]

    def _add_registers(self, first: int, second: int, is_load: bool) -> None:
        """Note a sum of two registers, which may be the start of the global offset table and a distance from there.

        The table is then imagined to start at 0, which turns each such distance into a plain address.
        """
        if second in self._in_table:
            first, second = second, first
        start, source = self._in_table.get(first), self._loaded.get(second)
        if source is None or (start is None and (self._table_start is None or not is_load)):
            return
        if start is not None:
            self._table_start = start.target
            self._pool[start.offset] = start._replace(target=0)
        target = (self._table_start or 0) + self._code.number(source, 4) & _ADDRESS_MASK
        # If the start has come by way of the stack, only a load from the table gives it away.
        if start is not None or target in self._code.offset_table:
            self._pool[source] = Use(source, _WORD, target)
            del self._loaded[second]

    def _move(self, source: int | None, result: int) -> None:
        """Note that a register gets another's value, or with no `source` a value that is not followed."""
        _copy(self._loaded, source, result)
        _copy(self._in_table, source, result)

    def _half(self, offset: int, word: int, register: int, lower: Field, upper: Field | None) -> None:
        """Note a `movw`, or with `upper` a `movt`."""
        constant = lower.addend(word) & 0xFFFF
        if upper is None:
            self._lower_halves[register] = offset, constant
        elif register in self._lower_halves:
            first, low = self._lower_halves[register]
            for place, field in ((first, lower), (offset, upper)):
                self._scan.uses.append(Use(place, field, constant << 16 | low, is_guess=True))

    def _arm(self, offset: int) -> int:
        word = self._instruction(offset, 4)
        result, first, pc = word >> 12 & 15, word >> 16 & 15, offset + 8
        if word >> 25 == 0x7D:  # blx
            self._branch(offset, fields.CALL, fields.JUMP.addend(word) + (word >> 23 & 2), THUMB)
        elif word >> 25 & 7 == 5:  # b, bl
            field = fields.CALL if word >> 24 == 0xEB else fields.JUMP
            self._branch(offset, field, field.addend(word), 0)
        elif word & 0x0FB0_0000 == 0x0300_0000:  # movw, movt
            self._half(offset, word, result, fields.MOVW, fields.MOVT if word & 1 << 22 else None)
        elif word & 0x0FE0_0FFF == 0x0080_0000 | _PC:  # add, of a register and the pc
            self._add_pc(first, pc, result)
        elif first == _PC and word >> 28 != 15:
            self._arm_from_pc(offset, word)
        elif word & 0x0FF0_0FF0 in (0x0080_0000, 0x0790_0000):  # add or ldr, of two registers
            self._add_registers(first, word & 15, is_load=bool(word & 1 << 20))
        return 4

    def _arm_from_pc(self, offset: int, word: int) -> None:
        pc, sign = offset + 8, 1 if word & 1 << 23 else -1
        if word & 0x0F70_0000 == 0x0510_0000:  # ldr
            self._load(offset, pc + sign * (word & 0xFFF), 4, word >> 12 & 15)
        elif word & 0x0F30_0E00 == 0x0D10_0A00:  # vldr
            self._load(offset, pc + sign * 4 * (word & 0xFF), 8 if word & 0x100 else 4)
        elif word & 0x0F40_0090 == 0x0140_0090:  # ldrd, ldrh and their kin
            self._load(offset, pc + sign * (word >> 4 & 0xF0 | word & 15), 2 if word & 1 << 20 else 8)
        elif word & 0x0FF0_0000 in (0x0280_0000, 0x0240_0000):  # adr
            self._load(offset, pc + sign * rotated_immediate(word), 0)
        elif word & 0x0FF0_0FF0 in (0x0080_0000, 0x0790_0000):  # add or ldr, of the pc and a register
            self._add_pc(word & 15, pc, None if word & 1 << 20 else word >> 12 & 15)

    def _aligned_pc(self, offset: int) -> int:
        return (self._code.address + offset + 4 & ~3) - self._code.address

    def _thumb(self, offset: int) -> int:
        half = self._instruction(offset, 2)
        kind, low, wide = half >> 11, half >> 3 & 7, half >> 4 & 8 | half & 7
        if kind > 0b11100:
            self._long_thumb(offset, half << 16 | self._instruction(offset + 2, 2))
            return 4
        if kind == 0b01001:  # ldr
            self._load(offset, self._aligned_pc(offset) + 4 * (half & 0xFF), 4, half >> 8 & 7)
        elif kind == 0b10100:  # adr
            self._load(offset, self._aligned_pc(offset) + 4 * (half & 0xFF), 0)
        elif kind == 0b11100:  # b
            self._branch(offset, fields.THUMB_JUMP11, fields.THUMB_JUMP11.addend(half), THUMB)
        elif 0xD000 <= half < 0xDE00:  # b, with a condition
            self._branch(offset, fields.THUMB_JUMP8, fields.THUMB_JUMP8.addend(half), THUMB)
        elif half & 0xFF78 == 0x4478:  # add, of the pc
            self._add_pc(wide, offset + 4, wide)
        elif half & 0xFF00 == 0x4600:  # mov
            self._move(half >> 3 & 15, wide)
        elif half >> 9 in (0b0001100, 0b0101100):  # adds or ldr, of two registers
            self._add_registers(low, half >> 6 & 7, is_load=bool(half & 0x4000))
        elif kind in (0b01101, 0b10011):  # ldr, with a constant or from the stack
            self._move(None, half & 7 if kind == 0b01101 else half >> 8 & 7)
        return 2

    def _long_thumb(self, offset: int, word: int) -> None:
        branch, sign = word & 0xF800_D000, 1 if word & 1 << 23 else -1
        if branch == 0xF000_D000:  # bl
            self._branch(offset, fields.THUMB_CALL, _long_thumb_distance(word), THUMB)
        elif branch == 0xF000_C000:  # blx
            self._branch(offset, fields.THUMB_CALL, _long_thumb_distance(word) - (self._code.address + offset & 2), 0)
        elif branch == 0xF000_9000:  # b.w
            self._branch(offset, fields.THUMB_JUMP24, _long_thumb_distance(word), THUMB)
        elif branch == 0xF000_8000 and word >> 23 & 7 != 7:  # b.w, with a condition
            self._branch(offset, fields.THUMB_JUMP19, fields.THUMB_JUMP19.addend(word), THUMB)
        elif word & 0xFF7F_0000 == 0xF85F_0000:  # ldr.w
            self._load(offset, self._aligned_pc(offset) + sign * (word & 0xFFF), 4, word >> 12 & 15)
        elif word & 0xFF7F_0000 == 0xE95F_0000 or word & 0xFF3F_0F00 == 0xED1F_0B00:  # ldrd, vldr of a double
            self._load(offset, self._aligned_pc(offset) + sign * 4 * (word & 0xFF), 8)
        elif word & 0xFF3F_0F00 == 0xED1F_0A00:  # vldr of a float
            self._load(offset, self._aligned_pc(offset) + sign * 4 * (word & 0xFF), 4)
        elif word & 0xFFF0_0FF0 == 0xF850_0000:  # ldr.w, of two registers
            self._add_registers(word >> 16 & 15, word & 15, is_load=True)
        elif word & 0xFB70_8000 == 0xF240_0000:  # movw, movt
            self._half(offset, word, word >> 8 & 15, fields.THUMB_MOVW, fields.THUMB_MOVT if word & 1 << 23 else None)
