"""Compiles the original's code to Python functions, a block at a time, and keeps those that are still true."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import lru_cache
from types import CodeType, FunctionType
from typing import NoReturn

from ...numbers import div
from ...support.errors import Halt
from ..base import Machine, bad_jump
from ..memory import pages
from .fpu import Suppressed
from .source import translate

LONGEST_BLOCK = 48
"""The most instructions in one block."""

Block = tuple[Callable[[], int], int]
"""A function that runs a block and returns the code pointer at which to go on, and how many instructions it has."""


@lru_cache(maxsize=1 << 13)
def _compile(pointer: int, words: tuple[int, ...]) -> CodeType:
    """Machines share this, since each side and each kind of check has its own machine for much the same code."""
    lines = [line for index, word in enumerate(words) for line in translate(word, pointer + 4 * index).lines]
    body = "".join(f"    {line}\n" for line in (*lines, f"return {pointer + 4 * len(words)}"))
    module = compile(f"def block():\n{body}", f"<twinrun block at {pointer:#x}>", "exec")
    return next(constant for constant in module.co_consts if isinstance(constant, CodeType))


def _halt(site: int, cause: str) -> NoReturn:
    raise Halt(cause, site)


class Blocks:
    """The compiled code of one machine. A *block* is a straight run of instructions up to the first branch."""

    def __init__(self, machine: Machine, names: Mapping[str, object], is_trapped: Callable[[int], bool]) -> None:
        """`names` has all that the lines of `source` refer to, but for what needs no machine."""
        self._machine = machine
        self._names = {**names, "halt": _halt, "quotient": div, "Suppressed": Suppressed}
        self._is_trapped = is_trapped
        self.ready: dict[int, Block] = {}
        """The blocks that can be run at once, because nothing has to be served at their start."""
        self._known: dict[tuple[int, int], Block] = {}  # by code pointer, and the most instructions that were allowed
        self._words: set[int] = set()
        """The address of each instruction in those."""
        machine.memory.on_code_write = self._code_written

    def close(self) -> None:
        """Let go of the machine."""
        self.forget()
        self._names.clear()

    def at(self, pointer: int, most: int) -> Block:
        """Return the block of at most `most` instructions at a code pointer, or raise Halt if no code is there."""
        block = self._known.get((pointer, most))
        if block is None:
            words = self._read(pointer, most)
            start = self._machine.platform.fold(pointer)
            self._words.update(range(start, start + 4 * len(words), 4))
            self._machine.memory.code_pages.update(pages(start, 4 * len(words)))
            # Python tunes a code object to the globals that it meets, so each machine needs its own copy.
            function = FunctionType(_compile(pointer, words).replace(), self._names)
            block = self._known[pointer, most] = function, len(words)
        return block

    def _read(self, pointer: int, most: int) -> tuple[int, ...]:
        if pointer % 4:
            raise bad_jump(f"jumped to the misaligned address {pointer:#010x}", pointer)
        words: list[int] = []
        for address in range(pointer, pointer + 4 * most, 4):
            try:
                self._machine.check_code(address, 4)
            except Halt:
                if not words:
                    raise
                break
            words.append(self._machine.memory.read_number(address, 4))
            if translate(words[-1], address).ends_block or self._is_trapped(address + 4):
                break
        return tuple(words)

    def holds(self, address: int, size: int) -> bool:
        """Say whether any of these bytes, which are in no mirror, is in a block."""
        return not self._words.isdisjoint(range(address & ~3, address + size, 4))

    def forget(self) -> None:
        """Read all code anew when it is next reached."""
        self.ready.clear()
        self._known.clear()
        self._words.clear()

    def _code_written(self, address: int, size: int) -> None:
        if self.holds(address, size):
            self.forget()
