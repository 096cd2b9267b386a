"""One pair of functions as a subject, which the runner checks as it does a case."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from ..check.explain.explanation import Detail
from ..check.world_id import WorldId
from ..declare.builds import Inputs, open_builds
from ..declare.pairs import PairKey
from ..result import Against, Finding
from ..signatures.builds import signatures_of
from ..signatures.declared import Declared
from ..support.errors import InputError
from .comparison import FunctionComparison
from .explain import Explanation
from .findings import replay_command
from .fingerprint import fingerprint_of
from .function import Exemption as Exemption
from .function import Function

DEFAULT_WORLDS = 100
_WHOLE = 1_000_000


@dataclass(frozen=True)
class FunctionSubject:
    """Says which function of which two builds is meant, and how it is to be checked. It is a `run.subject.Subject`."""

    inputs: Inputs
    key: PairKey
    declared: Declared = field(default_factory=Declared)
    exempt: tuple[Exemption, ...] = ()
    run: tuple[str, ...] = ()
    """The callees that are to run for real."""
    replay_arguments: tuple[str, ...] = ()
    """The arguments with which `twinrun sweep` sets the same builds up again."""
    saved_worlds: tuple[Path, ...] = ()
    fingerprint: str = ""
    game: str = ""
    origin: str = ""
    worlds: int = DEFAULT_WORLDS
    port_name: str = ""
    against: Against = "original"

    @property
    def name(self) -> str:
        """The function's name, which no other in the sweep has."""
        return self.key.name

    def open(self) -> FunctionComparison:
        """Link the two functions and study them, or raise InputError. The caller closes the comparison."""
        builds = open_builds(self.inputs)
        if self.fingerprint and self.fingerprint != fingerprint_of(builds):  # the key may mean another function there
            raise InputError("the builds have changed since the sweep began, or this worker has other files")
        signatures = signatures_of(builds, self.declared)

        def link(run: Sequence[str]) -> Function:
            return Function(builds.open(self.key, run), signatures, self.exempt)

        comparison = FunctionComparison(link, self.run, self.game, self.origin)
        comparison.arguments = list(self.replay_arguments)
        return comparison


def show_world(subject: FunctionSubject, world_id: WorldId) -> Finding:
    """Run one world on both sides, and tell all that happens in it."""
    with closing(subject.open()) as comparison:
        judgement = comparison.judge.examine(comparison.world(world_id))
        finding = Explanation(comparison, judgement, Detail(trace=True, rows=_WHOLE, fields=_WHOLE)).finding()
        finding["seed"] = world_id.seed
        finding["label"] = world_id.label
        finding["replay"] = replay_command(comparison, world_id)
        return finding
