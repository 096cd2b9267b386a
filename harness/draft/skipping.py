"""Decides which of a routine's callees a draft skips, and what each of those takes and returns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace

from ..image.objects.helpers import is_helper
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Location, Slot, width
from ..platforms.instruction import Instruction
from ..signatures.conventions import convention_taking
from ..signatures.inference import Site
from ..signatures.places import result_registers
from ..signatures.program import ProgramFunction, ProgramFunctions
from ..signatures.signature import FunctionSignature, Value
from ..signatures.summary import Input, Setting
from .known import Knowledge
from .model import Parameter, SkippedCallee, Variable
from .routine_code import RoutineCode
from .slots import positions, start_of

_LONGEST_GENERATOR = 80
"""A callee of more instructions is not tried as a random number generator."""


class CallPlanner(RoutineCode):
    """Sorts the calls in one routine's code. `behind_stub` leads from a linker's stub to its target."""

    def __init__(
        self, functions: ProgramFunctions, entry: int, behind_stub: Callable[[int], int], known: Knowledge | None
    ) -> None:
        super().__init__(functions, entry, known)
        self._behind_stub = behind_stub
        self.sites: dict[int, list[Site]] = defaultdict(list)
        """The calls of each callee, by its code pointer."""
        self.helpers: list[int] = []
        """The callees that belong to the routine's own code, such as those for division."""
        self._through_pointers: list[Site] = []
        self.met_in_runs: set[int] = set()
        """The callees that only a run has shown."""
        for site, call in sorted(self.summary.calls.items()) if self.summary else ():
            instruction = functions.decode(site)
            if not isinstance(call.callee, ProgramFunction):
                self._through_pointers += [(self._routine, site)] if instruction.jump else []
            elif call.callee is not self._routine:
                target = behind_stub(call.callee.entry)
                # A hook returns as the convention says, so it cannot stand for a callee that returns another way.
                is_plain_call = call.is_tail_call or instruction.jump == "call"
                if is_plain_call and not self._is_helper(target):
                    self.sites[target].append((self._routine, site))
                elif target not in self.helpers:
                    self.helpers.append(target)

    def never_saved(self) -> set[str]:
        """Return the preserved registers that its code sets, and that neither it nor a helper ever saves."""
        own = self.instructions()
        savers = [*own, *(each for helper in self.helpers for each in self.instructions(helper))]
        saved = {name for each in savers if each.copies or each.access for name in each.reads}
        return {name for each in own for name in each.writes if name in self.convention.preserved} - saved

    def is_open_call(self, jump: Instruction) -> bool:
        """Say whether one of the routine's jumps is a call whose target its code does not show."""
        call = self.summary.calls.get(jump.pointer) if self.summary else None
        return jump.jump == "call" if call is None else call.callee is None

    def has_met(self, pointer: int) -> bool:
        """Say whether it is settled what becomes of a callee."""
        return pointer in self.met_in_runs or pointer in self.sites or pointer in self.helpers

    def met(self, site: int, pointer: int) -> SkippedCallee | None:
        """Note a callee that an open call has led to, and describe it if it is to be skipped."""
        self.met_in_runs.add(pointer)
        target = self._behind_stub(pointer)
        if target in self.sites or target in self.helpers:
            return None
        if self._is_helper(target):
            self.helpers.append(target)
            return None
        self.sites[target].append((self._routine, site))
        return self.skipped(target)

    def _is_helper(self, pointer: int) -> bool:
        function = self._functions.at(pointer)
        symbol = self._functions.program.routine(pointer)
        if self._inference.summaries.outlines.of(function).returns_elsewhere:
            return True
        return bool(symbol and is_helper(symbol.name) and self._inference.summaries.of(function))

    def may_be_generator(self, pointer: int) -> bool:
        """Say whether a callee is a small one that calls nothing, and both loads and stores."""
        summary = self._inference.summaries.of(self._functions.at(pointer))
        if summary is None or summary.calls or len(summary.instructions) > _LONGEST_GENERATOR:
            return False
        operations = [self._functions.decode(each).operation for each in summary.instructions]
        return summary.loads and summary.stores and ("multiply" in operations or operations.count("shift left") > 1)

    def skipped(self, pointer: int) -> SkippedCallee | None:
        """Describe a callee for skipping. One that never returns gives None, since a hook would return."""
        function, sites = self._functions.at(pointer), self.sites[pointer]
        signature = self._inference.of_call(function, sites)
        if signature.never_returns:
            return None
        is_void = self._inference.leaves(function, self._platform.convention.results[0]) is Setting.JUNK
        return self._described(pointer, signature, sites, is_void)

    def behind_pointer(self, site: int | None) -> SkippedCallee:
        """Describe what is called through one of the world's pointers. It is for the caller to give it an `entry`."""
        sites = [each for each in self._through_pointers if each[1] == site] or self._through_pointers
        signature = self._inference.of_call(None, sites)
        convention = self._platform.convention
        for register in (convention.other_arguments or convention.integers)[:1]:
            if sites and all(self._holds_an_object(site, register) for site in sites):
                signature = self._with_sure(signature, register)
        callee = self._described(0, signature, sites, is_void=False)
        callee.is_behind_pointer = True
        return callee

    def _holds_an_object(self, site: Site, register: str) -> bool:
        """Say whether a call finds a pointer in a register that the routine has followed, as a method finds `this`."""
        call = self._inference.call_at(site)
        if self.summary is None or call is None or call.settings.get(register, Setting.JUNK) is Setting.JUNK:
            return False
        return any(held.size and held.input in self.summary.addresses for held in call.contents[register].held)

    def _with_sure(self, signature: FunctionSignature, register: str) -> FunctionSignature:
        parameters = [
            replace(each, is_sure=True) if each.place == (register,) else each for each in signature.parameters
        ]
        signature = replace(signature, parameters=tuple(parameters))
        if not self._platform.conventions:
            return signature
        places = [place for each in parameters if each.is_sure for place in each.locations]
        return replace(signature, convention=convention_taking(self._platform, places, signature.popped))

    def _described(
        self, pointer: int, signature: FunctionSignature, sites: Sequence[Site], is_void: bool
    ) -> SkippedCallee:
        convention = self._convention_of(pointer, signature)
        parameters = self._parameters(signature, convention, sites)
        compared = tuple(
            Value(each.name, each.slot, each.kind, (1 << 8 * each.size) - 1, each.type)
            for each in parameters
            if each.is_compared
        )
        result = self._result(signature, sites, is_void)
        as_hooked = replace(signature, parameters=compared, results=(result,) if result else ())
        callee = SkippedCallee(pointer, parameters, as_hooked, convention)
        sure = {location for each in signature.parameters if each.is_sure for location in each.locations}
        callee.doubtful = [each.name for each in signature.parameters if sure.isdisjoint(each.locations)]
        if result:
            assert not isinstance(result.kind, Aggregate)
            size = result.type.size if result.type else width(result.kind)
            callee.result = Variable(0, size, is_float=result.kind in ("float", "double"), read=True)
        return callee

    def _parameters(
        self, signature: FunctionSignature, convention: Convention, sites: Sequence[Site]
    ) -> list[Parameter]:
        """List a parameter for each register and stack word up to the last that is used, as a hook must."""
        values = [each for each in (*signature.results, *signature.parameters) if each.is_sure and each.mask]
        values = [each for each in values if each.is_in_memory or each not in signature.results]
        is_declared = signature.source not in ("code", "call sites")
        if is_declared and all(each.type and not isinstance(each.kind, Aggregate) for each in values):
            return [self._parameter(each.name, each.place, each, sites) for each in values]
        by_start = {start: word for each in values for start, word in self._words(each).items()}
        wanted: dict[Location, Kind] = {
            start: each.kind for start, each in by_start.items() if not isinstance(each.kind, Aggregate)
        }
        parameters: list[Parameter] = []
        for slot, kind in positions(convention, wanted, signature.popped):
            prefix = "f" if start_of(slot) in convention.floats else "a"
            name = f"{prefix}{sum(each.name.startswith(prefix) for each in parameters)}"
            value = by_start.get(start_of(slot))
            if value is None or value.kind != kind:
                value = Value("", slot, kind, (1 << 8 * width(kind)) - 1, is_sure=value is not None)
            parameters.append(self._parameter(name, slot, value, sites))
        return parameters

    def _words(self, value: Value) -> dict[Location, Value]:
        """Return a value by where it starts. One that takes several places is cut into a word for each."""
        convention, place = self._platform.convention, value.place
        if not isinstance(place, AggregatePlace) and len(value.locations) == 1:
            return {value.locations[0]: value}
        starts = list(value.locations)
        for piece in place.pieces if isinstance(place, AggregatePlace) else ():
            if isinstance(piece.where, int):
                starts += range(piece.where, piece.where + piece.size, convention.word)
        words = {}
        for start in starts:
            kind: Kind = "int" if convention.word == 4 else "long"
            if value.is_in_memory:
                kind = self._platform.pointer_kind
            elif start in convention.floats and isinstance(value.kind, Aggregate):
                kind = "double" if value.kind.float_size == 8 else "float"
            words[start] = Value("", start if isinstance(start, int) else (start,), kind, (1 << 8 * width(kind)) - 1)
        return words

    def _parameter(self, name: str, slot: Slot | AggregatePlace, value: Value, sites: Sequence[Site]) -> Parameter:
        assert not isinstance(slot, AggregatePlace) and not isinstance(value.kind, Aggregate)
        calls = [self._inference.call_at(site) for site in sites]
        register = value.locations[0]
        is_junk = isinstance(register, str) and any(
            call is not None and call.settings.get(register) is Setting.JUNK for call in calls
        )
        size = value.mask.bit_length() // 8
        return Parameter(name, slot, value.kind, size, value.type, is_read=value.is_sure, is_junk=is_junk)

    def _result(self, signature: FunctionSignature, sites: Sequence[Site], is_void: bool) -> Value | None:
        convention = self._platform.convention
        sure = [each for each in signature.results if each.is_sure and not each.is_in_memory]
        if sure and sure[0].type and not isinstance(sure[0].kind, Aggregate):
            return sure[0]
        kind: Kind | Aggregate = sure[0].kind if sure else self._platform.pointer_kind
        if not sure:
            # The routine may hand the result on to its own caller, of whom nothing is known.
            is_unread = any(self._inference.call_at(site) is None for site in sites)
            if (
                is_void
                or signature.source not in ("code", "call sites")
                or not (is_unread or self._hands_on_result(sites))
            ):
                return None
        if any(each.covers(register) for each in sure for register in convention.results[1:]):
            kind = "long"
        elif isinstance(kind, Aggregate):
            kind = "long" if kind.size > 4 else "int"
        return Value("result", convention.result(kind), kind, (1 << 8 * width(kind)) - 1)

    def _hands_on_result(self, sites: Sequence[Site]) -> bool:
        """Say whether the routine may return what these calls do, or moves it to where another callee may find it."""
        if self.summary is None:
            return False
        register = result_registers(self._platform.convention)[0]
        inputs = {Input(site, register) for _, site in sites}
        if any(self.summary.calls[site].is_tail_call for _, site in sites):
            return True
        contents = [
            each.contents[register]
            for each in self.summary.returns.values()
            if each.settings[register] is not Setting.JUNK
        ]
        for call in self.summary.calls.values():
            moved = [
                place for place, setting in call.settings.items() if setting >= Setting.IN_USE and place != register
            ]
            contents += [call.contents[place] for place in moved]
        held = {each.input for content in contents for each in content.held}
        return not inputs.isdisjoint(held | self.summary.maybe_used)
