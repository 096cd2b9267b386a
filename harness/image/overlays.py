"""Overlays: parts of a program that share addresses, so that only some are in memory at a time."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

from ..support.errors import InputError
from .sections import Section
from .segments import Segment, overlap

_PART_OF_A_NAME = re.compile(r"^(text|s?data|rodata|s?bss)[._]|[._](text|code|s?data|rodata|s?bss|noload)$")


class Availability(Enum):
    """Whether an overlay's bytes can be put in memory."""

    STORED = auto()
    """Its bytes are known."""
    BLANK = auto()
    """It is only RAM, so it needs no bytes, and is in nobody's way."""
    MISSING = auto()
    """Its bytes are in a file that was not given."""
    UNVERIFIED = auto()
    """The image has bytes at its addresses, but nothing says that they are this overlay's and not another's."""


@dataclass(frozen=True)
class OverlayArea:
    """One overlay: the sections that the game loads together."""

    name: str
    sections: tuple[Section, ...]
    availability: Availability

    @cached_property
    def segments(self) -> list[Segment]:
        """Its bytes."""
        return [(section.span.start, section.data) for section in self.sections if section.data]

    @cached_property
    def spans(self) -> list[range]:
        """The addresses that its code and its initialised data take."""
        return [section.span for section in self.sections if section.content != "blank"]

    @property
    def can_run(self) -> bool:
        """Whether it has code or data that can be chosen."""
        return self.availability in (Availability.STORED, Availability.UNVERIFIED)

    def holds(self, address: int) -> bool:
        """Whether it has code or initialised data at an address."""
        return any(address in span for span in self.spans)

    def clashes_with(self, other: OverlayArea) -> bool:
        """Whether the two cannot be in memory together."""
        if other.name == self.name or not (self.can_run and other.can_run):
            return False
        return any(overlap(ours, theirs) for ours in self.spans for theirs in other.spans)

    def is_called(self, name: str) -> bool:
        """Whether a user means it by this name: its own, or that of one of its sections, with or without a dot."""
        names = (self.name, *(section.name.lstrip(".") for section in self.sections))
        return name.lstrip(".") in names


def mark_overlays(sections: Sequence[Section]) -> list[Section]:
    """Return the sections in the same order, with `overlay` set in those that belong to one.

    Sections that share addresses are overlays, whatever their names. Those whose names differ only by a word such as
    `text`, `data` or `bss` are parts of one overlay: `.town`, `.town_data` and `.town_bss` make up `town`.
    """
    groups: dict[str, list[int]] = defaultdict(list)
    for index, section in enumerate(sections):
        name = _PART_OF_A_NAME.sub("", section.name.lstrip("."))
        if any(overlap(section.span, sections[other].span) for other in groups[name]):
            name = f"{section.name.lstrip('.')}#{index}"  # parts of one overlay cannot share addresses
        groups[name].append(index)
    sharing = sharing_addresses(sections)
    marked = list(sections)
    for name, members in groups.items():
        if not sharing.isdisjoint(members):
            for index in members:
                marked[index] = replace(sections[index], overlay=name)
    return marked


def sharing_addresses(sections: Sequence[Section]) -> set[int]:
    """Return the index of each section that overlaps another."""
    in_order = sorted((index for index, each in enumerate(sections) if each.span), key=lambda n: sections[n].span.start)
    sharing: set[int] = set()
    furthest = None
    for index in in_order:
        if furthest is not None and sections[index].span.start < sections[furthest].span.stop:
            sharing.update((index, furthest))
        if furthest is None or sections[index].span.stop > sections[furthest].span.stop:
            furthest = index
    return sharing


def group_overlays(sections: Iterable[Section]) -> dict[str, OverlayArea]:
    """Gather marked sections into overlays. One with a section whose bytes are not known is missing."""
    grouped: dict[str, list[Section]] = defaultdict(list)
    for section in sections:
        if section.overlay:
            grouped[section.overlay].append(section)
    areas = {}
    for name, members in grouped.items():
        filled = [section for section in members if section.content != "blank"]
        if not filled:
            availability = Availability.BLANK
        elif all(section.data is not None for section in filled):
            availability = Availability.STORED
        else:
            availability = Availability.MISSING
        areas[name] = OverlayArea(name, tuple(members), availability)
    return areas


def find_overlay(areas: Mapping[str, OverlayArea], name: str) -> OverlayArea | None:
    """Return the overlay that a user means by a name, if there is one."""
    if name in areas:
        return areas[name]
    return next((area for area in areas.values() if area.is_called(name)), None)


class OverlayChoice:
    """Collects the overlays that a run needs, and refuses two that cannot be in memory together."""

    def __init__(self, areas: Mapping[str, OverlayArea]) -> None:
        self._areas = areas
        self.chosen: dict[str, str] = {}
        """What needs each chosen overlay, by the overlay's name."""

    def rival(self, name: str) -> OverlayArea | None:
        """Return a chosen overlay that shares addresses with this one, if there is any."""
        chosen = (self._areas[other] for other in self.chosen)
        return next((area for area in chosen if area.clashes_with(self._areas[name])), None)

    def require(self, name: str, needed_by: str) -> None:
        """Choose an overlay, or refuse if it clashes with one that is chosen already."""
        rival = self.rival(name)
        if rival is not None:
            raise InputError(
                f"{self.chosen[rival.name]} needs the overlay {rival.name}, and {needed_by} needs {name}. "
                "They share addresses, so they are never in memory together: give each a case of its own"
            )
        self.chosen.setdefault(name, needed_by)

    def prefer(self, name: str, needed_by: str) -> None:
        """Choose an overlay if nothing chosen is in its way."""
        if self.rival(name) is None:
            self.chosen.setdefault(name, needed_by)


def in_memory(areas: Mapping[str, OverlayArea], chosen: Iterable[str]) -> frozenset[str]:
    """Return the chosen overlays, and with them each stored one that is the only candidate for its addresses."""
    picked = [areas[name] for name in chosen]
    possible = [area for area in areas.values() if not any(area.clashes_with(each) for each in picked)]
    unrivalled = [
        area
        for area in possible
        if area.availability is Availability.STORED and not any(area.clashes_with(other) for other in possible)
    ]
    return frozenset(area.name for area in (*picked, *unrivalled))
