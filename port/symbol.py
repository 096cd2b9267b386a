""".hack//Infection's ccGimSymbol: a shrine that casts a skill on whoever opens it.

Its behaviour was read from the game by Toyz/piney_apples. This port has not been run against the retail disc.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from harness.numbers import EeFloat, s16

from .cc_random import cc_rand, cc_rand_f
from .vectors import IDENTITY, ONE, ZERO, Vec, apply, point, radians, turned

Handle = Any
"""An object of the engine's, which a symbol only passes back to it."""

SHRINE = 17
"""The gimmick row that has a body and fires. The other, 18, is only a light."""
SKILLS = (296, 296, 297, 298, 299, 300, 301, 302, 303, 187, 188, 189, 190, 191, 192, 296)

# What a symbol is doing, which the game calls its act.
WAITING, CASTING, SPENT = range(3)
OPENED = 11
"""The type of affect that a symbol gets when its menu closes."""
CAST_FRAMES = 30
CAST_SOUND = 35
VIEW_ANGLE = 12288
NORMAL_SPEED = 256
SYSTEM_LAYER, EFFECT_LAYER = 0, 3

ORANGE = 0x7FFF
LIGHT_RANGE = 1000
FLICKER = EeFloat(0.2)
SHRINE_LIGHT_HEIGHT = 160
LONE_LIGHT_HEIGHT = 60

# A fire's state, and the two stages of a lit one.
FREE, LIT = 0, 1
GROWING, DYING = 0, 1
RISE = {GROWING: EeFloat(0.8), DYING: EeFloat(1.6)}
FIRE_SCALE = EeFloat(1.2)
FADE_STEP = 3
BRIGHTEST = 255
HEAD_START = 20
"""A new shrine's fires have burned for this many frames."""
SPREAD = EeFloat(10)
"""How far from the light a fire or a spark starts."""


@dataclass
class Row:
    """A row of the game's table of gimmicks."""

    type_bits: int
    height: EeFloat
    width: EeFloat


@dataclass
class Entry:
    """The request that a symbol was made from. Its `id` is the row."""

    pos: Vec
    dirc: Vec
    id: int
    param: list[int]


@dataclass
class Effect:
    """An animated sprite, which has `patterns` pictures."""

    pos: Vec
    scale: list[EeFloat]
    colour: list[int]
    patterns: int


@dataclass
class Fire:
    """One of a shrine's 40 slots for a flame."""

    state: int
    stage: int
    count: int
    done: int
    """1 once the stage has shown its last picture."""
    pattern: int
    effect: Effect


@dataclass
class Light:
    """A light that shines in all directions."""

    pos: Vec
    intensity: EeFloat
    fall_off_end: EeFloat
    fall_off_end_squared: EeFloat


@dataclass
class Body:
    """The cylinder that characters bump into."""

    masks: list[int]
    type_bits: int
    radius: EeFloat
    height: EeFloat
    pos: Vec


@dataclass
class Symbol:
    """A symbol. It is all zero before `construct`."""

    row: Row
    row_id: int
    entry: Entry
    pos: Vec
    player_pos: Vec
    """Its place relative to the player."""
    dirc: Vec
    scale: EeFloat
    target: int
    transparency: list[EeFloat]
    unknown_90: int
    alpha: int
    skill: int
    opener: Handle
    affect_type: int
    initialising: bool
    frozen: bool
    affected: bool
    visible: bool
    off_lists: bool
    """Whether it has left the lists of things that the player can choose."""
    body: Body
    clump: Handle
    anm: Handle
    act: int
    count: int
    """The frames since the act began."""
    animation_result: int
    has_fires: bool
    fires: Sequence[Fire]
    light: Light
    light_pos: Vec
    light_is_on: bool


class Engine(Protocol):
    """What a symbol calls."""

    def genrand(self) -> int: ...

    # Moving a point into the player's frame, and back.
    def to_player(self, pos: Vec) -> Vec: ...
    def from_player(self, pos: Vec) -> Vec: ...

    # Making its parts. A model is a clump and an animation.
    def new_light(self, kind: int, priority: int, colour: int) -> Light: ...
    def new_model(self, clump: str, animation: str) -> tuple[Handle, Handle]: ...
    def new_effect(self, name: str) -> Effect: ...
    def set_hit(self, body: Handle, on: int) -> None: ...

    # Drawing.
    def add_light(self, light: Light) -> None: ...
    def remove_light(self, light: Light) -> None: ...
    def in_view(self, pos: Vec, angle: int) -> int: ...
    def animate(self, anm: Handle, speed: int) -> int: ...
    def place_model(self, anm: Handle, pos: Vec, dirc: Vec) -> None: ...
    def draw_model(self, symbol: Symbol) -> None: ...
    def set_layer(self, layer: int) -> None: ...
    def draw_effect(self, effect: Effect, pattern: int) -> None: ...

    # The cast.
    def leave_lists(self, symbol: Symbol) -> None: ...
    def play_sound(self, sound: int, pos: Vec) -> None: ...
    def flash(self, pos: Vec) -> None: ...
    def request_skill(self, caster: Symbol, target: Handle, skill: int, option: int) -> None: ...
    def explode(self, pos: Vec, speed: Vec, size: EeFloat, kind: int) -> None: ...
    def smoke(self, pos: Vec, speed: Vec, size: EeFloat, life: int, kind: int, grow: int, fade: int) -> None: ...


def construct(symbol: Symbol, entry: Entry, rows: Sequence[Row], engine: Engine) -> None:
    """Sets a new symbol up. That takes 1 draw for its skill, and for a shrine 60 more for its fires."""
    _construct_gimmick(symbol)
    symbol.entry = entry
    symbol.pos = entry.pos
    symbol.dirc = entry.dirc
    symbol.player_pos = engine.to_player(entry.pos)
    symbol.row_id = entry.id
    symbol.row = rows[entry.id]
    symbol.skill = SKILLS[cc_rand(engine.genrand) & 15]

    symbol.light = engine.new_light(kind=4, priority=1, colour=ORANGE)
    symbol.light.fall_off_end = EeFloat(LIGHT_RANGE)
    symbol.light.fall_off_end_squared = EeFloat(LIGHT_RANGE**2)
    if symbol.row_id == SHRINE:
        _construct_shrine(symbol, engine)
    else:
        symbol.light_pos = symbol.pos.raised(LONE_LIGHT_HEIGHT)


def _construct_gimmick(symbol: Symbol) -> None:
    """The game's base classes leave these in every gimmick."""
    symbol.scale = ONE
    symbol.transparency = [ONE, ONE]
    symbol.target = -1
    symbol.unknown_90 = 1
    symbol.visible = True
    symbol.alpha = 128
    symbol.body.masks = [-1, -1]
    symbol.body.radius = ONE
    symbol.body.pos = point(ZERO)


def _construct_shrine(symbol: Symbol, engine: Engine) -> None:
    symbol.light_pos = symbol.pos.raised(SHRINE_LIGHT_HEIGHT)
    body = symbol.body
    body.pos = symbol.pos
    body.radius = symbol.row.width
    body.height = symbol.row.height * 0.5
    body.type_bits = symbol.row.type_bits
    engine.set_hit(body, 1)
    symbol.clump, symbol.anm = engine.new_model("CMP_xgsymbo0", "ANM_xgsymbol")

    for fire in symbol.fires:
        fire.effect = engine.new_effect("EFF_x008")
    symbol.has_fires = True
    for _ in range(HEAD_START):
        _light_fire(symbol, engine)
        _burn_all(symbol, engine, draw=False)


def main(symbol: Symbol, engine: Engine) -> int:
    """Runs one frame. A result other than 0 has the caller delete the symbol."""
    if symbol.frozen:
        return 0
    symbol.player_pos = engine.to_player(symbol.pos)
    symbol.pos = engine.from_player(symbol.player_pos)
    if symbol.row_id == SHRINE:
        return sym_main(symbol, engine)
    return obj_main(symbol, engine)


def sym_main(symbol: Symbol, engine: Engine) -> int:
    """Runs one frame of a shrine, which stays when it is spent."""
    if symbol.initialising:
        symbol.initialising = False
        if symbol.act != WAITING:
            for fire in symbol.fires:
                fire.state = FREE
            _begin_act(symbol, SPENT)
    if symbol.act != SPENT:
        _glow(symbol, engine)

    if symbol.act == WAITING:
        if symbol.count % 2 == 1:
            _light_fire(symbol, engine)
        _wait(symbol)
    elif symbol.act == CASTING:
        _cast_frame(symbol, engine)
        _light_fire(symbol, engine)
        pos, speed = _scatter(symbol, engine, lift=2.0)
        engine.explode(pos, speed, size=EeFloat(1.5), kind=1)

    if symbol.visible:
        symbol.visible = bool(engine.in_view(symbol.pos, VIEW_ANGLE))
    if symbol.visible:
        _draw_shrine(symbol, engine)
    return 0


def _draw_shrine(symbol: Symbol, engine: Engine) -> None:
    """Fires age only here, so where the camera looks changes the sequence of draws."""
    symbol.animation_result = engine.animate(symbol.anm, NORMAL_SPEED)
    engine.place_model(symbol.anm, symbol.pos, symbol.dirc)
    engine.draw_model(symbol)
    engine.set_layer(EFFECT_LAYER)
    _burn_all(symbol, engine, draw=True)
    engine.set_layer(SYSTEM_LAYER)


def obj_main(symbol: Symbol, engine: Engine) -> int:
    """Runs one frame of a symbol that is only a light. It is deleted when it is spent."""
    _glow(symbol, engine)
    if symbol.act == SPENT:
        return 1
    if symbol.act == WAITING:
        _wait(symbol)
    else:
        _cast_frame(symbol, engine)
    if symbol.count % 2 == 0:
        pos, speed = _scatter(symbol, engine, lift=2.5)
        engine.smoke(pos, speed, size=ONE, life=8, kind=204, grow=512, fade=32)
    return 0


def _begin_act(symbol: Symbol, act: int) -> None:
    symbol.act = act
    symbol.count = 0


def _wrap(engine: Engine, pos: Vec) -> Vec:
    """Keeps a point on the player's side of a map that wraps. The round trip loses bits."""
    return engine.from_player(engine.to_player(pos))


def _random_angle(engine: Engine) -> EeFloat:
    return radians(s16(cc_rand(engine.genrand)))


def _glow(symbol: Symbol, engine: Engine) -> None:
    symbol.light.intensity = ONE + cc_rand_f(engine.genrand, FLICKER)
    symbol.light_pos = _wrap(engine, symbol.light_pos)
    symbol.light.pos = symbol.light_pos
    engine.add_light(symbol.light)
    symbol.light_is_on = True


def _wait(symbol: Symbol) -> None:
    symbol.count += 1
    if symbol.affected:
        symbol.affected = False
        if symbol.affect_type == OPENED:
            _begin_act(symbol, CASTING)


def _cast_frame(symbol: Symbol, engine: Engine) -> None:
    frame = symbol.count
    symbol.count += 1
    if frame == 0:
        _cast(symbol, engine)
    elif frame == CAST_FRAMES:
        _begin_act(symbol, SPENT)
        engine.remove_light(symbol.light)  # the game asks first whether it is on, but it has just glowed
        symbol.light_is_on = False


def _cast(symbol: Symbol, engine: Engine) -> None:
    if not symbol.off_lists:
        engine.leave_lists(symbol)
        symbol.off_lists = True
    if symbol.row_id == SHRINE:
        symbol.entry.param[2] = 0
    engine.play_sound(CAST_SOUND, symbol.pos)
    engine.flash(symbol.light_pos)
    engine.request_skill(symbol, symbol.opener, symbol.skill, 0)


def _scatter(symbol: Symbol, engine: Engine, lift: float) -> tuple[Vec, Vec]:
    """Returns the place and the speed of a spark that flies in a random direction."""
    turn = IDENTITY
    for axis in "xyz":
        turn = turned(turn, axis, _random_angle(engine))
    pos = symbol.light_pos.plus(apply(turn, point(SPREAD)))._replace(w=symbol.light_pos.w)
    speed = apply(turn, point(ONE)).raised(lift)
    return pos, speed


def _light_fire(symbol: Symbol, engine: Engine) -> None:
    """Lights a fire in the first free slot. With no slot free, it draws nothing."""
    fire = next((fire for fire in symbol.fires if fire.state == FREE), None)
    if fire is None:
        return
    fire.state = LIT
    _begin_stage(fire, GROWING)
    fire.effect.colour = [0, 0, 0, 0]
    turn = turned(IDENTITY, "z", _random_angle(engine))
    offset = apply(turn, point(ZERO + cc_rand_f(engine.genrand, SPREAD)))
    fire.effect.pos = symbol.light_pos.plus(offset).raised(cc_rand_f(engine.genrand, SPREAD))


def _begin_stage(fire: Fire, stage: int) -> None:
    fire.stage = stage
    fire.count = fire.done = fire.pattern = 0


def _burn_all(symbol: Symbol, engine: Engine, draw: bool) -> None:
    for fire in symbol.fires:
        if fire.state == LIT:
            _burn(fire, engine, draw)


def _burn(fire: Fire, engine: Engine, draw: bool) -> None:
    """Runs one frame of a fire, which plays its pictures twice: growing brighter, and then dimmer."""
    effect = fire.effect
    effect.pos = _wrap(engine, effect.pos).raised(RISE[fire.stage])
    if fire.stage == GROWING:
        if not fire.count:
            effect.scale = [FIRE_SCALE, FIRE_SCALE]
            fire.count = 1
        if fire.done:
            _begin_stage(fire, DYING)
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
    if stage == GROWING:
        return min(part + FADE_STEP, BRIGHTEST)
    if part < FADE_STEP:
        return BRIGHTEST  # as in the game, a fade below 0 jumps to full brightness
    return part - FADE_STEP
