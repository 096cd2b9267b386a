"""Works out from its code what an object of MinGW's does not say.

Its assembler writes each address of a variable as an offset in a section. So nothing tells a pointer to the end of one
array from a pointer into the next variable. And its compiler leaves some constants among the variables, with no symbol.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Collection, Sequence

_SETS_REGISTER, _SETS_TARGET, _SETS_SECOND_ARGUMENT = range(0xB8, 0xC0), 0xBF, b"\xc7\x44\x24\x04"
"""The opcodes that move a number to a register, to edi, and to [esp + 4]."""
_SETS_SOURCE, _MOVES_REGISTER = 0xBE, 0x89
"""Those that move a number to esi, and one register to another."""
_FIELD_SIZE = 4
_COMPARES = (b"\x3d", *(bytes([0x81, register]) for register in range(0xF8, 0x100)))
"""Those that compare a register with a number."""
_COPIES_WORDS, _COPY_REACH = b"\xf3\xa5", 40
"""The code of `rep movsd`, and how many bytes before it its source may be set."""
_COMPARES_REGISTERS, _LOOP_REACH = 0x39, 0x800
"""The opcode that compares two registers, and how many bytes after they are set it is looked for."""
_STEP_REACH = 24
_MOST_PADDING = 31


def is_source_of_copy(code: bytes, field: int, calls_of_memcpy: Collection[int]) -> bool:
    """Say whether the address that is at an offset in the code is about to be copied from."""
    reach = range(field, field + _COPY_REACH)
    is_passed = any(each in reach for each in calls_of_memcpy)
    if code.endswith(_SETS_SECOND_ARGUMENT, 0, field):
        return is_passed
    if code[field - 1] not in _SETS_REGISTER or code[field - 1] == _SETS_TARGET:
        return False
    before, copy, _ = code[field + _FIELD_SIZE : reach.stop].partition(_COPIES_WORDS)
    to_source = bytes([_MOVES_REGISTER, 0xC6 | code[field - 1] - _SETS_REGISTER.start << 3])
    return is_passed or bool(copy and (code[field - 1] == _SETS_SOURCE or to_source in before))


def arrays_ended(code: bytes, places: dict[int, int], starts: Sequence[int]) -> dict[int, int]:
    """Find the addresses with which one function's loops stop, an array's length from where they have begun.

    `places` has the offset in one section that each field of the function points to. `starts` are the offsets of that
    section's variables, and then its size. Return the start of the array for each such field that points outside it.
    """
    found = {}
    for first, begin in places.items():
        index = bisect_right(starts, begin)
        if code[first - 1] not in _SETS_REGISTER or not 0 < index < len(starts):
            continue
        array = range(starts[index - 1], starts[index])
        padding = range(min(_MOST_PADDING, len(array) // 2) + 1)
        for field, place in places.items():
            if place not in array and len(array) - abs(place - begin) in padding and _are_compared(code, first, field):
                found[field] = array.start
    return found


def _are_compared(code: bytes, first: int, second: int) -> bool:
    """Say whether the register that is set to the address in one field is compared with the address in another."""
    if code.endswith(_COMPARES, 0, second):
        return True
    if code[second - 1] not in _SETS_REGISTER:
        return False
    a, b = (code[field - 1] - _SETS_REGISTER.start for field in (first, second))
    comparisons = (bytes([_COMPARES_REGISTERS, 0xC0 | x << 3 | y]) for x, y in ((a, b), (b, a)))
    sites = (code.find(each, second, second + _LOOP_REACH) for each in comparisons)
    # Of the two registers, it must be the first that the loop steps, by an `add` or a `sub` of a number.
    steps = [bytes([opcode, operation | a]) for opcode in (0x81, 0x83) for operation in (0xC0, 0xE8)]
    steps += [] if a else [b"\x05", b"\x2d"]
    return any(step in code[max(second, site - _STEP_REACH) : site] for site in sites if site >= 0 for step in steps)
