"""Golden Sun: keeping a scene's actors over a battle."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Protocol

WORLD_MAP = 3
SLOTS, PARTY_SLOTS, CAPACITY = 66, 8, 32
LAST_ID, END = 191, 0xFF
WITH_SPRITE = 1


@dataclass
class Sprite:
    animation: int
    flags: int
    priority: int
    shadow_priority: int


@dataclass
class Actor:
    y: int
    ground: int
    kind: int
    sprite: Sprite


@dataclass
class Snapshot:
    slots: list[int]
    actors: list[Actor]
    animations: list[int]
    sprite_flags: list[int]
    priorities: list[int]


@dataclass
class FieldWork:
    mode: int
    actors: Sequence[Actor | None]
    camera: Actor


@dataclass
class Point:
    y: int


class Engine(Protocol):
    def overwrite(self, actor: Actor, saved: Actor) -> None: ...
    def animate(self, actor: Actor, animation: int) -> None: ...
    def set_sprite_flags(self, actor: Actor, flags: int) -> None: ...
    def idle(self, actor: Actor) -> None: ...


def snapshot(work: FieldWork, saved: Snapshot) -> None:
    """ObjectTable_Snapshot. A full list has no terminator, and further actors are lost."""
    slots = work.actors[: PARTY_SLOTS if work.mode == WORLD_MAP else SLOTS]
    present = [(slot, actor) for slot, actor in enumerate(slots) if actor][:CAPACITY]
    saved.slots = [slot for slot, _ in present] + [END] * (CAPACITY - len(present))
    for n, (_, actor) in enumerate(present):
        saved.actors[n] = copy(actor)
        sprite = actor.sprite if actor.kind == WITH_SPRITE else None
        state = (sprite.animation, sprite.flags, sprite.priority) if sprite else (0, 0, 0)
        saved.animations[n], saved.sprite_flags[n], saved.priorities[n] = state


def restore(work: FieldWork, saved: Snapshot, leader: int, focus: Point, engine: Engine) -> None:
    """ObjectTable_Restore. The two calls on the sprite see the old, saved one, and not the live one."""
    for n, slot in enumerate(saved.slots):
        if slot == END:
            return
        actor = work.actors[slot] if slot <= LAST_ID else None
        if actor is None:
            continue
        live = actor.sprite
        engine.overwrite(actor, saved.actors[n])
        if saved.animations[n]:
            engine.animate(actor, saved.animations[n])
        engine.set_sprite_flags(actor, saved.sprite_flags[n])
        live.priority = live.shadow_priority = saved.priorities[n] & 3
        actor.sprite = live
        if slot == leader:
            work.camera.y = work.camera.ground = focus.y = actor.y
            engine.idle(actor)
