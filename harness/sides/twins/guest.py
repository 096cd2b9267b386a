"""Machine code's registers and memory in one symbolic run, for the Python code that stands in for a routine.

A number lives in three places: as a term in the follower, as a value in the machine, and for the world's objects in
the symbolic memory too, where Python code sees it. This module keeps the three in step.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ...machine.base import Machine
from ...machine.lift.follower import Follower
from ...platforms.convention import Aggregate, AggregatePlace, Kind, Slot
from ...support.errors import Halt, HaltKind
from ...symbolic import Number, Symbolic, pin, value_of
from ..guest_memory import GuestMemory
from .memory import TwinMemory


class SymbolicGuest:
    """Reads and writes as a hook does. Each access raises Halt if there is no memory, or only a freed block."""

    def __init__(self, machine: Machine, follower: Follower, memory: TwinMemory, guest_memory: GuestMemory) -> None:
        self.machine = machine
        self.follower = follower
        self.memory = memory
        self.stack = machine.setup.stack
        self.outside: dict[int, Number] = {}
        """The bytes that have been stored outside every object, the stack's included."""
        self._guest_memory = guest_memory
        self._mark = 0

    # Keeping the symbolic memory in step.

    def pull(self) -> None:
        """Show Python code all that machine code has stored."""
        self.push()
        symbolic, find = self.memory.symbolic, self.memory.concrete.find
        for address, piece in self.follower.new_stores().items():
            if find(address, 1) is None:
                self.outside[address] = piece
            else:
                symbolic.store_bytes(address, [piece])
        self._mark = symbolic.checkpoint()

    def push(self) -> None:
        """Show machine code all that Python code has stored."""
        symbolic = self.memory.symbolic
        if symbolic.checkpoint() != self._mark:
            for address, piece in symbolic.stored(self._mark).items():
                self._store(address, [piece])
            self._mark = symbolic.checkpoint()

    @contextmanager
    def in_python(self) -> Iterator[None]:
        """Let Python code use the world's views."""
        self.pull()
        yield
        self.push()

    # Registers and the stack.

    def take(self, place: Slot | AggregatePlace, travels_as: Kind | Aggregate) -> Any:
        """Return an argument's word, or its bytes if it is a struct."""
        if isinstance(place, AggregatePlace):
            return self.follower.take_aggregate(place)
        assert not isinstance(travels_as, Aggregate)
        return self.follower.take(place, travels_as)

    def put(self, place: Slot | AggregatePlace, travels_as: Kind | Aggregate, result: Any) -> None:
        """Leave the result of a skipped routine."""
        if isinstance(place, AggregatePlace):
            self.follower.put_aggregate(place, result)
            self.machine.aggregate_writer(place)(bytes(map(value_of, result)))
        else:
            assert not isinstance(travels_as, Aggregate)
            self.follower.put(place, travels_as, result)
            self.machine.put(place, travels_as, value_of(result))

    # Memory.

    def refuse_freed(self, address: int, size: int) -> None:
        """Raise Halt if any of these bytes is in a freed block."""
        allocations = self.memory.concrete.allocations
        if allocations and allocations.touches_freed(address, size):
            raise Halt("uses a block after freeing it", kind=HaltKind.USE_AFTER_FREE)

    def read(self, address: Number, size: int) -> list[Number]:
        """Return some bytes. The address is pinned."""
        start = pin(address)
        self.refuse_freed(start, size)
        self.machine.memory.read(start, size)
        return self.follower.load_bytes(start, size)

    def read_text(self, address: Number, limit: int) -> list[Number]:
        """Return a C string without its NUL, having decided its length."""
        pieces: list[Number] = []
        while piece := self.read(address + len(pieces), 1)[0]:
            if len(pieces) > limit:
                raise Halt(f"passes a string of over {limit:,} bytes")
            pieces.append(piece)
        return pieces

    def write(self, address: Number, pieces: Sequence[Number]) -> None:
        """Store some bytes. The address is pinned."""
        start = pin(address)
        self.refuse_freed(start, len(pieces))
        self._store(start, pieces)
        self.machine.accessed(start, len(pieces), 0, True)

    def _store(self, address: int, pieces: Sequence[Number]) -> None:
        self.machine.memory.write(address, bytes(each.value if isinstance(each, Symbolic) else each for each in pieces))
        self.follower.store_bytes(address, pieces)

    def allocate(self, size: Number, zeroed: bool) -> int:
        """Allocate a block, and return its address. Its size is pinned."""
        count = pin(size)
        self.pull()
        self._guest_memory.allocate_block(count, zeroed)
        address = self.memory.allocate(count, zeroed)
        self.follower.forget(address, count)
        self.push()
        return address

    def free(self, address: Number) -> list[Number]:
        """Free a block, and return what it held."""
        start = pin(address)
        self.pull()
        extent = self.memory.symbolic.extent(start) if start else None
        held = self.follower.load_bytes(start, extent.stop - start) if extent else []
        self._guest_memory.free_block(start)
        self.memory.concrete.free_block(start)
        self.follower.forget(start, len(held))
        return held
