"""What the engine's routines stand on: its working folder, its log and its file layer."""

import re

from harness import ZERO, Call, Calls, Ignore, Struct, World, at, chars, given, ptr, skipped, text_at, u32
from harness.libc import Address, Libc, Process, file, stdio

from .documents import LARGEST, heroform_file

LIBC = Libc({"w/heroform.reld": "file", "w/heroform.reld.tmp": "temporary"})
"""Each path that the engine uses stands for a field of the world."""
TRUE, FALSE = -1, 0  # as FreeBASIC has them


class String(Struct, size=12):
    """An FBSTRING, which is how FreeBASIC holds a string."""

    text = at(0, ptr(chars(2)), b"w")
    length = at(4, u32, 1)
    capacity = at(8, u32, 1)


FILE = file(LARGEST)


class InAGame(World):
    """A game is open. Its folder is `w`, and `file` is its heroform.reld, or None."""

    file = given(FILE, heroform_file)
    temporary = given(FILE, ZERO)
    folder = at("WORKINGDIR$", String)
    spare_strings = at("spare_strings", chars(0x10 + 256 * 20), ZERO)


def _characters(c: Process, string: Address) -> int:
    """Return the address of an FBSTRING's text."""
    return int.from_bytes(c.read(string, 4), "little")


def is_file(c: Process, path: Address) -> int:
    """Say whether a file exists."""
    contents = c.contents(c.field(c.text(_characters(c, path))))
    return FALSE if contents is None else TRUE


def kill(c: Process, path: Address) -> int:
    """Delete a file, if it exists."""
    stdio.remove(c, _characters(c, path))
    return TRUE


def move(c: Process, old: Address, new: Address) -> int:
    """Rename a file, and return 0 on success."""
    return stdio.rename(c, _characters(c, old), _characters(c, new))


def create(c: Process, path: Address) -> Address:
    """Open a file for writing, and return its handle."""
    return stdio.open_path(c, c.text(_characters(c, path)), b"wb")


def write(c: Process, handle: Address, source: Address, size: int) -> None:
    """Write bytes to a file."""
    stdio.fwrite(c, source, 1, size, handle)


def put(c: Process, handle: Address, byte: int) -> None:
    """Write one byte to a file."""
    stdio.fputc(c, byte, handle)


def seek(c: Process, handle: Address, position: int) -> None:
    """Go to a position, counted from the start of the file."""
    stdio.fseek(c, handle, position, 0)


def close(c: Process, handle: Address) -> int:
    """Close a file. When a lazy load fails at the root, the engine closes it twice; the second time does nothing."""
    return stdio.fclose(c, handle) if handle in c.streams else stdio.EOF


def _is_warning(line: str | None) -> bool:
    return bool(re.match(r"form -?\d+ slot ", line or ""))


LOG = "the log holds source line numbers and varies by version"


class EngineCalls(Calls[InAGame]):
    """The C library, the engine's file layer and its log. The port calls only `warn`."""

    libc = LIBC
    fclose = LIBC.function("fclose", close)
    isfile = LIBC.function("ISFILE", is_file)
    safekill = LIBC.function("SAFEKILL", kill)
    local_file_move = LIBC.function("LOCAL_FILE_MOVE", move)
    buffered_open = LIBC.function("BUFFERED_OPEN", create)
    buffered_write = LIBC.function("BUFFERED_WRITE", write)
    buffered_putc = LIBC.function("BUFFERED_PUTC", put)
    buffered_seek = LIBC.function("BUFFERED_SEEK", seek)
    buffered_tell = LIBC.function("BUFFERED_TELL", "ftell")
    buffered_close = LIBC.function("BUFFERED_CLOSE", "fclose")
    debuginfo = Call("DEBUGINFO", unlogged=LOG)
    send_lump_modified_msg = Call("send_lump_modified_msg", unlogged="it tells a game under test to reload the file")

    @skipped(
        "DEBUG",
        line=text_at(0),
        unlogged=f"{LOG}: only the two warnings about a slot are compared",
        except_when=_is_warning,
    )
    def warn(self, line: str) -> None: ...


SPARE_STRINGS = Ignore("spare_strings", "FreeBASIC's pool of temporary strings", against="original")
