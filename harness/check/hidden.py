"""What the original reads beside its world: junk that it depends on, and the image's own data."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise

from ..machine.base import Tracer
from ..sides.original import result_of
from ..support.errors import Halt
from ..support.junk import Junk, Place
from ..world.image import WorldImage
from ..world.named_values import Names
from .comparison import LiveComparison, WorldId

_MOST_STEPS = 400_000


def _trail(comparison: LiveComparison, world: WorldImage) -> tuple[list[tuple[int, ...]], dict[int, int]]:
    """What a run did, step by step, and for each byte that may have been junk when it was read, the instruction."""
    machine = comparison.traceable.machine
    trail: list[tuple[int, ...]] = []
    readers: dict[int, int] = {}
    written: set[int] = set()
    last_readers: dict[int, int] = {}  # a block that was written becomes junk again when it is freed

    def step() -> None:
        if len(trail) > _MOST_STEPS:
            raise Halt("has been followed far enough")
        trail.append((machine.site,))

    def access(address: int, size: int, value: int, store: bool) -> None:
        kept = store and address not in machine.setup.stack
        trail.append((trail[-1][0] if trail else machine.site, address, value if kept else 0))
        for byte in range(address, address + size):
            if store:
                written.add(byte)
            elif byte not in written:
                readers.setdefault(byte, trail[-1][0])
            elif byte in comparison.bound_world.arena:
                last_readers[byte] = trail[-1][0]

    stop = comparison.traced(world, Tracer(step=step, access=access)).stop
    if stop:
        trail.append((stop.address or 0, hash(stop.cause)))
    return trail, last_readers | readers


def locate(comparison: LiveComparison, world: WorldImage, junk: Junk, show_code: bool) -> str:
    """Say which undeclared place makes the original behave otherwise amid `junk`, by halving the suspects."""
    machine, usual = comparison.original.machine, comparison.original.observe(world)

    def varied(places: Iterable[Place]) -> WorldImage:
        return world.with_junk(Junk(world.junk.fill, junk, frozenset(places)))

    def matter(places: list[Place]) -> bool:
        return not comparison.comparer.behaves_alike(usual, comparison.original.observe(varied(places)))

    trail, readers = _trail(comparison, world)
    readers = _trail(comparison, world.with_junk(junk))[1] | readers
    suspects: list[Place] = [
        *machine.REGISTERS,
        *(result_of(hook.label) for hook in comparison.case.hooks),
        *sorted(readers),
    ]
    if not matter(suspects):
        return "depends on something that the world does not declare"
    needed: list[Place] = []  # some junk shows only when several places change together
    while not (needed and matter(needed)):
        low, high = 0, len(suspects)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if matter(needed + suspects[:middle]) else (middle, high)
        needed.append(suspects[low])
        suspects = suspects[:low]
    place = needed[-1]
    if isinstance(place, int):
        what, verb, site = _name_byte(comparison, world, place), "read", readers[place]
    else:
        other = _trail(comparison, varied(needed))[0]
        parting = next((n for n, pair in enumerate(zip(trail, other, strict=False)) if pair[0] != pair[1]), len(trail))
        same_instruction = parting < min(len(trail), len(other)) and len(trail[parting]) + len(other[parting]) > 2
        site = trail[parting if same_instruction else parting - 1][0]
        what, verb = place if " " in place else f"the register {place}", "which first matters"
    code = f" ({machine.disassemble(site)[0]})" if show_code and machine.memory.in_image(site & ~1) else ""
    advice = _past_state(comparison, place) if isinstance(place, int) else ""
    return f"depends on {what}, {verb} at {comparison.program.where(site)}{code}. The world does not declare it{advice}"


def _past_state(comparison: LiveComparison, address: int) -> str:
    """Why a byte that the state has is junk all the same."""
    if not (comparison.program.base and comparison.program.base.read(address, 1)):
        return ""
    for name, taken in (("stack", comparison.original.machine.setup.stack), ("arena", comparison.bound_world.arena)):
        if address in taken:
            return f". If the state's byte is meant, give the Game another {name}"
    return ". For the state's byte, give its struct rest=kept()"


def _name_byte(comparison: LiveComparison, world: WorldImage, address: int) -> str:
    if address in comparison.original.machine.setup.stack:
        return f"an unset stack slot at {address:#010x}"
    field, symbol = Names(comparison.bound_world, world).field(address), comparison.program.routine(address)
    if field:
        return f"the byte {field}"
    if address in comparison.bound_world.arena:
        return f"a byte at {address:#010x}, beside the world's objects, newly allocated or freed"
    return f"the byte at {address:#010x}" + (f" ({comparison.program.where(address)})" if symbol else "")


def image_reads(comparison: LiveComparison, world_ids: Iterable[WorldId]) -> list[str]:
    """The initialised data that these worlds make the original read, but for its routines' own literals."""
    machine, program, image = comparison.traceable.machine, comparison.program, comparison.program.image
    read: set[tuple[int, int, int]] = set()
    found: set[int] = set()

    def access(address: int, size: int, value: int, store: bool) -> None:
        if not store:
            read.add((machine.site, address, size))

    for world_id in world_ids:
        world = comparison.world(world_id)
        read.clear()
        comparison.traced(world, Tracer(access=access, image_only=True))
        for site, address, size in read:
            block = world.find(address)
            declared = block is not None and address < block.address + block.type.size
            if (
                address not in found
                and not declared
                and image.read(address, 1)
                and not program.is_literal(address, site)
            ):
                found.update(range(address, address + size))
    spans = [[address, address] for address in sorted(found)[:1]]
    for before, address in pairwise(sorted(found)):
        if address - before > 64 or program.routine(address) != program.routine(before):
            spans.append([address, address])
        spans[-1][1] = address
    return [f"{program.where(first)} ({last - first + 1} bytes)" for first, last in spans[:100]]
