"""Our side of pypcode, which decodes instructions into *p-code* by Ghidra's SLEIGH descriptions of CPUs.

P-code is a list of simple operations on *varnodes*, each of which is some bytes of a register, a temporary or memory.
"""

from __future__ import annotations

import atexit
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import pypcode

from ...platforms.base import ByteOrder

CONSTANT, MEMORY = "const", "ram"
"""The spaces that matter by name. A varnode in any other is a register or a temporary."""


class Varnode(NamedTuple):
    """Some bytes in a space. The offset of a constant is its value."""

    space: str
    offset: int
    size: int


class Operation(NamedTuple):
    """One operation of p-code."""

    name: str
    """Its name in Ghidra's manual, such as INT_ADD. An operation that a CPU has defined for itself has that name."""
    output: Varnode | None
    inputs: tuple[Varnode, ...]


class Language:
    """One SLEIGH description, set to one instruction set."""

    def __init__(self, name: str, settings: Mapping[str, int]) -> None:
        self._context = pypcode.Context(name)
        for setting, value in settings.items():
            self._context.setVariableDefault(setting, value)
        self.byte_order: ByteOrder = "big" if name.split(":")[1] == "BE" else "little"
        """The order of the bytes of a register."""
        self._registers = self._context.registers
        atexit.register(self._close)

    def _close(self) -> None:
        """Let go of pypcode's objects. It prints a long warning about any that are left when Python ends."""
        del self._registers, self._context

    def register(self, name: str) -> Varnode:
        """Return the place of a register, by SLEIGH's name for it."""
        return _varnode(self._registers[name])

    def translate(self, data: bytes, address: int) -> list[Operation] | None:
        """Return the p-code of one instruction, or None if it cannot be decoded.

        Some instructions tell SLEIGH how to decode the code at another address, and it never forgets that. Such an
        instruction must not be given to it, because all programs share the language.
        """
        try:
            found = self._context.translate(data, address, max_instructions=1).ops
        except (pypcode.BadDataError, pypcode.UnimplError, pypcode.LowlevelError, IndexError):
            return None
        if not found or found[0].inputs[0].size != len(data):  # The first operation marks the instruction's bytes.
            return None
        return [_operation(each) for each in found[1:]]


@cache
def language(name: str, **settings: int) -> Language:
    """Return a language, which is loaded once for each process. `settings` are its context variables."""
    return Language(name, settings)


def _varnode(found: pypcode.Varnode) -> Varnode:
    return Varnode(found.space.name, found.offset, found.size)


def _operation(found: pypcode.PcodeOp) -> Operation:
    output = _varnode(found.output) if found.output else None
    name, inputs = found.opcode.name, found.inputs
    if name == "CALLOTHER":
        name, inputs = inputs[0].getUserDefinedOpName(), inputs[1:]
    elif name in ("LOAD", "STORE"):  # The first input only names the space.
        inputs = inputs[1:]
    return Operation(name, output, tuple(map(_varnode, inputs)))
