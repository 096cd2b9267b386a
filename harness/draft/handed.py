"""Learns what a routine does with the local variables whose addresses it hands to its skipped callees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from ..sweep.record import Happening, Moment
from ..sweep.territory import STACK, USUAL_LEFTOVERS
from ..symbolic import value_of
from .model import Local, Parameter, SkippedCallee, Variable
from .runs import Run, StackTouch
from .side import CaseSide

_LARGEST_LOCAL = 0x100
_LONGEST_PADDING = 3
_LOWEST_ADDRESS = 0x1_0000


class Argument(NamedTuple):
    """One value that a run has passed to a skipped callee."""

    callee: SkippedCallee
    parameter: Parameter
    value: int
    moment: Moment
    step: int


def arguments_of(side: CaseSide, run: Run) -> Iterator[Argument]:
    """Yield the compared arguments of each call in a run."""
    for moment, step in zip(run.log.record.moments, run.log.moment_steps, strict=False):
        if moment.happening is Happening.CALL:
            callee = side.function.callees[moment.name]
            parameters = {each.slot: each for each in callee.parameters}
            for operand in side.function.call(moment.name, None, (None, None)).arguments:
                value = value_of(moment.plain.take(operand)) & operand.mask
                yield Argument(callee, parameters[operand.slot], value, moment, step)


def _stores_before(side: CaseSide, run: Run, argument: Argument) -> list[tuple[StackTouch, bool]]:
    """List the last store to each place that may be part of a local, with whether it was loaded again meanwhile."""
    rest = side.frame.possible_rest(argument.moment, argument.value, 1, USUAL_LEFTOVERS.in_registers)
    room = range(argument.value, min(rest.stop, argument.value + _LARGEST_LOCAL))
    stores: dict[int, tuple[StackTouch, bool]] = {}
    for touch in run.log.stack_touches:
        if touch.step > argument.step:
            break
        if touch.address in room and touch.is_store:
            stores[touch.address] = touch, False
        elif touch.address in stores and not touch.output:
            stores[touch.address] = stores[touch.address][0], True
    return [stores[address] for address in sorted(stores)]


def size_locals(side: CaseSide, run: Run) -> bool:
    """Tell the side how much of each local that is set already a callee may change. Return whether that is news.

    That ends at the first value which looks like a pointer, or like a register that the compiler has spilled.
    """
    frame, has_changed = side.frame, False
    handed = [each for each in arguments_of(side, run) if each.value in STACK]
    if not frame.escaping.issuperset(each.value for each in handed):
        frame.escaping.update(each.value for each in handed)
        has_changed = True
    for argument in {each.value: each for each in reversed(handed)}.values():
        stores, size = _stores_before(side, run, argument), 0
        if not stores or stores[0][0].address != argument.value:
            continue
        for touch, is_reloaded in stores:
            is_address = (
                touch.value >= _LOWEST_ADDRESS and run.recipe.is_tame and side.machine.platform.region(touch.value)
            )
            if touch.address != argument.value + size or is_address or (is_reloaded and size):
                break
            size += touch.size
        if size < frame.sizes.get(argument.value, _LARGEST_LOCAL + 1):
            frame.sizes[argument.value] = size
            has_changed = True
    return has_changed


def note_local(side: CaseSide, run: Run, argument: Argument) -> None:
    """Add to a parameter what one call shows of the local that it is handed."""
    local = argument.parameter.local = argument.parameter.local or Local()
    given: dict[tuple[int, int], Variable] = {}
    end = argument.value
    stores = [touch for touch, _ in _stores_before(side, run, argument)]
    for touch in stores:
        if touch.address > end + _LONGEST_PADDING or touch.value in STACK:
            break
        place = touch.address - argument.value, touch.size
        given[place] = Variable(*place, written=True, sites={touch.site})
        end = max(end, touch.address + touch.size)
    always = given if local.given is None else {place: each for place, each in local.given.items() if place in given}
    local.sets_more |= len(always) < max(len(stores), len(local.given or ()))
    local.given = always
