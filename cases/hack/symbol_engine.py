"""The engine around ccGimSymbol, as hooks.

The order of the symbol's stores among its calls is not known. That matters only for a callee that reads the symbol,
as three do. The others are given all that they read, and say so with `reads_no_fields`.
"""

import zlib
from typing import cast

from harness import Allocator, Call, data, ee32, out, ptr, ref, s8, s16, s32, skipped, text, u8, u16, u32, unused
from harness.numbers import EeFloat
from port import symbol as port
from port.vectors import IDENTITY, Vec

from .field import Opaque
from .game import vec
from .generators import TwisterCalls
from .symbol_layouts import Anm, Body, Clump, Effect, Light, Symbol
from .symbol_world import Living

OWN_ARGUMENTS = "it reads its arguments and the engine's own state, and nothing leads it to the symbol"
PURE = "it only moves a point to or from the player's frame, and its results are compared where they are stored"
IDLE = "it is not known whether the game calls this, and it decides nothing"


def relative_to_origin(w: Living, pos: Vec) -> Vec:
    """Returns a point as the player's frame has it."""
    origin = w.origin
    return Vec(pos.x - origin.x, pos.y - origin.y, pos.z, pos.w)


def plus_origin(w: Living, pos: Vec) -> Vec:
    """Returns a point of the player's frame as the field has it."""
    origin = w.origin
    return Vec(pos.x + origin.x, pos.y + origin.y, pos.z, pos.w)


class PlayerFrameCalls(TwisterCalls[Living]):
    """The game moves a point either by a function or by a method of the player. The port has only the functions."""

    @skipped("ccTransPosW2P", result=out(vec), pos=data(vec), unlogged=PURE)
    def to_player(self, pos: Vec) -> Vec:
        return relative_to_origin(self.world, pos)

    @skipped("ccTransPosP2W", result=out(vec), pos=data(vec), unlogged=PURE)
    def from_player(self, pos: Vec) -> Vec:
        return plus_origin(self.world, pos)

    W2PPos = Call("W2PPos", player=unused, result=out(vec), pos=data(vec), answer=relative_to_origin, unlogged=PURE)
    P2WPos = Call("P2WPos", player=unused, result=out(vec), pos=data(vec), answer=plus_origin, unlogged=PURE)


class ConstructionCalls(PlayerFrameCalls):
    """What the constructor calls, and the port's three ways of making an object out of those calls."""

    new = Allocator("new", zeroed=True)
    new_array = Allocator("new_array", zeroed=True)

    @skipped("ccLight", light=ref(Light), kind=s16, priority=s8, returns=ptr(Light), reads_no_fields=OWN_ARGUMENTS)
    def construct_light(self, light: Light, kind: int, priority: int) -> Light:
        # The game probably sets the matrix again, inline. With it set here, that changes nothing.
        light.rotation = list(IDENTITY[:3])
        light.pos = IDENTITY[3]
        return light

    @skipped("ccSetColor", result=out(u32[4]), rgb=u32, reads_no_fields=OWN_ARGUMENTS)
    def colour_of(self, rgb: int) -> list[int]:
        return [rgb, 0, 0, 0]

    @skipped("GetChunkAdrsF", stream=unused, chunk=text, returns=u32, reads_no_fields=OWN_ARGUMENTS)
    def find_chunk(self, chunk: str) -> int:
        """Any number that is not 0 will do for a resource, as long as each name has its own."""
        return zlib.crc32(chunk.encode()) | 1 << 30

    @skipped("InitClump", clump=ref(Clump), chunk=u32, reads_no_fields=OWN_ARGUMENTS)
    def load_clump(self, clump: Clump, chunk: int) -> None: ...

    @skipped("ccAnm", anm=ref(Anm), returns=ptr(Anm), reads_no_fields=OWN_ARGUMENTS)
    def construct_anm(self, anm: Anm) -> Anm:
        anm.speed = 256
        return anm

    @skipped("SetAnm", anm=ref(Anm), chunk=u32, reads_no_fields=OWN_ARGUMENTS)
    def load_anm(self, anm: Anm, chunk: int) -> None:
        anm.chunk = chunk

    @skipped("ccEff_Init", effect=ref(Effect), chunk=u32, reads_no_fields=OWN_ARGUMENTS)
    def load_effect(self, effect: Effect, chunk: int) -> None:
        effect.patterns = self.world.patterns

    @skipped("SetHitSW", body=ptr(Body), on=s32, reads_no_fields=OWN_ARGUMENTS)
    def set_hit(self, body: Body, on: int) -> None:
        body.on = on

    ccCoord = Call("ccCoord", coord=u32, returns=u32, answer=lambda w, coord: coord, unlogged=IDLE)
    InitOmniLight = Call("InitOmniLight", unlogged=IDLE)
    ApplyClump = Call("ApplyClump", unlogged=IDLE)
    SetFogSw = Call("SetFogSw", unlogged=IDLE)
    SetShadowSw = Call("SetShadowSw", unlogged=IDLE)
    Duplicate = Call("Duplicate", unlogged=IDLE)
    ccEntryChangeCLUT = Call("ccEntryChangeCLUT", unlogged=IDLE)

    def new_light(self, kind: int, priority: int, colour: int) -> port.Light:
        light = self.construct_light(self.new(Light), kind, priority)
        light.colour = self.colour_of(colour)
        return cast(port.Light, light)

    def new_model(self, clump: str, animation: str) -> tuple[Clump, Anm]:
        parts = self.new(Clump)
        self.load_clump(parts, self.find_chunk(clump))
        anm = self.construct_anm(self.new(Anm))
        self.load_anm(anm, self.find_chunk(animation))
        return parts, anm

    def new_effect(self, name: str) -> port.Effect:
        effect = self.new(Effect)
        self.load_effect(effect, self.find_chunk(name))
        return cast(port.Effect, effect)


class SymbolCalls(ConstructionCalls):
    """All that a symbol calls. These are the calls of each frame, and of the cast."""

    @skipped("AddGrp", group=unused, light=ptr(Light), reads_no_fields=OWN_ARGUMENTS)
    def add_light(self, light: port.Light) -> None:
        self.world.lit = 1

    @skipped("DelGrp", group=unused, light=ptr(Light), reads_no_fields=OWN_ARGUMENTS)
    def remove_light(self, light: port.Light) -> None:
        self.world.lit = 0

    @skipped("ccCheckCameraDeg", pos=data(vec), angle=s16, returns=u8, reads_no_fields=OWN_ARGUMENTS)
    def in_view(self, pos: Vec, angle: int) -> int:
        return 1 - self.world.looking_away

    @skipped("AnimateForward", anm=ref(Anm), speed=u32, returns=s32, reads_no_fields=OWN_ARGUMENTS)
    def animate(self, anm: Anm, speed: int) -> int:
        return self.world.animation_ended

    @skipped("SetMatrix", anm=ref(Anm), pos=data(vec), dirc=data(vec), reads_no_fields=OWN_ARGUMENTS)
    def place_model(self, anm: Anm, pos: Vec, dirc: Vec) -> None: ...

    @skipped("ccChar_Draw", symbol=ref(Symbol))
    def draw_model(self, symbol: port.Symbol) -> None: ...

    @skipped("SetActiveLayer", manager=unused, layer=s32, reads_no_fields=OWN_ARGUMENTS)
    def set_layer(self, layer: int) -> None: ...

    @skipped("ccEff_Draw", effect=ptr(Effect), pattern=u16, reads_no_fields=OWN_ARGUMENTS)
    def draw_effect(self, effect: port.Effect, pattern: int) -> None: ...

    @skipped("ccDeleteCmnd", symbol=ref(Symbol))
    def leave_lists(self, symbol: port.Symbol) -> None: ...

    @skipped("ccSeOn3D", sound=s32, pos=data(vec), reads_no_fields=OWN_ARGUMENTS)
    def play_sound(self, sound: int, pos: Vec) -> None: ...

    @skipped("effUseSymbol", pos=data(vec), reads_no_fields=OWN_ARGUMENTS)
    def flash(self, pos: Vec) -> None: ...

    @skipped("ccItemSkillRequest", caster=ref(Symbol), target=ref(Opaque), skill=s32, option=s32)
    def request_skill(self, caster: port.Symbol, target: Opaque, skill: int, option: int) -> None: ...

    @skipped("ccParticleExplode", pos=data(vec), speed=data(vec), size=ee32, kind=s32, reads_no_fields=OWN_ARGUMENTS)
    def explode(self, pos: Vec, speed: Vec, size: EeFloat, kind: int) -> None: ...

    @skipped(
        "effSmoke",
        pos=data(vec),
        speed=data(vec),
        size=ee32,
        life=s32,
        kind=s32,
        grow=u16,
        fade=u16,
        reads_no_fields=OWN_ARGUMENTS,
    )
    def smoke(self, pos: Vec, speed: Vec, size: EeFloat, life: int, kind: int, grow: int, fade: int) -> None: ...
