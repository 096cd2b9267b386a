"""One live side's pass over one world: the frames, the log of events, and the blocks that it allocates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..definition import Case, Port, Routine
from ..errors import DoesNotFit
from ..numbers import float_model
from ..params import Taken
from ..world.plain import Named, Names, changed_leaves
from ..world.scalars import u8
from ..world.space import Block, Space, footprint
from ..world.types import LARGEST, Type
from ..world.world import Plan
from .observation import Event, Frame, Observation, Stop

_RUNAWAY_EVENTS = 1000
_BYTES = u8  # the type of an allocated block until a typed pointer reaches it


@dataclass
class _Pairing:
    """An allocated block as both sides know it: addressed in the order it was first reached."""

    address: int
    type: Type[Any] | None


class Run(Observation):
    def __init__(
        self, case: Case, plan: Plan[Any], world: Space, space: Space, name_site: Callable[[Any], str]
    ) -> None:
        self.case, self.plan, self.space = case, plan, space
        self.world = plan.cls(space)
        self.frames: list[tuple[Any, list[Any], list[bytes], Any]] = []
        self.raw = self.frames
        self.sites: list[list[Any]] = [[]]
        self.events: list[Any] = []
        self.on_event: Callable[[], None] | None = None
        self._initial, self._name_site = world, name_site
        self._routines: list[Routine] = []
        self._heap = self._next_address = space.free
        self._fresh: dict[Block, bytes] = {}  # each allocated block's first bytes
        self._freed: set[Block] = set()
        self._paired: dict[Block, _Pairing] = {}
        self._in_order: list[Block] = []
        self._identities: dict[tuple[int, object], int] = {}

    # Playing.

    def play(self, call: Callable[[Routine, Port], Taken]) -> None:
        with float_model(self.case.floats):
            self._play(call)

    def _play(self, call: Callable[[Routine, Port], Taken]) -> None:
        case, frames = self.case, self.case.frames
        if frames is None:
            self._frame(call, case.routine, case.port)
            return
        if frames.first:
            self._frame(call, *frames.first)
        each = getattr(self.world, frames.each)
        for element in range(each) if isinstance(each, int) else each:
            if frames.before:
                frames.before(self.world, element)
            result = self._frame(call, case.routine, case.port)
            if frames.until and frames.until(result):
                return

    def _frame(self, call: Callable[[Routine, Port], Taken], routine: Routine, port: Port) -> Any:
        self._routines.append(routine)
        result, raw = call(routine, port)
        if routine.into:
            setattr(self.world, routine.into, result)
        memory = self._snapshot()
        self.frames.append((raw, self.events, memory, self._strays()))
        self.events = []
        self.sites.append([])
        return result

    def end_with(self, stop: Stop) -> None:
        """Of a run that never ended, only the first events are worth keeping."""
        self.stop = stop
        if stop.slow:
            del self.events[_RUNAWAY_EVENTS:], self.sites[-1][_RUNAWAY_EVENTS:]

    def log(self, event: list[Any], site: Any) -> None:
        self.events.append(event)
        self.sites[-1].append(site)
        if self.on_event:
            self.on_event()

    def _strays(self) -> tuple[tuple[int, int], ...]:
        """The bytes outside every block that the frame changed."""
        return ()

    def _snapshot(self) -> list[bytes]:
        own = self.space.blocks[: len(self._initial.blocks)]
        if not self._fresh:
            return [bytes(block.data) for block in own]
        memory = [self._readdressed(block.type, block.data) for block in own]
        for block in self._in_order:  # which grows as they reach others
            type = self._paired[block].type
            data = self._readdressed(type, block.data) if type and type.pointers else bytes(block.data)
            memory.append(b"" if block in self._freed else data)
        return memory

    # Allocated blocks.

    def allocate(self, size: int, zeroed: bool) -> Block:
        space, address = self.space, self.space.free
        if size > LARGEST or address + footprint(size) > space.arena.stop:
            raise DoesNotFit(f"the arena has no room for {size:,} more bytes")
        space.free += footprint(size)
        data = bytes(size) if zeroed else space.junk.at(address, size)
        block = space.add(_BYTES, address, self._place(address, data))
        self._fresh[block] = data
        return block

    def _place(self, address: int, data: bytes) -> bytearray | memoryview:
        return bytearray(data)

    def free(self, address: int) -> None:
        block = self.space.find(address)
        if not address:
            return
        if block is None or block.address != address or block in self._freed or block not in self._fresh:
            raise DoesNotFit("what is freed is not a live block from an Allocator")
        self._freed.add(block)

    def identity(self, address: int, target: Type[Any] | None = None) -> int:
        """The address by which both sides know a place. Only allocated blocks differ from their own."""
        if not self._heap <= address < self.space.free:
            return address
        known_before = self._identities.get((address, target))
        if known_before:
            return known_before
        block = self.space.find(address)
        if block is None:
            return address
        pairing = self._paired.get(block)
        if pairing is None:
            pairing = self._paired[block] = _Pairing(self._next_address, None)
            self._in_order.append(block)
            self._next_address += footprint(len(block.data))
        known = pairing.type.size if pairing.type else -1
        if target and address == block.address and known < target.size <= len(block.data):
            pairing.type = target
        identity = self._identities[address, target] = pairing.address + address - block.address
        return identity

    def known_as(self, address: int) -> int:
        """As `identity`, for looking back: it pairs no block that the run did not reach."""
        return self.identity(address) if self.space.find(address) in self._paired else address

    def _readdressed(self, type: Type[Any], data: bytes | bytearray | memoryview) -> bytes:
        if not (self._fresh and type.pointers):
            return bytes(data)
        copy = bytearray(data)
        for _, offset, pointer in type.pointers:
            address = pointer.word.unpack_from(copy, offset)[0]
            if self._heap <= address < self.space.free:
                pointer.word.pack_into(copy, offset, self.identity(address, pointer.target))
        return bytes(copy)

    def declared(self, type: Type[Any], data: bytes | bytearray | memoryview) -> bytes:
        """The fields in `data`, as they compare between sides."""
        data = self._readdressed(type, data)
        return (int.from_bytes(data, "little") & type.mask).to_bytes(type.size, "little") if type.padded else data

    def without_junk(self) -> list[Any] | None:
        if self._fresh or self.stop:
            return None
        masks = [block.type.mask if block.type.padded else None for block in self._initial.blocks]

        def fields(data: bytes, mask: int | None) -> bytes | int:
            return data if mask is None else int.from_bytes(data, "little") & mask

        return [(result, events, [*map(fields, memory, masks)]) for result, events, memory, _ in self.frames]

    # Looking back, by name.

    def __len__(self) -> int:
        return len(self.frames) + (self.stop is not None)

    @cached_property
    def names(self) -> Names:
        names = Names(self.plan, self._initial)
        counts = Counter[str]()
        for block, pairing in self._paired.items():
            kind = pairing.type.name if pairing.type else "block"
            counts[kind] += 1
            name = f"{kind}#{counts[kind]}"
            names.blocks.append(Named(name, pairing.address, pairing.type or u8[0], len(block.data)))
        return names

    def frame(self, index: int) -> Frame:
        finished = index < len(self.frames)
        result, events, memory, strays = self.frames[index] if finished else (None, self.events, [], ())
        hooks, names = {hook.label: hook for hook in self.case.hooks}, self.names
        frame = Frame(None, [], {}, {})
        for (label, arguments, value), site in zip(events, self.sites[index], strict=True):
            described = hooks[label].describe(arguments, value, names)
            frame.events.append(
                Event(label, hooks[label].is_draw, *described, self._name_site(site), len(frame.events))
            )
        if finished and (returns := self._routines[index].result):
            frame.result = next(returns.describe("", result, names))[1]
        earlier = self.frames[index - 1][2] if index else [bytes(block.data) for block in self._initial.blocks]
        first_bytes = [b""] * len(self._initial.blocks) + [self._fresh[block] for block in self._paired]
        for n, (block, now) in enumerate(zip(names.blocks, memory, strict=False)):
            before = earlier[n] if n < len(earlier) else first_bytes[n]
            if n >= len(earlier) or len(now) != len(before):
                frame.changes[f"{block.name} (size)"] = len(now) or "freed"
            if now and now != before:
                self._note_changes(frame, block, before, now)
        self._note_strays(frame, ((f"{at & ~3:#010x}", at, value) for at, value in strays))
        return frame

    def _note_changes(self, frame: Frame, block: Named, before: bytes, now: bytes) -> None:
        size = block.type.size
        for path, offset, type in changed_leaves(block.name, block.type, before[:size], now[:size]):
            frame.changes[path] = self.names.value(type, now[offset : offset + type.size])
            frame.places[path] = range(block.address + offset, block.address + offset + type.size)
        outside = (int.from_bytes(now, "little") ^ int.from_bytes(before, "little")) & ~block.type.mask
        if outside:
            offsets = [n for n, bits in enumerate(outside.to_bytes(len(now), "little")) if bits]
            mask = block.type.mask.to_bytes(len(now), "little")
            junk = self.space.junk.fill or 0
            values = ((n, now[n] & ~mask[n]) for n in offsets)
            # Junk that was copied along with a struct is no effect: another fill shows a true store of it.
            kept = [(n, value) for n, value in values if self.space.junk.fill is None or value != junk & ~mask[n]]
            self._note_strays(frame, ((f"{block.name}+{n & ~3:#x}", block.address + n, value) for n, value in kept))

    @staticmethod
    def _note_strays(frame: Frame, strays: Iterator[tuple[str, int, int]]) -> None:
        for name, address, value in strays:
            word = frame.strays.get(name, ".. .. .. ..").split()
            word[address % 4] = f"{value:02x}"
            frame.strays[name] = " ".join(word)
            frame.places[name] = range(address, address + 1)
