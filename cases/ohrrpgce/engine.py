"""What the engine's routines stand on: its working folder, its log and its file layer."""

import re

from harness import ZERO, Call, Ignore, Struct, World, at, chars, given, ptr, text_at, u32
from harness.libc import Address, Libc, Process, file, stdio

from .documents import LARGEST, heroform_file

LIBC = Libc({"w/heroform.reld": "file", "w/heroform.reld.tmp": "temporary"})


class String(Struct, size=12):
    """FBSTRING"""

    text = at(0, ptr(chars(2)), b"w")
    length = at(4, u32, 1)
    capacity = at(8, u32, 1)


FILE = file(LARGEST)


class InAGame(World):
    file = given(FILE, heroform_file)
    temporary = given(FILE, ZERO)
    folder = at("WORKINGDIR$", String)
    spare_strings = at("spare_strings", chars(0x10 + 256 * 20), ZERO)


def _characters(c: Process, string: Address) -> int:
    """The address of an FBSTRING's text."""
    return int.from_bytes(c.read(string, 4), "little")


def is_file(c: Process, path: Address) -> int:
    return -(c.contents(c.field(c.text(_characters(c, path)))) is not None)


def kill(c: Process, path: Address) -> int:
    stdio.remove(c, _characters(c, path))
    return -1


def move(c: Process, old: Address, new: Address) -> int:
    return stdio.rename(c, _characters(c, old), _characters(c, new))


def create(c: Process, path: Address) -> Address:
    return stdio.open_path(c, c.text(_characters(c, path)), b"wb")


def write(c: Process, handle: Address, source: Address, size: int) -> None:
    stdio.fwrite(c, source, 1, size, handle)


def put(c: Process, handle: Address, byte: int) -> None:
    stdio.fputc(c, byte, handle)


def seek(c: Process, handle: Address, position: int) -> None:
    stdio.fseek(c, handle, position, 0)


def close(c: Process, handle: Address) -> int:
    """When a lazy load fails at the root, the engine closes its file twice. The second time does nothing here."""
    return stdio.fclose(c, handle) if handle in c.streams else stdio.EOF


def _is_warning(line: str | None) -> bool:
    return bool(re.match(r"form -?\d+ slot ", line or ""))


LOG = "the log holds source line numbers and varies by version"
HOOKS = [
    LIBC,
    LIBC.function("fclose", close),
    LIBC.function("ISFILE", is_file),
    LIBC.function("SAFEKILL", kill),
    LIBC.function("LOCAL_FILE_MOVE", move),
    LIBC.function("BUFFERED_OPEN", create),
    LIBC.function("BUFFERED_WRITE", write),
    LIBC.function("BUFFERED_PUTC", put),
    LIBC.function("BUFFERED_SEEK", seek),
    LIBC.function("BUFFERED_TELL", "ftell"),
    LIBC.function("BUFFERED_CLOSE", "fclose"),
    Call(
        "DEBUG",
        line=text_at(0),
        unlogged=f"{LOG}: only the two warnings about a slot are compared",
        except_when=_is_warning,
        name="warn",
    ),
    Call("DEBUGINFO", unlogged=LOG),
    Call("send_lump_modified_msg", unlogged="it tells a game under test to reload the file"),
]
SPARE_STRINGS = Ignore("spare_strings", "FreeBASIC's pool of temporary strings", against="original")
