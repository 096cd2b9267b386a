"""Weighs the evidence against each place in a port. It reads only trails, so it serves every kind of port."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from .departures import Departures
from .specimens import Specimen
from .trails import Mark, Note, Stretch, Value, is_number

_WIDTHS = (7, 8, 15, 16, 31, 32)
"""A number that needs more bits than one of these may be one that the port forgets to wrap."""
_MOST_AGREEING_FRAMES = 4
_MOST_AGREEING_LEGS = 24
_LAST_LEGS = 2
_LEAST_VOTE = 0.2
_SHARED_WITH_PASSING = 0.3
"""The suspicion that is left for a place which every failing run and every passing run comes to."""
_WEIGHT_OF_A_VALUE = 0.8
"""What the kind of a value counts for, beside the plain fact that a place ran. Kinds more often fit by chance."""

Feature = tuple[int, Hashable]
"""A place, with None for having run at all, or with a kind of value that it had."""


def _kind(value: Value) -> Hashable:
    if isinstance(value, Mark | bool):
        return value
    if not isinstance(value, int | float):
        return None
    if value <= 0:
        return "negative" if value else "zero"
    if isinstance(value, float):
        return None
    bits = value.bit_length()
    return next((f"wider than {width} bits" for width in reversed(_WIDTHS) if bits > width), None)


def _features(notes: Iterable[Note]) -> set[Feature]:
    distinct = set(notes)
    return {(place, None) for place, _ in distinct} | {(place, _kind(value)) for place, value in distinct}


def _legs(stretch: Stretch) -> list[list[Note]]:
    """Cut a frame's notes at each call and draw."""
    return [stretch.notes[start:end] for start, end in pairwise([0, *stretch.events, len(stretch.notes)])]


class Contrast(NamedTuple):
    """How much more often failing runs than passing ones did something at a place."""

    suspicion: float
    kind: Hashable
    """The kind of value that they had there, or None if they merely came there."""
    failing: float
    """The share of the failing runs that did so."""
    passing: float


_NO_CONTRAST = Contrast(0, None, 0, 0)


def _contrasts(failing: Sequence[set[Feature]], passing: Sequence[set[Feature]]) -> dict[int, Contrast]:
    in_failing = Counter(feature for features in failing for feature in features)
    in_passing = Counter(feature for features in passing for feature in features & in_failing.keys())
    best: dict[int, Contrast] = {}
    for feature, count in in_failing.items():
        place, kind = feature
        share = count / len(failing)
        # One imagined passing run does everything, so that a lack of passing runs proves nothing.
        shared = (in_passing[feature] + 1) / (len(passing) + 1)
        suspicion = share**2 * _SHARED_WITH_PASSING / (_SHARED_WITH_PASSING + (1 - _SHARED_WITH_PASSING) * shared)
        if kind is not None and not isinstance(kind, Mark):
            suspicion *= _WEIGHT_OF_A_VALUE
        contrast = Contrast(suspicion, kind, share, in_passing[feature] / max(1, len(passing)))
        if place not in best or (suspicion, str(kind)) > (best[place].suspicion, str(best[place].kind)):
            best[place] = contrast
    return best


def contrasts(failing: Sequence[Specimen], passing: Sequence[Specimen]) -> dict[int, Contrast]:
    """Compare the frames that fail with those that agree, for each place that a failing frame comes to."""
    trails = [each.trail for each in [*failing, *passing]]
    agreeing = [_features(each.notes) for trail in trails for each in trail.agreeing[-_MOST_AGREEING_FRAMES:]]
    found = _contrasts([_features(each.trail.last.notes) for each in failing], agreeing)
    # A frame with many calls agrees for a while, and that tells as much as a frame that agrees.
    late: list[set[Feature]] = []
    early: list[set[Feature]] = []
    for trail in trails:
        legs = _legs(trail.last)
        if trail.parts_at_an_event:
            late.append(_features(note for leg in legs[-_LAST_LEGS:] for note in leg))
            legs = legs[:-_LAST_LEGS]
        if trail.parts_at_an_event or trail.failing is None:
            pairs = [a + b for a, b in pairwise([[], *legs[-_MOST_AGREEING_LEGS:]])]
            early += map(_features, pairs)
    share = len(late) / len(failing) / 2
    by_legs = _contrasts(late, early) if late else {}
    for place, contrast in found.items():
        recent = by_legs[place].suspicion if place in by_legs else 0
        found[place] = contrast._replace(suspicion=(1 - share) * contrast.suspicion + share * recent)
    return found


@dataclass
class Evidence:
    """All that speaks against one line. The numbers are mostly from 0 to 1."""

    contrast: Contrast = _NO_CONTRAST
    place: int = -1
    """The place in the line that the evidence is most about."""
    departure: float = 0
    """The chance that the line is the first to have a value that the original lacks."""
    strayed: float = 0
    """The chance that it is the first to go another way than the original."""
    sequel: float = 0
    """The chance that it is the first line on that other way."""
    unused: float = 0
    """Whether it gives a variable a value that nothing reads."""
    overruled: float = 0
    """The share of the failing worlds that agree once one of the line's conditions goes the other way."""
    borrowed: float = 0
    """The share of the failing worlds that agree once the line gives a value of the original's."""
    beside: float = 0
    """Whether the original makes a store next to it that the port does not."""
    mended: float = 0
    """How near its best edit came to being a fix."""
    mended_together: float = 0
    """The share of the failing worlds that one or another likely edit of it mends, without breaking any."""
    advanced: float = 0
    """Whether some edit of it moves the divergence to later."""
    flows: float = 0
    """Whether some edit of it changes the value that differs."""
    surfaced: float = 0
    """Whether it is where the difference came to light."""
    weight: float = 1
    """What lines of its kind count for."""

    @property
    def score(self) -> float:
        """Puts the evidence together. The weights were fitted to the planted faults of `bench.diagnosis tuning`."""
        direct = (
            1.0 * self.departure
            + 0.6 * self.strayed
            + 0.6 * self.sequel
            + 1.0 * self.unused
            + 1.6 * self.overruled
            + 0.8 * self.borrowed
            + 0.4 * self.beside
            + 2.5 * self.mended
            + 0.6 * self.mended_together
            + 0.3 * self.advanced
        )
        return float(self.weight * self.contrast.suspicion**1.5 * (0.1 * (1 + self.flows + self.surfaced) + direct))

    @property
    def is_telling(self) -> bool:
        """Whether anything singles the line out, beyond its having run."""
        stands_out = self.contrast.failing - self.contrast.passing > 0.5
        return (
            stands_out
            or max(
                self.departure,
                self.strayed,
                self.sequel,
                self.unused,
                self.overruled,
                self.borrowed,
                self.beside,
                self.mended,
                self.advanced,
            )
            > 0.15
        )


def by_line(found: dict[int, Contrast], departed: Departures, line_of: Callable[[int], str]) -> dict[str, Evidence]:
    """Gather the evidence about places under the lines that they are on. A place with no line is left out."""
    lines: dict[str, Evidence] = {}
    strongest: dict[str, tuple[float, float]] = {}
    for place in sorted(found):
        if not (line := line_of(place)):
            continue
        evidence = lines.setdefault(line, Evidence())
        evidence.departure += departed.value.get(place, 0)
        evidence.strayed += departed.decision.get(place, 0)
        evidence.sequel += departed.sequel.get(place, 0)
        if found[place].suspicion > evidence.contrast.suspicion:
            evidence.contrast = found[place]
        strength = departed.value.get(place, 0) + departed.decision.get(place, 0), found[place].suspicion
        if strength > strongest.get(line, (-1, -1)):
            strongest[line], evidence.place = strength, place
    return lines


def matching_instruction(specimens: Sequence[Specimen], places: set[int], compares: bool) -> int | None:
    """Return the original's instruction that has the values which the port has at these places, and few others."""
    votes: dict[int, float] = defaultdict(float)
    voters = 0
    for trail in (each.trail for each in specimens):
        values = {value for place, value in trail.last.notes if place in places and is_number(value) and value}
        if trail.original is None or not values:
            continue
        voters += 1
        all_values = Counter(pointer for users in trail.original.users.values() for pointer in users)
        # A value that few instructions have says most.
        shares: dict[int, list[float]] = defaultdict(list)
        for value in sorted(values, key=str):
            users = trail.original.users_of(value)
            for pointer in users:
                shares[pointer].append(len(users) ** -0.5)
        for pointer, each in shares.items():
            fits = 1 if (pointer in trail.original.compared) == compares else 0.3
            votes[pointer] += fits * sum(each) * min(1, (len(each) + 1) / all_values[pointer])
    best = max(votes, key=votes.__getitem__, default=None)
    return best if best is not None and votes[best] >= _LEAST_VOTE * voters else None
