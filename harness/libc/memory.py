"""The allocator, and the functions on memory and strings."""

from ..support.errors import Halt
from .process import Address, Process, Size, provides


@provides("malloc", "_Znwj", "_Znaj", "_Znwm", "_Znam")
def malloc(c: Process, size: Size) -> Address:
    return c.allocate(size)


@provides()
def calloc(c: Process, count: Size, size: Size) -> Address:
    return c.allocate(count * size, zeroed=True)


@provides()
def realloc(c: Process, block: Address, size: Size) -> Address:
    if block and not size:
        raise Halt("asks for 0 bytes, on which C libraries differ")
    kept, moved = c.free(block)[:size], c.allocate(size)
    c.write(moved, kept)
    return moved


@provides("free", "_ZdlPv", "_ZdaPv")
def free(c: Process, block: Address) -> None:
    c.free(block)


@provides("memmove", "__aeabi_memmove", "__aeabi_memmove4", "__aeabi_memmove8")
def memmove(c: Process, to: Address, source: Address, size: Size) -> Address:
    c.write(to, c.read(source, size))
    return to


@provides("memcpy", "__aeabi_memcpy", "__aeabi_memcpy4", "__aeabi_memcpy8")
def memcpy(c: Process, to: Address, source: Address, size: Size) -> Address:
    if 0 < abs(to - source) < size:
        raise Halt("copies between places that overlap, on which C libraries differ")
    return memmove(c, to, source, size)


@provides()
def memset(c: Process, to: Address, byte: int, size: Size) -> Address:
    c.fill(to, byte & 0xFF, size)
    return to


def _order(left: bytes, right: bytes) -> int:
    return (left > right) - (left < right)


@provides()
def memcmp(c: Process, left: Address, right: Address, size: Size) -> int:
    return _order(c.read(left, size), c.read(right, size))


def _found(start: int, offset: int) -> int:
    return start + offset if offset >= 0 else 0


@provides()
def memchr(c: Process, start: Address, byte: int, size: Size) -> Address:
    return next((at for at in range(start, start + size) if c.read(at, 1)[0] == byte & 0xFF), 0)


@provides()
def strlen(c: Process, text: Address) -> Size:
    return len(c.text(text))


@provides()
def strcmp(c: Process, left: Address, right: Address) -> int:
    return _order(c.text(left), c.text(right))


@provides()
def strncmp(c: Process, left: Address, right: Address, most: Size) -> int:
    return _order(c.text(left, most), c.text(right, most))


@provides()
def strcpy(c: Process, to: Address, source: Address) -> Address:
    return memcpy(c, to, source, strlen(c, source) + 1)


@provides()
def strncpy(c: Process, to: Address, source: Address, size: Size) -> Address:
    text = c.text(source, size)
    c.fill(to, 0, size)
    c.write(to, text)
    return to


@provides()
def strcat(c: Process, to: Address, source: Address) -> Address:
    strcpy(c, to + strlen(c, to), source)
    return to


@provides()
def strdup(c: Process, text: Address) -> Address:
    return strcpy(c, c.allocate(strlen(c, text) + 1), text)


@provides()
def strchr(c: Process, text: Address, byte: int) -> Address:
    return _found(text, (c.text(text) + b"\0").find(byte & 0xFF))


@provides()
def strrchr(c: Process, text: Address, byte: int) -> Address:
    return _found(text, (c.text(text) + b"\0").rfind(byte & 0xFF))


@provides()
def strstr(c: Process, text: Address, wanted: Address) -> Address:
    return _found(text, c.text(text).find(c.text(wanted)))
