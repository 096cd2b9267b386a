"""Golden Sun: using Psynergy, the game's magic, outside battle. `psynergy_effects` has what each kind then does."""

from collections.abc import Sequence
from typing import Protocol

WORLD_MAP = 3
NOBODY = -1
TO_NEXT_SCENE = 999

# Abilities.
NOT_ON_THE_WORLD_MAP = 144
RETREAT = 149

RUNNING_OUT = 0x2000
"""The bit of a command that says that a lasting effect has ended."""
EVENT_KEYS = (0x10000005, 5, 0x50000005)
"""A scene can have an event before an effect, one after it, and one that only gives it a target."""
REPLACES_THE_EFFECT = 0x400

# Flags.
RUN_EFFECT = 320
HAS_TARGET = 321
NO_RETREAT = 324
USED = 325
NO_PSYNERGY = 382

# Messages, and the kinds of value that go into them.
TOO_LITTLE_PP = 0x91E
CANNOT_USE = 0x91F
ASK_TO_RETREAT = 0x920
CANNOT_RETREAT = 0x921
UNIT_NAME = 1
ABILITY_NAME = 4


class Ability(Protocol):
    """A row of the table of abilities."""

    cost: int
    kind: int


class Event(Protocol):
    """A scene's own answer to a kind of Psynergy."""

    options: int


class Unit(Protocol):
    """A character in the party."""

    pp: int


class GameState(Protocol):
    """The part of the game's state that lasts from scene to scene."""

    scene: int
    entrance: int
    retreat_scene: int
    retreat_entrance: int
    leader: int


class FieldWork(Protocol):
    """The state of the current scene."""

    exit: int
    mode: int
    casting: int


class Field(Protocol):
    """All that using an ability depends on."""

    flags: set[int]

    @property
    def game(self) -> GameState: ...
    @property
    def work(self) -> FieldWork: ...
    @property
    def units(self) -> Sequence[Unit]: ...


class Engine(Protocol):
    """The rest of the game. The ROM has no symbols, so each name gives only an apparent purpose."""

    # Looking things up.
    def ability_record(self, ability: int) -> Ability: ...
    def find_event(self, key: int, kind: int) -> Event | None: ...
    def find_target(self, actor: int, kind: int) -> int: ...

    # Text. `push_text` gives the next message a value, and `ask` returns 0 for yes.
    def push_text(self, value: int, kind: int) -> None: ...
    def message(self, text: int, style: int) -> None: ...
    def ask(self, style: int) -> int: ...
    def close_text(self) -> None: ...

    # The steps of casting, in the order in which they come.
    def stop_leader(self) -> None: ...
    def run_expiry(self, command: int) -> int: ...
    def add_pp(self, unit: int, change: int) -> None: ...
    def world_begin(self) -> None: ...
    def open_scene(self, ability: int, option: int) -> None: ...
    def set_pair(self, caster: int, target: int) -> None: ...
    def cast_pose(self) -> None: ...
    def run_action(self, event: Event | None, user: int, target: int) -> None: ...
    def targeted(self) -> None: ...
    def untargeted(self) -> None: ...
    def end_pose(self) -> None: ...
    def finish(self) -> None: ...
    def close_scene(self) -> None: ...
    def world_end(self) -> None: ...


def use_psynergy(field: Field, command: int, engine: Engine) -> int:
    """Check that an ability can be used, pay for it and cast it. This is Field_UsePsynergy.

    A command has the ability in bits 0 to 9 and its user in bits 10 to 13. RUNNING_OUT is also the user's top bit,
    so only users 0 to 7 ever pay.
    """
    ability = command & 0x3FF
    user = (command >> 10) & 15
    if user == 15:
        user = 0
    kind = engine.ability_record(ability).kind

    def refuse(message: int) -> int:
        engine.push_text(user, UNIT_NAME)
        engine.push_text(ability, ABILITY_NAME)
        engine.message(message, 1)
        return 0

    engine.stop_leader()
    field.flags.discard(USED)
    if NO_PSYNERGY in field.flags or (field.work.mode == WORLD_MAP and ability == NOT_ON_THE_WORLD_MAP):
        return refuse(CANNOT_USE)
    if ability == RETREAT:
        if NO_RETREAT in field.flags:
            return refuse(CANNOT_RETREAT)
        if not _agrees_to_retreat(engine):
            return 0
        field.game.scene = field.game.retreat_scene
        field.game.entrance = field.game.retreat_entrance
        field.work.exit = TO_NEXT_SCENE
    if command & RUNNING_OUT:
        return engine.run_expiry(command)
    cost = engine.ability_record(ability).cost
    if field.units[user].pp < cost:
        refuse(TOO_LITTLE_PP)
        if ability == RETREAT:
            field.work.exit = 0  # the scene and entrance stay overwritten
        return 0
    engine.add_pp(user, -cost)
    _cast(field, ability, kind, user, engine)
    return 0


def _agrees_to_retreat(engine: Engine) -> bool:
    engine.push_text(RETREAT, ABILITY_NAME)
    engine.message(ASK_TO_RETREAT, 13)
    answer = engine.ask(1)
    engine.close_text()
    return answer == 0


def _cast(field: Field, ability: int, kind: int, user: int, engine: Engine) -> None:
    """Run the effect between the scene's events. Either event may clear the flags that steer what follows."""
    flags = field.flags
    before, after, other = (engine.find_event(key, kind) for key in EVENT_KEYS)
    target = NOBODY
    flags |= {RUN_EFFECT, HAS_TARGET}
    if before or after or other:
        target = engine.find_target(field.game.leader, kind)
        if after and after.options & REPLACES_THE_EFFECT:
            flags -= {RUN_EFFECT, HAS_TARGET}
    else:
        flags.discard(HAS_TARGET)

    if field.work.mode == WORLD_MAP:
        engine.world_begin()
    engine.open_scene(ability, 0)
    field.work.casting = 1
    engine.set_pair(field.game.leader, target)
    engine.cast_pose()
    engine.run_action(before, user, target)
    if RUN_EFFECT in flags:
        if HAS_TARGET in flags:
            engine.targeted()
        else:
            engine.untargeted()
    engine.end_pose()
    engine.run_action(after, user, target)
    if RUN_EFFECT in flags:
        engine.finish()
    flags -= {RUN_EFFECT, HAS_TARGET}
    field.work.casting = 0
    engine.close_scene()
    if field.work.mode == WORLD_MAP:
        engine.world_end()
