"""What a project already knows of a game: from its other cases, from their headers, and from debug information."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..declare.case import Case
from ..declare.program import Program
from ..header.header import Header
from ..header.model import CArray, CNumber, CPointer, CType, Record
from ..hooks import Call
from ..image.objects.debug import program_dwarf
from ..platforms.convention import Convention
from ..project import Project
from ..signatures.dwarf import DebugTypes
from ..signatures.members import part_at
from ..signatures.prototypes import signature_of
from ..signatures.signature import FunctionSignature
from ..support.errors import InputError
from .known_types import KnownTypes, values_in_cases


class KnownField(NamedTuple):
    """A value that the project has a name or a type for."""

    name: str
    type: CType | None

    @property
    def kind(self) -> str:
        """It is "signed", "unsigned" or "float" for a number, and otherwise empty."""
        if isinstance(self.type, CNumber):
            return "unsigned" if self.type.kind == "bool" else self.type.kind
        return ""

    @property
    def target(self) -> CType | None:
        """What it points at, if it is a pointer."""
        return self.type.pointee() if isinstance(self.type, CPointer) else None


class KnownRoutine(NamedTuple):
    """What another case says of a routine, which it checks or hooks."""

    name: str
    parameters: list[KnownField]
    result: CType | None
    convention: Convention | None
    hook: Call | None


class KnownGlobal(NamedTuple):
    """A variable of the game, whole."""

    start: int
    name: str
    type: CType


def name_of(type: CType | None) -> str:
    """Return the name of a struct, or an empty string for any other type."""
    return type.tag if isinstance(type, Record) and not type.tag.startswith("__") else ""


def field_at(type: CType | None, offset: int, size: int) -> KnownField | None:
    """Return the number or the pointer in a type that is exactly these bytes. Its name is its whole path."""
    part = part_at(type, offset) if type else None
    is_exact = part is not None and part.is_certain and (part.offset, part.type.size) == (offset, size)
    return KnownField(part.path, part.type) if part and is_exact else None


def array_at(type: CType | None, offset: int, stride: int) -> KnownField | None:
    """Return the array in a type that has an element of `stride` bytes at an offset, with that element's type."""
    if isinstance(type, CArray) and type.element.size:
        if type.element.size == stride and offset % stride == 0:
            return KnownField("", type.element)
        index, within = divmod(offset, type.element.size)
        inner = array_at(type.element, within, stride)
        return inner and inner._replace(name=f"[{index}]{inner.name}")
    for member in type.members if isinstance(type, Record) and not type.is_union else ():
        within = offset - member.start_bit // 8
        if 0 <= within < member.type.size and (inner := array_at(member.type, within, stride)):
            return inner._replace(name=f".{member.name}{inner.name}")
    return None


class Knowledge:
    """Answers questions about one program's globals and routines.

    The case named `replaced` is the one to be drafted again. It is asked last, and only for names.
    """

    def __init__(self, project: Project, program: Program, path: Path, entry: int, replaced: str) -> None:
        self._program = program
        self._entry = entry
        self._headers = list(dict.fromkeys(each for _, _, each in values_in_cases() if isinstance(each, Header)))
        dwarf = next(filter(None, map(program_dwarf, (path, *program.game.symbol_files))), None)
        self._debug = DebugTypes(dwarf.info, program.platform) if dwarf else None
        self.types = KnownTypes(program.platform, f"cases.{replaced}")
        self._routines: dict[int, KnownRoutine] = {}
        self._globals: list[KnownGlobal] = []
        cases = [each for each in project.cases.values() if each.game.name == program.game.name]
        for case in cases:
            if case.name != replaced:
                self._learn_from(case)
        self._trusted_globals = list(self._globals)
        for case in cases:
            if case.name == replaced:
                self._learn_from(case)

    def _learn_from(self, case: Case) -> None:
        """A name that this file lacks is passed over, since the case may be for another of the game's files."""
        types, fields = self.types, case.world._fields
        for hook in case.hooks:
            if isinstance(hook, Call):
                parameters = [KnownField(name, types.of_param(each)) for name, each in hook.parameters.items()]
                result = types.of_param(hook.result)
                self._add_routine(hook.routine, KnownRoutine(hook.name, parameters, result, hook.convention, hook))
        routine = case.routine
        arguments = [KnownField(name, types.of(fields[name].type)) for name in routine.arguments]
        result = types.of_param(routine.result)
        self._add_routine(routine.where, KnownRoutine(case.name, arguments, result, routine.convention, None))
        for name, field in fields.items():
            with suppress(InputError):
                if field.where is not None:
                    self._globals.append(KnownGlobal(self._program.address(field.where), name, types.of(field.type)))

    def _add_routine(self, where: str | int, routine: KnownRoutine) -> None:
        with suppress(InputError):
            self._routines.setdefault(self._program.platform.code_address(self._program.address(where)), routine)

    def routine(self, pointer: int) -> KnownRoutine | None:
        """Return what some case says of the routine at a code pointer."""
        return self._routines.get(self._program.platform.code_address(pointer))

    def is_drawn(self, pointer: int) -> bool:
        """Say whether some case has a callee as a random number generator."""
        routine = self.routine(pointer)
        return routine is not None and routine.hook is not None and routine.hook.is_draw

    def signature(self, name: str, pointer: int) -> FunctionSignature | None:
        """Return a function's signature, if a header or the debug information has its prototype."""
        for header in self._headers:
            if prototype := header.prototype(name):
                return signature_of(prototype, self._program.platform, "headers")
        if self._debug and (prototype := self._debug.defined(name, pointer)):
            return signature_of(prototype, self._program.platform, "debug information")
        return None

    def globals_at(self, address: int, only_trusted: bool = False) -> list[KnownGlobal]:
        """List what is known of the global that holds an address, the best first."""
        found = self._trusted_globals if only_trusted else self._globals
        if symbol := self._program.routine(address):
            types = [each.variable_type(symbol.name) for each in self._headers]
            types += [self._debug.variable(symbol.name, self._entry)] if self._debug else []
            found = [*found, *(KnownGlobal(symbol.start, symbol.name, each) for each in types if each)]
        return [each for each in found if 0 <= address - each.start < each.type.size]
