"""Golden Sun: which encounter zone applies in a scene and on the world map."""

from collections.abc import Callable, Sequence
from typing import Protocol

from harness.numbers import u8, u32

ANY = -1
"""In a rule, this matches every value."""
END = -1
"""In a rule's first field, this ends the list of rules."""
GROUNDS = 8
THRESHOLD = 0x100000
BACKDROP_MARK = 1 << 31
TERRAIN_BACKDROPS = {1: 56, 2: 58, 3: 60, 4: 54, 5: 55, 6: 55, 7: 54}
USUAL_BACKDROP = 57


class SceneRule(Protocol):
    """Gives the zones of a scene, which are numbered from `first_zone` on."""

    scene: int
    entrance: int
    flag: int
    """The rule applies while this flag is clear."""
    ground0: int
    """Whether the first zone is for ordinary floor, which is ground 0, and not for ground 1."""
    first_zone: int


class MapRule(Protocol):
    """Gives the zone of a terrain on the world map."""

    kind: int
    behavior: int
    flag: int
    """The rule applies while this flag is clear."""
    zone: int


class GameState(Protocol):
    """The part of the game's state that lasts from scene to scene."""

    scene: int
    entrance: int
    backdrop: int


class FieldWork(Protocol):
    """The state of the current scene."""

    zones: list[int]
    bias: int
    threshold: int


class Scene(Protocol):
    """All that a scene's zones depend on."""

    flags: set[int]
    backdrops: list[int]
    """Each backdrop, marked by bit 31, is followed by the scenes that use it. 0 ends the list."""

    @property
    def game(self) -> GameState: ...
    @property
    def work(self) -> FieldWork: ...
    @property
    def scene_rules(self) -> Sequence[SceneRule]: ...


class WorldMap(Protocol):
    """All that a zone of the world map depends on."""

    flags: set[int]

    @property
    def game(self) -> GameState: ...
    @property
    def map_rules(self) -> Sequence[MapRule]: ...


def select_scene_zones(scene: Scene, use_rules: int) -> None:
    """Choose a zone for each kind of ground, and the backdrop of battles. This is Encounter_SelectSceneZones."""
    rule = _first_fitting_rule(scene) if use_rules else None
    zone = rule.first_zone if rule else 0
    zones = [0]
    for _ in range(1, GROUNDS):
        zones.append(u8(zone))
        if zone != 0:
            zone += 1
    if rule and rule.ground0:
        zones[:2] = zones[1], 0
    scene.work.zones = zones
    scene.work.bias = 0
    scene.work.threshold = THRESHOLD

    for entry in scene.backdrops:
        if entry in (0, u32(scene.game.scene)):
            break
        if entry & BACKDROP_MARK:
            scene.game.backdrop = entry & 0xFFFF


def world_map_zone(world_map: WorldMap, terrain: Callable[[], tuple[int, int]]) -> int:
    """Set the backdrop, and return the zone. `terrain` gives the behavior and the kind of the ground underfoot."""
    behavior, kind = terrain()
    world_map.game.backdrop = TERRAIN_BACKDROPS.get(behavior, USUAL_BACKDROP)
    for rule in world_map.map_rules:
        if rule.kind == END:
            break
        if rule.kind == kind and rule.behavior in (ANY, behavior) and _allows(world_map.flags, rule.flag):
            return rule.zone
    return 0


def _first_fitting_rule(scene: Scene) -> SceneRule | None:
    game = scene.game
    for rule in scene.scene_rules:
        if rule.scene == END:
            break
        if rule.scene == game.scene and rule.entrance in (ANY, game.entrance) and _allows(scene.flags, rule.flag):
            return rule
    return None


def _allows(flags: set[int], flag: int) -> bool:
    return flag == ANY or (flag & 0xFFF) not in flags
