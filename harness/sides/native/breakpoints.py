"""Notes which lines a native port runs, from inside its process. It works on Linux, on x86-64 and AArch64.

The parent names the instructions at which lines start. Each gets a breakpoint, whose handler writes the registers to
a file that the parent has mapped too, so that they outlast a crash. The instruction is then put back so that it can
run, and gets its breakpoint again at the next hit. Like `child`, which loads it, this imports nothing of Twinrun.
"""

import ctypes
import mmap
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

COUNT = struct.Struct("q")
"""The file starts with the number of hits."""
_MOST_REGISTERS = 29
HIT = struct.Struct(f"q{_MOST_REGISTERS}Q")
"""A hit is the instruction's distance from the library's first entry point, and the general registers."""
MOST_HITS = 6000
FILE_SIZE = COUNT.size + MOST_HITS * HIT.size

HOSTS = {"x86_64": (b"\xcc", 1, 40, 15, 16), "aarch64": (b"\x00\x00\x20\xd4", 0, 184, 29, 32)}
"""For each CPU: its breakpoint, how far past that it stops, where the registers lie in Linux's `ucontext_t`, how many
of them are general, and which is the program counter."""

_HITS_IN_A_ROW = 6
"""A breakpoint that has been hit so often stays out until the port next calls a hook, so that loops run at speed."""


class Breakpoints:
    """The breakpoints of one frame. Making them raises OSError if the system does not let code be changed."""

    def __init__(self, path: str, origin: int, distances: "list[int]", on_full: "Callable[[], None] | None") -> None:
        """With `on_full`, every hit is noted, and that is called once there is no room for more."""
        with open(path, "r+b") as file:
            self._log = mmap.mmap(file.fileno(), FILE_SIZE)
        self._trap, self._overshoot, self._context_offset, self._general, self._counter = HOSTS[os.uname().machine]
        self._context = ctypes.c_uint64 * (self._counter + 1)
        self._padding = [0] * (_MOST_REGISTERS - self._general)
        self._origin = origin
        self._on_full = on_full
        self._count = 0
        self._lifted: int | None = None
        """The breakpoint that was hit last, if it is to be set again."""
        self._hits: dict[int, int] = {}
        # A write through this file also reaches code that is read-only, and keeps the CPU's caches in step.
        self._memory = os.open("/proc/self/mem", os.O_RDWR)
        self._own_bytes = {origin + each: ctypes.string_at(origin + each, len(self._trap)) for each in distances}
        for place in self._own_bytes:
            os.pwrite(self._memory, self._trap, place)

    def on_trap(self, number: int, information: int, context: int) -> None:
        """Handle SIGTRAP."""
        registers = self._context.from_address(context + self._context_offset)
        place = registers[self._counter] - self._overshoot
        if place not in self._own_bytes or ctypes.string_at(place, len(self._trap)) == self._own_bytes[place]:
            os.abort()  # The trap is the port's own.
        registers[self._counter] = place
        os.pwrite(self._memory, self._own_bytes[place], place)
        if self._lifted is not None:
            os.pwrite(self._memory, self._trap, self._lifted)
        self._lifted = None
        if self._count == MOST_HITS:
            if self._on_full:
                self._on_full()
            return
        values = [place - self._origin, *registers[: self._general], *self._padding]
        HIT.pack_into(self._log, COUNT.size + self._count * HIT.size, *values)
        self._count += 1
        COUNT.pack_into(self._log, 0, self._count)
        self._hits[place] = self._hits.get(place, 0) + 1
        if self._on_full or self._hits[place] < _HITS_IN_A_ROW:
            self._lifted = place

    def renew(self) -> None:
        """Set the breakpoints again that loops have worn out. The port must be in a call of a hook."""
        for place in self._hits:
            os.pwrite(self._memory, self._trap, place)
        self._hits.clear()
        self._lifted = None

    def remove(self) -> None:
        """Leave the code as it was."""
        for place, own in self._own_bytes.items():
            os.pwrite(self._memory, own, place)
        os.close(self._memory)
        self._log.close()
