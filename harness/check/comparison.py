"""Two sides, paired for one case and ready to try worlds."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..declare.case import Case
from ..declare.exemptions import Ignore
from ..result import Against
from ..sides.observation import Observation, Side
from ..sides.original import OriginalSide
from ..support.errors import InputError
from ..support.user_code import explain_error
from ..world.image import WorldImage
from ..world.world import BoundWorld
from .base import BaseComparison
from .divergence import Comparer
from .signature import Failure, Signature
from .trial import Trial

_NUMBERS = re.compile(r"0x\w+|\d+")


def other_state(file: Path, its_hash: str, our_hash: str) -> InputError:
    """Make the refusal of a file that was made on another save state than the case's."""

    def named(state_hash: str) -> str:
        return f"the state {state_hash:.20}" if state_hash else "no state"

    return InputError(f"{file} was made on {named(its_hash)}, and the case has {named(our_hash)}")


class Comparison(BaseComparison[WorldImage]):
    """Compares any two sides. A subclass says where the worlds come from, and may add further checks.

    The first side is called the original and the second the port, whatever they are: the original is the one that
    is taken to be right.
    """

    def __init__(self, case: Case, bound_world: BoundWorld[Any], original: Side, port: Side, made_from: str) -> None:
        """`made_from` is "original" or "stand-in". For a recording, it is what the recording was made from."""
        self.case = case
        self.bound_world = bound_world
        self.original = original
        self.port = port
        self.ignores = [each for each in case.exempt if isinstance(each, Ignore) and each.against in (None, made_from)]
        """The case's `Ignore` exemptions that apply to this original."""
        super().__init__(Comparer(self.ignores))
        self.machine_code: OriginalSide | None = None
        """The original, if it is machine code whose instructions can be looked at."""
        self.state = ""
        """The hash of the save state that the worlds lie on, if there is one."""

    @property
    @abstractmethod
    def against(self) -> Against:
        """The kind of original."""

    @property
    @abstractmethod
    def origin(self) -> str:
        """What the original is, in words that follow "against"."""

    def run_original(self, world: WorldImage) -> Observation | str:
        if self.case.assume:
            precondition = self.excluded_by(world)
            if precondition is not None:
                return precondition
        return self.original.observe(world)

    def try_world(self, world: WorldImage) -> Trial:
        """Run a world on both sides, with every check."""
        return self.trial(world, self.original.observe(world), thorough=True)

    def compare(self, world: WorldImage, original: Observation, thorough: bool = False) -> Trial:
        """Run the port once, and compare it with an observation that was made with the same `thorough`."""
        if original.stop:
            signature = Signature(Failure.HALT, _NUMBERS.sub("", original.stop.cause), original.stop.site)
            return Trial("inconclusive", original, None, signature)
        port = self.port.observe(world, thorough)
        divergence = self.comparer.first_divergence(original, port)
        if divergence is None:
            return Trial("equal", original, port)
        return Trial("mismatch", original, port, divergence.signature, divergence)

    def excluded_by(self, world: WorldImage) -> str | None:
        """Return the name of the first precondition that a world fails."""
        for name, holds in self.case.assume.items():
            if not holds(self.bound_world.open(world)):
                return name
        return None

    @contextmanager
    def case_code(self) -> Iterator[None]:
        """Report a fault in the case's own code, such as its `aim`, as the user's to mend rather than as a verdict."""
        try:
            yield
        except (InputError, MemoryError):
            raise
        except Exception as error:
            raise InputError(f"in the case {self.case.name}, {explain_error(error)}") from error

    def close(self) -> None:
        """Release both sides' machines and processes."""
        self.original.close()
        self.port.close()
