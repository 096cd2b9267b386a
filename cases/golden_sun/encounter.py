"""Random16 and Encounter_SelectEnemyGroup."""

from typing import Any

from harness import (
    NOISE,
    ZERO,
    Pick,
    Rng,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    case,
    given,
    ints,
    lists,
    one_of,
    ptr,
    s16,
    s32,
    u8,
    u16,
    u32,
)
from port import encounter

from .game import DIVISION, GAME, ONLY_THE_PARTY
from .ranges import ANY_S16, ANY_S32, game_flags, mostly

LEVELS = one_of(ints(1, 12), ints(0, 255), weights=(9, 1))


class Generator(Struct, size=4):
    state = at(0, u32)


class Drawing(World):
    rng = at(0x03001CB4, Generator)


RANDOM16 = Rng("Random16", returns=u32, port=lambda w: encounter.random16(w.rng), name="random16")


@case(GAME, Drawing, Routine("Random16", returns=u32), hooks=[RANDOM16])
def random16(w: Any, calls: Any) -> Any:
    """One draw from the field's generator."""
    return calls.random16()


class Zone(Struct, size=28):
    rate = at(0x00, u16, mostly(ints(0, 300), ints(0, 0xFFFF)))
    level = at(0x02, u16, mostly(ints(0, 10), ints(0, 0xFFFF)))
    groups = at(0x04, u16[8], NOISE)
    # Small weights put most picks on the border between two slots.
    weights = at(0x14, u8[8], one_of(*(lists(ints(0, most), least=8) for most in (0, 2, 255)), weights=(1, 6, 4)))


class Unit(Struct, size=332):
    level = at(0x00F, u8, LEVELS)
    experience = at(0x124, s32, ZERO)


class GameState(Struct, size=0x250):
    battle_music = at(0x1EE, u16)
    party_order = at(0x1F8, u8[8], ints(0, 7))
    encounter_steps = at(0x238, s32, mostly(ints(0, 0x140000), ANY_S32, 3))
    avoid_distance = at(0x244, s32, mostly(0, ANY_S32, 4))
    cloaked = at(0x24C, s16, mostly(0, ANY_S16, 16))


class FieldWork(Struct, size=0x1B0):
    bias = at(0x1A8, s32, one_of(0, ints(-0xFFFF, 0xFFFF), ANY_S32, weights=(3, 3, 1)))
    threshold = at(0x1AC, s32, mostly(0x100000, ANY_S32, 3))


PARTY = dict.fromkeys(range(9), 0.4)
SWITCHES = dict.fromkeys((350, 351, 352, 353, 354), 0.06) | dict.fromkeys((363, 364, 365), 0.15)


class Walking(Drawing):
    zone = given(s32, ints(0, 103))
    steps = given(s32, mostly(ints(0, 0x30000), ANY_S32, 2))
    stale_row = given(ptr(Zone), ZERO)
    flags = game_flags(PARTY | SWITCHES)
    game = at(0x02000240, GameState)
    units = at(0x02000500, array(Unit, 8))
    work = at(0x03001EBC, ptr(FieldWork))
    zones = at(0x0809C610, array(Zone, 104), ZERO)
    music = at(0x0809E488, u16[9], ZERO)

    def aim(self, pick: Pick) -> None:
        row = self.zones[self.zone]
        row.randomize(pick)
        if 351 in self.flags:
            self.stale_row = self.new(Zone, pick)
        self.units[5].experience = pick.integer(128, 132) if pick.chance(0.8) else pick.integer(-(2**31), 2**31 - 1)
        # The music list opens with a song, and goes on with songs and with slots of this zone and the next.
        self.music[0] = 0x8000 | pick.integer(0, 0x7FFF)
        self.music[8] = 0x8FFF  # past the end
        for n in pick.repeat(0, 6):
            song = pick.chance(0.5)
            self.music[n + 1] = 0x8000 | pick.integer(0, 0x7FFF) if song else 16 * self.zone + pick.integer(0, 17)
        match pick.choice(("anywhere", "at the threshold", "at a distance of 0"), weights=(6, 1, 1)):
            case "at the threshold":
                self.steps = 0
                self.game.encounter_steps = pick.integer(0xFFFFF, 0x100001)
            case "at a distance of 0":
                row.rate, row.level, self.work.bias = 2, 0xFFFF, pick.integer(-0x20003, -0x1FFFD)


@case(
    GAME,
    Walking,
    Routine("Encounter_SelectEnemyGroup", "zone", "steps", returns=u32, registers={"r9": "stale_row"}),
    hooks=[RANDOM16],
    exempt=[
        DIVISION,
        Unreached("Party_AverageLevel+0x14", "taken", code="9e5f4d3c7e9e", why="a party of 0 has returned already"),
        ONLY_THE_PARTY,
        Unreached("Encounter_SelectEnemyGroup+0x16c", "taken", code="0fb5d8e845fb", why="a pick is below the total"),
        Unreached("Encounter_SelectMusic+0x28", "taken", code="837f38dcc41a", why="the list opens with a song"),
        Unreached("Encounter_SelectMusic+0x30", "taken", code="837f38dcc41a", why="the list opens with a song"),
    ],
)
def select_enemy_group(w: Any, calls: Any) -> int:
    """Whether a step starts a battle, and against whom."""
    return encounter.select_enemy_group(w, w.zone, w.steps, calls.random16, w.stale_row)
