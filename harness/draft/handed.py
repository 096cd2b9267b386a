"""Learns from trial runs what a routine hands to its skipped callees: numbers, objects, or its own local variables."""

from __future__ import annotations

from .model import Parameter, Variable
from .trials import TracedCall, TrialRun, TrialRunner

_LARGEST_LOCAL = 0x80
_MOST_SAVES = 32


def learn_from_calls(runner: TrialRunner, trial: TrialRun) -> bool:
    """Add what a trial's calls show of the routine's locals. Return whether that is a new input."""
    found_input = False
    handed = sorted({value for call in trial.calls for value in call.arguments if value in runner.stack})
    starts = [*handed, *_saved_registers(runner, trial)] if handed else []
    for call in trial.calls:
        call.callee.most_calls = max(call.callee.most_calls, call.turn + 1)
        for parameter, value in zip(call.callee.parameters, call.arguments, strict=True):
            if value in runner.stack:
                end = min([value + _LARGEST_LOCAL, *(each for each in starts if each > value)])
                found_input |= _learn_local(trial, call, parameter, range(value, end))
    return found_input


def note_targets(runner: TrialRunner, trial: TrialRun) -> None:
    """Note which objects a trial's calls pass. It must have been made once all the pointers were known."""
    for call in trial.calls:
        for parameter, value in zip(call.callee.parameters, call.arguments, strict=True):
            if owner := runner.object_at(trial, value):
                parameter.targets.add(owner.shape if owner.address == value else None)
            elif value and value not in runner.stack:
                parameter.gets_numbers = True


def _saved_registers(runner: TrialRunner, trial: TrialRun) -> list[int]:
    """Return the addresses at which a trial has saved registers for its caller. No local reaches over those."""
    unsaved = {*runner.convention.preserved, runner.convention.link}
    saving_sites = set()
    for site in dict.fromkeys(access.site for access in trial.stack_accesses[:_MOST_SAVES] if access.is_store):
        instruction = runner.machine.instruction(site)
        registers = instruction.access.data_registers if instruction.access else ()
        if "sp" in instruction.writes or not unsaved.isdisjoint(registers):
            saving_sites.add(site)
            unsaved.difference_update(registers)
        else:
            break
    return [access.address for access in trial.stack_accesses[:_MOST_SAVES] if access.site in saving_sites]


def _learn_local(trial: TrialRun, call: TracedCall, parameter: Parameter, room: range) -> bool:
    """Find which bytes of a local the routine sets before a call, and which it reads afterwards that it never set."""
    parameter.gets_locals = True
    stored: set[int] = set()
    found_input = False
    for index, access in enumerate(trial.stack_accesses):
        if index == call.stack_accesses_before:
            _note_given(parameter, room, stored)
        if access.address not in room:
            continue
        if access.is_store:
            stored.update(range(access.address, access.address + access.size))
        elif index >= call.stack_accesses_before and access.address not in stored:
            place = access.address - room.start, access.size
            if place not in parameter.outputs:
                parameter.outputs[place] = Variable(*place, read=True, sites={access.site})
                found_input = True
    if call.stack_accesses_before == len(trial.stack_accesses):
        _note_given(parameter, room, stored)
    return found_input


def _note_given(parameter: Parameter, room: range, stored: set[int]) -> None:
    size = next((address - room.start for address in room if address not in stored), len(room))
    parameter.given_size = size if parameter.given_size is None else min(size, parameter.given_size)
