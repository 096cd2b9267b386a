"""Runs meanings on a follower's state: one instruction, or both ways of a short branch.

To *merge* a branch is to run both of its ways up to where they join, and to leave in each cell and each stored place a
choice between the two numbers. The path then does not fork. Merging is given up, and the branch becomes a decision,
if either way would decide something, meet a hook or make an access that the machine has to see.
"""

from __future__ import annotations

from typing import NamedTuple

from ...support.errors import Halt
from ...symbolic import Number, Path, Symbolic, choose, decide, negate, pin, term_of, terms
from ..base import NOT_TAKEN, TAKEN
from .contents import Units, put
from .joins import EXIT
from .lifter import Lifter
from .meaning import Held, LeftToMachine, Meaning, either
from .records import Concern, Direction
from .tracked import TrackedState

_MOST_MERGED_STEPS = 64

Position = tuple[int, int | None]
"""The code pointer to the next instruction. If that is in a delay slot, also where control goes after it."""


class _CannotMerge(Exception):
    """One way of a branch does something that cannot be merged."""


class _Way(NamedTuple):
    """What one way of a branch has done."""

    end: Position
    written: dict[str, Held]
    pending: Units
    trail: list[int]


class Stepper:
    """Takes a state from one position to the next."""

    def __init__(self, lifter: Lifter, state: TrackedState) -> None:
        self._lifter = lifter
        self._state = state
        self._path = state.path
        self.directions: list[Direction] = []
        self.trail: list[int] = []
        """The instructions after the first that the last `advance` has run, as this world takes them."""
        self._steps_left = 0

    def advance(self, meaning: Meaning, resume: int | None) -> Position:
        """Run an instruction, and any code that is merged with it. `resume` is the second half of its position."""
        pointer = meaning.instruction.pointer
        path = self._path
        path.site = Concern(pointer, "an operand")
        self._state.pin_code(meaning.instruction)
        if meaning.condition is None:
            return self._go(meaning, True, resume)
        condition = self._state.known(meaning.condition(self._state))
        if not isinstance(condition, Symbolic):
            return self._go(meaning, bool(condition), resume)
        if end := self._try_to_merge(meaning, condition, resume):
            return end
        if meaning.instruction.conditional:
            path.site = pointer, TAKEN if condition.value else NOT_TAKEN
        holds = decide(condition)
        path.site = Concern(pointer, "an operand")
        return self._go(meaning, holds, resume)

    def _go(self, meaning: Meaning, holds: bool, resume: int | None) -> Position:
        """Run an instruction whose condition is settled."""
        instruction = meaning.instruction
        effect = meaning.effect if holds or meaning.selects else meaning.otherwise
        target = effect(self._state) if effect else None
        if target is None:
            if resume is not None:
                return resume, None
            after = instruction.following or instruction.pointer + instruction.size
        else:
            if isinstance(target, Symbolic):
                self._path.site = instruction.pointer, target.value
            after = pin(target)
        if instruction.delay_slot is not None and (holds or not instruction.slot_only_if_taken):
            return instruction.delay_slot, after
        return after, None

    # Merging.

    def _try_to_merge(self, meaning: Meaning, condition: Symbolic, resume: int | None) -> Position | None:
        state = self._state
        count = len(self.directions)
        for join in self._joins_to_try(meaning, resume):
            self._steps_left = _MOST_MERGED_STEPS
            with Path() as scratch:
                try:
                    end = self._merge(meaning, condition, resume, join, guard=1)
                except (_CannotMerge, LeftToMachine, Halt):
                    end = None
            self._path.work += scratch.work
            state.assumed = {}
            is_free = all(state.decided().get(each.condition) for each in scratch.decisions)
            if end and is_free and not scratch.flaws and not scratch.summaries:
                return end
            state.drop()
            self.trail = []
            del self.directions[count:]
        return None

    def _joins_to_try(self, meaning: Meaning, resume: int | None) -> list[int]:
        instruction = meaning.instruction
        if instruction.jump:
            join = self._lifter.joins.after(instruction)
            return [] if join is None else [join]
        if resume is not None:
            return [resume]
        # A row of conditional instructions mostly tests one condition and its opposite, so it is best merged whole.
        nearest = furthest = instruction.pointer + instruction.size
        while self._is_predicated(furthest) and furthest < nearest + _MOST_MERGED_STEPS:
            furthest += self._lifter.meaning(furthest).instruction.size
        return list(dict.fromkeys((furthest, nearest)))

    def _is_predicated(self, pointer: int) -> bool:
        try:
            meaning = self._lifter.meaning(pointer)
        except Halt:
            return False
        return meaning.condition is not None and not meaning.instruction.jump

    def _merge(self, meaning: Meaning, condition: Symbolic, resume: int | None, join: int, guard: Number) -> Position:
        """Run both ways of an instruction up to `join`. `guard` is the condition under which it is reached."""
        state = self._state
        written, pending, assumed, trail = state.written, state.contents.pending, state.assumed, self.trail
        ways = []
        for holds, its_condition in ((True, condition), (False, negate(condition))):
            state.written, state.contents.pending = dict(written), dict(pending)
            state.assumed = {**assumed, condition.term: int(holds), terms.negate(condition.term): int(not holds)}
            self.trail = []
            inner_guard = guard & its_condition
            self._note(meaning, holds, inner_guard)
            end = self._run_to(join, meaning, self._go(meaning, holds, resume), inner_guard)
            ways.append(_Way(end, state.written, state.contents.pending, self.trail))
        taken, not_taken = ways
        if taken.end != not_taken.end:
            raise _CannotMerge
        state.assumed = assumed
        self.trail = trail + (taken if condition.value else not_taken).trail
        self._join_cells(condition, written, taken, not_taken)
        self._join_stores(condition, taken, not_taken)
        return taken.end

    def _run_to(self, join: int, last: Meaning, position: Position, guard: Number) -> Position:
        has_returned = last.instruction.jump == "return" and position[0] != last.instruction.following
        while position[1] is not None or not (position[0] == join or has_returned):
            pointer, resume = position
            self._steps_left -= 1
            if self._steps_left < 0 or not self._lifter.is_ordinary(pointer):
                raise _CannotMerge
            meaning = self._lifter.meaning(pointer)
            if meaning.instruction.jump == "call":
                raise _CannotMerge
            self._state.pin_code(meaning.instruction)
            self.trail.append(pointer)
            condition = self._state.known(meaning.condition(self._state)) if meaning.condition else 1
            if isinstance(condition, Symbolic):
                inner_join = self._inner_join(meaning, resume, join)
                position = self._merge(meaning, condition, resume, inner_join, guard)
                has_returned |= inner_join == EXIT
            else:
                self._note(meaning, bool(condition), guard)
                position = self._go(meaning, bool(condition), resume)
                has_returned |= bool(condition) and meaning.instruction.jump == "return"
        return position

    def _inner_join(self, meaning: Meaning, resume: int | None, outer: int) -> int:
        instruction = meaning.instruction
        if not instruction.jump:
            return resume or instruction.pointer + instruction.size
        return self._lifter.joins.after(instruction) or outer

    def _note(self, meaning: Meaning, holds: bool, condition: Number) -> None:
        if meaning.instruction.conditional and term_of(condition) is not terms.FALSE:
            edge = meaning.instruction.pointer, TAKEN if holds else NOT_TAKEN
            self.directions.append(Direction(edge, term_of(condition), len(self._path.decisions)))

    def _join_cells(self, condition: Symbolic, before: dict[str, Held], taken: _Way, not_taken: _Way) -> None:
        state = self._state
        state.written = before
        joined = {}
        for cell in taken.written | not_taken.written:
            if_so, if_not = (
                way.written[cell] if cell in way.written else state.held(cell) for way in (taken, not_taken)
            )
            joined[cell] = either(condition, if_so, if_not)
        state.written = joined

    def _join_stores(self, condition: Symbolic, taken: _Way, not_taken: _Way) -> None:
        contents = self._state.contents
        joined = dict(taken.pending)
        places = dict.fromkeys(
            (unit.address, unit.size)
            for way, other in ((taken, not_taken), (not_taken, taken))
            for address, unit in way.pending.items()
            if other.pending.get(address) is not unit
        )
        for address, size in places:
            numbers = []
            for way in (taken, not_taken):
                contents.pending = way.pending
                numbers.append(contents.read(address, size))
            put(joined, address, size, choose(condition, *numbers))
        contents.pending = joined
