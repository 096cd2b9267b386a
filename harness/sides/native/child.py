"""The process that a native port runs in. It is run as a script and imports little, since every crash costs a start.

It shares the world's memory with its parent, and asks the parent to answer each hook.
"""

import contextlib
import ctypes
import marshal
import mmap
import os
import sys
import threading
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

OUT_OF_TIME = 113
_FOREIGN = 1 << 55
"""Marks an address outside the world. No host has memory there, so a port can pass it on but not follow it."""
_NUMBERS: "dict[str, Any]" = {
    **{f"s{bits}": getattr(ctypes, f"c_int{bits}") for bits in (8, 16, 32, 64)},
    **{f"u{bits}": getattr(ctypes, f"c_uint{bits}") for bits in (8, 16, 32, 64)},
    **{"f32": ctypes.c_float, "f64": ctypes.c_double, "ee32": ctypes.c_uint32},
}


def send(pipe: "Any", message: "Any") -> None:
    data = marshal.dumps(message)
    pipe.write(len(data).to_bytes(4, "little") + data)
    pipe.flush()


def receive(pipe: "Any") -> "Any":
    """Raises EOFError once the other process has gone."""
    return marshal.loads(pipe.read(int.from_bytes(pipe.read(4), "little")))


def _c_type(value: "Any") -> "Any":
    return value and (_NUMBERS[value[1]] if value[0] == "number" else ctypes.c_void_p)


class Host:
    def __init__(self) -> None:
        # The port's own input and output must not touch the pipes.
        self.input, self.output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self.setup = setup = receive(self.input)
        self.deadline: float | None = time.monotonic() + setup["patience"]
        threading.Thread(target=self.watch, daemon=True).start()
        if sys.platform == "win32":
            self.memory, self.libc = mmap.mmap(-1, setup["size"], setup["memory"]), ctypes.CDLL("ucrtbase")
        else:
            import resource

            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            self.memory, self.libc = mmap.mmap(setup["memory"], setup["size"]), ctypes.CDLL(None)
        self.base = ctypes.addressof(ctypes.c_char.from_buffer(self.memory))
        self.regions: list[tuple[int, int, int]] = []
        self.callbacks = [
            self.callback(self.locate, ctypes.c_void_p, ctypes.c_uint64),
            self.callback(self.stored, ctypes.c_uint64, ctypes.c_void_p),
            *(self.callback(self.float_operation(n), *map(_NUMBERS.get, t)) for n, t in setup["floats"].items()),
            *(self.hook(number, *hook) for number, hook in enumerate(setup["hooks"])),
        ]
        addresses = [ctypes.cast(callback, ctypes.c_void_p) for callback in self.callbacks]
        self.calls = (ctypes.c_void_p * len(addresses))(*addresses)

    def watch(self) -> None:
        while (deadline := self.deadline) is None or time.monotonic() < deadline:
            time.sleep(0.05)
        os._exit(OUT_OF_TIME)

    def fail(self, cause: str) -> "NoReturn":
        with contextlib.suppress(OSError):
            send(self.output, ("failed", cause))
        os._exit(1)

    def callback(self, function: "Callable[..., Any]", *types: "Any") -> "Any":
        """ctypes would print an exception and let the port go on with any value."""

        def guarded(*arguments: "Any") -> "Any":
            try:
                return function(*arguments)
            except BaseException as error:
                self.fail(str(error) if type(error) is ValueError else f"raises {type(error).__name__}: {error}")

        return ctypes.CFUNCTYPE(*types)(guarded)

    def locate(self, address: int) -> int:
        for slack in (0, 1):
            for start, place, size in self.regions:
                if 0 <= address - start < size + slack:
                    return place + address - start
        return address and address | _FOREIGN

    def address_of(self, place: int | None) -> int | None:
        """None for the port's own memory."""
        if not place or place & _FOREIGN:
            return (place or 0) & ~_FOREIGN
        return next((start + place - at for start, at, size in self.regions if 0 <= place - at <= size), None)

    def stored(self, place: int | None) -> int:
        address = self.address_of(place)
        if address is None:
            raise ValueError("makes a pointer of the game's to memory of its own")
        return address

    def float_operation(self, name: str) -> "Callable[..., int]":
        def operate(a: int, b: int = 0) -> int:
            soft: Any = __import__("softfloat")
            if name == "compare":
                return int(soft.rank(a) > soft.rank(b)) - int(soft.rank(a) < soft.rank(b))
            if name in ("from_int", "to_int"):
                return int(getattr(soft, name)(a))
            model = soft.MODELS[self.setup["model"]]
            if name in ("sqrt", "sub"):
                return int(model.sqrt(a) if name == "sqrt" else model.add(a, b ^ soft.SIGN))
            return int(getattr(model, name)(a, b))

        return operate

    def take(self, value: "Any", word: "Any") -> "Any":
        """A pointer goes as its address in the game, or else as the bytes behind it."""
        way, _, size = value
        if way == "number" or not word:
            return word
        if way == "pointer" and (address := self.address_of(word)) is not None:
            return address
        return ctypes.string_at(word, -1 if way == "text" else size)

    def hook(self, number: int, parameters: "Any", result: "Any") -> "Any":
        def forward(file: int, length: int, line: int, *words: "Any") -> "Any":
            site = ctypes.string_at(file, length), line
            message = "call", number, site, list(map(self.take, parameters, words))
            left, self.deadline = (self.deadline or 0) - time.monotonic(), None  # the wait is not the port's time
            send(self.output, message)
            value, stores = receive(self.input)
            self.deadline = time.monotonic() + left
            if left < 0:
                os._exit(OUT_OF_TIME)
            for index, data in stores:
                ctypes.memmove(words[index], data, len(data))
            return self.locate(value) if result and result[0] == "pointer" else value

        site_types = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32
        return self.callback(forward, _c_type(result), *site_types, *map(_c_type, parameters))

    def serve(self) -> None:
        library = ctypes.CDLL(self.setup["library"])
        entries = [(library[symbol], result) for symbol, result in self.setup["entries"]]
        for entry, result in entries:
            entry.restype, entry.argtypes = _c_type(result), [ctypes.c_void_p] * 2
        value = None
        while True:
            self.libc.fflush(None)
            self.deadline = None
            send(self.output, ("done", value))
            number, kept = receive(self.input)
            entry, result = entries[number]
            self.regions = [(at, self.base + offset, size) for at, offset, size in self.setup["regions"] + kept]
            self.deadline = time.monotonic() + self.setup["patience"]
            value = entry(self.base, self.calls)
            value = result and self.take(result, value)


if __name__ == "__main__":
    sys.path.append(os.path.join(os.path.dirname(os.path.dirname(os.path.dirname(__file__))), "numbers"))
    host = Host()
    try:
        host.serve()
    except BaseException as error:  # on Windows, a crash too
        host.fail(str(error))
