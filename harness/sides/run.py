"""One pass of a side that runs code over one world: what it did in each frame, as raw bytes and, on demand, by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Protocol

from ..machine.memory import changes
from ..support.junk import ZEROS
from ..world.image import WorldImage
from ..world.names import Named, Names, changed_leaves
from ..world.types import Plain
from ..world.world import BoundWorld
from .block_pairing import BlockPairing, Reached, named_blocks
from .observation import Event, Frame, Observation, Stop
from .run_memory import RunMemory
from .stores import NO_STORES, Parts, Stores, cost, patched, patches

_RUNAWAY_EVENTS = 1000
"""How many events are kept of a frame that never ended."""
WORD = 4
"""Stray bytes are reported in words of this size."""

Strays = Sequence[tuple[int, int]]
"""The address and value of each byte outside every object that has changed."""

RawEvent = list[Any]
"""A hook's label, its raw arguments, its raw result and, if they were taken, the `Stores`."""
RESULT = 2
_STORES = 3

RawFrame = tuple[Any, list[RawEvent], Parts, Strays]
"""The raw result, the events, the memory at the frame's end, and the strays."""


class RunningSide(Protocol):
    """What a Run needs of the side that makes it."""

    bound_world: BoundWorld[Any]
    on_event: Callable[[], None] | None
    name_site: Callable[[Any], str]

    def describe_event(self, event: RawEvent, names: Names) -> Event:
        """Name the arguments and the result of a logged event. Its site, position and stores are left out."""

    def describe_result(self, frame_index: int, raw: Any, names: Names) -> Plain:
        """Name the result of a frame."""


class _Change(NamedTuple):
    """An object whose bytes are to be compared with what it held earlier."""

    block: Named
    before: bytes
    now: bytes
    resized: bool
    """Whether it is a block that has been reached or freed since then."""


class Run(Observation):
    """The observation of a side that runs code. It holds copies, so it stays true when the side runs again."""

    pairing: BlockPairing | None = None
    """The identities of the blocks that it allocated, if it allocated any. The side sets it as the run ends."""
    stores_allowance: float = 0
    """What it may still spend on taking stores. They are taken while this is above zero."""
    _last_taken: Parts | None = None
    """The memory at the last event of this frame at which the stores were taken."""

    def __init__(self, side: RunningSide, initial: WorldImage) -> None:
        self.side = side
        self.initial = initial
        self.frames: list[RawFrame] = []
        self.raw = self.frames
        self.events: list[RawEvent] = []
        """Those of the frame that is under way."""
        self.sites: list[Any] = []
        """Where each event of each frame happened, in a form that the side can name."""

    # While it runs.

    def log(self, event: RawEvent, site: Any) -> None:
        """Add an event to the frame that is under way."""
        self.events.append(event)
        self.sites.append(site)
        if self.side.on_event:
            self.side.on_event()

    def take_stores(self, memory: RunMemory) -> Stores:
        """Return how the memory has changed since this was last called in the frame, or since the frame began."""
        before = self._last_taken or self._memory_before(len(self.frames))
        now, blocks = memory.preview()
        self._last_taken = now
        self.stores_allowance -= cost(now)
        if now == before and not blocks:
            return NO_STORES
        return blocks, patches(before, now)

    def end_frame(self, result: Any, memory: Parts, strays: Strays) -> None:
        """Keep the frame that is under way, and start another."""
        self.frames.append((result, self.events, memory, strays))
        self.events = []
        self._last_taken = None

    def end_with(self, stop: Stop) -> None:
        """Note that the frame under way cannot be finished. If it never ended, only its first events are kept."""
        self.stop = stop
        surplus = len(self.events) - _RUNAWAY_EVENTS
        if stop.slow and surplus > 0:
            del self.sites[-surplus:]
            del self.events[-surplus:]

    # Looking back.

    def __len__(self) -> int:
        return len(self.frames) + (self.stop is not None)

    def known_as(self, address: int) -> int:
        """Return the address by which both sides know a byte."""
        if self.pairing:
            return self.pairing.known_as(address)
        return address

    @cached_property
    def names(self) -> Names:
        """The names of the world's objects, and of the blocks that the run reached."""
        names = Names(self.side.bound_world, self.initial)
        names.blocks += named_blocks(self._reached)
        return names

    @cached_property
    def _reached(self) -> list[Reached]:
        return self.pairing.reached if self.pairing else []

    def _memory_before(self, index: int) -> Parts:
        if index:
            return self.frames[index - 1][2]
        return [self.initial.head, self.initial.heap]

    def strays(self, index: int) -> Strays:
        """Return the bytes outside all objects that had changed by a frame's end, the gaps in the arena included."""
        _, _, memory, strays = self.frames[index]
        before = self.initial.image
        image = b"".join(memory[:2])
        found = list(strays)
        for offset, address, size in self.initial.gaps:
            found += changes(address, before[offset : offset + size], image[offset : offset + size])
        return sorted(found)

    def frame(self, index: int) -> Frame:
        frame = Frame(None, self._named_events(index), {}, {})
        if index >= len(self.frames):
            return frame
        result, _, memory, _ = self.frames[index]
        frame.result = self.side.describe_result(index, result, self.names)
        for change in self._changes(self.names, self._memory_before(index), memory, self._reached, self._reached):
            for path, value, place in _changed_fields(change, self.names):
                frame.changes[path] = value
                if place is not None:
                    frame.places[path] = place
            self._note_strays(frame, self._strays_between_fields(change))
        outside = ((f"{address & -WORD:#010x}", address, value) for address, value in self.strays(index))
        self._note_strays(frame, outside)
        return frame

    @cached_property
    def _first_sites(self) -> list[int]:
        """For each frame, the index in `sites` of its first event."""
        return [0, *accumulate(len(events) for _, events, _, _ in self.frames)]

    def _named_events(self, index: int) -> list[Event]:
        raw_events = self.frames[index][1] if index < len(self.frames) else self.events
        memory = self._memory_before(index)
        blocks: Sequence[Reached] = self._reached
        events = []
        for position, raw in enumerate(raw_events):
            event = self.side.describe_event(raw, self.names)
            event.site = self.side.name_site(self.sites[self._first_sites[index] + position])
            event.position = position
            if len(raw) > _STORES:
                now = patched(memory, raw[_STORES])
                event.stores = self._named_stores(memory, blocks, now, raw[_STORES][0])
                memory, blocks = now, raw[_STORES][0]
            events.append(event)
        return events

    def _named_stores(
        self, before: Parts, blocks_before: Sequence[Reached], now: Parts, blocks: Sequence[Reached]
    ) -> dict[str, Plain]:
        if before == now and tuple(blocks_before[: len(blocks)]) == tuple(blocks):
            return {}
        names = self.names
        if blocks or self._reached:
            names = copy(names)
            names.blocks = [*names.blocks[: len(self.initial.objects)], *named_blocks(blocks)]
        stores = {}
        for change in self._changes(names, before, now, blocks_before, blocks):
            if change.block.address:  # A field that is only `given` is out of any routine's reach.
                stores.update({path: value for path, value, _ in _changed_fields(change, names)})
        return stores

    def _changes(
        self, names: Names, before: Parts, now: Parts, blocks_before: Sequence[Reached], blocks: Sequence[Reached]
    ) -> Iterator[_Change]:
        """Yield each object that differs between two states of memory. A new block differs from its first bytes."""
        objects = self.initial.objects
        old_image, image = b"".join(before[:2]), b"".join(now[:2])
        for placed, named in zip(objects, names.blocks, strict=False):
            if old_image[placed.part] != image[placed.part]:
                yield _Change(named, old_image[placed.part], image[placed.part], resized=False)
        old_contents = before[2:]
        for number, contents in enumerate(now[2:]):
            named = names.blocks[len(objects) + number]
            is_new = number >= len(old_contents) or blocks_before[number][:2] != blocks[number][:2]
            if is_new or len(old_contents[number]) != len(contents):
                yield _Change(named, blocks[number].fresh, bytes(contents), resized=True)
            elif old_contents[number] != contents:
                yield _Change(named, bytes(old_contents[number]), bytes(contents), resized=False)

    def _strays_between_fields(self, change: _Change) -> Iterator[tuple[str, int, int]]:
        """Yield the name of the word, the address and the value of each changed byte of an object that no field has."""
        block, before, now, _ = change
        if not now:
            return
        undeclared_changes = (int.from_bytes(now, "little") ^ int.from_bytes(before, "little")) & ~block.type.mask
        if not undeclared_changes:
            return
        declared = block.type.mask.to_bytes(len(now), "little")
        fill = self.initial.junk.fill
        for offset, changed_bits in enumerate(undeclared_changes.to_bytes(len(now), "little")):
            value = now[offset] & ~declared[offset]
            # Junk that was copied along with a struct is no effect. Another fill would show a true store of it.
            is_copied_junk = fill is not None and value == fill & ~declared[offset]
            if changed_bits and not is_copied_junk:
                yield f"{block.name}+{offset & -WORD:#x}", block.address + offset, value

    def _note_strays(self, frame: Frame, strays: Iterator[tuple[str, int, int]]) -> None:
        """Add stray bytes to a frame. Each comes as the name of its word, its address and its value."""
        for name, address, value in strays:
            word = frame.strays.get(name, ".. .. .. ..").split()
            word[address % WORD] = f"{value:02x}"
            frame.strays[name] = " ".join(word)
            frame.places[name] = range(address, address + 1)

    # Leaving the junk out.

    @cached_property
    def without_junk(self) -> list[Any] | None:  # type: ignore[override]
        if self.stop:
            return None
        frames: list[Any] = [[(block.type, len(block.fresh)) for block in self._reached]]
        for index, (result, events, memory, _) in enumerate(self.frames):
            fields = self._fields_alone(memory, self._reached)
            frames.append((result, self._events_without_junk(index, events), fields))
        return frames

    def _fields_alone(self, memory: Parts, blocks: Sequence[Reached]) -> Parts:
        """Return a state of memory with zeros wherever there is no field. Its head and heap become one part."""
        head, heap, *allocated = memory
        parts: list[bytes | bytearray] = [self.initial.refilled(head, heap, ZEROS)]
        for contents, block in zip(allocated, blocks, strict=False):
            mask = block.type.mask if block.type else 0
            parts.append((int.from_bytes(contents, "little") & mask).to_bytes(len(contents), "little"))
        return parts

    def _events_without_junk(self, index: int, events: list[RawEvent]) -> list[RawEvent]:
        memory = self._memory_before(index)
        fields: Parts | None = None
        cleaned = []
        for event in events:
            if len(event) > _STORES and event[_STORES] is not NO_STORES:
                blocks = event[_STORES][0]
                before = fields or self._fields_alone(memory, self._reached)
                memory = patched(memory, event[_STORES])
                fields = self._fields_alone(memory, blocks)
                event = [*event[:_STORES], ([block.type for block in blocks], patches(before, fields))]
            cleaned.append(event)
        return cleaned


def _changed_fields(change: _Change, names: Names) -> Iterator[tuple[str, Plain, range | None]]:
    """Yield the path, the new value and the addresses of each field of an object that has changed."""
    block, before, now, resized = change
    if resized:
        yield f"{block.name} (size)", len(now) or "freed", None
    if not now:
        return
    size = block.type.size
    for path, offset, type in changed_leaves(block.name, block.type, before[:size], now[:size]):
        start = block.address + offset
        yield path, names.value(type, now[offset : offset + type.size]), range(start, start + type.size)
