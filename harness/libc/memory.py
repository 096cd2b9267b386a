"""The allocator, and the functions on memory and strings.

Each does what the C standard says of the function of its name. Where the standard leaves the outcome open, it stops
the world.
"""

from ..support.errors import Halt
from .process import Address, FunctionTable, Process, Size

FUNCTIONS = FunctionTable()
provides = FUNCTIONS.provides


@provides("malloc", "_Znwj", "_Znaj", "_Znwm", "_Znam")
def malloc(c: Process, size: Size) -> Address:
    """Allocate a block of junk. The other names are those of C++'s `new` and `new[]`."""
    return c.allocate(size)


@provides()
def calloc(c: Process, count: Size, size: Size) -> Address:
    """Allocate a block of zeros."""
    return c.allocate(count * size, zeroed=True)


@provides()
def realloc(c: Process, block: Address, size: Size) -> Address:
    """Resize a block. It always moves, so that any use of the old pointer is noticed."""
    if block and not size:
        raise Halt("asks for 0 bytes, on which C libraries differ")
    contents = c.free(block)
    moved = c.allocate(size)
    c.write(moved, contents[:size])
    return moved


@provides("free", "_ZdlPv", "_ZdaPv")
def free(c: Process, block: Address) -> None:
    """Free a block. The other names are those of C++'s `delete` and `delete[]`."""
    c.free(block)


@provides("memmove", "__aeabi_memmove", "__aeabi_memmove4", "__aeabi_memmove8")
def memmove(c: Process, to: Address, source: Address, size: Size) -> Address:
    """Copy bytes between places that may overlap."""
    c.write(to, c.read(source, size))
    return to


@provides("memcpy", "__aeabi_memcpy", "__aeabi_memcpy4", "__aeabi_memcpy8")
def memcpy(c: Process, to: Address, source: Address, size: Size) -> Address:
    """Copy bytes between places that do not overlap."""
    if 0 < abs(to - source) < size:
        raise Halt("copies between places that overlap, on which C libraries differ")
    return memmove(c, to, source, size)


@provides()
def memset(c: Process, to: Address, byte: int, size: Size) -> Address:
    """Fill memory with one byte."""
    c.fill(to, byte & 0xFF, size)
    return to


def _order(left: bytes, right: bytes) -> int:
    """Return -1, 0 or 1."""
    return (left > right) - (left < right)


@provides()
def memcmp(c: Process, left: Address, right: Address, size: Size) -> int:
    """Compare two rows of bytes."""
    return _order(c.read(left, size), c.read(right, size))


def _found(start: int, offset: int) -> int:
    """Turn the result of `bytes.find` into a pointer, which is null if nothing was found."""
    return start + offset if offset >= 0 else 0


@provides()
def memchr(c: Process, start: Address, byte: int, size: Size) -> Address:
    """Find a byte, and read no further than where it is."""
    for address in range(start, start + size):
        if c.read(address, 1)[0] == byte & 0xFF:
            return address
    return 0


@provides()
def strlen(c: Process, text: Address) -> Size:
    """Count the bytes before the NUL."""
    return len(c.text(text))


@provides()
def strcmp(c: Process, left: Address, right: Address) -> int:
    """Compare two strings."""
    return _order(c.text(left), c.text(right))


@provides()
def strncmp(c: Process, left: Address, right: Address, most: Size) -> int:
    """Compare the starts of two strings."""
    return _order(c.text(left, most), c.text(right, most))


@provides()
def strcpy(c: Process, to: Address, source: Address) -> Address:
    """Copy a string with its NUL."""
    return memcpy(c, to, source, strlen(c, source) + 1)


@provides()
def strncpy(c: Process, to: Address, source: Address, size: Size) -> Address:
    """Copy the start of a string, and fill the rest of the buffer with zeros."""
    text = c.text(source, size)
    c.fill(to, 0, size)
    c.write(to, text)
    return to


@provides()
def strcat(c: Process, to: Address, source: Address) -> Address:
    """Append one string to another."""
    strcpy(c, to + strlen(c, to), source)
    return to


@provides()
def strdup(c: Process, text: Address) -> Address:
    """Copy a string into a new block."""
    return strcpy(c, c.allocate(strlen(c, text) + 1), text)


@provides()
def strchr(c: Process, text: Address, byte: int) -> Address:
    """Find the first place of a byte in a string, whose NUL counts."""
    return _found(text, (c.text(text) + b"\0").find(byte & 0xFF))


@provides()
def strrchr(c: Process, text: Address, byte: int) -> Address:
    """Find the last place of a byte in a string, whose NUL counts."""
    return _found(text, (c.text(text) + b"\0").rfind(byte & 0xFF))


@provides()
def strstr(c: Process, text: Address, wanted: Address) -> Address:
    """Find one string in another."""
    return _found(text, c.text(text).find(c.text(wanted)))
