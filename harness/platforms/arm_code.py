"""Reads ARM, Thumb and AArch64 code without running it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from .static_code import Load, StaticCode

THUMB = 1
"""The bit of a code pointer that chooses the Thumb instruction set."""

_ALWAYS = 0xE
"""The condition field of an ARM instruction that has no condition."""
_THUMB_MOV_R1_LR = 0x4671
_LOOK_AHEAD = 4
"""How many instructions may lie between two that work together."""
_STORE_REACH = 16
"""How many instructions are followed after a pointer is loaded."""
_LARGEST_FIELD_OFFSET = 0x100
_PAGE = 0x1000
_ADD_IMMEDIATE = 0x9100_0000
_POOL_REACH = 0x1000
_LARGEST_CASE_TABLE = 0x200
_TABLE_BRANCH, _TABLE_BRANCH_MASK, _BY_HALFWORDS = 0xF000_E8DF, 0xFFE0_FFFF, 0x10
_CASE_HELPERS = {
    "__gnu_thumb1_case_uqi": (1, False),
    "__gnu_thumb1_case_sqi": (1, True),
    "__gnu_thumb1_case_uhi": (2, False),
    "__gnu_thumb1_case_shi": (2, True),
}
"""The size of the entries that each reads, and whether they are signed."""


def _is_thumb_exchange(half: int) -> bool:
    return half & 0xFF87 == 0x4700  # bx


def _is_thumb_return(half: int) -> bool:
    return _is_thumb_exchange(half) or half >> 8 == 0xBD  # pop {..., pc}


def _is_arm_return(word: int) -> bool:
    is_exchange = word & 0x0FFF_FFF0 == 0x012F_FF10  # bx
    return is_exchange or word & 0x0FFF_8000 == 0x08BD_8000 or word & 0x0FFF_FFFF == 0x01A0_F00E  # pop; mov pc, lr


class _ArmFamilyCode(StaticCode):
    """What the instruction sets of ARM have in common."""

    def _code(self, address: int, size: int) -> int:
        """Return the instruction at an address. Instructions are little-endian, even where data is big-endian."""
        return self.number(address, size, "little")

    def _distances(self, origin: int, reach: int, block: int) -> Iterator[tuple[int, range]]:
        """Yield stretches of the program, each with the number of whole blocks by which `origin` lies past it.

        A branch holds such a distance. Its upper bits are alike for a whole stretch, so one search finds them.
        """
        counts: set[int] = set()
        for start, data in self.segments:
            lowest, highest = max(origin - start - len(data), -reach), min(origin - start, reach)
            counts.update(range(lowest // block, highest // block + 1))
        for count in sorted(counts, key=abs):
            yield count, range(origin - (count + 1) * block + 1, origin - count * block + 1)

    def _word_branches(self, origin: int, reach: int) -> Iterator[int]:
        """Yield the places whose low 24 bits are the number of words from there to `origin`."""
        for count, places in self._distances(origin, reach, block=0x400):
            upper = (count & 0xFFFF).to_bytes(2, "little")
            for second_byte in self._places_of(upper, range(places.start + 1, places.stop + 1)):
                place = second_byte - 1
                if place % 4 == 0 and self._code(place, 1) == origin - place >> 2 & 0xFF:
                    yield place


class Arm32Code(_ArmFamilyCode):
    """ARM and Thumb code, which takes its addresses from pools of words beside it."""

    def entry(self, address: int) -> int:
        """Return the code pointer to the routine at an address: odd if its first instructions look like Thumb."""
        if address % 4 == 0 and self._looks_like_arm(address):
            return address
        return address | THUMB

    def possible_calls(self, target: int) -> Iterator[int]:
        """Yield the code pointers to what may be a `bl` or a `blx` to `target`, in either instruction set."""
        address = target & ~THUMB
        for count, places in self._distances(address - 4, reach=16 << 20, block=0x1000):
            first_half = 0xF000 | (count < 0) << 10 | count & 0x3FF
            for place in self._places_of(first_half.to_bytes(2, "little"), places):
                is_near_enough = (self._code(place + 2, 2) - (address - 4 - place >> 1)) & 0x7FF <= 1  # blx aligns.
                if place % 2 == 0 and is_near_enough:
                    yield place | THUMB
        yield from self._word_branches((address & ~3) - 8, reach=32 << 20)

    def cases(self, site: int, callee: str = "") -> Iterator[int]:
        """Yield the code pointers in the table after a `tbb` or a `tbh`, or after a call of one of GCC's helpers."""
        address = site & ~THUMB
        form = _CASE_HELPERS.get(callee)
        if site & THUMB and self._code(address, 4) & _TABLE_BRANCH_MASK == _TABLE_BRANCH:
            form = (2 if self._code(address + 2, 2) & _BY_HALFWORDS else 1), False
        if form is None:
            return
        size, is_signed = form
        start = place = address + 4
        end = start + _LARGEST_CASE_TABLE
        while place < end:  # The table ends where its first case begins.
            entry = self.number(place, size)
            if is_signed and entry >> 8 * size - 1:
                entry -= 1 << 8 * size
            place += size
            target = start + 2 * entry
            if target >= place:
                end = min(end, target)
            if not address <= target < place:  # Else it is padding.
                yield target | THUMB

    def _looks_like_arm(self, address: int) -> bool:
        first, first_half = self._code(address, 4), self._code(address, 2)
        if first >> 28 != _ALWAYS:
            # The flags mean nothing on entry, so no ARM routine starts with a condition. `pld` has none at all.
            return first & 0xFD70_F000 == 0xF550_F000
        if first_half >> 8 in (0xB4, 0xB5):  # Thumb's push
            return False
        if first >> 25 & 7 == 5:  # b or bl
            return True
        if _is_thumb_exchange(first_half):
            return False
        if first >> 16 == 0xE92D or first & 0x0D90_F000 == 0x0110_0000:  # push; tst or cmp
            return True
        if all(self._code(place, 4) >> 28 == _ALWAYS for place in (address + 4, address + 8)):
            return True
        # It may still be one Thumb instruction and a branch. The first return tells.
        for place in range(address, address + 64, 4):
            if _is_arm_return(self._code(place, 4)):
                return True
            if _is_thumb_return(self._code(place, 2)) or _is_thumb_return(self._code(place + 2, 2)):
                return False
        return sum(self._code(place, 4) >> 28 == _ALWAYS for place in range(address, address + 16, 4)) > 1

    def load(self, site: int, address: int) -> Load:
        """Say how the instruction at `site` comes to read `address`. Both instruction sets are tried."""
        site &= ~THUMB
        half, word = self._code(site, 2), self._code(site, 4)
        is_near = abs(address - site) < _POOL_REACH
        # ldr from the pc; its wide form and vldr; tbb and tbh
        is_thumb_literal = half >> 11 == 0b01001 or half & 0xFE1F == 0xF81F or half & 0xFF3F == 0xED1F or half == 0xE8DF
        is_arm_literal = site % 4 == 0 and word >> 28 != 0xF and word >> 16 & 15 == 15
        if (is_near and (is_thumb_literal or is_arm_literal)) or self._is_case_helper(site, address):
            return Load.LITERAL
        following = range(site + 2, site + 2 + 2 * _LOOK_AHEAD, 2)
        jumps_in_thumb = any(self._code(place, 2) & 0xFF87 == 0x4687 for place in following)  # mov pc, a register
        if jumps_in_thumb or (site % 4 == 0 and word & 0x0E10_F000 == 0x0610_F000):  # ldr pc, with an index
            return Load.SWITCH
        return Load.UNKNOWN

    def _is_case_helper(self, site: int, address: int) -> bool:
        """Whether `site` is in one of GCC's Thumb switch helpers, and `address` in the table after a call of it."""
        helper = range(site - 4 * _LOOK_AHEAD, site, 2)
        if not any(self._code(place, 2) == _THUMB_MOV_R1_LR for place in helper):
            return False
        last = (address & ~1) - 4
        return any(self._thumb_call_target(place) in helper for place in range(last, last - _LARGEST_CASE_TABLE, -2))

    def _thumb_call_target(self, place: int) -> int:
        """Return where the `bl` at a place goes, or 0 if none is there."""
        first, second = self._code(place, 2), self._code(place + 2, 2)
        if first >> 11 != 0b11110 or second >> 11 != 0b11111:
            return 0
        upper = (first & 0x3FF) - (first & 0x400)
        return place + 4 + (upper << 12) + ((second & 0x7FF) << 1)

    def is_stored_to(self, addresses: range) -> bool:
        """Whether code takes an address from a pool, and soon stores through it to any of these bytes."""
        bases = range(addresses.start - _LARGEST_FIELD_OFFSET, addresses.stop)
        for pool, base in self.pointers_to(bases).items():
            for offset, size in (*self._thumb_stores(pool), *self._arm_stores(pool)):
                if base + offset < addresses.stop and addresses.start < base + offset + size:
                    return True
        return False

    def _thumb_stores(self, pool: int) -> Iterator[tuple[int, int]]:
        """Yield the offset and the size of each Thumb store through the pointer in a pool word."""
        for site in range(pool - 0x400, pool, 2):
            load = self._code(site, 2)
            if load >> 11 == 0b01001 and (site + 4 & ~3) + 4 * (load & 0xFF) == pool:
                yield from self._thumb_stores_through(load >> 8 & 7, site + 2)

    def _thumb_stores_through(self, register: int, start: int) -> Iterator[tuple[int, int]]:
        offsets = {register: 0}  # the registers that hold the pointer, each with the constant added to it
        for place in range(start, start + 2 * _STORE_REACH, 2):
            half = self._code(place, 2)
            result, first, second, high = half & 7, half >> 3 & 7, half >> 6 & 7, half >> 8 & 7
            size = {0b01100: 4, 0b01110: 1, 0b10000: 2}.get(half >> 11)  # str, strb, strh
            known = offsets.get(first, offsets.get(second))
            if size is not None and first in offsets:
                yield offsets[first] + size * (half >> 6 & 31), size
            elif 0x5000 <= half < 0x5600 and known is not None:  # the same with an index
                yield known, 1
            elif half >> 9 == 0b0001100 and known is not None:  # adds, of an index
                offsets[result] = known
            elif half >> 11 == 0b00110 and high in offsets:  # adds, of a constant
                offsets[high] += half & 0xFF
            elif half >> 11 in (0b01001, 0b00100):  # ldr from a pool, movs
                offsets.pop(high, None)
            elif half >> 11 in (0b01101, 0b01111, 0b10001):  # ldr, ldrb, ldrh
                offsets.pop(result, None)
            elif _is_thumb_return(half):
                return

    def _arm_stores(self, pool: int) -> Iterator[tuple[int, int]]:
        """Yield the offset and the size of each ARM store through the pointer in a pool word."""
        for site in range(pool - _POOL_REACH, pool, 4):
            load = self._code(site, 4)
            if load & 0x0FFF_0000 == 0x059F_0000 and site + 8 + (load & 0xFFF) == pool:
                yield from self._arm_stores_through(load >> 12 & 15, site + 4)

    def _arm_stores_through(self, register: int, start: int) -> Iterator[tuple[int, int]]:
        pointers = {register}
        for place in range(start, start + 4 * _STORE_REACH, 4):
            word = self._code(place, 4)
            result, is_through_pointer = word >> 12 & 15, word >> 16 & 15 in pointers
            if _is_arm_return(word):
                return
            if word & 0x0FE0_0010 == 0x0080_0000 and (is_through_pointer or word & 15 in pointers):  # add, of an index
                pointers.add(result)
            elif word & 0x0C10_0000 == 0x0410_0000:  # ldr, ldrb
                pointers.discard(result)
            elif is_through_pointer and word & 0x0FB0_0000 == 0x0580_0000:  # str, strb
                yield word & 0xFFF, (4, 1)[word >> 22 & 1]
            elif is_through_pointer and word & 0x0FF0_00F0 == 0x01C0_00B0:  # strh
                yield word >> 4 & 0xF0 | word & 15, 2
            elif is_through_pointer and word & 0x0E10_0000 == 0x0600_0000:  # str or strb with an index
                yield 0, 1


class Aarch64Code(_ArmFamilyCode):
    """AArch64 code, which builds an address from a page, given by `adrp`, and an offset in that page."""

    def possible_calls(self, target: int) -> Iterator[int]:
        """Yield the addresses of what may be a `bl` or a `b` to `target`."""
        return self._word_branches(target, reach=128 << 20)

    def load(self, site: int, address: int) -> Load:
        """Say how the instruction at `site` comes to read `address`."""
        word = self._code(site, 4)
        if word & 0x3B00_0000 == 0x1800_0000:  # ldr from the pc
            return Load.LITERAL
        has_index = word & 0x3F20_0C00 == 0x3820_0800
        following = range(site + 4, site + 4 + 4 * _LOOK_AHEAD, 4)
        if has_index and any(self._code(place, 4) & 0xFFFF_FC1F == 0xD61F_0000 for place in following):  # br
            return Load.SWITCH
        if any(place == site for place, _ in self._uses_of_page(address & -_PAGE)):
            return Load.DIRECT
        return Load.UNKNOWN

    @cached_property
    def _page_loads(self) -> dict[int, list[int]]:
        """The site of each `adrp`, by the page that it gives."""
        sites = defaultdict(list)
        for start, data in self.segments:
            skipped = -start % 4
            for match in re.finditer(rb"[\x90\xb0\xd0\xf0]", data[skipped + 3 :: 4]):  # its top byte
                offset = skipped + 4 * match.start()
                word = int.from_bytes(data[offset : offset + 4], "little")
                pages = (word >> 3 & 0x1F_FFFC) | (word >> 29 & 3)
                pages -= (pages & 0x10_0000) << 1
                sites[(start + offset & -_PAGE) + pages * _PAGE].append(start + offset)
        return dict(sites)

    @cached_property
    def _uses(self) -> dict[int, list[tuple[int, int]]]:
        return {}

    def _uses_of_page(self, page: int) -> list[tuple[int, int]]:
        """Return the site and the word of each instruction whose base register has soon before been given a page."""
        if page not in self._uses:
            self._uses[page] = [use for site in self._page_loads.get(page, ()) for use in self._uses_after(site)]
        return self._uses[page]

    def _uses_after(self, site: int) -> Iterator[tuple[int, int]]:
        register = self._code(site, 4) & 31
        for place in range(site + 4, site + 4 + 4 * _STORE_REACH, 4):
            word = self._code(place, 4)
            is_load = word & 0x3FC0_0000 == 0x3940_0000
            is_add = word & 0xFFC0_0000 == _ADD_IMMEDIATE
            if word >> 5 & 31 == register and (is_add or word & 0x3B00_0000 == 0x3900_0000):
                yield place, word
            if word & 31 == register and (is_load or is_add or word & 0x9F00_0000 == 0x9000_0000):
                return  # the register has a new value

    def is_stored_to(self, addresses: range) -> bool:
        """Whether some instruction stores to any of these bytes by their page and offset."""
        for page in range(addresses.start & -_PAGE, addresses.stop, _PAGE):
            for _, word in self._uses_of_page(page):
                if word & 0x3B40_0000 == 0x3900_0000:  # str, of any register
                    size = 16 if word & 0x0480_0000 == 0x0480_0000 else 1 << (word >> 30)
                    start = page + size * (word >> 10 & 0xFFF)
                    if start < addresses.stop and addresses.start < start + size:
                        return True
        return False

    def taken_addresses(self, addresses: range) -> set[int]:
        """Return those of these addresses that code builds, or that data points to."""
        taken = super().taken_addresses(addresses)
        for page in range(addresses.start & -_PAGE, addresses.stop, _PAGE):
            adds = (word for _, word in self._uses_of_page(page) if word & 0xFFC0_0000 == _ADD_IMMEDIATE)
            taken.update(address for word in adds if (address := page + (word >> 10 & 0xFFF)) in addresses)
        return taken
