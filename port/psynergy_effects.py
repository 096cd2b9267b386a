"""Golden Sun: handing each of the sixteen kinds of field Psynergy to the routine that performs it."""

from collections.abc import Callable
from enum import IntEnum
from typing import Protocol

from harness.numbers import s16

NOBODY = -1


class Kind(IntEnum):
    """What an ability does in the field. Any other number does nothing."""

    MOVE = 1
    MIND_READ = 2
    PLY = 3
    FORCE = 4
    DOUSE = 5
    FROST = 6
    LIFT = 7
    REVEAL = 8
    HALT = 9
    CLOAK = 10
    CARRY = 11
    GROWTH = 12
    CATCH = 13
    WHIRLWIND = 14
    RETREAT = 15
    AVOID = 16


class Actor(Protocol):
    """A character or an object in a scene."""

    frozen: int


class GameState(Protocol):
    """The part of the game's state that lasts from scene to scene."""

    leader: int
    paused_actor: int
    """The actor that Halt has stopped, or NOBODY."""


class FieldWork(Protocol):
    """The state of the current scene."""

    reveal_active: int


class EffectScene(Protocol):
    """The effect that is being cast."""

    caster: int
    target: int
    kind: int
    enabled: int

    @property
    def target_actor(self) -> Actor: ...


class Field(Protocol):
    """All that an effect depends on."""

    @property
    def game(self) -> GameState: ...
    @property
    def work(self) -> FieldWork: ...
    @property
    def effect(self) -> EffectScene: ...


class Effects(Protocol):
    """The rest of the game. The ROM has no symbols, so each name gives only an apparent purpose."""

    # Effects that play with nothing to aim at.
    def move(self) -> None: ...
    def ply(self) -> None: ...
    def force(self) -> None: ...
    def douse(self) -> None: ...
    def frost(self) -> None: ...
    def lift(self) -> None: ...
    def carry(self) -> None: ...
    def growth(self) -> None: ...
    def catch(self) -> None: ...
    def whirlwind(self) -> None: ...
    def halt(self) -> None: ...

    # The same effects on an actor.
    def move_on(self, target: int) -> None: ...
    def ply_on(self, target: int) -> None: ...
    def force_on(self, target: int) -> None: ...
    def douse_on(self, target: int) -> None: ...
    def frost_on(self, target: int) -> None: ...
    def lift_on(self, target: int) -> None: ...
    def carry_on(self, target: int) -> None: ...
    def growth_on(self, target: int) -> None: ...
    def catch_on(self, target: int) -> None: ...
    def whirlwind_on(self, target: int) -> None: ...
    def halt_on(self, actor: int) -> None: ...

    # Effects that have one form only, and the ends of those that last.
    def reveal(self) -> None: ...
    def cloak(self) -> None: ...
    def retreat(self) -> None: ...
    def avoid(self) -> None: ...
    def mind_read(self, caster: int, target: int) -> None: ...
    def end_reveal(self) -> None: ...
    def end_cloak(self) -> None: ...
    def end_avoid(self) -> None: ...
    def end_mind_read(self) -> None: ...

    # Finding and stopping Halt's target.
    def find_target(self, actor: int, kind: int) -> int: ...
    def filter_target(self, actor: int) -> int: ...
    def find_talk_event(self, actor: int) -> int: ...
    def set_pair(self, caster: int, target: int) -> None: ...
    def pause(self, actor: int) -> None: ...
    def resume(self, actor: int) -> None: ...


def untargeted(field: Field, effects: Effects) -> None:
    """Play the effect with nothing to aim at. This is BattleFx_Run, which is field code in spite of its name."""
    effect = field.effect
    routines: dict[int, Callable[[], None]] = {
        Kind.MOVE: effects.move,
        Kind.PLY: effects.ply,
        Kind.FORCE: effects.force,
        Kind.DOUSE: effects.douse,
        Kind.FROST: effects.frost,
        Kind.LIFT: effects.lift,
        Kind.CARRY: effects.carry,
        Kind.GROWTH: effects.growth,
        Kind.CATCH: effects.catch,
        Kind.WHIRLWIND: effects.whirlwind,
    }
    if effect.kind == Kind.MIND_READ:
        _end_reveal(field, effects)
        effects.mind_read(effect.caster, effect.target)
    elif effect.kind == Kind.HALT:
        _halt_whoever_is_ahead(field.game, effects)
    elif effect.kind in routines:
        routines[effect.kind]()
    else:
        _play_without_aim(effect.kind, effects)


def targeted(field: Field, effects: Effects) -> None:
    """Play the effect on its target. This is BattleFx_DispatchRequestKind."""
    game, effect = field.game, field.effect
    routines: dict[int, Callable[[int], None]] = {
        Kind.MOVE: effects.move_on,
        Kind.PLY: effects.ply_on,
        Kind.FORCE: effects.force_on,
        Kind.DOUSE: effects.douse_on,
        Kind.FROST: effects.frost_on,
        Kind.LIFT: effects.lift_on,
        Kind.CARRY: effects.carry_on,
        Kind.GROWTH: effects.growth_on,
        Kind.CATCH: effects.catch_on,
        Kind.WHIRLWIND: effects.whirlwind_on,
    }
    effect.enabled = 0
    if effect.kind == Kind.MIND_READ:
        _end_reveal(field, effects)
        if effect.target != game.paused_actor:
            effect.target_actor.frozen = 1
        effects.mind_read(effect.caster, effect.target)
    elif effect.kind == Kind.HALT:
        _resume(game, effects)
        effects.pause(effect.target)
        game.paused_actor = effect.target
        effects.halt_on(effect.target)
    elif effect.kind in routines:
        routines[effect.kind](effect.target)
    else:
        _play_without_aim(effect.kind, effects)


def finish(field: Field, effects: Effects) -> None:
    """Undo what the effect did for its own time. Only Mind Read has anything to undo."""
    if field.effect.kind == Kind.MIND_READ:
        effects.end_mind_read()
        if field.effect.target != field.game.paused_actor:
            field.effect.target_actor.frozen = 0


def expire(field: Field, effects: Effects) -> None:
    """End a lasting effect that has run out."""
    match field.effect.kind:
        case Kind.REVEAL:
            effects.end_reveal()
        case Kind.CLOAK:
            effects.end_cloak()
        case Kind.AVOID:
            effects.end_avoid()


def _play_without_aim(kind: int, effects: Effects) -> None:
    """Play the kinds that are the same with a target and without one."""
    match kind:
        case Kind.REVEAL:
            effects.reveal()
        case Kind.CLOAK:
            effects.cloak()
        case Kind.RETREAT:
            effects.retreat()
        case Kind.AVOID:
            effects.avoid()


def _halt_whoever_is_ahead(game: GameState, effects: Effects) -> None:
    _resume(game, effects)
    target = effects.filter_target(effects.find_target(game.leader, Kind.HALT))
    if not effects.find_talk_event(target):
        effects.halt()
        return
    effects.set_pair(game.leader, target)
    effects.halt_on(target)
    effects.pause(target)  # after the effect, where `targeted` pauses before it
    game.paused_actor = s16(target)


def _end_reveal(field: Field, effects: Effects) -> None:
    if field.work.reveal_active:
        effects.end_reveal()


def _resume(game: GameState, effects: Effects) -> None:
    if game.paused_actor != NOBODY:
        effects.resume(game.paused_actor)
        game.paused_actor = NOBODY
