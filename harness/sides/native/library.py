"""A native port's library inside the process that runs it: its entry points, and the functions that it is lent.

Like `child`, which loads it, this imports nothing of Twinrun. An *address* here is the game's, and a *place* is an
address in this process.
"""

import ctypes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, NoReturn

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


def _c_type(value: "Any") -> "Any":
    """Return the ctypes type of an argument or a result, which comes as (way, name of its shape, size) or None."""
    if value is None:
        return None
    way, shape, _ = value
    return _NUMBERS[shape] if way == "number" else ctypes.c_void_p


def _float_operations(soft: "Any", model_name: str) -> "dict[str, Callable[..., int]]":
    """Return the console's arithmetic by the names that the header uses. ctypes cuts each result to its type."""
    model = soft.MODELS[model_name]
    operations = {name: getattr(model, name) for name in ("add", "sub", "mul", "div", "sqrt", "rsqrt", "madd", "msub")}
    into_accumulator = {f"{name}a": operations[name] for name in ("add", "sub", "mul", "madd", "msub")}

    def compare(a: int, b: int) -> int:
        return int(soft.rank(a) > soft.rank(b)) - int(soft.rank(a) < soft.rank(b))

    others = {"max": soft.maximum, "min": soft.minimum, "from_int": soft.from_int, "to_int": soft.to_int}
    return {**operations, **into_accumulator, **others, "compare": compare}


class Library:
    """Loads a library, calls its entry points, and converts what crosses between it and Python."""

    def __init__(
        self, setup: "dict[str, Any]", memory: "Any", fail: "Callable[[str], NoReturn]", heap: "Any" = None
    ) -> None:
        """`memory` holds the world. `fail` ends the process for a cause. `heap` is a `GuardedHeap`, or None."""
        self._setup = setup
        self._fail = fail
        self._heap = heap
        self._base = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        self._world = ctypes.c_void_p(self._base)
        self._regions: list[tuple[int, int, int]] = []
        """The address, place and size of each part of the world that is in the game's memory."""
        self.place_fixed_objects([])
        loaded = ctypes.CDLL(setup["library"])
        self._entries = [(loaded[symbol], result) for symbol, result in setup["entries"]]
        for entry, result in self._entries:
            entry.restype = _c_type(result)

    @property
    def origin(self) -> int | None:
        """The place of the first entry point."""
        return ctypes.cast(self._entries[0][0], ctypes.c_void_p).value

    def place_fixed_objects(self, fixed_regions: "list[tuple[int, int, int]]") -> None:
        """Take the address, the offset in the memory and the size of each of this world's fixed objects."""
        regions = self._setup["regions"] + fixed_regions
        self._regions = [(address, self._base + offset, size) for address, offset, size in regions]

    def call(self, number: int, unset_struct: bytes | None) -> "Any":
        """Run an entry point, and return its result. One that returns a struct is given `unset_struct` to fill."""
        entry, result = self._entries[number]
        if unset_struct is not None:
            struct = ctypes.create_string_buffer(unset_struct, len(unset_struct))
            entry(self._world, self._calls, struct)
            return struct.raw
        word = entry(self._world, self._calls)
        return self._for_python(result, word) if result else None

    # What the port can call.

    def lend(self, hooks: "Sequence[Callable[..., Any]]", softfloat: "Any") -> None:
        """Fill the header's `Calls`. Each hook takes a site's file, that name's length and a line, then its words."""
        callbacks = [
            self._callback(self._locate, ctypes.c_void_p, ctypes.c_uint64),
            self._callback(self._address_to_store, ctypes.c_uint64, ctypes.c_void_p),
        ]
        if self._setup["floats"]:
            operations = _float_operations(softfloat, self._setup["model"])
            for name, types in self._setup["floats"].items():
                callbacks.append(self._callback(operations[name], *map(_NUMBERS.get, types)))
        site_types = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32
        for hook, (parameters, result) in zip(hooks, self._setup["hooks"], strict=True):
            callbacks.append(self._callback(hook, _c_type(result), *site_types, *map(_c_type, parameters)))
        self._callbacks = callbacks  # They must live as long as the table of their addresses does.
        addresses = [ctypes.cast(callback, ctypes.c_void_p) for callback in callbacks]
        self._calls = (ctypes.c_void_p * len(addresses))(*addresses)

    def hook(self, number: int, ask: "Callable[[int, Any, list[Any]], Any]") -> "Callable[..., Any]":
        """Return a hook for `lend`. `ask` takes its number, a site and the arguments, and gives a result and stores."""
        parameters, result = self._setup["hooks"][number]

        def forward(file: int, length: int, line: int, *words: "Any") -> "Any":
            site = ctypes.string_at(file, length), line
            value, stores = ask(number, site, list(map(self._for_python, parameters, words)))
            for index, data in stores:
                ctypes.memmove(words[index], data, len(data))
            if result and result[0] == "pointer":
                return self._locate(value)
            return value

        return forward

    def _callback(self, function: "Callable[..., Any]", *types: "Any") -> "Any":
        """Make a function callable from C. On an exception, ctypes alone would let the port go on with any value."""

        def guarded(*arguments: "Any") -> "Any":
            try:
                return function(*arguments)
            except BaseException as error:
                self._fail(f"raises {type(error).__name__}: {error}")

        return ctypes.CFUNCTYPE(*types)(guarded)

    def _locate(self, address: int) -> int:
        if not address:
            return 0
        guarded_place: int | None = self._heap.locate(address) if self._heap else None
        if guarded_place is not None:
            return guarded_place
        # An address just past one region may also be the start of another, which then comes first.
        for start, place, size in self._regions:
            if start <= address < start + size:
                return place + address - start
        for start, place, size in self._regions:
            if address == start + size:
                return place + size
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
        guarded_address: int | None = self._heap.address_of(place) if self._heap else None
        return guarded_address

    def _address_to_store(self, place: int | None) -> int:
        address = self._address_of(place)
        if address is None:
            self._fail("makes a pointer of the game's to memory of its own")
        return address

    def _for_python(self, value: "Any", word: "Any") -> "Any":
        """Return an argument or a result for Python. A pointer becomes its address, or the bytes behind it."""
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
