"""Chooses the plan for a type and a range, as `Type.steps` chooses the steps. It has the plans that hold any other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from ...symbolic import pin
from ..arrays import Counted, chars, flags
from ..block import Block
from ..fields import Field
from ..fixed_array import Array
from ..kept import kept
from ..packed import packed
from ..pick import Pick
from ..pointers import DEEPEST, Foreign, Pointer
from ..ranges import NOISE, ZERO, FieldRange, Maybe, lists, one_of, same_as, set_bits
from ..scalars import u8
from ..steps import Fill
from ..structs import Layout
from ..types import AnyTypeRange, Part, Type
from .domains import domain_of
from .generation import Place
from .guards import Guard
from .leaf_plans import AnyBytes, AnyText, SomeFlags, Unfollowed, Untouched, Value, Variable
from .plan import Maker, Plan, Words
from .row_plans import CountedElements, Elements
from .script import as_it_is
from .sources import Copy


def plan_for(type: Type[Any], values: object, field: str) -> Plan:
    """Return the plan for a bound type and a range that suits it. `field` names the field in messages."""
    if values is ZERO:
        return Untouched(type)
    if isinstance(values, kept):
        return _Kept(type, values, field)
    if isinstance(values, AnyTypeRange):
        return Unfollowed(type, values)
    if isinstance(values, one_of) and any(isinstance(option, FieldRange) for option in values.options):
        return _OneForTheWhole(type, values, field)
    if values is NOISE and not type.pointers:
        return AnyBytes(type)
    domain = domain_of(type, values)
    if domain:
        return Variable(domain, values)
    own_plan = _plan_of_a_row(type, values, field) or _plan_of_another_type(type, values, field)
    if own_plan:
        return own_plan
    return Unfollowed(type, values) if values is None else Value(type, values, field)


def _plan_of_a_row(type: Type[Any], values: object, field: str) -> Plan | None:
    if isinstance(values, list):
        return None
    if isinstance(type, Array):
        bounds = values if isinstance(values, lists) else lists(values, type.length)
        most = bounds.most if isinstance(bounds.most, int) else type.length
        return Elements(type, plan_for(type.element, bounds.each, field), bounds.least, most)
    if isinstance(type, Counted):
        bounds = values if isinstance(values, lists) else lists(values)
        each = plan_for(type.items.element, bounds.each, field)
        return CountedElements(type, each, bounds.least, bounds.most, field)
    if isinstance(type, flags) and values is None:
        return _AnyFlags(type, plan_for(u8, None, field), type.size, type.size)
    return None


def _plan_of_another_type(type: Type[Any], values: object, field: str) -> Plan | None:
    match type, values:
        case Pointer(), _ if not isinstance(values, Foreign):
            return _Target(type, values if isinstance(values, Maybe) else Maybe(1, values), field)
        case Layout(), None:
            return _WholeStruct(type)
        case packed(), None | tuple():
            ranges = values if isinstance(values, tuple) else [None] * len(type.parts)
            return _Members(
                type, [plan_for(part, own, field) for (_, _, part), own in zip(type.parts, ranges, strict=True)]
            )
        case flags(), set_bits():
            return SomeFlags(type, values.probabilities, field)
        case chars(), None:
            return AnyText(type, field)
    return None


def _flag(maker: Maker, name: str, probability: float) -> tuple[bool, Guard | None]:
    """Do as `Pick.chance` does, and also return the guard that decides on the same outcome."""
    if not 0 < probability < 1:
        return probability >= 1, None
    value = maker.script.take(name, partial(maker.script.chance, probability), as_it_is)
    variables = maker.variables
    return value, Guard(name, lambda: bool(variables.make(name, value, 0, 1)))


class _AnyFlags(Elements):
    """The plan of `flags` with no range. Each of its bytes is a variable."""

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, "any flags"


class _OneForTheWhole(Plan):
    """The plan of a `one_of` that chooses once for the whole field."""

    def __init__(self, type: Type[Any], values: one_of, field: str) -> None:
        super().__init__(type)
        self._totals = values.totals
        self._options = [plan_for(type, option, field) for option in values.options]

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        own_name = f"{name}|"
        index = maker.script.take(own_name, partial(maker.script.index, self._totals), as_it_is)
        variables = maker.variables
        guard = Guard(own_name, lambda: pin(variables.make(own_name, index, 0, len(self._options) - 1)))
        with maker.guarded(guard, place, self.type.size):
            self._options[index].fill(maker, place, f"{own_name}{index}")

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        merged: dict[str, list[str]] = {}
        for option in self._options:
            for inner_path, words in option.words(path, outer):
                merged.setdefault(inner_path, []).append(words)
        for inner_path, all_words in merged.items():
            yield inner_path, "; or ".join(dict.fromkeys(all_words))


class _Target(Plan):
    """The plan of a pointer that may get a new target."""

    type: Pointer[Any]

    def __init__(self, type: Pointer[Any], values: Maybe, field: str) -> None:
        super().__init__(type)
        self._values = values
        self._field = field

    @cached_property
    def _target(self) -> Plan:
        """The target may hold this very pointer, so it is looked at only when the first one is made."""
        return plan_for(self.type.target, self._values.target, self._field)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        memory = maker.concrete
        if memory.depth >= DEEPEST:
            return
        has_target, guard = _flag(maker, f"{name}?", self._values.probability)
        with maker.guarded(guard, place, self.type.size):
            if has_target:
                start = memory.allocate(self.type.target, self.type.target.blank_with_gap)
                self.type.put_address(place.block.data, place.offset, memory.heap.address + start)
                maker.make_constant(self.type, place)
                memory.depth += 1
                self._target.fill(maker, Place(memory.heap, start), name)
                memory.depth -= 1

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        if self._values.probability <= 0:
            yield path, "null"
            return
        is_recursive = self._field in outer
        words = f"its own {self.type.target}"
        if is_recursive:
            words += f" like the one above, to a depth of {DEEPEST}"
        yield path, f"points at {words}" if self._values.probability >= 1 else f"null, or points at {words}"
        if not is_recursive:
            yield from self._target.words(path, (*outer, self._field))


class SameAs(Plan):
    """The plan of `same_as`. It fills a field only through `fill_beside`, which is told where the other field is."""

    def __init__(self, type: Type[Any], values: same_as, field: str) -> None:
        super().__init__(type)
        self.values = values
        self._afresh = plan_for(type, None, field)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        self._afresh.fill(maker, place, name)

    def fill_beside(self, maker: Maker, place: Place, name: str, other: Place) -> None:
        """Copy the other field, or else generate this one afresh."""
        size = self.type.size
        is_same, guard = _flag(maker, f"{name}=", self.values.probability)
        with maker.guarded(guard, place, size):
            if not is_same:
                self.fill(maker, place, name)
                return
            place.block.data[place.offset : place.offset + size] = other.data(size)
            entries = maker.layer_over(other.block).entries.copy(other.offset, size)
            maker.layer_over(place.block).cover(Copy(maker.spot(place), other.offset, entries), size)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        if self.values.probability > 0:
            yield path, f"{'is' if self.values.probability >= 1 else 'may be'} the same as {self.values.field}"
        if self.values.probability < 1:
            yield from self._afresh.words(path, outer)


class Fields:
    """The plans of the fields of a struct or a world."""

    def __init__(self, owner: str, fields: Mapping[str, Field]) -> None:
        self.plans: dict[str, Plan] = {}
        for name, field in fields.items():
            if isinstance(field.values, same_as):
                self.plans[name] = SameAs(field.type, field.values, f"{owner}.{name}")
            else:
                self.plans[name] = plan_for(field.type, field.values, f"{owner}.{name}")

    def fill(self, maker: Maker, names: Sequence[str], places: Mapping[str, Place], prefix: str) -> None:
        """Generate some of the fields, given the places of all."""
        for name in names:
            plan = self.plans[name]
            if isinstance(plan, SameAs):
                plan.fill_beside(maker, places[name], prefix + name, places[plan.values.field])
            else:
                plan.fill(maker, places[name], prefix + name)

    def words(self, prefix: str, outer: tuple[object, ...]) -> Words:
        """Describe the fields' ranges."""
        for name, plan in self.plans.items():
            yield from plan.words(prefix + name, outer)


class _WholeStruct(Plan):
    """The plan of a struct with no range: its fields, and then its `aim`."""

    type: Layout[Any]

    def __init__(self, type: Layout[Any]) -> None:
        super().__init__(type)
        self._fields = Fields(type.name, type.fields)
        self._offsets = {name: offset for name, (_, offset, _) in zip(type.fields, type.parts, strict=True)}
        self._aim = type.aim

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        since = maker.extent
        # Pointers that the struct had before, or has kept, lead its `aim` to objects that are not its own.
        had_pointers = bool(self._aim and self.type.pointers) and not maker.is_blank(self.type, place)
        places = {field: place.further(offset) for field, offset in self._offsets.items()}
        self._fields.fill(maker, list(places), places, f"{name}.")
        if not self._aim:
            return
        aim = partial(self._aim, maker.get(self.type, *maker.over(place)))
        guard = maker.run(f"{self.type.name}.aim", f"{name}.aim", maker.with_pick(f"{name}.aim", aim))
        if had_pointers or (self.type.pointers and maker.concrete.fixed_objects):
            maker.reaching_out += 1
            maker.guards += [guard] if guard else []
        maker.guard(guard, place, self.type.size, since)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield from self._fields.words(f"{path}.", outer)
        if self._aim:
            yield path, f"then changed by {self.type.name}.aim"


class _Members(Plan):
    """The plan of a `packed` type whose members have ranges of their own."""

    def __init__(self, type: Type[Any], plans: Sequence[Plan]) -> None:
        super().__init__(type)
        self._members: list[tuple[Part, Plan]] = list(zip(type.parts, plans, strict=True))

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        for (step, offset, _), plan in self._members:
            plan.fill(maker, place.further(offset), name + step)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        for (step, _, _), plan in self._members:
            yield from plan.words(path + step, outer)


class _Planned(AnyTypeRange):
    """Stands in for a range within `kept(...)`, and hands the field back to a plan when the ordinary steps reach it."""

    def __init__(self, values: object, field: str) -> None:
        self._values = values
        self._field = field
        self.maker: Maker | None = None
        self.plan: Plan | None = None

    def filler(self, type: Type[Any]) -> Fill:
        plan = self.plan = plan_for(type, self._values, self._field)

        def fill(block: Block, offset: int, pick: Pick) -> None:
            assert self.maker
            # What is kept stays where the game has it, so its address names it in every world.
            plan.fill(self.maker, Place(block, offset), f"{self._field} at {block.address + offset:#x}")

        return fill


class _Kept(Plan):
    """The plan of `kept()`."""

    def __init__(self, type: Type[Any], values: kept, field: str) -> None:
        super().__init__(type)
        self._ranges = {name: _Planned(own, f"{field}.{name}") for name, own in values.ranges.items()}
        self._steps = kept(**self._ranges).filler(type)

    def fill(self, maker: Maker, place: Place, name: str) -> None:
        for planned in self._ranges.values():
            planned.maker = maker
        maker.make_constant(self.type, place)
        self._steps(*place, maker.script)

    def words(self, path: str, outer: tuple[object, ...]) -> Words:
        yield path, "the game's own"
        steps = "[]" if isinstance(self.type, Array) else ""
        for name, planned in self._ranges.items():
            if planned.plan:
                yield from planned.plan.words(f"{path}{steps}.{name}", outer)
