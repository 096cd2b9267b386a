"""Golden Sun: keeping a scene's actors over a battle."""

from typing import Any, Protocol, Self, TypeVar

WORLD_MAP = 3
SLOTS = 66
PARTY_SLOTS = 8
CAPACITY = 32
LAST_ID = 191
END = 0xFF
WITH_SPRITE = 1
"""The kind of actor that has a sprite of its own."""


class Sprite(Protocol):
    """How an actor is drawn."""

    animation: int
    flags: int
    priority: int
    shadow_priority: int


S = TypeVar("S", bound=Sprite)


class Actor(Protocol[S]):
    """A character or an object in a scene. It has more fields, which are only ever copied."""

    y: int
    ground: int
    kind: int
    sprite: S

    def overwrite(self, other: Self) -> None:
        """Take all the values of another actor."""


AnyActor = Actor[Any]
A = TypeVar("A", bound=AnyActor)


class Snapshot(Protocol[A]):
    """The saved actors. Each list has one entry for each of them."""

    slots: list[int]
    actors: list[A]
    animations: list[int]
    sprite_flags: list[int]
    priorities: list[int]


class FieldWork(Protocol[A]):
    """The state of the current scene."""

    mode: int
    actors: list[A | None]
    camera: A


class Point(Protocol):
    """The place that the camera looks at."""

    y: int


class Engine(Protocol):
    """The rest of the game."""

    def animate(self, actor: AnyActor, animation: int) -> None:
        """Start an animation on the sprite that the actor holds."""

    def set_sprite_flags(self, actor: AnyActor, flags: int) -> None:
        """Set the flags of the sprite that the actor holds."""

    def idle(self, actor: AnyActor) -> None:
        """Make an actor stand still."""


def snapshot(work: FieldWork[A], saved: Snapshot[A]) -> None:
    """Save the actors. A full list has no terminator, and further actors are lost. This is ObjectTable_Snapshot."""
    slots = PARTY_SLOTS if work.mode == WORLD_MAP else SLOTS
    count = 0
    for slot, actor in enumerate(work.actors[:slots]):
        if actor is None or count == CAPACITY:
            continue
        saved.slots[count] = slot
        saved.actors[count].overwrite(actor)
        if actor.kind == WITH_SPRITE:
            saved.animations[count] = actor.sprite.animation
            saved.sprite_flags[count] = actor.sprite.flags
            saved.priorities[count] = actor.sprite.priority
        else:
            saved.animations[count] = saved.sprite_flags[count] = saved.priorities[count] = 0
        count += 1
    saved.slots[count:] = [END] * (CAPACITY - count)


def restore(work: FieldWork[A], saved: Snapshot[A], leader: int, focus: Point, engine: Engine) -> None:
    """Put the saved actors back. This is ObjectTable_Restore."""
    for n, slot in enumerate(saved.slots):
        if slot == END:
            return
        actor = work.actors[slot] if slot <= LAST_ID else None
        if actor is None:
            continue
        live: Sprite = actor.sprite
        actor.overwrite(saved.actors[n])
        # These two calls see the sprite from before the battle, and not the live one.
        if saved.animations[n]:
            engine.animate(actor, saved.animations[n])
        engine.set_sprite_flags(actor, saved.sprite_flags[n])
        live.priority = live.shadow_priority = saved.priorities[n] & 3
        actor.sprite = live
        if slot == leader:
            work.camera.y = work.camera.ground = focus.y = actor.y
            engine.idle(actor)
