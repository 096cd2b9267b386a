"""The addresses that a game gives itself with the TLB, on a machine where it can."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

from ..support.errors import InputError
from .base import Platform, Region
from .fields import PAGE

MOST_MAPPED = 256 << 20
"""The most bytes of memory that the mappings of one program may add."""


@dataclass(frozen=True)
class Mapped:
    """Some addresses that the game maps: `size` bytes from `start`.

    With `onto`, they are another name for the RAM at that address. Without it they have memory of their own, as
    code does that the game pages in from its ROM.
    """

    start: int
    size: int
    onto: int | None = None

    def __post_init__(self) -> None:
        numbers = (self.start, self.size, self.onto or 0)
        if not all(isinstance(each, int) and each % PAGE == 0 for each in numbers) or self.size <= 0:
            raise InputError(f"Mapped takes addresses and a size that are whole multiples of {PAGE:#x}")

    @property
    def span(self) -> range:
        """The addresses that it maps."""
        return range(self.start, self.start + self.size)


@cache
def with_mappings(platform: Platform, declared: tuple[Mapped, ...], implied: tuple[Mapped, ...] = ()) -> Platform:
    """Return the platform as a game with these mappings has it. Equal arguments give the very same object.

    `implied` are those that the game's file shows. They count only where nothing is `declared`.
    """
    if not declared and not implied:
        return platform
    _check(platform, declared)
    own = [each.span for each in declared if each.onto is None] + [each.span for each in implied]
    aliases = [each for each in declared if each.onto is not None]
    for alias in aliases:
        own = [part for span in own for part in _without(span, alias.span)]
    regions = [Region("mapped memory", span.start, len(span)) for span in joined(own)]
    if sum(region.size for region in regions) > MOST_MAPPED:
        raise InputError(f"the game maps more than the limit of {MOST_MAPPED >> 20} MiB")
    return replace(platform, regions=(*platform.regions, *regions), fold=_folding(platform.fold, aliases))


def joined(spans: list[range], gap: int = 0) -> list[range]:
    """Return the ranges in order, with those made one that touch or have at most `gap` addresses between them."""
    found: list[range] = []
    for span in sorted(spans, key=lambda span: span.start):
        if found and span.start <= found[-1].stop + gap:
            found[-1] = range(found[-1].start, max(found[-1].stop, span.stop))
        else:
            found.append(span)
    return found


def _without(span: range, hole: range) -> list[range]:
    parts = range(span.start, min(span.stop, hole.start)), range(max(span.start, hole.stop), span.stop)
    return [part for part in parts if part]


def _check(platform: Platform, declared: tuple[Mapped, ...]) -> None:
    for each in declared:
        if not any(each.start in window and each.span[-1] in window for window in platform.mappable):
            raise InputError(f"the {platform.name} machine cannot map {each.start:#010x} to {each.span.stop:#010x}")
        if each.onto is not None and platform.region(platform.fold(each.onto), each.size) is None:
            raise InputError(f"{each.start:#010x} is mapped onto {each.onto:#010x}, which is not all within RAM")
    if sum(map(len, joined([each.span for each in declared]))) < sum(each.size for each in declared):
        raise InputError("two of the game's mappings overlap")


def _folding(fold: Callable[[int], int], aliases: list[Mapped]) -> Callable[[int], int]:
    if not aliases:
        return fold
    shifts = [(each.span, (each.onto or 0) - each.start) for each in aliases]

    def fold_mapped(address: int) -> int:
        for span, shift in shifts:
            if address in span:
                return fold(address + shift)
        return fold(address)

    return fold_mapped
