"""RELOAD's variable-length integers, with the faults that they had until May 2016."""

from io import BytesIO
from typing import Any

from harness import ZERO, Call, Pick, Routine, World, case, given, s32, s64, u8, u32, unused
from harness.libc import file
from port.ohrrpgce import vli

from .game import GAME


def groups(pick: Pick) -> bytes:
    """Up to the longest number, which the end of the file may cut short."""
    more = [pick.integer(0, 0x7F) | vli.MORE for _ in pick.repeat(0, vli.LONGEST - 1)]
    return bytes(more + [pick.integer(0, 0x7F), pick.integer(0, 0xFF)] * pick.chance(0.8))


class Reading(World):
    handle = given(u32, 1)
    file = given(file(vli.LONGEST + 1), groups)
    position = given(u32, ZERO)


def next_byte(w: Any) -> int:
    byte = w.file[w.position : w.position + 1]
    w.position += len(byte)
    return byte[0] if byte else -1


@case(
    GAME,
    Reading,
    Routine("_ZN6RELOAD7READVLIEP8_IO_FILE", "handle", returns=s64),
    hooks=[Call("fgetc", file=unused, returns=s32, answer=next_byte, unlogged="the file's position is compared")],
    worlds=300,
)
def read_vli(w: Any, calls: Any) -> int:
    """A number from a file."""
    stream = BytesIO(w.file)
    value = vli.read_2016(stream)
    w.position = stream.tell()
    return value


class Writing(World):
    handle = given(u32, 1)
    value = given(s64)


@case(
    GAME,
    Writing,
    Routine("_ZN6RELOAD8WRITEVLIEP12BUFFEREDFILEx", "handle", "value", returns=None),
    hooks=[Call("BUFFERED_PUTC", file=unused, byte=u8, name="put")],
    worlds=300,
)
def write_vli(w: Any, calls: Any) -> None:
    """A number to a file."""
    for byte in vli.write_2016(w.value):
        calls.put(byte)
