"""One live side's pass over one world: what it did in each frame, as raw bytes and, on demand, by name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from ..machine.memory import changes
from ..support.junk import ZEROS
from ..world.image import WorldImage
from ..world.named_values import Named, Names, changed_leaves
from .allocations import Allocations
from .observation import Event, Frame, Observation, Stop

if TYPE_CHECKING:
    from .live import LiveSide

_RUNAWAY_EVENTS = 1000

Strays = Sequence[tuple[int, int]]
"""The address and value of each byte outside every object that has changed."""
RawFrame = tuple[Any, list[Any], Sequence[bytes | bytearray], Strays]
"""A result, the events, the world's head and heap and then each allocated block, and the strays."""


class Run(Observation):
    """The side's stage holds its world only until the side's next run."""

    def __init__(self, side: LiveSide, initial: WorldImage) -> None:
        self.side = side
        self.initial = initial
        self.allocations: Allocations | None = None
        self.frames: list[RawFrame] = []
        self.raw = self.frames
        self.events: list[Any] = []
        """Of the frame under way. Each is a label, the raw arguments and the raw result."""
        self.sites: list[Any] = []
        """Of every frame's events."""

    # While it runs.

    def end_with(self, stop: Stop) -> None:
        """Of a run that never ended, only the first events are worth keeping."""
        self.stop = stop
        if stop.slow and len(self.events) > _RUNAWAY_EVENTS:
            del self.sites[_RUNAWAY_EVENTS - len(self.events) :], self.events[_RUNAWAY_EVENTS:]

    def log(self, event: list[Any], site: Any) -> None:
        self.events.append(event)
        self.sites.append(site)
        if self.side.on_event:
            self.side.on_event()

    def _allocations(self) -> Allocations:
        self.allocations = self.allocations or Allocations(self.side.world_memory, self.initial)
        return self.allocations

    def allocate(self, size: int, zeroed: bool) -> int:
        return self._allocations().allocate(size, zeroed)

    def free(self, address: int) -> bytes:
        """Returns what the block held."""
        return self._allocations().free(address) if address else b""

    def known_as(self, address: int) -> int:
        return self.allocations.known_as(address) if self.allocations else address

    # Looking back.

    def __len__(self) -> int:
        return len(self.frames) + (self.stop is not None)

    @cached_property
    def without_junk(self) -> list[Any] | None:  # type: ignore[override]
        if self.stop:
            return None
        blocks = self.allocations.reached if self.allocations else []
        masks = [block.type.mask if block.type else 0 for block in blocks]
        frames: list[Any] = [[(block.type, len(block.fresh)) for block in blocks]]
        for result, events, (head, heap, *allocated), _ in self.frames:
            fields = [
                (len(data), int.from_bytes(data, "little") & m) for data, m in zip(allocated, masks, strict=False)
            ]
            frames.append((result, events, self.initial.refilled(head, heap, ZEROS), fields))
        return frames

    @cached_property
    def names(self) -> Names:
        names = Names(self.side.bound_world, self.initial)
        names.blocks += self.allocations.names() if self.allocations else ()
        return names

    def strays(self, index: int) -> Strays:
        """With those between the arena's objects, which are in the image."""
        _, _, memory, strays = self.frames[index]
        before, image = self.initial.image, b"".join(memory[:2])
        found = list(strays)
        for offset, address, size in self.initial.gaps:
            found += changes(address, before[offset : offset + size], image[offset : offset + size])
        return sorted(found)

    def _blocks(self, memory: Sequence[bytes | bytearray]) -> list[bytes]:
        image = b"".join(memory[:2])
        return [*(image[each.part] for each in self.initial.objects), *map(bytes, memory[2:])]

    def frame(self, index: int) -> Frame:
        case, names, frame = self.side.case, self.names, Frame(None, [], {}, {})
        finished = index < len(self.frames)
        hooks, first_site = {hook.label: hook for hook in case.hooks}, self._first_sites[index]
        for n, (label, arguments, value) in enumerate(self.frames[index][1] if finished else self.events):
            described, site = hooks[label].describe(arguments, value, names), self.sites[first_site + n]
            frame.events.append(Event(label, hooks[label].is_draw, *described, self.side.name_site(site), n))
        if not finished:
            return frame
        result, _, memory, _ = self.frames[index]
        routine = case.frames.first[0] if case.frames and case.frames.first and not index else case.routine
        if routine.result:
            frame.result = next(routine.result.describe("", result, names))[1]
        earlier = self._blocks(self.frames[index - 1][2] if index else [self.initial.head, self.initial.heap])
        fresh = [block.fresh for block in self.allocations.reached] if self.allocations else []
        for n, (block, now) in enumerate(zip(names.blocks, self._blocks(memory), strict=False)):
            before = earlier[n] if n < len(earlier) else fresh[n - len(self.initial.objects)]
            if n >= len(earlier) or len(now) != len(before):
                frame.changes[f"{block.name} (size)"] = len(now) or "freed"
            if now and now != before:
                self._note_changes(frame, block, before, now)
        self._note_strays(frame, ((f"{at & ~3:#010x}", at, value) for at, value in self.strays(index)))
        return frame

    @cached_property
    def _first_sites(self) -> list[int]:
        return [0, *accumulate(len(events) for _, events, _, _ in self.frames)]

    def _note_changes(self, frame: Frame, block: Named, before: bytes, now: bytes) -> None:
        size = block.type.size
        for path, offset, type in changed_leaves(block.name, block.type, before[:size], now[:size]):
            frame.changes[path] = self.names.value(type, now[offset : offset + type.size])
            frame.places[path] = range(block.address + offset, block.address + offset + type.size)
        outside = (int.from_bytes(now, "little") ^ int.from_bytes(before, "little")) & ~block.type.mask
        if outside:
            offsets = [n for n, bits in enumerate(outside.to_bytes(len(now), "little")) if bits]
            mask, fill = block.type.mask.to_bytes(len(now), "little"), self.initial.junk.fill
            values = ((n, now[n] & ~mask[n]) for n in offsets)
            # Junk that was copied along with a struct is no effect: another fill shows a true store of it.
            kept = [(n, value) for n, value in values if fill is None or value != fill & ~mask[n]]
            self._note_strays(frame, ((f"{block.name}+{n & ~3:#x}", block.address + n, value) for n, value in kept))

    def _note_strays(self, frame: Frame, strays: Iterator[tuple[str, int, int]]) -> None:
        for name, address, value in strays:
            word = frame.strays.get(name, ".. .. .. ..").split()
            word[address % 4] = f"{value:02x}"
            frame.strays[name] = " ".join(word)
            frame.places[name] = range(address, address + 1)
