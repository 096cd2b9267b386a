"""Decides which of a routine's callees a draft skips, and what each of those takes and returns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence

from ..image.objects.helpers import is_helper
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Kind, Location, Slot, width
from ..signatures.inference import Site
from ..signatures.places import result_registers
from ..signatures.program import ProgramFunction, ProgramFunctions
from ..signatures.signature import FunctionSignature, Value
from ..signatures.summary import Input, Setting
from .model import Parameter, SkippedCallee, Variable

_MOST_STACK_WORDS = 32
_LONGEST_GENERATOR = 80
"""A callee of more instructions is not tried as a random number generator."""


class CallPlanner:
    """Sorts the calls in one routine's code. `behind_stub` leads from a linker's stub to its target."""

    def __init__(self, functions: ProgramFunctions, entry: int, behind_stub: Callable[[int], int]) -> None:
        self._functions = functions
        self._inference = functions.inference
        self._routine = functions.at(entry)
        self._platform = functions.program.platform
        self.summary = self._inference.summaries.of(self._routine)
        self.sites: dict[int, list[Site]] = defaultdict(list)
        """The calls of each callee, by its code pointer."""
        self.helpers: list[int] = []
        """The callees that belong to the routine's own code, such as those for division."""
        self._through_pointers: list[Site] = []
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

    def _is_helper(self, pointer: int) -> bool:
        function = self._functions.at(pointer)
        symbol = self._functions.program.routine(pointer)
        if self._inference.summaries.outlines.of(function).returns_elsewhere:
            return True
        return bool(symbol and is_helper(symbol.name) and self._inference.summaries.of(function))

    def may_read(self, slot: Slot) -> bool:
        """Say whether the routine's code leaves it possible that it reads an argument in some place."""
        if self.summary is None or self.summary.is_variadic or not self.summary.is_whole:
            return True
        reads = self._inference.reads(self._routine)
        return any(each in reads for each in ((slot,) if isinstance(slot, int) else slot))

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

    def behind_pointer(self, stub: int, site: int) -> SkippedCallee:
        """Describe what is called through a pointer at a site. In worlds, that pointer will hold `stub`."""
        sites = [each for each in self._through_pointers if each[1] == site] or self._through_pointers
        callee = self._described(stub, self._inference.of_call(None, sites), sites, is_void=False)
        callee.is_behind_pointer = True
        return callee

    def _described(
        self, pointer: int, signature: FunctionSignature, sites: Sequence[Site], is_void: bool
    ) -> SkippedCallee:
        callee = SkippedCallee(pointer, self._parameters(signature, sites))
        sure = {location for each in signature.parameters if each.is_sure for location in each.locations}
        callee.doubtful = [each.name for each in signature.parameters if sure.isdisjoint(each.locations)]
        kind = self._result_kind(signature, sites, is_void)
        if kind is not None:
            is_float = self._platform.convention.uses_float_register(kind)
            callee.result = Variable(pointer, width(kind), in_float_register=is_float, read=True)
            callee.result_kind = kind
        return callee

    def _parameters(self, signature: FunctionSignature, sites: Sequence[Site]) -> list[Parameter]:
        """List a parameter for each register and stack word up to the last that is used, as a hook must."""
        convention = self._platform.convention
        values = [each for each in signature.parameters if each.is_sure]
        if all(each.type and not isinstance(each.kind, Aggregate) for each in values) and not any(
            each.is_in_memory for each in signature.results
        ):
            return [self._parameter(each.name, each.place, each, sites) for each in values]
        parameters = []
        for prefix, row in (("a", _integer_places(convention)), ("f", convention.floats)):
            in_row = [next((each for each in values if each.covers(location)), None) for location in row]
            count = max((index + 1 for index, value in enumerate(in_row) if value), default=0)
            for index, (location, value) in enumerate(zip(row[:count], in_row, strict=False)):
                slot = location if isinstance(location, int) else (location,)
                is_own = value is not None and value.place == slot
                word: Kind = "float" if prefix == "f" else self._platform.pointer_kind
                whole = Value("", slot, word, (1 << 8 * width(word)) - 1, is_sure=value is not None)
                parameters.append(
                    self._parameter(f"{prefix}{index}", slot, value if value and is_own else whole, sites)
                )
        return parameters

    def _parameter(self, name: str, slot: Slot | AggregatePlace, value: Value, sites: Sequence[Site]) -> Parameter:
        assert not isinstance(slot, AggregatePlace) and not isinstance(value.kind, Aggregate)
        calls = [self._inference.call_at(site) for site in sites]
        register = value.locations[0]
        is_junk = isinstance(register, str) and any(
            call is not None and call.settings.get(register) is Setting.JUNK for call in calls
        )
        size = value.mask.bit_length() // 8
        return Parameter(name, slot, value.kind, size, value.type, is_read=value.is_sure, is_junk=is_junk)

    def _result_kind(self, signature: FunctionSignature, sites: Sequence[Site], is_void: bool) -> Kind | None:
        convention = self._platform.convention
        sure = [each for each in signature.results if each.is_sure and not isinstance(each.kind, Aggregate)]
        if not sure:
            # The routine may hand the result on to its own caller, of whom nothing is known.
            is_handed_on = not is_void and signature.source in ("code", "call sites") and self._returns_result(sites)
            return self._platform.pointer_kind if is_handed_on else None
        if any(each.covers(register) for each in sure for register in convention.results[1:]) and not sure[0].type:
            return "long"
        kind = sure[0].kind
        return None if isinstance(kind, Aggregate) else kind

    def _returns_result(self, sites: Sequence[Site]) -> bool:
        assert self.summary
        register = result_registers(self._platform.convention)[0]
        inputs = {Input(site, register) for _, site in sites}
        if any(self.summary.calls[site].is_tail_call for _, site in sites):
            return True
        exits = [each for each in self.summary.returns.values() if each.settings[register] is not Setting.JUNK]
        return any(held.input in inputs for each in exits for held in each.contents[register].held)


def _integer_places(convention: Convention) -> Sequence[Location]:
    end = convention.home + _MOST_STACK_WORDS * convention.word
    return [*convention.integers, *range(convention.home, end, convention.word)]
