"""What the checker and the runner need of a comparison, whether or not a case declares it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Generic, TypeVar

from ..machine.base import Edge
from ..result import CaseResult
from ..sides.observation import Observation
from .divergence import Comparer
from .options import Options
from .totals import Totals
from .trial import Trial
from .world_id import WorldId

World = TypeVar("World")


class BaseComparison(ABC, Generic[World]):
    """Makes worlds, and judges two sides by them."""

    def __init__(self, comparer: Comparer) -> None:
        self.comparer = comparer
        self.obstacles: list[str] = []
        """Why no world can be compared, such as a recording of another routine. The result is then inconclusive."""
        self.port_name = ""
        """The name of the port's file. It is empty for a case's own Python port."""
        self.arguments: list[str] = []
        """The options that a command needs to set this comparison up again."""

    @abstractmethod
    def world_id(self, number: int) -> WorldId:
        """Name the world that has this number among the comparison's own: a seed, or a row of a recording."""

    @abstractmethod
    def world(self, world_id: WorldId) -> World:
        """Make a world. The same id always gives the same world."""

    @abstractmethod
    def run_original(self, world: World) -> Observation | str:
        """Return what the original does in a world, or else the name of the reason why the world is excluded."""

    @abstractmethod
    def trial(self, world: World, original: Observation, thorough: bool) -> Trial:
        """Judge a world, given what the original did in it. A thorough trial adds the checks that cost more runs."""

    def edges(self, reached: int) -> list[Edge]:
        """Return the edges in a mask that an observation of the original gave. Only machine code has any."""
        return []

    def case_code(self) -> AbstractContextManager[None]:
        """Return a context in which a fault in the user's own declarations is reported as bad input."""
        return nullcontext()

    @abstractmethod
    def close(self) -> None:
        """Release both sides' machines and processes."""


class CaselessComparison(BaseComparison[World]):
    """A comparison that no case declares. So it says for itself what comes before its seeds, and after them."""

    @abstractmethod
    def try_saved(self, files: Sequence[Path]) -> Totals:
        """Try the worlds in these files."""

    @abstractmethod
    def conclude(self, totals: Totals, options: Options) -> CaseResult:
        """Run the checks that need all the worlds so far, adding to the totals. Explain the failures, and judge."""
