"""effDungeonEntrance, which starts the swirl of particles at a dungeon's entrance."""

from harness import (
    ZERO,
    Allocator,
    Calls,
    Routine,
    Struct,
    World,
    array,
    at,
    case,
    given,
    ints,
    ptr,
    ref,
    s16,
    s32,
    skipped,
)
from port import gimmick

from .game import ALWAYS_EXEMPT, GAME, READ, vec


class GeneratorRow(Struct, size=0x38):
    """A row of the table of particle generators, which is only passed on."""


class ParticleGenerator(Struct, size=0x100):
    """The game's ccParticleGenerator."""

    switch = at(0x20, ptr(s32))
    colour = at(0x2C, s16)
    pos = at(0x60, vec)


class Entrance(World):
    """The routine's arguments, and the table."""

    pos = given(ptr(vec))
    switch = given(ptr(s32))
    kind = given(s32, ints(0, 3))
    rows = at("particleGeneratorTbl", array(GeneratorRow, 240), ZERO)


class ParticleCalls(Calls[Entrance]):
    """The game's particle system."""

    new = Allocator("new")

    @skipped(
        "constructParticleGenerator", this=ref(ParticleGenerator), row=ref(GeneratorRow), returns=ptr(ParticleGenerator)
    )
    def construct(self, this: ParticleGenerator, row: GeneratorRow) -> ParticleGenerator:
        this.colour = -1  # as the real constructor leaves it
        return this

    @skipped("startParticleGenerator", generator=ptr(ParticleGenerator))
    def start(self, generator: ParticleGenerator) -> None: ...

    def new_generator(self, row: int) -> ParticleGenerator:
        """Does what `new ccParticleGenerator(row)` does in the game."""
        return self.construct(self.new(ParticleGenerator), self.world.rows[row])


@case(
    GAME,
    Entrance,
    Routine("effDungeonEntrance", "pos", "switch", "kind", returns=None),
    hooks=ParticleCalls,
    exempt=ALWAYS_EXEMPT,
    worlds=500,
    notes=[READ, "Not known: the order of its stores, its result, a failed allocation, and kinds outside 0 to 3."],
)
def eff_dungeon_entrance(w: Entrance, calls: ParticleCalls) -> None:
    """The particles of a dungeon's entrance."""
    gimmick.eff_dungeon_entrance(calls, w.pos[0], w.switch, w.kind)
