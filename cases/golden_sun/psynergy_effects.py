"""The routines that hand each kind of field Psynergy to its effect."""

from harness import Routine, Struct, at, case, ints, one_of, ptr, s16, s32, skipped, u8
from port import psynergy_effects

from .game import GAME
from .psynergy import ACTOR, Casting, TargetCalls
from .ranges import ANY_S16


class Actor(Struct, size=0x70):
    """A character or an object in a scene."""

    frozen = at(0x5B, u8)


class EffectScene(Struct, size=0x24):
    """The effect that is being cast."""

    target_actor = at(0x14, ptr(Actor))
    caster = at(0x18, s16)
    target = at(0x1A, s16, ACTOR)
    kind = at(0x1E, s16, one_of(ints(0, 8), ints(9, 17), 2, 9, ANY_S16, weights=(4, 4, 2, 2, 1)))
    enabled = at(0x20, u8)


class Dispatching(Casting):
    """An effect is about to play, or has played."""

    effect = at(0x03001F30, ptr(EffectScene))


def paused(w: Dispatching, *_: int) -> tuple[int, ...]:
    """Return who is stopped at the time of a call, so that every world compares it."""
    return w.game.paused_actor, w.effect.target_actor.frozen


class EffectCalls(TargetCalls[Dispatching]):
    """The effects themselves, and the callees that Halt needs."""

    @skipped(0x0809802D)
    def move(self) -> None: ...

    @skipped(0x08097C3D, target=s32)
    def move_on(self, target: int) -> None: ...

    @skipped(0x080994D1)
    def ply(self) -> None: ...

    @skipped(0x080994C1, target=s32)
    def ply_on(self, target: int) -> None: ...

    @skipped(0x08098CD9)
    def force(self) -> None: ...

    @skipped(0x08098CCD, target=s32)
    def force_on(self, target: int) -> None: ...

    @skipped(0x080999F1)
    def douse(self) -> None: ...

    @skipped(0x080999E5, target=s32)
    def douse_on(self, target: int) -> None: ...

    @skipped(0x08099161)
    def frost(self) -> None: ...

    @skipped(0x08099129, target=s32)
    def frost_on(self, target: int) -> None: ...

    @skipped(0x08098955)
    def lift(self) -> None: ...

    @skipped(0x08098849, target=s32)
    def lift_on(self, target: int) -> None: ...

    @skipped(0x0809A295)
    def carry(self) -> None: ...

    @skipped(0x08099DA5, target=s32)
    def carry_on(self, target: int) -> None: ...

    @skipped(0x080985FD)
    def growth(self) -> None: ...

    @skipped(0x080985A9, target=s32)
    def growth_on(self, target: int) -> None: ...

    @skipped(0x0809AE65)
    def catch(self) -> None: ...

    @skipped(0x0809AE59, target=s32)
    def catch_on(self, target: int) -> None: ...

    @skipped(0x0809A8C5)
    def whirlwind(self) -> None: ...

    @skipped(0x0809A8B9, target=s32)
    def whirlwind_on(self, target: int) -> None: ...

    @skipped(0x080983A1)
    def reveal(self) -> None: ...

    @skipped(0x08099839)
    def cloak(self) -> None: ...

    @skipped(0x0809B209)
    def retreat(self) -> None: ...

    @skipped(0x0809B699)
    def avoid(self) -> None: ...

    @skipped(0x0809ABB5)
    def halt(self) -> None: ...

    @skipped(0x080984C1)
    def end_reveal(self) -> None: ...

    @skipped(0x08099739)
    def end_cloak(self) -> None: ...

    @skipped(0x0809B649)
    def end_avoid(self) -> None: ...

    @skipped(0x0809ADE9, actor=s32, sees=paused)
    def resume(self, actor: int) -> None: ...

    @skipped(0x0809AD91, actor=s32, sees=paused)
    def pause(self, actor: int) -> None: ...

    @skipped(0x0809AB99, actor=s32, sees=paused)
    def halt_on(self, actor: int) -> None: ...

    @skipped(0x08097541, caster=s32, target=s32, sees=paused)
    def mind_read(self, caster: int, target: int) -> None: ...

    @skipped(0x08097609, sees=paused)
    def end_mind_read(self) -> None: ...

    @skipped(0x0809AE3D, actor=s32, returns=s32)
    def filter_target(self, actor: int) -> int:
        return self.world.answers.filter_target

    @skipped(0x0808D5A5, actor=s32, returns=s32)
    def find_talk_event(self, actor: int) -> int:
        return self.world.answers.find_talk_event


@case(GAME, Dispatching, Routine("BattleFx_Run", returns=None), hooks=EffectCalls, worlds=500)
def psynergy_untargeted(w: Dispatching, calls: EffectCalls) -> None:
    """The effect of each kind of Psynergy, with nothing to aim at."""
    psynergy_effects.untargeted(w, calls)


@case(GAME, Dispatching, Routine("BattleFx_DispatchRequestKind", returns=None), hooks=EffectCalls, worlds=500)
def psynergy_targeted(w: Dispatching, calls: EffectCalls) -> None:
    """The effect of each kind of Psynergy on a target."""
    psynergy_effects.targeted(w, calls)


@case(GAME, Dispatching, Routine("Psynergy_Finish", returns=None), hooks=EffectCalls, worlds=300)
def psynergy_finish(w: Dispatching, calls: EffectCalls) -> None:
    """What follows an effect: only Mind Read has anything to undo."""
    psynergy_effects.finish(w, calls)


@case(GAME, Dispatching, Routine("Psynergy_Expire", returns=None), hooks=EffectCalls, worlds=300)
def psynergy_expire(w: Dispatching, calls: EffectCalls) -> None:
    """The end of a lasting effect."""
    psynergy_effects.expire(w, calls)
