"""The particles of a Psynergy effect: starting one, and a frame of them all."""

from typing import cast

from harness import (
    NOISE,
    ZERO,
    Calls,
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
    skipped,
    u8,
    u16,
    u32,
)
from port import effect_slots
from port.effect_slots import RunningSlot

from .encounter import Drawing, RandomCalls
from .game import GAME
from .ranges import ANY_S16

# The game calls these through a pointer, so a world can put them anywhere.
CALLBACK = 0x02008131
LAST_CALLBACK = 0x02008141

SWITCH = one_of(0, 1, ints(0, 255), weights=(1, 2, 1))


class Sprite(Struct, size=0x40):
    """How a particle is drawn."""

    priority = at(0x09, bits(2, 2))
    flags = at(0x26, u8)


class Running(Struct, size=0x48):
    """The fields of a particle that each frame uses."""

    callback = at(0x34, u32, one_of(0, CALLBACK, LAST_CALLBACK))
    age = at(0x38, u16)
    delay = at(0x3A, s16, one_of(0, ints(-1, 2), ANY_S16, weights=(2, 1, 1)))
    moves = at(0x43, u8, SWITCH)
    drawn = at(0x44, u8, SWITCH)
    active = at(0x45, u8, SWITCH)


class Slot(Running, rest=NOISE):
    """A whole particle. Its other bytes are noise, which the routine must clear."""

    # It starts as a stale pointer, which the routine overwrites and the port never reads.
    sprite = cast(Sprite | None, at(0x00, ptr(Sprite), Foreign(0x02000000)))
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
    """A particle starts. `sprite` is what the game can make for it."""

    slot = given(ptr(Slot))
    kind = given(s32)
    x = given(s32)
    z = given(s32)
    sprite = given(ptr(Sprite), maybe(0.9))


class SpriteCalls(RandomCalls[Starting]):
    """The callees of starting a particle."""

    @skipped(0x0800BC71, kind=s32, returns=ptr(Sprite))
    def create_sprite(self, kind: int) -> Sprite | None:
        return self.world.sprite

    @skipped(0x0800BA31, sprite=ptr(Sprite), animation=s32)
    def sprite_animation(self, sprite: Sprite | None, animation: int) -> None: ...


@case(GAME, Starting, Routine("EffectSlot_Init", "slot", "kind", "x", "z", returns=None), hooks=SpriteCalls, worlds=300)
def init_effect_slot(w: Starting, calls: SpriteCalls) -> None:
    """Starting one particle."""
    effect_slots.init_slot(w.slot, w.kind, w.x, w.z, calls)


class EffectScene(Struct, size=0x760):
    """The effect that is being cast."""

    slots = at(0x58, array(Running, 25), ZERO)  # one more than there are, which must be ignored


class Animating(World):
    """A frame of an effect. With `moving_ends`, a particle that moves reaches its goal and ends."""

    moving_ends = given(u8, chance(0.2))
    effect = at(0x03001F30, ptr(EffectScene))

    def aim(self, pick: Pick) -> None:
        """Fill a few of the slots."""
        for _ in pick.repeat(1, 6):
            self.effect.slots[pick.integer(0, 24)].randomize(pick)


class SlotCalls(Calls[Animating]):
    """The callees of a frame. Two of them can end a particle."""

    @skipped(CALLBACK, slot=ptr(Running))
    def callback(self, slot: RunningSlot) -> None: ...

    @skipped(LAST_CALLBACK, slot=ptr(Running))
    def last_callback(self, slot: RunningSlot) -> None:
        slot.active = 0

    @skipped(0x0809B8F5, slot=ref(Running))
    def move_slot(self, slot: RunningSlot) -> None:
        if self.world.moving_ends:
            slot.active = 0

    @skipped(0x0809B86D, slot=ref(Running))
    def draw_slot(self, slot: RunningSlot) -> None: ...

    def run_callback(self, slot: RunningSlot) -> None:
        """Call the hook whose address the slot holds. This method is no hook itself."""
        if slot.callback == LAST_CALLBACK:
            self.last_callback(slot)
        else:
            self.callback(slot)


@case(GAME, Animating, Routine("EffectSlots_Update", returns=None), hooks=SlotCalls, worlds=500)
def update_effect_slots(w: Animating, calls: SlotCalls) -> None:
    """One frame of all 24 particles."""
    effect_slots.update_slots(w.effect.slots, calls)
