"""Runs one world on both sides, and decides what it shows: nothing, that they agree, or that they differ."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

from ..result import Verdict
from ..sides.observation import Frame, Observation
from ..signatures.places import name_of
from ..symbolic import value_of
from .cures import cures
from .differences import WITHOUT_VALUES, Aspect, Difference, differences
from .inputs import Input
from .nans import differs_by_choice_of_nan
from .overflows import overflowing_fields, unextended_arguments
from .own_code import doubt_about_place
from .record import Record
from .shape import POINTERS, Use
from .side import FunctionSide
from .strays import Stray
from .study import LONGEST_WATCHED, Study
from .territory import FLIPPED_LEFTOVERS, USUAL_LEFTOVERS, ZERO_LEFTOVERS, Leftovers
from .watcher import Watcher, watch
from .world import DemandWorld

STRAYS = "the original strays outside an object"
USES_UNSET = "the original depends on a local that it has not set"
UNUSED_POINTER = "the rebuilt code follows a pointer that this world has left invalid"
OVERLAPS = "an object lies over a global by chance"
TWO_NANS = "two unlike NaNs meet, and a compiler may pass either on"
QUIETS_NAN = "a signalling NaN is loaded, which changes it"
BREAKS_TYPE = "a value does not fit its declared type"

_MOST_DIFFERENCES = 400
_LONGEST_WATCHED_FAILURE = 20_000


@dataclass
class Judgement(Observation):
    """What came of one world. To the checker it is the original's observation, whose edges are those of both sides."""

    original: Record
    rebuilt: Record | None = None
    dropped: str = ""
    """Why no game could have this world, if that is so. It then counts for nothing."""
    difference: Difference | None = None
    """The first that is sure, or else the first of any."""
    stray: Stray | None = None
    """An access outside an object that only the rebuilt code makes."""
    overflowing: tuple[Input, ...] = ()
    """The fields that must be very large for the sides to differ, which makes the difference an unsure one."""
    unextended: tuple[Input, ...] = ()
    """The same for narrow arguments whose upper bits must be other than a caller may have made them."""
    overrun: Stray | None = None
    """Where only the rebuilt code is known to leave a local array, which makes a difference an unsure one."""
    watchers: tuple[Watcher, ...] = ()
    """Each side's, if the world has been looked at closely and its runs were short enough."""
    reached: int = 0

    @property
    def verdict(self) -> Verdict:
        """The verdict on a world that is not dropped."""
        if self.stray or (self.difference and self.difference.is_sure):
            return "mismatch"
        return "inconclusive" if self.original.stop or self.difference else "equal"

    def __len__(self) -> int:
        return 1

    def frame(self, index: int) -> Frame:
        return self.original.frame(index)


class Judge:
    """Judges the worlds of one pair of functions."""

    def __init__(self, sides: tuple[FunctionSide, FunctionSide], study: Study) -> None:
        self._sides = sides
        self._study = study
        self._function = sides[0].function

    def judge(
        self, world: DemandWorld, known: list[int], is_confirmed: Callable[[Judgement], bool] | None = None
    ) -> Judgement:
        """Judge a world. One that takes an edge which is not in its side's `known` mask is looked at closely.

        So is one that fails, unless `is_confirmed` says that the same failure has stood up to that before.
        """
        return self.settle(self.glance(world), known, is_confirmed)

    def settle(
        self, judgement: Judgement, known: list[int], is_confirmed: Callable[[Judgement], bool] | None
    ) -> Judgement:
        """Do for a world that has had a `glance` the rest of what `judge` does."""
        original, rebuilt = judgement.original, judgement.rebuilt
        if judgement.dropped or (is_confirmed and is_confirmed(judgement)):
            return judgement
        runs = zip(self._sides, (original, rebuilt), known, strict=True)
        is_new = any(record and side.takes_new_edge(record, mask) for side, record, mask in runs)
        if judgement.verdict != "equal" or is_new:
            return self.look_closely(judgement)
        return judgement

    def examine(self, world: DemandWorld) -> Judgement:
        """Judge a world with every check."""
        judgement = self.glance(world)
        return judgement if judgement.dropped else self.look_closely(judgement)

    def glance(self, world: DemandWorld, leftovers: Leftovers = USUAL_LEFTOVERS) -> Judgement:
        """Run each side once. What this finds may yet turn out to be in a world that no game could have."""
        original = self._sides[0].run(world, leftovers)
        if original.stop:
            return Judgement(original, dropped=original.impossible)
        rebuilt = self._sides[1].run(world, leftovers)
        judgement = Judgement(original, rebuilt)
        self._note_difference(judgement, [])
        # A compiler may copy a float through the x87 or past it, as it likes.
        if judgement.difference and (original.has_quieted_nan or rebuilt.has_quieted_nan):
            return Judgement(original, dropped=QUIETS_NAN)
        return judgement

    def look_closely(self, judgement: Judgement) -> Judgement:
        """Add the checks that cost further runs."""
        world, original = judgement.original.world, judgement.original
        longest = LONGEST_WATCHED if judgement.verdict == "equal" else _LONGEST_WATCHED_FAILURE
        watcher = watch(self._sides[0], original) if original.spent <= longest else None
        if watcher and (reason := self._why_impossible(watcher)):
            return Judgement(original, dropped=reason, watchers=(watcher,))
        if judgement.rebuilt is None:
            return judgement
        varied = [self._sides[0].run(world, each) for each in self._other_leftovers(original)]
        if not all(_same_course(original, each) for each in varied):
            return Judgement(original, dropped=USES_UNSET)
        self._note_difference(judgement, varied)
        difference = judgement.difference
        if watcher and difference and differs_by_choice_of_nan(self._sides[0], watcher, difference, self._agrees):
            return Judgement(original, dropped=TWO_NANS)
        if watcher and judgement.rebuilt.spent <= longest:
            theirs = watch(self._sides[1], judgement.rebuilt)
            stray = self._study.first_stray(self._sides[1], theirs)
            if self._follows_unused_pointer(watcher, theirs, stray):
                return Judgement(original, dropped=UNUSED_POINTER)
            judgement.watchers = watcher, theirs
            # If the builds may not agree on an address, a stray proves no more than a difference does.
            if stray and stray.address not in watcher.touched and not self._function.doubts:
                judgement.stray = stray
            else:
                self._add_doubts(judgement, watcher, theirs)
        for other in varied:
            if judgement.verdict == "equal":  # The rebuilt code may depend on a local that it has not set.
                again = Judgement(other, self._sides[1].run(world, other.leftovers))
                self._note_difference(again, [original, *varied])
                if again.verdict == "mismatch":
                    return again
        _doubt_unknown_arguments(judgement)
        return judgement

    def _add_doubts(self, judgement: Judgement, ours: Watcher, theirs: Watcher) -> None:
        """Make a difference unsure if it comes of something that the game may never do."""
        if judgement.difference is None or not judgement.difference.is_sure:
            return
        # Without its debug information, the original may well have done the same unnoticed.
        if theirs.overrun and not self._sides[0].frame.knows_locals:
            judgement.overrun = theirs.overrun
        else:
            judgement.unextended = tuple(unextended_arguments(self._function, ours.record.world, self._outcome_of))
        if not (judgement.overrun or judgement.unextended):
            judgement.overflowing = tuple(overflowing_fields(ours, theirs, self._outcome_of))
        is_sure = not (judgement.overflowing or judgement.overrun or judgement.unextended)
        judgement.difference = judgement.difference._replace(is_sure=is_sure)

    def _agrees(self, world: DemandWorld) -> bool:
        return self._outcome_of(world)[1]

    def _outcome_of(self, world: DemandWorld) -> tuple[int, bool]:
        judgement = self.glance(world)
        return judgement.original.reached, not judgement.dropped and judgement.verdict != "mismatch"

    def _follows_unused_pointer(self, ours: Watcher, theirs: Watcher, stray: Stray | None) -> bool:
        """Say whether the rebuilt code follows an input that is no pointer here, and that the original leaves alone.

        The original gives no hint that it can be bad, unless it is null and the original has tested it.
        """
        found = cures(self._study.shape, theirs, stray.taint if stray else None)
        pointers = [input for input, use in found.items() if use in POINTERS]
        return any(theirs.values[each] or each not in ours.tested for each in pointers)

    def _other_leftovers(self, original: Record) -> list[Leftovers]:
        # The search may have come to a call that the study never saw.
        has_outputs = any(moment.outputs for moment in original.moments)
        if has_outputs or any(side.frame.escaping for side in self._sides):
            return [FLIPPED_LEFTOVERS]
        return [FLIPPED_LEFTOVERS, ZERO_LEFTOVERS]

    def _why_impossible(self, watcher: Watcher) -> str:
        if watcher.overrun or self._study.first_stray(self._sides[0], watcher):
            return STRAYS
        if watcher.points_to_globals_unasked():
            return OVERLAPS
        shape = self._study.shape
        if any(value > 1 and shape.role(input).use is Use.BOOL for input, value in watcher.values.items()):
            return BREAKS_TYPE
        return ""

    def all_differences(self, original: Record, rebuilt: Record) -> list[Difference]:
        """List the first differences between two records."""
        frames = self._sides[0].frame, self._sides[1].frame
        return list(islice(differences(self._function, frames, original, rebuilt), _MOST_DIFFERENCES))

    def _note_difference(self, judgement: Judgement, varied: list[Record]) -> None:
        """`varied` are runs of the original amid other leftovers. What changes among those is not compared."""
        assert judgement.rebuilt
        found = [
            each._replace(is_sure=False) if doubt_about_place(self._function, each, judgement.rebuilt) else each
            for each in self.all_differences(judgement.original, judgement.rebuilt)
            if _is_defined(each, varied)
        ]
        difference = next((each for each in found if each.is_sure), found[0] if found else None)
        stop = judgement.rebuilt.stop
        is_not_modelled = stop is not None and not judgement.rebuilt.impossible
        at_stop = difference is not None and difference.moment == len(judgement.rebuilt.moments)
        # What a callee has written on one side only, through what may be no argument, can lead to any difference.
        uneven = judgement.original.unsure_outputs ^ judgement.rebuilt.unsure_outputs
        is_uneven = difference is not None and any(moment < difference.moment for moment, _ in uneven)
        if difference and (self._function.doubts or is_uneven or (is_not_modelled and at_stop)):
            difference = difference._replace(is_sure=False)
        judgement.difference = difference


def _doubt_unknown_arguments(judgement: Judgement) -> None:
    """Keep a world from being equal if a side has read an argument that no world gives a value."""
    offsets = [offset for watcher in judgement.watchers for offset in watcher.unknown_arguments]
    if offsets and judgement.verdict == "equal":
        last = len(judgement.original.moments) - 1
        judgement.difference = Difference(last, Aspect.UNKNOWN_ARGUMENT, name_of(min(offsets)), 0, 1, is_sure=False)


def _same_course(a: Record, b: Record) -> bool:
    if a.reached != b.reached or a.stop != b.stop:
        return False
    return [moment.name for moment in a.moments] == [moment.name for moment in b.moments]


def _is_defined(difference: Difference, varied: list[Record]) -> bool:
    """Say whether the sides differ in some byte that the original gives a definite value."""
    if difference.aspect in WITHOUT_VALUES:
        return True
    ours = value_of(difference.ours)
    unlike = ours ^ value_of(difference.theirs)
    for record in varied:
        noise = ours ^ difference.value_in(record)
        for shift in range(0, noise.bit_length(), 8):
            if noise >> shift & 0xFF:
                unlike &= ~(0xFF << shift)
    return unlike != 0
