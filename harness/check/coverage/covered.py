"""Says which machine code a coverage is of."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ...declare.program import Program
from ...machine.base import Machine, Tracer
from ...sides.original import OriginalSide
from ...world.image import WorldImage
from ..tracing import traced
from ..world_id import WorldId


@dataclass(frozen=True)
class CoveredCode:
    """Some routines of a program, and the means to run them again."""

    name: str
    """The case or the function, for messages."""
    program: Program
    machine: Machine
    entries: Sequence[int]
    """The code pointers to the routines under test."""
    exempt: Sequence[object]
    """The exemptions, of which coverage heeds each `Unreached` and `Library`."""
    hooked: Collection[int]
    skipped: Collection[int]
    """Those of the hooked addresses whose code does not run."""
    traceable: Callable[[], Machine]
    """Gives the machine that `run_traced` uses."""
    run_traced: Callable[[WorldId, Tracer], object]


def code_of_case(side: OriginalSide, make_world: Callable[[WorldId], WorldImage]) -> CoveredCode:
    """Describe the code that one side of a case runs."""
    return CoveredCode(
        name=side.case.name,
        program=side.program,
        machine=side.machine,
        entries=[side.program.entry(routine.where) for routine in side.case.routines],
        exempt=side.case.exempt,
        hooked=side.hooked.keys(),
        skipped={address for address, hook in side.hooked.items() if hook.skips},
        traceable=lambda: side.traceable.machine,
        run_traced=lambda world_id, tracer: traced(side, make_world(world_id), tracer),
    )
