"""Reads 32-bit x86 code without running it."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Any

from .static_code import Load, StaticCode

LONGEST_INSTRUCTION = 15
PREFIXES = b"\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"

_CALL = b"\xe8"
_DISTANCE = struct.Struct("<i")
_LONGEST_HEAD = 4
"""How many bytes of an instruction may come before the address in it."""
_ONLY_READ = ("cmp", "test", "push", "call", "jmp", "bt", "mul", "imul", "div", "idiv", "ldmxcsr")


@cache
def disassembler() -> Any:
    """Return Capstone's, which gives the operands too. It is slow to load."""
    import capstone

    decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_32)
    decoder.detail = True
    return decoder


def memory_operand(found: Any) -> Any:
    """Return the first operand in memory of one of Capstone's instructions, or None."""
    from capstone.x86_const import X86_OP_MEM

    return next((each for each in found.operands if each.type == X86_OP_MEM), None)


class X86Code(StaticCode):
    """An address is four whole bytes of an instruction here, so that a search of the bytes finds each use."""

    def _at(self, address: int) -> Any:
        for start, data in reversed(self.segments):
            if 0 <= address - start < len(data):
                window = data[address - start : address - start + LONGEST_INSTRUCTION]
                return next(disassembler().disasm(window, address, 1), None)
        return None

    @cached_property
    def _calls(self) -> dict[int, list[int]]:
        """For each address in the program, the places of the bytes that would be a call of it."""
        found: dict[int, list[int]] = {}
        low = min((start for start, _ in self.segments), default=0)
        high = max((start + len(data) for start, data in self.segments), default=0)
        for start, data in self.segments:
            offset = data.find(_CALL)
            while 0 <= offset < len(data) - _DISTANCE.size:
                target = start + offset + 1 + _DISTANCE.size + _DISTANCE.unpack_from(data, offset + 1)[0]
                if low <= target < high:
                    found.setdefault(target, []).append(start + offset)
                offset = data.find(_CALL, offset + 1)
        return found

    def possible_calls(self, target: int) -> Iterator[int]:
        """Yield the addresses of what may be direct calls of `target`. Decode each to be sure."""
        yield from self._calls.get(target, ())

    def load(self, site: int, address: int) -> Load:
        """Say how the instruction at `site` comes to read `address`."""
        found = self._at(site)
        operand = memory_operand(found) if found else None
        if operand is None or abs(address - operand.mem.disp) > 0xFFFF:
            return Load.UNKNOWN
        if operand.mem.base or operand.mem.index:
            following = self._at(site + found.size)
            is_switch = found.mnemonic == "jmp" or (following is not None and following.mnemonic == "jmp")
            return Load.SWITCH if is_switch else Load.INDEXED
        is_float = (found.mnemonic.startswith("f") and not found.mnemonic.startswith("fi")) or "xmm" in found.op_str
        return Load.FLOAT if is_float else Load.DIRECT

    def _mentions(self, addresses: range) -> Iterator[tuple[int, int]]:
        """Yield the place and the value of any four bytes that are one of these addresses."""
        for block in range(max(addresses.start, 0) >> 8, (addresses.stop + 255) >> 8):
            for place in self._places_of(block.to_bytes(3, "little"), range(1 << 32)):
                value = self.number(place - 1, self.pointer_size)
                if value in addresses:
                    yield place - 1, value

    def is_stored_to(self, addresses: range) -> bool:
        """Whether some instruction is seen to store to any of these bytes."""
        for place, value in self._mentions(addresses):
            for found in filter(None, map(self._at, range(place - _LONGEST_HEAD, place))):
                if found.disp_offset == place - found.address and _stores(found, value):
                    return True
        return False

    def taken_addresses(self, addresses: range) -> set[int]:
        """Return those of these addresses that the program makes a pointer to."""
        return {value for _, value in self._mentions(addresses)}


def _stores(found: Any, address: int) -> bool:
    operand = memory_operand(found)
    if operand is None or operand is not found.operands[0] or operand.mem.disp != address:
        return False
    if found.mnemonic.startswith("f"):
        return bool(found.mnemonic.startswith(("fst", "fist", "fnst")))
    return found.mnemonic not in _ONLY_READ
