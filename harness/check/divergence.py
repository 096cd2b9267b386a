"""Finds where two observations first part."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest

from ..declare.exemptions import Ignore
from ..sides.observation import Event, Frame, Observation
from ..world.types import Plain
from .signature import Failure, Signature

RESULT = "result"
NO_FRAME = Frame(None, [], {}, {})
_ABSENT = object()
_REMEMBERED_PATHS = 20_000
_NUMBERING = re.compile(r"\[\d+\]|#\d+|^0x.*")
"""The parts of a path that tell one element, block or address from the next."""


def same_event(a: Event | None, b: Event | None) -> bool:
    """Say whether both sides made this call or draw, with the same arguments and value."""
    if a is None or b is None:
        return False
    return (a.name, a.arguments, a.value) == (b.name, b.arguments, b.value)


def first_differing_event(a: Frame, b: Frame) -> int | None:
    """Return the index of the first event that the two frames do not share."""
    for index, pair in enumerate(zip_longest(a.events, b.events)):
        if not same_event(*pair):
            return index
    return None


def members(name: str, value: Plain) -> dict[str, Plain]:
    """Return a result by path: one entry for a number or a pointer, and one for each member of a struct."""
    if not isinstance(value, dict):
        return {name: value}
    return {_member_path(name, key): member for key, member in value.items()}


def _member_path(name: str, key: str) -> str:
    if key.startswith("["):
        return name + key
    return f"{name}.{key}"


def effects(frame: Frame) -> dict[str, Plain]:
    """Return all that a frame left behind, by path: changed fields, changes outside them, and the result."""
    return frame.changes | frame.strays | members(RESULT, frame.result)


def differing_paths(a: Mapping[str, Plain], b: Mapping[str, Plain]) -> list[str]:
    """Return the paths that only one mapping has, or for which the two have different values."""
    return [path for path in {**a, **b} if a.get(path, _ABSENT) != b.get(path, _ABSENT)]


def differing_effects(a: Frame, b: Frame) -> list[str]:
    """Return the paths at which two frames left different things. Memory comes before the result."""
    in_memory = differing_paths(a.changes | a.strays, b.changes | b.strays)
    return in_memory + differing_paths(members(RESULT, a.result), members(RESULT, b.result))


@dataclass
class Divergence:
    """The first point at which the port does not do as the original does."""

    frame_index: int
    original: Frame
    port: Frame
    event_index: int | None
    """The call or draw at which the sides part. It is None if they part only in what the frame leaves behind."""
    fields: list[str]
    """The paths that differ: at that call for `Failure.FIELD_AT_CALL`, and otherwise at the end of the frame."""
    signature: Signature

    @property
    def events(self) -> tuple[Event | None, Event | None]:
        """The original's event and the port's at the divergence, where each has one."""
        return self._event_of(self.original), self._event_of(self.port)

    def _event_of(self, frame: Frame) -> Event | None:
        if self.event_index is None or self.event_index >= len(frame.events):
            return None
        return frame.events[self.event_index]


class _Doubtful:
    """The value of a field that has changed on both sides of an ignored call, and so may be what it was before.

    It agrees with the same value, and with no change at all.
    """

    def __init__(self, value: Plain) -> None:
        self.value = value

    def __eq__(self, other: object) -> bool:
        if isinstance(other, _Doubtful):
            other = other.value
        return other is _ABSENT or other == self.value

    def __repr__(self) -> str:
        return str(self.value)


class Comparer:
    """Compares observations, leaving out what a case's `Ignore` exemptions name."""

    def __init__(self, ignores: Sequence[Ignore] = ()) -> None:
        self._patterns = [ignore.pattern for ignore in ignores]
        self.is_ignored = lru_cache(maxsize=_REMEMBERED_PATHS)(self._matches)
        """Says whether the case leaves the field, call or argument with this path uncompared."""

    def _matches(self, path: str) -> bool:
        return any(pattern.match(path) for pattern in self._patterns)

    def frame(self, observation: Observation, index: int) -> Frame:
        """Return a frame without what the case ignores. Past the observation's end, the frame is empty."""
        if index >= len(observation):
            return NO_FRAME
        frame = observation.frame(index)
        if not self._patterns:
            return frame
        return Frame(
            result=self._compared_result(RESULT, frame.result),
            events=list(self._compared_events(frame.events)),
            changes=self._compared(frame.changes),
            strays=self._compared(frame.strays),
            places=frame.places,
        )

    def _compared(self, values: Mapping[str, Plain], prefix: str = "") -> dict[str, Plain]:
        return {path: value for path, value in values.items() if not self.is_ignored(prefix + path)}

    def _compared_result(self, name: str, result: Plain) -> Plain:
        if self.is_ignored(name):
            return None
        if isinstance(result, dict):
            return {key: value for key, value in result.items() if not self.is_ignored(_member_path(name, key))}
        return result

    def _compared_events(self, events: Sequence[Event]) -> Iterator[Event]:
        carried: dict[str, Plain] = {}
        for event in events:
            # Each event lists only the changes since the last, so those of an ignored one count for the next.
            for path, value in self._compared(event.stores or {}).items():
                carried[path] = _Doubtful(value) if path in carried else value
            if self.is_ignored(event.name):
                continue
            stores = None
            if event.stores is not None:
                stores, carried = carried, {}
            yield replace(
                event,
                arguments=self._compared(event.arguments, f"{event.name}."),
                value=self._compared_result(f"{event.name}.{RESULT}", event.value),
                stores=stores,
            )

    def first_divergence(self, original: Observation, port: Observation) -> Divergence | None:
        """Return where the port first parts from the original, which must have run to its end."""
        if original.raw is not None and original.raw == port.raw and not port.stop:
            return None
        for index in range(max(len(original), len(port))):
            if _same_bytes(original, port, index):
                continue
            divergence = self._divergence_in_frame(original, port, index)
            if divergence:
                return divergence
        return None

    def _divergence_in_frame(self, original: Observation, port: Observation, index: int) -> Divergence | None:
        ours = self.frame(original, index)
        theirs = self.frame(port, index)
        event_index = first_differing_event(ours, theirs)
        if port.stop and index == len(port) - 1:
            # The events that the port never got to are no difference of their own.
            if event_index == len(theirs.events):
                event_index = None
            # A port that never ends is stopped wherever it happens to be.
            where = "" if port.stop.slow else port.stop.site
            signature = Signature(Failure.PORT_STOPPED, port.stop.cause.partition(":")[0], where)
            return Divergence(index, ours, theirs, event_index, [], signature)
        fields = differing_effects(ours, theirs)
        if index >= min(len(original), len(port)):
            return Divergence(index, ours, theirs, event_index, fields, Signature(Failure.FRAMES))
        if event_index is not None:
            culprit = ours.events[event_index] if event_index < len(ours.events) else theirs.events[event_index]
            signature = Signature(Failure.EVENT, culprit.name, culprit.site)
            return Divergence(index, ours, theirs, event_index, fields, signature)
        # A field that ends up wrong is the plainer evidence, so the moment of a store is looked at last.
        if fields:
            signature = Signature(Failure.FIELD, _NUMBERING.sub("", fields[0]))
            return Divergence(index, ours, theirs, None, fields, signature)
        return _divergence_at_a_call(index, ours, theirs)

    def behaves_alike(self, usual: Observation, varied: Observation) -> bool:
        """Say whether two runs of one side amid different junk did the same, leaving the junk itself out of account."""
        if len(usual) != len(varied) or usual.stop != varied.stop:
            return False
        if usual.without_junk is not None and usual.without_junk == varied.without_junk:
            return True
        return all(_alike(self.frame(usual, index), self.frame(varied, index)) for index in range(len(usual)))


def _same_bytes(original: Observation, port: Observation, index: int) -> bool:
    """Say whether the cheap forms of a frame show that the sides agree on it."""
    if original.raw is None or port.raw is None or index >= min(len(original.raw), len(port.raw)):
        return False
    return bool(original.raw[index] == port.raw[index])


def _divergence_at_a_call(index: int, ours: Frame, theirs: Frame) -> Divergence | None:
    """Compare the fields as each skipped callee would have found them. The frames have the same events."""
    for event_index, (our_event, their_event) in enumerate(zip(ours.events, theirs.events, strict=True)):
        if our_event.stores is None or their_event.stores is None:
            continue
        fields = differing_paths(our_event.stores, their_event.stores)
        if fields:
            signature = Signature(Failure.FIELD_AT_CALL, our_event.name, _NUMBERING.sub("", fields[0]))
            return Divergence(index, ours, theirs, event_index, fields, signature)
    return None


def _alike(a: Frame, b: Frame) -> bool:
    if a.result != b.result or first_differing_event(a, b) is not None or not _changes_alike(a.changes, b.changes):
        return False
    pairs = zip(a.events, b.events, strict=True)
    return all(_changes_alike(ours.stores or {}, theirs.stores or {}) for ours, theirs in pairs)


def _changes_alike(a: Mapping[str, Plain], b: Mapping[str, Plain]) -> bool:
    for path in differing_paths(a, b):
        # An allocated block starts as junk, so storing the value that the junk has is no change in that one run.
        in_allocated_block = "#" in path
        if not in_allocated_block or (path in a and path in b):
            return False
    return True
