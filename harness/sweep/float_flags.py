"""Tells at which calls a function sets the flag that a variadic callee takes, on a machine that has one."""

from __future__ import annotations

from functools import cached_property

from ..machine.base import Machine
from .linked import Version


class FloatFlags:
    """Knows the calls of one version of a function. At any other, the flag holds what some comparison has left."""

    def __init__(self, machine: Machine, version: Version) -> None:
        self._machine = machine
        self._version = version
        self._flag = machine.platform.convention.float_flag

    def at_call(self, site: int | None) -> bool | None:
        """Return the flag at the call that is being made, or None if the code does not set it for that call.

        A tail call has no `site`, so it is known by its target.
        """
        if self._flag is None or (self._machine.site if site is None else site) not in self._flagged:
            return None
        return bool(self._machine.get(self._flag.register) & self._flag.mask)

    @cached_property
    def _flagged(self) -> set[int]:
        """The sites of the first calls after each setting of the flag, and the targets of such tail calls."""
        assert self._flag
        span, image = self._version.span, self._version.program.image
        step = self._machine.platform.shortest_instruction
        code = image.read(span.start, len(span)) or b""
        waiting = [at for at in span[::step] if code.startswith(self._flag.setters, at - span.start)]
        seen, found = set(waiting), set()
        while waiting:
            pointer = waiting.pop()
            instruction = self._machine.instruction(pointer) if pointer in span else None
            if instruction is None or instruction.jump == "call":
                found.add(pointer)
                continue
            onward = {each for each in (instruction.following, instruction.target) if each is not None}
            waiting += onward - seen
            seen |= onward
        return found
