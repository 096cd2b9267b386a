"""Makes a world's symbolic bytes by the plans of its fields, and falls back if the user's code fails on them."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property, partial
from typing import Any, NamedTuple

from ...support.errors import DoesNotFit, InputError
from ...symbolic import Number, flaw
from ..fields import aim_of
from ..image import WorldImage
from ..memory import WorldMemory
from ..types import Type
from ..world import BoundWorld, World
from .access import OUTSIDE
from .blocks import SymbolicBlock
from .generation import CannotFollow, Place
from .guards import Guard
from .leaf_plans import AnyBytes
from .picks import SymbolicPick
from .plan import Maker, Plan, Words
from .plans import Fields, plan_for
from .script import Script
from .sources import Entries, Variables

_MOST_PLANS = 256


class Made(NamedTuple):
    """What a generation leaves behind."""

    script: Script
    variables: Variables
    entries: dict[int, Entries]
    guards: list[Guard]
    """The guards that every path depends on."""
    is_followed: bool = True
    """If this is false, every byte is a constant, and the script may have been played only in part."""


class Recipe:
    """The plans for one bound world. `user_code` is entered while they run."""

    def __init__(self, bound_world: BoundWorld[Any], user_code: AbstractContextManager[object]) -> None:
        self._user_code = user_code
        self.bound_world = bound_world
        self.has_aim = aim_of(bound_world.cls) is not World.aim
        self._plans: dict[tuple[Type[Any], int], tuple[Plan, object]] = {}

    @cached_property
    def fields(self) -> Fields:
        """The plans of the world's fields."""
        return Fields(self.bound_world.cls.__name__, self.bound_world.fields)

    def plan(self, type: Type[Any], values: object) -> Plan:
        """Return the plan for an object that an `aim` generates."""
        key = type, id(values)
        if key not in self._plans:
            if len(self._plans) > _MOST_PLANS:  # An `aim` may make a new range each time.
                self._plans.clear()
            self._plans[key] = plan_for(type, values, f"a new {type}"), values  # Holding the range keeps its id.
        return self._plans[key][0]

    def words(self) -> Words:
        """Describe the ranges of all the fields."""
        yield from self.fields.words("", ())
        if self.has_aim:
            title = self.bound_world.cls.__name__
            yield title, f"then changed by {title}.aim"

    def follow(self, new_script: Callable[[], Script], ordinary: Callable[[Script], WorldImage]) -> Made:
        """Generate a world from a script, which may be needed several times over.

        `ordinary` gives the ordinary world for a script that has been played. The user's code is run on plain numbers
        if that is the only way to get the same world.
        """
        plain_code: dict[str, str] = {}
        while True:
            memory, names = self.bound_world.start_generating()
            maker = _WorldMaker(self, memory, new_script(), plain_code)
            try:
                with self._user_code:
                    maker.generate(names)
            except CannotFollow as failure:
                trouble = {failure.culprit: failure.reason}
            except (DoesNotFit, InputError):  # The ordinary generator will say what is wrong with these choices.
                trouble = {}
            else:
                ours = memory.freeze()
                theirs = ordinary(maker.script)
                if (ours.head, ours.heap) == (theirs.head, theirs.heap):
                    return Made(maker.script, maker.variables, maker.entries, maker.guards)
                trouble = dict.fromkeys(maker.culprits, "may act otherwise on the solver's numbers")
            if trouble.keys() <= plain_code.keys():
                reason = f"{' and '.join(trouble) or 'the world'} cannot be followed, so no field was varied"
                return Made(maker.script, Variables(), {}, [Guard("world", partial(flaw, reason))], is_followed=False)
            plain_code = trouble | plain_code


class _WorldMaker(Maker):
    """Generates one world by a recipe."""

    def __init__(self, recipe: Recipe, memory: WorldMemory, script: Script, plain_code: dict[str, str]) -> None:
        super().__init__(recipe.bound_world, memory, script, plain_code)
        self._recipe = recipe

    def generate(self, names: Sequence[str]) -> None:
        """Fill the fields that have these names, and then run the world's `aim`."""
        blocks = zip(self.bound_world.fields, self.concrete.fields, strict=True)
        self._recipe.fields.fill(self, names, {name: Place(block, 0) for name, block in blocks}, "")
        if self._recipe.has_aim:
            cls = self.bound_world.cls
            guard = self.run(f"{cls.__name__}.aim", "aim", self.with_pick("aim", partial(aim_of(cls), self.world)))
            if guard:
                self.guards.append(guard)

    def with_pick(self, scope: str, code: Callable[[SymbolicPick], object]) -> Callable[[], object]:
        return lambda: code(SymbolicPick(self, scope, sys._getframe()))

    def generate_at(self, name: str, type: Type[Any], block: SymbolicBlock, offset: int) -> None:
        """Generate a struct that is there already."""
        block = block.pinned()
        if block.layer.number == OUTSIDE:
            self.adopt(block.layer)
        self._recipe.plan(type, None).fill(self, Place(block.layer.block, block.start + offset), name)

    def generate_new(self, name: str, type: Type[Any], values: object) -> Any:
        """Generate one more object in the arena, and return it as a port sees it."""
        bound = type.in_format(self.concrete.format)
        place = Place(self.concrete.heap, self.concrete.allocate(bound, bound.blank_with_gap))
        self._recipe.plan(bound, values).fill(self, place, name)
        return self.get(bound, *self.over(place))

    def noise(self, name: str, type: Type[Any], is_plain: bool) -> Sequence[Number]:
        """Return the bytes of an object of noise that is no part of the world."""
        block = self.outside(bytes(type.size))
        self.adopt(block.layer)
        AnyBytes(type).fill(self, Place(block.layer.block, 0), name)
        return bytes(block.layer.block.data) if is_plain else block.load_bytes(0, type.size)
