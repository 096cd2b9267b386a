"""The world in which a symbol is made, and what happens to it between frames."""

from typing import cast

from harness import (
    ZERO,
    Pick,
    Struct,
    array,
    at,
    chance,
    given,
    ints,
    lists,
    maybe,
    one_of,
    ptr,
    s16,
    u8,
    u16,
    u32,
    up_to,
)
from port.vectors import point

from .field import Opaque
from .game import vec
from .generators import Seeded
from .symbol_layouts import Entry, Row, Symbol

NO_AFFECT = -1


class Tick(Struct):
    """What the rest of the game does between two frames."""

    move = given(s16[2], ints(-300, 300))
    frozen = given(u8, chance(0.03))
    far_away = given(u8, chance(0.05))
    camera_turns = given(u8, chance(0.015))
    affect = given(s16, one_of(NO_AFFECT, 11, 12, 1, 0, weights=(300, 10, 2, 1, 1)))
    initialising = given(u8, chance(0.005))
    animation_ended = given(u8, chance(0.3))


class Living(Seeded):
    """A symbol is made from `entry`, and then runs one frame for each tick."""

    entry = given(ptr(Entry))
    origin = given(vec, ZERO)
    """Where the player's frame of reference is."""
    patterns = given(u16, one_of(6, ints(1, 30), ints(31, 100), ints(84, 87), weights=(12, 3, 1, 1)))
    """How many pictures a fire has. From 86 on, its fade passes below 0 while it is still drawn."""
    lit = given(u8, ZERO)
    """Whether the symbol's light is in the scene."""
    rows = at("gimmickTbl", array(Row, 45), ZERO)
    player = at("player", ptr(Opaque))
    manager = at("worldman", ptr(Opaque))
    draw_environment = at("activeDrawEnv", ptr(u8[0x100]), maybe(1, ZERO))
    symbol = cast(Symbol, given(ptr(Symbol), ZERO))
    """The constructor's result."""
    opener = given(ptr(Opaque))
    looking_away = given(u8, chance(0.3))
    off_lists = given(u8, chance(0.2))
    animation_ended = given(u8, ZERO)
    age = given(u32, ZERO)
    ticks = given(up_to(300, Tick), lists(least=1, most=one_of(20, 100, 300, weights=(8, 10, 1))))

    def aim(self, pick: Pick) -> None:
        super().aim(pick)
        param = self.entry.param
        self.rows[param.id].randomize(pick)
        for _ in pick.optional(0.7):  # far from 0, going to the player's frame and back loses bits
            self.origin = point(pick.real(-20000, 20000), pick.real(-20000, 20000))
            param.pos = point(param.pos.x + self.origin.x, param.pos.y + self.origin.y, param.pos.z)


def between_frames(w: Living, tick: Tick) -> None:
    """Moves the player and the camera, and sets the symbol's flags as the game's other code would."""
    w.origin = point(w.origin.x + tick.move[0], w.origin.y + tick.move[1])
    w.looking_away ^= tick.camera_turns
    w.animation_ended = tick.animation_ended

    symbol = w.symbol
    symbol.frozen = tick.frozen
    symbol.visible = not tick.far_away
    if w.off_lists:
        symbol.off_lists = 1
    if tick.initialising or w.age == 0:
        symbol.initialising = 1
    if tick.affect != NO_AFFECT:
        symbol.affected = 1
        symbol.affect_type = tick.affect
        symbol.opener = w.opener
    w.age += 1
