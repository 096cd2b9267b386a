"""The cases of field.c."""

from typing import Any

from harness import Calls, Routine, World, at, f32, floats, given, ints, ptr, s32, u32

from ..entry import Port, entry
from ..layouts import Body, Box, Camera
from ..ports import field
from .system import DIVIDE, SoundCalls


class OverlapsWorld(World):
    a = given(ptr(Box))
    b = given(ptr(Box))


@entry(OverlapsWorld, Routine("Overlaps", "a", "b", returns=s32), field.overlaps)
def overlaps(port: Port, w: OverlapsWorld, calls: Calls[OverlapsWorld]) -> Any:
    return port(w.a, w.b)


class StepBodyWorld(World):
    body = given(ptr(Body))
    ground = given(s32, ints(0, 1024))


@entry(StepBodyWorld, Routine("StepBody", "body", "ground", returns=None), field.step_body, hooks=SoundCalls)
def step_body(port: Port, w: StepBodyWorld, calls: SoundCalls) -> Any:
    return port(w.body, w.ground, calls.play_sound)


class EaseWorld(World):
    start = given(s32, ints(-1024, 1024))
    end = given(s32, ints(-1024, 1024))
    frame = given(s32, ints(0, 240))
    duration = given(s32, ints(0, 240))


@entry(EaseWorld, Routine("Ease", "start", "end", "frame", "duration", returns=s32), field.ease, gba_helpers=[DIVIDE])
def ease(port: Port, w: EaseWorld, calls: Calls[EaseWorld]) -> Any:
    return port(w.start, w.end, w.frame, w.duration)


class FollowPlayerWorld(World):
    camera = at("gCamera", Camera)
    x = given(s32, ints(0, 4095))
    map_width = given(s32, ints(160, 4096))


@entry(FollowPlayerWorld, Routine("FollowPlayer", "x", "map_width", returns=None), field.follow_player)
def follow_player(port: Port, w: FollowPlayerWorld, calls: Calls[FollowPlayerWorld]) -> Any:
    return port(w.camera, w.x, w.map_width)


class SineScaleWorld(World):
    angle = given(u32, ints(0, 0xFFFF))
    radius = given(s32, ints(0, 255))


@entry(SineScaleWorld, Routine("SineScale", "angle", "radius", returns=s32), field.sine_scale)
def sine_scale(port: Port, w: SineScaleWorld, calls: Calls[SineScaleWorld]) -> Any:
    return port(w.angle, w.radius)


class FacingWorld(World):
    dx = given(s32, ints(-1024, 1024))
    dy = given(s32, ints(-1024, 1024))
    current = given(s32, ints(0, 7))


@entry(FacingWorld, Routine("Facing", "dx", "dy", "current", returns=s32), field.facing)
def facing(port: Port, w: FacingWorld, calls: Calls[FacingWorld]) -> Any:
    return port(w.dx, w.dy, w.current)


class BlendWorld(World):
    top = given(u32, ints(0, 0x7FFF))
    bottom = given(u32, ints(0, 0x7FFF))
    top_weight = given(u32, ints(0, 16))
    bottom_weight = given(u32, ints(0, 16))


@entry(BlendWorld, Routine("Blend", "top", "bottom", "top_weight", "bottom_weight", returns=u32), field.blend)
def blend(port: Port, w: BlendWorld, calls: Calls[BlendWorld]) -> Any:
    return port(w.top, w.bottom, w.top_weight, w.bottom_weight)


class ApproachWorld(World):
    value = given(f32, floats(-1000, 1000))
    target = given(f32, floats(-1000, 1000))
    limit = given(f32, floats(0.5, 50))


@entry(
    ApproachWorld,
    Routine("Approach", "value", "target", "limit", returns=f32),
    field.approach,
    gba_helpers=["__aeabi_fsub", "__aeabi_fadd", "__aeabi_fmul", "__aeabi_fcmpgt", "__aeabi_fcmplt"],
    uses_floats=True,
)
def approach(port: Port, w: ApproachWorld, calls: Calls[ApproachWorld]) -> Any:
    return port(w.value, w.target, w.limit)


class InEarshotWorld(World):
    dx = given(f32, floats(-500, 500))
    dz = given(f32, floats(-500, 500))
    radius = given(f32, floats(1, 500))


@entry(
    InEarshotWorld,
    Routine("InEarshot", "dx", "dz", "radius", returns=s32),
    field.in_earshot,
    gba_helpers=["__aeabi_fadd", "__aeabi_fmul", "__aeabi_fcmple"],
    uses_floats=True,
)
def in_earshot(port: Port, w: InEarshotWorld, calls: Calls[InEarshotWorld]) -> Any:
    return port(w.dx, w.dz, w.radius)


class FallDamageWorld(World):
    height = given(f32, floats(0, 50))
    max_hp = given(s32, ints(1, 9999))


@entry(
    FallDamageWorld,
    Routine("FallDamage", "height", "max_hp", returns=s32),
    field.fall_damage,
    gba_helpers=["__aeabi_fsub", "__aeabi_fmul", "__aeabi_fcmplt", "__aeabi_fcmpge", "__aeabi_i2f", "__aeabi_f2iz"],
    uses_floats=True,
)
def fall_damage(port: Port, w: FallDamageWorld, calls: Calls[FallDamageWorld]) -> Any:
    return port(w.height, w.max_hp)
