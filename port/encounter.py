"""Golden Sun's random encounters: whether a step starts a battle, against whom, and to what music."""

from collections.abc import Callable, Sequence
from typing import Protocol

from harness.numbers import div, s32, u16, u32

Draw = Callable[[], int]

# Flags 0 to 7 say who is in the party.
PARTY_SIZE = 8
FORCED_BATTLE = 351
NO_BATTLE_FLAGS = (352, 353)
FIXED_MUSIC = 364

GUEST, GUEST_EXPERIENCE = 5, 130
FIXED_SONG = 18
SONG = 0x8000


class Random16(Protocol):
    """The generator that the field code draws from."""

    state: int


class Zone(Protocol):
    """A row of the zone table: how often battles come, and against whom."""

    rate: int
    """A distance, not a frequency: a battle comes after about 16 * rate whole steps."""
    level: int
    groups: list[int]
    weights: list[int]


class Unit(Protocol):
    """A character who can be in the party."""

    level: int
    experience: int


class GameState(Protocol):
    """The part of the game's state that lasts from scene to scene."""

    party_order: list[int]
    cloaked: int
    avoid_distance: int
    encounter_steps: int
    battle_music: int


class FieldWork(Protocol):
    """The state of the current scene."""

    bias: int
    """A random change to the distance to the next battle. 0 means that none has been drawn yet."""
    threshold: int


class Field(Protocol):
    """All that an encounter depends on."""

    flags: set[int]
    music: list[int]
    """Each song, marked by bit 15, is followed by the zone and slot pairs that use it. 0 ends the list."""

    @property
    def units(self) -> Sequence[Unit]: ...
    @property
    def game(self) -> GameState: ...
    @property
    def work(self) -> FieldWork: ...
    @property
    def zones(self) -> Sequence[Zone]: ...


def random16(rng: Random16) -> int:
    """Step the generator, and return bits 8 to 23 of its new state."""
    rng.state = u32(rng.state * 0x41C64E6D + 0x3039)
    return u16(rng.state >> 8)


def select_enemy_group(field: Field, zone: int, steps: int, draw: Draw, stale_row: Zone | None) -> int:
    """Return the enemy group that `steps` of walking meets, or 0. `steps` has 16 bits of fraction.

    This is Encounter_SelectEnemyGroup.
    Under FORCED_BATTLE the game never loads the zone's row, and uses whichever its caller left in r9.
    """
    if FORCED_BATTLE in field.flags:
        assert stale_row is not None
        return _choose_group(field, zone, stale_row, draw)
    if any(flag in field.flags for flag in NO_BATTLE_FLAGS) or not zone or field.game.cloaked:
        return 0
    row = field.zones[zone]
    if not row.rate:
        return 0
    if GUEST in field.flags and field.units[GUEST].experience > GUEST_EXPERIENCE:
        return 0
    excess = min(max(average_level(field) - row.level, 0), 5)
    if excess and field.game.avoid_distance:
        return 0
    _walk(field, row.rate + 5 * excess, steps, draw)
    if field.game.encounter_steps < field.work.threshold:
        return 0
    return _choose_group(field, zone, row, draw)


def average_level(field: Field) -> int:
    """Return the party's average level. The flags give only its size: party_order says who is in it."""
    size = sum(flag in field.flags for flag in range(PARTY_SIZE))
    levels = [field.units[unit].level for unit in field.game.party_order[:size]]
    return sum(levels) // size if size else 0


def _walk(field: Field, rate: int, steps: int, draw: Draw) -> None:
    """Add these steps to the count, as a share of the distance to the next battle."""
    work = field.work
    if not work.bias:
        work.bias = div(draw() - draw() + draw() - draw(), 2)
    distance = s32((rate << 20) + (16 * rate - 16) * work.bias)
    quotient = div(1 << 30, distance) if distance else -1  # the game's division does not trap
    step = s32(64 * quotient)
    field.game.encounter_steps = s32(field.game.encounter_steps + (step * steps >> 16))


def _choose_group(field: Field, zone: int, row: Zone, draw: Draw) -> int:
    """Draw one of the row's groups by weight, and set the battle's music."""
    field.work.bias = 0  # encounter_steps is left for the scene loop to reset
    total = sum(row.weights)
    if not total:
        return 0
    pick = draw() * total >> 16
    slot = 0
    while pick >= row.weights[slot]:
        pick -= row.weights[slot]
        slot += 1
    field.game.battle_music = choose_music(field, zone, slot)
    return row.groups[slot]


def choose_music(field: Field, zone: int, slot: int) -> int:
    """Return the last song before this zone and slot in the list, which must open with a song."""
    if FIXED_MUSIC in field.flags:
        return FIXED_SONG
    for entry in field.music:
        if entry in (0, zone * 16 + slot):
            break
        if entry & SONG:
            song = entry & 0xFFF
    return song
