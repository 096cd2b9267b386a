"""Finds the first *trouble* in a run: something that must not happen in a world of the drafted case."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from ..machine.base import RETURN
from ..support.errors import HaltKind
from ..sweep.inputs import Input
from ..sweep.shape import Use
from ..sweep.side import FAULTS
from ..sweep.territory import ARENA, USUAL_LEFTOVERS
from ..sweep.watcher import Taint
from .model import Origin
from .rules import Rule
from .runner import Runner
from .runs import Run, StackTouch, Touch, inputs_of

_MODEST_SPAN = 0x400
"""An index may keep all its values if they lead to no more than this many bytes."""
_LARGEST_NAMED_SPAN = 0x2000
_WORD = 4
_INDEX = re.compile(r"\[\d+\]")


class Kind(Enum):
    """The kinds of trouble."""

    STOP = auto()
    """The machine has stopped the run."""
    ENDLESS = auto()
    STRAY = auto()
    """An access leaves its object, or reads a part of the stack that nothing has set."""
    LONG = auto()
    """The run ends or is stopped, but takes too long to watch."""
    FAR = auto()
    """An instruction goes far from where it has gone so far."""
    UNSEEN = auto()
    """An instruction is met for the first time with a large index, so nothing tells where its array starts."""
    OFFSET = auto()
    """A halfword is added to the start of a memory, as an offset pointer is."""


class Trouble(NamedTuple):
    """What went wrong, and where."""

    kind: Kind
    step: int
    site: int
    taint: Taint = Taint()
    """What the address was made from, if the trouble is with an access."""
    address: int | None = None

    @property
    def is_fatal(self) -> bool:
        """Whether the run never came to its end."""
        return self.kind in (Kind.STOP, Kind.ENDLESS)


_Hulls = dict[tuple[Origin, Rule | None], tuple[int, int]]
"""For each instruction and each kind of object: the lowest and the highest offset that it has gone to."""


class TroubleFinder:
    """Judges runs by those that have been accepted before."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._rules = runner.rules
        self._hulls: _Hulls = {}
        self._tolerated: set[tuple[Kind, int]] = set()

    def forget_runs(self) -> None:
        """Judge later runs as if none had been accepted."""
        self._hulls = {}

    def accept(self, run: Run) -> None:
        """Note where a run has gone."""
        for touch in run.log.touches:
            self._widen(self._hulls, touch)

    def tolerate(self, run: Run, trouble: Trouble) -> None:
        """Note that no input is to blame for a trouble that is not fatal, so that the routine must mean it."""
        if trouble.kind is Kind.LONG:
            self._runner.patience = 2 * run.record.spent
        elif trouble.kind is Kind.FAR:
            for touch in run.log.touches:
                if touch.origin.site == trouble.site:
                    self._widen(self._hulls, touch)
        else:
            self._tolerated.add((trouble.kind, trouble.site))

    def first(self, run: Run, is_probe: bool = False) -> Trouble | None:
        """Return the earliest trouble. In a probe, those kinds do not count that only ask for a closer look."""
        ignored = (Kind.UNSEEN, Kind.OFFSET) if is_probe else ()
        found = [
            next((each for each in troubles if each.kind not in ignored and self._counts(each)), None)
            for troubles in (
                self._end(run),
                self._strays(run),
                self._on_stack(run),
                self._over_saves(run),
                self._in_memory(run),
            )
        ]
        first = min(filter(None, found), key=lambda each: each.step, default=None)
        return first or next(filter(self._counts, self._over_pointers(run)), None)

    def _counts(self, trouble: Trouble) -> bool:
        return (trouble.kind, trouble.site) not in self._tolerated

    def _end(self, run: Run) -> Iterator[Trouble]:
        stop, sites = run.record.stop, run.sites
        is_endless = stop is not None and stop.kind is HaltKind.OUT_OF_BUDGET
        if is_endless or not run.is_whole:
            busiest = Counter(sites).most_common(1)[0][0] if sites else 0
            yield Trouble(Kind.ENDLESS if is_endless else Kind.LONG, len(sites), busiest)
        elif stop:
            taint = run.log.culprit if run.record.impossible == FAULTS or run.log.handed_inputs else None
            yield Trouble(Kind.STOP, len(sites) - 1, sites[-1] if sites else 0, taint or Taint(), stop.target)

    def _strays(self, run: Run) -> Iterator[Trouble]:
        homed = self._runner.study.homed_sites[0]
        for stray, step in zip(run.log.strays, run.log.stray_steps, strict=False):
            is_by_offset = any(self._rules.of(each).offset_target is not None for each in stray.taint.indexes)
            if (stray.is_sure or stray.site in homed) and not is_by_offset:
                yield Trouble(Kind.STRAY, step, stray.site, stray.taint, stray.address)

    def _on_stack(self, run: Run) -> Iterator[Trouble]:
        side = self._runner.side
        overrun = run.log.overrun
        stored: set[int] = set()
        output_readers: set[int] = set()
        for touch in run.log.stack_touches:
            if overrun and (touch.site, touch.address) == (overrun.site, overrun.address):
                yield Trouble(Kind.STRAY, touch.step, touch.site, touch.taint, touch.address)
            if touch.is_store:
                stored.update(range(touch.address, touch.address + touch.size))
            elif touch.output:
                output_readers.add(touch.site)
            elif touch.address < side.entry_stack_pointer:
                is_junk = touch.address not in stored or self._is_the_callers(touch)
                runs_past_outputs = touch.site in output_readers and touch.address in stored
                if runs_past_outputs or (is_junk and (inputs_of(touch.taint) or touch.site in output_readers)):
                    yield Trouble(Kind.STRAY, touch.step, touch.site, touch.taint, touch.address)

    def _over_saves(self, run: Run) -> Iterator[Trouble]:
        """Yield each store through an index or a pointer that overwrites a register which the routine has saved."""
        side = self._runner.side
        saved: set[int] = set()
        for touch in run.log.stack_touches if run.clobbered or run.record.stop else ():
            addresses = range(touch.address, touch.address + touch.size)
            access = side.instruction(touch.site).access
            if not touch.is_store:
                saved.difference_update(addresses)
            elif touch.size >= _WORD and self._is_the_callers(touch):
                saved.update(addresses)
            elif touch.address in saved and not (access and access.address_registers == {"sp"}):
                yield Trouble(Kind.STRAY, touch.step, touch.site, touch.taint, touch.address)

    def _is_the_callers(self, touch: StackTouch) -> bool:
        """Say whether a value is one that the routine has found in a register, and that is no argument."""
        is_return_address = self._runner.side.program.platform.code_address(touch.value) == RETURN
        return is_return_address or touch.value == USUAL_LEFTOVERS.named("", touch.size)

    def _is_indexed(self, touch: Touch) -> bool:
        return any(self._rules.of(each).use is not Use.POINTER for each in inputs_of(touch.taint))

    def _key(self, touch: Touch) -> tuple[Origin, Rule | None]:
        base = touch.input.base if touch.input else None
        return touch.origin, self._rules.of(base) if base else None

    def _widen(self, hulls: _Hulls, touch: Touch) -> int:
        """Add a touch to its hull. Return the hull's span if that has grown, and else 0."""
        key = self._key(touch)
        first = touch.input.offset if touch.input else touch.address
        last = first + max(0, touch.length - touch.origin.size)
        old = hulls.get(key)
        if old and old[0] <= first and last <= old[1]:
            return 0
        hulls[key] = low, high = (min(first, old[0]), max(last, old[1])) if old else (first, last)
        return high - low

    def _in_memory(self, run: Run) -> Iterator[Trouble]:
        hulls = dict(self._hulls)
        for touch in run.log.touches:
            for kind in self._kinds_of(run, touch, hulls):
                yield Trouble(kind, touch.step, touch.origin.site, touch.taint, touch.address)

    def _kinds_of(self, run: Run, touch: Touch, hulls: _Hulls) -> Iterator[Kind]:
        input, rules = touch.input, self._rules
        if input and (input.offset < 0 or (input.base is None and touch.address in ARENA)):
            yield Kind.STRAY
        if self._may_be_by_offset(run, touch):
            yield Kind.OFFSET
        if self._leaves_its_member(touch, hulls):
            yield Kind.STRAY
        if self._key(touch) not in hulls:
            indexes = map(rules.plain, inputs_of(touch.taint))
            if not all(rules.of(each).is_tame(run.values.get(each, 0)) for each in indexes):
                yield Kind.UNSEEN
        if self._widen(hulls, touch) > _MODEST_SPAN and not (
            self._is_within_one_symbol(touch, hulls) or run.guard_of(touch)
        ):
            yield Kind.FAR

    def _may_be_by_offset(self, run: Run, touch: Touch) -> bool:
        """An index into a row of bytes looks like a short pointer too, so an access of one byte does not count."""
        input = touch.taint.indexes[0] if touch.taint.is_short else None
        if input is None or input not in run.log.short_pointers or touch.origin.size == 1:
            return False
        return self._rules.of(input).offset_target is None

    def _leaves_its_member(self, touch: Touch, hulls: _Hulls) -> bool:
        """Say whether an indexed access has left the declared array in which its instruction has gone so far."""
        hull, input = hulls.get(self._key(touch)), touch.input
        if hull is None or input is None or touch.length or input.offset <= hull[1] or not self._is_indexed(touch):
            return False
        function = self._runner.side.function
        first, this = (function.member_of(input._replace(offset=each)) for each in (hull[0], input.offset))
        if first is None or "[" not in first.path or (first.path.endswith("[0]") and hull[0] == hull[1]):
            return False
        return this is None or _INDEX.sub("", this.path) != _INDEX.sub("", first.path)

    def _is_within_one_symbol(self, touch: Touch, hulls: _Hulls) -> bool:
        low, high = hulls[self._key(touch)]
        place = self._runner.side.function.pair.place(low)
        return place is not None and high in place.span and (not touch.input or high - low <= _LARGEST_NAMED_SPAN)

    def _over_pointers(self, run: Run) -> Iterator[Trouble]:
        """Yield each access to an array of numbers that has run on into a pointer."""
        rules = self._rules
        pointers: dict[tuple[Input | None, int], Input] = {}
        for each in rules.memory:
            if rules.of(each).is_pointer:
                pointers.update({(each.base, each.offset + n): each for n in range(each.size)})
        for touch in run.log.touches if pointers else ():
            input = touch.input
            pointer = pointers.get((input.base, input.offset)) if input and not touch.length else None
            if pointer is None or not self._is_indexed(touch):
                continue
            loaded = rules.of_origin(touch.origin)
            if pointer != input or (loaded and not loaded.is_pointer):
                yield Trouble(Kind.STRAY, touch.step, touch.origin.site, touch.taint, touch.address)
