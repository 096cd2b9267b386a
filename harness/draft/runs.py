"""A *run* of a survey: one world, watched as in a sweep, with a log of each access and each decision."""

from __future__ import annotations

from bisect import bisect
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..machine.base import out_of_budget
from ..numbers import u32
from ..platforms.convention import Slot
from ..platforms.instruction import Instruction
from ..sweep.inputs import Input, in_memory
from ..sweep.record import Record
from ..sweep.territory import ARENA, STACK, is_hardware, slot_of
from ..sweep.watcher import Taint, Watcher
from ..sweep.world import DemandWorld
from ..symbolic import Number
from .model import Origin
from .rules import Rules
from .side import CaseSide
from .worlds import Recipe

_LONGEST_TRANSFER = 0x4_0000
_MOST_HANDED = 6
_WORD = 4
_MOST_PLAIN_WRITES = 2
_TESTS_BEFORE_AN_ACCESS = 3
_LARGEST_LIMIT = 0x1000


class Touch(NamedTuple):
    """An access outside the stack."""

    step: int
    origin: Origin
    address: int
    input: Input | None
    """What lies there. It is None for a constant."""
    is_store: bool
    value: int
    taint: Taint
    """What its address was made from."""
    length: int = 0
    """If a device or a helper moves a whole *block* from this address on, its number of bytes."""


class StackTouch(NamedTuple):
    """An access to the stack."""

    step: int
    site: int
    address: int
    size: int
    is_store: bool
    value: int
    taint: Taint
    output: Input | None
    """What a skipped callee has left there, if this loads that."""
    within: int
    """How far into that output it starts."""


class Test(NamedTuple):
    """A comparison of two values, at least one of which was made from inputs."""

    step: int
    site: int
    left: int
    right: int
    inputs: tuple[Input, ...]


def inputs_of(taint: Taint | None) -> tuple[Input, ...]:
    """Return all the inputs that went into a value."""
    return (*taint.bases, *taint.indexes) if taint else ()


def _is_system_call(instruction: Instruction) -> bool:
    """Only a call of the firmware changes many registers, and yet is neither an access nor a jump."""
    is_plain = not (instruction.access or instruction.jump or instruction.parts or instruction.operation)
    return is_plain and len(instruction.writes) > _MOST_PLAIN_WRITES


class Logger(Watcher):
    """A watcher that keeps what a draft needs. It also tells which pointer a device or the firmware follows."""

    def __init__(self, side: CaseSide, rules: Rules, world: DemandWorld, most_steps: int) -> None:
        super().__init__(side, world, False, most_steps)
        self._case_side = side
        self._rules = rules
        self.touches: list[Touch] = []
        self.stack_touches: list[StackTouch] = []
        self.tests: list[Test] = []
        self.stray_steps: list[int] = []
        """The step of each of the `strays`."""
        self.orders: dict[Input, set[str]] = defaultdict(set)
        """The kinds of comparison that each input has been ordered by."""
        self.factors: set[tuple[int, int]] = set()
        """Each multiplication, with each value that went into it."""
        self.new_callee: tuple[int, int] | None = None
        """The site and the target of a call that the routine's code did not show. The run has stopped there."""
        self._open_call: int | None = None
        self._value = 0
        self._handed: list[tuple[int, Taint]] = []
        """The latest values that a device or the firmware was given."""
        self._hands_over = False
        self._blocks: dict[tuple[int, bool], int] = {}
        self._in_helper = False
        self._outputs: dict[int, tuple[Input, int]] = {}

    @property
    def _step(self) -> int:
        return len(self.watched.steps) - 1

    @property
    def handed_inputs(self) -> list[Input]:
        """The inputs that went into what the last instruction gave a device or the firmware, if it did so."""
        return [each for _, taint in self._handed for each in inputs_of(taint)] if self._hands_over else []

    # Instructions.

    def _on_step(self) -> None:
        side, site = self._case_side, self.machine.site
        self._settle()
        instruction = side.instruction(site)
        self._look_for_callee(instruction)
        if instruction.operation == "multiply":
            self.factors.update((site, self.machine.get(register)) for register in instruction.reads)
        self._note_handed(instruction)
        super()._on_step()
        if instruction.comparison and self._operands and side.is_own(site):
            for input in self._operands.bases:
                self.orders[input].add(instruction.comparison)

    def _look_for_callee(self, instruction: Instruction) -> None:
        """Stop the run if a call that the routine's code left open has led to a function of the program."""
        planner = self._case_side.function.planner
        if self._open_call is not None and instruction.jump == "jump" and instruction.copies:
            return  # Code with no call through a register goes by way of such a stub.
        if planner.is_own(instruction.pointer):
            if instruction.jump:
                self._open_call = instruction.pointer if planner.is_open_call(instruction) else None
        elif self._open_call is not None:
            site, self._open_call = self._open_call, None
            if not planner.has_met(instruction.pointer):
                self.new_callee = site, instruction.pointer
                raise out_of_budget(instruction.pointer)

    def _note_handed(self, instruction: Instruction) -> None:
        machine, access, platform = self.machine, instruction.access, self._case_side.program.platform
        registers: tuple[str, ...] = ()
        if _is_system_call(instruction):
            registers = tuple(each for each in platform.convention.integers if each in instruction.reads)
            self._handed = []
        elif access and access.is_store and platform.hardware:
            address = u32(access.displacement + sum(map(machine.get, access.address_registers)))
            if is_hardware(platform, address):
                registers = tuple(each for each in access.data_registers if each in machine.REGISTERS)
        self._hands_over = bool(registers)
        if registers:
            handed = [(machine.get(each), self._in_slot((each,)) or Taint()) for each in registers]
            self._handed = [*self._handed, *handed][-_MOST_HANDED:]
            self._blocks = {}

    def _on_compare(self, left: int, right: int) -> None:
        count = len(self.watched.decisions)
        super()._on_compare(left, right)  # It may put the comparison off, until an operand has been loaded.
        if len(self.watched.decisions) > count and (inputs := inputs_of(self._operands)):
            plain = tuple(dict.fromkeys(map(self._rules.plain, inputs)))
            self.tests.append(Test(self._step, self.machine.site, left, right, plain))

    # Accesses.

    def _on_access(self, address: int, size: int, value: int, is_store: bool) -> None:
        self._value = value % (1 << 8 * size)
        is_by_device = self._hands_over and not is_hardware(self._case_side.program.platform, address)
        if is_by_device:
            self._note_transfer(address, size, is_store)
        else:
            super()._on_access(address, size, value, is_store)

    def _note_access(self, address: int, size: int, is_store: bool) -> Input | None:
        site, taint = self.machine.site, self._address or Taint()
        if address in self.machine.platform.built_in.lasting:  # The instruction's own address leads elsewhere.
            taint = Taint()
        if address not in STACK:
            self._note_if_variable(address, size, is_store)
        input = super()._note_access(address, size, is_store)
        self.stray_steps += [self._step] * (len(self.strays) - len(self.stray_steps))
        if self._in_helper:
            return input
        if address in STACK:
            self._note_on_stack(address, size, is_store, taint)
        elif input or not is_hardware(self._case_side.program.platform, address):
            plain = self._rules.plain(input) if input else None
            origin = Origin(site, self._accesses, size)
            self.touches.append(Touch(self._step, origin, address, plain, is_store, self._value, taint))
        return input

    def _stray(self, address: int, what: str, taint: Taint, is_sure: bool = True) -> None:
        if not is_hardware(self._case_side.program.platform, address):
            super()._stray(address, what, taint, is_sure)

    def _note_if_variable(self, address: int, size: int, is_store: bool) -> None:
        """Let some of the file's bytes, or a hardware register, vary from now on if a case must declare them."""
        variables, program, memory = self._case_side.variables, self._case_side.program, self.machine.memory
        if variables.holds(address):
            return
        if is_hardware(program.platform, address):
            # A store that only starts something, and leaves nothing in the register, needs no field.
            is_variable = is_store and memory.read(address, size) != memory.pristine(address, size)
        else:
            is_variable = is_store or self._case_side.is_variable(address, size, self.machine.site)
        if is_variable:
            variables.added.add(address)

    def _note_on_stack(self, address: int, size: int, is_store: bool, taint: Taint) -> None:
        if is_store:
            for each in range(address, address + size):
                self._outputs.pop(each, None)
        output, start = self._outputs.get(address, (None, address))
        touch = StackTouch(
            self._step, self.machine.site, address, size, is_store, self._value, taint, output, address - start
        )
        self.stack_touches.append(touch)

    def on_store(self, address: int, size: int, number: Number, input: Input) -> None:
        super().on_store(address, size, number, input)
        self._outputs.update(dict.fromkeys(range(address, address + size), (self._rules.plain(input), address)))

    # Blocks.

    def take_address(self, slot: Slot, size: int, is_store: bool) -> int:
        self._in_helper = True
        try:
            address = super().take_address(slot, size, is_store)
        finally:
            self._in_helper = False
        platform = self.machine.platform
        if platform.region(platform.fold(address), size):
            unit = _WORD if (address | size) % _WORD == 0 else 1
            origin = Origin(self.watched.steps[-1][0], int(is_store), unit)  # Each call is an origin of its own.
            self._add_block(origin, platform.fold(address), size, is_store, self._address or Taint())
        return address

    def _add_block(self, origin: Origin, start: int, length: int, is_store: bool, taint: Taint) -> None:
        if start in STACK:
            for address in range(start, min(start + length, STACK.stop), origin.size):
                self._note_on_stack(address, origin.size, is_store, Taint())
            return
        self._note_if_variable(start, origin.size, is_store)
        input = None
        if self._case_side.variables.holds(start):
            pointers = [each for each in taint.bases if self.values[each] in ARENA]
            base = next((each for each in pointers if slot_of(self.values[each]) == slot_of(start)), None)
            input = self._rules.plain(in_memory(base, start - self.values[base] if base else start, origin.size))
        self.touches.append(Touch(self._step, origin, start, input, is_store, 0, taint, length))

    def _source_of(self, address: int) -> int | None:
        """Return the index of the handed value that an address was counted up from."""
        distances = {
            index: address + _WORD - 1 - self.machine.platform.fold(value)
            for index, (value, _) in enumerate(self._handed)
        }
        near = [index for index, distance in distances.items() if 0 <= distance < _LONGEST_TRANSFER]
        return min(near, key=lambda index: (distances[index] // _WORD, not self._handed[index][1].bases), default=None)

    def _taint_of_transfer(self, source: int | None) -> Taint:
        """Return the taint of a handed address. Every other handed value may count how far it goes."""
        value, own = (0, Taint()) if source is None else self._handed[source]
        others = tuple(each for each in self.handed_inputs if each not in own.bases)
        return Taint(own.bases, others, own.anchor if own.bases else value or None)

    def _note_transfer(self, address: int, size: int, is_store: bool) -> None:
        if address in STACK:
            self._note_on_stack(address, size, is_store, Taint())
            return
        for end in (address, address + size):
            index = self._blocks.pop((end, is_store), None)
            if index is not None:
                block = self.touches[index]
                self.touches[index] = block._replace(length=address + size - block.address)
                self._blocks[address + size, is_store] = index
                return
        self._blocks[address + size, is_store] = len(self.touches)
        origin = Origin(self.machine.site, int(is_store), size)
        self._add_block(origin, address, size, is_store, self._taint_of_transfer(self._source_of(address)))

    @property
    def culprit(self) -> Taint | None:
        stop = self.record.stop
        if not (self._hands_over and stop):
            return super().culprit
        source = None if stop.target is None else self._source_of(stop.target)
        if source is None:
            has_memory = [self.machine.platform.region(value) is not None for value, _ in self._handed]
            source = next((n for n, (_, taint) in enumerate(self._handed) if taint.bases and not has_memory[n]), None)
        return self._taint_of_transfer(source)


@dataclass(eq=False)
class Run:
    """What the routine did in the world of one recipe."""

    recipe: Recipe
    record: Record
    """The record of the whole run. The log ends early if the run is a long one."""
    log: Logger
    is_whole: bool
    """Whether the log reaches to the end."""
    values: dict[Input, int]
    """Each input that it has used, with its value."""
    clobbered: list[str]
    """The registers that it has changed against the calling convention."""

    @cached_property
    def sites(self) -> list[int]:
        """The instructions that ran, in order."""
        return [site for site, _ in self.log.watched.steps]

    def guard_of(self, touch: Touch) -> Test | None:
        """Return the test that seems to have checked an access's index against a limit just before."""
        indexes = {each for each in inputs_of(touch.taint) if self.values.get(each, 0) not in ARENA}
        end = bisect(self.log.tests, touch.step, key=lambda test: test.step)
        for test in reversed(self.log.tests[max(0, end - _TESTS_BEFORE_AN_ACCESS) : end] if indexes else ()):
            if 0 <= test.left <= test.right <= _LARGEST_LIMIT and indexes == set(test.inputs):
                return test
        return None

    @cached_property
    def walks(self) -> dict[Origin, list[Input]]:
        """For each instruction that goes over an object in equal steps, the elements that it has loaded."""
        loaded: dict[Origin, dict[Input, None]] = defaultdict(dict)
        for touch in self.log.touches:
            if touch.input and not (touch.is_store or touch.length):
                loaded[touch.origin][touch.input] = None
        walks = {}
        for origin, inputs in loaded.items():
            first, *others = inputs
            walk = [first]
            for each in others:
                if each.base != first.base or each.offset - walk[-1].offset != others[0].offset - first.offset:
                    break
                walk.append(each)
            if len(walk) > 1 and walk[1].offset > first.offset:
                walks[origin] = walk
        return walks
