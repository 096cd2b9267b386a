"""What a C function can reach: the original's memory, its heap, and the world's files."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from ..platforms.convention import Kind
from ..support.errors import Halt
from ..world.scalars import Int

if TYPE_CHECKING:
    from ..sides.original import OriginalSide

F = TypeVar("F", bound=Callable[..., Any])

# A function's annotations are its C prototype. `int` is C's int, and `float` is a double.
Address = Annotated[int, "unsigned word"]
Size = Address
Long = Annotated[int, "signed word"]
Int64 = Annotated[int, "signed 64 bits"]

FUNCTIONS: dict[str, Callable[..., Any]] = {}
_LONGEST_TEXT = 1 << 20


def provides(*names: str) -> Callable[[F], F]:
    """Adds a function to the library under its own name, or else under these."""

    def add(function: F) -> F:
        FUNCTIONS.update(dict.fromkeys(names or [function.__name__], function))
        return function

    return add


@dataclass
class Stream:
    field: str
    reads: bool
    writes: bool
    appends: bool
    position: int = 0
    ended: bool = False
    unflushed: bool = False


class Process:
    def __init__(self, side: OriginalSide, files: Mapping[bytes, str]) -> None:
        self._side, self._machine, self._files = side, side.machine, files
        word = side.machine.platform.pointer_size
        self.unsigned_word, self.signed_word = Int(word, False), Int(word, True)
        self.streams: dict[int, Stream] = {}
        self._run: object = None
        side.before_each_call.append(self._begin)

    def _begin(self) -> None:
        if self._run is not self._side.run:
            self._run = self._side.run
            self.streams.clear()

    def read(self, address: int, size: int) -> bytes:
        return self._side.read(address, size) if size else b""

    def text(self, address: int, most: int | None = None) -> bytes:
        """A C string, or no more than its first `most` bytes, which need no NUL after them."""
        if most is None:
            return self._side.read_text(address, _LONGEST_TEXT)
        text = bytearray()
        while len(text) < most and (byte := self.read(address + len(text), 1)[0]):
            text.append(byte)
        return bytes(text)

    def write(self, address: int, data: bytes) -> None:
        if data:
            self._machine.memory.write(address, data)
            self._machine.accessed(address, len(data), 0, True)

    def fill(self, address: int, byte: int, size: int) -> None:
        if size and self._machine.platform.region(self._machine.platform.fold(address), size) is None:
            raise Halt(f"there is no memory for {size:,} bytes at {address:#010x}")
        self.write(address, bytes([byte]) * size)

    def arguments_after(self, fixed: int) -> Callable[[Int], int]:
        """Takes a variadic function's next integer argument, after `fixed` pointers or sizes."""
        kinds: list[Kind] = [self.unsigned_word.kind] * fixed

        def take(type: Int) -> int:
            kinds.append(type.kind)
            return type.from_word(self._machine.take(self._machine.setup.convention.slots(kinds)[-1], type.kind))

        return take

    def allocate(self, size: int, zeroed: bool = False) -> int:
        return self._side.run.allocate(size, zeroed)

    def free(self, address: int) -> bytes:
        """Returns what the block held. It holds junk afterwards, so that any use of it is noticed."""
        held, memory = self._side.run.free(address), self._machine.memory
        if held:
            memory.write(address, memory.junk.at(address, len(held)))
        return held

    def field(self, path: bytes) -> str:
        """The field of the world that a path stands for."""
        if path not in self._files:
            raise Halt(f"names the file {path.decode('latin-1')!r:.120}, which the world does not declare")
        return self._files[path]

    def contents(self, field: str) -> bytes | None:
        data: bytes | None = getattr(self._side.world, field)
        return data

    def store(self, field: str, data: bytes | None) -> None:
        setattr(self._side.world, field, data)

    def stream(self, handle: int) -> Stream:
        if handle not in self.streams:
            raise Halt("passes something that is no open file")
        return self.streams[handle]
