"""Golden Sun's random encounters: whether a step starts a battle, against whom, and to what music."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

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


@dataclass
class Random16:
    state: int


@dataclass
class Zone:
    rate: int
    """A distance, not a frequency: a battle comes after about 16 * rate whole steps."""
    level: int
    groups: Sequence[int]
    weights: Sequence[int]


@dataclass
class Unit:
    level: int
    experience: int


@dataclass
class GameState:
    party_order: Sequence[int]
    cloaked: int
    avoid_distance: int
    encounter_steps: int
    battle_music: int


@dataclass
class FieldWork:
    bias: int
    threshold: int


@dataclass
class Field:
    flags: set[int]
    units: Sequence[Unit]
    game: GameState
    work: FieldWork
    zones: Sequence[Zone]
    music: Sequence[int]
    """Each song, marked by bit 15, is followed by the zone and slot pairs that use it. 0 ends the list."""


def random16(rng: Random16) -> int:
    rng.state = u32(rng.state * 0x41C64E6D + 0x3039)
    return u16(rng.state >> 8)


def select_enemy_group(field: Field, zone: int, steps: int, draw: Draw, stale_row: Zone) -> int:
    """Encounter_SelectEnemyGroup: the enemy group that `steps` (16.16) of walking meets, or 0.

    Under FORCED_BATTLE the game never loads the zone's row, and uses whichever its caller left in r9.
    """
    if FORCED_BATTLE in field.flags:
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
    """The flags give only the size of the party: its members are the first so many of party_order."""
    size = sum(flag in field.flags for flag in range(PARTY_SIZE))
    levels = [field.units[unit].level for unit in field.game.party_order[:size]]
    return sum(levels) // size if size else 0


def _walk(field: Field, rate: int, steps: int, draw: Draw) -> None:
    work = field.work
    if not work.bias:
        work.bias = div(draw() - draw() + draw() - draw(), 2)
    distance = s32((rate << 20) + (16 * rate - 16) * work.bias)
    quotient = div(1 << 30, distance) if distance else -1  # the game's division does not trap
    step = s32(64 * quotient)
    field.game.encounter_steps = s32(field.game.encounter_steps + (step * steps >> 16))


def _choose_group(field: Field, zone: int, row: Zone, draw: Draw) -> int:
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
    """The last song before this zone and slot in the list, which must open with a song."""
    if FIXED_MUSIC in field.flags:
        return FIXED_SONG
    for entry in field.music:
        if entry in (0, zone * 16 + slot):
            break
        if entry & SONG:
            song = entry & 0xFFF
    return song
