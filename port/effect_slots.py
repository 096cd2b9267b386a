"""Golden Sun: the 24 particles of a Psynergy effect."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from harness.numbers import s16, u8, u16

SLOTS = 24
ONE = 0x10000
NO_GOAL = -0x80000000


@dataclass
class Sprite:
    priority: int
    flags: int


@dataclass
class Slot:
    sprite: Sprite | None
    position: Sequence[int]
    goal: Sequence[int]
    origin: Sequence[int]
    top_speed: int
    acceleration: int
    scales: Sequence[int]
    callback: object
    age: int
    delay: int
    options: Sequence[int]
    moves: int
    drawn: int
    active: int
    phase: int
    layer: int


class Engine(Protocol):
    def clear(self, slot: Slot) -> None: ...
    def random16(self) -> int: ...
    def create_sprite(self, kind: int) -> Sprite | None: ...
    def sprite_animation(self, sprite: Sprite | None, animation: int) -> None: ...
    def run_callback(self, slot: Slot) -> None: ...
    def move_slot(self, slot: Slot) -> None: ...
    def draw_slot(self, slot: Slot) -> None: ...


def init_slot(slot: Slot, kind: int, x: int, z: int, engine: Engine) -> None:
    engine.clear(slot)
    slot.sprite = engine.create_sprite(kind)
    if slot.sprite:
        slot.sprite.priority = slot.sprite.flags = 0
    slot.position, slot.origin, slot.goal = (x, z), (x, z), (NO_GOAL, NO_GOAL)
    slot.top_speed, slot.acceleration, slot.scales = 2 * ONE, ONE, (ONE, ONE)
    slot.options = 1, 1
    slot.moves = slot.drawn = slot.active = 1
    slot.phase, slot.layer = u8(engine.random16()), 4
    engine.sprite_animation(slot.sprite, 1)


def update_slots(slots: Sequence[Slot], engine: Engine) -> None:
    for slot in slots[:SLOTS]:
        if not slot.active:
            continue
        slot.age = u16(slot.age + 1)
        if slot.delay:
            slot.delay = s16(slot.delay - 1)
        elif slot.callback:
            engine.run_callback(slot)
        if not slot.active:  # the callback may have ended it
            continue
        if slot.moves:
            engine.move_slot(slot)
        if slot.drawn:
            engine.draw_slot(slot)
