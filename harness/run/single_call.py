"""Runs one routine once, with no case, amid zeroed memory. This is the work behind `twinrun call`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from ..declare.program import Program
from ..machine.base import Machine, Setup
from ..machine.create import create_machine
from ..platforms.convention import Convention, Kind
from ..signatures.conventions import fitted
from ..signatures.function import Body
from ..signatures.signature import FunctionSignature, Value
from ..support.errors import Halt
from ..support.junk import ZEROS


@dataclass(frozen=True)
class CallRequest:
    """What to call, and what to look at afterwards."""

    entry: int
    arguments: Sequence[tuple[Kind, int]]
    """The kind and the bits of each argument."""
    dumps: Sequence[tuple[int, int]]
    """The address and size of each stretch of memory to read."""
    budget: int
    floats: str | None = None
    """The float model, or None for the machine's default."""
    returns: Kind | None = None
    """A further way to read the result."""


@dataclass
class CallOutcome:
    """What came of a call."""

    halt: Halt | None = None
    """Why the routine did not return, if it did not."""
    result: int | None = None
    """The bits in the first register for an integer result."""
    readings: dict[Kind, int] = field(default_factory=dict)
    """The bits of the result as other kinds: as a float if that has a register of its own, and as was asked for."""
    changed_registers: list[str] = field(default_factory=list)
    """The registers that were changed against the calling convention."""
    dumps: list[bytes] = field(default_factory=list)
    instructions: int = 0
    notes: list[str] = field(default_factory=list)


def call_once(program: Program, request: CallRequest) -> CallOutcome:
    """Make the call on a machine of its own. A routine that cannot go on is an outcome, and not an exception."""
    image, platform = program.image, program.platform
    floats = platform.float_model(request.floats)
    setup = Setup(image.segments, platform.convention, platform.stack, image.registers, request.budget, floats)
    with closing(create_machine(platform, setup)) as machine:
        machine.refuse_imports(image.imports)
        machine.begin(ZEROS)
        try:
            outcome = _run(machine, request, _convention_of(program, machine, request))
        except Halt as halt:
            outcome = CallOutcome(halt)
        outcome.dumps = [machine.memory.read(address, size) for address, size in request.dumps]
        outcome.instructions = machine.spent
        outcome.notes = machine.notes_on_inexact(program.where)
    return outcome


def _convention_of(program: Program, machine: Machine, request: CallRequest) -> Convention:
    """Return the convention under which the routine takes the arguments that it is given, going by its code."""
    platform = program.platform
    if not platform.conventions:
        return platform.convention
    body = Body(platform, program.image, request.entry, None, machine.instruction)
    given = FunctionSignature(tuple(Value("", 0, kind, 0) for kind, _ in request.arguments), (), "call sites")
    return fitted(given, platform, body, machine.popped_by(request.entry)).convention or platform.convention


def _run(machine: Machine, request: CallRequest, convention: Convention) -> CallOutcome:
    slots = convention.slots([kind for kind, _ in request.arguments])
    arguments = [(slot, kind, bits) for slot, (kind, bits) in zip(slots, request.arguments, strict=True)]
    outcome = CallOutcome(changed_registers=machine.call(request.entry, arguments))
    outcome.result = machine.take(convention.results[:1], machine.platform.pointer_kind)
    if convention.float_result and machine.is_filled(convention.float_result):
        outcome.readings["float"] = machine.take(convention.result("float"), "float")
    if request.returns:
        outcome.readings[request.returns] = machine.take(convention.result(request.returns), request.returns)
    return outcome
