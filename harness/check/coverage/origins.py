"""Works out where the target of a computed jump came from, by following its value back through a run.

That tells a jump with one possible target from a jump through a table, and both from a jump whose targets nobody
can list.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from ...machine.memory import Memory
from ...platforms.instruction import Instruction

_DEEPEST = 40
_FARTHEST_MEMBER = 0x1000


class Load(NamedTuple):
    """A value that an instruction read from memory."""

    address: int
    size: int
    value: int


@dataclass
class Step:
    """An instruction that ran, with what it read and wrote in memory."""

    instruction: Instruction
    bound: tuple[int, int] | None
    """If it checks an index against the size of a table, the index and that size."""
    operands: dict[str, int]
    """The values of the registers that it reads."""
    loads: list[Load] = field(default_factory=list)
    stores: list[int] = field(default_factory=list)
    """The addresses that it stored at."""


class OriginKind(Enum):
    """The ways in which a value can come about."""

    CONSTANT = auto()
    """It is the same whenever this path is taken."""
    INPUT = auto()
    """It is one of the world's values, such as a function pointer, so the case's range says what it can be."""
    TABLE = auto()
    """It is an entry of a table in the original's file, perhaps scaled and added to a constant."""
    COMPUTED = auto()
    """It is worked out from the world's values in some other way."""


@dataclass(frozen=True)
class Origin:
    """Where a value came from."""

    kind: OriginKind
    roots: frozenset[int] = frozenset()
    """The instructions that supplied the constants in it."""
    entry: Load | None = None
    """For a table, the entry that was loaded."""
    entry_step: int = 0
    """The index of the step that loaded that entry."""
    value: int = 0
    """For an input, the world's value, before any constant was added to it."""


class History:
    """The last steps of a run, to be asked where their values came from."""

    def __init__(self, steps: Sequence[Step], memory: Memory) -> None:
        self.steps = steps
        self._memory = memory
        self._known: dict[tuple[int, str], Origin] = {}

    def origin_of_target(self, index: int, target: int) -> Origin:
        """Return where the jump at a step got its target."""
        origin = self._result_of(index, None, 0)
        code_address = self._memory.platform.code_address
        if origin.kind is OriginKind.INPUT and code_address(origin.value) != code_address(target):
            return Origin(OriginKind.COMPUTED, origin.roots)  # the input was only an index or an offset
        return origin

    def _value_in(self, register: str, before: int, depth: int) -> Origin:
        """Return the origin of what a register held just before a step."""
        for index in reversed(range(before)):
            if register in self.steps[index].instruction.writes:
                if (index, register) not in self._known:
                    self._known[index, register] = self._result_of(index, register, depth + 1)
                return self._known[index, register]
        return Origin(OriginKind.INPUT, value=self.steps[before].operands.get(register, 0))

    def _result_of(self, index: int, register: str | None, depth: int) -> Origin:
        """Return the origin of what a step wrote to a register, or of where it jumped if `register` is None."""
        step = self.steps[index]
        instruction = step.instruction
        here = Origin(OriginKind.CONSTANT, frozenset({instruction.pointer}))
        if depth > _DEEPEST or instruction.lasting:
            return Origin(OriginKind.COMPUTED)
        if register and instruction.jump == "call":
            return here  # the return address
        if step.loads and instruction.access:
            is_written_back = register in instruction.access.address_registers - set(instruction.access.data_registers)
            if not is_written_back:
                return self._loaded(index, register, depth)
        if register and instruction.may_skip and not step.loads:
            # Whether it ran is a branch direction of its own, so both values may be taken for what they are.
            return _either(self._computed(index, here, depth), self._value_in(register, index, depth))
        if register and instruction.uses_flags:
            return Origin(OriginKind.COMPUTED)
        return self._computed(index, here, depth)

    def _computed(self, index: int, here: Origin, depth: int) -> Origin:
        instruction = self.steps[index].instruction
        reads = instruction.access.address_registers if instruction.access else instruction.reads
        operands = [self._value_in(register, index, depth) for register in sorted(reads)]
        if not operands:
            return here
        return _combined(operands)

    def _loaded(self, index: int, register: str | None, depth: int) -> Origin:
        step = self.steps[index]
        access = step.instruction.access
        assert access
        # What a hook reads is told as part of the step before it, after that instruction's own loads.
        loads = step.loads[: len(access.data_registers) or 1]
        load = loads[-1]
        if register in access.data_registers and len(loads) == len(access.data_registers):
            load = loads[access.data_registers.index(register)]
        for earlier in reversed(range(index)):
            if load.address in self.steps[earlier].stores:
                return self._stored(earlier, load, depth)
        if not self._memory.in_image(load.address):
            return Origin(OriginKind.INPUT, value=load.value)
        bases = [self._value_in(name, index, depth) for name in sorted(access.address_registers)]
        address = _combined(bases)
        if address.kind is OriginKind.CONSTANT:
            return Origin(OriginKind.CONSTANT, address.roots | {step.instruction.pointer})
        is_offset = access.displacement < _FARTHEST_MEMBER
        if address.kind is OriginKind.INPUT and is_offset and 0 <= load.address - address.value < _FARTHEST_MEMBER:
            # As in a virtual call: the world's pointer chooses the table, and the entry is fixed.
            return Origin(OriginKind.INPUT, value=load.value)
        return Origin(OriginKind.TABLE, address.roots | {step.instruction.pointer}, load, index)

    def _stored(self, index: int, load: Load, depth: int) -> Origin:
        """Return the origin of a value that one step stored, and that was loaded later."""
        step = self.steps[index]
        access = step.instruction.access
        if access is None or not access.is_store or len(access.data_registers) != len(step.stores):
            return Origin(OriginKind.INPUT, value=load.value)  # a hook's answer, or a copy by a device
        register = list(access.data_registers)[step.stores.index(load.address)]
        if register == "pc":  # It is a return address that a call has pushed.
            return Origin(OriginKind.CONSTANT, frozenset({step.instruction.pointer}))
        return self._value_in(register, index, depth)


def _combined(operands: Sequence[Origin]) -> Origin:
    """Return the origin of a value that is worked out from these."""
    roots = frozenset().union(*(operand.roots for operand in operands))
    varying = [operand for operand in operands if operand.kind is not OriginKind.CONSTANT]
    if not varying:
        return Origin(OriginKind.CONSTANT, roots)
    if len(varying) == 1:
        return replace(varying[0], roots=roots)
    return Origin(OriginKind.COMPUTED, roots)


def _either(a: Origin, b: Origin) -> Origin:
    """Return the origin that promises less, for a value that came from one of two."""
    order = list(OriginKind)
    return max(a, b, key=lambda origin: order.index(origin.kind))
