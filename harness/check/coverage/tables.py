"""Lists the targets of a jump table, from one run that goes through it.

Tables have many forms, but each use loads an entry and jumps. The other entries lie beside the one that was loaded,
and bear the same relation to their targets. What is hard to know is where the table ends.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...declare.program import Program
from ...numbers import signed
from .origins import Load, Origin, Step

_LOOK_BACK = 20
"""How many instructions before a jump the check of its index may come."""
_MOST_ENTRIES = 1024
_NEAR = 0x10000
"""How far apart the targets of a table of offsets may lie."""
_NEAR_IN_A_SWITCH = 0x1000
"""How far from its jump a case of a `switch` may lie, in a routine whose size is not known."""
_LOOK_PAST_THE_END = 4


@dataclass
class Table:
    """The targets that one computed jump can have."""

    targets: set[int] = field(default_factory=set)
    is_complete: bool = True
    """Whether these are surely all."""
    checks: dict[int, int] = field(default_factory=dict)
    """The instructions that bound its index, each with its number of entries."""


class TableReader:
    """Reads the table behind one jump that has just been taken."""

    def __init__(self, program: Program, steps: Sequence[Step], origin: Origin, target: int) -> None:
        """The last of the `steps` is the jump, or its delay slot."""
        self._program = program
        self._platform = program.platform
        self._steps = steps
        self._origin = origin
        self._target = target

    def read(self, site: int) -> Table:
        """Return as much of the table as can be known."""
        table = self._bounded()
        if table:
            return table
        entry = self._origin.entry
        if entry is None or not self._is_pointer_to_target(entry):
            return Table({self._target}, is_complete=False)
        return self._within_its_symbol(entry) or self._unbounded(entry, site)

    def _is_pointer_to_target(self, entry: Load) -> bool:
        if entry.size != self._platform.pointer_size:
            return False
        return self._platform.code_address(entry.value) == self._platform.code_address(self._target)

    def _is_code(self, pointer: int) -> bool:
        platform = self._platform
        address = platform.code_address(pointer)
        # Where mode bits choose between two instruction sets, the one without them has the longer instructions.
        alignment = platform.shortest_instruction
        if platform.mode_bits and address == pointer:
            alignment *= 2
        return address % alignment == 0 and self._program.image.read(address, alignment) is not None

    def _number(self, address: int, size: int) -> int | None:
        data = self._program.image.read(address, size)
        if data is None:
            return None
        return int.from_bytes(data, self._platform.byte_order)

    # With a check of the index.

    def _bounded(self) -> Table | None:
        for number in reversed(range(max(0, len(self._steps) - _LOOK_BACK), len(self._steps))):
            step = self._steps[number]
            index, count = step.bound or (0, 0)
            if not (0 <= index < count and 2 <= count <= _MOST_ENTRIES):
                continue
            for targets in self._readings(number, index, count):
                if all(map(self._is_code, targets)):
                    return Table(set(targets), checks={step.instruction.pointer: count})
        return None

    def _readings(self, check: int, index: int, count: int) -> Iterator[list[int]]:
        """Yield what the targets might be, if step number `check` has bounded the index."""
        entry = self._origin.entry
        if entry is None:
            # The jump may lead into a row of branches, each as long as the jump itself.
            if check == len(self._steps) - 2:
                size = self._steps[-1].instruction.size
                yield [self._target + size * (number - index) for number in range(count)]
            return
        if self._origin.entry_step < check:
            return
        start = entry.address - index * entry.size
        numbers = [self._number(start + number * entry.size, entry.size) for number in range(count)]
        entries = [number for number in numbers if number is not None]
        if len(entries) < count:
            return
        if self._is_pointer_to_target(entry):
            yield [self._target + each - entry.value for each in entries]
            return
        if self._entries_are_signed(entry):
            entries = [signed(each, 8 * entry.size) for each in entries]
        for scale in self._scales(entry):
            targets = [self._target + scale * (each - entries[index]) for each in entries]
            if max(targets) - min(targets) < _NEAR:
                yield targets

    def _entries_are_signed(self, entry: Load) -> bool:
        load, *later = (step.instruction for step in self._steps[self._origin.entry_step :])
        if entry.size >= 4 or (load.access and load.access.is_signed):
            return True
        return any(instruction.extends == (entry.size, True) for instruction in later)

    def _scales(self, entry: Load) -> list[int]:
        """Return the units that an offset may count in. A narrow one counts instructions, and a wide one bytes."""
        if entry.size >= 4:
            return [1]
        shortest = self._platform.shortest_instruction
        if not self._platform.mode_bits:
            return [shortest]
        if self._target & self._platform.mode_bits:
            return [shortest, 2 * shortest]
        return [2 * shortest]

    # With no check in sight.

    def _target_at(self, address: int, entry: Load) -> int | None:
        """Return the target of the entry at an address, or None if what is there is no pointer to code."""
        value = self._number(address, entry.size)
        if value is None:
            return None
        target = self._target + value - entry.value
        return target if self._is_code(target) else None

    def _within_its_symbol(self, entry: Load) -> Table | None:
        """A table that has a symbol of its own ends where that does. Its elements may be structs."""
        symbol = self._program.routine(entry.address)
        if symbol is None or not symbol.size or symbol == self._program.routine(self._target):
            return None
        if symbol == self._program.routine(self._steps[self._origin.entry_step].instruction.pointer):
            return None  # it is among the routine's own literals
        for stride in range(entry.size, min(symbol.size, 64 * entry.size) + 1, entry.size):
            if symbol.size % stride:
                continue
            first = symbol.address + (entry.address - symbol.address) % stride
            addresses = [
                at for at in range(first, symbol.address + symbol.size, stride) if self._number(at, entry.size)
            ]
            targets = {self._target_at(address, entry) for address in addresses}
            if None not in targets:
                return Table({target for target in targets if target is not None})
        return None

    def _unbounded(self, entry: Load, site: int) -> Table:
        """Take entries on both sides of the loaded one for as long as they lead where a `switch` would."""
        table = Table({self._target})
        if not self._is_case_of_switch(self._target, site):
            table.is_complete = False
            return table
        for stride in (entry.size, -entry.size):
            addresses = range(entry.address + stride, entry.address + _MOST_ENTRIES * stride, stride)
            for number, address in enumerate(addresses):
                target = self._target_at(address, entry)
                if target is None or not self._is_case_of_switch(target, site):
                    # More of the same just past the end would mean holes, or structs, and so no sure end.
                    beyond = (self._target_at(at, entry) for at in addresses[number:][:_LOOK_PAST_THE_END])
                    if any(each is not None and self._is_case_of_switch(each, site) for each in beyond):
                        table.is_complete = False
                    break
                table.targets.add(target)
        if len(table.targets) < 2:
            table.is_complete = False
        return table

    def _is_case_of_switch(self, target: int, site: int) -> bool:
        routine = self._program.routine(site)
        if routine and routine.size:
            return self._program.routine(target) == routine
        jump = next(step.instruction for step in reversed(self._steps) if step.instruction.pointer == site)
        return jump.jump != "call" and abs(target - site) < _NEAR_IN_A_SWITCH
