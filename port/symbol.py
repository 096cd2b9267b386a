""".hack//Infection's ccGimSymbol: a shrine that casts a skill on whoever opens it.

Its behaviour was read from the game by Toyz/piney_apples. This port has not been run against the retail disc.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.numbers import EeFloat, s16

from .cc_random import cc_rand, cc_rand_f
from .vectors import IDENTITY, ONE, ZERO, Vec, apply, point, radians, turned

SHRINE = 17
"""The gimmick row that has a body and fires. The other, 18, is only a light."""
SKILLS = (296, 296, 297, 298, 299, 300, 301, 302, 303, 187, 188, 189, 190, 191, 192, 296)
WAITING, CASTING, SPENT = range(3)
OPENED = 11
CAST_FRAMES = 30
FREE, LIT = 0, 1
GROWING, DYING = 0, 1
SPREAD = EeFloat(10)


@dataclass
class Row:
    type_bits: int
    height: EeFloat
    width: EeFloat


@dataclass
class Entry:
    pos: Vec
    dirc: Vec
    id: int
    param: list[int]


@dataclass
class Effect:
    pos: Vec
    scale: list[EeFloat]
    colour: list[int]
    patterns: int


@dataclass
class Fire:
    state: int
    stage: int
    count: int
    done: int
    pattern: int
    effect: Effect


@dataclass
class Light:
    pos: Vec
    intensity: EeFloat
    fall_off_end: EeFloat
    fall_off_end_squared: EeFloat


@dataclass
class Body:
    type_bits: int
    radius: EeFloat
    height: EeFloat
    pos: Vec


@dataclass
class Symbol:
    """It starts out all zero."""

    row: Row
    row_id: int
    entry: Entry
    pos: Vec
    player_pos: Vec
    dirc: Vec
    scale: EeFloat
    target: int
    transparency: list[EeFloat]
    alpha: int
    skill: int
    opener: object
    affect_type: int
    initialising: bool
    frozen: bool
    affected: bool
    visible: bool
    off_lists: bool
    body: Body
    clump: object
    anm: object
    act: int
    count: int
    animation_result: int
    has_fires: bool
    fires: Sequence[Fire]
    light: Light
    light_pos: Vec
    light_is_on: bool


class Engine(Protocol):
    def genrand(self) -> int: ...
    def to_player(self, pos: Vec) -> Vec: ...
    def from_player(self, pos: Vec) -> Vec: ...
    def new_light(self, kind: int, priority: int, colour: int) -> Light: ...
    def new_model(self, clump: str, animation: str) -> tuple[object, object]: ...
    def new_effect(self, name: str) -> Effect: ...
    def set_hit(self, body: Body, on: int) -> None: ...
    def add_light(self, light: Light) -> None: ...
    def remove_light(self, light: Light) -> None: ...
    def in_view(self, pos: Vec, angle: int) -> int: ...
    def animate(self, anm: object, speed: int) -> int: ...
    def place_model(self, anm: object, pos: Vec, dirc: Vec) -> None: ...
    def draw_model(self, symbol: Symbol) -> None: ...
    def set_layer(self, layer: int) -> None: ...
    def draw_effect(self, effect: Effect, pattern: int) -> None: ...
    def leave_lists(self, symbol: Symbol) -> None: ...
    def play_sound(self, sound: int, pos: Vec) -> None: ...
    def flash(self, pos: Vec) -> None: ...
    def request_skill(self, caster: Symbol, target: object, skill: int, option: int) -> None: ...
    def explode(self, pos: Vec, speed: Vec, size: float, kind: int) -> None: ...
    def smoke(self, pos: Vec, speed: Vec, size: float, life: int, kind: int, grow: int, fade: int) -> None: ...


def construct(symbol: Symbol, entry: Entry, rows: Sequence[Row], engine: Engine) -> None:
    """Makes 1 draw, or 61 for a shrine, whose fires have burned for 20 frames already."""
    symbol.scale, symbol.transparency, symbol.target = ONE, [ONE, ONE], -1
    symbol.visible, symbol.alpha = True, 128
    symbol.entry, symbol.pos, symbol.dirc = entry, entry.pos, entry.dirc
    symbol.player_pos = engine.to_player(entry.pos)
    symbol.row_id, symbol.row = entry.id, rows[entry.id]
    symbol.skill = SKILLS[cc_rand(engine.genrand) & 15]
    light = symbol.light = engine.new_light(4, 1, 0x7FFF)
    light.fall_off_end, light.fall_off_end_squared = EeFloat(1000), EeFloat(1_000_000)
    if symbol.row_id != SHRINE:
        symbol.light_pos = symbol.pos.raised(60)
        return
    symbol.light_pos = symbol.pos.raised(160)
    body, row = symbol.body, symbol.row
    body.pos, body.radius, body.height, body.type_bits = symbol.pos, row.width, row.height * 0.5, row.type_bits
    engine.set_hit(body, 1)
    symbol.clump, symbol.anm = engine.new_model("CMP_xgsymbo0", "ANM_xgsymbol")
    for fire in symbol.fires:
        fire.effect = engine.new_effect("EFF_x008")
    symbol.has_fires = True
    for _ in range(20):
        _light_fire(symbol, engine)
        _burn_all(symbol, engine, draw=False)


def main(symbol: Symbol, engine: Engine) -> int:
    """One frame. A result other than 0 has the caller delete the symbol."""
    if symbol.frozen:
        return 0
    symbol.player_pos = engine.to_player(symbol.pos)
    symbol.pos = engine.from_player(symbol.player_pos)
    return sym_main(symbol, engine) if symbol.row_id == SHRINE else obj_main(symbol, engine)


def sym_main(symbol: Symbol, engine: Engine) -> int:
    if symbol.initialising:
        symbol.initialising = False
        if symbol.act != WAITING:
            for fire in symbol.fires:
                fire.state = FREE
            symbol.act, symbol.count = SPENT, 0
    if symbol.act != SPENT:
        _glow(symbol, engine)
    if symbol.act == WAITING:
        if symbol.count & 1:
            _light_fire(symbol, engine)
        _wait(symbol)
    elif symbol.act == CASTING:
        _cast_frame(symbol, engine)
        _light_fire(symbol, engine)
        engine.explode(*_scatter(symbol, engine, 2.0), 1.5, 1)
    if symbol.visible:
        symbol.visible = bool(engine.in_view(symbol.pos, 12288))
    if symbol.visible:  # fires age only in view, so the camera changes the sequence of draws
        symbol.animation_result = engine.animate(symbol.anm, 256)
        engine.place_model(symbol.anm, symbol.pos, symbol.dirc)
        engine.draw_model(symbol)
        engine.set_layer(3)
        _burn_all(symbol, engine, draw=True)
        engine.set_layer(0)
    return 0


def obj_main(symbol: Symbol, engine: Engine) -> int:
    _glow(symbol, engine)
    if symbol.act == SPENT:
        return 1
    if symbol.act == WAITING:
        _wait(symbol)
    else:
        _cast_frame(symbol, engine)
    if not symbol.count & 1:
        engine.smoke(*_scatter(symbol, engine, 2.5), 1.0, 8, 204, 512, 32)
    return 0


def _wrap(engine: Engine, pos: Vec) -> Vec:
    """Keeps a point on the player's side of a map that wraps. The round trip loses bits."""
    return engine.from_player(engine.to_player(pos))


def _angle(engine: Engine) -> EeFloat:
    return radians(s16(cc_rand(engine.genrand)))


def _glow(symbol: Symbol, engine: Engine) -> None:
    symbol.light.intensity = ONE + cc_rand_f(engine.genrand, EeFloat(0.2))
    symbol.light.pos = symbol.light_pos = _wrap(engine, symbol.light_pos)
    engine.add_light(symbol.light)
    symbol.light_is_on = True


def _wait(symbol: Symbol) -> None:
    symbol.count += 1
    if symbol.affected:
        symbol.affected = False
        if symbol.affect_type == OPENED:
            symbol.act, symbol.count = CASTING, 0


def _cast_frame(symbol: Symbol, engine: Engine) -> None:
    frame = symbol.count
    symbol.count += 1
    if frame == 0:
        if not symbol.off_lists:
            engine.leave_lists(symbol)
            symbol.off_lists = True
        if symbol.row_id == SHRINE:
            symbol.entry.param[2] = 0
        engine.play_sound(35, symbol.pos)
        engine.flash(symbol.light_pos)
        engine.request_skill(symbol, symbol.opener, symbol.skill, 0)
    elif frame == CAST_FRAMES:
        symbol.act, symbol.count = SPENT, 0
        engine.remove_light(symbol.light)  # the game asks first whether it is on, but it has just glowed
        symbol.light_is_on = False


def _scatter(symbol: Symbol, engine: Engine, lift: float) -> tuple[Vec, Vec]:
    """A spark's place and speed, in a random direction."""
    turn = IDENTITY
    for axis in "xyz":
        turn = turned(turn, axis, _angle(engine))
    place = symbol.light_pos.plus(apply(turn, point(SPREAD)))._replace(w=symbol.light_pos.w)
    return place, apply(turn, point(ONE)).raised(lift)


def _light_fire(symbol: Symbol, engine: Engine) -> None:
    """With no slot free, it draws nothing."""
    fire = next((fire for fire in symbol.fires if fire.state == FREE), None)
    if fire is None:
        return
    fire.state, fire.stage, fire.count, fire.done, fire.pattern = LIT, GROWING, 0, 0, 0
    fire.effect.colour = [0] * 4
    turn = turned(IDENTITY, "z", _angle(engine))
    offset = apply(turn, point(ZERO + cc_rand_f(engine.genrand, SPREAD)))
    fire.effect.pos = symbol.light_pos.plus(offset).raised(cc_rand_f(engine.genrand, SPREAD))


def _burn_all(symbol: Symbol, engine: Engine, draw: bool) -> None:
    for fire in symbol.fires:
        if fire.state == LIT:
            _burn(fire, engine, draw)


def _burn(fire: Fire, engine: Engine, draw: bool) -> None:
    """ccSymFire::main. A fire plays its patterns twice: growing brighter, then dimmer."""
    effect = fire.effect
    effect.pos = _wrap(engine, effect.pos).raised(0.8 if fire.stage == GROWING else 1.6)
    if fire.stage == GROWING:
        if not fire.count:
            effect.scale, fire.count = [EeFloat(1.2)] * 2, 1
        if fire.done:
            fire.stage, fire.count, fire.done, fire.pattern = DYING, 0, 0, 0
    effect.colour = [_fade(part, fire.stage) for part in effect.colour[:]]
    if fire.done:
        fire.state = FREE
        return
    if draw:
        engine.draw_effect(effect, fire.pattern)
    fire.pattern += 1
    if fire.pattern == effect.patterns:
        fire.done = 1


def _fade(part: int, stage: int) -> int:
    """A fade below 0 jumps to full brightness, as in the game."""
    if stage == GROWING:
        return min(part + 3, 255)
    return part - 3 if part >= 3 else 255
