"""Lays two sides' frames out as rows to be shown: events aligned, and fields side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from ...result import FieldRow, FrameView, Lane, Row
from ...sides.observation import Event, Frame
from ...world.scalars import float_bits
from ...world.types import Plain
from ..divergence import (
    RESULT,
    Divergence,
    differing_effects,
    effects,
    first_differing_event,
    members,
    same_event,
)
from .causes import last_places

_LONGEST_ALIGNED = 1500
_LONGEST_ALIGNED_EXACTLY = 300
_ARGUMENTS_SHOWN = 4
_LARGEST_WITHOUT_HEX = 0xFFF
_UNCHANGED = "(unchanged)"

Pair = tuple[Event | None, Event | None]


def shown(value: Plain) -> str:
    """Write a value briefly."""
    return "null" if value is None else str(value)


def shown_with_bits(value: Plain) -> str:
    """Write a value, with its bits in hex if it is a float or a large integer."""
    if isinstance(value, int) and abs(value) > _LARGEST_WITHOUT_HEX:
        return f"{value} ({value:#x})"
    pattern = float_bits(value)
    if pattern:
        bits, size = pattern
        return f"{value} (0x{bits:0{2 * size}x})"
    return shown(value)


def _event_text(event: Event, other: Event | None) -> str:
    """Write an event as a call. If it has many arguments, those that differ from the other side's come first."""
    keys = list(event.arguments)
    if len(keys) > _ARGUMENTS_SHOWN and other and other.name == event.name:
        keys.sort(key=lambda key: event.arguments[key] == other.arguments.get(key))
    arguments = [f"{key}={shown(event.arguments[key])}" for key in keys[:_ARGUMENTS_SHOWN]]
    if len(keys) > _ARGUMENTS_SHOWN:
        arguments.append("...")
    text = f"{event.name}({', '.join(arguments)})"
    if event.value is None:
        return text
    return f"{text} = {shown(event.value)}"


def _aligned(ours: Sequence[Event], theirs: Sequence[Event], first: int) -> Iterator[Pair]:
    """Pair the events. From the `first` that differs, events of one name are paired whatever their values."""
    yield from zip(ours[:first], theirs[:first], strict=True)
    ours = ours[first : first + _LONGEST_ALIGNED]
    theirs = theirs[first : first + _LONGEST_ALIGNED]
    names = [event.name for event in ours], [event.name for event in theirs]
    matcher = SequenceMatcher(None, *names, autojunk=len(ours) > _LONGEST_ALIGNED_EXACTLY)
    for _, our_start, our_end, their_start, their_end in matcher.get_opcodes():
        yield from zip_longest(ours[our_start:our_end], theirs[their_start:their_end])


def _lane(event: Event | None, other: Event | None) -> Lane | None:
    if event is None:
        return None
    return Lane(text=_event_text(event, other), site=event.site, is_draw=event.is_draw)


def _rows(pairs: Sequence[Pair], first: int | None, limit: int) -> list[Row]:
    """Make the rows of the events around the `first` that differs."""
    start = max(0, (first or 0) - limit // 2)
    return [
        Row(
            number=index + 1,
            original=_lane(ours, theirs),
            port=_lane(theirs, ours),
            same=same_event(ours, theirs) and index != first,
            first=index == first,
        )
        for index, (ours, theirs) in enumerate(pairs[start : start + limit], start)
    ]


def _field_row(path: str, before: str, ours: dict[str, Plain], theirs: dict[str, Plain]) -> FieldRow:
    """Make the row of one path. A side that lacks the path has left the field as it was."""
    original, port = (shown_with_bits(side[path]) if path in side else before or _UNCHANGED for side in (ours, theirs))
    apart = last_places(ours.get(path), theirs.get(path))
    note = f"{apart:,} in the last place" if apart else ""
    return FieldRow(path=path, before=before, original=original, port=port, original_site="", port_site="", note=note)


def _argument_rows(ours: Event | None, theirs: Event | None) -> list[FieldRow]:
    if ours is None or theirs is None or ours.name != theirs.name:
        return []
    keys = [key for key in ours.arguments | theirs.arguments if ours.arguments.get(key) != theirs.arguments.get(key)]
    values = [{f"{event.name}.{key}": event.arguments.get(key) for key in keys} for event in (ours, theirs)]
    return [_field_row(path, "", *values) for path in values[0]]


def frame_view(
    number: int, ours: Frame, theirs: Frame, before: Callable[[str], str], finished: bool, limit: int
) -> FrameView:
    """Lay out a frame. If the sides agree, the fields are those that changed, and otherwise those that differ.

    `before` gives a field's value at the frame's start. Unless both sides `finished` the frame, it has no fields.
    """
    first = first_differing_event(ours, theirs)
    pairs = list(_aligned(ours.events, theirs.events, len(ours.events) if first is None else first))
    fields = [] if first is None else _argument_rows(*pairs[first])
    our_effects, their_effects = effects(ours), effects(theirs)
    results = members(RESULT, ours.result) | members(RESULT, theirs.result)
    paths = differing_effects(ours, theirs) if finished else []
    if finished and not paths and first is None:
        paths = [path for path in our_effects if path != RESULT or ours.result is not None]
    paths.sort(key=lambda path: path not in results)
    for path in paths[:limit]:
        row = _field_row(path, "" if path in results else before(path), our_effects, their_effects)
        if path in ours.strays or path in theirs.strays:
            row["note"] = "outside the declared fields"
        fields.append(row)
    more_fields = max(0, len(paths) - limit)
    return FrameView(
        number=number, rows=_rows(pairs, first, limit), events=len(pairs), fields=fields, more_fields=more_fields
    )


def view_at_a_call(divergence: Divergence, before: Callable[[str], str], limit: int) -> FrameView:
    """Lay out a frame in which the sides differ only in the fields that a skipped callee would have found."""
    assert divergence.event_index is not None
    pairs: list[Pair] = list(zip(divergence.original.events, divergence.port.events, strict=True))
    stored: list[dict[str, Plain]] = [{}, {}]
    for pair in pairs[: divergence.event_index + 1]:
        for so_far, event in zip(stored, pair, strict=True):
            if event and event.stores:
                so_far.update(event.stores)
    fields = [_field_row(path, before(path), *stored) for path in divergence.fields[:limit]]
    for row in fields:
        row["note"] = f"at the call of {divergence.signature.what}"
    return FrameView(
        number=divergence.frame_index,
        rows=_rows(pairs, divergence.event_index, limit),
        events=len(pairs),
        fields=fields,
        more_fields=max(0, len(divergence.fields) - limit),
    )
