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

OUT_OF_TIME = 113
"""The exit status of a port that has used up its patience."""
NEW_WORLD, ALLOCATED, FREED = range(3)
"""The kinds of heap news. Each piece of news is a kind, an address and a size."""

_FOREIGN = 1 << 55
"""Marks the place of an address outside the world. No host has memory there, so a port cannot follow it."""
_NUMBERS: "dict[str, Any]" = {
    **{f"s{bits}": getattr(ctypes, f"c_int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": getattr(ctypes, f"c_uint{bits}") for bits in (8, 16, 32, 64)},
    "f32": ctypes.c_float,
    "f64": ctypes.c_double,
    "ee32": ctypes.c_uint32,
    "ee_acc": ctypes.c_uint64,
}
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


def _c_type(value: "Any") -> "Any":
    """Return the ctypes type of an argument or a result, which comes as (way, name of its shape, size) or None."""
    if value is None:
        return None
    way, shape, _ = value
    return _NUMBERS[shape] if way == "number" else ctypes.c_void_p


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


def _float_operations(model_name: str) -> "dict[str, Callable[..., int]]":
    """Return the console's arithmetic by the names that the header uses. ctypes cuts each result to its type."""
    soft: Any = __import__("softfloat")
    model = soft.MODELS[model_name]
    operations = {name: getattr(model, name) for name in ("add", "sub", "mul", "div", "sqrt", "rsqrt", "madd", "msub")}
    into_accumulator = {f"{name}a": operations[name] for name in ("add", "sub", "mul", "madd", "msub")}

    def compare(a: int, b: int) -> int:
        return int(soft.rank(a) > soft.rank(b)) - int(soft.rank(a) < soft.rank(b))

    others = {"max": soft.maximum, "min": soft.minimum, "from_int": soft.from_int, "to_int": soft.to_int}
    return {**operations, **into_accumulator, **others, "compare": compare}


class Host:
    """Loads the port's library, calls its entry points, and lends it the functions that its header declares."""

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
        self._base = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self._regions: list[tuple[int, int, int]] = []
        """The address, place and size of each part of the world that is in the game's memory."""
        self._callbacks = self._make_callbacks()  # They must live as long as the table of their addresses does.
        addresses = [ctypes.cast(callback, ctypes.c_void_p) for callback in self._callbacks]
        self._calls = (ctypes.c_void_p * len(addresses))(*addresses)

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

    # What the port can call.

    def _make_callbacks(self) -> "list[Any]":
        """Return the functions of the header's `Calls`, in its order."""
        callbacks = [
            self._callback(self._locate, ctypes.c_void_p, ctypes.c_uint64),
            self._callback(self._address_to_store, ctypes.c_uint64, ctypes.c_void_p),
        ]
        if self._setup["floats"]:
            operations = _float_operations(self._setup["model"])
            for name, types in self._setup["floats"].items():
                callbacks.append(self._callback(operations[name], *map(_NUMBERS.get, types)))
        for number, (parameters, result) in enumerate(self._setup["hooks"]):
            callbacks.append(self._hook(number, parameters, result))
        return callbacks

    def _callback(self, function: "Callable[..., Any]", *types: "Any") -> "Any":
        """Make a function callable from C. On an exception, ctypes alone would let the port go on with any value."""

        def guarded(*arguments: "Any") -> "Any":
            try:
                return function(*arguments)
            except BaseException as error:
                self.fail(f"raises {type(error).__name__}: {error}")

        return ctypes.CFUNCTYPE(*types)(guarded)

    def _locate(self, address: int) -> int:
        if not address:
            return 0
        guarded_place = self._heap.locate(address) if self._heap else None
        if guarded_place is not None:
            return guarded_place
        # An address just past one region may also be the start of another, which then comes first.
        for slack in (0, 1):
            for start, place, size in self._regions:
                if 0 <= address - start < size + slack:
                    return place + address - start
        return address | _FOREIGN

    def _address_of(self, place: int | None) -> int | None:
        """Return the address of a place, or None if it is in the port's own memory."""
        if not place:
            return 0
        if place & _FOREIGN:
            return place & ~_FOREIGN
        for address, start, size in self._regions:
            if 0 <= place - start <= size:
                return address + place - start
        return self._heap.address_of(place) if self._heap else None

    def _address_to_store(self, place: int | None) -> int:
        address = self._address_of(place)
        if address is None:
            self.fail("makes a pointer of the game's to memory of its own")
        return address

    def _for_parent(self, value: "Any", word: "Any") -> "Any":
        """Return an argument or a result as it is sent. A pointer goes as its address, or as the bytes behind it."""
        way, _, size = value
        if way == "number" or not word:
            return word
        if way == "pointer":
            address = self._address_of(word)
            if address is not None:
                return address
        if way == "text":
            return ctypes.string_at(word)
        return ctypes.string_at(word, size)

    def _hook(self, number: int, parameters: "Any", result: "Any") -> "Any":
        def forward(file: int, length: int, line: int, *words: "Any") -> "Any":
            site = ctypes.string_at(file, length), line
            arguments = list(map(self._for_parent, parameters, words))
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
            for index, data in stores:
                ctypes.memmove(words[index], data, len(data))
            if result and result[0] == "pointer":
                return self._locate(value)
            return value

        site_types = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32
        return self._callback(forward, _c_type(result), *site_types, *map(_c_type, parameters))

    # Calling the port.

    def serve(self) -> None:
        """Load the library, and run frames until the parent goes."""
        library = ctypes.CDLL(self._setup["library"])
        entries = [(library[symbol], result) for symbol, result in self._setup["entries"]]
        for entry, result in entries:
            entry.restype = _c_type(result)
        value = None
        while True:
            self._libc.fflush(None)
            self._deadline = None
            send(self._output, ("done", value))
            number, fixed_regions, news, unset_struct, breakpoints = receive(self._input)
            regions = self._setup["regions"] + fixed_regions
            self._regions = [(address, self._base + offset, size) for address, offset, size in regions]
            if self._heap:
                self._heap.follow(news)
            entry, result = entries[number]
            if breakpoints:
                self._set_breakpoints(entries[0][0], *breakpoints)
            value = self._run_frame(entry, result, unset_struct)
            if self._breakpoints:
                self._breakpoints.remove()
                self._breakpoints = None

    def _set_breakpoints(self, first_entry: "Any", path: str, distances: "list[int]", never_ends: bool) -> None:
        origin = ctypes.cast(first_entry, ctypes.c_void_p).value
        on_full = (lambda: os._exit(OUT_OF_TIME)) if never_ends else None
        with contextlib.suppress(OSError):  # The port then runs as usual, and the parent sees no hits.
            self._breakpoints = __import__("breakpoints").Breakpoints(path, origin, distances, on_full)
            self._trap_handler = _handle_signal(self._libc, _SIGTRAP, self._breakpoints.on_trap)

    def _run_frame(self, entry: "Any", result: "Any", unset_struct: bytes | None) -> "Any":
        world = ctypes.c_void_p(self._base)
        self._deadline = time.monotonic() + self._setup["patience"]
        if unset_struct is not None:
            struct = ctypes.create_string_buffer(unset_struct, len(unset_struct))
            entry(world, self._calls, struct)
            return struct.raw
        word = entry(world, self._calls)
        return self._for_parent(result, word) if result else None


if __name__ == "__main__":
    harness = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    sys.path += [os.path.join(harness, "numbers"), os.path.dirname(__file__)]
    host = Host()
    try:
        host.serve()
    except BaseException as error:  # On Windows, a crash arrives here too.
        host.fail(str(error))
