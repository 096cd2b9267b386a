"""Golden Sun's field Psynergy: using an ability, and handing its kind to the effect that performs it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.numbers import s16

WORLD_MAP, NOBODY = 3, -1
NOT_ON_THE_WORLD_MAP, RETREAT = 144, 149
RUNNING_OUT = 0x2000
TO_NEXT_SCENE = 999
EVENT_KEYS = (0x10000005, 5, 0x50000005)
REPLACES_THE_EFFECT = 0x400

# Flags.
RUN_EFFECT, HAS_TARGET, NO_RETREAT, USED, NO_PSYNERGY = 320, 321, 324, 325, 382

MIND_READ, HALT = 2, 9
AIMED = {
    1: "move",
    3: "ply",
    4: "force",
    5: "douse",
    6: "frost",
    7: "lift",
    11: "carry",
    12: "growth",
    13: "catch",
    14: "whirlwind",
}
UNAIMED = {8: "reveal", 10: "cloak", 15: "retreat", 16: "avoid"}
LASTING = {8: "end_reveal", 10: "end_cloak", 16: "end_avoid"}


@dataclass
class Ability:
    cost: int
    kind: int


@dataclass
class Event:
    options: int


@dataclass
class Unit:
    pp: int


@dataclass
class Actor:
    frozen: int


@dataclass
class GameState:
    scene: int
    entrance: int
    retreat_scene: int
    retreat_entrance: int
    leader: int
    paused_actor: int


@dataclass
class FieldWork:
    exit: int
    mode: int
    casting: int
    reveal_active: int


@dataclass
class EffectScene:
    target_actor: Actor
    caster: int
    target: int
    kind: int
    enabled: int


@dataclass
class Field:
    flags: set[int]
    game: GameState
    work: FieldWork
    units: Sequence[Unit]
    effect: EffectScene


class Engine(Protocol):
    """The rest of the game."""

    def ability_record(self, ability: int) -> Ability: ...
    def find_event(self, key: int, kind: int) -> Event | None: ...
    def __getattr__(self, routine: str) -> Callable[..., int]: ...


def use_psynergy(field: Field, command: int, engine: Engine) -> int:
    """Field_UsePsynergy. RUNNING_OUT is also the user's top bit, so only users 0 to 7 ever pay."""
    game, work, flags = field.game, field.work, field.flags
    ability, user = command & 0x3FF, (command >> 10 & 15) % 15
    kind = engine.ability_record(ability).kind

    def refuse(message: int) -> int:
        engine.push_text(user, 1)
        engine.push_text(ability, 4)
        engine.message(message, 1)
        return 0

    engine.stop_leader()
    flags.discard(USED)
    if NO_PSYNERGY in flags or (work.mode == WORLD_MAP and ability == NOT_ON_THE_WORLD_MAP):
        return refuse(0x91F)
    if ability == RETREAT:
        if NO_RETREAT in flags:
            return refuse(0x921)
        engine.push_text(RETREAT, 4)
        engine.message(0x920, 13)
        declined = engine.ask(1)
        engine.close_text()
        if declined:
            return 0
        game.scene, game.entrance, work.exit = game.retreat_scene, game.retreat_entrance, TO_NEXT_SCENE
    if command & RUNNING_OUT:
        return engine.run_expiry(command)
    cost = engine.ability_record(ability).cost
    if field.units[user].pp < cost:
        refuse(0x91E)
        if ability == RETREAT:
            work.exit = 0  # the scene and entrance stay overwritten
        return 0
    engine.add_pp(user, -cost)
    _cast(field, ability, kind, user, engine)
    return 0


def _cast(field: Field, ability: int, kind: int, user: int, engine: Engine) -> None:
    flags, work, target = field.flags, field.work, NOBODY
    before, after, other = (engine.find_event(key, kind) for key in EVENT_KEYS)
    flags |= {RUN_EFFECT, HAS_TARGET}
    if before or after or other:
        target = engine.find_target(field.game.leader, kind)
        if after and after.options & REPLACES_THE_EFFECT:
            flags -= {RUN_EFFECT, HAS_TARGET}
    else:
        flags.discard(HAS_TARGET)
    if work.mode == WORLD_MAP:
        engine.world_begin()
    engine.open_scene(ability, 0)
    work.casting = 1
    engine.set_pair(field.game.leader, target)
    engine.cast_pose()
    engine.run_action(before, user, target)
    if RUN_EFFECT in flags:
        (engine.targeted if HAS_TARGET in flags else engine.untargeted)()
    engine.end_pose()
    engine.run_action(after, user, target)
    if RUN_EFFECT in flags:
        engine.finish()
    flags -= {RUN_EFFECT, HAS_TARGET}
    work.casting = 0
    engine.close_scene()
    if work.mode == WORLD_MAP:
        engine.world_end()


def untargeted(field: Field, engine: Engine) -> None:
    """BattleFx_Run, which is field code whatever its name."""
    game, effect = field.game, field.effect
    if effect.kind == MIND_READ:
        _end_reveal(field, engine)
        engine.mind_read(effect.caster, effect.target)
    elif effect.kind == HALT:
        _resume(game, engine)
        target = engine.filter_target(engine.find_target(game.leader, HALT))
        if engine.find_talk_event(target):
            engine.set_pair(game.leader, target)
            engine.halt_on(target)
            engine.pause(target)
            game.paused_actor = s16(target)
        else:
            engine.halt()
    elif name := (AIMED | UNAIMED).get(effect.kind):
        getattr(engine, name)()


def targeted(field: Field, engine: Engine) -> None:
    """BattleFx_DispatchRequestKind."""
    game, effect = field.game, field.effect
    effect.enabled = 0
    if effect.kind == MIND_READ:
        _end_reveal(field, engine)
        if effect.target != game.paused_actor:
            effect.target_actor.frozen = 1
        engine.mind_read(effect.caster, effect.target)
    elif effect.kind == HALT:
        _resume(game, engine)
        engine.pause(effect.target)
        game.paused_actor = effect.target
        engine.halt_on(effect.target)
    elif effect.kind in AIMED:
        getattr(engine, f"{AIMED[effect.kind]}_on")(effect.target)
    elif effect.kind in UNAIMED:
        getattr(engine, UNAIMED[effect.kind])()


def finish(field: Field, engine: Engine) -> None:
    if field.effect.kind == MIND_READ:
        engine.end_mind_read()
        if field.effect.target != field.game.paused_actor:
            field.effect.target_actor.frozen = 0


def expire(field: Field, engine: Engine) -> None:
    if field.effect.kind in LASTING:
        getattr(engine, LASTING[field.effect.kind])()


def _end_reveal(field: Field, engine: Engine) -> None:
    if field.work.reveal_active:
        engine.end_reveal()


def _resume(game: GameState, engine: Engine) -> None:
    if game.paused_actor != NOBODY:
        engine.resume(game.paused_actor)
        game.paused_actor = NOBODY
