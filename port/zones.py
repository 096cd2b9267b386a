"""Golden Sun: which encounter zone applies in a scene and on the world map."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from harness.numbers import u8, u32

ANY = END = -1
THRESHOLD = 0x100000
BACKDROPS = {1: 56, 2: 58, 3: 60, 4: 54, 5: 55, 6: 55, 7: 54}


@dataclass
class SceneRule:
    scene: int
    entrance: int
    flag: int
    """The rule applies while this is clear."""
    ground0: bool
    first_zone: int


@dataclass
class MapRule:
    kind: int
    behavior: int
    flag: int
    zone: int


@dataclass
class GameState:
    scene: int
    entrance: int
    backdrop: int


@dataclass
class FieldWork:
    zones: list[int]
    bias: int
    threshold: int


@dataclass
class Field:
    flags: set[int]
    game: GameState
    work: FieldWork
    scene_rules: Sequence[SceneRule]
    map_rules: Sequence[MapRule]
    backdrops: Sequence[int]
    """Each backdrop, marked by bit 31, is followed by the scenes that use it. 0 ends the list."""


def _allows(field: Field, flag: int) -> bool:
    return flag == ANY or flag & 0xFFF not in field.flags


def select_scene_zones(field: Field, use_rules: int) -> None:
    """Encounter_SelectSceneZones: one zone for each kind of ground. encounter_steps is left alone."""
    game = field.game
    rules = takewhile(lambda rule: rule.scene != END, field.scene_rules if use_rules else ())
    fitting = (
        r for r in rules if r.scene == game.scene and r.entrance in (ANY, game.entrance) and _allows(field, r.flag)
    )
    rule = next(fitting, None)
    zone, zones = rule.first_zone if rule else 0, [0]
    for _ in range(7):
        zones.append(u8(zone))
        zone += zone != 0
    if rule and rule.ground0:
        zones[:2] = zones[1], 0
    field.work.zones, field.work.bias, field.work.threshold = zones, 0, THRESHOLD
    for entry in takewhile(lambda entry: entry not in (0, u32(game.scene)), field.backdrops):
        if entry >> 31:
            game.backdrop = entry & 0xFFFF


def world_map_zone(field: Field, terrain: Callable[[], tuple[int, int]]) -> int:
    """`terrain` gives the behavior and the kind of the ground underfoot."""
    behavior, kind = terrain()
    field.game.backdrop = BACKDROPS.get(behavior, 57)
    rules = takewhile(lambda rule: rule.kind != END, field.map_rules)
    return next(
        (r.zone for r in rules if r.kind == kind and r.behavior in (ANY, behavior) and _allows(field, r.flag)), 0
    )
