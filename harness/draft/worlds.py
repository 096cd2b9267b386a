"""Makes worlds that are like those of the drafted case: each input keeps to its rule, and callees change nothing."""

from __future__ import annotations

import struct
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..platforms.base import Platform
from ..sweep.draws import Draws, mix
from ..sweep.inputs import Input, Source
from ..sweep.shape import Use
from ..sweep.territory import SLOTS, slot_pointer
from ..sweep.world import DemandWorld
from .model import ANSWERS, SMALL
from .rules import Rule, Rules

_DEEPEST_LINK = 4
"""From this depth on, each pointer that may be null is null."""
_DEEPEST_POINTER = 9
_NULL_EVERY = 5


@dataclass(frozen=True)
class Recipe:
    """Says how to make a world. It stays of use when the rules change, since it yields to them."""

    seed: int = 0
    is_tame: bool = True
    """Whether the seed gives only small numbers."""
    fill: int | None = None
    """The value of every number, in place of the seed's."""
    by_rule: Mapping[Rule, int] = field(default_factory=dict)
    by_input: Mapping[Input, int] = field(default_factory=dict)
    """For a pointer, these two say only whether it is null."""
    forced: Mapping[Rule, int] = field(default_factory=dict)
    """Values that are tried although their rules may not allow them."""
    copies: Mapping[Input, Input] = field(default_factory=dict)
    """Elements that hold what an earlier one does, so that a loop over them goes on."""

    def with_rules(self, values: Mapping[Rule, int]) -> Recipe:
        """Return the same recipe, in which all the inputs of these rules have one value each."""
        return replace(self, by_rule={**self.by_rule, **values})

    def with_input(self, input: Input, value: int) -> Recipe:
        """Return the same recipe, with another value for one input."""
        return replace(self, by_input={**self.by_input, input: value})

    def forcing(self, values: Mapping[Rule, int]) -> Recipe:
        """Return the same recipe, with values that overrule all else."""
        return replace(self, forced={**self.forced, **values})


class CaseWorld(DemandWorld):
    """The world of a recipe, under the rules as they are now."""

    def __init__(self, platform: Platform, rules: Rules, recipe: Recipe) -> None:
        self._rules = rules
        self._recipe = recipe
        self._seed_draws = Draws(rules.shape, recipe.seed)
        self._chosen: dict[Input, int] = {}
        self._slots_used = 0
        # Where inputs overlap the later one wins, so those come last that can least afford to change.
        inputs = sorted(rules.memory, key=self._strictness)
        given = {each: self.value(each) for each in (*recipe.copies, *inputs) if self._is_in_reach(each)}
        super().__init__(platform, rules.shape, None, given)

    def _strictness(self, input: Input) -> int:
        rule = self._rules.of(input)
        return 2 * rule.is_pointer + (rule.values is not None or input in self._rules.ends)

    def _is_in_reach(self, input: Input) -> bool:
        base = input.base
        if base is None:
            return True
        return self._rules.of(base).use is Use.POINTER and self._is_in_reach(base) and self.value(base) != 0

    def value(self, input: Input) -> int:
        value = self._chosen.get(input)
        if value is None:
            plain = self._rules.plain(input)
            value = self._chosen[input] = self._choose(input) if plain == input else self.value(plain)
        return value

    def _choose(self, input: Input) -> int:
        recipe, rules = self._recipe, self._rules
        if input in rules.ends:
            return rules.ends[input]
        if input in recipe.copies and input not in recipe.by_input:
            return self.value(recipe.copies[input])
        rule = rules.of(input)
        count = ANSWERS[rule.use is Use.POINTER]
        if input.source is Source.ANSWER and input.turn > count:
            if rule.runs_out and rule not in recipe.forced:
                return 0 if rule.is_pointer else (input.turn - 1) % 2
            return self.value(input._replace(turn=(input.turn - 1) % count + 1))
        wanted = recipe.by_input.get(input, recipe.by_rule.get(rule))
        if rule.is_pointer:
            return self._pointer(input, rule, wanted)
        value = self._number(input, rule, recipe.fill if wanted is None else wanted)
        if rule.size < input.size and rule not in recipe.forced:
            sign = 1 << 8 * rule.size - 1
            value = (value % (2 * sign) ^ sign) - sign
        return value % (1 << 8 * input.size)

    def _pointer(self, input: Input, rule: Rule, wanted: int | None) -> int:
        recipe, shape = self._recipe, self._rules.shape
        if wanted is None and recipe.fill is None:
            wanted = mix(recipe.seed << 32 ^ shape.role_and_salt(input)[1]) % _NULL_EVERY
        if rule.may_be_null and (wanted == 0 or input.depth >= _DEEPEST_LINK):
            return 0
        if rule.use is Use.CODE:
            return shape.target(rule.first, Use.CODE)
        if input.depth >= _DEEPEST_POINTER or self._slots_used == SLOTS - 1:
            return 0
        self._slots_used += 1
        return slot_pointer(self._slots_used)

    def _number(self, input: Input, rule: Rule, wanted: int | None) -> int:
        recipe = self._recipe
        is_float = rule.use is Use.FLOAT and input.size in (4, 8)
        if rule in recipe.forced:
            value = recipe.forced[rule]
        elif rule.values is not None:
            allowed = sorted(rule.values)
            if wanted is None:
                wanted = allowed[self._seed_draws.value(input) % len(allowed)]
            value = max((each for each in allowed if each <= wanted % (1 << 8 * rule.size)), default=allowed[0])
        elif wanted is None:
            value = self._seed_draws.value(input)
            if not recipe.is_tame:
                return value or int(rule.is_nonzero)
            value = value % (SMALL + 1) or int(rule.is_nonzero)
        else:
            value = wanted % (1 << 8 * input.size) or int(rule.is_nonzero)
        if is_float and 0 <= value <= SMALL:
            return int.from_bytes(struct.pack(">f" if input.size == 4 else ">d", value))
        return value
