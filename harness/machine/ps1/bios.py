"""The functions of the C library in the PS1's BIOS, with the faults that they have on a console.

The rules are those that the psx-spx project describes, and the PCSX ReARMed emulator where that leaves a doubt. The
solver runs these functions too, on symbolic numbers. Each takes a `Memory` and signed words, and returns a word.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from itertools import count

from ...numbers import s8, s32, u8, u32
from ...numbers.formulas import either
from ...platforms.ps1 import RAND_SEED
from ...support.errors import Halt
from .state import R3000Cpu

_COST_OF_A_BYTE = 4
"""About how many instructions the BIOS spends on each byte."""
_A0, _V0 = 4, 2
_NO_DIGIT = 9_999_999
_LONGEST_TEXT = 0x7FFF_FFFF


class Memory:
    """The guest's bytes. A tracer sees each access, and each costs some of the budget."""

    def __init__(self, cpu: R3000Cpu) -> None:
        self._cpu = cpu
        self.lasting = cpu.lasting

    def __getitem__(self, address: int) -> int:
        self._cpu.spend(_COST_OF_A_BYTE // 2)
        return self._cpu.machine.load(u32(address), 1)

    def __setitem__(self, address: int, byte: int) -> None:
        self._cpu.spend(_COST_OF_A_BYTE // 2)
        self._cpu.machine.store(u32(address), 1, byte)

    def text(self, address: int) -> Iterator[int]:
        """Yield the bytes of a string, without its NUL. Each is read only when it is asked for."""
        for offset in count():
            byte = self[address + offset]
            if not byte:
                return
            yield byte


def _offsets(size: int) -> Iterator[int]:
    """Yield the numbers below a size. Unlike `range`, it asks of a symbolic size only whether there is one more."""
    offset = 0
    while offset < size:
        yield offset
        offset += 1


# Memory.


def memcpy(memory: Memory, to: int, source: int, size: int) -> int:
    """Copy bytes one at a time, from the first to the last."""
    if to:
        for offset in _offsets(size):
            memory[to + offset] = memory[source + offset]
    return to


def bcopy(memory: Memory, source: int, to: int, size: int) -> int:
    """Do as `memcpy` does, with the places the other way round."""
    if source:
        for offset in _offsets(size):
            memory[to + offset] = memory[source + offset]
    return source


def memmove(memory: Memory, to: int, source: int, size: int) -> int:
    """Copy bytes between places that may overlap. When it has to go backwards, it copies one byte too many."""
    if not (to and size > 0 and u32(source) < u32(to) < u32(source + size)):
        return memcpy(memory, to, source, size)
    for offset in range(operator.index(size), -1, -1):
        memory[to + offset] = memory[source + offset]
    return to


def memset(memory: Memory, to: int, byte: int, size: int) -> int:
    """Fill memory with one byte. It returns null if it has nothing to do."""
    if not to or size <= 0:
        return 0
    for offset in _offsets(size):
        memory[to + offset] = byte
    return to


def bzero(memory: Memory, to: int, size: int) -> int:
    """Fill memory with zeros."""
    return memset(memory, to, 0, size)


def memcmp(memory: Memory, left: int, right: int, size: int) -> int:
    """Compare two rows of bytes. Where they first differ, it returns the difference of the bytes after those."""
    if left and right:
        for offset in _offsets(size):
            if memory[left + offset] != memory[right + offset]:
                return s8(memory[left + offset + 1]) - s8(memory[right + offset + 1])
    return 0


def memchr(memory: Memory, start: int, byte: int, size: int) -> int:
    """Find a byte."""
    if start:
        for offset in _offsets(size):
            if memory[start + offset] == u8(byte):
                return start + offset
    return 0


# Strings.


def strlen(memory: Memory, text: int) -> int:
    """Count the bytes before the NUL."""
    if not text:
        return 0
    return sum(1 for _ in memory.text(text))


def strncmp(memory: Memory, left: int, right: int, most: int) -> int:
    """Return the difference of the first signed bytes in which two strings differ."""
    if not left or not right:
        return bool(left) - bool(right)
    for offset in _offsets(most):
        ours, theirs = memory[left + offset], memory[right + offset]
        if ours != theirs or not ours:
            return s8(ours) - s8(theirs)
    return 0


def strcmp(memory: Memory, left: int, right: int) -> int:
    """Do as `strncmp` does, with no limit."""
    return strncmp(memory, left, right, _LONGEST_TEXT)


def _copy_text(memory: Memory, to: int, source: int, most: int) -> int:
    """Copy up to `most` bytes of a string, without its NUL. Return how many there were."""
    length = 0
    while length < most and (byte := memory[source + length]):
        memory[to + length] = byte
        length += 1
    return length


def strcpy(memory: Memory, to: int, source: int) -> int:
    """Copy a string with its NUL."""
    if not to or not source:
        return 0
    memory[to + _copy_text(memory, to, source, _LONGEST_TEXT)] = 0
    return to


def strncpy(memory: Memory, to: int, source: int, size: int) -> int:
    """Copy the start of a string, and fill the rest of the buffer with zeros."""
    if not to or not source:
        return 0
    length = _copy_text(memory, to, source, size)
    if length < size:
        bzero(memory, to + length, size - length)
    return to


def strncat(memory: Memory, to: int, source: int, most: int) -> int:
    """Append the start of one string to another, and a NUL."""
    if not to or not source:
        return 0
    end = to + strlen(memory, to)
    memory[end + _copy_text(memory, end, source, most)] = 0
    return to


def strcat(memory: Memory, to: int, source: int) -> int:
    """Append one string to another."""
    return strncat(memory, to, source, _LONGEST_TEXT)


def _ascii(character: int) -> int:
    if not 0 <= character < 0x80:
        raise Halt("is given a character outside ASCII, for which it is not modelled")
    return character


def _places_of(memory: Memory, text: int, character: int) -> Iterator[int]:
    """Yield the address of each such character in a string, whose NUL counts."""
    for offset in count():
        byte = memory[text + offset]
        if byte == _ascii(character):
            yield text + offset
        if not byte:
            return


def strchr(memory: Memory, text: int, character: int) -> int:
    """Find the first place of a character in a string."""
    if not text:
        return 0
    return next(_places_of(memory, text, character), 0)


def strrchr(memory: Memory, text: int, character: int) -> int:
    """Find the last place of a character in a string."""
    if not text:
        return 0
    return [0, *_places_of(memory, text, character)][-1]


def _span(memory: Memory, text: int, listed: int, is_in_list: bool) -> int:
    length = 0
    for byte in memory.text(text):
        if any(byte == each for each in memory.text(listed)) != is_in_list:
            break
        length += 1
    return length


def strspn(memory: Memory, text: int, listed: int) -> int:
    """Count the bytes at the start of a string that are in a list."""
    return _span(memory, text, listed, True)


def strcspn(memory: Memory, text: int, listed: int) -> int:
    """Count the bytes at the start of a string that are not in a list."""
    return _span(memory, text, listed, False)


def strpbrk(memory: Memory, text: int, listed: int) -> int:
    """Find the first byte that is in a list. If there is none, it returns the string, unless that is empty."""
    found = text + strcspn(memory, text, listed)
    if memory[found]:
        return found
    return text if memory[text] else 0


def strstr(memory: Memory, text: int, wanted: int) -> int:
    """Find one string in another. It passes over all of a partial match, so it misses "aab" in "aaab"."""
    while memory[text]:
        length = 0
        while memory[wanted + length] and memory[text + length] == memory[wanted + length]:
            length += 1
        if not memory[wanted + length]:
            return text
        if not memory[text + length]:
            raise Halt("meets the end of its string within a match, which is not modelled")
        text += length + 1
    return 0


# Characters and numbers.


def toupper(memory: Memory, character: int) -> int:
    """Turn a small letter into a capital."""
    character = _ascii(u8(character))
    return character - either((ord("a") <= character) & (character <= ord("z")), 0x20, 0)


def tolower(memory: Memory, character: int) -> int:
    """Turn a capital into a small letter."""
    character = _ascii(u8(character))
    return character + either((ord("A") <= character) & (character <= ord("Z")), 0x20, 0)


def todigit(memory: Memory, character: int) -> int:
    """Return the value of a digit or a letter, from 0 to 35."""
    character = tolower(memory, character)
    if ord("0") <= character <= ord("9"):
        return character - ord("0")
    if ord("a") <= character <= ord("z"):
        return character - ord("a") + 10
    return _NO_DIGIT


def _parse(memory: Memory, text: int, base: int, is_signed: bool, octal_prefix: str) -> tuple[int, int]:
    """Return a number and the address after it. A prefix overrides the base, and a plus sign ends the number."""
    while (byte := _ascii(memory[text])) == ord(" ") or ord("\t") <= byte <= ord("\r"):
        text += 1
    sign = 1
    if is_signed and memory[text] == ord("-"):
        sign = -1
        text += 1
    if not 2 <= base <= 36:
        base = 10
    for prefix, its_base in (("0x", 16), ("0b", 2), (octal_prefix, 8)):
        if all(tolower(memory, memory[text + offset]) == ord(letter) for offset, letter in enumerate(prefix)):
            base = its_base
            text += len(prefix)
            break
    number = 0
    while (digit := todigit(memory, memory[text])) < base:
        number = s32(number * base + digit)
        text += 1
    return sign * number, text


def _store_word(memory: Memory, address: int, word: int) -> None:
    for offset in range(4):
        memory[address + offset] = word >> 8 * offset


def _convert(memory: Memory, text: int, end: int, base: int, is_signed: bool) -> int:
    if not text:
        return 0
    number, after = _parse(memory, text, base, is_signed, "o")
    if end:
        _store_word(memory, end, after)
    return number


def strtol(memory: Memory, text: int, end: int, base: int) -> int:
    """Read a number, which wraps if it is too large. An octal one starts with the letter o."""
    return _convert(memory, text, end, base, is_signed=True)


def strtoul(memory: Memory, text: int, end: int, base: int) -> int:
    """Do as `strtol` does, but know no minus sign."""
    return _convert(memory, text, end, base, is_signed=False)


def atoi(memory: Memory, text: int) -> int:
    """Read a decimal number, or one that starts with 0x, 0b or, for octal, 0."""
    if not text:
        return 0
    return _parse(memory, text, 10, True, "0")[0]


def atob(memory: Memory, text: int, to: int) -> int:
    """Store a decimal number, and return the address after it."""
    number, after = _parse(memory, text, 10, True, "o")
    _store_word(memory, to, number)
    return after


def absolute(memory: Memory, number: int) -> int:
    """Drop a number's sign."""
    return abs(number)


def rand(memory: Memory) -> int:
    """Step the generator, and return 15 bits of its state."""
    seed = u32(memory.lasting.load(RAND_SEED, 4) * 0x41C6_4E6D + 12345)
    memory.lasting.store(RAND_SEED, 4, seed)
    return seed >> 16 & 0x7FFF


def srand(memory: Memory, seed: int) -> None:
    """Set the generator's state."""
    memory.lasting.store(RAND_SEED, 4, seed)


_UNDER_THEIR_OWN_NAMES: tuple[Callable[..., int | None], ...] = (
    *(memcpy, bcopy, memmove, memset, bzero, memcmp, memchr, toupper, tolower, todigit, rand, srand),
    *(strlen, strcmp, strncmp, strcpy, strncpy, strcat, strncat, strchr, strrchr, strspn, strcspn, strpbrk, strstr),
    *(strtol, strtoul, atoi, atob),
)
FUNCTIONS: dict[str, Callable[..., int | None]] = {
    **{function.__name__: function for function in _UNDER_THEIR_OWN_NAMES},
    **{"bcmp": memcmp, "index": strchr, "rindex": strrchr, "atol": atoi, "abs": absolute, "labs": absolute},
}
"""The calls that are modelled, by their names in `ps1_bios.CALLS`."""


def argument_count(name: str) -> int:
    """Return how many arguments a modelled call takes."""
    return FUNCTIONS[name].__code__.co_argcount - 1


def run(name: str, cpu: R3000Cpu) -> None:
    """Make a modelled call, on the CPU's registers."""
    result = FUNCTIONS[name](Memory(cpu), *(cpu.newest(_A0 + n) for n in range(argument_count(name))))
    if result is not None:
        cpu.set_double(_V0, s32(result))
