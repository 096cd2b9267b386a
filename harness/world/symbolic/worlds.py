"""Symbolic worlds as the search uses them: made from a tape or a model, and turned back into a tape."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import copy
from typing import Any, Self

from ...support.junk import Junk
from ...symbolic import Term, flaw
from ..image import WorldImage
from ..memory import WorldMemory
from ..pick import Tape
from ..world import BoundWorld
from .access import OUTSIDE
from .byte_table import ByteTable
from .guards import Guard, WorldSite, deciding_at
from .layers import JunkSource
from .making import Made, Recipe
from .memory import InitialBytes, SymbolicMemory
from .script import Script, SteeredScript
from .sources import Cells, Entries, Replaced, Spot, Variables, declared_bits

Model = Mapping[str, int]
"""Values for variables, by their names."""


class SymbolicWorlds:
    """Makes the symbolic worlds of one bound world.

    `user_code` is entered whenever the user's `aim`, ranges or preconditions are to run on symbolic numbers.
    """

    def __init__(self, bound_world: BoundWorld[Any], user_code: AbstractContextManager[object] | None = None) -> None:
        self.bound_world = bound_world
        self.user_code = user_code or nullcontext()
        self._recipe = Recipe(bound_world, self.user_code)

    def make(self, tape: Tape) -> GeneratedWorld:
        """Return the symbolic world whose values are those of the ordinary world that a fresh tape gives."""
        image = self.bound_world.generate(tape)
        choices = tuple(choice.value for choice in tape.choices)
        return GeneratedWorld(self, image, choices, self._recipe.follow(lambda: Script(choices), lambda _: image))

    def steer(self, earlier: Made, model: Model) -> GeneratedWorld:
        """Return the world that is like an earlier one, except as a model says."""
        results: list[tuple[WorldImage, Tape]] = []

        def ordinary(script: Script) -> WorldImage:
            tape = Tape(0, [choice.value for choice in script.choices])
            results.append((self.bound_world.generate(tape), tape))
            return results[-1][0]

        made = self._recipe.follow(lambda: SteeredScript(earlier.script, earlier.variables, model), ordinary)
        if not made.is_followed:
            ordinary(made.script)
        image, tape = results[-1]
        return GeneratedWorld(self, image, tuple(choice.value for choice in tape.choices), made)

    def ranges(self) -> list[tuple[str, str]]:
        """Return the path of each field and what it may hold, in words. `[]` stands for each element of an array."""
        return list(self._recipe.words())


class SymbolicWorld(ABC):
    """A world whose bytes are formulas of variables. Its variables are made as their bytes are first read."""

    def __init__(self, maker: SymbolicWorlds, initial: InitialBytes, variables: Variables, guards: list[Guard]) -> None:
        self._maker = maker
        self._initial = initial
        self._variables = variables
        self._guards = guards

    @property
    def image(self) -> WorldImage:
        """The ordinary world, which is what the formulas give for `values`."""
        return self._initial.image

    @property
    def values(self) -> dict[str, int]:
        """The value in this world of each variable that has been made."""
        return self._variables.values

    @property
    def constraints(self) -> list[Term]:
        """What those variables must meet, besides their own bounds. Some values always do."""
        return self._variables.constraints

    @abstractmethod
    def steered(self, model: Model) -> SymbolicWorld:
        """Return the world of a model. Variables that it lacks keep their values, and unknown names are ignored."""

    def path_of(self, name: str) -> str | None:
        """Return the path of the field that a variable was made for, or None if it is only a choice."""
        cell = self._variables.cells.get(name)
        if cell is None or cell.spot.layer == OUTSIDE:
            return None
        return self._initial.path_at(cell.spot, cell.domain.type)

    def with_junk(self, junk: Junk) -> Self:
        """Return the same world, with other junk between its fields."""
        other = copy(self)
        other._initial = InitialBytes(self._initial.bound_world, self.image.with_junk(junk), self._initial.entries)
        return other

    def with_pointers_of(self, image: WorldImage) -> Self:
        """Return the same world on a copy of its image in which some pointers lead elsewhere. Do not steer from it."""
        entries = dict(self._initial.entries)
        for placed in image.objects:
            layer, start = self._initial.spot_of(placed)
            for _, offset, pointer in placed.type.pointers if layer in entries else ():
                position = placed.offset + offset
                if pointer.address_in(image.image, position) != pointer.address_in(self.image.image, position):
                    earlier = entries[layer]
                    entries[layer] = earlier.copy(0, len(image.image))
                    entries[layer].fill(start + offset, pointer.size, Replaced(Spot(layer, start + offset), earlier))
        other = copy(self)
        other._initial = InitialBytes(self._initial.bound_world, image, entries)
        return other

    def memory(
        self, concrete: WorldMemory | None = None, junk: JunkSource | None = None, exact_identity: bool = False
    ) -> SymbolicMemory:
        """Return a fresh memory that holds this world, for one side to run on.

        `concrete` is the ordinary memory to keep in step with it. It must have `image` loaded, or a relocated copy.
        """
        if concrete is None:
            concrete = WorldMemory(self.image.outline)
            concrete.load(self.image)
        return SymbolicMemory(self._initial, concrete, junk, exact_identity)

    def begin(self, assume: Mapping[str, Callable[[Any], object]] | None = None) -> str | None:
        """Start the current path with the decisions that the whole world depends on, and with the preconditions.

        Return the name of the first precondition that fails. Its decisions may still lead to worlds that meet it.
        """
        for guard in self._guards:
            guard.record()
        for name, holds in (assume or {}).items():
            if not self._meets(name, holds):
                return name
        return None

    def _meets(self, name: str, holds: Callable[[Any], object]) -> bool:
        bound_world = self._maker.bound_world
        is_met = bool(holds(bound_world.open(self.image)))
        memory = self.memory(bound_world.open(self.image)._world_memory)  # A new one would map another arena.
        try:
            with deciding_at(WorldSite(name)), self._maker.user_code:
                outcome = holds(memory.world)
                with deciding_at(WorldSite(name, required=is_met)):
                    is_followed = bool(outcome) == is_met
        except MemoryError:
            raise
        except Exception:
            is_followed = False
        if not is_followed:
            flaw(f"the precondition {name!r} cannot run on the solver's numbers")
        return is_met


class GeneratedWorld(SymbolicWorld):
    """A symbolic world within the case's ranges. Every world that it is steered to has a tape."""

    def __init__(self, maker: SymbolicWorlds, image: WorldImage, choices: tuple[int, ...], made: Made) -> None:
        super().__init__(maker, InitialBytes(maker.bound_world, image, made.entries), made.variables, made.guards)
        self.choices = choices
        """The choices that generate it."""
        self._made = made

    def steered(self, model: Model) -> GeneratedWorld:
        if not self._made.is_followed:
            return self
        return self._maker.steer(self._made, model)

    def choices_for(self, model: Model) -> tuple[int, ...]:
        """Return the choices that make the ordinary generator give the world of a model."""
        return self.steered(model).choices

    def widened(self) -> WideWorld:
        """Return a world with the same values, in which no range or `aim` limits a number that is not kept."""
        _, kept_bits = self._maker.bound_world.regenerate(Tape(0, self.choices), self.image)
        return WideWorld(self._maker, self.image, kept_bits.image)


class WideWorld(SymbolicWorld):
    """A world of one shape in which each number is a variable of its whole type, unless `kept_bits` marks it.

    It serves to learn whether wider ranges would reach some code. The worlds that it is steered to have no tape.
    """

    def __init__(self, maker: SymbolicWorlds, image: WorldImage, kept_bits: bytes) -> None:
        entries: dict[int, Entries] = {}
        super().__init__(maker, InitialBytes(maker.bound_world, image, entries), Variables(), [])
        self._kept_bits = kept_bits
        for placed, named in zip(image.objects, self._initial.names.blocks, strict=True):
            spot = self._initial.spot_of(placed)
            name = f"{named.name}~{placed.number}"  # A pointer and its target have the same path.
            cells = Cells(self._variables, name, placed.type, spot, image.image[placed.part], kept_bits[placed.part])
            entries.setdefault(spot.layer, ByteTable()).fill(spot.offset, placed.type.size, cells)

    def steered(self, model: Model) -> WideWorld:
        image = bytearray(self.image.image)
        for name, cell in self._variables.cells.items():
            placed = self._initial.object_at(cell.spot)
            if placed and name in model:
                start = placed.offset + cell.spot.offset - self._initial.spot_of(placed).offset
                new = cell.domain.bytes_of(cell.domain.nearest(model[name]))
                for position, (byte, mask) in enumerate(zip(new, declared_bits(cell.domain.type), strict=True), start):
                    image[position] = image[position] & ~mask | byte
        return WideWorld(self._maker, self.image.with_image(image, self.image.junk), self._kept_bits)
