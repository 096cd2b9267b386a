"""Files. Each write shows in the world at once, so a run that could tell when a buffer is emptied is stopped."""

import re

from ..support.errors import Halt
from ..world.types import LARGEST
from .process import Address, Long, Process, Size, Stream, provides

EOF = -1


def _check_flushed(c: Process, field: str, own: Stream | None = None) -> None:
    if any(other.unflushed and other.field == field and other is not own for other in c.streams.values()):
        raise Halt("uses a file that another stream has written to and not flushed, on which C libraries differ")


def open_path(c: Process, path: bytes, mode: bytes) -> int:
    if not re.fullmatch(rb"[rwa](b?\+?|\+b)", mode):
        raise Halt(f"opens a file in the mode {mode.decode('latin-1')!r:.20}, which is not modelled")
    field, kind, both = c.field(path), mode[:1], b"+" in mode
    _check_flushed(c, field)
    if kind == b"r" and c.contents(field) is None:
        return 0
    if kind == b"w" or c.contents(field) is None:
        c.store(field, b"")
    stream = Stream(field, reads=both or kind == b"r", writes=both or kind != b"r", appends=kind == b"a")
    if kind == b"a" and not both:
        stream.position = len(_bytes_of(c, stream))
    handle = c.allocate(0)  # with no bytes, so that code which looks inside a FILE meets junk
    c.streams[handle] = stream
    return handle


def _bytes_of(c: Process, stream: Stream) -> bytes:
    _check_flushed(c, stream.field, stream)
    return c.contents(stream.field) or b""


def _take(c: Process, handle: int, size: int) -> bytes:
    stream = c.stream(handle)
    if not stream.reads:
        raise Halt("reads a file that is open only for writing")
    data = _bytes_of(c, stream)[stream.position : stream.position + size]
    stream.position += len(data)
    stream.ended |= len(data) < size
    return data


def _give(c: Process, handle: int, data: bytes) -> None:
    stream = c.stream(handle)
    if not stream.writes:
        raise Halt("writes a file that is open only for reading")
    old = _bytes_of(c, stream)
    start = len(old) if stream.appends else stream.position
    if start > LARGEST:
        raise Halt(f"writes at byte {start:,} of a file")
    if data:
        stream.position, stream.unflushed = start + len(data), True
        c.store(stream.field, old[:start].ljust(start, b"\0") + data + old[stream.position :])


@provides()
def fopen(c: Process, path: Address, mode: Address) -> Address:
    return open_path(c, c.text(path), c.text(mode))


@provides()
def fclose(c: Process, handle: Address) -> int:
    c.stream(handle)
    del c.streams[handle]
    return 0


@provides()
def fflush(c: Process, handle: Address) -> int:
    for other, stream in c.streams.items():
        stream.unflushed &= handle not in (0, other)
    return 0


@provides()
def ferror(c: Process, handle: Address) -> int:
    return 0


@provides()
def fread(c: Process, to: Address, size: Size, count: Size, handle: Address) -> Size:
    data = _take(c, handle, size * count)
    c.write(to, data)
    return len(data) // size if size else 0


@provides()
def fwrite(c: Process, source: Address, size: Size, count: Size, handle: Address) -> Size:
    _give(c, handle, c.read(source, size * count))
    return count if size else 0


@provides("fgetc", "getc")
def fgetc(c: Process, handle: Address) -> int:
    data = _take(c, handle, 1)
    return data[0] if data else EOF


@provides("fputc", "putc")
def fputc(c: Process, byte: int, handle: Address) -> int:
    _give(c, handle, bytes([byte & 0xFF]))
    return byte & 0xFF


@provides()
def fseek(c: Process, handle: Address, offset: Long, whence: int) -> int:
    stream = c.stream(handle)
    start = {0: 0, 1: stream.position, 2: len(_bytes_of(c, stream))}.get(whence)
    if start is None or not 0 <= start + offset <= c.signed_word.high:
        return -1
    stream.position, stream.ended, stream.unflushed = start + offset, False, False
    return 0


@provides()
def ftell(c: Process, handle: Address) -> Long:
    return c.stream(handle).position


@provides()
def feof(c: Process, handle: Address) -> int:
    return int(c.stream(handle).ended)


def _closed(c: Process, path: int) -> str:
    field = c.field(c.text(path))
    if any(stream.field == field for stream in c.streams.values()):
        raise Halt("removes or renames an open file, on which systems differ")
    return field


@provides("remove", "unlink")
def remove(c: Process, path: Address) -> int:
    field = _closed(c, path)
    existed = c.contents(field) is not None
    c.store(field, None)
    return 0 if existed else -1


@provides()
def rename(c: Process, old: Address, new: Address) -> int:
    source, target = _closed(c, old), _closed(c, new)
    data = c.contents(source)
    if data is None:
        return -1
    c.store(source, None)
    c.store(target, data)
    return 0
