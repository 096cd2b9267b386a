"""The hooks that put the C library under an original. Like all hooks they are plain data, which a side binds."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from typing import Any, get_type_hints

from ..declare.hook import Hook
from ..support.errors import InputError
from ..world.fields import Field
from ..world.scalars import f64, s32, s64
from ..world.types import Scalar
from . import memory, numbers, stdio, system
from .file import file
from .process import Address, Int64, Long, Process

FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    **memory.FUNCTIONS,
    **numbers.FUNCTIONS,
    **stdio.FUNCTIONS,
    **system.FUNCTIONS,
}
"""The functions that are modelled, by each name under which a program may import them."""


class FileNames:
    """The files of one `Libc`. Hooks that have the same instance share their open files."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        self.fields = {path.encode(): field for path, field in fields.items()}
        """The name of a field of the world, by the path that the original opens it with."""

    def check(self, world_fields: Mapping[str, Field], case_name: str) -> None:
        """Raise InputError unless each path stands for a `file(...)` field."""
        for name in self.fields.values():
            if name not in world_fields or not isinstance(world_fields[name].type, file):
                raise InputError(f"in the case {case_name}, the world has no file(...) named {name!r}")


class OriginalsOwn(Hook):
    """A hook that only machine code meets. Nothing is logged, and a Python or native port has no part in it."""


class LibcFunction(OriginalsOwn):
    """One routine that a Python function replaces. The function's annotations are the routine's C prototype."""

    def __init__(self, routine: str | int, function: Callable[..., Any], files: FileNames) -> None:
        super().__init__(routine, None)
        self.function = function
        self.files = files

    def prototype(self, process: Process) -> tuple[list[Scalar[Any]], Scalar[Any] | None]:
        """Return the types of the parameters and of the result, on the machine of a process."""
        types: dict[object, Scalar[Any]] = {
            int: s32,
            float: f64,
            Int64: s64,
            Address: process.unsigned_word,
            Long: process.signed_word,
        }
        parameters, result = _annotations(self.function)
        is_void = result is type(None)
        if not all(each in types for each in parameters) or not (is_void or result in types):
            raise InputError(f"annotate the function for {self.label} with int, float, Address, Size, Long or Int64")
        return [types[each] for each in parameters], types.get(result)


@cache
def _annotations(function: Callable[..., Any]) -> tuple[list[object], object]:
    """Return those of a function's parameters after the first, and that of its result."""
    hints = get_type_hints(function, include_extras=True)
    code = function.__code__
    return [hints.get(name) for name in code.co_varnames[1 : code.co_argcount]], hints.get("return")


class Libc(OriginalsOwn):
    """Answers each import of the C library that is modelled and that the case does not hook itself.

    `files` gives, for each path that the original may name, the name of a `file(...)` field of the world.
    """

    skips = False

    def __init__(self, files: Mapping[str, str] | None = None) -> None:
        super().__init__("libc", None)
        self.files = FileNames(files or {})

    def function(self, routine: str | int, like: str | Callable[..., Any] | None = None) -> LibcFunction:
        """Return a hook for a routine inside the original: a linked-in copy of a C function, or an engine's own.

        `like` is the C function's name, if that differs, or a Python function of a `Process` and the arguments.
        """
        if callable(like):
            return LibcFunction(routine, like, self.files)
        name = str(like or routine)
        if name not in FUNCTIONS:
            raise InputError(f"the C function {name} is not modelled: pass a Python function for it")
        return LibcFunction(routine, FUNCTIONS[name], self.files)

    def functions_for(self, imports: Collection[str], hooks: Iterable[Hook]) -> list[LibcFunction]:
        """Return a hook for each of a program's imports that is modelled, unless one of `hooks` is on it."""
        taken = {hook.routine for hook in hooks}
        return [self.function(name) for name in sorted(imports) if name in FUNCTIONS and name not in taken]
