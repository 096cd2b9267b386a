"""Lists the numbers that must be equal for two twins to have done the same. It mirrors `check/divergence.py`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from ...symbolic import Number, Term, flaw, same, term_of, terms, variables
from .observation import ABSENT, State, Stored, SymbolicEvent, SymbolicFrame, SymbolicObservation, Values

IsIgnored = Callable[[str], bool]


class Pair(NamedTuple):
    """One thing that is compared, as each side has it."""

    name: str
    original: Number
    port: Number

    @property
    def differs(self) -> Term:
        """The condition under which the sides disagree on it."""
        return terms.differ(term_of(self.original), term_of(self.port))


def pairs(original: SymbolicObservation, port: SymbolicObservation, is_ignored: IsIgnored) -> list[Pair]:
    """Return the pairs that may differ. With none, the sides agree in every world on the current path.

    A difference that all those worlds have, such as a call that only one side makes, is a pair of 0 and 1.
    """
    found = list(_Walk(original, port, is_ignored).pairs())
    if original.is_machine_code and port.is_machine_code:
        # Both programs name junk by its address, so equal terms could hide that they read different things.
        used = variables(*[term_of(pair.port) for pair in found])
        if not used.keys().isdisjoint(port.junk):
            flaw("what the rebuilt program does depends on memory that the case does not declare")
    return [pair for pair in found if not same(pair.original, pair.port)]


def _unlike(name: str) -> Pair:
    return Pair(name, 0, 1)


class _Fields:
    """One side's fields, as its states go by."""

    def __init__(self) -> None:
        self.first: dict[str, Stored] = {}
        self.last: dict[str, Stored] = {}

    def take(self, changes: dict[str, Stored]) -> None:
        for path, stored in changes.items():
            self.first.setdefault(path, stored)
        self.last.update(changes)

    def number(self, path: str, other: _Fields) -> Number:
        """Return a field. If this side never stored to it, it is what the other side first stored over."""
        if path in self.last:
            return self.last[path].number
        return other.first[path].earlier()


class _Walk:
    """Goes through two observations in step."""

    def __init__(self, original: SymbolicObservation, port: SymbolicObservation, is_ignored: IsIgnored) -> None:
        self._original = original
        self._port = port
        self._is_ignored = is_ignored
        self._ours = _Fields()
        self._theirs = _Fields()
        self._pending: dict[str, bool] = {}
        """The fields that have changed since they were last compared, and whether each is in the game's memory."""
        self._has_parted = False

    def pairs(self) -> Iterator[Pair]:
        original, port = self._original, self._port
        if port.stop:
            yield _unlike(f"the port {port.stop.cause}")
            return
        for index, (ours, theirs) in enumerate(zip(original.frames, port.frames, strict=False)):
            yield from self._frame(ours, theirs, f" in frame {index}" if len(original) > 1 else "")
            if self._has_parted or not (ours.state and theirs.state):
                return
        if len(original) != len(port) and not (original.is_cut_short or port.is_cut_short):
            yield _unlike("the number of frames")

    def _frame(self, ours: SymbolicFrame, theirs: SymbolicFrame, when: str) -> Iterator[Pair]:
        both = zip_longest(self._events(ours, self._ours), self._events(theirs, self._theirs))
        for our_event, their_event in both:
            if (our_event is None and not ours.state) or (their_event is None and not theirs.state):
                return
            if our_event is None or their_event is None or our_event.name != their_event.name:
                self._has_parted = True
                yield _unlike(f"the call of {(our_event or their_event).name}{when}")
                return
            yield from self._values(our_event.values, their_event.values, when)
            # In an unfinished frame, a followed call may still be waiting for its result.
            if (ours.state and theirs.state) or (our_event.result and their_event.result):
                yield from self._values(our_event.result, their_event.result, when)
            if our_event.state and their_event.state:
                at_call = f" at the call of {our_event.name}{when}"
                yield from self._memory(our_event.state, their_event.state, at_call, in_game_only=True)
        if ours.state and theirs.state:
            self._take(ours.state, self._ours)
            self._take(theirs.state, self._theirs)
            yield from self._memory(ours.state, theirs.state, when, in_game_only=False)
            yield from self._strays(ours.state.strays, theirs.state.strays, when)
            yield from self._values(ours.result, theirs.result, when)

    def _events(self, frame: SymbolicFrame, fields: _Fields) -> Iterator[SymbolicEvent]:
        """Yield the events that are compared. The stores before an ignored one count for the next."""
        for event in frame.events:
            if event.state:
                self._take(event.state, fields)
            if not self._is_ignored(event.name):
                yield event

    def _take(self, state: State, fields: _Fields) -> None:
        fields.take(state.fields)
        self._pending.update({path: stored.in_game for path, stored in state.fields.items()})

    def _values(self, ours: Values, theirs: Values, when: str) -> Iterator[Pair]:
        for path in ours | theirs:
            if not self._is_ignored(path):
                yield Pair(path + when, ours.get(path, ABSENT), theirs.get(path, ABSENT))

    def _memory(self, ours: State, theirs: State, when: str, in_game_only: bool) -> Iterator[Pair]:
        for path in [path for path, in_game in self._pending.items() if in_game or not in_game_only]:
            del self._pending[path]
            if not self._is_ignored(path):
                yield Pair(path + when, self._ours.number(path, self._theirs), self._theirs.number(path, self._ours))
        yield from self._values(ours.blocks, theirs.blocks, when)

    def _strays(self, ours: dict[str, Stored], theirs: dict[str, Stored], when: str) -> Iterator[Pair]:
        for path, stored in (ours | theirs).items():
            if not self._is_ignored(path):
                our_number = ours[path].number if path in ours else stored.earlier()
                their_number = theirs[path].number if path in theirs else stored.earlier()
                yield Pair(path + when, our_number, their_number)
