"""ccGimSymbol: its constructor, and then up to 300 frames."""

from typing import Any

from harness import (
    ZERO,
    Frames,
    Pick,
    Routine,
    Struct,
    Unreached,
    array,
    at,
    case,
    chance,
    given,
    ints,
    lists,
    maybe,
    one_of,
    ptr,
    s16,
    s32,
    u8,
    u16,
    u32,
    up_to,
)
from port import symbol
from port.vectors import point

from .field import Opaque
from .game import GAME, READ, SOFT_FLOATS, vec
from .generators import Seeded
from .symbol_engine import HOOKS, UNKNOWN_ON_RETAIL, Engine
from .symbol_layouts import Entry, Row, Symbol

CONSTRUCTOR = "Confidence D for the constructor's skill, draws, body, animation, act and count."


class Placed(Seeded):
    entry = given(ptr(Entry))
    origin = given(vec, ZERO)
    patterns = given(u16, one_of(6, ints(1, 30), ints(31, 100), ints(84, 87), weights=(12, 3, 1, 1)))
    lit = given(u8, ZERO)
    rows = at("gimmickTbl", array(Row, 45), ZERO)
    player = at("player", ptr(Opaque))
    manager = at("worldman", ptr(Opaque))
    draw_environment = at("activeDrawEnv", ptr(u8[0x100]), maybe(1, ZERO))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        param = self.entry.param
        self.rows[param.id].randomize(pick)
        for _ in pick.optional(0.7):
            self.origin = point(pick.real(-20000, 20000), pick.real(-20000, 20000))
            param.pos = point(param.pos.x + self.origin.x, param.pos.y + self.origin.y, param.pos.z)


def construct(w: Any, calls: Any) -> Any:
    made = calls.new(Symbol)
    # A port has no function pointers of the game's, so they are filled in here.
    made.affect, made.destructor, made.vtable = (
        GAME.addresses[name].address for name in ("gimmickAffect", "ccDestGimSymbol", "symbolVtable")
    )
    engine: Any = Engine(calls)
    symbol.construct(made, w.entry.param, w.rows, engine)
    return made


class Tick(Struct):
    """What the rest of the game does between two frames."""

    move = given(s16[2], ints(-300, 300))
    frozen = given(u8, chance(0.03))
    far_away = given(u8, chance(0.05))
    camera_turns = given(u8, chance(0.015))
    affect = given(s16, one_of(-1, 11, 12, 1, 0, weights=(300, 10, 2, 1, 1)))
    initialising = given(u8, chance(0.005))
    animation_ended = given(u8, chance(0.3))


class Living(Placed):
    symbol = given(ptr(Symbol), ZERO)
    opener = given(ptr(Opaque))
    looking_away = given(u8, chance(0.3))
    off_lists = given(u8, chance(0.2))
    animation_ended = given(u8, ZERO)
    age = given(u32, ZERO)
    ticks = given(up_to(300, Tick), lists(least=1, most=one_of(20, 100, 300, weights=(8, 10, 1))))


def between_frames(w: Any, tick: Tick) -> None:
    it = w.symbol
    w.origin = point(w.origin.x + tick.move[0], w.origin.y + tick.move[1])
    w.looking_away, w.animation_ended = w.looking_away ^ tick.camera_turns, tick.animation_ended
    it.frozen, it.visible, it.off_lists = tick.frozen, not tick.far_away, it.off_lists | w.off_lists
    it.initialising |= tick.initialising or not w.age
    if tick.affect >= 0:
        it.affected, it.affect_type, it.opener = 1, tick.affect, w.opener
    w.age += 1


@case(
    GAME,
    Living,
    Routine("ccGimSymbol_main", "symbol", returns=s32),
    hooks=HOOKS,
    frames=Frames(
        "ticks",
        first=(Routine("ccEntryGimSymbol", "entry", returns=ptr(Symbol), into="symbol"), construct),
        before=between_frames,
        until=bool,
    ),
    exempt=[
        *SOFT_FLOATS,
        *UNKNOWN_ON_RETAIL,
        Unreached("symDelLight+0x8", "not taken", code="43bff060d38f", why="the light has glowed in the same frame"),
        Unreached("symMain+0x1fc", "taken", code="7482a2da3869", why="the camera's hook does not clear the flag"),
    ],
    worlds=160,
    notes=[CONSTRUCTOR, READ],
)
def gim_symbol(w: Any, calls: Any) -> int:
    """A shrine: made, then left to burn, cast its skill and go out."""
    return symbol.main(w.symbol, calls)
