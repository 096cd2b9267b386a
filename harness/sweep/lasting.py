"""Finds the registers that a function shares with others, on a machine that keeps them in memory only on request."""

from __future__ import annotations

from ..platforms.built_in import BuiltInName
from .side import FunctionSide


def shared_registers(side: FunctionSide) -> list[BuiltInName]:
    """List those that a function's own code only reads or only writes. One that it does both to is its scratch."""
    platform = side.machine.platform
    on_request = [each for each in platform.built_in.names if each.register]
    if not on_request:
        return []
    read: set[str] = set()
    written: set[str] = set()
    for address in side.version.span[:: platform.shortest_instruction]:
        instruction = side.instruction(platform.code_pointer(address, like=side.version.entry))
        read |= instruction.reads
        written |= instruction.writes
    return [each for each in on_request if each.register in read ^ written]
