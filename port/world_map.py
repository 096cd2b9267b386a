"""Golden Sun's world map screen: the task that draws its markers and cursor on each frame."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from harness.numbers import div, s32, u32

SCREEN_WIDTH = 240
SCREEN_HEIGHT = 160
MAP_SIZE = 4096
MAP_LEFT = 0x10000000

NO_LEADER_MARKER = 284
"""The flag that hides where the party is."""
L_OR_R = 0x300
NO_DIRECTION = 0xFFFF
SLOWEST = 0x10000
FASTEST = 0x60000
ACCELERATION = 0x2000

SLOTS = 66
FIRST_PLACE = 11
"""Actors from this slot on stand for the places in the table."""
NOBODY = -1
NEAR = 10
"""A marker nearer to the cursor than this many pixels is named."""
CURSOR_ENTRY = 66
CURSOR_DEPTH = 246
HIGHLIGHT_TILE = 3

PARTY_TEXT = 0x984
FIRST_AREA_TEXT = 0x99B

QUEUE_SIZE = 32
BLEND_CONTROL = 0x04000050
BLEND_ALPHA = 0x04000052
HALFWORD_STORE = 0x20000


class Actor(Protocol):
    """The leader or a place. Its coordinates have 16 bits of fraction."""

    x: int
    z: int


class Entry(Protocol):
    """A hardware sprite."""

    x: int
    y: int
    blend_mode: int
    matrix: int
    tile: int


class Screen(Protocol):
    """The state of the screen. The cursor and its speed have 16 bits of fraction."""

    tile_cache: int
    cursor_x: int
    cursor_y: int
    speed: int
    shown: int
    """The slot whose name is in the window, or NOBODY."""
    window: int

    @property
    def entries(self) -> Sequence[Entry]: ...


class Place(Protocol):
    """A row of the table of places."""

    word: int
    """Its flag in the low 12 bits and its tile in the high 16. 0 is no place, and -1 ends the list."""
    name: int


class CachedTiles(Protocol):
    """Some tiles that are in video memory."""

    offset: int


class FieldWork(Protocol):
    """The state of the current scene."""

    @property
    def actors(self) -> Sequence[Actor | None]: ...


class WorldMap(Protocol):
    """All that a frame of the screen depends on."""

    flags: set[int]
    leader: int
    frame: int
    keys: int
    angles: list[int]
    """The cursor's direction for each state of the d-pad."""
    blends: list[int]
    """How solid the markers are in each step of their pulse, from 0 to 16."""
    queued: int
    queue: list[list[int]]
    """Stores to hardware registers that wait for the end of the frame."""

    @property
    def work(self) -> FieldWork: ...
    @property
    def screen(self) -> Screen: ...
    @property
    def places(self) -> Sequence[Place]: ...
    @property
    def tile_cache(self) -> Sequence[CachedTiles]: ...


class Engine(Protocol):
    """The rest of the game."""

    def add_sprite(self, entry: Entry, depth: int) -> None:
        """Show a sprite in this frame."""

    def polar(self, length: int, angle: int, vector: Sequence[int]) -> Sequence[int]:
        """Return a vector of x, y and z, moved by a length in a direction."""

    def clear_window(self, window: int) -> None:
        """Erase a window's text."""

    def area_name(self, place: int, form: int) -> int:
        """Return the number of a place's name among the names of areas."""

    def measure(self, text: int) -> tuple[int, int]:
        """Return a text's width and height."""

    def draw_text(self, text: int, window: int, x: int, y: int) -> None:
        """Draw a text in a window."""


class Marker(NamedTuple):
    """An actor that is shown, and where it is on the screen."""

    slot: int
    x: int
    y: int
    tile: int
    name: int


def draw_markers(state: WorldMap, engine: Engine) -> None:
    """Run one frame of the screen. This is WorldMap_DrawMarkers."""
    screen = state.screen
    first_tile = state.tile_cache[screen.tile_cache].offset >> 5
    lit = state.frame % 16 < 8  # the leader's marker and the highlight blink
    x, y = _move_cursor(state, engine)

    used = 0
    nearest = None
    best = NEAR**2
    for marker in _markers(state):
        entry = screen.entries[used]
        _put(entry, marker.x - 1, marker.y - 1)
        entry.blend_mode = int(marker.slot != 0)
        entry.tile = (first_tile + marker.tile) & 0x3FF
        distance = s32((marker.x - x) ** 2 + (marker.y - y) ** 2)
        if distance < best:
            nearest, best = marker, distance
        if marker.slot or lit:  # otherwise the next marker uses this entry again
            engine.add_sprite(entry, marker.y)
            used += 1
    if nearest and lit:
        highlight = screen.entries[used]
        _put(highlight, nearest.x - 2, nearest.y - 2)
        highlight.blend_mode = 0
        highlight.tile = (first_tile + HIGHLIGHT_TILE) & 0x3FF
        engine.add_sprite(highlight, nearest.y)

    cursor = screen.entries[CURSOR_ENTRY]
    _put(cursor, x - 17, y + 1)
    cursor.matrix = 0
    engine.add_sprite(cursor, CURSOR_DEPTH)
    _label(screen, nearest, engine)

    blend = state.blends[(state.frame >> 1) % 32]
    _enqueue(state, 0x3F00, BLEND_CONTROL)
    _enqueue(state, u32((16 - blend) << 8 | blend), BLEND_ALPHA)


def _project(actor: Actor) -> tuple[int, int]:
    """Return where an actor is on the screen."""
    x = s32(actor.x - MAP_LEFT) >> 16
    z = actor.z >> 16
    return div(x * SCREEN_WIDTH, MAP_SIZE), div(z * SCREEN_HEIGHT, MAP_SIZE)


def _move_cursor(state: WorldMap, engine: Engine) -> tuple[int, int]:
    """Return where the cursor is in this frame. L or R shows it on the leader, but does not move it."""
    screen = state.screen
    if NO_LEADER_MARKER not in state.flags and state.keys & L_OR_R:
        leader = state.work.actors[state.leader]
        assert leader, "without one, the game reads unset registers"
        return _project(leader)
    angle = state.angles[(state.keys >> 4) & 15]
    if angle == NO_DIRECTION:
        screen.speed = SLOWEST
    else:
        x, _, y = engine.polar(screen.speed, angle, [screen.cursor_x, 0, screen.cursor_y])
        screen.cursor_x = max(16 << 16, min(x, 239 << 16))
        screen.cursor_y = max(0, min(y, 141 << 16))
        if screen.speed < FASTEST:
            screen.speed += ACCELERATION
    return screen.cursor_x >> 16, screen.cursor_y >> 16


def _markers(state: WorldMap) -> Iterator[Marker]:
    """Yield the leader and the places that are known. A leader other than 0 uses up the first place."""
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
            flag = place.word & 0xFFF
            tile = place.word >> 16
            name = place.name
        actor = state.work.actors[slot]
        if flag in state.flags and actor:
            yield Marker(slot, *_project(actor), tile, name)


def _put(entry: Entry, x: int, y: int) -> None:
    entry.x = x & 0x1FF
    entry.y = y & 0xFF


def _label(screen: Screen, nearest: Marker | None, engine: Engine) -> None:
    """Show the name of the nearest marker, unless it is shown already."""
    slot = nearest.slot if nearest else NOBODY
    if slot == screen.shown:
        return
    screen.shown = slot
    engine.clear_window(screen.window)
    if nearest is None:
        return
    text = FIRST_AREA_TEXT + engine.area_name(nearest.name, 1) if nearest.slot else PARTY_TEXT
    width, _ = engine.measure(text)
    x, y = nearest.x - 1, nearest.y - 11
    if x + width > SCREEN_WIDTH:
        x, y = SCREEN_WIDTH - 8 - width, nearest.y - 20
    engine.draw_text(text, screen.window, x, max(y, 0))


def _enqueue(state: WorldMap, value: int, register: int) -> None:
    if state.queued < QUEUE_SIZE:
        state.queue[state.queued] = [value, register, HALFWORD_STORE]
        state.queued += 1
