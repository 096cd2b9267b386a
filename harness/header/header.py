"""A C header, as a case sees it."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..support import files, reads
from ..world.structs import Struct
from ..world.types import Type
from .model import CType, Prototype
from .target import find_target

if TYPE_CHECKING:
    from .reader import HeaderReader


class Header:
    """Gives the structs, globals and constants of C header files. Nothing is read until a name is asked for.

    `paths` is one header, or several in the order that a C file includes them. Relative paths start at the folder of
    the module that names them. `machine` names a machine and its compiler, such as "gba-agbcc": docs/headers.md has
    the list.
    """

    def __init__(
        self,
        paths: str | Path | Sequence[str | Path],
        machine: str,
        *,
        include: Sequence[str | Path] = (),
        defines: Mapping[str, object] | None = None,
    ) -> None:
        self._declared_in = sys._getframe(1).f_code.co_filename
        callers_folder = Path(self._declared_in).parent
        self._paths = _paths_beside(callers_folder, paths)
        self._include = _paths_beside(callers_folder, include)
        self._target = find_target(machine)
        self._defines = defines or {}

    @cached_property
    def _reader(self) -> HeaderReader:
        from .reader import HeaderReader  # only now, so that a project with no headers never loads the C parser

        with reads.on_behalf_of(self._declared_in):  # every module that uses this object depends on the files
            return HeaderReader(self._paths, self._target, self._include, self._defines)

    def struct(self, name: str, /, *own: type[Struct], **ranges: object) -> Any:
        """Return the Struct class of a struct or union, by typedef or tag, with a range for any of its members.

        `own` are classes from earlier calls. They are used wherever their types occur within this one.
        """
        return self._reader.struct(name, own, ranges)

    def variable(self, name: str, /, *own: type[Struct]) -> Type[Any]:
        """Return the field type of a global that the header declares. `own` is as for `struct`."""
        return self._reader.variable(name, own)

    def prototype(self, name: str, /) -> Prototype | None:
        """Return a function's prototype, if the header declares it with its parameters."""
        return self._reader.prototype(name)

    def variable_type(self, name: str, /) -> CType | None:
        """Return the C type of a global, if the header declares it."""
        return self._reader.variable_type(name)

    def constant(self, name: str, /) -> int:
        """Return the value of an enumerator, or of a macro that stands for an integer."""
        return self._reader.constant(name)


def _paths_beside(folder: Path, paths: str | Path | Sequence[str | Path]) -> list[Path]:
    if isinstance(paths, str | Path):
        paths = [paths]
    return [files.beside(folder, path) for path in paths]
