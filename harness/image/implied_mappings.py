"""Finds the mappings that a program's own addresses imply: code that is linked outside RAM must be mapped there."""

from __future__ import annotations

from ..platforms.fields import PAGE
from ..platforms.mapped import Mapped, joined
from ..platforms.registry import platform
from . import segments
from .image import Image

_NEARBY = 1 << 20
"""Data this close to mapped code is taken to be mapped with it, and so are this many bytes after it all."""


def implied_mappings(image: Image) -> tuple[Mapped, ...]:
    """Return a mapping for each stretch of a program that has code and lies where only the TLB can put it.

    Data by itself implies none. Games link their graphics for addresses that only the graphics chip understands.
    """
    windows = platform(image.machine).mappable
    if not windows:
        return ()
    loaded = [segments.span(segment) for segment in image.segments]
    code = [section.span for section in image.sections if section.content in ("code", "mixed") and section.is_listed]
    spans = [*loaded, *(section.span for section in image.sections)]
    found = []
    for window in windows:
        inside = [range(span.start, min(span.stop, window.stop)) for span in spans if span and span.start in window]
        for stretch in joined(inside, _NEARBY + 2 * PAGE):
            if any(segments.overlap(stretch, span) for span in code or loaded):
                start, stop = stretch.start & -PAGE, min(stretch.stop + _NEARBY, window.stop) & -PAGE
                found.append(Mapped(start, stop - start))
    return tuple(found)
