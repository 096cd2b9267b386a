"""Reads MIPS code without running it, to find the fixed addresses that it uses."""

from __future__ import annotations

import struct
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from .static_code import Load, StaticCode

_SPECIAL, _JAL, _ORI, _LUI, _COP1 = 0x00, 0x03, 0x0D, 0x0F, 0x11
_ADD_IMMEDIATE = (0x08, 0x09, 0x19)  # addi, addiu, daddiu
_OTHER_IMMEDIATE = (0x0A, 0x0B, 0x0C, 0x0E)  # slti, sltiu, andi, xori
_JR, _JALR = 0x08, 0x09
_ADD_REGISTERS = (0x20, 0x21, 0x25, 0x2D)  # add, addu, or, daddu; with the zero register, each is a move
_GP, _RA = 28, 31
_CALLER_SAVED = (*range(1, 16), 24, 25)
_CALLEE_SAVED = (*range(16, 24), 30)
_ROUTINE_REACH = 0x2000
_LOADS = {
    **dict.fromkeys((0x20, 0x21, 0x22, 0x23, 0x24, 0x25, 0x26, 0x27), Load.DIRECT),  # lb to lwu
    **dict.fromkeys((0x1A, 0x1B, 0x1E, 0x37), Load.WIDE),  # ldl, ldr, lq, ld
    **dict.fromkeys((0x31, 0x35, 0x36), Load.FLOAT),  # lwc1, ldc1, lqc2
}
_STORE_SIZES = {
    0x28: 1,
    0x29: 2,
    0x2A: 1,
    0x2B: 4,
    0x2C: 1,
    0x2D: 1,
    0x2E: 1,
    0x1F: 16,
    0x39: 4,
    0x3D: 8,
    0x3E: 16,
    0x3F: 8,
}


class _Scan:
    """One pass over the words of a program, in the order of their addresses and heedless of branches.

    It follows the addresses that `lui` and the global pointer start, and notes what is done with them.
    """

    def __init__(self, global_pointer: int | None) -> None:
        self.stored: set[int] = set()
        self.taken: set[int] = set()
        self.loads: dict[int, Load] = {}
        """How each load from a known address reads, by its site."""
        self.upper_halves: dict[tuple[int, int], list[int]] = defaultdict(list)
        """The site of each `lui`, by its register and the address that it gives."""
        self.loose_stores: dict[int, list[tuple[int, int]]] = defaultdict(list)
        """The site and the base of each store through a callee-saved register that is not known, by its immediate."""
        self._global_pointer = global_pointer
        self._addresses: dict[int, tuple[int, bool]] = {}
        """For each register that holds a known address: the address, and whether an index has been added."""
        self._table_loads: dict[int, int] = {}
        """For each register that holds an entry of a table: the site that loaded it."""
        self._is_leaving = False
        """Whether a call or a return has come, after whose delay slot the caller-saved registers mean nothing."""

    def step(self, site: int, word: int) -> None:
        """Take in one instruction."""
        is_last_before_leaving = self._is_leaving
        self._is_leaving = False
        opcode, base, target = word >> 26, word >> 21 & 31, word >> 16 & 31
        if opcode == _SPECIAL:
            self._special(word)
        elif opcode == _LUI:
            self._set(target, ((word & 0xFFFF) << 16, False))
            self.upper_halves[target, (word & 0xFFFF) << 16].append(site)
        elif opcode in _ADD_IMMEDIATE or opcode == _ORI:
            self._complete_address(word)
        elif opcode in _LOADS or opcode in _STORE_SIZES:
            self._access(site, word)
        elif opcode in _OTHER_IMMEDIATE or (opcode == _COP1 and base == 0):  # the last is mfc1
            self._set(target, None)
        elif opcode == _JAL:
            self._is_leaving = True
        if is_last_before_leaving:
            for register in _CALLER_SAVED:
                self._set(register, None)

    def _get(self, register: int) -> tuple[int, bool] | None:
        if register == _GP and self._global_pointer is not None:
            return self._global_pointer, False
        return self._addresses.get(register)

    def _set(self, register: int, known: tuple[int, bool] | None) -> None:
        self._table_loads.pop(register, None)
        if known is None or register == 0:
            self._addresses.pop(register, None)
        else:
            self._addresses[register] = known

    def _with_offset(self, word: int) -> tuple[int, bool] | None:
        """Return the base register's address plus the instruction's immediate, if the former is known."""
        known = self._get(word >> 21 & 31)
        if known is None:
            return None
        offset = word & 0xFFFF
        if offset >= 0x8000 and word >> 26 != _ORI:
            offset -= 0x10000
        return known[0] + offset, known[1]

    def _complete_address(self, word: int) -> None:
        known = self._with_offset(word)
        if known is not None:
            self.taken.add(known[0])
        self._set(word >> 16 & 31, known)

    def _special(self, word: int) -> None:
        function, first, second, result = word & 63, word >> 21 & 31, word >> 16 & 31, word >> 11 & 31
        if function == _JR:
            if first == _RA:
                self._is_leaving = True
            elif first in self._table_loads:
                self.loads[self._table_loads[first]] = Load.SWITCH
        elif function == _JALR:
            self._is_leaving = True
        elif function in _ADD_REGISTERS:
            known = self._get(first) or self._get(second)
            if known is not None and first != 0 and second != 0:
                known = known[0], True
            self._set(result, known)
        else:
            self._set(result, None)

    def _access(self, site: int, word: int) -> None:
        opcode, register = word >> 26, word >> 16 & 31
        known = self._with_offset(word)
        if opcode in _LOADS and _LOADS[opcode] != Load.FLOAT:
            self._set(register, None)
        if known is None:
            if opcode in _STORE_SIZES and word >> 21 & 31 in _CALLEE_SAVED:
                self.loose_stores[word & 0xFFFF].append((site, word >> 21 & 31))
            return
        address, is_indexed = known
        if opcode in _STORE_SIZES:
            self.stored.update(range(address, address + _STORE_SIZES[opcode]))
        elif is_indexed:
            self.taken.add(address)
            self.loads[site] = Load.INDEXED
            self._table_loads[register] = site
        elif _LOADS[opcode] is Load.FLOAT and word >> 21 & 31 == _GP:
            self.loads[site] = Load.SMALL_FLOAT
        else:
            self.loads[site] = _LOADS[opcode]


class MipsCode(StaticCode):
    """MIPS code, which builds an address from two halves or from the global pointer."""

    @cached_property
    def _scan(self) -> _Scan:
        scan = _Scan(self.global_pointer)
        layout = {"little": "<I", "big": ">I"}[self.byte_order]
        for start, data in self.segments:
            skipped = -start % 4
            words = memoryview(data)[skipped:]
            for index, (word,) in enumerate(struct.iter_unpack(layout, words[: len(words) & ~3])):
                scan.step(start + skipped + 4 * index, word)
        return scan

    def possible_calls(self, target: int) -> Iterator[int]:
        """Yield the address of each `jal` to `target`, and of each `j`, which may be a tail call."""
        for opcode in (3, 2):
            word = opcode << 26 | target >> 2 & 0x3FF_FFFF
            places = self._places_of(word.to_bytes(4, self.byte_order), range(1 << 32))
            yield from (place for place in places if place % 4 == 0)

    def load(self, site: int, address: int) -> Load:
        """Say how the instruction at `site` comes to read `address`."""
        if site in self._scan.loads:
            return self._scan.loads[site]
        word = self.number(site, 4)
        if word & 0xFFFF == address & 0xFFFF and self._has_upper_half(site, word >> 21 & 31, address):
            return _LOADS.get(word >> 26, Load.UNKNOWN)
        return Load.UNKNOWN

    def _has_upper_half(self, site: int, register: int, address: int) -> bool:
        """Whether a `lui` near a site starts this address. In a loop it may come after the site, unseen by the scan."""
        upper = (address + 0x8000) & ~0xFFFF  # the lower half is signed
        return any(abs(other - site) < _ROUTINE_REACH for other in self._scan.upper_halves.get((register, upper), ()))

    def is_stored_to(self, addresses: range) -> bool:
        """Whether some instruction is seen to store to any of these bytes, or to a table that starts among them."""
        if not self._scan.stored.isdisjoint(addresses):
            return True
        return any(
            self._has_upper_half(site, register, address)
            for address in addresses
            for site, register in self._scan.loose_stores.get(address & 0xFFFF, ())
        )

    def taken_addresses(self, addresses: range) -> set[int]:
        """Return those of these addresses that code builds, or that data points to."""
        return self._scan.taken.intersection(addresses) | super().taken_addresses(addresses)
