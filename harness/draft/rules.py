"""The *rules* of a survey, which say what values the drafted case will give each input.

A sweep may drop any world in which the routine goes astray. A case may not, so it needs limits that always hold.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from ..sweep.inputs import Input, Source
from ..sweep.shape import Shape, Use
from .model import ANSWERS, SMALL, Origin

_MOST_INPUTS_IN_MEMORY = 1500


@dataclass(eq=False)
class Rule:
    """What some inputs may hold. Those that one instruction loads share a rule, as the elements of an array must."""

    first: Input
    use: Use
    is_declared: bool
    """Whether its use comes from a known type."""
    size: int
    """How many bytes of its inputs count. Only an argument may have room for more."""
    values: frozenset[int] | None = None
    """The only values that it may take, as unsigned numbers. For a float, they are its values and not its bits."""
    refused: set[int] = field(default_factory=set)
    """Values that have been taken out of `values`, and must not come back."""
    is_nonzero: bool = False
    """Whether it must not be 0, which for a pointer is null."""
    is_surely_number: bool = False
    """Whether it has been taken for a pointer once, and that was wrong."""
    is_tested: bool = False
    """Whether a decision has depended on it."""
    offset_target: int | None = None
    """If it is an *offset pointer*, which holds only the low half of an address: the address that it is given."""

    @property
    def is_pointer(self) -> bool:
        """Whether it points at data or at code."""
        return self.use in (Use.POINTER, Use.CODE)

    @property
    def may_be_null(self) -> bool:
        """Whether it is a pointer that the routine tests, and never follows while it is null."""
        return self.is_pointer and self.is_tested and not self.is_nonzero

    @property
    def runs_out(self) -> bool:
        """Whether a callee with this result answers null, or 0 and 1 in turn, once its answers are used up."""
        if self.is_pointer:
            return self.may_be_null and self.use is Use.POINTER
        return self.values is None and not self.is_nonzero and self.use is not Use.FLOAT

    def is_tame(self, value: int) -> bool:
        """Say whether a value is as harmless as an index or a count as any that the rule could be narrowed to."""
        if self.use is Use.FLOAT:
            return self.values is not None
        return self.is_pointer or self.offset_target is not None or value <= SMALL


class Rules:
    """The rule of each input. It starts from what the sweep's study has found that input to be for."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.memory: dict[Input, None] = {}
        """The inputs in memory that worlds give values. All other memory is zero."""
        self.ends: dict[Input, int] = {}
        """The elements that always end a string or a list, each with the value that does so."""
        self.version = 0
        """Grows with each change that makes earlier runs unlike those of the case."""
        self._by_input: dict[Input, Rule] = {}
        self._by_origin: dict[Origin, Rule] = {}
        self._plain: dict[Input, Input] = {}

    def plain(self, input: Input) -> Input:
        """Return the name that an input has in a case, whose hooks give the same few objects again and again."""
        found = self._plain.get(input)
        if found is None:
            found = input
            if input.source is Source.OUTPUT:
                found = input._replace(turn=1)
            elif input.base is not None:
                base = self.plain(input.base)
                if base.source is Source.ANSWER:
                    base = base._replace(turn=(base.turn - 1) % ANSWERS[True] + 1)
                found = input._replace(base=base)
            self._plain[input] = found
        return found

    def of(self, input: Input, origin: Origin | None = None) -> Rule:
        """Return an input's rule. One that has none yet gets that of the others which `origin` has loaded."""
        rule = self._by_input.get(input)
        if rule is None:
            rule = self._by_input.get(input.timeless) or self._new_rule(input, origin)
            self._by_input[input] = self._by_input[input.timeless] = rule
        if origin:
            self._by_origin.setdefault(origin, rule)
        return rule

    def of_origin(self, origin: Origin) -> Rule | None:
        """Return the rule of the inputs that an instruction loads, if it has loaded any."""
        return self._by_origin.get(origin)

    def _new_rule(self, input: Input, origin: Origin | None) -> Rule:
        role = self.shape.role(input)
        # An index starts with every value, since the routine may well check it.
        rule = Rule(
            input, Use.NUMBER if role.use in (Use.INDEX, Use.OFFSET) else role.use, role.is_declared, input.size
        )
        if role.use is Use.OFFSET:
            role.use = Use.NUMBER
        if role.use is Use.BOOL:
            rule.values = frozenset({0, 1})
        shared = self._by_origin.get(origin) if origin else None
        if shared and (shared.is_pointer or not rule.is_pointer):
            return shared
        return rule

    def adopt(self, input: Input, origin: Origin | None = None) -> bool:
        """Note that the routine reads an input. Return whether worlds have so far left it without a value."""
        self.of(input, origin)
        if input.source is not Source.MEMORY or input in self.memory or len(self.memory) >= _MOST_INPUTS_IN_MEMORY:
            return False
        self.memory[input] = None
        return True

    def set_use(self, rule: Rule, use: Use) -> None:
        """Change what a rule's inputs are for, and forget the limits that it had."""
        rule.use, rule.values, rule.is_nonzero = use, None, False
        self.version += 1

    def limit(self, rule: Rule, values: frozenset[int]) -> None:
        """Let a rule's inputs take only these values."""
        rule.refused |= (rule.values or frozenset()) - values
        rule.values = values
        self.version += 1

    def forbid_zero(self, rule: Rule) -> None:
        """Let a rule's inputs take any value that they could, but for 0."""
        rule.is_nonzero = True
        self.version += 1
