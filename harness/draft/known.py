"""What a project already knows of a game: from its other cases, from their headers, and from debug information."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..declare.params import Number, Param, Pointed, ref
from ..declare.program import Program
from ..header.header import Header
from ..header.model import CNumber, CPointer, CType, Record
from ..hooks import Call
from ..image.objects.debug import program_dwarf
from ..project import Project
from ..signatures.dwarf import DebugTypes
from ..signatures.members import part_at
from ..signatures.prototypes import signature_of
from ..signatures.signature import FunctionSignature
from ..support.errors import InputError
from ..world.pointers import Pointer
from ..world.scalars import Float, Int
from ..world.structs import Layout
from ..world.types import Type

KnownType = CType | Type[Any]


class KnownField(NamedTuple):
    """A number or a pointer that the project has a name for."""

    name: str
    type: KnownType

    @property
    def kind(self) -> str:
        """It is "signed", "unsigned" or "float" for a number, and otherwise empty."""
        if isinstance(self.type, CNumber):
            return "unsigned" if self.type.kind == "bool" else self.type.kind
        if isinstance(self.type, Int):
            return "signed" if self.type.low else "unsigned"
        return "float" if isinstance(self.type, Float) else ""

    @property
    def target(self) -> KnownType | None:
        """What it points at, if it is a pointer."""
        if isinstance(self.type, CPointer):
            return self.type.pointee()
        return self.type.target if isinstance(self.type, Pointer) else None


def name_of(type: KnownType | None) -> str:
    """Return the name of a struct, or an empty string for any other type."""
    if isinstance(type, Record) and not type.tag.startswith("__"):
        return type.tag
    return type.name if isinstance(type, Layout) else ""


def field_at(type: KnownType | None, offset: int, size: int) -> KnownField | None:
    """Return the member of a type that is exactly these bytes. Its name is its whole path."""
    if isinstance(type, CType):
        part = part_at(type, offset)
        is_exact = part is not None and part.is_certain and (part.offset, part.type.size) == (offset, size)
        return KnownField(part.path, part.type) if part and is_exact else None
    if type is None:
        return None
    if not type.parts:
        return KnownField("", type) if (offset, size) == (0, type.size) else None
    for step, start, member in type.parts:
        inner = field_at(member, offset - start, size) if 0 <= offset - start < member.size else None
        if inner:
            return inner._replace(name=f"{step}{inner.name}")
    return None


def field_of(name: str, param: Param | None) -> KnownField | None:
    """Return what a parameter or the result of one of the project's hooks is."""
    if isinstance(param, Number):
        return KnownField(name, param.type)
    return KnownField(name, param.pointer) if isinstance(param, ref | Pointed) else None


class Knowledge:
    """Answers questions about one program's globals and callees. The case named `leaving_out` is not asked."""

    def __init__(self, project: Project, program: Program, path: Path, entry: int, leaving_out: str) -> None:
        self._program = program
        self._entry = entry
        self._headers = list(_headers_of_cases())
        dwarf = next(filter(None, map(program_dwarf, (path, *program.game.symbol_files))), None)
        self._debug = DebugTypes(dwarf.info, program.platform) if dwarf else None
        self.hooks: dict[int, Call] = {}
        """The project's hooks, by the address of their routine."""
        self._globals: list[tuple[int, str, Type[Any]]] = []
        for case in project.cases.values():
            if case.game.name != program.game.name or case.name == leaving_out:
                continue
            for hook in case.hooks:
                with suppress(InputError):  # The case may be for another of the game's files.
                    if isinstance(hook, Call):
                        self.hooks.setdefault(program.platform.code_address(program.address(hook.routine)), hook)
            for name, field in case.world._fields.items():
                with suppress(InputError):
                    if field.where is not None:
                        self._globals.append((program.address(field.where), name, field.type.bound(program.platform)))

    def signature(self, name: str, pointer: int) -> FunctionSignature | None:
        """Return a function's signature, if a header or the debug information has its prototype."""
        for header in self._headers:
            if prototype := header.prototype(name):
                return signature_of(prototype, self._program.platform, "headers")
        if self._debug and (prototype := self._debug.defined(name, pointer)):
            return signature_of(prototype, self._program.platform, "debug information")
        return None

    def is_drawn(self, pointer: int) -> bool:
        """Say whether another case has a callee as a random number generator."""
        hook = self.hooks.get(self._program.platform.code_address(pointer))
        return hook is not None and hook.is_draw

    def type_of(self, name: str) -> CType | None:
        """Return the type of a global, if a header or the debug information has it."""
        types = [each.variable_type(name) for each in self._headers]
        types += [self._debug.variable(name, self._entry)] if self._debug else []
        return next(filter(None, types), None)

    def global_at(self, address: int, size: int) -> KnownField | None:
        """Return the global, or the member of one, that is exactly these bytes."""
        candidates: list[tuple[int, str, KnownType | None]] = [*self._globals]
        if symbol := self._program.routine(address):
            candidates.append((symbol.start, symbol.name, self.type_of(symbol.name)))
        for start, name, type in candidates:
            if found := field_at(type, address - start, size):
                return found._replace(name=name + found.name)
        return None


def _headers_of_cases() -> Iterator[Header]:
    modules = [module for name, module in list(sys.modules.items()) if name.partition(".")[0] == "cases"]
    yield from dict.fromkeys(each for module in modules for each in vars(module).values() if isinstance(each, Header))
