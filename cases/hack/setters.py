"""The three routines that fill a field, and EntryGimmick, which calls them."""

from itertools import product
from typing import TypeVar

from harness import (
    Calls,
    Pick,
    Routine,
    Unreached,
    at,
    case,
    ee32,
    floats,
    followed,
    given,
    ints,
    out,
    ref,
    s32,
    skipped,
    text,
    u32,
)
from harness.numbers import EeFloat
from port import gimmick
from port.vectors import Vec, point

from .field import (
    BRAZIER_NODES,
    CHIPS_ACROSS,
    FIELD_EXEMPTIONS,
    FIELD_SIZE,
    NODES,
    ON_THE_FIELD,
    Field,
    FieldCalls,
    FieldWorld,
    Found,
    Model,
    OnAField,
    Opaque,
    Terrain,
    placements,
)
from .game import DIFFED, GAME, READ, vec

BOTH_MODELS = "Confidence R: that an object with both an animation and a clump uses the animation."


class Furnished(OnAField):
    """A field with objects on it."""

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.add_scenery(pick)


@case(
    GAME,
    Furnished,
    Routine("SetFood", "world", returns=None),
    hooks=FieldCalls,
    exempt=FIELD_EXEMPTIONS,
    picture=placements,
    notes=[DIFFED, BOTH_MODELS],
)
def set_food(w: Furnished, calls: FieldCalls[Furnished]) -> None:
    """Food on a field's objects, and its spring."""
    gimmick.set_food(w, w.world, calls)


class WithEntrance(Furnished):
    """A field with objects, and with the entrance of a dungeon."""

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.manager.in_points = [self.new(vec, pick, ON_THE_FIELD) for _ in range(2)]
        self.game.field = self.manager.event_area  # which of the two the game reads is not known


class SpecialCalls(FieldCalls[FieldWorld]):
    """What SetSpecialObj calls."""

    @skipped(
        "GetSubstAdrs",
        anm=ref(Model),
        pattern=text,
        result=out(Found),
        unlogged="whether the game looks for braziers on every type of field is not known; what it finds is compared",
        except_when=lambda anm, pattern: pattern not in BRAZIER_NODES,
    )
    def search_anm(self, anm: Model, pattern: str) -> Found:
        return anm.search(pattern)


NO_BRAZIERS = Unreached(
    "listFire+0x2c", "taken", code="718c0c3753a6", why="the case `braziers` has worlds with braziers"
)


@case(
    GAME,
    WithEntrance,
    Routine("SetSpecialObj", "world", returns=None),
    hooks=SpecialCalls,
    exempt=[*FIELD_EXEMPTIONS, NO_BRAZIERS],
    picture=placements,
    notes=[DIFFED, BOTH_MODELS],
)
def set_special_obj(w: WithEntrance, calls: SpecialCalls[WithEntrance]) -> None:
    """The dungeon entrance's swirls, and the symbols."""
    gimmick.set_special_obj(w, w.world, calls)


class WithBraziers(WithEntrance):
    """Usually a field of type 7, whose models may each have one node of either brazier's name.

    As in the game, no other type has such nodes, and the list starts empty. So the worlds do not depend on what is
    not known: whether the game tests the type, takes every node of a name, or empties the list first.
    """

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        if self.manager.field_type != 7 and pick.chance(0.2):
            return
        self.manager.field_type = 7
        chips = [chip for column in self.world.chips for chip in column[:]]
        for scenery in filter(None, [*self.world.key_objects, *chips]):
            for model in filter(None, (scenery.anm, scenery.clump)):
                model.braziers = [self.perhaps_one_node(pick) for _ in BRAZIER_NODES]

    def perhaps_one_node(self, pick: Pick) -> Found | None:
        """Returns the answer to a search for one brazier, or None if it finds nothing."""
        if pick.chance(0.4):
            return None
        found = self.new(Found, pick)
        found.table = self.new(NODES, pick)
        found.count = 1
        return found


@case(
    GAME,
    WithBraziers,
    Routine("SetSpecialObj", "world", returns=None),
    hooks=SpecialCalls,
    exempt=FIELD_EXEMPTIONS,
    worlds=500,
    notes=[READ],
)
def braziers(w: WithBraziers, calls: SpecialCalls[WithBraziers]) -> None:
    """The list of a field's braziers, which SetSpecialObj makes last."""
    gimmick.set_special_obj(w, w.world, calls)


BLOCK = 10
BLOCK_CORNERS = range(0, CHIPS_ACROSS, BLOCK)
ALWAYS_FREE = ((0, 1), (1, 0), (8, 9), (9, 8))
"""Chips that are free in every block, so that each has a site far from any start, and the routine ends.

fieldrand reaches only the chips whose x and y differ in parity, one way round or the other.
"""


def chip_flag(byte: int, share_taken: float) -> int:
    """Turns a random byte into 0 for a free chip, or into any other signed byte for a taken one."""
    if byte * 37 % 256 >= 256 * share_taken:  # the factor keeps this choice apart from the flag's sign
        return 0
    return byte - 128 or 1


class Surveyed(OnAField):
    """A field with its ground. In half the worlds one block is nearly full, and the party starts close to it."""

    heights = given(ee32[7], floats(-50, 600))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.world.terrain = self.new(Terrain, pick)
        share_taken = pick.choice((0, 0.2, 0.4, 0.6, 0.85))
        near_a_full_block = pick.chance(0.5)
        flags = [chip_flag(byte, share_taken) for byte in pick.noise(CHIPS_ACROSS * CHIPS_ACROSS)]
        columns = [flags[first : first + CHIPS_ACROSS] for first in range(0, len(flags), CHIPS_ACROSS)]
        left = BLOCK * pick.uniform(0, 3)
        top = BLOCK * pick.uniform(0, 3)
        if near_a_full_block:
            for column in columns[left : left + BLOCK]:
                column[top : top + BLOCK] = [1] * BLOCK
        for corner_x, corner_y, (x, y) in product(BLOCK_CORNERS, BLOCK_CORNERS, ALWAYS_FREE):
            columns[corner_x + x][corner_y + y] = 0
        self.world.terrain.check = columns

        height = pick.real(0, 4000) if pick.chance(0.5) else 0
        if near_a_full_block:
            self.manager.start = start_at_the_limit(pick, left, top, height)
        else:
            self.manager.start = point(pick.real(0, FIELD_SIZE), pick.real(0, FIELD_SIZE), height)


def start_at_the_limit(pick: Pick, left: int, top: int, height: float) -> Vec:
    """Returns a start that is on one of a block's free chips, or just about the least distance of 3500 from it."""
    x, y = pick.choice(ALWAYS_FREE)
    east = pick.choice((3500, 3500.5, 0))
    north = pick.uniform(0, 2)  # this changes only the distance's last bit, which depends on the float model
    return point(600 + 1200 * (left + x) + east, 600 + 1200 * (top + y) + north, height)


SurveyedWorld = TypeVar("SurveyedWorld", bound=Surveyed)


class CircleCalls(FieldCalls[SurveyedWorld]):
    """What SetMagicCircle calls."""

    @skipped("GetHeight", world=ref(Field), x=ee32, y=ee32, returns=ee32)
    def height(self, world: Field, x: EeFloat, y: EeFloat) -> EeFloat:
        heights = self.world.heights
        return heights[(int(x) + 2 * int(y)) // 600 % len(heights)]


@case(
    GAME,
    Surveyed,
    Routine("SetMagicCircle", "world", returns=None),
    hooks=CircleCalls,
    exempt=FIELD_EXEMPTIONS,
    picture=placements,
    worlds=400,
    notes=[DIFFED],
)
def set_magic_circle(w: Surveyed, calls: CircleCalls[Surveyed]) -> None:
    """Portals and enemies, one in each block of a field."""
    gimmick.set_magic_circle(w, w.world, calls)


class AnyDrawCalls(CircleCalls[Surveyed]):
    """The same, with a better generator in the place of fieldrand, which can reach every chip."""

    @skipped("fieldrand", limit=u32, returns=u32)
    def fieldrand(self, limit: int) -> int:
        self.world.seed = (self.world.seed * 0x2C9277B5 + 0xAC564B05) % 2**32
        return (self.world.seed >> 16) % limit


@case(
    GAME,
    Surveyed,
    Routine("SetMagicCircle", "world", returns=None),
    hooks=AnyDrawCalls,
    exempt=FIELD_EXEMPTIONS,
    picture=placements,
    worlds=200,
    notes=[DIFFED],
)
def set_magic_circle_any_draws(w: Surveyed, calls: AnyDrawCalls) -> None:
    """The same with a scripted generator: the game's own never puts two sites exactly 6000 apart."""
    gimmick.set_magic_circle(w, w.world, calls)


class Entering(OnAField):
    """The party enters a field, a dungeon or something else, which may have been filled already."""

    volume = at("volumeNum", s32, ints(1, 3))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        manager = self.manager
        manager.flag = pick.choice((1, 2, 0, 3), weights=(6, 3, 1, 1))
        manager.event_area_flag = pick.chance(0.3)
        manager.entry_flags = [pick.chance(0.25) for _ in range(4)]
        manager.dungeons = [self.new(Opaque, pick) for _ in range(3)]
        if manager.flag == 2 and pick.chance(0.5):
            self.game.field = pick.integer(26, 28)  # the dungeon of area 27 is special


class DungeonCalls(Calls[FieldWorld]):
    """The routines that fill a dungeon, which have no port."""

    @skipped("SetItemBox", dungeon=ref(Opaque))
    def set_item_box(self, dungeon: Opaque) -> None: ...

    @skipped("SetDungeonCircle", dungeon=ref(Opaque))
    def set_dungeon_circle(self, dungeon: Opaque) -> None: ...

    @skipped("SetIDOL", dungeon=ref(Opaque))
    def set_idol(self, dungeon: Opaque) -> None: ...

    @skipped("EntryBreakObject", dungeon=ref(Opaque))
    def enter_breakables(self, dungeon: Opaque) -> None: ...


class SkippedSetters(DungeonCalls[Entering]):
    """No setter runs: only the calls are compared."""

    @skipped("SetFood", world=ref(Field))
    def set_food(self, world: Field) -> None: ...

    @skipped("SetMagicCircle", world=ref(Field))
    def set_magic_circle(self, world: Field) -> None: ...

    @skipped("SetSpecialObj", world=ref(Field))
    def set_special_obj(self, world: Field) -> None: ...


@case(
    GAME, Entering, Routine("EntryGimmick", "manager", returns=None), hooks=SkippedSetters, worlds=1000, notes=[DIFFED]
)
def entry_gimmick(w: Entering, calls: SkippedSetters) -> None:
    """Which setters run on entering a field or a dungeon."""
    gimmick.entry_gimmick(w, w.volume, calls)


class WholeField(Entering, WithEntrance, Surveyed):
    """A field with all that any of its setters reads."""


class RealSetters(DungeonCalls[WholeField], SpecialCalls[WholeField], CircleCalls[WholeField]):
    """The three setters of a field run on both sides."""

    @followed("SetFood", world=ref(Field))
    def set_food(self, world: Field) -> None:
        gimmick.set_food(self.world, world, self)

    @followed("SetMagicCircle", world=ref(Field))
    def set_magic_circle(self, world: Field) -> None:
        gimmick.set_magic_circle(self.world, world, self)

    @followed("SetSpecialObj", world=ref(Field))
    def set_special_obj(self, world: Field) -> None:
        gimmick.set_special_obj(self.world, world, self)


@case(
    GAME,
    WholeField,
    Routine("EntryGimmick", "manager", returns=None),
    hooks=RealSetters,
    exempt=[*FIELD_EXEMPTIONS, NO_BRAZIERS],
    picture=placements,
    worlds=400,
    notes=[DIFFED],
)
def whole_field(w: WholeField, calls: RealSetters) -> None:
    """EntryGimmick with the three real setters, drawing from one sequence."""
    gimmick.entry_gimmick(w, w.volume, calls)
