"""The constants that a port compares with. One that the original never does may guard a branch of the port's own."""

from __future__ import annotations

import dis
import sys
from collections.abc import Iterator, Mapping, Sequence
from types import CodeType, FrameType

from ..machine.base import Tracer
from ..support.user_code import is_users
from ..world.image import WorldImage
from .observation import Side
from .rebuilt import RebuiltSide

_COMPARISONS = ("COMPARE_OP", "CONTAINS_OP")
_LOOK_BACK = 4


def compared_constants(port: Side, worlds: Sequence[WorldImage]) -> list[int]:
    """In the code that these worlds run."""
    found = _in_machine_code(port, worlds) if isinstance(port, RebuiltSide) else _in_python(port, worlds)
    return sorted(set(found))


def _in_machine_code(port: RebuiltSide, worlds: Sequence[WorldImage]) -> Iterator[int]:
    """An operand that has had only one value is taken for a constant."""
    machine, values = port.traceable.machine, dict[tuple[int, int], set[int]]()

    def compare(*operands: int) -> None:
        for n, operand in enumerate(operands):
            values.setdefault((machine.site, n), set()).add(operand)

    machine.trace(Tracer(compare=compare))
    for world in worlds:
        port.traceable.observe(world)
    return (min(seen) for seen in values.values() if len(seen) == 1)


def _in_python(port: Side, worlds: Sequence[WorldImage]) -> Iterator[int]:
    ran: dict[CodeType, Mapping[str, object]] = {}

    def enter(frame: FrameType, kind: str, argument: object) -> None:
        ran[frame.f_code] = frame.f_globals

    before = sys.gettrace()
    sys.settrace(enter)
    try:
        for world in worlds:
            port.observe(world)
    finally:
        sys.settrace(before)
    return (value for code, names in ran.items() if is_users(code.co_filename) for value in _in_code(code, names))


def _in_code(code: CodeType, names: Mapping[str, object]) -> Iterator[int]:
    steps = list(dis.get_instructions(code))
    for n in (n for n, step in enumerate(steps) if step.opname in _COMPARISONS):
        for step in steps[max(0, n - _LOOK_BACK) : n]:
            is_literal = step.opname in ("LOAD_CONST", "LOAD_SMALL_INT")
            value = step.argval if is_literal else names.get(step.argval) if step.opname == "LOAD_GLOBAL" else None
            members = value if isinstance(value, tuple | list | set | frozenset) else [value]
            yield from (int(member) for member in members if isinstance(member, int))
