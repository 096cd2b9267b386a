"""What a function's own code shows of its results: which registers it sets for no use of its own."""

from __future__ import annotations

from ..platforms.convention import Convention
from .demand import Summaries
from .function import Function
from .places import float_results, integer_results
from .summary import AT_ENTRY, Exit, Input, Setting, Summary

_DEEPEST = 3
"""How many calls deep a result is followed back."""


class Returned:
    """Judges the result registers of functions by their own code."""

    def __init__(self, summaries: Summaries, convention: Convention) -> None:
        self._summaries = summaries
        self._convention = convention
        self._first = {*integer_results(convention)[:1], *float_results(convention)[:1]}
        self._known: dict[tuple[Function, str, int], Setting] = {}

    def setting(self, function: Function, register: str, depth: int = 0) -> Setting:
        """Return how a register stands when a function returns: JUNK if on any path, and else the most of all."""
        key = function, register, depth
        if key not in self._known:
            self._known[key] = self._work_out(function, register, depth)
        return self._known[key]

    def _work_out(self, function: Function, register: str, depth: int) -> Setting:
        declared = function.declared()
        if declared:
            return Setting.MEANT if any(register in each.locations for each in declared.results) else Setting.JUNK
        summary = self._summaries.of(function) if depth <= _DEEPEST else None
        if summary is None:
            return Setting.PASSED
        settings = [self._at_return(summary, each, register, depth) for each in summary.returns.values()]
        for call in summary.calls.values():
            if call.is_tail_call and (call.callee is None or self._summaries.outlines.of(call.callee).returns):
                settings.append(self._from_callee(call, register, depth, is_unused=True))
        if not summary.is_whole:
            settings.append(Setting.IN_USE)
        if not settings or Setting.JUNK in settings:
            return Setting.JUNK
        return max(settings)

    def _at_return(self, summary: Summary, exit: Exit, register: str, depth: int) -> Setting:
        setting = exit.settings[register]
        if setting is Setting.JUNK:
            return setting
        # Code that pops its return address into an argument register takes the first one that holds no result.
        results = self._convention.results
        first_free = self._convention.integers[: len(results) + 1]
        if exit.through in first_free and register in results[: first_free.index(exit.through)]:
            return Setting.MEANT
        settings: list[Setting] = [setting]
        for input, size in exit.contents[register].held:
            if size and input.site != AT_ENTRY and setting is not Setting.MEANT and input.location == register:
                is_unused = input not in summary.used and self._comes_whole(exit, input.site, register)
                settings.append(self._from_callee(summary.calls[input.site], register, depth, is_unused))
        return Setting.JUNK if Setting.JUNK in settings else max(settings)

    def _comes_whole(self, exit: Exit, site: int, register: str) -> bool:
        """Say whether a return leaves the first register of a callee's result too, as it must to pass that on."""
        if register in self._first:
            return True
        return any(held.input == Input(site, first) for first in self._first for held in exit.contents[first].held)

    def _from_callee(self, call: Exit, register: str, depth: int, is_unused: bool) -> Setting:
        """Return how a register stands that is left as a callee has returned it."""
        if call.callee is None:
            return Setting.PASSED
        inner = self.setting(call.callee, register, depth + 1)
        if inner is Setting.JUNK:
            return inner
        # The result of a function that stores nothing is the only reason to call it.
        is_wanted = inner is Setting.MEANT or register in self._first
        if (
            is_unused
            and is_wanted
            and inner is not Setting.PASSED
            and not self._summaries.touches_memory(call.callee)[1]
        ):
            return Setting.MEANT
        # Whether there is a result at all is settled by the first register. If there is one, it is this wide.
        if inner is Setting.MEANT and is_unused and register not in self._first:
            return Setting.MEANT
        return Setting.IN_USE if inner is Setting.MEANT else Setting.PASSED
