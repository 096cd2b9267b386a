"""The world's memory as it was at each call of a skipped routine, kept as the changes from one call to the next.

A skipped routine could read any field, so a port must have made the same stores as the original by the time that it
calls one. The memory is a list of *parts*: the world's head, its heap, and then each allocated block that is reached.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..world.image import WorldImage
from .block_pairing import Reached

SMALL_WORLD = 4096
"""In a world of up to this many bytes, the stores are taken in every run, and not only in a thorough one."""

_USUAL_ALLOWANCE = 1 << 20
"""How many bytes a run that is not thorough may look through for stores. After that, it takes no more."""
_COST_OF_A_BLOCK = 512
"""Following the pointers of a reached block takes about as long as looking through many more bytes than it has."""

_PIECE = 256
"""Changes are kept in pieces of up to this size, so that a run with many calls does not keep many whole worlds."""

Parts = Sequence[bytes | bytearray]


class Patch(NamedTuple):
    """New bytes for some of one part."""

    part: int
    part_size: int
    offset: int
    data: bytes | bytearray


Stores = tuple[tuple[Reached, ...], Sequence[Patch]]
"""The raw form of `Event.stores`: the blocks that were reached at a call, and how the memory had changed."""

NO_STORES: Stores = (), []


def allowance(world: WorldImage, thorough: bool) -> float:
    """Return how much a run may spend on taking stores, in the units of `cost`. A thorough run takes them all."""
    if thorough:
        return math.inf
    if len(world.head) + len(world.heap) <= SMALL_WORLD:
        return _USUAL_ALLOWANCE
    return 0


def cost(memory: Parts) -> int:
    """Return what taking the stores once has cost. It is the same on two sides that have behaved alike so far."""
    return sum(map(len, memory)) + _COST_OF_A_BLOCK * (len(memory) - 2)


def patches(before: Parts, now: Parts) -> list[Patch]:
    """Return what turns one state of memory into another."""
    found = []
    for number, part in enumerate(now):
        if number >= len(before) or len(before[number]) != len(part):
            found.append(Patch(number, len(part), 0, part))
        elif before[number] != part:
            found += [Patch(number, len(part), *piece) for piece in _changed_pieces(before[number], part, 0)]
    return found


def _changed_pieces(
    before: bytes | bytearray, now: bytes | bytearray, offset: int
) -> Iterator[tuple[int, bytes | bytearray]]:
    """Yield the offset and bytes of each piece that differs, in two strings of one length that do differ."""
    if len(now) <= _PIECE:
        yield offset, now
        return
    middle = len(now) // 2
    for start, half in ((0, slice(middle)), (middle, slice(middle, None))):
        old, new = before[half], now[half]
        if old != new:
            yield from _changed_pieces(old, new, offset + start)


def patched(before: Parts, stores: Stores) -> Parts:
    """Return the memory at a call, given the memory at the call before it."""
    blocks, changes = stores
    count = 2 + len(blocks)
    parts = [*before[:count], *[b""] * (count - len(before))]
    for number in {patch.part for patch in changes}:
        parts[number] = bytearray(parts[number])
    for patch in changes:
        part = parts[patch.part]
        assert isinstance(part, bytearray)
        if len(part) == patch.part_size:
            part[patch.offset : patch.offset + len(patch.data)] = patch.data
        else:
            part[:] = patch.data
    return parts
