"""Follows a value from function to function, to learn whether any of them uses it, and how much of it."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass
from typing import NamedTuple

from ..image.objects.helpers import is_helper
from ..platforms.convention import Aggregate, Convention, Location, width
from .function import Function
from .outline import Outlines
from .reader import summarise
from .setup import set_up_at
from .signature import Value
from .summary import AT_ENTRY, WHOLE, Exit, Input, Setting, Summary

_MOST_FUNCTIONS = 40
_LARGEST_READ = 0x280
"""A function of more bytes is taken to touch memory. Nearly all do, and reading them takes long."""


class Summaries:
    """Reads each function's code when it is first needed, and remembers what it has found."""

    def __init__(self) -> None:
        self.outlines = Outlines()
        self._known: dict[Function, Summary | None] = {}
        self._is_small: dict[Function, bool] = {}

    def of(self, function: Function) -> Summary | None:
        """Return a function's summary, or None if its code is absent."""
        if function not in self._known:
            body = function.body()
            self._known[function] = summarise(function, body, self.outlines) if body and body.has_code else None
        return self._known[function]

    def touches_memory(self, function: Function) -> tuple[bool, bool]:
        """Return whether a function or its callees may load, and may store, outside their own frames and literals."""
        loads = False
        pending, seen = [function], {function}
        while pending:
            current = pending.pop()
            summary = self._of_small(current)
            if summary is None and (declared := current.declared()) and not declared.writes_memory:
                continue
            if summary is None or summary.stores or len(seen) > _MOST_FUNCTIONS:
                return True, True
            loads |= summary.loads
            for call in summary.calls.values():
                if call.callee is None:
                    return True, True
                if call.callee not in seen:
                    seen.add(call.callee)
                    pending.append(call.callee)
        return loads, False

    def _of_small(self, function: Function) -> Summary | None:
        if function not in self._is_small:
            body = function.body()
            is_small = body is not None and len(body.span or ()) <= _LARGEST_READ
            self._is_small[function] = is_small or is_helper(function.name)
        return self.of(function) if self._is_small[function] else None


@dataclass
class Demand:
    """How much of a value is used."""

    size: int = 0
    """How many of its low bytes are surely used."""
    is_open: bool = False
    """Whether it also goes where it could not be followed."""
    is_pointer: bool = False
    is_float: bool = False
    """Whether it is on the stack, and is loaded from there as a float."""
    user: str = ""
    """The name of the function that uses the most of it."""


class _Step(NamedTuple):
    function: Function
    input: Input
    size: int = WHOLE
    is_sure: bool = True


class Search:
    """One search for the uses of a value. It keeps nothing, so the order of questions changes no answer."""

    def __init__(self, summaries: Summaries, convention: Convention, usual_size: int, most_steps: int) -> None:
        """If the search has not come to an end after looking at `most_steps` inputs, the value may be used."""
        self._most_steps = most_steps
        self._summaries = summaries
        self._convention = convention
        self._usual_size = usual_size
        self._demand = Demand()
        self._pending: deque[_Step] = deque()
        self._seen: set[_Step] = set()

    def of_input(self, function: Function, input: Input) -> Demand:
        """Return how much a function uses of one of its inputs, with its callees and callers."""
        self._add(_Step(function, input))
        return self._run()

    def of_result(self, function: Function, register: str) -> Demand:
        """Return how much the callers of a function use of a result register."""
        self._to_callers(_Step(function, Input(AT_ENTRY, register)), register, is_parameter=False)
        return self._run()

    def _add(self, step: _Step) -> None:
        if step not in self._seen:
            self._seen.add(step)
            self._pending.append(step)

    def _run(self) -> Demand:
        for _ in range(self._most_steps):
            if not self._pending:
                return self._demand
            self._visit(self._pending.popleft())
            if self._demand.size >= self._usual_size:
                return self._demand
        self._demand.is_open |= bool(self._pending)
        return self._demand

    def _note(self, step: _Step, size: int, is_sure: bool = True) -> None:
        size = min(size, step.size)
        if not (step.is_sure and is_sure):
            self._demand.is_open |= size > 0
        elif size > self._demand.size:
            self._demand.size, self._demand.user = size, step.function.name

    def _visit(self, step: _Step) -> None:
        summary = self._summaries.of(step.function)
        if summary is None:
            self._demand.is_open = True
            return
        self._note(step, summary.used.get(step.input, 0))
        self._demand.is_open |= step.input in summary.maybe_used
        self._demand.is_pointer |= step.input in summary.addresses
        self._demand.is_float |= step.input in summary.floats
        for exit, location, size, is_return in summary.holders.get(step.input, ()):
            narrowed = step._replace(size=min(size, step.size))
            if is_return:
                self._to_return(narrowed, summary, exit, str(location))
            else:
                self._to_callee(narrowed, exit, location)

    def _to_callee(self, step: _Step, call: Exit, location: Location) -> None:
        if location == call.through:
            return
        if call.settings[location] is Setting.JUNK and isinstance(location, str):
            step = step._replace(is_sure=False)
        callee = call.callee
        declared = callee.declared() if callee else None
        summary = self._summaries.of(callee) if callee and not declared else None
        if declared:
            for parameter in (*declared.parameters, *(each for each in declared.results if each.is_in_memory)):
                if parameter.covers(location):
                    self._note_declared(step, parameter)
                    return
        elif callee and summary:
            self._add(_Step(callee, Input(AT_ENTRY, location), step.size, step.is_sure))
        known = declared or summary
        if known is None or known.is_variadic:
            is_sure = set_up_at(call, self._convention).get(location)
            if is_sure is not None:
                self._note(step, self._usual_size, is_sure)

    def _note_declared(self, step: _Step, value: Value) -> None:
        size = self._convention.word if value.kind != "double" else width("double")
        if not isinstance(value.kind, Aggregate):
            size = min(size, (value.mask.bit_length() + 7) // 8)
        self._note(step, size)
        self._demand.is_pointer |= value.is_pointer
        self._demand.is_float |= isinstance(value.place, int) and value.kind == "float"

    def _to_return(self, step: _Step, summary: Summary, exit: Exit, register: str) -> None:
        setting = exit.settings[register]
        if setting is Setting.JUNK:
            return
        is_parameter = step.input.site == AT_ENTRY
        if is_parameter and any(each.settings[register] is Setting.MEANT for each in summary.returns.values()):
            self._note(step, self._usual_size)
        elif not (is_parameter and (summary.stores or summary.calls)):  # Else it has a purpose without a result.
            self._returned_by(step, register, is_parameter, is_meant=setting is Setting.MEANT)

    def _returned_by(self, step: _Step, register: str, is_parameter: bool, is_meant: bool = False) -> None:
        """Follow a value that a function returns in a register: to its prototype, or else to its callers."""
        declared = step.function.declared()
        if declared is None:
            self._to_callers(step, register, is_parameter, is_meant)
            return
        for result in declared.results:
            if result.covers(register) and not result.is_in_memory:
                self._note_declared(step, result)

    def _to_callers(self, step: _Step, register: str, is_parameter: bool, is_meant: bool = False) -> None:
        """Follow a value that a function returns in a register into the functions that call it."""
        callers = step.function.callers()
        has_call = False
        for caller in callers.functions:
            summary = self._summaries.of(caller)
            for site, call in summary.calls.items() if summary else ():
                if not step.function.is_called_as(call.callee):
                    continue
                has_call = True
                passed_on = _Step(caller, Input(site, register), step.size, step.is_sure)
                if not call.is_tail_call:
                    self._add(passed_on)
                elif passed_on not in self._seen:
                    self._seen.add(passed_on)
                    self._returned_by(passed_on, register, is_parameter)
        if is_meant and not has_call:
            self._note(step, 1)
        # An argument that is merely left where it came is no evidence: every function that returns nothing does so.
        self._demand.is_open |= not (has_call and callers.is_all) and not is_parameter
