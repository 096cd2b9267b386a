"""Learns from trial runs what a routine hands to its skipped callees: numbers, objects, or its own local variables."""

from __future__ import annotations

from .model import Parameter, Variable
from .trials import TracedCall, TrialRun, TrialRunner

_LARGEST_LOCAL = 0x80


def learn_from_calls(runner: TrialRunner, trial: TrialRun) -> bool:
    """Add what a trial's calls show to their parameters. Return whether that is a new input."""
    found_input = False
    handed = sorted({value for call in trial.calls for value in call.arguments if value in runner.stack})
    for call in trial.calls:
        call.callee.most_calls = max(call.callee.most_calls, call.turn + 1)
        for parameter, value in zip(call.callee.parameters, call.arguments, strict=True):
            owner = runner.object_at(trial, value)
            if value in runner.stack:
                end = min([value + _LARGEST_LOCAL, *(each for each in handed if each > value)])
                found_input |= _learn_local(trial, call, parameter, range(value, end))
            elif owner:
                parameter.targets.add(owner.shape if owner.address == value else None)
            elif value and parameter.is_compared:
                parameter.gets_numbers = True
    return found_input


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
