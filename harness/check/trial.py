"""The outcome of one world."""

from __future__ import annotations

from dataclasses import dataclass

from ..result import Verdict
from ..sides.observation import Observation, Stop
from ..support.junk import Junk
from .divergence import Divergence
from .signature import Signature


@dataclass(slots=True)
class Trial:
    """What came of running one world on both sides."""

    verdict: Verdict
    original: Observation
    port: Observation | None = None
    """It is None if the trial ended before the port ran."""
    signature: Signature | None = None
    """It is None if the sides are equal."""
    divergence: Divergence | None = None
    junk: Junk | None = None
    """The junk amid which the failure shows, if that is not the usual junk."""

    @property
    def stop(self) -> Stop | None:
        """Why a side did not finish, if one did not."""
        if self.original.stop:
            return self.original.stop
        if self.port is not None:
            return self.port.stop
        return None

    @property
    def is_slow(self) -> bool:
        """Whether a side ran until it was stopped."""
        return self.stop is not None and self.stop.slow
