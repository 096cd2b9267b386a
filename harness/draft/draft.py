"""Turns a study into what a case and its port must say. `case_file` and `port_file` write that as source."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from ..image.demangle import spellings
from ..image.variables import text_length
from ..platforms.convention import Aggregate, AggregatePlace, Convention, Slot
from ..sweep.territory import STUBS
from . import callees
from .callees import Generator
from .declarations import Declaration, Declarer, NamedField, element_of, known_at, use_of
from .drafted_hooks import DraftHook, HookDeclarer, add_changes
from .fitting import as_member
from .known import Knowledge, KnownField, KnownGlobal, name_of
from .layout import DraftField, fields_of
from .model import OFFSET_TARGET_SIZE, Shape, SkippedCallee, Variable
from .names import (
    RESERVED_FOR_ARGUMENTS,
    RESERVED_FOR_FIELDS,
    RESERVED_FOR_FUNCTIONS,
    convention_name,
    identifier,
    place_literal,
    prose,
)
from .results import FoundResult
from .sharing import merge_shapes, would_clash
from .slots import start_of
from .study import GeneratorSignature, Study
from .tables import constant_tables

_MOST_LISTED = 8
"""No list in a note or a comment has more entries than this."""
_NO_RESULT = Declaration("None", "None")


class Draft:
    """The first version of a case: its fields, its result, its hooks, and what is only guessed about them."""

    def __init__(self, study: Study, name: str, known: Knowledge) -> None:
        self._known = known
        self.study = study
        self.name = name
        self.title = prose(study.program.where(study.entry))
        """The routine's name, safe for a comment or a docstring."""
        self.result = study.result

        roots = study.roots
        survivors = merge_shapes([*roots, *self._values_of_result()], study.code.is_float)
        for parameter in (each for callee in study.model.skipped for each in callee.parameters):
            parameter.targets = {survivors.get(each, each) if each else None for each in parameter.targets}
        self._declarer = Declarer(study.program.platform, study.code, known.types, roots)
        self._note_types_of_objects()
        self.world_class = self._declarer.new_class_name(f"{name}_world")
        self.calls_class = self._declarer.new_class_name(f"{name}_calls")

        self.arguments = self._declare_arguments()
        self._field_names = {*RESERVED_FOR_FIELDS, *(field.name for field in self.arguments.values())}
        self.global_fields = fields_of(study.model.globals, self._extent_at)
        self.whole_globals: list[range] = []
        """The addresses of the globals that are declared whole, with more than the routine uses of them."""
        self.globals = self._declare_globals()
        self._tables = constant_tables(study)[:_MOST_LISTED]
        self.tables = [self._table(field) for field in self._tables]
        """The file's constants, which the case offers in comments."""
        self._hook_names = {name, *RESERVED_FOR_FUNCTIONS}
        self.generators = [self._generator(entry, each) for entry, each in study.generators.items() if each.is_plain]
        self.hooks = [self._hook(callee) for callee in study.model.skipped]
        for hook, callee in zip(self.hooks, study.model.skipped, strict=True):
            add_changes(self._declarer, hook, callee, self._new_field)
        self.returns = self._declare_result()
        self.structs = self._declarer.structs

        self.helpers = callees.helpers(study)
        self.guesses = [*self._declarer.assumptions, *self._guesses_of_sharing(), *study.doubts_of_result]
        self.guesses += [
            f"{hook.name} takes no argument in {' or '.join(callee.doubtful)}"
            for hook, callee in zip(self.hooks, study.model.skipped, strict=True)
            if callee.doubtful
        ]
        """What would pass for right in every run, were it wrong."""

    def _note_types_of_objects(self) -> None:
        """An object has the type that the callee expects to which it is passed."""
        for callee in self.study.model.skipped:
            routine = self._known.routine(callee.entry)
            known = routine.parameters if routine else []
            for index, parameter in enumerate(callee.parameters):
                expected = known[index] if index < len(known) else KnownField("", parameter.type)
                for shape in parameter.targets:
                    if shape and expected.target and name_of(expected.target):
                        self._declarer.known_shapes.setdefault(shape, expected.target)

    # Arguments and globals.

    def _declare_arguments(self) -> dict[Variable, NamedField]:
        """An argument with no known name is a0, a1 and so on, but f0, f1 and so on in a float register."""
        fields: dict[Variable, NamedField] = {}
        counts: Counter[str] = Counter()
        for index, (slot, argument) in enumerate(self.study.arguments.items()):
            prefix = "f" if start_of(slot) in self.study.planner.convention.floats else "a"
            known = self._known_argument(index, slot)
            taken = {*RESERVED_FOR_ARGUMENTS, *(each.name for each in fields.values())}
            name = identifier(known.name if known else f"{prefix}{counts[prefix]}", taken)
            counts[prefix] += 1
            fields[argument] = NamedField(name, None, self._argument(slot, argument, name, known))
            self._declarer.note_field("", DraftField(0, argument.size, [argument]), fields[argument])
        return fields

    def _known_argument(self, index: int, slot: Slot) -> KnownField | None:
        routine = self._known.routine(self.study.entry)
        if routine and len(routine.parameters) == len(self.study.arguments):
            return routine.parameters[index]
        declared = [each for each in self.study.planner.signature.parameters if each.place == slot and each.type]
        return KnownField(declared[0].name, declared[0].type) if declared else None

    def _argument(self, slot: Slot, argument: Variable, name: str, known: KnownField | None) -> Declaration:
        declarer = self._declarer
        if not argument.read:
            unused = declarer.real(4) if argument.is_float else Declaration("s32", "int")
            return replace(unused, guess="unused")
        if self.study.is_struct_of_two_words(slot):
            words = [DraftField(offset, 4, [Variable(offset, 4, read=True)]) for offset in (0, 4)]
            guess = "a struct that is passed by value, and not one number of 64 bits"
            return declarer.struct(declarer.new_class_name(f"{name}_value"), words, argument.size, guess)
        return declarer.field(DraftField(0, argument.size, [argument]), name, name, known)

    def _extent_at(self, address: int) -> range | None:
        symbol = self.study.program.routine(address)
        return range(symbol.start, symbol.start + symbol.size) if symbol and symbol.size else None

    def _name_and_place(self, address: int, known: KnownField | None = None) -> tuple[str, str]:
        """Return a new name for the field at an address, and its symbol or address as source."""
        program = self.study.program
        symbol = program.name_for(address)
        if symbol and program.address(symbol) != address:
            symbol = None
        label = program.where_data(address).replace("0x", "") if self._extent_at(address) else f"{address:08x}"
        return self._new_field(known.name if known else symbol or label), place_literal(symbol or address)

    def _new_field(self, hint: str) -> str:
        name = identifier(hint, self._field_names, "global")
        self._field_names.add(name)
        return name

    def _declare_globals(self) -> list[NamedField]:
        """Declare each global. Those that an offset pointer leads to become the members of one struct.

        Lasting registers that have a ready-made layout are declared with it, whole.
        """
        declared = []
        rest = self.global_fields
        for known in self.study.program.platform.built_in.names:
            span = range(known.address, known.address + known.size)
            if known.layout and any(each.offset in span for each in rest):
                rest = [each for each in rest if each.offset not in span]
                whole = Declaration(known.layout, known.protocol.rpartition(".")[2])
                declared.append(NamedField(self._new_field(known.name), place_literal(known.name), whole))
        for start in sorted(self.study.model.offset_targets):
            inside = [each for each in rest if start <= each.offset < start + OFFSET_TARGET_SIZE]
            rest = [each for each in rest if not start <= each.offset < start + OFFSET_TARGET_SIZE]
            if inside:
                name = self._new_field(f"object_{start:08x}")
                members = [replace(each, offset=each.offset - start) for each in inside]
                guess = "the size, which reaches to the last field seen"
                struct = self._declarer.struct(self._declarer.new_class_name(name), members, members[-1].end, guess)
                declared.append(NamedField(name, place_literal(start), struct))
        own: list[NamedField] = []
        while rest:
            wholes = self._known.globals_at(rest[0].offset)
            fitting = next(filter(None, (self._whole_global(each, rest) for each in wholes)), None)
            field, count = fitting or (self._global(rest[0], wholes), 1)
            own.append(field)
            if not fitting:
                self._declarer.note_field("", rest[0], field)
            rest = rest[count:]
        return [*own, *declared]

    def _whole_global(self, known: KnownGlobal, rest: list[DraftField]) -> tuple[NamedField, int] | None:
        """Declare a global with the project's class for it, if that fits. Also say how many of `rest` it holds."""
        element = element_of(KnownField(known.name, known.type))
        base = self._known.types.class_for(element.type)
        span = range(known.start, known.start + known.type.size)
        inside = [each for each in self.global_fields if each.offset < span.stop and span.start < each.end]
        if base is None or inside != rest[: len(inside)]:
            return None
        length = known.type.size // base.layout.size
        field = as_member(base.layout if element.type is known.type else base.layout[length], known.start, inside)
        if field is None:
            return None
        self.whole_globals.append(span)
        name, place = self._name_and_place(known.start, element)
        return NamedField(name, place, self._declarer.field(field, name, name, element), use_of(field)), len(inside)

    def _global(self, field: DraftField, wholes: list[KnownGlobal]) -> NamedField:
        parts = ((whole, known_at(whole.type, field, whole.start)) for whole in wholes)
        known = next((part._replace(name=whole.name + part.name) for whole, part in parts if part), None)
        name, place = self._name_and_place(field.offset, known)
        return NamedField(name, place, self._declarer.field(field, name, name, known), use_of(field))

    def _table(self, field: DraftField) -> NamedField:
        name, place = self._name_and_place(field.offset)
        return NamedField(name, place, replace(self._declarer.field(field, name, name), values="kept()", guess=""))

    # Callees.

    def _hook_place(self, entry: int, otherwise: str) -> tuple[str | int, str]:
        """Return a callee's symbol or address, and a new name for its hook."""
        program = self.study.program
        address = program.platform.code_address(entry)
        imported = next((name for name, each in program.image.imports.items() if each == entry), None)
        symbol = imported or program.name_for(entry)
        known = self._known.routine(entry) if address not in STUBS else None
        label = known.name if known else symbol or (f"{address:08x}" if address not in STUBS else otherwise)
        bare = min(spellings(label) - {label}, key=len, default=label)  # A C++ name loses its parameters.
        name = identifier(bare, self._hook_names, otherwise)
        self._hook_names.add(name)
        return symbol or entry, name

    def _generator(self, entry: int, found: GeneratorSignature) -> Generator:
        where, name = self._hook_place(entry, "draw")
        parameters = tuple(f"a{n}" for n in range(found.argument_count))
        return Generator(where, name, found.evidence, parameters, self._options(found.convention))

    def _hook(self, callee: SkippedCallee) -> DraftHook:
        hook = DraftHook(*self._hook_place(callee.entry, "callback" if callee.is_behind_pointer else "callee"))
        if generator := self.study.generators.get(callee.entry):
            hook.remark = f"guess: a generator, since {generator.evidence}"
        known = None if callee.is_behind_pointer else self._known.routine(callee.entry)
        HookDeclarer(self._declarer, callee, hook, known, self._new_field, self._is_string).declare()
        hook.declared += self._options(callee.convention)
        return hook

    def own_convention(self, convention: Convention) -> str | None:
        """Return the name of a routine's convention, unless it is the game's."""
        return None if convention == self.study.program.platform.convention else convention_name(convention)

    def _options(self, convention: Convention) -> tuple[str, ...]:
        name = self.own_convention(convention)
        return (f"convention={name}",) if name else ()

    def _is_string(self, address: int) -> bool:
        return text_length(self.study.program.image, address) > 0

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
        is_draw = bool(callees.own_generator_evidence(self.study))
        known = KnownField("", result.type) if result.type else None
        return self._declarer.number(result.scalar.size, [replace(result.scalar, is_rng_state=is_draw)], known)

    def _struct_result(self, result: FoundResult, shape: Shape) -> Declaration:
        if result.hidden_pointer and self._would_travel_in_registers(shape, result.struct_size):
            # Its floats are declared as their bits, or the case would look for them in the wrong place.
            variables = {place: replace(each, sites=set(), is_float=False) for place, each in shape.variables.items()}
            shape = replace(shape, variables=variables)
        guess = "the routine returns a struct, with these members"
        name = self._declarer.new_class_name(f"{self.name}_result")
        return self._declarer.struct(name, fields_of(shape), result.struct_size, guess)

    def _would_travel_in_registers(self, shape: Shape, size: int) -> bool:
        sizes = {variable.size for variable in shape.variables.values()}
        if len(sizes) > 1 or not all(map(self.study.code.is_float, shape.variables.values())):
            return False
        place = self.study.planner.convention.signature([], Aggregate(size, 4, float_size=min(sizes))).result
        return isinstance(place, AggregatePlace) and place.pointer is None

    # What the user is told.

    def _guesses_of_sharing(self) -> Iterator[str]:
        """Yield a guess for each two pointers that have different types, but might matter as one object."""
        pointees = self._declarer.pointees
        for (one, one_shape), (other, other_shape) in combinations(pointees.items(), 2):
            if one_shape is not other_shape and would_clash(one_shape, other_shape):
                yield f"{one} and {other} never point at one object (if they may, give them one type)"
        has_own_register = bool(self.study.planner.convention.aggregates.result_pointer)
        if self.result and self.result.struct and self.result.hidden_pointer and not has_own_register:
            for name, shape in pointees.items():
                if would_clash(shape, self.result.struct):
                    yield f"the result is returned by value, and not through an argument that may be the same as {name}"

    def summary(self) -> list[str]:
        """Return what was found, as lines for the terminal."""
        returns = "nothing, or its first argument" if self.result and self.result.echoes else self.returns.type
        if self.result is None:
            returns = "nothing"
        elif self.result.struct:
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
        lines += self.notes()
        lines += [f"To confirm, before the case can be equal: {guess}." for guess in self.guesses]
        return lines

    def notes(self) -> list[str]:
        """Return what the user should know that no line of the case shows, as sentences safe for a docstring."""
        study = self.study
        notes = []
        for halt in study.stops[:_MOST_LISTED]:
            place = f" at {study.program.where(halt.address)}" if halt.address else ""
            target = study.program.routine(halt.target) if halt.target else None
            named = f" That is in {target.name}." if target and target.size else ""
            notes.append(f"A trial run stopped{place}: it {halt.cause}.{named}")
        if evidence := callees.own_generator_evidence(study):
            notes.append(f"Guess: it is a generator or has one inlined, since {evidence}.")
        if study.model.goes_before_an_object:
            notes.append("It accesses bytes before what a pointer points at, which the case does not declare.")
        if self._tables:
            names = ", ".join(study.program.where_data(table.offset) for table in self._tables)
            notes.append(f"It reads constants of the file: {names}.")
        return [prose(note) for note in notes]
