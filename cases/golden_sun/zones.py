"""Which encounter zone applies, in a scene and on the world map."""

from collections.abc import Sequence
from typing import TypeVar

from harness import (
    NOISE,
    ZERO,
    Calls,
    Pick,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    bits,
    case,
    given,
    ints,
    one_of,
    out,
    ptr,
    s16,
    s32,
    skipped,
    u8,
    u16,
    u32,
)
from port import zones

from .game import GAME
from .ranges import ANY_S16, ANY_S32, game_flags, mostly

FEW = mostly(ints(1, 3), ANY_S16)
"""Rules and the game's state draw on the same few numbers, so that they often match."""
FLAGS = dict.fromkeys((0, 1, 2, 3, 0xFFE, 0xFFF), 0.5)
FLAG = one_of(-1, ints(-2, 3), ints(0xFFE, 0x1002), ints(-0x4000, 0x3FFF), weights=(3, 4, 2, 1))
BEHAVIOR = mostly(ints(-1, 9), ANY_S32)


class SceneRule(Struct, size=8):
    """A row of the table that gives each scene its zones."""

    scene = at(0, s16, FEW)
    entrance = at(2, s16, one_of(-1, FEW))
    flag = at(4, bits(0, 15, signed=True), FLAG)
    ground0 = at(4, bits(15))
    first_zone = at(6, s16, one_of(ints(0, 103), ints(-7, 0), ints(249, 257), ANY_S16))


class MapRule(Struct, size=8):
    """A row of the table that gives each terrain of the world map its zone."""

    kind = at(0, s16, FEW)
    behavior = at(2, s16, one_of(-1, ints(0, 9)))
    flag = at(4, s16, FLAG)
    zone = at(6, s16)


class GameState(Struct, size=0x250):
    """The part of the game's state that lasts from scene to scene."""

    scene = at(0x1C0, s16, FEW)
    entrance = at(0x1C2, s16, FEW)
    backdrop = at(0x1D6, u16)
    encounter_steps = at(0x238, s32)


class FieldWork(Struct, size=0x1B0):
    """The state of the current scene."""

    zones = at(0x1A0, u8[8], NOISE)
    bias = at(0x1A8, s32)
    threshold = at(0x1AC, s32)


Rule = TypeVar("Rule", SceneRule, MapRule)


def fill_rules(rules: Sequence[Rule], pick: Pick) -> Rule:
    """Draw some rules, leave one blank, and draw one more that must be ignored. Return the blank one."""
    count = 0
    for n in pick.repeat(0, len(rules) - 2):
        rules[n].randomize(pick)
        count += 1
    rules[count + 1].randomize(pick)
    return rules[count]


class Entering(World):
    """The party enters a scene."""

    use_rules = given(s32, one_of(1, 0, ANY_S32, weights=(8, 1, 1)))
    flags = game_flags(FLAGS)
    game = at(0x02000240, GameState)
    work = at(0x03001EBC, ptr(FieldWork))
    scene_rules = at(0x0809D170, array(SceneRule, 7), ZERO)
    backdrops = at(0x0809E270, u32[9], ZERO)

    def aim(self, pick: Pick) -> None:
        """Make the two lists, each with its terminator. The list of backdrops opens with a backdrop."""
        fill_rules(self.scene_rules, pick).scene = zones.END
        self.backdrops[0] = pick.integer(0x80000000, 0xBFFFFFFF)
        self.backdrops[8] = 0x8000FFFF  # past the end
        for n in pick.repeat(0, 6):
            scene = pick.choice((pick.integer(1, 3), self.game.scene & 0xFFFFFFFF, 0x10001), weights=(6, 1, 1))
            self.backdrops[n + 1] = pick.integer(0x80000000, 0xFFFFFFFF) if pick.chance(0.5) else scene


@case(
    GAME,
    Entering,
    Routine("Encounter_SelectSceneZones", "use_rules", returns=None),
    exempt=[
        Unreached("Backdrop_SelectByScene+0x16", "taken", code="b75855649add", why="the list opens with a backdrop"),
        Unreached("Backdrop_SelectByScene+0x1a", "taken", code="b75855649add", why="the list opens with a backdrop"),
    ],
    worlds=1000,
)
def scene_zones(w: Entering, calls: Calls[Entering]) -> None:
    """The zone of each kind of ground in a scene, and its battles' backdrop."""
    zones.select_scene_zones(w, w.use_rules)


class Roaming(World):
    """The party stands on the world map, on ground of some behavior and kind."""

    position = given(u32)
    behavior = given(s32, BEHAVIOR)
    kind = given(s32, mostly(FEW, ints(0x10001, 0x10003), 16))
    flags = game_flags(FLAGS)
    game = at(0x02000240, GameState)
    map_rules = at(0x0809D7A8, array(MapRule, 7), ZERO)

    def aim(self, pick: Pick) -> None:
        """Make the list of rules, with its terminator."""
        fill_rules(self.map_rules, pick).kind = zones.END


class TerrainCalls(Calls[Roaming]):
    """The map, which the world answers for."""

    @skipped(0x080122C9, position=u32, kind=out(s32), returns=s32)
    def terrain(self, position: int) -> tuple[int, int]:
        return self.world.behavior, self.world.kind


@case(GAME, Roaming, Routine("Encounter_WorldMapZone", "position", returns=s32), hooks=TerrainCalls, worlds=1000)
def world_map_zone(w: Roaming, calls: TerrainCalls) -> int:
    """The zone and the backdrop of a place on the world map."""
    return zones.world_map_zone(w, lambda: calls.terrain(w.position))
