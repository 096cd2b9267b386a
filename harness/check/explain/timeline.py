"""Two sides' frames as rows to be shown: events aligned, and fields side by side."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest

from ...result import FieldRow, FrameView, Lane, Row
from ...sides.observation import Event, Frame
from ...world.scalars import float_bits
from ...world.types import Plain
from ..divergence import RESULT, differing_fields, same
from .causes import last_places

_LONGEST_ALIGNED = 1500
_FEW_ARGUMENTS = 4


def shown(value: Plain, with_bits: bool = False) -> str:
    if isinstance(value, int) and with_bits and abs(value) > 0xFFF:
        return f"{value} ({value:#x})"
    if with_bits and (pattern := float_bits(value)):
        return f"{value} ({pattern[0]:#0{2 + 2 * pattern[1]}x})"
    return "null" if value is None else str(value)


def event_text(event: Event, other: Event | None = None) -> str:
    """With many arguments, those that differ from the other side's come first."""
    keys = list(event.arguments)
    if len(keys) > _FEW_ARGUMENTS and other and other.name == event.name:
        keys.sort(key=lambda key: event.arguments[key] == other.arguments.get(key))
    arguments = [f"{key}={shown(event.arguments[key])}" for key in keys[:_FEW_ARGUMENTS]]
    text = f"{event.name}({', '.join(arguments + ['...'] * (len(keys) > _FEW_ARGUMENTS))})"
    return text if event.value is None else f"{text} = {shown(event.value)}"


def _aligned(ours: Sequence[Event], theirs: Sequence[Event], first: int) -> Iterator[tuple[Event | None, Event | None]]:
    """Past the first divergence, like events are put side by side, whatever their values."""
    yield from zip(ours[:first], theirs[:first], strict=True)
    ours, theirs = ours[first : first + _LONGEST_ALIGNED], theirs[first : first + _LONGEST_ALIGNED]
    matcher = SequenceMatcher(None, [e.name for e in ours], [e.name for e in theirs], autojunk=len(ours) > 300)
    for _, i, i_end, j, j_end in matcher.get_opcodes():
        yield from zip_longest(ours[i:i_end], theirs[j:j_end])


def _lane(event: Event | None, other: Event | None) -> Lane | None:
    return Lane(text=event_text(event, other), site=event.site, is_draw=event.is_draw) if event else None


def _argument_rows(a: Event | None, b: Event | None) -> Iterator[tuple[str, Plain, Plain]]:
    if a and b and a.name == b.name:
        for key in a.arguments | b.arguments:
            if a.arguments.get(key) != b.arguments.get(key):
                yield f"{a.name}.{key}", a.arguments.get(key), b.arguments.get(key)


def _field_row(path: str, before: str, ours: str, theirs: str, apart: int | None) -> FieldRow:
    note = f"{apart:,} in the last place" if apart else ""
    return FieldRow(path=path, before=before, original=ours, port=theirs, original_site="", port_site="", note=note)


def frame_view(
    number: int, ours: Frame, theirs: Frame, before: Callable[[str], str], finished: bool, limit: int
) -> FrameView:
    """If the sides agree, the fields are those that changed; if not, those that differ."""
    first = next((n for n, pair in enumerate(zip_longest(ours.events, theirs.events)) if not same(*pair)), None)
    pairs = list(_aligned(ours.events, theirs.events, len(ours.events) if first is None else first))
    start = max(0, (first or 0) - limit // 2)
    rows = [
        Row(number=n + 1, original=_lane(a, b), port=_lane(b, a), same=same(a, b), first=n == first)
        for n, (a, b) in enumerate(pairs[start : start + limit], start)
    ]
    fields = [
        _field_row(path, "", shown(a, True), shown(b, True), last_places(a, b))
        for path, a, b in (_argument_rows(*pairs[first]) if first is not None else ())
    ]
    values = [{**frame.changes, **frame.strays, RESULT: frame.result} for frame in (ours, theirs)]
    paths = differing_fields(ours, theirs) if finished else []
    if finished and not paths and first is None:
        paths = [path for path in values[0] if path != RESULT or ours.result is not None]
    paths.sort(key=lambda path: path != RESULT)
    for path in paths[:limit]:
        old = "" if path == RESULT else before(path)
        texts = [shown(side[path], True) if path in side else old or "(unchanged)" for side in values]
        row = _field_row(path, old, texts[0], texts[1], last_places(values[0].get(path), values[1].get(path)))
        if path in ours.strays or path in theirs.strays:
            row["note"] = "outside the declared fields"
        fields.append(row)
    return FrameView(number=number, rows=rows, events=len(pairs), fields=fields, more_fields=max(0, len(paths) - limit))
