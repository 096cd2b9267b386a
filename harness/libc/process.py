"""What a C function can reach: the original's memory, its heap, and the world's files."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, TypeVar

from ..platforms.base import Platform
from ..platforms.convention import Kind
from ..support.errors import Halt
from ..world.scalars import Int, s32, s64, u32, u64

F = TypeVar("F", bound=Callable[..., Any])

# A function's annotations are its C prototype. `int` is C's int, and `float` is a double.
Address = Annotated[int, "unsigned word"]
Size = Address
Long = Annotated[int, "signed word"]
Int64 = Annotated[int, "signed 64 bits"]

LONGEST_TEXT = 1 << 20
_WORDS_BY_SIZE = {4: (u32, s32), 8: (u64, s64)}


class FunctionTable(dict[str, Callable[..., Any]]):
    """Some functions of the C library, by name."""

    def provides(self, *names: str) -> Callable[[F], F]:
        """Return a decorator that adds a function under these names, or under its own if none is given."""

        def add(function: F) -> F:
            self.update(dict.fromkeys(names or [function.__name__], function))
            return function

        return add


class Guest(Protocol):
    """What the C library needs of the machine code that calls it. Each access raises Halt if there is no memory."""

    platform: Platform
    world: Any
    """The fields of the world that is being run."""

    def read(self, address: int, size: int) -> bytes:
        """Return the bytes at an address."""

    def read_text(self, address: int, limit: int) -> bytes:
        """Return a C string without its NUL, or raise Halt if it is longer than `limit`."""

    def write(self, address: int, data: bytes) -> None:
        """Store bytes at an address."""

    def allocate(self, size: int, zeroed: bool) -> int:
        """Return the address of a new block."""

    def free(self, address: int) -> bytes:
        """Free a block, and return what it held. A null pointer is let pass."""

    def last_argument(self, kinds: Sequence[Kind]) -> int:
        """Return the word of the last argument of the call under way, given the kinds of all its arguments."""


@dataclass
class Stream:
    """An open file."""

    field: str
    """The field of the world that holds the file's contents."""
    reads: bool
    writes: bool
    appends: bool
    position: int = 0
    ended: bool = False
    """Whether a read has met the end of the file, which is what `feof` tells."""
    unflushed: bool = False
    """Whether a real C library might still have some of what was written in its buffer."""


class Process:
    """The first argument of each modelled function: the program that has called it."""

    def __init__(self, guest: Guest, files: Mapping[bytes, str]) -> None:
        self._guest = guest
        self._files = files
        self.unsigned_word, self.signed_word = _WORDS_BY_SIZE[guest.platform.pointer_size]
        """The types of C's `unsigned long` and `long`."""
        self.streams: dict[int, Stream] = {}
        """The open files, by the address of their FILE."""

    # Memory.

    def read(self, address: int, size: int) -> bytes:
        """Return the bytes at an address."""
        if not size:
            return b""
        return self._guest.read(address, size)

    def text(self, address: int, most: int | None = None) -> bytes:
        """Return a C string, or no more than its first `most` bytes, which need no NUL after them."""
        if most is None:
            return self._guest.read_text(address, LONGEST_TEXT)
        text = b""
        while len(text) < most:
            byte = self.read(address + len(text), 1)
            if byte == b"\0":
                break
            text += byte
        return text

    def write(self, address: int, data: bytes) -> None:
        """Store bytes at an address."""
        if data:
            self._guest.write(address, data)

    def write_word(self, address: int, value: int) -> None:
        """Store a pointer, or a `long` that is not negative, in the machine's size and byte order."""
        platform = self._guest.platform
        self.write(address, value.to_bytes(platform.pointer_size, platform.byte_order))

    def fill(self, address: int, byte: int, size: int) -> None:
        """Store one byte many times. A wild size is refused before that many bytes are made."""
        platform = self._guest.platform
        if size and platform.region(platform.fold(address), size) is None:
            raise Halt(f"there is no memory for {size:,} bytes at {address:#010x}")
        self.write(address, bytes([byte]) * size)

    def arguments_after(self, fixed: int) -> Callable[[Int], int]:
        """Return a function that takes each further integer argument of a call, after `fixed` pointers or sizes."""
        kinds: list[Kind] = [self.unsigned_word.kind] * fixed

        def take(type: Int) -> int:
            kinds.append(type.kind)
            return type.from_word(self._guest.last_argument(kinds))

        return take

    # The heap.

    def allocate(self, size: int, zeroed: bool = False) -> int:
        """Return the address of a new block, which holds junk unless it is zeroed."""
        return self._guest.allocate(size, zeroed)

    def free(self, address: int) -> bytes:
        """Free a block, and return what it held. Any later use of it stops the world."""
        return self._guest.free(address)

    # Files.

    def field(self, path: bytes) -> str:
        """Return the name of the world's field that a path stands for."""
        if path not in self._files:
            raise Halt(f"names the file {path.decode('latin-1')!r:.120}, which the world does not declare")
        return self._files[path]

    def contents(self, field: str) -> bytes | None:
        """Return what a file holds, or None if there is no such file."""
        data: bytes | None = getattr(self._guest.world, field)
        return data

    def store(self, field: str, data: bytes | None) -> None:
        """Replace what a file holds. None removes the file."""
        setattr(self._guest.world, field, data)

    def stream(self, handle: int) -> Stream:
        """Return the open file that a FILE pointer stands for."""
        if handle not in self.streams:
            raise Halt("passes something that is no open file")
        return self.streams[handle]
