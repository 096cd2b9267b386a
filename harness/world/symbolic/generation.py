"""One generation of a symbolic world: its memory, its guards, and the runs of the user's code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...symbolic import Path, current_path, flaw
from ..block import Block
from ..memory import WorldMemory
from ..types import Type
from ..world import BoundWorld
from .access import Access
from .blocks import SymbolicBlock
from .guards import Guard, WorldSite
from .layers import GeneratingLayer, Layer
from .memory import ARENA
from .script import Script
from .sources import Constant, Entries, Guarded, Source, Spot, Variables

MOST_WORK = 30_000
"""The operations on symbolic numbers that one run of an `aim` or a range's function may make."""
MOST_DECISIONS = 400
"""The decisions that one such run may make."""


class CannotFollow(BaseException):
    """The user's code has failed on symbolic numbers, or takes too long. Its own handlers must let this pass."""

    def __init__(self, culprit: str, reason: str) -> None:
        super().__init__(culprit, reason)
        self.culprit = culprit
        self.reason = reason


class _TooMuchWork(BaseException):
    """Ends a run of the user's code."""


class Place(NamedTuple):
    """An offset in an ordinary block of the world that is being generated."""

    block: Block
    offset: int

    def further(self, distance: int) -> Place:
        """Return the place that lies some bytes after this one."""
        return Place(self.block, self.offset + distance)

    def data(self, size: int) -> bytes:
        """Return the ordinary bytes that start here."""
        return bytes(self.block.data[self.offset : self.offset + size])


class Extent(NamedTuple):
    """How far a world has grown at some moment."""

    arena_size: int
    fixed_count: int


class Generation(Access):
    """Holds a symbolic world while it is generated. `plain_code` has the user's code that must run on plain numbers."""

    def __init__(
        self, bound_world: BoundWorld[Any], concrete: WorldMemory, script: Script, plain_code: dict[str, str]
    ) -> None:
        super().__init__(bound_world, concrete)
        self.script = script
        self.variables = Variables()
        self.guards: list[Guard] = []
        """The guards that every path depends on."""
        self.is_plain = False
        """Whether the user's code that is running now is given plain numbers."""
        self.culprit = ""
        """What messages call that code."""
        self.culprits: dict[str, None] = {}
        """The names of the user's code that has run."""
        self.reaching_out = 0
        """How many runs of the user's code may have changed what lies outside the object that they belong to."""
        self._plain_code = plain_code
        self._layers: dict[Block, Layer] = {concrete.heap: self._new_layer(ARENA, concrete.heap)}

    def _new_layer(self, number: int, block: Block) -> GeneratingLayer:
        return GeneratingLayer(number, block, lambda: self.is_plain)

    def layer_over(self, block: Block) -> Layer:
        if block not in self._layers:
            blocks = [*self.concrete.fields, *[fixed for _, fixed in self.concrete.fixed_objects]]
            self._layers[block] = self._new_layer(blocks.index(block), block)
        return self._layers[block]

    def adopt(self, layer: Layer) -> None:
        """Let plans fill a layer that is no part of the world."""
        self._layers[layer.block] = layer

    @property
    def entries(self) -> dict[int, Entries]:
        """The entries of each layer, by its number."""
        return {layer.number: layer.entries for layer in self._layers.values()}

    # Sources.

    def spot(self, place: Place) -> Spot:
        """Return the same place as a source knows it."""
        return Spot(self.layer_over(place.block).number, place.offset)

    def over(self, place: Place) -> tuple[SymbolicBlock, int]:
        """Return the same place as `get` and `set` take it."""
        return self.block_over(place.block), place.offset

    def is_blank(self, type: Type[Any], place: Place) -> bool:
        """Say whether an object's fields are zero in every world, as they are until it is first generated."""
        if not self.layer_over(place.block).is_constant(place.offset, type.size):
            return False
        return not int.from_bytes(place.data(type.size), "little") & type.mask

    def cover(self, type: Type[Any], place: Place, source: Source) -> None:
        """Make a source that of an object's fields."""
        self.layer_over(place.block).cover(source, type.size, hides_all=not type.padded)

    def make_constant(self, type: Type[Any], place: Place) -> None:
        """Note that an object's fields have been given constants."""
        layer = self.layer_over(place.block)
        if not type.padded:
            layer.make_constant(place.offset, type.size)
        elif not layer.is_constant(place.offset, type.size):
            self.cover(type, place, Constant(type, self.spot(place)))

    # Guards.

    @property
    def extent(self) -> Extent:
        """How far the world has grown."""
        return Extent(self.concrete.used, len(self.concrete.fixed_objects))

    def guard(self, guard: Guard | None, place: Place, size: int, since: Extent | None = None) -> None:
        """Make some bytes depend on a guard, and with them all the objects that have been made since some moment."""
        if guard is None:
            return
        stretches = [(place, size)]
        if since is not None:
            stretches.append((Place(self.concrete.heap, since.arena_size), self.concrete.used - since.arena_size))
            fixed_objects = self.concrete.fixed_objects[since.fixed_count :]
            stretches += [(Place(block, 0), type.size) for type, block in fixed_objects]
        for start, length in stretches:
            if length:
                self.layer_over(start.block).cover(Guarded(self.spot(start), guard), length, hides_all=False)

    @contextmanager
    def guarded(self, guard: Guard | None, place: Place, size: int) -> Iterator[None]:
        """Make what the `with` statement generates in some bytes, and all that they lead to, depend on a guard."""
        since = self.extent
        reaching_out = self.reaching_out
        yield
        self.guard(guard, place, size, since)
        if guard and self.reaching_out > reaching_out:
            self.guards.append(guard)

    # The user's code.

    def check_work(self) -> None:
        """End the run of the user's code if it has become too costly to follow."""
        path = current_path()
        if not self.is_plain and (path.work > MOST_WORK or len(path.decisions) > MOST_DECISIONS):
            raise _TooMuchWork

    def run(self, culprit: str, name: str, code: Callable[[], object]) -> Guard | None:
        """Run some of the user's code, and return the guard for all that it may have done, if it needs one.

        `culprit` is what messages call the code, and `name` is that of the place that it is run for.
        """
        self.culprits[culprit] = None
        outer = self.culprit, self.is_plain
        self.culprit, self.is_plain = culprit, culprit in self._plain_code
        try:
            with Path() as path:
                path.site = WorldSite(name)
                if self.is_plain:
                    flaw(f"{culprit} {self._plain_code[culprit]}")
                code()
                self.check_work()
        except _TooMuchWork:
            raise CannotFollow(culprit, "does too much for the solver to follow") from None
        except MemoryError:
            raise
        except Exception as error:
            raise CannotFollow(culprit, f"cannot run on the solver's numbers ({type(error).__name__})") from error
        finally:
            self.culprit, self.is_plain = outer
        return Guard.repeating(name, path) if path.decisions or path.flaws else None
