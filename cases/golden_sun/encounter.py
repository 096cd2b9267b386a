"""Random16 and Encounter_SelectEnemyGroup."""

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
    case,
    drawn,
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
    """The field's random number generator."""

    state = at(0, u32)


class Drawing(World):
    """A world that holds the generator."""

    rng = at(0x03001CB4, Generator)


W = TypeVar("W", bound=Drawing)


class RandomCalls(Calls[W]):
    """The field's generator. The game's own runs, and each draw is compared with the port's."""

    @drawn("Random16", returns=u32)
    def random16(self) -> int:
        return encounter.random16(self.world.rng)


@case(GAME, Drawing, Routine("Random16", returns=u32), hooks=RandomCalls)
def random16(w: Drawing, calls: RandomCalls[Drawing]) -> int:
    """One draw from the field's generator."""
    return calls.random16()


def weights_up_to(most: int) -> object:
    """Draw all eight weights of a zone."""
    return lists(ints(0, most), least=8)


class Zone(Struct, size=28):
    """A row of the zone table: how often battles come, and against whom."""

    rate = at(0x00, u16, mostly(ints(0, 300), ints(0, 0xFFFF)))
    level = at(0x02, u16, mostly(ints(0, 10), ints(0, 0xFFFF)))
    groups = at(0x04, u16[8], NOISE)
    # Small weights put most picks on the border between two slots.
    weights = at(0x14, u8[8], one_of(weights_up_to(0), weights_up_to(2), weights_up_to(255), weights=(1, 6, 4)))


class Unit(Struct, size=332):
    """A character who can be in the party."""

    level = at(0x00F, u8, LEVELS)
    experience = at(0x124, s32, ZERO)


class GameState(Struct, size=0x250):
    """The part of the game's state that lasts from scene to scene."""

    battle_music = at(0x1EE, u16)
    party_order = at(0x1F8, u8[8], ints(0, 7))
    encounter_steps = at(0x238, s32, mostly(ints(0, 0x140000), ANY_S32, 3))
    avoid_distance = at(0x244, s32, mostly(0, ANY_S32, 4))
    cloaked = at(0x24C, s16, mostly(0, ANY_S16, 16))


class FieldWork(Struct, size=0x1B0):
    """The state of the current scene."""

    bias = at(0x1A8, s32, one_of(0, ints(-0xFFFF, 0xFFFF), ANY_S32, weights=(3, 3, 1)))
    threshold = at(0x1AC, s32, mostly(0x100000, ANY_S32, 3))


# The chance of each flag. Those next to the ones that matter are set too, to catch a number that is off by one.
PARTY = dict.fromkeys(range(9), 0.4)
SWITCHES = dict.fromkeys((350, 351, 352, 353, 354), 0.06) | dict.fromkeys((363, 364, 365), 0.15)


class Walking(Drawing):
    """The party walks some steps in a zone."""

    zone = given(s32, ints(0, 103))
    steps = given(s32, mostly(ints(0, 0x30000), ANY_S32, 2))
    stale_row = given(ptr(Zone), ZERO)
    """What the caller left in r9. With flag 351 set, the game takes it for the zone's row."""
    flags = game_flags(PARTY | SWITCHES)
    game = at(0x02000240, GameState)
    units = at(0x02000500, array(Unit, 8))
    work = at(0x03001EBC, ptr(FieldWork))
    zones = at(0x0809C610, array(Zone, 104), ZERO)
    music = at(0x0809E488, u16[9], ZERO)

    def aim(self, pick: Pick) -> None:
        """Fill only the zone that is used, and put some worlds on the routine's boundaries."""
        row = self.zones[self.zone]
        row.randomize(pick)
        if 351 in self.flags:
            self.stale_row = self.new(Zone, pick)
        if pick.chance(0.8):
            self.units[5].experience = pick.integer(128, 132)
        else:
            self.units[5].experience = pick.integer(-(2**31), 2**31 - 1)
        # The music list opens with a song, and goes on with songs and with slots of this zone and the next.
        self.music[0] = 0x8000 | pick.integer(0, 0x7FFF)
        self.music[8] = 0x8FFF  # past the end
        for n in pick.repeat(0, 6):
            if pick.chance(0.5):
                self.music[n + 1] = 0x8000 | pick.integer(0, 0x7FFF)
            else:
                self.music[n + 1] = 16 * self.zone + pick.integer(0, 17)
        match pick.choice(("anywhere", "at the threshold", "at a distance of 0"), weights=(6, 1, 1)):
            case "at the threshold":
                self.steps = 0
                self.game.encounter_steps = pick.integer(0xFFFFF, 0x100001)
            case "at a distance of 0":
                row.rate = 2
                row.level = 0xFFFF
                self.work.bias = pick.integer(-0x20003, -0x1FFFD)


@case(
    GAME,
    Walking,
    Routine("Encounter_SelectEnemyGroup", "zone", "steps", returns=u32, registers={"r9": "stale_row"}),
    hooks=RandomCalls,
    exempt=[
        DIVISION,
        Unreached("Party_AverageLevel+0x14", "taken", code="9e5f4d3c7e9e", why="a party of 0 has returned already"),
        ONLY_THE_PARTY,
        Unreached("Encounter_SelectEnemyGroup+0x16c", "taken", code="0fb5d8e845fb", why="a pick is below the total"),
        Unreached("Encounter_SelectMusic+0x28", "taken", code="837f38dcc41a", why="the list opens with a song"),
        Unreached("Encounter_SelectMusic+0x30", "taken", code="837f38dcc41a", why="the list opens with a song"),
    ],
)
def select_enemy_group(w: Walking, calls: RandomCalls[Walking]) -> int:
    """Whether a step starts a battle, and against whom."""
    return encounter.select_enemy_group(w, w.zone, w.steps, calls.random16, w.stale_row)
