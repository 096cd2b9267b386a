"""Makes signatures for functions that have no prototype, from what their code and their callers' code shows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..header.model import CNumber
from ..image.windows_names import result_in
from ..platforms.base import Platform
from ..platforms.convention import Kind, Location, width
from .conventions import convention_taking
from .demand import Demand, Search, Summaries
from .function import Function
from .halves import are_halves
from .places import argument_registers, float_results, integer_results, name_of, result_registers
from .returned import Returned
from .setup import SetUp, agreed, set_up_at
from .signature import FunctionSignature, Value
from .summary import AT_ENTRY, UNTOUCHED, Exit, Input, Setting, Summary

Site = tuple[Function, int]
"""A call: the function that makes it, and the code pointer to its instruction."""
MOST_STEPS = 20
_WIDTHS = (1, 2, 4, 8)
_NARROW = (1, 2)


class Inference:
    """Learns the signatures of one program's functions. It reads only the code that a question needs."""

    def __init__(self, platform: Platform, most_steps: int = MOST_STEPS) -> None:
        """`most_steps` is how many functions a value is followed through."""
        self._most_steps = most_steps
        self._platform = platform
        self._convention = platform.convention
        self.summaries = Summaries()
        self._returned = Returned(self.summaries, self._convention)
        self._floats = {*self._convention.floats, *float_results(self._convention), *self._convention.other_floats}
        self._answers_used: dict[tuple[Function, Input], Demand] = {}
        self._reads: dict[Function, dict[Location, Demand]] = {}

    # Evidence.

    def _search(self) -> Search:
        return Search(self.summaries, self._convention, self._platform.pointer_size, self._most_steps)

    def reads(self, function: Function) -> dict[Location, Demand]:
        """Return the places that a function reads before it writes them, or may, in the order of arguments."""
        if function not in self._reads:
            demands = {place: self.uses(function, place) for place in self.places(function)}
            demands.pop(self._convention.link, None)  # A return address on the stack may seem to be handed on.
            # Where a word has 4 bytes, the second half of a double on the stack is no argument of its own.
            halves = {
                at + 4 for at, each in demands.items() if isinstance(at, int) and each.size > self._convention.word
            }
            self._reads[function] = {
                place: each for place, each in demands.items() if (each.size or each.is_open) and place not in halves
            }
        return self._reads[function]

    def places(self, function: Function) -> list[Location]:
        """Return the places in which a function could take arguments. If its code is absent, there are none."""
        summary = self.summaries.of(function)
        return [*argument_registers(self._convention), *_stack_inputs(summary)] if summary else []

    def uses(self, function: Function, place: Location) -> Demand:
        """Return how much a function uses, with its callees, of what one place holds at its entry."""
        return self._search().of_input(function, Input(AT_ENTRY, place))

    def callers_use(self, function: Function, register: str) -> Demand:
        """Return how much the callers of a function use of one of its result registers."""
        return self._search().of_result(function, register)

    def leaves(self, function: Function, register: str) -> Setting:
        """Return how a result register stands when a function returns, by its own code."""
        return self._returned.setting(function, register)

    def call_at(self, site: Site) -> Exit | None:
        """Return the call at a site, if reading its function has come upon it."""
        function, pointer = site
        summary = self.summaries.of(function)
        return summary.calls.get(pointer) if summary else None

    def sites(self, caller: Function, callee: Function) -> list[Site]:
        """Return the calls that one function makes of another."""
        summary = self.summaries.of(caller)
        return [(caller, site) for site, call in summary.calls.items() if call.callee is callee] if summary else []

    # A function that is run.

    def of_function(self, function: Function, twin: Function | None = None) -> FunctionSignature:
        """Return the signature of a function, from code alone. `twin` is the same function in another build."""
        summary = self.summaries.of(function)
        reads = dict(self.reads(function))
        for place, demand in self.reads(twin).items() if twin else ():
            reads.setdefault(place, Demand(is_open=True, is_pointer=demand.is_pointer))
        unknown = []
        if summary and not summary.is_whole:
            unknown.append(f"A computed jump in {function.name} could not be followed, so it may take more arguments.")
        results = [self._as_compared(value) for value in self._results(function, twin, unknown)]
        for place in self._left_for_others(function, twin, results) if twin else ():
            reads.setdefault(place, Demand(is_open=True))
        parameters = [self._parameter(place, demand, twin) for place, demand in reads.items()]
        signature = FunctionSignature(
            tuple(parameters),
            tuple(results),
            "code",
            is_variadic=bool(summary and summary.is_variadic),
            never_returns=not self.summaries.outlines.of(function).returns,
            unknown=tuple(unknown),
        )
        return self._with_convention(signature, self.summaries.outlines.popped_by(function))

    def _left_for_others(self, function: Function, twin: Function, results: Sequence[Value]) -> Iterator[Location]:
        """Yield the places that a function leaves as they came, where its twin's code shows that they may matter.

        Unless such a place is given a value, it holds a leftover, and what the twin puts there is never compared.
        """
        summary, theirs = self.summaries.of(function), self.summaries.of(twin)
        if summary is None or theirs is None:
            return
        returned = {
            place
            for value in results
            for place in value.locations
            if theirs.calls or any(exit.contents[place].makers != {UNTOUCHED} for exit in theirs.returns.values())
        }
        passed = {location for call in theirs.calls.values() for location in set_up_at(call, self._convention)}
        tail_calls = [call for call in summary.calls.values() if call.is_tail_call]
        possible = argument_registers(self._convention)
        for exits, places in ((summary.returns.values(), returned), (tail_calls, passed)):
            for exit in exits:
                for place, content in exit.contents.items():
                    is_untouched = any(held.input == Input(AT_ENTRY, place) for held in content.held)
                    if is_untouched and place in places and (isinstance(place, int) or place in possible):
                        yield place

    def _parameter(self, place: Location, demand: Demand, twin: Function | None) -> Value:
        value = self._value(place, demand)
        sizes = {demand.size, self.reads(twin).get(place, demand).size if twin else demand.size}
        if len(sizes) > 1 and min(sizes) in _NARROW and value.kind == "int":
            return replace(value, narrow_size=min(sizes))
        return value

    def _with_convention(self, signature: FunctionSignature, popped: int | None) -> FunctionSignature:
        """Add a signature's convention, and a parameter that does not matter for each word that is only popped."""
        if not self._platform.conventions:
            return signature
        home, word = self._convention.home, self._convention.word
        words = range(home, home + (popped or 0), word)
        unread = [at for at in words if not any(value.covers(at) for value in signature.parameters)]
        places = [place for value in signature.parameters if value.is_sure for place in value.locations]
        return replace(
            signature,
            parameters=(*signature.parameters, *(Value(name_of(at), at, "int", 0) for at in unread)),
            convention=convention_taking(self._platform, places, popped),
            popped=popped,
        )

    def _results(self, function: Function, twin: Function | None, unknown: list[str]) -> Iterator[Value]:
        sure: list[Value] = []
        unsure: list[Value] = []
        for row in (integer_results(self._convention), float_results(self._convention)):
            for index, register in enumerate(row):
                values = self._result(function, twin, register, index == 0, unknown)
                if not values and index == 1 and self._may_be_second_word(function, row):
                    values = [self._value(register, Demand())]
                if not values:
                    break
                is_sure = values[0].is_sure and not (index and unsure)
                (sure if is_sure else unsure).extend(values)
        yield from (replace(value, name="result") for value in sure)
        for value in unsure:
            # A function has one result, so a register of the other kind is no part of it.
            if not sure or (value.name in self._floats) == (sure[0].name in self._floats):
                unknown.append(f"Nothing shows whether {function.name} returns a result in {value.name}.")
                yield replace(value, name="result", is_sure=False)

    def _result(
        self, function: Function, twin: Function | None, register: str, is_first: bool, unknown: list[str]
    ) -> list[Value]:
        own = self.leaves(function, register)
        other = self.leaves(twin, register) if twin else own
        if own is Setting.JUNK and not is_first:
            return []
        demand = self.callers_use(function, register)
        if own is Setting.JUNK:  # If callers use it all the same, some path returns without a value.
            return [self._value(register, replace(demand, size=0))] if demand.size else []
        if demand.size:
            return self._with_rest(self._value(register, demand), demand.is_open)
        if Setting.MEANT in (own, other):
            if not is_first and own is not other:
                return [self._value(register, Demand())]
            size = self._size_made(function, twin, register)
            return self._with_rest(self._value(register, Demand(size)), size < self._platform.pointer_size)
        if other is Setting.JUNK:
            if is_first and own is Setting.IN_USE and demand.is_open:
                unknown.append(f"The rebuilt {function.name} returns nothing, and no caller shows that it should.")
            return []
        if is_first and demand.is_open:
            return [self._value(register, demand)]
        if is_first and own is Setting.IN_USE:
            unknown.append(f"No direct caller of {function.name} uses {register}, so it is taken to be no result.")
        return []

    def _size_made(self, function: Function, twin: Function | None, register: str) -> int:
        """Return how many bytes of a result the code makes. Without its callers, that is all there is to go by."""
        if register in self._floats and self._convention.register_floats:
            return width("double")
        summaries = filter(None, (self.summaries.of(each) for each in (function, twin) if each))
        sizes = [exit.sizes.get(register) for summary in summaries for exit in summary.returns.values()]
        return min(filter(None, sizes), default=self._platform.pointer_size)

    def _as_compared(self, value: Value) -> Value:
        """Return a value as the sides compare it. A register that holds a float as a double may hold a real double."""
        if value.kind == "float" and self._convention.register_floats and not isinstance(value.place, int):
            return replace(value, kind="double", mask=(1 << 64) - 1)
        return value

    def _may_be_second_word(self, function: Function, row: Sequence[str]) -> bool:
        """Say whether a register that the function has a use for may also hold the rest of a 64-bit result."""
        first, second = row[:2]
        if self.leaves(function, second) is not Setting.IN_USE or not self.callers_use(function, second).is_open:
            return False
        body, summary = function.body(), self.summaries.of(function)
        if body is None or summary is None:
            return False
        returned = {held.input for exit in summary.returns.values() for held in exit.contents[second].held}
        callees = (call.callee for site, call in summary.calls.items() if Input(site, second) in returned)
        if any(callee and self.leaves(callee, second) is Setting.MEANT for callee in callees):
            return True
        return are_halves(body, summary, first, second)

    def _with_rest(self, value: Value, is_open: bool) -> list[Value]:
        """Return a value that is to be compared, and the rest of its register if that may matter too."""
        size = value.mask.bit_length() // 8
        usual = self._platform.pointer_size
        # Where registers are wider than pointers, code does not show whether it moves or tests 32 bits or 64.
        room = self._convention.word if size >= usual or is_open else size
        (place,) = value.locations
        if size >= room or place in self._floats or isinstance(place, int):
            return [value]
        rest = self._value(place, Demand(room))
        return [value, replace(rest, mask=rest.mask & ~value.mask, is_sure=False)]

    # A function that is called.

    def of_call(self, callee: Function | None, sites: Sequence[Site], others: Sequence[Site] = ()) -> FunctionSignature:
        """Return what one call passes and gets back.

        `sites` are that call in each build, and `others` any further calls of the same function. They are looked at
        only for what neither a prototype nor the callee's code settles.
        """
        declared = callee.declared() if callee else None
        if declared is None:
            summary = self.summaries.of(callee) if callee else None
            declared = self._of_undeclared(callee, summary, sites, others)
            declared = replace(declared, parameters=tuple(map(self._as_compared, declared.parameters)))
        elif declared.is_variadic:
            further = tuple(map(self._as_compared, self._beyond(declared, self._set_up(sites))))
            declared = replace(declared, parameters=declared.parameters + further)
        if self._platform.conventions:
            declared = self._with_popped(declared, callee, sites)
        if callee is None:
            return declared
        loads, stores = self.summaries.touches_memory(callee)
        never_returns = not self.summaries.outlines.of(callee).returns
        return replace(declared, never_returns=never_returns, reads_memory=loads, writes_memory=stores)

    def _with_popped(
        self, signature: FunctionSignature, callee: Function | None, sites: Sequence[Site]
    ) -> FunctionSignature:
        """Add what a callee pops: what its code says, or else what suits the first call."""
        popped = self.summaries.outlines.popped_by(callee) if callee else None
        calls = [call for call in map(self.call_at, sites) if call and not call.is_tail_call]
        if popped is None and calls:
            popped = calls[0].popped
        if signature.convention is None:
            return self._with_convention(signature, popped)
        return replace(signature, popped=popped)

    def _of_undeclared(
        self, callee: Function | None, summary: Summary | None, sites: Sequence[Site], others: Sequence[Site]
    ) -> FunctionSignature:
        set_up = self._set_up(sites)
        usual = self._platform.pointer_size
        demands: dict[Location, Demand] = {}
        if summary is None and others:
            everywhere = self._set_up([*sites, *others])
            varies = any(is_sure != everywhere.get(place) for place, is_sure in set_up.items() if is_sure)
            if not varies:
                set_up = {place: everywhere[place] for place in set_up if place in everywhere}
        if summary is None or summary.is_variadic:
            demands = {place: Demand(usual if is_sure else 0, not is_sure) for place, is_sure in set_up.items()}
            demands |= {place: Demand(width("double")) for place in self._convention.other_floats if set_up.get(place)}
        for place, demand in self.reads(callee).items() if callee else ():
            is_optional = summary is not None and summary.is_variadic and isinstance(place, int)
            if demand.size and not is_optional:
                demands[place] = demand
            elif place in set_up or not sites:
                demands[place] = replace(demand, size=usual if set_up.get(place) else 0)
        parameters = [
            value
            for place, demand in demands.items()
            for value in self._with_rest(self._value(place, demand), demand.is_open)
        ]
        name = callee.name if callee else "the function behind a pointer"
        unsure = ", ".join(str(name_of(place)) for place, demand in demands.items() if not demand.size)
        return FunctionSignature(
            tuple(parameters),
            tuple(self._answers([*sites, *others], result_in(callee.symbol) if callee else "")),
            "code" if summary else "call sites",
            is_variadic=bool(summary and summary.is_variadic),
            unknown=(f"Nothing shows whether {name} takes an argument in {unsure}.",) if unsure else (),
        )

    def _set_up(self, sites: Sequence[Site]) -> SetUp:
        calls = [self.call_at(site) for site in sites]
        if not calls or None in calls:
            registers = dict.fromkeys((*self._convention.integers, *self._convention.floats), False)
            return {**registers} | agreed([call for call in calls if call], self._convention)
        return agreed([call for call in calls if call], self._convention)

    def _beyond(self, fixed: FunctionSignature, set_up: SetUp) -> tuple[Value, ...]:
        """Return the arguments that a call of a variadic function passes after those that its prototype names."""
        named = (*fixed.parameters, *(each for each in fixed.results if each.is_in_memory))
        return tuple(
            value
            for place, is_sure in set_up.items()
            if not any(each.covers(place) for each in named)
            for value in self._with_rest(self._value(place, Demand(self._platform.pointer_size * is_sure)), False)
        )

    def _use_of_answer(self, function: Function, answer: Input) -> Demand:
        if (function, answer) not in self._answers_used:
            self._answers_used[function, answer] = self._search().of_input(function, answer)
        return self._answers_used[function, answer]

    def _answers(self, sites: Sequence[Site], named_type: str) -> Iterator[Value]:
        """Yield every result register, as surely a result if the code after one of these calls uses it.

        `named_type` is the type of the result, if the callee's symbol tells.
        """
        for register in result_registers(self._convention):
            demands = [self._use_of_answer(function, Input(pointer, register)) for function, pointer in sites]
            size = max((each.size for each in demands), default=0)
            is_pointer = any(each.is_pointer for each in demands)
            if size and register in self._convention.other_floats:  # Its uses do not show what it was made as.
                size = width("float" if named_type == "float" else "double")
            value = replace(self._value(register, Demand(size, is_pointer=is_pointer)), name="result")
            is_bool = named_type == "bool" and register == self._convention.results[0]
            yield replace(value, type=CNumber(1, 1, "bool")) if is_bool else value

    def _value(self, place: Location, demand: Demand) -> Value:
        """Return the value in one place. With no bytes that are surely used, it is unsure and of the usual size."""
        size = next((each for each in _WIDTHS if each >= (demand.size or self._platform.pointer_size)), _WIDTHS[-1])
        kind: Kind = "long" if size > 4 else "int"
        if place in self._floats and not demand.size and self._convention.register_floats:
            size = width("double")
        if place in self._floats or (demand.is_float and isinstance(place, int)):
            size = max(size, 4)
            kind = "double" if size > 4 else "float"
        slot = place if isinstance(place, int) else (place,)
        return Value(name_of(place), slot, kind, (1 << 8 * size) - 1, None, demand.is_pointer, demand.size > 0)


def _stack_inputs(summary: Summary) -> list[int]:
    """Return the offsets on the stack at which a function may take arguments."""
    passed = {held.input for call in summary.calls.values() for each in call.contents.values() for held in each.held}
    returned = {
        held.input for exit in summary.returns.values() for each in exit.contents.values() for held in each.held
    }
    inputs = {*summary.used, *summary.maybe_used, *passed, *returned}
    return sorted(each.location for each in inputs if each.site == AT_ENTRY and isinstance(each.location, int))
