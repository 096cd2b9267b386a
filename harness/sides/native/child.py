"""The process that a native port runs in. It is run as a script and imports little, since every crash costs a start.

It shares the world's memory with its parent, and asks the parent to answer each hook. They exchange these messages:

- The parent first sends the set-up, which is a dictionary. The child loads the library, and says ("done", None).
- For each frame, the parent sends (entry point, regions of fixed objects, heap news, bytes for a struct result,
  breakpoints). The breakpoints are None unless the port is being followed from line to line.
- The child says ("call", hook, site, arguments) for each hook call. The parent replies (result, stores, heap news).
- The child ends the frame with ("done", result), or ends for good with ("failed", cause) or ("used after free",).

An *address* here is the game's, and a *place* is an address in this process.
"""

import contextlib
import ctypes
import marshal
import mmap
import os
import sys
import threading
import time
from bisect import bisect, insort

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

if TYPE_CHECKING or __package__:
    from .library import Library
else:  # As a script, this finds the few modules that it needs by their bare names.
    _FOLDER = os.path.dirname(__file__)
    sys.path += [_FOLDER, os.path.join(_FOLDER, os.pardir, os.pardir, "numbers")]
    from library import Library

OUT_OF_TIME = 113
"""The exit status of a port that has used up its patience."""
NEW_WORLD, ALLOCATED, FREED = range(3)
"""The kinds of heap news. Each piece of news is a kind, an address and a size."""

_LENGTH_SIZE = 4
_TICK = 0.05
_SIGTRAP = 5
_SIGSEGV = 11
_SA_SIGINFO = 4
_FAULT_ADDRESS_OFFSET = 16
"""Where `si_addr` lies in Linux's `siginfo_t` on a 64-bit host."""


def send(pipe: "Any", message: "Any") -> None:
    """Write one message."""
    data = marshal.dumps(message)
    pipe.write(len(data).to_bytes(_LENGTH_SIZE, "little") + data)
    pipe.flush()


def receive(pipe: "Any") -> "Any":
    """Read one message, or raise EOFError if the other process has gone."""
    length = int.from_bytes(pipe.read(_LENGTH_SIZE), "little")
    return marshal.loads(pipe.read(length))


class _SignalAction(ctypes.Structure):
    """Linux's `struct sigaction`, as its C libraries have it on a 64-bit host."""

    _fields_ = (
        ("handler", ctypes.c_void_p),
        ("mask", ctypes.c_uint8 * 128),
        ("flags", ctypes.c_int),
        ("restorer", ctypes.c_void_p),
    )


def _handle_signal(libc: "Any", number: int, function: "Callable[[int, int, int], None]") -> "Any":
    """Have a signal handled at once, and with its context. The caller must keep what this returns."""
    handler = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(function)
    action = _SignalAction(handler=ctypes.cast(handler, ctypes.c_void_p), flags=_SA_SIGINFO)
    libc.sigaction(number, ctypes.byref(action), None)
    return handler


class GuardedHeap:
    """Shows each allocated block to the port through a mapping of its own, which is closed when the block is freed.

    The mappings share the arena's pages, so the parent sees every store. Any use of a freed block is then a fault,
    however small the block is. A block for which no mapping can be made stays unguarded, in the arena itself.
    """

    def __init__(self, libc: "Any", setup: "dict[str, Any]", on_use_after_free: "Callable[[], None]") -> None:
        self._libc = libc
        self._setup = setup
        self._on_use_after_free = on_use_after_free
        self._blocks: list[tuple[int, int, int]] = []
        """The address, size and place of each block, by address."""
        self._mappings: list[tuple[int, int, int]] = []
        """The place and length of each mapping, and the address that its first byte has, by place."""
        self._fault_handler: Any = None
        libc.mmap.restype = ctypes.c_ssize_t
        libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_long]
        libc.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
        libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]

    def follow(self, news: "list[tuple[int, int, int]]") -> None:
        """Act on what has been allocated and freed since the parent's last message."""
        for kind, address, size in news:
            if kind == ALLOCATED:
                self._map(address, size)
            elif kind == FREED:
                self._close(address)
            else:
                self._unmap_all()

    def locate(self, address: int) -> int | None:
        """Return the place of an address that is in a guarded block, or just past one."""
        earlier = bisect(self._blocks, (address + 1,))
        if not earlier:
            return None
        start, size, place = self._blocks[earlier - 1]
        return place + address - start if address <= start + size else None

    def address_of(self, place: int) -> int | None:
        """Return the address of a place that is in one of the mappings."""
        mapping = self._mapping_at(place)
        if mapping is None:
            return None
        start, _, address = mapping
        return address + place - start

    def _mapping_at(self, place: int) -> "tuple[int, int, int] | None":
        earlier = bisect(self._mappings, (place + 1,))
        if not earlier:
            return None
        start, length, _ = mapping = self._mappings[earlier - 1]
        return mapping if place < start + length else None

    def _map(self, address: int, size: int) -> None:
        arena_address, arena_offset, _ = self._setup["regions"][0]
        offset = arena_offset + address - arena_address
        # The gaps on both sides are mapped too, so that the parent can say which block a small overrun is beside.
        gap = self._setup["gap"]
        first = (offset - gap) // mmap.PAGESIZE * mmap.PAGESIZE
        length = offset + size + gap - first
        access = mmap.PROT_READ | mmap.PROT_WRITE
        start = self._libc.mmap(None, length, access, mmap.MAP_SHARED, self._setup["memory"], first)
        if start != -1:
            self._blocks.append((address, size, start + offset - first))
            insort(self._mappings, (start, length, address - (offset - first)))

    def _close(self, address: int) -> None:
        mapping = self._mapping_at(self.locate(address) or 0)
        if mapping:
            start, length, _ = mapping
            self._libc.mprotect(start, length, 0)
            if sys.platform == "linux" and self._fault_handler is None:
                self._name_faults()

    def _unmap_all(self) -> None:
        for start, length, _ in self._mappings:
            self._libc.munmap(start, length)
        self._blocks.clear()
        self._mappings.clear()

    def _name_faults(self) -> None:
        """Tell a fault in a freed block from any other crash."""

        def on_fault(number: int, information: int, context: int) -> None:
            place = ctypes.c_uint64.from_address(information + _FAULT_ADDRESS_OFFSET).value
            if self._mapping_at(place):
                self._on_use_after_free()
            # With the default action back, the instruction faults again and ends the process as it would have.
            self._libc.sigaction(_SIGSEGV, ctypes.byref(_SignalAction()), None)

        self._fault_handler = _handle_signal(self._libc, _SIGSEGV, on_fault)


class Host:
    """Runs the frames that the parent asks for, and passes each call of a hook on to the parent."""

    def __init__(self) -> None:
        # The port's own input and output must not touch the pipes.
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._setup = setup = receive(self._input)
        self._deadline: float | None = time.monotonic() + setup["patience"]
        threading.Thread(target=self._watch, daemon=True).start()
        self._heap: GuardedHeap | None = None
        self._breakpoints: Any = None
        if sys.platform == "win32":
            self._memory = mmap.mmap(-1, setup["size"], setup["memory"])
            self._libc = ctypes.CDLL("ucrtbase")
        else:
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            self._memory = mmap.mmap(setup["memory"], setup["size"])
            self._libc = ctypes.CDLL(None)
            if setup["guards_heap"]:
                self._heap = GuardedHeap(self._libc, setup, lambda: self._end_with(("used after free",)))

    def _watch(self) -> None:
        while (deadline := self._deadline) is None or time.monotonic() < deadline:
            time.sleep(_TICK)
        os._exit(OUT_OF_TIME)

    def fail(self, cause: str) -> "NoReturn":
        """Tell the parent why the port cannot go on, and end the process."""
        self._end_with(("failed", cause))

    def _end_with(self, message: "Any") -> "NoReturn":
        with contextlib.suppress(OSError):
            send(self._output, message)
        os._exit(1)

    def _ask_parent(self, number: int, site: "Any", arguments: "list[Any]") -> "Any":
        """Have the parent answer a call of a hook. Return the result, and the bytes to store through parameters."""
        # The wait for the parent is not the port's time.
        time_left = (self._deadline or 0) - time.monotonic()
        self._deadline = None
        send(self._output, ("call", number, site, arguments))
        value, stores, news = receive(self._input)
        self._deadline = time.monotonic() + time_left
        if time_left < 0:
            os._exit(OUT_OF_TIME)
        if self._heap:
            self._heap.follow(news)
        if self._breakpoints:
            self._breakpoints.renew()
        return value, stores

    def serve(self) -> None:
        """Load the library, and run frames until the parent goes."""
        setup = self._setup
        library = Library(setup, self._memory, self.fail, self._heap)
        hooks = [library.hook(number, self._ask_parent) for number in range(len(setup["hooks"]))]
        library.lend(hooks, __import__("softfloat") if setup["floats"] else None)
        value = None
        while True:
            self._libc.fflush(None)
            self._deadline = None
            send(self._output, ("done", value))
            number, fixed_regions, news, unset_struct, breakpoints = receive(self._input)
            library.place_fixed_objects(fixed_regions)
            if self._heap:
                self._heap.follow(news)
            if breakpoints:
                self._set_breakpoints(library.origin, *breakpoints)
            self._deadline = time.monotonic() + setup["patience"]
            value = library.call(number, unset_struct)
            if self._breakpoints:
                self._breakpoints.remove()
                self._breakpoints = None

    def _set_breakpoints(self, origin: int | None, path: str, distances: "list[int]", never_ends: bool) -> None:
        on_full = (lambda: os._exit(OUT_OF_TIME)) if never_ends else None
        with contextlib.suppress(OSError):  # The port then runs as usual, and the parent sees no hits.
            self._breakpoints = __import__("breakpoints").Breakpoints(path, origin, distances, on_full)
            self._trap_handler = _handle_signal(self._libc, _SIGTRAP, self._breakpoints.on_trap)


if __name__ == "__main__":
    host = Host()
    try:
        host.serve()
    except BaseException as error:  # On Windows, a crash arrives here too.
        host.fail(str(error))
