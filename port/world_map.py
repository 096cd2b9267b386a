"""Golden Sun's world map screen: the task that draws its markers and cursor on each frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from harness.numbers import div, s32, u32

NO_LEADER_MARKER = 284
L_OR_R = 0x300
NO_DIRECTION = 0xFFFF
SLOTS, FIRST_PLACE, CURSOR_ENTRY = 66, 11, 66
NOBODY = -1
QUEUE_SIZE = 32
BLEND_CONTROL, BLEND_ALPHA = 0x04000050, 0x04000052


@dataclass
class Actor:
    x: int
    z: int


@dataclass
class Entry:
    x: int
    y: int
    blend_mode: int
    matrix: int
    tile: int


@dataclass
class Screen:
    tile_cache: int
    cursor_x: int
    cursor_y: int
    shown: int
    speed: int
    window: object
    entries: Sequence[Entry]


@dataclass
class Place:
    word: int
    """Its flag in the low 12 bits and its tile in the high 16. 0 is no place, and -1 ends the list."""
    name: int


@dataclass
class CachedTiles:
    offset: int


@dataclass
class FieldWork:
    actors: Sequence[Actor | None]


@dataclass
class WorldMap:
    flags: set[int]
    leader: int
    frame: int
    keys: int
    work: FieldWork
    screen: Screen
    places: Sequence[Place]
    tile_cache: Sequence[CachedTiles]
    angles: Sequence[int]
    blends: Sequence[int]
    queued: int
    queue: list[list[int]]


class Engine(Protocol):
    def add_sprite(self, entry: Entry, depth: int) -> None: ...
    def polar(self, length: int, angle: int, vector: Sequence[int]) -> Sequence[int]: ...
    def clear_window(self, window: object) -> None: ...
    def area_name(self, name: int, form: int) -> int: ...
    def measure(self, text: int) -> tuple[int, int]: ...
    def draw_text(self, text: int, window: object, x: int, y: int) -> None: ...


class Marker(NamedTuple):
    slot: int
    x: int
    y: int
    tile: int
    name: int


def _project(actor: Actor) -> tuple[int, int]:
    return div((s32(actor.x - 0x10000000) >> 16) * 240, 4096), div((actor.z >> 16) * 160, 4096)


def _move_cursor(state: WorldMap, engine: Engine) -> tuple[int, int]:
    screen, leader = state.screen, state.work.actors[state.leader]
    if NO_LEADER_MARKER not in state.flags and state.keys & L_OR_R:
        assert leader, "without one, the game reads unset registers"
        return _project(leader)
    angle = state.angles[state.keys >> 4 & 15]
    if angle == NO_DIRECTION:
        screen.speed = 0x10000
    else:
        x, _, y = engine.polar(screen.speed, angle, [screen.cursor_x, 0, screen.cursor_y])
        screen.cursor_x, screen.cursor_y = max(16 << 16, min(x, 239 << 16)), max(0, min(y, 141 << 16))
        if screen.speed < 0x60000:
            screen.speed += 0x2000
    return screen.cursor_x >> 16, screen.cursor_y >> 16


def _markers(state: WorldMap) -> Iterator[Marker]:
    """A leader other than 0 uses up the first place."""
    places = iter(state.places)
    for slot in (state.leader, *range(FIRST_PLACE, SLOTS)):
        if slot == 0:
            if NO_LEADER_MARKER in state.flags:
                continue
            flag = tile = name = 0
        else:
            place = next(places)
            if place.word == -1:
                return
            if place.word == 0:
                continue
            flag, tile, name = place.word & 0xFFF, place.word >> 16, place.name
        actor = state.work.actors[slot]
        if flag in state.flags and actor:
            yield Marker(slot, *_project(actor), tile, name)


def _put(entry: Entry, x: int, y: int) -> None:
    entry.x, entry.y = x & 0x1FF, y & 0xFF


def draw_markers(state: WorldMap, engine: Engine) -> None:
    screen = state.screen
    first_tile, lit = state.tile_cache[screen.tile_cache].offset >> 5, state.frame & 15 <= 7
    x, y = _move_cursor(state, engine)
    used, nearest, best = 0, None, 100
    for marker in _markers(state):
        entry = screen.entries[used]
        _put(entry, marker.x - 1, marker.y - 1)
        entry.blend_mode, entry.tile = int(marker.slot != 0), first_tile + marker.tile & 0x3FF
        distance = s32((marker.x - x) ** 2 + (marker.y - y) ** 2)
        if distance < best:
            nearest, best = marker, distance
        if marker.slot or lit:  # the leader's blinks, and its entry is then used again
            engine.add_sprite(entry, marker.y)
            used += 1
    if nearest and lit:
        entry = screen.entries[used]
        _put(entry, nearest.x - 2, nearest.y - 2)
        entry.blend_mode, entry.tile = 0, first_tile + 3 & 0x3FF
        engine.add_sprite(entry, nearest.y)
    cursor = screen.entries[CURSOR_ENTRY]
    _put(cursor, x - 17, y + 1)
    cursor.matrix = 0
    engine.add_sprite(cursor, 246)
    _label(screen, nearest, engine)
    blend = state.blends[state.frame >> 1 & 31]
    for record in ([0x3F00, BLEND_CONTROL, 0x20000], [u32(16 - blend << 8 | blend), BLEND_ALPHA, 0x20000]):
        if state.queued < QUEUE_SIZE:
            state.queue[state.queued] = record
            state.queued += 1


def _label(screen: Screen, nearest: Marker | None, engine: Engine) -> None:
    slot = nearest.slot if nearest else NOBODY
    if slot == screen.shown:
        return
    screen.shown = slot
    engine.clear_window(screen.window)
    if nearest:
        text = engine.area_name(nearest.name, 1) + 0x99B if nearest.slot else 0x984
        width, _ = engine.measure(text)
        x, y = (232 - width, nearest.y - 20) if nearest.x - 1 + width > 240 else (nearest.x - 1, nearest.y - 11)
        engine.draw_text(text, screen.window, x, max(y, 0))
