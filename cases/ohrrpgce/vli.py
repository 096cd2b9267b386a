"""RELOAD's variable-length integers, with the faults that they had until May 2016."""

from io import BytesIO

from harness import ZERO, Calls, Pick, Routine, World, case, given, s32, s64, skipped, u8, u32, unused
from harness.libc import file
from port.ohrrpgce import vli

from .game import GAME

END_OF_FILE = -1


def groups(pick: Pick) -> bytes:
    """Draw the bytes of a number, up to the longest. The end of the file may cut it short."""
    more = [pick.integer(0, 0x7F) | vli.MORE for _ in pick.repeat(0, vli.LONGEST - 1)]
    last, following = pick.integer(0, 0x7F), pick.integer(0, 0xFF)
    if pick.chance(0.8):
        return bytes([*more, last, following])
    return bytes(more)


class Reading(World):
    """A number is read from a file."""

    handle = given(u32, 1)
    file = given(file(vli.LONGEST + 1), groups)
    position = given(u32, ZERO)


class ReadingCalls(Calls[Reading]):
    """The file, which the original reads a byte at a time."""

    @skipped("fgetc", file=unused, returns=s32, unlogged="the file's position is compared")
    def fgetc(self) -> int:
        w = self.world
        if w.file is None or w.position >= len(w.file):
            return END_OF_FILE
        w.position += 1
        return w.file[w.position - 1]


@case(GAME, Reading, Routine("_ZN6RELOAD7READVLIEP8_IO_FILE", "handle", returns=s64), hooks=ReadingCalls, worlds=300)
def read_vli(w: Reading, calls: ReadingCalls) -> int:
    """A number from a file."""
    stream = BytesIO(w.file or b"")
    value = vli.read_2016(stream)
    w.position = stream.tell()
    return value


class Writing(World):
    """A number is written to a file."""

    handle = given(u32, 1)
    value = given(s64)


class WritingCalls(Calls[Writing]):
    """The file, which is written a byte at a time."""

    @skipped("BUFFERED_PUTC", file=unused("the world has only one file"), byte=u8)
    def put(self, byte: int) -> None: ...


@case(
    GAME,
    Writing,
    Routine("_ZN6RELOAD8WRITEVLIEP12BUFFEREDFILEx", "handle", "value", returns=None),
    hooks=WritingCalls,
    worlds=300,
)
def write_vli(w: Writing, calls: WritingCalls) -> None:
    """A number to a file."""
    for byte in vli.write_2016(w.value):
        calls.put(byte)
