"""Finds where a port first does something that the original does not, inside a frame.

A right port has mostly the values that the original has, and its decisions go together with the original's branches.
The passing worlds show how far that holds for each place. In a failing world, the first place at which it stops
holding is likely to be at fault, and the later ones are only effects.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from .specimens import Specimen
from .trails import Compared, Mark, Note, OriginalValues, Trail, Value, is_number

_VALUES_OF_A_LONG_RUN = 4
_DOUBT_OF_A_FEW_WORLDS = 0.7
"""A habit that is seen in so many passing worlds counts as half known."""

_CHANCE_OF_THE_LAST_DECISION = 0.65
_OPPOSITE: dict[Value, Mark] = {Mark.TRUE: Mark.FALSE, Mark.FALSE: Mark.TRUE}

Step = tuple[int, Mark | None]
"""Coming to a place, or deciding a condition there one way."""


class Departures(NamedTuple):
    """For each place, the chance that the port first departs from the original there, in each of three ways."""

    value: dict[int, float]
    """It has a value that the original lacks."""
    decision: dict[int, float]
    """It goes another way than the original."""
    sequel: dict[int, float]
    """It is the first place on that other way. The port may lack a decision just before it."""
    agreement: dict[int, float]
    """This one speaks for a condition: it is the chance that the original decides the same in the failing worlds."""


def _is_telling(value: Value) -> bool:
    return isinstance(value, Compared) or (is_number(value) and value not in (0, 1))


def _strange(notes: Iterable[Note], original: OriginalValues) -> dict[int, Value]:
    """Return the first value of each place that the original does not have, in order."""
    found: dict[int, Value] = {}
    counts: Counter[int] = Counter()
    for place, value in dict.fromkeys(notes):
        counts[place] += 1
        if place in found or (original.is_partial and counts[place] > _VALUES_OF_A_LONG_RUN):
            continue
        if isinstance(value, Compared):
            is_strange = original.contradicts(value)
        else:
            is_strange = is_number(value) and bool(value) and not original.users_of(value)
        if is_strange:
            found[place] = value
    return found


def strange_value(trail: Trail, place: int) -> Value:
    """Return the first value of a place that the original does not have in a trail's last frame, if there is one."""
    return _strange(trail.last.notes, trail.original).get(place) if trail.original else None


def _step(note: Note) -> Step:
    place, value = note
    return place, value if value is Mark.TRUE or value is Mark.FALSE else None


def _bits(mask: int) -> Iterator[int]:
    while mask:
        yield mask.bit_length() - 1
        mask ^= 1 << mask.bit_length() - 1


class _Habits:
    """What the passing worlds show of how the port and the original go together."""

    def __init__(self, passing: Sequence[Specimen], usual_match: Callable[[int], float] | None) -> None:
        self._usual_match = usual_match
        self._runs: Counter[int] = Counter()
        self._misses: Counter[int] = Counter()
        self._count = len(passing)
        # A set of passing worlds is a mask here.
        self._worlds_of_step: dict[Step, int] = defaultdict(int)
        self._worlds_of_edge: dict[int, int] = defaultdict(int)
        self._kinships: dict[tuple[int, int], tuple[float, float]] = {}
        for number, specimen in enumerate(passing):
            for edge in _bits(specimen.original.reached):
                self._worlds_of_edge[edge] |= 1 << number
            trail = specimen.trail
            for step in {_step(note) for stretch in trail.agreeing for note in set(stretch.notes)}:
                self._worlds_of_step[step] |= 1 << number
            if trail.original:
                self._runs.update({place for place, value in set(trail.last.notes) if _is_telling(value)})
                self._misses.update(list(_strange(trail.last.notes, trail.original)))

    def has_seen(self, step: Step) -> bool:
        """Say whether the port takes a step in any passing world."""
        return step in self._worlds_of_step

    def trust_in_value(self, place: int) -> float:
        """Say how sure it is that the original has a place's value, if the port is right."""
        runs = self._runs[place]
        usual = self._usual_match(place) if self._usual_match else self._match_elsewhere
        if not usual:
            return 0
        return ((max(0, runs - self._misses[place]) + usual) / (runs + 1.1)) ** 2

    @cached_property
    def _match_elsewhere(self) -> float:
        """The share of the places whose values the original has in all the passing worlds."""
        return (sum(not self._misses[place] for place in self._runs) + 1) / (len(self._runs) + 2)

    def _kinship(self, step_worlds: int, edge_worlds: int) -> float:
        """Say how surely a step of the port's goes with a direction of the original's, given the worlds of each."""
        with_step, without = step_worlds.bit_count(), self._count - step_worlds.bit_count()
        both = (step_worlds & edge_worlds).bit_count()
        if_taken = both / (with_step + _DOUBT_OF_A_FEW_WORLDS)
        if_not = (edge_worlds.bit_count() - both + 0.5) / (without + 1)
        return max(0, if_taken - if_not) ** 2

    def kinships(self, step: Step, reached: int) -> tuple[float, float]:
        """Return a step's best kinship with a direction that the original has taken, and with one that it has not."""
        key = self._worlds_of_step.get(step, 0), reached
        if key not in self._kinships:
            best = [0.0, 0.0]
            for edge, worlds in self._worlds_of_edge.items() if key[0] else ():
                is_missed = not reached >> edge & 1
                best[is_missed] = max(best[is_missed], self._kinship(key[0], worlds))
            self._kinships[key] = best[0], best[1]
        return self._kinships[key]


def departures(
    failing: Sequence[Specimen], passing: Sequence[Specimen], usual_match: Callable[[int], float] | None = None
) -> Departures:
    """Weigh each place. `usual_match` guesses how often the original has its value, where no passing world tells.

    A guess of 0 says that the place's values are never to be held against it.
    """
    habits = _Habits(passing, usual_match)
    found = Departures(defaultdict(float), defaultdict(float), defaultdict(float), defaultdict(float))
    traced = [each for each in failing if each.trail.original] or failing
    for specimen in traced:
        unexplained = 1 / len(traced)
        for chance, places in _anomalies(specimen, habits):
            for chances, place in zip(found, places, strict=False):
                if place is not None:
                    chances[place] += unexplained * chance
            unexplained *= 1 - chance
    for specimen in failing:
        steps = {_step(note) for note in set(specimen.trail.last.notes)}
        for place, outcome in steps:
            if outcome and not {(place, Mark.TRUE), (place, Mark.FALSE)} <= steps:
                taken, missed = habits.kinships((place, outcome), specimen.original.reached)
                found.agreement[place] += max(0, taken - missed) ** 0.5 / len(failing)
    return found


def _anomalies(specimen: Specimen, habits: _Habits) -> Iterator[tuple[float, tuple[int | None, ...]]]:
    """Yield each oddity of a failing frame in order of time: how much it says, and its place for each kind of blame."""
    notes, original = specimen.trail.last.notes, specimen.trail.original
    strange = _strange(notes, original) if original else {}
    seen: set[Step] = set()
    surprise = 0.0
    last_decision = _last_decision(specimen, habits)
    for index, note in enumerate(notes):
        place, value = note
        if place in strange and strange[place] == value:
            del strange[place]
            yield habits.trust_in_value(place), (place, None, None)
        if index == last_decision:
            yield _CHANCE_OF_THE_LAST_DECISION, (None, place, None)
        step = _step(note)
        if step in seen:
            continue
        seen.add(step)
        # The steps that follow a surprise are surprising for the same reason, and add nothing.
        _, now = habits.kinships(step, specimen.original.reached)
        if now > surprise and index:
            decided, sequel = (index, index + 1) if step[1] else (index - 1, index)
            following = notes[sequel][0] if sequel < len(notes) else None
            yield (now - surprise) / (1 - surprise), (None, notes[decided][0], following)
        surprise = max(surprise, now)


def _last_decision(specimen: Specimen, habits: _Habits) -> int | None:
    """If the sides go on to different calls, some decision was wrong. Return where the last is among the notes."""
    assert specimen.divergence
    if len({event and event.name for event in specimen.divergence.events}) == 1:
        return None
    notes = specimen.trail.last.notes
    for index in reversed(range(len(notes))):
        place, value = notes[index]
        if value in _OPPOSITE and habits.has_seen((place, _OPPOSITE[value])):
            return index
    return None
