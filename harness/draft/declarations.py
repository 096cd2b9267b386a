"""Decides how each field of a draft is declared: its type in the case, its type in the port, and its range."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from ..header.model import CArray, CType
from ..platforms.base import Platform
from ..platforms.convention import round_up
from .code import CodeReader
from .fitting import Fitted, fit
from .known import KnownField, array_at, field_at, name_of
from .known_types import KnownTypes, ProjectClass
from .layout import DraftField, fields_of
from .model import Shape, Variable
from .names import RESERVED_FOR_CLASSES, RESERVED_FOR_MEMBERS, class_name, identifier
from .ranges import hinted_source, range_source

PORT = "port."
"""In an annotation, this stands before the name of each class that the port defines."""

_NON_NULL_CHANCE = 0.8
_LINK_CHANCE = 0.6
_MOST_VARIABLES_ASKED = 16
_WORD = 4
_LONGEST_ROW_OF_CHOICES = 64
"""A longer row of free numbers is filled with noise, which is far quicker."""


@dataclass(frozen=True)
class Declaration:
    """How one value is declared."""

    type: str
    """Its field type, such as "ptr(Unit)"."""
    annotation: str
    """Its Python type, such as "port.Unit | None"."""
    values: str = ""
    """Its range, if it needs one."""
    guess: str = ""
    """What about it is only a guess, for a comment."""


@dataclass(frozen=True)
class NamedField:
    """One line of a class in the case."""

    name: str
    where: str | None
    """Its offset, address or symbol, as source. It is None for an argument."""
    declaration: Declaration
    use: str = ""
    """Whether the routine reads it, writes it or both, for a comment."""
    overrides: str = ""
    """If it takes the place of a field that its class inherits, the Python type of that field."""
    is_inherited: bool = False
    """Whether its class inherits it as it is, so that only the port needs to name it."""


@dataclass
class DraftStruct:
    """A Struct class of the case. The port has a class of the same name, which says what it needs of it."""

    name: str
    size: int
    guess: str
    fields: list[NamedField] = field(default_factory=list)
    base: ProjectClass | None = None
    """The project's own class for it, of which it is a subclass."""


def use_of(draft_field: DraftField) -> str:
    """Say in words whether a field is read, written or both."""
    uses = []
    if any(variable.read for variable in draft_field.variables):
        uses.append("read")
    if any(variable.written for variable in draft_field.variables):
        uses.append("written")
    return " and ".join(uses)


def known_at(whole: CType | None, draft_field: DraftField, start: int = 0) -> KnownField | None:
    """Return what a field is known to be, in a type that begins at `start`. For an array, that is its element."""
    offset = draft_field.offset - start
    if not draft_field.length:
        return field_at(whole, offset, draft_field.size)
    if whole and whole.size == draft_field.size and offset % whole.size == 0:  # A pointer may lead to several.
        return KnownField("", whole)
    return array_at(whole, offset, draft_field.size)


def element_of(known: KnownField) -> KnownField:
    """Return an array's name with the type of its elements. Any other value gives itself."""
    return known._replace(type=known.type.element) if isinstance(known.type, CArray) else known


class Declarer:
    """Declares fields, and gathers the structs that they need. `roots` are the routine's arguments and globals."""

    def __init__(self, platform: Platform, code: CodeReader, types: KnownTypes, roots: Iterable[Variable]) -> None:
        self._types = types
        self.known_shapes: dict[Shape, CType] = {}
        """The types that objects are known to have from where they are passed."""
        self._code = code
        self._dialects = platform.c_dialects
        self.structs: list[DraftStruct] = []
        """Each comes after those that it needs."""
        self.assumptions: list[str] = []
        """What the ranges take for granted, though no run can check it."""
        self.pointees: dict[str, Shape] = {}
        """What each pointer that the routine is given points at, by the pointer's name."""
        self._fields: dict[tuple[str, Variable], NamedField] = {}
        self._class_names = set(RESERVED_FOR_CLASSES)
        self._names_by_shape: dict[Shape, str] = {}
        self._unfinished: set[Shape] = set()
        self._link_count = _count_links(roots, ())

    def new_class_name(self, hint: str) -> str:
        """Return a name for a class, which no other has."""
        name = class_name(identifier(hint))
        while name in self._class_names:
            name += "_"
        self._class_names.add(name)
        return name

    def number(self, size: int, variables: Sequence[Variable], known: KnownField | None = None) -> Declaration:
        """Declare the number of `size` bytes that these variables lie in, with no range."""
        whole = [variable for variable in variables if variable.size == size][:_MOST_VARIABLES_ASKED]
        kind = known.kind if known else ""
        if any(map(self._code.is_float, whole)):
            return self.real(size)
        if kind in ("signed", "unsigned"):
            return Declaration(f"{kind[0]}{8 * size}", "int")
        signs = [self._code.is_signed(variable) for variable in whole]
        # A word is signed unless something shows otherwise. A narrower number is signed only if something shows it.
        is_signed = any(signs) and (size < _WORD or all(signs))
        return Declaration(f"{'s' if is_signed else 'u'}{8 * size}", "int")

    def real(self, size: int) -> Declaration:
        """Declare a float or a double."""
        if size == 8:
            return Declaration("f64", "float")
        type = self._dialects[0].float_type if self._dialects else "f32"
        return Declaration(type, "EeFloat" if type == "ee32" else "float")

    def struct(
        self, name: str, fields: Sequence[DraftField], size: int, guess: str, known: CType | None = None
    ) -> Declaration:
        """Add a struct with these fields, and declare a value of it."""
        base = self._types.class_for(known)
        fitted = fit(base.layout, fields) if base else None
        struct = DraftStruct(name, size, guess)
        taken = set(RESERVED_FOR_MEMBERS)
        if base and fitted is not None:
            known = self._types.of(base.layout)
            size = max([base.layout.size, *(each.field.end for each in fitted)])
            struct = DraftStruct(name, size, guess if size > base.layout.size else "", base=base)
            taken.update(base.layout.fields)
        for each in fitted or map(Fitted, fields):
            struct.fields.append(self._member(struct, each, known, taken))
            taken.add(struct.fields[-1].name)
            self.note_field(name, each.field, struct.fields[-1])
        self.structs.append(struct)
        return Declaration(name, PORT + name)

    def note_field(self, owner: str, draft_field: DraftField, named: NamedField) -> None:
        """Remember the name of a number or a pointer in a struct, or with an empty `owner`, in the world."""
        if not (draft_field.length or draft_field.members or named.is_inherited):
            self._fields.update(
                {(owner, each): named for each in draft_field.variables if each.size == draft_field.size}
            )

    def fields_on(self, way: Sequence[Variable]) -> list[NamedField]:
        """Return the fields for some pointers that start at the world, and for what they lead to. It may have none."""
        fields, owner = [], ""
        for variable in way:
            if (owner, variable) not in self._fields:
                return []
            fields.append(self._fields[owner, variable])
            owner = self._names_by_shape.get(variable.pointee, "?") if variable.pointee else "?"
        return fields

    def _member(self, struct: DraftStruct, fitted: Fitted, known: CType | None, taken: set[str]) -> NamedField:
        draft_field, name = fitted.field, fitted.member
        if fitted.is_inherited:
            return NamedField(name, None, Declaration("", "int"), use_of(draft_field), is_inherited=True)
        member = known_at(known, draft_field)
        if struct.base and name:
            member = element_of(KnownField(name, self._types.of(struct.base.layout.fields[name].type)))
        else:
            name = identifier(member.name, taken) if member and member.name else f"field_{draft_field.offset:02x}"
        hint = f"{struct.name.removesuffix('Data')}_at_{draft_field.offset:x}"
        declaration = self.field(draft_field, f"{struct.name}.{name}", hint, member)
        if not fitted.member:
            return NamedField(name, f"{draft_field.offset:#04x}", declaration, use_of(draft_field))
        inherited = "int" if member and member.kind in ("signed", "unsigned") else "object"
        overrides = f"list[{inherited}]" if draft_field.length else inherited
        return NamedField(
            name,
            None,
            replace(declaration, guess=declaration.guess.removeprefix("the length").removeprefix(", and ")),
            use_of(draft_field),
            overrides,
        )

    def pointer(self, shape: Shape, hint: str, known: CType | None = None) -> Declaration:
        """Declare a pointer that is never null. `hint` helps to name the struct that it points at."""
        if shape not in self._names_by_shape:
            fields = fields_of(shape)
            known = known if name_of(known) else self.known_shapes.get(shape, known)
            has_class = self._types.class_for(known) is not None and not shape.is_text
            if not has_class and (plain := self._pointer_to_plain_data(shape, fields, known)):
                return plain
            self._names_by_shape[shape] = self.new_class_name(name_of(known) or f"{hint}_data")
            self._unfinished.add(shape)
            size = round_up(fields[-1].end if fields else 1, _WORD)
            guess = "the size, which reaches to the last field seen"
            self.struct(self._names_by_shape[shape], fields, size, guess, known)
            self._unfinished.remove(shape)
        name = self._names_by_shape[shape]
        target = f"lambda: {name}" if shape in self._unfinished else name
        return Declaration(f"ptr({target})", PORT + name)

    def _pointer_to_plain_data(
        self, shape: Shape, fields: Sequence[DraftField], known: CType | None
    ) -> Declaration | None:
        """Declare a pointer to a string or to a row of numbers, which needs no struct."""
        if shape.is_text:
            size = max(variable.end for variable in shape.variables.values())
            return Declaration(f"ptr(chars({size}))", "list[bytes]", guess="a string")
        if not fields:
            return Declaration("ptr(u8)", "list[int]")
        row = fields[0]
        if len(fields) > 1 or row.offset or not row.length or row.members:
            return None
        if row.length > _LONGEST_ROW_OF_CHOICES or not all(each.is_free and not each.hints for each in row.variables):
            return None
        element = self.number(row.size, row.variables, known_at(known, row))
        return Declaration(f"ptr({element.type}[{round_up(row.length, 4)}])", f"list[{element.annotation}]")

    def field(self, draft_field: DraftField, path: str, hint: str, known: KnownField | None = None) -> Declaration:
        """Declare a field. `path` names it for the user, and `hint` helps to name any struct that it needs."""
        element = self._element(draft_field, path, hint, known)
        if not draft_field.length:
            return element
        if draft_field.members:
            type = f"array({element.type}, {draft_field.length})"
        else:
            type = f"{element.type}[{draft_field.length}]"
        guess = f"the length, and {element.guess}" if element.guess else "the length"
        values = element.values
        if draft_field.length > _LONGEST_ROW_OF_CHOICES and element.annotation == "int" and not values:
            values = "NOISE"
        return Declaration(type, f"list[{element.annotation}]", values, guess)

    def _element(self, draft_field: DraftField, path: str, hint: str, known: KnownField | None) -> Declaration:
        variables = draft_field.variables
        if draft_field.members:
            type = known.type if known else None
            name = self.new_class_name(name_of(type) or f"{hint}_item")
            return self.struct(name, draft_field.members, draft_field.size, "where an element starts", type)
        pointers = [variable for variable in variables if variable.pointee and variable.size == draft_field.size]
        if pointers:
            return self._pointer_field(pointers, path, hint, known.target if known else None)
        if fixed := self._fixed_pointer(draft_field, path):
            return fixed
        number = self.number(draft_field.size, variables, known)
        if values := range_source(variables, number.type):
            if any(variable.ends_row for variable in variables):
                self.assumptions.append(f"the row before {path} is never longer")
                return replace(number, values=values, guess="it ends the row before it")
            self.assumptions.append(f"the game keeps {path} within {values}")
            return replace(number, values=values, guess="an index or a count, as other values went astray")
        if any(variable.is_rng_state for variable in variables):
            return replace(number, guess="a generator's state")
        return replace(number, values=hinted_source(variables, number.type))

    def _fixed_pointer(self, draft_field: DraftField, path: str) -> Declaration | None:
        """Declare a pointer to code or an offset pointer. Each is a number that leads to one place."""
        type = f"u{8 * draft_field.size}"
        for variable in draft_field.variables:
            if variable.callee and variable.size == draft_field.size:
                values = f"{variable.callee.entry:#010x}"
                if not any(each.is_nonzero for each in draft_field.variables):
                    values = f"one_of(0, {values})"
                return Declaration(type, "int", values, "a pointer to a function, which a hook stands for")
            if variable.offset_target is not None and variable.size == draft_field.size:
                self.assumptions.append(f"{path} is the low half of an object's address, and no index")
                values = range_source([variable], type)
                return Declaration(type, "int", values, f"it leads to the object at {variable.offset_target:#010x}")
        return None

    def _pointer_field(self, pointers: Sequence[Variable], path: str, hint: str, known: CType | None) -> Declaration:
        shape = pointers[0].pointee
        assert shape
        pointer = self.pointer(shape, hint, known)
        nullable = replace(pointer, annotation=f"{pointer.annotation} | None")
        is_input = any(each.read for each in pointers)
        if is_input:
            self.pointees[path] = shape
        if shape in self._unfinished and self._link_count == 1 and any(each.is_nonzero for each in pointers):
            return replace(nullable, values="maybe(1)", guess="a link, which the routine follows without a test")
        if shape in self._unfinished:
            chance = _LINK_CHANCE / max(1, self._link_count)  # rare enough that a tree of such links ends
            return replace(nullable, values=f"maybe({chance:.2g})", guess="a link, which may be null")
        if not any(each.is_nonzero for each in pointers):
            return replace(nullable, values=f"maybe({_NON_NULL_CHANCE})", guess="it may be null")
        return nullable if any(each.written for each in pointers) else pointer


def _count_links(variables: Iterable[Variable], passed: tuple[Shape, ...]) -> int:
    """Count the pointers that lead back to a shape which was passed on the way to them."""
    count = 0
    for variable in variables:
        if variable.pointee in passed:
            count += 1
        elif variable.pointee and variable.read:
            count += _count_links(variable.pointee.variables.values(), (*passed, variable.pointee))
    return count
