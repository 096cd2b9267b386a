"""The field setters, EntryGimmick and effDungeonEntrance."""

from types import SimpleNamespace
from typing import Any

from harness import (
    ZERO,
    Allocator,
    Call,
    Pick,
    Routine,
    Struct,
    World,
    array,
    at,
    case,
    ee32,
    floats,
    given,
    ints,
    ptr,
    ref,
    s16,
    s32,
    u32,
)
from port import gimmick
from port.vectors import point

from .field import FIELD_HOOKS, ON_THE_FIELD, UNKNOWN_ON_RETAIL, Field, OnAField, Opaque, Terrain, placements
from .game import DIFFED, GAME, READ, SOFT_FLOATS, vec
from .generators import FIELDRAND

BOTH_MODELS = "Confidence R: that an object with both an animation and a clump uses the animation."


class Furnished(OnAField):
    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.add_scenery(pick)


@case(
    GAME,
    Furnished,
    Routine("SetFood", "world", returns=None),
    hooks=FIELD_HOOKS,
    exempt=UNKNOWN_ON_RETAIL,
    picture=placements,
    notes=[DIFFED, BOTH_MODELS],
)
def set_food(w: Any, calls: Any) -> None:
    """Food on a field's objects, and its spring."""
    gimmick.set_food(w, w.world, calls)


class WithEntrance(Furnished):
    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        self.manager.in_points = [self.new(vec, pick, ON_THE_FIELD) for _ in range(2)]
        self.game.field = self.manager.event_area  # which of the two the game reads is not known


@case(
    GAME,
    WithEntrance,
    Routine("SetSpecialObj", "world", returns=None),
    hooks=FIELD_HOOKS,
    exempt=UNKNOWN_ON_RETAIL,
    picture=placements,
    notes=[DIFFED, BOTH_MODELS],
)
def set_special_obj(w: Any, calls: Any) -> None:
    """The dungeon entrance's swirls, and the symbols."""
    gimmick.set_special_obj(w, w.world, calls)


# fieldrand reaches only the chips whose x and y differ in parity, one way round or the other. With these
# free, each block has a site that is far from any start, so that the routine ends.
ALWAYS_FREE = ((0, 1), (1, 0), (8, 9), (9, 8))


class Surveyed(OnAField):
    heights = given(ee32[7], floats(-50, 600))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        terrain = self.world.terrain = self.new(Terrain, pick)
        taken = pick.choice((0, 0.2, 0.4, 0.6, 0.85))
        aimed = pick.chance(0.5)
        chips = [byte - 128 or 1 if byte * 37 % 256 < 256 * taken else 0 for byte in pick.noise(1600)]
        corner_x, corner_y = 10 * pick.uniform(0, 3), 10 * pick.uniform(0, 3)
        for x in range(corner_x, corner_x + 10) if aimed else ():
            chips[40 * x + corner_y : 40 * x + corner_y + 10] = [1] * 10
        for x, y in ((x + a, y + b) for x in range(0, 40, 10) for y in range(0, 40, 10) for a, b in ALWAYS_FREE):
            chips[40 * x + y] = 0
        terrain.check = [chips[40 * x : 40 * x + 40] for x in range(40)]
        height = pick.real(0, 4000) if pick.chance(0.5) else 0
        if aimed:  # about 3500 from one of its block's few free chips
            x, y = pick.choice(ALWAYS_FREE)
            east, north = pick.choice((3500, 3500.5, 0)), pick.uniform(0, 2)  # the last bit depends on the model
            self.manager.start = point(600 + 1200 * (corner_x + x) + east, 600 + 1200 * (corner_y + y) + north, height)
        else:
            self.manager.start = point(pick.real(0, 48000), pick.real(0, 48000), height)


HEIGHT = Call(
    "GetHeight",
    world=ref(Field),
    x=ee32,
    y=ee32,
    returns=ee32,
    name="height",
    answer=lambda w, world, x, y: w.heights[(int(x) + 2 * int(y)) // 600 % 7],
)
CIRCLES: dict[str, Any] = {"exempt": [*UNKNOWN_ON_RETAIL, *SOFT_FLOATS], "picture": placements, "notes": [DIFFED]}


@case(
    GAME,
    Surveyed,
    Routine("SetMagicCircle", "world", returns=None),
    hooks=[*FIELD_HOOKS, HEIGHT],
    worlds=400,
    **CIRCLES,
)
def set_magic_circle(w: Any, calls: Any) -> None:
    """Portals and enemies, one in each block of a field."""
    gimmick.set_magic_circle(w, w.world, calls)


def any_draw(w: Any, limit: int) -> Any:
    w.seed = (w.seed * 0x2C9277B5 + 0xAC564B05) % 2**32
    return (w.seed >> 16) % limit


@case(
    GAME,
    Surveyed,
    Routine("SetMagicCircle", "world", returns=None),
    hooks=[
        HEIGHT,
        Call("fieldrand", limit=u32, returns=u32, answer=any_draw),
        *(h for h in FIELD_HOOKS if h is not FIELDRAND),
    ],
    worlds=200,
    **CIRCLES,
)
def set_magic_circle_any_draws(w: Any, calls: Any) -> None:
    """The same with a scripted generator: the game's own never puts two sites exactly 6000 apart."""
    gimmick.set_magic_circle(w, w.world, calls)


class Entering(OnAField):
    volume = at("volumeNum", s32, ints(1, 3))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        manager = self.manager
        manager.flag, manager.event_area_flag = pick.choice((1, 2, 0, 3), weights=(6, 3, 1, 1)), pick.chance(0.3)
        manager.entry_flags = [pick.chance(0.25) for _ in range(4)]
        manager.dungeons = [self.new(Opaque, pick) for _ in range(3)]
        if manager.flag == 2 and pick.chance(0.5):
            self.game.field = pick.integer(26, 28)


SETTERS = {"SetFood": "set_food", "SetMagicCircle": "set_magic_circle", "SetSpecialObj": "set_special_obj"}
DUNGEON_HOOKS = [
    Call("SetItemBox", dungeon=ref(Opaque), name="set_item_box"),
    Call("SetDungeonCircle", dungeon=ref(Opaque), name="set_dungeon_circle"),
    Call("SetIDOL", dungeon=ref(Opaque), name="set_idol"),
    Call("EntryBreakObject", dungeon=ref(Opaque), name="enter_breakables"),
]


@case(
    GAME,
    Entering,
    Routine("EntryGimmick", "manager", returns=None),
    hooks=[*DUNGEON_HOOKS, *(Call(routine, world=ref(Field), name=name) for routine, name in SETTERS.items())],
    worlds=1000,
    notes=[DIFFED],
)
def entry_gimmick(w: Any, calls: Any) -> None:
    """Which setters run on entering a field or a dungeon."""
    gimmick.entry_gimmick(w, calls)


class WholeField(Entering, WithEntrance, Surveyed):
    pass


def for_real(routine: str, name: str) -> Call:
    return Call(
        routine, world=ref(Field), name=name, port=lambda w, calls, world: getattr(gimmick, name)(w, world, calls)
    )


@case(
    GAME,
    WholeField,
    Routine("EntryGimmick", "manager", returns=None),
    hooks=[*DUNGEON_HOOKS, *FIELD_HOOKS, HEIGHT, *(for_real(*setter) for setter in SETTERS.items())],
    worlds=400,
    **CIRCLES,
)
def whole_field(w: Any, calls: Any) -> None:
    """EntryGimmick with the three real setters, drawing from one sequence."""
    gimmick.entry_gimmick(w, calls)


class GeneratorRow(Struct, size=0x38):
    pass


class ParticleGenerator(Struct, size=0x100):
    switch = at(0x20, ptr(s32))
    colour = at(0x2C, s16)
    pos = at(0x60, vec)


class Entrance(World):
    pos = given(ptr(vec))
    switch = given(ptr(s32))
    kind = given(s32, ints(0, 3))
    rows = at("particleGeneratorTbl", array(GeneratorRow, 240), ZERO)


@case(
    GAME,
    Entrance,
    Routine("effDungeonEntrance", "pos", "switch", "kind", returns=None),
    hooks=[
        Allocator("new"),
        Call(
            "constructParticleGenerator",
            this=ref(ParticleGenerator),
            row=ref(GeneratorRow),
            returns=ptr(ParticleGenerator),
            answer=lambda w, this, row: this,
            name="construct",
        ),
        Call("startParticleGenerator", generator=ptr(ParticleGenerator), name="start"),
    ],
    worlds=500,
    notes=[READ, "Not known: the order of its stores, its result, a failed allocation, and kinds outside 0 to 3."],
)
def eff_dungeon_entrance(w: Any, calls: Any) -> None:
    """The particles of a dungeon's entrance."""
    particles: Any = SimpleNamespace(
        start=calls.start, new_generator=lambda row: calls.construct(calls.new(ParticleGenerator), w.rows[row])
    )
    gimmick.eff_dungeon_entrance(particles, w.pos[0], w.switch, w.kind)
