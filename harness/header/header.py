"""A C header, as a case sees it. Nothing is read until a name is asked for."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..platforms.c_types import target
from ..support import files
from ..support.errors import InputError
from ..world.structs import Struct
from ..world.types import Type
from .model import ArrayOf, Record

if TYPE_CHECKING:
    from .layouts import Layouts
    from .preprocess import WorldId
    from .scope import Scope


class Header:
    """`paths` is one header, or several in the order that a C file includes them. Relative paths start at
    the folder of the module that names them. docs/headers.md lists the machines."""

    def __init__(
        self,
        paths: str | Path | Sequence[str | Path],
        machine: str,
        *,
        include: Sequence[str | Path] = (),
        defines: Mapping[str, object] | None = None,
    ) -> None:
        folder = Path(sys._getframe(1).f_code.co_filename).parent
        self._paths, self._include = (
            [files.beside(folder, path) for path in ([given] if isinstance(given, str | Path) else given)]
            for given in (paths, include)
        )
        self._target, self._defines = target(machine), defines or {}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with files.parsing(self._paths[-1]):
            try:
                yield
            except RecursionError:
                raise InputError(f"{self._paths[-1]} has a type that holds itself, or nests too deeply") from None

    @cached_property
    def _source(self) -> WorldId:
        from .preprocess import WorldId

        return WorldId(self._target, [*self._include, *(path.parent for path in self._paths)], self._defines)

    @cached_property
    def _scope(self) -> Scope:
        from .scope import Scope

        self.__dict__.pop("_source", None)  # an attempt that failed has left its macros there
        return Scope(self._target, list(self._source.words(self._paths)))

    def _layouts(self, own: Sequence[type[Struct]]) -> Layouts:
        from .layouts import Layouts

        direct = ((getattr(node.type.type, "name", ""), name) for name, (node, _) in self._scope.typedefs.items())
        return Layouts(self._target, dict(reversed(list(direct))), own)

    def struct(self, name: str, /, *own: type[Struct], **ranges: object) -> Any:
        """The Struct class of a struct or union, by typedef or tag, with a range for any of its members.

        `own` are classes from earlier calls, to be used wherever their types occur within this one.
        """
        with self._reading():
            record = self._scope.named(name)
            if not isinstance(record, Record):
                raise InputError(f"{name} is no struct or union")
            return self._layouts(own).struct(record, ranges, name)

    def variable(self, name: str, /, *own: type[Struct]) -> Type[Any]:
        """The type of a global that the header declares."""
        with self._reading():
            type = self._scope.variable(name)
            if isinstance(type, ArrayOf) and not type.length:
                raise InputError(f"the header does not say how long {name} is: use array(...)")
            return self._layouts(own).type(type, name)

    def constant(self, name: str, /) -> int:
        """An enumerator, or a macro that stands for an integer."""
        with self._reading():
            if self._scope.enumerator(name) is None and name not in self._source.macros:
                raise self._scope.unknown("constant", name, [*self._scope.enumerators, *self._source.macros])
            return self._scope.evaluate(self._source.expanded(name))
