"""Finds what a hand-written case leaves out: arguments that a hooked callee reads, and results that callers use.

Only code that is seen to use a value counts, so a callee whose code is absent or a stub raises no doubt. Where a
callee's code leaves it open, as that of `printf` does, an argument counts if the routine plainly sets it up.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from ..declare.case import Case
from ..declare.params import Number, Param, Unused, unused
from ..declare.routine import Routine
from ..hooks import Call
from ..machine.base import Machine
from ..platforms.convention import Aggregate, AggregatePlace, Kind, Location, Slot, width
from ..result import Exempt
from ..signatures.demand import Demand
from ..signatures.function import MOST_CALLERS
from ..signatures.places import float_results, result_registers
from ..signatures.program import ProgramFunction, ProgramFunctions
from ..signatures.setup import set_up_at
from ..signatures.signature import Value
from ..signatures.summary import Setting
from ..world.scalars import Float, Int
from .evidence import Evidence
from .live import LiveComparison
from .world_id import WorldId

SEEDS_FOR_OMISSIONS = 200
"""How many seeds are run to see whether bits that a narrow type leaves out ever carry anything."""
_MOST_STEPS = 8
"""How many functions a value is followed through. It is few, because this check is a part of every run."""
_MOST_FURTHER_CALLERS = 64
"""How many callers are read if a routine plainly makes a result that its first few callers pass over."""
_MOST_EFFORT = 20_000
"""Those seeds stop early once their `Machine.effort` adds up to this."""


@dataclass
class _Omission:
    """Something that code uses and the case does not compare."""

    doubt: str
    reason: Exempt | None = None
    """The reason that the case gives for it, if it gives one."""
    narrow: _Narrow | None = None
    """If only upper bits are left out, where to watch for a value that needs them."""


@dataclass
class _Narrow:
    """A number that is declared with fewer bits than code uses. That is harmless while the rest only extend it."""

    entry: int
    """The function that takes or returns it."""
    is_result: bool
    slot: Slot
    type: Int | Float[Any]
    size_used: int
    is_exceeded: bool = False

    def check(self, machine: Machine) -> None:
        """Look at the value that is in its place now."""
        if isinstance(self.type, Float):  # Beside a single, the rest of the register is clear.
            self.is_exceeded |= machine.take(self.slot, "double") >> 32 != 0
            return
        used = (1 << 8 * self.size_used) - 1
        word = machine.take(self.slot, "long" if self.size_used > 4 else "int") & used
        value = self.type.from_word(word)
        # A 64-bit CPU extends any 32-bit number in one way, whatever its sign.
        low = value & 0xFFFF_FFFF
        self.is_exceeded |= word not in (value & used, low & used, (low ^ 1 << 31) - (1 << 31) & used)


def add_omissions(evidence: Evidence, comparison: LiveComparison, sample: Sequence[WorldId]) -> None:
    """Add a doubt for each omission that has no reason, and an exemption for each reason that is needed."""
    omissions = list(_Finder(comparison).omissions())
    narrow = [each.narrow for each in omissions if each.narrow]
    if narrow:
        _watch(comparison, narrow, sample)
    for omission in omissions:
        if omission.narrow and not omission.narrow.is_exceeded:
            continue
        if omission.reason is None:
            evidence.doubts.append(omission.doubt)
        elif omission.reason not in evidence.exemptions:
            evidence.exemptions.append(omission.reason)


def excused(case: Case) -> set[str]:
    """Return the `what` of each exemption that a case's reasons for omissions can give."""
    reasons = [_rest_of(_label(routine), routine.rest_unused) for routine in case.routines]
    for hook in case.hooks:
        if isinstance(hook, Call):
            reasons.append(_rest_of(hook.label, hook.rest_unused))
            reasons += [_unused(hook, name) for name in hook.parameters]
    return {reason["what"] for reason in reasons if reason}


def _label(routine: Routine) -> str:
    return routine.where if isinstance(routine.where, str) else f"{routine.where:#010x}"


def _rest_of(label: str, why: str) -> Exempt | None:
    return Exempt(what=f"the rest of the result of {label}", why=why) if why else None


def _unused(hook: Call, name: str) -> Exempt | None:
    param = hook.parameters[name]
    if isinstance(param, Unused) and param.why:
        return Exempt(what=f"the argument {name} of {hook.label}", why=param.why)
    return None


class _Finder:
    """Holds a case's declarations against the signatures that its original's code shows."""

    def __init__(self, comparison: LiveComparison) -> None:
        self._case = comparison.case
        self._side = comparison.original
        self._program = comparison.program
        self._functions = ProgramFunctions(comparison.program, self._side.machine.instruction, most_steps=_MOST_STEPS)
        self._inference = self._functions.inference

    def omissions(self) -> Iterator[_Omission]:
        """Yield the omissions of the routines and of each hook."""
        for routine in self._case.routines:
            plan = self._side.plans[routine]
            function = self._functions.at(self._program.entry(routine.where))
            declared = _value(plan.result, plan.result_travels_as)
            yield from self._of_result(function, _label(routine), routine, declared)
        for hook in self._case.hooks:
            # The reason for not comparing a hook's calls at all covers their parts.
            if isinstance(hook, Call) and (hook.except_when or not hook.unlogged):
                yield from self._of_hook(hook)

    def _of_hook(self, hook: Call) -> Iterator[_Omission]:
        call, hooks = self._side.bound_calls[hook.label], self._side.hooks
        function = self._functions.at(self._entry_of(hook))
        places = hooks.signature(call)
        result = _value(places.result, call.result.travels_as) if call.result else None
        parameters = {
            name: Value(name, place, hooks.travels_as(call, name), 0)
            for name, place in zip(hook.parameters, places.arguments, strict=True)
        }
        summary = self._inference.summaries.of(function)
        set_up = self._set_up_for(function) if summary else set()
        missing = []
        for location in dict.fromkeys([*self._inference.places(function), *sorted(set_up, key=str)]):
            is_variadic = summary is not None and summary.is_variadic
            is_optional = is_variadic and isinstance(location, int) and location not in set_up
            if is_optional or (result and result.is_in_memory and result.covers(location)):
                continue
            name = next((name for name, value in parameters.items() if value.covers(location)), None)
            param = hook.parameters[name] if name else unused
            if not (isinstance(param, Unused) or self._may_be_narrow(param)):
                continue
            demand = self._inference.uses(function, location)
            if not demand.size and location in set_up and (demand.is_open or is_variadic):
                demand.size = self._program.platform.pointer_size
            if not demand.size:
                continue
            if name is None:
                missing.append(location)
            else:
                yield from self._of_parameter(function, hook, parameters[name], demand)
        if missing:
            yield _Omission(
                f"the hook {hook.label} leaves out what that routine reads in {_listed(missing)}. Declare every "
                'parameter up to there. For one that is not to be compared, write NAME=unused("why")'
            )
        if not hook.skips:
            yield from self._of_result(function, hook.label, hook, result)

    def _set_up_for(self, callee: ProgramFunction) -> set[Location]:
        """Return the places in which some call by the case's routines surely passes a callee an argument."""
        places: set[Location] = set()
        for routine in self._case.routines:
            summary = self._inference.summaries.of(self._functions.at(self._program.entry(routine.where)))
            for call in summary.calls.values() if summary else ():
                if isinstance(call.callee, ProgramFunction) and callee in (call.callee, call.callee.behind_stub()):
                    set_up = set_up_at(call, self._program.platform.convention)
                    places.update(place for place, is_sure in set_up.items() if is_sure)
        return places

    def _may_be_narrow(self, param: Param | None) -> bool:
        if not isinstance(param, Number):
            return False
        convention = self._program.platform.convention
        if isinstance(param.type, Float):
            # Some CPUs keep a single in a register as the same number in a wider form, and then nothing is left out.
            return param.type.size == 4 and convention.doubles_as_floats and not convention.register_floats
        return isinstance(param.type, Int) and param.type.size < convention.word

    def _callers_use(self, function: ProgramFunction, register: str, is_first: bool) -> Demand:
        """Return how much the callers use of a result register."""
        left = self._inference.leaves(function, register)
        # A function may leave a result on only some of its ways. A further register is only wanted if it is on all.
        if left is Setting.JUNK and not (is_first and self._may_set(function, register)):
            return Demand()
        demand = self._inference.callers_use(function, register)
        if demand.size or left is not Setting.MEANT:
            return demand
        for caller in islice(self._functions.calling(function.entry), MOST_CALLERS, _MOST_FURTHER_CALLERS):
            results = self._inference.of_call(function, self._inference.sites(caller, function)).results
            if masks := [each.mask for each in results if each.is_sure and each.covers(register)]:
                return Demand(max(masks).bit_length() // 8, user=caller.name)
        return demand

    def _may_set(self, function: ProgramFunction, register: str) -> bool:
        """Say whether some instruction of a function's own may leave a value in a register at a return."""
        summary = self._inference.summaries.of(function)
        exits = [each for each in summary.returns.values() if each.through != register] if summary else []
        return any(maker.site >= 0 for each in exits for maker in each.contents[register].makers)

    def _entry_of(self, hook: Call) -> int:
        """A hook needs only its routine's address, so a case may have left the mode bits out."""
        pointer = self._program.entry(hook.routine)
        if pointer & self._program.platform.mode_bits:
            return pointer
        return self._program.image.code.entry(pointer)

    def _of_parameter(self, function: ProgramFunction, hook: Call, value: Value, demand: Demand) -> Iterator[_Omission]:
        param = hook.parameters[value.name]
        if isinstance(param, Unused):
            yield _Omission(
                f"the hook {hook.label} declares {value.name} as unused, but that routine reads it. Give it a type, or "
                f'say why it need not be compared: {value.name}=unused("why")',
                _unused(hook, value.name),
            )
        elif narrow := _narrow(function, param, value, demand, is_result=False):
            yield _Omission(
                f"the hook {hook.label} declares {value.name} as {narrow.type.name}, but that routine reads "
                f"{8 * narrow.size_used} bits of it, and some calls pass more than fits. Give it a wider type",
                narrow=narrow,
            )

    def _of_result(
        self, function: ProgramFunction, label: str, owner: Routine | Call, declared: Value | None
    ) -> Iterator[_Omission]:
        if declared and declared.is_in_memory:
            return
        reason = _rest_of(label, owner.rest_unused)
        advice = 'Declare the whole result, or say why the rest need not be compared: rest_unused="why"'
        convention = self._program.platform.convention
        for register in result_registers(convention):
            is_declared = declared is not None and declared.covers(register)
            if is_declared and not self._may_be_narrow(owner.result):
                continue
            is_first = register in (*convention.results[:1], *float_results(convention)[:1])
            demand = self._callers_use(function, register, is_first)
            if not demand.size:
                continue
            if declared is None or not is_declared:
                doubt = f"`returns` of {label} leaves out {register}, which {demand.user} uses after the call"
                yield _Omission(f"{doubt}. {advice}", reason)
            elif narrow := _narrow(function, owner.result, declared, demand, is_result=True):
                doubt = (
                    f"`returns` of {label} is {narrow.type.name}, but {demand.user} uses {8 * narrow.size_used} bits "
                    "of the result, and some results do not fit"
                )
                yield _Omission(f"{doubt}. {advice}", reason, narrow)


def _value(place: Slot | AggregatePlace | None, kind: Kind | Aggregate) -> Value | None:
    return None if place is None else Value("result", place, kind, 0)


def _narrow(
    function: ProgramFunction, param: Param | None, value: Value, demand: Demand, is_result: bool
) -> _Narrow | None:
    """Return what to watch if a number is declared with fewer bytes than code uses."""
    if not (isinstance(param, Number) and isinstance(param.type, Int | Float)) or isinstance(
        value.place, AggregatePlace
    ):
        return None
    size_used = min(demand.size, width("long"))
    return (
        _Narrow(function.entry, is_result, value.place, param.type, size_used) if param.type.size < size_used else None
    )


def _listed(locations: Sequence[Location]) -> str:
    return ", ".join(each if isinstance(each, str) else f"the stack at sp+{each}" for each in locations)


def _watch(comparison: LiveComparison, narrow: Sequence[_Narrow], sample: Sequence[WorldId]) -> None:
    """Run some worlds on a copy of the original, and check each narrow value wherever it is passed or returned."""
    with closing(comparison.original.traceable_copy()) as side:
        machine = side.machine
        for each in narrow:
            look: Callable[[], object] = partial(each.check, machine)
            _before_hook(machine, each.entry, machine.on_return(look) if each.is_result else look)
        effort = 0
        for world in map(comparison.world, sample):
            if effort > _MOST_EFFORT or all(each.is_exceeded for each in narrow):
                return
            if not comparison.excluded_by(world):
                side.observe(world)
                effort += machine.effort


def _before_hook(machine: Machine, entry: int, callback: Callable[[], object]) -> None:
    """Have a function called whenever some code is reached, ahead of any hook that is there."""
    hook = machine.hooks.get(machine.platform.fold(machine.platform.code_address(entry)))

    def handle() -> bool:
        callback()
        return hook is not None and hook()

    machine.hook(entry, handle)
