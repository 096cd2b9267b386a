"""Makes trial runs: each is one traced call of the routine, on a world that is built from the model."""

from __future__ import annotations

import random
import struct
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import NamedTuple

from ..declare.program import Program
from ..machine.base import RETURN, Setup, Tracer
from ..machine.create import create_machine
from ..platforms.base import Region
from ..platforms.convention import Kind, Slot
from ..support.errors import Halt, HaltKind
from ..support.junk import ZEROS
from ..sweep.territory import ARENA, SLOT_SIZE
from .model import ANSWERS, SMALL, TEXT_SIZE, Model, Origin, Route, Shape, SkippedCallee, Variable, settles

PLAIN_SEEDS = 3
"""The first seeds give every number one value: 1, then SMALL, then 0."""

_BUDGET = 30_000
_STACK_ARGUMENTS = 8
_DEEPEST_POINTER = 5
_MOST_OBJECTS = 24
_TURNS = [Variable(turn, 0) for turn in range(max(ANSWERS.values()))]
"""These start the routes to a skipped callee's answers, to tell them apart."""
_MARGIN = 0x100
"""The room below each object and below the stack pointer, in which accesses still count as theirs."""
_TEXT_CHARACTERS = b"\1\t -+019AZaz\xff"
_GOLDEN_RATIO = 0x9E3779B97F4A7C15
"""Multiplying by this spreads a small number over all the bits of a word."""


@dataclass(frozen=True)
class TrialInputs:
    """Decides the world of one trial."""

    seed: int
    """Decides a small value for each variable."""
    overrides: Mapping[Route, int] = field(default_factory=dict)
    """The variables that have some other value. A pointer that is listed here is null."""
    shift: int = 0
    """Moves every object by this many bytes, which tells its fields from globals that lie among the objects."""
    letters: int = 0
    """If it is not 0, whatever might be a string is filled with this many letters."""
    alphabet: bytes = b"A"
    """The letters for that. Each object gets one of them."""

    def with_value(self, route: Route, value: int) -> TrialInputs:
        """Return these inputs with another value for one variable."""
        return replace(self, overrides={**self.without(route).overrides, route: value})

    def without(self, route: Route) -> TrialInputs:
        """Return these inputs with one variable back at its small value."""
        return replace(self, overrides={other: value for other, value in self.overrides.items() if other != route})


class TracedAccess(NamedTuple):
    """One load or store that a trial made."""

    site: int
    address: int
    size: int
    value: int
    is_store: bool
    caller: int

    @property
    def origin(self) -> Origin:
        """Where it comes from."""
        return Origin(self.site, self.caller, self.size)


class PlacedObject(NamedTuple):
    """What one pointer points at in one trial."""

    shape: Shape
    route: Route
    """The route to the pointer."""
    address: int


class TracedCall(NamedTuple):
    """One call of a skipped callee."""

    callee: SkippedCallee
    turn: int
    arguments: tuple[int, ...]
    """The bits that matter of each. One that is not compared is 0."""
    stack_accesses_before: int


@dataclass
class TrialRun:
    """What one trial was given, and what the routine did with it."""

    inputs: TrialInputs
    values: dict[Route, int] = field(default_factory=dict)
    """The value that each variable had at the start."""
    objects: list[PlacedObject] = field(default_factory=list)
    accesses: list[TracedAccess] = field(default_factory=list)
    """The accesses outside the routine's own stack frames, in order."""
    stack_accesses: list[TracedAccess] = field(default_factory=list)
    calls: list[TracedCall] = field(default_factory=list)
    answers: list[Route] = field(default_factory=list)
    """The inputs that skipped callees have given, each after so many `accesses` as `answer_times` says."""
    answer_times: list[int] = field(default_factory=list)
    last_call: int = 0
    """If it has halted, the code pointer to the latest call."""
    compares: set[tuple[int, int, int]] = field(default_factory=set)
    """Each comparison: its instruction and its two values."""
    edges: int = 0
    """The branch directions that it took, as a bit mask."""
    halt: Halt | None = None
    registers: dict[str, int] = field(default_factory=dict)
    """What each register that can hold a result held at the end. It is empty if the routine did not return."""
    clobbered: list[str] = field(default_factory=list)
    """The registers that it changed against the calling convention."""

    @property
    def is_out_of_budget(self) -> bool:
        """Whether it ran for too long."""
        return self.halt is not None and self.halt.kind is HaltKind.OUT_OF_BUDGET


class TrialRunner:
    """Runs one routine on a machine of its own. Close it when there are no more trials."""

    def __init__(self, program: Program, entry: int) -> None:
        game = program.game
        self.program = program
        self.entry = entry
        # As in a sweep, objects lie far from all that the game uses, and so far apart that any field is in reach.
        room = Region("objects", ARENA.start, _MOST_OBJECTS * SLOT_SIZE, runs=False)
        self.platform = replace(program.platform, regions=(room, *program.platform.regions))
        self.convention = convention = self.platform.convention
        self.stack = game.stack or self.platform.stack
        self.arena = range(room.start, room.start + room.size)
        self.integer_results = convention.aggregates.result_registers or convention.results
        """The integer registers that a result may take, in order."""
        self.float_results = convention.aggregates.float_results or tuple(filter(None, [convention.float_result]))
        self.effort = 0
        """Roughly the microseconds spent so far, but the same on every computer."""

        setup = Setup(program.image.segments, convention, self.stack, program.image.registers, _BUDGET, traceable=True)
        self.machine = create_machine(self.platform, setup)
        self.machine.refuse_imports(program.image.imports)
        self.model = self._empty_model()
        self._argument_slots = convention.slots([self._kind(each) for each in self.model.integers + self.model.floats])
        if self.model.result_pointer:
            self._argument_slots.append((convention.aggregates.result_pointer,))
        self._trial = TrialRun(TrialInputs(0))
        self._turns: Counter[SkippedCallee] = Counter()
        self._own_stack: set[int] = set()
        self._outputs: set[int] = set()
        self._output_readers: set[int] = set()
        self._filled = 0
        self._on_skip: Callable[[SkippedCallee], None] | None = None
        self._direct_caller = lru_cache(4096)(self._find_direct_caller)

    def close(self) -> None:
        """Give back the machine."""
        self.machine.close()

    def usual_size(self, in_float_register: bool) -> int:
        """Return the size that an argument is taken to have until trials show otherwise."""
        if in_float_register:
            return 8 if self.convention.doubles_as_floats else 4
        return self.platform.pointer_size

    def _kind(self, argument: Variable) -> Kind:
        is_wide = max(argument.size, self.usual_size(argument.in_float_register)) == 8
        if argument.in_float_register:
            return "double" if is_wide else "float"
        return "long" if is_wide else "int"

    def _empty_model(self) -> Model:
        convention = self.convention
        pointer_size = self.platform.pointer_size
        float_size = self.usual_size(in_float_register=True)
        return Model(
            integers=[Variable(n, pointer_size) for n in range(len(convention.integers) + _STACK_ARGUMENTS)],
            floats=[Variable(n, float_size, in_float_register=True) for n in range(len(convention.floats))],
            result_pointer=Variable(-1, pointer_size) if convention.aggregates.result_pointer else None,
        )

    def slot_of(self, argument: Variable) -> Slot:
        """Return where an argument travels."""
        return self._argument_slots[self.model.arguments.index(argument)]

    def argument_in(self, register: str) -> Variable | None:
        """Return the argument that travels in a register, if one does."""
        return next((each for each in self.model.arguments if self.slot_of(each) == (register,)), None)

    def object_at(self, trial: TrialRun, address: int) -> PlacedObject | None:
        """Return the object of a trial in whose window an address lies."""
        index = (address - self.arena.start) // SLOT_SIZE
        return trial.objects[index] if 0 <= index < len(trial.objects) else None

    def run(
        self,
        inputs: TrialInputs,
        step: Callable[[], None] | None = None,
        on_skip: Callable[[SkippedCallee], None] | None = None,
    ) -> TrialRun:
        """Make one trial. `step` is called before each instruction, and `on_skip` at each skipped call."""
        machine = self.machine
        trial = self._trial = TrialRun(inputs)
        for noted in (self._turns, self._own_stack, self._outputs, self._output_readers):
            noted.clear()
        self._filled, self._on_skip = 0, on_skip
        machine.begin(ZEROS)
        arguments = [
            (slot, self._kind(argument), self._choose_value(trial, (argument,)))
            for slot, argument in zip(self._argument_slots, self.model.arguments, strict=True)
        ]
        self._fill(trial, PlacedObject(self.model.globals, (), 0))
        self._fill_new_objects(trial)
        return_address = machine.return_address_reader()
        stack, stack_pointer = self.stack, machine.slot_reader(("sp",), self.platform.pointer_kind)

        def note_access(address: int, size: int, value: int, is_store: bool) -> None:
            if address in stack and address >= stack_pointer() - _MARGIN:
                self._note_on_stack(TracedAccess(machine.site, address, size, value, is_store, 0))
            else:
                caller = self._direct_caller(return_address())
                trial.accesses.append(TracedAccess(machine.site, address, size, value, is_store, caller))

        def note_compare(left: int, right: int) -> None:
            trial.compares.add((machine.site, left, right))

        machine.trace(Tracer(step=step, compare=note_compare, access=note_access))
        try:
            trial.clobbered = machine.call(self.entry, arguments)
            trial.registers = {name: machine.get(name) for name in (*self.integer_results, *self.float_results)}
        except Halt as halt:
            trial.halt = halt
            trial.last_call = machine.call_site
        trial.edges = machine.reached()
        traced = len(trial.accesses) + len(trial.stack_accesses) + len(trial.compares) + 2 * len(trial.calls)
        self.effort += 300 + machine.spent + 12 * traced + 4 * len(trial.values)
        return trial

    def _note_on_stack(self, access: TracedAccess) -> None:
        """Note an access, and halt if a loop over what a callee has stored runs on into the routine's other values."""
        self._trial.stack_accesses.append(access)
        if access.is_store:
            self._own_stack.update(range(access.address, access.address + access.size))
        elif access.address in self._outputs:
            self._output_readers.add(access.site)
        elif access.site in self._output_readers and access.address in self._own_stack:
            raise Halt("reads past the end of a local variable", access.site, kind=HaltKind.BAD_ACCESS)

    # Skipped callees.

    def skip(self, callee: SkippedCallee) -> None:
        """From now on, answer a callee as the drafted hook will."""
        self.model.skipped.append(callee)
        self.machine.hook(callee.entry, partial(self._answer, callee))

    def _answer(self, callee: SkippedCallee) -> bool:
        machine, trial = self.machine, self._trial
        turn = self._turns[callee]
        self._turns[callee] += 1
        arguments = tuple(
            machine.take(each.slot, each.kind) % (1 << 8 * each.size) if each.is_compared else 0
            for each in callee.parameters
        )
        trial.calls.append(TracedCall(callee, turn, arguments, len(trial.stack_accesses)))
        for parameter, address in zip(callee.parameters, arguments, strict=True):
            for output in parameter.outputs.values() if address in self.stack else ():
                data = self._input(trial, (output,)).to_bytes(output.size, self.platform.byte_order)
                machine.place(address + output.offset, data)
                self._outputs.add(address + output.offset)
        if callee.result is None:
            # No result can be this, so the register is not taken for the routine's own.
            machine.put(self.convention.results[:1], self.platform.pointer_kind, RETURN)
        else:
            value = self._result(trial, callee.result, turn)
            machine.put(self.convention.result(callee.result_kind), callee.result_kind, value)
        if self._on_skip:
            self._on_skip(callee)
        return True

    def all_turns(self, route: Route) -> list[Route]:
        """Return the routes to the same value in each of a callee's answers. Any other route gives only itself."""
        if route[0] not in _TURNS:
            return [route]
        return [(turn, *route[1:]) for turn in _TURNS]

    def _result(self, trial: TrialRun, result: Variable, turn: int) -> int:
        count = ANSWERS[result.pointee is not None]
        if turn >= count and settles(result):
            return 0 if result.pointee else turn % 2
        return self._input(trial, (_TURNS[turn % count], result))

    def _input(self, trial: TrialRun, route: Route) -> int:
        """Return a value that a skipped callee gives, which is made when it is first needed."""
        if route not in trial.values:
            self._choose_value(trial, route)
            self._fill_new_objects(trial)
            trial.answers.append(route)
            trial.answer_times.append(len(trial.accesses))
        return trial.values[route]

    def _find_direct_caller(self, return_address: int) -> int:
        """Return the direct call that returns here, or 0. Past a routine's entry, the value may be anything."""
        machine = self.machine
        if not machine.memory.in_image(self.platform.code_address(return_address)):
            return 0
        try:
            call = machine.instruction(machine.call_before(return_address))
        except Halt:
            return 0
        return call.pointer if call.jump == "call" and call.target is not None else 0

    # Building the world.

    def _choose_value(self, trial: TrialRun, route: Route) -> int:
        """Decide the bits of a variable, and note them in the trial. A pointer gets a new object."""
        variable, inputs = route[-1], trial.inputs
        if variable.offset_target is not None:
            value = variable.offset_target
        elif variable.callee:
            value = 0 if route in inputs.overrides else variable.callee.entry
        elif variable.pointee is None:
            value = inputs.overrides[route] if route in inputs.overrides else _small_value(inputs.seed, route)
        elif route in inputs.overrides or len(route) > _DEEPEST_POINTER or len(trial.objects) == _MOST_OBJECTS:
            value = 0
        else:
            value = self.arena.start + len(trial.objects) * SLOT_SIZE + _MARGIN + inputs.shift
            trial.objects.append(PlacedObject(variable.pointee, route, value))
        trial.values[route] = value % (1 << 8 * variable.size)
        return trial.values[route]

    def _fill_new_objects(self, trial: TrialRun) -> None:
        while self._filled < len(trial.objects):  # Filling one object may add others.
            self._filled += 1
            self._fill(trial, trial.objects[self._filled - 1])

    def _fill(self, trial: TrialRun, placed: PlacedObject) -> None:
        inputs = trial.inputs
        variables = placed.shape.variables.values()
        if inputs.letters and placed.route and not any(variable.pointee for variable in variables):
            index = (placed.address - self.arena.start) // SLOT_SIZE
            letter = bytes([inputs.alphabet[index % len(inputs.alphabet)]])
            self.machine.place(placed.address, letter * inputs.letters + b"\0" + letter * 4 * TEXT_SIZE)
        elif placed.shape.is_text:
            self.machine.place(placed.address, _text(inputs.seed))
        else:
            to_fill = [variable for variable in variables if variable.read and not variable.keeps_file_value]
            for variable in sorted(to_fill, key=lambda each: not each.is_number):  # pointers win overlaps
                value = self._choose_value(trial, (*placed.route, variable))
                data = value.to_bytes(variable.size, self.platform.byte_order)
                self.machine.place(placed.address + variable.offset, data)


def _small_value(seed: int, route: Route) -> int:
    """Return the bits of a harmless value for a variable. They depend on nothing but the seed and the route."""
    variable = route[-1]
    noise = hash((seed, *(each.offset for each in route))) >> 8
    if variable.is_rng_state:
        return noise * _GOLDEN_RATIO >> 32
    if seed < PLAIN_SEEDS:
        value = (1, SMALL, 0)[seed]
    elif noise & 4:
        value = (0, 0, 1, SMALL)[noise & 3]
    else:
        value = (noise >> 3) % (SMALL + 1)
    value = min(variable.most, max(variable.least, value))
    if variable.in_float_register:
        return int.from_bytes(struct.pack(">f" if variable.size == 4 else ">d", value))
    return value


def _text(seed: int) -> bytes:
    chooser = random.Random(seed)
    length = TEXT_SIZE - 1 if seed == 1 else chooser.randrange(TEXT_SIZE)
    return bytes(chooser.choices(_TEXT_CHARACTERS, k=length)) + b"\0"
