"""Reads PowerPC code without running it, to find the fixed addresses that it uses."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator, Mapping
from functools import cached_property

from . import powerpc_words as words
from .fields import signed
from .powerpc_words import ADDI, ADDIS, EXTENDED, FLOAT_LOADS, LOAD_SIZES, STORE_SIZES, WITH_DISPLACEMENT
from .static_code import Load, StaticCode

_WORD = 0xFFFF_FFFF
_CALLER_SAVED = (0, *range(3, 13))
_INDEXED_LOADS = (23, 87, 279, 343, 535, 599)
_INDEXED_STORE_SIZES = {151: 4, 215: 1, 407: 2, 663: 4, 727: 8}
_TO_COUNT_REGISTER, _BUT_FIRST_FIELD = 0x7C09_03A6, 0xFC1F_FFFF  # mtctr
_SETS_R13 = re.compile(rb"\x3d\xa0(..)([\x61\x39])\xad(..)", re.DOTALL)
_SETS_R2 = re.compile(rb"\x3c\x40(..)([\x60\x38])\x42(..)", re.DOTALL)
"""Each is a `lis` of that register, and then an `ori` or an `addi`."""
_START_UP_REACH = 32
_BRANCH_FIRST_BYTES = re.compile(rb"[\x48-\x4b]")


class _Scan:
    """One pass over the words of a program, in the order of their addresses and heedless of branches."""

    def __init__(self, bases: Mapping[int, int]) -> None:
        """`bases` has the values of the registers that never change."""
        self.stored: set[int] = set()
        self.taken: set[int] = set()
        self.loads: dict[int, Load] = {}
        """How each load from a known address reads, by its site."""
        self._bases = {register: (address, False) for register, address in bases.items()}
        self._addresses = dict(self._bases)
        """For each register that holds a known address: the address, and whether an index has been added."""
        self._table_loads: dict[int, int] = {}
        """For each register that was last loaded from a table: the site that loaded it."""

    def step(self, site: int, word: int) -> None:
        """Take in one instruction."""
        opcode = word >> 26
        found = None
        if opcode in (ADDI, ADDIS):
            found = self._sum(word)
        elif opcode in WITH_DISPLACEMENT:
            self._access(site, word)
        elif opcode == EXTENDED:
            found = self._extended(site, word)
        lost = _CALLER_SAVED if words.is_call(word) else words.results(word)
        for register in lost:
            if register in self._addresses and register not in self._bases:
                del self._addresses[register]
        if found:
            self._addresses[found[0]] = found[1]

    def _sum(self, word: int) -> tuple[int, tuple[int, bool]] | None:
        result, base, _ = words.fields(word)
        known = self._addresses.get(base) if base else (0, False)
        if known is None or result in self._bases:
            return None
        address = known[0] + (signed(word, 16) << (16 if word >> 26 == ADDIS else 0)) & _WORD
        if word >> 26 == ADDI:
            if not base:
                return None
            self.taken.add(address)
        return result, (address, known[1])

    def _access(self, site: int, word: int) -> None:
        opcode, (register, base, _) = word >> 26 & ~1, words.fields(word)
        if not base or base not in self._addresses:
            return
        address, is_indexed = self._addresses[base]
        address = address + signed(word, 16) & _WORD
        if is_indexed or word >> 26 & 1:
            self.taken.add(address)
        if opcode in STORE_SIZES:
            self.stored.update(range(address, address + STORE_SIZES[opcode]))
        elif is_indexed:
            self.loads[site], self._table_loads[register] = Load.INDEXED, site
        elif opcode in FLOAT_LOADS:
            self.loads[site] = Load.SMALL_FLOAT if base in self._bases else Load.FLOAT
        elif opcode in LOAD_SIZES:
            self.loads[site] = Load.DIRECT

    def _extended(self, site: int, word: int) -> tuple[int, tuple[int, bool]] | None:
        opcode, (register, *others) = words.second_opcode(word), words.fields(word)
        if word & _BUT_FIRST_FIELD == _TO_COUNT_REGISTER and register in self._table_loads:
            self.loads[self._table_loads.pop(register)] = Load.SWITCH
        sources, result = words.carried(word)
        known = next((self._addresses[each] for each in sources or others if each in self._addresses), None)
        if known is None:
            return None
        if opcode in _INDEXED_LOADS:
            self.loads[site], self._table_loads[register] = Load.INDEXED, site
        elif opcode in _INDEXED_STORE_SIZES:
            self.stored.update(range(known[0], known[0] + _INDEXED_STORE_SIZES[opcode]))
        return (result, (known[0], known[1] or len(sources) > 1)) if sources and result not in self._bases else None


def _constant(halves: re.Match[bytes]) -> int:
    is_added = halves[2] in b"\x38\x39"
    return (int.from_bytes(halves[1]) << 16) + int.from_bytes(halves[3], signed=is_added) & _WORD


class PowerPcCode(StaticCode):
    """PowerPC code, which builds an address from two halves or from one of the two bases of the small data."""

    @cached_property
    def _scan(self) -> _Scan:
        bases = {words.SMALL_VARIABLES: self.global_pointer, words.SMALL_CONSTANTS: self.second_global_pointer}
        scan = _Scan({register: address for register, address in bases.items() if address is not None})
        for start, data in self.segments:
            skipped = -start % 4
            view = memoryview(data)[skipped:]
            for index, (word,) in enumerate(struct.iter_unpack(">I", view[: len(view) & ~3])):
                if word:
                    scan.step(start + skipped + 4 * index, word)
        return scan

    def start_up_registers(self) -> dict[str, int]:
        """Return r13 and r2, if the program has one place that sets both, as the SDK's `__init_registers` does."""
        found = set()
        for start, data in self.segments:
            for r13 in _SETS_R13.finditer(data):
                r2 = _SETS_R2.search(data, max(r13.start() - _START_UP_REACH, 0), r13.end() + _START_UP_REACH)
                if r2 and (start + r13.start()) % 4 == (start + r2.start()) % 4 == 0:
                    found.add((_constant(r13), _constant(r2)))
        return dict(zip(("r13", "r2"), found.pop(), strict=True)) if len(found) == 1 else {}

    @cached_property
    def _branches(self) -> dict[int, list[int]]:
        """The sites of what look like direct calls and jumps, by their targets."""
        found: dict[int, list[int]] = {}
        for start, data in self.segments:
            skipped = -start % 4
            for first_byte in _BRANCH_FIRST_BYTES.finditer(data[skipped::4]):
                offset = skipped + 4 * first_byte.start()
                distance = signed(int.from_bytes(data[offset : offset + 4]) & ~3, 26)
                found.setdefault(start + offset + distance, []).append(start + offset)
        return found

    def possible_calls(self, target: int) -> Iterator[int]:
        """Yield the address of each `bl` to `target`, and of each `b`, which may be a tail call."""
        yield from self._branches.get(target, ())

    def load(self, site: int, address: int) -> Load:
        """Say how the instruction at `site` comes to read `address`."""
        return self._scan.loads.get(site, Load.UNKNOWN)

    def is_stored_to(self, addresses: range) -> bool:
        """Whether some instruction is seen to store to any of these bytes, or to a table that starts among them."""
        return not self._scan.stored.isdisjoint(addresses)

    def taken_addresses(self, addresses: range) -> set[int]:
        """Return those of these addresses that code builds, or that data points to."""
        return self._scan.taken.intersection(addresses) | super().taken_addresses(addresses)
