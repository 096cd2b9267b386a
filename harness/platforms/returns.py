"""Finds out from a routine's code how many bytes of arguments it takes off the stack as it returns."""

from __future__ import annotations

from collections.abc import Callable
from heapq import heappop, heappush

from .instruction import Instruction

_MOST_SEARCHED = 4000


def popped_by(entry: int, instruction_at: Callable[[int], Instruction | None]) -> int | None:
    """Return what the first return says that can be found, or None. `instruction_at` gives None where there is no code.

    After a call that never returns comes other code, so the paths with the fewest calls are tried first.
    """
    pending, seen = [(0, -entry)], {entry}
    while pending and len(seen) < _MOST_SEARCHED:
        calls, negated = heappop(pending)  # Of two places, the later one is likely to be nearer to the end.
        instruction = instruction_at(-negated)
        if instruction is None:
            continue
        if instruction.jump == "return":
            return instruction.popped
        is_call = instruction.jump == "call"
        for pointer in (instruction.following, None if is_call else instruction.target):
            if pointer is not None and pointer not in seen:
                seen.add(pointer)
                heappush(pending, (calls + is_call, -pointer))
    return None
