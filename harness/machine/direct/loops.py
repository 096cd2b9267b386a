"""Runs hot loops with no call to Python.

A loop that has run for a while takes only edges that its world has reached already, until it ends. So there is nothing
to learn from its blocks but their cost. A second CPU, which shares the machine's memory, runs it with Unicorn's own
count of instructions in place of the hook on blocks. It stops at the first address outside the loop.
"""

from __future__ import annotations

import ctypes
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import unicorn
from unicorn.unicorn_py3.unicorn import uclib

from ..engine import Engine, FillTlb
from .blocks import Block

_MOST_BLOCKS = 64
_MARK = 0x7E57_C0DE
"""A limit on the count that is like nothing else in Unicorn's state."""
_WORDS_SEARCHED = 1024


class Loop(NamedTuple):
    """Some blocks in which no new edge can be taken but by leaving them."""

    blocks: tuple[Block, ...]
    exits: dict[int, Block]
    """Each code pointer outside that they lead to, and a block that leads there. No other does so by a new edge."""


def _successors(block: Block) -> Iterator[int]:
    assert block.last
    yield from {block.last.target, block.last.following} - {None}  # type: ignore[misc]


def loop_at(first: Block, is_plain: Callable[[Block], bool], is_new: Callable[[Block, int], bool]) -> Loop | None:
    """Return the loop that a block is in, if there is one.

    `is_plain` says whether a block can run unwatched, and `is_new` whether going from it to a code pointer is an edge
    that the world has not reached.
    """
    found = {first.start: first} if is_plain(first) else {}
    pending = list(found.values())
    while pending and len(found) < _MOST_BLOCKS:
        block = pending.pop()
        for later, _ in block.links.values():
            if later.start not in found and not is_new(block, later.start) and is_plain(later):
                found[later.start] = later
                pending.append(later)
    sources = defaultdict(list)
    for block in found.values():
        for pointer in _successors(block):
            sources[pointer].append(block)
    for pointer, blocks in sources.items():
        # Unicorn does not tell where it has come from, and it stops at an exit even in the middle of a block.
        jumps = {each.start + len(each.source) for each in blocks}  # Blocks that overlap end in one instruction.
        if (pointer in found or len(jumps) > 1) and any(is_new(each, pointer) for each in blocks):
            return None
        if pointer not in found and any(0 < pointer - each.start < len(each.source) for each in found.values()):
            return None
    exits = {pointer: blocks[0] for pointer, blocks in sources.items() if pointer not in found}
    return Loop(tuple(found[start] for start in sorted(found)), exits) if first.start in sources else None


class LoopRunner:
    """The second CPU. `address_bits` is the mask that takes a code pointer to its address."""

    def __init__(self, cpu: unicorn.Uc, fill_tlb: FillTlb, address_bits: int) -> None:
        self.engine = Engine(cpu, fill_tlb)
        self._address_bits = address_bits
        self._code: list[tuple[int, bytes]] = []
        self._counter: ctypes.c_size_t | None = None

    def _start(self, pointer: int, most: int) -> int:
        numbers = map(ctypes.c_uint64, (pointer, 0, 0))
        error: int = uclib.uc_emu_start(self.engine.uc._uch, *numbers, ctypes.c_size_t(most))
        self.engine.raise_failure()
        return error

    def _find_counter(self, pointer: int) -> ctypes.c_size_t:
        """Unicorn has no call that tells its count. It keeps that in the word before the limit."""
        cpu = self.engine.uc
        cpu.ctl_set_exits([pointer & self._address_bits])
        self._start(pointer, _MARK)
        size = ctypes.sizeof(ctypes.c_size_t)
        words = (ctypes.c_size_t.from_address(cpu._uch.value + size * number) for number in range(_WORDS_SEARCHED))
        limit = next(word for word in words if word.value == _MARK)
        return ctypes.c_size_t.from_address(ctypes.addressof(limit) - size)

    def run(self, loop: Loop, main: Engine, pointer: int, most: int) -> tuple[int, bool]:
        """Take the registers of the main CPU, run up to `most` instructions, and give the registers back.

        Return how many have run, and whether the loop has come to an exit. An instruction that faults is left undone.
        """
        cpu = self.engine.uc
        context = main.uc.context_save()
        cpu.context_restore(context)
        self.engine.flush_tlb()
        self._counter = self._counter if self._counter is not None else self._find_counter(pointer)
        code = [(each.start, each.source) for each in loop.blocks]
        if code != self._code:  # What Unicorn has compiled may have other bytes, or lack an exit.
            self._code = code
            cpu.ctl_set_exits([each & self._address_bits for each in loop.exits] or [0])
            for start, source in (*code, *((each, b"\0") for each in loop.exits)):
                self.engine.discard(start & self._address_bits, len(source))
        has_left = not self._start(pointer, most) and self._counter.value <= most
        cpu.context_update(context)
        main.uc.context_restore(context)
        return max(self._counter.value - (not has_left), 0), has_left
