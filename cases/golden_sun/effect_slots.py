"""The particles of a Psynergy effect: starting one, and a frame of them all."""

from types import SimpleNamespace
from typing import Any

from harness import (
    NOISE,
    ZERO,
    Foreign,
    Pick,
    Routine,
    Struct,
    World,
    array,
    at,
    bits,
    case,
    chance,
    given,
    ints,
    maybe,
    one_of,
    ptr,
    ref,
    s16,
    s32,
    u8,
    u16,
    u32,
)
from port import effect_slots

from .callees import ADDRESSES, callee
from .encounter import RANDOM16, Drawing
from .game import GAME
from .ranges import ANY_S16

CALLBACKS = {ADDRESSES[name]: name for name in ("callback", "last_callback")}
SWITCH = one_of(0, 1, ints(0, 255), weights=(1, 2, 1))


class Sprite(Struct, size=0x40):
    priority = at(0x09, bits(2, 2))
    flags = at(0x26, u8)


class Running(Struct, size=0x48):
    callback = at(0x34, u32, one_of(0, *CALLBACKS))
    age = at(0x38, u16)
    delay = at(0x3A, s16, one_of(0, ints(-1, 2), ANY_S16, weights=(2, 1, 1)))
    moves = at(0x43, u8, SWITCH)
    drawn = at(0x44, u8, SWITCH)
    active = at(0x45, u8, SWITCH)


class Slot(Running, rest=NOISE):
    sprite = at(0x00, ptr(Sprite), Foreign(0x02000000))
    position = at(0x04, s32[2])
    goal = at(0x0C, s32[2])
    origin = at(0x14, s32[2])
    top_speed = at(0x20, s32)
    acceleration = at(0x24, s32)
    scales = at(0x28, s32[2])
    options = at(0x41, u8[2])
    phase = at(0x46, u8)
    layer = at(0x47, u8)


class Starting(Drawing):
    slot = given(ptr(Slot))
    kind = given(s32)
    x = given(s32)
    z = given(s32)
    sprite = given(ptr(Sprite), maybe(0.9))


@case(
    GAME,
    Starting,
    Routine("EffectSlot_Init", "slot", "kind", "x", "z", returns=None),
    hooks=[
        RANDOM16,
        callee("create_sprite", "kind", returns=ptr(Sprite), answer=lambda w, _: w.sprite),
        callee("sprite_animation", sprite=ptr(Sprite), animation=s32),
    ],
    worlds=300,
)
def init_effect_slot(w: Any, calls: Any) -> None:
    """Starting one particle."""
    effect_slots.init_slot(w.slot, w.kind, w.x, w.z, SimpleNamespace(**vars(calls), clear=Slot.clear))


class EffectScene(Struct, size=0x760):
    slots = at(0x58, array(Running, 25), ZERO)  # one more than there are, which must be ignored


class Animating(World):
    moving_ends = given(u8, chance(0.2))
    effect = at(0x03001F30, ptr(EffectScene))

    def aim(self, pick: Pick) -> None:
        for _ in pick.repeat(1, 6):
            self.effect.slots[pick.integer(0, 24)].randomize(pick)


def end(w: Animating, slot: Running) -> None:
    slot.active = 0


def move(w: Animating, slot: Running) -> None:
    if w.moving_ends:
        end(w, slot)


@case(
    GAME,
    Animating,
    Routine("EffectSlots_Update", returns=None),
    hooks=[
        callee("callback", slot=ptr(Running)),
        callee("last_callback", slot=ptr(Running), answer=end),
        callee("move_slot", slot=ref(Running), answer=move),
        callee("draw_slot", slot=ref(Running)),
    ],
    worlds=500,
)
def update_effect_slots(w: Any, calls: Any) -> None:
    """One frame of all 24 particles."""
    engine = SimpleNamespace(**vars(calls), run_callback=lambda slot: getattr(calls, CALLBACKS[slot.callback])(slot))
    effect_slots.update_slots(w.effect.slots, engine)
