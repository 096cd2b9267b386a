"""Reads a set of header files, and answers questions about them. Importing this loads the C parser."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..support import files
from ..support.errors import InputError
from ..world.structs import Struct
from ..world.types import Type
from .classes import ClassMaker, Ranges
from .model import CArray, CType, Prototype
from .module import Module, write_module
from .preprocess import Preprocessor
from .scope import Scope
from .target import Target


class HeaderReader:
    """Header files that have been preprocessed and parsed. Whatever is wrong with them is refused in one line."""

    def __init__(
        self, paths: Sequence[Path], target: Target, include: Sequence[Path], defines: Mapping[str, object]
    ) -> None:
        self._last_path = paths[-1] if paths else Path("a prototype")
        with self._refusing():
            self._preprocessor = Preprocessor(target, [*include, *(path.parent for path in paths)], defines)
            self._scope = Scope(target, list(self._preprocessor.tokens_of_files(paths)))

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        with files.parsing(self._last_path):
            try:
                yield
            except RecursionError:
                raise InputError(f"{self._last_path} has a type that holds itself, or nests too deeply") from None

    def struct(self, name: str, own_classes: Sequence[type[Struct]], ranges: Ranges) -> type[Struct]:
        """Return a new class for a struct or union. See `Header.struct`."""
        with self._refusing():
            record = self._scope.named_record(name)
            return ClassMaker(self._scope, own_classes).struct(record, name, ranges)

    def variable(self, name: str, own_classes: Sequence[type[Struct]]) -> Type[Any]:
        """Return the field type of a global. See `Header.variable`."""
        with self._refusing():
            type = self._scope.variable(name)
            if type is None:
                raise self._scope.unknown("variable", name, self._scope.variable_names)
            if isinstance(type, CArray) and not type.length:
                raise InputError(f"the header does not say how long {name} is: use array(...)")
            return ClassMaker(self._scope, own_classes).field_type(type, name)

    def variable_type(self, name: str) -> CType | None:
        """Return the C type of a global, or None if none is declared or its type cannot be read."""
        with suppress(InputError, RecursionError):
            return self._scope.variable(name)
        return None

    def prototype(self, name: str) -> Prototype | None:
        """Return the prototype of a function, or None if none is declared or its types cannot be read."""
        with suppress(InputError, RecursionError):
            return self._scope.prototype(name)
        return None

    def add_prototype(self, text: str) -> str:
        """Declare one more function, over any earlier declaration of it, and return its name. Refuse anything else."""
        with self._refusing():
            tokens = self._preprocessor.tokens_of_text(f"{text};", f"the prototype `{text:.80}`")
            return self._scope.add_prototype(tokens)

    def constant(self, name: str) -> int:
        """Return the value of an enumerator, or of a macro that stands for an integer."""
        with self._refusing():
            known = [*self._scope.enumerator_names, *self._preprocessor.macros]
            if name not in known:
                raise self._scope.unknown("constant", name, known)
            return self._scope.evaluate(self._preprocessor.tokens_of_macro(name))

    def module(self, names: Sequence[str], union_members: Sequence[str] = ()) -> Module:
        """Return these structs, or all if none is named, as the source of a module. See `write_module`."""
        with self._refusing():
            return write_module(self._scope, names, union_members, self._last_path.name)
