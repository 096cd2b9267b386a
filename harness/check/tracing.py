"""Runs machine code under a tracer."""

from __future__ import annotations

from ..machine.base import Tracer
from ..sides.observation import Observation
from ..sides.original import OriginalSide
from ..world.image import WorldImage


def traced(side: OriginalSide, world: WorldImage, tracer: Tracer) -> Observation:
    """Run a world on the side's slower twin, `side.traceable`, whose machine tells `tracer` what it does."""
    side.traceable.machine.trace(tracer)
    return side.traceable.observe(world)
