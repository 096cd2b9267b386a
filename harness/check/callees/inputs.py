"""Holds what a caller passes to a callee against what the callee's own case tries.

A port may be right for every number that its case tries, and wrong for the next on the very same path. So a callee's
case speaks only for a caller that keeps within its ranges.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any, NamedTuple

from ...declare.case import Case
from ...machine.base import Machine, Tracer
from ...platforms.convention import Aggregate, AggregatePlace
from ...support.errors import DoesNotFit, Halt, InputError
from ...world.fixed_array import Array
from ...world.named_values import with_values
from ...world.pointers import Pointer
from ...world.ranges import Noise, ints
from ...world.scalars import Float, Int, bits
from ...world.structs import Layout
from ...world.symbolic.domains import domain_of
from ...world.symbolic.values import form_of
from ...world.types import Type
from ..live import LiveComparison
from ..world_id import WorldId

SEEDS_FOR_INPUTS = 200
"""How many seeds of the caller, and of the callee, are watched."""
_MOST_EFFORT = 200_000
"""Either ends early once its `Machine.effort` adds up to this."""
_MOST_OBJECTS = 64
_MOST_CALLS_FOR_PRECONDITIONS = 200
_MOST_OBJECTIONS = 3
_NARROWEST_ARGUMENT = 4
_INDEX = re.compile(r"\[\d+\]")


class _Place(NamedTuple):
    """A field of the callee's world, or a part of one, where it lies during one call."""

    path: str
    type: Type[Any]
    values: object
    """Its declared range."""
    address: int


class _Input(NamedTuple):
    """A number or a pointer that the callee has been given, or has read."""

    place: _Place
    data: bytes

    @property
    def key(self) -> int:
        """An integer that orders its values. A pointer is only null or not."""
        type = self.place.type
        if isinstance(type, Pointer):
            return int(type.address_in(self.data) != 0)
        if isinstance(type, Float):
            return int(form_of(type).rank(type.word_in(self.data)))
        return int(type.plain(self.data))

    @property
    def text(self) -> str:
        """Its value, for a message."""
        if isinstance(self.place.type, Pointer):
            return "an object" if self.key else "null"
        return str(self.place.type.plain(self.data))


def inputs_outside_ranges(caller: LiveComparison, callee: Case, sample: Sequence[WorldId]) -> list[str]:
    """Say which inputs these worlds of the caller give a callee that the callee's case does not."""
    with closing(LiveComparison(callee, caller.given_program)) as own:
        passed = _calls(caller, own, sample)
        if not passed:
            return []
        seeds = [WorldId(seed=seed) for seed in range(SEEDS_FOR_INPUTS)]
        tried: defaultdict[str, list[_Input]] = defaultdict(list)
        for call in _calls(own, own, seeds):
            for each in call:
                tried[_INDEX.sub("[*]", each.place.path)].append(each)
        ranges = {path: _Tried(inputs) for path, inputs in tried.items()}
        objections: dict[str, str] = {}
        for call in passed:
            for each in call:
                path = _INDEX.sub("[*]", each.place.path)
                known = ranges.get(path) or _Tried([], each.place)
                if path not in objections and not known.holds(each.key):
                    objections[path] = f"it gets {each.place.path} = {each.text} here, which that case does not try"
        return [*objections.values(), *_failed_preconditions(own, passed, seeds)][:_MOST_OBJECTIONS]


class _Tried:
    """The values that a callee's case gives one input."""

    def __init__(self, seen: Sequence[_Input], place: _Place | None = None) -> None:
        """`place` is needed only if the callee has not been seen to use the input."""
        place = place or seen[0].place
        keys = {each.key for each in seen}
        self._intervals = [(min(keys), max(keys))] if keys else []
        if isinstance(place.type, Pointer) and not keys:
            self._intervals = [(1, 1)]
        domain = domain_of(place.type, None if isinstance(place.values, Noise) else place.values)
        if domain is None:
            return
        if isinstance(place.type, Float) and not domain.is_ranked:
            declared = [(-place.type.mask, place.type.mask)]
        else:
            declared = domain.intervals
        # An `aim`, or the range of what holds it, may keep a field far from its declared range.
        is_narrowed = bool(keys) and 4 * (max(keys) - min(keys)) < declared[-1][1] - declared[0][0]
        if not is_narrowed:
            is_exceeded = not all(_within(key, declared) for key in keys)
            self._intervals = [*declared, *self._intervals] if is_exceeded else declared

    def holds(self, key: int) -> bool:
        """Say whether the case can give the input this value."""
        return _within(key, self._intervals)


def _within(key: int, intervals: Iterable[tuple[int, int]]) -> bool:
    return any(low <= key <= high for low, high in intervals)


def _failed_preconditions(own: LiveComparison, calls: Sequence[list[_Input]], seeds: Sequence[WorldId]) -> list[str]:
    """Put the inputs of each call into one of the callee's own worlds, and see whether its case would exclude that."""
    worlds = (world for world in map(own.world, seeds) if own.excluded_by(world) is None)
    usual = next(worlds, None) if own.case.assume else None
    if usual is None:
        return []
    for call in calls[:_MOST_CALLS_FOR_PRECONDITIONS]:
        numbers = [each for each in call if not isinstance(each.place.type, Pointer)]
        values = {each.place.path: each.place.type.plain(each.data) for each in numbers}
        with suppress(InputError):  # that world lacks one of the objects
            if name := own.excluded_by(with_values(own.bound_world, usual, values)):
                return [f"it gets inputs here that fail that case's precondition {name!r}"]
    return []


def _calls(comparison: LiveComparison, callee: LiveComparison, sample: Iterable[WorldId]) -> list[list[_Input]]:
    """Run a comparison's original in some worlds, and return the inputs of each call that it makes of a callee."""
    with closing(comparison.original.traceable_copy()) as side:
        watcher = _Watcher(side.machine, callee)
        effort = 0
        for world in map(comparison.world, sample):
            if effort > _MOST_EFFORT:
                break
            if comparison.excluded_by(world) is None:
                watcher.forget_open_calls()
                side.observe(world)
                effort += side.machine.effort
        return watcher.calls


class _Call(NamedTuple):
    """A call of the callee that has not returned yet."""

    inputs: list[_Input]
    objects: list[_Place]
    touched: set[int]
    """The addresses that it has read or written."""


class _Watcher:
    """Notes a callee's arguments, and each field of its world that it reads before it has written to it."""

    def __init__(self, machine: Machine, callee: LiveComparison) -> None:
        self._machine = machine
        self._callee = callee
        self._open: list[_Call] = []
        self.calls: list[list[_Input]] = []
        entry = callee.program.entry(callee.case.routine.where)
        self._hook = machine.hooks.get(machine.platform.fold(machine.platform.code_address(entry)))
        self._await_return = machine.on_return(self._on_return)
        machine.hook(entry, self._on_entry)
        machine.trace(Tracer(access=self._on_access))

    def forget_open_calls(self) -> None:
        """Begin a new world."""
        self._open.clear()

    def _on_entry(self) -> bool:
        call = _Call([], [], set())
        bound_world, routine = self._callee.bound_world, self._callee.case.routine
        names = [*routine.arguments, *routine.registers.values()]
        for name, (slot, kind) in zip(names, self._callee.original.plans[routine].parameters, strict=True):
            if not isinstance(slot, AggregatePlace) and not isinstance(kind, Aggregate):
                field = bound_world.fields[name]
                self._add_argument(call, _Place(name, field.type, field.values, 0), self._machine.take(slot, kind))
        for name, address in bound_world.addresses.items():
            if address and name not in names:
                field = bound_world.fields[name]
                call.objects.append(_Place(name, field.type, field.values, address))
        self.calls.append(call.inputs)
        self._open.append(call)
        is_skipped = self._hook is not None and self._hook()
        if is_skipped or not self._await_return():  # a loop may lead back to the entry, which is no new call
            self.calls.pop()
            self._open.pop()
        return is_skipped

    def _on_return(self) -> None:
        if self._open:
            self._open.pop()

    def _add_argument(self, call: _Call, place: _Place, word: int) -> None:
        type = place.type
        order = self._machine.platform.byte_order
        if isinstance(type, Int) and type.size < _NARROWEST_ARGUMENT:
            # The caller may pass more than the callee's case has declared.
            values = ints(type.low, type.high) if place.values is None else place.values
            type = Int(_NARROWEST_ARGUMENT, type.low < 0, type.format)
            place = place._replace(type=type, values=values)
        if isinstance(type, Int | Float | Pointer):
            self._add(call, _Input(place, (word % (1 << 8 * type.size)).to_bytes(type.size, order)))
        else:  # a struct or an array that is passed by its address
            call.objects.append(place._replace(address=word))

    def _add(self, call: _Call, each: _Input) -> None:
        call.inputs.append(each)
        type = each.place.type
        if isinstance(type, Pointer) and each.key and len(call.objects) < _MOST_OBJECTS:
            call.objects.append(_Place(each.place.path, type.target, None, type.address_in(each.data)))

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        if not self._open or address in self._open[-1].touched:
            return
        call = self._open[-1]
        call.touched.update(range(address, address + size))
        if is_store:
            return
        for holder in list(call.objects):
            for place in _numbers_within(holder, range(address, address + size)):
                with suppress(Halt, DoesNotFit):
                    self._add(call, _Input(place, self._machine.memory.read(place.address, place.type.size)))


def _numbers_within(place: _Place, span: range) -> Iterator[_Place]:
    """Yield the numbers and the pointers of a place that have a byte in a span of addresses."""
    path, type, values, address = place
    if span.stop <= address or address + type.size <= span.start:
        return
    if isinstance(type, Int | bits | Float | Pointer):
        yield place
    elif isinstance(type, Layout):
        for step, offset, part in type.parts:
            field = type.fields.get(step.removeprefix("."))
            yield from _numbers_within(_Place(path + step, part, field and field.values, address + offset), span)
    elif isinstance(type, Array) and type.element.size:
        size = type.element.size
        for index in range(max(0, span.start - address) // size, min(type.length, -((address - span.stop) // size))):
            yield from _numbers_within(_Place(f"{path}[{index}]", type.element, values, address + index * size), span)
