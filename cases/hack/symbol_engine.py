"""The engine around ccGimSymbol: its hooks, and the port's way of making objects through them."""

import zlib
from typing import Any

from harness import Allocator, Call, Ignore, data, ee32, out, ptr, ref, s8, s16, s32, text, u8, u16, u32, unused
from port.vectors import Vec

from .field import Opaque
from .game import vec
from .generators import GENRAND
from .symbol_layouts import Anm, Body, Clump, Effect, Light, Symbol


def to_player(w: Any, pos: Vec) -> Vec:
    origin = w.origin
    return Vec(pos.x - origin.x, pos.y - origin.y, pos.z, pos.w)


def from_player(w: Any, pos: Vec) -> Vec:
    origin = w.origin
    return Vec(pos.x + origin.x, pos.y + origin.y, pos.z, pos.w)


def new_anm(w: Any, anm: Anm) -> Anm:
    anm.speed = 256
    return anm


PURE = "it only moves a point to or from the player's frame, and its results are compared where they are kept"
IDLE = "it is not known whether the game calls this, and it decides nothing"
HOOKS = [
    GENRAND,
    Allocator("new", zeroed=True),
    Allocator("new_array", zeroed=True),
    Call("ccTransPosW2P", result=out(vec), pos=data(vec), answer=to_player, unlogged=PURE, name="to_player"),
    Call("ccTransPosP2W", result=out(vec), pos=data(vec), answer=from_player, unlogged=PURE, name="from_player"),
    Call("W2PPos", player=unused, result=out(vec), pos=data(vec), answer=to_player, unlogged=PURE),
    Call("P2WPos", player=unused, result=out(vec), pos=data(vec), answer=from_player, unlogged=PURE),
    # Construction.
    Call("ccLight", light=ref(Light), kind=s16, priority=s8, returns=ptr(Light), answer=lambda w, light, *_: light),
    Call("ccCoord", coord=u32, returns=u32, answer=lambda w, coord: coord, unlogged=IDLE),
    Call("ccSetColor", result=out(u32[4]), rgb=u32, answer=lambda w, rgb: [rgb, 0, 0, 0]),
    Call(
        "GetChunkAdrsF",
        stream=unused,
        chunk=text,
        returns=u32,
        answer=lambda w, chunk: zlib.crc32(chunk.encode()) | 1 << 30,
    ),
    Call("InitClump", clump=ref(Clump), chunk=u32),
    Call("ccAnm", anm=ref(Anm), returns=ptr(Anm), answer=new_anm),
    Call("SetAnm", anm=ref(Anm), chunk=u32, answer=lambda w, anm, chunk: setattr(anm, "chunk", chunk)),
    Call(
        "ccEff_Init", effect=ref(Effect), chunk=u32, answer=lambda w, effect, _: setattr(effect, "patterns", w.patterns)
    ),
    Call("SetHitSW", body=ptr(Body), on=s32, answer=lambda w, body, on: setattr(body, "on", on), name="set_hit"),
    *(
        Call(name, unlogged=IDLE)
        for name in ("InitOmniLight", "ApplyClump", "SetFogSw", "SetShadowSw", "Duplicate", "ccEntryChangeCLUT")
    ),
    # Each frame.
    Call("AddGrp", group=unused, light=ptr(Light), answer=lambda w, _: setattr(w, "lit", 1), name="add_light"),
    Call("DelGrp", group=unused, light=ptr(Light), answer=lambda w, _: setattr(w, "lit", 0), name="remove_light"),
    Call(
        "ccCheckCameraDeg",
        pos=data(vec),
        angle=s16,
        returns=u8,
        answer=lambda w, *_: 1 - w.looking_away,
        name="in_view",
    ),
    Call(
        "AnimateForward", anm=ref(Anm), speed=u32, returns=s32, answer=lambda w, *_: w.animation_ended, name="animate"
    ),
    Call("SetMatrix", anm=ref(Anm), pos=data(vec), dirc=data(vec), name="place_model"),
    Call("ccChar_Draw", symbol=ref(Symbol), name="draw_model"),
    Call("SetActiveLayer", manager=unused, layer=s32, name="set_layer"),
    Call("ccEff_Draw", effect=ptr(Effect), pattern=u16, name="draw_effect"),
    # The cast.
    Call("ccDeleteCmnd", symbol=ref(Symbol), name="leave_lists"),
    Call("ccSeOn3D", sound=s32, pos=data(vec), name="play_sound"),
    Call("effUseSymbol", pos=data(vec), name="flash"),
    Call("ccItemSkillRequest", caster=ref(Symbol), target=ref(Opaque), skill=s32, option=s32, name="request_skill"),
    Call("ccParticleExplode", pos=data(vec), speed=data(vec), size=ee32, kind=s32, name="explode"),
    Call("effSmoke", pos=data(vec), speed=data(vec), size=ee32, life=s32, kind=s32, grow=u16, fade=u16, name="smoke"),
]


class Engine:
    """The port's engine: the hooks, and three ways of making an object out of them."""

    def __init__(self, calls: Any) -> None:
        self._calls = calls
        vars(self).update(vars(calls))

    def new_light(self, kind: int, priority: int, colour: int) -> Any:
        light = self._calls.ccLight(self._calls.new(Light), kind, priority)
        light.colour = self._calls.ccSetColor(colour)
        return light

    def new_model(self, clump_name: str, animation: str) -> tuple[Any, Any]:
        calls = self._calls
        clump = calls.new(Clump)
        calls.InitClump(clump, calls.GetChunkAdrsF(clump_name))
        anm = calls.ccAnm(calls.new(Anm))
        calls.SetAnm(anm, calls.GetChunkAdrsF(animation))
        return clump, anm

    def new_effect(self, name: str) -> Any:
        effect = self._calls.new(Effect)
        self._calls.ccEff_Init(effect, self._calls.GetChunkAdrsF(name))
        return effect


def _unknown(why: str, *names: str) -> list[Ignore]:
    return [Ignore(name, f"not known: {why}", against="original") for name in names]


UNKNOWN_ON_RETAIL = [
    *_unknown(
        "the order of the constructor's calls",
        "ccLight",
        "ccSetColor",
        "GetChunkAdrsF",
        "InitClump",
        "ccAnm",
        "SetAnm",
        "ccEff_Init",
        "SetHitSW",
    ),
    *_unknown("the size and contents of a clump", "Clump#*"),
    *_unknown("where a fire keeps its effect", "Symbol#*.fires[*].unknown", "Symbol#*.fires[*].effect"),
    *_unknown("whether lighting a fire clears its scale", "Effect#*.scale"),
    *_unknown(
        "the w of a fire or spark",
        "Effect#*.pos.w",
        "ccEff_Draw.effect.pos.w",
        "ccParticleExplode.pos.w",
        "effSmoke.pos.w",
    ),
    *_unknown("the light's colour and range", "Light#*.colour", "Light#*.fall_off_*"),
    *_unknown("whether a light that is on is added again; `lit` is compared", "AddGrp", "DelGrp"),
    *_unknown("the layer and matrix calls around the fires", "SetActiveLayer", "SetMatrix"),
]
