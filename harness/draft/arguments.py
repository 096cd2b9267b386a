"""Settles a routine's arguments. Its signature tells most, and runs decide what the code leaves in doubt."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ..platforms.convention import Convention, Kind, Location, Slot, width
from ..platforms.instruction import Instruction
from ..signatures.places import result_registers
from ..signatures.signature import FunctionSignature, Value
from ..sweep.inputs import Input, Source
from ..sweep.record import Happening
from .model import Model, Variable
from .runner import Runner
from .runs import Run
from .slots import positions, start_of
from .worlds import Recipe

Widths = Mapping[str, int]
"""The registers that a result is in, each with the number of its bytes that count."""

_PROBES = (0x4047_0000_4123_4567, 0x100, -0x3FB9_0000_3D00_0003)
"""Values that differ whether they are read as bytes, words, floats or doubles."""
_WIDE_PROBES = (0x4047_0000_0000_0005, 0x1234_5679_0000_0005)
"""These differ only in their high words. Both are positive, so a comparison with a word comes out alike for them."""
_MOST_RUNS = 8
_MORE_WORDS = 6
"""How many words on the stack a routine is offered, if its code does not show where its arguments end."""


def offered(signature: FunctionSignature, convention: Convention, is_whole: bool) -> FunctionSignature:
    """Return the signature by which a survey calls a routine. It has a parameter wherever there may be one."""
    if signature.source != "code" and not signature.is_variadic:
        return signature
    values: dict[Location, Value] = {}
    for value in sorted(signature.parameters, key=lambda each: not each.is_sure):
        place = value.locations[0]
        if isinstance(place, int) or place in (
            *convention.integers,
            *convention.floats,
            convention.aggregates.result_pointer,
        ):
            values.setdefault(place, value)
    # An argument may be left where it came, as a part of the result.
    more: list[Location] = [
        each for each in result_registers(convention) if each in convention.integers + convention.floats
    ]
    if signature.is_variadic or not is_whole:
        more += map(start_of, convention.slots(["int"] * (len(convention.integers) + _MORE_WORDS)))
    for place in more:
        if not any(each.covers(place) for each in values.values()):
            kind: Kind = "int"
            if place in convention.floats:
                kind = "double" if convention.doubles_as_floats else "float"
            slot = place if isinstance(place, int) else (place,)
            values[place] = Value(f"in_{place}", slot, kind, (1 << 8 * width(kind)) - 1, is_sure=False)
    wide = [
        replace(each, kind="long") if each.kind == "int" and convention.word == 8 else each for each in values.values()
    ]
    return replace(signature, parameters=tuple(wide), results=(), is_variadic=False)


def size_of(value: Value) -> int:
    """Return how many bytes an offered parameter is taken to have, until runs show more."""
    return max(4, (value.mask.bit_length() + 7) // 8)


class ArgumentFinder:
    """Marks the arguments that matter as `read`, and gives each its size."""

    def __init__(self, runner: Runner, model: Model, runs: Sequence[Run]) -> None:
        self._runner = runner
        self._model = model
        self._function = function = runner.side.function
        self._convention = function.planner.convention
        self._recipes = [each.recipe for each in runs[:: max(1, len(runs) // _MOST_RUNS)]]
        self._inputs: dict[Variable, Input] = {}
        self._is_declared = function.interface.signature.source != "code"
        for operand in function.interface.arguments:
            variable = model.arguments[operand.slot]
            self._inputs[variable] = input = Input(Source.ARGUMENT, operand.size, operand.name)
            variable.size = function.platform.pointer_size if not variable.is_number else runner.rules.of(input).size
            variable.read = bool(operand.mask) or not variable.is_free

    def value(self, run: Run, argument: Variable) -> int:
        """Return what an argument was in a run."""
        return run.values[self._inputs[argument]] % (1 << 8 * argument.size)

    def is_argument(self, input: Input | None) -> Variable | None:
        """Return the variable of an input, if that is an argument."""
        return next((variable for variable, each in self._inputs.items() if each == input), None)

    def _effects(self, recipe: Recipe, argument: Variable, value: int, widths: Widths) -> object:
        """Return all that a case would compare, in a world in which an argument has a value."""
        record = self._runner.glance(recipe.forcing({self._runner.rules.of(self._inputs[argument]): value}))
        effects: list[object] = [record.reached, record.stop]
        for moment in record.moments:
            effects += [moment.name, moment.plain.pages]
            if moment.happening is Happening.RETURN:
                effects += [moment.plain.registers[name] % (1 << 8 * size) for name, size in widths.items()]
            else:
                operands = self._function.call(moment.name, None, (None, None)).arguments
                effects += [moment.plain.take(each) & each.mask for each in operands]
        return effects

    def _matters(self, argument: Variable, values: Sequence[int], widths: Widths) -> bool:
        for recipe in self._recipes:
            first, *others = (self._effects(recipe, argument, each, widths) for each in values)
            if any(each != first for each in others):
                return True
        return False

    def _may_be_wider(self, argument: Variable) -> bool:
        has_room = argument.size < self._inputs[argument].size
        return has_room and argument.is_free and not (argument.is_float or self._is_declared)

    def settle(self, widths: Widths) -> None:
        """Find the doubtful arguments that make a difference, and those whose high words do, given the result."""
        for slot, argument in self._model.arguments.items():
            if not argument.read and self._matters(argument, _PROBES, widths):
                argument.read = True
                if argument.is_float or self._function.platform.pointer_size == self._convention.word:
                    argument.size = max(4, widths.get(str(start_of(slot)), argument.size))
            if argument.read and self._may_be_wider(argument) and self._matters(argument, _WIDE_PROBES, widths):
                argument.size = 8
            self._runner.rules.of(self._inputs[argument]).size = min(argument.size, self._inputs[argument].size)

    def hands_on_high_words(self, register: str) -> bool:
        """Return whether the high word of an argument that is taken for 4 bytes would reach a result register."""
        candidates = [each for each in self._inputs if each.read and self._may_be_wider(each)]
        return any(self._matters(each, _WIDE_PROBES, {register: 8}) for each in candidates)

    def in_order(self, hidden_pointer: Variable | None) -> dict[Slot, Variable]:
        """Return the arguments as C would list them. One that is not read only fills a gap."""
        arguments = self._model.arguments
        if self._is_declared and hidden_pointer is None:
            return arguments
        own_register = self._convention.aggregates.result_pointer
        by_start = {start_of(slot): each for slot, each in arguments.items() if each.read and slot != (own_register,)}
        listed = {}
        for slot, kind in positions(
            self._convention,
            {at: self._kind(at, each) for at, each in by_start.items()},
            self._function.planner.signature.popped,
        ):
            filler = Variable(0, width(kind), is_float=kind in ("float", "double"))
            listed[slot] = by_start.get(start_of(slot), filler)
        return {slot: each for slot, each in listed.items() if each is not hidden_pointer}

    def _kind(self, start: Location, argument: Variable) -> Kind:
        if start in self._convention.floats or (argument.is_float and self._convention.only_words_in_registers):
            return "double" if argument.size == 8 else "float"
        return "long" if argument.size == 8 else "int"


def is_taken_apart(slot: Slot, argument: Variable, trail: Sequence[Instruction]) -> bool:
    """Return whether a run shifted the high word out of an argument, as it does for a struct of two words."""
    if isinstance(slot, int) or argument.size != 8 or not argument.is_free or argument.is_float:
        return False
    holders = set(slot)
    for instruction in trail:
        reads_it = bool(holders & instruction.reads)
        if reads_it and instruction.operation in ("shift right", "shift right signed") and instruction.immediate == 32:
            return True
        if reads_it and instruction.copies:
            holders |= instruction.writes
        else:
            holders -= instruction.writes
    return False
