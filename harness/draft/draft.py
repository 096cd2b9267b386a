"""Turns a study into what a case and its port must say. `case_file` and `port_file` write that as source."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from ..platforms.convention import Aggregate, AggregatePlace
from . import callees
from .declarations import Declaration, Declarer, NamedField, use_of
from .layout import DraftField, fields_of
from .model import Shape, Variable
from .names import RESERVED_FOR_FIELDS, identifier, place_literal, prose
from .results import FoundResult
from .sharing import merge_shapes, would_clash
from .study import Study
from .tables import constant_tables

_MOST_LISTED = 8
"""No list in a note or a comment has more entries than this."""
_NO_RESULT = Declaration("None", "None")


class Draft:
    """The first version of a case: its fields, its result, its hooks, and what is only guessed about them."""

    def __init__(self, study: Study, name: str) -> None:
        self.study = study
        self.name = name
        self.title = prose(study.program.where(study.entry))
        """The routine's name, safe for a comment or a docstring."""
        self.result = study.result

        roots = [*study.arguments, *study.model.globals.variables.values()]
        merge_shapes([*roots, *self._values_of_result()], study.code.is_float)
        self._declarer = Declarer(study.runner, study.code, roots)
        self.world_class = self._declarer.new_class_name(f"{name}_world")
        self.calls_class = self._declarer.new_class_name(f"{name}_calls")

        self.arguments = self._declare_arguments()
        self._field_names = {*RESERVED_FOR_FIELDS, *(field.name for field in self.arguments.values())}
        self.global_fields = fields_of(study.model.globals, self._extent_at)
        self.globals = [self._global(field) for field in self.global_fields]
        self._tables = constant_tables(study)[:_MOST_LISTED]
        self.tables = [self._table(field) for field in self._tables]
        """The file's constants, which the case offers in comments."""
        self.returns = self._declare_result()
        self.structs = self._declarer.structs

        self.callees = callees.other_callees(study, name)
        self.generators = [callee for callee in self.callees if callee.parameters is not None]
        self.helpers = callees.helpers(study)
        self.guesses = [*self._declarer.assumptions, *self._guesses_of_sharing(), *study.doubts_of_result]
        """What would pass for right in every run, were it wrong."""

    # Arguments and globals.

    def _declare_arguments(self) -> dict[Variable, NamedField]:
        """Name the arguments a0, a1 and so on, but f0, f1 and so on in float registers."""
        fields = {}
        for prefix, in_float_register in (("a", False), ("f", True)):
            of_this_kind = [each for each in self.study.arguments if each.in_float_register == in_float_register]
            for index, argument in enumerate(of_this_kind):
                name = f"{prefix}{index}"
                fields[argument] = NamedField(name, None, self._argument(argument, name))
        return fields

    def _argument(self, argument: Variable, name: str) -> Declaration:
        declarer = self._declarer
        if not argument.read:
            unused = declarer.real(4) if argument.in_float_register else Declaration("s32", "int")
            return replace(unused, guess="unused")
        if not argument.bounded and self.study.is_struct_of_two_words(argument):
            words = [DraftField(offset, 4, [Variable(offset, 4, read=True)]) for offset in (0, 4)]
            guess = "a struct that is passed by value, and not one number of 64 bits"
            return declarer.struct(declarer.new_class_name(f"{name}_value"), words, argument.size, guess)
        return declarer.field(DraftField(0, argument.size, [argument]), name, name)

    def _extent_at(self, address: int) -> range | None:
        symbol = self.study.program.routine(address)
        return range(symbol.start, symbol.start + symbol.size) if symbol and symbol.size else None

    def _name_and_place(self, address: int) -> tuple[str, str]:
        """Return a new name for the field at an address, and its symbol or address as source."""
        program = self.study.program
        symbol = program.name_for(address)
        if symbol and program.address(symbol) != address:
            symbol = None
        label = program.where_data(address).replace("0x", "") if self._extent_at(address) else f"{address:08x}"
        name = identifier(symbol or label, self._field_names, "global")
        self._field_names.add(name)
        return name, place_literal(symbol or address)

    def _global(self, field: DraftField) -> NamedField:
        name, place = self._name_and_place(field.offset)
        return NamedField(name, place, self._declarer.field(field, name, name), use_of(field))

    def _table(self, field: DraftField) -> NamedField:
        name, place = self._name_and_place(field.offset)
        return NamedField(name, place, replace(self._declarer.field(field, name, name), values="kept()", guess=""))

    # The result.

    def _values_of_result(self) -> list[Variable]:
        if self.result and self.result.struct:
            return list(self.result.struct.variables.values())
        return [self.result.scalar] if self.result and self.result.scalar else []

    def _declare_result(self) -> Declaration:
        result = self.result
        if result is None:
            return _NO_RESULT
        if result.struct:
            return self._struct_result(result, result.struct)
        if result.echoes:
            return replace(self.arguments[result.echoes].declaration, values="", guess="")
        if result.points_into:
            return Declaration("ptr(u8)", "Foreign | None")
        assert result.scalar
        if result.scalar.pointee:
            pointer = self._declarer.pointer(result.scalar.pointee, "result")
            return replace(pointer, annotation=f"{pointer.annotation} | None")
        is_draw = bool(callees.generator_evidence(self.study, self.study.entry))
        return self._declarer.number(result.scalar.size, [replace(result.scalar, is_rng_state=is_draw)])

    def _struct_result(self, result: FoundResult, shape: Shape) -> Declaration:
        if result.hidden_pointer and self._would_travel_in_registers(shape, result.struct_size):
            # Its floats are declared as their bits, or the case would look for them in the wrong place.
            variables = {place: replace(each, sites=set()) for place, each in shape.variables.items()}
            shape = replace(shape, variables=variables)
        guess = "the routine returns a struct, with these members"
        name = self._declarer.new_class_name(f"{self.name}_result")
        return self._declarer.struct(name, fields_of(shape), result.struct_size, guess)

    def _would_travel_in_registers(self, shape: Shape, size: int) -> bool:
        sizes = {variable.size for variable in shape.variables.values()}
        if len(sizes) > 1 or not all(map(self.study.code.is_float, shape.variables.values())):
            return False
        place = self.study.runner.convention.signature([], Aggregate(size, 4, float_size=min(sizes))).result
        return isinstance(place, AggregatePlace) and place.pointer is None

    # What the user is told.

    def _guesses_of_sharing(self) -> Iterator[str]:
        """Yield a guess for each two pointers that have different types, but might matter as one object."""
        pointees = self._declarer.pointees
        for (one, one_shape), (other, other_shape) in combinations(pointees.items(), 2):
            if one_shape is not other_shape and would_clash(one_shape, other_shape):
                yield f"{one} and {other} never point at one object (if they may, give them one type)"
        if self.result and self.result.struct and self.result.hidden_pointer in self.study.model.integers:
            for name, shape in pointees.items():
                if would_clash(shape, self.result.struct):
                    yield f"the result is returned by value, and not through an argument that may be the same as {name}"

    def summary(self) -> list[str]:
        """Return what was found, as lines for the terminal."""
        returns = "nothing, or its first argument" if self.result and self.result.echoes else self.returns.type
        if self.result and self.result.struct:
            returns = f"a struct of {self.result.struct_size} bytes"
        pointer_count = sum(argument.pointee is not None for argument in self.arguments)
        lines = [
            f"{self.title} seems to return {returns}.",
            f"Arguments: {len(self.arguments)}, of which pointers: {pointer_count}. Globals: {len(self.globals)}.",
        ]
        if self.study.callees:
            names = ", ".join(map(self.study.program.where, self.study.callees[:_MOST_LISTED]))
            lines.append(f"It calls {names}{' and more' if len(self.study.callees) > _MOST_LISTED else ''}.")
        lines += [f"Guess: {generator.name} is a random number generator." for generator in self.generators]
        lines += [f"To confirm, before the case can be equal: {guess}." for guess in self.guesses]
        return lines

    def notes(self) -> list[str]:
        """Return what the user should know that no line of the case shows, as sentences safe for a docstring."""
        study = self.study
        notes = []
        for halt in study.halts[:_MOST_LISTED]:
            place = f" at {study.program.where(halt.address)}" if halt.address else ""
            notes.append(f"A trial run stopped{place}: it {halt.cause}.")
        if evidence := callees.generator_evidence(study, study.entry):
            notes.append(f"Guess: it is a generator or has one inlined, since {evidence}.")
        if study.explorer.goes_before_an_object:
            notes.append("It accesses bytes before what a pointer points at, which the case does not declare.")
        if self._tables:
            names = ", ".join(study.program.where_data(table.offset) for table in self._tables)
            notes.append(f"It reads constants of the file: {names}.")
        return [prose(note) for note in notes]
