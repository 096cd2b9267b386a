"""Where two observations first part."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from ..declare.exemptions import Ignore
from ..sides.observation import Event, Frame, Observation

RESULT = "result"
_ABSENT = object()
_NO_FRAME = Frame(None, [], {}, {})

Signature = tuple[str, ...]
"""What failures with one cause have in common."""


def same(a: Event | None, b: Event | None) -> bool:
    return a is not None and b is not None and (a.name, a.arguments, a.value) == (b.name, b.arguments, b.value)


@dataclass
class Divergence:
    index: int
    """Of the frame."""
    original: Frame
    port: Frame
    event: int | None
    fields: list[str]
    signature: Signature

    @property
    def events(self) -> tuple[Event | None, Event | None]:
        """Each side's event at the divergence, where it has one."""
        a, b = (
            [*frame.events, None][self.event] if self.event is not None else None
            for frame in (self.original, self.port)
        )
        return a, b


class Comparer:
    def __init__(self, ignores: Sequence[Ignore] = ()) -> None:
        self._pattern = re.compile("|".join(f"(?:{ignore.pattern.pattern})" for ignore in ignores) or "(?!)")
        self._ignores = bool(ignores)

    def frame(self, observation: Observation, index: int) -> Frame:
        """A frame, less what the case ignores."""
        frame, ignored = observation.frame(index) if index < len(observation) else _NO_FRAME, self._pattern.match
        if not self._ignores:
            return frame
        events = [
            replace(
                event,
                arguments={key: value for key, value in event.arguments.items() if not ignored(f"{event.name}.{key}")},
                value=None if ignored(f"{event.name}.{RESULT}") else event.value,
            )
            for event in frame.events
            if not ignored(event.name)
        ]
        changes, strays = ({k: v for k, v in each.items() if not ignored(k)} for each in (frame.changes, frame.strays))
        return Frame(None if ignored(RESULT) else frame.result, events, changes, strays, frame.places)

    def first_divergence(self, original: Observation, port: Observation) -> Divergence | None:
        """`original` must have run to its end."""
        if original.raw is not None and original.raw == port.raw and not port.stop:
            return None
        for index in range(max(len(original), len(port))):
            if original.raw and port.raw and original.raw[index : index + 1] == port.raw[index : index + 1] != []:
                continue
            a, b = self.frame(original, index), self.frame(port, index)
            event = next((n for n, pair in enumerate(zip_longest(a.events, b.events)) if not same(*pair)), None)
            if port.stop and index == len(port) - 1:
                event = event if event is not None and event < len(b.events) else None
                where = "" if port.stop.slow else port.stop.site
                return Divergence(index, a, b, event, [], ("stop", port.stop.cause.partition(":")[0], where))
            fields = differing_fields(a, b)
            if index >= min(len(original), len(port)):
                return Divergence(index, a, b, event, fields, ("frames",))
            if event is not None:
                culprit = (a.events[event : event + 1] or b.events[event : event + 1])[0]
                return Divergence(index, a, b, event, fields, ("event", culprit.name, culprit.site))
            if fields:
                return Divergence(index, a, b, None, fields, ("field", re.sub(r"\[\d+\]|#\d+|^0x.*", "", fields[0])))
        return None

    def behaves_alike(self, usual: Observation, varied: Observation) -> bool:
        """For two runs of the original amid different junk, which leave that junk out of account."""
        if len(usual) != len(varied) or usual.stop != varied.stop:
            return False
        if usual.without_junk is not None and usual.without_junk == varied.without_junk:
            return True
        for index in range(len(usual)):
            a, b = self.frame(usual, index), self.frame(varied, index)
            # Storing a value that an allocated block's junk already has is no change on that side.
            keys = [k for k in {**a.changes, **b.changes} if "#" not in k or (k in a.changes and k in b.changes)]
            if a.result != b.result or any(a.changes.get(k, _ABSENT) != b.changes.get(k, _ABSENT) for k in keys):
                return False
            if not all(same(*pair) for pair in zip_longest(a.events, b.events)):
                return False
        return True


def differing_fields(a: Frame, b: Frame) -> list[str]:
    ours, theirs = a.changes | a.strays, b.changes | b.strays
    fields = [key for key in ours | theirs if ours.get(key, _ABSENT) != theirs.get(key, _ABSENT)]
    return fields + [RESULT] * (a.result != b.result)
