"""Golden Sun: the 24 particles of a Psynergy effect. Each has a slot."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

from harness.numbers import s16, u8, u16

SLOTS = 24
ONE = 0x10000
"""Positions, speeds and scales have 16 bits of fraction."""
NO_GOAL = -0x80000000


class Sprite(Protocol):
    """How a particle is drawn."""

    priority: int
    flags: int


S = TypeVar("S", bound=Sprite)


class RunningSlot(Protocol):
    """What each frame needs to know of a particle."""

    callback: int
    """Stands for the routine that steers the particle, or is 0."""
    age: int
    delay: int
    """The callback waits until this has counted down to 0."""
    moves: int
    drawn: int
    active: int


class Slot(RunningSlot, Protocol[S]):
    """A whole particle. Each pair is an x and a z."""

    sprite: S | None
    position: list[int]
    goal: list[int]
    origin: list[int]
    top_speed: int
    acceleration: int
    scales: list[int]
    options: list[int]
    phase: int
    layer: int

    def clear(self) -> None:
        """Set every field to 0."""


class Sprites(Protocol[S]):
    """What starting a particle needs from the rest of the game."""

    def random16(self) -> int:
        """Draw from the field's generator."""

    def create_sprite(self, kind: int) -> S | None:
        """Return a new sprite, or None if there is no room for one."""

    def sprite_animation(self, sprite: S | None, animation: int) -> None:
        """Start an animation."""


class Engine(Protocol):
    """What a frame needs from the rest of the game."""

    def run_callback(self, slot: RunningSlot) -> None:
        """Run the routine that the slot's `callback` stands for."""

    def move_slot(self, slot: RunningSlot) -> None:
        """Move a particle toward its goal."""

    def draw_slot(self, slot: RunningSlot) -> None:
        """Draw a particle."""


def init_slot(slot: Slot[S], kind: int, x: int, z: int, sprites: Sprites[S]) -> None:
    """Start a particle at a place. This is EffectSlot_Init."""
    slot.clear()
    sprite = sprites.create_sprite(kind)
    slot.sprite = sprite
    if sprite is not None:
        sprite.priority = sprite.flags = 0
    slot.position = [x, z]
    slot.origin = [x, z]
    slot.goal = [NO_GOAL, NO_GOAL]
    slot.top_speed = 2 * ONE
    slot.acceleration = ONE
    slot.scales = [ONE, ONE]
    slot.options = [1, 1]
    slot.moves = slot.drawn = slot.active = 1
    slot.phase = u8(sprites.random16())
    slot.layer = 4
    sprites.sprite_animation(sprite, 1)


def update_slots(slots: Sequence[RunningSlot], engine: Engine) -> None:
    """Run one frame of every active particle. This is EffectSlots_Update."""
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
