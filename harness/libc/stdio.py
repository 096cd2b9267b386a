"""The functions on files.

There are no buffers: each write shows in the world at once. A run that could tell when a real C library empties its
buffers is therefore stopped.
"""

import re

from ..support.errors import Halt
from ..world.types import LARGEST
from .process import Address, FunctionTable, Long, Process, Size, Stream

FUNCTIONS = FunctionTable()
provides = FUNCTIONS.provides

EOF = -1
_SEEK_SET, _SEEK_CUR, _SEEK_END = range(3)


def _check_flushed(c: Process, field: str, own: Stream | None = None) -> None:
    """Stop the world if a stream other than `own` may still have some of this file in its buffer."""
    if any(other.unflushed and other.field == field and other is not own for other in c.streams.values()):
        raise Halt("uses a file that another stream has written to and not flushed, on which C libraries differ")


def open_path(c: Process, path: bytes, mode: bytes) -> int:
    """Open a file as `fopen` does, given Python strings. Return its FILE pointer, or null."""
    if not re.fullmatch(rb"[rwa](b?\+?|\+b)", mode):
        raise Halt(f"opens a file in the mode {mode.decode('latin-1')!r:.20}, which is not modelled")
    field = c.field(path)
    kind = mode[:1]
    both = b"+" in mode
    _check_flushed(c, field)
    if kind == b"r" and c.contents(field) is None:
        return 0
    if kind == b"w" or c.contents(field) is None:
        c.store(field, b"")
    stream = Stream(field, reads=both or kind == b"r", writes=both or kind != b"r", appends=kind == b"a")
    if kind == b"a" and not both:
        stream.position = len(_bytes_of(c, stream))
    handle = c.allocate(0)  # A FILE has no bytes, so that code which looks inside one meets junk.
    c.streams[handle] = stream
    return handle


def _bytes_of(c: Process, stream: Stream) -> bytes:
    _check_flushed(c, stream.field, stream)
    return c.contents(stream.field) or b""


def _read(c: Process, handle: int, size: int) -> bytes:
    stream = c.stream(handle)
    if not stream.reads:
        raise Halt("reads a file that is open only for writing")
    data = _bytes_of(c, stream)[stream.position : stream.position + size]
    stream.position += len(data)
    stream.ended |= len(data) < size
    return data


def _write(c: Process, handle: int, data: bytes) -> None:
    stream = c.stream(handle)
    if not stream.writes:
        raise Halt("writes a file that is open only for reading")
    old = _bytes_of(c, stream)
    start = len(old) if stream.appends else stream.position
    if start > LARGEST:
        raise Halt(f"writes at byte {start:,} of a file")
    if data:
        stream.position = start + len(data)
        stream.unflushed = True
        c.store(stream.field, old[:start].ljust(start, b"\0") + data + old[stream.position :])


@provides()
def fopen(c: Process, path: Address, mode: Address) -> Address:
    """Open a file, or return null if it is to be read and does not exist."""
    return open_path(c, c.text(path), c.text(mode))


@provides()
def fclose(c: Process, handle: Address) -> int:
    """Close a file."""
    c.stream(handle)
    del c.streams[handle]
    return 0


@provides()
def fflush(c: Process, handle: Address) -> int:
    """Flush one file, or all of them for a null pointer."""
    for other, stream in c.streams.items():
        if handle in (0, other):
            stream.unflushed = False
    return 0


@provides()
def ferror(c: Process, handle: Address) -> int:
    """Say that there has been no error, since whatever goes wrong stops the world."""
    return 0


@provides()
def fread(c: Process, to: Address, size: Size, count: Size, handle: Address) -> Size:
    """Read items from a file, and return how many whole ones there were."""
    data = _read(c, handle, size * count)
    c.write(to, data)
    return len(data) // size if size else 0


@provides()
def fwrite(c: Process, source: Address, size: Size, count: Size, handle: Address) -> Size:
    """Write items to a file."""
    _write(c, handle, c.read(source, size * count))
    return count if size else 0


@provides("fgetc", "getc")
def fgetc(c: Process, handle: Address) -> int:
    """Read one byte, or return EOF."""
    data = _read(c, handle, 1)
    return data[0] if data else EOF


@provides("fputc", "putc")
def fputc(c: Process, byte: int, handle: Address) -> int:
    """Write one byte."""
    _write(c, handle, bytes([byte & 0xFF]))
    return byte & 0xFF


@provides()
def fseek(c: Process, handle: Address, offset: Long, whence: int) -> int:
    """Move to a place in a file, or return -1 if there is no such place."""
    stream = c.stream(handle)
    start = {_SEEK_SET: 0, _SEEK_CUR: stream.position, _SEEK_END: len(_bytes_of(c, stream))}.get(whence)
    if start is None or not 0 <= start + offset <= c.signed_word.high:
        return -1
    stream.position = start + offset
    stream.ended = stream.unflushed = False
    return 0


@provides()
def ftell(c: Process, handle: Address) -> Long:
    """Return the place in a file."""
    return c.stream(handle).position


@provides()
def feof(c: Process, handle: Address) -> int:
    """Say whether a read has met the end of a file."""
    return int(c.stream(handle).ended)


def _field_of_closed_file(c: Process, path: int) -> str:
    field = c.field(c.text(path))
    if any(stream.field == field for stream in c.streams.values()):
        raise Halt("removes or renames an open file, on which systems differ")
    return field


@provides("remove", "unlink")
def remove(c: Process, path: Address) -> int:
    """Remove a file, or return -1 if it does not exist."""
    field = _field_of_closed_file(c, path)
    existed = c.contents(field) is not None
    c.store(field, None)
    return 0 if existed else -1


@provides()
def rename(c: Process, old: Address, new: Address) -> int:
    """Move a file over another, or return -1 if it does not exist."""
    source = _field_of_closed_file(c, old)
    target = _field_of_closed_file(c, new)
    data = c.contents(source)
    if data is None:
        return -1
    c.store(source, None)
    c.store(target, data)
    return 0
