"""The C library in a symbolic run.

The functions that compilers and games lean on are followed. Every other one runs its ordinary model, and whatever
that reads is pinned.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...libc import memory as models
from ...libc.hook import FileNames, LibcFunction
from ...libc.process import LONGEST_TEXT, Process
from ...platforms.convention import Convention, Kind
from ...support.errors import Halt
from ...symbolic import Number, choose, pin, wrap
from ...world.symbolic.values import from_word, to_word
from .guest import SymbolicGuest


class _PinningGuest:
    """The `Guest` that an ordinary model is given."""

    def __init__(self, guest: SymbolicGuest) -> None:
        self._guest = guest
        self.platform = guest.machine.platform
        self.world = guest.memory.symbolic.world  # A file is read and written whole, so its field pins it.

    def read(self, address: int, size: int) -> bytes:
        return bytes(map(pin, self._guest.read(address, size)))

    def read_text(self, address: int, limit: int) -> bytes:
        return bytes(map(pin, self._guest.read_text(address, limit)))

    def write(self, address: int, data: bytes) -> None:
        self._guest.write(address, data)

    def allocate(self, size: int, zeroed: bool) -> int:
        return self._guest.allocate(size, zeroed)

    def free(self, address: int) -> bytes:
        return bytes(map(pin, self._guest.free(address)))

    def last_argument(self, kinds: Sequence[Kind]) -> int:
        return pin(self._guest.follower.take(self._guest.machine.setup.convention.slots(kinds)[-1], kinds[-1]))


class SymbolicLibc:
    """The state of the C library in one run."""

    def __init__(self, guest: SymbolicGuest) -> None:
        self._guest = guest
        self._processes: dict[FileNames, Process] = {}

    def serve(self, hook: LibcFunction, convention: Convention) -> bool:
        """Run a function, and say whether it has given a result."""
        guest = self._guest
        if hook.files not in self._processes:
            self._processes[hook.files] = Process(_PinningGuest(guest), hook.files.fields)
        process = self._processes[hook.files]
        parameters, result = hook.prototype(process)
        slots = convention.slots([type.kind for type in parameters])
        words = [(type, guest.follower.take(slot, type.kind)) for slot, type in zip(slots, parameters, strict=True)]
        followed = _FOLLOWED.get(hook.function)
        if followed:
            value = followed(guest, *[from_word(type, word) for type, word in words])
        else:
            value = hook.function(process, *[type.from_word(pin(word)) for type, word in words])
        if result:
            guest.put(convention.result(result.kind), result.kind, to_word(result, value))
        return result is not None


# Each of these does what the model of its name does.


def _free(guest: SymbolicGuest, block: Number) -> None:
    guest.free(block)


def _realloc(guest: SymbolicGuest, block: Number, size: Number) -> Number:
    if block and not size:
        raise Halt("asks for 0 bytes, on which C libraries differ")
    contents = guest.free(block)
    moved = guest.allocate(size, zeroed=False)
    _write(guest, moved, contents[: pin(size)])
    return moved


def _read(guest: SymbolicGuest, address: Number, size: Number) -> list[Number]:
    return guest.read(address, pin(size)) if size else []


def _write(guest: SymbolicGuest, address: Number, pieces: Sequence[Number]) -> None:
    if pieces:
        guest.write(address, pieces)


def _memmove(guest: SymbolicGuest, to: Number, source: Number, size: Number) -> Number:
    _write(guest, to, _read(guest, source, size))
    return to


def _memcpy(guest: SymbolicGuest, to: Number, source: Number, size: Number) -> Number:
    if (to != source) & (abs(to - source) < size):
        raise Halt("copies between places that overlap, on which C libraries differ")
    return _memmove(guest, to, source, size)


def _memset(guest: SymbolicGuest, to: Number, byte: Number, size: Number) -> Number:
    if size:
        guest.machine.memory.read(pin(to), pin(size))  # A wild size halts before that many bytes are made.
        guest.write(to, [wrap(byte, 8)] * pin(size))
    return to


def _order(left: Sequence[Number], right: Sequence[Number]) -> Number:
    """Return -1, 0 or 1, with no decision."""
    order: Number = (len(left) > len(right)) - (len(left) < len(right))
    for a, b in reversed(list(zip(left, right, strict=False))):
        order = choose(a == b, order, choose(a < b, -1, 1))
    return order


def _memcmp(guest: SymbolicGuest, left: Number, right: Number, size: Number) -> Number:
    return _order(_read(guest, left, size), _read(guest, right, size))


def _text(guest: SymbolicGuest, address: Number, most: Number | None = None) -> list[Number]:
    if most is None:
        return guest.read_text(address, LONGEST_TEXT)
    pieces: list[Number] = []
    while len(pieces) < most and (piece := guest.read(address + len(pieces), 1)[0]):
        pieces.append(piece)
    return pieces


def _strlen(guest: SymbolicGuest, text: Number) -> Number:
    return len(_text(guest, text))


def _strcmp(guest: SymbolicGuest, left: Number, right: Number, most: Number | None = None) -> Number:
    return _order(_text(guest, left, most), _text(guest, right, most))


def _strcpy(guest: SymbolicGuest, to: Number, source: Number) -> Number:
    return _memcpy(guest, to, source, _strlen(guest, source) + 1)


def _strncpy(guest: SymbolicGuest, to: Number, source: Number, size: Number) -> Number:
    text = _text(guest, source, size)
    _memset(guest, to, 0, size)
    _write(guest, to, text)
    return to


def _strcat(guest: SymbolicGuest, to: Number, source: Number) -> Number:
    _strcpy(guest, to + _strlen(guest, to), source)
    return to


def _strdup(guest: SymbolicGuest, text: Number) -> Number:
    return _strcpy(guest, guest.allocate(_strlen(guest, text) + 1, zeroed=False), text)


def _strchr(guest: SymbolicGuest, text: Number, byte: Number) -> Number:
    found: Number = 0
    for offset, piece in reversed(list(enumerate([*_text(guest, text), 0]))):
        found = choose(piece == wrap(byte, 8), text + offset, found)
    return found


_FOLLOWED: dict[Callable[..., Any], Callable[..., Number | None]] = {
    models.free: _free,
    models.realloc: _realloc,
    models.memmove: _memmove,
    models.memcpy: _memcpy,
    models.memset: _memset,
    models.memcmp: _memcmp,
    models.strlen: _strlen,
    models.strcmp: _strcmp,
    models.strncmp: _strcmp,
    models.strcpy: _strcpy,
    models.strncpy: _strncpy,
    models.strcat: _strcat,
    models.strdup: _strdup,
    models.strchr: _strchr,
}
