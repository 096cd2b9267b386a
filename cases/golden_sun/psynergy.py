"""Field_UsePsynergy, and the dispatch of its sixteen kinds."""

from typing import Any

from harness import (
    ZERO,
    Pick,
    Routine,
    Struct,
    Unreached,
    World,
    array,
    at,
    case,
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
    unused,
)
from port import psynergy

from .callees import answered, bare, callee
from .game import GAME, ONLY_SLOTS, ONLY_THE_PARTY
from .ranges import ANY_S16, ANY_S32, MEMBER, MODE, game_flags, mostly

ACTOR = mostly(ints(-1, 2), ints(-1, 65), 3)
EFFECT_FLAGS = psynergy.RUN_EFFECT, psynergy.HAS_TARGET


class Ability(Struct, size=16):
    cost = at(0x9, u8)
    kind = at(0xC, u8)


class Event(Struct, size=12):
    options = at(4, u16)


class Unit(Struct, size=332):
    pp = at(0x3A, s16)


class GameState(Struct, size=0x250):
    scene = at(0x1C0, s16)
    entrance = at(0x1C2, s16)
    leader = at(0x1F4, s32, MEMBER)
    retreat_scene = at(0x240, s16)
    retreat_entrance = at(0x242, s16)
    paused_actor = at(0x24A, s16, ACTOR)


class FieldWork(Struct, size=0xCCC):
    exit = at(0x170, s16)
    mode = at(0x19E, s16, MODE)
    reveal_active = at(0xCB8, s16, one_of(0, 0x100, ANY_S16))
    casting = at(0xCC6, u8)


class Answers(Struct):
    ask = given(s32, mostly(0, ANY_S32, 3))
    run_expiry = given(s32)
    find_target = given(s32, ACTOR)
    filter_target = given(s32, ACTOR)
    find_talk_event = given(s32, one_of(0, ANY_S32))


class Casting(World):
    answers = given(Answers)
    game = at(0x02000240, GameState)
    work = at(0x03001EBC, ptr(FieldWork))


class Using(Casting):
    command = given(s32, ZERO)
    record = given(ptr(Ability))
    events = given(array(ptr(Event), 3), maybe(0.4))
    action_clears = given(u8[2], mostly(0, ints(0, 3), 1))
    """For each of the two actions, a bit for each of the EFFECT_FLAGS that it clears."""
    actions_run = given(u8, 0)
    flags = game_flags({320: 0.3, 321: 0.3, 324: 0.25, 325: 0.5, 382: 0.08})
    units = at(0x02000500, array(Unit, 8))

    def aim(self, pick: Pick) -> None:
        ability = pick.choice((pick.integer(0, 0x3FF), 149, 144), weights=(4, 4, 1))
        user = MEMBER(pick)
        self.command = pick.integer(-2, 1) << 14 | pick.chance(0.25) << 13 | user << 10 | ability
        if pick.chance(0.8):
            self.units[user].pp = self.record.cost + pick.integer(-1, 2)


def find_event(w: Using, key: int, kind: int) -> Event | None:
    return dict(zip((0x10000005, 5, 0x50000005), w.events, strict=True)).get(key)


def run_action(w: Using, *_: object) -> None:
    for bit, flag in enumerate(EFFECT_FLAGS):
        if w.action_clears[w.actions_run % 2] >> bit & 1:
            w.flags.discard(flag)
    w.actions_run += 1


def state(w: Using, *_: object) -> tuple[int, ...]:
    """What is set only for the time of a call."""
    return w.work.casting, *(flag in w.flags for flag in EFFECT_FLAGS)


FIND_TARGET, SET_PAIR = answered("find_target", "actor", "kind"), callee("set_pair", "caster", "target")


@case(
    GAME,
    Using,
    Routine("Field_UsePsynergy", "command", returns=s32),
    hooks=[
        callee("ability_record", "ability", returns=ptr(Ability), answer=lambda w, _: w.record),
        callee("find_event", "key", "kind", found=unused, returns=ptr(Event), answer=find_event),
        callee("run_action", event=ref(Event), user=s32, target=s32, answer=run_action, sees=state),
        answered("ask", "style"),
        answered("run_expiry", "command"),
        FIND_TARGET,
        SET_PAIR,
        callee("push_text", "value", "kind"),
        callee("message", "text", "style"),
        callee("add_pp", "unit", "change"),
        callee("open_scene", "ability", "option"),
        *bare("stop_leader close_text world_begin world_end close_scene cast_pose end_pose targeted untargeted finish"),
    ],
    exempt=[
        ONLY_SLOTS,
        ONLY_THE_PARTY,
        Unreached(
            "Field_UsePsynergy+0x124", "taken", code="8843c3946fb6", why="users past 7 have the bit for running out"
        ),
    ],
    worlds=1000,
)
def use_psynergy(w: Any, calls: Any) -> int:
    """Using an ability in the field, from the checks and its cost to the end of its effect."""
    return psynergy.use_psynergy(w, w.command, calls)


class Actor(Struct, size=0x70):
    frozen = at(0x5B, u8)


class EffectScene(Struct, size=0x24):
    target_actor = at(0x14, ptr(Actor))
    caster = at(0x18, s16)
    target = at(0x1A, s16, ACTOR)
    kind = at(0x1E, s16, one_of(ints(0, 8), ints(9, 17), 2, 9, ANY_S16, weights=(4, 4, 2, 2, 1)))
    enabled = at(0x20, u8)


class Dispatching(Casting):
    effect = at(0x03001F30, ptr(EffectScene))


def paused(w: Dispatching, *_: int) -> tuple[int, ...]:
    return w.game.paused_actor, w.effect.target_actor.frozen


AIMED = "move ply force douse frost lift carry growth catch whirlwind"
EFFECTS = [
    *bare(AIMED),
    *(callee(f"{name}_on", "target") for name in AIMED.split()),
    *bare("reveal cloak retreat avoid halt end_reveal end_cloak end_avoid"),
    *(callee(name, "actor", sees=paused) for name in ("resume", "pause", "halt_on")),
    callee("mind_read", "caster", "target", sees=paused),
    callee("end_mind_read", sees=paused),
    answered("filter_target", "actor"),
    answered("find_talk_event", "actor"),
    FIND_TARGET,
    SET_PAIR,
]


@case(GAME, Dispatching, Routine("BattleFx_Run", returns=None), hooks=EFFECTS, worlds=500)
def psynergy_untargeted(w: Any, calls: Any) -> None:
    """The effect of each kind of Psynergy, with nothing to aim at."""
    psynergy.untargeted(w, calls)


@case(GAME, Dispatching, Routine("BattleFx_DispatchRequestKind", returns=None), hooks=EFFECTS, worlds=500)
def psynergy_targeted(w: Any, calls: Any) -> None:
    """The effect of each kind of Psynergy on a target."""
    psynergy.targeted(w, calls)


@case(GAME, Dispatching, Routine("Psynergy_Finish", returns=None), hooks=EFFECTS, worlds=300)
def psynergy_finish(w: Any, calls: Any) -> None:
    """What follows an effect: only Mind Read has anything to undo."""
    psynergy.finish(w, calls)


@case(GAME, Dispatching, Routine("Psynergy_Expire", returns=None), hooks=EFFECTS, worlds=300)
def psynergy_expire(w: Any, calls: Any) -> None:
    """The end of a lasting effect."""
    psynergy.expire(w, calls)
