"""The flow graph of one routine, without its callees."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ...platforms.instruction import Instruction
from ...support.errors import Halt
from ..base import Machine

Jumps = Mapping[int, Collection[int]]
"""For the code pointer to a computed jump, all the targets that it can have."""

_MOST_INSTRUCTIONS = 6000


@dataclass
class Graph:
    """All the instructions that control can reach from an entry. A delay slot counts as part of its jump."""

    entry: int
    instructions: dict[int, Instruction] = field(default_factory=dict)
    delay_slots: list[Instruction] = field(default_factory=list)
    successors: dict[int, list[int]] = field(default_factory=dict)
    callees: list[int] = field(default_factory=list)
    is_whole: bool = True
    """Whether it has every way on from each of its instructions."""

    def has(self, pointer: int) -> bool:
        """Say whether an instruction is in it, be it in a delay slot."""
        return pointer in self.instructions or any(each.delay_slot == pointer for each in self.instructions.values())

    def may_return_elsewhere(self, link: str) -> bool:
        """Say whether the routine computes with its return address, as the helpers do that run a switch for a caller.

        One that saves the link register may use it for anything afterwards.
        """
        readers = [each for each in self.instructions.values() if link in each.reads and each.jump != "return"]
        return bool(readers) and not any(each.access and each.access.is_store for each in readers)

    def leaves_changed(self) -> set[str]:
        """Return the registers that the routine sets without having put them aside, if it ever returns."""
        instructions = [*self.instructions.values(), *self.delay_slots]
        if not any(each.jump == "return" for each in instructions):
            return set()
        savers = [each for each in instructions if each.copies or (each.access and each.access.is_store)]
        return {name for each in instructions for name in each.writes}.difference(*(each.reads for each in savers))

    def order(self) -> list[int]:
        """List the instructions so that each comes before its successors, but for the ways back of loops."""
        finished: list[int] = []
        seen = {self.entry}
        stack = [(self.entry, iter(self.successors[self.entry]))]
        while stack:
            following = next((each for each in stack[-1][1] if each not in seen), None)
            if following is None:
                finished.append(stack.pop()[0])
            else:
                seen.add(following)
                stack.append((following, iter(self.successors[following])))
        return finished[::-1]

    def ancestors(self, pointers: Collection[int], barrier: int | None = None) -> set[int]:
        """Return these instructions and all that lead to one of them, without looking back from `barrier`."""
        predecessors: dict[int, list[int]] = {}
        for pointer, successors in self.successors.items():
            for each in successors:
                predecessors.setdefault(each, []).append(pointer)
        found, pending = set(pointers), list(pointers)
        while pending:
            pointer = pending.pop()
            if pointer != barrier:
                new = [each for each in predecessors.get(pointer, ()) if each not in found]
                found.update(new)
                pending += new
        return found


def graph_of(machine: Machine, entry: int, jumps: Jumps) -> Graph:
    """Walk a routine. Code that the image does not have as it is now makes the graph incomplete."""
    graph = Graph(entry)
    pending = [entry]
    while pending:
        pointer = pending.pop()
        if pointer in graph.successors:
            continue
        graph.successors[pointer] = []
        instruction = _instruction(machine, pointer)
        if instruction is None or len(graph.successors) > _MOST_INSTRUCTIONS:
            graph.is_whole &= machine.platform.fold(machine.platform.code_address(pointer)) in machine.hooks
            continue
        graph.instructions[pointer] = instruction
        if instruction.delay_slot is not None and (slot := _instruction(machine, instruction.delay_slot)):
            graph.delay_slots.append(slot)
        targets = [instruction.target] if instruction.target is not None else list(jumps.get(pointer, ()))
        if instruction.jump == "call":
            graph.callees += targets
            targets = []
        elif instruction.is_computed and pointer not in jumps:
            graph.is_whole = False
        if instruction.following is not None:
            targets.append(instruction.following)
        graph.successors[pointer] = list(dict.fromkeys(targets))
        pending += targets
    return graph


def _instruction(machine: Machine, pointer: int) -> Instruction | None:
    address = machine.platform.code_address(pointer)
    try:
        instruction = machine.instruction(pointer)
        span = machine.memory.span(address, instruction.size)
    except Halt:
        return None
    return instruction if machine.memory.in_image(address) and span.live == span.pristine else None
