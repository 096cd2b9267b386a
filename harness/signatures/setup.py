"""Tells which places hold arguments at a call from the caller's code alone, for when the callee cannot tell."""

from __future__ import annotations

from collections.abc import Sequence

from ..image.objects.helpers import is_helper
from ..image.windows_names import convention_in
from ..platforms.convention import Convention, Location
from .summary import Exit, Setting

SetUp = dict[Location, bool]
"""The places that may hold arguments, each with whether it surely does."""


def set_up_at(call: Exit, convention: Convention) -> SetUp:
    """Return the places that one call sets up. Arguments fill the registers in order, and then the stack."""
    settings = {**call.settings, call.through: Setting.JUNK}
    on_stack = sorted(each for each in settings if isinstance(each, int))
    # A value on the stack that is not plainly meant for the call is a local, or is the caller's caller's.
    meant_on_stack = [offset for offset in on_stack if settings[offset] is Setting.MEANT]
    found = _in_row([*convention.integers, *meant_on_stack], settings, convention)
    found |= dict.fromkeys(call.maybe_pushed, False) | _in_other_registers(call, settings, convention)
    found |= _in_row(convention.floats, settings, convention)
    if settings.get(convention.aggregates.result_pointer or call.through) is Setting.MEANT:
        found[convention.aggregates.result_pointer] = True
    if convention.helper_arguments and call.callee and is_helper(call.callee.symbol):
        found |= {each: True for each in convention.helper_arguments if settings.get(each) is Setting.MEANT}
    return found


def _in_other_registers(call: Exit, settings: dict[Location, Setting], convention: Convention) -> SetUp:
    """Return the registers that a callee of another convention may take: one for `this`, or two for fastcall."""
    if not convention.other_arguments:
        return {}
    first, second, *_ = convention.other_arguments
    symbol = call.callee.symbol if call.callee else ""
    if is_helper(symbol):  # It may take anything anywhere.
        registers = (*convention.other_arguments, *convention.other_floats)
        return {register: True for register in registers if settings.get(register) is Setting.MEANT}
    if named := convention_in(symbol):
        if named == "fastcall":
            return _in_row([first, second], settings, convention)
        return {first: True} if named == "thiscall" else {}
    if settings.get(first, Setting.JUNK) is Setting.JUNK:
        return {}
    if settings[first] is Setting.MEANT:
        return {each: True for each in (first, second) if settings.get(each) is Setting.MEANT}
    may_be_method = call.callee is None or symbol.startswith("_ZN")
    return {first: False} if may_be_method else {}


def _in_row(row: Sequence[Location], settings: dict[Location, Setting], convention: Convention) -> SetUp:
    last_meant = max((index for index, each in enumerate(row) if settings.get(each) is Setting.MEANT), default=-1)
    found: SetUp = {}
    is_unbroken = True
    has_skipped = False
    for index, location in enumerate(row):
        setting = settings.get(location, Setting.JUNK)
        # A register may be left out so that a 64-bit value starts at an even one.
        has_pairs = convention.align_pairs and convention.word == 4
        may_be_gap = has_pairs and index % 2 == 1 and index < last_meant and setting is not Setting.MEANT
        if (isinstance(location, int) and not is_unbroken) or (has_skipped and setting is Setting.IN_USE):
            break
        # A compiler takes its scratch registers from the end, so one that follows an untouched register is scratch.
        has_skipped |= setting is Setting.PASSED and index > max(last_meant, 0)
        if setting is not Setting.JUNK:
            found[location] = is_unbroken and index <= last_meant and not may_be_gap
        elif index > last_meant:
            break
        elif not may_be_gap:
            is_unbroken = False
    return found


def agreed(calls: Sequence[Exit], convention: Convention) -> SetUp:
    """Return what several calls that should take the same arguments show together.

    A place that one call is sure of is an argument. If another call leaves junk there, one of the two is wrong, so it
    is unsure. A place that no call is sure of, and at which one has junk, is no argument.
    """
    set_ups = [set_up_at(call, convention) for call in calls]
    on_stack = {location for each in set_ups for location in each if isinstance(location, int)}
    for call, set_up in zip(calls, set_ups, strict=True):
        if call.is_tail_call:  # It hands on the function's own arguments, without a trace in the code.
            set_up |= dict.fromkeys(sorted(on_stack & call.contents.keys() - set_up.keys()), False)
    found: SetUp = {}
    for location in dict.fromkeys(location for each in set_ups for location in each):
        is_everywhere = all(location in each for each in set_ups)
        is_sure_somewhere = any(each.get(location) for each in set_ups)
        if is_everywhere or is_sure_somewhere:
            found[location] = is_everywhere and is_sure_somewhere
    return found
